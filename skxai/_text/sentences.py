"""Where sentences end."""

import numpy as np
import regex

from skxai._utils import Array

_ABBREVIATION = r"\b(?:\p{Lu}|\p{L}\.\p{L}|(?i:cf|dr|fig|jr|mrs?|ms|prof|sr|st|vs)) ?"
_CLOSING = r"""(?:[\p{Pe}\p{Pf}"'](?!\w))*"""
# A sentence ends in one of three ways, a line each below:
# - with ".", "!" or "?" before a space, unless the "." ends an abbreviation;
# - with another script's full stop, which needs no space after it, as in Chinese;
# - with an empty line. A single line break is no end, since mail is wrapped.
_END = regex.compile(
    rf"(?:(?<!{_ABBREVIATION})\.|[!?]){_CLOSING}(?=\s)"
    rf"|[^\P{{Sentence_Terminal}}.!?]{_CLOSING}"
    r"|\n[^\S\n]*\n"
)


def sentence_bounds(text: str, offsets: Array) -> Array:
    """Return the first word of each sentence and, last, the number of words."""
    ends = np.fromiter((match.end() for match in _END.finditer(text)), np.int64)
    return np.unique(np.r_[0, np.searchsorted(offsets[:, 0], ends), len(offsets)])
