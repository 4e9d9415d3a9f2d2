"""A typed document with some words taken out, and how its heatmap is laid over the typed text."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, Self

import numpy as np

from skxai._explanation import Explanation
from skxai._text import (
    CharRange,
    Cut,
    Parts,
    apply_cuts,
    join_segments,
    origins_after,
    segment_cuts,
    segment_spans,
)
from skxai._utils import Array
from skxai.display._internal import heatmap_view, word_layout

_GAP = -1  # any label below this is that of a word that was taken out


@dataclass(frozen=True)
class Draft:
    """What the user typed, and the characters of its joined segments that are taken out."""

    typed: Parts
    taken_out: tuple[CharRange, ...] = ()

    @classmethod
    def of(cls, request: Any) -> Self:
        """Read a page's request, or raise a ValueError."""
        request = request if isinstance(request, dict) else {}
        typed, ranges = request.get("texts"), request.get("takenOut", [])
        if not (isinstance(typed, list) and typed and all(isinstance(t, str) for t in typed)):
            raise ValueError("The request needs a list of texts.")
        segments = segment_spans(tuple(typed))

        def is_range(span: Any) -> bool:
            is_pair = isinstance(span, list) and [*map(type, span)] == [int, int]
            return is_pair and any(low <= span[0] < span[1] <= high for low, high in segments)

        if not (isinstance(ranges, list) and all(map(is_range, ranges))):
            raise ValueError("The words that are taken out must lie within the texts.")
        return cls(tuple(typed), tuple((start, stop) for start, stop in ranges))

    @cached_property
    def _cuts(self) -> list[list[Cut]]:
        return segment_cuts(self.typed, self.taken_out)

    @property
    def parts(self) -> Parts:
        """The segments that the model reads."""
        return tuple(map(apply_cuts, self.typed, self._cuts))

    @cached_property
    def origins(self) -> Array:
        """Where each character of the joined `parts` stands in the typed text, or -1."""
        by_segment = []
        for (start, stop), cuts in zip(segment_spans(self.typed), self._cuts, strict=True):
            own = origins_after(stop - start, cuts)
            by_segment.append(np.append(np.where(own < 0, -1, own + start), stop))
        return np.concatenate(by_segment)

    def heatmap(self, why: Explanation) -> dict[str, Any]:
        """Return the data for the script `heatmap`, with the words that are out in their places."""
        text, layout, view = join_segments(self.typed), word_layout(why), heatmap_view(why)
        offsets, words = self._place_words(why, len(text))

        def places_of(word: int) -> list[int]:
            return np.flatnonzero(words == word).tolist()

        segments = zip(layout["segments"], segment_spans(self.typed), strict=True)
        document = {
            "text": text,
            "steps": np.diff(offsets.ravel(), prepend=0).tolist(),
            "segments": [(name, *span) for (name, _, _), span in segments],
            "unknown": [place for word in layout["unknown"] for place in places_of(word)],
            "unread": [self._in_typed_text(*span) for span in why.unread],
            "takenOut": np.flatnonzero(words < _GAP).tolist(),
        }
        view["scores"] = [view["scores"][word] if word >= 0 else 0 for word in words.tolist()]
        view["marks"] = [(place, kind) for word, kind in view["marks"] for place in places_of(word)]
        return {"doc": document, "view": view}

    def _place_words(self, why: Explanation, n_characters: int) -> tuple[Array, Array]:
        """Return the offsets of all words in the typed text, and the label of each."""
        labels = np.full(n_characters + 1, _GAP)
        for word, (start, stop) in enumerate(why.offsets.tolist()):
            labels[self.origins[start:stop]] = word
        for index, (start, stop) in enumerate(self.taken_out):
            labels[start:stop] = _GAP - 1 - index
        offsets, words, position = [], [], 0
        for label, run in groupby(labels[:-1].tolist()):
            start, position = position, position + len(list(run))
            if label != _GAP:
                offsets.append((start, position))
                words.append(label)
        return np.array(offsets, np.int64).reshape(-1, 2), np.array(words, np.int64)

    def _in_typed_text(self, start: int, stop: int) -> CharRange:
        """Place characters in the typed text, together with any cuts at their ends."""
        first = self.origins[:start].max(initial=-1) + 1
        return int(first), int(self.origins[stop:][self.origins[stop:] >= 0][0])
