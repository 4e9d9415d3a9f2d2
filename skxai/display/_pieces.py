"""A heatmap's text in pieces: its words with their scores and marks, and the gaps between them."""

from typing import NamedTuple

import numpy as np

from skxai._explanation import Explanation, Phrase
from skxai._tasks import Span
from skxai._utils import Array
from skxai.display import _checks

# The legend's entries for pieces that would look irrelevant by their colour alone.
MARKS = {
    "unknown": "unknown to the model",
    "masked": "set aside as unimportant",
    "removed": "without these, the prediction changes",
    "flips": "deleting it changes the answer",
    "explained": "the span that is explained",
    "unread": "not read by the model",
}


class Piece(NamedTuple):
    """A stretch of the original text."""

    text: str
    kind: str  # "word", "gap", or a key of `MARKS`
    score: float = 0.0


class Run(NamedTuple):
    """Consecutive pieces that are one phrase, or lie outside all phrases."""

    pieces: list[Piece]
    phrase: Phrase | None = None


class SegmentBlock(NamedTuple):
    """A segment under its name, or a whole single text."""

    name: str  # empty for a single text
    runs: list[Run]


def _is_in_target(why: Explanation) -> Array:
    """Mark the words of an entity or of an extracted answer, which lies in the last segment."""
    if not isinstance(why.target, Span) or isinstance(why.prediction, str):
        return np.zeros(len(why.scores), bool)
    starts, stops = (why.offsets - (why.segments[-1][1] if why.segments else 0)).T
    return (starts < why.target.stop) & (stops > why.target.start)


def word_kinds(why: Explanation) -> Array:
    """Return "word", or a key of `MARKS`, for each word."""
    kinds = np.where(why.unknown, "unknown", "word").astype(object)
    if why.masked is not None:
        kinds[why.masked & ~why.unknown] = "masked"
    for deletion in _checks.flips(why):
        kinds[deletion.start : deletion.stop] = "flips"
    kinds[_is_in_target(why)] = "explained"
    for phrase in why.phrases if why.is_counterfactual else ():
        kinds[phrase.start : phrase.stop] = "removed"
    return kinds


def runs_of(why: Explanation, start: int, stop: int) -> list[Run]:
    """Divide the characters [start, stop), which hold whole words and whole phrases."""
    kinds = word_kinds(why)
    first, after = np.searchsorted(why.offsets[:, 0], [start, stop]).tolist()
    offsets, scores = why.offsets[first:after].tolist(), why.scores[first:after].tolist()

    def gap(gap_start: int, gap_stop: int) -> Piece:
        is_unread = any(low <= gap_start and gap_stop <= high for low, high in why.unread)
        return Piece(why.text[gap_start:gap_stop], "unread" if is_unread else "gap")

    # Gaps and words alternate, so the block's word i is piece 2 i + 1.
    pieces, position = [], start
    for (word_start, word_stop), kind, score in zip(
        offsets, kinds[first:after].tolist(), scores, strict=True
    ):
        pieces += [gap(position, word_start), Piece(why.text[word_start:word_stop], kind, score)]
        position = word_stop
    pieces.append(gap(position, stop))

    runs, done = [], 0
    for phrase in why.phrases:
        if first <= phrase.start < after:
            opening, closing = 2 * (phrase.start - first) + 1, 2 * (phrase.stop - first)
            runs += [Run(pieces[done:opening]), Run(pieces[opening:closing], phrase)]
            done = closing
    return [*runs, Run(pieces[done:])]
