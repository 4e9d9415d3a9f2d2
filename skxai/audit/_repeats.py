"""Exact and near duplicates among many documents, in time that grows with their number.

Two documents are exact duplicates if they differ only in case, punctuation and spaces. They are
near duplicates if they share most of their word bigrams, in each segment. A bigram is weighted by
its inverse document frequency, so a common footer or a stock phrase joins nothing.

Weighted MinHash with banding proposes the pairs (Broder, 1997), and each pair is then measured.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skxai._text import Parts, Tokenizer
from skxai._utils import Array, deduplicate
from skxai.audit._thresholds import NEAR_DUPLICATE, NEAR_DUPLICATE_BY_ONE_WORD

_N_BANDS, _BAND_SIZE = 30, 3  # a pair at the threshold shares a band with a chance of over 99%
_WINDOW = 3  # within a bucket, a document is compared with this many others
_PRIOR_DOCUMENTS = 20  # added to the count, so that no weight is 0 among a few documents
_TELLING_DOCUMENTS = 1000  # among far fewer, even a stock phrase is rare, so rarity counts less
_BIGRAMS_AT_ONCE = 2_000_000


class Overlap(NamedTuple):
    """The test documents that repeat a training document."""

    test_rows: Array
    rows: Array  # a training document for each
    is_exact: Array

    def describe(self, n_documents: int) -> str:
        """Say how many test texts were seen in training."""
        n_seen, n_near = len(self.rows), int(np.sum(~self.is_exact))
        if not n_seen:
            return "No test text is a training text, or a near duplicate of one."
        near = f": {n_seen - n_near:,} exactly and {n_near:,} nearly" if n_near else ""
        verb = "was" if n_seen == 1 else "were"
        share = f"{n_seen:,} of {n_documents:,} test texts ({n_seen / n_documents:.1%})"
        return f"{share} {verb} seen in training{near}."


class Repeats:
    """The duplicates among some documents.

    `exact` and `groups` have a number for each document. Exact duplicates share the first, and all
    that a chain of near duplicates connects share the second.
    """

    def __init__(self, documents: Sequence[Parts]) -> None:
        keys, exact = deduplicate([tuple(map(_spelling, parts)) for parts in documents])
        self.exact = np.array(exact, np.int64)
        distinct = [documents[row] for row in np.unique(self.exact, return_index=True)[1].tolist()]
        segments = [_weighted_bigrams(texts) for texts in zip(*distinct, strict=True)]
        first, second = _candidates(sparse.hstack(segments, format="csr"))
        shares = np.min([_similarities(bigrams, first, second) for bigrams in segments], axis=0)
        is_near = shares > 0
        edges = shares[is_near], (first[is_near], second[is_near])
        graph = sparse.csr_matrix(edges, (len(keys), len(keys)))
        self.similarities = graph + graph.T  # between the numbers in `exact`
        self.groups = connected_components(graph, directed=False)[1][self.exact]


def find_overlap(test: Sequence[Parts], training: Sequence[Parts]) -> Overlap:
    """Pair each test document that repeats a training document with the most similar one."""
    repeats = Repeats([*training, *test])
    # The training documents come first, and so have the lowest numbers.
    rows = np.unique(repeats.exact[: len(training)], return_index=True)[1]
    numbers = repeats.exact[len(training) :]
    near, is_exact = repeats.similarities[numbers][:, : len(rows)], numbers < len(rows)
    numbers = np.where(is_exact, numbers, np.ravel(near.argmax(axis=1)))
    is_seen = is_exact | (near.getnnz(axis=1) > 0)
    return Overlap(np.flatnonzero(is_seen), rows[numbers[is_seen]], is_exact[is_seen])


def _words(text: str) -> list[str]:
    text = unicodedata.normalize("NFKC", text).casefold().replace("'", "").replace("’", "")
    return Tokenizer().split(text) or [text.strip()]


def _spelling(text: str) -> str:
    return "".join(_words(text))


def _weighted_bigrams(texts: Sequence[str]) -> sparse.csr_matrix:
    """Return the weights of each text's bigrams, up to 1. Its start and its end count as words."""
    word_to_code: dict[str | None, int] = defaultdict(count().__next__)
    code_of = word_to_code.__getitem__
    codes = [np.fromiter(map(code_of, [None, *_words(text)]), np.int64) for text in texts]
    firsts = np.concatenate(codes)
    _, columns = np.unique(firsts * len(word_to_code) + np.roll(firsts, -1), return_inverse=True)
    bounds = np.cumsum([0, *map(len, codes)])
    bigrams = sparse.csr_matrix((np.ones(len(columns), np.float32), columns, bounds))
    bigrams.sum_duplicates()
    # What only a pair has is as rare as what only one of them has.
    n_holders = np.maximum(np.bincount(bigrams.indices), 2)
    idf = np.log((len(texts) + _PRIOR_DOCUMENTS) / n_holders)
    bigrams.data[:] = idf[bigrams.indices] / np.log((len(texts) + _TELLING_DOCUMENTS) / 2)
    return bigrams


def _band_keys(bigrams: sparse.csr_matrix) -> Iterator[Array]:
    """Yield a hash of each document for each band. A bigram wins by its weight."""
    random, weights = np.random.default_rng(0), np.zeros(bigrams.shape[1], np.float32)
    weights[bigrams.indices] = bigrams.data
    for _ in range(_N_BANDS):
        keys = np.zeros(bigrams.shape[0], np.uint64)
        for _ in range(_BAND_SIZE):
            draws = random.standard_exponential(len(weights), np.float32) / weights
            least = np.minimum.reduceat(draws.take(bigrams.indices), bigrams.indptr[:-1])
            keys = keys * np.uint64(1_000_003) + least.view(np.uint32)
        yield keys


def _candidates(bigrams: sparse.csr_matrix) -> tuple[Array, Array]:
    """Return the pairs that share a band. Another band orders a bucket, in case it is large."""
    bands, n_documents, pairs = list(_band_keys(bigrams)), bigrams.shape[0], []
    for keys, ties in zip(bands, [*bands[1:], bands[0]], strict=True):
        order = np.lexsort([ties, keys])
        for step in range(1, _WINDOW + 1):
            places = np.flatnonzero(keys[order[step:]] == keys[order[:-step]])
            first, second = np.sort([order[places], order[places + step]], axis=0)
            pairs.append(first * n_documents + second)
    return np.divmod(np.unique(np.concatenate(pairs)), n_documents)


def _similarities(bigrams: sparse.csr_matrix, first: Array, second: Array) -> Array:
    """Return the share of its weight that each pair has in common, or 0 if that is too little."""
    shared, n_shared = np.zeros((2, len(first)))
    step = max(_BIGRAMS_AT_ONCE * bigrams.shape[0] // bigrams.nnz, 1)
    for start in range(0, len(first), step):
        some = slice(start, start + step)
        both = bigrams[first[some]].minimum(bigrams[second[some]])
        shared[some], n_shared[some] = np.ravel(both.sum(axis=1)), both.getnnz(axis=1)
    sizes = bigrams.getnnz(axis=1)
    n_different = np.maximum(sizes[first], sizes[second]) - n_shared
    # A difference has the full weight, however common its words are.
    shares = shared / (shared + n_different)
    least = np.where(n_different <= 2, NEAR_DUPLICATE_BY_ONE_WORD, NEAR_DUPLICATE)
    return np.where(shares.round(4) >= least, shares, 0)
