"""Exclusion-Inclusion."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from skxai._adapters import BRUTE_FORCE, Adapter, Document, Questions
from skxai._explainers import phrases, searches
from skxai._explainers.base import Explainer
from skxai._explainers.limits import MAX_WORDS, max_copies
from skxai._explainers.questions import ask
from skxai._explainers.results import Answer, make_explanation
from skxai._explainers.units import Units
from skxai._explanation import Explanation, Explanations, Phrase
from skxai._saved import public
from skxai._utils import Array, check_choice, check_count, is_number

# The fast paths on which all spans of a document cost about as much as one prediction.
_CHEAP_PATHS = "linear", "convolution"
_SATURATION = 1e-6  # a probability this near 0 or 1 may hide every effect
_SATURATED = (
    "The model is so sure that no phrase moves its probability by more than rounding. To see what "
    "it rests on, use response='score'."
)


@public("skxai")
class EIExplainer(Explainer):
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
        The output to watch. ``"score"`` is the logit, the margin, the log-odds of a model that has
        neither, or the regression output. ``"auto"`` takes the probability where there is one.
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
        self,
        X: Any,
        *,
        target: Any = None,
        against: Any = None,
        y_true: Any = None,
        segments: Any = None,
    ) -> Explanations:
        """Explain each document.

        Parameters
        ----------
        X : iterable of str, of length n_documents
            Raw texts, tuples of texts, or the DataFrame that the model reads.
        target : label, array-like of shape (n_documents,) or None, default=None
            The class to explain. None takes each document's predicted class or likeliest label.
        against : label, array-like of shape (n_documents,) or None, default=None
            Ask why the target rather than this class: what is explained is then the difference
            of their outputs.
        y_true : array-like of shape (n_documents,) or None, default=None
            For a regressor, the true values, which turn on the importance step: words that only
            add to the error are masked and score 0, and effects refer to what remains.
        segments : position, column name, sequence of them, or None, default=None
            The segments to explain. The others are held fixed and have no words. None takes all.

        Returns
        -------
        Explanations
            One :class:`Explanation` a document, in order.
        """
        adapter, inputs = self._start(X, segments)
        questions = ask(adapter.task, len(inputs), self.contrastive, target, against)
        if y_true is not None:
            values = _check_truth(adapter, y_true, len(inputs)).tolist()
            questions = [
                [question._replace(true_value=value)]
                for [question], value in zip(questions, values, strict=True)
            ]
        return self._explanations(inputs, questions)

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
        if self.response == "probability" and "probability" not in adapter.responses:
            raise ValueError("The model gives no probability. Use response='score'.")
        return adapter.responses[0] if self.response == "auto" else self.response

    def _algorithm(self, adapter: Adapter) -> str:
        return (
            BRUTE_FORCE if self.algorithm == "brute" else adapter.algorithm(self._response(adapter))
        )

    def _is_costly(self, adapter: Adapter) -> bool:
        return self._algorithm(adapter) not in _CHEAP_PATHS

    def _max_copies(self, adapter: Adapter) -> int:
        return max_copies(is_brute=self._algorithm(adapter) == BRUTE_FORCE)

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
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        adapter = adapter.brute_force() if self.algorithm == "brute" else adapter
        response, by_sentence = self._response(adapter), self.granularity == "sentence"
        max_length = 1 if by_sentence else self.max_phrase_length
        search = searches.Search(adapter, response, max_length, self._max_copies(adapter))
        units = list(map(Units.sentences if by_sentence else Units.words, documents))

        true_values = [asked[0].true_value for asked in questions]
        if true_values[0] is None:
            decisions = adapter.own_decisions(documents, response)
        else:
            # The prediction is that of the whole text, and the effects refer to what remains.
            decisions = adapter.brute_force().predict(documents, response).decisions
            units = list(map(search.mask_unimportant, units, true_values))

        run = search.exhaustive if self.search == "exhaustive" else search.early_stopping
        for document_units, found in run(units, questions, decisions):
            fields = self._describe(adapter, document_units, found)
            yield make_explanation(adapter, found.answer, **fields)

    def _describe(self, adapter: Adapter, units: Units, found: searches.Found) -> dict[str, Any]:
        """Scale the effects, and turn them into the fields of an explanation."""
        response, answer, document = self._response(adapter), found.answer, units.document
        # A percentage of something that passes through zero says little.
        is_logit = response == "score" and adapter.task.has_classes
        is_lead = is_logit or answer.target.is_contrast
        in_percent = self.scale == "percent" or (self.scale == "auto" and not is_lead)
        table = found.table * (100 / max(abs(answer.value), 1e-12) if in_percent else 1)

        if self.smooth:
            scores = phrases.smooth_scores(table, units.excluded)
        else:
            scores = phrases.word_scores(table, found.starts, found.lengths)
        starts, stops = units.bounds[found.starts], units.bounds[found.starts + found.lengths]
        first_characters = document.offsets[starts, 0].tolist()
        last_characters = document.offsets[stops - 1, 1].tolist()
        texts = map(document.text.__getitem__, map(slice, first_characters, last_characters))
        effects = table[found.starts, found.lengths - 1].tolist()
        first_units, extra_units = np.nonzero(~np.isnan(table))
        name = answer.target.name(adapter.output_name(response))
        is_blank = document.n_words > 0 and not len(starts)
        return {
            "scores": units.share_among_words(scores),
            "phrases": map(Phrase, starts.tolist(), stops.tolist(), effects, texts),
            "spans": units.word_spans(
                np.column_stack([first_units, first_units + extra_units + 1])
            ),
            "span_scores": table[first_units, extra_units],
            "masked": document.excluded,
            "method": "EI of sentences" if self.granularity == "sentence" else "EI",
            "unit": f"{'% of' if in_percent else 'effect on'} the {name}",
            "algorithm": self._algorithm(adapter),
            "note": _saturation_note(answer) if is_blank and response == "probability" else "",
        }


def _saturation_note(answer: Answer) -> str:
    """Say why no word has a score, if that is because the probability has reached its end."""
    probability = answer.outputs[answer.target.column]
    if _SATURATION < probability < 1 - _SATURATION or answer.document.unknown.all():
        return ""
    warnings.warn(f"Some explanations are blank. {_SATURATED}", stacklevel=2)
    return _SATURATED


def _check_truth(adapter: Adapter, y_true: Any, n_documents: int) -> Array:
    if adapter.task.has_classes:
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
