"""What the explainers that run backwards through a model share."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any, ClassVar

import numpy as np

from skxai._adapters import (
    Adapter,
    Document,
    Inputs,
    OutputWeights,
    Question,
    Questions,
    Target,
    resolve_targets,
)
from skxai._adapters.protocols import Elements, Gradients, Pass, UnexplainableError
from skxai._explainers.base import Explainer, Traits
from skxai._explainers.matrices import stack_rows
from skxai._explainers.results import Answer, confidences, make_explanation
from skxai._explanation import Explanation
from skxai._utils import Array

Source = Inputs | Sequence[Document]
Scored = tuple[Answer, dict[str, Any]]  # with the fields of its explanation


class BackwardExplainer(Explainer):
    """One forward pass serves all targets. A subclass says which pass, and what an element gets."""

    _name: ClassVar[str]
    _signed: ClassVar[bool]
    _traits: Any = Traits(excludes_words=False)

    def _passes(self, adapter: Adapter, source: Source) -> Iterator[Pass]:
        """Run the model forwards, or raise `UnexplainableError`."""
        raise NotImplementedError

    def _score_elements(self, forward: Pass, weights: OutputWeights) -> Elements:
        """Score each element of a word vector, or each term."""
        raise NotImplementedError

    def _describe(self, forward: Pass, answer: Answer, scores: Array) -> dict[str, Any]:
        """Return the fields of an explanation that are particular to the method."""
        raise NotImplementedError

    def _check_model(self, adapter: Adapter) -> None:
        """Allow every kind of output."""

    def _is_costly(self, adapter: Adapter) -> bool:
        return adapter.is_costly

    def _try_model(self, adapter: Adapter, documents: list[Document]) -> None:
        list(self._explain(adapter, documents, [[Question()]] * len(documents)))

    def _explain(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        scored = self._score(adapter, documents, questions)
        return (make_explanation(adapter, answer, **fields) for answer, fields in scored)

    def _score(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> list[Scored]:
        by_row: list[list[Scored]] = [[] for _ in documents]
        with refusing(self._name):
            for forward in self._passes(adapter, documents):
                batch = [documents[row] for row in forward.rows]
                how_surely = confidences(adapter, forward.predictions.outputs, forward.output_name)
                # Each round takes the next target of every document that has one left.
                for targets in zip_longest(*_targets(adapter, forward, questions)):
                    elements = self._score_elements(forward, OutputWeights.of(targets))
                    all_scores = forward.word_scores(elements, batch, signed=self._signed)
                    asked = map(Answer, batch, *forward.predictions, targets, how_surely)
                    for row, answer, scores in zip(forward.rows, asked, all_scores, strict=True):
                        if answer.target is not None:
                            by_row[row].append((answer, self._fields(forward, answer, scores)))
                del forward  # its graph must not stand beside the next one
        return [scored for of_row in by_row for scored in of_row]

    def _fields(self, forward: Pass, answer: Answer, scores: Array) -> dict[str, Any]:
        note = "" if answer.target.is_contrast else forward.note
        shared = {"scores": scores, "signed": self._signed, "note": note}
        return {**shared, **self._describe(forward, answer, scores)}

    def _transform_chunk(self, adapter: Adapter, inputs: Inputs, questions: Questions) -> Any:
        if self._needs_word_scores(adapter):
            return super()._transform_chunk(adapter, inputs, questions)
        rows: list[int] = []
        blocks = []
        with refusing(self._name):
            for forward in self._passes(adapter, inputs):
                targets = [target for [target] in _targets(adapter, forward, questions)]
                elements = self._score_elements(forward, OutputWeights.of(targets))
                blocks.append(forward.summaries(elements, elementwise=self.output == "elementwise"))
                rows += forward.rows
                del forward  # its graph must not stand beside the next one
        summaries = blocks[0] if len(blocks) == 1 else stack_rows(blocks)
        return summaries if rows == sorted(rows) else summaries[np.argsort(rows)]

    def _rows(self, adapter: Adapter, documents: list[Document], scores: list[Array]) -> Any:
        # Word scores hold neither terms nor elements.
        return (
            super()._rows(adapter, documents, scores) if self._needs_word_scores(adapter) else None
        )

    def _needs_word_scores(self, adapter: Adapter) -> bool:
        """Tell whether `transform` is made of word scores, and not straight from a pass."""
        return self.output == "attributions"

    def _column_names(self, adapter: Adapter) -> Array:
        if self.output != "attributions" and isinstance(adapter, Gradients):
            return adapter.feature_names()
        return super()._column_names(adapter)


@contextmanager
def refusing(method: str) -> Iterator[None]:
    """Turn an obstacle into an error that names the method."""
    try:
        yield
    except UnexplainableError as error:
        raise ValueError(
            f"{method} cannot explain this model: {error.obstacle}. Use {error.alternative}."
        ) from None


def _targets(adapter: Adapter, forward: Pass, questions: Questions) -> list[list[Target]]:
    return [
        resolve_targets(adapter.task, questions[row], outputs, decision, "score")
        for row, outputs, decision in zip(forward.rows, *forward.predictions, strict=True)
    ]
