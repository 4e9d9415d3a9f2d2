"""What the adapters of entities, extracted answers and generated ones share."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np

from skxai._adapters.base import Adapter, Predictions
from skxai._adapters.documents import Document, Encoding
from skxai._adapters.inputs import Inputs
from skxai._tasks import Span, SpanTask
from skxai._text import CharRange
from skxai._utils import Array, object_array


class SpanAdapter(Adapter[Encoding]):
    """A model whose outputs depend on the document, so that the adapter is bound to one.

    `bind` lets the model read a document, and `with_targets` makes some of its spans the outputs.
    From then on, every method sees an ordinary adapter with that many outputs.
    """

    task: SpanTask
    n_setup_passes = 1
    _document: Document[Encoding] | None = None

    def bind(self, document: Document[Encoding], predicted: Any = None) -> Self:
        """Return a copy for one document. A prediction that is known may save the model work."""
        adapter = self.for_call()
        adapter._document = document
        adapter.task = type(self.task)(predicted=adapter._study(document, predicted))
        return adapter

    def with_targets(self, spans: Sequence[Span]) -> Self:
        """Return a copy of a bound adapter, with an output for each span."""
        adapter = self.for_call()
        adapter.task = self.task.with_spans(spans)
        adapter._aim_at(spans)
        return adapter

    # What a subclass writes. All but `_predictions` are for a bound adapter.

    def _predictions(self, documents: Sequence[Document[Encoding]]) -> list[Any]:
        """Return what the model predicts for whole documents."""
        raise NotImplementedError

    def _study(self, document: Document[Encoding], predicted: Any) -> Any:
        """Keep what is needed of the document, and return its prediction."""
        raise NotImplementedError

    def _aim_at(self, spans: Sequence[Span]) -> None:
        """Prepare the outputs for these spans."""
        raise NotImplementedError

    def parts(self, which: str | int) -> list[Span]:
        """List the predicted spans that `explain_classes` explains."""
        raise NotImplementedError

    def default_target(self) -> Span | None:
        """Return the span to explain when the user names none, if there is one."""
        return next(iter(self.parts(1)), None)

    def find_target(self, target: str | Span) -> Span:
        """Turn the user's `target` into a span, or say why it is none."""
        raise NotImplementedError

    def find_rival(self, against: str | Span, target: Span) -> Span:
        """Do the same for `against`."""
        return self.find_target(against)

    # Running the model

    def _predict_texts(self, inputs: Inputs, response: str) -> Predictions:
        predictions = self._predictions(self.read(inputs))
        return Predictions(np.zeros((len(inputs), 0)), object_array(predictions))


class Generator(SpanAdapter[Encoding]):
    """A model that writes an answer, perhaps from sources."""

    model_name: str
    was_cut_off = False  # whether a bound adapter's answer ended at the limit of tokens

    def read_sources(
        self, question: str, sources: Sequence[str], units: Sequence[Sequence[CharRange]]
    ) -> Document[Encoding]:
        """Return a document whose *words* are the given units of each source."""
        raise NotImplementedError


def locate(target: str | Span, text: str, place: str) -> Span:
    """Find a string that occurs once in `text`, or check a span of it. `place` names the text."""
    if isinstance(target, Span):
        are_counts = isinstance(target.start, Integral) and isinstance(target.stop, Integral)
        is_inside = are_counts and 0 <= target.start < target.stop <= len(text)
        if not is_inside or text[target.start : target.stop] != target.text:
            raise ValueError(
                f"{place.capitalize()} does not hold {target.text!r:.60} from character "
                f"{target.start} to {target.stop}."
            )
        return target
    starts = _occurrences(target, text)
    if not starts:
        raise ValueError(f"{target!r:.60} does not occur in {place}.")
    if len(starts) > 1:
        first = Span(target, starts[0], starts[0] + len(target))
        raise ValueError(
            f"{target!r:.60} occurs {len(starts)} times in {place}, starting at the characters "
            f"{starts[:10]}. Choose one with a Span, as in skxai.{first!r:.120}."
        )
    return Span(target, starts[0], starts[0] + len(target))


def _occurrences(piece: str, text: str) -> list[int]:
    """List where a piece starts. If it stands anywhere as whole words, only those places count."""
    starts, start = [], text.find(piece)
    while start >= 0:
        starts.append(start)
        start = text.find(piece, start + 1)

    def is_whole(start: int) -> bool:
        stop = start + len(piece)
        return not (text[start - 1 : start].isalnum() or text[stop : stop + 1].isalnum())

    return list(filter(is_whole, starts)) or starts


def tokens_in(token_spans: Array, start: int, stop: int) -> Array:
    """List the tokens that overlap the characters [start, stop)."""
    return np.flatnonzero((token_spans[:, 0] < stop) & (token_spans[:, 1] > start))
