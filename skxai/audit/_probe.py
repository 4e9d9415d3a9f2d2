"""Asking a model about edited texts, in terms that are the same for every task."""

import warnings
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from joblib import effective_n_jobs
from sklearn.utils.parallel import Parallel, delayed

from skxai._adapters import Adapter, Inputs, Predictions, adapt
from skxai._messages import name_row
from skxai._text import Parts
from skxai._utils import Array, batches

_CHARACTERS_AT_ONCE, _TRANSFORMER_CHARACTERS_AT_ONCE = 1_000_000, 100_000


class Memberships(NamedTuple):
    """A model's predictions for some documents, as groups."""

    decisions: Array
    members: Array  # (n_documents, n_groups); true for the predicted groups
    margins: Array  # (n_documents, n_groups); the signed distance from each group's boundary


class Truth(NamedTuple):
    """The true labels of some documents."""

    decisions: Array  # its entries for documents without a label mean nothing
    is_known: Array


class Probe:
    """A model with its predictions for the whole texts.

    A *group* is a class, a label, or one side of a regressor's median prediction.
    """

    def __init__(
        self,
        adapter: Adapter,
        inputs: Inputs,
        truth: Truth | None = None,
        *,
        known: Predictions | None = None,
        like: "Probe | None" = None,
        argument: str = "X",
        n_jobs: int | None = None,
    ) -> None:
        """`like` is a probe of the same model on other texts. Errors name the `argument`."""
        self.adapter, self.task, self.inputs, self.truth = adapter, adapter.task, inputs, truth
        self.response, self.argument = adapter.unsaturated_response, argument
        self.n_jobs: int | None = like.n_jobs if like else n_jobs
        outputs, decisions = predictions = known or self._predict(inputs)
        self.groups: Any = like.groups if like else self.task.as_classes(decisions)
        margins = self.groups.margins(outputs, self.response)
        self._boundaries = _boundaries(margins, self.groups.indicator(decisions))
        self.whole = self._memberships(predictions)
        self.typical_margin = float(np.abs(self.whole.margins.max(axis=1)).mean()) or 1.0

    @property
    def labels(self) -> list[Any]:
        """What each group is called."""
        return self.groups.labels

    def columns_for(self, other: "Probe") -> Array:
        """Return this model's column for each group of another model, or -1 if it has none."""
        if not self.task.has_classes:  # two regressors have different medians, but the same sides
            return np.arange(2)
        places = {label: column for column, label in enumerate(self.labels)}
        return np.array([places.get(label, -1) for label in other.labels])

    def ask(self, rows: Sequence[int], edited: Sequence[Parts]) -> Memberships:
        """Return the predictions for those rows, with edited texts."""
        return self._memberships(self._predict(self.inputs.edited(rows, edited)))

    def merits(self, rows: Array, decisions: Array) -> Array:
        """Return the task's merit of the decisions for those rows, or NaN without a true label."""
        if self.truth is None:
            return np.full(len(rows), np.nan)
        merits = self.task.merits(self.truth.decisions[rows], decisions)
        return np.where(self.truth.is_known[rows], merits, np.nan)

    @cached_property
    def labelled(self) -> Array:
        """The rows that have a true label."""
        return np.zeros(0, np.int64) if self.truth is None else np.flatnonzero(self.truth.is_known)

    @cached_property
    def merit(self) -> float:
        """The mean merit of the predictions for the whole texts."""
        rows = self.labelled
        return float(self.merits(rows, self.whole.decisions[rows]).mean()) if len(rows) else np.nan

    def _predict(self, inputs: Inputs) -> Predictions:
        """Run the model. The batches, and so the results, do not depend on `n_jobs`."""
        if not len(inputs):
            return self.adapter.predict(inputs, self.response)
        is_slow = self.adapter.is_transformer
        limit = _TRANSFORMER_CHARACTERS_AT_ONCE if is_slow else _CHARACTERS_AT_ONCE
        sizes, overhead = inputs.sizes, max(100, self.task.n_outputs)
        groups = batches(range(len(inputs)), lambda row: overhead + sizes[row], limit)
        chunks = [inputs[rows[0] : rows[-1] + 1] for rows in groups]
        n_workers = min(effective_n_jobs(self.n_jobs), len(chunks))
        if n_workers > 1:
            try:
                return self._predict_on_workers(chunks, n_workers)
            except Exception as error:  # running here finds the row, or else gives the result
                warnings.warn(f"A worker failed ({error!r:.200}), so this runs here.", stacklevel=2)
        return _joined([self._predict_or_name_row(chunk) for chunk in chunks])

    def _predict_on_workers(self, chunks: list[Inputs], n_workers: int) -> Predictions:
        shares = np.array_split(np.arange(len(chunks)), n_workers)
        tasks = (
            delayed(_predict_chunks)(
                self.adapter.model, [chunks[number].as_X() for number in share], self.response
            )
            for share in shares
        )
        return _joined(Parallel(n_workers)(tasks))

    def _predict_or_name_row(self, inputs: Inputs, is_retry: bool = False) -> Predictions:
        """Run one batch. If that fails, halve it until the text that causes the error is found."""
        try:
            return self.adapter.predict(inputs, self.response)
        except Warning:  # the user turned a warning into an error, so no row is at fault
            raise
        except Exception as error:
            if len(inputs) == 1:
                error.add_note(f"The model was given the text {inputs.texts[0]!r:.200}.")
                if self.argument != "X":
                    error.add_note(f"Here X is the argument {self.argument}.")
                raise name_row(error, int(inputs.rows[0])) from None
            cause = f"{type(error).__name__}: {error}"
        halves = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
        predictions = _joined([self._predict_or_name_row(half, True) for half in halves])
        if not is_retry:
            warnings.warn(
                f"A batch of {len(inputs):,} texts failed ({cause:.200}), but its parts then "
                "passed. The model was asked about some texts twice, beyond any budget.",
                stacklevel=2,
            )
        return predictions

    def _memberships(self, predictions: Predictions) -> Memberships:
        outputs, decisions = predictions
        margins = self.groups.margins(outputs, self.response) - self._boundaries
        return Memberships(decisions, self.groups.indicator(decisions), margins)


def _boundaries(margins: Array, members: Array) -> Array:
    """Return the margin at which each group starts. It is 0 unless the model has a tuned threshold.

    Such a threshold lies between the group's lowest member and its highest other document.
    """
    lowest = np.where(members, margins, np.inf).min(axis=0)
    highest = np.where(members, -np.inf, margins).max(axis=0)
    is_tuned = (highest < lowest) & ((lowest < 0) | (highest > 0))
    # A group that has all documents, or none, shows only one side of its threshold.
    lowest = np.where(np.isinf(lowest), highest, lowest)
    highest = np.where(np.isinf(highest), lowest, highest)
    return np.where(is_tuned, (lowest + highest) / 2, 0.0)


def _predict_chunks(model: Any, chunks: list[Any], response: str) -> Predictions:
    adapter, _ = adapt(model, chunks[0])
    return _joined([adapter.predict(adapter.validate(X), response) for X in chunks])


def _joined(predictions: list[Predictions]) -> Predictions:
    return Predictions(*map(np.concatenate, zip(*predictions, strict=True)))
