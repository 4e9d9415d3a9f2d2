"""Documents from which a `TermRemover` cuts terms before the model reads them."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skxai._adapters.documents import Document, Span
from skxai._text import Parts, join_segments, segment_spans
from skxai._text.cutting import TermFinder, cut
from skxai._utils import Array

Tokenize = Callable[[list[Parts]], list[Document[Any]]]


def read_after_cutting(
    documents: list[Parts], finder: TermFinder, tokenize: Tokenize
) -> list[Document[Any]]:
    """Let the model read what is left of each document, and place its words in the original."""
    all_spans = [list(map(finder.spans, parts)) for parts in documents]
    left = [tuple(map(cut, *pair)) for pair in zip(documents, all_spans, strict=True)]
    return list(map(_in_original, documents, all_spans, tokenize(left)))


def _in_original(parts: Parts, by_segment: list[list[Span]], left: Document[Any]) -> Document[Any]:
    if not any(by_segment):
        return left
    segments = segment_spans(parts)
    spans = np.vstack(
        [
            start + np.array(own, np.int64).reshape(-1, 2)
            for (start, _), own in zip(segments, by_segment, strict=True)
        ]
    )
    shifts = np.cumsum(np.r_[0, spans[:, 1] - spans[:, 0] - 1])
    spaces = spans[:, 0] - shifts[:-1]  # where each cut stands in what is left

    def place(positions: Any) -> Array:
        return positions + shifts[np.searchsorted(spaces, positions)]

    offsets = place(left.offsets)
    unread = tuple(map(tuple, place(np.array(left.unread, np.int64).reshape(-1, 2)).tolist()))
    removed = _gaps_around(spans, offsets, np.array(segments))
    placed = left._replace(parts=parts, text=join_segments(parts), offsets=offsets)
    return placed._replace(unread=unread, removed=removed, as_read=left)


def _gaps_around(spans: Array, offsets: Array, segments: Array) -> tuple[Span, ...]:
    """Widen each span to the words or the segment's ends on both sides of it."""
    lows = np.sort(np.r_[offsets[:, 1], segments[:, 0]])
    highs = np.sort(np.r_[offsets[:, 0], segments[:, 1]])
    starts = lows[np.searchsorted(lows, spans[:, 0], "right") - 1]
    stops = highs[np.searchsorted(highs, spans[:, 1])]
    return tuple(dict.fromkeys(zip(starts.tolist(), stops.tolist(), strict=True)))
