"""Heatmaps as matplotlib figures."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from rich.cells import cell_len, chop_cells

from skxai._explanation import Explanation
from skxai.display._heatmap import Heatmap, heatmap_among, printable
from skxai.display._pieces import Piece

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Text is set on a grid of monospaced cells; these are a cell's sides in units of the font size.
_CELL_WIDTH, _CELL_HEIGHT = 0.602, 1.75
_FONT_SIZE = 10.0
_FIGURE_COLUMNS = 90
_MAX_LINES = 400
_INDENT, _PADDING = 1, 0.5  # around the document, in columns and in lines


class _Box(NamedTuple):
    line: float
    column: int
    piece: Piece
    phrase: int | None = None  # tells outlined phrases apart
    is_document: bool = False


def plot_heatmap(
    explanation: Explanation,
    *,
    ax: "Axes | None" = None,
    scale_of: Iterable[Explanation] | None = None,
) -> "Axes":
    """Draw a heatmap with matplotlib.

    It is set in matplotlib's monospaced font. For scripts that this lacks, or that run from right
    to left, use ``to_html``.

    Parameters
    ----------
    explanation : Explanation
        What to show; its text may take up to 400 lines.
    ax : matplotlib Axes or None, default=None
        Where to draw; the text shrinks to fit. None makes a figure as tall as the text needs.
    scale_of : iterable of Explanation or None, default=None
        Other explanations that the colour scale must cover. Pass the same ones for several
        heatmaps, and equal scores have equal colours in all of them.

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
    heatmap = heatmap_among(explanation, scale_of)
    n_lines = _lay_out(heatmap, _FIGURE_COLUMNS)[-1].line + 1
    if n_lines > _MAX_LINES:
        raise ValueError(
            f"The text takes {n_lines:,.0f} lines, and a figure holds {_MAX_LINES}. Use to_html()."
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
    _frame_document(ax, boxes, n_columns, size)
    return ax


def _new_axes(n_lines: float) -> "Axes":
    from matplotlib import pyplot

    margin = 0.15
    width = _FIGURE_COLUMNS * _CELL_WIDTH * _FONT_SIZE / 72
    height = n_lines * _CELL_HEIGHT * _FONT_SIZE / 72
    across, down = width + 2 * margin, height + 2 * margin
    figure = pyplot.figure(figsize=(across, down))
    return figure.add_axes((margin / across, margin / down, width / across, height / down))


def _lay_out(heatmap: Heatmap, n_columns: int) -> list[_Box]:
    """Place the title, the document, the legend and the sentences about them."""
    header = [Piece(heatmap.title, "title"), Piece(f"\n{heatmap.verdict}", "gap")]
    document: list[tuple[Piece, int | None]] = []
    for block in heatmap.blocks:
        if block is not heatmap.blocks[0]:
            document.append((Piece("\n", "gap"), None))
        if block.name:
            document.append((Piece(f"{block.name}:\n", "note"), None))
        for run in block.runs:
            outline = run.phrase.start if run.phrase and heatmap.is_outlined(run.phrase) else None
            document += [(piece, outline) for piece in run.pieces]

    above = _flow([(piece, None) for piece in header[: 1 + bool(heatmap.verdict)]], n_columns, 0)
    top = above[-1].line + 1 + _PADDING
    # An empty document still takes a line.
    inside = _flow(document, n_columns - 2 * _INDENT, top) or [_Box(top, 0, Piece("", "gap"))]
    inside = [box._replace(column=box.column + _INDENT, is_document=True) for box in inside]
    footer = [(piece, None) for piece in _footer(heatmap)]
    return above + inside + _flow(footer, n_columns, inside[-1].line + 1 + _PADDING)


def _footer(heatmap: Heatmap) -> list[Piece]:
    pieces = []
    if heatmap.limit:
        low, high = heatmap.ends
        steps = [Piece("\u00a0", "word", score) for score in heatmap.scale(11)]
        pieces += [Piece(f"{low} ", "note"), *steps, Piece(f" {high}", "note")]
    for kind, meaning in heatmap.marks.items():
        pieces += [Piece("   ", "gap"), Piece(meaning.replace(" ", "\u00a0"), kind)]
    lines = (heatmap.check, "gap"), (heatmap.remark, "gap"), (heatmap.caption, "note")
    for sentences, kind in lines:
        if sentences:
            pieces.append(Piece("\n" * bool(pieces) + sentences, kind))
    return pieces


def _flow(pieces: Sequence[tuple[Piece, int | None]], n_columns: int, line: float) -> list[_Box]:
    """Place pieces from a line on, breaking lines at spaces."""
    boxes, column, n_columns = [], 0, max(n_columns, 2)
    for piece, phrase in pieces:
        for chunk in re.findall(r"\n| +|[^ \n]+", printable(piece.text).expandtabs(4)):
            for part in [chunk] if chunk == "\n" else chop_cells(chunk, n_columns):
                # Punctuation may hang into the margin, so that it never opens a line.
                room = n_columns + (not part[0].isalnum() and len(part) == 1) - column
                if part == "\n" or cell_len(part) > room:
                    line, column = line + 1, 0
                    if not part.strip(" \n"):
                        continue
                boxes.append(_Box(line, column, piece._replace(text=part), phrase))
                column += cell_len(part)
    return boxes


def _frame_document(ax: "Axes", boxes: list[_Box], n_columns: int, size: float) -> None:
    lines = [box.line for box in boxes if box.is_document]
    top, bottom = min(lines) - 0.5 - _PADDING / 2, max(lines) + 0.5 + _PADDING / 2
    across, down = [0, n_columns, n_columns, 0, 0], [top, top, bottom, bottom, top]
    ax.plot(across, down, color="0.7", lw=size / 12, clip_on=False)


def _draw(ax: "Axes", heatmap: Heatmap, boxes: list[_Box], size: float) -> None:
    from matplotlib.patches import Rectangle

    def rectangle(line: float, start: float, stop: float, **style: Any) -> None:
        ax.add_artist(Rectangle((start, line - 0.4), stop - start, 0.8, clip_on=False, **style))

    outlines: dict[tuple[int, float], tuple[int, int]] = {}
    for line, start, (text, kind, score), phrase, _ in boxes:
        stop = start + cell_len(text)
        if score:
            colour = [part / 255 for part in heatmap.colour(score)]
            rectangle(line, start, stop, facecolor=colour, alpha=heatmap.opacity(score), lw=0)
        if kind in ("unknown", "masked"):
            height, dashes = (line + 0.36, ":") if kind == "unknown" else (line, "-")
            ax.plot([start, stop], [height, height], dashes, color="0.3", lw=size / 10)
        if kind == "flips":
            ax.plot([start, stop], [line + 0.42] * 2, color="0.1", lw=size / 8)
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
            weight="bold" if kind in ("title", "removed", "flips", "explained") else "normal",
            style="italic" if kind == "unread" else "normal",
            alpha={"note": 0.75, "unread": 0.55}.get(kind),
            parse_math=False,
            usetex=False,
            in_layout=False,
        )
    for (_, line), (start, stop) in outlines.items():
        rectangle(line, start - 0.1, stop + 0.1, fill=False, edgecolor="0.3", lw=size / 14)
