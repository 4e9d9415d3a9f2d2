"""The base class of LRP and sensitivity analysis."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import numpy as np

from skxai._adapters import Adapter, Document, Elements, ForwardPass, Inputs, Linear, Source
from skxai._explainers.base import Explainer, MethodInfo
from skxai._explainers.gradient.backward import Attribution, attribute, naming_method
from skxai._explainers.matrices import stack_rows
from skxai._explainers.plan import Plan, full_pass_cost
from skxai._explainers.results import Answer, Result, confidences, make_explanation
from skxai._tasks import OutputWeights, Question, Questions, Target, resolve_targets
from skxai._utils import Array


class BackwardExplainer(Explainer):
    """One forward pass serves all targets. A subclass chooses the pass, and scores elements."""

    _name: ClassVar[str]
    _signed: ClassVar[bool]
    _info: Any = MethodInfo(perturbs_text=False, scores_elements=True)

    def _passes(self, adapter: Adapter, source: Source) -> Iterator[ForwardPass]:
        """Run the model forwards, or raise `UnexplainableError`."""
        raise NotImplementedError

    def _score_elements(self, forward: ForwardPass, weights: OutputWeights) -> Elements:
        """Score each element of a word vector, or each term."""
        raise NotImplementedError

    def _describe(self, adapter: Adapter, attribution: Attribution) -> dict[str, Any]:
        """Return the fields of an explanation that are particular to the method."""
        raise NotImplementedError

    def _check_model(self, adapter: Adapter) -> None:
        """Allow every kind of output."""

    def _plan(self, adapter: Adapter) -> Plan:
        return Plan(full_pass_cost(adapter))

    def _try_model(self, adapter: Adapter, documents: list[Document]) -> None:
        self._attribute(adapter, documents, [[Question()]] * len(documents))

    def _results(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Result]:
        attributions = self._attribute(adapter, documents, questions)
        outputs = np.array([attribution.outputs for attribution in attributions])
        all_confidences = confidences(adapter, outputs, attributions[0].scale)
        attributions = self._refine(adapter, documents, attributions)
        for found, confidence in zip(attributions, all_confidences, strict=True):
            document = documents[found.row]
            answer = Answer(document, found.outputs, found.decision, found.target, confidence)
            why = make_explanation(
                adapter,
                answer,
                scores=found.scores,
                signed=self._signed,
                note="" if found.target.is_contrast else found.note,
                **self._describe(adapter, found),
            )
            yield Result(why, answer, found.scale)

    def _attribute(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> list[Attribution]:
        """Return the word scores for each question about each document, in order."""
        choose = partial(_targets, adapter, questions)
        with naming_method(self._name):
            passes = self._passes(adapter, documents)
            found = attribute(passes, documents, choose, self._score_elements, signed=self._signed)
            return sorted(
                found, key=lambda attribution: (attribution.row, attribution.target_index)
            )

    def _refine(
        self, adapter: Adapter, documents: list[Document], attributions: list[Attribution]
    ) -> list[Attribution]:
        """Improve the scores of the single pass, if the method does that."""
        return attributions

    def _transform_chunk(self, adapter: Adapter, inputs: Inputs, questions: Questions) -> Any:
        if self._needs_word_scores(adapter):
            return super()._transform_chunk(adapter, inputs, questions)
        rows: list[int] = []

        def summarise(forward: ForwardPass) -> Any:
            rows.extend(forward.rows)
            asked = map(partial(_targets, adapter, questions), forward.rows, *forward.predictions)
            elements = self._score_elements(forward, OutputWeights.of([first for [first] in asked]))
            return forward.summaries(elements, elementwise=self.output == "elementwise")

        with naming_method(self._name):
            blocks = list(map(summarise, self._passes(adapter, inputs)))
        summaries = blocks[0] if len(blocks) == 1 else stack_rows(blocks)
        return summaries if rows == sorted(rows) else summaries[np.argsort(rows)]

    def _rows(self, adapter: Adapter, documents: list[Document], scores: list[Array]) -> Any:
        if not self._needs_word_scores(adapter):
            return None  # summaries are made of terms or elements, which word scores have lost
        return super()._rows(adapter, documents, scores)

    def _needs_word_scores(self, adapter: Adapter) -> bool:
        """Tell whether `transform` is made of word scores, and not straight from a pass."""
        return self.output == "attributions"

    def _column_names(self, adapter: Adapter) -> Array:
        if self.output != "attributions" and isinstance(adapter, Linear):
            return adapter.feature_names()
        return super()._column_names(adapter)


def _targets(
    adapter: Adapter, questions: Questions, row: int, outputs: Array, decision: Any
) -> list[Target]:
    return resolve_targets(adapter.task, questions[row], outputs, decision, "score")
