"""Shapley values of words or sentences."""

import heapq
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Document, Inputs, PassCost
from skxai._explainers.base import Explainer
from skxai._explainers.plan import Plan, advise, check_budget, full_pass_cost, lower, max_passes
from skxai._explainers.results import Result, choose_response, make_explanation
from skxai._explainers.shapley.sampling import (
    ShapleyValues,
    count_coalitions,
    make_design,
    most_players,
)
from skxai._explainers.shapley.value_function import ValueFunction
from skxai._explainers.units import Units
from skxai._saved import public
from skxai._tasks import Question, Questions
from skxai._utils import Array, check_choice, counted, next_seed, random_for

_AUTO_PASSES_PER_UNIT = 8
_AUTO_LEAST, _AUTO_LEAST_IF_FAST, _AUTO_MOST = 512, 2048, 4096
# If the budget is too small for all units, two pilot runs with these shares of it choose the
# groups.
_PILOT_SHARES = 1 / 7, 2 / 7


@public("skxai")
class ShapleyExplainer(Explainer):
    """Shapley values: what each word adds to the output, averaged over all orders of adding words.

    It serves any model. The scores and ``residual``, which is the output without any word, add up
    to the output. They are exact where the budget covers every subset of the words. Otherwise
    they are estimated from a sample, and ``errors`` holds their standard errors. With a budget of
    less than four evaluations for each word, neighbouring words are scored as groups, and the
    strongest groups are split.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction. A fitted one is never retrained or changed,
        even through :func:`~sklearn.base.clone`. An unfitted one is cloned and trained by `fit`.
    budget : "auto" or int, default="auto"
        The maximum number of model evaluations for one document, including the original text.
        ``"auto"`` is 512 for a transformer. For other models it is eight for each word, but at
        least 512 (2,048 for a linear model or the built-in CNN) and at most 4,096.
    response : {"auto", "probability", "score"}, default="auto"
        The output to explain. ``"score"`` is the logit, the margin, the log-odds of a model that
        has neither, or the regression output. ``"auto"`` takes the probability where there is one.
        Log-odds are infinite where a probability is 0, so in that case the probability is
        explained, and the explanation's ``note`` says so.
    granularity : {"word", "sentence"}, default="word"
        The units among which the output is divided. A sentence's words share its value equally.
    contrastive : bool, default=False
        Ask why this class rather than the rest: explain its output minus the mean of the others',
        each weighted by how likely the model finds it.
    random_state : int, RandomState instance or None, default=None
        Seeds the sample. Once fitted, the same text always gets the same scores.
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
    >>> from skxai import FunctionTextModel, ShapleyExplainer
    >>> stars = FunctionTextModel(lambda X: [1 if "dull" in x or "slow" in x else 4 for x in X])
    >>> [why] = ShapleyExplainer(stars).fit(["a film"]).explain(["dull and slow"])
    >>> why.scores.round(2) + 0, why.residual, why.errors
    (array([-1.5,  0. , -1.5]), 4.0, None)
    """

    def __init__(
        self,
        estimator: Any,
        *,
        budget: int | str = "auto",
        response: str = "auto",
        granularity: str = "word",
        contrastive: bool = False,
        random_state: Any = None,
        output: str = "summary",
        prefit: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.budget = budget
        self.response = response
        self.granularity = granularity
        self.contrastive = contrastive
        self.random_state = random_state
        self.output = output
        self.prefit = prefit
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_settings(self) -> None:
        check_budget(self.budget, largest=max_passes(PassCost.FULL))
        check_choice("response", self.response, ["auto", "probability", "score"])
        check_choice("granularity", self.granularity, ["word", "sentence"])

    def _check_model(self, adapter: Adapter) -> None:
        super()._check_model(adapter)
        choose_response(adapter, self.response)

    def _learn(self, adapter: Adapter, inputs: Inputs) -> None:
        self._seed = next_seed(self.random_state)

    def _may_sample(self) -> bool:
        return True

    def _plan(self, adapter: Adapter) -> Plan:
        def count_passes(document: Document) -> int:
            n_units = self._units(document).n_units
            return min(self._budget(adapter, n_units), count_coalitions(n_units))

        advice = advise(lower("budget"))
        return Plan(full_pass_cost(adapter), count_passes, advice)

    def _units(self, document: Document) -> Units:
        return Units.words(document) if self.granularity == "word" else Units.sentences(document)

    def _budget(self, adapter: Adapter, n_units: int) -> int:
        if not isinstance(self.budget, str):
            return int(self.budget)
        cost = adapter.pass_cost(choose_response(adapter, self.response))
        if cost is PassCost.TRANSFORMER:
            return _AUTO_LEAST
        least = _AUTO_LEAST_IF_FAST if cost is PassCost.NEGLIGIBLE else _AUTO_LEAST
        return min(max(_AUTO_PASSES_PER_UNIT * n_units, least), _AUTO_MOST)

    def _results(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Result]:
        for document, asked in zip(documents, questions, strict=True):
            yield from self._explain_document(adapter, self._units(document), asked)

    def _explain_document(
        self, adapter: Adapter, units: Units, asked: Sequence[Question]
    ) -> Iterator[Result]:
        value_function = ValueFunction(
            adapter, units.document, asked, choose_response(adapter, self.response)
        )
        n_left = self._budget(adapter, units.n_units) - value_function.n_passes
        bounds, shapley = _divide(
            value_function, units, n_left, random_for(units.document.text, self._seed)
        )
        sizes = np.diff(bounds)
        notes = [value_function.note, _grouping_note(len(sizes), units.n_units)]
        of_what = " of sentences" if self.granularity == "sentence" else ""
        for answer, column in zip(value_function.answers, value_function.columns, strict=True):
            errors = None if shapley.errors is None else shapley.errors[:, column] / sizes
            why = make_explanation(
                adapter,
                answer,
                scores=np.repeat(shapley.values[:, column] / sizes, sizes),
                errors=None if errors is None else np.repeat(errors, sizes),
                residual=float(value_function.empty[column]),
                method=f"Shapley values{of_what}",
                unit=f"share of the {answer.target.name(value_function.scale)}",
                note=" ".join(filter(None, notes)),
            )
            yield Result(why, answer, value_function.scale)


def _divide(
    value_function: ValueFunction, units: Units, n_passes: int, random: np.random.Generator
) -> tuple[Array, ShapleyValues]:
    """Return the players' bounds, counted in words, and their Shapley values."""

    def solve(bounds: Array, n_coalitions: int) -> ShapleyValues:
        design = make_design(len(bounds) - 1, n_coalitions, random)
        values = value_function.values(design.coalitions, np.diff(units.bounds[bounds]))
        return design.solve(values, value_function.empty, value_function.full)

    if not units.n_units:
        return units.bounds, ShapleyValues(np.zeros((0, len(value_function.full))))
    if units.n_units <= most_players(n_passes):
        return units.bounds, solve(np.arange(units.n_units + 1), n_passes)

    sentences = np.searchsorted(units.bounds, Units.sentences(units.document).bounds)
    bounds, strengths = np.array([0, units.n_units]), np.ones(1)
    pilots = [int(share * n_passes) for share in _PILOT_SHARES]
    for n_coalitions in [*pilots, n_passes - sum(pilots)]:
        bounds = _split_groups(bounds, strengths, most_players(n_coalitions), sentences)
        shapley = solve(bounds, n_coalitions)
        strengths = np.abs(shapley.values[:, value_function.columns]).max(axis=1)
    return units.bounds[bounds], shapley


def _grouping_note(n_groups: int, n_units: int) -> str:
    if n_groups == n_units:
        return ""
    return (
        f"The budget allowed {counted(n_groups, 'group')} of neighbouring words. "
        "The words of a group share its score, and any error, equally."
    )


def _split_groups(bounds: Array, strengths: Array, n_groups: int, preferred: Array) -> Array:
    """Halve the strongest group of units until there are `n_groups`, and return the new bounds.

    The halves divide the group's strength. A group is split at one of the `preferred` places, such
    as the end of a sentence, if it contains one.
    """
    # Without this floor, a group whose words cancel each other would never be opened.
    strengths = strengths + (0.1 * strengths.sum() or 1) * np.diff(bounds) / bounds[-1]
    groups = zip((-strengths).tolist(), bounds[:-1].tolist(), bounds[1:].tolist(), strict=True)
    heap, cuts = list(groups), bounds.tolist()
    heapq.heapify(heap)
    while heap and len(cuts) <= n_groups:
        priority, start, stop = heapq.heappop(heap)
        if stop - start == 1:
            continue
        cut = _cut(start, stop, preferred)
        cuts.append(cut)
        for low, high in [(start, cut), (cut, stop)]:
            heapq.heappush(heap, (priority * (high - low) / (stop - start), low, high))
    return np.sort(cuts)


def _cut(start: int, stop: int, preferred: Array) -> int:
    middle = (start + stop) // 2
    inside = preferred[slice(*np.searchsorted(preferred, [start + 1, stop]))]
    return int(inside[np.abs(inside - middle).argmin()]) if len(inside) else middle
