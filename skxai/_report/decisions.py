"""A model's predictions as memberships of groups, so that the report reads alike for every task."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters import Document
from skxai._report.excerpts import shorten
from skxai._tasks import Multiclass, Multilabel, Regression
from skxai._utils import Array
from skxai.display._prose import describe_prediction
from skxai.metrics._evaluation import EvaluationSet

_WORST_SHARE = 0.2  # of a regressor's documents count as its errors
_N_MISTAKES = 5

Groups = tuple[int, ...]  # those that one document is in


class Mistake(NamedTuple):
    """One kind of mistake, and how to ask what speaks for it."""

    truth: int | None  # the group that was missed
    predicted: int | None  # the group that was given wrongly
    title: str  # where neither says it
    rows: Array
    question: dict[str, Any]  # arguments of `explain`
    sign: int = 1  # of the scores that speak for the mistake


class Decisions:
    """The true and the predicted groups of each document. A subclass serves one task."""

    threshold: float | None = None

    def __init__(self, evaluation: EvaluationSet) -> None:
        self.evaluation, self.adapter = evaluation, evaluation.adapter
        self.labels = self._labels()
        self.names = [shorten(str(label)) for label in self.labels]
        self.truth = self._groups(evaluation.truth)
        self.predicted = self._groups(evaluation.decisions)
        self.is_wrong = self._mark_wrong()
        self._wrong_rows = evaluation.order[self.is_wrong[evaluation.order]]

    def decide(self, documents: Iterable[Document]) -> list[Groups]:
        """Return the groups that the real model puts each document in."""
        adapter = self.adapter.brute_force()
        return self._groups(adapter.predict(documents, adapter.responses[-1]).decisions)

    def describe(self, prediction: Any) -> str:
        """Write a prediction as an explanation holds it."""
        return shorten(describe_prediction(prediction, is_number=self.threshold is not None))

    def describe_row(self, row: int) -> list[str]:
        """Write a document's true labels, and its predicted ones."""
        return [
            self.describe(tuple(self.labels[group] for group in groups[row]))
            for groups in (self.truth, self.predicted)
        ]

    def mistakes(self) -> list[Mistake]:
        """List the commonest kinds of mistake."""
        raise NotImplementedError

    def _labels(self) -> list[Any]:
        return self.evaluation.labels

    def _groups(self, decisions: Array) -> list[Groups]:
        return [tuple(self.adapter.task.predicted_columns(decision)) for decision in decisions]

    def _mark_wrong(self) -> Array:
        return np.array(
            [truth != given for truth, given in zip(self.truth, self.predicted, strict=True)]
        )


class ClassDecisions(Decisions):
    """Each class is a group."""

    def mistakes(self) -> list[Mistake]:
        """List the classes that are most often taken for one another."""
        rows = self._wrong_rows
        pairs = np.column_stack([self.evaluation.truth[rows], self.evaluation.decisions[rows]])
        mistakes = []
        for (truth, predicted), _ in Counter(map(tuple, pairs.tolist())).most_common(_N_MISTAKES):
            is_known = truth < self.adapter.task.n_outputs
            question = {"against": self.labels[truth]} if is_known else {}
            confused = rows[(pairs == (truth, predicted)).all(axis=1)]
            mistakes.append(Mistake(truth, predicted, "", confused, question))
        return mistakes


class LabelDecisions(Decisions):
    """Each label is a group, and a document may be in any number of them."""

    def mistakes(self) -> list[Mistake]:
        """List the labels that are most often missed, and those most often given wrongly."""
        rows = self._wrong_rows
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


class NumberDecisions(Decisions):
    """The groups are the two sides of a regressor's median prediction."""

    def __init__(self, evaluation: EvaluationSet) -> None:
        self.threshold = float(np.median(evaluation.decisions))
        super().__init__(evaluation)

    def describe_row(self, row: int) -> list[str]:
        """Write a document's true value, and its predicted one."""
        return [
            self.describe(self.evaluation.truth[row]),
            self.describe(self.evaluation.decisions[row]),
        ]

    def mistakes(self) -> list[Mistake]:
        """List the documents that are predicted far too high, and far too low."""
        rows = self._wrong_rows
        signs = np.sign(self.evaluation.decisions[rows] - self.evaluation.truth[rows])
        return [
            Mistake(None, None, title, rows[signs == sign], {}, sign)
            for sign, title in {1: "Predicted too high", -1: "Predicted too low"}.items()
            if sign in signs
        ]

    def _labels(self) -> list[Any]:
        return [f"below {self.threshold:.4g}", f"{self.threshold:.4g} or above"]

    def _groups(self, decisions: Array) -> list[Groups]:
        return [(int(is_above),) for is_above in decisions >= self.threshold]

    def _mark_wrong(self) -> Array:
        errors = np.abs(self.evaluation.truth - self.evaluation.decisions)
        return errors > np.quantile(errors, 1 - _WORST_SHARE)


_BY_TASK = {Multiclass: ClassDecisions, Multilabel: LabelDecisions, Regression: NumberDecisions}


def decisions_of(evaluation: EvaluationSet) -> Decisions:
    """Return the groups of an evaluation set's documents."""
    return _BY_TASK[type(evaluation.task)](evaluation)
