"""The metrics as scikit-learn scorers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skxai._adapters import adapt
from skxai._explainers import protocol
from skxai._explanation import Explanation
from skxai._saved import Versioned, public
from skxai._utils import check_choice, draw_seed, rereadable
from skxai.metrics._epi import explanatory_power_index
from skxai.metrics._sanity import sanity_check
from skxai.metrics._table import METRICS, MetricContext

# For a scorer, greater is better. A metric for which lower is better is therefore negated.
_SCORED = {
    name if metric.higher_is_better else f"neg_{name}": name for name, metric in METRICS.items()
}


@public("skxai.metrics")
@dataclass(frozen=True)
class ExplanationScorer(Versioned):
    """The scorer that :func:`make_explanation_scorer` returns.

    Parameters
    ----------
    metrics : str or tuple of str
        The metric, or the metrics for which it returns a dict.
    random_state : int
        Seeds the metrics that sample.
    rationales : mapping or None
        The marked character spans of each document, for the metrics of agreement.

    Examples
    --------
    >>> from skxai.metrics import make_explanation_scorer
    >>> make_explanation_scorer("deletion_area", random_state=0)
    ExplanationScorer(metrics='deletion_area', random_state=0)
    """

    metrics: str | tuple[str, ...]
    random_state: int
    rationales: Mapping[Any, Any] | None = field(repr=False)

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float | dict[str, float]:
        """Explain the predictions for `X` and judge them; only ``"epi"`` uses `y`."""
        protocol.check_explainer(estimator)
        X = rereadable(X)
        names = [self.metrics] if isinstance(self.metrics, str) else self.metrics
        scores = self._of_documents(estimator, X, [name for name in names if name in _SCORED])
        if "sanity" in names:
            scores["sanity"] = sanity_check(estimator, X, random_state=self.random_state)
        if "epi" in names:
            protocol.require_fixed_outputs(estimator, "the explanatory power index")
            vectors = protocol.summary_vectors(estimator, X)
            scores["epi"] = explanatory_power_index(
                vectors, y, random_state=self.random_state
            ).score
        if isinstance(self.metrics, str):
            return scores[self.metrics]
        return {name: scores[name] for name in names}

    def _of_documents(self, explainer: Any, X: Any, names: list[str]) -> dict[str, float]:
        if not names:
            return {}
        explanations = protocol.explain_each(explainer, X)
        spans = list(map(self._rationale_of, explanations))
        adapter, inputs = adapt(protocol.model_of(explainer), X)
        wanted = [_SCORED[name] for name in names]
        values = MetricContext(adapter, inputs, explanations, spans, wanted).values()
        scores = {}
        for name, metric in zip(names, wanted, strict=True):
            mean = float(np.nanmean(values[metric]))
            scores[name] = mean if METRICS[metric].higher_is_better else -mean
        return scores

    def _rationale_of(self, why: Explanation) -> Any:
        rationales = self.rationales or {}
        return rationales.get(why.text, rationales.get(why._parts))


def make_explanation_scorer(
    metrics: str | Sequence[str],
    *,
    rationales: Mapping[Any, Any] | None = None,
    random_state: Any = None,
) -> ExplanationScorer:
    """Make a scikit-learn scorer of one metric of explanations, or of several at once.

    Parameters
    ----------
    metrics : str or sequence of str
        Any of ``"comprehensiveness"``, ``"neg_sufficiency"``, ``"deletion_area"``,
        ``"average_precision"``, ``"token_f1"``, ``"span_overlap"``, ``"sanity"`` and ``"epi"``.
        With several, the scorer returns a dict and the search needs ``refit=`` to name one.
    rationales : mapping of str to list of (start, stop), or None, default=None
        For the metrics of agreement: each text's spans, as ``dict(zip(X, rationales))`` gives.
        The scorer finds them by the text, or by its tuple of segments, so they follow any split.
    random_state : int or None, default=None
        Seeds ``"sanity"`` and ``"epi"``. With None, one seed is drawn now for all candidates.

    Returns
    -------
    ExplanationScorer
        ``scorer(explainer, X, y)``; greater is better.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> from skxai import EIExplainer
    >>> from skxai.datasets import make_reviews
    >>> from skxai.metrics import make_explanation_scorer
    >>> from skxai.models import make_svm
    >>> reviews = make_reviews(300, random_state=0)  # generated
    >>> X, y = reviews.data, reviews.target
    >>> scorer = make_explanation_scorer(
    ...     ["deletion_area", "token_f1"], rationales=dict(zip(X, reviews.rationales))
    ... )
    >>> ei = EIExplainer(make_svm().fit(X[50:], y[50:]))
    >>> grid = {"granularity": ["word", "sentence"]}
    >>> GridSearchCV(ei, grid, scoring=scorer, refit="token_f1", cv=2).fit(X[:50]).best_params_
    {'granularity': 'word'}
    """
    names = (metrics,) if isinstance(metrics, str) else tuple(metrics)
    for name in names or [None]:
        check_choice("metrics", name, [*_SCORED, "sanity", "epi"])
    needs_rationales = any(
        METRICS[_SCORED[name]].needs_rationales for name in names if name in _SCORED
    )
    if needs_rationales and not isinstance(rationales, Mapping):
        raise TypeError(
            "The metrics of agreement need a mapping from each text to its spans. Pass "
            "rationales=dict(zip(X, rationales))."
        )
    return ExplanationScorer(
        metrics if isinstance(metrics, str) else names, draw_seed(random_state), rationales
    )
