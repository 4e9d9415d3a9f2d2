"""The core of an adapter: reading documents, and the outputs of their masked copies."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import wraps
from itertools import chain, islice
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np
from scipy.special import expit

from skxai._adapters.documents import Document, Encoding
from skxai._adapters.inputs import Container, Inputs
from skxai._adapters.memory import ReadingMemory
from skxai._adapters.removal import read_after_cutting
from skxai._tasks import Task
from skxai._text import Names, Parts, check_texts
from skxai._utils import Array, batches

T = TypeVar("T")

BRUTE_FORCE = "brute"
_QUICK_PATHS = "linear", "convolution"
# The first batches of a watched call are small, so that a slow model shows at once.
_FIRST_BATCH_SIZES = 16, 128, 1024


class Predictions(NamedTuple):
    """A model's answers for several documents."""

    outputs: Array  # (n_documents, n_outputs)
    decisions: Array  # in the form of the model's task


def found_once(find: Callable[[Any], T]) -> T:
    """Make a property that is computed once a fit, and shared by the adapter's working copies."""

    @wraps(find)
    def look_up(adapter: Any) -> T:
        if find.__name__ not in adapter._found:
            adapter._found[find.__name__] = find(adapter)
        return adapter._found[find.__name__]

    return property(look_up)  # type: ignore[return-value]


class Adapter(Generic[Encoding]):
    """A model, seen through what every explainer needs of it.

    A subclass sets `task` and `responses`, and writes `_tokenize` and `_outputs`. It may add fast
    paths, which callers never see, and the protocols of `protocols.py`. Outputs are float64.
    """

    task: Task
    responses: tuple[str, ...]  # those that the model gives itself; "probability" comes first
    score_name = "score"  # what a classifier's own score is called
    text_columns: Names = ()  # those that the model is known to read; none for single texts
    takes_segments = False  # whether every column of a table is read as a segment
    checks_segments = True  # whether `check` refuses segments that the model does not read
    shows_confidence = True  # false for a model that gives only its decision
    is_costly = False  # whether one copy takes long enough to be worth a search for the best ones
    counts_copies = False  # whether `_outputs` calls `_count` itself, as it goes
    batch_characters = 1_000_000  # in one batch of masked copies, which bounds memory
    remover: Any = None  # a TermRemover in front of what this adapter serves

    def __init__(self, model: Any) -> None:
        self.model = model
        self.on_copies: Callable[[float], None] | None = None
        self._first_sizes: Iterator[int] = iter(())
        self._found: dict[str, Any] = {}
        self._uses_fast_paths = True

    def for_call(self) -> Self:
        """Return a working copy. What it derives or remembers lasts for one call only."""
        return copy.copy(self)

    def watch(self, on_copies: Callable[[float], None]) -> None:
        """Report from now on how many copies have gone through the model."""
        self.on_copies = on_copies
        if not self.counts_copies and not self.is_costly:
            self._first_sizes = iter(_FIRST_BATCH_SIZES)

    def _count(self, n_copies: float) -> None:
        if self.on_copies is not None:
            self.on_copies(n_copies)

    @property
    def precision(self) -> float:
        """The relative change of a score below which it counts as rounding."""
        return self._found.get("precision", 1e-12)

    def _note_precision(self, precision: float) -> None:
        """Learn that some of the model's arithmetic is no finer than this."""
        self._found["precision"] = max(self.precision, precision)

    # What a subclass writes

    def _tokenize(self, documents: list[Parts]) -> list[Document[Encoding]]:
        """Find the words that the model sees in each document."""
        raise NotImplementedError

    def _outputs(self, documents: Sequence[Document[Encoding]], response: str) -> Array:
        """Run the real model. The result has shape (n_documents, n_outputs)."""
        raise NotImplementedError

    def _check(self, X: Any) -> Inputs:
        """Validate the user's `X`. By default a model reads single texts."""
        return Inputs.of([(text,) for text in check_texts(X)], Container())

    def own_decisions(self, documents: Sequence[Document[Encoding]], response: str) -> Array | None:
        """Ask the model for its decisions, or return None if they follow from that response."""
        return None

    def verify(self, documents: Sequence[Document[Encoding]]) -> None:
        """Raise or warn if something that this family assumes does not hold for the model."""

    def watched(self) -> list[Any]:
        """List what, beside the steps' attributes, outdates this adapter when it is replaced."""
        return []

    def _fast_path(self, response: str) -> str | None:
        """Name the algorithm of `_fast_span_outputs`, if it serves that response."""
        return None

    def _fast_span_outputs(
        self, documents: Sequence[Document[Encoding]], spans: Sequence[Array], response: str
    ) -> Iterator[Array]:
        raise NotImplementedError

    def _fast_outputs(self, copies: Sequence[Document[Encoding]], response: str) -> Array:
        """Return the same as `_outputs`, sooner if the copies share most of their words."""
        return self._outputs(copies, response)

    def _fast_deletion_outputs(
        self, documents: Sequence[Document[Encoding]], orders: Sequence[Array], n_deletions: int
    ) -> Array | None:
        """Return the first response after each deletion, or None if there is no quick way."""
        return None

    def _fast_subset_outputs(
        self, document: Document[Encoding], kept: Array, response: str
    ) -> Array | None:
        """Return the same as `subset_outputs`, or None if there is no quick way."""
        return None

    # Reading

    def check(self, X: Any) -> Inputs:
        """Validate the user's `X`, and find its texts."""
        inputs = self._check(X)
        if self.remover is not None and inputs.container.has_context:
            return replace(inputs, container=self._check(self.remover.transform(X)).container)
        return inputs

    def _find_words(self, documents: list[Parts]) -> list[Document[Encoding]]:
        if self.remover is None:
            return self._tokenize(documents)
        return read_after_cutting(documents, self.remover._finder(), self._tokenize)

    def read(self, inputs: Inputs) -> list[Document[Encoding]]:
        """Find the words that the model sees in each document."""
        if not len(inputs):
            return []
        memory = ReadingMemory.of(self.model)
        parts = inputs.parts
        documents = memory.read(parts, self._find_words) if memory else self._find_words(parts)
        return [
            document._replace(container=inputs.container, row=row).holding(inputs.held)
            for document, row in zip(documents, inputs.rows.tolist(), strict=True)
        ]

    def reread(self, documents: Sequence[Document[Encoding]]) -> list[Document[Encoding]]:
        """Cut the excluded words out of the texts, as a person would, and read what is left."""
        return self.read(edited_inputs(documents))

    # Outputs

    def brute_force(self) -> Self:
        """Return an adapter that runs the real model on every copy."""
        twin = copy.copy(self)
        twin._uses_fast_paths = False
        return twin

    def algorithm(self, response: str) -> str:
        """Name the way in which `span_outputs` works."""
        fast_path = self._uses_fast_paths and self._fast_path(self._source_of(response))
        return fast_path or BRUTE_FORCE

    def is_quick(self, response: str) -> bool:
        """Tell whether all spans of a document cost about as much as one prediction."""
        return self.algorithm(response) in _QUICK_PATHS

    def runs_each_copy(self, response: str) -> bool:
        """Tell whether `span_outputs` costs about a prediction for each span."""
        return self.is_costly or self.algorithm(response) == BRUTE_FORCE

    def predict(self, copies: Iterable[Document[Encoding]], response: str) -> Predictions:
        """Return the outputs and the decisions of one or more documents."""
        outputs, decisions = zip(*self._predict_in_batches(copies, response), strict=True)
        return Predictions(np.concatenate(outputs), np.concatenate(decisions))

    def predict_inputs(self, inputs: Inputs, response: str) -> Predictions:
        """Return the answers for documents whose words are of no interest to the caller."""
        return self.predict(self.read(inputs), response)

    def decide(
        self, documents: Sequence[Document[Encoding]], outputs: Array, response: str
    ) -> Array:
        """Return the model's decisions for documents whose outputs are at hand."""
        own = self.own_decisions(documents, response)
        return self.task.decide(outputs, response) if own is None else own

    def copy_outputs(self, copies: Iterable[Document[Encoding]], response: str) -> Iterator[Array]:
        """Yield the outputs of any number of masked copies, one by one, in bounded memory."""
        for batch in self._batches(copies):
            yield from self._batch_outputs(batch, response)

    def span_outputs(
        self, documents: Sequence[Document[Encoding]], spans: Sequence[Array], response: str
    ) -> Iterator[Array]:
        """Yield, for each document, its outputs whole (row 0) and without each span in turn."""
        if self.algorithm(response) != BRUTE_FORCE:
            source = self._source_of(response)
            for outputs in self._fast_span_outputs(documents, spans, source):
                yield outputs if source == response else self.task.log_odds(outputs)
            return
        copies = chain.from_iterable(map(_span_copies, documents, spans))
        rows = self.brute_force().copy_outputs(copies, response)
        for document_spans in spans:
            n_rows = len(document_spans) + 1
            yield np.fromiter(islice(rows, n_rows), (float, (self.task.n_outputs,)), n_rows)

    def subset_outputs(self, document: Document[Encoding], kept: Array, response: str) -> Array:
        """Return the outputs of copies that keep the words marked in (n_copies, n_words)."""
        if self.algorithm(response) != BRUTE_FORCE:
            source = self._source_of(response)
            outputs = self._fast_subset_outputs(document, kept, source)
            if outputs is not None:
                self._count(len(kept))
                return outputs if source == response else self.task.log_odds(outputs)
        rows = self.copy_outputs((document.without(~row) for row in kept), response)
        return np.fromiter(rows, (float, (self.task.n_outputs,)), len(kept))

    def deletion_outputs(
        self, documents: Sequence[Document[Encoding]], orders: Sequence[Array], n_deletions: int
    ) -> Predictions:
        """Exclude each document's words one after another, in an order of at most that many.

        The outputs are the first response, with shape (n_documents, n_deletions + 1, n_outputs).
        """
        response = self.responses[0]
        if self._uses_fast_paths:
            outputs = self._fast_deletion_outputs(documents, orders, n_deletions)
            if outputs is not None:
                return Predictions(outputs, self.task.decide(outputs, response))
        copies = (
            document.without(order[:count])
            for document, order in zip(documents, orders, strict=True)
            for count in range(n_deletions + 1)
        )
        shape = len(documents), n_deletions + 1
        return Predictions(
            *(rows.reshape(*shape, *rows.shape[1:]) for rows in self.predict(copies, response))
        )

    def rounding(self, outputs: Array, response: str) -> Array:
        """Return, for each of a document's outputs, the largest change that may be only noise."""
        if response == "score":
            return np.full(len(outputs), self.precision * max(np.abs(outputs).max(), 1e-12))
        # Noise in the logits moves a probability near 0 or 1 very little.
        logit_scale = max(1.0, -np.log(outputs[outputs > 0].min(initial=1.0)))
        return self.precision * logit_scale * outputs * (1 - outputs) + 1e-15 * outputs + 1e-300

    @property
    def steady_response(self) -> str:
        """The response that levels off least. Log-odds of votes are infinite where all agree."""
        is_derived = self.output_name("score") == "log-odds"
        return self.responses[0 if is_derived else -1]

    def output_name(self, response: str) -> str:
        """Say what a response is, for the legend of a heatmap."""
        if not self.task.has_classes:
            return "prediction"
        if response == "probability":
            return response
        return self.score_name if self._source_of(response) == response else "log-odds"

    def probabilities_of(self, outputs: Array, output_name: str) -> Array | None:
        """Return the probabilities that go with (n_documents, n_outputs), if they follow."""
        if output_name == "probability":
            return outputs
        return expit(outputs) if output_name == "log-odds" else None

    def _source_of(self, response: str) -> str:
        """Return the model's own response that gives `response`: any classifier has log-odds."""
        return response if response in self.responses else "probability"

    def _batch_outputs(self, batch: Sequence[Document[Encoding]], response: str) -> Array:
        source = self._source_of(response)
        run = self._fast_outputs if self._uses_fast_paths else self._outputs
        outputs = run(batch, source)
        if not self.counts_copies:
            self._count(len(batch))
        return outputs if source == response else self.task.log_odds(outputs)

    def _predict_in_batches(
        self, copies: Iterable[Document[Encoding]], response: str
    ) -> Iterator[Predictions]:
        for batch in self._batches(copies):
            outputs = self._batch_outputs(batch, response)
            yield Predictions(outputs, self.decide(batch, outputs, response))

    def _batches(self, copies: Iterable[Document[Encoding]]) -> Iterator[list[Document[Encoding]]]:
        overhead = max(100, self.task.n_outputs)
        for batch in batches(copies, lambda copy: len(copy.text) + overhead, self.batch_characters):
            while batch:
                size = next(self._first_sizes, len(batch))
                yield batch[:size]
                batch = batch[size:]


def edited_inputs(documents: Sequence[Document[Any]]) -> Inputs:
    """Return the documents without their excluded words, as inputs of the same container."""
    rows = np.array([document.row for document in documents], np.int64)
    container = documents[0].container if documents else Container()
    return Inputs([document.edited_parts() for document in documents], container, rows)


def _span_copies(document: Document[Encoding], spans: Array) -> Iterator[Document[Encoding]]:
    yield document
    for start, stop in spans:
        yield document.without(slice(start, stop))
