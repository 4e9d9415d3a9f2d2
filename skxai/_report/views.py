"""The heatmaps that the document browser offers."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from skxai._explainers import protocol
from skxai._explanation import Explanation
from skxai._report.findings import Findings
from skxai.display._internal import heatmap_view, word_layout
from skxai.metrics._internal import Trial

_N_CLASSES = 3  # the likeliest ones of a document in the sample


def heatmap_data(findings: Findings) -> dict[int, dict[str, Any]]:
    """Return, for each document that has any, its words and each explainer's heatmaps."""
    by_row: dict[int, list[list[Explanation]]] = defaultdict(lambda: [[] for _ in findings.trials])
    for place, trial in enumerate(findings.trials):
        of_trial = [*_of_sample(findings, trial)]
        if trial is findings.main:  # why a mistake was made is shown first
            mistakes = findings.mistake_explanations.items()
            of_mistakes = [(row, why) for row, explanations in mistakes for why in explanations]
            of_trial[:0] = [*of_mistakes, *findings.explanations.items()]
        for row, why in of_trial:
            listed = by_row[row][place]
            if all((why.target, why.against) != (other.target, other.against) for other in listed):
                listed.append(why)
    return {row: _packed(findings, explained) for row, explained in by_row.items()}


def _of_sample(findings: Findings, trial: Trial) -> Iterator[tuple[int, Explanation]]:
    """Yield the predicted class, the next likeliest and the true ones, if they cost little more."""
    evaluation = findings.evaluation
    task, rows = evaluation.task, evaluation.sample
    yield from zip(rows.tolist(), trial.explanations, strict=True)
    shares_classes = protocol.info_of(trial.explainer).shares_classes
    if not (task.has_classes and shares_classes) or evaluation.adapter.is_transformer:
        return
    size = min(_N_CLASSES, task.n_outputs)
    with evaluation.cache.active():
        likeliest = trial.explainer.explain_classes(evaluation.take(rows), which=size)
    pairs = list(zip(np.repeat(rows, size).tolist(), likeliest, strict=True))
    yield from pairs
    at_hand = {(row, why.target) for row, why in pairs}
    decisions = findings.decisions
    missing = [
        (row, {"target": task.labels[group]})
        for row in rows.tolist()
        for group in dict.fromkeys([*decisions.predicted[row], *decisions.truth[row]])
        if group < task.n_outputs and (row, task.labels[group]) not in at_hand
    ]
    yield from evaluation.answer(trial.explainer, missing)


def _packed(findings: Findings, by_trial: list[list[Explanation]]) -> dict[str, Any]:
    views = [[_view(findings, why) for why in explanations] for explanations in by_trial]
    return {**word_layout(next(filter(None, by_trial))[0]), "views": views}


def _view(findings: Findings, why: Explanation) -> dict[str, Any]:
    return {"groups": groups_of(findings, why), **heatmap_view(why)}


def groups_of(findings: Findings, why: Explanation) -> list[int]:
    """Return the columns of a heatmap's target and of what that is set against, if it has them."""
    asked = [label for label in (why.target, why.against) if label is not None]
    return findings.evaluation.task.columns_of(asked, "An explanation").tolist()
