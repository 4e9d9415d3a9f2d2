"""The data behind the document browser and the map, within a budget of bytes."""

import json
import time
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import cosine_similarity

from skxai._explainers import CounterfactualExplainer, protocol
from skxai._explainers.matrices import stack_rows
from skxai._explanation import Explanation
from skxai._report.findings import Findings
from skxai._text import encodable
from skxai._utils import Array
from skxai.display._heatmap import Heatmap
from skxai.display._overviews import project
from skxai.metrics._trials import Trial

STEPS = 999  # scores travel as whole numbers, from minus to plus this
_MAX_CLASSES, _N_NEAREST, _N_POINTS, _N_CITED = 20, 5, 1000, 3
_AT_ONCE = 20
_SEARCH_SECONDS = 20  # for the counterfactuals that no explainer of the user's has found


def browser_data(findings: Findings, n_bytes: int) -> dict[str, Any]:
    """Return what the page's script needs of one model; `n_bytes` bounds it once compressed."""
    evaluation, decisions = findings.evaluation, findings.decisions
    maps = [_map(findings, trial) for trial in findings.trials]
    documents = _fitting_documents(findings, n_bytes - _size([maps, decisions.names]))
    rows = np.array([document["row"] for document in documents], np.int64)
    if documents:
        by_trial = [_nearest(findings, trial, rows) for trial in findings.trials]
        found = _counterfactuals(findings, rows)
        for index, document in enumerate(documents):
            document["nearest"] = [nearest[index] for nearest in by_trial]
            document["counterfactual"] = _removal(findings, found.get(document["row"]))
    return {
        "groups": decisions.names,
        "explainers": [str(trial.name) for trial in findings.trials],
        "lead": [trial.name for trial in findings.trials].index(findings.lead.name),
        "maps": maps,
        "documents": documents,
        "total": len(evaluation),
        "sampled": int(np.isin(rows, evaluation.sample).sum()),
    }


def _fitting_documents(findings: Findings, n_bytes: int) -> list[dict[str, Any]]:
    """Take the documents that the page cites, and then the sample, as far as they fit."""
    cited = [shortcut.example.row for shortcut in findings.shortcuts]
    for confusion in findings.confusions:
        cited += confusion.rows[:_N_CITED].tolist()
    wanted = list(dict.fromkeys([*cited, *findings.evaluation.sample.tolist()]))
    # The counterfactual and the nearest documents are added later, and take less than this.
    spare = 600 + 50 * len(findings.trials)
    documents: list[dict[str, Any]] = []
    for start in range(0, len(wanted), _AT_ONCE):
        n_before = len(documents)
        for document in _documents(findings, wanted[start : start + _AT_ONCE]):
            size = _size(document) + spare
            if size <= n_bytes:
                documents.append(document)
                n_bytes -= size
        if len(documents) == n_before:
            break
    return sorted(documents, key=lambda document: document["row"])


def _documents(findings: Findings, rows: list[int]) -> Iterator[dict[str, Any]]:
    decisions = findings.decisions
    by_trial = [_explain_classes(findings, trial, rows) for trial in findings.trials]
    for row, explained in zip(rows, zip(*by_trial, strict=True), strict=True):
        why = explained[0][0]
        yield {
            "row": row,
            "text": encodable(why.text),  # a browser would join halves, and so move all offsets
            "steps": np.diff(why.offsets.ravel(), prepend=0).tolist(),
            "segments": [(encodable(name), *span) for name, *span in Heatmap(why).segments],
            "unknown": np.flatnonzero(why.unknown).tolist(),
            "unread": why.unread,
            "truth": decisions.truth[row],
            "predicted": decisions.predicted[row],
            "labels": decisions.describe_row(row),
            "wrong": bool(decisions.is_wrong[row]),
            "views": [[_view(findings, why) for why in classes] for classes in explained],
        }


def _explain_classes(findings: Findings, trial: Trial, rows: list[int]) -> list[list[Explanation]]:
    """Explain each document's predicted classes, its true ones, and then the likeliest others."""
    evaluation, decisions, task = findings.evaluation, findings.decisions, findings.evaluation.task
    # A method that shares no work between classes has explained most of the rows already.
    if not (task.has_classes and protocol.traits_of(trial.explainer).shares_classes):
        known = _known(findings, trial)
        new = [row for row in rows if row not in known]
        known.update(zip(new, evaluation.explain(trial.explainer, new), strict=True))
        return [[known[row]] for row in rows]

    size = min(_MAX_CLASSES, task.n_outputs)
    with evaluation.memory.active():
        likeliest = list(trial.explainer.explain_classes(evaluation.take(rows), which=size))
    by_row = [likeliest[start : start + size] for start in range(0, len(likeliest), size)]
    for row, explanations in zip(rows, by_row, strict=True):
        given = [task.labels[group] for group in decisions.predicted[row]]
        true = [task.labels[group] for group in decisions.truth[row] if group < task.n_outputs]
        missing = [label for label in true if all(why.target != label for why in explanations)]
        explanations += evaluation.explain(trial.explainer, [row] * len(missing), target=missing)
        # The likeliest stays first, since that is the one that the figures judge.
        rest = sorted(
            explanations[1:], key=lambda why: (why.target not in given, why.target not in true)
        )
        explanations[1:] = rest[: size - 1]
    return by_row


def _known(findings: Findings, trial: Trial) -> dict[int, Explanation]:
    return dict(zip(findings.evaluation.sample.tolist(), trial.explanations, strict=True))


def _view(findings: Findings, why: Explanation) -> dict[str, Any]:
    heatmap = Heatmap(why)
    why = heatmap.why  # in the unit that is shown
    return {
        "target": None if why.target is None else findings.decisions.labels.index(why.target),
        "title": heatmap.title,
        "verdict": heatmap.verdict,
        "caption": heatmap.caption,
        "remark": "" if why.is_counterfactual else heatmap.remark,
        "ends": heatmap.ends,
        "signed": why.signed,
        "limit": float(f"{heatmap.limit:.4g}"),
        "scores": np.round(why.scores * STEPS / (heatmap.limit or 1)).astype(int).tolist(),
        "phrases": [phrase[:2] for phrase in why.phrases if heatmap.is_outlined(phrase)],
    }


def _counterfactuals(findings: Findings, rows: Array) -> dict[int, Explanation]:
    """Search the shortest documents first, for as long as the time lasts."""
    evaluation, found = findings.evaluation, {}
    explainer = CounterfactualExplainer(evaluation.model, threshold=findings.decisions.threshold)
    for trial in findings.trials:
        if trial.explanations[0].is_counterfactual:
            explainer, found = trial.explainer, _known(findings, trial)
    explainer = evaluation.fitted(explainer)
    with evaluation.memory.active():
        too_long = rows[list(protocol.oversized_rows(explainer, evaluation.take(rows)))]
    lengths = [document.n_words for document in evaluation.read(rows)]
    by_length = rows[np.argsort(lengths, kind="stable")].tolist()
    waiting = [row for row in by_length if row not in found and row not in too_long]
    deadline, size = time.perf_counter() + _SEARCH_SECONDS, 1
    while waiting and time.perf_counter() < deadline:
        batch, waiting, start = waiting[:size], waiting[size:], time.perf_counter()
        found.update(zip(batch, evaluation.explain(explainer, batch), strict=True))
        size = min(2 * size, _AT_ONCE) if time.perf_counter() - start < 2 else max(size // 2, 1)
    return found


def _removal(findings: Findings, why: Explanation | None) -> dict[str, Any] | None:
    if why is None:
        return None
    after = None if why.counterfactual is None else findings.decisions.describe(why.counterfactual)
    return {"phrases": [phrase[:2] for phrase in why.phrases], "after": after}


def _nearest(findings: Findings, trial: Trial, rows: Array) -> list[list[tuple[int, float]]]:
    """List, for each of the rows, the nearest others as (position in `rows`, cosine)."""
    places = findings.evaluation.order.argsort()[rows]
    is_new = places >= trial.vectors.shape[0]
    vectors = trial.vectors[places[~is_new]]
    if is_new.any():
        vectors = stack_rows([vectors, findings.evaluation.vectors(trial.explainer, rows[is_new])])
    cosines = cosine_similarity(vectors[np.argsort(np.argsort(is_new, kind="stable"))])
    np.fill_diagonal(cosines, 0)
    orders = np.argsort(-cosines, kind="stable")[:, :_N_NEAREST].tolist()
    return [
        [(other, round(similar[other], 2)) for other in order if similar[other] >= 0.005]
        for similar, order in zip(cosines.tolist(), orders, strict=True)
    ]


def _map(findings: Findings, trial: Trial) -> dict[str, Any] | None:
    """Place documents on the first two principal components, from 0 to `STEPS`."""
    vectors = trial.vectors[:_N_POINTS]
    # With two directions or fewer there is nothing to project.
    if min(vectors.shape) < 3 or np.linalg.matrix_rank(cosine_similarity(vectors[:200]), 1e-6) < 2:
        return None
    points, shares = project(vectors)
    points = (points.T - points.min(axis=1)) / np.maximum(np.ptp(points, axis=1), 1e-12)
    places = np.round(STEPS * points).astype(int).tolist()
    rows = findings.evaluation.order[: len(points)].tolist()
    truth = findings.decisions.truth
    marks = [[*place, truth[row], row] for place, row in zip(places, rows, strict=True)]
    return {"points": marks, "shares": shares.tolist()}


def as_json(data: Any) -> bytes:
    """Write data as the page's script reads it."""
    return json.dumps(data, separators=(",", ":")).encode()


def _size(data: Any) -> int:
    return len(zlib.compress(as_json(data)))
