"""Ordering and scaling word scores."""

import numpy as np

from skxai._utils import Array


def highest_first(scores: Array) -> Array:
    """Order the words by falling score. Scores that differ by rounding alone stay in text order."""
    levels = np.round(scores / (np.abs(scores).max(initial=0) or 1), 4)
    return np.argsort(-levels, kind="stable")


def strongest_first(scores: Array) -> Array:
    """Order the words by the size of their scores."""
    return highest_first(np.abs(scores))


def with_unit_size(values: Array) -> Array:
    """Scale values to a root mean square of 1."""
    return values / (np.sqrt(np.mean(values**2)) or 1)
