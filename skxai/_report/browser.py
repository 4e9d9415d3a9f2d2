"""The data behind the document browser and the map, within a budget of bytes."""

import json
import time
import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import cosine_similarity

from skxai._explainers import CounterfactualExplainer, ExternalExplainer
from skxai._explainers.chunks import stack_rows
from skxai._explanation import Explanation
from skxai._report.findings import Findings
from skxai._text import encodable
from skxai._utils import Array
from skxai.display._heatmap import Heatmap
from skxai.display._overviews import project
from skxai.metrics._comparison import Trial

STEPS = 999  # scores travel as whole numbers, from minus to plus this
_MAX_CLASSES, _N_NEAREST, _N_POINTS, _N_CITED = 20, 5, 1000, 3
_AT_ONCE = 20
_SEARCH_SECONDS = 20  # for the counterfactuals that no explainer of the user's has found


def browser_data(findings: Findings, n_bytes: int) -> dict[str, Any]:
    """Return what the page's script needs of one model; `n_bytes` bounds it once compressed."""
    comparison, decisions = findings.comparison, findings.decisions
    maps = [_map(findings, trial) for trial in findings.trials]
    n_bytes -= _size([maps, decisions.names])
    cited = [shortcut.example.row for shortcut in findings.shortcuts]
    cited += [
        row for confusion in findings.confusions for row in confusion.rows[:_N_CITED].tolist()
    ]
    wanted = list(dict.fromkeys([*cited, *comparison.sample.tolist()]))

    documents: list[dict[str, Any]] = []
    for start in range(0, len(wanted), _AT_ONCE):
        n_before = len(documents)
        for document in _documents(findings, np.array(wanted[start : start + _AT_ONCE])):
            # What is added below takes less than the spare bytes.
            if (size := _size(document) + 600 + 50 * len(findings.trials)) <= n_bytes:
                documents.append(document)
                n_bytes -= size
        if len(documents) == n_before:
            break
    documents.sort(key=lambda document: document["row"])
    rows = np.array([document["row"] for document in documents], np.int64)
    if documents:
        nearest = zip(*(_nearest(findings, trial, rows) for trial in findings.trials), strict=True)
        found = _counterfactuals(findings, rows)
        for document, its_nearest in zip(documents, nearest, strict=True):
            document["nearest"] = its_nearest
            document["counterfactual"] = _removal(findings, found.get(document["row"]))
    return {
        "groups": decisions.names,
        "explainers": [str(trial.name) for trial in findings.trials],
        "lead": findings.trials.index(findings.lead),
        "maps": maps,
        "documents": documents,
        "total": len(comparison.y),
        "sampled": int(np.isin(rows, comparison.sample).sum()),
    }


def _documents(findings: Findings, rows: Array) -> Iterator[dict[str, Any]]:
    comparison, decisions = findings.comparison, findings.decisions
    by_trial = [_explain_classes(findings, trial, rows) for trial in findings.trials]
    for row, explained in zip(rows.tolist(), zip(*by_trial, strict=True), strict=True):
        why = explained[0][0]
        yield {
            "row": row,
            "text": encodable(why.text),  # a browser would join halves, and so move all offsets
            "steps": np.diff(why.offsets.ravel(), prepend=0).tolist(),
            "unknown": np.flatnonzero(why.unknown).tolist(),
            "truncated": why.truncated,
            "truth": int(decisions.truth[row]),
            "predicted": int(decisions.predicted[row]),
            "labels": [
                decisions.describe(it[row]) for it in (comparison.y, comparison.predictions)
            ],
            "wrong": bool(decisions.is_wrong[row]),
            "views": [[_view(findings, why) for why in its] for its in explained],
        }


def _explain_classes(findings: Findings, trial: Trial, rows: Array) -> list[list[Explanation]]:
    """Explain each document's predicted class, its true one, and then the likeliest others."""
    explainer, decisions, X = trial.explainer, findings.decisions, findings.comparison.take(rows)
    # These two share no work between classes, and have explained most of the rows already.
    is_unshared = isinstance(explainer, CounterfactualExplainer | ExternalExplainer)
    if is_unshared or decisions.threshold is not None:
        known = _known(findings, trial)
        new = np.array([row for row in rows if row not in known], np.int64)
        known.update(zip(new, explainer.explain(findings.comparison.take(new)), strict=True))
        return [[known[row]] for row in rows]
    adapter, inputs = explainer._start(X)
    outputs = adapter.outputs(adapter.read(inputs), adapter.responses[-1])
    columns = np.arange(adapter.n_outputs)
    keys = (
        -outputs,
        columns != decisions.truth[rows, None],
        columns != decisions.predicted[rows, None],
    )
    classes = np.lexsort(keys)[:, :_MAX_CLASSES]
    explanations, size = (
        list(explainer._explain_columns(adapter, inputs, classes)),
        classes.shape[1],
    )
    return [explanations[start : start + size] for start in range(0, len(explanations), size)]


def _known(findings: Findings, trial: Trial) -> dict[int, Explanation]:
    return dict(zip(findings.comparison.sample.tolist(), trial.explanations, strict=True))


def _view(findings: Findings, why: Explanation) -> dict[str, Any]:
    heatmap = Heatmap(why)
    return {
        "target": None if why.target is None else findings.decisions.labels.index(why.target),
        "title": heatmap.title,
        "caption": heatmap.caption,
        "remark": heatmap.remark if why.signed else "",
        "ends": heatmap.ends,
        "signed": why.signed,
        "limit": float(f"{heatmap.limit:.4g}"),
        "scores": np.round(why.scores * STEPS / (heatmap.limit or 1)).astype(int).tolist(),
        "phrases": [phrase[:2] for phrase in why.phrases if heatmap.is_outlined(phrase)],
    }


def _counterfactuals(findings: Findings, rows: Array) -> dict[int, Explanation]:
    """Search the shortest documents first, for as long as the time lasts."""
    comparison, found = findings.comparison, {}
    explainer = CounterfactualExplainer(comparison.model, threshold=findings.decisions.threshold)
    for trial in findings.trials:
        if isinstance(trial.explainer, CounterfactualExplainer):
            explainer, found = trial.explainer, _known(findings, trial)
    if not found:
        explainer.fit(comparison.take(rows[:1]))
    adapter = comparison.adapter
    lengths = [document.n_words for document in comparison.read(rows)]
    waiting = [
        row
        for n_words, row in sorted(zip(lengths, rows.tolist(), strict=True))
        if row not in found and not explainer._size_problem(adapter, n_words)
    ]
    deadline, size = time.perf_counter() + _SEARCH_SECONDS, 1
    while waiting and (start := time.perf_counter()) < deadline:
        some, waiting = waiting[:size], waiting[size:]
        found.update(zip(some, explainer.explain(comparison.take(np.array(some))), strict=True))
        size = min(2 * size, _AT_ONCE) if time.perf_counter() - start < 2 else max(size // 2, 1)
    return found


def _removal(findings: Findings, why: Explanation | None) -> dict[str, Any] | None:
    if why is None:
        return None
    after = None if why.counterfactual is None else findings.decisions.describe(why.counterfactual)
    return {"phrases": [phrase[:2] for phrase in why.phrases], "after": after}


def _nearest(findings: Findings, trial: Trial, rows: Array) -> list[list[tuple[int, float]]]:
    """List, for each of the rows, the nearest others as (position in `rows`, cosine)."""
    comparison = findings.comparison
    places = comparison.order.argsort()[rows]
    is_new = places >= trial.vectors.shape[0]
    new = trial.explainer._transform(comparison.take(rows[is_new]))
    vectors = stack_rows([trial.vectors[places[~is_new]], new])
    cosines = cosine_similarity(vectors[np.argsort(np.argsort(is_new, kind="stable"))])
    np.fill_diagonal(cosines, 0)
    orders = np.argsort(-cosines, kind="stable")[:, :_N_NEAREST].tolist()
    return [
        [(other, round(its[other], 2)) for other in order if its[other] > 0]
        for its, order in zip(cosines.tolist(), orders, strict=True)
    ]


def _map(findings: Findings, trial: Trial) -> dict[str, Any] | None:
    """Place documents on the first two principal components, from 0 to `STEPS`."""
    vectors = trial.vectors[:_N_POINTS]
    # With two directions or fewer there is nothing to project.
    if min(vectors.shape) < 3 or np.linalg.matrix_rank(cosine_similarity(vectors[:200]), 1e-6) < 2:
        return None
    points, shares = project(vectors)
    points = (points.T - points.min(axis=1)) / np.maximum(np.ptp(points, axis=1), 1e-12)
    rows = findings.comparison.order[: len(points)]
    columns = [np.round(STEPS * points), findings.decisions.truth[rows], rows]
    return {"points": np.column_stack(columns).astype(int).tolist(), "shares": shares.tolist()}


def as_json(data: Any) -> bytes:
    """Write data as the page's script reads it."""
    return json.dumps(data, separators=(",", ":")).encode()


def _size(data: Any) -> int:
    return len(zlib.compress(as_json(data)))
