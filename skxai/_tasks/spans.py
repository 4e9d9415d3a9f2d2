"""Tasks whose predictions are pieces of text: entities, extracted answers and generated ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from scipy.special import expit

from skxai._saved import Versioned, public
from skxai._tasks.base import Task
from skxai._tasks.flip_criteria import FlipCriterion, FlippedLabel
from skxai._tasks.scales import log_probabilities
from skxai._tasks.targets import Target
from skxai._utils import Array, object_array, quote, shorten


@public("skxai")
@dataclass(frozen=True)
class Span(Versioned):
    """A piece of a text: an entity, an answer, or a part of a generated answer.

    Attributes
    ----------
    text : str
        The piece itself.
    start, stop : int
        Its place, in characters. An entity counts from the start of its document, an extracted
        answer from that of its context, and a part of a generated answer from that of the answer.
    label : str or None
        An entity's type, such as ``"PER"``.

    Examples
    --------
    >>> from skxai import Span
    >>> rome = Span("Rome", 11, 15, "LOC")
    >>> "We flew to Rome."[rome.start : rome.stop], str(rome)
    ('Rome', '“Rome” (LOC)')
    """

    text: str
    start: int
    stop: int
    label: str | None = None

    def __str__(self) -> str:
        quoted = quote(shorten(self.text))
        return quoted if self.label is None else f"{quoted} ({self.label})"


def spans_in(prediction: Any) -> tuple[Span, ...]:
    """List the spans of any such task's prediction. A generated answer is one span."""
    if isinstance(prediction, str):
        return (Span(prediction, 0, len(prediction)),)
    return prediction if isinstance(prediction, tuple) else (prediction,)


class SpanTask(Task):
    """The model has no fixed classes, so an instance of the task belongs to one document.

    Its *classes* are the spans that are explained in that document, and a decision is the
    prediction itself. Before any document is known, one output without a meaning stands in for
    those, on which the model can be checked.
    """

    has_spans = True
    labels_are_independent = True
    nothing_found: ClassVar[str]  # the note on a document that has no span to explain

    def __init__(self, spans: Sequence[Span | None] = (None,), predicted: Any = None) -> None:
        super().__init__(object_array(spans))
        self.predicted = predicted  # for the whole document

    def with_spans(self, spans: Sequence[Span]) -> Self:
        """Return the task of the same document, with an output for each span."""
        return type(self)(spans, self.predicted)

    def require_fixed_outputs(self, what: str) -> NoReturn:
        """Refuse, and say what works instead."""
        cite = "" if self.has_classes else ", skxai.cite"
        raise ValueError(
            f"The model {self.description}, so {what} does not apply to it. What works is "
            f"skxai.explain{cite}, the explainers, and the metrics of faithfulness, such as "
            "deletion_area."
        )

    def probabilities(self, logits: Array) -> Array:
        """Take the sigmoid, since a span's score is the log-odds of its probability."""
        return expit(logits)

    def log_odds(self, probabilities: Array) -> Array:
        """Return the log-odds of each span."""
        return log_probabilities(probabilities) - log_probabilities(1 - probabilities)

    def decide(self, outputs: Array, response: str) -> Array:
        """Repeat the whole document's prediction. Only the adapter can decode a perturbed one."""
        decisions = object_array([self.predicted] * len(np.atleast_2d(outputs)))
        return decisions if outputs.ndim > 1 else decisions[0]

    def encode(self, y: Any, argument: str) -> Array:
        """Refuse true labels."""
        self.require_fixed_outputs(argument)

    def decode(self, decisions: Array) -> Array:
        """Return the predictions."""
        return decisions

    def prediction(self, decision: Any) -> Any:
        """Return the prediction."""
        return decision

    def predicted_columns(self, decision: Any) -> list[int]:
        """List the explained spans that are predicted."""
        return [i for i, span in enumerate(self.labels) if span in spans_in(decision)]

    def default_column(self, outputs: Array, decision: Any) -> int:
        """Take the first span."""
        return 0

    def decisions_about(self, decisions: Array, columns: Array) -> Array:
        """Tell whether each decision still has the explained span, perhaps with other ends."""
        return np.array(
            [
                [survives(self.labels[column], decision) for decision in row]
                for row, column in zip(decisions, columns, strict=True)
            ]
        )

    def flip_criterion(
        self, target: Target, decision: Any, threshold: float | None
    ) -> FlipCriterion:
        """Require a predicted span to go, or another one to be predicted."""
        span = self.labels[target.column]
        return _ChangedSpan(target.column, span in spans_in(decision), span)


class Entities(SpanTask):
    """A prediction is a tuple of labelled spans of the document."""

    name = "entities"
    description = "finds entities"
    nothing_found = "The model finds no entity in this text, so there is nothing to explain."


class Extraction(SpanTask):
    """A prediction is the span of a context that answers a question."""

    name = "answer"
    description = "extracts an answer"
    nothing_found = "The context is empty, so there is no answer to explain."


class Generation(SpanTask):
    """A prediction is a new text, and an output is the log-probability of a part of it."""

    name = "generation"
    description = "generates text"
    has_classes = False
    nothing_found = "The model's answer is empty, so there is nothing to explain."


def overlap(first: Any, second: Any) -> bool:
    """Tell whether two things with a `start` and a `stop` share a character."""
    return first.start < second.stop and second.start < first.stop


def survives(span: Span, decision: Any) -> bool:
    """Tell whether a prediction gives any part of a span the same label."""
    return any(other.label == span.label and overlap(other, span) for other in spans_in(decision))


@dataclass(frozen=True)
class _ChangedSpan(FlippedLabel):
    """No part of a predicted span keeps its label, or a span that was not predicted now is."""

    span: Span

    def is_reached(self, decision: Any) -> bool:
        if self.is_given:
            return not survives(self.span, decision)
        return self.span in spans_in(decision)
