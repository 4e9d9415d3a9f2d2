"""From a model's outputs for a whole document to an explanation."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters import Adapter, Document
from skxai._explanation import Explanation
from skxai._tasks import Question, Questions, Scale, Target, resolve_targets
from skxai._utils import Array


class Confidence(NamedTuple):
    """The outputs that show how confident the model is about one document."""

    outputs: Array  # probabilities, where they are known
    scale: Scale


class Answer(NamedTuple):
    """The model's outputs and decision for a whole document, and the target to explain."""

    document: Document
    outputs: Array
    decision: Any
    target: Target
    confidence: Confidence

    @property
    def value(self) -> float:
        """The number that the scores refer to."""
        return float(self.target.of(self.outputs))


class Result(NamedTuple):
    """An explanation, with what is needed to measure its value on other texts."""

    why: Explanation
    answer: Answer
    scale: Scale  # of the answer's outputs


def choose_response(adapter: Adapter, response: str) -> str:
    """Resolve the user's `response`, or refuse one that the model lacks."""
    if response == "probability" and "probability" not in adapter.responses:
        raise ValueError("The model gives no probability. Use response='score'.")
    return adapter.responses[0] if response == "auto" else response


def confidences(adapter: Adapter, outputs: Array, scale: Scale) -> list[Confidence]:
    """Convert outputs to probabilities, if that is possible without running the model."""
    probabilities = adapter.probabilities_of(outputs, scale)
    if probabilities is None:
        return [Confidence(row, scale) for row in outputs]
    return [Confidence(row, Scale.PROBABILITY) for row in probabilities]


def answer_questions(
    adapter: Adapter, documents: Sequence[Document], questions: Questions, response: str
) -> Iterator[Answer]:
    """Run the real model on whole documents, and yield an answer for each question."""
    predictions = adapter.brute_force().predict(documents, response)
    confidence_by_row = confidences(adapter, predictions.outputs, adapter.scale(response))
    rows = zip(documents, questions, *predictions, confidence_by_row, strict=True)
    for document, asked, outputs, decision, confidence in rows:
        for target in resolve_targets(adapter.task, asked, outputs, decision, response):
            yield Answer(document, outputs, decision, target, confidence)


def answers_from(
    adapter: Adapter,
    document: Document,
    asked: Sequence[Question],
    outputs: Array,
    decision: Any,
    response: str,
) -> list[Answer]:
    """Answer the questions about a document from its outputs. A decision of None follows them."""
    decision = adapter.task.decide(outputs, response) if decision is None else decision
    [confidence] = confidences(adapter, outputs[None], adapter.scale(response))
    targets = resolve_targets(adapter.task, asked, outputs, decision, response)
    return [Answer(document, outputs, decision, target, confidence) for target in targets]


def document_fields(document: Document) -> dict[str, Any]:
    """Return the fields of an explanation that say what the model read."""
    return {
        "text": document.text,
        "segments": document.segments,
        "offsets": document.offsets,
        "unknown": document.unknown,
        "truncated": bool(document.unread),
        "unread": (*document.unread, *document.removed),
    }


def make_explanation(adapter: Adapter, answer: Answer, **fields: Any) -> Explanation:
    """Fill in what every method reports alike."""
    document, target, labels = answer.document, answer.target, adapter.task.labels
    return Explanation(
        **document_fields(document),
        target=labels[target.column],
        contrastive=target.is_contrast,
        against=None if target.against is None else labels[target.against],
        prediction=adapter.task.prediction(answer.decision),
        value=answer.value,
        classes=adapter.task.competing_labels,
        **_likeliest(adapter, answer),
        **fields,
    )


def _likeliest(adapter: Adapter, answer: Answer) -> dict[str, Any]:
    """List the predicted classes, the runner-up, and the target if it is neither."""
    if not adapter.task.has_classes or answer.confidence.scale is Scale.LABEL:
        return {}
    outputs, labels = answer.confidence.outputs, adapter.task.labels
    if adapter.task.has_spans:  # the other outputs are spans that happen to be explained too
        columns = answer.target.terms()[0]
    else:
        predicted = adapter.task.predicted_columns(answer.decision)
        others = outputs.copy()
        others[predicted] = -np.inf
        columns = dict.fromkeys([*predicted, int(others.argmax()), answer.target.column])
    pairs = tuple((labels[column], float(outputs[column])) for column in columns)
    return {"likeliest": pairs, "likeliest_unit": answer.confidence.scale.value}
