"""Votes of the K nearest vectors, for every K from one neighbour search."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from skxai._utils import Array


def accuracy_for_each_k(known: Any, labels: Array, asked: Any, truth: Array, max_k: int) -> Array:
    """Return the accuracy of KNeighborsClassifier for K = 1, 2, and so on."""
    max_k = min(max_k, len(labels))
    knn = KNeighborsClassifier(metric="cosine").fit(known, labels)
    distances, neighbours = knn.kneighbors(asked, min(max_k + 1, len(labels)))
    predictions = _running_winners(labels[neighbours[:, :max_k]])

    # Where the Kth neighbour ties with the next, only the classifier knows which one it takes.
    is_open = _open_ties(distances, labels[neighbours])
    twins = _first_twins(asked, np.flatnonzero(is_open.any(axis=1)))
    for k in np.flatnonzero(is_open.any(axis=0)).tolist():
        distinct, inverse = np.unique(twins[is_open[:, k]], return_inverse=True)
        settled = knn.set_params(n_neighbors=k + 1).predict(asked[distinct])
        predictions[is_open[:, k], k] = settled[inverse]
    return (predictions == truth[:, None]).mean(axis=0)


def f1_for_each_k(known: Any, labels: Array, asked: Any, truth: Array, max_k: int) -> Array:
    """Return the micro-averaged F1 score of a majority vote on each label, for each K."""
    max_k = min(max_k, len(labels))
    search = NearestNeighbors(metric="cosine").fit(known)
    neighbours = search.kneighbors(asked, max_k, return_distance=False)
    votes, scores = np.zeros(truth.shape, np.int32), np.zeros(max_k)
    for k in range(max_k):
        votes += labels[neighbours[:, k]]
        given = 2 * votes > k + 1
        scores[k] = 2 * (given & truth).sum() / max(given.sum() + truth.sum(), 1)
    return scores


def _running_winners(neighbour_labels: Array) -> Array:
    """Return the commonest of each row's first K labels, and on a tie the smallest."""
    winners = np.empty_like(neighbour_labels)
    winner, most = neighbour_labels[:, 0], np.zeros(len(neighbour_labels), np.int64)
    for k, label in enumerate(neighbour_labels.T):
        # Only the label that has just gained a vote can take the lead.
        votes = (neighbour_labels[:, : k + 1] == label[:, None]).sum(axis=1)
        leads = (votes > most) | ((votes == most) & (label < winner))
        winner, most = np.where(leads, label, winner), np.maximum(votes, most)
        winners[:, k] = winner
    return winners


def _open_ties(distances: Array, neighbour_labels: Array) -> Array:
    """Mark each K within a run of equal distances whose classes differ, or whose end is unseen."""
    tied = np.diff(distances, axis=1) == 0
    is_open = tied & (np.diff(neighbour_labels, axis=1) != 0)
    is_open[:, -1:] = tied[:, -1:]
    for k in range(1, tied.shape[1]):
        is_open[:, k] |= tied[:, k] & is_open[:, k - 1]
    for k in reversed(range(tied.shape[1] - 1)):
        is_open[:, k] |= tied[:, k] & is_open[:, k + 1]
    return is_open


def _first_twins(vectors: Any, rows: Array) -> Array:
    """Map each of `rows` to the first of them with the same vector, so that it is asked once."""
    twins = np.arange(vectors.shape[0])
    seen: dict[tuple[bytes, bytes], int] = {}
    chosen = sparse.csr_matrix(vectors[rows])
    for row, start, stop in zip(rows, chosen.indptr[:-1], chosen.indptr[1:], strict=True):
        key = chosen.indices[start:stop].tobytes(), chosen.data[start:stop].tobytes()
        twins[row] = seen.setdefault(key, row)
    return twins
