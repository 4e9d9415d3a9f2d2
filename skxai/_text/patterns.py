"""What counts as a word."""

import re
from typing import Any

import regex

# Scripts written without spaces give one token a character, and so do emoji.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_RUN = rf"{_LETTER}[{_LETTER}\p{{M}}\u200c\u200d\u00ad]*"
_SINGLE = rf"(?=[{_UNSPACED}\p{{Extended_Pictographic}}\p{{Regional_Indicator}}])\X"

_UNICODE_WORD = regex.compile(rf"{_RUN}(?:['’]{_RUN})*|{_SINGLE}", regex.VERSION1)
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+(?:'[A-Za-z0-9]+)*")


def word_pattern(text: str) -> Any:
    """Return the pattern that matches words; on ASCII text a quicker one gives the same."""
    return _ASCII_WORD if text.isascii() else _UNICODE_WORD
