"""A trait, the trials of its edits, and the figures that follow from them."""

from dataclasses import dataclass, field

import numpy as np

from skxai._utils import Array
from skxai.audit._statistics import Estimate, mean_of
from skxai.audit._thresholds import PRIOR_DOCUMENTS
from skxai.audit._traits import SpanTrait, Trait
from skxai.audit._trials import IN, EditTrial, Runner

NEW, OLD, GROWTH = (1,), (0, 1), (1, -1)  # weights of the audited model and of the baseline


@dataclass(eq=False)
class Experiment:
    """What has been measured of a trait."""

    trait: Trait
    inside: EditTrial  # takes it out of the documents of its group
    outside: EditTrial  # takes it out of the other documents that have it
    insertion: EditTrial  # puts it into test documents of the other groups
    form: str = ""  # why it is no part of what a text says, if it is not
    within: SpanTrait | None = None  # the family in whose members it stands
    controls: dict[EditTrial, EditTrial] = field(default_factory=dict)
    alone: EditTrial | None = None  # takes out everything but a field or family

    @classmethod
    def plan(cls, trait: Trait, runner: Runner, test_runner: Runner) -> "Experiment":
        """Set up the trials. The runners differ if the trait was found in training texts."""
        rows, group = runner.shuffled(trait.rows), trait.association.group
        is_inside = runner.members_of_any[rows, group] | (trait.target is None)
        inside = EditTrial(runner, trait.take_out, trait.segment, rows[is_inside], trait.target)
        outside = EditTrial(runner, trait.take_out, trait.segment, rows[~is_inside], None)
        is_open = ~test_runner.members_of_any[:, group]
        if runner is test_runner:
            is_open[trait.rows] = False
        others = test_runner.order[is_open[test_runner.order]]
        if not len(trait.rows_in_group) or (
            trait.target is None and not trait.association.is_close
        ):
            others = others[:0]  # there is no class that it would speak for
        insertion = EditTrial(test_runner, trait.put_in, trait.segment, others, group, IN)
        return cls(trait, inside, outside, insertion)

    @property
    def is_mixed(self) -> bool:
        """Whether it is a field or family whose members speak for different groups."""
        return self.trait.target is None and not self.trait.association.is_close

    @property
    def agreement_alone(self) -> float:
        """The share of its documents' predictions that a field or family gives by itself."""
        return np.nan if self.alone is None else 1 - float(self.alone.outcomes.changed[:, 0].mean())

    @property
    def n_tested(self) -> int:
        """From how many documents it has been taken out."""
        return self.inside.n_tested + self.outside.n_tested

    def changed_rows(self, model: int = 0) -> Array:
        """Return the documents whose prediction changed without it."""
        trials = self.inside, self.outside
        return np.concatenate(
            [trial.rows[: trial.n_tested][trial.outcomes.changed[:, model]] for trial in trials]
        )

    def overruled(self, model: int = 0) -> float:
        """Return the share of other groups' documents that it moves into its own."""
        moved = self.insertion.outcomes.moved[:, model]
        return float(moved.mean()) if len(moved) else np.nan

    def mean_shift(self, weights: tuple[int, ...] = NEW) -> float:
        """Return the mean fall of its group's margin without it, weighted over the models."""
        return mean_of(_weighted(self.inside.outcomes.shifts, weights)).value

    @property
    def discount(self) -> float:
        """The shrinkage factor, which keeps a rare trait from ranking first by chance."""
        return len(self.inside.rows) / (len(self.inside.rows) + PRIOR_DOCUMENTS)

    def reliance(self, weights: tuple[int, ...] = NEW) -> Estimate:
        """Return the shrunk mean share of its margin that a document of the group loses."""
        loss = mean_of(_weighted(self.inside.outcomes.losses, weights), extremes=(0,))
        return Estimate(self.discount * loss.value, self.discount * loss.error)

    def total_gain(self) -> float:
        """Return the sum of the first model's gains, scaled up to the untested documents."""
        tested = [trial for trial in (self.inside, self.outside) if trial.n_tested]
        return sum(len(trial.rows) * float(trial.outcomes.gains[:, 0].mean()) for trial in tested)


def _weighted(by_model: Array, weights: tuple[int, ...]) -> Array:
    used = np.flatnonzero(weights)  # a model that lacks the class has NaN
    return by_model[:, used] @ np.array(weights, float)[used]
