"""Short pieces of the user's text."""

import re
from typing import NamedTuple

from skxai._utils import Array

_CONTEXT = 45  # characters on each side of an example
_MAX_CHARACTERS = 80


class Excerpt(NamedTuple):
    """Words in their place in a document."""

    row: int
    before: str
    words: str
    after: str

    @classmethod
    def of(cls, row: int, text: str, offsets: Array, start: int, stop: int) -> "Excerpt":
        """Cut out the words [start, stop) and what surrounds them."""
        first, last = offsets[start, 0], offsets[stop - 1, 1]
        before, after = text[max(first - _CONTEXT, 0) : first], text[last : last + _CONTEXT]
        if first > _CONTEXT:
            before = "…" + re.sub(r"^\S{0,15}\s", "", before)
        if last + _CONTEXT < len(text):
            after = re.sub(r"\s\S{0,15}$", "", after) + "…"
        return cls(int(row), before, shorten(text[first:last]), after)


def shorten(text: str, limit: int = _MAX_CHARACTERS) -> str:
    """Put a text on one line of limited length."""
    line = " ".join(text[: 20 * limit].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
