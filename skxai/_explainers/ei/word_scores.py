"""Dividing each phrase's effect fairly among its words, with the rest of the text in place.

Tables of effects are described in `phrases`.
"""

import numpy as np

from skxai._adapters import Masks
from skxai._explainers.ei.search import PhraseEffects, SpanSearch, effects_on
from skxai._explainers.scores import highest_first
from skxai._explainers.shapley import Design, make_design
from skxai._explainers.units import Units
from skxai._utils import Array, expand_ranges, span_sums

# Exact Shapley values are computed for the strongest few phrases, unless their effect is below a
# share of the largest.
_N_REFINED, _LEAST_SHARE = 3, 0.1
_N_SUBSETS = 62  # enough for all subsets of six words; those of a longer phrase are sampled
_LONGEST_REFINED = 15


class WordScorer:
    """Serves all targets of one document, and runs the model at most once for each subset."""

    def __init__(self, search: SpanSearch, units: Units, spare_passes: float) -> None:
        """Take the number of passes that the budget still allows."""
        self.search, self.units, self.spare_passes = search, units, spare_passes
        self._outputs_without: dict[tuple[int, ...], Array] = {}

    def word_scores(self, found: PhraseEffects) -> Array:
        """Return a score for each unit. Those of a phrase add up to its effect."""
        scores = np.zeros(len(found.table))
        scores[found.starts] = found.table[found.starts, found.lengths - 1]
        is_long = found.lengths > 1
        if not is_long.any():
            return scores
        starts, lengths = found.starts[is_long], found.lengths[is_long]
        word_to_span, first_words = expand_ranges(starts, starts + lengths)
        firsts, stops = expand_ranges(first_words + 1, (starts + lengths)[word_to_span] + 1)
        inner_spans = np.column_stack([first_words[firsts], stops])
        table = self._completed(found, inner_spans)
        scores[first_words] = _myerson_values(table, inner_spans)[first_words]
        self._refine(found._replace(table=table), scores)
        return scores

    def _completed(self, found: PhraseEffects, spans: Array) -> Array:
        """Return the table, with the effects of any of these spans that the search skipped."""
        missing = spans[np.isnan(found.table[spans[:, 0], np.diff(spans)[:, 0] - 1])]
        if not len(missing):
            return found.table
        table, blocks = found.table.copy(), next(self.search.span_outputs([self.units], [missing]))
        effects = [effects_on(found.answer, outputs) for outputs in blocks]
        table[missing[:, 0], np.diff(missing)[:, 0] - 1] = np.concatenate(effects)
        return table

    def _refine(self, found: PhraseEffects, scores: Array) -> None:
        """Give the strongest phrases their Shapley values, which need subsets with gaps too."""
        designs = self._affordable(_interacting(found))
        subsets = [subset for start, design in designs for subset in _removed(start, design)]
        self._measure([subset for subset in subsets if self._is_new(subset)])
        for start, design in designs:
            length = design.coalitions.shape[1]
            effects = np.array([self._effect(found, subset) for subset in _removed(start, design)])
            whole = found.table[start, length - 1 : length]
            shares = design.solve(-effects[:, None], -whole, np.zeros(1))
            scores[start : start + length] = shares.values[:, 0]

    def _affordable(self, phrases: list[tuple[int, int]]) -> list[tuple[int, Design]]:
        designs = []
        for start, length in phrases:
            design = make_design(length, _N_SUBSETS, np.random.default_rng(0))
            n_new = sum(map(self._is_new, _removed(start, design)))
            if n_new <= self.spare_passes:
                self.spare_passes -= n_new
                designs.append((start, design))
        return designs

    def _is_new(self, subset: tuple[int, ...]) -> bool:
        return not _is_span(subset) and subset not in self._outputs_without

    def _measure(self, subsets: list[tuple[int, ...]]) -> None:
        if not subsets:
            return
        excluded = np.zeros((len(subsets), self.units.document.n_words), bool)
        for row, subset in zip(excluded, subsets, strict=True):
            row[list(subset)] = True
        masks = Masks(self.units.document, excluded)
        [outputs] = self.search.adapter.masked_outputs([masks], self.search.response)
        self._outputs_without.update(zip(subsets, outputs, strict=True))

    def _effect(self, found: PhraseEffects, subset: tuple[int, ...]) -> float:
        if _is_span(subset):
            return found.table[subset[0], len(subset) - 1]
        return found.answer.value - float(found.answer.target.of(self._outputs_without[subset]))


def _myerson_values(table: Array, spans: Array) -> Array:
    """Return Myerson values on a path graph, which need the effects of spans only.

    Each span's effect beyond that of the spans inside it is divided equally among its words. The
    result equals the Shapley values for two words, and wherever effects are additive.
    """

    def effects(starts: Array, stops: Array) -> Array:
        is_empty = stops <= starts
        return np.where(is_empty, 0, table[starts * ~is_empty, (stops - starts - 1) * ~is_empty])

    starts, stops = spans.T
    dividends = effects(starts, stops) - effects(starts + 1, stops) - effects(starts, stops - 1)
    dividends = (dividends + effects(starts + 1, stops - 1)) / (stops - starts)
    size = len(table) + 1
    return np.cumsum(np.bincount(starts, dividends, size) - np.bincount(stops, dividends, size))


def _interacting(found: PhraseEffects) -> list[tuple[int, int]]:
    """List the start and length of the strongest phrases whose words interact."""
    effects = found.table[found.starts, found.lengths - 1]
    sizes = np.abs(effects)
    spans = np.column_stack([found.starts, found.starts + found.lengths])
    interactions = effects - span_sums(found.table[:, 0], spans)
    is_wanted = (found.lengths > 2) & (found.lengths <= _LONGEST_REFINED)
    is_wanted &= (sizes >= _LEAST_SHARE * sizes.max()) & (np.abs(interactions) > 0.05 * sizes)
    order = highest_first(sizes)
    best = order[is_wanted[order]][:_N_REFINED]
    return list(zip(found.starts[best].tolist(), found.lengths[best].tolist(), strict=True))


def _removed(start: int, design: Design) -> list[tuple[int, ...]]:
    """List the units that each coalition of a phrase's words leaves out."""
    return [
        tuple(start + place for place, is_kept in enumerate(row) if not is_kept)
        for row in design.coalitions.tolist()
    ]


def _is_span(subset: tuple[int, ...]) -> bool:
    return subset[-1] - subset[0] + 1 == len(subset)
