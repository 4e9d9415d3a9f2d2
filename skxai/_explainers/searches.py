"""Which spans Exclusion-Inclusion scores. Nothing here knows more of a model than its outputs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from skxai._adapters import PREDICTED, Document, Target, resolve_targets
from skxai._explainers import phrases
from skxai._utils import Array, expand_ranges

# The importance step is sequential, so it scores this many spans ahead in one batch.
_LOOK_AHEAD = 16

# For each document and its spans: the outputs of the whole (row 0), then without each span.
SpanOutputs = Callable[[Sequence[Document], Sequence[Array]], Iterator[Array]]


class Found(NamedTuple):
    """The effects on one target, and the phrases chosen from them."""

    target: Target
    table: Array  # as described in `phrases`
    starts: Array
    lengths: Array


class Result(NamedTuple):
    """What a search found in one document."""

    outputs: Array
    predicted: int
    targets: list[Found]


def count_spans(n_words: int, max_length: int | None) -> int:
    """Return the number of spans of at most `max_length` words."""
    longest = min(n_words, max_length or n_words)
    return longest * (2 * n_words - longest + 1) // 2


@dataclass(frozen=True)
class Search:
    """The two searches and the importance step, over one model."""

    span_outputs: SpanOutputs
    response: str
    rounding: Callable[[Array], Array]
    max_length: int | None
    max_copies: int

    def start(
        self, whole: Array, targets: Array, prediction: int
    ) -> tuple[int, list[Target], Array]:
        """Return a document's predicted column, its targets, and the rounding of each."""
        predicted = int(whole.argmax() if prediction == PREDICTED else prediction)
        resolved = resolve_targets(targets, whole, predicted, self.response)
        return (
            predicted,
            resolved,
            np.abs([t.weights for t in resolved]) @ self.rounding(whole) + 1e-300,
        )

    def exhaustive(
        self, documents: Sequence[Document], targets: Array, predictions: Array
    ) -> Iterator[Result]:
        """Score every span up to the length limit."""
        all_spans = []
        for document in documents:
            first = np.arange(document.n_words)
            last_stop = np.minimum(first + (self.max_length or len(first)), len(first))
            all_spans.append(np.column_stack(expand_ranges(first + 1, last_stop + 1)))

        for row, outputs in enumerate(self.span_outputs(documents, all_spans)):
            document, (starts, stops), whole = documents[row], all_spans[row].T, outputs[0]
            predicted, resolved, roundings = self.start(whole, targets[row], predictions[row])
            found = []
            for target, rounding in zip(resolved, roundings, strict=True):
                table = np.full((document.n_words, (stops - starts).max(initial=1)), np.nan)
                table[starts, stops - starts - 1] = target.of(whole) - target.of(outputs[1:])
                chosen = phrases.choose_strongest(table, rounding, document.excluded)
                found.append(Found(target, table, *chosen))
            yield Result(whole, predicted, found)

    def early_stopping(
        self, documents: Sequence[Document], targets: Array, predictions: Array
    ) -> Iterator[Result]:
        """Extend each span while its effect grows in its first word's direction.

        All starts of all documents grow together, so that each length is one batch.
        """
        growths = list(map(_Growth, documents, targets, predictions))
        growing = growths
        for length in count(1):
            spans = [growth.next_spans(length, self.max_copies) for growth in growing]
            results = self.span_outputs([growth.document for growth in growing], spans)
            for growth, its_spans, outputs in zip(growing, spans, results, strict=True):
                growth.record(its_spans[:, 0], outputs, self)
            growing = [growth for growth in growing if growth.tried(length + 1).any()]
            if not growing or length == self.max_length:
                break
        return (growth.result() for growth in growths)

    def mask_unimportant(self, document: Document, truth: float) -> Document:
        """Exclude, from left to right, the spans whose removal brings the output nearer the truth.

        Each removal is judged with the earlier ones in place, so the error never rises. Absolute
        and squared error rank predictions alike, so one serves for both.
        """

        def errors(starts: Array | int, stops: Array) -> tuple[Array, float]:
            spans = np.column_stack(np.broadcast_arrays(starts, stops))
            [outputs] = self.span_outputs([document], [spans])
            return np.abs(outputs[:, 0] - truth), self.rounding(outputs[0])[0]

        n_words, start = document.n_words, 0
        document = document.without(slice(0))
        while start < n_words:
            ahead = np.arange(start, min(start + _LOOK_AHEAD, n_words))
            error, rounding = errors(ahead, ahead + 1)
            helpful = ahead[error[1:] < error[0] - rounding]
            if not len(helpful):
                start += len(ahead)
                continue
            start = int(helpful[0])
            stop, limit = start + 1, min(start + (self.max_length or n_words), n_words)
            while stop < limit:
                error, _ = errors(start, np.arange(stop, min(stop + _LOOK_AHEAD, limit) + 1))
                falls = np.logical_and.accumulate(np.diff(error[1:]) < -rounding)
                stop += int(falls.sum())
                if not falls.all():
                    break
            document, start = document.without(slice(start, stop)), stop
        return document


class _Growth:
    """The early-stopping search of one document, for each of its targets."""

    def __init__(self, document: Document, targets: Array, prediction: int) -> None:
        self.document, self.targets, self.prediction = document, targets, prediction
        # How many words the effect has grown for, from each start and for each target.
        self.reach = np.zeros((document.n_words, len(targets)), np.int64)
        self.effects: list[Array] = []  # one of that shape for each length so far
        self.n_copies = 0

    def tried(self, length: int) -> Array:
        """Mark the spans that fit in the document and still grew when one word shorter."""
        fits = np.arange(len(self.reach)) + length <= len(self.reach)
        return (self.reach == length - 1) & fits[:, None]

    def next_spans(self, length: int, max_copies: int) -> Array:
        starts = np.flatnonzero(self.tried(length).any(axis=1))
        self.n_copies += len(starts)
        if self.n_copies > max_copies:
            raise ValueError(
                f"The phrases of a document of {len(self.reach):,} words grew past the limit of "
                f"{max_copies:,} masked copies. Set max_phrase_length to {length - 1} or less."
            )
        return np.column_stack([starts, starts + length])

    def record(self, starts: Array, outputs: Array, search: Search) -> None:
        if not self.effects:
            self.whole = outputs[0]
            self.predicted, self.resolved, self.rounding = search.start(
                self.whole, self.targets, self.prediction
            )
        length = len(self.effects) + 1
        effects = np.full(self.reach.shape, np.nan)
        effects[starts] = np.column_stack([t.of(outputs[0] - outputs[1:]) for t in self.resolved])
        effects[~self.tried(length)] = np.nan
        if self.effects:
            gain = np.sign(self.effects[0]) * (effects - self.effects[-1])
        else:
            gain = np.abs(effects)
        if self.document.excluded is not None:
            gain[starts[self.document.excluded[starts + length - 1]]] = 0
        self.reach[gain > self.rounding] = length
        self.effects.append(effects)

    def result(self) -> Result:
        tables = np.stack(self.effects, axis=1)
        found = [
            Found(target, tables[:, :, index], *phrases.choose_in_order(self.reach[:, index]))
            for index, target in enumerate(self.resolved)
        ]
        return Result(self.whole, self.predicted, found)
