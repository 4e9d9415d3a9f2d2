"""One audit: the searches in the test and the training texts, within one budget."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters import Inputs
from skxai._text import FAMILIES, check_terms
from skxai._utils import Array, counted, quote, shorten
from skxai.audit import _thresholds as at
from skxai.audit._budget import automatic_budget
from skxai.audit._probe import Probe
from skxai.audit._shortcuts.causes import same_causes
from skxai.audit._shortcuts.experiments import GROWTH, Experiment
from skxai.audit._shortcuts.search import TraitSearch
from skxai.audit._shortcuts.verdicts import Verdict
from skxai.audit._statistics import rounded
from skxai.audit._traits import SpanTrait, Trait
from skxai.audit._trials import Runner

_MOST_TRAINING_TEXTS = 10_000
_N_EXAMPLES = 3
_FOR_QUALITY = 0.1  # of a comparison's budget, for the quality without the suspects


class Finding(NamedTuple):
    """A trait that the audit lists."""

    experiment: Experiment
    verdict: Verdict
    is_training: bool  # whether its counts and rows are those of the training texts

    @property
    def trait(self) -> Trait:
        """What was found."""
        return self.experiment.trait

    @property
    def example_rows(self) -> list[int]:
        """A few documents that have the trait, first those whose prediction needs it."""
        rows = np.r_[self.experiment.changed_rows(), self.experiment.inside.rows[:_N_EXAMPLES]]
        return list(dict.fromkeys(rows.tolist()))[:_N_EXAMPLES]


class Training(NamedTuple):
    """The training documents, as each model reads them."""

    inputs: list[Inputs]
    strata: Array | None = None  # a number for each document's class, if the labels are known


class Audit:
    """What one model relies on or, with two probes, how the first differs from the second."""

    def __init__(
        self,
        probes: list[Probe],
        training: Training | None = None,
        *,
        accept: Any = (),
        budget: int | None = None,
        seed: int = 0,
    ) -> None:
        self.probe, self.is_comparison = probes[0], len(probes) > 1
        self.accept, n_edits = check_terms(accept, "accept"), budget
        if n_edits is None:
            n_edits = automatic_budget(probes)
            n_edits += n_edits // 2 if training else 0
        for probe in probes:
            probe.adapter.announce(n_edits)
        self.budget, self.runner = n_edits, Runner(probes, seed)
        self.n_spare_edits = 0
        if self.is_comparison and self.probe.truth is not None:
            self.n_spare_edits = min(int(_FOR_QUALITY * n_edits), len(self.probe.inputs))
        n_for_training = n_edits // 3 if training else 0
        n_for_test = n_edits - n_for_training - self.n_spare_edits
        self.searches = [TraitSearch(self.runner, n_for_test, self.accept)]
        if training and self.runner.error is None:
            self._search_training(training, n_for_training)
        # A trait that both searches found is listed once. A suspect verdict wins, and then the
        # test texts do.
        by_name: dict[Any, Finding] = {}
        for found in sorted(self._judge(), key=_precedence):
            trait = found.trait
            words = trait.words if isinstance(trait, SpanTrait) else ()
            by_name.setdefault((words or trait.text.lower(), trait.segment), found)
        self.findings = sorted(by_name.values(), key=self._place)

    def _search_training(self, training: Training, n_edits: int) -> None:
        """Spend half of the budget on predicting training texts, and half on edits of them."""
        n_texts = min(n_edits // 2, _MOST_TRAINING_TEXTS, len(training.inputs[0]))
        order = np.random.RandomState(self.runner.seed).permutation(len(training.inputs[0]))
        if training.strata is not None:  # take the classes in turn, so that a rare one is there
            strata, places = training.strata[order], np.zeros(len(order), np.int64)
            for stratum in np.unique(strata):
                places[strata == stratum] = np.arange(np.sum(strata == stratum))
            order = order[np.argsort(places, kind="stable")]
        self.training_rows = rows = np.sort(order[:n_texts])
        with self.runner.recording_errors():
            probes = [
                Probe(probe.adapter, inputs[rows], like=probe, argument="X_train")
                for probe, inputs in zip(self.runner.probes, training.inputs, strict=True)
            ]
            runner = Runner(probes, self.runner.seed)
            self.searches.append(
                TraitSearch(runner, n_edits - n_texts, self.accept, self.searches[0])
            )

    def _judge(self) -> Iterator[Finding]:
        for search in self.searches:
            # Some end of every measure goes a little with some class, which is no finding.
            verdicts = {
                one: verdict
                for one, verdict in search.verdicts.items()
                if verdict.is_cause
                or one.trait.association.is_close
                or not one.trait.edits_whole_text
            }
            repeated = same_causes(verdicts)
            for one, verdict in verdicts.items():
                if one not in repeated:
                    yield Finding(one, verdict, search is not self.searches[0])

    def _place(self, finding: Finding) -> tuple[float, str]:
        reliance = finding.experiment.reliance().value
        growth = finding.experiment.reliance(GROWTH).value if self.is_comparison else np.nan
        return -rounded(reliance if np.isnan(growth) else growth), finding.trait.text

    @property
    def suspects(self) -> list[Finding]:
        """The suspects, strongest first."""
        return [finding for finding in self.findings if finding.verdict.is_suspect]

    @property
    def removed(self) -> list[Finding]:
        """The baseline's suspects that the audited model no longer uses, strongest first."""
        return [finding for finding in reversed(self.findings) if finding.verdict.is_removed]

    @property
    def error(self) -> Exception | None:
        """The model's error that ended the searches early, if there was one."""
        return next((search.runner.error for search in self.searches if search.runner.error), None)

    # In words

    @property
    def obstacle(self) -> str:
        """Why the absence of suspects would show nothing about the model, or "" if it would."""
        index, table = self.searches[0].index, self.searches[0].table
        if self.error is not None:
            return f"The model raised an error, which ended the search. {self.error}"
        if index.n_distinct < at.FEWEST_TEXTS:
            return (
                f"No shortcut could show in {counted(index.n_distinct, 'different text')}. "
                f"A check needs at least {at.FEWEST_TEXTS}, and some hundreds are better."
            )
        is_recurring = index.frequencies >= table.min_documents
        n_words = sum(word.isalpha() for word in np.array(index.vocabulary, object)[is_recurring])
        if n_words < at.FEWEST_RECURRING_WORDS:
            recurring = counted(n_words, "recurring word")
            return f"With only {recurring}, these may be ids. Check the column of texts."
        if self.budget < at.FEWEST_EDITS:
            return f"The budget of {self.budget} edits is too small; it takes {at.FEWEST_EDITS}."
        if n_untested := sum(len(search.untested) for search in self.searches):
            return f"The budget did not reach {counted(n_untested, 'possible suspect')}. Raise it."
        return self._one_class_problem()

    def _one_class_problem(self) -> str:
        probe, is_original = self.probe, self.searches[0].index.is_original
        outcomes = {"The model gives the same prediction for": probe.whole.members[is_original]}
        if probe.truth is not None and len(probe.labelled) >= at.FEWEST_TEXTS:
            outcomes["The true label is the same for"] = probe.truth.decisions[probe.labelled]
        for start, values in outcomes.items():
            n_same = np.unique(values, axis=0, return_counts=True)[1].max()
            if len(values) - n_same < at.FEWEST_IN_CLASS:
                return (
                    f"{start} {n_same:,} of {len(values):,} texts. A shortcut shows only between "
                    f"classes, so at least {at.FEWEST_IN_CLASS} texts must be of another class."
                )
        return ""

    @property
    def scope(self) -> str:
        """What was tested, and on how many texts."""
        test, *others = self.searches
        n_traits = sum(len(search.screened) for search in self.searches)
        texts = f"{test.index.n_documents:,} texts"
        if others:
            texts += f" and {others[0].index.n_documents:,} training texts"
        n_edits = sum(search.runner.n_edits for search in self.searches)
        sides = ""
        if not self.probe.task.has_classes:
            sides = (
                f" The two classes are the sides of the median prediction, "
                f"{self.probe.groups.median:.4g}, and a prediction changes if it crosses that."
            )
        return (
            f"Tested {n_traits:,} words, phrases and other traits on {texts}, with {n_edits:,} "
            f"edited texts. A suspect needs {at.FEWEST_IN_CLASS} texts of its class that have it."
            f"{sides}"
        )

    @property
    def outcome(self) -> str:
        """The suspects, or what came closest to being one."""
        sentences = [self._outcome()]
        if old := [found for found in self.findings if found.verdict.is_old]:
            sentences.append(f"Suspect in the new model, but not clearly new: {self.names(old)}.")
        if removed := self.removed:
            sentences.append(f"The new model no longer uses {self.names(removed)}.")
            sentences.append(removed[0].verdict.reason)
        return " ".join(sentences)

    def _outcome(self) -> str:
        new = "new " if self.is_comparison else ""
        if suspects := self.suspects:
            noun = "suspect" if len(suspects) == 1 else "suspects"
            return f"Found {len(suspects)} {new}{noun}: {self.names(suspects)}."
        if obstacle := self.obstacle:
            return f"No suspect was found, but that shows nothing about the model. {obstacle}"
        misses = [found for found in self.findings if found.verdict.is_close]
        misses = [found for found in misses if len(found.experiment.changed_rows())]
        if not misses:
            return f"No term is a {new}suspect, and none came close."
        nearest = max(misses, key=lambda found: rounded(found.experiment.reliance().value))
        name = self.names([nearest])
        if nearest.trait.text in FAMILIES:
            name = f"{nearest.trait.text.strip('<>')} in general"
        return f"No term is a {new}suspect. The nearest miss is {name}. {nearest.verdict.reason}"

    def names(self, findings: list[Finding]) -> str:
        """Name the first three traits, and count the rest."""
        names = []
        for found in findings[:3]:
            segment = self.segment_of(found)
            place = "" if segment is None else f" in segment {segment!r}"
            names.append(quote(shorten(found.trait.text)) + place)
        return ", ".join(names) + (f" and {len(findings) - 3} more" if len(findings) > 3 else "")

    def segment_of(self, finding: Finding) -> Any:
        """Return the name or position of a trait's segment; None if documents are single texts."""
        names = self.probe.inputs.names
        return finding.trait.segment_name(names) if len(names) > 1 else None

    @property
    def label_note(self) -> str:
        """A sentence on the documents that lack a label, if some do."""
        n_unlabelled = len(self.probe.inputs) - len(self.probe.labelled)
        if self.probe.truth is None or not n_unlabelled:
            return ""
        merit = self.probe.task.merit_name
        return f"The {merit} leaves out {counted(n_unlabelled, 'document')} whose label is missing."


def _precedence(finding: Finding) -> tuple[bool, bool, bool, float]:
    verdict, z = finding.verdict, rounded(finding.trait.association.z)
    return not verdict.is_suspect, not verdict.is_cause, finding.is_training, -z
