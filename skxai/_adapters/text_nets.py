"""Nets from whose text excluded words are cut out, so that a user can check any effect by hand."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from torch import nn

from skxai._adapters.documents import Document
from skxai._adapters.net_batches import TokenIds
from skxai._adapters.nets import NetAdapter
from skxai._adapters.subwords import plain_ids, require_fast, subword_document, trim
from skxai._text import Parts, join_segments, segment_spans
from skxai._utils import Array


class Encoded(NamedTuple):
    """What a model reads for one text, with any prompt around it."""

    ids: Array
    spans: Array  # (n_tokens, 2), in the text; -1 for a token of the prompt
    is_truncated: bool


class TextNetAdapter(NetAdapter):
    """A net with a Hugging Face tokenizer. A subclass writes `_encode` and `_forward`."""

    is_costly = True
    batch_tokens = 2048
    truncation_side = "right"

    def __init__(self, model: Any, module: nn.Module, tokenizer: Any) -> None:
        require_fast(tokenizer)
        super().__init__(model, module)
        self.tokenizer, self.filler_ids = tokenizer, plain_ids(tokenizer)
        self.padding_id = tokenizer.pad_token_id or 0

    def _encode(self, texts: Sequence[str]) -> list[Encoded]:
        raise NotImplementedError

    def _tokenize(self, documents: list[Parts]) -> list[Document[TokenIds]]:
        encoded = self._encode(list(map(join_segments, documents)))
        return [self._read(*pair) for pair in zip(documents, encoded, strict=True)]

    def _read(self, parts: Parts, encoded: Encoded) -> Document[TokenIds]:
        read = encoded.spans[encoded.spans[:, 0] >= 0]
        first, last = read.min(initial=len(join_segments(parts))), read.max(initial=0)
        truncated = [
            segment
            for segment, (start, stop) in enumerate(segment_spans(parts))
            if encoded.is_truncated
            and (stop > last if self.truncation_side == "right" else start < first)
        ]
        tokens, unknown_id = TokenIds(encoded.ids), self.tokenizer.unk_token_id
        return subword_document(
            parts, tokens, encoded.spans, unknown_id, truncated, self.truncation_side
        )

    def reread(self, documents: Sequence[Document[TokenIds]]) -> list[Document[TokenIds]]:
        """Skip the work, since excluding words is cutting them out already."""
        return list(documents)

    def _masked_tokens(
        self, documents: Sequence[Document[TokenIds]]
    ) -> list[tuple[TokenIds, Array]]:
        """Read the edited texts, and trace their tokens back to the original words."""
        tokens = [(document.encoding, document.token_to_word) for document in documents]
        rows = [row for row, document in enumerate(documents) if document.excluded is not None]
        texts = [join_segments(documents[row].edited_parts()) for row in rows]
        for row, encoded in zip(rows, self._encode(texts) if rows else [], strict=True):
            tokens[row] = TokenIds(encoded.ids), documents[row].words_at(encoded.spans)
        return tokens


def spans_in_text(offsets: Sequence[tuple[int, int]], text: str, first: int) -> Array:
    """Turn offsets in a prompt, whose text starts at `first`, into spans of that text."""
    spans = np.full((len(offsets), 2), -1)
    for token, (start, stop) in enumerate(offsets):
        start, stop = trim(text, max(start - first, 0), max(stop - first, 0))
        if start < stop:
            spans[token] = start, stop
    return spans
