"""Heatmaps as matplotlib figures."""

import re
from typing import TYPE_CHECKING, Any, NamedTuple

from rich.cells import cell_len, chop_cells

from skxai._explanation import Explanation
from skxai.display._heatmap import Heatmap, Piece, printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Text is set on a grid of monospaced cells; these are a cell's sides in units of the font size.
_CELL_WIDTH, _CELL_HEIGHT = 0.602, 1.75
_FONT_SIZE = 10.0
_FIGURE_COLUMNS = 90
_MAX_LINES = 400


class _Box(NamedTuple):
    line: int
    column: int
    piece: Piece
    phrase: int | None = None  # tells outlined phrases apart


def plot_heatmap(explanation: Explanation, *, ax: "Axes | None" = None) -> "Axes":
    """Draw a heatmap with matplotlib.

    It is set in matplotlib's monospaced font. For scripts that this lacks, or that run from right
    to left, use ``to_html``.

    Parameters
    ----------
    explanation : Explanation
        What to show; its text may take up to 400 lines.
    ax : matplotlib Axes or None, default=None
        Where to draw; the text shrinks to fit. None makes a figure as tall as the text needs.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> from skxai import LRPExplainer
    >>> from skxai.display import plot_heatmap
    >>> from skxai.models import make_svm
    >>> lrp = LRPExplainer(make_svm()).fit(["good film", "bad film"], ["pos", "neg"])
    >>> ax = plot_heatmap(lrp.explain(["A good film."])[0])
    >>> ax.figure.savefig("heatmap.png")  # doctest: +SKIP
    """
    heatmap = Heatmap(explanation)
    n_lines = _lay_out(heatmap, _FIGURE_COLUMNS)[-1].line + 1
    if n_lines > _MAX_LINES:
        raise ValueError(
            f"The text takes {n_lines:,} lines, and a figure holds {_MAX_LINES}. Use to_html()."
        )
    if ax is None:
        ax = _new_axes(n_lines)
    ax.set_axis_off()
    figure: Any = ax.figure.figure  # the whole figure, also of a subfigure
    if engine := figure.get_layout_engine():  # it would resize the axes under the text
        engine.execute(figure)

    width, height = (72 * side / ax.figure.dpi for side in (ax.bbox.width, ax.bbox.height))
    size = _FONT_SIZE
    while True:
        n_columns = max(round(width / (size * _CELL_WIDTH)), 1)
        boxes = _lay_out(heatmap, n_columns)
        if (boxes[-1].line + 0.99) * size * _CELL_HEIGHT <= height or size < 1:
            break
        size *= 0.95
    ax.set(
        xlim=(0, width / (size * _CELL_WIDTH)), ylim=(height / (size * _CELL_HEIGHT) - 0.5, -0.5)
    )
    _draw(ax, heatmap, boxes, size)
    return ax


def _new_axes(n_lines: int) -> "Axes":
    from matplotlib import pyplot

    margin = 0.15
    width = _FIGURE_COLUMNS * _CELL_WIDTH * _FONT_SIZE / 72
    height = n_lines * _CELL_HEIGHT * _FONT_SIZE / 72
    across, down = width + 2 * margin, height + 2 * margin
    figure = pyplot.figure(figsize=(across, down))
    return figure.add_axes((margin / across, margin / down, width / across, height / down))


def _lay_out(heatmap: Heatmap, n_columns: int) -> list[_Box]:
    """Place the title, the text and the legend, breaking lines at spaces."""
    header = [Piece(heatmap.title, "title"), Piece(f"  {heatmap.caption}\n", "note")]
    if heatmap.verdict:
        header.append(Piece(f"{heatmap.verdict}\n", "gap"))
    low, high = heatmap.ends
    legend = [Piece("\n", "gap")]
    if heatmap.remark:
        legend.append(Piece(f"{heatmap.remark}\n", "note"))
    if heatmap.limit:
        steps = [Piece("\u00a0", "word", score) for score in heatmap.scale(11)]
        legend += [Piece(f"{low} ", "note"), *steps, Piece(f" {high}", "note")]
    for kind, meaning in heatmap.marks.items():
        legend += [Piece("   ", "gap"), Piece(meaning, kind)]
    pieces: list[tuple[Piece, int | None]] = [(piece, None) for piece in header]
    for block in heatmap.blocks:
        if block is not heatmap.blocks[0]:
            pieces.append((Piece("\n", "gap"), None))
        if block.name:
            pieces.append((Piece(f"{block.name}:\n", "note"), None))
        for run in block.runs:
            outline = run.phrase.start if run.phrase and heatmap.is_outlined(run.phrase) else None
            pieces += [(piece, outline) for piece in run.pieces]
    pieces += [(piece, None) for piece in legend]

    boxes, line, column = [], 0, 0
    for piece, phrase in pieces:
        for chunk in re.findall(r"\n| +|[^ \n]+", printable(piece.text).expandtabs(4)):
            for part in [chunk] if chunk == "\n" else chop_cells(chunk, n_columns):
                # Punctuation may hang into the margin, so that it never opens a line.
                room = n_columns + (piece.kind == "gap") - column
                if part == "\n" or cell_len(part) > room:
                    line, column = line + 1, 0
                    if not part.strip(" \n"):
                        continue
                boxes.append(_Box(line, column, piece._replace(text=part), phrase))
                column += cell_len(part)
    return boxes


def _draw(ax: "Axes", heatmap: Heatmap, boxes: list[_Box], size: float) -> None:
    from matplotlib.patches import Rectangle

    def rectangle(line: int, start: float, stop: float, **style: Any) -> None:
        ax.add_artist(Rectangle((start, line - 0.4), stop - start, 0.8, clip_on=False, **style))

    outlines: dict[tuple[int, int], tuple[int, int]] = {}
    for line, start, (text, kind, score), phrase in boxes:
        stop = start + cell_len(text)
        if score:
            colour = [part / 255 for part in heatmap.colour(score)]
            rectangle(line, start, stop, facecolor=colour, alpha=heatmap.opacity(score), lw=0)
        if kind in ("unknown", "masked"):
            height, dashes = (line + 0.36, ":") if kind == "unknown" else (line, "-")
            ax.plot([start, stop], [height, height], dashes, color="0.3", lw=size / 10)
        if not text.strip():
            continue
        if phrase is not None:
            outlines[phrase, line] = outlines.get((phrase, line), (start, stop))[0], stop
        ax.text(
            start,
            line + 0.17,
            text,
            family="DejaVu Sans Mono",
            size=size,
            weight="bold" if kind in ("title", "removed", "explained") else "normal",
            style="italic" if kind == "unread" else "normal",
            alpha={"note": 0.75, "unread": 0.55}.get(kind),
            parse_math=False,
            usetex=False,
            in_layout=False,
        )
    for (_, line), (start, stop) in outlines.items():
        rectangle(line, start - 0.1, stop + 0.1, fill=False, edgecolor="0.3", lw=size / 14)
