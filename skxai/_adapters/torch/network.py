"""A torch module as a `Network`: its recorded passes, and its word vectors."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.base import Predictions, Source, shared_property
from skxai._adapters.capabilities import LRPSettings, UnexplainableError
from skxai._adapters.documents import Document
from skxai._adapters.torch.base import ModuleAdapter
from skxai._adapters.torch.batches import (
    ZERO_VECTOR,
    Batch,
    TokenIds,
)
from skxai._adapters.torch.passes import TorchPass, combine_vectors, token_weights
from skxai._relevance import (
    ATTENTION_RULES,
    EpsilonRules,
    LookupMode,
    NoGradientError,
    NoRuleError,
    PathMode,
    RelevanceMode,
)
from skxai._utils import Array


class TorchAdapter(ModuleAdapter):
    """A module that looks up word vectors, for which it also gives gradients and relevances."""

    pass_note = ""  # a caveat on the gradients or relevances of a single class

    # Gradients and relevances

    def gradient_passes(self, source: Source) -> Iterator[TorchPass]:
        """Record each batch for autograd."""
        return self._passes(
            source, lambda batch: LookupMode(batch.ids, batch.zeroed, differentiate=True)
        )

    def path_passes(
        self, documents: Sequence[Document[TokenIds]], alphas: Array
    ) -> Iterator[TorchPass]:
        """Record each batch at its point on the path from the mask's vector to the words'."""

        def make_mode(batch: Batch) -> PathMode:
            is_word = np.zeros(batch.ids.shape, bool)
            for place, row in enumerate(batch.rows):
                token_to_word = documents[row].token_to_word
                is_word[place, : len(token_to_word)] = token_to_word >= 0
            mask_id = None if self.mask_id == ZERO_VECTOR else self.mask_id
            return PathMode(batch.ids, batch.zeroed, is_word, alphas[batch.rows], mask_id)

        return self._passes(documents, make_mode)

    def relevance_passes(self, source: Source, settings: LRPSettings) -> Iterator[TorchPass]:
        """Record each batch with the rule of each operation."""
        kind = self.relevance_rules() or "attention"  # if none serves, fail on the operation
        return self._passes(source, partial(_relevance_mode, kind, settings))

    def relevance_rules(self) -> str | None:
        """Return the first rule set that covers every operation of a trial run."""
        return self._relevance_rules

    @shared_property
    def _relevance_rules(self) -> str | None:
        for kind in [] if self._gradient_obstacle else ["epsilon", "attention"]:
            batch = self._trial_batch()
            with self._evaluating(gradients=True):
                mode = _relevance_mode(kind, LRPSettings(), batch)
                logits = self._run(batch, mode)
                if not logits.requires_grad:
                    return None
                with suppress(NoRuleError, NoGradientError):
                    mode.backward(logits, torch.ones_like(logits))
                    return kind
        return None

    def has_gradients(self) -> bool:
        """Tell whether a gradient of the output reaches the words in a trial run."""
        return self._has_gradients

    @shared_property
    def _has_gradients(self) -> bool:
        if self._gradient_obstacle:
            return False
        batch = self._trial_batch()
        with self._evaluating(gradients=True), suppress(NoGradientError):
            mode = LookupMode(batch.ids, None, differentiate=True)
            logits = self._run(batch, mode)
            if logits.requires_grad:
                return bool(mode.backward(logits, torch.ones_like(logits)).isfinite().all())
        return False

    def is_recurrent(self) -> bool:
        """Look for an LSTM or a GRU in a trial run."""
        return self._trace.is_recurrent

    def _tokens_of(self, source: Source) -> list[tuple[TokenIds, Array]]:
        """Return each document's ids, and the word of each."""
        return self._masked_tokens(self._documents_of(source))

    @property
    def _pads_passes(self) -> bool:
        return True

    def _passes(
        self, source: Source, make_mode: Callable[[Batch], LookupMode]
    ) -> Iterator[TorchPass]:
        if self._gradient_obstacle:
            raise UnexplainableError(*self._gradient_obstacle)
        tokens = self._tokens_of(source)
        with_gradients = partial(self._evaluating, gradients=True)
        for batch in self._batches_of([encoding for encoding, _ in tokens], self._pads_passes):
            with with_gradients():
                mode = make_mode(batch)
                logits = self._scores(batch, mode)
            if not logits.requires_grad:
                raise UnexplainableError("no gradient of its output reaches the words")
            scores = self._respond(logits, "score")
            if not np.isfinite(scores).all():
                raise ValueError("The module returned NaN or infinity.")
            yield TorchPass(
                batch.rows,
                Predictions(scores, self.task.decide(scores, "score")),
                self.scale("score"),
                mode,
                logits,
                [tokens[row][1] for row in batch.rows],
                with_gradients,
                self.pass_note,
            )
            self._count(len(batch.rows))
            del mode, logits  # free this graph before the next is built

    @shared_property
    def _gradient_obstacle(self) -> tuple[str, ...] | None:
        """Why a backward pass would miss some effect of the words, and what to use instead."""
        return self._find_gradient_obstacle()

    def _find_gradient_obstacle(self) -> tuple[str, ...] | None:
        original = "the original module, or EIExplainer"
        for part in self.module.modules():
            if isinstance(part, torch.jit.ScriptModule):
                return "TorchScript hides its operations", original
            if ".quantized" in type(part).__module__:
                return f"its quantized {type(part).__name__} has no gradient", original
        if not self._trace.lookups:
            return ("its output does not come from an Embedding of the ids",)
        if self._trace.second_lookup:
            return (f"it also reads the ids by {self._trace.second_lookup}, which has no gradient",)
        return None

    # Word vectors

    def _word_vectors(self, batch: Batch) -> Tensor:
        """Return the vectors of a batch, with shape (batch, length, n_dimensions)."""
        mode = LookupMode(batch.ids, batch.zeroed)
        with self._evaluating():
            self._run(batch, mode)
        return mode.word_vectors()

    def embedding_size(self) -> int | None:
        """Return the length of the vectors that a trial run looks up."""
        return self._trace.word_vectors().shape[2] if self._trace.lookups else None

    def weighted_vectors(
        self, documents: Sequence[Document[TokenIds]], weights: Sequence[Array]
    ) -> Array:
        """Return each document's sum of word vectors, with one weight for each word."""
        sums = np.empty((len(documents), self.embedding_size() or 0))
        for batch in self._batches_of([document.encoding for document in documents]):
            factors = [token_weights(documents[i].token_to_word, weights[i]) for i in batch.rows]
            sums[batch.rows] = combine_vectors(self._word_vectors(batch), factors)
        return sums


def _relevance_mode(kind: str, settings: LRPSettings, batch: Batch) -> RelevanceMode:
    if kind == "attention":
        return RelevanceMode(batch.ids, batch.zeroed, ATTENTION_RULES[settings.attention]())
    rules = EpsilonRules(settings.epsilon, settings.bias_factor)
    return RelevanceMode(batch.ids, batch.zeroed, rules)
