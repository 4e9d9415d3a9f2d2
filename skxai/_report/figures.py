"""The table of figures, and the geometry of the deletion curves."""

from typing import Any, NamedTuple

import numpy as np

from skxai.metrics._table import METRICS
from skxai.metrics._trials import Trial


class Row(NamedTuple):
    """How the table shows one figure."""

    title: str
    meaning: str
    higher_is_better: bool | None  # None if no explainer is called the best
    favours_removal: bool = False


_ROWS = {
    "deletion": Row("Deletion", "what deleting the top words does", True, True),
    **{
        key: Row(metric.title, metric.meaning, metric.higher_is_better, metric.favours_removal)
        for key, metric in METRICS.items()
    },
    "sanity": Row("Sanity", "change with random weights", None),
    "epi": Row("EPI", "vote of the nearest vectors", True),
    "ms_per_document": Row("Milliseconds", "for one document", None),
}
# The plotting area within the picture, whose size is 480 by 260.
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 468, 10, 216


class Cell(NamedTuple):
    """One explainer's figure."""

    number: str
    detail: str = ""
    is_best: bool = False
    has_edge: bool = False


def table_rows(trials: list[Trial]) -> list[tuple[str, str, list[Cell]]]:
    """Return the name, the meaning and the cells of each figure that any trial has."""
    rows, n_vectors = [], max(trial.vectors.shape[0] for trial in trials)
    for key, row in _ROWS.items():
        values = [trial.figures[key] for trial in trials if key in trial.figures]
        if not values:
            continue
        best = {True: max(values), False: min(values), None: None}[row.higher_is_better]
        rows.append(
            (row.title, row.meaning, [_cell(trial, key, best, n_vectors) for trial in trials])
        )
    return rows


def _cell(trial: Trial, key: str, best: float | None, n_vectors: int) -> Cell:
    figures = trial.figures
    if key not in figures:
        return Cell("")
    if key == "ms_per_document":
        return Cell(f"{float(f'{figures[key]:.2g}'):,g}")
    detail = margin(figures, key)
    if key == "epi" and trial.vectors.shape[0] < n_vectors:
        detail = f"of {trial.vectors.shape[0]:,}"
    has_edge = figures["optimises_deletion"] and _ROWS[key].favours_removal
    return Cell(number(figures[key]), detail, figures[key] == best, has_edge)


def number(value: float) -> str:
    """Write a figure."""
    return f"{value:z,.3f}" if abs(value) < 100 else f"{value:,.0f}"


def margin(figures: dict[str, Any], key: str) -> str:
    """Write half the width of a figure's interval, if it has one."""
    low, high = figures.get(f"{key}_low"), figures.get(f"{key}_high")
    return "" if low is None else f"±{number((high - low) / 2)}"


def curve_chart(trials: list[Trial]) -> dict[str, Any]:
    """Return the lines and ticks of the deletion curves, in the picture's coordinates."""
    from matplotlib.ticker import MaxNLocator

    first = trials[0].curve
    curves = np.array(
        [trial.curve.change if first.accuracy is None else trial.curve.accuracy for trial in trials]
    )
    steps = np.arange(curves.shape[1])
    low, high = (curves.min(), max(curves.max(), curves.min() + 1e-3))
    levels = np.array(MaxNLocator(5, steps=[1, 2, 5]).tick_values(low, high))
    counts = [
        n
        for n in MaxNLocator(8, steps=[1, 2, 5], integer=True).tick_values(0, steps[-1])
        if n <= steps[-1]
    ]

    def across(values: Any) -> list[float]:
        return np.interp(values, steps[[0, -1]], [_LEFT, _RIGHT]).round(1).tolist()

    def up(values: Any) -> list[float]:
        return np.interp(values, levels[[0, -1]], [_BOTTOM, _TOP]).round(1).tolist()

    return {
        "lines": [" ".join(map("{},{}".format, across(steps), up(curve))) for curve in curves],
        "across": [(at, f"{n:g}") for at, n in zip(across(counts), counts, strict=True)],
        "up": [
            (at, f"{level:z.4g}") for at, level in zip(up(levels), levels.round(10), strict=True)
        ],
        "box": (_LEFT, _RIGHT, _TOP, _BOTTOM),
        "what": f"Change in the {first.output}"
        if first.accuracy is None
        else "Predictions unchanged",
    }
