"""How a torch module's output relates to logits: it is them, hides them, or has lost them."""

from enum import Enum
from typing import NamedTuple

import numpy as np
from scipy.special import expit, softmax

from skxai._utils import Array


class Ending(Enum):
    """What a classifier returns."""

    LOGITS = "logits"
    SQUASHED = "a softmax, log-softmax or sigmoid, whose input is in sight"
    PROBABILITIES = "probabilities"
    LOG_PROBABILITIES = "log-probabilities"


class Head(NamedTuple):
    """What a few trial runs show of a classifier's last operations."""

    ending: Ending
    classes_compete: bool | None  # as in a softmax; None if the module does not show it


def find_head(
    outputs: Array, logits: Array | None, squashes: frozenset[str], tolerance: float
) -> Head:
    """Judge a module by its outputs for several inputs, with shape (n_inputs, n_columns).

    `logits` went into a final softmax or sigmoid. `squashes` are the kinds that the output is made
    of, with no logit beside them.
    """

    def matches(first: Array, second: Array | float) -> bool:
        return np.allclose(first, second, rtol=0, atol=tolerance)

    is_single = outputs.shape[1] == 1
    in_range = outputs.min() >= -tolerance and outputs.max() <= 1 + tolerance
    sums_to_one = in_range and not is_single and matches(outputs.sum(axis=1), 1)
    exponentials = np.exp(np.minimum(outputs, 1))
    if logits is not None:
        shares = softmax(logits, axis=1)
        if not is_single and (matches(outputs, shares) or matches(exponentials, shares)):
            return Head(Ending.SQUASHED, True)
        if matches(outputs, expit(logits)) and not sums_to_one:
            return Head(Ending.SQUASHED, None if is_single else False)
    if sums_to_one:
        return Head(Ending.PROBABILITIES, True)
    if not is_single and matches(exponentials.sum(axis=1), 1):
        return Head(Ending.LOGITS, True)  # the softmax of log-probabilities gives them back
    compete = None if is_single else "softmax" in squashes
    if squashes and in_range:
        return Head(Ending.PROBABILITIES, compete)
    if squashes - {"exp"} and outputs.max() <= 0:
        return Head(Ending.LOG_PROBABILITIES, compete)
    return Head(Ending.LOGITS, None)
