"""Deleting words in the order of their scores, and measuring the model's response."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Deletions, Document, Predictions, masked_documents
from skxai._explainers import protocol
from skxai._explanation import Explanation
from skxai._saved import Versioned, public
from skxai._tasks import Task
from skxai._text import as_pandas
from skxai._utils import Array, check_choice, check_count, n_rows, rereadable
from skxai.metrics._explained import Explained, ranking_of


@public("skxai.metrics")
@dataclass(frozen=True, eq=False)
class DeletionCurve(Versioned):
    """What :func:`deletion_curve` returns. Entry k of a curve is after k deletions.

    Attributes
    ----------
    accuracy : ndarray of shape (max_words + 1,), or None
        The share of documents whose prediction equals `y`. For a multi-label model, only the
        explained label counts. None for a regressor.
    change : ndarray of shape (max_words + 1,)
        The mean of the target's output, minus that mean before any deletion. For a
        counterfactual that has to rise, a rise counts as a fall.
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
    _has_labels: bool = field(default=True, repr=False, compare=False)  # whether `y` was given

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
    y : array-like of length n_documents, or None, default=None
        The labels that accuracy is measured against. None takes the explanations' targets or, for
        a multi-label model, its predictions for the whole texts.
    max_words : int, default=50
        The maximum number of words to delete.
    order : {"descending", "ascending"}, default="descending"
        Whether the highest or the lowest scores go first.
    X : DataFrame, Series, list of records or None, default=None
        Only for a model that needs more than a list of the texts: the rows that were explained.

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
    return delete_words(Explained.of(estimator, explanations, X), max_words, order, y)[0]


def delete_words(
    explained: Explained, max_words: int, order: str = "descending", y: Any = None
) -> tuple[DeletionCurve, Array]:
    """Return the curve, and each document's contribution to its score."""
    task, targets = explained.adapter.task, explained.targets
    expected = _expected_decisions(task, targets, y)
    outputs = np.zeros((len(targets), max_words + 1))
    decisions = np.zeros(outputs.shape)
    sign = 1 if order == "descending" else -1
    for rows, adapter, documents in explained.batches(max_words + 1):
        orders = [ranking_of(sign * why.scores)[:max_words] for why in explained.explanations[rows]]
        predictions = _after_deletions(adapter, documents, orders, max_words)
        outputs[rows] = predictions.outputs[np.arange(len(documents)), :, targets[rows]]
        decisions[rows] = adapter.task.decisions_about(predictions.decisions, targets[rows])

    changes = (outputs - outputs[:, :1]) * explained.signs[:, None] + 0.0  # never -0
    name = explained.adapter.scale(explained.adapter.responses[0]).value
    judged = explained.has_target
    if task.has_classes:
        hits = (decisions == (decisions[:, :1] if expected is None else expected[:, None])) * 1.0
        accuracy, falls = hits[judged].mean(axis=0), hits[:, :1] - hits[:, 1:]
    else:
        accuracy, falls = None, -changes[:, 1:]
    curve = DeletionCurve(accuracy, changes[judged].mean(axis=0), name, y is not None)
    return curve, np.where(judged, falls.mean(axis=1), np.nan)


def _after_deletions(
    adapter: Adapter, documents: list[Document], orders: list[Array], n_steps: int
) -> Predictions:
    """Return the predictions after each step, with (n_documents, n_steps + 1) as first axes."""
    requests = list(map(Deletions, documents, orders, repeat(n_steps)))
    response, shape = adapter.responses[0], (len(documents), n_steps + 1)
    outputs = np.vstack(list(adapter.masked_outputs(requests, response)))
    decisions = adapter.decide(masked_documents(requests), outputs, response)
    return Predictions(outputs.reshape(*shape, -1), decisions.reshape(shape + decisions.shape[1:]))


def _expected_decisions(task: Task, targets: Array, y: Any) -> Array | None:
    """Return each document's correct decision, or None if that is the one before any deletion."""
    if y is None or not task.has_classes:
        return None if task.labels_are_independent else targets
    y = as_pandas(y)
    n_labels = n_rows(y)
    if n_labels != len(targets):
        raise ValueError(
            f"y must hold one label for each of the {len(targets)} explanations, but has "
            f"{n_labels}."
        )
    return task.decisions_about(task.encode(y, "y"), targets)


@public("skxai.metrics")
@dataclass(frozen=True)
class DeletionScorer(Versioned):
    """The scorer that :func:`make_deletion_scorer` returns.

    Parameters
    ----------
    max_words : int
        The maximum number of words to delete.

    Examples
    --------
    >>> from skxai.metrics import make_deletion_scorer
    >>> make_deletion_scorer(max_words=10)
    DeletionScorer(max_words=10)
    """

    max_words: int

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float:
        """Explain the predictions for `X` and delete their words; `y` is not used."""
        protocol.check_explainer(estimator)
        X = rereadable(X)
        model, explanations = protocol.model_of(estimator), estimator.explain(X)
        curve = deletion_curve(model, explanations, max_words=self.max_words, X=X)
        return curve.score


def make_deletion_scorer(*, max_words: int = 50) -> DeletionScorer:
    """Make a scikit-learn scorer of how soon deleting the top words changes the predictions.

    The score is the share of predictions that have changed, averaged over 1 to `max_words`
    deletions. For a regressor it is the mean fall of the output. It needs no labels.

    Parameters
    ----------
    max_words : int, default=50
        The maximum number of words to delete. Keep it well below the length of the documents.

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
