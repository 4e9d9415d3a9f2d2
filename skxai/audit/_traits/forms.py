"""Whether a word or phrase is a part of its sentences, or was added to the text."""

import re
from functools import cached_property

import numpy as np

from skxai._utils import Array
from skxai.audit._thresholds import (
    FEWEST_HOLDERS,
    LIKE_AN_EDGE,
    NEARLY_ALWAYS,
    NEIGHBOUR_REPEATS,
    READS_ON,
)
from skxai.audit._traits.base import Trait
from skxai.audit._traits.spans import SpanTrait
from skxai.audit._traits.words import WordIndex

_N_TEXTS = 60  # that are looked at
_BREAK = re.compile(r"[.!?:][^\w\s]*\s|[\n|\[\](){}<>*—。！？]|\s[-–]+\s|--")

_START = "It stands at the start of nearly every text that has it, like a tag"
_END = "It stands at the end of nearly every text that has it, like a sign-off"
_APART = "It recurs word for word, and stands apart from the text around it"
_ANYWHERE = "It recurs word for word, and the text reads on without it"


class Forms:
    """Judges how terms sit in the texts of one index."""

    def __init__(self, index: WordIndex) -> None:
        self.index = index

    def of(self, trait: Trait) -> str:
        """Say why a trait is no part of what its texts say, or return "" if it seems to be."""
        if isinstance(trait, SpanTrait) and trait.words:
            return self._of_term(trait)
        return f"It is {trait.description}"

    def _of_term(self, term: SpanTrait) -> str:
        """Say why a word or phrase looks added to its group's texts; "" if it does not."""
        if len(term.rows_in_group) < FEWEST_HOLDERS:
            return ""
        some = term.rows_in_group[:: -(-len(term.rows_in_group) // _N_TEXTS)]
        positions = term.positions[np.isin(self.index.rows_at(term.positions), some)]
        size = len(term.words)

        def in_nearly_every_text(is_so: Array) -> bool:
            return len(np.unique(self.index.rows_at(positions[is_so]))) >= NEARLY_ALWAYS * len(some)

        before, after = self.index.neighbours(positions, -1), self.index.neighbours(positions, size)
        opens, closes = self._breaks(positions, size)
        is_apart = in_nearly_every_text(self.stands_apart(positions, size))
        for form, outer, inner, side in [(_START, before, after, 0), (_END, after, before, 1)]:
            is_there = (outer < 0) & (inner >= 0)
            if in_nearly_every_text(is_there):
                # The rest has to start with a capital, or end with a mark, as often as texts do.
                following = positions[is_there] + size
                marks = opens[is_there] if side else closes[is_there] | self._are_upper(following)
                is_marked = marks.mean() >= LIKE_AN_EDGE * self._marked_edges[side]
                is_added = is_apart or (is_marked and self._are_edge_words(inner[is_there], side))
                return form if is_added else ""
        if is_apart:
            return _APART
        is_inside = (before >= 0) & (after >= 0)
        reads_on = size > 1 and self._reads_on(before[is_inside], after[is_inside])
        return _ANYWHERE if reads_on else ""

    def stands_apart(self, positions: Array, size: int) -> Array:
        """Mark the occurrences that are a sentence, a line or a tag by themselves."""
        before, after = self.index.neighbours(positions, -1), self.index.neighbours(positions, size)
        # A term that fills its text is that text, unless the document has other segments.
        has_company = (before >= 0) | (after >= 0) | (self.index.n_segments > 1)
        opens, closes = self._breaks(positions, size)
        return opens & closes & has_company

    def _breaks(self, positions: Array, size: int) -> tuple[Array, Array]:
        """Mark the occurrences that start like a sentence, and those that end like one."""
        before, after = self.index.neighbours(positions, -1), self.index.neighbours(positions, size)
        opens = self._is_break_before(positions, before) | self._is_capitalised(positions, size)
        return opens, self._is_break_before(positions + size, after)

    def _is_break_before(self, positions: Array, neighbours: Array) -> Array:
        """Look at the gap before each position, unless there is no neighbour on one side of it."""
        index, is_break = self.index, neighbours < 0
        inner = positions[~is_break]
        gaps = index.text_at[inner], index.offsets[inner - 1, 1], index.offsets[inner, 0]
        is_break[~is_break] = [
            bool(_BREAK.search(index.texts[text], start, stop))
            for text, start, stop in zip(*(column.tolist() for column in gaps), strict=True)
        ]
        return is_break

    def _is_capitalised(self, positions: Array, size: int) -> Array:
        """Mark phrases that start like a sentence. In a name, the last word has a capital too."""
        index = self.index
        starts = index.offsets[positions, 0].tolist()
        lasts = index.offsets[positions + size - 1, 0].tolist()
        texts = [index.texts[text] for text in index.text_at[positions].tolist()]
        places = zip(texts, starts, lasts, strict=True)
        return np.array(
            [
                text[a].isupper() and text[a + 1 : a + 2].islower() and text[b].islower()
                for text, a, b in places
            ],
            bool,
        )

    def _are_upper(self, positions: Array) -> Array:
        texts = self.index.text_at[positions].tolist()
        starts = self.index.offsets[positions, 0].tolist()
        places = zip(texts, starts, strict=True)
        return np.array([self.index.texts[text][start].isupper() for text, start in places], bool)

    @cached_property
    def _marked_edges(self) -> tuple[float, float]:
        """The shares of the texts that start with a capital, and that end with a mark."""
        texts = [text for text in map(str.strip, self.index.texts) if text]
        n_upper = sum(text[0].isupper() for text in texts)
        n_ended = sum(text[-1] in ".!?" for text in texts)
        return n_upper / len(texts), n_ended / len(texts)

    def _are_edge_words(self, codes: Array, side: int) -> bool:
        """Tell whether the texts would start, or end, as others do without the term."""
        rates, usual = self._edge_rates[side]
        return bool(usual) and rates[codes].mean() >= LIKE_AN_EDGE * usual

    @cached_property
    def _edge_rates(self) -> list[tuple[Array, float]]:
        """For the start and the end: how often each word stands there, and the usual figure."""
        index, found = self.index, []
        has_words = np.diff(index.text_starts) > 0
        for edges in (index.text_starts[:-1], index.text_starts[1:] - 1):
            codes = index.codes[edges[has_words]]
            counts = np.bincount(codes, minlength=len(index.vocabulary))
            rates = counts / index.frequencies
            # These rates are leave-one-out. A word that is nearly always at the edge is
            # boilerplate, and does not count.
            others = (counts[codes] - 1) / np.maximum(index.frequencies[codes] - 1, 1)
            others = others[others < NEARLY_ALWAYS]
            found.append((rates, float(others.mean()) if len(others) else 0.0))
        return found

    def _reads_on(self, before: Array, after: Array) -> bool:
        """Tell whether the term stands beside any words, which fit together without it."""
        if len(before) < 2 * FEWEST_HOLDERS:
            return False
        for codes in (before, after):
            counts = np.unique(codes, return_counts=True)[1]
            by_chance = len(codes) * (len(codes) - 1) * self._chance_of_repeat
            if counts @ (counts - 1) > NEIGHBOUR_REPEATS * (by_chance + 1):
                return False
        pairs, usual = self._pairs
        keys = before * len(self.index.vocabulary) + after
        is_familiar = pairs[np.minimum(pairs.searchsorted(keys), len(pairs) - 1)] == keys
        return bool(is_familiar.mean() >= READS_ON * usual)

    @cached_property
    def _chance_of_repeat(self) -> float:
        """How likely two words that are drawn from the texts are to be the same."""
        return float(np.sum((self.index.frequencies / len(self.index.codes)) ** 2))

    @cached_property
    def _pairs(self) -> tuple[Array, float]:
        """The pairs of neighbours, and the share of their occurrences that are not the only one."""
        index = self.index
        firsts = np.flatnonzero(np.diff(index.text_at) == 0)
        firsts = firsts[index.is_original[index.rows_at(firsts)]]
        keys = index.codes[firsts] * len(index.vocabulary) + index.codes[firsts + 1]
        pairs, counts = np.unique(keys, return_counts=True)
        return pairs, float(counts[counts > 1].sum() / len(keys))
