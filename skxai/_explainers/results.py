"""From a model's answer to an explanation."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from skxai._adapters import Adapter, Document, Questions, Target, resolve_targets
from skxai._explanation import Explanation
from skxai._utils import Array


class Answer(NamedTuple):
    """What the model says of a whole document, and the target that is explained."""

    document: Document
    outputs: Array
    decision: Any
    target: Target

    @property
    def value(self) -> float:
        """The number that the scores refer to."""
        return float(self.target.of(self.outputs))


def answer_questions(
    adapter: Adapter, documents: Sequence[Document], questions: Questions, response: str
) -> Iterator[Answer]:
    """Run the real model on whole documents, and yield an answer for each question."""
    predictions = adapter.brute_force().predict(documents, response)
    for document, asked, outputs, decision in zip(documents, questions, *predictions, strict=True):
        for target in resolve_targets(adapter.task, asked, outputs, decision, response):
            yield Answer(document, outputs, decision, target)


def make_explanation(adapter: Adapter, answer: Answer, **fields: Any) -> Explanation:
    """Fill in what every method reports alike."""
    document, target, labels = answer.document, answer.target, adapter.task.labels
    return Explanation(
        text=document.text,
        segments=document.segments,
        offsets=document.offsets,
        unknown=document.unknown,
        truncated=bool(document.unread),
        unread=document.unread,
        target=labels[target.column],
        contrastive=target.is_contrast,
        against=None if target.against is None else labels[target.against],
        prediction=adapter.task.prediction(answer.decision),
        value=answer.value,
        **fields,
    )
