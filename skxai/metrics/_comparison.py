"""Judging several explainers by every metric, on the same documents."""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skxai._explainers import protocol
from skxai._tasks import has_label, labelled_rows, unlabelled_note
from skxai._text import as_pandas, take_rows
from skxai._utils import Array, draw_seed, n_rows, rereadable
from skxai.metrics._epi import warn_of_small_classes
from skxai.metrics._evaluation import EvaluationSet
from skxai.metrics._trials import Comparison, run_random_trial, run_trial

if TYPE_CHECKING:
    import pandas as pd


def compare_explainers(
    explainers: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    rationales: Any = None,
    n_documents: int | None = None,
    random_state: Any = 0,
) -> "pd.DataFrame":
    """Judge explainers by every metric, each beside a random ranking on the same model.

    All explain the predicted class, or the likeliest label. Each document is tokenised once for
    each model. Use documents that the models were not trained on.

    Parameters
    ----------
    explainers : mapping of str to explainer
        Any explainers of any fitted models. Those that are not fitted are cloned and fitted on `X`.
    X : iterable of str, of length n_texts
        Raw texts, tuples of texts, or the DataFrame that the models read.
    y : array-like of length n_texts
        The true labels or values, for the accuracy and EPI. For multi-label models it is a list of
        labels per document, or an indicator array or DataFrame. For a model that gives spans or
        generates text, pass None.
    rationales : iterable of lists of (start, stop), or None, default=None
        For each document, the spans of characters that people marked as their reasons. They add
        the metrics of agreement.
    n_documents : int or None, default=None
        Judge the explanations on a random sample of this size. The accuracy and EPI always take
        all of `X`.
    random_state : int, RandomState instance or None, default=0
        Seeds the sample, the baseline, the random weights, EPI's splits and the bootstrap.

    Returns
    -------
    DataFrame of shape (n_explainers + n_models, n_figures)
        One row for each name, and one called ``"random"`` for each model. The columns are:

        - ``method``, and ``optimises_deletion``, which marks a method that has an advantage in the
          metrics of faithfulness because it searches for what they measure;
        - ``accuracy`` (for a regressor ``r2`` and ``mae``), ``epi`` with ``epi_std``, and
          ``epi_predicted_class``, the EPI of the prediction alone. A multi-label model's
          ``accuracy`` is that of whole sets of labels, and it adds ``f1_micro`` and ``f1_macro``;
        - ``deletion`` (the score of :func:`deletion_curve`, up to a fifth of a typical document or
          50 words), ``comprehensiveness``, ``sufficiency`` and ``deletion_area``;
        - ``average_precision``, ``token_f1`` and ``span_overlap``;
        - ``sanity``, on 25 of the documents, if the model has weights;
        - ``ms_per_document`` and ``n_documents``;
        - for each mean over documents, a 95% bootstrap interval, as in ``deletion_low`` and
          ``deletion_high``.

    Examples
    --------
    >>> from skxai import LRPExplainer, SensitivityExplainer
    >>> from skxai.datasets import make_reviews
    >>> from skxai.metrics import compare_explainers
    >>> from skxai.models import make_svm
    >>> reviews = make_reviews(300, random_state=0)  # generated
    >>> X, y = reviews.data, reviews.target
    >>> svm = make_svm().fit(X[50:], y[50:])
    >>> explainers = {"lrp": LRPExplainer(svm), "sensitivity": SensitivityExplainer(svm)}
    >>> compare_explainers(explainers, X[:50], y[:50])["deletion_area"].idxmax()
    'lrp'
    """
    labelled = Labelled.of(X, y, rationales)
    if labelled.note:
        warnings.warn(labelled.note, stacklevel=2)
    comparisons = compare(explainers, *labelled[:3], n_documents, random_state)
    for comparison in comparisons:
        warn_of_small_classes(comparison.trials[-1].epi)
    table = as_table(comparisons)
    return table.loc[[*explainers, *table.index.difference(list(explainers), sort=False)]]


class Labelled(NamedTuple):
    """The documents that have a label."""

    X: Any
    y: Any
    rationales: Any
    rows: Array  # their positions in the user's `X`
    note: str  # on those that were left out

    @classmethod
    def of(cls, X: Any, y: Any, rationales: Any) -> "Labelled":
        """Leave out the others. Malformed arguments pass, for `compare` to refuse."""
        X, rationales = rereadable(X), rereadable(rationales)
        y = as_pandas(y)
        n_documents = n_rows(y)
        if not n_documents or has_label(y).all() or len(X) != n_documents:
            return cls(X, y, rationales, np.arange(n_documents), "")
        rows, y = labelled_rows(y, n_documents)
        if rationales is not None and len(rationales) == n_documents:
            rationales = take_rows(list(rationales), rows)
        X = take_rows(list(X) if isinstance(X, tuple) else X, rows)
        return cls(X, y, rationales, rows, unlabelled_note(n_documents - len(rows)))


def compare(
    explainers: Mapping[str, Any],
    X: Any,
    y: Any,
    rationales: Any,
    n_documents: int | None,
    random_state: Any,
    *,
    limit_cost: bool = False,
    n_jobs: int | None = None,
) -> list[Comparison]:
    """Run all trials, with one comparison for each model."""
    if not isinstance(explainers, Mapping) or not explainers:
        raise TypeError("Pass a dict with a name for each explainer, as in {'lrp': explainer}.")
    X = rereadable(X)
    rationales = rereadable(rationales)
    models: dict[int, Any] = {}
    names_by_model: dict[int, list[str]] = {}
    for name, explainer in explainers.items():
        model = _model_of(name, explainer)
        models[id(model)] = model
        names_by_model.setdefault(id(model), []).append(name)

    settings = {"rationales": rationales, "n_documents": n_documents, "limit_cost": limit_cost}
    seed = draw_seed(random_state)
    # All are set up first, so that bad input is refused before any long work.
    evaluations = [
        EvaluationSet.of(model, X, y, seed=seed, n_jobs=n_jobs, **settings)
        for model in models.values()
    ]
    has_one_baseline = len(models) == 1 and "random" not in explainers
    comparisons = []
    for evaluation, names in zip(evaluations, names_by_model.values(), strict=True):
        trials = [run_trial(evaluation, name, explainers[name]) for name in names]
        baseline = "random" if has_one_baseline else f"random (model of {names[0]})"
        comparisons.append(
            Comparison(evaluation, [*trials, run_random_trial(evaluation, baseline)])
        )
    return comparisons


def as_table(comparisons: list[Comparison]) -> "pd.DataFrame":
    """Return one row for each trial, with the intervals after the figures."""
    import pandas as pd

    trials = [trial for comparison in comparisons for trial in comparison.trials]
    names = pd.Index([trial.name for trial in trials], name="explainer")
    table = pd.DataFrame([trial.figures for trial in trials], names)
    return table[sorted(table, key=lambda name: name.endswith(("_low", "_high", "_std")))]


def _model_of(name: str, explainer: Any) -> Any:
    protocol.check_explainer(explainer)
    model = protocol.model_of(explainer)
    if protocol.would_train(explainer):
        raise ValueError(
            f"The model of {name!r} would be trained on the very documents that it is judged on. "
            "Fit it, or the explainer, on training data first."
        )
    return model
