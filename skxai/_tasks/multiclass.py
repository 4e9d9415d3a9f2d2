"""Exactly one class for each document."""

from collections import Counter
from typing import Any

import numpy as np
from sklearn.utils import column_or_1d

from skxai._tasks.base import Mistake, Task
from skxai._tasks.flip_criteria import FlipCriterion, OtherClass
from skxai._tasks.label_sets import is_multilabel
from skxai._tasks.scales import log_odds_of_logits, log_probabilities
from skxai._tasks.targets import Target
from skxai._utils import Array

_BLOCK_LOGITS = 50_000  # these fit in the CPU cache


class Multiclass(Task):
    """The classes compete in a softmax, and a decision is the column of the predicted class."""

    name = "classification"
    classes_compete = True

    @property
    def description(self) -> str:
        """What a classifier does."""
        return f"chooses one of {self.n_outputs:,} classes"

    def probabilities(self, logits: Array) -> Array:
        """Take the softmax."""
        # Reductions over many short rows are several times as fast along the first axis.
        by_class = np.empty(logits.T.shape)
        blocks = [(logits.T, by_class)]
        if logits.ndim == 2 and logits.size > _BLOCK_LOGITS:
            step = _BLOCK_LOGITS // logits.shape[1] + 1
            rows = (slice(start, start + step) for start in range(0, len(logits), step))
            blocks = [(logits[some].T, by_class[:, some]) for some in rows]
        for source, block in blocks:
            block[...] = source
            block -= block.max(axis=0)
            np.exp(block, out=block)
            block /= block.sum(axis=0)
        return by_class.T

    def log_odds(self, probabilities: Array) -> Array:
        """Return the log-odds of each class against all the others together."""
        return log_odds_of_logits(log_probabilities(probabilities))

    def unsaturated(self, outputs: Array, response: str) -> Array:
        """Take logarithms of probabilities, whose differences are those of the logits."""
        return outputs if response == "score" else log_probabilities(outputs)

    def decide(self, outputs: Array, response: str) -> Array:
        """Take the largest output."""
        return outputs.argmax(axis=-1)

    def encode(self, y: Any, argument: str) -> Array:
        """Return each label's column."""
        return self.columns_of(column_or_1d(np.asarray(y, dtype=object)), argument)

    def encode_truth(self, y: Any) -> tuple[Array, Task]:
        """Allow classes that training never saw. The model always gets those rows wrong."""
        if is_multilabel(y):
            raise ValueError(
                "y holds several labels per document, but the model predicts one class. If it has "
                "a sigmoid for each label, pass task='multilabel' to its wrapper."
            )
        given = column_or_1d(np.asarray(y, dtype=object)).tolist()
        if {*self.labels}.isdisjoint(given):
            self.columns_of(given, "y")  # raises an error that lists the model's classes
        extended = Multiclass(np.array(list(dict.fromkeys([*self.labels, *given])), dtype=object))
        return extended.encode(given, "y"), extended

    def decode(self, decisions: Array) -> Array:
        """Return the labels."""
        return self.classes[decisions]

    def prediction(self, decision: Any) -> Any:
        """Return the label."""
        return self.labels[decision]

    def predicted_columns(self, decision: Any) -> list[int]:
        """List the predicted class."""
        return [int(decision)]

    def default_column(self, outputs: Array, decision: Any) -> int:
        """Take the predicted class, which may not have the largest output."""
        return int(decision)

    def flip_criterion(
        self, target: Target, decision: Any, threshold: float | None
    ) -> FlipCriterion:
        """Require the named class that is not the predicted one, or else any other class."""
        named = (target.column, target.against)
        others = [column for column in named if column not in (None, decision)]
        return OtherClass(int(decision), others[0] if others else None)

    def indicator(self, decisions: Array) -> Array:
        """Return a one-hot matrix."""
        return decisions[:, None] == np.arange(self.n_outputs)

    def margins(self, outputs: Array, response: str) -> Array:
        """Subtract the best other class from each class."""
        top_two = np.sort(outputs, axis=1)[:, -2:]
        second, best = top_two[:, :1], top_two[:, -1:]
        return outputs - np.where(outputs == best, second, best)

    def rebalanced(self, decisions: Array, margins: Array, column: int, truth: Array) -> Array:
        """Give the class to the documents with the highest margins, and others their next best."""
        others = np.where(np.arange(self.n_outputs) == column, -np.inf, margins).argmax(axis=1)
        decisions = np.where(decisions == column, others, decisions)
        highest = np.argsort(-margins[:, column], kind="stable")[: np.sum(truth == column)]
        decisions[highest] = column
        return decisions

    def quality(self, truth: Array, decisions: Array) -> dict[str, Array | float]:
        """Return whether each prediction is right."""
        return {"accuracy": truth == decisions}

    def mistakes(self, truth: Array, decisions: Array, limit: int | None) -> list[Mistake]:
        """List the largest cells of the confusion matrix."""
        counts = Counter(zip(truth.tolist(), decisions.tolist(), strict=True))
        mistakes = []
        for (true, predicted), _ in counts.most_common(limit):
            rows = np.flatnonzero((truth == true) & (decisions == predicted))
            # The model may lack the true class, and then cannot be asked about it.
            question = {"against": self.labels[true]} if true < self.n_outputs else {}
            mistakes.append(Mistake(true, predicted, "", rows, question))
        return mistakes
