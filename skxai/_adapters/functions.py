"""A function from texts to numbers."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from skxai._adapters.answers import check_outputs, precision_of
from skxai._adapters.base import Adapter
from skxai._adapters.containers import check_any_segments
from skxai._adapters.documents import Document, read_plainly
from skxai._adapters.inputs import Inputs
from skxai._tasks import Multiclass, Task
from skxai._text import Parts, describe_segments
from skxai._utils import Array, deduplicate


class FunctionAdapter(Adapter[None]):
    """A function of a list of texts, or of a list of tuples."""

    takes_segments = True
    checks_segments = False

    def __init__(
        self, model: Any, function: Callable[[list[Any]], Any], task: Task, response: str
    ) -> None:
        super().__init__(model)
        self.function, self.task = function, task
        self.responses = (response if task.has_classes else "score",)

    def check(self, X: Any) -> Inputs:
        """Take texts or segments; only the function knows which it reads."""
        return check_any_segments(X)

    def _tokenize(self, documents: list[Parts]) -> list[Document[None]]:
        return list(map(read_plainly, documents))

    def _outputs(self, documents: Sequence[Document[None]], response: str) -> Array:
        edited, inverse = deduplicate([document.edited_parts() for document in documents])
        X = edited if documents[0].container.names else [text for (text,) in edited]
        return self._call(X)[inverse]

    def _call(self, X: list[Any]) -> Array:
        result = self.function(list(X))
        outputs = check_outputs(result, len(X), self.task, self.responses[0], "The function")
        self._note_precision(precision_of(result, outputs))
        return outputs

    def verify(self, documents: Sequence[Document[None]]) -> None:
        """Check that the function reads this kind of document, and that its classes compete."""
        if documents[0].container.names:
            self._verify_segments(documents)
        if isinstance(self.task, Multiclass) and self.responses[0] == "probability":
            totals = self._outputs(documents, "probability").sum(axis=1)
            if np.abs(totals - 1).max() > 0.05:
                warnings.warn(
                    f"The function's probabilities sum to {totals[0]:.2f}, and its likeliest class "
                    "counts as the prediction. If each label has a probability of its own, pass "
                    "task='multilabel'.",
                    stacklevel=5,
                )

    def _verify_segments(self, documents: Sequence[Document[None]]) -> None:
        """Refuse a function of single texts. On a tuple, ``"free" in text`` is quietly false."""
        refusal = ValueError(
            f"X holds {describe_segments(documents[0].container.names)}, but the function reads "
            "single texts. Pass strings, or a function that takes a list of tuples."
        )
        try:
            of_texts = self._call(["", *(document.text for document in documents)])
        except Exception:  # a function of tuples may fail on strings in any way
            return
        emptied = documents[0].without(slice(None))
        try:
            of_tuples = self._outputs([emptied, *documents], self.responses[0])
        except (TypeError, AttributeError) as error:
            raise refusal from error
        if np.ptp(of_texts, axis=0).any() and not np.ptp(of_tuples, axis=0).any():
            raise refusal

    def obstacle(self) -> str:
        """Say that there is nothing to look into."""
        return "a FunctionTextModel shows its outputs only"
