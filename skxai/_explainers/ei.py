"""Exclusion-Inclusion."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from skxai._adapters import NOTHING, Adapter, Document
from skxai._explainers import phrases, searches, sentences
from skxai._explainers.base import MAX_WORDS, BaseExplainer
from skxai._explainers.labels import make_explanation, make_targets
from skxai._explanation import Explanation, Explanations, Phrase
from skxai._utils import Array, check_choice, check_count, is_number, public

# Masked copies of one document: on a fast path, and when the model has to run on each.
MAX_FAST_COPIES = 5_000_000
MAX_BRUTE_COPIES = 200_000


@public("skxai")
class EIExplainer(BaseExplainer):
    """Exclusion-Inclusion: how a model's output changes when each phrase is left out.

    It serves any model, and samples nothing: every effect is the difference of two outputs.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction, as in :class:`LRPExplainer`.
    max_phrase_length : int or None, default=5
        The most words in a phrase. 1 is leave-one-out, and None allows every span.
    search : {"exhaustive", "early_stopping"}, default="exhaustive"
        Score every span and keep the strongest disjoint ones, or extend a span only while its
        effect keeps growing, which runs a costly model less often.
    response : {"auto", "probability", "score"}, default="auto"
        The output to watch. ``"score"`` is the logit, the margin or the regression output.
        ``"auto"`` takes the probability where there is one.
    scale : {"auto", "percent", "difference"}, default="auto"
        An effect is the output with the phrase minus the output without it: as it is, or in
        percent of the former. ``"auto"`` takes percent except for a logit, a margin or a contrast.
    algorithm : {"auto", "brute"}, default="auto"
        ``"auto"`` takes the model's fast path, if it has one. ``"brute"`` runs the model on every
        masked copy.
    granularity : {"word", "sentence"}, default="word"
        ``"sentence"`` leaves out one sentence at a time, for long documents and costly models.
        Phrases are then sentences, whose words share the effect equally, and `max_phrase_length`
        and `search` play no part.
    smooth : bool, default=False
        Score a word by all spans that hold it, and not by its one phrase: it gets the mean of
        their effects per word. That marks passages, as people do, and blurs single words.
    contrastive : bool, default=False
        As in :class:`LRPExplainer`.
    output : {"summary", "attributions", "elementwise"}, default="summary"
        What `transform` returns, as in :class:`LRPExplainer`. For a model with word vectors,
        there is no ``"elementwise"``.
    prefit, n_jobs, verbose
        As in :class:`LRPExplainer`.

    Attributes
    ----------
    estimator_, vocabulary_
        As in :class:`LRPExplainer`.

    Examples
    --------
    >>> from skxai import EIExplainer, FunctionTextModel
    >>> def positive(texts):
    ...     return [0.2 if "dull" in text or "slow" in text else 0.6 for text in texts]
    >>> model = FunctionTextModel(positive, classes=["neg", "pos"])
    >>> EIExplainer(model).fit(["a film"]).explain(["A dull, slow film"])[0]
    <Explanation of 'neg' by EI: 'dull, slow' +50>
    """

    _cost = 10

    def __init__(
        self,
        estimator: Any,
        *,
        max_phrase_length: int | None = 5,
        search: str = "exhaustive",
        response: str = "auto",
        scale: str = "auto",
        algorithm: str = "auto",
        granularity: str = "word",
        smooth: bool = False,
        contrastive: bool = False,
        output: str = "summary",
        prefit: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.max_phrase_length = max_phrase_length
        self.search = search
        self.response = response
        self.scale = scale
        self.algorithm = algorithm
        self.granularity = granularity
        self.smooth = smooth
        self.contrastive = contrastive
        self.output = output
        self.prefit = prefit
        self.n_jobs = n_jobs
        self.verbose = verbose

    def explain(
        self, X: Any, *, target: Any = None, against: Any = None, y_true: Any = None
    ) -> Explanations:
        """Explain each document.

        Parameters
        ----------
        X : iterable of str, of length n_documents
            Raw texts, or the DataFrame that the model reads.
        target : label, array-like of shape (n_documents,) or None, default=None
            The class to explain. None takes each document's predicted class.
        against : label, array-like of shape (n_documents,) or None, default=None
            Ask why the target rather than this class: what is explained is then the difference
            of their outputs.
        y_true : array-like of shape (n_documents,) or None, default=None
            For a regressor, the true values, which turn on the importance step: words that only
            add to the error are masked and score 0, and effects refer to what remains.

        Returns
        -------
        Explanations
            One :class:`Explanation` a document, in order.
        """
        adapter, inputs = self._start(X)
        if y_true is not None:
            y_true = _check_truth(adapter, y_true, len(inputs))
        targets = make_targets(adapter, len(inputs), self.contrastive, target, against)
        return self._explanations(inputs, targets, y_true)

    def _check_settings(self) -> None:
        check_count("max_phrase_length", self.max_phrase_length, or_none=True)
        check_choice("search", self.search, ["exhaustive", "early_stopping"])
        check_choice("response", self.response, ["auto", "probability", "score"])
        check_choice("scale", self.scale, ["auto", "percent", "difference"])
        check_choice("algorithm", self.algorithm, ["auto", "brute"])
        check_choice("granularity", self.granularity, ["word", "sentence"])
        check_choice("smooth", self.smooth, [True, False])

    def _check_model(self, adapter: Adapter) -> None:
        super()._check_model(adapter)
        self._response(adapter)

    def _response(self, adapter: Adapter) -> str:
        if self.response not in ("auto", *adapter.responses):
            raise ValueError(
                f"The model gives no {self.response}. Use response={adapter.responses[0]!r}."
            )
        return adapter.responses[0] if self.response == "auto" else self.response

    def _algorithm(self, adapter: Adapter) -> str:
        return (self.algorithm == "auto" and adapter.fast_path) or "brute"

    def _is_costly(self, adapter: Adapter) -> bool:
        return self.algorithm == "brute" or not adapter.has_cheap_spans

    def _max_copies(self, adapter: Adapter) -> int:
        return MAX_BRUTE_COPIES if self._algorithm(adapter) == "brute" else MAX_FAST_COPIES

    def _size_problem(self, adapter: Adapter, n_words: int) -> str | None:
        is_exhaustive = (self.search, self.granularity) == ("exhaustive", "word")
        longest = self.max_phrase_length if is_exhaustive else 1
        n_copies, limit = searches.count_spans(n_words, longest), self._max_copies(adapter)
        if n_words > MAX_WORDS or n_copies <= limit:
            return super()._size_problem(adapter, n_words)
        return (
            f"that makes {n_copies:,} masked copies, and the limit is {limit:,}. Set "
            f"max_phrase_length to {limit // n_words} or less, or use search='early_stopping' "
            "or granularity='sentence'"
        )

    def _explain(
        self, adapter: Adapter, documents: list[Document], targets: Array, y_true: Array | None
    ) -> Iterator[Explanation]:
        response = self._response(adapter)
        is_fast = self._algorithm(adapter) != "brute"
        span_outputs = adapter.fast_span_outputs if is_fast else adapter.span_outputs
        search = searches.Search(
            span_outputs=partial(span_outputs, response=response),
            response=response,
            rounding=partial(adapter.rounding, response=response),
            max_length=self.max_phrase_length,
            max_copies=self._max_copies(adapter),
        )
        remains, predictions = documents, None
        if by_sentence := self.granularity == "sentence":
            outputs = partial(sentences.sentence_outputs, search.span_outputs)
            search = replace(search, span_outputs=outputs, max_length=1)
            remains = list(map(sentences.as_sentences, documents))
        if y_true is not None:
            predictions = adapter.outputs(documents, response)
            remains = list(map(search.mask_unimportant, remains, y_true))

        run = search.exhaustive if self.search == "exhaustive" else search.early_stopping
        results = run(remains, targets, adapter.own_predictions(documents))
        for row, (document, result) in enumerate(zip(remains, results, strict=True)):
            whole = result.outputs if predictions is None else predictions[row]
            for found in result.targets:
                fields = self._describe(adapter, document, found, result.outputs)
                if by_sentence:
                    fields = sentences.in_words(document, fields)
                yield make_explanation(
                    adapter, documents[row], whole, result.predicted, found.target, **fields
                )

    def _describe(
        self, adapter: Adapter, document: Document, found: searches.Found, outputs: Array
    ) -> dict[str, Any]:
        """Scale the effects, and turn them into the fields of an explanation."""
        response, value = self._response(adapter), float(found.target.of(outputs))
        name = found.target.name(adapter.output_name(response))
        # A percentage of something that passes through zero says little.
        is_logit = response == "score" and adapter.classes is not None
        is_lead = is_logit or found.target.against != NOTHING
        in_percent = self.scale == "percent" or (self.scale == "auto" and not is_lead)
        table = found.table * (100 / max(abs(value), 1e-12) if in_percent else 1)

        starts, stops = found.starts, found.starts + found.lengths
        characters = map(
            slice, document.offsets[starts, 0].tolist(), document.offsets[stops - 1, 1].tolist()
        )
        texts = map(document.text.__getitem__, characters)
        effects = table[starts, found.lengths - 1].tolist()
        first, extra = np.nonzero(~np.isnan(table))
        if self.smooth:
            scores = phrases.smooth_scores(table, document.excluded)
        else:
            scores = phrases.word_scores(table, starts, found.lengths)
        return {
            "scores": scores,
            "phrases": map(Phrase, starts.tolist(), stops.tolist(), effects, texts),
            "spans": np.column_stack([first, first + extra + 1]),
            "span_scores": table[first, extra],
            "value": value,
            "masked": document.excluded,
            "method": "EI",
            "unit": f"{'% of' if in_percent else 'effect on'} the {name}",
            "algorithm": self._algorithm(adapter),
        }


def _check_truth(adapter: Adapter, y_true: Any, n_documents: int) -> Array:
    if adapter.classes is not None:
        raise ValueError(
            "y_true is for the importance step of a regressor. To explain the true classes of a "
            "classifier, pass them as target."
        )
    values = np.asarray(y_true)
    if values.shape != (n_documents,) or not all(map(is_number, values.tolist())):
        raise ValueError(
            f"y_true must hold one finite number for each of the {n_documents} documents, but is "
            f"{values!r:.80}."
        )
    return values.astype(float)
