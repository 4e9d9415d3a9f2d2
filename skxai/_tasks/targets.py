"""Which output is explained: that of one class, or its difference from other classes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from skxai._tasks.scales import Scale, log_probabilities
from skxai._utils import Array

if TYPE_CHECKING:
    from skxai._tasks.base import Task


class Question(NamedTuple):
    """What the user asks about one document, before the model has answered."""

    column: int | None = None  # None means the task's default
    against: int | None = None
    contrastive: bool = False  # without `against`, the target is set against all other classes
    true_value: float | None = None  # of a regressor
    # For a task of spans, whose columns are known only once the model has read the document:
    span: Any = None  # the user's `target`
    against_span: Any = None
    which: str | int | None = None  # the argument of `explain_classes`


# The questions about each document of a batch.
Questions = Sequence[Sequence[Question]]


class Target(NamedTuple):
    """A question whose defaults were filled in from the model's outputs for the document."""

    column: int
    against: int | None = None
    rest_logits: Array | None = None  # set only for a contrast with all other classes

    @property
    def is_contrast(self) -> bool:
        """Whether the explained value is a difference between classes."""
        return self.against is not None or self.rest_logits is not None

    def terms(self) -> tuple[Any, Any]:
        """Return the columns that make up the explained value, and the weight of each.

        In a contrast with all other classes, each is weighted by its probability among them. With
        many classes, an unweighted mean would be almost constant.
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

    def log_odds_of(self, outputs: Array) -> Array:
        """Do as `of` for logits, but turn a contrast with all other classes into its log-odds."""
        if self.rest_logits is None:
            return self.of(outputs)
        rivals = np.delete(outputs, self.column, axis=-1)
        return outputs[..., self.column] - logsumexp(rivals, axis=-1)

    def rounding(self, output_rounding: Array) -> float:
        """Return the rounding error of the explained value, given that of each output."""
        columns, weights = self.terms()
        return float(np.abs(weights) @ output_rounding[columns]) + 1e-300

    def name(self, scale: Scale) -> str:
        """Name the explained value, for the `unit` of an explanation."""
        return f"lead in {scale.value}" if self.is_contrast else scale.value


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
    task: "Task", questions: Sequence[Question], outputs: Array, decision: Any, response: str
) -> list[Target]:
    """Turn one document's questions into targets, given its outputs and the decision."""
    targets, logits = [], None
    for column, against, contrastive, *_ in questions:
        if column is None:
            column = task.default_column(outputs, decision)
        is_against_rest = contrastive and against is None
        if is_against_rest and logits is None:
            is_score = response == "score"
            logits = outputs if is_score else log_probabilities(outputs)
        targets.append(Target(column, against, logits if is_against_rest else None))
    return targets
