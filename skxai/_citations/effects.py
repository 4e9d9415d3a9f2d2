"""The measured effects of cutting sentences out of the sources, within a budget."""

from collections.abc import Iterable

import numpy as np

from skxai._adapters import Document, Generator, Masks
from skxai._utils import Array

Sentences = frozenset[int]


class Effects:
    """How far each claim's log-probability falls without a set of sentences.

    The document's words are the sentences, and the adapter's outputs are the claims. One perturbed
    prompt therefore serves all claims.
    """

    def __init__(self, adapter: Generator, document: Document, budget: int) -> None:
        """Run the model with all sentences, and with none."""
        self.adapter, self.document, self.n_left = adapter, document, budget - 1
        self.everything = frozenset(range(document.n_words))
        self.whole = self._log_probabilities(frozenset())
        self.known: dict[Sentences, Array] = {frozenset(): np.zeros_like(self.whole)}
        self.of_sources = self.measure(self.everything)

    def measure(self, without: Iterable[int]) -> Array:
        """Return the effect on each claim. Only a set that is new costs a pass."""
        without = frozenset(without)
        if without not in self.known:
            self.n_left -= 1
            self.known[without] = self.whole - self._log_probabilities(without)
        return self.known[without]

    def can_measure(self, without: Sentences) -> bool:
        """Tell whether the budget allows it."""
        return without in self.known or self.n_left > 0

    def _log_probabilities(self, without: Sentences) -> Array:
        masks = Masks(self.document, [np.array(sorted(without), np.int64)])
        [[outputs]] = self.adapter.masked_outputs([masks], "score")
        return outputs
