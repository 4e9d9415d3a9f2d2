"""From the subwords of a Hugging Face tokenizer to words."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters.documents import Document, unread_ends
from skxai._adapters.hugging_face.tokens.tokenizing import tokenize
from skxai._adapters.torch import TokenIds
from skxai._text import Parts, Tokenizer, group_words, join_segments, locate_segments
from skxai._utils import Array


class Encoded(NamedTuple):
    """The tokens that a model reads for one document, including any prompt and special tokens."""

    ids: Array
    spans: Array  # (n_tokens, 2), in the document's joined text; -1 for a token that is not from it
    types: Array | None = None
    attended: Array | None = None  # 0 for padding; None if there is none
    truncated: Sequence[int] = ()  # the segments that were cut short

    def take(self, tokens: Array) -> "Encoded":
        """Select tokens by their indices."""
        types = None if self.types is None else self.types[tokens]
        attended = None if self.attended is None else self.attended[tokens]
        return Encoded(self.ids[tokens], self.spans[tokens], types, attended, self.truncated)

    def unpadded(self) -> "Encoded":
        """Remove the padding."""
        if self.attended is None:
            return self
        return self.take(np.flatnonzero(self.attended))._replace(attended=None)

    def token_ids(self) -> TokenIds:
        """Return what the module gets."""
        return TokenIds(self.ids, self.types, self.attended)


def spell_out(encoded: Encoded, text: str, tokenizer: Any, control_ids: Sequence[int]) -> Encoded:
    """Replace control tokens that the text merely quotes, such as "</s>", by ordinary pieces."""
    is_quoted = np.isin(encoded.ids, control_ids) & (encoded.spans[:, 0] >= 0)
    for token in np.flatnonzero(is_quoted)[::-1].tolist():
        control_id, (start, stop) = encoded.ids[token], encoded.spans[token].tolist()
        quoted = text[start:stop]
        if control_id == tokenizer.unk_token_id and quoted != tokenizer.unk_token:
            continue  # an unknown word, in a vocabulary where one token has several roles
        [(ids, spans)] = tokenize(tokenizer, [quoted], split_special_tokens=True)
        if control_id in ids:  # XLM-R's vocabulary holds "</s>" as an ordinary piece too
            ids = tokenizer.convert_tokens_to_ids(list(quoted))
            spans = np.arange(len(quoted))[:, None] + [0, 1]
        repeats = np.where(np.arange(len(encoded.ids)) == token, len(ids), 1)
        encoded = encoded.take(np.repeat(np.arange(len(repeats)), repeats))
        encoded.ids[token : token + len(ids)] = ids
        encoded.spans[token : token + len(ids)] = start + np.maximum(spans, 0)
    return encoded


def drop_end_of_text(encoded: Encoded, n_tokens: int) -> Encoded:
    """Remove the last `n_tokens` tokens of the text, and keep whatever follows the text."""
    end = np.flatnonzero(encoded.spans[:, 0] >= 0)[-1] + 1
    return encoded.take(np.r_[: end - n_tokens, end : len(encoded.ids)])


def subword_document(
    parts: Parts, encoded: Encoded, unknown_id: int | None, truncation_side: str
) -> Document[TokenIds]:
    """Pool a document's subwords into words."""
    text, tokens = join_segments(parts), encoded.token_ids()
    offsets, token_to_word = _pool_subwords(parts, encoded.spans)
    known = np.bincount(token_to_word + 1, tokens.ids != unknown_id, len(offsets) + 1)
    words = [text[start:stop].lower() for start, stop in offsets.tolist()]
    unread = unread_ends(parts, offsets, encoded.truncated, side=truncation_side)
    return Document(parts, text, offsets, words, known[1:] == 0, token_to_word, tokens, unread)


def _pool_subwords(parts: Parts, spans: Array) -> tuple[Array, Array]:
    """Join subwords by the plain word that they overlap; punctuation stands alone.

    Return the words' offsets, and each token's word.
    """
    plain_words = locate_segments(parts, Tokenizer().locate).spans
    groups = group_words(np.concatenate([spans, plain_words]))[1][: len(spans)]
    token_to_word = np.unique(np.append(groups, -1), return_inverse=True)[1][:-1] - 1
    n_words = token_to_word.max(initial=-1) + 1
    # The extra entry is for tokens without a word.
    starts, stops = np.full(n_words + 1, np.iinfo(np.int64).max), np.zeros(n_words + 1, np.int64)
    np.minimum.at(starts, token_to_word, spans[:, 0])
    np.maximum.at(stops, token_to_word, spans[:, 1])
    return np.column_stack([starts, stops])[:-1], token_to_word
