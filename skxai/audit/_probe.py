"""Asking a model about edited texts, in terms that are the same for every task."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters import Adapter, Inputs, Predictions
from skxai._tasks import Multiclass
from skxai._text import Parts
from skxai._utils import Array, batches

_CHARACTERS_AT_ONCE = 1_000_000


class Answers(NamedTuple):
    """What a model says of some documents."""

    decisions: Array
    members: Array  # (n_documents, n_groups); the groups that each is put in
    leads: Array  # (n_documents, n_groups); how far inside each group it is, or outside


class Probe:
    """A model with its answers for the whole texts.

    A *group* is a class, a label, or one side of a regressor's median prediction. A document's
    *lead* for a class is its score less the best other one. For a label it is the score, and for a
    regressor the distance from the median.
    """

    def __init__(
        self,
        adapter: Adapter,
        inputs: Inputs,
        truth: Array | None = None,
        *,
        known: Predictions | None = None,
        median: float | None = None,
    ) -> None:
        self.adapter, self.task, self.inputs, self.truth = adapter, adapter.task, inputs, truth
        self.response = adapter.steady_response
        asked = [known] if known else self._predict(enumerate(inputs.parts))
        outputs, decisions = map(np.concatenate, zip(*asked, strict=True))
        is_settled = self.task.has_classes or median is not None
        self.median = median if is_settled else float(np.median(decisions))
        self.whole = self._answers(Predictions(outputs, decisions))
        self.typical_lead = float(np.abs(self.whole.leads.max(axis=1)).mean()) or 1.0

    def on(self, inputs: Inputs) -> "Probe":
        """Return a probe of other documents, with the same groups."""
        return Probe(self.adapter, inputs, median=self.median)

    @property
    def labels(self) -> list[Any]:
        """What each group is called."""
        if self.median is None:
            return self.task.labels
        return [f"below {self.median:.4g}", f"{self.median:.4g} or above"]

    def ask(self, copies: Iterable[tuple[int, Parts]]) -> Iterator[Answers]:
        """Yield the answers, batch by batch, for edited copies of the documents in those rows."""
        return map(self._answers, self._predict(copies))

    def merits(self, rows: Array, decisions: Array) -> Array:
        """Return whether each decision is right or, for a regressor, its absolute error."""
        if self.truth is None:
            return np.full(len(rows), np.nan)
        if self.median is not None:
            return np.abs(self.truth[rows] - decisions)
        return (self.truth[rows] == decisions).reshape(len(rows), -1).all(axis=1).astype(float)

    @cached_property
    def merit(self) -> float:
        """The accuracy or, for a regressor, the mean absolute error; NaN without true labels."""
        return float(self.merits(np.arange(len(self.inputs)), self.whole.decisions).mean())

    def _predict(self, copies: Iterable[tuple[int, Parts]]) -> Iterator[Predictions]:
        overhead = max(100, self.task.n_outputs)

        def size(copy: tuple[int, Parts]) -> int:
            return overhead + sum(map(len, copy[1]))

        for batch in batches(copies, size, _CHARACTERS_AT_ONCE):
            rows, parts = map(list, zip(*batch, strict=True))
            edited = replace(self.inputs, parts=parts, rows=self.inputs.rows[rows])
            yield self.adapter.predict_inputs(edited, self.response)

    def _answers(self, predictions: Predictions) -> Answers:
        outputs, decisions = predictions
        if self.median is not None:
            is_above, distances = decisions >= self.median, decisions - self.median
            return Answers(decisions, np.c_[~is_above, is_above], np.c_[-distances, distances])
        if not isinstance(self.task, Multiclass):
            return Answers(decisions, decisions, outputs - 0.5 * (self.response == "probability"))
        members = decisions[:, None] == np.arange(self.task.n_outputs)
        top_two = np.sort(outputs, axis=1)[:, -2:]
        second, best = top_two[:, :1], top_two[:, -1:]
        return Answers(decisions, members, outputs - np.where(outputs == best, second, best))
