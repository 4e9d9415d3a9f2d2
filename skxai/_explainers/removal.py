"""The search for a counterfactual. Nothing here knows more of a model than its outputs."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Document
from skxai._utils import Array

# A repeated word's occurrences cover for one another, so the likeliest few are also tried together.
_N_REPEATED = 8
# Where nothing else helps, all repeated words are tried, and phrases of up to this many words.
_LONGEST_PHRASE = 4

Answer = tuple[Array, int]  # the model's outputs, and its predicted column


@dataclass(eq=False)
class Removal:
    """The search of one document for one goal."""

    document: Document
    outputs: Array  # for the whole text
    predicted: int
    goal: int | None  # the column to reach; None for any but the predicted one
    threshold: float | None  # for a regressor
    order: list[int] = field(default_factory=list)
    gains: Array = field(default_factory=lambda: np.zeros(0))  # of each word, at the last step
    needed: list[int] = field(default_factory=list)
    after: Answer | None = None  # without `needed`

    def distance(self, outputs: Array) -> Array:
        """Return what the search drives down: the lead of what is over what is sought."""
        if self.threshold is not None:
            sign = 1 if self.outputs[0] >= self.threshold else -1
            return sign * (outputs[..., 0] - self.threshold)
        column = self.predicted if self.goal is None else self.goal
        lead = outputs[..., column] - np.delete(outputs, column, axis=-1).max(axis=-1)
        return lead if self.goal is None else -lead

    def is_reached(self, outputs: Array, predicted: int) -> bool:
        """Tell whether an answer of the model is the change that is sought."""
        if self.threshold is not None:
            return bool(self.distance(outputs) < 0)
        return predicted != self.predicted and self.goal in (None, predicted)

    def remainder(self, words: list[int]) -> Document:
        """Return the document without the words."""
        return self.document.without(np.array(words, np.int64))

    def ranking(self) -> Array:
        """List the needed words in their order of removal, those put back, and the rest by gain."""
        others = np.setdiff1d(np.arange(self.document.n_words), self.order)
        others = others[np.argsort(-self.gains[others], kind="stable")]
        return np.array([*dict.fromkeys(self.needed + self.order), *others], np.int64)

    @cached_property
    def _spellings(self) -> Array:
        """For each word, the first one that is spelled alike."""
        first: dict[str, int] = {}
        return np.array([first.setdefault(w, i) for i, w in enumerate(self.document.words)])

    def groups(self, room: int) -> list[list[int]]:
        """List the sets of at most `room` words that are worth trying together."""
        left = np.flatnonzero(np.isfinite(self.gains) & ~self.document.unknown)
        spellings = self._spellings[left]
        counts, totals = np.bincount(spellings), np.bincount(spellings, self.gains[left])
        repeated = np.flatnonzero((counts > 1) & (counts <= room))
        if helps := self.gains.max() > 0:
            means = totals[repeated] / counts[repeated]
            repeated = repeated[np.argsort(-means, kind="stable")[:_N_REPEATED]]
        groups = [left[spellings == spelling].tolist() for spelling in repeated]
        for size in [] if helps else range(2, min(_LONGEST_PHRASE, room) + 1):
            groups += [left[i : i + size].tolist() for i in range(len(left) - size + 1)]
        return groups


@dataclass(frozen=True)
class RemovalSearch:
    """Takes a step in all documents at once, so that each step is a batch."""

    adapter: Adapter
    response: str
    max_words: int

    def run(self, removals: list[Removal]) -> None:
        """Fill in each removal's order and, if its goal is reached, the words that are needed."""
        active = removals
        while active:
            self._try({removal: list(removal.order) for removal in self._score_words(active)})
            active = [removal for removal in active if not removal.after and self._room(removal)]
            self._remove_best(active)
        self._prune(found := [removal for removal in removals if removal.after])
        self._confirm(found)

    def _room(self, removal: Removal) -> int:
        return min(self.max_words, removal.document.n_words) - len(removal.order)

    def _score_words(self, removals: list[Removal]) -> list[Removal]:
        """Score the words that are left, and return the removals that seem to be at their goal."""
        adapter, remains = self.adapter, [removal.remainder(removal.order) for removal in removals]
        words = [np.delete(np.arange(r.document.n_words), r.order) for r in removals]
        score = adapter.fast_span_outputs if adapter.fast_path else adapter.span_outputs
        results = score(remains, [np.column_stack([its, its + 1]) for its in words], self.response)
        wholes = np.empty((len(removals), adapter.n_outputs))
        for row, (removal, outputs) in enumerate(zip(removals, results, strict=True)):
            wholes[row] = outputs[0]
            removal.gains = np.full(removal.document.n_words, -np.inf)
            removal.gains[words[row]] = self._gains(removal, outputs)
        answers = zip(removals, wholes, adapter.predicted_columns(remains, wholes), strict=True)
        return [removal for removal, whole, column in answers if removal.is_reached(whole, column)]

    def _gains(self, removal: Removal, outputs: Array) -> Array:
        """Return how much nearer the goal each row is than row 0, in whole units of rounding."""
        if self.response == "probability":  # it levels off, and its logarithm does not
            outputs = np.log(np.maximum(outputs, 1e-300))
        distances = removal.distance(outputs)
        rounding = self.adapter.precision * max(np.abs(outputs[0]).max(), 1e-12)
        return np.round((distances[0] - distances[1:]) / rounding)

    def _remove_best(self, removals: list[Removal]) -> None:
        """Remove from each the word, or the group, that gains most for each word."""
        all_groups = [[[], *removal.groups(self._room(removal))] for removal in removals]
        copies = (
            removal.remainder(removal.order + group)
            for removal, groups in zip(removals, all_groups, strict=True)
            for group in groups
        )
        rows = self.adapter.copy_outputs(copies, self.response)
        for removal, (_, *groups) in zip(removals, all_groups, strict=True):
            outputs = np.array(list(islice(rows, len(groups) + 1)))
            together = self._gains(removal, outputs) / [len(group) for group in groups]
            # An unknown word that changes nothing would only use up the limit.
            alone = np.where(removal.document.unknown & (removal.gains == 0), -1e300, removal.gains)
            if together.max(initial=0) > max(alone.max(), 0) + 1:
                removal.order += sorted(groups[together.argmax()], key=lambda word: -alone[word])
            else:
                removal.order.append(int(alone.argmax()))

    def _try(self, trials: dict[Removal, list[int]]) -> list[Removal]:
        """Accept each set of words that reaches the goal on the fast path."""
        passed = self._test(trials, self.adapter.copy_outputs)
        for removal, answer in passed.items():
            removal.needed, removal.after = trials[removal], answer
        return list(passed)

    def _confirm(self, removals: list[Removal]) -> None:
        """Give the real model the last word."""
        passed = self._test({r: r.needed for r in removals}, self.adapter.stream_outputs)
        for removal in removals:
            removal.after = passed.get(removal)
            removal.needed = removal.needed if removal.after else []

    def _test(self, trials: dict[Removal, list[int]], run: Any) -> dict[Removal, Answer]:
        """Return the answers for the sets of words whose removal reaches the goal.

        It has to do so both with the words masked and with them cut out of the text, where their
        neighbours meet and later words move up.
        """
        masked = {removal: removal.remainder(words) for removal, words in trials.items()}
        if not (likely := self._reached(masked, run)):
            return {}
        cut = self.adapter.reread([masked[removal] for removal in likely])
        return self._reached(dict(zip(likely, cut, strict=True)), run)

    def _reached(self, copies: dict[Removal, Document], run: Any) -> dict[Removal, Answer]:
        """Return the answers for those of the copies that are at their goal."""
        if not (documents := list(copies.values())):
            return {}
        outputs = np.array(list(run(documents, self.response)))
        answers = zip(outputs, self.adapter.predicted_columns(documents, outputs), strict=True)
        return {r: it for r, it in zip(copies, answers, strict=True) if r.is_reached(*it)}

    def _prune(self, removals: list[Removal]) -> None:
        """Put words back, the last removed first, until each one that is left is needed."""
        untried = {removal: removal.needed[::-1] for removal in removals}
        while untried := {r: words for r, words in untried.items() if words and len(r.needed) > 1}:
            trials = {r: [w for w in r.needed if w != words[0]] for r, words in untried.items()}
            untried = {removal: words[1:] for removal, words in untried.items()}
            for removal in self._try(trials):  # what was needed before may not be now
                untried[removal] += [w for w in removal.needed if w not in untried[removal]]
