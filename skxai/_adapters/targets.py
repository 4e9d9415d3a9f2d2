"""Which output an explanation is of: one class, or its lead over others."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import softmax

from skxai._tasks import Task
from skxai._tasks.base import SMALLEST_PROBABILITY
from skxai._utils import Array


class Question(NamedTuple):
    """What the user asks about one document, before the model has answered."""

    column: int | None = None  # None takes the task's default
    against: int | None = None
    contrastive: bool = False  # without `against`, the target is set against all other classes
    true_value: float | None = None  # of a regressor


# The questions about each document of a batch.
Questions = Sequence[Sequence[Question]]


class Target(NamedTuple):
    """A question, settled by the model's outputs for the whole document."""

    column: int
    against: int | None = None
    rest_logits: Array | None = None  # how likely each class is, for a contrast with all others

    @property
    def is_contrast(self) -> bool:
        """Whether a lead over other classes is explained."""
        return self.against is not None or self.rest_logits is not None

    def terms(self) -> tuple[Any, Any]:
        """Return the columns that make up the explained value, and the weight of each.

        The rest counts by how likely the model finds each of its classes. Their plain mean would
        hardly differ from a constant where there are many.
        """
        if self.against is not None:
            return [self.column, self.against], [1.0, -1.0]
        if self.rest_logits is None:
            return [self.column], [1.0]
        columns = np.arange(len(self.rest_logits))
        weights = -softmax(np.where(columns == self.column, -np.inf, self.rest_logits))
        weights[self.column] = 1
        return columns, weights

    def of(self, outputs: Array) -> Array:
        """Return the explained value of outputs of shape (..., n_outputs)."""
        if self.against is not None:
            return outputs[..., self.column] - outputs[..., self.against]
        if self.rest_logits is None:
            return outputs[..., self.column]
        return outputs @ self.terms()[1]

    def rounding(self, output_rounding: Array) -> float:
        """Return the rounding error of the explained value, given that of each output."""
        columns, weights = self.terms()
        return float(np.abs(weights) @ output_rounding[columns]) + 1e-300

    def name(self, output_name: str) -> str:
        """Say what is explained, for a legend."""
        return f"lead in {output_name}" if self.is_contrast else output_name


class OutputWeights(NamedTuple):
    """One target for each document of a batch, as a sparse (n_documents, n_outputs) matrix."""

    rows: Array
    columns: Array
    weights: Array

    @classmethod
    def of(cls, targets: Sequence[Target | None]) -> "OutputWeights":
        """Collect the targets' terms. A document without a target gets none."""
        rows = [row for row, target in enumerate(targets) if target is not None]
        columns, weights = zip(*(target.terms() for target in targets if target), strict=True)
        sizes = list(map(len, columns))
        return cls(np.repeat(rows, sizes), np.concatenate(columns), np.concatenate(weights))

    def dense(self, shape: tuple[int, ...]) -> Array:
        """Return the whole matrix."""
        matrix = np.zeros(shape)
        np.add.at(matrix, (self.rows, self.columns), self.weights)
        return matrix


def resolve_targets(
    task: Task, questions: Sequence[Question], outputs: Array, decision: Any, response: str
) -> list[Target]:
    """Settle one document's questions by its outputs and the model's decision."""
    targets, logits = [], None
    for column, against, contrastive, _ in questions:
        if column is None:
            column = task.default_column(outputs, decision)
        is_against_rest = contrastive and against is None
        if is_against_rest and logits is None:
            is_score = response == "score"
            logits = outputs if is_score else np.log(np.maximum(outputs, SMALLEST_PROBABILITY))
        targets.append(Target(column, against, logits if is_against_rest else None))
    return targets
