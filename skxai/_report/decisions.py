"""Which predictions are right, and how the model does on each class."""

from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

from skxai._explainers import contrast_only_doubles
from skxai._tasks import Mistake
from skxai._utils import Array, shorten
from skxai.metrics._internal import EvaluationSet

_N_MISTAKES = 5  # kinds that the page lists

Groups = tuple[int, ...]  # the classes or labels that one document has


class GroupFigures(NamedTuple):
    """How well the model does on one class or label."""

    group: int
    n_true: int
    n_predicted: int
    n_right: int

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * self.n_right / max(self.n_true + self.n_predicted, 1)


class Decisions:
    """The true and the predicted groups of each document. A regressor has no groups."""

    def __init__(self, evaluation: EvaluationSet) -> None:
        self.evaluation, self.task = evaluation, evaluation.task
        self.labels = evaluation.truth_task.labels
        self.names = [shorten(str(label)) for label in self.labels]
        self.truth = self._groups(evaluation.truth)
        self.predicted = self._groups(evaluation.decisions)
        self.tolerance = self.task.tolerance(evaluation.truth)
        self.outcomes = self.task.outcomes(evaluation.truth, evaluation.decisions, self.tolerance)
        self.wrong_rows = evaluation.order[self.outcomes[evaluation.order] != "right"]

    def describe(self, prediction: Any) -> str:
        """Write a prediction as an explanation holds it."""
        return shorten(self.task.describe(prediction))

    def describe_row(self, row: int) -> list[str]:
        """Write a document's true labels or value, and its predicted ones."""
        evaluation = self.evaluation
        both = evaluation.truth[row], evaluation.decisions[row]
        return [self.describe(evaluation.truth_task.prediction(decision)) for decision in both]

    def outcome_of(self, row: int, prediction: Any) -> str:
        """Say whether another prediction for a document would be right."""
        decisions = self.task.encode([prediction], "A prediction")
        return str(self.task.outcomes(self.evaluation.truth[[row]], decisions, self.tolerance)[0])

    @cached_property
    def figures(self) -> list[GroupFigures]:
        """The figures of each class or label."""
        pairs = zip(self.truth, self.predicted, strict=True)
        right = [{*truth} & {*predicted} for truth, predicted in pairs]
        counts = [
            Counter(group for groups in by_row for group in groups)
            for by_row in (self.truth, self.predicted, right)
        ]
        groups = range(len(self.labels) if self.task.has_classes else 0)
        return [GroupFigures(group, *(count[group] for count in counts)) for group in groups]

    @cached_property
    def matrix(self) -> Counter[tuple[int, int]]:
        """The confusion matrix of a model that predicts one class."""
        evaluation = self.evaluation
        return Counter(zip(evaluation.truth.tolist(), evaluation.decisions.tolist(), strict=True))

    def mistakes(self, limit: int | None = _N_MISTAKES) -> list[Mistake]:
        """List the commonest kinds of mistake."""
        evaluation, rows = self.evaluation, self.wrong_rows
        mistakes = self.task.mistakes(evaluation.truth[rows], evaluation.decisions[rows], limit)
        return [mistake._replace(rows=rows[mistake.rows]) for mistake in mistakes]

    def questions(self, row: int) -> list[dict[str, Any]]:
        """Return the arguments of `explain` that ask why a document is wrong, for each mistake."""
        if contrast_only_doubles(self.evaluation.adapter):
            return [{}]
        both = self.evaluation.truth[[row]], self.evaluation.decisions[[row]]
        return [mistake.question for mistake in self.task.mistakes(*both, None)]

    @cached_property
    def n_given_no_label(self) -> int:
        """The number of mistakes in which a multi-label model gives no label."""
        rows = self.wrong_rows.tolist() if self.task.labels_are_independent else []
        return sum(not self.predicted[row] for row in rows)

    @cached_property
    def worst_rows(self) -> list[int]:
        """The mistakes, first those of which the model is surest, or with the largest error."""
        evaluation, task = self.evaluation, self.task
        places = evaluation.order.argsort()[self.wrong_rows]
        places = places[places < len(evaluation.outputs)]
        rows = evaluation.order[places]
        if task.has_classes:
            response = evaluation.adapter.unsaturated_response
            sizes = task.margins(evaluation.outputs[places], response).max(axis=1)
        else:
            sizes = task.errors(evaluation.truth[rows], evaluation.decisions[rows])
        return rows[(-sizes).argsort(kind="stable")].tolist()

    def _groups(self, decisions: Array) -> list[Groups]:
        if not self.task.has_classes:
            return [()] * len(decisions)
        return [tuple(self.task.predicted_columns(decision)) for decision in decisions]
