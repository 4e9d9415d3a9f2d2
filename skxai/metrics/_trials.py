"""Running one explainer on an evaluation set, and judging it by every metric."""

import time
from typing import Any, NamedTuple

from skxai._explainers import BaselineExplainer, protocol, stack_rows
from skxai._explanation import Explanations
from skxai._utils import Array
from skxai.metrics._bootstrap import means_with_intervals
from skxai.metrics._deletion import DeletionCurve, delete_words
from skxai.metrics._epi import EPIResult
from skxai.metrics._evaluation import EvaluationSet
from skxai.metrics._sanity import change_with
from skxai.metrics._table import METRICS, MetricContext

_N_SANITY = 25  # documents, which is enough to tell whether the figure is near 0


class Trial(NamedTuple):
    """One explainer's results."""

    name: str
    explainer: Any
    explanations: Explanations  # of the evaluation set's sample
    curve: DeletionCurve
    vectors: Any  # of the first rows in its order
    epi: EPIResult | None
    figures: dict[str, Any]


class Comparison(NamedTuple):
    """The trials of one model's explainers."""

    evaluation: EvaluationSet
    trials: list[Trial]


def run_trial(evaluation: EvaluationSet, name: str, explainer: Any) -> Trial:
    """Explain the sample, and compute every figure."""
    explainer = evaluation.fitted(explainer)
    evaluation.read(evaluation.sample)  # so that the first explainer's time does not include this
    start = time.perf_counter()
    explanations = evaluation.explain(explainer, evaluation.sample)
    milliseconds = 1000 * (time.perf_counter() - start) / len(explanations)
    curve, values = _judge_documents(evaluation, explainer, explanations)

    vectors, epi = None, None
    if not evaluation.task.has_spans:
        vectors = _summary_vectors(evaluation, explainer, explanations)
        has_epi = evaluation.task.has_classes and vectors.shape[0] > 1
        epi = evaluation.epi(vectors) if has_epi else None

    methods = dict.fromkeys(
        "contrastive " * why.contrastive + why.method for why in explanations if why.method
    )
    figures = {
        "method": ", ".join(methods),
        "optimises_deletion": any(why.optimises_deletion for why in explanations),
        **evaluation.model_figures,
        **({} if epi is None else {"epi": epi.score, "epi_std": epi.std}),
        **means_with_intervals(values, evaluation.seed),
        "ms_per_document": milliseconds,
        "n_documents": len(explanations),
    }
    return Trial(name, explainer, explanations, curve, vectors, epi, figures)


def _summary_vectors(evaluation: EvaluationSet, explainer: Any, explanations: Explanations) -> Any:
    vectors = evaluation.vectors(explainer, evaluation.sample, explanations)
    is_slow = protocol.plan_of(explainer, evaluation.adapter).is_slow
    rest = evaluation.vector_rows(is_slow=is_slow)[len(explanations) :]
    return stack_rows([vectors, evaluation.vectors(explainer, rest)]) if len(rest) else vectors


def run_random_trial(evaluation: EvaluationSet, name: str = "random") -> Trial:
    """Judge a random order of the words that the model knows."""
    random = BaselineExplainer(
        evaluation.model, weights="random_known", random_state=evaluation.seed
    )
    return run_trial(evaluation, name, random)


def _judge_documents(
    evaluation: EvaluationSet, explainer: Any, explanations: Explanations
) -> tuple[DeletionCurve, dict[str, Array]]:
    """Return the deletion curve, and each document's value of each metric."""
    sample, rationales = evaluation.sample, evaluation.rationales
    spans = None if rationales is None else [rationales[row] for row in sample]
    wanted = [name for name, metric in METRICS.items() if spans or not metric.needs_rationales]
    context = MetricContext(
        evaluation.adapter, evaluation.inputs[sample], explanations, spans, wanted
    )
    with evaluation.cache.active():
        curve, deletion = delete_words(context.explained, evaluation.max_words)
        values = {"deletion": deletion, **context.values()}
        if evaluation.randomized_model is not None:
            few, before = evaluation.take(sample[:_N_SANITY]), explanations[:_N_SANITY]
            values["sanity"] = change_with(evaluation.randomized_model, explainer, few, before)
    return curve, values
