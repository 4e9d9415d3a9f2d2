"""The questions that every task answers."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from skxai._tasks.flip_criteria import FlipCriterion
from skxai._tasks.targets import Target
from skxai._utils import Array, brief_list, plain


class Mistake(NamedTuple):
    """One kind of mistake, and how to ask an explainer what caused it."""

    truth: int | None  # the class or label that was missed
    predicted: int | None  # the class or label that was predicted wrongly
    title: str  # for a regressor, which has neither
    rows: Array
    question: dict[str, Any]  # arguments of `explain`
    sign: int = 1  # the sign of the scores that support the mistake


def describe_prediction(prediction: Any, *, is_number: bool = False) -> str:
    """Write a label, a set of labels or a regressor's output."""
    if isinstance(prediction, tuple):
        return ", ".join(map(str, prediction)) or "no label"
    return f"{prediction:.4g}" if is_number else str(prediction)


class Task:
    """Answers every question whose answer differs between classification and regression.

    *Outputs* have one column for each class or label, also for a binary classifier, and one column
    for a regressor. Their *response* is ``"probability"`` or ``"score"``. *Decisions* are
    predictions in the task's internal form, with one entry for each document along the first axis.
    """

    name: ClassVar[str]
    has_classes: ClassVar[bool] = True
    has_spans: ClassVar[bool] = False  # whether each document has outputs of its own
    classes_compete: ClassVar[bool] = False  # whether predicting one class rules out the others
    labels_are_independent: ClassVar[bool] = False  # whether each label is a decision of its own
    merit_name: ClassVar[str] = "accuracy"  # what the mean of `merits` is called

    def __init__(self, classes: Any) -> None:
        self.classes: Array = np.asarray(classes)

    @property
    def n_outputs(self) -> int:
        """The number of columns in the outputs."""
        return len(self.classes)

    @property
    def is_binary(self) -> bool:
        """Whether the output for one class determines that for the only other."""
        return self.classes_compete and self.n_outputs == 2

    @property
    def description(self) -> str:
        """What a model of this task does, as the end of a sentence."""
        raise NotImplementedError

    @cached_property
    def labels(self) -> list[Any]:
        """The user's label for each column."""
        return [plain(label) for label in self.classes]

    @cached_property
    def competing_labels(self) -> tuple[Any, ...]:
        """The classes of which the model chooses one; none for any other task."""
        return tuple(self.labels) if self.classes_compete else ()

    @cached_property
    def _label_to_column(self) -> dict[Any, int]:
        return {label: column for column, label in enumerate(self.labels)}

    def require_fixed_outputs(self, what: str) -> None:
        """Refuse something that needs the same classes, or one number, for all documents."""

    def columns_of(self, labels: Iterable[Any], argument: str) -> Array:
        """Return the column of each label, or raise an error that names `argument`."""
        columns = []
        for label in labels:
            try:
                columns.append(self._label_to_column[label])
            except (KeyError, TypeError):
                raise ValueError(
                    f"{argument} holds {plain(label)!r}, which is not one of the model's "
                    f"classes: {brief_list(self.labels)}."
                ) from None
        return np.array(columns, np.int64)

    # The link function

    def probabilities(self, logits: Array) -> Array:
        """Turn float64 logits, one column per output, into probabilities."""
        raise NotImplementedError

    def log_odds(self, probabilities: Array) -> Array:
        """Turn probabilities into log-odds, which serve as the score of a model that has none."""
        raise NotImplementedError

    def unsaturated(self, outputs: Array, response: str) -> Array:
        """Put outputs on a scale that does not saturate, as probabilities do."""
        return outputs if response == "score" else self.log_odds(outputs)

    # Decisions

    def decide(self, outputs: Array, response: str) -> Array:
        """Return the decisions for outputs of shape (..., n_outputs)."""
        raise NotImplementedError

    def encode(self, y: Any, argument: str) -> Array:
        """Turn true labels, or what a model's ``predict`` returned, into decisions."""
        raise NotImplementedError

    def encode_truth(self, y: Any) -> tuple[Array, "Task"]:
        """Encode true labels. Also return a task that has any classes that the model lacks."""
        return self.encode(y, "y"), self

    def decode(self, decisions: Array) -> Array:
        """Turn decisions into what a scikit-learn model's ``predict`` returns."""
        raise NotImplementedError

    def prediction(self, decision: Any) -> Any:
        """Return one decision as an explanation shows it."""
        raise NotImplementedError

    def describe(self, prediction: Any) -> str:
        """Write a result of `prediction` for a reader."""
        return describe_prediction(prediction, is_number=not self.has_classes)

    def predicted_columns(self, decision: Any) -> list[int]:
        """List the columns that one decision has chosen."""
        raise NotImplementedError

    def default_column(self, outputs: Array, decision: Any) -> int:
        """Return the column to explain when the user names none."""
        raise NotImplementedError

    def decisions_about(self, decisions: Array, columns: Array) -> Array:
        """Keep the part of each document's decisions that concerns its explained column."""
        return decisions

    def flip_criterion(
        self, target: Target, decision: Any, threshold: float | None
    ) -> FlipCriterion:
        """Return the change of this decision that a counterfactual has to achieve."""
        raise NotImplementedError

    # Decision boundaries

    def as_classes(self, decisions: Array) -> "Task":
        """Return a task with classes. A regressor gets two, by splitting these decisions."""
        return self

    def indicator(self, decisions: Array) -> Array:
        """Mark the classes or labels of each decision, with shape (n_documents, n_classes)."""
        raise NotImplementedError

    def margins(self, outputs: Array, response: str) -> Array:
        """Return each document's signed distance from the decision boundary of each class."""
        raise NotImplementedError

    def rebalanced(self, decisions: Array, margins: Array, column: int, truth: Array) -> Array:
        """Move one class's boundary, so that it is predicted as often as it is true."""
        raise NotImplementedError

    # Judging decisions against the truth

    def quality(self, truth: Array, decisions: Array) -> dict[str, Array | float]:
        """Score decisions. An array has a value for each document; its mean is the figure."""
        raise NotImplementedError

    def errors(self, truth: Array, decisions: Array) -> Array:
        """Return how wrong each decision is. By default, count its wrong labels."""
        is_wrong = truth != decisions
        return is_wrong.sum(axis=1) if is_wrong.ndim == 2 else is_wrong.astype(np.int64)

    def merits(self, truth: Array, decisions: Array) -> Array:
        """Return one number for each document, whose mean is the figure called `merit_name`."""
        return (self.errors(truth, decisions) == 0).astype(float)

    def merits_of_guess(self, truth: Array) -> Array:
        """Return the merits of always giving the best single answer."""
        answers, counts = np.unique(truth, axis=0, return_counts=True)
        return self.merits(truth, np.broadcast_to(answers[counts.argmax()], truth.shape))

    def tolerance(self, truth: Array) -> float | None:
        """Return the largest error that counts as right, or None if only an exact match does."""
        return None

    def outcomes(self, truth: Array, decisions: Array, tolerance: float | None) -> Array:
        """Describe each decision as "right", or by the way in which it is wrong."""
        return np.where(self.errors(truth, decisions) == 0, "right", "wrong")

    def mistakes(self, truth: Array, decisions: Array, limit: int | None) -> list[Mistake]:
        """List the commonest kinds of mistake among decisions that are all wrong."""
        raise NotImplementedError
