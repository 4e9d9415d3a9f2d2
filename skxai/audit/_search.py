"""Spending a budget of edited copies on the terms that a model may lean on.

Many candidates are each cut out of a few documents, and the stronger ones out of some more. The
strongest of each group are then cut out of all theirs, as far as the budget goes, and put into
documents of other groups.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import islice

import numpy as np

from skxai._utils import Array
from skxai.audit._candidates import Candidate, fields_and_families
from skxai.audit._experiments import Experiment, Laboratory
from skxai.audit._forms import Forms
from skxai.audit._ngrams import Ngram, tied_ngrams
from skxai.audit._words import WordIndex

_MIN_DOCUMENTS = 5
_ENOUGH_DOCUMENTS = 15  # a term that fewer test texts hold is looked for in the training texts too
_N_SCREENED, _N_RESCREENED = 4, 24  # documents for each candidate, and for each stronger one
_WIDER = 3  # that many times as many are screened again as are listed
_MOST_CANDIDATES, _CANDIDATES_A_GROUP = 600, 25
_LISTED_OVERALL, _LISTED_A_GROUP, _LISTED_AS_ADDED = 50, 5, 40
_FEWEST_CONFIRMED = 12  # documents for each listed term; a small budget lists fewer terms
_N_PUT_IN, _N_ALONE = 40, 150
# Shares of the budget. What one step leaves goes to the last, which confirms the listed terms.
_FOR_SCREENING, _FOR_RESCREENING, _FOR_PUTTING_IN, _FOR_ALONE = 0.3, 0.2, 0.08, 0.07


class Search:
    """The search in one set of documents."""

    def __init__(self, laboratory: Laboratory, budget: int) -> None:
        self.laboratory, self.budget = laboratory, budget
        self.index = WordIndex(laboratory.probes[0].inputs.parts)
        self.forms = Forms(self.index)
        n_distinct = int(self.index.is_original.sum())
        self.min_documents = int(np.clip(n_distinct // 10, 1, _MIN_DOCUMENTS))
        self.parts = list(fields_and_families(self.index, self.min_documents))
        self.listed: list[Experiment] = []
        self.screened: list[Experiment] = []
        # With two models, what counts is the difference of the first from the second.
        self._weights = (1, -1)[: len(laboratory.probes)]

    def run(self, earlier: "Search | None" = None) -> None:
        """Fill `listed`. After a search in the test texts, take only what they lack."""
        self.screened = self._screen(earlier)
        stronger = self._choose(self._distinct(self.screened, earlier), _WIDER)
        self._screen_again(stronger)
        self.listed = self._choose(sorted(stronger, key=lambda trial: -self._strength(trial)))
        n_elsewhere = self._put_in((earlier or self).laboratory)
        self._keep_alone()
        self._confirm(self.budget - self.laboratory.n_copies - n_elsewhere)
        self._find_surroundings()

    def _screen(self, earlier: "Search | None") -> list[Experiment]:
        n_groups = int(self.laboratory.members.any(axis=0).sum())
        affordable = max(int(_FOR_SCREENING * self.budget) // _N_SCREENED, 1)
        n_wanted = min(affordable, max(_MOST_CANDIDATES, _CANDIDATES_A_GROUP * n_groups))
        parts = [part for part in self.parts if earlier is None or earlier._lacks_part(part)]
        parts = parts[: n_wanted // 4]
        ngrams = tied_ngrams(self.index, self.laboratory.members, self.min_documents)
        if earlier is not None:
            ngrams = (ngram for ngram in ngrams if earlier._lacks(self.index, ngram))
        phrases = [
            Candidate.of(self.index, ngram) for ngram in islice(ngrams, n_wanted - len(parts))
        ]
        experiments = list(map(self.laboratory.plan, [*parts, *phrases]))
        n_each = min(_N_SCREENED, self.budget)
        self.laboratory.cut([(trial.term, trial.inside, n_each) for trial in experiments])
        return experiments

    def _screen_again(self, trials: list[Experiment]) -> None:
        sizes = [min(len(trial.inside.rows), _N_RESCREENED) - trial.n_tested for trial in trials]
        n_more = _fair_limit(np.array(sizes, np.int64), int(_FOR_RESCREENING * self.budget))
        self.laboratory.cut(
            [(trial.term, trial.inside, trial.n_tested + n_more) for trial in trials]
        )

    def _lacks_part(self, part: Candidate) -> bool:
        own = [mine for mine in self.parts if mine.text.lower() == part.text.lower()]
        return self._is_far_rarer(len(own[0].rows) if own else 0, len(part.rows), part.index)

    def _lacks(self, other: WordIndex, ngram: Ngram) -> bool:
        own = self.index.find(other.words_at(ngram.positions[0], ngram.size))
        n_own, n_other = (
            len(np.unique(index.rows_at(positions)))
            for index, positions in [(self.index, own), (other, ngram.positions)]
        )
        return self._is_far_rarer(n_own, n_other, other)

    def _is_far_rarer(self, n_own: int, n_other: int, other: WordIndex) -> bool:
        expected = n_other * self.index.n_documents / other.n_documents
        return n_own < max(_ENOUGH_DOCUMENTS, expected / 3)

    def _strength(self, trial: Experiment, *, is_rough: bool = False) -> float:
        """Return the reliance or, for two models, the size of its change.

        In a few documents the fall is the steadier guide, since a loss depends on each one's lead.
        """
        for weights in (self._weights, (1,)):  # the other model may lack the class
            if is_rough:
                value = trial.discount * trial.mean_fall(weights).value
            else:
                value = trial.reliance(weights).value
            if not np.isnan(value):
                break
        return round(abs(value) if len(weights) > 1 else value, 5)

    def _distinct(self, screened: list[Experiment], earlier: "Search | None") -> list[Experiment]:
        """Keep the strongest of terms that overlap. What was added as a whole stays whole."""
        taken: dict[int | None, set[int]] = defaultdict(set)
        for known in earlier.listed if earlier else ():
            if len(known.term.rows) < _ENOUGH_DOCUMENTS:
                continue
            words = known.term.words
            positions: Array = self.index.find(words)[:, None] + np.arange(len(words))
            taken[known.term.group].update(positions.ravel().tolist())
        ranked = sorted(screened, key=lambda trial: -self._strength(trial, is_rough=True))
        kept = set()
        for trial in sorted(ranked, key=lambda trial: not self._is_added_phrase(trial.term)):
            if trial.term.ngram is not None:
                rows, own = self.index.rows_at(trial.term.ngram.positions), taken[trial.term.group]
                is_inside = np.isin(rows, trial.inside.rows)
                occurrences = trial.term.covered()[is_inside].tolist()
                overlaps = ~np.fromiter(map(own.isdisjoint, occurrences), bool)
                if 2 * len(np.unique(rows[is_inside][overlaps])) > len(trial.inside.rows):
                    continue
                own.update(*occurrences)
            kept.add(trial)
        return [trial for trial in ranked if trial in kept]

    def _is_added_phrase(self, term: Candidate) -> bool:
        form = self.forms.of(term)
        return bool(form) and (form != "anywhere" or len(term.words) > 1)

    def _choose(self, ranked: list[Experiment], width: int = 1) -> list[Experiment]:
        """List the strongest overall, those of each group, and whatever may be a suspect."""
        ranks: dict[Experiment, float] = {}
        seen: Counter[object] = Counter()
        for trial in ranked:
            lists: list[tuple[object, int]] = [("all", _LISTED_OVERALL)]
            if trial.term.ngram is None:
                lists.append(("parts", len(ranked)))
            else:
                lists.append((trial.term.group, _LISTED_A_GROUP))
            if self.forms.of(trial.term) and self._strength(trial) > 0:
                lists.append(("added", _LISTED_AS_ADDED))
            seen.update(name for name, _ in lists)
            ranks[trial] = min(seen[name] / length for name, length in lists)
        listed = sorted((trial for trial in ranked if ranks[trial] <= width), key=ranks.__getitem__)
        return listed[: max(width * self.budget // (3 * _FEWEST_CONFIRMED), 1)]

    def _put_in(self, laboratory: Laboratory) -> int:
        """Put the terms into test texts, and return the copies that another laboratory counted."""
        trials = [trial for trial in self.listed if trial.term.ngram is not None]
        trials.sort(key=lambda trial: (not self.forms.of(trial.term), -trial.mean_fall().value))
        trials = trials[: int(_FOR_PUTTING_IN * self.budget) // _N_PUT_IN]
        before = laboratory.n_copies
        shares = laboratory.put_in([trial.term for trial in trials], _N_PUT_IN)
        for trial, overruled in zip(trials, shares, strict=True):
            trial.overruled = overruled
        return 0 if laboratory is self.laboratory else laboratory.n_copies - before

    def _keep_alone(self) -> None:
        trials = [trial for trial in self.listed if trial.term.ngram is None]
        sizes = np.array([min(len(trial.term.rows), _N_ALONE) for trial in trials], np.int64)
        n_each = _fair_limit(sizes, int(_FOR_ALONE * self.budget))
        for trial in trials if n_each >= _MIN_DOCUMENTS else ():
            trial.alone = self.laboratory.keep_alone(trial, min(n_each, _N_ALONE))

    def _confirm(self, n_copies: int) -> None:
        """Test the listed terms on all their documents, or the common ones on equally many."""
        samples = [
            (trial.term, own) for trial in self.listed for own in (trial.inside, trial.outside)
        ]
        untested = np.array([len(sample.rows) - sample.n_tested for _, sample in samples], np.int64)
        # What may be a suspect gets more than a common word does.
        shares = np.array(
            [4 if term.ngram is None or self.forms.of(term) else 1 for term, _ in samples]
        )
        limits = (shares * _fair_limit(untested, n_copies, shares)).tolist()
        self.laboratory.cut(
            [
                (term, own, own.n_tested + limit)
                for (term, own), limit in zip(samples, limits, strict=True)
            ]
        )

    def _find_surroundings(self) -> None:
        """Note the fields and families within which a word or phrase mostly stands."""
        for part in self.parts:
            is_inside = np.zeros(len(self.index.codes), bool)
            is_inside[part.covered()] = True
            for trial in self.listed:
                if trial.term.ngram is not None and is_inside[trial.term.covered()].mean() >= 0.7:
                    trial.within.append(part)


def _fair_limit(wishes: Array, total: int, shares: Array | int = 1) -> int:
    """Return the highest limit for a share with which the wishes add up to at most `total`."""
    limits = range(int(wishes.max(initial=0)) + 1)
    n_fitting = bisect_right(
        limits, total, key=lambda limit: np.minimum(wishes, shares * limit).sum()
    )
    return max(n_fitting - 1, 0)
