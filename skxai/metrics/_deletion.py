"""Deleting words in the order of their scores, and watching the model."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Inputs, adapt
from skxai._explanation import Explanation, Explanations
from skxai._utils import Array, check_choice, check_count, public

_DOCUMENTS_AT_ONCE = 256


@public("skxai.metrics")
@dataclass(frozen=True, eq=False)
class DeletionCurve:
    """What :func:`deletion_curve` returns. Entry k of a curve is after k deletions.

    Attributes
    ----------
    accuracy : ndarray of shape (max_words + 1,), or None
        The share of documents whose prediction equals `y`. None for a regressor.
    change : ndarray of shape (max_words + 1,)
        The mean of the target's output, minus that mean before any deletion.
    output : str
        Which output that is: the probability if the model has one.

    Examples
    --------
    >>> from skxai import EIExplainer, FunctionTextModel
    >>> from skxai.metrics import deletion_curve
    >>> model = FunctionTextModel(lambda texts: [text.count("good") for text in texts])
    >>> explanations = EIExplainer(model).fit([""]).explain(["a good, good film"])
    >>> deletion_curve(model, explanations, max_words=3)
    DeletionCurve(accuracy=None, change=array([ 0., -1., -2., -2.]), output='prediction')
    """

    accuracy: Array | None
    change: Array
    output: str

    @property
    def score(self) -> float:
        """The mean fall of the accuracy or, for a regressor, of the output, over all deletions."""
        fall = -self.change if self.accuracy is None else self.accuracy[0] - self.accuracy
        return float(fall[1:].mean())


def deletion_curve(
    estimator: Any,
    explanations: Iterable[Explanation],
    *,
    y: Any = None,
    max_words: int = 50,
    order: str = "descending",
    X: Any = None,
) -> DeletionCurve:
    """Rank each document's words once by their scores, and exclude more and more of them.

    If the scores are faithful, deleting the highest first soon changes the prediction. A document
    that runs out of words stays empty. Equal scores are taken from left to right.

    Parameters
    ----------
    estimator : estimator
        The fitted model that was explained.
    explanations : iterable of Explanation, of length n_documents
        What an explainer's ``explain`` returned for that model.
    y : array-like of shape (n_documents,) or None, default=None
        The labels that accuracy is measured against. None takes the explanations' targets.
    max_words : int, default=50
        The most words to delete.
    order : {"descending", "ascending"}, default="descending"
        Whether the highest or the lowest scores go first.
    X : DataFrame or None, default=None
        Only for a model that reads a DataFrame: the rows that were explained.

    Returns
    -------
    DeletionCurve
        ``accuracy`` and ``change`` after 0 to `max_words` deletions.

    Examples
    --------
    >>> from skxai import LRPExplainer
    >>> from skxai.metrics import deletion_curve
    >>> from skxai.models import make_svm
    >>> svm = make_svm().fit(["good film", "bad film"], ["pos", "neg"])
    >>> explanations = LRPExplainer(svm).fit([""]).explain(["good good bad"])
    >>> deletion_curve(svm, explanations, max_words=2).accuracy[[0, 2]]
    array([1., 0.])
    """
    check_count("max_words", max_words)
    check_choice("order", order, ["descending", "ascending"])
    explanations = Explanations(explanations)
    if not explanations:
        raise ValueError("There are no explanations. A deletion curve needs at least one.")
    adapter = adapt(estimator)
    texts = [why.text for why in explanations]
    inputs = adapter.check(texts if X is None else X)
    if inputs.texts != texts:
        raise ValueError("X must hold the documents that were explained, in the same order.")

    if adapter.classes is None:
        targets = labels = np.zeros(len(texts), np.int64)
    else:
        targets = adapter.columns_of([why.target for why in explanations], "An explanation")
        labels = targets if y is None else _label_columns(adapter, y, len(texts))

    outputs, hits = np.zeros((2, max_words + 1))
    for start in range(0, len(texts), _DOCUMENTS_AT_ONCE):
        rows = slice(start, start + _DOCUMENTS_AT_ONCE)
        values, predictions = _delete(adapter, inputs[rows], explanations[rows], max_words, order)
        outputs += values[np.arange(len(values)), :, targets[rows]].sum(axis=0)
        hits += (predictions == labels[rows, None]).sum(axis=0)
    return DeletionCurve(
        accuracy=None if adapter.classes is None else hits / len(texts),
        change=(outputs - outputs[0]) / len(texts),
        output=adapter.output_name(adapter.responses[0]),
    )


def _delete(
    adapter: Adapter, inputs: Inputs, explanations: Explanations, max_words: int, order: str
) -> tuple[Array, Array]:
    """Return outputs (n_documents, max_words + 1, n_outputs) and predicted columns."""
    documents, orders = adapter.read(inputs), []
    for document, why in zip(documents, explanations, strict=True):
        if not np.array_equal(document.offsets, why.offsets):
            raise ValueError(
                f"The model reads other words in {why.text!r:.40} than the explanation has. Pass "
                "the model that was explained."
            )
        ranking = np.argsort(-why.scores if order == "descending" else why.scores, kind="stable")
        orders.append(ranking[:max_words])
    return adapter.deletion_outputs(documents, orders, max_words)


def _label_columns(adapter: Adapter, y: Any, n_documents: int) -> Array:
    if np.shape(y) != (n_documents,):
        raise ValueError(
            f"y must hold one label for each of the {n_documents} explanations, but has shape "
            f"{np.shape(y)}."
        )
    return adapter.columns_of(y, "y")


@public("skxai.metrics")
@dataclass(frozen=True)
class DeletionScorer:
    """The scorer that :func:`make_deletion_scorer` returns.

    Examples
    --------
    >>> from skxai.metrics import make_deletion_scorer
    >>> make_deletion_scorer(max_words=10)
    DeletionScorer(max_words=10)
    """

    max_words: int

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        """Explain the predictions for `X` and delete their words; `y` is not used."""
        if not hasattr(estimator, "explain"):
            raise TypeError(
                f"The deletion scorer needs an explainer, but got a {type(estimator).__name__}. "
                "Search over the explainer alone."
            )
        table = X if hasattr(X, "columns") else None
        explanations = estimator.explain(X)
        curve = deletion_curve(
            estimator.estimator_, explanations, max_words=self.max_words, X=table
        )
        return curve.score


def make_deletion_scorer(*, max_words: int = 50) -> DeletionScorer:
    """Make a scikit-learn scorer of how soon deleting the top words changes the predictions.

    The score is the share of predictions that have changed, averaged over 1 to `max_words`
    deletions. For a regressor it is the mean fall of the output. It needs no labels.

    Parameters
    ----------
    max_words : int, default=50
        The most words to delete. Keep it well below the length of the documents.

    Returns
    -------
    DeletionScorer
        ``scorer(explainer, X)``; greater is better.

    Examples
    --------
    >>> from skxai import EIExplainer, FunctionTextModel
    >>> from skxai.metrics import make_deletion_scorer
    >>> model = FunctionTextModel(lambda texts: [text.count("good") for text in texts])
    >>> make_deletion_scorer(max_words=2)(EIExplainer(model).fit([""]), ["a good, good film"])
    1.5
    """
    check_count("max_words", max_words)
    return DeletionScorer(max_words)
