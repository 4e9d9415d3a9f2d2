"""Exactly one class a document."""

from typing import Any

import numpy as np
from scipy.special import logsumexp
from sklearn.utils import column_or_1d

from skxai._tasks.base import SMALLEST_PROBABILITY, Task
from skxai._utils import Array


class Multiclass(Task):
    """The classes compete in a softmax, and a decision is the winner's column."""

    name = "classification"

    def probabilities(self, logits: Array) -> Array:
        """Take the softmax."""
        # Reductions over many short rows are several times as fast along the first axis.
        by_class = np.array(logits.T, order="C")
        by_class -= by_class.max(axis=0)
        np.exp(by_class, out=by_class)
        by_class /= by_class.sum(axis=0)
        return by_class.T

    def log_odds(self, probabilities: Array) -> Array:
        """Set each class against all the others together."""
        return self.log_odds_of_logits(np.log(np.maximum(probabilities, SMALLEST_PROBABILITY)))

    def log_odds_of_logits(self, logits: Array) -> Array:
        """Return the log-odds without forming a probability, which would round to 1."""
        rows, winners = np.arange(len(logits)), logits.argmax(axis=1)
        shifted = logits - logits[rows, winners, None]
        odds = np.exp(shifted)
        # A loser's rivals include the winner's 1, so this difference loses no digits.
        log_rivals = np.log(np.maximum(odds.sum(axis=1, keepdims=True) - odds, 1))
        losers = shifted.copy()
        losers[rows, winners] = -np.inf
        # Classes that tie with the winner get its very number, so that rounding breaks no tie.
        return shifted - np.where(shifted == 0, logsumexp(losers, axis=1)[:, None], log_rivals)

    def decide(self, outputs: Array, response: str) -> Array:
        """Take the largest output."""
        return outputs.argmax(axis=-1)

    def encode(self, y: Any, argument: str) -> Array:
        """Return each label's column."""
        return self.columns_of(column_or_1d(np.asarray(y, dtype=object)), argument)

    def decode(self, decisions: Array) -> Array:
        """Return the labels."""
        return self.classes[decisions]

    def prediction(self, decision: Any) -> Any:
        """Return the label."""
        return self.labels[decision]

    def predicted_columns(self, decision: Any) -> list[int]:
        """List the predicted class."""
        return [int(decision)]

    def default_column(self, outputs: Array, decision: Any) -> int:
        """Take the predicted class, which need not have the largest output."""
        return int(decision)

    def quality(self, truth: Array, decisions: Array) -> dict[str, Array | float]:
        """Return whether each prediction is right."""
        return {"accuracy": truth == decisions}
