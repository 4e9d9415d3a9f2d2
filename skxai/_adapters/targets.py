"""Which output an explanation is of: one class, or its lead over others.

A target is a pair of columns: the class, and what it is set against. Arrays of them have shape
(n_documents, n_targets, 2).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from skxai._utils import Array

PREDICTED = -1  # as the class: whichever the model predicts
NOTHING, THE_REST = -2, -3  # as what it is set against


class Target(NamedTuple):
    """One target of one document."""

    column: int
    against: int
    weights: Array  # (n_outputs,); what is explained is ``outputs @ weights``

    def of(self, outputs: Array) -> Array:
        """Combine outputs along their last axis, without touching the columns of no weight."""
        if self.against == NOTHING:
            return outputs[..., self.column]
        return outputs @ self.weights

    def name(self, output_name: str) -> str:
        """Say what is explained, for a legend."""
        return output_name if self.against == NOTHING else f"lead in {output_name}"


def resolve_targets(pairs: Array, outputs: Array, predicted: int, response: str) -> list[Target]:
    """Settle one document's pairs, of shape (n_targets, 2), by its outputs for the whole text."""
    columns = np.where(pairs[:, 0] == PREDICTED, predicted, pairs[:, 0])
    settled = np.column_stack([columns, pairs[:, 1]])
    [weights] = target_weights(settled[None], outputs[None], response)
    return list(map(Target, *settled.T.tolist(), weights))


def target_weights(targets: Array, outputs: Array, response: str = "score") -> Array:
    """Return each output's weight in each target, with shape (n_documents, n_targets, n_outputs).

    The rest counts by how likely the model finds each of its classes. Their plain mean would
    hardly differ from a constant where there are many.
    """
    columns, against, every = targets[..., :1], targets[..., 1:], np.arange(outputs.shape[1])
    is_own = every == np.where(columns == PREDICTED, outputs.argmax(axis=1)[:, None, None], columns)
    weights = is_own.astype(float) - (every == against)
    if (against == THE_REST).any():
        logits = np.log(np.maximum(outputs, 1e-300)) if response == "probability" else outputs
        rest = softmax(np.where(is_own, -np.inf, logits[:, None]), axis=2)
        weights -= rest * (against == THE_REST)
    return weights
