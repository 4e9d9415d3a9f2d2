"""The pipelines of `make_cnn` and `make_lstm`."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.base import PassCost, Source
from skxai._adapters.document_cache import DocumentCache
from skxai._adapters.documents import Document, make_document, token_spans
from skxai._adapters.inputs import Inputs
from skxai._adapters.masks import Deletions, Masks, Spans, all_of_kind
from skxai._adapters.pipelines import flatten, is_customised
from skxai._adapters.sklearn import task_of
from skxai._adapters.torch.batches import Batch, TokenIds
from skxai._adapters.torch.network import TorchAdapter
from skxai._adapters.validation import check_fitted_segments
from skxai._relevance import LookupMode
from skxai._text import Parts, locate_segments
from skxai._utils import Array
from skxai.models import CNNModule, LSTMModule
from skxai.models._internal import MASK_ID

_LOCAL_PARTS = 50  # a mask is local if it lies within one such part of its text


class BuiltinAdapter(TorchAdapter):
    """A `WordEncoder` and the skorch network after it."""

    mask_id = MASK_ID
    filler_ids = (MASK_ID + 1,)
    ignores_padding = True
    module: CNNModule | LSTMModule
    _gradient_obstacle = None

    def __init__(self, model: Any) -> None:
        self.encoder, self.net = flatten(model)
        self._verifies_each_document = is_customised(self.net)
        super().__init__(model, self.net.module_)
        self.task = task_of(self.net)
        self.text_columns = self.encoder.segments_
        self.tokenizer = self.encoder._tokenizer()
        self.min_length = self.module._min_length
        # A tokenizer of the user's may give a word several tokens, or a token no word.
        self._tokens_are_words = not callable(self.tokenizer.kind)

    def _validate(self, X: Any) -> Inputs:
        """Take documents with the segments that the encoder was fitted on."""
        return check_fitted_segments(X, self.text_columns)

    def _tokenize(self, documents: list[Parts]) -> list[Document[TokenIds]]:
        read = []
        for parts in documents:
            found = locate_segments(parts, self.tokenizer.locate)
            ids = self.encoder._encode(found.tokens)
            read.append(make_document(parts, found, ids != MASK_ID, TokenIds(ids)))
        return read

    def _tokens_of(self, source: Source) -> list[tuple[TokenIds, Array]]:
        """Skip the search for offsets, unless they are needed or already cached."""
        if (
            isinstance(source, Inputs)
            and self._tokens_are_words
            and self.remover is None
            and not DocumentCache.of(self.model)
        ):
            encoded = self.encoder.transform(source.as_X())
            return [(TokenIds(ids), np.arange(len(ids))) for ids in encoded]
        return super()._tokens_of(source)

    def vocabulary(self) -> list[str]:
        """Return the encoder's words."""
        return list(self.encoder.vocabulary_)

    def _verify(self, documents: Sequence[Document[TokenIds]]) -> None:
        """Check that the skorch network returns its module's outputs. A subclass may not."""
        ids = [document.encoding.ids for document in documents]
        response = self.responses[0]
        with self._evaluating():
            real = self.net.predict_proba(ids) if self.task.has_classes else self.net.predict(ids)
        computed = self._outputs(documents, response)
        tolerance = self._tolerance * np.abs(computed).max()
        if not np.allclose(np.reshape(real, computed.shape), computed, rtol=0, atol=tolerance):
            raise ValueError(
                f"This {type(self.net).__name__} gives other outputs than its module does. Wrap "
                "the pipeline's predict_proba or predict in FunctionTextModel."
            )

    def _forward(self, batch: Batch) -> Tensor:
        return self.module(batch.ids, batch.lengths)

    def _run(self, batch: Batch, mode: LookupMode | None = None) -> Tensor:
        """Skip the lookup mode if only outputs are wanted, since the mask's vector is zero."""
        return self._forward(batch) if mode is None else super()._run(batch, mode)

    def is_recurrent(self) -> bool:
        """Tell the LSTM from the CNN."""
        return isinstance(self.module, LSTMModule)

    def embedding_size(self) -> int:
        """Return the width of the embedding matrix."""
        return self.module.embedding.weight.shape[1]

    def _word_vectors(self, batch: Batch) -> Tensor:
        return self.module.embedding.weight.detach()[batch.ids]

    # Fast paths

    @cached_property
    def _cache(self) -> dict[str, Any]:
        """The keyword argument through which a CNN keeps its words' projections for one call."""
        return {"cache": self.module._new_cache()} if isinstance(self.module, CNNModule) else {}

    def _fast_path(self, response: str) -> tuple[str, PassCost] | None:
        name = self.module._fast_path
        if name is None or not self._tokens_are_words:
            return None
        return name, PassCost.PARTIAL if self.is_recurrent() else PassCost.NEGLIGIBLE

    def _fast_masked_outputs(
        self, requests: Sequence[Masks], response: str
    ) -> Iterator[Array] | None:
        if not self._fast_path(response):
            return None
        if spans := all_of_kind(requests, Spans):
            return self._span_outputs(spans, response)
        if self.is_recurrent():
            is_served = len(requests) == 1 and _are_local(requests[0])
            return iter([self._subset_outputs(requests[0], response)]) if is_served else None
        if deletions := all_of_kind(requests, Deletions):
            return self._deletion_outputs(deletions, response)
        # Masks of several documents are faster in one batch, through `_fast_outputs`.
        return iter([self._subset_outputs(requests[0], response)]) if len(requests) == 1 else None

    def _span_outputs(self, requests: Sequence[Spans], response: str) -> Iterator[Array]:
        """Let the module reuse one forward pass for all spans of a document."""
        with self._evaluating():
            all_ids = [
                torch.from_numpy(self._filled_ids(masks.document)).to(self.device)
                for masks in requests
            ]
            score = self.module._span_scorer(all_ids, **self._cache)
        for masks, ids in zip(requests, all_ids, strict=True):
            document, spans = masks.document, masks.spans
            if len(document.token_to_word) > document.n_words:  # some segment is held fixed
                spans = token_spans(document.token_to_word, spans)
            with self._evaluating():
                logits = score(ids, torch.tensor(spans, device=self.device))
            yield self._respond(logits, response)

    def _fast_outputs(self, documents: Sequence[Document[TokenIds]], response: str) -> Array:
        """Let a CNN project each distinct word once."""
        if not isinstance(self.module, CNNModule):
            return self._outputs(documents, response)
        with self._evaluating():
            logits = self.module._batch_logits(
                list(map(self._filled_ids, documents)), **self._cache
            )
        return self._respond(logits, response)

    def _subset_outputs(self, masks: Masks, response: str) -> Array:
        """Let a CNN skip the windows that no mask changes, and an LSTM the words far from them."""
        ids, blocks = self._filled_ids(masks.document), [np.empty((0, self.task.n_outputs))]
        for kept in masks.kept_blocks():
            is_kept = np.ones((len(kept), len(ids)), bool)
            is_kept[:, np.flatnonzero(masks.document.token_to_word >= 0)] = kept
            with self._evaluating():
                logits = self.module._subset_logits(ids, is_kept, **self._cache)
            blocks.append(self._respond(logits, response))
        self._count(len(masks))
        return np.vstack(blocks)

    def _deletion_outputs(self, requests: Sequence[Deletions], response: str) -> Iterator[Array]:
        """Let a CNN reuse one forward pass for all steps."""
        assert isinstance(self.module, CNNModule)
        ids = [self._filled_ids(masks.document) for masks in requests]
        token_orders = [
            np.flatnonzero(masks.document.token_to_word >= 0)[masks.order] for masks in requests
        ]
        with self._evaluating():
            logits = self.module._deletion_logits(ids, token_orders, max(map(len, requests)) - 1)
        all_outputs = self._respond(logits.flatten(0, 1), response)
        for masks, outputs in zip(requests, np.split(all_outputs, len(requests)), strict=True):
            yield outputs[: len(masks)]

    def _filled_ids(self, document: Document[TokenIds]) -> Array:
        """Return the ids, with the mask after a document that is too short for the module."""
        ids = self._masked_ids(document)
        return ids if len(ids) >= self.min_length else np.pad(ids, (0, self.min_length - len(ids)))


def _are_local(masks: Masks) -> bool:
    """Tell whether each mask lies within a small part of its text, as those of a phrase do."""
    widest = masks.document.n_words // _LOCAL_PARTS
    if not masks.is_matrix or not widest:
        return False
    extents = (np.ptp(words) for words in map(np.flatnonzero, masks) if len(words))  # type: ignore[arg-type]
    return all(extent < widest for extent in extents)
