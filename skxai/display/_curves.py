"""Plots of the metrics' curves."""

from collections.abc import Iterator, Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from skxai.display._axes import COLOURS, add_legend, tidy_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from skxai.metrics import DeletionCurve, EPIResult

_DASHES = ["-", "--", "-.", ":"]  # they keep curves apart where they coincide


def plot_deletion_curves(
    curves: Mapping[str, "DeletionCurve"], *, ax: "Axes | None" = None
) -> "Axes":
    """Plot how the predictions change against the number of words deleted.

    Parameters
    ----------
    curves : mapping of str to DeletionCurve
        Results of :func:`~skxai.metrics.deletion_curve`, under their names in the legend.
    ax : matplotlib Axes or None, default=None
        Where to draw. None makes a figure.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> from skxai import LRPExplainer
    >>> from skxai.display import plot_deletion_curves
    >>> from skxai.metrics import deletion_curve
    >>> from skxai.models import make_svm
    >>> X, y = ["good film", "bad film"], ["pos", "neg"]
    >>> svm = make_svm().fit(X, y)
    >>> curve = deletion_curve(svm, LRPExplainer(svm).fit(X).explain(X), max_words=2)
    >>> plot_deletion_curves({"LRP": curve}).get_ylabel()
    'Share of predictions unchanged'
    """
    ax = _axes(curves, ax)
    has_accuracy = all(curve.accuracy is not None for curve in curves.values())
    lines: list[Any] = [one.accuracy if has_accuracy else one.change for one in curves.values()]
    for values, style in zip(lines, _styles(), strict=False):
        ax.plot(values, **style)
    label = f"Change in {next(iter(curves.values())).output}"
    if has_accuracy and all(curve._has_labels for curve in curves.values()):
        label = "Accuracy"
    elif has_accuracy:
        starts_whole = all(values[0] == 1 for values in lines)
        label = (
            "Share of predictions unchanged" if starts_whole else "Share predicted as the target"
        )
    return _finish(ax, curves, "Words deleted", label)


def plot_epi_curves(results: Mapping[str, "EPIResult"], *, ax: "Axes | None" = None) -> "Axes":
    """Plot the neighbours' accuracy against their number, with one standard deviation around it.

    Parameters
    ----------
    results : mapping of str to EPIResult
        Results of :func:`~skxai.metrics.explanatory_power_index`, under their names in the legend.
    ax : matplotlib Axes or None, default=None
        Where to draw. None makes a figure.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> from skxai.display import plot_epi_curves
    >>> from skxai.metrics import explanatory_power_index
    >>> epi = explanatory_power_index([[1, 0], [0, 1]] * 20, [0, 1] * 20)
    >>> plot_epi_curves({"toy": epi}).get_xlabel()
    'Neighbours (K)'
    """
    ax = _axes(results, ax)
    for result, style in zip(results.values(), _styles(), strict=False):
        k, mean, std = np.arange(len(result.curve)) + 1, result.curve, result.curve_std
        ax.plot(k, mean, marker="o", markevery=[result.k - 1], **style)
        ax.fill_between(k, mean - std, mean + std, color=style["color"], alpha=0.15, lw=0)
    return _finish(ax, results, "Neighbours (K)", "Accuracy of the neighbours' vote")


def _axes(named: Mapping[str, Any], ax: "Axes | None") -> "Axes":
    if not isinstance(named, Mapping) or not named:
        raise TypeError("Pass a dict with a name for each result, as in {'LRP': result}.")
    return tidy_axes(ax)


def _styles() -> Iterator[dict[str, Any]]:
    for colour, dashes in zip(cycle(COLOURS), cycle(_DASHES)):
        yield {"color": colour, "linestyle": dashes}


def _finish(ax: "Axes", named: Mapping[str, Any], xlabel: str, ylabel: str) -> "Axes":
    ax.set(xlabel=xlabel, ylabel=ylabel)
    ax.locator_params(axis="x", integer=True)
    ax.grid(alpha=0.25)
    add_legend(ax, list(ax.lines)[-len(named) :], named)
    return ax
