"""What a heatmap shows, whatever it is drawn on."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from skxai._explanation import Explanation, Phrase
from skxai._text import phrase_bounds
from skxai._utils import quote
from skxai.display import _checks, _prose
from skxai.display._pieces import MARKS, Piece, SegmentBlock, runs_of
from skxai.display._prose import as_differences, readable

Colour = tuple[int, int, int]

# Vermilion, blue and green of Okabe and Ito, which all common kinds of colour blindness tell apart.
# With two classes, `FOR` is for the second and `AGAINST` for the first, whichever is explained.
FOR: Colour = 213, 94, 0
AGAINST: Colour = 0, 114, 178
UNSIGNED: Colour = 0, 158, 115
# Text stays readable on the strongest colour, on a light page and on a dark one.
MAX_OPACITY = 0.72
_N_INTERACTIONS = _N_OUTLINES = 3
_N_STRONGEST = 5
_PART_OF_OUTPUT = r"^(share of|(mean )?relevance for|weight for) the "


@dataclass(frozen=True)
class Heatmap:
    """The text of an explanation in pieces, with its colour scale and the words of its legend."""

    why: Explanation
    source: str = ""  # where the text stands in the user's file
    shared_limit: float | None = None  # the end of a scale that other heatmaps have too
    original: Explanation = field(init=False)  # before percentages are made readable

    def __post_init__(self) -> None:
        if not isinstance(self.why, Explanation):
            raise TypeError(
                f"A heatmap shows one Explanation, but got a {type(self.why).__name__}. Pick one, "
                "as in explanations[0]."
            )
        object.__setattr__(self, "original", self.why)
        object.__setattr__(self, "why", readable(self.why))

    @cached_property
    def blocks(self) -> list[SegmentBlock]:
        """The whole text, in order."""
        return [
            SegmentBlock(name, runs_of(self.why, start, stop))
            for name, start, stop in self.segments
        ]

    @property
    def segments(self) -> list[tuple[str, int, int]]:
        """The heading, start and stop of each block."""
        why, headed = self.why, []
        by_position = position_names(len(why.segments), why.classes, has_spans=why._is_of_spans)
        for (name, start, stop), of_position in zip(why.segments, by_position, strict=True):
            heading = of_position if isinstance(name, int) else str(name)
            has_words = ((start <= why.offsets[:, 0]) & (why.offsets[:, 0] < stop)).any()
            if not has_words and why.text[start:stop].strip():
                heading += " (not explained)"
            headed.append((heading, start, stop))
        return headed or [("", 0, len(why.text))]

    @cached_property
    def limit(self) -> float:
        """The score at the end of the colour scale."""
        return self.shared_limit or self._top_score

    @cached_property
    def _top_score(self) -> float:
        return float(np.abs(self.why.scores).max(initial=0))

    @cached_property
    def rivals(self) -> tuple[str, str] | None:
        """With two classes, the one that negative scores speak for, and then the target."""
        why = self.why
        if len(why.classes) != 2 or not why.signed:
            return None
        other, target = why.classes[::-1] if self.is_mirrored else why.classes
        return str(other), str(target)

    @cached_property
    def is_mirrored(self) -> bool:
        """Whether positive scores have the colour `AGAINST`, so that each class keeps its own."""
        why = self.why
        return why.signed and len(why.classes) == 2 and why.target == why.classes[0]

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
        return _prose.method(self.why)

    @cached_property
    def check(self) -> str:
        """What deleting words showed, or nothing if none were deleted."""
        sentences = _checks.deletion_summary(self.why), _checks.disagreement(self.why)
        return " ".join(filter(None, sentences))

    @property
    def strongest(self) -> str:
        """The strongest phrases or words with their scores, for a reader without colours."""
        top = _prose.strongest(self.why)[:_N_STRONGEST]
        top = [pair for pair in top if abs(pair[1]) > self._top_score / 1000]
        if self.rivals is None or not top:
            named = [f"{' '.join(text.split())} {self.number(score)}" for text, score in top]
            return f"Strongest: {', '.join(named) or 'none'}"
        groups = []
        for label, sign in zip(self.rivals[::-1], (1, -1), strict=True):
            named = [f"{' '.join(t.split())} {abs(s):.3g}" for t, s in top if s * sign > 0]
            if named:
                groups.append(f"{', '.join(named)} (for {label})")
        return f"Strongest: {'; '.join(groups)}"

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
        strong = np.abs(scores - sums) > self._top_score * np.diff(spans)[:, 0] / 4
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
    def _poles(self) -> tuple[str, str]:
        """What the left and the right end of a signed colour scale mean."""
        why = self.why
        if self.rivals:
            return f"for {why.classes[0]}", f"for {why.classes[1]}"
        target, against = why.target, why.against
        low, high = ("lowers", "raises") if target is None else ("against", f"for {target}")
        if why._is_of_spans and target is not None:  # the title has their words
            high = f"for {target.label or 'this answer'}"
            against = against and (against.label or "the other")
        return low if against is None else f"for {against}", high

    @property
    def end_words(self) -> tuple[list[str], list[str]]:
        """For each end of the colour scale, the pieces of its label, between which `limit` goes."""
        if not self.why.signed:
            return ["0"], ["", " matters most"]
        left, right = self._poles
        minus, plus = ("", "") if self.rivals else ("-", "+")
        return [f"{left} {minus}", ""], [plus, f" {right}"]

    @property
    def ends(self) -> tuple[str, str]:
        """The labels of the left and the right end of the colour scale."""
        (left, right), size = self.end_words, f"{self.limit:.3g}"
        return size.join(left), size.join(right)

    @property
    def marks(self) -> dict[str, str]:
        """The entries of `MARKS` that occur."""
        kinds = {piece.kind for block in self.blocks for run in block.runs for piece in run.pieces}
        return {kind: meaning for kind, meaning in MARKS.items() if kind in kinds}

    def number(self, score: float) -> str:
        """Write a score."""
        sign = "+" if self.why.signed else ""
        return f"{score:{sign}.3g}" if score else "0"

    def tooltip(self, piece: Piece) -> str:
        """Give a word's score and its mark."""
        score = piece.score
        text = self.number(score)
        if self.rivals and score:
            text = f"{abs(score):.3g} for {self.rivals[score > 0]}"
        return text if piece.kind == "word" else f"{text} ({MARKS[piece.kind]})"

    def colour(self, score: float) -> Colour:
        """Return the hue of a score."""
        if not self.why.signed:
            return UNSIGNED
        return FOR if (score >= 0) != self.is_mirrored else AGAINST

    def opacity(self, score: float) -> float:
        """Return the strength of a score's colour, which is linear in the score."""
        return MAX_OPACITY * min(abs(score) / self.limit, 1) if self.limit else 0.0

    def on_white(self, score: float) -> Colour:
        """Return a score's colour for a surface that cannot blend."""
        opacity = self.opacity(score)
        red, green, blue = (round(255 - opacity * (255 - part)) for part in self.colour(score))
        return red, green, blue

    def scale(self, n_steps: int) -> list[float]:
        """Return evenly spaced scores from the left end of the colour scale to the right."""
        lowest = -self.limit if self.why.signed else 0
        scores = np.linspace(lowest, self.limit, n_steps).tolist()
        return scores[::-1] if self.is_mirrored else scores

    def is_outlined(self, phrase: Phrase | None) -> bool:
        """Tell whether a phrase is among the strongest few. Outlining all would mark every word."""
        return phrase in self.outlined

    @cached_property
    def outlined(self) -> set[Phrase]:
        """The phrases that get an outline."""
        if self.why.is_counterfactual:  # it needs each of its phrases
            return set(self.why.phrases)
        strongest = sorted(self.why.phrases, key=lambda phrase: -abs(phrase.score))[:_N_OUTLINES]
        return {phrase for phrase in strongest if abs(phrase.score) >= 0.1 * self._top_score}


def on_one_scale(explanations: Iterable[Explanation]) -> list[Heatmap]:
    """Return heatmaps in which equal scores have equal colours."""
    shown = [Heatmap(why).why for why in explanations]
    if len(_units(shown)) > 1:
        shown = list(map(as_differences, shown))
    if len(units := _units(shown)) > 1:
        raise ValueError(f"Heatmaps that share a scale need one unit, but these have {units}.")
    limit = max((Heatmap(why).limit for why in shown), default=0)
    return [Heatmap(why, shared_limit=limit) for why in shown]


def heatmap_among(why: Explanation, others: Iterable[Explanation] | None) -> Heatmap:
    """Return a heatmap whose scale also covers the `others`, if there are any."""
    if others is None:
        return Heatmap(why)
    return on_one_scale([why, *([others] if isinstance(others, Explanation) else others)])[0]


def _units(explanations: list[Explanation]) -> list[str]:
    """List the outputs that are explained. Methods differ in how they estimate a word's part."""
    units = {why.unit for why in explanations if why.scores.any()}
    return sorted({re.sub(_PART_OF_OUTPUT, "effect on the ", unit) for unit in units})


def position_names(n_segments: int, classes: Iterable[Any], *, has_spans: bool) -> list[str]:
    """Name the members of a tuple by what they probably hold."""
    if n_segments != 2:
        return [f"text {place + 1}" for place in range(n_segments)]
    if has_spans:
        return ["question", "context"]
    if any("entailment" in str(label).lower() for label in classes):
        return ["premise", "hypothesis"]
    return ["first text", "second text"]


def printable(text: str) -> str:
    """Replace the characters that a terminal would obey, or that a font cannot draw."""
    text = re.sub(r"\r\n?", "\n", text)
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)
