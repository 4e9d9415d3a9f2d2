"""One number a document."""

from typing import Any

import numpy as np
from sklearn.metrics import r2_score
from sklearn.utils import column_or_1d

from skxai._tasks.base import Task
from skxai._utils import Array


class Regression(Task):
    """The one output is the prediction, and a decision is that number."""

    name = "regression"
    has_classes = False

    def __init__(self, classes: Any = None) -> None:
        super().__init__([None])

    def decide(self, outputs: Array, response: str) -> Array:
        """Return the one output."""
        return outputs[..., 0]

    def encode(self, y: Any, argument: str) -> Array:
        """Return the numbers."""
        try:
            return column_or_1d(np.asarray(y, dtype=float))
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"The model is a regressor, so {argument} must hold one number a document "
                f"({error})."
            ) from error

    def decode(self, decisions: Array) -> Array:
        """Return the numbers."""
        return decisions

    def prediction(self, decision: Any) -> float:
        """Return the number."""
        return float(decision)

    def predicted_columns(self, decision: Any) -> list[int]:
        """List the one output."""
        return [0]

    def default_column(self, outputs: Array, decision: Any) -> int:
        """Take the one output."""
        return 0

    def quality(self, truth: Array, decisions: Array) -> dict[str, Array | float]:
        """Return R² and each absolute error."""
        return {"r2": r2_score(truth, decisions), "mae": np.abs(truth - decisions)}
