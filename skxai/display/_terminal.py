"""Heatmaps in a terminal."""

from collections.abc import Iterable
from typing import IO

from rich.console import Console
from rich.text import Text

from skxai._explanation import Explanation
from skxai.display._heatmap import Heatmap, heatmap_among, printable
from skxai.display._pieces import Run

_STYLES = {
    "unknown": "underline",
    "masked": "strike",
    "removed": "bold underline2",
    "flips": "bold underline2",
    "explained": "bold underline",
    "unread": "dim italic",
}
_GUTTER = "| "  # it sets the document apart, in any encoding and without colours


def print_heatmap(
    explanation: Explanation,
    *,
    file: IO[str] | None = None,
    scale_of: Iterable[Explanation] | None = None,
) -> None:
    """Print a heatmap in colour, with the strongest phrases in brackets.

    The strongest phrases or words are listed below it, so it also reads without colour.

    Parameters
    ----------
    explanation : Explanation
        What to show.
    file : text file or None, default=None
        Where to print. None is standard output.
    scale_of : iterable of Explanation or None, default=None
        Other explanations that the colour scale must cover. Pass the same ones for several
        heatmaps, and equal scores have equal colours in all of them.

    Examples
    --------
    >>> from skxai import EIExplainer, FunctionTextModel
    >>> from skxai.display import print_heatmap
    >>> stars = FunctionTextModel(lambda texts: [3 + text.count("good") for text in texts])
    >>> print_heatmap(EIExplainer(stars).fit([""]).explain(["A good film."])[0])
    Why 4?
    | A [good] film.
    Strongest: good +1
    Unit: effect on the prediction. Output: 4. Method: Exclusion-Inclusion, which leaves out words.
    """
    draw_heatmap(heatmap_among(explanation, scale_of), Console(file=file, soft_wrap=True))


def draw_heatmap(heatmap: Heatmap, console: Console) -> None:
    """Print a heatmap on a console."""

    def print_lines(text: Text, gutter: str = "") -> None:
        # In a file, a line stays whole, so that it can be searched for.
        is_wrapped, width = console.is_terminal, max(console.width - len(gutter), 20)
        for line in text.wrap(console, width) if is_wrapped else text.split(allow_blank=True):
            console.print(Text.assemble((gutter, "dim"), line))

    def say(sentences: str, style: str = "") -> None:
        if sentences:
            print_lines(Text(printable(sentences), style))

    source = f"  {printable(heatmap.source)}" if heatmap.source else ""
    print_lines(Text.assemble((printable(heatmap.title), "bold"), (source, "dim")))
    say(heatmap.verdict)
    for block in heatmap.blocks:
        if block.name:
            print_lines(Text(f"{printable(block.name)}:", "bold dim"), _GUTTER)
        print_lines(Text.assemble(*(_draw_run(heatmap, run) for run in block.runs)), _GUTTER)
    if console.color_system and heatmap.limit:
        low, high = map(printable, heatmap.ends)
        steps = [(" ", _shade(heatmap, score)) for score in heatmap.scale(11)]
        legend = Text.assemble(f"{low} ", *steps, f" {high}")
        for kind, meaning in heatmap.marks.items():
            legend.append("   ").append(meaning, _STYLES[kind])
        console.print(legend)
    for sentences in (heatmap.strongest, heatmap.check, heatmap.remark):
        say(sentences)
    say(heatmap.caption, "dim")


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
