"""What a heatmap shows, whatever it is drawn on."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skxai._explanation import Explanation, Phrase
from skxai._tasks import Span
from skxai._text import phrase_bounds
from skxai._utils import Array, quote
from skxai.display import _prose
from skxai.display._prose import readable

Colour = tuple[int, int, int]

# Vermilion, blue and green of Okabe and Ito, which all common kinds of colour blindness tell apart.
FOR: Colour = 213, 94, 0
AGAINST: Colour = 0, 114, 178
UNSIGNED: Colour = 0, 158, 115
# Text stays readable on the strongest colour, on a light page and on a dark one.
MAX_OPACITY = 0.72
_N_INTERACTIONS = _N_OUTLINES = 3

# The legend's entries for pieces that would look irrelevant by their colour alone.
MARKS = {
    "unknown": "unknown to the model",
    "masked": "set aside as unimportant",
    "removed": "without these, the prediction changes",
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


@dataclass(frozen=True)
class Heatmap:
    """The text of an explanation in pieces, with its colour scale and the words of its legend."""

    why: Explanation
    source: str = ""  # where the text stands in the user's file

    def __post_init__(self) -> None:
        if not isinstance(self.why, Explanation):
            raise TypeError(
                f"A heatmap shows one Explanation, but got a {type(self.why).__name__}. Pick one, "
                "as in explanations[0]."
            )
        object.__setattr__(self, "why", readable(self.why))

    @cached_property
    def blocks(self) -> list[SegmentBlock]:
        """The whole text, in order."""
        return [
            SegmentBlock(name, _runs(self.why, start, stop)) for name, start, stop in self.segments
        ]

    @property
    def segments(self) -> list[tuple[str, int, int]]:
        """The heading, start and stop of each block."""
        why, headed = self.why, []
        for name, start, stop in why.segments:
            heading = f"segment {name}" if isinstance(name, int) else str(name)
            if isinstance(name, int) and why._is_of_spans:
                heading = ("question", "context")[name]
            has_words = ((start <= why.offsets[:, 0]) & (why.offsets[:, 0] < stop)).any()
            if not has_words and why.text[start:stop].strip():
                heading += " (not explained)"
            headed.append((heading, start, stop))
        return headed or [("", 0, len(why.text))]

    @cached_property
    def limit(self) -> float:
        """The score at the end of the colour scale."""
        return float(np.abs(self.why.scores).max(initial=0))

    @property
    def title(self) -> str:
        """The question that the heatmap answers."""
        return _prose.question(self.why)

    @property
    def verdict(self) -> str:
        """What the model predicts, and how confidently."""
        return _prose.verdict(self.why)

    @property
    def caption(self) -> str:
        """The method, the unit of the scores, and the output that they refer to."""
        why = self.why
        parts = [f"{why.method}: {why.unit}", f"output {why.value:.4g}"] if why.method else []
        return " · ".join(filter(None, [*parts, self.source]))

    @cached_property
    def remark(self) -> str:
        """Any caveat, and what the colours do not show."""
        why = self.why
        remarks = [why.note, _prose.unexplained(why), _prose.outcome(why), self._acting_together()]
        return " ".join(filter(None, remarks))

    def _acting_together(self) -> str:
        why = self.why
        if not why._has_word_effects():
            return ""
        spans, scores, sums = why._interactions()
        # An interaction is strong if, per word, it exceeds a quarter of the strongest score.
        strong = np.abs(scores - sums) > self.limit * np.diff(spans)[:, 0] / 4
        if strong.any():
            ends = phrase_bounds(why.text, why.offsets)
            strong &= np.diff(np.searchsorted(ends, spans - [0, 1], "right"))[:, 0] == 0
        listed: list[str] = []
        taken = np.zeros(len(why.scores), bool)
        for index in np.flatnonzero(strong).tolist():
            start, stop = spans[index]
            if len(listed) < _N_INTERACTIONS and not taken[start:stop].any():
                taken[start:stop] = True
                together, apart = self.number(scores[index]), self.number(sums[index])
                listed.append(f"{quote(why._excerpt(start, stop))} {together} (its words {apart})")
        return f"Acting together: {', '.join(listed)}" if listed else ""

    @property
    def ends(self) -> tuple[str, str]:
        """The labels of the low and the high end of the colour scale."""
        if not self.why.signed:
            return "0", f"{self.limit:.3g} matters most"
        target = self.why.target
        low, high = ("lowers", "raises") if target is None else ("against", f"for {target}")
        against = self.why.against
        if self.why._is_of_spans and target is not None:  # the title has their words
            high = f"for {target.label or 'this answer'}"
            against = against and (against.label or "the other")
        if against is not None:
            low = f"for {against}"
        return f"{low} {self.number(-self.limit)}", f"{self.number(self.limit)} {high}"

    @property
    def marks(self) -> dict[str, str]:
        """The entries of `MARKS` that occur."""
        kinds = {piece.kind for block in self.blocks for run in block.runs for piece in run.pieces}
        return {kind: meaning for kind, meaning in MARKS.items() if kind in kinds}

    def number(self, score: float) -> str:
        """Write a score."""
        sign = "+" if self.why.signed else ""
        return f"{score:{sign}.3g}" if score else "0"

    def colour(self, score: float) -> Colour:
        """Return the hue of a score."""
        return UNSIGNED if not self.why.signed else FOR if score >= 0 else AGAINST

    def opacity(self, score: float) -> float:
        """Return the strength of a score's colour, which is linear in the score."""
        return MAX_OPACITY * min(abs(score) / self.limit, 1) if self.limit else 0.0

    def on_white(self, score: float) -> Colour:
        """Return a score's colour for a surface that cannot blend."""
        opacity = self.opacity(score)
        red, green, blue = (round(255 - opacity * (255 - part)) for part in self.colour(score))
        return red, green, blue

    def scale(self, n_steps: int) -> list[float]:
        """Return evenly spaced scores from one end of the colour scale to the other."""
        lowest = -self.limit if self.why.signed else 0
        return np.linspace(lowest, self.limit, n_steps).tolist()

    def is_outlined(self, phrase: Phrase | None) -> bool:
        """Tell whether a phrase is among the strongest few. Outlining all would mark every word."""
        return phrase in self.outlined

    @cached_property
    def outlined(self) -> set[Phrase]:
        """The phrases that get an outline."""
        if self.why.is_counterfactual:  # it needs each of its phrases
            return set(self.why.phrases)
        strongest = sorted(self.why.phrases, key=lambda phrase: -abs(phrase.score))[:_N_OUTLINES]
        return {phrase for phrase in strongest if abs(phrase.score) >= 0.1 * self.limit}


def printable(text: str) -> str:
    """Replace the characters that a terminal would obey, or that a font cannot draw."""
    text = re.sub(r"\r\n?", "\n", text)
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def _is_in_target(why: Explanation) -> Array:
    """Mark the words of an entity or of an extracted answer, which lies in the last segment."""
    if not isinstance(why.target, Span) or isinstance(why.prediction, str):
        return np.zeros(len(why.scores), bool)
    starts, stops = (why.offsets - (why.segments[-1][1] if why.segments else 0)).T
    return (starts < why.target.stop) & (stops > why.target.start)


def _runs(why: Explanation, start: int, stop: int) -> list[Run]:
    """Divide the characters [start, stop), which hold whole words and whole phrases."""
    kinds = np.where(why.unknown, "unknown", "word")
    if why.masked is not None:
        kinds = np.where(why.masked & ~why.unknown, "masked", kinds)
    kinds = np.where(_is_in_target(why), "explained", kinds)
    for phrase in why.phrases if why.is_counterfactual else ():
        kinds[phrase.start : phrase.stop] = "removed"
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
