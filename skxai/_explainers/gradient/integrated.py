"""Integrated gradients."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import roots_legendre

from skxai._adapters import Adapter, Document, Linear, Network, UnexplainableError, obstacle_of
from skxai._explainers.base import Explainer, MethodInfo
from skxai._explainers.gradient.backward import attribute, naming_method
from skxai._explainers.plan import Plan, advise, full_pass_cost, lower
from skxai._explainers.results import Result, answer_questions, make_explanation
from skxai._saved import public
from skxai._tasks import OutputWeights, Question, Questions, Target
from skxai._utils import Array, check_count

_MOST_STEPS = 10_000
_LARGEST_GAP = 0.1  # between the scores' sum and the output's change, as a share of their size


@public("skxai")
class IntegratedGradientsExplainer(Explainer):
    """Integrated gradients: average the gradient along a path from a baseline to the text.

    It serves any network whose word vectors have a gradient, including those that LRP refuses. The
    scores and ``residual``, which is about the output without any word, add up to the target's
    logit or to the regression output. The baseline is the vector of the model's mask token, or zero
    if it has none. If the steps are too few for a document, its ``note`` says so.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction. A fitted one is never retrained or changed,
        even through :func:`~sklearn.base.clone`. An unfitted one is cloned and trained by `fit`.
    n_steps : int, default=32
        The number of points in the Gauss-Legendre quadrature. Each costs a forward and a backward
        pass, and each end of the path costs one more forward pass.
    contrastive : bool, default=False
        Ask why this class rather than the rest: explain its output minus the mean of the others',
        each weighted by how likely the model finds it.
    output : {"summary", "attributions"}, default="summary"
        What `transform` returns. ``"attributions"`` is sparse, with a column for each word, which
        sums the scores of its occurrences. ``"summary"`` is the sum of the word vectors, weighted
        by their scores; for a model without word vectors, it is the same as ``"attributions"``.
    prefit : "auto" or bool, default="auto"
        True insists on a fitted model. False always trains a clone, as cross-validation of model
        and explainer together needs.
    n_jobs : int or None, default=None
        joblib workers among which the documents are divided.
    verbose : int, default=0
        If positive, show a progress bar.

    Attributes
    ----------
    estimator_ : estimator
        The model that is explained.
    vocabulary_ : dict of str to int
        The column of each word in the attribution matrix: the model's words if it lists them,
        otherwise those of the texts given to `fit`.

    Examples
    --------
    >>> from skxai import IntegratedGradientsExplainer
    >>> from skxai.datasets import make_reviews
    >>> from skxai.models import make_cnn
    >>> reviews = make_reviews(300, random_state=0)  # generated
    >>> cnn = make_cnn(n_filters=20, random_state=0).fit(reviews.data, reviews.target)
    >>> explainer = IntegratedGradientsExplainer(cnn).fit(reviews.data)
    >>> [why] = explainer.explain(["The plot was dreadful."])
    >>> why.scores.shape, why.unit
    ((4,), 'share of the logit')
    """

    _info = MethodInfo(perturbs_text=False, needs_network=True)

    def __init__(
        self,
        estimator: Any,
        *,
        n_steps: int = 32,
        contrastive: bool = False,
        output: str = "summary",
        prefit: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.n_steps = n_steps
        self.contrastive = contrastive
        self.output = output
        self.prefit = prefit
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_settings(self) -> None:
        check_count("n_steps", self.n_steps)
        if self.n_steps > _MOST_STEPS:
            raise ValueError(f"n_steps may be at most {_MOST_STEPS:,}; got {self.n_steps:,}.")

    def _plan(self, adapter: Adapter) -> Plan:
        advice = advise(lower("n_steps"))
        return Plan(full_pass_cost(adapter), int(self.n_steps) + 2, advice)

    def _try_model(self, adapter: Adapter, documents: list[Document]) -> None:
        with naming_method("Integrated gradients"):
            if isinstance(adapter, Linear):
                raise UnexplainableError("it has no word vectors", "EIExplainer or LRPExplainer")
            if not isinstance(adapter, Network):
                raise UnexplainableError(obstacle_of(adapter), "EIExplainer or ShapleyExplainer")
            for forward in adapter.path_passes(documents[:1], np.ones(1)):
                [answer] = answer_questions(adapter, documents[:1], [[Question()]], "score")
                forward.backward(OutputWeights.of([answer.target]))

    def _results(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Result]:
        answers = answer_questions(adapter, documents, questions, "score")
        for asked in questions:
            group = list(islice(answers, len(asked)))
            targets = [answer.target for answer in group]
            with naming_method("Integrated gradients"):
                scores, baseline_outputs = integrate(
                    adapter, group[0].document, targets, self.n_steps, with_baseline=True
                )
            for answer, word_scores in zip(group, scores, strict=True):
                why = make_explanation(
                    adapter,
                    answer,
                    scores=word_scores,
                    residual=float(answer.value - word_scores.sum()),
                    method="integrated gradients",
                    unit=f"share of the {answer.target.name(adapter.scale('score'))}",
                    note=_note(
                        word_scores, answer.value - float(answer.target.of(baseline_outputs))
                    ),
                )
                yield Result(why, answer, adapter.scale("score"))


def integrate(
    adapter: Adapter,
    document: Document,
    targets: Sequence[Target],
    n_steps: int,
    *,
    with_baseline: bool = False,
) -> tuple[Array, Array]:
    """Return the scores for each target, and the outputs at the first point of the path.

    That point is the baseline if it is asked for, which takes one more pass.
    """
    assert isinstance(adapter, Network)
    points, weights = roots_legendre(n_steps)
    alphas, weights = (points + 1) / 2, weights / 2
    if with_baseline:
        alphas, weights = np.r_[0, alphas], np.r_[0, weights]
    steps, scores = [document] * len(alphas), np.zeros((len(targets), document.n_words))
    for step in attribute(adapter.path_passes(steps, alphas), steps, lambda *_: targets):
        if step.row == 0:
            first_outputs = step.outputs
        if weights[step.row]:  # the gradient at the baseline has no weight, and may be NaN
            scores[step.target_index] += weights[step.row] * step.scores
    if not np.isfinite(scores).all():
        raise ValueError("The module's gradient is NaN or infinite. Use ShapleyExplainer.")
    return scores, first_outputs


def _note(scores: Array, change: float) -> str:
    gap = abs(scores.sum() - change)
    if gap <= _LARGEST_GAP * max(abs(change), np.abs(scores).max(initial=0)) + 1e-5:
        return ""
    return (
        f"The scores sum to {scores.sum():.3g} but should sum to {change:.3g}, so they are rough. "
        "Raise n_steps, or use ShapleyExplainer."
    )
