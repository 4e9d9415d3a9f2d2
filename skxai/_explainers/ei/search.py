"""Which spans Exclusion-Inclusion scores. Nothing here knows more of a model than its outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters import Adapter, Spans
from skxai._explainers.ei import phrases
from skxai._explainers.ei.interactions import Interactions
from skxai._explainers.plan import max_passes
from skxai._explainers.results import Answer, answers_from
from skxai._explainers.units import Units
from skxai._tasks import Question, Questions
from skxai._utils import Array, expand_ranges

# The importance step is sequential, so it scores this many spans ahead in one batch.
_LOOK_AHEAD = 16
# Spans go to the model in blocks of this many outputs, which bounds memory with many classes.
# Each block repeats the pass over the whole document, so small ones are slow.
_BLOCK_OUTPUTS = 12_000_000


class PhraseEffects(NamedTuple):
    """The effects on one target, and the phrases chosen from them."""

    answer: Answer
    table: Array  # as described in `phrases`
    starts: Array
    lengths: Array
    scores: Array | None = None  # of the units; set only if the table is too sparse to give them
    spare_passes: float = np.inf  # how many more passes the budget allows


def spans_of(units: Units, max_length: int | None) -> Array:
    """List every span of at most `max_length` units within a segment."""
    first_stops = np.arange(units.n_units) + 1
    return np.column_stack(expand_ranges(first_stops, units.last_stops(max_length) + 1))


def count_spans(n_words: int, max_length: int | None) -> int:
    """Return the number of spans of at most `max_length` words."""
    longest = min(n_words, max_length or n_words)
    return longest * (2 * n_words - longest + 1) // 2


@dataclass(frozen=True)
class SpanSearch:
    """The exhaustive search, early stopping and the importance step, for one model.

    Both searches take the model's `decisions`, or None if those follow from its outputs.
    """

    adapter: Adapter
    response: str
    max_length: int | None
    has_boundaries: bool  # whether a phrase's words must interact, within one sentence

    def exhaustive(
        self, documents: Sequence[Units], questions: Questions, decisions: Array | None
    ) -> Iterator[tuple[Units, PhraseEffects]]:
        """Score every span up to the length limit."""
        all_spans = [spans_of(units, self.max_length) for units in documents]
        for row, blocks in enumerate(self.span_outputs(documents, all_spans)):
            units, (starts, stops) = documents[row], all_spans[row].T
            answers: list[Answer] = []
            effects = []
            for outputs in blocks:
                answers = answers or self.answers(units, outputs[0], questions[row], decisions, row)
                effects.append([effects_on(answer, outputs) for answer in answers])
            roundings = self.roundings(answers)
            for index, (answer, rounding) in enumerate(zip(answers, roundings, strict=True)):
                table = np.full((units.n_units, (stops - starts).max(initial=1)), np.nan)
                table[starts, stops - starts - 1] = np.concatenate(
                    [part[index] for part in effects]
                )
                interactions = self.interactions(units, table, answer)
                chosen = phrases.choose_strongest(table, rounding, units.excluded, interactions)
                yield units, PhraseEffects(answer, table, *chosen)

    def early_stopping(
        self, documents: Sequence[Units], questions: Questions, decisions: Array | None
    ) -> Iterator[tuple[Units, PhraseEffects]]:
        """Extend each span while its effect grows in its first word's direction.

        All starts of all documents grow together, so that each length is one batch.
        """
        states = [
            _EarlyStopping(units, len(asked))
            for units, asked in zip(documents, questions, strict=True)
        ]
        growing = list(range(len(states)))
        limit = max_passes(self.adapter.pass_cost(self.response))
        for length in count(1):
            spans = [states[row].next_spans(length, limit) for row in growing]
            results = self.span_outputs([documents[row] for row in growing], spans)
            for row, row_spans, blocks in zip(growing, spans, results, strict=True):
                state, effects = states[row], []
                for outputs in blocks:
                    if not state.answers:
                        whole, asked = outputs[0], questions[row]
                        state.answers = self.answers(state.units, whole, asked, decisions, row)
                        state.roundings = self.roundings(state.answers)
                    by_answer = [effects_on(answer, outputs) for answer in state.answers]
                    effects.append(np.column_stack(by_answer))
                state.record(row_spans[:, 0], np.concatenate(effects))
            growing = [row for row in growing if states[row].tried(length + 1).any()]
            if not growing or length == self.max_length:
                break
        return ((state.units, found) for state in states for found in state.results(self))

    def mask_unimportant(self, units: Units, truth: Any) -> Units:
        """Exclude, from left to right, the spans whose removal brings the output nearer the truth.

        Each removal is judged with the earlier ones in place, so the error never rises. Absolute
        and squared error rank predictions alike, so one serves for both.
        """

        def errors(starts: Array | int, stops: Array) -> tuple[Array, float]:
            spans = units.word_spans(np.column_stack(np.broadcast_arrays(starts, stops)))
            [outputs] = self.adapter.masked_outputs([Spans(units.document, spans)], self.response)
            rounding = self.adapter.rounding(outputs[0], self.response)[0]
            return np.abs(outputs[:, 0] - truth), rounding

        last_stops, start = units.last_stops(self.max_length), 0
        units = units.without(0, 0)
        while start < units.n_units:
            ahead = np.arange(start, min(start + _LOOK_AHEAD, units.n_units))
            error, rounding = errors(ahead, ahead + 1)
            helpful = ahead[error[1:] < error[0] - rounding]
            if not len(helpful):
                start += len(ahead)
                continue
            start = int(helpful[0])
            stop, limit = start + 1, last_stops[start]
            while stop < limit:
                error, _ = errors(start, np.arange(stop, min(stop + _LOOK_AHEAD, limit) + 1))
                falls = np.logical_and.accumulate(np.diff(error[1:]) < -rounding)
                stop += int(falls.sum())
                if not falls.all():
                    break
            units, start = units.without(start, stop), stop
        return units

    def span_outputs(
        self, documents: Sequence[Units], spans: Sequence[Array]
    ) -> Iterator[Iterator[Array]]:
        """Yield each document's blocks of outputs. Row 0 of every block is the whole document."""
        size = max(_BLOCK_OUTPUTS // self.adapter.task.n_outputs, 1)
        blocks = [
            [
                Spans(units.document, units.word_spans(all_spans[start : start + size]))
                for start in range(0, len(all_spans) or 1, size)
            ]
            for units, all_spans in zip(documents, spans, strict=True)
        ]
        outputs = self.adapter.masked_outputs(list(chain.from_iterable(blocks)), self.response)
        for of_document in blocks:
            yield islice(outputs, len(of_document))

    def answers(
        self,
        units: Units,
        whole: Array,
        asked: Sequence[Question],
        decisions: Array | None,
        row: int,
    ) -> list[Answer]:
        """Resolve a document's questions, given its outputs `whole`."""
        whole = whole.copy()  # a view would keep its block in memory
        decision = None if decisions is None else decisions[row]
        return answers_from(self.adapter, units.document, asked, whole, decision, self.response)

    def interactions(self, units: Units, table: Array, answer: Answer) -> Interactions | None:
        """Return the test of which spans are phrases, or None if any span may be one."""
        if not self.has_boundaries or table.shape[1] == 1:
            return None
        is_probability = self.response == "probability" and not answer.target.is_contrast
        return Interactions(units, table, answer.value if is_probability else None)

    def roundings(self, answers: list[Answer]) -> Array:
        """Return the largest effect that may be only noise, for each answer of one document."""
        of_outputs = self.adapter.rounding(answers[0].outputs, self.response)
        return np.array([answer.target.rounding(of_outputs) for answer in answers])


def effects_on(answer: Answer, outputs: Array) -> Array:
    """Return the effect of each row of `outputs` after the first, which is the whole document."""
    return answer.target.of(outputs[0]) - answer.target.of(outputs[1:])


class _EarlyStopping:
    """The early-stopping search of one document, for each of its targets."""

    def __init__(self, units: Units, n_targets: int) -> None:
        self.units = units
        self.room = units.last_stops(None) - np.arange(units.n_units)
        self.answers: list[Answer] = []
        self.roundings = np.zeros(n_targets)
        # How many words the effect has grown for, from each start and for each target.
        self.reach = np.zeros((units.n_units, n_targets), np.int64)
        self.effects: list[Array] = []  # one of that shape for each length so far
        self.n_passes = 0

    def tried(self, length: int) -> Array:
        """Mark the spans of this length that fit in their segment and whose effect still grew."""
        return (self.reach == length - 1) & (self.room >= length)[:, None]

    def next_spans(self, length: int, limit: int) -> Array:
        starts = np.flatnonzero(self.tried(length).any(axis=1))
        self.n_passes += len(starts)
        if self.n_passes > limit:
            raise ValueError(
                f"The phrases of a document of {len(self.reach):,} words grew past the limit of "
                f"{limit:,} model evaluations. Set max_phrase_length to {length - 1} or less."
            )
        return np.column_stack([starts, starts + length])

    def record(self, starts: Array, new_effects: Array) -> None:
        length = len(self.effects) + 1
        effects = np.full(self.reach.shape, np.nan)
        effects[starts] = new_effects
        effects[~self.tried(length)] = np.nan
        if self.effects:
            gain = np.sign(self.effects[0]) * (effects - self.effects[-1])
        else:
            gain = np.abs(effects)
        if self.units.excluded is not None:
            gain[starts[self.units.excluded[starts + length - 1]]] = 0
        self.reach[gain > self.roundings] = length
        self.effects.append(effects)

    def results(self, search: SpanSearch) -> Iterator[PhraseEffects]:
        tables = np.stack(self.effects, axis=1)
        for index, answer in enumerate(self.answers):
            table, reach = tables[:, :, index], self.reach[:, index]
            interactions = search.interactions(self.units, table, answer)
            chosen = phrases.choose_in_order(
                reach if interactions is None else interactions.shortened(reach)
            )
            yield PhraseEffects(answer, table, *chosen)
