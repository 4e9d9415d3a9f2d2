"""What counts as a word."""

import re
from collections.abc import Iterable
from itertools import chain
from operator import methodcaller
from typing import Any

import numpy as np
import regex

from skxai._utils import Array

CharRange = tuple[int, int]  # the start and stop of some characters in a text

# Scripts written without spaces give one token a character, and so do emoji.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d\u00ad]*"
_CHARACTER = rf"(?=[{_UNSPACED}\p{{Extended_Pictographic}}\p{{Regional_Indicator}}])\X"
# A flag is two regional indicators. \X counts all the indicators before a flag, which takes
# quadratic time in a row of flags, so it gets only the last one of the row.
_FLAG_IN_A_ROW = r"\p{Regional_Indicator}{2}(?=\p{Regional_Indicator})"

_UNICODE_WORD = regex.compile(
    rf"{_RUN}(?:['’]{_RUN})*|{_FLAG_IN_A_ROW}|{_CHARACTER}", regex.VERSION1
)
_UNSPACED_CHARACTER = regex.compile(_UNSPACED)
_CHUNK_OR_CHARACTER = regex.compile(rf"{_UNSPACED}\p{{M}}*|[^\s{_UNSPACED}]+", regex.VERSION1)
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:'[A-Za-z0-9]+)*")
_IS_ALPHANUMERIC = np.array([chr(code).isalnum() for code in range(128)])
_IS_SPACE = np.array([chr(code).isspace() for code in range(128)])
_OUTER_APOSTROPHE = re.compile(r"'(?:(?![A-Za-z0-9])|(?<![A-Za-z0-9]'))")
_TO_SPACES = bytes(code if chr(code).isalnum() or chr(code) == "'" else 32 for code in range(256))


def word_pattern(text: str) -> Any:
    """Return the pattern that matches words; ASCII text gets a simpler and faster one."""
    return _ASCII_WORD if text.isascii() else _UNICODE_WORD


def ascii_words(text: str) -> list[str]:
    """Return the pattern's matches in an ASCII text, several times as fast as `findall` does."""
    if "'" in text:
        text = _OUTER_APOSTROPHE.sub(" ", text)
    return text.encode().translate(_TO_SPACES).decode().split()


def word_spans(text: str) -> Array:
    """Return the (n, 2) offsets of the pattern's matches; ASCII needs no match objects."""
    if text.isascii():
        codes = np.frombuffer(f" {text} ".encode(), np.uint8)
        in_word = _IS_ALPHANUMERIC.take(codes)
        # An apostrophe between two letters or digits is part of the word.
        in_word[1:-1] |= (codes[1:-1] == ord("'")) & in_word[:-2] & in_word[2:]
        return np.flatnonzero(in_word[1:] != in_word[:-1]).reshape(-1, 2)
    # A long text is halved at a space, so that its ASCII parts still take the faster pattern.
    middle = text.find(" ", len(text) // 2, 3 * len(text) // 4) if len(text) > 2000 else -1
    if middle < 0:
        return match_spans(_UNICODE_WORD.finditer(text))
    return np.vstack([word_spans(text[:middle]), middle + word_spans(text[middle:])])


def has_unspaced_script(text: str) -> bool:
    """Tell whether a text has a character of a script that is written without spaces."""
    return not text.isascii() and _UNSPACED_CHARACTER.search(text) is not None


def chunk_spans(text: str) -> Array:
    """Return the offsets of the chunks between spaces. In those scripts, each character is one."""
    if text.isascii():
        is_space = _IS_SPACE.take(np.frombuffer(f" {text} ".encode(), np.uint8))
        return np.flatnonzero(is_space[1:] != is_space[:-1]).reshape(-1, 2)
    spans = match_spans(re.finditer(r"\S+", text))
    if not has_unspaced_script(text):
        return spans
    pieces = (_CHUNK_OR_CHARACTER.finditer(text, start, stop) for start, stop in spans.tolist())
    return match_spans(chain.from_iterable(pieces))


def match_spans(matches: Iterable[Any], group: int = 0) -> Array:
    """Collect the character offsets of regular expression matches, with shape (n, 2)."""
    offsets = chain.from_iterable(map(methodcaller("span", group), matches))
    return np.fromiter(offsets, dtype=np.int64).reshape(-1, 2)
