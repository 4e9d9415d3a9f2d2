"""Shapley values of any game: which coalitions to ask for, and what their values give.

A *coalition* is a row of booleans, true for each player that takes part. No design lists the empty
coalition or the full one. Values have one column for each target.
"""

import math
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import comb

from skxai._utils import Array

# With fewer coalitions for each player, the standard errors are unreliable.
_COALITIONS_PER_PLAYER = 4
_MOST_SAMPLED_PLAYERS = 1000  # the regression's time grows with the cube of their number
_MOST_EXACT_PLAYERS = 17
_MOST_CELLS = 10_000_000  # of the regression, which bounds its memory


class ShapleyValues(NamedTuple):
    """What each player gets, with shape (n_players, n_targets)."""

    values: Array
    errors: Array | None = None


class Design(Protocol):
    """Which coalitions to evaluate, and how to get Shapley values from them."""

    coalitions: Array  # (n_coalitions, n_players)

    def solve(self, values: Array, empty: Array, full: Array) -> ShapleyValues:
        """Turn the values of the coalitions into shares of `full` minus `empty`."""


def count_coalitions(n_players: int) -> int:
    """Return the number of all coalitions or, for many players, one that no budget reaches."""
    return 2 ** min(n_players, 20)


def most_players(n_coalitions: int) -> int:
    """Return the largest number of players that so many coalitions can resolve."""
    n_exact = min(int(math.log2(n_coalitions + 2)), _MOST_EXACT_PLAYERS)
    return max(n_exact, min(n_coalitions // _COALITIONS_PER_PLAYER, _MOST_SAMPLED_PLAYERS))


def make_design(n_players: int, n_coalitions: int, random: np.random.Generator) -> Design:
    """List all coalitions if at most `n_coalitions` are needed for that, and otherwise sample."""
    if n_players <= _MOST_EXACT_PLAYERS and 2**n_players - 2 <= n_coalitions:
        return _small_enumeration(n_players) if n_players <= 8 else _Enumeration(n_players)
    return _PairedSample(n_players, min(n_coalitions // 2, _MOST_CELLS // n_players), random)


class _Enumeration:
    """The definition: each player's gain, averaged over all orders in which players can join."""

    def __init__(self, n_players: int) -> None:
        codes = np.arange(1, 2**n_players - 1)
        self.coalitions = (codes[:, None] >> np.arange(n_players)) % 2 == 1
        sizes = self.coalitions.sum(axis=1)
        # The chance that a given set of this size is the one that has joined before a player.
        chances = 1 / (n_players * comb(n_players - 1, np.arange(n_players)))
        self._weights = np.where(self.coalitions.T, chances[sizes - 1], -chances[sizes])

    def solve(self, values: Array, empty: Array, full: Array) -> ShapleyValues:
        return ShapleyValues(self._weights @ (values - empty) + (full - empty) / len(self._weights))


_small_enumeration = lru_cache(_Enumeration)


class _PairedSample:
    """Coalitions with their complements, and the weighted regression whose solution is Shapley's.

    Each size gets the same number of pairs, drawn without replacement, unless it has fewer.
    """

    def __init__(self, n_players: int, n_pairs: int, random: np.random.Generator) -> None:
        sizes = np.arange(1, n_players // 2 + 1)
        # For half of the players, each pair of a coalition and its complement would count twice.
        halves = np.where(2 * sizes == n_players, 0.5, 1)
        n_existing = comb(n_players, sizes) * halves
        n_drawn = _allot(n_pairs, n_existing.round())
        firsts = [
            _draw(n_players, size, count, random)
            for size, count in zip(sizes.tolist(), n_drawn.tolist(), strict=True)
        ]
        self._firsts = np.vstack(firsts)
        self.coalitions = np.vstack([self._firsts, ~self._firsts])
        self._weights = np.repeat(halves / (sizes * (n_players - sizes) * n_drawn), n_drawn)
        self._shares_undrawn = np.repeat(np.maximum(1 - n_drawn / n_existing, 0), n_drawn)

    def solve(self, values: Array, empty: Array, full: Array) -> ShapleyValues:
        n_pairs, n_players = self._firsts.shape
        total, shares_present = full - empty, self._firsts.mean(axis=1, keepdims=True)
        # What a pair shows beyond an equal split of the total, which fixes the values' sum.
        observed = (values[:n_pairs] - values[n_pairs:] + total) / 2 - shares_present * total
        centred = self._firsts - shares_present
        weighted = centred.T * self._weights
        gram = weighted @ centred
        gram += gram.trace() / n_players**2 * (1 + 1e-10 * np.eye(n_players))
        influence = np.linalg.inv(gram) @ weighted
        deviations = influence @ observed

        # Residuals understate the errors at points of high leverage, so correct for that (HC3).
        leverages = np.einsum("pn,np->p", centred, influence)
        residuals = (observed - centred @ deviations) / np.maximum(1 - leverages, 0.05)[:, None]
        variances = influence**2 @ (residuals**2 * self._shares_undrawn[:, None])
        return ShapleyValues(deviations + total / n_players, np.sqrt(variances))


def _allot(n_pairs: int, n_existing: Array) -> Array:
    """Divide the pairs evenly among the sizes. What one cannot take goes to the others."""
    counts = np.zeros(len(n_existing), np.int64)
    for n_done, size in enumerate(np.argsort(n_existing, kind="stable").tolist()):
        counts[size] = min(n_existing[size], -(-n_pairs // (len(counts) - n_done)))
        n_pairs -= counts[size]
    return counts


def _draw(n_players: int, size: int, count: int, random: np.random.Generator) -> Array:
    """Draw `count` coalitions of one size, none equal to another or to its complement."""
    n_fixed = int(2 * size == n_players)  # of two halves, take the one with the first player
    n_free, n_chosen = n_players - n_fixed, size - n_fixed
    if math.comb(n_free, n_chosen) <= 4 * count:
        members = random.permutation(list(combinations(range(n_free), n_chosen)))[:count]
        rows = np.zeros((count, n_free), bool)
        np.put_along_axis(rows, members.astype(np.int64), True, axis=1)
    else:
        distinct: dict[bytes, Array] = {}
        while len(distinct) < count:
            unshuffled = np.tile(np.arange(n_free) < n_chosen, (count - len(distinct), 1))
            distinct.update((row.tobytes(), row) for row in random.permuted(unshuffled, axis=1))
        rows = np.array(list(distinct.values()))
    return np.hstack([np.ones((count, n_fixed), bool), rows])
