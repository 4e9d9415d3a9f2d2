"""The pipelines of `make_cnn` and `make_lstm`."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.documents import Document, Inputs
from skxai._adapters.nets import Batch, Encoded, NetAdapter, net_document
from skxai._relevance import LookupMode
from skxai._utils import Array
from skxai.models import CNNModule, WordEncoder
from skxai.models._base_module import TextModule
from skxai.models._cnn import ProjectionCache
from skxai.models._encoder import MASK_ID


class BuiltinNetAdapter(NetAdapter):
    """A `WordEncoder` and the skorch net after it."""

    mask_id = MASK_ID
    filler_id = MASK_ID + 1
    ignores_padding = True
    module: TextModule

    def __init__(self, encoder: WordEncoder, net: Any) -> None:
        super().__init__(net.module_, getattr(net, "classes_", None))
        self.encoder = encoder
        self.tokenizer = encoder._tokenizer()
        self.min_length = self.module._min_length
        # A tokenizer of the user's may give a word several tokens, or a token no word.
        self.has_token_a_word = not callable(self.tokenizer.kind)
        if self.has_token_a_word:
            self.fast_path = self.module._fast_path
        self.taps = (
            {"cache": ProjectionCache(self.module)} if isinstance(self.module, CNNModule) else {}
        )

    def read(self, inputs: Inputs) -> list[Document]:
        """Find the words and their ids."""
        documents = []
        for text in inputs.texts:
            located = self.tokenizer.locate(text)
            ids = self.encoder._encode(located.tokens)
            documents.append(net_document(text, located, ids, known=ids != MASK_ID))
        return documents

    def encode(self, inputs: Inputs) -> list[Encoded]:
        """Return the ids without looking for offsets."""
        if not self.has_token_a_word:
            return super().encode(inputs)
        return [Encoded(ids, np.arange(len(ids))) for ids in self.encoder.transform(inputs.texts)]

    def vocabulary(self) -> list[str]:
        """Return the encoder's words."""
        return list(self.encoder.vocabulary_)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Call the module."""
        return self.module(ids, lengths)

    def run(self, batch: Batch, mode: LookupMode | None = None) -> Tensor:
        """Skip the watching when only outputs are wanted: the mask's vector is zero already."""
        return self.forward(batch.ids, batch.lengths) if mode is None else super().run(batch, mode)

    def word_vectors(self, batch: Batch) -> Tensor:
        """Read the vectors from the table."""
        return self.module.embedding.weight.detach()[batch.ids]

    def fast_span_outputs(
        self, documents: Sequence[Document], spans: Sequence[Array], response: str
    ) -> Iterator[Array]:
        """Let the module reuse one forward pass for all spans."""
        all_ids = [torch.from_numpy(self._filled_ids(d)).to(self.device) for d in documents]
        with self.evaluating():
            score = self.module._span_scorer(all_ids, **self.taps)
        for its_ids, its_spans in zip(all_ids, spans, strict=True):
            with self.evaluating():
                logits = score(its_ids, torch.tensor(its_spans, device=self.device))
            yield self.respond(logits, response)

    def copy_outputs(self, copies: Iterable[Document], response: str) -> Iterator[Array]:
        """Let a CNN project each distinct word once."""
        if not isinstance(self.module, CNNModule):
            yield from super().copy_outputs(copies, response)
            return
        for batch in self.copy_batches(copies):
            with self.evaluating():
                logits = self.module._copy_logits(list(map(self._filled_ids, batch)), **self.taps)
            yield from self.respond(logits, response)

    def deletion_outputs(
        self, documents: Sequence[Document], orders: Sequence[Array], n_deletions: int
    ) -> tuple[Array, Array]:
        """Let a CNN reuse one forward pass for all steps."""
        if not (self.has_token_a_word and isinstance(self.module, CNNModule)):
            return super().deletion_outputs(documents, orders, n_deletions)
        ids = list(map(self._filled_ids, documents))
        with self.evaluating():
            logits = self.module._deletion_logits(ids, orders, n_deletions)
        outputs = self.respond(logits.flatten(0, 1), self.responses[0]).reshape(logits.shape)
        return outputs, outputs.argmax(axis=2)

    def _filled_ids(self, document: Document) -> Array:
        """Return the ids, with the mask after a document that is too short for the module."""
        ids = self.masked_ids(document)
        return ids if len(ids) >= self.min_length else np.pad(ids, (0, self.min_length - len(ids)))
