"""The look that all plots share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# The palette of Okabe and Ito.
COLOURS = ["#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#666666"]


def tidy_axes(ax: "Axes | None", height: float = 3.8) -> "Axes":
    """Return `ax`, or the axes of a new figure, without the upper and right frame."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(figsize=(5.5, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def add_legend(ax: "Axes", handles: Iterable[Any], names: Iterable[Any], **style: Any) -> None:
    """Add a legend that shows names as they are, also with a dollar sign or an underscore."""
    legend = ax.legend(list(handles), list(map(str, names)), frameon=False, **style)
    for label in legend.get_texts():
        label.set_parse_math(False)
