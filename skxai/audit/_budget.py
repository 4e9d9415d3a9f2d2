"""How many edited texts an audit may send through a model, and how they are shared."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

import numpy as np

from skxai._explainers import check_budget
from skxai._utils import Array, count_within
from skxai.audit._probe import Probe

_CHARACTERS, _TRANSFORMER_CHARACTERS = 16_000_000, 640_000  # the automatic budget
_OVERHEAD = 200  # characters that are added to each text's length, for the cost of a call
_EDITS_PER_DOCUMENT, _FEWEST_AUTOMATIC = 8, 400
_SMALLEST = 20


def read_budget(budget: Any) -> int | None:
    """Return the user's budget, or None for "auto"."""
    check_budget(budget, smallest=_SMALLEST)
    return None if isinstance(budget, str) else int(budget)


def automatic_budget(probes: list[Probe]) -> int:
    """Allow about as much work for long texts as for short ones, and less for a transformer."""
    inputs = probes[0].inputs
    size = np.mean(inputs.sizes) + _OVERHEAD
    if any(probe.adapter.is_transformer for probe in probes):
        return max(int(_TRANSFORMER_CHARACTERS / size), len(inputs), _FEWEST_AUTOMATIC)
    return max(int(_CHARACTERS / size), _EDITS_PER_DOCUMENT * len(inputs), _FEWEST_AUTOMATIC)


def fair_limit(demands: Any, total: float) -> int:
    """Return the highest limit under which the demands sum to at most `total`."""
    demands = np.maximum(np.asarray(demands, np.int64), 0)
    limits = range(int(demands.max(initial=0)) + 1)
    n_fitting = bisect_right(limits, total, key=lambda limit: np.minimum(demands, limit).sum())
    return max(n_fitting - 1, 0)


def sample_rows(sizes: Sequence[int], n_rows: int, n_characters: int, seed: int) -> Array:
    """Draw the positions of as many documents as both limits allow, and at least one."""
    order = np.random.RandomState(seed).permutation(len(sizes))[:n_rows]
    n_fitting = count_within(np.array(sizes)[order], n_characters)
    return np.sort(order[: max(n_fitting, 1)])
