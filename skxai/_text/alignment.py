"""Finding where the tokens of somebody else's tokenizer came from.

Such a tokenizer returns strings only, and may have lower-cased, stemmed, dropped or added some.
A search for those strings through the whole text would put the lemma "be" on a later "because".
So each chunk between spaces is tokenized by itself, which shows what it turns into.
"""

import re
import unicodedata
from bisect import bisect
from collections.abc import Callable
from difflib import SequenceMatcher
from functools import cache
from itertools import accumulate

import numpy as np

from skxai._text.patterns import word_pattern
from skxai._utils import Array

Span = tuple[int, int]
Tokenize = Callable[[str], list[str]]

_NOWHERE = (-1, -1)


def align_tokens(text: str, tokens: list[str], tokenize: Tokenize) -> tuple[Array, bool]:
    """Return the (n, 2) offsets of `tokens`, and whether the tokenizer cut the text off.

    A token that comes from no part of the text, such as a start marker, has offsets of -1.
    """
    markers = set(tokenize(""))

    def tokenize_part(part: str) -> list[str]:
        return [token for token in tokenize(part) if token not in markers]

    @cache
    def read(chunk: str) -> tuple[list[str], list[Span]]:
        inside = tokenize_part(chunk)
        return inside, _place_in_chunk(chunk, inside, tokenize_part)

    expected: list[str] = []
    places: list[Span] = []
    for chunk in re.finditer(r"\S+", text):
        inside, relative = read(chunk[0])
        expected += inside
        places += [(chunk.start() + start, chunk.start() + stop) for start, stop in relative]

    real = [index for index, token in enumerate(tokens) if token not in markers]
    found = [tokens[index] for index in real]
    is_prefix = found == expected[: len(found)]
    places = places[: len(found)] if is_prefix else _reconcile(text, found, expected, places)
    spans = np.full((len(tokens), 2), -1, dtype=np.int64)
    spans[real] = np.reshape(places, (-1, 2))
    return spans, is_prefix and len(found) < len(expected)


def group_words(spans: Array) -> tuple[Array, Array]:
    """Merge overlapping token spans into words.

    Returns the (n_words, 2) offsets of the words, and each token's word, or -1 for none.
    """
    starts, stops = spans.T
    if (starts < stops).all() and (stops[:-1] <= starts[1:]).all():
        return spans, np.arange(len(spans))
    owners = np.full(len(spans), -1)
    placed = np.flatnonzero(starts < stops)
    if not len(placed):
        return spans[:0], owners
    placed = placed[np.argsort(starts[placed], kind="stable")]
    reach = np.maximum.accumulate(stops[placed])
    opens = np.r_[True, starts[placed][1:] >= reach[:-1]]
    owners[placed] = np.cumsum(opens) - 1
    return np.column_stack([starts[placed][opens], reach[np.r_[opens[1:], True]]]), owners


def _place_in_chunk(chunk: str, tokens: list[str], tokenize: Tokenize) -> list[Span]:
    if tokens == [chunk]:
        return [(0, len(chunk))]
    words = [match.span() for match in word_pattern(chunk).finditer(chunk)]
    inside = [tokenize(chunk[start:stop]) for start, stop in words]
    expected = [token for word_tokens in inside for token in word_tokens]
    places = [place for pair in zip(words, inside, strict=True) for place in _share(chunk, *pair)]
    whole = (0, len(chunk))
    if tokens != expected:
        places = _search(chunk, tokens, whole) or _reconcile(chunk, tokens, expected, places)
    return [whole if place == _NOWHERE else place for place in places]


def _share(text: str, word: Span, tokens: list[str]) -> list[Span]:
    """Divide a word among its tokens. A single token, such as a stem, takes all of it."""
    parts = _search(text, tokens, word) if len(tokens) > 1 else None
    return parts or [word] * len(tokens)


def _search(text: str, tokens: list[str], within: Span) -> list[Span] | None:
    """Find the tokens in order, ignoring case and accents; None if one is missing."""
    folded_characters = [_fold(character) for character in text[slice(*within)]]
    folded = "".join(folded_characters)
    ends = list(accumulate(map(len, folded_characters)))
    spans, position = [], 0
    for token in map(_fold, tokens):
        start = folded.find(token, position)
        if start < 0 or not token:
            return None
        position = start + len(token)
        first, after = bisect(ends, start), bisect(ends, position)
        spans.append((within[0] + first, within[0] + max(after, first + 1)))
    return spans


def _reconcile(text: str, tokens: list[str], expected: list[str], places: list[Span]) -> list[Span]:
    """Place `tokens` by their differences from a similar list whose places are known."""
    spans: list[Span] = []
    for tag, i, j, k, m in SequenceMatcher(None, tokens, expected, autojunk=False).get_opcodes():
        if tag == "equal":
            spans += places[k:m]
            continue
        start = places[k - 1][1] if k else 0
        stop = places[m][0] if m < len(places) else len(text)
        # Tokens that stand for another number of words, as "New_York" does, take them all.
        whole = (places[k][0], places[m - 1][1]) if k < m else _NOWHERE
        by_position = places[k:m] if j - i == m - k else [whole] * (j - i)
        spans += _search(text, tokens[i:j], (start, stop)) or by_position
    return spans


def _fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return "".join(c for c in decomposed if not unicodedata.combining(c)).lower()
