"""Which documents have similar summary vectors, and their map."""

from typing import Any

import numpy as np
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.neighbors import NearestNeighbors

from skxai._report.findings import Findings
from skxai.display._internal import STEPS, project
from skxai.metrics._internal import Trial

_N_NEAREST, _N_POINTS, _FEWEST_POINTS = 5, 1000, 20
# On a map that shows something, neighbours share a label this much more often than by chance.
_LEAST_KAPPA = 0.4


def nearest(findings: Findings, trial: Trial) -> dict[int, list[tuple[int, float]]]:
    """List, for each document of the sample, the nearest others of it with their cosines."""
    rows = findings.evaluation.sample.tolist()
    cosines = cosine_similarity(trial.vectors[: len(rows)]).round(6)
    np.fill_diagonal(cosines, 0)
    orders = np.argsort(-cosines, kind="stable")[:, :_N_NEAREST].tolist()
    return {
        row: [(rows[other], round(of_row[other], 2)) for other in order if of_row[other] >= 0.005]
        for row, of_row, order in zip(rows, cosines.tolist(), orders, strict=True)
    }


def map_of(findings: Findings, trial: Trial) -> dict[str, Any] | None:
    """Place documents on two principal components, unless the classes do not separate."""
    vectors = trial.vectors[:_N_POINTS]
    if not findings.evaluation.task.has_classes or vectors.shape[0] < _FEWEST_POINTS:
        return None
    if vectors.shape[1] < 3 or np.linalg.matrix_rank(cosine_similarity(vectors[:200]), 1e-6) < 2:
        return None
    points, shares = project(vectors)
    points = (points.T - points.min(axis=1)) / np.maximum(np.ptp(points, axis=1), 1e-12)
    rows = findings.evaluation.order[: len(points)].tolist()
    truth = [findings.decisions.truth[row] for row in rows]
    codes = np.unique([hash(groups) for groups in truth], return_inverse=True)[1]
    neighbours = NearestNeighbors(n_neighbors=_N_NEAREST).fit(points).kneighbors()[1]
    agreement = np.mean(codes[neighbours] == codes[:, None])
    chance = np.mean(codes[:, None] == codes)
    if agreement - chance <= _LEAST_KAPPA * (1 - chance):
        return None
    places = np.round(STEPS * points).astype(int).tolist()
    marks = [[*place, row] for place, row in zip(places, rows, strict=True)]
    return {"points": marks, "share": round(float(shares.sum()), 2)}
