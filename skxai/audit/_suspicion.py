"""The reasons to suspect that what a model leans on is an accident of its training data.

The thresholds were chosen on training texts of 20 Newsgroups and Banking77; docs/benchmarks.md has
the results on other texts.
"""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skxai._text import Tokenizer
from skxai._text.cutting import Wording, part_name
from skxai._text.families import FAMILIES
from skxai.audit._candidates import Candidate
from skxai.audit._experiments import Experiment
from skxai.audit._search import Search

OLD, GROWTH = (0, 1), (1, -1)  # weights of the two models of a comparison

# Falls are shares of the model's typical lead. One that is this large needs no changed prediction.
_SLIGHT_FALL, _LARGE_FALL = 0.02, 0.15
# For each form: how it is said, the fewest documents of its group, and the least closeness to it.
_FORMS = {
    "start": ("It stands at the start of nearly every text that has it, like a tag", 10, 0.4),
    "end": ("It stands at the end of nearly every text that has it, like a sign-off", 10, 0.4),
    "apart": ("It recurs word for word, and stands apart from the text around it", 10, 0.4),
    "anywhere": ("It recurs word for word, and the text reads on without it", 15, 0.7),
}
FEWEST, _CLOSE = 8, 0.5  # the same, for the other reasons
_BEYOND_CHANCE = 3.3  # standard deviations; among hundreds of terms, some reach 3 by chance
_OVERRULES, _OVERRULES_IF_ADDED = 0.97, 0.7
# A field or family has to change this share of all predictions, move the lead by this much, and
# by itself give the predictions with this agreement beyond chance (Cohen's kappa).
_PART_CHANGES, _PART_FALL, _PART_KAPPA = 0.01, 0.04, 0.25
# A term is new if the old model's fall is at most this share of the new one's, and if it grew by
# that many times the change of an ordinary word, which 9 of 10 stay below.
_OLD_SHARE, _TIMES_THE_NOISE, _FEWEST_NEW, _LEAST_GROWTH = 0.3, 3, 15, 0.05
_TIMES_IF_MARKED = 2  # for a suspect, or a term of one class alone that the old model ignored


class Verdict(NamedTuple):
    """Whether a term is a suspect, and why or why not."""

    is_suspect: bool
    reason: str
    is_close: bool = False  # whether it has the form of a suspect
    is_old: bool = False  # in a comparison, whether it would be one if it were new


class SuspicionRules:
    """Judges the listed terms of one search."""

    def __init__(self, search: Search, accept: Sequence[str]) -> None:
        self.search, self.probe = search, search.laboratory.probes[0]
        self._accepted_parts = set(map(part_name, accept))
        self._accepted_words = [Wording.of(term).words for term in accept if not part_name(term)]

    def verdict(self, trial: Experiment) -> Verdict:
        """Judge what the first model does with a term."""
        if excuse := self._excuse(trial):
            return Verdict(False, excuse)
        finding, doubt = self._part(trial) if trial.term.ngram is None else self._phrase(trial)
        if not finding:
            return Verdict(False, "Nothing in its form marks it as an accident.")
        doubt = doubt or _doubt_of_effect(trial)
        if doubt:
            return Verdict(False, f"{finding}, but {doubt}.", is_close=True)
        return Verdict(True, f"{finding}.")

    def change_verdict(self, trial: Experiment) -> Verdict:
        """Judge a term by what the first model does with it and the second did not."""
        own = self.verdict(trial)
        new, old, growth = (trial.mean_fall(weights) for weights in ((1,), OLD, GROWTH))
        if self._excuse(trial) or np.isnan(old.value):  # the old model lacks that class
            return own
        gain = min(growth.value, new.value) if growth.low > 0 else 0.0
        is_new = gain >= _SLIGHT_FALL and old.value <= _OLD_SHARE * new.value
        is_pure = trial.closeness >= 0.8 and old.value <= 0.1 * new.value
        times = _TIMES_IF_MARKED if is_new and (own.is_suspect or is_pure) else _TIMES_THE_NOISE
        is_beyond_noise = gain >= max(times * self._noise, _SLIGHT_FALL)
        if own.is_suspect:
            if is_beyond_noise and gain >= old.value:
                return Verdict(True, f"{own.reason} The old model leaned on it far less.")
            doubt = "It changed no more than retraining explains."
            doubt = doubt if is_new else "The old model leaned on it too."
            return Verdict(False, f"{own.reason} {doubt}", is_close=True, is_old=True)
        if not is_new:
            return own
        finding = "The old model hardly leaned on it"
        doubt = _doubt_of_count(trial, _FEWEST_NEW, 0) or _doubt_of_effect(trial)
        if not is_beyond_noise or gain < _LEAST_GROWTH:
            doubt = doubt or "it changed little more than other terms did"
        if doubt:
            return Verdict(False, f"{finding}, but {doubt}.", is_close=True)
        return Verdict(True, f"{finding}, and it grew far more than other terms did.")

    @cached_property
    def _noise(self) -> float:
        """How far the fall of an ordinary word differs between the two models.

        Phrases do not count. Many may hold a shortcut, which would then hide itself.
        """
        words = [trial for trial in self.search.screened if len(trial.term.words) == 1]
        common = [trial for trial in words if len(trial.inside.rows) >= 5]
        changes = np.abs([trial.mean_fall(GROWTH).value for trial in common])
        changes = changes[~np.isnan(changes)]
        return float(np.quantile(changes, 0.9)) if len(changes) >= 20 else 0.0

    def _excuse(self, trial: Experiment) -> str:
        if any(map(self._is_accepted, [trial.term, *trial.within])):
            return "You have accepted it."
        if trial.term.words and all(self._in_class_name(trial.term)):
            return "It is part of the name of its class."
        return ""

    def _is_accepted(self, term: Candidate) -> bool:
        if term.ngram is None:
            return term.text.lower() in self._accepted_parts
        size = len(term.words)
        return any(
            words[first : first + size] == term.words
            for words in self._accepted_words
            for first in range(len(words))
        )

    def _in_class_name(self, term: Candidate) -> list[bool]:
        """Mark the words that are in the name of the term's class, with any ending."""
        if term.group is None or not self.probe.task.has_classes:
            return [False]
        names = _words_of(self.probe.labels[term.group])
        return [any(_is_same_stem(word, name) for name in names) for word in term.words]

    def _phrase(self, trial: Experiment) -> tuple[str, str]:
        """Return the best reason that a word or phrase has, and what speaks against it."""
        term, form, findings = trial.term, self.search.forms.of(trial.term), []
        usual_doubt = _doubt_of_count(trial, FEWEST, _CLOSE)
        for part in trial.within:
            if part.kind == "field":
                findings.append((f"It stands in the field {part.text}", usual_doubt))
            # A short number in a sentence is often the very evidence.
            elif part.kind != "number" or form or len(term.text) > 3:
                description = FAMILIES[part.text].description
                findings.append((f"It is {description}, or part of one", usual_doubt))
        if form and (form != "anywhere" or len(term.words) > 1):
            sentence, fewest, closeness = _FORMS[form]
            findings.append((sentence, _doubt_of_count(trial, fewest, closeness)))
        # Labels do not compete, so a word that plainly expresses one always brings it about.
        competes = self.probe.task.name != "multilabel" or form
        if trial.overruled is not None and competes and not any(self._in_class_name(term)):
            share = trial.overruled[0]
            if share >= (_OVERRULES_IF_ADDED if form else _OVERRULES):
                sentence = f"Put into texts of other classes, it overrules {share:.0%} of them"
                findings.append((sentence, usual_doubt))
        return min(findings, key=lambda pair: bool(pair[1]), default=("", ""))

    def _part(self, trial: Experiment) -> tuple[str, str]:
        term = trial.term
        what = "a field" if term.kind == "field" else FAMILIES[term.text].description
        finding = f"It is {what}"
        n_changed = len(trial.changed_rows()) * len(term.rows) / trial.n_tested
        if n_changed < max(3, _PART_CHANGES * term.index.n_documents):
            return finding, "few predictions change without it"
        if trial.mean_fall().value < _PART_FALL:
            return finding, "the scores hardly move without it"
        if trial.alone is None:
            return finding, ""
        agreement, chance = trial.alone
        if agreement - chance <= _PART_KAPPA * (1 - chance):
            return finding, "by itself it says little about the prediction"
        return f"It is {what}, and by itself gives {agreement:.0%} of its texts' predictions", ""


def _doubt_of_count(trial: Experiment, fewest: int, closeness: float) -> str:
    n_holding = int(trial.term.index.is_original[trial.inside.rows].sum())
    if n_holding < fewest:
        return f"it is in only {n_holding} of its class's texts"
    ngram = trial.term.ngram
    if (
        ngram is not None
        and closeness
        and (trial.closeness < closeness or ngram.z < _BEYOND_CHANCE)
    ):
        return "it is common in other classes too"
    return ""


def _doubt_of_effect(trial: Experiment) -> str:
    fall = trial.mean_fall()
    if fall.low <= 0 or fall.value < _SLIGHT_FALL:
        return "the scores hardly fall without it"
    if not len(trial.changed_rows()) and fall.value < _LARGE_FALL:
        return "no prediction changes without it"
    return ""


def _words_of(label: Any) -> list[str]:
    return Tokenizer().split(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(label)))


def _is_same_stem(word: str, name: str) -> bool:
    length = max(3, min(len(word), len(name)) - 1, len(word) - 4)
    return word[:length] == name[:length]
