"""Cheap estimates of what each word does, which tell a search where to spend its copies."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

import numpy as np

from skxai._adapters import Adapter, Document, OutputWeights, Target
from skxai._adapters.protocols import Linear, LinearPass, Relevances, RelevanceSettings
from skxai._explainers.units import Units
from skxai._utils import Array

# Maps spans of units, with shape (n_spans, 2), to their effects, with shape (n_spans, n_targets).
Measure = Callable[[Array], Array]

_N_HALVED = 2  # blocks in one round of probing


def has_relevance(adapter: Adapter) -> bool:
    """Tell whether LRP serves the model."""
    if isinstance(adapter, Relevances):
        return adapter.relevance_rules() is not None
    return isinstance(adapter, Linear)


def relevances(
    adapter: Adapter, documents: Sequence[Document], targets: Sequence[Sequence[Target]]
) -> list[Array]:
    """Return each document's relevances, (n_words, n_targets), from one forward pass."""
    if isinstance(adapter, Relevances):
        passes = adapter.relevance_passes(documents, RelevanceSettings())
    else:
        assert isinstance(adapter, Linear)
        passes = adapter.linear_passes(documents)
    columns: list[list[Array]] = [[] for _ in documents]
    for forward in passes:
        batch = [documents[row] for row in forward.rows]
        for round_targets in zip_longest(*(targets[row] for row in forward.rows)):
            elements = forward.backward(OutputWeights.of(round_targets))
            if isinstance(forward, LinearPass):
                elements = elements * forward.terms.values
            all_scores = forward.word_scores(elements, batch, signed=True)
            for row, target, scores in zip(forward.rows, round_targets, all_scores, strict=True):
                if target is not None:
                    columns[row].append(scores)
        del forward  # its graph must not stand beside the next one
    return [np.column_stack(scores) for scores in columns]


def probe(units: Units, measure: Measure, n_copies: int, shortest: int) -> Array | float:
    """Leave out sentences, and then halves of the strongest, down to `shortest` units.

    Return, with shape (n_units, n_targets), the effect per unit of the smallest block that holds
    each unit. With no copy to spend, all units are alike.
    """
    blocks = _first_blocks(units, n_copies // 2)
    if len(blocks) < 2 or len(blocks) > n_copies:
        return 1.0
    estimates, n_left = None, n_copies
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


def _first_blocks(units: Units, n_most: int) -> list[tuple[int, int]]:
    """Return the sentences: joined where there are too many, and cut where there are few."""
    bounds = np.searchsorted(units.bounds, Units.sentences(units.document).bounds)
    if len(bounds) - 1 > n_most:
        bounds = bounds[np.linspace(0, len(bounds) - 1, max(n_most, 1) + 1).round().astype(int)]
    bounds = np.unique(bounds)
    while len(bounds) - 1 < min(n_most // 2, units.n_units):
        longest = np.diff(bounds).argmax()
        bounds = np.insert(bounds, longest + 1, (bounds[longest] + bounds[longest + 1]) // 2)
    return list(zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True))
