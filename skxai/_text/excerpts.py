"""Short pieces of the user's text."""

import re
from typing import NamedTuple

from skxai._utils import shorten

_CONTEXT = 45  # characters on each side


class Excerpt(NamedTuple):
    """Words in their place in a document."""

    row: int
    before: str
    words: str
    after: str

    @classmethod
    def of(cls, row: int, text: str, start: int, stop: int) -> "Excerpt":
        """Cut out the characters [start, stop) and what surrounds them."""
        before, after = text[max(start - _CONTEXT, 0) : start], text[stop : stop + _CONTEXT]
        if start > _CONTEXT:
            before = "…" + re.sub(r"^\S{0,15}\s", "", before)
        if stop + _CONTEXT < len(text):
            after = re.sub(r"\s\S{0,15}$", "", after) + "…"
        return cls(int(row), before, shorten(text[start:stop]), after)

    def __str__(self) -> str:
        return " ".join(f"{self.before}{self.words}{self.after}".split())
