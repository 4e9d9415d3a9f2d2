"""Estimating the effects of words by excluding ever smaller blocks of them.

A guided search uses these estimates for a model to which LRP does not apply.
"""

from collections.abc import Callable

import numpy as np

from skxai._explainers.units import Units
from skxai._utils import Array

# Maps spans of units, with shape (n_spans, 2), to their effects, with shape (n_spans, n_targets).
Measure = Callable[[Array], Array]

_N_HALVED = 2  # blocks in one round of probing


def probe(
    units: Units, measure: Measure, n_passes: int, shortest: int, bounds: Array | None = None
) -> Array | float:
    """Exclude sentences, and then halves of the strongest blocks, down to `shortest` units.

    With `bounds`, the first blocks lie between those words, and are not sentences. Return, with
    shape (n_units, n_targets), the effect per unit of the smallest block that holds each unit. If
    `n_passes` is too small, return one constant.
    """
    bounds = Units.sentences(units.document).bounds if bounds is None else bounds
    blocks = _first_blocks(units, bounds, n_passes // 2)
    if len(blocks) < 2 or len(blocks) > n_passes:
        return 1.0
    estimates, n_left = None, n_passes
    strength_of: dict[tuple[int, int], float] = {}  # the blocks that may still be halved
    while blocks:
        effects = measure(np.array(blocks))
        n_left -= len(blocks)
        estimates = np.zeros((units.n_units, effects.shape[1])) if estimates is None else estimates
        for (start, stop), effect in zip(blocks, effects, strict=True):
            estimates[start:stop] = effect / (stop - start)
            if stop - start > shortest:
                strength_of[start, stop] = np.abs(effect).max()
        strongest = sorted(strength_of, key=strength_of.__getitem__, reverse=True)
        blocks = []
        for start, stop in strongest[: min(_N_HALVED, n_left // 2)]:
            del strength_of[start, stop]
            blocks += [(start, (start + stop) // 2), ((start + stop) // 2, stop)]
    assert estimates is not None
    return estimates


def _first_blocks(units: Units, bounds: Array, n_most: int) -> list[tuple[int, int]]:
    """Return the blocks between `bounds`, merged if there are too many and split if too few."""
    bounds = np.searchsorted(units.bounds, bounds)
    if len(bounds) - 1 > n_most:
        bounds = bounds[np.linspace(0, len(bounds) - 1, max(n_most, 1) + 1).round().astype(int)]
    bounds = np.unique(bounds)
    while len(bounds) - 1 < min(n_most // 2, units.n_units):
        longest = np.diff(bounds).argmax()
        bounds = np.insert(bounds, longest + 1, (bounds[longest] + bounds[longest + 1]) // 2)
    return list(zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True))
