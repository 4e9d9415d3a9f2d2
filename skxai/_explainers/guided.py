"""Exclusion-Inclusion within a budget: estimates choose the spans, and the model scores them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from skxai._adapters import Question, Questions, Target
from skxai._explainers import phrases
from skxai._explainers.beliefs import Beliefs
from skxai._explainers.estimates import has_relevance, probe, relevances
from skxai._explainers.results import Answer
from skxai._explainers.searches import Found, Search, spans_of
from skxai._explainers.units import Units
from skxai._tasks import Multiclass
from skxai._utils import Array, expand_ranges

_N_ROUNDS = 7  # each is one batch, and what it shows steers the next
_LARGEST_ROUND = 256
_WEAKER_SHARE = 0.25  # of the copies go to the side, for or against, with the smaller effects
_PROBING_SHARE = 0.5  # of the copies go to finding estimates, for a model without relevance


def guided(
    search: Search,
    budget: int,
    documents: Sequence[Units],
    questions: Questions,
    decisions: Array | None,
) -> Iterator[tuple[Units, Found]]:
    """Score the most promising spans. A document whose spans all fit the budget gets them all."""
    # The whole text is one copy, and asking the model for its decision is another.
    n_copies = budget - 1 - (decisions is not None)
    for row, (units, asked) in enumerate(zip(documents, questions, strict=True)):
        decision = None if decisions is None else decisions[row : row + 1]
        spans = spans_of(units, search.max_length)
        if len(spans) <= n_copies:
            for _, found in search.exhaustive([units], [asked], decision):
                yield units, found._replace(n_spare=n_copies - len(spans))
            continue
        if search.has_boundaries:
            spans = spans[(np.diff(spans)[:, 0] == 1) | units.read_as_one(*spans.T)]
        guide = _Guide(search, units, spans, n_copies)
        guide.run(asked, decision)
        yield from ((units, found) for found in guide.results())


@dataclass
class _Guide:
    """The search of one document. Its targets share every copy."""

    search: Search
    units: Units
    spans: Array  # all that may become phrases
    n_left: int
    outputs_of: dict[tuple[int, int], Array] = field(default_factory=dict)

    @cached_property
    def _allowed(self) -> set[tuple[int, ...]]:
        return set(map(tuple, self.spans.tolist()))

    def run(self, asked: Sequence[Question], decision: Array | None) -> None:
        adapter, response = self.search.adapter, self.search.response
        [self.whole] = adapter.copy_outputs([self.units.document], response)
        self.answers = self.search.answers(self.units, self.whole, asked, decision, 0)
        self.estimates = self._estimate()
        size = min(-(-self.n_left // _N_ROUNDS), _LARGEST_ROUND)
        while self.n_left > 0:
            picked = self._pick(min(size, self.n_left))
            if not len(picked):
                return
            self._measure(picked)

    def results(self) -> Iterator[Found]:
        measured, outputs = self._phrases_measured()
        starts, lengths = measured[:, 0], np.diff(measured)[:, 0]
        roundings = self.search.roundings(self.answers)
        for index, (answer, rounding) in enumerate(zip(self.answers, roundings, strict=True)):
            table = np.full((self.units.n_units, lengths.max(initial=1)), np.nan)
            table[starts, lengths - 1] = answer.value - answer.target.of(outputs)
            chosen = phrases.choose_measured(table, rounding)
            scores = _share_by_beliefs(table, *chosen, self._beliefs(index).words)
            yield Found(answer, table, *chosen, scores)

    def _estimate(self) -> Array:
        """Return an estimate for each unit and target."""
        adapter, shape = self.search.adapter, (self.units.n_units, len(self.answers))
        if self.n_left >= 2 and has_relevance(adapter):
            self.n_left -= 1
            targets = list(map(self._lead_of, self.answers))
            [of_words] = relevances(adapter, [self.units.document], [targets])
            return np.add.reduceat(of_words, self.units.bounds[:-1])
        shortest = self.search.max_length or 1
        found = probe(self.units, self._measure, int(_PROBING_SHARE * self.n_left), shortest)
        return np.broadcast_to(found, shape)

    def _lead_of(self, answer: Answer) -> Target:
        """Return the scores that move the target. A probability follows its class's lead."""
        is_share = self.search.response == "probability"
        is_share = is_share and isinstance(self.search.adapter.task, Multiclass)
        if not is_share or answer.target.is_contrast:
            return answer.target
        return answer.target._replace(rest_logits=np.log(np.maximum(self.whole, 1e-300)))

    def _measure(self, spans: Array) -> Array:
        """Run the model without each span, and return the effects that steer the search."""
        copies = (self.units.without(*span).document for span in spans.tolist())
        outputs = list(self.search.adapter.copy_outputs(copies, self.search.response))
        self.outputs_of.update(zip(map(tuple, spans.tolist()), outputs, strict=True))
        self.n_left -= len(spans)
        return np.column_stack(
            [self._steering_effects(answer, np.array(outputs)) for answer in self.answers]
        )

    def _steering_effects(self, answer: Answer, outputs: Array) -> Array:
        """Return effects on a scale that does not level off, on which words add up better."""
        adapter, rows = self.search.adapter, np.vstack([self.whole, outputs])
        if self.search.response == "probability" and adapter.shows_confidence:
            rows = adapter.task.log_odds(np.clip(rows, 1e-12, 1 - 1e-12))
        values = answer.target.of(rows)
        return values[0] - values[1:]

    def _phrases_measured(self) -> tuple[Array, Array]:
        """Return the measured spans that may be phrases, and the outputs without each."""
        spans = [span for span in self.outputs_of if span in self._allowed]
        outputs = np.reshape([self.outputs_of[span] for span in spans], (-1, len(self.whole)))
        return np.array(spans, np.int64).reshape(-1, 2), outputs

    def _beliefs(self, index: int) -> Beliefs:
        measured, outputs = self._phrases_measured()
        effects = self._steering_effects(self.answers[index], outputs)
        return Beliefs(self.estimates[:, index], measured, effects)

    def _pick(self, n: int) -> Array:
        """Choose the next spans. The targets take turns, so each gets its part of the copies."""
        measured, outputs = self._phrases_measured()
        width = self.units.n_units + 1
        is_open = ~np.isin(self.spans @ [width, 1], measured @ [width, 1])
        picked: list[int] = []
        turns = (len(self.outputs_of) + np.arange(n)) % len(self.answers)
        for index, count in zip(*np.unique(turns, return_counts=True), strict=True):
            answer, beliefs = self.answers[index], self._beliefs(index)
            effects = answer.value - answer.target.of(outputs) if len(outputs) else beliefs.words
            stronger = 1 if effects.max() >= -effects.min() else -1
            n_weaker = round(_WEAKER_SHARE * count)
            for sign, n_picks in [(stronger, count - n_weaker), (-stronger, n_weaker)]:
                open_spans = np.flatnonzero(is_open)
                best = open_spans[beliefs.most_promising(self.spans[open_spans], n_picks, sign)]
                is_open[best] = False
                picked += best.tolist()
        return self.spans[picked]


def _share_by_beliefs(table: Array, starts: Array, lengths: Array, expected: Array) -> Array:
    """Divide each phrase's effect among its words, by what each is expected to add to it."""
    effects = table[starts, lengths - 1]
    word_to_phrase, words = expand_ranges(starts, starts + lengths)
    weights = np.maximum(np.sign(effects[word_to_phrase]) * expected[words], 0)
    weights[np.bincount(word_to_phrase, weights)[word_to_phrase] == 0] = 1
    scores = np.zeros(len(table))
    scores[words] = (
        effects[word_to_phrase] * weights / np.bincount(word_to_phrase, weights)[word_to_phrase]
    )
    return scores
