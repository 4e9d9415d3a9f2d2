"""Whether an explanation depends on what the model has learned."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.utils import check_random_state

from skxai._adapters import Weights, inspect_model
from skxai._explainers import protocol
from skxai._explanation import Explanation
from skxai._utils import Array, rereadable
from skxai.metrics._explained import check_explanations, summarise


def sanity_check(explainer: Any, X: Any, *, random_state: Any = None, average: bool = True) -> Any:
    """Measure how much the scores change when the model's weights are random. Higher is better.

    A copy of the model gets random weights of the same mean and spread, and the same classes are
    explained again. Word vectors and vectorizers stay. The figure is 1 minus the size of the rank
    correlation of the two sets of scores: 0 means that the explanation ignores what the model has
    learned. A high figure shows only that the explanation depends on the weights.

    Parameters
    ----------
    explainer : explainer
        A fitted one, whose model is a neural network, or ends in a linear model or naive Bayes.
    X : iterable of str, of length n_documents
        Raw texts, tuples of texts, or the DataFrame that the model reads.
    random_state : int, RandomState instance or None, default=None
        Seeds the weights.
    average : bool, default=True
        Whether to return the mean over the documents. Those of under three words are NaN, and
        do not count.

    Returns
    -------
    float or ndarray of shape (n_documents,)

    Examples
    --------
    >>> from skxai import BaselineExplainer
    >>> from skxai.metrics import sanity_check
    >>> from skxai.models import make_svm
    >>> X, y = ["a good film", "a bad film"], ["pos", "neg"]
    >>> sanity_check(BaselineExplainer(make_svm()).fit(X, y), X)
    0.0
    """
    protocol.check_explainer(explainer)
    X = rereadable(X)
    explanations = check_explanations(explainer.explain(X))
    model = randomized(protocol.model_of(explainer), random_state)
    if model is None:
        raise ValueError(
            "The model has no weights that could be drawn at random. The sanity check needs a "
            "neural network, or a model that ends in a linear one or naive Bayes."
        )
    values = change_with(model, explainer, X, explanations)
    if np.isnan(values).all():
        raise ValueError("The sanity check needs a document of at least three words.")
    return summarise(values, average)


def randomized(estimator: Any, random_state: Any) -> Any:
    """Return a copy of a model with random weights, or None if it has none."""
    adapter = inspect_model(estimator)
    if not isinstance(adapter, Weights) or not adapter.has_weights():
        return None
    randomised = copy.deepcopy(adapter.model)
    copy_adapter = inspect_model(randomised)
    assert isinstance(copy_adapter, Weights)
    copy_adapter.randomize(check_random_state(random_state))
    return randomised


def change_with(model: Any, explainer: Any, X: Any, before: Sequence[Explanation]) -> Array:
    """Explain the same targets on another model, and return how much each document changes."""
    targets = (
        [why.target for why in before] if any(why.target is not None for why in before) else None
    )
    with warnings.catch_warnings():
        # Random weights often saturate a probability, which need not concern the user.
        warnings.filterwarnings("ignore", "Some explanations are blank")
        after = protocol.explain_each(protocol.on_model(explainer, model, X), X, target=targets)
    changes = [_change(old.scores, new.scores) for old, new in zip(before, after, strict=True)]
    # A document in which the model found no span has no scores to compare.
    return np.where([bool(targets) and why.target is None for why in before], np.nan, changes)


def _change(first: Array, second: Array) -> float:
    if len(first) < 3:  # any two rankings of two words correlate fully
        return np.nan
    ranks = np.array([rankdata(first), rankdata(second)])
    if (ranks[0] == ranks[1]).all():
        return 0.0
    return 1 - abs(np.corrcoef(ranks)[0, 1]) if np.ptp(ranks, axis=1).all() else 1.0
