"""What the explainers that run backwards through a model share."""

from collections.abc import Iterator
from typing import Any

from skxai._adapters import Adapter, Document, Inputs, Method, resolve_targets
from skxai._explainers.base import BaseExplainer
from skxai._explainers.chunks import stack_rows
from skxai._explainers.labels import make_explanation
from skxai._explanation import Explanation, Explanations
from skxai._utils import Array


class BackwardExplainer(BaseExplainer):
    """Leaves the computing to the adapter; a subclass names the method and its unit."""

    def _method(self) -> Method:
        raise NotImplementedError

    def _describe(self, output_name: str, value: float, scores: Array) -> dict[str, Any]:
        """Return the fields of an explanation that are particular to the method."""
        raise NotImplementedError

    def _check_model(self, adapter: Adapter) -> None:
        adapter.require(self._method())

    def _explain(
        self, adapter: Adapter, documents: list[Document], targets: Array, y_true: Array | None
    ) -> Iterator[Explanation]:
        results = adapter.word_scores(documents, self._method(), targets)
        name = adapter.output_name("score")
        for document, its_targets, (outputs, each) in zip(documents, targets, results, strict=True):
            predicted = int(outputs.argmax())
            resolved = resolve_targets(its_targets, outputs, predicted, "score")
            for target, scores in zip(resolved, each, strict=True):
                fields = self._describe(target.name(name), float(target.of(outputs)), scores)
                yield make_explanation(
                    adapter, document, outputs, predicted, target, scores=scores, **fields
                )

    def _summarise(self, adapter: Adapter, inputs: Inputs, targets: Array) -> Any:
        elementwise = self.output == "elementwise"
        return adapter.summaries(inputs, self._method(), targets, elementwise=elementwise)

    def _vectors(self, X: Any, explanations: Explanations, more: Any) -> Any:
        # Word scores hold neither terms nor elements.
        return stack_rows([self._transform(X), self._transform(more)])

    def _has_model_columns(self, adapter: Adapter) -> bool:
        return self.output != "attributions"
