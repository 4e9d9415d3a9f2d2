"""The documents on which one model and its explainers are judged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Document, DocumentCache, Inputs, adapt, unwrap
from skxai._explainers import check_sizes, protocol, split_rows
from skxai._explanation import Explanation, Explanations
from skxai._tasks import Task
from skxai._text import as_pandas, is_other_frame, take_rows
from skxai._utils import Array, check_count, n_rows, rereadable
from skxai.metrics._agreement import check_rationales
from skxai.metrics._bootstrap import means_with_intervals
from skxai.metrics._epi import EPIResult, power_index
from skxai.metrics._sanity import randomized

# These limits apply if the caller asks for them.
SLOW_WORDS = 50_000  # in all the documents that a slow explainer is given
MAX_VECTORS = 10_000  # documents of an EPI, whose cost grows with the square of their number
# For a transformer they are tighter.
_VECTOR_WORDS = 10_000  # in the documents of an EPI
_JUDGED_WORDS, _FEWEST_JUDGED = 4000, 30  # the words, and at least that many documents, to judge
_TRANSFORMER_DELETIONS = 4  # steps of a deletion curve
_KEPT_OUTPUTS = 20_000_000  # numbers


@dataclass(frozen=True, eq=False)
class EvaluationSet:
    """One model's documents with their true labels, in a seeded random order.

    It reads each document once. Explainers that it runs share that reading.
    """

    adapter: Adapter
    X: Any  # a list, or the user's array or table
    inputs: Inputs
    truth: Array  # as decisions; a class that the model lacks has a code after its columns
    truth_task: Task  # the model's task, with those classes added
    rationales: list[Array] | None
    order: Array
    n_sampled: int  # explanations are judged on this many, from the first in the order
    n_wanted: int  # the size of the sample that was asked for
    is_limited: bool
    seed: int
    cache: DocumentCache
    n_jobs: int | None = None  # if it is set, it replaces each explainer's own

    @classmethod
    def of(
        cls,
        model: Any,
        X: Any,
        y: Any,
        *,
        rationales: Any = None,
        n_documents: int | None = None,
        limit_cost: bool = False,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> "EvaluationSet":
        """Check the user's arguments."""
        check_count("n_documents", n_documents, or_none=True)
        X, y = rereadable(X), as_pandas(y)
        cache = DocumentCache(unwrap(model))
        with cache.active():
            adapter, inputs = adapt(model, X)
        if len(inputs) < 2:
            raise ValueError(f"A comparison needs at least two documents, and X has {len(inputs)}.")
        if adapter.task.has_spans:  # only the explanations are judged, so no label is needed
            truth, truth_task = np.zeros(0), adapter.task
        elif n_rows(y) != len(inputs):
            raise ValueError(f"y must hold one label for each of the {len(inputs)} documents.")
        else:
            truth, truth_task = adapter.task.encode_truth(y)
        spans = None if rationales is None else check_rationales(rationales, inputs.texts)
        order = np.random.RandomState(seed).permutation(len(inputs))
        n_sampled = n_wanted = min(n_documents or len(inputs), len(inputs))
        if limit_cost and adapter.is_transformer:
            n_sampled = min(n_wanted, max(_n_within(inputs[order], _JUDGED_WORDS), _FEWEST_JUDGED))
        needed_again = order[: max(MAX_VECTORS, 10 * n_wanted)] if limit_cost else order
        cache.restrict_to(inputs[needed_again].parts)
        with cache.active():  # before the shuffle, so that an error names the row of X
            check_sizes(adapter, inputs)
        rows = X if hasattr(X, "shape") or is_other_frame(X) else list(X)
        sampling = order, n_sampled, n_wanted, limit_cost, seed
        return cls(adapter, rows, inputs, truth, truth_task, spans, *sampling, cache, n_jobs)

    def __len__(self) -> int:
        return len(self.inputs)

    @property
    def model(self) -> Any:
        """The model."""
        return self.adapter.model

    @property
    def task(self) -> Task:
        """The model's task."""
        return self.adapter.task

    @property
    def sample(self) -> Array:
        """The rows on which explanations are judged."""
        return self.order[: self.n_sampled]

    # Reading and explaining

    def take(self, rows: Sequence[int] | Array) -> Any:
        """Return rows of `X`, in the kind of container that the user passed."""
        return take_rows(self.X, np.asarray(rows, np.int64))

    def read(self, rows: Sequence[int] | Array) -> list[Document]:
        """Return the words that the model sees in those rows."""
        with self.cache.active():
            return self.adapter.read(self.inputs[rows])

    def fitted(self, explainer: Any) -> Any:
        """Return the explainer itself if it is fitted, and otherwise a fitted copy."""
        if protocol.is_ready(explainer):
            return explainer
        with self.cache.active():
            return protocol.fitted_copy(explainer, self.take(self.vector_rows(is_slow=False)))

    def explain(self, explainer: Any, rows: Sequence[int] | Array, **question: Any) -> Explanations:
        """Explain those rows."""
        with self.cache.active():
            return protocol.explain_each(self._spread(explainer), self.take(rows), **question)

    def answer(
        self, explainer: Any, asked: Sequence[tuple[int, dict[str, Any]]]
    ) -> list[tuple[int, Explanation]]:
        """Explain each row with its own arguments of `explain`, and pair it with the result."""
        explanations = protocol.explain_questions(partial(self.explain, explainer), asked)
        return [(row, why) for (row, _), why in zip(asked, explanations, strict=True)]

    def vectors(self, explainer: Any, rows: Array, known: Sequence[Explanation] = ()) -> Any:
        """Return the summary vectors of those rows, whose explanations may be `known`."""
        with self.cache.active():
            return protocol.summary_vectors(self._spread(explainer), self.take(rows), known)

    def _spread(self, explainer: Any) -> Any:
        if self.n_jobs is None:
            return explainer
        return protocol.with_settings(explainer, n_jobs=self.n_jobs)

    # What does not depend on an explainer

    @cached_property
    def _predictions(self) -> tuple[Array, Array]:
        adapter, inputs = self.adapter.brute_force(), self.inputs[self.order]
        n_kept = max(_KEPT_OUTPUTS // self.task.n_outputs, 10 * self.n_wanted)
        outputs, decisions, response = [], [], adapter.unsaturated_response
        with self.cache.active():
            for chunk in split_rows(inputs):
                if chunk.start < MAX_VECTORS:  # the explainers will need the words of these
                    predictions = adapter.predict(adapter.read(inputs[chunk]), response)
                else:
                    predictions = adapter.predict(inputs[chunk], response)
                outputs.append(predictions.outputs[: max(n_kept - chunk.start, 0)].copy())
                decisions.append(predictions.decisions)
        return np.concatenate(outputs), np.concatenate(decisions)[self.order.argsort()]

    @property
    def outputs(self) -> Array:
        """The unsaturated outputs of as many rows as fit in memory, from the first in the order."""
        return self._predictions[0]

    @property
    def decisions(self) -> Array:
        """What the model predicts for each document."""
        return self._predictions[1]

    @cached_property
    def model_figures(self) -> dict[str, float]:
        """The model's quality and, for a classifier, the EPI of its predictions alone."""
        if self.task.has_spans:
            return {}
        figures = means_with_intervals(self.task.quality(self.truth, self.decisions), self.seed)
        if self.task.has_classes:
            decisions = self.decisions[self.vector_rows(is_slow=False)]
            if decisions.ndim == 1:
                decisions = _one_hot(decisions)
            figures["epi_predicted_class"] = self.epi(decisions.astype(float)).score
        return figures

    @cached_property
    def max_words(self) -> int:
        """How far the deletion curves go. Deleting most of a document says little of an order."""
        lengths = [document.n_words for document in self.read(self.sample[:200])]
        most = _TRANSFORMER_DELETIONS if self.is_limited and self.adapter.is_transformer else 50
        return int(np.clip(np.median(lengths) // 5, 1, most))

    @cached_property
    def n_affordable(self) -> int:
        """How many documents, from the first in the order, a slow explainer can take."""
        n_words = _VECTOR_WORDS if self.adapter.is_transformer else SLOW_WORDS
        return _n_within(self.inputs[self.order[:n_words]], n_words)

    @cached_property
    def randomized_model(self) -> Any:
        """A copy of the model with random weights, or None if it has none."""
        randomised = randomized(self.model, self.seed)
        self.cache.share_with(randomised)
        return randomised

    def vector_rows(self, *, is_slow: bool) -> Array:
        """Return the rows of an EPI, which start with the sample."""
        if not self.is_limited:
            return self.order
        limit = min(self.n_affordable, MAX_VECTORS) if is_slow else MAX_VECTORS
        return self.order[: max(limit, self.n_sampled)]

    def epi(self, vectors: Any) -> EPIResult:
        """Return the index of vectors that belong to the first rows in the order."""
        rows = self.order[: vectors.shape[0]]
        back = rows.argsort()  # so that it equals the index of transform(X)
        truth = self.truth[rows[back]]
        if truth.ndim == 1:  # a tied vote goes to the label that sorts first
            truth = np.array(self.truth_task.labels)[truth]
        return power_index(vectors[back], truth, random_state=self.seed)


def _n_within(inputs: Inputs, n_words: int) -> int:
    """Count the first documents that have at most that many words together."""
    lengths = [len(text.split()) for text in inputs[:n_words].texts]
    return int(np.searchsorted(np.cumsum(lengths), n_words))


def _one_hot(columns: Array) -> Array:
    used, codes = np.unique(columns, return_inverse=True)
    return codes[:, None] == np.arange(len(used))
