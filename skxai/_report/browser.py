"""The data behind the document browser, within a budget of bytes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skxai._explainers import confidences
from skxai._report.causes import causes
from skxai._report.findings import Findings
from skxai._report.neighbours import map_of, nearest
from skxai._report.views import heatmap_data
from skxai._tasks import Scale
from skxai.display._internal import as_json, compressed, list_entry

_MAX_DOCUMENTS, _N_SCORES = 20_000, 5
_START = 200  # characters; all that a document shows if there is no room for more
_RATIO = 3  # the usual compression ratio of texts and scores

JSONObject = dict[str, Any]


def packed_data(findings: Findings, sets: list[Any], n_bytes: int) -> bytes:
    """Return what the page's script needs of one model, compressed to at most `n_bytes`."""
    decisions, trials = findings.decisions, findings.trials
    shared = {
        "groups": decisions.names,
        "explainers": [str(trial.name) for trial in trials],
        "main": [trial is findings.main for trial in trials].index(True),
        "maps": [map_of(findings, trial) for trial in trials],
        "total": len(findings.evaluation),
        "tolerance": decisions.tolerance,
        "isMultilabel": findings.evaluation.task.labels_are_independent,
        "hasTraining": findings.training is not None and findings.context.y_train is not None,
        "sets": sets,
    }
    pieces = _pieces(findings, shared)
    ends = np.cumsum([len(as_json(piece)) for _, piece in pieces])
    allowed = min(int(ends[-1]), _RATIO * n_bytes)
    while True:
        documents: dict[int, JSONObject] = {}
        for row, piece in pieces[: np.searchsorted(ends, allowed, "right")]:
            documents.setdefault(row, {}).update(piece)
        listed = _in_order(documents, findings.context.places)
        packed = compressed({**shared, "documents": listed})
        if len(packed) <= n_bytes or not allowed:
            return packed
        allowed = int(allowed * 0.97 * max(n_bytes, 0) / len(packed))


def _in_order(documents: dict[int, JSONObject], places: Sequence[int] | None) -> list[JSONObject]:
    rows = sorted(documents, key=lambda row: row if places is None else places[row])
    return [{"row": row, **documents[row]} for row in rows]


def _pieces(findings: Findings, shared: JSONObject) -> list[tuple[int, JSONObject]]:
    """List the pieces of data about each document, in the order in which they get room."""
    evaluation, decisions = findings.evaluation, findings.decisions
    details, sample = _details(findings), evaluation.sample.tolist()
    wrong = decisions.wrong_rows.tolist()
    first = list(dict.fromkeys([*findings.key_rows, *sample, *findings.mistake_explanations]))
    counted = [*first, *wrong, *findings.rows.tolist(), *evaluation.order.tolist()]
    rows = list(dict.fromkeys(counted))[:_MAX_DOCUMENTS]
    shared["unit"], scores = _scores(findings, rows)

    def text(row: int, limit: int | None = None) -> JSONObject:
        name = findings.context.document_name(evaluation.X, row)
        return list_entry(name, evaluation.inputs.parts[row], limit)

    def entry(row: int) -> JSONObject:
        return {
            **text(row, _START),
            "truth": decisions.truth[row],
            "predicted": decisions.predicted[row],
            "labels": decisions.describe_row(row),
            "outcome": str(decisions.outcomes[row]),
            **scores.get(row, {}),
        }

    def whole(row: int) -> JSONObject:
        return {**text(row), **details.get(row, {})}

    # A text of megabytes must not take the place of all others.
    is_listed, first_ones = set(rows), {row for row in first if findings.sizes[row] < 200_000}
    early = [row for row in first if row in first_ones and row in is_listed]
    later = sorted(
        (row for row in rows if row not in first_ones),
        key=lambda row: findings.sizes[row] >= 200_000,
    )
    n_soon = min(len(early), 50)
    return [
        *((row, entry(row) | whole(row)) for row in early[:n_soon]),
        *((row, entry(row)) for row in [*early[n_soon:], *later]),
        *((row, whole(row)) for row in [*early[n_soon:], *later]),
    ]


def _details(findings: Findings) -> dict[int, JSONObject]:
    """Return the heatmaps of each document that has any, and what goes with them."""
    details, sample = heatmap_data(findings), findings.evaluation.sample.tolist()
    by_trial = [nearest(findings, trial) for trial in findings.trials]
    for row, found in causes(findings).items():
        details[row]["causes"] = found
    for row in sample:
        details[row]["nearest"] = [of_trial[row] for of_trial in by_trial]
    return details


def _scores(findings: Findings, rows: list[int]) -> tuple[str, dict[int, JSONObject]]:
    """Return the unit of the class scores, and each document's scores and confidence."""
    evaluation, decisions = findings.evaluation, findings.decisions
    adapter = evaluation.adapter
    scale = adapter.scale(adapter.unsaturated_response)
    if scale is Scale.PREDICTION:
        errors = evaluation.decisions - evaluation.truth
        values = np.c_[evaluation.truth, evaluation.decisions, errors][rows].tolist()
        rounded = ([float(f"{value:.7g}") for value in three] for three in values)
        return "", {row: {"values": three} for row, three in zip(rows, rounded, strict=True)}
    if scale is Scale.LABEL:
        return "", {}
    places = evaluation.order.argsort()
    rows = [row for row in rows if places[row] < len(evaluation.outputs)]
    records = {}
    confidence_by_row = confidences(adapter, evaluation.outputs[places[rows]], scale)
    for row, (outputs, scale) in zip(rows, confidence_by_row, strict=True):
        ranked = np.argsort(-outputs, kind="stable")[:_N_SCORES].tolist()
        named = [
            group
            for group in (*decisions.predicted[row], *decisions.truth[row])
            if group < len(outputs)
        ]
        groups = sorted({*ranked, *named}, key=lambda group: (-outputs[group], group))
        confidence = outputs[ranked[0]]
        if scale is not Scale.PROBABILITY and evaluation.task.classes_compete:
            confidence -= outputs[ranked[:2][-1]]
        scores = [(group, round(float(outputs[group]), 6)) for group in groups]
        records[row] = {"scores": scores, "confidence": round(float(confidence), 6)}
    return scale.value, records
