"""Estimating which sentences a claim came from. Estimates only choose what is measured."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from skxai._adapters import has_relevance
from skxai._citations.effects import Effects
from skxai._explainers import Units, estimate_relevances, probe
from skxai._tasks import Target
from skxai._text import Tokenizer
from skxai._utils import Array

# Of two sentences that say the same, the model may attend to only one. Shared words find the other.
_WEIGHT_OF_WORDS = 0.5
_SHARE_FOR_LRP, _SHARE_FOR_PROBING = 1 / 3, 1 / 2  # the most of the budget that they may take


def propose(effects: Effects, claims: Sequence[str], searched: Sequence[int]) -> Array:
    """Estimate each sentence's use to each of the `searched` claims, from 0 to about 1.

    The result has shape (n_sentences, n_claims).
    """
    estimates = _WEIGHT_OF_WORDS * _scaled(shared_words(effects.document.words, claims))
    if searched and effects.document.n_words > 2:
        estimate = _by_relevance if has_relevance(effects.adapter) else _by_exclusion
        estimates[:, searched] += _scaled(estimate(effects, searched))
    return estimates


def shared_words(sentences: Sequence[str], claims: Sequence[str]) -> Array:
    """Sum the inverse document frequencies of the words that a sentence and a claim share."""

    def words_of(text: str) -> set[str]:
        return {word.lower() for word in Tokenizer().locate(text).tokens}

    of_sentences, of_claims = list(map(words_of, sentences)), list(map(words_of, claims))
    counts = Counter(word for words in of_sentences for word in words)
    weights = {word: np.log((len(sentences) + 1) / count) for word, count in counts.items()}
    sums = [
        [sum(weights[word] for word in sorted(words & claim)) for claim in of_claims]
        for words in of_sentences
    ]
    return np.array(sums, float).reshape(len(sentences), len(claims))


def _by_relevance(effects: Effects, searched: Sequence[int]) -> Array:
    """Run a backward pass for each claim or, if the budget is small, one for the whole answer."""
    adapter, n_affordable = effects.adapter, _SHARE_FOR_LRP * effects.n_left
    columns = searched if len(searched) <= n_affordable else [adapter.task.n_outputs - 1]
    if n_affordable < 1:
        return np.zeros((effects.document.n_words, 1))
    effects.n_left -= len(columns)
    return estimate_relevances(adapter, effects.document, list(map(Target, columns)))


def _by_exclusion(effects: Effects, searched: Sequence[int]) -> Array:
    """Keep only one passage, and then only halves of the most useful ones.

    Keeping a passage shows its use even if another says the same, and makes a short prompt.
    """
    totals, document = effects.of_sources[searched], effects.document

    def shares_restored(blocks: Array) -> Array:
        falls = [effects.measure(effects.everything - {*range(*block)}) for block in blocks]
        return np.maximum(totals - np.array(falls)[:, searched], 0) / np.maximum(totals, 1)

    n_passes = int(_SHARE_FOR_PROBING * effects.n_left)
    passages = np.unique(document.segment_bounds)
    found = probe(Units.words(document), shares_restored, n_passes, 1, passages)
    return np.broadcast_to(found, (document.n_words, len(searched)))


def _scaled(estimates: Array) -> Array:
    return estimates / np.maximum(np.abs(estimates).max(axis=0, initial=0), 1e-12)
