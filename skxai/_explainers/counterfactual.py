"""Counterfactuals: what would have to go for the prediction to change."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Document, Questions
from skxai._explainers.base import Explainer, Traits
from skxai._explainers.estimates import has_relevance
from skxai._explainers.goals import make_goal
from skxai._explainers.limits import MAX_WORDS, max_copies
from skxai._explainers.removal import N_SHORTLISTED, Removal, RemovalSearch
from skxai._explainers.results import answer_questions, make_explanation
from skxai._explainers.units import split_at_segments
from skxai._explanation import Explanation, Phrase
from skxai._saved import public
from skxai._tasks import Multiclass, Multilabel
from skxai._utils import check_choice, check_count, is_number, runs

# Beyond these log-odds the probability of a losing class is too small for a float.
_LARGEST_LOG_ODDS = 700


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
    For a multi-label model it turns the target label over: it takes away a label that was given,
    and brings about one that was not.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction. A fitted one is never retrained or changed,
        even through :func:`~sklearn.base.clone`. An unfitted one is cloned and trained by `fit`.
    max_words : int, default=50
        The most words to remove. The search is greedy, so a smaller set may exist.
    search : {"auto", "exhaustive", "guided"}, default="auto"
        Whether each step scores every word, or only the eight that an estimate puts first.
        ``"auto"`` is guided for Hugging Face, sentence and prompted models.
    threshold : float or None, default=None
        For a regressor, the value that the prediction has to pass: downwards from it or above,
        and otherwise upwards. A classifier takes none.
    output : {"summary", "attributions"}, default="summary"
        What `transform` returns. ``"attributions"`` is sparse, with one column a word and its
        occurrences' scores summed. ``"summary"`` is the sum of the word vectors, weighted by their
        scores; for a model without word vectors, it is the same as ``"attributions"``.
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

    _cost = 10
    _traits = Traits(shares_classes=False)

    def __init__(
        self,
        estimator: Any,
        *,
        max_words: int = 50,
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
        if not adapter.task.has_classes and self.threshold is None:
            raise ValueError(
                "The model is a regressor, so any removal changes its prediction. Give the value "
                "that it has to pass as threshold."
            )
        if adapter.task.has_classes and self.threshold is not None:
            raise ValueError("threshold is for regressors. For a classifier, leave it out.")

    def _check_against(self, adapter: Adapter) -> None:
        if isinstance(adapter.task, Multilabel):
            raise ValueError(
                "A multi-label model's counterfactual turns one label over. Name that one as "
                "target, and leave against out."
            )

    def _is_costly(self, adapter: Adapter) -> bool:
        return True

    def _is_guided(self, adapter: Adapter) -> bool:
        return self.search == "guided" or (self.search == "auto" and adapter.is_costly)

    def _copy_counter(self, adapter: Adapter) -> Callable[[Document], int] | None:
        if not adapter.runs_each_copy(_response(adapter)):
            return None
        most_a_step = MAX_WORDS
        if self._is_guided(adapter):
            most_a_step = N_SHORTLISTED * (2 if has_relevance(adapter) else 5)

        def count(document: Document) -> int:
            # How many words have to go is not known ahead. A tenth of them is a guess.
            n_steps = min(self.max_words, 2 + document.n_words // 10)
            return n_steps * (min(document.n_words, most_a_step) + 1)

        return count

    def _advice(self, adapter: Adapter) -> str | None:
        if self._is_guided(adapter) or not adapter.runs_each_copy(_response(adapter)):
            return "To make it quick, lower max_words or explain fewer documents."
        return "To make it quick, use search='guided'."

    def _size_problem(self, adapter: Adapter, n_words: int) -> str | None:
        limit = max_copies(is_brute=adapter.runs_each_copy(_response(adapter)))
        n_copies = n_words * min(self.max_words, n_words)
        problem = super()._size_problem(adapter, n_words)
        if problem or n_copies <= limit or self._is_guided(adapter):
            return problem
        return (
            f"that may take {n_copies:,} masked copies, and the limit is {limit:,}. Set max_words "
            f"to {limit // n_words} or less"
        )

    def _explain(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        response = _response(adapter)
        answers = list(answer_questions(adapter, documents, questions, response))
        removals = [
            Removal(
                answer.document, make_goal(adapter.task, answer, self.threshold), answer.outputs
            )
            for answer in answers
        ]
        searched = _searched_responses(adapter, [answer.document for answer in answers])
        for name in dict.fromkeys(searched):
            group = [
                removal for removal, own in zip(removals, searched, strict=True) if own == name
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
        }


def _response(adapter: Adapter) -> str:
    """Take the model's own score, which does not level off, or else its probabilities."""
    has_only_odds = adapter.output_name("score") == "log-odds"
    if has_only_odds and isinstance(adapter.task, Multiclass):
        return "probability"  # the search takes their logarithms
    return adapter.responses[-1]


def _searched_responses(adapter: Adapter, documents: list[Document]) -> list[str]:
    """Return the response that steers the search in each document."""
    if _response(adapter) == adapter.responses[-1]:
        return [adapter.responses[-1]] * len(documents)
    log_odds = np.abs(adapter.predict(documents, "score").outputs).max(axis=1)
    return ["score" if size > _LARGEST_LOG_ODDS else "probability" for size in log_odds]
