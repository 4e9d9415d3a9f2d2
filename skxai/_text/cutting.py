"""Cutting pieces out of a text, so that it reads as if they had never been there."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from skxai._text.patterns import CharRange, has_unspaced_script
from skxai._text.segments import Parts, segment_spans
from skxai._utils import Array

_OPENING = "([{<“‘«「【（"
_CLOSING_OF = dict(zip(_OPENING, ")]}>”’»」】）", strict=True))
_CLOSING_OF |= {mark: mark for mark in "\"'*_~=|-`#"}
_REACH = 12  # characters before a term that are searched for the marks that go with it
_STARTS_SENTENCE = re.compile(r"(?:\A|[.!?\n>。！？][\"”’)\]]?)\s*\Z")
_SEPARATOR_BEFORE = re.compile(r"(?<!\S)[-–—|*~•/_=#>]+[ \t]*\Z")
_PREFIX = re.compile(r"(?<!\S)[#@]\Z")
_MARKS_AFTER = re.compile(r"[。！？]+|(?: ?[^\w\s\"'`“”‘’()\[\]{}<>]+(?=\s|\Z))?")
_ENDS_LINE = re.compile(r"[ \t.!?]*(?:[\r\n]|\Z)")
_SPACE = re.compile(r"\s*")


class Cut(NamedTuple):
    """Characters to take out, and what takes their place."""

    start: int
    stop: int
    filler: str = ""


def with_own_marks(text: str, start: int, stop: int) -> CharRange:
    """Widen a term by the marks that are only there for its sake, as in "[Verified]" or "Bye!"."""
    is_capitalised = text[start].isupper()
    start, stop = _with_brackets(text, start, stop)
    reach = max(start - _REACH, 0)
    if prefix := _PREFIX.search(text, reach, start):
        start = prefix.start()
    ends_line = _ENDS_LINE.match(text, stop) is not None
    separator = _SEPARATOR_BEFORE.search(text, reach, start)
    before = separator.start() if separator else start
    starts_sentence = _STARTS_SENTENCE.search(text, max(before - _REACH, 0), before) is not None
    if starts_sentence or (ends_line and (separator or is_capitalised)):
        marks = _MARKS_AFTER.match(text, stop)
        assert marks is not None
        # After a closing bracket, a row of dots is more likely the start of the text itself.
        if text[stop - 1] in ")]}" and marks[0].startswith(" ") and marks[0].strip(" -–—|:"):
            return before, stop
        return _with_brackets(text, before, marks.end())
    return start, stop


def _with_brackets(text: str, start: int, stop: int) -> CharRange:
    """Take in each pair of brackets or quotes that holds nothing else."""
    while True:
        left = start - 1 - (text[start - 1 : start] == " ")
        right = stop + (text[stop : stop + 1] == " ")
        if left < 0 or right >= len(text) or _CLOSING_OF.get(text[left]) != text[right]:
            return start, stop
        # A mark that both opens and closes may belong to the neighbours, as in "a" term "b".
        outside = text[left - 1 : left] + text[right + 1 : right + 2]
        if text[left] == text[right] and any(map(str.isalnum, outside)):
            return start, stop
        start, stop = left, right + 1


def merge_spans(spans: Iterable[CharRange], text: str = "") -> list[CharRange]:
    """Sort spans, and join those that touch or have only white space of `text` between them."""
    merged: list[CharRange] = []
    for start, stop in sorted(spans):
        if merged and (start <= merged[-1][1] or text[merged[-1][1] : start].isspace()):
            merged[-1] = merged[-1][0], max(stop, merged[-1][1])
        else:
            merged.append((start, stop))
    return merged


def traceless_cuts(text: str, spans: Iterable[CharRange]) -> list[Cut]:
    """Return the cuts that take out the spans, with the white space that would be left over."""
    return [_traceless_cut(text, *span) for span in merge_spans(spans, text)]


def _traceless_cut(text: str, start: int, stop: int) -> Cut:
    left = start
    while left and text[left - 1].isspace():
        left -= 1
    space = _SPACE.match(text, stop)
    assert space is not None
    right = space.end()
    before, after = text[left:start], text[stop:right]
    if left == 0 or right == len(text):
        return Cut(left, right)
    if before and after:
        keeps_after = after.count("\n") > before.count("\n")
        return Cut(left, stop) if keeps_after else Cut(start, right)
    if before:
        return Cut(left if text[stop] in ".,;:!?)]}" else start, stop)
    if after:
        return Cut(start, right if text[start - 1] in _OPENING else stop)
    return Cut(start, stop, " " if _separates_words(text, start, stop) else "")


def _separates_words(text: str, start: int, stop: int) -> bool:
    is_invisible = all(unicodedata.category(character) == "Cf" for character in text[start:stop])
    if is_invisible or has_unspaced_script(text[start - 1] + text[stop]):
        return False
    return text[stop].isalnum() and text[start - 1] not in _OPENING


def apply_cuts(text: str, cuts: Iterable[Cut]) -> str:
    """Make the cuts, which are in order and do not overlap."""
    pieces: list[str] = []
    position = 0
    for start, stop, filler in cuts:
        pieces += text[position:start], filler
        position = stop
    return "".join(pieces) + text[position:]


def cut_out(text: str, spans: Iterable[CharRange]) -> str:
    """Return the text without the spans, and without a trace of them."""
    return apply_cuts(text, traceless_cuts(text, spans))


def segment_cuts(parts: Parts, spans: Sequence[Sequence[int]]) -> list[list[Cut]]:
    """Return each segment's traceless cuts, for spans of the joined segments."""
    return [
        traceless_cuts(part, [(a - start, b - start) for a, b in spans if start <= a < stop])
        for part, (start, stop) in zip(parts, segment_spans(parts), strict=True)
    ]


def origins_after(length: int, cuts: Iterable[Cut]) -> Array:
    """Return where each character that is left stood in a text of that length; -1 for a filler."""
    origins, stays = np.arange(length), np.ones(length, bool)
    for start, stop, filler in cuts:
        stays[start + len(filler) : stop] = False
        origins[start:stop] = -1
    return origins[stays]
