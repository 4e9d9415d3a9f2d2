"""The metrics as scikit-learn scorers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skxai._explanation import Explanations
from skxai._utils import Array, check_choice, draw_seed, public
from skxai.metrics import _agreement
from skxai.metrics._epi import explanatory_power_index
from skxai.metrics._explained import Explained
from skxai.metrics._faithfulness import faithfulness
from skxai.metrics._sanity import check_explainer, sanity_check

FAITHFULNESS = ["comprehensiveness", "sufficiency", "deletion_area"]
AGREEMENT = ["average_precision", "token_f1", "span_overlap"]
_NAMES = ["comprehensiveness", "neg_sufficiency", "deletion_area", *AGREEMENT, "sanity", "epi"]


@public("skxai.metrics")
@dataclass(frozen=True)
class ExplanationScorer:
    """The scorer that :func:`make_explanation_scorer` returns.

    Examples
    --------
    >>> from skxai.metrics import make_explanation_scorer
    >>> make_explanation_scorer("deletion_area", random_state=0)
    ExplanationScorer(metrics='deletion_area', random_state=0)
    """

    metrics: str | tuple[str, ...]
    random_state: int
    rationales: Mapping[str, Any] | None = field(repr=False)

    def __call__(self, estimator: Any, X: Any, y: Any = None) -> float | dict[str, float]:
        """Explain the predictions for `X` and judge them; only ``"epi"`` uses `y`."""
        check_explainer(estimator)
        names = [self.metrics] if isinstance(self.metrics, str) else self.metrics
        plain = [name.removeprefix("neg_") for name in names]
        scores = {}
        if {*plain} & {*FAITHFULNESS, *AGREEMENT}:
            explanations = estimator.explain(X)
            spans = [(self.rationales or {}).get(why.text) for why in explanations]
            values = judge_documents(plain, estimator.estimator_, explanations, X, spans)
            scores = {name: float(np.nanmean(each)) for name, each in values.items()}
        if "sufficiency" in scores:
            scores["neg_sufficiency"] = -scores["sufficiency"]
        if "sanity" in names:
            scores["sanity"] = sanity_check(estimator, X, random_state=self.random_state)
        if "epi" in names:
            vectors = estimator.transform(X)
            scores["epi"] = explanatory_power_index(
                vectors, y, random_state=self.random_state
            ).score
        return scores[names[0]] if isinstance(self.metrics, str) else {n: scores[n] for n in names}


def make_explanation_scorer(
    metrics: str | Sequence[str],
    *,
    rationales: Mapping[str, Any] | None = None,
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
        The scorer finds them by the text, so they follow any split.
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
        check_choice("metrics", name, _NAMES)
    if {*names} & {*AGREEMENT} and not isinstance(rationales, Mapping):
        raise TypeError(
            "The metrics of agreement need a mapping from each text to its spans. Pass "
            "rationales=dict(zip(X, rationales))."
        )
    return ExplanationScorer(
        metrics if isinstance(metrics, str) else names, draw_seed(random_state), rationales
    )


def judge_documents(
    names: Sequence[str], model: Any, explanations: Explanations, X: Any, rationales: Any
) -> dict[str, Array]:
    """Return each document's value of those of the named metrics that need only explanations."""
    values = {}
    if wanted := [name for name in FAITHFULNESS if name in names]:
        explained = Explained(model, explanations, X if hasattr(X, "columns") else None)
        values = dict(zip(wanted, faithfulness(explained, wanted), strict=True))
    for name in AGREEMENT:
        if name in names:
            values[name] = getattr(_agreement, name)(explanations, rationales, average=False)
    return values
