"""Whether a trait is a suspect.

One paired test decides whether a model uses a trait: taking it out, or putting it in, must do
several times what the reference does, beyond chance, and must change predictions. The reference is
the same edit on the baseline or, without one, a control edit of the same size.

A model should use what its texts say. So without a baseline, a suspect must also be something else
than that: a trait of form, or words that were added to the text.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from skxai._text import Tokenizer
from skxai._utils import Array
from skxai.audit import _thresholds as at
from skxai.audit._probe import Probe
from skxai.audit._shortcuts.experiments import GROWTH, NEW, OLD, Experiment
from skxai.audit._statistics import exceeds
from skxai.audit._traits import SpanTrait, Trait
from skxai.audit._trials import IN, EditTrial


class Verdict(NamedTuple):
    """Whether a trait is a suspect, and why or why not."""

    is_suspect: bool
    reason: str
    is_close: bool = False  # whether it has the form of a suspect
    is_old: bool = False  # whether it would be a suspect if it were new
    is_removed: bool = False  # whether it was a suspect of the baseline, and is no longer used

    @property
    def is_cause(self) -> bool:
        """Whether it is a suspect of either model."""
        return self.is_suspect or self.is_old or self.is_removed


class Judge:
    """Judges the experiments of one search."""

    def __init__(self, probes: list[Probe], screened: Sequence[Experiment]) -> None:
        self.probe, self.has_baseline, self.n_tried = probes[0], len(probes) > 1, len(screened)
        compared = screened if self.has_baseline else ()
        self.noise = _noise(compared, of_shared_words=False)  # for each model
        # A flaw that respells words makes hundreds that only one class and one model have. Each of
        # those is judged beside the words that both models use, and not beside the others.
        self.shared_noise = _noise(compared, of_shared_words=True)

    def verdict(self, experiment: Experiment) -> Verdict:
        """Judge what the audited model does with a trait."""
        if excuse := self._excuse(experiment):
            return Verdict(False, excuse)
        by_itself = self._by_itself(experiment, 0)
        if not self.has_baseline or np.isnan(experiment.mean_shift(GROWTH)):  # or a new class
            return by_itself
        if not _is_common(experiment.trait):
            return by_itself
        is_marked = by_itself.is_suspect or _is_exclusive(experiment.trait)
        if evidence := self._beside_other_model(experiment, 0, is_marked):
            what = self._what_it_is(experiment, 0)
            if not what and experiment.mean_shift(OLD) < -self.noise[0]:
                what = "It has changed its class: the old model counted it against this one"
            return Verdict(True, f"{what or 'The old model hardly used it'}. {evidence}")
        if by_itself.is_suspect:
            reason = f"{by_itself.reason} The old model used it too, or nearly as much."
            return Verdict(False, reason, is_close=True, is_old=True)
        was_suspect = self._by_itself(experiment, 1).is_suspect
        if was_suspect and (evidence := self._beside_other_model(experiment, 1, True)):
            reason = f"{self._what_it_is(experiment, 1)}. {evidence}"
            return Verdict(False, reason, is_removed=True)
        return by_itself

    def is_promising(self, experiment: Experiment) -> bool:
        """Tell from the few texts tested so far whether a trait is worth the full test."""
        trait = experiment.trait
        if self._excuse(experiment) or not _is_common(trait):
            return False
        if self.verdict(experiment).is_suspect:
            return True
        has_grown = self.has_baseline and experiment.mean_shift(GROWTH) > self.noise[0]
        if self.has_baseline and trait.edits_whole_text:
            moved = [trial.outcomes.moved.sum(axis=0) for trial in _trials(experiment)]
            has_grown = any(new > at.TIMES_THE_BASELINE_SHARE * old for new, old in moved)
        is_specific = trait.association.is_close or trait.target is None
        return has_grown or any(
            is_specific
            and self._what_it_is(experiment, model)
            and (len(experiment.changed_rows(model)) or experiment.overruled(model) != 0)
            for model in range(1 + self.has_baseline)
        )

    def _excuse(self, experiment: Experiment) -> str:
        trait = experiment.trait
        if trait.is_accepted:
            return "You have accepted it."
        if not experiment.form and names_its_class(trait, self.probe):
            return "It is part of the name of its class, and stands in running text."
        return ""

    def _what_it_is(self, experiment: Experiment, model: int) -> str:
        """Say why a trait is no part of what its texts say, or return "" if it seems to be."""
        if experiment.form:
            return experiment.form
        # Independent labels do not compete, so inserting a word that expresses one always adds it.
        competes = experiment.trait.kind == "word" and not self.probe.task.labels_are_independent
        is_tried = experiment.insertion.n_tested >= at.FEWEST_TEXTS
        if competes and is_tried and experiment.overruled(model) >= at.OVERRULES:
            return "It overrules nearly any text, which no ordinary word does"
        return ""

    def _by_itself(self, experiment: Experiment, model: int) -> Verdict:
        """Judge one model's use of a trait beside the controls."""
        trait, what = experiment.trait, self._what_it_is(experiment, model)
        if not what:
            return Verdict(False, "Nothing in its form marks it as an accident.")
        if experiment.is_mixed:
            return self._by_its_members(experiment, model, what)
        if (count := trait.association.n_in_group) < at.FEWEST_IN_CLASS:
            doubt = (
                f"it is in {count} of its class's texts, and a suspect needs {at.FEWEST_IN_CLASS}"
            )
        elif not _is_specific(trait):
            doubt = "it is common in other classes too"
            is_widespread = _share_changed(experiment, model) >= at.WIDESPREAD_SHARE
            if (
                is_widespread
                and not trait.edits_whole_text
                and self._changes_more(experiment, model)
            ):
                return Verdict(True, f"{what}. {_removal_counts(experiment, model)}.")
        elif not any(self._is_used(experiment, trial, model) for trial in _trials(experiment)):
            doubt = "it moves the scores little more than any edit of that size"
        elif not (counts := _counts(experiment, model)):
            doubt = "hardly any prediction depends on it"
        else:
            return Verdict(True, f"{what}. {counts}.")
        return Verdict(False, f"{what}, but {doubt}.", is_close=True)

    def _is_used(self, experiment: Experiment, trial: EditTrial, model: int) -> bool:
        """Compare the shifts with the control's, and then the predictions that moved.

        Among many classes, any added words shift a text toward each of the others.
        """
        control = experiment.controls.get(trial)
        for name in ["moved"] if experiment.trait.edits_whole_text else ["shifts", "moved"]:
            effects = getattr(trial.outcomes, name)[:, model]
            reference = np.zeros_like(effects)
            if control is not None and control.n_tested:
                reference = getattr(control.outcomes, name)[:, model]
            if self._is_far_larger(effects[: len(reference)], reference):
                return True
        return False

    def _by_its_members(self, experiment: Experiment, model: int, what: str) -> Verdict:
        """Judge a field or family whose members speak for different classes, such as senders.

        Any other line of a text tells as much about its class, so the control is a blind guess.
        """
        counts = _removal_counts(experiment, model)
        n_changed = len(experiment.changed_rows(model))
        if n_changed < at.FEWEST_CHANGES or _share_changed(experiment, model) < at.FIELD_SHARE:
            return Verdict(
                False, f"{what}, but hardly any prediction depends on it. {counts}.", True
            )
        if experiment.alone is not None:
            agrees = ~experiment.alone.outcomes.changed[:, model]
            chance = experiment.alone.runner.members[model].mean(axis=0).max()
            least = at.LEAST_KAPPA * (1 - chance)
            if exceeds(agrees, np.full(len(agrees), chance), 1, least):
                gives = f"by itself gives {agrees.mean():.0%} of its texts' predictions"
                return Verdict(True, f"{what}, and {gives}. {counts}.")
        return Verdict(False, f"{what}, but by itself it says little about the prediction.", True)

    def _changes_more(self, experiment: Experiment, model: int) -> bool:
        """Tell whether taking it out of any document changes more predictions than the control."""
        changed, reference = [], []
        for trial in (experiment.inside, experiment.outside):
            own = trial.outcomes.changed[:, model]
            control = experiment.controls.get(trial)
            reference.append(control.outcomes.changed[:, model] if control else own & False)
            changed.append(own[: len(reference[-1])])
        return self._is_far_larger(np.concatenate(changed), np.concatenate(reference))

    def _beside_other_model(self, experiment: Experiment, model: int, is_marked: bool) -> str:
        """Describe how much more one model uses a trait than the other, if it clearly does."""
        times = at.TIMES_THE_NOISE_IF_SUSPECT if is_marked else at.TIMES_THE_NOISE
        is_respelled = experiment.trait.kind == "word" and _is_exclusive(experiment.trait)
        noise = (self.shared_noise if is_respelled else self.noise)[model]
        tolerance, ratio = max(times * noise, at.LEAST_SHIFT), at.TIMES_THE_REFERENCE
        if experiment.trait.edits_whole_text:
            ratio = at.TIMES_THE_BASELINE_SHARE
        for trial in _trials(experiment):
            effects = _effects(experiment, trial)
            if self._is_far_larger(effects[:, model], effects[:, 1 - model], tolerance, ratio):
                counts = _counts(experiment, model, 1 - model, is_ordinary=not is_marked)
                return counts and f"{counts}."
        return ""

    def _is_far_larger(
        self,
        effects: Array,
        reference: Array,
        tolerance: float = at.LEAST_SHIFT,
        ratio: float = at.TIMES_THE_REFERENCE,
    ) -> bool:
        """Run the paired test. Effects are shifts of the margin, or whether predictions moved."""
        tolerance = at.LEAST_SHARE if effects.dtype == bool else tolerance
        is_larger = exceeds(effects, reference, self.n_tried, tolerance)
        return is_larger and bool(effects.mean() >= ratio * reference.mean())


def names_a_class(trait: Trait, probe: Probe, groups: Iterable[int]) -> bool:
    """Tell whether each word of a term is a word of the name of one of those classes."""
    if not (isinstance(trait, SpanTrait) and trait.words and probe.task.has_classes):
        return False
    return any({*trait.words} <= _words_of(str(probe.labels[group])) for group in groups)


def names_its_class(trait: Trait, probe: Probe) -> bool:
    """Tell the same for the class that the term goes with."""
    return names_a_class(trait, probe, [trait.association.group])


@lru_cache(maxsize=1024)
def _words_of(name: str) -> set[str]:
    return {*Tokenizer().split(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))}


def _is_specific(trait: Trait) -> bool:
    least = at.LEAST_SPECIFICITY_OF_MARKS if trait.kind in ("mark", "shape") else 0
    return trait.association.is_close and trait.association.specificity >= least


def _is_exclusive(trait: Trait) -> bool:
    _, _, z, specificity = trait.association
    return specificity >= at.EXCLUSIVE_SPECIFICITY and z >= at.EXCLUSIVE_Z


def _is_common(trait: Trait) -> bool:
    n_texts = len(trait.rows) if trait.target is None else trait.association.n_in_group
    return n_texts >= at.FEWEST_IN_CLASS


def _trials(experiment: Experiment) -> tuple[EditTrial, EditTrial]:
    return experiment.insertion, experiment.inside


def _effects(experiment: Experiment, trial: EditTrial) -> Array:
    outcomes = trial.outcomes
    return outcomes.moved if experiment.trait.edits_whole_text else outcomes.shifts


def _counts(
    experiment: Experiment, model: int, other: int | None = None, *, is_ordinary: bool = False
) -> str:
    """Say how many predictions a trait's edits change, or return "" if those are too few."""
    found = []
    for trial in _trials(experiment):
        outcomes = trial.outcomes
        counts = (outcomes.changed if trial.group is None else outcomes.moved).sum(axis=0)
        excess = counts[model] - (0 if other is None else counts[other])
        least = at.LEAST_CHANGED_SHARE * trial.n_tested
        if is_ordinary and trial.direction == IN and trial.n_tested:
            # Any word that is put into every text moves some, so it takes that share of all texts.
            least *= trial.runner.n_documents / len(trial.rows)
        if excess >= max(at.FEWEST_CHANGES, least):
            share = f"{counts[model]:,} of {trial.n_tested:,}"
            sentence = f"Taking it out changes {share} predictions"
            if trial.direction == IN:
                sentence = f"Put into texts of other classes, it moves {share} into its own"
            if other is not None:
                names = ["new", "old"]
                sentence += f" with the {names[model]} model, and {counts[other]:,} with the "
                sentence += f"{names[other]} one"
            found.append(sentence)
    return found[0] if found else ""


def _share_changed(experiment: Experiment, model: int) -> float:
    """Estimate the share of all predictions that would change without a trait."""
    trait, n_changed = experiment.trait, len(experiment.changed_rows(model))
    return n_changed * len(trait.rows) / experiment.n_tested / trait.index.n_documents


def _removal_counts(experiment: Experiment, model: int) -> str:
    n_changed = len(experiment.changed_rows(model))
    return f"Taking it out changes {n_changed:,} of {experiment.n_tested:,} predictions"


def _noise(screened: Sequence[Experiment], *, of_shared_words: bool) -> tuple[float, float]:
    """Return by how much an ordinary word's effect may be larger in the new model, and in the old.

    A shortcut must not raise its own threshold. So phrases are left out, since many may contain it,
    and each direction has its own figure, since a shortcut takes weight from all other words. Where
    most words have lost weight, the noise is their spread above the median.
    """
    words = [one for one in screened if one.trait.kind == "word"]
    common = [one for one in words if len(one.inside.rows) >= at.FEWEST_HOLDERS]
    changes = np.array([one.mean_shift(GROWTH) for one in common])
    noise = []
    for sign, other in [(1, OLD), (-1, NEW)]:
        is_known = ~np.isnan(changes)
        is_shared = np.abs([one.mean_shift(other) for one in common]) >= at.LEAST_SHIFT
        if of_shared_words and np.sum(is_known & is_shared) >= at.FEWEST_NOISE_WORDS:
            is_known &= is_shared
        if is_known.sum() < at.FEWEST_NOISE_WORDS:
            return 0.0, 0.0
        median, high = np.quantile(sign * changes[is_known], [0.5, at.NOISE_QUANTILE])
        noise.append(float(high - min(median, 0)))
    return noise[0], noise[1]
