"""The explanatory power index of Arras et al."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.model_selection import ShuffleSplit
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import type_of_target

from skxai._adapters import flatten
from skxai._explainers import protocol
from skxai._saved import Versioned, public
from skxai._tasks import indicator_matrix, is_multilabel
from skxai._text import as_pandas
from skxai._utils import Array, check_count, draw_seed
from skxai.metrics._neighbours import Votes

_WORKING_MEMORY = 128  # megabytes of distances at a time
_LOWEST_CEILING = 0.8


@public("skxai.metrics")
@dataclass(frozen=True, eq=False)
class EPIResult(Versioned):
    """What :func:`explanatory_power_index` returns.

    Attributes
    ----------
    score, std : float
        The best mean accuracy over the splits, and its standard deviation. With several labels
        per document, the micro-averaged F1 score takes the place of the accuracy.
    k : int
        The number of neighbours that gave it.
    curve, curve_std : ndarray of shape (max_k,)
        The same for each number of neighbours, from 1.
    ceiling : float
        The most that any vectors could score. It is below 1 where a class is so small that a
        document may have no other member of its class in the other half.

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
    ceiling: float = field(default=1.0, repr=False)


def explanatory_power_index(
    vectors: Any, y: Any, *, max_k: int = 30, n_splits: int = 10, random_state: Any = None
) -> EPIResult:
    """Measure how well the nearest summary vectors predict a document's true class.

    One random half of the vectors is classified by its neighbours in the other, by cosine
    distance. The index follows the model's accuracy closely, since a vector that held only the
    predicted class would score about that: read it beside the accuracy and a deletion curve.

    With several labels per document, each label is given if more than half of the neighbours have
    it, and the index is the micro-averaged F1 score of those labels.

    Parameters
    ----------
    vectors : array-like or sparse matrix of shape (n_documents, n_features)
        What an explainer's ``transform`` returns.
    y : array-like of length n_documents
        The true classes; or a list of labels per document, or an indicator array or DataFrame.
    max_k : int, default=30
        The maximum number of neighbours to try, if a half has that many.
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
    y = as_pandas(y)
    y = y if y is None or hasattr(y, "shape") else list(y)
    if y is not None and is_multilabel(y):
        truth = indicator_matrix(y)[0]
    else:
        has_lists = y is not None and not hasattr(y, "columns") and np.ndim(next(iter(y), 0))
        y = [label for [label] in y] if has_lists else y
        if y is None or type_of_target(y, "y") not in ("binary", "multiclass"):
            raise ValueError(
                "The explanatory power index needs the class or the labels of each document as y. "
                "For a regressor, use deletion_curve or make_deletion_scorer."
            )
        truth = column_or_1d(y)
    result = power_index(vectors, truth, max_k=max_k, n_splits=n_splits, random_state=random_state)
    warn_of_small_classes(result)
    return result


def power_index(
    vectors: Any, truth: Array, *, max_k: int = 30, n_splits: int = 10, random_state: Any
) -> EPIResult:
    """Compute the index for one class for each document, or for an indicator matrix."""
    vectors = check_array(vectors, accept_sparse="csr", ensure_min_samples=2)
    check_consistent_length(vectors, truth)
    is_indicator = truth.ndim == 2
    labels = truth if is_indicator else np.unique(truth, return_inverse=True)[1]
    votes, curves, ceilings = Votes(vectors, labels, max_k), [], []
    for known, asked in ShuffleSplit(n_splits, test_size=0.5, random_state=random_state).split(
        labels
    ):
        with config_context(working_memory=_WORKING_MEMORY):
            curves.append(votes.scores(known, asked))
        ceilings.append(_ceiling(labels[known], labels[asked]))
    curve, curve_std = np.mean(curves, axis=0), np.std(curves, axis=0)
    best, ceiling = int(curve.argmax()), float(np.mean(ceilings))
    return EPIResult(
        float(curve[best]), float(curve_std[best]), best + 1, curve, curve_std, ceiling
    )


def _ceiling(known: Array, asked: Array) -> float:
    """Score the best answer that neighbours could give: every label that one of them has."""
    if known.ndim == 1:
        return float(np.isin(asked, known).mean())
    reachable, wanted = asked[:, known.any(axis=0)].sum(), asked.sum()
    return 2 * reachable / (reachable + wanted) if wanted else 1.0


def small_classes_caveat(result: EPIResult | None) -> str:
    """Say that an index is low because of its classes, if it is."""
    if result is None or result.ceiling >= _LOWEST_CEILING:
        return ""
    return (
        "The classes are too small for EPI: so many documents have no member of their class among "
        f"their possible neighbours that no vectors could score above {result.ceiling:.2f}. Use "
        "more documents of each class, or go by the deletion metrics."
    )


def warn_of_small_classes(result: EPIResult | None) -> None:
    """Give that caveat as a warning."""
    if caveat := small_classes_caveat(result):
        warnings.warn(caveat, stacklevel=3)


@public("skxai.metrics")
@dataclass(frozen=True)
class EPIScorer(Versioned):
    """The scorer that :func:`make_epi_scorer` returns.

    Parameters
    ----------
    max_k : int
        The maximum number of neighbours to try.
    n_splits : int
        The number of random splits into halves.
    random_state : int, RandomState instance or None
        Seeds the splits.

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
        steps = flatten(estimator)
        if not hasattr(estimator, "transform") and any(map(protocol.is_explainer, steps[:-1])):
            estimator = estimator[:-1]  # the scorer takes the place of the last step
        if not hasattr(estimator, "transform"):
            raise TypeError(
                f"The EPI scorer needs an explainer, but got a {type(estimator).__name__} with no "
                "transform. Search over the explainer alone: the scorer brings its own neighbours."
            )
        protocol.require_fixed_outputs(flatten(estimator)[-1], "the explanatory power index")
        return explanatory_power_index(estimator.transform(X), y, **vars(self)).score


def make_epi_scorer(*, max_k: int = 30, n_splits: int = 10, random_state: Any = None) -> EPIScorer:
    """Make a scikit-learn scorer of an explainer's explanatory power index.

    Parameters
    ----------
    max_k : int, default=30
        The maximum number of neighbours to try, if a half has that many.
    n_splits : int, default=10
        How many random halvings are averaged.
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
