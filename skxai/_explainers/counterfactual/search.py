"""The search for a counterfactual. Nothing here knows more of a model than its outputs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from skxai._adapters import (
    Adapter,
    Document,
    Masks,
    Spans,
    has_relevance,
)
from skxai._explainers.gradient import estimate_relevances
from skxai._explainers.probing import probe
from skxai._explainers.units import Units
from skxai._tasks import FlipCriterion
from skxai._utils import Array

# The occurrences of a word can be redundant, so for this many words they are also removed together.
_N_REPEATED = 8
# Where nothing else helps, all repeated words are tried, and phrases of up to this many words.
_LONGEST_PHRASE = 4
N_SHORTLISTED = 8  # words that a guided step scores
_N_PROBES = 24  # passes that it takes to find those words without LRP


@dataclass(eq=False)
class Removal:
    """The state of the search in one document, for one target."""

    document: Document
    criterion: FlipCriterion
    outputs: Array  # for the text that remained at the last step
    kept: list[int]  # words that may not be removed
    order: list[int] = field(default_factory=list)  # the words removed so far
    gains: Array = field(default_factory=lambda: np.zeros(0))  # of each word, at the last step
    estimates: Array | None = None  # of those gains, in a guided search
    needed: list[int] = field(default_factory=list)
    after: Any = None  # the model's decision without `needed`

    @property
    def is_done(self) -> bool:
        """Whether the criterion has been met."""
        return self.after is not None

    def remainder(self, words: list[int]) -> Document:
        """Return the document without the words."""
        return self.document.without(np.array(words, np.int64))

    def ranking(self) -> Array:
        """List the needed words in their order of removal, those put back, and the rest by gain."""
        others = np.setdiff1d(np.arange(self.document.n_words), self.order)
        if self.estimates is not None:
            others = others[np.argsort(-self.estimates[others], kind="stable")]
        others = others[np.argsort(-self.gains[others], kind="stable")]
        return np.array([*dict.fromkeys(self.needed + self.order), *others], np.int64)

    @cached_property
    def _spellings(self) -> Array:
        """For each word, the first one that is spelled alike."""
        first: dict[str, int] = {}
        return np.array([first.setdefault(word, i) for i, word in enumerate(self.document.words)])

    def groups(self, room: int) -> list[list[int]]:
        """List the sets of at most `room` words that are worth trying together."""
        left = np.flatnonzero(np.isfinite(self.gains) & ~self.document.unknown)
        spellings = self._spellings[left]
        counts, totals = np.bincount(spellings), np.bincount(spellings, self.gains[left])
        repeated = np.flatnonzero((counts > 1) & (counts <= room))
        any_word_helps = self.gains.max() > 0
        if any_word_helps:
            means = totals[repeated] / counts[repeated]
            repeated = repeated[np.argsort(-means, kind="stable")[:_N_REPEATED]]
        groups = [left[spellings == spelling].tolist() for spelling in repeated]
        if not any_word_helps:
            for size in range(2, min(_LONGEST_PHRASE, room) + 1):
                groups += [left[i : i + size].tolist() for i in range(len(left) - size + 1)]
        return groups


@dataclass(frozen=True)
class RemovalSearch:
    """Takes a step in all documents at once, so that each step is a batch."""

    adapter: Adapter
    response: str
    max_words: int
    is_guided: bool = False

    def run(self, removals: list[Removal]) -> None:
        """Fill in each removal's order and, if it succeeds, the words that are needed."""
        active = removals
        while active:
            self._accept({removal: list(removal.order) for removal in self._score_words(active)})
            active = [removal for removal in active if not removal.is_done and self._room(removal)]
            self._remove_best(active)
        found = [removal for removal in removals if removal.is_done]
        self._prune(found)
        self._confirm(found)

    def _room(self, removal: Removal) -> int:
        n_removable = removal.document.n_words - len(removal.kept)
        return min(self.max_words, n_removable) - len(removal.order)

    def _score_words(self, removals: list[Removal]) -> list[Removal]:
        """Score the remaining words, and return the removals that seem to have succeeded."""
        remains = [removal.remainder(removal.order) for removal in removals]
        left = [
            np.delete(np.arange(removal.document.n_words), removal.order + removal.kept)
            for removal in removals
        ]
        if self.is_guided:
            left = list(map(self._shortlist, removals, remains, left))
        requests = [
            Spans(remainder, np.column_stack([words, words + 1]))
            for remainder, words in zip(remains, left, strict=True)
        ]
        wholes = np.empty((len(removals), self.adapter.task.n_outputs))
        for row, outputs in enumerate(self.adapter.masked_outputs(requests, self.response)):
            removal, wholes[row] = removals[row], outputs[0]
            removal.outputs = wholes[row]
            removal.gains = np.full(removal.document.n_words, -np.inf)
            removal.gains[left[row]] = self._gains(removal, outputs)
        decisions = self.adapter.decide(remains, wholes, self.response)
        return list(_successes(removals, decisions))

    def _shortlist(self, removal: Removal, remainder: Document, left: Array) -> Array:
        """Return those of the words that are left whose removal should help most."""
        has_pass = has_relevance(self.adapter)
        if len(left) <= N_SHORTLISTED + (2 if has_pass else _N_PROBES):
            return left
        if has_pass:
            target, sign = removal.criterion.direction(removal.outputs)
            estimates = sign * estimate_relevances(self.adapter, remainder, [target])[:, 0]
        else:
            estimates = self._probe(removal, remainder)
        removal.estimates = estimates
        return np.sort(left[np.argsort(-estimates[left], kind="stable")[:N_SHORTLISTED]])

    def _probe(self, removal: Removal, remainder: Document) -> Array:
        def gains(spans: Array) -> Array:
            [outputs] = self.adapter.masked_outputs([Spans(remainder, spans)], self.response)
            return np.maximum(self._gains(removal, outputs), 0)[:, None]

        found = probe(Units.words(remainder), gains, _N_PROBES, N_SHORTLISTED // 2)
        return np.broadcast_to(found, (remainder.n_words, 1))[:, 0]

    def _gains(self, removal: Removal, outputs: Array) -> Array:
        """Return how much each row reduces the distance of row 0, in whole units of rounding."""
        scores = self.adapter.task.unsaturated(outputs, self.response)
        distances = removal.criterion.distance(scores)
        rounding = self.adapter.precision * max(np.abs(scores[0]).max(), 1e-12)
        return np.round((distances[0] - distances[1:]) / rounding)

    def _remove_best(self, removals: list[Removal]) -> None:
        """Remove from each document the word or group with the largest gain per word."""
        all_groups = [removal.groups(self._room(removal)) for removal in removals]
        requests = [
            Masks(removal.remainder(removal.order), [slice(0), *map(np.array, groups)])
            for removal, groups in zip(removals, all_groups, strict=True)
        ]
        all_outputs = self.adapter.masked_outputs(requests, self.response)
        for removal, groups, outputs in zip(removals, all_groups, all_outputs, strict=True):
            together = self._gains(removal, outputs) / [len(group) for group in groups]
            # An unknown word that changes nothing would only use up the limit.
            is_idle = removal.document.unknown & (removal.gains == 0)
            alone = np.where(is_idle, -1e300, removal.gains)
            if together.max(initial=0) > max(alone.max(), 0) + 1:
                removal.order += sorted(groups[together.argmax()], key=lambda word: -alone[word])
            else:
                removal.order.append(int(alone.argmax()))

    def _accept(self, trials: dict[Removal, list[int]]) -> list[Removal]:
        """Accept each set of words that meets its criterion on the fast path."""
        passed = self._test(trials, self.adapter)
        for removal, decision in passed.items():
            removal.needed, removal.after = trials[removal], decision
        return list(passed)

    def _confirm(self, removals: list[Removal]) -> None:
        """Check each result on the real model, and discard it if it fails."""
        trials = {removal: removal.needed for removal in removals}
        passed = self._test(trials, self.adapter.brute_force())
        for removal in removals:
            removal.after = passed.get(removal)
            removal.needed = removal.needed if removal.is_done else []

    def _test(self, trials: dict[Removal, list[int]], adapter: Adapter) -> dict[Removal, Any]:
        """Return the decisions for the sets of words whose removal meets the criterion.

        It has to be met both with the words masked and with them cut out of the text. The two can
        differ, since cutting makes new neighbours and moves later words up.
        """
        masked = {removal: removal.remainder(words) for removal, words in trials.items()}
        decisions = adapter.predict(list(masked.values()), self.response).decisions
        likely = _successes(masked, decisions)
        documents = [masked[removal] for removal in likely]
        return _successes(likely, adapter.decide_after_cutting(documents, self.response))

    def _prune(self, removals: list[Removal]) -> None:
        """Put words back, the last removed first, until each one that is left is needed."""
        untried = {removal: removal.needed[::-1] for removal in removals}
        while True:
            trials = {}
            for removal, words in untried.items():
                if words and len(removal.needed) > 1:
                    returned = words.pop(0)
                    trials[removal] = [word for word in removal.needed if word != returned]
            if not trials:
                return
            for removal in self._accept(trials):  # a word that was needed before may no longer be
                untried[removal] += [
                    word for word in removal.needed if word not in untried[removal]
                ]


def _successes(removals: Iterable[Removal], decisions: Array) -> dict[Removal, Any]:
    """Return the decisions that meet their removal's criterion."""
    pairs = zip(removals, decisions, strict=True)
    return {
        removal: decision for removal, decision in pairs if removal.criterion.is_reached(decision)
    }
