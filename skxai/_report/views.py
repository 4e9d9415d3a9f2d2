"""The heatmaps that the document browser offers."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from skxai._explainers import protocol
from skxai._explanation import Explanation
from skxai._report.findings import Findings
from skxai._text import encodable
from skxai.display._heatmap import Heatmap
from skxai.metrics._trials import Trial

STEPS = 999  # scores travel as whole numbers, from minus to plus this
_N_CLASSES = 3  # the likeliest ones of a document in the sample


def heatmap_data(findings: Findings) -> dict[int, dict[str, Any]]:
    """Return, for each document that has any, its words and each explainer's heatmaps."""
    by_row: dict[int, list[list[Explanation]]] = defaultdict(lambda: [[] for _ in findings.trials])
    for place, trial in enumerate(findings.trials):
        of_trial = [*_of_sample(findings, trial)]
        if trial is findings.lead:  # why a mistake was made is shown first
            of_trial[:0] = [*findings.mistake_explanations.items(), *findings.explanations.items()]
        for row, why in of_trial:
            own = by_row[row][place]
            if all((why.target, why.against) != (other.target, other.against) for other in own):
                own.append(why)
    return {row: _packed(findings, explained) for row, explained in by_row.items()}


def _of_sample(findings: Findings, trial: Trial) -> Iterator[tuple[int, Explanation]]:
    """Yield the predicted class, the next likeliest and the true ones, if they cost little more."""
    evaluation, task, rows = (
        findings.evaluation,
        findings.evaluation.task,
        findings.evaluation.sample,
    )
    yield from zip(rows.tolist(), trial.explanations, strict=True)
    shares_classes = protocol.traits_of(trial.explainer).shares_classes
    if not (task.has_classes and shares_classes) or evaluation.adapter.is_costly:
        return
    size = min(_N_CLASSES, task.n_outputs)
    with evaluation.memory.active():
        likeliest = trial.explainer.explain_classes(evaluation.take(rows), which=size)
    pairs = list(zip(np.repeat(rows, size).tolist(), likeliest, strict=True))
    yield from pairs
    at_hand = {(row, why.target) for row, why in pairs}
    decisions = findings.decisions
    missing = [
        (row, task.labels[group])
        for row in rows.tolist()
        for group in dict.fromkeys([*decisions.predicted[row], *decisions.truth[row]])
        if group < task.n_outputs and (row, task.labels[group]) not in at_hand
    ]
    more_rows, labels = [row for row, _ in missing], [label for _, label in missing]
    yield from zip(
        more_rows, evaluation.explain(trial.explainer, more_rows, target=labels), strict=True
    )


def _packed(findings: Findings, by_trial: list[list[Explanation]]) -> dict[str, Any]:
    why = next(filter(None, by_trial))[0]
    return {
        "steps": np.diff(why.offsets.ravel(), prepend=0).tolist(),
        "segments": [(encodable(name), *span) for name, *span in Heatmap(why).segments],
        "unknown": np.flatnonzero(why.unknown).tolist(),
        "unread": why.unread,
        "views": [[_view(findings, why) for why in explanations] for explanations in by_trial],
    }


def _view(findings: Findings, why: Explanation) -> dict[str, Any]:
    heatmap = Heatmap(why)
    why = heatmap.why  # in the unit that is shown
    asked = [label for label in (why.target, why.against) if label is not None]
    return {
        "groups": findings.evaluation.task.columns_of(asked, "An explanation").tolist(),
        "title": heatmap.title,
        "caption": heatmap.caption,
        "remark": "" if why.is_counterfactual else heatmap.remark,
        "ends": heatmap.ends,
        "signed": why.signed,
        "limit": float(f"{heatmap.limit:.4g}"),
        "scores": np.round(why.scores * STEPS / (heatmap.limit or 1)).astype(int).tolist(),
        "phrases": sorted(phrase[:2] for phrase in heatmap.outlined),
    }
