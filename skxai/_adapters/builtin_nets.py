"""The pipelines of `make_cnn` and `make_lstm`."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.containers import check_fitted_segments
from skxai._adapters.documents import Document, make_document, token_spans
from skxai._adapters.inputs import Inputs
from skxai._adapters.memory import ReadingMemory
from skxai._adapters.net_batches import Batch, TokenIds
from skxai._adapters.nets import NetAdapter, Source
from skxai._adapters.pipelines import flatten
from skxai._adapters.responses import task_of
from skxai._relevance import LookupMode
from skxai._text import Parts, locate_segments
from skxai._utils import Array
from skxai.models import CNNModule, LSTMModule
from skxai.models._base_module import TextModule
from skxai.models._cnn import ProjectionCache
from skxai.models._encoder import MASK_ID


class BuiltinNetAdapter(NetAdapter):
    """A `WordEncoder` and the skorch net after it."""

    mask_id = MASK_ID
    filler_ids = (MASK_ID + 1,)
    ignores_padding = True
    module: TextModule
    _gradient_obstacle = None

    def __init__(self, model: Any) -> None:
        self.encoder, self.net = flatten(model)
        super().__init__(model, self.net.module_)
        self.task = task_of(self.net)
        self.text_columns = self.encoder.segments_
        self.tokenizer = self.encoder._tokenizer()
        self.min_length = self.module._min_length
        # A tokenizer of the user's may give a word several tokens, or a token no word.
        self.has_token_a_word = not callable(self.tokenizer.kind)

    def _check(self, X: Any) -> Inputs:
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
        """Spare the search for offsets, where they are neither needed nor at hand."""
        if (
            isinstance(source, Inputs)
            and self.has_token_a_word
            and self.remover is None
            and not ReadingMemory.of(self.model)
        ):
            encoded = self.encoder.transform(source.as_X())
            return [(TokenIds(ids), np.arange(len(ids))) for ids in encoded]
        return super()._tokens_of(source)

    def vocabulary(self) -> list[str]:
        """Return the encoder's words."""
        return list(self.encoder.vocabulary_)

    def verify(self, documents: Sequence[Document[TokenIds]]) -> None:
        """Check that the net answers by its module alone, which a subclass may not."""
        ids = [document.encoding.ids for document in documents]
        response = self.responses[0]
        with self._evaluating():
            own = self.net.predict_proba(ids) if self.task.has_classes else self.net.predict(ids)
        ours = self._outputs(documents, response)
        tolerance = max(1e-4, 8 * torch.finfo(self.dtype).eps) * np.abs(ours).max()
        if not np.allclose(np.reshape(own, ours.shape), ours, rtol=0, atol=tolerance):
            raise ValueError(
                f"This {type(self.net).__name__} answers otherwise than its module does. Wrap the "
                "pipeline's predict_proba or predict in FunctionTextModel."
            )

    def _forward(self, batch: Batch) -> Tensor:
        return self.module(batch.ids, batch.lengths)

    def _run(self, batch: Batch, mode: LookupMode | None = None) -> Tensor:
        """Skip the watching when only outputs are wanted: the mask's vector is zero already."""
        return self._forward(batch) if mode is None else super()._run(batch, mode)

    def is_recurrent(self) -> bool:
        """Tell the LSTM from the CNN."""
        return isinstance(self.module, LSTMModule)

    def embedding_size(self) -> int:
        """Return the width of the table."""
        return self.module.embedding.weight.shape[1]

    def _word_vectors(self, batch: Batch) -> Tensor:
        return self.module.embedding.weight.detach()[batch.ids]

    # Fast paths

    @cached_property
    def _cache(self) -> dict[str, ProjectionCache]:
        """The keyword through which a CNN keeps its words' projections during one call."""
        return {"cache": ProjectionCache(self.module)} if isinstance(self.module, CNNModule) else {}

    def _fast_path(self, response: str) -> str | None:
        return self.module._fast_path if self.has_token_a_word else None

    def _fast_span_outputs(
        self, documents: Sequence[Document[TokenIds]], spans: Sequence[Array], response: str
    ) -> Iterator[Array]:
        """Let the module reuse one forward pass for all spans."""
        if not documents:
            return
        with self._evaluating():
            all_ids = [
                torch.from_numpy(self._filled_ids(document)).to(self.device)
                for document in documents
            ]
            score = self.module._span_scorer(all_ids, **self._cache)
        for document, ids, word_spans in zip(documents, all_ids, spans, strict=True):
            has_held_tokens = len(document.token_to_word) > document.n_words
            cuts = (
                token_spans(document.token_to_word, word_spans) if has_held_tokens else word_spans
            )
            with self._evaluating():
                logits = score(ids, torch.tensor(cuts, device=self.device))
            yield self._respond(logits, response)

    def _fast_outputs(self, copies: Sequence[Document[TokenIds]], response: str) -> Array:
        """Let a CNN project each distinct word once."""
        if not isinstance(self.module, CNNModule):
            return self._outputs(copies, response)
        with self._evaluating():
            logits = self.module._copy_logits(list(map(self._filled_ids, copies)), **self._cache)
        return self._respond(logits, response)

    def _fast_subset_outputs(
        self, document: Document[TokenIds], kept: Array, response: str
    ) -> Array | None:
        """Let a CNN skip the windows that are the same in all copies."""
        if not isinstance(self.module, CNNModule):
            return None
        ids = self._filled_ids(document)
        is_kept = np.ones((len(kept), len(ids)), bool)
        is_kept[:, np.flatnonzero(document.token_to_word >= 0)] = kept
        with self._evaluating():
            logits = self.module._subset_logits(ids, is_kept, **self._cache)
        return self._respond(logits, response)

    def _fast_deletion_outputs(
        self, documents: Sequence[Document[TokenIds]], orders: Sequence[Array], n_deletions: int
    ) -> Array | None:
        """Let a CNN reuse one forward pass for all steps."""
        if not (self.has_token_a_word and isinstance(self.module, CNNModule)):
            return None
        ids = list(map(self._filled_ids, documents))
        token_orders = [
            np.flatnonzero(document.token_to_word >= 0)[order]
            for document, order in zip(documents, orders, strict=True)
        ]
        with self._evaluating():
            logits = self.module._deletion_logits(ids, token_orders, n_deletions)
        return self._respond(logits.flatten(0, 1), self.responses[0]).reshape(logits.shape)

    def _filled_ids(self, document: Document[TokenIds]) -> Array:
        """Return the ids, with the mask after a document that is too short for the module."""
        ids = self._masked_ids(document)
        return ids if len(ids) >= self.min_length else np.pad(ids, (0, self.min_length - len(ids)))
