"""The documents on which one model and its explainers are judged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.utils import column_or_1d

from skxai._adapters import Adapter, Document, Inputs, ReadingMemory, adapt
from skxai._explainers import protocol
from skxai._explainers.chunks import split_rows
from skxai._explainers.limits import MAX_WORDS, check_sizes
from skxai._explanation import Explanation, Explanations
from skxai._tasks import Multiclass, Task, is_multilabel
from skxai._utils import Array, check_count, n_rows
from skxai.metrics._agreement import check_rationales
from skxai.metrics._bootstrap import means_with_intervals
from skxai.metrics._epi import EPIResult, power_index
from skxai.metrics._sanity import randomized

# Where the caller asks for limits: the words that a costly explainer is given, and the documents
# of an EPI, whose cost grows with their square.
COSTLY_WORDS = 50_000
MAX_VECTORS = 10_000
# For a costly model they are tighter: the words of an EPI, the words that are judged unless these
# are in too few documents, and the steps of a deletion curve.
_VECTOR_WORDS, _JUDGED_WORDS, _FEWEST_JUDGED, _COSTLY_DELETIONS = 10_000, 4000, 30, 4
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
    labels: list[Any]  # of each code
    rationales: list[Array] | None
    order: Array
    n_sampled: int  # explanations are judged on this many, from the first in the order
    n_wanted: int  # the size of the sample that was asked for
    is_limited: bool
    seed: int
    memory: ReadingMemory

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
    ) -> "EvaluationSet":
        """Check the user's arguments."""
        check_count("n_documents", n_documents, or_none=True)
        adapter = adapt(model)
        X = list(X) if isinstance(X, Iterator) else X
        inputs = adapter.check(X)
        if len(inputs) < 2:
            raise ValueError(f"A comparison needs at least two documents, and X has {len(inputs)}.")
        if n_rows(y) != len(inputs):
            raise ValueError(f"y must hold one label for each of the {len(inputs)} documents.")
        truth, labels = encode_truth(adapter.task, y)
        spans = None if rationales is None else check_rationales(rationales, inputs.texts)
        order = np.random.RandomState(seed).permutation(len(inputs))
        n_sampled = n_wanted = min(n_documents or len(inputs), len(inputs))
        if limit_cost and adapter.is_costly:
            n_sampled = min(n_wanted, max(_n_within(inputs[order], _JUDGED_WORDS), _FEWEST_JUDGED))
        needed_again = order[: max(MAX_VECTORS, 10 * n_wanted)] if limit_cost else order
        memory = ReadingMemory(adapter.model, inputs[needed_again].parts)
        with memory.active():  # here, the row is still that of the user's X
            check_sizes(adapter, inputs, _too_many_words)
        rows = X if hasattr(X, "shape") else list(X)
        sizes = n_sampled, n_wanted, limit_cost
        return cls(adapter, rows, inputs, truth, labels, spans, order, *sizes, seed, memory)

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
        if isinstance(self.X, list):
            return [self.X[row] for row in rows]
        return getattr(self.X, "iloc", self.X)[np.asarray(rows, np.int64)]

    def read(self, rows: Sequence[int] | Array) -> list[Document]:
        """Return the words that the model sees in those rows."""
        with self.memory.active():
            return self.adapter.read(self.inputs[rows])

    def fitted(self, explainer: Any) -> Any:
        """Return the explainer itself if it is fitted, and otherwise a fitted copy."""
        if protocol.is_ready(explainer):
            return explainer
        with self.memory.active():
            return protocol.fitted_copy(explainer, self.take(self.vector_rows(is_costly=False)))

    def explain(self, explainer: Any, rows: Sequence[int] | Array, **question: Any) -> Explanations:
        """Explain those rows."""
        with self.memory.active():
            return protocol.explain(explainer, self.take(rows), **question)

    def vectors(self, explainer: Any, rows: Array, known: Sequence[Explanation] = ()) -> Any:
        """Return the summary vectors of those rows, whose explanations may be `known`."""
        with self.memory.active():
            return protocol.summary_vectors(explainer, self.take(rows), known)

    # What does not depend on an explainer

    @cached_property
    def _answers(self) -> tuple[Array, Array]:
        adapter, inputs = self.adapter.brute_force(), self.inputs[self.order]
        n_kept = max(_KEPT_OUTPUTS // self.task.n_outputs, 10 * self.n_wanted)
        outputs, decisions, response = [], [], adapter.steady_response
        with self.memory.active():
            for chunk in split_rows(inputs):
                if chunk.start < MAX_VECTORS:  # the explainers will need the words of these
                    answers = adapter.predict(adapter.read(inputs[chunk]), response)
                else:
                    answers = adapter.predict_inputs(inputs[chunk], response)
                outputs.append(answers.outputs[: max(n_kept - chunk.start, 0)].copy())
                decisions.append(answers.decisions)
        return np.concatenate(outputs), np.concatenate(decisions)[self.order.argsort()]

    @property
    def outputs(self) -> Array:
        """The model's steady response for the first rows in the order, within bounded memory."""
        return self._answers[0]

    @property
    def decisions(self) -> Array:
        """What the model predicts for each document."""
        return self._answers[1]

    @cached_property
    def model_figures(self) -> dict[str, float]:
        """The model's quality and, for a classifier, the EPI of its predictions alone."""
        figures = means_with_intervals(self.task.quality(self.truth, self.decisions), self.seed)
        if self.task.has_classes:
            decisions = self.decisions[self.vector_rows(is_costly=False)]
            if decisions.ndim == 1:
                decisions = _one_hot(decisions)
            figures["epi_predicted_class"] = self.epi(decisions.astype(float)).score
        return figures

    @cached_property
    def max_words(self) -> int:
        """How far the deletion curves go. Deleting most of a document says little of an order."""
        lengths = [document.n_words for document in self.read(self.sample[:200])]
        most = _COSTLY_DELETIONS if self.is_limited and self.adapter.is_costly else 50
        return int(np.clip(np.median(lengths) // 5, 1, most))

    @cached_property
    def n_affordable(self) -> int:
        """How many documents, from the first in the order, a costly explainer can take."""
        n_words = _VECTOR_WORDS if self.adapter.is_costly else COSTLY_WORDS
        return _n_within(self.inputs[self.order[:n_words]], n_words)

    @cached_property
    def randomized_model(self) -> Any:
        """A copy of the model with random weights, or None if it has none."""
        twin = randomized(self.model, self.seed)
        self.memory.share_with(twin)
        return twin

    def vector_rows(self, *, is_costly: bool) -> Array:
        """Return the rows of an EPI, which start with the sample."""
        if not self.is_limited:
            return self.order
        limit = min(self.n_affordable, MAX_VECTORS) if is_costly else MAX_VECTORS
        return self.order[: max(limit, self.n_sampled)]

    def epi(self, vectors: Any) -> EPIResult:
        """Return the index of vectors that belong to the first rows in the order."""
        rows = self.order[: vectors.shape[0]]
        back = rows.argsort()  # so that it equals the index of transform(X)
        truth = self.truth[rows[back]]
        if truth.ndim == 1:  # a tied vote goes to the label that sorts first
            truth = np.array(self.labels)[truth]
        return power_index(vectors[back], truth, random_state=self.seed)


def _n_within(inputs: Inputs, n_words: int) -> int:
    """Count the first documents that have at most that many words together."""
    lengths = [len(text.split()) for text in inputs[:n_words].texts]
    return int(np.searchsorted(np.cumsum(lengths), n_words))


def encode_truth(task: Task, y: Any) -> tuple[Array, list[Any]]:
    """Return the true decisions, and the label of each code in them."""
    if not isinstance(task, Multiclass):
        return task.encode(y, "y"), task.labels
    if is_multilabel(y):
        raise ValueError(
            "y holds several labels a document, but the model predicts one class. If it has a "
            "sigmoid for each label, pass task='multilabel' to its wrapper."
        )
    # A test set may hold a class that training never saw, which the model always gets wrong.
    given = column_or_1d(np.asarray(y, dtype=object)).tolist()
    if {*task.labels}.isdisjoint(given):
        task.columns_of(given, "y")  # names the model's classes
    every_class = Multiclass(np.array(list(dict.fromkeys([*task.labels, *given])), dtype=object))
    return every_class.encode(given, "y"), every_class.labels


def _one_hot(columns: Array) -> Array:
    used, codes = np.unique(columns, return_inverse=True)
    return codes[:, None] == np.arange(len(used))


def _too_many_words(n_words: int) -> str | None:
    return f"the limit is {MAX_WORDS:,}. Split the document" if n_words > MAX_WORDS else None
