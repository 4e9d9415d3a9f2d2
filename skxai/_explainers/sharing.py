"""Dividing each phrase's effect fairly among its words, with the rest of the text in place.

Tables of effects are those of `phrases`.
"""

import numpy as np

from skxai._explainers.coalitions import Plan, make_plan
from skxai._explainers.searches import Found, Search
from skxai._explainers.units import Units
from skxai._utils import Array, expand_ranges

# Shapley values are found for this many phrases, if they have this share of the strongest effect.
_N_REFINED, _LEAST_SHARE = 3, 0.1
_N_SUBSETS = 62  # all those of six words; a longer phrase gets a sample
_LONGEST_REFINED = 15


class PhraseSharer:
    """Serves all targets of one document, and runs the model at most once for each subset."""

    def __init__(self, search: Search, units: Units, n_spare: float) -> None:
        """Take the number of copies that may still go through the model."""
        self.search, self.units, self.n_spare = search, units, n_spare
        self._outputs_without: dict[tuple[int, ...], Array] = {}

    def word_scores(self, found: Found) -> Array:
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
        scores[first_words] = _shares_along_the_line(table, inner_spans)[first_words]
        self._refine(found._replace(table=table), scores)
        return scores

    def _completed(self, found: Found, spans: Array) -> Array:
        """Return the table with those of the spans that the search has skipped."""
        missing = spans[np.isnan(found.table[spans[:, 0], np.diff(spans)[:, 0] - 1])]
        if not len(missing):
            return found.table
        table, target = found.table.copy(), found.answer.target
        effects = [
            target.of(outputs[0]) - target.of(outputs[1:])
            for outputs in next(self.search.span_outputs([self.units], [missing]))
        ]
        table[missing[:, 0], np.diff(missing)[:, 0] - 1] = np.concatenate(effects)
        return table

    def _refine(self, found: Found, scores: Array) -> None:
        """Give the strongest phrases their Shapley values, from the subsets that are no spans."""
        plans = self._affordable(_interacting(found))
        subsets = [subset for start, plan in plans for subset in _removed(start, plan)]
        self._measure([subset for subset in subsets if self._is_new(subset)])
        for start, plan in plans:
            length = plan.coalitions.shape[1]
            effects = np.array([self._effect(found, subset) for subset in _removed(start, plan)])
            whole = found.table[start, length - 1 : length]
            shares = plan.solve(-effects[:, None], -whole, np.zeros(1))
            scores[start : start + length] = shares.values[:, 0]

    def _affordable(self, phrases: list[tuple[int, int]]) -> list[tuple[int, Plan]]:
        plans = []
        for start, length in phrases:
            plan = make_plan(length, _N_SUBSETS, np.random.default_rng(0))
            n_new = sum(map(self._is_new, _removed(start, plan)))
            if n_new <= self.n_spare:
                self.n_spare -= n_new
                plans.append((start, plan))
        return plans

    def _is_new(self, subset: tuple[int, ...]) -> bool:
        return not _is_span(subset) and subset not in self._outputs_without

    def _measure(self, subsets: list[tuple[int, ...]]) -> None:
        if not subsets:
            return
        kept = np.ones((len(subsets), self.units.n_units), bool)
        for row, subset in zip(kept, subsets, strict=True):
            row[list(subset)] = False
        search = self.search
        outputs = search.adapter.subset_outputs(self.units.document, kept, search.response)
        self._outputs_without.update(zip(subsets, outputs, strict=True))

    def _effect(self, found: Found, subset: tuple[int, ...]) -> float:
        if _is_span(subset):
            return found.table[subset[0], len(subset) - 1]
        return found.answer.value - float(found.answer.target.of(self._outputs_without[subset]))


def _shares_along_the_line(table: Array, spans: Array) -> Array:
    """Share equally among each span's words what it has beyond the spans inside it.

    That is Myerson's value on a line. It equals Shapley's for two words, and where words add up.
    """

    def effects(starts: Array, stops: Array) -> Array:
        is_empty = stops <= starts
        return np.where(is_empty, 0, table[starts * ~is_empty, (stops - starts - 1) * ~is_empty])

    starts, stops = spans.T
    own = effects(starts, stops) - effects(starts + 1, stops) - effects(starts, stops - 1)
    own = (own + effects(starts + 1, stops - 1)) / (stops - starts)
    size = len(table) + 1
    return np.cumsum(np.bincount(starts, own, size) - np.bincount(stops, own, size))


def _interacting(found: Found) -> list[tuple[int, int]]:
    """List the start and length of the strongest phrases for which the line is no fair guide."""
    effects = found.table[found.starts, found.lengths - 1]
    sizes = np.abs(effects)
    word_sums = np.r_[0, np.cumsum(found.table[:, 0])]
    interactions = effects - (word_sums[found.starts + found.lengths] - word_sums[found.starts])
    is_wanted = (found.lengths > 2) & (found.lengths <= _LONGEST_REFINED)
    is_wanted &= (sizes >= _LEAST_SHARE * sizes.max()) & (np.abs(interactions) > 0.05 * sizes)
    wanted = np.flatnonzero(is_wanted)
    # Effects that differ by rounding alone are a tie, which the leftmost wins.
    order = np.argsort(-np.round(sizes[wanted] / sizes.max(), 4), kind="stable")
    best = wanted[order[:_N_REFINED]]
    return list(zip(found.starts[best].tolist(), found.lengths[best].tolist(), strict=True))


def _removed(start: int, plan: Plan) -> list[tuple[int, ...]]:
    """List the units that each coalition of a phrase's words leaves out."""
    return [
        tuple(start + place for place, is_kept in enumerate(row) if not is_kept)
        for row in plan.coalitions.tolist()
    ]


def _is_span(subset: tuple[int, ...]) -> bool:
    return subset[-1] - subset[0] + 1 == len(subset)
