"""Which spans read as one phrase: their words act together, within one sentence.

Tables of effects are those of `phrases`.
"""

from typing import Any

import numpy as np
from scipy.special import logit

from skxai._explainers.units import Units
from skxai._utils import Array, expand_ranges

# Two parts act together if their joint effect differs from their sum by this share of it.
_LEAST_BOND = 0.25
_LEAST_BOND_OVER_PAUSE = 0.6


class Bonds:
    """Judges the spans of one document, for one target."""

    def __init__(self, units: Units, table: Array, probability: float | None) -> None:
        """Take the whole text's `probability`, if the effects are falls of that."""
        self.units, self.table, self.probability = units, table, probability

    def are_phrases(self, starts: Array, lengths: Array) -> Array:
        """Mark the spans that lose much of their effect wherever they are cut in two."""
        kept = np.flatnonzero(lengths > 1)
        # Most spans fail at an end word, which spares them the other cuts.
        kept = kept[self._differ(starts[kept], lengths[kept], 1, _LEAST_BOND)]
        kept = kept[self._differ(starts[kept], lengths[kept], lengths[kept] - 1, _LEAST_BOND)]
        spans, cuts = expand_ranges(np.ones_like(kept), lengths[kept])
        broken = spans[~self._hold(starts[kept][spans], lengths[kept][spans], cuts)]
        kept = np.delete(kept, broken)
        is_phrase = lengths == 1
        is_phrase[kept] = self.units.read_as_one(starts[kept], starts[kept] + lengths[kept])
        return is_phrase

    def shortened(self, reach: Array) -> Array:
        """Stop each growing span before the first word that only stands beside it."""
        starts, lengths = expand_ranges(np.full(len(reach), 2), reach + 1)
        goes_on = self._hold(starts, lengths, lengths - 1)
        goes_on &= self.units.read_as_one(starts, starts + lengths)
        reach = reach.copy()
        np.minimum.at(reach, starts[~goes_on], lengths[~goes_on] - 1)
        return reach

    def _hold(self, starts: Array, lengths: Array, cuts: Array) -> Array:
        """Tell whether each span's parts, before and after that many units, act together."""
        is_pause = self.units.follow_pause(starts + cuts)
        least = np.where(is_pause, _LEAST_BOND_OVER_PAUSE, _LEAST_BOND)
        return self._differ(starts, lengths, cuts, least)

    def _differ(self, starts: Array, lengths: Array, cuts: Any, least_share: Any) -> Array:
        whole = self._effects(starts, lengths)
        parts = self._effects(starts, cuts) + self._effects(starts + cuts, lengths - cuts)
        return np.abs(whole - parts) >= least_share * np.abs(whole)

    def _effects(self, starts: Array, lengths: Array | int) -> Array:
        effects = self.table[starts, lengths - 1]
        if self.probability is None:
            return effects
        # A probability levels off, which would make any two strong words seem to act together.
        return _log_odds(self.probability) - _log_odds(self.probability - effects)


def _log_odds(probabilities: Array | float) -> Array:
    return logit(np.clip(probabilities, 1e-300, 1 - 1e-16))
