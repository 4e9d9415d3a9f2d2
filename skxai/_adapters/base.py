"""The base class of adapters, through which all of skxai sees a model."""

import copy
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from functools import wraps
from itertools import chain, islice
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from skxai._adapters.document_cache import DocumentCache
from skxai._adapters.documents import (
    Document,
    Encoding,
    edited_inputs,
    read_after_removal,
    shortened_inputs,
)
from skxai._adapters.inputs import Inputs
from skxai._adapters.masks import Masks, masked_documents
from skxai._adapters.validation import check_single_texts
from skxai._tasks import Scale, Task
from skxai._text import Names, Parts
from skxai._utils import Array, batches

T = TypeVar("T")
Source = Inputs | Sequence[Document[Any]]  # texts, or documents that were already read

BRUTE_FORCE = "brute"
# When progress is reported, the first batches are small, so that a slow model is noticed at once.
# The first two differ enough to tell the time of a call from the time of a text.
_FIRST_BATCH_SIZES = 12, 3, 128, 1024


class PassCost(IntEnum):
    """What it costs to get a model's output for one more masked span of a document."""

    NEGLIGIBLE = 0  # a fast path scores all spans for about the cost of one prediction
    PARTIAL = 1  # a fast path repeats only a part of the forward pass
    FULL = 2  # the model runs on the whole text again
    TRANSFORMER = 3  # it does so, and is so slow that passes have to be rationed


class MismatchError(ValueError):
    """What skxai would compute is not what the user's own call of the model gives."""

    def __init__(self, cause: str, remedy: str = "Wrap that call in FunctionTextModel") -> None:
        super().__init__(f"skxai cannot reproduce your own call of the model: {cause}. {remedy}.")
        self.cause = cause

    def __reduce__(self) -> tuple[Any, ...]:
        return ValueError, self.args, vars(self)  # for the way back from a worker


class Predictions(NamedTuple):
    """A model's outputs and decisions for several documents."""

    outputs: Array  # (n_documents, n_outputs)
    decisions: Array  # in the form of the model's task


def shared_property(compute: Callable[[Any], T]) -> T:
    """Make a cached property whose value all working copies of an adapter share."""

    @wraps(compute)
    def look_up(adapter: Any) -> T:
        if compute.__name__ not in adapter._shared:
            adapter._shared[compute.__name__] = compute(adapter)
        return adapter._shared[compute.__name__]

    return property(look_up)  # type: ignore[return-value]


class Adapter(Generic[Encoding]):
    """A model of any family, behind one interface. Get one from `adapt`, which also checks it.

    `validate` turns the user's `X` into inputs, and `read` turns those into documents. There are
    two ways to run the model: `predict` for whole or edited texts, and `masked_outputs` for masks.

    A subclass sets `task` and `responses`, and writes `_tokenize` and `_outputs`. It may add fast
    paths, which callers never see, and the protocols of `capabilities.py`. Outputs are float64.
    """

    task: Task
    responses: tuple[str, ...]  # those that the model gives itself; "probability" comes first
    score_scale = Scale.SCORE  # the scale of a classifier's response "score"
    text_columns: Names = ()  # those that the model is known to read; empty for single texts
    takes_segments = False  # whether every column of a table is read as a segment
    checks_segments = True  # whether `validate` refuses segments that the model does not read
    remover: Any = None  # a TermRemover that runs before the adapted model
    excludes_by_deleting = True  # otherwise a mask stands in an excluded word's place
    n_setup_passes = 0  # those that a document takes before any method starts on it

    _full_pass_cost = PassCost.FULL
    _reports_progress = False  # whether `_outputs` calls `_count` itself, as it goes
    # Code that the user wrote may treat any document in a way of its own.
    _verifies_each_document = False
    _batch_characters = 1_000_000  # bounds the memory of one batch

    def __init__(self, model: Any) -> None:
        self.model = model
        self._on_progress: Callable[[float], None] | None = None
        self._first_sizes: Iterator[int] = iter(())
        self._shared: dict[str, Any] = {}
        self._uses_fast_paths = True
        self._can_run = True  # false if `adapt` had no document on which to check the model

    def for_call(self) -> Self:
        """Return a working copy. Whatever it caches lasts for one call of a public method."""
        return copy.copy(self)

    def for_trial(self) -> Self:
        """Return a working copy on which to run `_verify`. Its passes count as no progress."""
        adapter = self.for_call()._trusting()
        adapter._on_progress, adapter._first_sizes = None, iter(())
        return adapter

    def _trusting(self) -> Self:
        """Return a working copy whose `read` does not call `_verify`."""
        adapter = copy.copy(self)
        adapter._verifies_each_document = False
        return adapter

    def brute_force(self) -> Self:
        """Return a working copy that uses no fast path."""
        adapter = copy.copy(self)
        adapter._uses_fast_paths = False
        return adapter

    def report_progress(self, on_progress: Callable[[float], None]) -> None:
        """From now on, call `on_progress` with the number of forward passes just finished."""
        self._on_progress = on_progress
        if not self._reports_progress and self._full_pass_cost < PassCost.TRANSFORMER:
            self._first_sizes = iter(_FIRST_BATCH_SIZES)

    # What a subclass writes

    def _tokenize(self, documents: list[Parts]) -> list[Document[Encoding]]:
        """Find the words that the model sees in each document."""
        raise NotImplementedError

    def _outputs(self, documents: Sequence[Document[Encoding]], response: str) -> Array:
        """Run the real model without the excluded words. Return (n_documents, n_outputs)."""
        raise NotImplementedError

    def _validate(self, X: Any) -> Inputs:
        """Validate the user's `X`. By default a model reads single texts."""
        return check_single_texts(X)

    def _verify(self, documents: Sequence[Document[Encoding]]) -> None:
        """Test this family's assumptions. If one fails, raise, warn or turn off a fast path."""

    def _fallback(self, cause: str) -> "Adapter[Any] | None":
        """Return an adapter that runs the user's own call, for use after a `MismatchError`."""
        return None

    def _fingerprint(self) -> list[Any]:
        """List objects, beside the steps' attributes, whose replacement outdates this adapter."""
        return []

    def _predict_texts(self, inputs: Inputs, response: str) -> Predictions:
        """Run the model on texts. A family may override this to skip the search for words."""
        return self.predict(self.read(inputs), response)

    def _fast_path(self, response: str) -> tuple[str, PassCost] | None:
        """Return the name and the cost of the fast path for spans, if there is one."""
        return None

    def _fast_masked_outputs(
        self, requests: Sequence[Masks], response: str
    ) -> Iterator[Array] | None:
        """Return the same as `masked_outputs`, or None if no fast path serves these requests."""
        return None

    def _fast_outputs(self, documents: Sequence[Document[Encoding]], response: str) -> Array:
        """Return the same as `_outputs`, by a faster way to run a batch if there is one."""
        return self._outputs(documents, response)

    def model_decisions(
        self, documents: Iterable[Document[Encoding]], response: str
    ) -> Array | None:
        """Ask the model for its decisions, or return None if they follow from that response."""
        return None

    def warn_if_sorted(self, inputs: Inputs) -> None:
        """Warn if the outputs seem to be in the order of their size, and not of their classes."""

    def announce(self, n_texts: int, is_verbose: bool = False) -> None:
        """Say how many texts a call is about to send, if those may cost the user money."""

    def vocabulary(self) -> list[str] | None:
        """Return the model's words, if it has a list of them."""
        return None

    # Reading

    def validate(self, X: Any) -> Inputs:
        """Validate the user's `X`, and find its texts."""
        inputs = self._validate(X)
        if self.takes_segments and isinstance(X, tuple) and len(X) == 2 and not inputs.names:
            warnings.warn(
                "X is a tuple of two strings, which is read as two separate documents. If it is "
                "one pair, put it in a list: [pair].",
                stacklevel=2,
            )
        if self.remover is not None and inputs.container.has_context:
            return replace(inputs, container=self._validate(self.remover.transform(X)).container)
        return inputs

    def read(self, inputs: Inputs) -> list[Document[Encoding]]:
        """Find the words that the model sees in each document."""
        if not len(inputs):
            return []
        assert self._can_run, "the adapter was built without documents"
        cache, parts = DocumentCache.of(self.model), inputs.parts
        documents = cache.read(parts, self._find_words) if cache else self._find_words(parts)
        documents = [
            document._replace(container=inputs.container, row=row).with_fixed_segments(
                inputs.fixed_segments
            )
            for document, row in zip(documents, inputs.rows.tolist(), strict=True)
        ]
        if self._verifies_each_document:
            self.for_trial()._verify(documents)
        return documents

    def _documents_of(self, source: Source) -> Sequence[Document[Encoding]]:
        return self.read(source) if isinstance(source, Inputs) else source

    def _find_words(self, documents: list[Parts]) -> list[Document[Encoding]]:
        if self.remover is None:
            return self._tokenize(documents)
        return read_after_removal(documents, self.remover._finder(), self._tokenize)

    # Running the model

    def predict(self, source: Source, response: str) -> Predictions:
        """Return the outputs and the decisions for whole or edited texts."""
        if not len(source):
            outputs = np.zeros((0, self.task.n_outputs))
            return Predictions(outputs, self.task.decide(outputs, response))
        assert self._can_run, "the adapter was built without documents"
        if isinstance(source, Inputs):
            return self._predict_texts(source, response)
        outputs = np.concatenate(list(self._run_batches(source, response)))
        return Predictions(outputs, self.decide(source, outputs, response))

    def masked_outputs(self, requests: Sequence[Masks], response: str) -> Iterator[Array]:
        """Yield the outputs for each request, with shape (n_masks, n_outputs)."""
        native = self._native_response(response)
        all_outputs = None
        if self._uses_fast_paths and requests:
            all_outputs = self._fast_masked_outputs(requests, native)
        for outputs in all_outputs or self._run_each_mask(requests, native):
            yield outputs if native == response else self.task.log_odds(outputs)

    def decide(
        self, documents: Iterable[Document[Encoding]], outputs: Array, response: str
    ) -> Array:
        """Return the model's decisions for documents whose outputs are known."""
        decisions = self.model_decisions(documents, response)
        return self.task.decide(outputs, response) if decisions is None else decisions

    def decide_after_cutting(self, documents: Sequence[Document[Encoding]], response: str) -> Array:
        """Return the decisions for the texts with their excluded words cut out, not masked."""
        return self.predict(edited_inputs(documents), response).decisions

    def predict_after_deleting(
        self, documents: Sequence[Document[Encoding]], response: str
    ) -> Predictions:
        """Delete the excluded words from the raw texts, and run the whole model on the rest."""
        return self._trusting().predict(shortened_inputs(documents), response)

    def passes_per_prediction(self, response: str) -> int:
        """Return how often `predict` runs the model on a text, for its outputs and its decision."""
        return 1

    def words_of_output(self, column: int) -> list[int]:
        """List the words that an output is about, if it is a span of the document."""
        return []

    def _run_each_mask(self, requests: Sequence[Masks], response: str) -> Iterator[Array]:
        """Run the model once for each mask. A batch may hold masks of several documents."""
        rows = chain.from_iterable(self._run_batches(masked_documents(requests), response))
        for masks in requests:
            yield np.fromiter(islice(rows, len(masks)), (float, (self.task.n_outputs,)), len(masks))

    def _fast_where(
        self,
        requests: Sequence[Masks],
        response: str,
        is_worthwhile: Callable[[Masks], bool],
        fast: Callable[[Masks, str], Array],
    ) -> Iterator[Array]:
        """Serve some requests by a fast path. The others share the batches of the model."""
        others = [masks for masks in requests if not is_worthwhile(masks)]
        other_outputs = self._run_each_mask(others, response)
        for masks in requests:
            yield fast(masks, response) if is_worthwhile(masks) else next(other_outputs)

    def _run_batches(
        self, documents: Iterable[Document[Encoding]], response: str
    ) -> Iterator[Array]:
        for batch in self._batches(documents):
            while batch:
                size = next(self._first_sizes, len(batch))
                yield self._batch_outputs(batch[:size], response)
                batch = batch[size:]

    def _batch_outputs(self, batch: Sequence[Document[Encoding]], response: str) -> Array:
        native = self._native_response(response)
        run = self._fast_outputs if self._uses_fast_paths else self._outputs
        outputs = run(batch, native)
        if not self._reports_progress:
            self._count(len(batch))
        return outputs if native == response else self.task.log_odds(outputs)

    def _batches(
        self, documents: Iterable[Document[Encoding]]
    ) -> Iterator[list[Document[Encoding]]]:
        overhead = max(100, self.task.n_outputs)

        def size_of(document: Document[Encoding]) -> int:
            return len(document.text) + overhead

        return batches(documents, size_of, self._batch_characters)

    def _count(self, n_passes: float) -> None:
        if self._on_progress is not None:
            self._on_progress(n_passes)

    # What a pass costs

    def algorithm(self, response: str) -> str:
        """Name the way in which the outputs of `Spans` are computed."""
        return self._span_path(response)[0]

    def pass_cost(self, response: str | None = None) -> PassCost:
        """Return what one more masked span costs, by default for the first response."""
        return self._span_path(response or self.responses[0])[1]

    @property
    def is_transformer(self) -> bool:
        """Whether a pass is as slow as a transformer's, so that passes have to be rationed."""
        return self.pass_cost() is PassCost.TRANSFORMER

    def _span_path(self, response: str) -> tuple[str, PassCost]:
        fast = self._fast_path(self._native_response(response)) if self._uses_fast_paths else None
        return fast or (BRUTE_FORCE, self._full_pass_cost)

    # What the outputs mean

    def scale(self, response: str) -> Scale:
        """Return the scale of a response."""
        if not self.task.has_classes:
            return Scale.PREDICTION
        if response == "probability":
            return Scale.PROBABILITY
        return self.score_scale if response in self.responses else Scale.LOG_ODDS

    @property
    def unsaturated_response(self) -> str:
        """The response that saturates least. Log-odds do not count, since they can be infinite."""
        return self.responses[0 if self.scale("score") is Scale.LOG_ODDS else -1]

    def probabilities_of(self, outputs: Array, scale: Scale) -> Array | None:
        """Convert outputs to probabilities, or return None if the model would have to run."""
        return scale.probabilities(outputs)

    def _native_response(self, response: str) -> str:
        """Return the response to ask the model for. A missing score comes from probabilities."""
        return response if response in self.responses else "probability"

    @property
    def precision(self) -> float:
        """The relative change of a score below which it counts as rounding."""
        return self._shared.get("precision", 1e-12)

    def _record_precision(self, precision: float) -> None:
        """Record that some of the model's arithmetic is no more precise than this."""
        self._shared["precision"] = max(self.precision, precision)

    def rounding(self, outputs: Array, response: str) -> Array:
        """Return, for each of a document's outputs, the largest change that may be only noise."""
        if response == "score":
            return np.full(len(outputs), self.precision * max(np.abs(outputs).max(), 1e-12))
        # Noise in the logits moves a probability near 0 or 1 very little.
        logit_scale = max(1.0, -np.log(outputs[outputs > 0].min(initial=1.0)))
        return self.precision * logit_scale * outputs * (1 - outputs) + 1e-15 * outputs + 1e-300
