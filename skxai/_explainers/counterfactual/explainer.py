"""Counterfactuals: what would have to go for the prediction to change."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Document, PassCost, has_relevance
from skxai._explainers.base import Explainer, MethodInfo
from skxai._explainers.counterfactual.search import N_SHORTLISTED, Removal, RemovalSearch
from skxai._explainers.plan import MAX_WORDS, Plan, WorstCase, advise, lower, max_passes
from skxai._explainers.results import answer_questions, make_explanation
from skxai._explainers.units import split_at_segments
from skxai._explanation import Explanation, Phrase
from skxai._messages import Option
from skxai._saved import public
from skxai._tasks import Questions, Scale
from skxai._utils import check_choice, check_count, is_number, runs

# Beyond these log-odds the probability of a losing class is too small for a float.
_LARGEST_LOG_ODDS = 700
_DEFAULT_MAX_WORDS = 50


@public("skxai")
class CounterfactualExplainer(Explainer):
    """Find a small set of words whose removal changes the prediction.

    It removes the word that helps most (or all occurrences of one), scores the rest anew, and so
    on until the prediction changes. It then puts back every word that is not needed. The real
    model confirms the result, both with the words masked and with them cut out of the text.

    In an explanation, ``phrases`` are the words to remove and ``counterfactual`` is the
    prediction without them; they are empty and None if the search found none. ``scores`` are
    1 / rank in the order of removal, where words that were put back follow those that were not.
    With a ``target`` or ``against`` that is not the predicted class, the search is for that class.
    For a multi-label model it flips the target label: it removes a label that was predicted, or
    adds one that was not. For an entity it changes or removes the label, and for an extracted
    answer it moves the answer. The span's own words then stay.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction. A fitted one is never retrained or changed,
        even through :func:`~sklearn.base.clone`. An unfitted one is cloned and trained by `fit`.
    max_words : int, default=50
        The maximum number of words to remove. The search is greedy, so a smaller set may exist.
    search : {"auto", "exhaustive", "guided"}, default="auto"
        Whether each step scores every word, or only the eight that an estimate puts first.
        ``"auto"`` is guided for Hugging Face, sentence and prompted models.
    threshold : float or None, default=None
        For a regressor, the value that the prediction has to pass. A prediction at or above it has
        to fall, and a lower one has to rise. A classifier takes none.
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
    >>> from skxai import CounterfactualExplainer, FunctionTextModel
    >>> def positive(texts):
    ...     return [0.2 if "dull" in text else 0.6 for text in texts]
    >>> model = FunctionTextModel(positive, classes=["neg", "pos"])
    >>> explainer = CounterfactualExplainer(model).fit(["a film"])
    >>> [why] = explainer.explain(["A dull plot, and dull actors"])
    >>> [phrase.text for phrase in why.phrases], why.counterfactual
    (['dull', 'dull'], 'pos')
    """

    _info = MethodInfo(
        shares_classes=False, max_words=max_passes(PassCost.PARTIAL) // _DEFAULT_MAX_WORDS
    )

    def __init__(
        self,
        estimator: Any,
        *,
        max_words: int = _DEFAULT_MAX_WORDS,
        search: str = "auto",
        threshold: float | None = None,
        output: str = "summary",
        prefit: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.max_words = max_words
        self.search = search
        self.threshold = threshold
        self.output = output
        self.prefit = prefit
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_settings(self) -> None:
        check_count("max_words", self.max_words)
        check_choice("search", self.search, ["auto", "exhaustive", "guided"])
        if self.threshold is not None and not is_number(self.threshold):
            raise ValueError(f"threshold must be a number or None; got {self.threshold!r}.")

    def _check_model(self, adapter: Adapter) -> None:
        super()._check_model(adapter)
        if not adapter.task.has_classes:  # nearly any removal changes some word of an answer
            adapter.task.require_fixed_outputs("a counterfactual")
        if not adapter.task.has_classes and self.threshold is None:
            raise ValueError(
                "The model is a regressor, so any removal changes its prediction. Give the value "
                "that it has to pass as threshold."
            )
        if adapter.task.has_classes and self.threshold is not None:
            raise ValueError("threshold is for regressors. For a classifier, leave it out.")

    def _check_against(self, adapter: Adapter) -> None:
        if adapter.task.labels_are_independent:
            raise ValueError(
                "A multi-label model's counterfactual flips one label, and a tagger's or a "
                "reader's changes one span. Name that one as target, and leave against out."
            )

    def _is_guided(self, adapter: Adapter) -> bool:
        if self.search == "auto":
            return adapter.is_transformer
        return self.search == "guided"

    def _plan(self, adapter: Adapter) -> Plan:
        # Every step starts the fast path anew, so even the fastest has a cost.
        cost = max(adapter.pass_cost(_response(adapter)), PassCost.PARTIAL)
        advice, most_per_step = advise(lower("max_words")), MAX_WORDS
        worst_case = None
        if self._is_guided(adapter):
            most_per_step = N_SHORTLISTED * (2 if has_relevance(adapter) else 5)
        else:
            worst_case = WorstCase(
                lambda n: n * min(self.max_words, n), max_passes(cost), "max_words"
            )
            if cost >= PassCost.FULL:
                advice = advise(("use ", Option("search", "guided")))

        def count_passes(document: Document) -> int:
            # The number of words to remove is not known in advance. A tenth of them is a guess.
            n_steps = min(self.max_words, 2 + document.n_words // 10)
            return n_steps * (min(document.n_words, most_per_step) + 1)

        return Plan(cost, count_passes, advice, worst_case, is_guess=True)

    def _explain(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        response = _response(adapter)
        answers = list(answer_questions(adapter, documents, questions, response))
        removals = []
        for document, outputs, decision, target, _ in answers:
            criterion = adapter.task.flip_criterion(target, decision, self.threshold)
            kept = adapter.words_of_output(target.column)
            removals.append(Removal(document, criterion, outputs, kept))
        searched = _searched_responses(adapter, [answer.document for answer in answers])
        for name in dict.fromkeys(searched):
            group = [
                removal for removal, used in zip(removals, searched, strict=True) if used == name
            ]
            RemovalSearch(adapter, name, self.max_words, self._is_guided(adapter)).run(group)
        for answer, removal in zip(answers, removals, strict=True):
            yield make_explanation(adapter, answer, **self._describe(adapter, removal))

    def _describe(self, adapter: Adapter, removal: Removal) -> dict[str, Any]:
        document = removal.document
        scores = np.empty(document.n_words)
        scores[removal.ranking()] = 1 / np.arange(1, document.n_words + 1)
        is_needed = np.isin(np.arange(document.n_words), removal.needed)
        phrases = [
            Phrase(start, stop, float(scores[start:stop].sum()), document.excerpt(start, stop))
            for start, stop in split_at_segments(runs(is_needed), document).tolist()
        ]
        return {
            "scores": scores,
            "signed": False,
            "phrases": phrases,
            "is_counterfactual": True,
            "counterfactual": adapter.task.prediction(removal.after) if removal.is_done else None,
            "threshold": None if self.threshold is None else float(self.threshold),
            "method": "counterfactual",
            "unit": "1 / rank of removal",
            "note": "The span's own words were kept." if removal.kept else "",
        }


def _response(adapter: Adapter) -> str:
    """Take the model's score, which does not saturate, or else its probabilities."""
    if adapter.scale("score") is Scale.LOG_ODDS and adapter.task.classes_compete:
        return "probability"  # the search takes their logarithms
    return adapter.responses[-1]


def _searched_responses(adapter: Adapter, documents: list[Document]) -> list[str]:
    """Return the response that steers the search in each document."""
    if _response(adapter) == adapter.responses[-1]:
        return [adapter.responses[-1]] * len(documents)
    log_odds = np.abs(adapter.predict(documents, "score").outputs).max(axis=1)
    return ["score" if size > _LARGEST_LOG_ODDS else "probability" for size in log_odds]
