"""Last steps whose outputs follow from weighted sums, but whose scores are not those sums."""

import copy
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.naive_bayes import BernoulliNB

from skxai._adapters.linear_heads import LinearHead, NaiveBayesHead, find_head
from skxai._adapters.pipelines import unwrap
from skxai._tasks import Multiclass, Task
from skxai._utils import Array


class BernoulliHead(NaiveBayesHead):
    """Naive Bayes on the presence of terms, in which an absent term counts too."""

    def _own_coefficients(self) -> tuple[Array, Array]:
        present = self.model.feature_log_prob_
        absent = np.log(1 - np.exp(present))
        return present - absent, self.model.class_log_prior_ + absent.sum(axis=1)


class CalibratedHead(LinearHead):
    """The mean of calibrated linear models. Its sums are those of each model in turn."""

    def __init__(self, model: Any, task: Task, heads: list[LinearHead]) -> None:
        super().__init__(model, task)
        self.heads = heads

    @cached_property
    def coefficients(self) -> tuple[Array, Array]:
        """The weights and the intercepts of all the models."""
        return np.vstack([head.coefficients[0] for head in self.heads]), self.intercepts

    @property
    def intercepts(self) -> Array:
        """The intercepts alone."""
        return np.concatenate([head.intercepts for head in self.heads])

    def weights_of(self, columns: Array) -> Array:
        """Join only these weights. Joining all would take longer than explaining a document."""
        return np.hstack([head.weights_of(columns) for head in self.heads])

    def serves(self, response: str) -> bool:
        """Give probabilities, which is all that the model does."""
        return response == "probability"

    def decides_by(self, response: str) -> bool:
        """Take the largest probability."""
        return True

    def respond(self, sums: Array, response: str) -> Array:
        """Let each model's own calibrators turn its sums into probabilities."""
        folds = self.model.calibrated_classifiers_
        parts = map(_calibrated, folds, self.heads, np.hsplit(sums, len(folds)))
        return sum(parts, np.zeros((1, 1))) / len(folds)


def _calibrated(fold: Any, head: LinearHead, sums: Array) -> Array:
    has_margins = hasattr(head.model, "decision_function")
    if has_margins and fold.method == "sigmoid" and sums.shape[1] > 2:  # the usual case, at once
        slopes, shifts = np.transpose([(own.a_, own.b_) for own in fold.calibrators])
        odds = expit(-(sums * slopes + shifts))
        if (totals := odds.sum(axis=1, keepdims=True)).all():
            return odds / totals

    def decision_function(features: Any) -> Array:
        return sums[:, 1] if sums.shape[1] == 2 else sums

    def predict_proba(features: Any) -> Array:
        return head.respond(sums, "probability")

    given = copy.copy(fold)
    given.estimator = copy.copy(head.model)
    answer = decision_function if has_margins else predict_proba
    setattr(given.estimator, answer.__name__, answer)
    return given.predict_proba(sums)


def find_summing_head(model: Any, task: Task) -> LinearHead | None:
    """Return the head of a last step of this kind, or None."""
    if not isinstance(task, Multiclass) or task.n_outputs < 2:
        return None
    if type(model) is BernoulliNB:
        return BernoulliHead(model, task)
    if type(model) is not CalibratedClassifierCV:
        return None
    inner = [unwrap(fold.estimator) for fold in model.calibrated_classifiers_]
    # A fold may have missed a rare class.
    if any(len(own.classes_) != task.n_outputs for own in inner):
        return None
    heads = [head for own in inner if (head := find_head(own, task))]
    return CalibratedHead(model, task, heads) if len(heads) == len(inner) else None
