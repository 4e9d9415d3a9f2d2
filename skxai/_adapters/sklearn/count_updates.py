"""How the counts of a vectorizer's terms change when tokens are cut out of a document."""

from collections.abc import Iterator
from itertools import chain, compress
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.ndimage import maximum_filter1d

from skxai._adapters.sklearn.vectorizers import VectorizerView, ngrams
from skxai._text import chunk_spans
from skxai._utils import Array, deduplicate, expand_ranges


class CountUpdates(NamedTuple):
    """A document's term counts, and how each mask changes them."""

    columns: Array  # (n_terms,); the vectorizer's columns that occur under any mask
    counts: Array  # (n_terms,)
    changes: sparse.csr_matrix  # (n_masks, n_terms)


class Occurrences(NamedTuple):
    """Terms that are gained or lost under some masks, with one entry for each occurrence."""

    masks: Array
    places: Array  # among the counter's columns; -1 for a term that the vectorizer lacks
    amounts: Array


class TermCounter:
    """One document's terms. A subclass says which terms a cut removes, and which it creates."""

    def __init__(self, source: VectorizerView, terms: list[str]) -> None:
        self.source = source
        found, self.signs = self._look_up(terms)
        self.columns, places = np.unique(np.r_[-1, found], return_inverse=True)
        self.columns, self.places = self.columns[1:], places[1:] - 1
        self.counts = np.bincount(places[1:], self.signs, len(self.columns) + 1)[1:]

    def terms_in(self, cuts: Array) -> Array:
        """Estimate how many occurrences each cut changes."""
        raise NotImplementedError

    def without_spans(self, cuts: Array) -> CountUpdates:
        """Cut out the tokens [start, stop) of each row."""
        raise NotImplementedError

    def of_subsets(self, has_token: Array) -> CountUpdates:
        """Keep the tokens that are marked in (n_masks, n_tokens)."""
        raise NotImplementedError

    def _look_up(self, terms: list[str]) -> tuple[Array, Array]:
        if not self.source.is_hashed:
            return self.source.look_up(terms)
        distinct, inverse = deduplicate(terms)
        columns, signs = self.source.look_up(distinct)
        if self.source.vectorizer.binary:  # it marks a column even where signs cancel
            signs = np.abs(signs)
        return columns[inverse], signs[inverse]

    def _with_new(self, terms: list[str]) -> tuple[Array, Array, Array]:
        """Extend the columns by these terms. Also return each term's place there, and its sign."""
        found, signs = self._look_up(terms)
        places = self.columns.searchsorted(found)
        is_old = np.append(self.columns, -2)[places] == found
        is_new = ~is_old & (found >= 0)
        added, new_places = np.unique(found[is_new], return_inverse=True)
        places[~is_old] = -1
        places[is_new] = len(self.columns) + new_places
        return np.concatenate([self.columns, added]), places, signs

    def _gather(self, n_masks: int, columns: Array, parts: list[Occurrences]) -> CountUpdates:
        masks, places, amounts = map(np.concatenate, zip(*parts, strict=True))
        known = places >= 0
        # Building the matrix sums the changes to a term that occurs more than once.
        entries = amounts[known], (masks[known], places[known])
        return self._updates(columns, sparse.csr_matrix(entries, (n_masks, len(columns))))

    def _updates(self, columns: Array, changes: sparse.csr_matrix) -> CountUpdates:
        """Add the whole document's counts, which are 0 for the terms that only a mask creates."""
        counts = np.append(self.counts, np.zeros(len(columns) - len(self.counts)))
        return CountUpdates(columns, counts, changes)


class NgramCounter(TermCounter):
    """N-grams of words. Those that touch a cut are lost, and others form across it."""

    joiner = " "

    def __init__(self, source: VectorizerView, units: list[str]) -> None:
        low, high = (1, 1) if source.kind == "custom" else source.vectorizer.ngram_range
        self.units, self.sizes = units, range(low, high + 1)
        by_size = [self._ngrams(size) for size in self.sizes]
        self._firsts = np.cumsum([0, *map(len, by_size)]).tolist()  # of each size, among all
        super().__init__(source, list(chain.from_iterable(by_size)))

    def _ngrams(self, size: int) -> list[str]:
        return ngrams(self.units, size)

    def terms_in(self, cuts: Array) -> Array:
        """Count the n-grams that touch each cut."""
        return (cuts[:, 1] - cuts[:, 0] + self.sizes[-1]) * len(self.sizes)

    def without_spans(self, cuts: Array) -> CountUpdates:
        """Cut out the tokens [start, stop) of each row."""
        starts, stops = cuts.T
        parts, is_cut = [], starts < stops
        for size, first, after in zip(self.sizes, self._firsts, self._firsts[1:], strict=False):
            last = np.where(is_cut, np.minimum(stops, after - first), 0)
            masks, lost = expand_ranges(first + np.maximum(starts - size + 1, 0), first + last)
            parts.append(Occurrences(masks, self.places[lost], -self.signs[lost]))
        formed = list(self._formed(cuts, np.flatnonzero(is_cut)))
        if not formed:
            return self._gather(len(cuts), self.columns, parts)
        columns, places, signs = self._with_new([term for _, terms in formed for term in terms])
        parts.append(Occurrences(np.concatenate([rows for rows, _ in formed]), places, signs))
        return self._gather(len(cuts), columns, parts)

    def _formed(self, cuts: Array, masks: Array) -> Iterator[tuple[Array, list[str]]]:
        """Yield masks, and for each an n-gram that forms across its gap."""
        units, (starts, stops) = self.units, cuts[masks].T
        for size in self.sizes:
            for left in range(1, size):
                right = size - left
                fits = (starts >= left) & (stops + right <= len(units))
                gaps = zip(starts[fits].tolist(), stops[fits].tolist(), strict=True)
                yield (
                    masks[fits],
                    [" ".join(units[a - left : a] + units[b : b + right]) for a, b in gaps],
                )

    def of_subsets(self, has_token: Array) -> CountUpdates:
        """Keep the tokens that are marked in (n_masks, n_tokens)."""
        return self._of_subsets(self.units, has_token, np.ones(len(self.units), bool))

    def _of_subsets(self, units: list[str], has_unit: Array, whole: Array) -> CountUpdates:
        # Only n-grams near a unit that varies can change. With characters, some units are absent.
        reach = self.sizes[-1] * (1 if whole.all() else 2)
        is_near = maximum_filter1d((has_unit != whole).any(axis=0), 2 * reach - 1)
        near_units = list(compress(units, is_near))
        # The last row is the whole document. Subtracting it cancels the false n-grams that arise
        # from skipping the units in between.
        rows, positions = np.nonzero(np.vstack([has_unit[:, is_near], whole[is_near]]))
        terms: list[str] = []
        all_rows, all_codes = [], []
        for size, spelled, firsts, codes in self._ngrams_at(near_units, rows, positions):
            if size in self.sizes:
                all_rows.append(rows[firsts])
                all_codes.append(len(terms) + codes)
                terms += spelled
        columns, places, signs = self._with_new(terms)
        codes, used = np.concatenate(all_codes), np.unique(np.r_[-1, places])
        shape = len(has_unit) + 1, len(used)
        cells = np.concatenate(all_rows) * len(used) + used.searchsorted(places)[codes]
        table = np.bincount(cells, signs[codes], shape[0] * shape[1]).reshape(shape)[:, 1:]
        differences = table[:-1] - table[-1]
        masks, terms_used = np.nonzero(differences)
        ends = np.searchsorted(masks, np.arange(len(has_unit) + 1))
        layout = differences[masks, terms_used], used[1:][terms_used], ends
        return self._updates(columns, sparse.csr_matrix(layout, (len(has_unit), len(columns))))

    def _ngrams_at(
        self, units: list[str], rows: Array, positions: Array
    ) -> Iterator[tuple[int, list[str], Array, Array]]:
        """Yield each size with its distinct n-grams, where each occurrence starts, and its code."""
        spelled, unit_codes = deduplicate(units)
        names, at = spelled, np.array(unit_codes, np.int64)[positions]
        firsts, codes = np.arange(len(positions)), at
        yield 1, spelled, firsts, codes
        for size in range(2, self.sizes[-1] + 1):
            lasts = np.minimum(firsts + size - 1, len(positions) - 1)
            fits = (lasts == firsts + size - 1) & (rows[lasts] == rows[firsts])
            firsts = firsts[fits]
            distinct, codes = np.unique(
                codes[fits] * len(names) + at[lasts[fits]], return_inverse=True
            )
            heads, tails = (part.tolist() for part in np.divmod(distinct, max(len(names), 1)))
            spelled = [
                spelled[a] + self.joiner + names[b] for a, b in zip(heads, tails, strict=True)
            ]
            yield size, spelled, firsts, codes


class CharacterCounter(NgramCounter):
    """N-grams of characters across words. A cut leaves one space for the white space around it."""

    joiner = ""

    def __init__(self, source: VectorizerView, text: str) -> None:
        self.text = source.with_single_spaces(text)
        self.chunks = chunk_spans(self.text)
        super().__init__(source, list(self.text))

    def _ngrams(self, size: int) -> list[str]:
        return [self.text[start : start + size] for start in range(len(self.text) - size + 1)]

    def _in_characters(self, cuts: Array) -> Array:
        starts = np.r_[0, self.chunks[:, 1]][cuts[:, 0]]
        stops = np.r_[self.chunks[:, 0], len(self.text)][cuts[:, 1]]
        return np.c_[starts, np.where(cuts[:, 0] < cuts[:, 1], stops, starts)]

    def terms_in(self, cuts: Array) -> Array:
        """Count the n-grams that touch each cut."""
        return super().terms_in(self._in_characters(cuts))

    def without_spans(self, cuts: Array) -> CountUpdates:
        """Cut out the chunks [start, stop) of each row."""
        return super().without_spans(self._in_characters(cuts))

    def _formed(self, cuts: Array, masks: Array) -> Iterator[tuple[Array, list[str]]]:
        text, (starts, stops) = self.text, cuts[masks].T
        for size in self.sizes:
            for left in range(size):
                right = size - 1 - left
                fits = (starts >= left) & (stops + right <= len(text))
                gaps = zip(starts[fits].tolist(), stops[fits].tolist(), strict=True)
                yield masks[fits], [f"{text[a - left : a]} {text[b : b + right]}" for a, b in gaps]

    def of_subsets(self, has_token: Array) -> CountUpdates:
        """Keep the marked chunks. An extra space before each counts only if a cut starts there."""
        kept = np.pad(has_token, [(0, 0), (1, 1)], constant_values=True)
        is_cut_start = kept[:, :-2] & ~has_token
        has_gap = kept[:, :-1] & kept[:, 1:]
        edges = np.r_[0, self.chunks.ravel(), len(self.text)]
        pieces = np.repeat(np.arange(len(edges) - 1), np.diff(edges))  # gaps and chunks alternate
        has_piece = np.empty((len(has_token), len(edges) - 1), bool)
        has_piece[:, ::2], has_piece[:, 1::2] = has_gap, has_token
        starts = self.chunks[:, 0]
        has_unit = np.insert(has_piece[:, pieces], starts, is_cut_start, axis=1)
        units = np.insert(np.array(self.units, object), starts, " ").tolist()
        return self._of_subsets(
            units, has_unit, np.insert(np.ones(len(pieces), bool), starts, False)
        )


class ChunkCounter(TermCounter):
    """N-grams of characters within words, which disappear with their word."""

    def __init__(self, source: VectorizerView, tokens: list[str]) -> None:
        distinct, inverse = deduplicate(tokens)
        by_token = list(map(source.character_ngrams, distinct))
        super().__init__(source, list(chain.from_iterable(by_token)))
        term_to_token = np.repeat(np.arange(len(distinct)), list(map(len, by_token)))
        of_distinct = self._gather(
            len(distinct), self.columns, [Occurrences(term_to_token, self.places, self.signs)]
        )
        self.by_token = of_distinct.changes[inverse]
        self.counts = np.asarray(self.by_token.sum(axis=0)).ravel()

    def terms_in(self, cuts: Array) -> Array:
        """Count the n-grams of each cut's tokens."""
        return np.diff(self.by_token.indptr[cuts])[:, 0] + 1

    def without_spans(self, cuts: Array) -> CountUpdates:
        """Cut out the tokens [start, stop) of each row."""
        _, tokens = expand_ranges(*cuts.T)
        layout = np.ones(len(tokens)), tokens, np.r_[0, np.cumsum(cuts[:, 1] - cuts[:, 0])]
        return self._without(sparse.csr_matrix(layout, (len(cuts), self.by_token.shape[0])))

    def of_subsets(self, has_token: Array) -> CountUpdates:
        """Keep the tokens that are marked in (n_masks, n_tokens)."""
        return self._without(sparse.csr_matrix(~has_token, dtype=float))

    def _without(self, is_cut: sparse.csr_matrix) -> CountUpdates:
        return CountUpdates(self.columns, self.counts, -is_cut @ self.by_token)
