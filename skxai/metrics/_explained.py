"""Explanations together with the model and the documents that they explain."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Document, Inputs, SpanAdapter, adapt
from skxai._explainers import protocol
from skxai._explanation import Explanation, Explanations
from skxai._tasks import Span, spans_in
from skxai._text import segment_spans
from skxai._utils import Array

_DOCUMENTS_AT_ONCE = 256
_OUTPUTS_AT_ONCE = 2_000_000


class Explained:
    """Checks that model, documents and explanations belong together."""

    def __init__(
        self, adapter: Adapter, inputs: Inputs, explanations: Iterable[Explanation]
    ) -> None:
        self.adapter, self.inputs = adapter, inputs
        self.explanations = check_explanations(explanations)
        if self.inputs.texts != [why.text for why in self.explanations]:
            raise ValueError("X must hold the documents that were explained, in the same order.")
        labels = [why.target for why in self.explanations]
        if adapter.task.has_spans:  # each document's adapter will have one output
            self.targets = np.zeros(len(labels), np.int64)
            self.has_target = np.array([label is not None for label in labels])
        else:
            self.targets = adapter.task.columns_of(labels, "An explanation")
            self.has_target = np.ones(len(labels), bool)
        if not self.has_target.any():
            raise ValueError("The model found no span in any document, so there is none to judge.")
        # A counterfactual that has to raise the output ranks first the words that lower it.
        self.signs = np.array([-1 if _has_to_rise(why) else 1 for why in self.explanations])

    @classmethod
    def of(cls, estimator: Any, explanations: Iterable[Explanation], X: Any) -> "Explained":
        """Take the arguments of a public metric."""
        if protocol.is_explainer(estimator):
            raise TypeError("Pass the model that was explained, as in explainer.estimator_.")
        explanations = check_explanations(explanations)
        return cls(*adapt(estimator, _documents_of(explanations) if X is None else X), explanations)

    def batches(self, n_masks: int = 1) -> Iterator[tuple[slice, Adapter, list[Document]]]:
        """Yield the rows that have a target, with their adapter and their documents.

        The outputs of a batch for `n_masks` fit in memory.
        """
        fitting = _OUTPUTS_AT_ONCE // (n_masks * self.adapter.task.n_outputs)
        size = 1 if self.adapter.task.has_spans else min(max(fitting, 1), _DOCUMENTS_AT_ONCE)
        for start in range(0, len(self.inputs), size):
            rows, first = slice(start, start + size), self.explanations[start]
            adapter = self.adapter
            if not self.has_target[start]:
                continue
            documents = adapter.read(self.inputs[rows])
            documents = list(map(_as_explained, documents, self.explanations[rows]))
            if isinstance(adapter, SpanAdapter):
                adapter = adapter.bind(documents[0], first.prediction)
                adapter = adapter.with_targets([adapter.find_target(first.target)])
            yield rows, adapter, documents


def check_explanations(explanations: Iterable[Explanation]) -> Explanations:
    """Return the explanations as a sequence, which must not be empty."""
    explanations = Explanations(explanations)
    if not explanations:
        raise ValueError("There are no explanations. A metric needs at least one.")
    return explanations


def ranking_of(scores: Array) -> Array:
    """List the words by falling score, and equal ones from left to right."""
    return np.argsort(-scores, kind="stable")


def summarise(values: Array, average: bool) -> Any:
    """Return each document's value, or the mean of those that have one."""
    return float(np.nanmean(values)) if average else values


def _documents_of(explanations: Explanations) -> Any:
    """Rebuild the texts, tuples or DataFrame that were explained."""
    names = [name for name, _, _ in explanations[0].segments]
    if not names:
        return [why.text for why in explanations]
    rows = [why._parts for why in explanations]
    if names == list(range(len(names))):
        return rows
    import pandas as pd

    return pd.DataFrame(rows, columns=names, dtype=object)


def _as_explained(document: Document, why: Explanation) -> Document:
    """Hold fixed the segments in which the explanation has no words."""
    if len(document.parts) > 1:
        starts, stops = np.transpose(segment_spans(document.parts))
        word_starts = why.offsets[:, :1]
        has_words = ((starts <= word_starts) & (word_starts < stops)).any(axis=0)
        document = document.with_fixed_segments(np.flatnonzero(~has_words).tolist())
    if not np.array_equal(document.offsets, why.offsets):
        raise ValueError(
            f"The model reads other words in {why.text!r:.40} than the explanation has. Pass the "
            "model that was explained; ExternalExplainer places another library's scores on its "
            "words."
        )
    return document


def _has_to_rise(why: Explanation) -> bool:
    if why.is_counterfactual and isinstance(why.prediction, tuple | Span):
        return why.target not in spans_in(why.prediction)
    return why.threshold is not None and why.prediction < why.threshold
