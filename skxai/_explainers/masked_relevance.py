"""Relevance, averaged over partly masked copies of a document.

One pass sees only the winners: a word that comes second to another gets next to nothing. Each word
therefore gets the mean of its relevance in the whole text and in the copies that keep it.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from skxai._adapters import OutputWeights
from skxai._adapters.protocols import Relevances, RelevanceSettings
from skxai._explainers.budgets import random_for
from skxai._explainers.results import Answer
from skxai._utils import Array

# These were chosen on training texts. A mask hides words from one end of the ranking so far, or
# at random. Those that hide the top gain most, so a few masks are all of that kind.
_LEAST_FROM_TOP = 3
_MOST_HIDDEN_TOP = 0.6

Mask = tuple[str, float]  # which words it hides, and what share of all


def mean_relevances(
    adapter: Relevances,
    settings: RelevanceSettings,
    answers: Sequence[Answer],
    of_whole: Sequence[Array],
    n_masks: int,
    seed: int,
) -> list[Array]:
    """Return each answer's word scores, given those of the whole text."""
    totals = [scores.copy() for scores in of_whole]
    counts = [np.ones(len(scores)) for scores in of_whole]
    randoms = [random_for(answer.document, seed) for answer in answers]
    maskable = [row for row, scores in enumerate(of_whole) if len(scores) > 1]
    for masks in _rounds(n_masks):
        rows = [row for row in maskable for _ in masks]
        hidden = [
            _hidden(mask, totals[row] / counts[row], randoms[row])
            for row in maskable
            for mask in masks
        ]
        copies = [
            answers[row].document.without(words) for row, words in zip(rows, hidden, strict=True)
        ]
        for forward in adapter.relevance_passes(copies, settings):
            weights = OutputWeights.of([answers[rows[copy]].target for copy in forward.rows])
            batch = [copies[copy] for copy in forward.rows]
            all_scores = forward.word_scores(forward.backward(weights), batch, signed=True)
            for copy, scores in zip(forward.rows, all_scores, strict=True):
                is_kept = ~copies[copy].excluded  # type: ignore[operator]
                totals[rows[copy]] += scores * is_kept
                counts[rows[copy]] += is_kept
            del forward  # its graph must not stand beside the next one
    return [total / count for total, count in zip(totals, counts, strict=True)]


def _rounds(n_masks: int) -> Iterator[list[Mask]]:
    """Yield the masks in groups. Each group sees the ranking that those before it have made."""
    n_top = min(max(n_masks // 3, _LEAST_FROM_TOP), n_masks)
    n_bottom = (n_masks - n_top) // 2
    if at_random := _spread("random", n_masks - n_top - n_bottom, 1):
        yield at_random
    for pair in zip_longest(
        _spread("top", n_top, _MOST_HIDDEN_TOP), _spread("bottom", n_bottom, 1)
    ):
        yield [mask for mask in pair if mask is not None]


def _spread(kind: str, n_masks: int, most_hidden: float) -> list[Mask]:
    return [(kind, most_hidden * (index + 0.5) / n_masks) for index in range(n_masks)]


def _hidden(mask: Mask, scores: Array, random: np.random.Generator) -> Array:
    """Return the words that a mask hides: at least one, and never all."""
    kind, share = mask
    n_hidden = min(int(np.ceil(share * len(scores))), len(scores) - 1)
    if kind == "random":
        return random.permutation(len(scores))[:n_hidden]
    # Scores that differ by rounding alone are a tie, which the leftmost wins.
    levels = np.round(scores / (np.abs(scores).max() or 1), 4)
    return np.argsort(-levels if kind == "top" else levels, kind="stable")[:n_hidden]
