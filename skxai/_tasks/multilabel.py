"""Any number of labels per document."""

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.metrics import f1_score

from skxai._tasks.base import Mistake, Task
from skxai._tasks.flip_criteria import FlipCriterion, FlippedLabel
from skxai._tasks.label_sets import indicator_matrix, is_indicator
from skxai._tasks.scales import SMALLEST_PROBABILITY
from skxai._tasks.targets import Target
from skxai._utils import Array, brief_list


class Multilabel(Task):
    """Each label has its own sigmoid, and a decision is a row of booleans."""

    name = "multilabel"
    labels_are_independent = True

    @property
    def description(self) -> str:
        """What a multi-label model does."""
        return f"gives any number of {self.n_outputs:,} labels"

    def probabilities(self, logits: Array) -> Array:
        """Take each label's sigmoid."""
        return expit(logits)

    def log_odds(self, probabilities: Array) -> Array:
        """Return the log-odds of each label against its absence."""
        present = np.maximum(probabilities, SMALLEST_PROBABILITY)
        absent = np.maximum(1 - probabilities, np.finfo(float).epsneg)
        return np.log(present) - np.log(absent)

    def decide(self, outputs: Array, response: str) -> Array:
        """Predict each label whose probability is above one half."""
        return outputs > _threshold(response)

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
        """Return the predicted labels."""
        return tuple(self.labels[column] for column in self.predicted_columns(decision))

    def predicted_columns(self, decision: Any) -> list[int]:
        """List the predicted labels."""
        return np.flatnonzero(decision).tolist()

    def default_column(self, outputs: Array, decision: Any) -> int:
        """Take the likeliest predicted label or, if there is none, the likeliest label."""
        if decision.any():
            outputs = np.where(decision, outputs, -np.inf)
        return int(outputs.argmax())

    def decisions_about(self, decisions: Array, columns: Array) -> Array:
        """Keep whether the explained label is predicted."""
        return decisions[np.arange(len(decisions)), ..., columns]

    def flip_criterion(
        self, target: Target, decision: Any, threshold: float | None
    ) -> FlipCriterion:
        """Require the target label to flip."""
        return FlippedLabel(target.column, bool(decision[target.column]))

    def indicator(self, decisions: Array) -> Array:
        """Return the decisions, which have that form already."""
        return decisions

    def margins(self, outputs: Array, response: str) -> Array:
        """Subtract the threshold."""
        return outputs - _threshold(response)

    def rebalanced(self, decisions: Array, margins: Array, column: int, truth: Array) -> Array:
        """Give the label to the documents with the highest margins."""
        ranks = np.argsort(-margins[:, column], kind="stable").argsort()
        decisions = decisions.copy()
        decisions[:, column] = ranks < truth[:, column].sum()
        return decisions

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

    def mistakes(self, truth: Array, decisions: Array, limit: int | None) -> list[Mistake]:
        """List the commonest false positives and false negatives."""
        mistakes = []
        for is_missed, errors in [(False, decisions & ~truth), (True, truth & ~decisions)]:
            counts = errors.sum(axis=0)
            for column in np.argsort(-counts, kind="stable")[:limit].tolist():
                rows, question = np.flatnonzero(errors[:, column]), {"target": self.labels[column]}
                if len(rows) and is_missed:
                    mistakes.append(Mistake(column, None, "", rows, question, sign=-1))
                elif len(rows):
                    mistakes.append(Mistake(None, column, "", rows, question))
        return sorted(mistakes, key=lambda mistake: -len(mistake.rows))


def _threshold(response: str) -> float:
    return 0.5 if response == "probability" else 0.0
