"""Spending a budget of edited texts on the traits that a model may rely on.

Many traits are each taken out of a few documents, and the stronger ones out of some more. The
strongest of each group are listed, put into documents of other groups, and taken out of as many of
their own as the budget allows. Those that may be suspects then get the full paired test.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import islice

import numpy as np

from skxai._utils import Array, expand_ranges
from skxai.audit._budget import fair_limit
from skxai.audit._shortcuts.experiments import GROWTH, NEW, Experiment
from skxai.audit._shortcuts.verdicts import Judge, Verdict, names_a_class, names_its_class
from skxai.audit._thresholds import ENOUGH_TEST_TEXTS, FEWEST_HOLDERS, FEWEST_IN_CLASS, SAME_CAUSE
from skxai.audit._traits import Forms, SpanTrait, Trait, TraitTable
from skxai.audit._trials import EditTrial, Runner, control_for

_N_SCREENED, _N_RESCREENED = 4, 24  # documents for each candidate, and for each stronger one
_WIDER = 3  # the second screening takes this many times as many traits as are listed
_MOST_CANDIDATES, _CANDIDATES_PER_GROUP = 600, 25
_LISTED_OVERALL, _LISTED_PER_GROUP, _LISTED_BY_FORM = 50, 5, 40
_EDITS_PER_LISTED = 36  # a small budget lists fewer traits
_N_INSERTIONS, _N_ALONE = 40, 150
_N_PAIRED, _FEWEST_PAIRED = 400, 20  # documents for each trial of the full test
_N_SPARE_TEXTS = 50  # from which a control takes the words that it adds
# Shares of the budget. What the first four steps leave goes to the counts of the listed traits.
_FOR_SCREENING, _FOR_RESCREENING, _FOR_INSERTION, _FOR_ALONE = 0.2, 0.15, 0.08, 0.06
_FOR_TESTS = 0.4


class TraitSearch:
    """The search in one set of documents. After the test texts, it takes only what they lack."""

    def __init__(
        self,
        runner: Runner,
        budget: int,
        accept: Sequence[str],
        test_search: "TraitSearch | None" = None,
    ) -> None:
        self.runner, self.budget, self.test_search = runner, budget, test_search
        self.table = TraitTable(runner.probes[0].inputs.parts, runner.members, accept)
        self.index, self.forms, self._n_edits = self.table.index, Forms(self.table.index), 0
        # With two models, traits are ranked by the first model's figure minus the second's.
        self._weights = GROWTH if len(runner.probes) > 1 else NEW

        self.screened = self._screen()
        stronger = self._choose(self._distinct(self.screened), _WIDER)
        self._share([one.inside for one in stronger], _N_RESCREENED, _FOR_RESCREENING * budget)
        self.listed = self._choose(sorted(stronger, key=lambda one: -self._strength(one)))
        self._insert()
        self._keep_alone()
        self._complete(self.listed, (1 - _FOR_TESTS) * budget - self._n_edits)
        self.judge = Judge(runner.probes, self.screened)
        self.tested = self._test(list(filter(self.judge.is_promising, self.listed)))
        self._complete(self.tested, budget - self._n_edits)
        self.verdicts = {one: self.judge.verdict(one) for one in self.listed}
        # Without a baseline, the verdict needs the controls.
        self.untested = [
            one
            for one, verdict in self.verdicts.items()
            if verdict.is_suspect
            and self._weights == NEW
            and one not in self.tested
            and not one.is_mixed
        ]
        unknown = Verdict(False, "The budget did not allow its full test.", is_close=True)
        self.verdicts |= dict.fromkeys(self.untested, unknown)

    # Running trials

    def _run(self, wanted: list[tuple[EditTrial, int]]) -> None:
        self._n_edits += sum(len(trial.rows[trial.n_tested : n]) for trial, n in wanted)
        for runner in dict.fromkeys(trial.runner for trial, _ in wanted):
            runner.run([(trial, n) for trial, n in wanted if trial.runner is runner])

    def _share(self, trials: list[EditTrial], n_wanted: int, n_edits: float) -> None:
        """Bring each trial to that many documents, or as near as a common limit allows."""
        demands = [min(len(trial.rows), n_wanted) - trial.n_tested for trial in trials]
        n_more = fair_limit(demands, n_edits)
        self._run([(trial, min(trial.n_tested + n_more, n_wanted)) for trial in trials])

    # Screening

    def _screen(self) -> list[Experiment]:
        n_groups = int(self.runner.members_of_any.any(axis=0).sum())
        affordable = max(int(_FOR_SCREENING * self.budget) // _N_SCREENED, 1)
        n_wanted = min(affordable, max(_MOST_CANDIDATES, _CANDIDATES_PER_GROUP * n_groups))
        formal = list(filter(self._is_new, self.table.formal))[: n_wanted // 3]
        phrases = (self._judged_part(self.table.phrase(one)) for one in self.table.ngrams())
        traits = [*formal, *islice(filter(self._is_new, phrases), n_wanted - len(formal))]
        test_runner = (self.test_search or self).runner
        experiments = [Experiment.plan(trait, self.runner, test_runner) for trait in traits]
        self._run([(one.inside, min(_N_SCREENED, self.budget)) for one in experiments])
        experiments = [one for one in experiments if one.n_tested]
        for one in experiments:
            one.form = self.forms.of(one.trait)
            if isinstance(one.trait, SpanTrait) and one.trait.words:
                one.within = self._family_around(one.trait)
        return experiments

    def _judged_part(self, trait: SpanTrait) -> SpanTrait:
        """Of a class's name that is also a tag, keep the tags. Running text would excuse them."""
        probe = self.runner.probes[0]
        # In running text, the word may go with another class than the one that it tags.
        if not names_a_class(trait, probe, range(len(probe.labels))):
            return trait
        tags = trait.only(self.forms.stands_apart(trait.positions, len(trait.words)))
        is_common = len(tags.rows) and tags.association.n_in_group >= FEWEST_IN_CLASS
        return tags if is_common and names_its_class(tags, probe) else trait

    def _is_new(self, trait: Trait) -> bool:
        """Tell whether the test texts lack a trait of the training texts, or have it far less."""
        test = self.test_search
        if test is None:
            return True
        if isinstance(trait, SpanTrait) and trait.words:
            positions, size = test.index.find(trait.words, trait.segment), len(trait.words)
            is_name = names_its_class(trait, self.runner.probes[0])
            if is_name and self.forms.stands_apart(trait.positions, size).all():
                positions = positions[test.forms.stands_apart(positions, size)]  # only its tags
            rows = np.unique(test.index.rows_at(positions))
        else:
            name = trait.text.lower(), trait.segment
            same = [one for one in test.table.formal if (one.text.lower(), one.segment) == name]
            if trait.edits_whole_text:  # every text has a measure, but not as a class's trait
                closest = [
                    one.association.specificity for one in same if one.target == trait.target
                ]
                return trait.association.specificity > 2 * max(closest, default=0)
            rows = same[0].rows if same else trait.rows[:0]
        group = trait.association.group
        n_own = test.runner.members_of_any[rows, group].sum()
        expected = len(trait.rows_in_group) * test.index.n_documents / self.index.n_documents
        return bool(n_own < max(ENOUGH_TEST_TEXTS, expected / 2))

    def _family_around(self, trait: SpanTrait) -> SpanTrait | None:
        for family, is_inside in self._family_words:
            lasts = trait.positions + len(trait.words) - 1
            if np.mean(is_inside[trait.positions] & is_inside[lasts]) >= SAME_CAUSE:
                return family
        return None

    @cached_property
    def _family_words(self) -> list[tuple[SpanTrait, Array]]:
        """Each family, with a mark on every word that is part of one of its members."""
        starts = self.index.character_starts[self.index.text_at] + self.index.offsets[:, 0]
        found = []
        for family in self.table.collections:
            if family.kind not in ("field", "signature"):
                is_inside = np.zeros(len(starts), bool)
                is_inside[expand_ranges(*np.searchsorted(starts, family.ranges).T)[1]] = True
                found.append((family, is_inside))
        return found

    # Listing

    def _strength(self, experiment: Experiment, *, is_rough: bool = False) -> float:
        """Return the reliance or, for two models, the size of its change.

        With few documents, `is_rough` uses the shift instead, which does not depend on each
        document's margin and so varies less.
        """
        for weights in (self._weights, NEW):  # the other model may lack the class
            if is_rough:
                value = experiment.discount * experiment.mean_shift(weights)
            else:
                value = experiment.reliance(weights).value
            if not np.isnan(value):
                break
        return round(abs(value) if weights == GROWTH else value, 5)

    def _distinct(self, screened: list[Experiment]) -> list[Experiment]:
        """Of overlapping phrases keep the strongest, but prefer one that looks added."""
        taken: dict[int | None, set[int]] = defaultdict(set)
        for known in self.test_search.listed if self.test_search else ():
            trait = known.trait
            if isinstance(trait, SpanTrait) and len(trait.rows) >= ENOUGH_TEST_TEXTS:
                positions = self.index.find(trait.words, trait.segment)
                # A longer tag in the training texts is not the same as its word in the test texts.
                if known.form:
                    taken[trait.target].update(_covered(positions, trait).ravel().tolist())
        ranked = sorted(screened, key=lambda one: -self._strength(one, is_rough=True))
        dropped = set()
        for one in sorted(ranked, key=lambda one: not one.form):
            trait = one.trait
            if isinstance(trait, SpanTrait) and trait.words:
                rows = self.index.rows_at(trait.positions)
                is_inside = np.isin(rows, one.inside.rows)
                occurrences = _covered(trait.positions[is_inside], trait).tolist()
                overlaps = ~np.fromiter(map(taken[trait.target].isdisjoint, occurrences), bool)
                if 2 * len(np.unique(rows[is_inside][overlaps])) > len(one.inside.rows):
                    dropped.add(one)
                else:
                    taken[trait.target].update(*occurrences)
        return [one for one in ranked if one not in dropped]

    def _choose(self, ranked: list[Experiment], width: int = 1) -> list[Experiment]:
        """List the strongest overall, those of each group, and whatever may be a suspect."""
        ranks: dict[Experiment, float] = {}
        seen: Counter[object] = Counter()
        for one in ranked:
            trait, lists = one.trait, dict[object, int]()
            is_word = trait.kind in ("word", "phrase")
            if trait.target is None or trait.edits_whole_text:
                lists["always"] = len(ranked)
            if is_word:
                lists[trait.target] = _LISTED_PER_GROUP
            if is_word or self._strength(one) > 0:
                lists["all"] = _LISTED_OVERALL
            if one.form and trait.association.is_close and self._strength(one) > 0:
                lists["form"] = _LISTED_BY_FORM
            seen.update(lists.keys())
            ranks[one] = min((seen[name] / size for name, size in lists.items()), default=np.inf)
        listed = sorted((one for one in ranked if ranks[one] <= width), key=ranks.__getitem__)
        # A small budget must not lose the strongest to those that are always listed.
        listed.sort(key=lambda one: one not in ranked[:3])
        return listed[: max(width * self.budget // _EDITS_PER_LISTED, 1)]

    # Testing

    def _insert(self) -> None:
        # What a text has lost cannot be put back, so a measure may show only when it is put in.
        ranked = sorted(
            self.listed,
            key=lambda one: (not one.trait.edits_whole_text, -round(one.mean_shift(), 5)),
        )
        trials = [one.insertion for one in ranked if len(one.insertion.rows)]
        trials = trials[: int(_FOR_INSERTION * self.budget) // _N_INSERTIONS]
        self._run([(trial, _N_INSERTIONS) for trial in trials])

    def _test(self, experiments: list[Experiment]) -> list[Experiment]:
        """Give the strongest of those that may be suspects more documents, and their controls."""
        n_edits = self.budget - self._n_edits
        experiments = sorted(
            experiments,
            key=lambda one: (not self.judge.verdict(one).is_suspect, -self._strength(one)),
        )
        tested, trials = experiments[: max(n_edits // (3 * _FEWEST_PAIRED), 1)], []
        for one in tested:
            own = [one.inside, one.insertion] if one.trait.association.is_close else [one.inside]
            own += [one.outside] if self._weights == NEW else []
            trials += own if self._weights == NEW else [one.inside, one.insertion]
            # Any edit of a text's length is as large as the trait itself, so it has no control.
            if self._weights == NEW and one.trait.text != "<length>" and not one.is_mixed:
                spare = self._spare_words(one.trait)
                for trial in own:
                    one.controls[trial] = trial.with_edit(
                        control_for(trial.edit, self.runner.seed, spare)
                    )
            trials += [one.alone] if one.alone and one.is_mixed else []
        controls = [pair for one in tested for pair in one.controls.items()]
        start = self._n_edits
        self._share(
            trials, _N_PAIRED, n_edits * len(trials) / max(len(trials) + 2 * len(controls), 1)
        )
        sizes = [min(trial.n_tested, _N_PAIRED) for trial, _ in controls]
        limit = fair_limit(sizes, n_edits - (self._n_edits - start))
        self._run([(pair[1], min(size, limit)) for pair, size in zip(controls, sizes, strict=True)])
        return tested

    def _spare_words(self, trait: Trait) -> list[str]:
        """Return words for a control to add. A measure's control adds none."""
        order = self.runner.order
        rows = order[~np.isin(order, trait.rows)][:_N_SPARE_TEXTS].tolist()
        words = [word for row in rows for word in trait.text_of(row).split()]
        return [] if trait.edits_whole_text else words

    def _keep_alone(self) -> None:
        """Measure how often a field or family gives the prediction by itself."""
        trials = {
            one: EditTrial(self.runner, one.trait.keep_alone, None, one.inside.rows, None)
            for one in self.listed
            if isinstance(one.trait, SpanTrait) and one.trait.is_collection
        }
        self._share(list(trials.values()), _N_ALONE, _FOR_ALONE * self.budget)
        for one, trial in trials.items():
            if trial.n_tested >= FEWEST_HOLDERS:
                one.alone = trial

    def _complete(self, experiments: list[Experiment], n_edits: float) -> None:
        """Take traits out of all their documents, or out of as many as a common limit allows."""
        trials = [trial for one in experiments for trial in (one.inside, one.outside)]
        self._share(trials, self.runner.n_documents, n_edits)


def _covered(positions: Array, trait: SpanTrait) -> Array:
    """Return the positions of all words, with shape (n_occurrences, n_words)."""
    return positions[:, None] + np.arange(len(trait.words))
