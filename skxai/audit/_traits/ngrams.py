"""The words and phrases that recur, each with the group of documents that it goes with."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skxai._utils import Array
from skxai.audit._statistics import association
from skxai.audit._thresholds import COMMON_SHARE, COVERED_BY_LONGER, LEAST_Z
from skxai.audit._traits.words import WordIndex

_COUNTED_WORDS = 12  # all n-grams up to this size are counted
_MOST_WORDS = 200  # an n-gram of the largest counted size is extended word by word, up to this


class Ngram(NamedTuple):
    """A word or phrase, by the positions of its first word."""

    positions: Array
    size: int


class _Level(NamedTuple):
    """All recurring n-grams of one size."""

    positions: Array  # sorted by n-gram, and then in the order of the texts
    bounds: Array  # where each n-gram starts among them and, last, their number
    documents: sparse.csr_matrix  # (n_ngrams, n_documents); which ones hold it

    @property
    def n_documents(self) -> Array:
        return np.diff(self.documents.indptr)


def associated_ngrams(
    index: WordIndex, members: list[Array], min_documents: int
) -> Iterator[Ngram]:
    """Yield the n-grams of each group in turn, first those that go with it most closely.

    `members` marks the groups of each document for each model, with shape (n_documents, n_groups).
    An n-gram stays within one segment and one sentence.
    """
    levels, tables, by_model = [], [], np.hstack(members) & index.is_original[:, None]
    for size, (level, is_whole) in enumerate(_count_levels(index, min_documents), 1):
        ngrams = np.flatnonzero(is_whole)
        groups, z = _closest_groups(level.documents[ngrams], by_model, index.n_distinct)
        groups %= members[0].shape[1]
        # What most groups have may still single out the one that lacks it.
        is_widespread = level.n_documents[ngrams] >= COMMON_SHARE * index.n_distinct
        z[is_widespread] = np.maximum(z[is_widespread], LEAST_Z)
        levels.append(level._replace(documents=None))
        tables.append((np.full(len(ngrams), size), ngrams, groups, z))
    if not tables:
        return
    sizes, ngrams, groups, z = map(np.concatenate, zip(*tables, strict=True))
    by_group = np.lexsort([-z, groups])
    ranks = np.empty(len(z), np.int64)
    ranks[by_group] = np.arange(len(z)) - np.searchsorted(groups[by_group], groups[by_group])
    for entry in np.lexsort([-z, ranks]):
        if z[entry] > 0:
            level, ngram, size = levels[sizes[entry] - 1], ngrams[entry], int(sizes[entry])
            positions = level.positions[level.bounds[ngram] : level.bounds[ngram + 1]]
            if size == _COUNTED_WORDS:
                positions, size = _grow(index, positions, size)
            yield Ngram(positions, size)


def _count_levels(index: WordIndex, min_documents: int) -> Iterator[tuple[_Level, Array]]:
    """Yield the n-grams of each size, and mark those that no longer n-gram replaces."""
    keys = index.codes * index.n_segments + index.text_at % index.n_segments
    level = _recurring(index, np.arange(len(index.codes)), keys, min_documents)
    for size in range(1, _COUNTED_WORDS + 1):
        if not len(level.positions):
            return
        ngram_at = np.full(len(index.codes) + 1, -1)
        ngram_at[level.positions] = np.repeat(
            np.arange(len(level.bounds) - 1), np.diff(level.bounds)
        )
        # A longer n-gram can recur only if both its start and its end do.
        starts = np.flatnonzero((ngram_at[:-1] >= 0) & (ngram_at[1:] >= 0))
        starts = starts[~index.starts_phrase[starts + 1]]
        keys = ngram_at[starts] * len(index.vocabulary) + index.codes[starts + size]
        longer = _recurring(index, starts, keys, min_documents)

        is_whole = np.ones(len(level.bounds) - 1, bool)
        firsts = longer.positions[longer.bounds[:-1]]
        # Keep the start of a long passage, which will be extended later.
        for shift in (1,) if size == _COUNTED_WORDS else (0, 1):
            parts = ngram_at[firsts + shift]
            is_covered = longer.n_documents >= COVERED_BY_LONGER * level.n_documents[parts]
            is_whole[parts[is_covered]] = False
        yield level, is_whole
        level = longer


def _recurring(index: WordIndex, positions: Array, keys: Array, min_documents: int) -> _Level:
    """Group positions by their keys, and keep the groups that are in enough documents."""
    order = np.argsort(keys, kind="stable")
    positions, rows = positions[order], index.rows_at(positions[order])
    is_new_key = np.diff(keys[order], prepend=-1) != 0
    ngrams = np.cumsum(is_new_key) - 1
    counts = (is_new_key | (np.diff(rows, prepend=-1) != 0)) & index.is_original[rows]
    n_documents = np.bincount(ngrams[counts], minlength=is_new_key.sum())
    is_kept = n_documents >= min_documents
    stays = is_kept[ngrams]
    columns, ends = rows[counts & stays], np.r_[0, np.cumsum(n_documents[is_kept])]
    shape = len(ends) - 1, index.n_documents
    documents = sparse.csr_matrix((np.ones(len(columns)), columns, ends), shape)
    bounds = np.r_[np.flatnonzero(is_new_key[stays]), stays.sum()]
    return _Level(positions[stays], bounds, documents)


def _closest_groups(
    documents: sparse.csr_matrix, members: Array, n_documents: int
) -> tuple[Array, Array]:
    """Return the group that each n-gram goes with most closely, and its z-score there."""
    if not documents.shape[0]:
        return np.zeros(0, np.int64), np.zeros(0)
    counts = (documents @ sparse.csr_matrix(members, dtype=float)).tocoo()
    n_holders, n_members = np.diff(documents.indptr)[counts.row], members.sum(axis=0)[counts.col]
    counts.data = association(counts.data, n_holders, n_members, n_documents)
    scores = counts.tocsr()
    return np.asarray(scores.argmax(axis=1)).ravel(), scores.max(axis=1).toarray().ravel()


def _grow(index: WordIndex, positions: Array, size: int) -> tuple[Array, int]:
    """Extend an n-gram for as long as its next word is nearly always the same."""
    fewest = COVERED_BY_LONGER * len(positions)
    while size < _MOST_WORDS:
        following = index.following(positions, size)
        codes, counts = np.unique(following, return_counts=True)
        if counts.max() < fewest or codes[counts.argmax()] < 0:
            break
        positions, size = positions[following == codes[counts.argmax()]], size + 1
    return positions, size
