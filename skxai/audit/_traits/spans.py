"""Traits that stand at places in a text: words, phrases, fields, families, marks and shapes."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skxai._text import (
    FAMILIES,
    CharRange,
    Excerpt,
    TermFinder,
    cut_out,
    has_unspaced_script,
    takes_own_marks,
    traceless_cuts,
    with_own_marks,
)
from skxai._utils import Array, quote, shorten
from skxai.audit._thresholds import SECOND_CHOICE
from skxai.audit._traits.base import Trait

_MOST_INSERTED = 20  # occurrences that one text takes from another
_N_SPELLINGS = 25  # occurrences, of which the commonest spelling is shown


@dataclass(eq=False)
class SpanTrait(Trait):
    """A trait with all its occurrences, in the order of the texts."""

    texts: Array  # of each occurrence, among those of the index
    spans: Array  # (n_occurrences, 2), in characters of that text
    positions: Array  # of the first word of each occurrence; empty unless it is a word or phrase
    words: tuple[str, ...] = ()  # of a word or phrase, in lower case

    @property
    def is_collection(self) -> bool:
        """Whether it is a field or a family, whose members may speak for different groups."""
        return self.kind == "field" or self.text in FAMILIES

    @property
    def target(self) -> int | None:
        """The group that it speaks for."""
        return None if self.is_collection else self.association.group

    @cached_property
    def coverage(self) -> float:
        """Its characters in its group's texts, discounted if other texts have it too."""
        is_in_group = np.isin(self.texts // self.index.n_segments, self.rows_in_group)
        n_characters = np.diff(self.spans[is_in_group]).sum()
        is_second_choice = self.is_collection or self.text.startswith(("<starts:", "<ends:"))
        factor = SECOND_CHOICE if is_second_choice else 1
        return float(factor * n_characters * max(self.association.specificity, 0.01))

    @property
    def description(self) -> str:
        """What a trait other than a word or phrase is."""
        if self.words:
            return ""
        if self.kind in ("field", "mark"):
            return "a field" if self.kind == "field" else "a mark, and no word"
        what = "a kind of token" if self.kind == "shape" else FAMILIES[self.text].description
        return f"{what}, such as {quote(shorten(self.spellings.most_common(1)[0][0], 40))}"

    @cached_property
    def spellings(self) -> Counter[str]:
        """How some of its occurrences are written."""
        step = -(-len(self.texts) // _N_SPELLINGS)
        some = zip(self.texts[::step].tolist(), self.spans[::step].tolist(), strict=True)
        return Counter(self.index.texts[text][start:stop] for text, (start, stop) in some)

    @property
    def ranges(self) -> Array:
        """The occurrences, in characters from the start of the first text."""
        return self.spans + self.index.character_starts[self.texts, None]

    def only(self, is_kept: Array) -> "SpanTrait":
        """Return the trait with some of its occurrences."""
        texts = self.texts[is_kept]
        positions = self.positions[is_kept] if self.words else self.positions
        rows = np.unique(texts // self.index.n_segments)
        return replace(self, rows=rows, texts=texts, spans=self.spans[is_kept], positions=positions)

    def take_out(self, row: int, text: str) -> str:
        """Cut it out, as `TermRemover` does."""
        if text != self.text_of(row):  # another model's column, or a text that was edited before
            return self._finder.remove(text)
        return cut_out(text, self.spans_in(row))

    def put_in(self, row: int, text: str) -> str:
        """Copy it from a text of its group, with its marks and spaces, to the same places."""
        donor = int(self.rows_in_group[row % len(self.rows_in_group)])
        source = self.text_of(donor)
        cuts = traceless_cuts(source, self.spans_in(donor))[: 1 if self.words else _MOST_INSERTED]
        for start, stop, _ in reversed(cuts):
            piece = source[start:stop]
            if piece == source and self.index.n_segments > 1:
                return piece  # it fills its column
            if stop == len(source):
                text = _joined(text, piece)
            elif start == 0:
                text = _joined(piece, text)
            else:
                text = _inserted(text, piece, start / len(source))
        return text

    def keep_alone(self, row: int, text: str) -> str:
        """Return nothing but its occurrences in a text."""
        if text != self.text_of(row):
            return ""
        return "\n".join(text[start:stop] for start, stop in self.spans_in(row))

    def excerpt(self, row: int) -> Excerpt:
        """Return its first occurrence in a document, with what surrounds it."""
        first = self.texts.searchsorted(row * self.index.n_segments)
        return Excerpt.of(row, self.index.texts[self.texts[first]], *self.spans[first].tolist())

    def spans_in(self, row: int) -> list[CharRange]:
        """Return where it stands in a document, with the marks that belong to it."""
        number = row * self.index.n_segments + self.segment
        first, after = self.texts.searchsorted([number, number + 1]).tolist()
        text = self.index.texts[number]
        return [self._widened(text, *span) for span in self.spans[first:after].tolist()]

    def _widened(self, text: str, start: int, stop: int) -> CharRange:
        return with_own_marks(text, start, stop) if takes_own_marks(self.text) else (start, stop)

    @cached_property
    def _finder(self) -> TermFinder:
        return TermFinder([self.text])


def _joined(first: str, second: str) -> str:
    """Join two texts, with a space where two words would otherwise become one."""
    seam = first[-1:] + second[:1]
    is_one_word = len(seam) == 2 and seam.isalnum() and not has_unspaced_script(seam)
    return f"{first} {second}" if is_one_word else first + second


def _inserted(text: str, piece: str, share: float) -> str:
    """Insert a piece between two words, after about that share of the text."""
    place = int(share * len(text))
    if has_unspaced_script(text[place : place + 1]):
        return _joined(_joined(text[:place], piece), text[place:])
    place = text.find(" ", place)
    place = len(text) if place < 0 else place
    space = "\n" if "\n" in piece else " "
    return text[:place] + (piece if piece.isspace() else space + piece.strip()) + text[place:]
