"""What a heatmap shows, whatever it is drawn on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skxai._explanation import Explanation, Phrase
from skxai._utils import quote

Colour = tuple[int, int, int]

# Vermilion, blue and green of Okabe and Ito, which all common kinds of colour blindness tell apart.
FOR: Colour = 213, 94, 0
AGAINST: Colour = 0, 114, 178
UNSIGNED: Colour = 0, 158, 115
# Text stays readable on the strongest colour, on a light page and on a dark one.
MAX_OPACITY = 0.72
_N_INTERACTIONS = 3

# What each kind of piece means, where colour alone would pass it off as irrelevant.
MARKS = {
    "unknown": "unknown to the model",
    "masked": "set aside as unimportant",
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

    @cached_property
    def runs(self) -> list[Run]:
        """The whole text, in order."""
        return list(_runs(self.why))

    @cached_property
    def limit(self) -> float:
        """The score at the end of the colour scale."""
        return float(np.abs(self.why.scores).max(initial=0))

    @property
    def title(self) -> str:
        """The question that the heatmap answers."""
        why = self.why
        if why.target is None:
            return f"Why {why.prediction:.4g}?"
        if why.contrastive:
            other = "the rest" if why.against is None else why.against
            predicted = f" Predicted: {why.prediction}" * (why.target != why.prediction)
            return f"Why {why.target} rather than {other}?{predicted}"
        if why.target == why.prediction:
            return f"Why {why.target}?"
        return f"Why not {why.target}? Predicted: {why.prediction}"

    @property
    def caption(self) -> str:
        """The method, the unit of the scores, and the output that they refer to."""
        why = self.why
        parts = [f"{why.method}: {why.unit}", f"output {why.value:.4g}"]
        if why.residual is not None and abs(why.residual) > 1e-3 * abs(why.value):
            parts.append(f"residual {why.residual:.3g}")
        return " · ".join(filter(None, [*parts, self.source]))

    @cached_property
    def remark(self) -> str:
        """The outcome of a counterfactual, or the words that act together most strongly."""
        why = self.why
        if why.method != "EI" or why.spans is None:
            return why._outcome() or ""
        spans, scores, sums = why._interactions()
        # For each of its words, a quarter of the strongest score.
        strong = np.abs(scores - sums) > self.limit * np.diff(spans)[:, 0] / 4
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
        if self.why.against is not None:
            low = f"for {self.why.against}"
        return f"{low} {self.number(-self.limit)}", f"{self.number(self.limit)} {high}"

    @property
    def marks(self) -> dict[str, str]:
        """The entries of `MARKS` that occur."""
        kinds = {piece.kind for run in self.runs for piece in run.pieces}
        return {kind: meaning for kind, meaning in MARKS.items() if kind in kinds}

    def number(self, score: float) -> str:
        """Write a score."""
        return f"{score:{'+' * self.why.signed}.3g}" if score else "0"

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
        return np.linspace(-self.limit * self.why.signed, self.limit, n_steps).tolist()

    def is_outlined(self, phrase: Phrase | None) -> bool:
        """Tell whether a phrase is strong enough to outline: nearly every word is in one."""
        share = 0.1 if self.why.signed else 0  # a counterfactual needs each of its phrases
        return phrase is not None and abs(phrase.score) >= share * self.limit


def printable(text: str) -> str:
    """Replace the characters that a terminal would obey, or that a font cannot draw."""
    text = re.sub(r"\r\n?", "\n", text)
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


def _runs(why: Explanation) -> Iterator[Run]:
    kinds = np.where(why.unknown, "unknown", "word")
    if why.masked is not None:
        kinds = np.where(why.masked & ~why.unknown, "masked", kinds)
    # Gaps and words alternate, so word i is piece 2 i + 1.
    pieces, position = [], 0
    for (start, stop), kind, score in zip(
        why.offsets.tolist(), kinds.tolist(), why.scores.tolist(), strict=True
    ):
        pieces += [Piece(why.text[position:start], "gap"), Piece(why.text[start:stop], kind, score)]
        position = stop
    pieces.append(Piece(why.text[position:], "unread" if why.truncated else "gap"))

    done = 0
    for phrase in why.phrases:
        yield Run(pieces[done : 2 * phrase.start + 1])
        yield Run(pieces[2 * phrase.start + 1 : (done := 2 * phrase.stop)], phrase)
    yield Run(pieces[done:])
