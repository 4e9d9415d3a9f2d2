"""How the built-in models read a document of several segments: one after another, as one text."""

from itertools import chain
from typing import Any

from skxai._text import Names, Parts, Tokenizer, match_segments


def read_segments(X: Any, fitted: Names) -> list[Parts]:
    """Return documents that have the segments of the training documents."""
    return match_segments(X, fitted)[0]


def split_parts(parts: Parts, tokenizer: Tokenizer) -> list[str]:
    """Return a document's words. A limit on their number holds for each segment."""
    if len(parts) == 1:
        return tokenizer.split(parts[0])
    return list(chain.from_iterable(map(tokenizer.split, parts)))
