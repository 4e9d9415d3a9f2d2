"""Exclusion-Inclusion."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Document, Inputs, PassCost, has_relevance
from skxai._explainers.base import Explainer
from skxai._explainers.ei import phrases
from skxai._explainers.ei.description import Describer
from skxai._explainers.ei.guided import guided
from skxai._explainers.ei.search import PhraseEffects, SpanSearch, count_spans
from skxai._explainers.ei.word_scores import WordScorer
from skxai._explainers.plan import (
    Plan,
    WorstCase,
    advise,
    check_budget,
    lower,
    max_passes,
)
from skxai._explainers.questions import ask
from skxai._explainers.results import choose_response, make_explanation
from skxai._explainers.units import Units
from skxai._explanation import Explanation, Explanations
from skxai._messages import Option
from skxai._saved import public
from skxai._tasks import Questions
from skxai._utils import Array, check_choice, check_count, is_number

_AUTO_BUDGET = 48


@public("skxai")
class EIExplainer(Explainer):
    """Exclusion-Inclusion: how a model's output changes when each phrase is left out.

    This is occlusion, also called ablation, applied to phrases. It serves any model, and every
    effect is the difference of two outputs.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction. A fitted one is never retrained or changed,
        even through :func:`~sklearn.base.clone`. An unfitted one is cloned and trained by `fit`.
    max_phrase_length : int or None, default=5
        The maximum number of words in a phrase. 1 is leave-one-out, and None allows every span.
    search : {"exhaustive", "early_stopping", "guided"}, default="exhaustive"
        Score every span and keep the strongest disjoint ones, or extend a span only while its
        effect keeps growing. ``"guided"`` is for costly models: it scores only the most promising
        spans, as many as `budget` allows. Its effects are exact too, but it may miss a phrase.
    budget : "auto" or int, default="auto"
        For the guided search, the maximum number of model evaluations for one document. The
        original text, each perturbed text and the LRP pass count as one. ``"auto"`` is 48. Other
        searches ignore it.
    response : {"auto", "probability", "score"}, default="auto"
        The output to explain. ``"score"`` is the logit, the margin, the log-odds of a model that
        has neither, or the regression output. ``"auto"`` takes the probability where there is one.
    scale : {"auto", "percent", "difference"}, default="auto"
        An effect is the output with the phrase minus the output without it: as it is, or in
        percent of the former. ``"auto"`` takes percent except for a logit, a margin or a contrast.
    algorithm : {"auto", "brute"}, default="auto"
        ``"auto"`` takes the model's fast path, if it has one. ``"brute"`` runs the model on every
        perturbed text.
    granularity : {"word", "sentence"}, default="word"
        ``"sentence"`` leaves out one sentence at a time, for long documents and costly models.
        Phrases are then sentences, whose words share the effect equally, and `max_phrase_length`
        and early stopping play no part.
    word_scores : {"shared", "left_to_right"}, default="shared"
        How a phrase's effect is divided among its words. ``"shared"`` is fair to each, as Shapley
        values are. ``"left_to_right"`` gives each what it adds to the words before it, so if either
        of two words would be enough, the second gets the whole effect.
    boundaries : "sentence" or None, default="sentence"
        With ``"sentence"``, a phrase ends with its sentence, and its words must act together.
        With None, a phrase can be any span whose first and last words add to its effect. The
        exhaustive search and early stopping score the same spans in both cases.
    smooth : bool, default=False
        Score a word by all spans that hold it, and not by its one phrase: it gets the mean of
        their effects per word. That marks passages, as people do, and blurs single words.
    contrastive : bool, default=False
        Ask why this class rather than the rest: explain its output minus the mean of the others',
        each weighted by how likely the model finds it.
    output : {"summary", "attributions"}, default="summary"
        What `transform` returns. ``"attributions"`` is sparse, with a column for each word, which
        sums the scores of its occurrences. ``"summary"`` is the sum of the word vectors, weighted
        by their scores; for a model without word vectors, it is the same as ``"attributions"``.
    prefit : "auto" or bool, default="auto"
        True insists on a fitted model. False always trains a clone, as cross-validation of model
        and explainer together needs.
    n_jobs : int or None, default=None
        joblib workers among which the documents are divided.
    verbose : int, default=0
        If positive, show a progress bar.

    Attributes
    ----------
    estimator_ : estimator
        The model that is explained.
    vocabulary_ : dict of str to int
        The column of each word in the attribution matrix: the model's words if it lists them,
        otherwise those of the texts given to `fit`.

    Examples
    --------
    >>> from skxai import EIExplainer, FunctionTextModel
    >>> def positive(texts):
    ...     return [0.2 if "dull" in text or "slow" in text else 0.6 for text in texts]
    >>> model = FunctionTextModel(positive, classes=["neg", "pos"])
    >>> EIExplainer(model).fit(["a film"]).explain(["A dull, slow film"])[0]
    <Explanation of 'neg' by EI: 'dull, slow' +50>
    """

    def __init__(
        self,
        estimator: Any,
        *,
        max_phrase_length: int | None = 5,
        search: str = "exhaustive",
        budget: int | str = "auto",
        response: str = "auto",
        scale: str = "auto",
        algorithm: str = "auto",
        granularity: str = "word",
        word_scores: str = "shared",
        boundaries: str | None = "sentence",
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
        self.budget = budget
        self.response = response
        self.scale = scale
        self.algorithm = algorithm
        self.granularity = granularity
        self.word_scores = word_scores
        self.boundaries = boundaries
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
            For spans, see :func:`explain`.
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
            One :class:`Explanation` for each document, in order.
        """
        adapter, inputs = self._start(X, segments)
        questions = ask(adapter.task, len(inputs), self.contrastive, target, against)
        if y_true is not None and self.search == "guided":
            raise ValueError(
                "The importance step tries every word, so it cannot keep to a budget. Leave y_true "
                "out, or use search='early_stopping'."
            )
        if y_true is not None:
            values = _check_truth(adapter, y_true, len(inputs)).tolist()
            questions = [
                [question._replace(true_value=value)]
                for [question], value in zip(questions, values, strict=True)
            ]
        return self._explanations(adapter, inputs, questions)

    def _check_settings(self) -> None:
        check_count("max_phrase_length", self.max_phrase_length, or_none=True)
        check_choice("search", self.search, ["exhaustive", "early_stopping", "guided"])
        check_budget(self.budget)
        check_choice("response", self.response, ["auto", "probability", "score"])
        check_choice("scale", self.scale, ["auto", "percent", "difference"])
        check_choice("algorithm", self.algorithm, ["auto", "brute"])
        check_choice("granularity", self.granularity, ["word", "sentence"])
        check_choice("word_scores", self.word_scores, ["shared", "left_to_right"])
        check_choice("boundaries", self.boundaries, ["sentence", None])
        check_choice("smooth", self.smooth, [True, False])

    def _check_model(self, adapter: Adapter) -> None:
        super()._check_model(adapter)
        self._response(adapter)
        if self.scale == "percent" and adapter.task.has_spans and not adapter.task.has_classes:
            raise ValueError(
                "A percentage of an answer's log-probability has no meaning. Leave scale out, for "
                "differences of log-probability."
            )

    def _try_model(self, adapter: Adapter, documents: list[Document]) -> None:
        if self.search == "guided":
            has_relevance(adapter)  # do its trial run now, so that it uses none of the budget

    def _response(self, adapter: Adapter) -> str:
        return choose_response(adapter, self.response)

    def _with_algorithm(self, adapter: Adapter) -> Adapter:
        return adapter.brute_force() if self.algorithm == "brute" else adapter

    def _plan(self, adapter: Adapter) -> Plan:
        cost = self._with_algorithm(adapter).pass_cost(self._response(adapter))
        is_guided = self.search == "guided"
        lists_all_spans = is_guided or (self.search, self.granularity) == ("exhaustive", "word")
        worst_case = WorstCase(
            partial(count_spans, max_length=self.max_phrase_length if lists_all_spans else 1),
            # The guided search lists all spans, which is cheap, and runs the model on few of them.
            max_passes(PassCost.NEGLIGIBLE if is_guided else cost),
            "max_phrase_length",
            ", or use search='early_stopping' or granularity='sentence'",
        )
        return Plan(cost, self._count_passes, self._advice(adapter, cost), worst_case)

    def _budget(self) -> int:
        return _AUTO_BUDGET if isinstance(self.budget, str) else int(self.budget)

    def _count_passes(self, document: Document) -> int:
        if self.granularity == "sentence":
            n_spans = Units.sentences(document).n_units
        elif self.search == "early_stopping":  # about half of the spans grow by another word
            n_spans = count_spans(document.n_words, min(self.max_phrase_length or 3, 3))
        else:
            n_spans = count_spans(document.n_words, self.max_phrase_length)
        return min(n_spans + 1, self._budget()) if self.search == "guided" else n_spans + 1

    def _advice(self, adapter: Adapter, cost: PassCost) -> str:
        ways = []
        if self.search == "guided":
            ways.append(lower("budget"))
        elif self.granularity == "word" and cost >= PassCost.FULL:
            amount = f", which takes {self._budget()} model evaluations for each document"
            ways.append(("use ", Option("search", "guided"), amount))
        elif self.granularity == "word" and self.max_phrase_length != 1:
            ways.append(("use ", Option("max_phrase_length", 1)))
        if ways and cost > PassCost.NEGLIGIBLE and has_relevance(adapter):
            ways.append(("use ", Option("explainer", "lrp", "LRPExplainer")))
        return advise(*ways)

    def _explain(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        describer = self._describer(adapter)
        for units, found, scores in self._search(adapter, documents, questions):
            yield make_explanation(
                adapter,
                found.answer,
                scores=units.divide_among_words(scores * describer.factor(found.answer)),
                method="EI of sentences" if self.granularity == "sentence" else "EI",
                **describer.fields(units, found),
            )

    def _transform_chunk(self, adapter: Adapter, inputs: Inputs, questions: Questions) -> Any:
        """Skip the phrases and spans, which `transform` has no use for."""
        documents, describer, all_scores = adapter.read(inputs), self._describer(adapter), []
        for units, found, scores in self._search(adapter, documents, questions):
            describer.note(units, found)  # it may warn
            all_scores.append(units.divide_among_words(scores * describer.factor(found.answer)))
        return self._rows(adapter, documents, all_scores)

    def _describer(self, adapter: Adapter) -> Describer:
        return Describer(self._with_algorithm(adapter), self._response(adapter), self.scale)

    def _search(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[tuple[Units, PhraseEffects, Array]]:
        """Yield the effects for each question, with the score of each unit before any scaling."""
        adapter = self._with_algorithm(adapter)
        response, by_sentence = self._response(adapter), self.granularity == "sentence"
        max_length = 1 if by_sentence else self.max_phrase_length
        has_boundaries = self.boundaries is not None
        search = SpanSearch(adapter, response, max_length, has_boundaries)
        units = list(map(Units.sentences if by_sentence else Units.words, documents))

        true_values = [asked[0].true_value for asked in questions]
        if true_values[0] is None:
            decisions = adapter.model_decisions(documents, response)
        else:
            # The prediction is that of the whole text, and the effects refer to what remains.
            decisions = adapter.brute_force().predict(documents, response).decisions
            units = list(map(search.mask_unimportant, units, true_values))

        runs: dict[str, Callable[..., Iterator[tuple[Units, PhraseEffects]]]] = {
            "exhaustive": search.exhaustive,
            "early_stopping": search.early_stopping,
            "guided": partial(guided, search, self._budget()),
        }
        scorer = None
        for document_units, found in runs[self.search](units, questions, decisions):
            if scorer is None or scorer.units is not document_units:
                scorer = WordScorer(search, document_units, found.spare_passes)
            yield document_units, found, self._scores(scorer, found)

    def _scores(self, scorer: WordScorer, found: PhraseEffects) -> Array:
        """Return the score of each unit, before any scaling."""
        if self.smooth:
            return phrases.smooth_scores(found.table, scorer.units.excluded)
        if found.scores is not None:
            return found.scores
        if self.word_scores == "shared":
            return scorer.word_scores(found)
        return phrases.left_to_right_scores(found.table, found.starts, found.lengths)


def _check_truth(adapter: Adapter, y_true: Any, n_documents: int) -> Array:
    adapter.task.require_fixed_outputs("y_true")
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
