"""The predictions in which two models differ."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from skxai._adapters import Steps
from skxai._tasks import Task
from skxai._utils import Array, quote, shorten
from skxai.audit._probe import Probe
from skxai.audit._quality import Quality
from skxai.audit._shortcuts import Audit
from skxai.audit._thresholds import REGRESSION_MOVE

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False)
class ChangedPredictions:
    """Two models' answers for the same documents."""

    old: Probe
    new: Probe
    truth_task: Task  # the new model's task, with any classes that only the true labels have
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
        return np.flatnonzero(self._differ(*self.predictions))

    def _differ(self, old: list[Any], new: list[Any]) -> Array:
        if not self.new.task.has_classes:
            return np.abs(np.subtract(new, old)) > REGRESSION_MOVE * np.std(self.predictions[0])
        # Two multi-label models may list their labels in different orders.
        pairs = zip(map(_as_set, old), map(_as_set, new), strict=True)
        return np.array([before != after for before, after in pairs], bool)

    @cached_property
    def intercepts(self) -> tuple[Array, Array] | None:
        """Those of the old and the new model, if both are linear and have the same outputs."""
        old, new = _intercepts(self.old), _intercepts(self.new)
        if old is None or new is None or self.old.task.labels != self.new.task.labels:
            return None
        return (
            (old, new)
            if self.old.adapter.scale("score") is self.new.adapter.scale("score")
            else None
        )

    @cached_property
    def intercept_rows(self) -> Array:
        """The changed documents that would keep their prediction under the old intercepts."""
        if self.intercepts is None or not len(self.rows):
            return self.rows[:0]
        (old, new), task = self.intercepts, self.new.task
        sums, decisions = self.new.adapter.predict(self.new.inputs[self.rows], "score")
        if not np.array_equal(task.decide(sums, "score"), decisions):  # a threshold was tuned
            return self.rows[:0]
        undone = list(map(task.prediction, task.decide(sums - new + old, "score")))
        return self.rows[~self._differ([self.predictions[0][row] for row in self.rows], undone)]

    @property
    def intercept_note(self) -> str:
        """A sentence on the intercept that moved most, if the intercepts explain any change."""
        if self.intercepts is None or not len(self.intercept_rows):
            return ""
        old, new = self.intercepts
        column = int((new - old if self.new.task.is_binary else np.abs(new - old)).argmax())
        label = self.new.task.labels[column]
        name = (
            "The intercept" if label is None else f"The intercept of {quote(shorten(str(label)))}"
        )
        return (
            f"{name} moved from {old[column]:z.3g} to {new[column]:z.3g}. With the old intercepts, "
            f"{len(self.intercept_rows):,} of the {len(self.rows):,} changes would not happen."
        )

    @cached_property
    def outcomes(self) -> list[str]:
        """For each of those, whether it became better or worse."""
        if self.new.truth is None:
            return ["changed"] * len(self.rows)
        gains = _errors(self.old, self.rows) - _errors(self.new, self.rows)
        gains = gains * self.new.truth.is_known[self.rows]
        return [{1: "better", -1: "worse", 0: "changed"}[sign] for sign in np.sign(gains).tolist()]

    def label_of(self, row: int) -> Any:
        """Return a document's true label, labels or value; None if that is not known."""
        if self.new.truth is None or not self.new.truth.is_known[row]:
            return None
        return self.truth_task.prediction(self.new.truth.decisions[row])

    def table(self) -> "pd.DataFrame":
        """Return one row for each changed prediction."""
        import pandas as pd

        (old, new), texts = self.predictions, self.new.inputs.texts
        records = [
            (row, texts[row], old[row], new[row], self.label_of(row), outcome)
            for row, outcome in zip(self.rows.tolist(), self.outcomes, strict=True)
        ]
        return pd.DataFrame(records, self.rows, "row text old new label outcome".split())

    @cached_property
    def headline(self) -> str:
        """How many predictions changed, and what that did to the model's quality."""
        counted = f"{len(self.rows):,} of {len(self.new.inputs):,} predictions changed"
        if self.new.truth is None or not len(self.rows):
            return f"{counted}."
        better, worse = self.outcomes.count("better"), self.outcomes.count("worse")
        sentences = [
            f"{counted}: {better:,} for the better and {worse:,} for the worse.",
            f"The {Quality.of(self.audit.runner).change}.",
        ]
        causes = self.audit.removed + [f for f in self.audit.suspects if not f.is_training]
        if fair := Quality.without(self.audit, causes):
            sentences.append(
                f"The test texts have {self.audit.names(causes)} too, which flatters a model that "
                f"uses it. Without that, the {fair.change}."
            )
            if self.audit.removed:
                is_lost = fair.with_baseline_rebalanced(self.audit.removed).declines()
                extent = "still" if is_lost else "not"
                sentences.append(f"That shortcut aside, the new model is {extent} clearly worse.")
        return " ".join(sentences)

    @property
    def summary(self) -> str:
        """The whole result in a few sentences."""
        audit = self.audit
        parts = self.headline, self.intercept_note, audit.outcome, audit.scope, audit.label_note
        return " ".join(filter(None, parts))


def _intercepts(probe: Probe) -> Array | None:
    adapter = probe.adapter
    head = adapter.linear_head() if isinstance(adapter, Steps) else None
    if head is None or (adapter.task.has_classes and head.sum_scale is not adapter.scale("score")):
        return None
    return head.intercepts


def _as_set(prediction: Any) -> set[Any]:
    return set(prediction) if isinstance(prediction, tuple) else {prediction}


def _errors(probe: Probe, rows: Array) -> Array:
    assert probe.truth is not None
    return probe.task.errors(probe.truth.decisions[rows], probe.whole.decisions[rows])
