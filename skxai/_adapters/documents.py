"""Documents as a model reads them: segments, words and tokens."""

from collections.abc import Callable, Hashable, Sequence
from itertools import compress, pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from skxai._adapters.inputs import Container, Inputs
from skxai._text import (
    CharRange,
    Cut,
    Parts,
    SegmentTokens,
    TermFinder,
    Tokenizer,
    apply_cuts,
    group_words,
    join_segments,
    locate_segments,
    segment_cuts,
    segment_spans,
)
from skxai._utils import Array, expand_ranges, runs

Encoding = TypeVar("Encoding")


class Document(NamedTuple, Generic[Encoding]):
    """One document as a model reads it, perhaps with some words excluded.

    A *word* is what gets a score. A *token* is what the model reads. It belongs to one word, or to
    none if it is a special token or lies in a segment that is held fixed.
    """

    parts: Parts
    text: str  # the parts, joined
    offsets: Array  # (n_words, 2), in `text`
    words: list[str]  # as the model's vocabulary spells them
    unknown: Array  # (n_words,)
    token_to_word: Array  # (n_tokens,); -1 for no word
    encoding: Encoding  # the tokens, in the form that the adapter needs
    unread: tuple[CharRange, ...] = ()  # the characters that the model truncated
    container: Container = Container()
    row: int = 0  # in the container
    # After a TermRemover: the gaps between words where it cut, and the document that the model got.
    removed: tuple[CharRange, ...] = ()
    after_removal: Any = None
    excluded: Array | None = None  # (n_words,)

    @property
    def n_words(self) -> int:
        """How many words get a score."""
        return len(self.words)

    @property
    def segments(self) -> tuple[tuple[Hashable, int, int], ...]:
        """The name, start and stop of each segment; none for a single text."""
        if not self.container.names:
            return ()
        spans = segment_spans(self.parts)
        return tuple((name, *span) for name, span in zip(self.container.names, spans, strict=True))

    @property
    def segment_bounds(self) -> Array:
        """The first word of each segment and, last, the number of words."""
        starts = [start for start, _ in segment_spans(self.parts)]
        return np.append(np.searchsorted(self.offsets[:, 0], starts), self.n_words)

    @property
    def written_words(self) -> tuple[str, ...]:
        """The words as they stand in the text."""
        return tuple(self.text[start:stop] for start, stop in self.offsets.tolist())

    def excerpt(self, start: int, stop: int) -> str:
        """Return the text of the words [start, stop)."""
        return self.text[self.offsets[start, 0] : self.offsets[stop - 1, 1]]

    def without(self, words: slice | Array) -> "Document[Encoding]":
        """Return a copy with more words excluded. All words keep their indices."""
        excluded = np.zeros(self.n_words, bool) if self.excluded is None else self.excluded.copy()
        excluded[words] = True
        return Document(*self[:-1], excluded)

    def with_fixed_segments(self, segments: Sequence[int]) -> "Document[Encoding]":
        """Return a copy in which those segments get no scores. The model still reads them."""
        if not len(segments):
            return self
        word_to_segment = np.repeat(np.arange(len(self.parts)), np.diff(self.segment_bounds))
        stays = ~np.isin(word_to_segment, segments)
        new_index = np.append(np.where(stays, np.cumsum(stays) - 1, -1), -1)
        return self._replace(
            offsets=self.offsets[stays],
            words=list(compress(self.words, stays)),
            unknown=self.unknown[stays],
            token_to_word=new_index[self.token_to_word],
            after_removal=self.after_removal and self.after_removal.with_fixed_segments(segments),
        )

    def edited_parts(self, *, cut_unread: bool = False) -> Parts:
        """Return the segments with each run of excluded words replaced by one space."""
        if self.after_removal:
            return self.after_removal._replace(excluded=self.excluded).edited_parts(
                cut_unread=cut_unread
            )
        if self.excluded is None:
            return self.parts
        unread_from = {stop: start for start, stop in self.unread} if cut_unread else {}
        if len(self.parts) == 1:
            stop = unread_from.get(len(self.text), len(self.text))
            return (self._edit(0, stop, runs(self.excluded)),)
        bounds, edited = self.segment_bounds.tolist(), []
        for segment, (start, stop) in enumerate(segment_spans(self.parts)):
            first, after = bounds[segment : segment + 2]
            cuts = first + runs(self.excluded[first:after])
            edited.append(self._edit(start, unread_from.get(stop, stop), cuts))
        return tuple(edited)

    def _edit(self, start: int, stop: int, cuts: Array) -> str:
        starts = [start, *self.offsets[cuts[:, 1] - 1, 1].tolist()]
        stops = [*self.offsets[cuts[:, 0], 0].tolist(), stop]
        text = self.text
        return " ".join([text[begin:end] for begin, end in zip(starts, stops, strict=True)])

    def deletion_cuts(self) -> list[list[Cut]]:
        """List, for each segment, the cuts that delete the excluded words and their spaces."""
        excluded = self.offsets[:0] if self.excluded is None else self.offsets[self.excluded]
        return segment_cuts(self.parts, excluded.tolist())

    def excluded_tokens(self) -> Array:
        """Mark the tokens of excluded words."""
        if self.excluded is None:
            return np.zeros(len(self.token_to_word), bool)
        return np.append(self.excluded, False)[self.token_to_word]

    def words_at(self, spans: Array) -> Array:
        """Return the word in which each span of the edited text starts, or -1."""
        if self.after_removal:
            return self.after_removal._replace(excluded=self.excluded).words_at(spans)
        return self.word_of_character()[self.original_positions()][spans[:, 0]]

    def word_of_character(self) -> Array:
        """Return the word of each character, or -1. A last entry of -1 serves the position -1."""
        word_at = np.full(len(self.text) + 1, -1)
        words, characters = expand_ranges(self.offsets[:, 0], self.offsets[:, 1])
        word_at[characters] = words
        return word_at

    def original_positions(self) -> Array:
        """Return where each character of the edited text stands in `text`, and last its end."""
        stays, bounds = np.ones(len(self.text) + 1, bool), self.segment_bounds.tolist()
        excluded = np.zeros(self.n_words, bool) if self.excluded is None else self.excluded
        for first, after in pairwise(bounds):
            for start, stop in (first + runs(excluded[first:after])).tolist():
                # One character stands for the space that replaces the run.
                stays[self.offsets[start, 0] + 1 : self.offsets[stop - 1, 1]] = False
        return np.flatnonzero(stays)


def make_document(
    parts: Parts, found: SegmentTokens, known: Array, encoding: Encoding
) -> Document[Encoding]:
    """Group tokens into words. A word is unknown if none of its tokens is `known`."""
    text = join_segments(parts)
    offsets, token_to_word = group_words(found.spans)
    unknown = np.bincount(token_to_word + 1, known, len(offsets) + 1)[1:] == 0
    words = spell_words(text, offsets, found.tokens, token_to_word)
    unread = unread_ends(parts, offsets, found.truncated)
    return Document(parts, text, offsets, words, unknown, token_to_word, encoding, unread)


def read_with_default_tokenizer(parts: Parts) -> Document[None]:
    """Split a document into skxai's default words, for a model whose tokenizer is hidden."""
    found = locate_segments(parts, Tokenizer().locate)
    return make_document(parts, found, np.ones(len(found.tokens), bool), None)


def spell_words(text: str, offsets: Array, tokens: list[str], token_to_word: Array) -> list[str]:
    """Name each word by its token or, where it has several, by its text in lower case."""
    if len(tokens) == len(offsets) and (token_to_word == np.arange(len(tokens))).all():
        return tokens
    words = [text[start:stop].lower() for start, stop in offsets.tolist()]
    n_tokens = np.bincount(token_to_word + 1, minlength=len(words) + 1)[1:]
    for token, word in zip(tokens, token_to_word.tolist(), strict=True):
        if word >= 0 and n_tokens[word] == 1:
            words[word] = token
    return words


def unread_ends(
    parts: Parts, offsets: Array, truncated: Sequence[int], *, side: str = "right"
) -> tuple[CharRange, ...]:
    """Return what lies after the last word of each truncated segment, or before its first."""
    unread, places = [], segment_spans(parts)
    for start, stop in (places[segment] for segment in truncated):
        inside = offsets[(start <= offsets[:, 0]) & (offsets[:, 1] <= stop)]
        if side == "right":
            unread.append((int(inside[:, 1].max(initial=start)), stop))
        else:
            unread.append((start, int(inside[:, 0].min(initial=stop))))
    return tuple(unread)


def token_spans(token_to_word: Array, spans: Array) -> Array:
    """Turn spans of words into spans of the given tokens, whose words are in order."""
    has_word = token_to_word >= 0
    if has_word.all():
        return np.searchsorted(token_to_word, spans)
    positions = np.append(np.flatnonzero(has_word), len(token_to_word))
    first, after = np.searchsorted(token_to_word[has_word], spans).T
    stops = np.where(first < after, positions[after - 1] + 1, positions[first])
    return np.column_stack([positions[first], stops])


DocumentReader = Callable[[list[Parts]], list[Document[Any]]]


def read_after_removal(
    documents: list[Parts], finder: TermFinder, tokenize: DocumentReader
) -> list[Document[Any]]:
    """Read the documents after a TermRemover, and give their words the original offsets."""
    all_cuts = [list(map(finder.cuts, parts)) for parts in documents]
    shortened = [tuple(map(apply_cuts, *pair)) for pair in zip(documents, all_cuts, strict=True)]
    return list(map(_in_original, documents, all_cuts, tokenize(shortened)))


def _in_original(
    parts: Parts, by_segment: list[list[Cut]], shortened: Document[Any]
) -> Document[Any]:
    if not any(by_segment):
        return shortened
    segments = segment_spans(parts)
    table = np.array(
        [
            (start + cut.start, start + cut.stop, len(cut.filler))
            for (start, _), cuts in zip(segments, by_segment, strict=True)
            for cut in cuts
        ]
    )
    spans, fillers = table[:, :2], table[:, 2]
    shifts = np.cumsum(np.r_[0, spans[:, 1] - spans[:, 0] - fillers])
    places = spans[:, 0] - shifts[:-1]  # where each cut stands in what is left

    def place(ranges: Array) -> Array:
        # A range that starts at a cut lies after it, and one that stops there lies before it.
        starts = ranges[:, 0] + shifts[np.searchsorted(places + fillers, ranges[:, 0], "right")]
        stops = ranges[:, 1] + shifts[np.searchsorted(places, ranges[:, 1])]
        return np.column_stack([starts, np.maximum(starts, stops)])

    offsets = place(shortened.offsets)
    unread = tuple(map(tuple, place(np.array(shortened.unread, np.int64).reshape(-1, 2)).tolist()))
    removed = _gaps_around(spans, offsets, np.array(segments))
    placed = shortened._replace(parts=parts, text=join_segments(parts), offsets=offsets)
    return placed._replace(unread=unread, removed=removed, after_removal=shortened)


def _gaps_around(spans: Array, offsets: Array, segments: Array) -> tuple[CharRange, ...]:
    """Widen each span on both sides, up to the nearest word or the end of its segment."""
    lows = np.sort(np.r_[offsets[:, 1], segments[:, 0]])
    highs = np.sort(np.r_[offsets[:, 0], segments[:, 1]])
    starts = lows[np.searchsorted(lows, spans[:, 0], "right") - 1]
    stops = highs[np.searchsorted(highs, spans[:, 1])]
    return tuple(dict.fromkeys(zip(starts.tolist(), stops.tolist(), strict=True)))


def edited_inputs(documents: Sequence[Document[Any]]) -> Inputs:
    """Return the texts with a space in the place of each run of excluded words."""
    return _as_inputs(documents, [document.edited_parts() for document in documents])


def shortened_inputs(documents: Sequence[Document[Any]]) -> Inputs:
    """Return the texts with their excluded words deleted, as a person would edit them."""
    shortened = [tuple(map(apply_cuts, one.parts, one.deletion_cuts())) for one in documents]
    return _as_inputs(documents, shortened)


def _as_inputs(documents: Sequence[Document[Any]], parts: list[Parts]) -> Inputs:
    rows = np.array([document.row for document in documents], np.int64)
    return Inputs(parts, documents[0].container if documents else Container(), rows)
