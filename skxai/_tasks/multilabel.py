"""Any number of labels a document."""

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.metrics import f1_score

from skxai._tasks.base import SMALLEST_PROBABILITY, Task
from skxai._tasks.label_sets import indicator_matrix, is_indicator
from skxai._utils import Array, brief_list


class Multilabel(Task):
    """Each label has its own sigmoid, and a decision is a row of booleans."""

    name = "multilabel"

    def probabilities(self, logits: Array) -> Array:
        """Take each label's sigmoid."""
        return expit(logits)

    def log_odds(self, probabilities: Array) -> Array:
        """Set each label against its absence."""
        present = np.maximum(probabilities, SMALLEST_PROBABILITY)
        absent = np.maximum(1 - probabilities, np.finfo(float).epsneg)
        return np.log(present) - np.log(absent)

    def decide(self, outputs: Array, response: str) -> Array:
        """Give each label that is likelier than not."""
        return outputs > (0.5 if response == "probability" else 0.0)

    def encode(self, y: Any, argument: str) -> Array:
        """Return an indicator matrix in the order of the model's labels."""
        matrix, labels = indicator_matrix(y, argument)
        positions = list(range(self.n_outputs))
        # scikit-learn's models forget the names of the columns that they were fitted on.
        is_unnamed = self.labels == positions and {*labels.tolist()} != {*positions}
        if is_indicator(y) and (not hasattr(y, "columns") or is_unnamed):
            if matrix.shape[1] != self.n_outputs:
                raise ValueError(
                    f"{argument} has {matrix.shape[1]} columns, but the model has the "
                    f"{self.n_outputs} labels {brief_list(self.labels)}."
                )
            return matrix
        decisions = np.zeros((len(matrix), self.n_outputs), bool)
        decisions[:, self.columns_of(labels, argument)] = matrix
        return decisions

    def decode(self, decisions: Array) -> Array:
        """Return an indicator matrix."""
        return decisions.astype(np.int64)

    def prediction(self, decision: Any) -> tuple[Any, ...]:
        """Return the labels that were given."""
        return tuple(self.labels[column] for column in self.predicted_columns(decision))

    def predicted_columns(self, decision: Any) -> list[int]:
        """List the labels that were given."""
        return np.flatnonzero(decision).tolist()

    def default_column(self, outputs: Array, decision: Any) -> int:
        """Take the likeliest label: of those that were given, if there are any."""
        return int((np.where(decision, outputs, -np.inf) if decision.any() else outputs).argmax())

    def concerning(self, decisions: Array, columns: Array) -> Array:
        """Keep whether the explained label is given."""
        return decisions[np.arange(len(decisions)), ..., columns]

    def quality(self, truth: Array, decisions: Array) -> dict[str, Array | float]:
        """Return whether each whole set of labels is right, and the F1 scores of the labels."""
        # With one column, scikit-learn would count the label's absence as a second class.
        labels = [True] if self.n_outputs == 1 else None
        figures: dict[str, Array | float] = {"accuracy": (truth == decisions).all(axis=1)}
        for average in ("micro", "macro"):
            figures[f"f1_{average}"] = f1_score(
                truth, decisions, labels=labels, average=average, zero_division=0
            )
        return figures
