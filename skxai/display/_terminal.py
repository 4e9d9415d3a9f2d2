"""Heatmaps in a terminal."""

from typing import IO

from rich.console import Console
from rich.text import Text

from skxai._explanation import Explanation
from skxai.display._heatmap import Heatmap, Run, printable
from skxai.display._prose import strongest

_STYLES = {
    "unknown": "underline",
    "masked": "strike",
    "removed": "bold underline2",
    "explained": "bold underline",
    "unread": "dim italic",
}
_N_LISTED = 5


def print_heatmap(explanation: Explanation, *, file: IO[str] | None = None) -> None:
    """Print a heatmap in colour, with the strongest phrases in brackets.

    The strongest phrases or words are listed below it, so it also reads without colour.

    Parameters
    ----------
    explanation : Explanation
        What to show.
    file : text file or None, default=None
        Where to print. None is standard output.

    Examples
    --------
    >>> from skxai import EIExplainer, FunctionTextModel
    >>> from skxai.display import print_heatmap
    >>> stars = FunctionTextModel(lambda texts: [3 + text.count("good") for text in texts])
    >>> print_heatmap(EIExplainer(stars).fit([""]).explain(["A good film."])[0])
    Why 4?  EI: effect on the prediction · output 4
    A [good] film.
    Strongest: good +1
    """
    draw_heatmap(Heatmap(explanation), Console(file=file, soft_wrap=True))


def draw_heatmap(heatmap: Heatmap, console: Console) -> None:
    """Print a heatmap on a console."""
    title, caption = printable(heatmap.title), printable(heatmap.caption)
    console.print(Text.assemble((title, "bold"), "  ", (caption, "dim")))
    if heatmap.verdict:
        console.print(Text(printable(heatmap.verdict)))

    for block in heatmap.blocks:
        if block.name:
            console.print(Text(f"{printable(block.name)}:", "bold dim"))
        console.print(Text.assemble(*(_draw_run(heatmap, run) for run in block.runs)))

    if console.color_system and heatmap.limit:
        low, high = map(printable, heatmap.ends)
        steps = [(" ", _shade(heatmap, score)) for score in heatmap.scale(11)]
        legend = Text.assemble(f"{low} ", *steps, f" {high}")
        for kind, meaning in heatmap.marks.items():
            legend.append("   ").append(meaning, _STYLES[kind])
        console.print(legend)
    listed = [
        f"{' '.join(printable(text).split())} {heatmap.number(score)}"
        for text, score in strongest(heatmap.why)[:_N_LISTED]
        if score
    ]
    console.print(Text(f"Strongest: {', '.join(listed) or 'none'}"))
    if heatmap.remark:
        console.print(Text(printable(heatmap.remark)))


def _draw_run(heatmap: Heatmap, run: Run) -> Text:
    words = Text()
    for text, kind, score in run.pieces:
        words.append(printable(text), f"{_STYLES.get(kind, '')} {_shade(heatmap, score)}")
    if heatmap.is_outlined(run.phrase):
        return Text.assemble(("[", "dim"), words, ("]", "dim"))
    return words


def _shade(heatmap: Heatmap, score: float) -> str:
    # The terminal's own background is unknown, so faint words keep it and the rest bring theirs.
    if heatmap.opacity(score) < 0.04:
        return ""
    return "#000000 on #{:02x}{:02x}{:02x}".format(*heatmap.on_white(score))
