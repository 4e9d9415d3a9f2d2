"""What counts as a word."""

import re
from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import regex

from skxai._utils import Array

# Scripts written without spaces give one token a character, and so do emoji.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d\u00ad]*"
_SINGLE = rf"(?=[{_UNSPACED}\p{{Extended_Pictographic}}\p{{Regional_Indicator}}])\X"

_UNICODE_WORD = regex.compile(rf"{_RUN}(?:['’]{_RUN})*|{_SINGLE}", regex.VERSION1)
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:'[A-Za-z0-9]+)*")
_IS_ALPHANUMERIC = np.array([chr(code).isalnum() for code in range(128)])


def word_pattern(text: str) -> Any:
    """Return the pattern that matches words; on ASCII text a quicker one gives the same."""
    return _ASCII_WORD if text.isascii() else _UNICODE_WORD


def word_spans(text: str) -> Array:
    """Return the (n, 2) offsets of the pattern's matches; ASCII needs no match objects."""
    if text.isascii():
        codes = np.frombuffer(f" {text} ".encode(), np.uint8)
        inside = _IS_ALPHANUMERIC.take(codes)
        inside[1:-1] |= (codes[1:-1] == ord("'")) & inside[:-2] & inside[2:]
        return np.flatnonzero(inside[1:] != inside[:-1]).reshape(-1, 2)
    # A long text is halved at a space, so that one accent does not slow all of it.
    middle = text.find(" ", len(text) // 2, 3 * len(text) // 4) if len(text) > 2000 else -1
    if middle < 0:
        return match_spans(_UNICODE_WORD.finditer(text))
    return np.vstack([word_spans(text[:middle]), middle + word_spans(text[middle:])])


def match_spans(matches: Iterable[Any], group: int = 0) -> Array:
    """Collect the character offsets of regular expression matches, with shape (n, 2)."""
    offsets = chain.from_iterable(match.span(group) for match in matches)
    return np.fromiter(offsets, dtype=np.int64).reshape(-1, 2)
