"""Calling a Hugging Face tokenizer, fast or slow, for tokens with their places in the text."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skxai._text import align_tokens, encodable
from skxai._utils import Array

_CONTROL_ROLES = "sep", "eos", "bos", "cls", "pad", "mask"


class Subwords(NamedTuple):
    """All tokens of one text, without those that the tokenizer adds around it."""

    ids: list[int]
    spans: Array  # (n_tokens, 2); -1 for a token that is not from the text


def tokenize(
    tokenizer: Any, texts: Sequence[str], before: str = "", after: str = "", **options: Any
) -> list[Subwords]:
    """Tokenize each text between `before` and `after`. Spans count within the text itself."""
    wholes = [before + encodable(text) + after for text in texts]
    encoded = tokenizer(wholes, add_special_tokens=False, verbose=False, **options)
    if encoded.encodings:
        all_offsets = [encoding.offsets for encoding in encoded.encodings]
    else:
        all_offsets = [_slow_offsets(tokenizer, whole, options) for whole in wholes]
    return [
        Subwords(ids, _spans_in_text(offsets, text, len(before)))
        for text, ids, offsets in zip(texts, encoded["input_ids"], all_offsets, strict=True)
    ]


def _slow_offsets(tokenizer: Any, text: str, options: dict[str, Any]) -> list[tuple[int, int]]:
    """Find the offsets that a tokenizer written in Python does not give."""

    def pieces(part: str) -> list[str]:
        tokens = tokenizer.tokenize(part, **options)
        spelled = (tokenizer.convert_tokens_to_string([token]).strip() for token in tokens)
        return [piece.removeprefix("##").removesuffix("@@") for piece in spelled]

    return align_tokens(text, pieces(text), pieces)[0].tolist()


def _spans_in_text(offsets: Sequence[tuple[int, int]], text: str, first: int) -> Array:
    spans = []
    for start, stop in offsets:
        start, stop = max(start - first, 0), max(stop - first, 0)
        # Some tokenizers count a space as part of the next token.
        piece = text[start:stop]
        start += len(piece) - len(piece.lstrip())
        size = len(piece.strip())
        spans.append((start, start + size) if size else (-1, -1))
    return np.array(spans, np.int64).reshape(-1, 2)


def added_around(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Return the ids that a tokenizer puts before a single text, and after it."""
    whole = tokenizer("a")["input_ids"]
    inner = tokenizer("a", add_special_tokens=False)["input_ids"]
    start = find_ids(inner, whole) or 0
    return whole[:start], whole[start + len(inner) :]


def find_ids(wanted: list[int], ids: list[int], first: int = 0) -> int | None:
    """Return where a run of ids first occurs, from the position `first` on."""
    places = range(first, len(ids) - len(wanted) + 1)
    return next((place for place in places if ids[place : place + len(wanted)] == wanted), None)


def special_tokens(tokenizer: Any) -> list[str]:
    """List the tokens that are never split, including those that the user added as special."""
    added = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
    return list(dict.fromkeys([*tokenizer.all_special_tokens, *added]))


def control_tokens(tokenizer: Any, template: str = "") -> list[str]:
    """List the special tokens that structure an input, by their role or by their use in a template.

    Any other special token, such as an entity marker, is meant to stand in the user's texts.
    """
    by_role = [getattr(tokenizer, f"{role}_token") for role in _CONTROL_ROLES]
    in_template = [token for token in special_tokens(tokenizer) if token in template]
    return list(dict.fromkeys(filter(None, [*by_role, *in_template])))
