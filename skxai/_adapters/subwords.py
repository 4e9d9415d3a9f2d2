"""From the subwords of a Hugging Face tokenizer to words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skxai._adapters.documents import Document, unread_ends
from skxai._adapters.net_batches import TokenIds
from skxai._text import Parts, Tokenizer, group_words, join_segments, locate_segments
from skxai._utils import Array


def require_fast(tokenizer: Any) -> None:
    """Refuse a tokenizer that cannot say where its tokens are."""
    if not getattr(tokenizer, "is_fast", False):
        raise TypeError("The tokenizer must be a fast one, since only those give offsets.")


def plain_ids(tokenizer: Any) -> list[int]:
    """Pick ids of ordinary tokens."""
    return [tokenizer.vocab_size // divisor for divisor in (2, 3, 4)]


def max_length(module: Any, tokenizer: Any) -> int:
    """Return the most tokens that a model can read."""
    # RoBERTa and its kin count positions from after their padding id.
    table = getattr(getattr(module.base_model, "embeddings", None), "position_embeddings", None)
    padding_id = getattr(table, "padding_idx", None)
    reserved = 0 if padding_id is None else padding_id + 1
    positions = getattr(module.config, "max_position_embeddings", None) or 0
    limits = [tokenizer.model_max_length, positions - reserved, 10**6]
    return min(limit for limit in limits if limit > 0)


def trim(text: str, start: int, stop: int) -> tuple[int, int]:
    """Leave out the space that some tokenizers count as part of the next token."""
    piece = text[start:stop]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def subword_document(
    parts: Parts,
    tokens: TokenIds,
    spans: Array,
    unknown_id: int | None,
    truncated: Sequence[int],
    side: str,
) -> Document[TokenIds]:
    """Pool tokens into words. `spans` are in the joined text, and -1 for a token of no word."""
    text = join_segments(parts)
    offsets, token_to_word = _pool_subwords(parts, spans)
    known = np.bincount(token_to_word + 1, tokens.ids != unknown_id, len(offsets) + 1)
    words = [text[start:stop].lower() for start, stop in offsets.tolist()]
    unread = unread_ends(parts, offsets, truncated, side=side)
    return Document(parts, text, offsets, words, known[1:] == 0, token_to_word, tokens, unread)


def _pool_subwords(parts: Parts, spans: Array) -> tuple[Array, Array]:
    """Join subwords by the plain word that they overlap; punctuation stands alone.

    Return the words' offsets, and each token's word.
    """
    plain_words = locate_segments(parts, Tokenizer().locate).spans
    groups = group_words(np.concatenate([spans, plain_words]))[1][: len(spans)]
    token_to_word = np.unique(np.append(groups, -1), return_inverse=True)[1][:-1] - 1
    n_words = token_to_word.max(initial=-1) + 1
    # The last place is for the tokens of no word.
    starts, stops = np.full(n_words + 1, np.iinfo(np.int64).max), np.zeros(n_words + 1, np.int64)
    np.minimum.at(starts, token_to_word, spans[:, 0])
    np.maximum.at(stops, token_to_word, spans[:, 1])
    return np.column_stack([starts, stops])[:-1], token_to_word
