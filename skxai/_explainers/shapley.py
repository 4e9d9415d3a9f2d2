"""Shapley values of words or sentences."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from skxai._adapters import Adapter, Document, Inputs, Question, Questions
from skxai._explainers import groups
from skxai._explainers.base import Explainer
from skxai._explainers.budgets import check_budget, random_for
from skxai._explainers.coalitions import Shares, make_plan, most_players
from skxai._explainers.games import Game
from skxai._explainers.limits import max_copies
from skxai._explainers.results import choose_response, make_explanation
from skxai._explainers.units import Units
from skxai._explanation import Explanation
from skxai._saved import public
from skxai._utils import Array, check_choice

_AUTO_COPIES_A_UNIT = 8
_AUTO_LEAST, _AUTO_LEAST_IF_QUICK, _AUTO_MOST = 512, 2048, 4096
# Of a budget that is too small for all units, these shares find the groups that deserve the rest.
_SCOUTING_SHARES = 1 / 7, 2 / 7


@public("skxai")
class ShapleyExplainer(Explainer):
    """Shapley values: what each word adds to the output, averaged over all orders of adding words.

    It serves any model. The scores and ``residual``, which is the output without any word, add up
    to the output. They are exact where the budget covers every subset of the words. Otherwise
    they are estimated from a sample, and ``errors`` holds their standard errors. With fewer than
    four copies a word, neighbouring words are scored as groups, and the strongest groups are split.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction. A fitted one is never retrained or changed,
        even through :func:`~sklearn.base.clone`. An unfitted one is cloned and trained by `fit`.
    budget : "auto" or int, default="auto"
        The most copies of one document that go through the model, counting the whole text.
        ``"auto"`` is 512 for a transformer. For other models it is eight a word, from 512 (2,048
        for a linear model or the built-in CNN) to 4,096.
    response : {"auto", "probability", "score"}, default="auto"
        The output to watch. ``"score"`` is the logit, the margin, the log-odds of a model that has
        neither, or the regression output. ``"auto"`` takes the probability where there is one.
        Log-odds are infinite where a probability is 0, so a document with such a copy is explained
        by its probability, and says so.
    granularity : {"word", "sentence"}, default="word"
        The units among which the output is divided. A sentence's words share its value equally.
    contrastive : bool, default=False
        Ask why this class rather than the rest: explain its output minus the mean of the others',
        each weighted by how likely the model finds it.
    random_state : int, RandomState instance or None, default=None
        Seeds the sample. Once fitted, the same text always gets the same scores.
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
    >>> from skxai import FunctionTextModel, ShapleyExplainer
    >>> stars = FunctionTextModel(lambda X: [1 if "dull" in x or "slow" in x else 4 for x in X])
    >>> [why] = ShapleyExplainer(stars).fit(["a film"]).explain(["dull and slow"])
    >>> why.scores.round(2) + 0, why.residual, why.errors
    (array([-1.5,  0. , -1.5]), 4.0, None)
    """

    _cost = 10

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
        check_budget(self.budget, largest=max_copies(is_brute=True))
        check_choice("response", self.response, ["auto", "probability", "score"])
        check_choice("granularity", self.granularity, ["word", "sentence"])

    def _check_model(self, adapter: Adapter) -> None:
        super()._check_model(adapter)
        choose_response(adapter, self.response)

    def _learn(self, adapter: Adapter, inputs: Inputs) -> None:
        self._seed = int(check_random_state(self.random_state).randint(2**31))

    def _is_costly(self, adapter: Adapter) -> bool:
        return True

    def _advice(self, adapter: Adapter) -> str | None:
        return "To make it quick, lower the budget or explain fewer documents."

    def _copy_counter(self, adapter: Adapter) -> Callable[[Document], int] | None:
        def count(document: Document) -> int:
            n_units = self._units(document).n_units
            return min(self._budget(adapter, n_units), 2 ** min(n_units, 20))

        return count

    def _units(self, document: Document) -> Units:
        return Units.words(document) if self.granularity == "word" else Units.sentences(document)

    def _budget(self, adapter: Adapter, n_units: int) -> int:
        if not isinstance(self.budget, str):
            return int(self.budget)
        if adapter.is_costly:
            return _AUTO_LEAST
        is_quick = adapter.is_quick(choose_response(adapter, self.response))
        least = _AUTO_LEAST_IF_QUICK if is_quick else _AUTO_LEAST
        return min(max(_AUTO_COPIES_A_UNIT * n_units, least), _AUTO_MOST)

    def _explain(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        for document, asked in zip(documents, questions, strict=True):
            yield from self._explain_document(adapter, self._units(document), asked)

    def _explain_document(
        self, adapter: Adapter, units: Units, asked: Sequence[Question]
    ) -> Iterator[Explanation]:
        game = Game(adapter, units.document, asked, choose_response(adapter, self.response))
        n_left = self._budget(adapter, units.n_units) - game.n_copies
        bounds, shares = _divide(game, units, n_left, random_for(units.document, self._seed))
        sizes = np.diff(bounds)
        notes = [game.note, _grouping_note(len(sizes), units.n_units)]
        of_what = " of sentences" if self.granularity == "sentence" else ""
        for answer, column in zip(game.answers, game.columns, strict=True):
            errors = None if shares.errors is None else shares.errors[:, column] / sizes
            yield make_explanation(
                adapter,
                answer,
                scores=np.repeat(shares.values[:, column] / sizes, sizes),
                errors=None if errors is None else np.repeat(errors, sizes),
                residual=float(game.empty[column]),
                method=f"Shapley values{of_what}",
                unit=f"share of the {answer.target.name(game.output_name)}",
                note=" ".join(filter(None, notes)),
            )


def _divide(
    game: Game, units: Units, n_copies: int, random: np.random.Generator
) -> tuple[Array, Shares]:
    """Return the bounds of the players in words, and their shares."""

    def play(bounds: Array, n_coalitions: int) -> Shares:
        plan = make_plan(len(bounds) - 1, n_coalitions, random)
        values = game.values(plan.coalitions, np.diff(units.bounds[bounds]))
        return plan.solve(values, game.empty, game.full)

    if not units.n_units:
        return units.bounds, Shares(np.zeros((0, len(game.full))))
    if units.n_units <= most_players(n_copies):
        return units.bounds, play(np.arange(units.n_units + 1), n_copies)

    sentences = np.searchsorted(units.bounds, Units.sentences(units.document).bounds)
    bounds, strengths = np.array([0, units.n_units]), np.ones(1)
    scouting = [int(share * n_copies) for share in _SCOUTING_SHARES]
    for n_coalitions in [*scouting, n_copies - sum(scouting)]:
        bounds = groups.refine(bounds, strengths, most_players(n_coalitions), sentences)
        shares = play(bounds, n_coalitions)
        strengths = np.abs(shares.values[:, game.columns]).max(axis=1)
    return units.bounds[bounds], shares


def _grouping_note(n_groups: int, n_units: int) -> str:
    if n_groups == n_units:
        return ""
    return (
        f"The budget allowed {n_groups:,} group(s) of neighbouring words. The words of a group "
        "share its score, and any error, equally."
    )
