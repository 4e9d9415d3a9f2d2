"""The explanatory power index of Arras et al."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.model_selection import ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils import check_X_y
from sklearn.utils.multiclass import type_of_target

from skxai._utils import Array, check_count, draw_seed, public


@public("skxai.metrics")
@dataclass(frozen=True, eq=False)
class EPIResult:
    """What :func:`explanatory_power_index` returns.

    Attributes
    ----------
    score, std : float
        The best mean accuracy over the splits, and its standard deviation.
    k : int
        The number of neighbours that gave it.
    curve, curve_std : ndarray of shape (max_k,)
        The same for each number of neighbours, from 1.

    Examples
    --------
    >>> from skxai.metrics import explanatory_power_index
    >>> explanatory_power_index([[1, 0], [0, 1]] * 20, [0, 1] * 20, random_state=0)
    EPIResult(score=1.0, std=0.0, k=1)
    """

    score: float
    std: float
    k: int
    curve: Array = field(repr=False)
    curve_std: Array = field(repr=False)


def explanatory_power_index(
    vectors: Any, y: Any, *, max_k: int = 30, n_splits: int = 10, random_state: Any = None
) -> EPIResult:
    """Measure how well the nearest summary vectors predict a document's true class.

    One random half of the vectors is classified by its neighbours in the other, by cosine
    distance. The index follows the model's accuracy closely, since a vector that held only the
    predicted class would score about that: read it beside the accuracy and a deletion curve.

    Parameters
    ----------
    vectors : array-like or sparse matrix of shape (n_documents, n_features)
        What an explainer's ``transform`` returns.
    y : array-like of shape (n_documents,)
        The true classes.
    max_k : int, default=30
        The most neighbours to try, if a half has that many.
    n_splits : int, default=10
        How many random halvings are averaged.
    random_state : int, RandomState instance or None, default=None
        Seeds the splits, which are those of ``ShuffleSplit(n_splits, test_size=0.5)``.

    Returns
    -------
    EPIResult
        The index as ``score``, with ``std``, ``k`` and the ``curve`` over K.

    Examples
    --------
    >>> from skxai import LRPExplainer
    >>> from skxai.datasets import make_reviews
    >>> from skxai.metrics import explanatory_power_index
    >>> from skxai.models import make_svm
    >>> reviews = make_reviews(400, random_state=0)  # generated
    >>> X, y = reviews.data, reviews.target
    >>> vectors = LRPExplainer(make_svm()).fit(X[:300], y[:300]).transform(X[300:])
    >>> explanatory_power_index(vectors, y[300:], random_state=0).curve.shape
    (30,)
    """
    check_count("max_k", max_k)
    check_count("n_splits", n_splits)
    if y is None or type_of_target(y, "y") not in ("binary", "multiclass"):
        raise ValueError(
            "The explanatory power index needs one class label a document as y. For a regressor, "
            "use deletion_curve or make_deletion_scorer."
        )
    vectors, y = check_X_y(vectors, y, accept_sparse="csr", ensure_min_samples=2)
    labels = np.unique(y, return_inverse=True)[1]
    splits = ShuffleSplit(n_splits, test_size=0.5, random_state=random_state).split(labels)
    accuracies = []
    for known, asked in splits:
        predictions = _predict_for_each_k(vectors[known], labels[known], vectors[asked], max_k)
        accuracies.append((predictions == labels[asked, None]).mean(axis=0))
    curve, curve_std = np.mean(accuracies, axis=0), np.std(accuracies, axis=0)
    best = int(curve.argmax())
    return EPIResult(float(curve[best]), float(curve_std[best]), best + 1, curve, curve_std)


def _predict_for_each_k(known: Any, labels: Array, asked: Any, max_k: int) -> Array:
    """Return KNeighborsClassifier's predictions for K = 1, 2, ..., from one neighbour search."""
    max_k = min(max_k, len(labels))
    knn = KNeighborsClassifier(metric="cosine").fit(known, labels)
    distances, neighbours = knn.kneighbors(asked, min(max_k + 1, len(labels)))
    rows = np.arange(len(neighbours))
    votes = np.zeros((len(rows), labels.max() + 1), np.int32)
    predictions = np.empty((len(rows), max_k), np.int64)
    for k in range(max_k):
        votes[rows, labels[neighbours[:, k]]] += 1
        predictions[:, k] = votes.argmax(axis=1)

    # Where the Kth neighbour ties with the next, only the classifier knows which one it takes.
    # That matters if the tied neighbours differ in class, or go on beyond those found.
    tied = np.diff(distances, axis=1) == 0
    matters = tied & (np.diff(labels[neighbours], axis=1) != 0)
    matters[:, -1:] = tied[:, -1:]
    for k in range(1, tied.shape[1]):
        matters[:, k] |= tied[:, k] & matters[:, k - 1]
    for k in reversed(range(tied.shape[1] - 1)):
        matters[:, k] |= tied[:, k] & matters[:, k + 1]
    twins = _first_twins(asked, np.flatnonzero(matters.any(axis=1)))
    for k in np.flatnonzero(matters.any(axis=0)).tolist():
        distinct, inverse = np.unique(twins[matters[:, k]], return_inverse=True)
        answers = knn.set_params(n_neighbors=k + 1).predict(asked[distinct])
        predictions[matters[:, k], k] = answers[inverse]
    return predictions


def _first_twins(vectors: Any, rows: Array) -> Array:
    """Map each of `rows` to the first of them with the same vector, so that it is asked once."""
    twins = np.arange(vectors.shape[0])
    seen: dict[tuple[bytes, bytes], int] = {}
    chosen = sparse.csr_matrix(vectors[rows])
    for row, start, stop in zip(rows, chosen.indptr[:-1], chosen.indptr[1:], strict=True):
        key = chosen.indices[start:stop].tobytes(), chosen.data[start:stop].tobytes()
        twins[row] = seen.setdefault(key, row)
    return twins


@public("skxai.metrics")
@dataclass(frozen=True)
class EPIScorer:
    """The scorer that :func:`make_epi_scorer` returns.

    Examples
    --------
    >>> from skxai.metrics import make_epi_scorer
    >>> make_epi_scorer(random_state=0)
    EPIScorer(max_k=30, n_splits=10, random_state=0)
    """

    max_k: int
    n_splits: int
    random_state: Any

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        """Transform `X` once, and return the index of the vectors."""
        if not hasattr(estimator, "transform"):
            raise TypeError(
                f"The EPI scorer needs an explainer, but got a {type(estimator).__name__} with no "
                "transform. Search over the explainer alone: the scorer brings its own neighbours."
            )
        return explanatory_power_index(estimator.transform(X), y, **vars(self)).score


def make_epi_scorer(*, max_k: int = 30, n_splits: int = 10, random_state: Any = None) -> EPIScorer:
    """Make a scikit-learn scorer of an explainer's explanatory power index.

    Parameters
    ----------
    max_k, n_splits
        As in :func:`explanatory_power_index`.
    random_state : int or None, default=None
        Seeds the splits. With None, one seed is drawn now, so that all candidates of a search
        still meet the same splits.

    Returns
    -------
    EPIScorer
        ``scorer(explainer, X, y)``; greater is better.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> from skxai import LRPExplainer
    >>> from skxai.datasets import make_reviews
    >>> from skxai.metrics import make_epi_scorer
    >>> from skxai.models import make_svm
    >>> reviews = make_reviews(400, random_state=0)  # generated
    >>> X, y = reviews.data, reviews.target
    >>> lrp = LRPExplainer(make_svm().fit(X[:200], y[:200]))
    >>> search = GridSearchCV(lrp, {"bias_factor": [0, 1]}, scoring=make_epi_scorer(), cv=2)
    >>> search.fit(X[200:], y[200:]).cv_results_["mean_test_score"].shape
    (2,)
    """
    check_count("max_k", max_k)
    check_count("n_splits", n_splits)
    return EPIScorer(max_k, n_splits, draw_seed(random_state))
