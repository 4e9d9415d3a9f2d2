"""The predictions in which two models differ."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from skxai._tasks import Multiclass
from skxai._utils import Array
from skxai.audit._audit import Audit
from skxai.audit._probe import Probe

if TYPE_CHECKING:
    import pandas as pd

# A regressor's prediction has changed if it moved by this share of the old predictions' spread.
_MOVED = 0.25


@dataclass(eq=False)
class Changes:
    """Two models' answers for the same documents."""

    old: Probe
    new: Probe
    true_labels: list[Any]  # of the codes in the new model's truth
    audit: Audit

    @cached_property
    def predictions(self) -> tuple[list[Any], list[Any]]:
        """What the old and the new model say of each document."""
        old, new = (
            list(map(probe.task.prediction, probe.whole.decisions))
            for probe in (self.old, self.new)
        )
        return old, new

    @cached_property
    def rows(self) -> Array:
        """The documents whose prediction changed."""
        old, new = self.predictions
        if not self.new.task.has_classes:
            return np.flatnonzero(np.abs(np.subtract(new, old)) > _MOVED * np.std(old))
        # Two multi-label models may list their labels in different orders.
        pairs = zip(map(_as_set, old), map(_as_set, new), strict=True)
        return np.flatnonzero([before != after for before, after in pairs])

    @cached_property
    def outcomes(self) -> list[str]:
        """For each of those, whether it became better or worse."""
        if self.new.truth is None:
            return ["changed"] * len(self.rows)
        gains = _n_mistakes(self.old, self.rows) - _n_mistakes(self.new, self.rows)
        return [{1: "better", -1: "worse", 0: "changed"}[sign] for sign in np.sign(gains).tolist()]

    def label_of(self, row: int) -> Any:
        """Return a document's true label, labels or value; None if that is not known."""
        if self.new.truth is None:
            return None
        if isinstance(self.new.task, Multiclass):
            return self.true_labels[self.new.truth[row]]
        return self.new.task.prediction(self.new.truth[row])

    def table(self) -> "pd.DataFrame":
        """Return one row for each changed prediction."""
        import pandas as pd

        (old, new), texts = self.predictions, self.new.inputs.texts
        records = [
            (row, texts[row], old[row], new[row], self.label_of(row), outcome)
            for row, outcome in zip(self.rows.tolist(), self.outcomes, strict=True)
        ]
        return pd.DataFrame(records, self.rows, "row text old new label outcome".split())

    @property
    def headline(self) -> str:
        """How many predictions changed, and what that did to the model's quality."""
        counted = f"{len(self.rows):,} of {len(self.new.inputs):,} predictions changed"
        if self.new.truth is None or not len(self.rows):
            return f"{counted}."
        better, worse = self.outcomes.count("better"), self.outcomes.count("worse")
        everything = np.arange(len(self.new.inputs))
        old, new = (
            probe.merits(everything, probe.whole.decisions) for probe in (self.old, self.new)
        )
        margin = 1.96 * np.std(new - old) / np.sqrt(len(everything))
        name = "accuracy" if self.new.task.has_classes else "mean error"
        change = new.mean() - old.mean()
        caveat = ", which may be chance" if abs(change) <= margin else ""
        return (
            f"{counted}: {better:,} for the better and {worse:,} for the worse. The {name} went "
            f"from {old.mean():.3f} to {new.mean():.3f}, a change of "
            f"{change:+.3f} ±{margin:.3f}{caveat}."
        )

    @property
    def summary(self) -> str:
        """The whole result in a few sentences."""
        return f"{self.headline} {self.audit.outcome} {self.audit.scope}"


def _as_set(prediction: Any) -> set[Any]:
    return set(prediction) if isinstance(prediction, tuple) else {prediction}


def _n_mistakes(probe: Probe, rows: Array) -> Array:
    """Count each document's wrong labels or, for a regressor, take its error."""
    assert probe.truth is not None
    truth, decisions = probe.truth[rows], probe.whole.decisions[rows]
    if not probe.task.has_classes:
        return np.abs(truth - decisions)
    return (truth != decisions).sum(axis=1) if truth.ndim == 2 else (truth != decisions) * 1
