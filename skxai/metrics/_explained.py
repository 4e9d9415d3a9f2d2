"""Explanations beside the model that they explain, as the deletion metrics need them."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from skxai._adapters import Document, adapt
from skxai._explanation import Explanation, Explanations
from skxai._utils import Array

_DOCUMENTS_AT_ONCE = 256


class Explained:
    """Checks that model, documents and explanations belong together."""

    def __init__(self, estimator: Any, explanations: Iterable[Explanation], X: Any) -> None:
        self.explanations = check_explanations(explanations)
        if hasattr(estimator, "explain"):
            raise TypeError("Pass the model that was explained, as in explainer.estimator_.")
        self.adapter = adapt(estimator)
        texts = [why.text for why in self.explanations]
        self.inputs = self.adapter.check(texts if X is None else X)
        if self.inputs.texts != texts:
            raise ValueError("X must hold the documents that were explained, in the same order.")
        labels = [why.target for why in self.explanations]
        self.targets = self.adapter.columns_of(labels, "An explanation")
        # A regressor's counterfactual that has to rise ranks the words that hold the output down.
        self.signs = np.array([-1 if _has_to_rise(why) else 1 for why in self.explanations])

    def batches(self) -> Iterator[tuple[slice, list[Document]]]:
        """Yield rows and their documents, in bounded memory."""
        for start in range(0, len(self.inputs), _DOCUMENTS_AT_ONCE):
            rows = slice(start, start + _DOCUMENTS_AT_ONCE)
            documents = self.adapter.read(self.inputs[rows])
            for document, why in zip(documents, self.explanations[rows], strict=True):
                if not np.array_equal(document.offsets, why.offsets):
                    raise ValueError(
                        f"The model reads other words in {why.text!r:.40} than the explanation "
                        "has. Pass the model that was explained; ExternalExplainer places another "
                        "library's scores on its words."
                    )
            yield rows, documents


def check_explanations(explanations: Iterable[Explanation]) -> Explanations:
    """Return the explanations as a sequence, which must not be empty."""
    explanations = Explanations(explanations)
    if not explanations:
        raise ValueError("There are no explanations. A metric needs at least one.")
    return explanations


def rank_words(scores: Array) -> Array:
    """List the words by falling score, and equal ones from left to right."""
    return np.argsort(-scores, kind="stable")


def summarise(values: Array, average: bool) -> Any:
    """Return each document's value, or the mean of those that have one."""
    return float(np.nanmean(values)) if average else values


def _has_to_rise(why: Explanation) -> bool:
    return why.threshold is not None and why.prediction < why.threshold
