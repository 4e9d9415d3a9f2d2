"""Relevance, averaged over partly masked versions of a document.

In one pass, max pooling and attention give nearly all relevance to the strongest words, and little
to a word that would matter without them. Each word therefore gets the mean of its relevance in the
whole text and in the masked versions that keep it.
"""

from collections.abc import Iterator, Sequence
from itertools import product, zip_longest

import numpy as np

from skxai._adapters import Document, LRPSettings, Network
from skxai._explainers.gradient.backward import Attribution, attribute
from skxai._explainers.scores import highest_first
from skxai._utils import Array, random_for

# These were chosen on training texts. A mask hides words from one end of the ranking so far, or
# at random. Hiding the top words helps most, so the first few masks all do that.
_LEAST_FROM_TOP = 3
_MOST_HIDDEN_TOP = 0.6

MaskRule = tuple[str, float]  # "top", "bottom" or "random", and the share of words to hide


def average_over_masks(
    adapter: Network,
    settings: LRPSettings,
    documents: Sequence[Document],
    of_whole: Sequence[Attribution],
    n_masks: int,
    seed: int,
) -> list[Attribution]:
    """Replace the scores of each attribution of a whole text by their means over masks."""
    totals = [whole.scores.copy() for whole in of_whole]
    counts = [np.ones(len(total)) for total in totals]
    randoms = [random_for(documents[whole.row].text, seed) for whole in of_whole]
    maskable = [index for index, total in enumerate(totals) if len(total) > 1]

    def add_round(rules: list[MaskRule]) -> None:
        origins, perturbed = [], []
        for index, rule in product(maskable, rules):
            hidden = _hidden(rule, totals[index] / counts[index], randoms[index])
            origins.append(index)
            perturbed.append(documents[of_whole[index].row].without(hidden))
        passes = adapter.relevance_passes(perturbed, settings)
        for found in attribute(passes, perturbed, lambda row, *_: [of_whole[origins[row]].target]):
            is_kept = ~np.asarray(perturbed[found.row].excluded)
            totals[origins[found.row]] += found.scores * is_kept
            counts[origins[found.row]] += is_kept

    for rules in _rounds(n_masks):
        add_round(rules)
    return [
        whole._replace(scores=total / count)
        for whole, total, count in zip(of_whole, totals, counts, strict=True)
    ]


def _rounds(n_masks: int) -> Iterator[list[MaskRule]]:
    """Yield the rules in rounds. Each round uses the ranking from the rounds before it."""
    n_top = min(max(n_masks // 3, _LEAST_FROM_TOP), n_masks)
    n_bottom = (n_masks - n_top) // 2
    if at_random := _spread("random", n_masks - n_top - n_bottom, 1):
        yield at_random
    for pair in zip_longest(
        _spread("top", n_top, _MOST_HIDDEN_TOP), _spread("bottom", n_bottom, 1)
    ):
        yield [rule for rule in pair if rule is not None]


def _spread(kind: str, n_masks: int, most_hidden: float) -> list[MaskRule]:
    return [(kind, most_hidden * (index + 0.5) / n_masks) for index in range(n_masks)]


def _hidden(rule: MaskRule, scores: Array, random: np.random.Generator) -> Array:
    """Return the words that a mask hides: at least one, and never all."""
    kind, share = rule
    n_hidden = min(int(np.ceil(share * len(scores))), len(scores) - 1)
    if kind == "random":
        return random.permutation(len(scores))[:n_hidden]
    return highest_first(scores if kind == "top" else -scores)[:n_hidden]
