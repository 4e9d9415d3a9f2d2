"""What counts as right and wrong for each task, and the kinds of mistake."""

from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skxai._tasks import Multiclass, Multilabel, Regression
from skxai._utils import Array, shorten
from skxai.display._prose import describe_prediction
from skxai.metrics._evaluation import EvaluationSet

_N_MISTAKES = 5
# A regressor is right within this share of the true values' standard deviation.
_TOLERANCE = 0.5

Groups = tuple[int, ...]  # the classes or labels that one document has


class Mistake(NamedTuple):
    """One kind of mistake, and how to ask what speaks for it."""

    truth: int | None  # the group that was missed
    predicted: int | None  # the group that was given wrongly
    title: str  # where neither says it
    rows: Array
    question: dict[str, Any]  # arguments of `explain`
    sign: int = 1  # of the scores that speak for the mistake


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
    """The true and the predicted groups of each document. A subclass serves one task."""

    tolerance: float | None = None

    def __init__(self, evaluation: EvaluationSet) -> None:
        self.evaluation, self.task, self.labels = evaluation, evaluation.task, evaluation.labels
        self.names = [shorten(str(label)) for label in self.labels]
        self.truth = self._groups(evaluation.truth)
        self.predicted = self._groups(evaluation.decisions)
        self.outcomes = np.array(self._outcomes())
        self.wrong_rows = evaluation.order[self.outcomes[evaluation.order] != "right"]

    def describe(self, prediction: Any) -> str:
        """Write a prediction as an explanation holds it."""
        return shorten(describe_prediction(prediction, is_number=not self.task.has_classes))

    def describe_row(self, row: int) -> list[str]:
        """Write a document's true labels, and its predicted ones."""
        return [
            self.describe(tuple(self.labels[group] for group in groups[row]))
            for groups in (self.truth, self.predicted)
        ]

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

    def mistakes(self) -> list[Mistake]:
        """List the commonest kinds of mistake."""
        raise NotImplementedError

    def question(self, row: int) -> dict[str, Any]:
        """Return the arguments of `explain` that ask why a document is wrong."""
        return {}

    def _groups(self, decisions: Array) -> list[Groups]:
        return [tuple(self.task.predicted_columns(decision)) for decision in decisions]

    def _outcomes(self) -> list[str]:
        pairs = zip(self.truth, self.predicted, strict=True)
        return ["right" if truth == predicted else "wrong" for truth, predicted in pairs]


class ClassDecisions(Decisions):
    """Each class is a group."""

    @cached_property
    def matrix(self) -> Counter[tuple[int, int]]:
        """The number of documents for each true and predicted class."""
        evaluation = self.evaluation
        return Counter(zip(evaluation.truth.tolist(), evaluation.decisions.tolist(), strict=True))

    def mistakes(self) -> list[Mistake]:
        """List the classes that are most often taken for one another."""
        rows = self.wrong_rows
        pairs = np.column_stack([self.evaluation.truth[rows], self.evaluation.decisions[rows]])
        mistakes = []
        for (truth, predicted), _ in Counter(map(tuple, pairs.tolist())).most_common(_N_MISTAKES):
            confused = rows[(pairs == (truth, predicted)).all(axis=1)]
            mistakes.append(Mistake(truth, predicted, "", confused, self.question(confused[0])))
        return mistakes

    def question(self, row: int) -> dict[str, Any]:
        """Set the predicted class against the true one, if the model has that."""
        [truth] = self.truth[row]
        return {"against": self.labels[truth]} if truth < self.task.n_outputs else {}


class LabelDecisions(Decisions):
    """Each label is a group, and a document may be in any number of them."""

    def mistakes(self) -> list[Mistake]:
        """List the labels that are most often missed, and those most often given wrongly."""
        rows = self.wrong_rows
        truth, given = self.evaluation.truth[rows], self.evaluation.decisions[rows]
        mistakes = []
        for is_missed, errors in [(False, given & ~truth), (True, truth & ~given)]:
            counts = errors.sum(axis=0)
            for group in np.argsort(-counts, kind="stable")[:_N_MISTAKES].tolist():
                if counts[group]:
                    missed, wrongly_given = (group, None) if is_missed else (None, group)
                    question, sign = {"target": self.labels[group]}, -1 if is_missed else 1
                    affected = rows[errors[:, group]]
                    mistakes.append(Mistake(missed, wrongly_given, "", affected, question, sign))
        return sorted(mistakes, key=lambda mistake: -len(mistake.rows))

    def question(self, row: int) -> dict[str, Any]:
        """Ask about a label that was given wrongly, or else about one that was missed."""
        truth, given = {*self.truth[row]}, {*self.predicted[row]}
        return {"target": self.labels[min(given - truth or truth - given)]}


class NumberDecisions(Decisions):
    """A regressor has no groups. It is right where its error is within one tolerance."""

    tolerance: float

    def __init__(self, evaluation: EvaluationSet) -> None:
        self.tolerance = float(f"{_TOLERANCE * evaluation.truth.std():.2g}")
        self.errors = evaluation.decisions - evaluation.truth
        super().__init__(evaluation)

    def describe_row(self, row: int) -> list[str]:
        """Write a document's true value, and its predicted one."""
        values = self.evaluation.truth[row], self.evaluation.decisions[row]
        return list(map(self.describe, values))

    def outcome_of(self, error: float) -> str:
        """Apply the rule."""
        return "right" if abs(error) <= self.tolerance else "too high" if error > 0 else "too low"

    def mistakes(self) -> list[Mistake]:
        """List the documents that are predicted too high, and too low."""
        rows = self.wrong_rows
        return [
            Mistake(
                None, None, f"Predicted {outcome}", rows[self.outcomes[rows] == outcome], {}, sign
            )
            for sign, outcome in {1: "too high", -1: "too low"}.items()
            if outcome in self.outcomes
        ]

    def _groups(self, decisions: Array) -> list[Groups]:
        return [()] * len(decisions)

    def _outcomes(self) -> list[str]:
        return list(map(self.outcome_of, self.errors))


_BY_TASK = {Multiclass: ClassDecisions, Multilabel: LabelDecisions, Regression: NumberDecisions}


def decisions_of(evaluation: EvaluationSet) -> Decisions:
    """Return the groups of an evaluation set's documents."""
    return _BY_TASK[type(evaluation.task)](evaluation)
