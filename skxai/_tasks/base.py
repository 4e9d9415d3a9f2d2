"""The questions that every task answers."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from skxai._utils import Array, brief_list, plain

# The logarithm of a probability of 0 is taken at this value, so that it stays finite.
SMALLEST_PROBABILITY = 1e-300


class Task:
    """Owns a model's labels, its link function, its decision and its default target.

    *Outputs* have one column a class or label, also for a binary classifier, and one column for a
    regressor. Their *response* is ``"probability"`` or ``"score"``. *Decisions* are predictions in
    the task's own form, with one entry a document along the first axis.
    """

    name: ClassVar[str]
    has_classes: ClassVar[bool] = True

    def __init__(self, classes: Any) -> None:
        self.classes: Array = np.asarray(classes)

    @property
    def n_outputs(self) -> int:
        """The number of columns in the outputs."""
        return len(self.classes)

    @cached_property
    def labels(self) -> list[Any]:
        """The user's label for each column."""
        return [plain(label) for label in self.classes]

    @cached_property
    def _label_to_column(self) -> dict[Any, int]:
        return {label: column for column, label in enumerate(self.labels)}

    def columns_of(self, labels: Iterable[Any], argument: str) -> Array:
        """Return the column of each label, or raise an error that names `argument`."""
        columns = []
        for label in labels:
            try:
                columns.append(self._label_to_column[label])
            except (KeyError, TypeError):
                raise ValueError(
                    f"{argument} holds {plain(label)!r}, which is not one of the model's "
                    f"classes: {brief_list(self.labels)}."
                ) from None
        return np.array(columns, np.int64)

    # The link function

    def probabilities(self, logits: Array) -> Array:
        """Turn float64 logits, one column an output, into probabilities."""
        raise NotImplementedError

    def log_odds(self, probabilities: Array) -> Array:
        """Turn probabilities into scores, for a model that has none of its own."""
        raise NotImplementedError

    # Decisions

    def decide(self, outputs: Array, response: str) -> Array:
        """Return the decisions for outputs of shape (..., n_outputs)."""
        raise NotImplementedError

    def encode(self, y: Any, argument: str) -> Array:
        """Turn true labels, or what a model's ``predict`` returned, into decisions."""
        raise NotImplementedError

    def decode(self, decisions: Array) -> Array:
        """Turn decisions into what a scikit-learn model's ``predict`` returns."""
        raise NotImplementedError

    def prediction(self, decision: Any) -> Any:
        """Return one decision as an explanation shows it."""
        raise NotImplementedError

    def predicted_columns(self, decision: Any) -> list[int]:
        """List the columns that one decision has chosen."""
        raise NotImplementedError

    def default_column(self, outputs: Array, decision: Any) -> int:
        """Return the column to explain when the user names none."""
        raise NotImplementedError

    def concerning(self, decisions: Array, columns: Array) -> Array:
        """Reduce each document's decisions to the part that bears on its explained column."""
        return decisions

    def quality(self, truth: Array, decisions: Array) -> dict[str, Array | float]:
        """Score decisions. An array holds one value a document, and its mean is the figure."""
        raise NotImplementedError
