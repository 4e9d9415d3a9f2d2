"""A function from texts to numbers."""

import inspect
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from hashlib import blake2b
from typing import Any, Self

import numpy as np
from cachetools import LRUCache

from skxai._adapters.awaiting import wait_for
from skxai._adapters.base import Adapter, PassCost
from skxai._adapters.documents import Document, read_with_default_tokenizer
from skxai._adapters.inputs import Inputs
from skxai._adapters.outputs import check_labels, check_outputs, is_unnamed_table, precision_of
from skxai._adapters.validation import check_any_segments, check_pairs, check_single_texts
from skxai._tasks import Scale, Task
from skxai._text import Parts, describe_segments
from skxai._utils import Array, batches, deduplicate

# One call caches this many numbers, which is the outputs of 250,000 texts with up to 32 classes.
_CACHED_OUTPUTS = 8_000_000
_FEWEST_ANNOUNCED, _PROBE_CHARACTERS = 100, 12
# How many texts are tried, and how much of each, before outputs are said to be sorted.
_FEWEST_SORTED, _MOST_SORTED, _SORTED_CHARACTERS = 8, 20, 500


class FunctionAdapter(Adapter[None]):
    """A function of a list of texts, or of a list of tuples."""

    takes_segments = True
    checks_segments = False
    obstacle = "a FunctionTextModel shows its outputs only"

    def __init__(
        self,
        model: Any,
        function: Callable[[list[Any]], Any],
        task: Task,
        response: str,
        batch_size: int | None,
    ) -> None:
        super().__init__(model)
        self.function, self.task, self.batch_size = function, task, batch_size
        self._reports_progress = batch_size is not None
        # People batch or await the calls that take time or money.
        self.is_remote = batch_size is not None or inspect.iscoroutinefunction(function)
        self._gives_labels = response == "label"
        if response == "label":
            self.responses = "probability", "score"  # a label counts as 1 or 0, and as 1 or -1
        else:
            self.responses = (response if task.has_classes else "score",)
        self._clear_cache()

    def _clear_cache(self) -> None:
        self._cached: LRUCache[bytes, Array] = LRUCache(
            max(_CACHED_OUTPUTS // max(self.task.n_outputs, 32), 1)
        )

    def for_call(self) -> Self:
        """Start with an empty cache, since the function may have changed."""
        adapter = super().for_call()
        adapter._clear_cache()
        return adapter

    def scale(self, response: str) -> Scale:
        """Mark the outputs of a function that gives only labels."""
        return Scale.LABEL if self._gives_labels else super().scale(response)

    def _validate(self, X: Any) -> Inputs:
        """Take texts or segments; only the function knows which it reads."""
        return check_any_segments(X)

    def _tokenize(self, documents: list[Parts]) -> list[Document[None]]:
        return list(map(read_with_default_tokenizer, documents))

    def _outputs(self, documents: Sequence[Document[None]], response: str) -> Array:
        """Call the function on the texts that are not cached."""
        edited, inverse = deduplicate([document.edited_parts() for document in documents])
        keys = [blake2b(ascii(parts).encode(), digest_size=16).digest() for parts in edited]
        outputs, new = np.empty((len(edited), self.task.n_outputs)), []
        for row, key in enumerate(keys):
            if key in self._cached:
                outputs[row] = self._cached[key]
            else:
                new.append(row)
        if self._reports_progress:
            self._count(len(documents) - len(new))
        X = edited if documents[0].container.names else [text for (text,) in edited]
        for rows in batches(new, lambda row: 1, self.batch_size or len(new)):
            outputs[rows] = self._call([X[row] for row in rows])
            self._cached.update((keys[row], outputs[row].copy()) for row in rows)
            if self._reports_progress:
                self._count(len(rows))
        is_signed = response == "score" and self._gives_labels
        return (2 * outputs - 1 if is_signed else outputs)[inverse]

    def _call(self, X: list[Any]) -> Array:
        result = self.function(list(X))
        result = wait_for(result) if inspect.isawaitable(result) else result
        if self._gives_labels:
            return check_labels(result, len(X), self.task)
        outputs = check_outputs(result, len(X), self.task, self.responses[0], "The function")
        self._shared["reads_by_position"] = is_unnamed_table(result)
        self._record_precision(precision_of(result, outputs))
        return outputs

    def _verify(self, documents: Sequence[Document[None]]) -> None:
        """Check that the function reads this kind of document, and that its classes compete."""
        if documents[0].container.names:
            self._verify_segments(documents)
        if self.task.classes_compete and self.responses[0] == "probability":
            totals = self._outputs(documents, "probability").sum(axis=1)
            if np.abs(totals - 1).max() > 0.05:
                warnings.warn(
                    f"The function's probabilities sum to {totals[0]:.2f}, and its likeliest class "
                    "counts as the prediction. If each label has a probability of its own, pass "
                    "task='multilabel'.",
                    stacklevel=5,
                )

    def announce(self, n_texts: int, is_verbose: bool = False) -> None:
        """Write a line, unless the function is local or the texts are few."""
        if is_verbose or (self.is_remote and n_texts >= _FEWEST_ANNOUNCED):
            print(f"skxai will send up to about {n_texts:,} texts to the model.", file=sys.stderr)

    def warn_if_sorted(self, inputs: Inputs) -> None:
        """Warn of a function that seems to sort each text's outputs by size, as top-k calls do.

        Texts are sent one by one until one shows another order, so most functions get one or two.
        """
        fewest = _FEWEST_SORTED if self.task.n_outputs == 2 else _FEWEST_SORTED // 2
        if not self._shared.get("reads_by_position") or len(set(inputs.parts)) < fewest:
            return
        rows = np.unique(np.linspace(0, len(inputs) - 1, _MOST_SORTED).astype(int))
        steps = np.zeros((0, self.task.n_outputs - 1))
        for document in self.read(inputs[rows].shortened(_SORTED_CHARACTERS)):
            steps = np.vstack([steps, np.diff(self._outputs([document], self.responses[0]))])
            if (steps > 0).any():
                return
        if np.ptp(steps, axis=0).any():
            warnings.warn(
                f"For all {len(rows)} texts that were tried, the function's outputs fall from its "
                f"first column to its last, so it always predicts {self.task.labels[0]!r}. If it "
                "sorts them by size, return a dict from class to output for each text.",
                stacklevel=4,
            )

    def _verify_segments(self, documents: Sequence[Document[None]]) -> None:
        """Refuse a function of single texts. On a tuple, ``"free" in text`` is silently false."""
        refusal = ValueError(
            f"X holds {describe_segments(documents[0].container.names)}, but the function reads "
            "single texts. Pass strings, or a function that takes a list of tuples."
        )
        emptied = documents[0].without(slice(None))
        try:
            if np.ptp(self._outputs([emptied, *documents], self.responses[0]), axis=0).any():
                return
        except (TypeError, AttributeError) as error:
            if self._outputs_of_strings(documents) is None:
                raise
            raise refusal from error
        of_strings = self._outputs_of_strings(documents)
        if of_strings is not None and np.ptp(of_strings, axis=0).any():
            raise refusal

    def _outputs_of_strings(self, documents: Sequence[Document[None]]) -> Array | None:
        """Try the function on single texts. One that takes them apart gets only their starts.

        It may join the "segments" of a string, which are its characters, into a far longer request.
        """
        texts = ["", *(document.text for document in documents)]
        for probes in (map(_Indivisible, texts), (text[:_PROBE_CHARACTERS] for text in texts)):
            with suppress(Exception):  # a function of tuples may fail on strings in any way
                return np.vstack([self._call([probe]) for probe in probes])
        return None


class _Indivisible(str):
    """A text that cannot be mistaken for a sequence of segments."""

    def __iter__(self) -> Iterator[str]:
        raise TypeError("This text has no segments.")


class OwnCallAdapter(FunctionAdapter):
    """Another library's model, of which skxai only makes the user's own call."""

    checks_segments = True

    def __init__(
        self,
        model: Any,
        call: Callable[[list[Parts]], Any],
        task: Task,
        response: str,
        obstacle: str,
        *,
        needs_pairs: bool = False,
        is_transformer: bool = True,
    ) -> None:
        """Take the `obstacle` that keeps skxai from looking inside the model."""

        def function(X: list[Any]) -> Any:
            return call([(text,) if isinstance(text, str) else text for text in X])

        super().__init__(model, function, task, response, None)
        self.obstacle, self.takes_segments, self.needs_pairs = obstacle, needs_pairs, needs_pairs
        if is_transformer:
            self._full_pass_cost, self._batch_characters = PassCost.TRANSFORMER, 20_000

    def _validate(self, X: Any) -> Inputs:
        if self.needs_pairs:
            return check_pairs(X)
        return super()._validate(X) if self.takes_segments else check_single_texts(X)

    def _verify(self, documents: Sequence[Document[None]]) -> None:
        """Check nothing, since the call is the user's own."""

    def warn_if_sorted(self, inputs: Inputs) -> None:
        """Do nothing, since the order of the outputs is known."""
