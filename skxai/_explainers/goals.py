"""What a counterfactual has to bring about, for each task."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from skxai._adapters import Target
from skxai._explainers.results import Answer
from skxai._tasks import Multilabel, Task
from skxai._tasks.base import SMALLEST_PROBABILITY
from skxai._utils import Array


class Goal(Protocol):
    """A change of the model's decision."""

    def distance(self, scores: Array) -> Array:
        """Return what the search drives down, for each row of `scores`."""

    def is_reached(self, decision: Any) -> bool:
        """Tell whether a decision is the change that is sought."""

    def direction(self, scores: Array) -> tuple[Target, int]:
        """Return the target, and its sign, that make up the distance near one row of scores."""


@dataclass(frozen=True)
class OtherClass:
    """Another class than the predicted one: that which is `sought`, or any."""

    predicted: int
    sought: int | None

    def distance(self, scores: Array) -> Array:
        """Return the lead of the class that is over the class that is sought."""
        column = self.predicted if self.sought is None else self.sought
        lead = scores[:, column] - np.delete(scores, column, axis=1).max(axis=1)
        return lead if self.sought is None else -lead

    def is_reached(self, decision: Any) -> bool:
        """Look for the class."""
        return decision != self.predicted and self.sought in (None, decision)

    def direction(self, scores: Array) -> tuple[Target, int]:
        """Set the class against the strongest other one."""
        column = self.predicted if self.sought is None else self.sought
        others = np.where(np.arange(len(scores)) == column, -np.inf, scores)
        return Target(column, int(others.argmax())), 1 if self.sought is None else -1


@dataclass(frozen=True)
class TurnedLabel:
    """One label taken away, or given."""

    column: int
    is_given: bool

    def distance(self, scores: Array) -> Array:
        """Return the label's score, on the side where it is."""
        return scores[:, self.column] if self.is_given else -scores[:, self.column]

    def is_reached(self, decision: Any) -> bool:
        """Look at that label alone."""
        return bool(decision[self.column]) != self.is_given

    def direction(self, scores: Array) -> tuple[Target, int]:
        """Take the label's score."""
        return Target(self.column), 1 if self.is_given else -1


@dataclass(frozen=True)
class PassedThreshold:
    """A regressor's output on the other side of a threshold."""

    threshold: float
    sign: int  # 1 if the output has to fall

    def distance(self, scores: Array) -> Array:
        """Return how far the output has to go."""
        return self.sign * (scores[:, 0] - self.threshold)

    def is_reached(self, decision: Any) -> bool:
        """Compare the output."""
        return self.sign * (decision - self.threshold) < 0

    def direction(self, scores: Array) -> tuple[Target, int]:
        """Take the output."""
        return Target(0), self.sign


def make_goal(task: Task, answer: Answer, threshold: float | None) -> Goal:
    """Return the goal for one target of one document."""
    target = answer.target
    if threshold is not None:
        return PassedThreshold(threshold, 1 if answer.decision >= threshold else -1)
    if isinstance(task, Multilabel):
        return TurnedLabel(target.column, bool(answer.decision[target.column]))
    others = [
        column
        for column in (target.column, target.against)
        if column not in (None, answer.decision)
    ]
    return OtherClass(int(answer.decision), others[0] if others else None)


def as_scores(task: Task, outputs: Array, response: str) -> Array:
    """Put outputs on a scale that does not level off."""
    if response == "score":
        return outputs
    if isinstance(task, Multilabel):
        return task.log_odds(outputs)
    return np.log(np.maximum(outputs, SMALLEST_PROBABILITY))
