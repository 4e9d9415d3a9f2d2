"""A model's predictions as choices between groups, so that a regressor reads like a classifier."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters import Document
from skxai._utils import Array, plain
from skxai.metrics._comparison import Comparison

_CONTEXT = 45  # characters on each side of an example
_MAX_CHARACTERS = 80
_WORST_SHARE = 0.2  # of a regressor's documents count as its errors


class Excerpt(NamedTuple):
    """Words in their place in a document."""

    row: int
    before: str
    words: str
    after: str

    @classmethod
    def of(cls, row: int, text: str, offsets: Array, start: int, stop: int) -> "Excerpt":
        """Cut out the words [start, stop) and what surrounds them."""
        first, last = offsets[start, 0], offsets[stop - 1, 1]
        before, after = text[max(first - _CONTEXT, 0) : first], text[last : last + _CONTEXT]
        if first > _CONTEXT:
            before = "…" + re.sub(r"^\S{0,15}\s", "", before)
        if last + _CONTEXT < len(text):
            after = re.sub(r"\s\S{0,15}$", "", after) + "…"
        return cls(int(row), before, shorten(text[first:last]), after)


class Decisions:
    """The groups are the classes or, for a regressor, the two sides of its median prediction."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.adapter = comparison, comparison.adapter
        y, predictions = comparison.y, comparison.predictions
        self.threshold = None if comparison.is_classifier else float(np.median(predictions))
        if self.threshold is None:
            # `y` may hold a label that the model lacks.
            classes = map(self.adapter.label, range(self.adapter.n_outputs))
            self.labels = list(dict.fromkeys([*classes, *map(plain, y)]))
            codes = {label: code for code, label in enumerate(self.labels)}
            self.truth, self.predicted = (
                np.array([codes[v] for v in it]) for it in (y, predictions)
            )
            self.is_wrong = self.truth != self.predicted
        else:
            self.labels = [f"below {self.threshold:.4g}", f"{self.threshold:.4g} or above"]
            self.truth, self.predicted = self._side(y), self._side(predictions)
            errors = np.abs(y - predictions)
            self.is_wrong = errors > np.quantile(errors, 1 - _WORST_SHARE)
        self.names = [shorten(str(label)) for label in self.labels]

    def decide(self, documents: Iterable[Document]) -> Array:
        """Return the group that the model puts each document in."""
        outputs, columns = self.adapter.answers(documents, self.adapter.responses[-1])
        return columns if self.threshold is None else self._side(outputs[:, 0])

    def describe(self, value: Any) -> str:
        """Write a label or a predicted number."""
        return shorten(str(value)) if self.threshold is None else f"{value:.4g}"

    def _side(self, values: Array) -> Array:
        return (values >= self.threshold).astype(np.int64)


def shorten(text: str, limit: int = _MAX_CHARACTERS) -> str:
    """Put a text on one line of limited length."""
    line = " ".join(text[: 20 * limit].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
