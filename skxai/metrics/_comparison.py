"""Judging several explainers by every metric, on the same documents."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone
from sklearn.metrics import r2_score
from sklearn.utils import column_or_1d

from skxai._adapters import Document, adapt, is_fitted, unwrap
from skxai._explainers import BaselineExplainer
from skxai._explanation import Explanations
from skxai._utils import Array, check_count, draw_seed
from skxai.metrics._agreement import check_rationales
from skxai.metrics._deletion import DeletionCurve, delete_words
from skxai.metrics._epi import EPIResult, explanatory_power_index
from skxai.metrics._explained import Explained
from skxai.metrics._sanity import change_with, check_explainer, randomized
from skxai.metrics._scorer import AGREEMENT, FAITHFULNESS, judge_documents

if TYPE_CHECKING:
    import pandas as pd

_N_RESAMPLES = 1000
_COSTLY_WORDS = 50_000  # what a costly explainer is given, where the caller asks for a limit
_N_SANITY = 25  # documents; the figure is far from 0 or it is not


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

    All explain the predicted class. Use documents that the models were not trained on.

    Parameters
    ----------
    explainers : mapping of str to explainer
        Any explainers of any fitted models. Those that are not fitted are cloned and fitted on `X`.
    X : iterable of str, of length n_texts
        Raw texts, or the DataFrame that the models read.
    y : array-like of shape (n_texts,)
        The true labels or values, for the accuracy and EPI.
    rationales : iterable of lists of (start, stop), or None, default=None
        People's reasons, as in :func:`average_precision`. They add the metrics of agreement.
    n_documents : int or None, default=None
        Judge the explanations on a random sample of this size. The accuracy and EPI always take
        all of `X`.
    random_state : int, RandomState instance or None, default=0
        Seeds the sample, the baseline, the random weights, EPI's splits and the bootstrap.

    Returns
    -------
    DataFrame of shape (n_explainers + n_models, n_figures)
        One row for each name, and one called ``"random"`` for each model. The columns are:

        - ``method``, and ``optimises_deletion``, which marks a method that has an edge in the
          metrics of faithfulness because it searches for what they measure;
        - ``accuracy`` (for a regressor ``r2`` and ``mae``), ``epi`` with ``epi_std``, and
          ``epi_predicted_class``, the EPI of the prediction alone;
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
    comparisons = compare(explainers, X, y, rationales, n_documents, random_state)
    table = as_table(comparisons)
    return table.loc[[*explainers, *table.index.difference(list(explainers), sort=False)]]


@dataclass(eq=False)
class Trial:
    """One explainer's results."""

    name: str
    explainer: Any
    explanations: Explanations  # of the comparison's sample
    curve: DeletionCurve
    vectors: Any  # of the first rows in the comparison's order
    epi: EPIResult | None
    figures: dict[str, Any]


@dataclass
class Comparison:
    """One model's documents in a random order, and the trials of its explainers on them."""

    model: Any
    X: Any
    y: Any
    rationales: Any = None
    n_documents: int | None = None
    seed: int = 0
    trials: list[Trial] = field(default_factory=list)

    def __post_init__(self) -> None:
        check_count("n_documents", self.n_documents, or_none=True)
        self.adapter = adapt(self.model)
        self.inputs = self.adapter.check(self.X)
        n_texts = len(self.inputs)
        if n_texts < 2:
            raise ValueError(f"A comparison needs at least two documents, and X has {n_texts}.")
        if self.y is None or len(self.y) != n_texts:
            raise ValueError(f"y must hold one label for each of the {n_texts} documents.")
        self.y = column_or_1d(self.y)
        self.is_classifier = self.adapter.classes is not None
        if self.adapter.classes is not None and not np.isin(self.y, self.adapter.classes).any():
            self.adapter.columns_of(self.y, "y")  # names the model's classes
        if self.rationales is not None:
            self.rationales = check_rationales(self.rationales, self.inputs.texts)
        self.order = np.random.RandomState(self.seed).permutation(n_texts)
        self.sample = self.order[: self.n_documents]

    def take(self, rows: Array) -> Any:
        """Return rows of `X`, as the model reads them."""
        table = self.inputs.table
        return [self.inputs.texts[row] for row in rows] if table is None else table.iloc[rows]

    def read(self, rows: Array) -> list[Document]:
        """Return the words that the model sees in those rows."""
        return self.adapter.read(self.adapter.check(self.take(rows)))

    @cached_property
    def predictions(self) -> Array:
        """What the model predicts for each document."""
        return np.asarray(self.model.predict(self.take(np.arange(len(self.y))))).ravel()

    @cached_property
    def max_words(self) -> int:
        """How far the deletion curves go. Deleting most of a document says little of an order."""
        documents = self.read(self.sample[:200])
        return int(np.clip(np.median([document.n_words for document in documents]) // 5, 1, 50))

    @cached_property
    def model_figures(self) -> dict[str, float]:
        """The figures that do not depend on an explainer."""
        if not self.is_classifier:
            errors = np.abs(self.y - self.predictions)
            return {"r2": r2_score(self.y, self.predictions), **self._means({"mae": errors})}
        labels_alone = (self.predictions[self.order, None] == self.adapter.classes).astype(float)
        accuracy = self._means({"accuracy": self.y == self.predictions})
        return {**accuracy, "epi_predicted_class": self.epi(labels_alone).score}

    @cached_property
    def _randomized(self) -> Any:
        return randomized(self.model, self.seed)

    def epi(self, vectors: Any) -> EPIResult:
        """Return the index of vectors that belong to the first rows in the order."""
        rows = self.order[: vectors.shape[0]]
        back = rows.argsort()  # so that it equals the index of transform(X)
        return explanatory_power_index(vectors[back], self.y[rows[back]], random_state=self.seed)

    @cached_property
    def n_affordable(self) -> int:
        """How many documents, from the first in the order, a costly explainer can take."""
        lengths = [len(self.inputs.texts[row].split()) for row in self.order[:_COSTLY_WORDS]]
        return int(np.searchsorted(np.cumsum(lengths), _COSTLY_WORDS))

    def judge(self, name: str, explainer: Any, *, limit_cost: bool = False) -> Trial:
        """Run and judge one explainer. With `limit_cost`, a costly one's EPI is of a sample."""
        if not explainer.__sklearn_is_fitted__():
            explainer = clone(explainer).fit(self.take(self.order))
        X, start = self.take(self.sample), time.perf_counter()
        explanations = explainer.explain(X)
        milliseconds = 1000 * (time.perf_counter() - start) / len(explanations)

        curve, deletion = delete_words(Explained(self.model, explanations, X), self.max_words)
        spans = self.rationales and [self.rationales[row] for row in self.sample]
        names = FAITHFULNESS + AGREEMENT * bool(spans)
        values = judge_documents(names, self.model, explanations, X, spans)
        if self._randomized is not None:
            few = self.take(self.sample[:_N_SANITY])
            values["sanity"] = change_with(
                self._randomized, explainer, few, explanations[:_N_SANITY]
            )

        is_limited = limit_cost and explainer._is_costly(self.adapter)
        rest = self.take(self.order[len(self.sample) : self.n_affordable if is_limited else None])
        vectors = explainer._vectors(X, explanations, rest)
        epi = self.epi(vectors) if self.is_classifier and vectors.shape[0] > 1 else None
        method = explanations[0].method
        figures = {
            "method": f"contrastive {method}" if explainer.contrastive else method,
            "optimises_deletion": method == "counterfactual",
            **self.model_figures,
            **({} if epi is None else {"epi": epi.score, "epi_std": epi.std}),
            **self._means({"deletion": deletion, **values}),
            "ms_per_document": milliseconds,
            "n_documents": len(explanations),
        }
        self.trials.append(Trial(name, explainer, explanations, curve, vectors, epi, figures))
        return self.trials[-1]

    def judge_random(self, name: str = "random") -> Trial:
        """Judge a random order of the words that the model knows."""
        return self.judge(
            name, BaselineExplainer(self.model, weights="random_known", random_state=self.seed)
        )

    def _means(self, values: Mapping[str, Array]) -> dict[str, float]:
        """Return the mean of each metric, with the percentile bootstrap over documents."""
        figures: dict[str, float] = {}
        for name, each in values.items():
            each = each[~np.isnan(each)]
            if len(each):
                random = np.random.default_rng(self.seed)
                means = [random.choice(each, len(each)).mean() for _ in range(_N_RESAMPLES)]
                low, high = np.quantile(means, [0.025, 0.975]).tolist()
                figures |= {name: float(each.mean()), f"{name}_low": low, f"{name}_high": high}
        return figures


def compare(
    explainers: Mapping[str, Any],
    X: Any,
    y: Any,
    rationales: Any,
    n_documents: int | None,
    random_state: Any,
    *,
    limit_cost: bool = False,
) -> list[Comparison]:
    """Run all trials, with one comparison for each model."""
    if not isinstance(explainers, Mapping) or not explainers:
        raise TypeError("Pass a dict with a name for each explainer, as in {'lrp': explainer}.")
    X, rationales = (list(it) if isinstance(it, Iterator) else it for it in (X, rationales))
    by_model: dict[int, tuple[Any, list[str]]] = {}
    for name, explainer in explainers.items():
        model = _model_of(name, explainer)
        by_model.setdefault(id(model), (model, []))[1].append(name)
    seed = draw_seed(random_state)
    # All are set up first, so that bad input is refused before any long work.
    comparisons = [Comparison(m, X, y, rationales, n_documents, seed) for m, _ in by_model.values()]
    for comparison, (_, names) in zip(comparisons, by_model.values(), strict=True):
        for name in names:
            comparison.judge(name, explainers[name], limit_cost=limit_cost)
        is_free = len(by_model) == 1 and "random" not in explainers
        comparison.judge_random("random" if is_free else f"random (model of {names[0]})")
    return comparisons


def as_table(comparisons: list[Comparison]) -> "pd.DataFrame":
    """Return one row a trial, with the intervals after the figures."""
    import pandas as pd

    trials = [trial for comparison in comparisons for trial in comparison.trials]
    names = pd.Index([trial.name for trial in trials], name="explainer")
    table = pd.DataFrame([trial.figures for trial in trials], names)
    return table[sorted(table, key=lambda name: name.endswith(("_low", "_high", "_std")))]


def _model_of(name: str, explainer: Any) -> Any:
    check_explainer(explainer)
    if explainer.__sklearn_is_fitted__():
        return unwrap(explainer.estimator_)
    if explainer.prefit is False or not is_fitted(explainer.estimator):
        raise ValueError(
            f"The model of {name!r} would be trained on the very documents that it is judged on. "
            "Fit it, or the explainer, on training data first."
        )
    return unwrap(explainer.estimator)
