"""Confirming the proposed sentences by cutting them out of the prompt.

A claim's candidates are cut one after another, and stay out. Two sentences that say the same have
no effect alone, but the claim's log-probability falls once the second is gone too. Whenever it
falls, the earlier candidates are put back in turn, to see on whose absence that fall depends.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence

import numpy as np

from skxai._citations.effects import Effects, Sentences
from skxai._tasks import Span
from skxai._utils import Array

# These were chosen on development questions. docs/benchmarks.md has the results on others.
# An effect counts from this many nats, and from this share of the effect of all sources.
_SMALLEST_EFFECT, _SMALLEST_SHARE = 2.5, 0.15
# The words of a topic help any claim on it a little. An effect of all sources for which no
# sentences account therefore has to be larger.
_SMALLEST_SPREAD = 5.0
# Sources that are beside the point lower a claim's log-probability, and so hide part of the effect
# of one that is not. A claim is therefore searched from this smaller effect of all sources.
WORTH_A_SEARCH = 1.0
# Sentences stand in for one another if, with any one of them kept, at most this share is lost.
_MOST_LOST = 0.6
# The search ends once two or more candidates have this share of the effect of all sources. With
# half of it, the search also ends after this many candidates in a row without an effect.
_ENOUGH, _PATIENCE = 0.85, 2
_MOST_CANDIDATES = 8
_N_RANKED, _N_RIVALS = 3, 3  # places of the ranking that are measured, and candidates for each

Requests = Generator[Sentences, None, None]


class ClaimSearch:
    """The search for one claim. Its generators yield each set before they need its effect."""

    def __init__(self, effects: Effects, column: int, estimates: Array) -> None:
        self.effects, self.column = effects, column
        self.candidates = np.argsort(-estimates, kind="stable")[:_MOST_CANDIDATES].tolist()
        self.total = float(effects.of_sources[column])
        self.smallest = max(_SMALLEST_EFFECT, _SMALLEST_SHARE * self.total)
        self.is_finished = False
        self._groups: list[Sentences] = []

    def effect(self, without: Iterable[int]) -> float:
        """Return a measured effect on this claim."""
        return float(self.effects.known[frozenset(without)][self.column])

    def requests(self) -> Requests:
        """Run the search."""
        removed: list[int] = []
        n_idle = 0
        for sentence in self.candidates:
            yield frozenset([*removed, sentence])
            n_idle += 1
            if self._added(sentence, removed) >= self.smallest:
                n_idle = 0
                yield from self._find_partners(sentence, removed)
            removed.append(sentence)
            share = self.effect(removed) / self.total
            if (share >= _ENOUGH and len(removed) > 1) or (n_idle >= _PATIENCE and share >= 0.5):
                break
        self.is_finished = True

    def _added(self, sentence: int, removed: Sequence[int]) -> float:
        return self.effect([*removed, sentence]) - self.effect(removed)

    def _find_partners(self, sentence: int, removed: list[int]) -> Requests:
        """Find the earlier candidates that have to be gone for a sentence to matter."""
        needed = self._added(sentence, removed) / 2
        yield frozenset([sentence])
        if self.effect([sentence]) >= needed:
            return
        partners = removed
        for other in reversed(removed):
            rest = [partner for partner in partners if partner != other]
            yield frozenset(rest)
            yield frozenset([*rest, sentence])
            if self._added(sentence, rest) >= needed:
                partners = rest
        group = frozenset([*partners, sentence])
        yield from (group - {member} for member in sorted(group))
        most_lost = max(self.effect(group - {member}) for member in group)
        if self.effect(group) >= self.smallest and most_lost <= _MOST_LOST * self.effect(group):
            self._groups.append(group)

    def needs_sources(self) -> bool:
        """Tell whether the claim is from the sources."""
        smallest = _SMALLEST_SPREAD if self.is_finished else _SMALLEST_EFFECT
        return bool(self.groups()) or self.total >= smallest

    def groups(self) -> list[Sentences]:
        """Return the disjoint groups and single sentences to cite, the strongest first.

        A sentence that was cut for another claim's sake counts too.
        """
        singles = [
            without
            for without in self.effects.known
            if len(without) == 1 and self.effect(without) >= self.smallest
        ]
        cited: list[Sentences] = []
        for group in sorted([*self._groups, *singles], key=self.effect, reverse=True):
            if all(map(group.isdisjoint, cited)):
                cited.append(group)
        return cited


def run_in_turns(effects: Effects, searches: Iterable[Iterator[Sentences]]) -> None:
    """Give each search one new pass in its turn. Without budget, it goes on with what is known."""
    waiting = deque(searches)
    while waiting:
        search = waiting.popleft()
        wanted = next((without for without in search if without not in effects.known), None)
        if wanted is not None and effects.can_measure(wanted):
            effects.measure(wanted)
            waiting.append(search)


def needs_sources_alone(effects: Effects, claim: str) -> bool:
    """Tell whether a claim would need the sources if it were the whole answer."""
    if effects.n_left < 2:
        return False
    effects.n_left -= 2
    adapter = effects.adapter.with_targets([Span(claim, 0, len(claim))])
    return bool(Effects(adapter, effects.document, 2).of_sources[0] >= _SMALLEST_SPREAD)


def rank_sentences(effects: Effects, estimates: Array, *, may_measure: bool) -> list[int]:
    """Order all sentences for the whole answer, which is the last output.

    Each of the first few is the one that lowers the log-probability most, among those that were
    measured without the ones before it. The others follow by their estimates.
    """
    rest: list[int] = np.argsort(-estimates, kind="stable").tolist()
    ranked: list[int] = []
    for n_places in range(min(_N_RANKED, len(rest)), 0, -1):
        n_passes = -(-effects.n_left // n_places) if may_measure else 0
        rivals = [frozenset([*ranked, sentence]) for sentence in rest[: max(_N_RIVALS, n_passes)]]
        for without in [rival for rival in rivals if rival not in effects.known][:n_passes]:
            effects.measure(without)
        falls = {
            sentence: effects.known[without][-1]
            for sentence in rest
            if (without := frozenset([*ranked, sentence])) in effects.known
        }
        # A sentence that was measured cannot displace a likelier one that was not.
        best = max(falls, key=falls.__getitem__) if rest[0] in falls else rest[0]
        ranked.append(best)
        rest.remove(best)
    return ranked + rest
