"""What the commands print."""

import os
import shlex
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich import box, get_console
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text

from skxai._explainers import listening
from skxai._tasks import describe_prediction
from skxai._utils import quote, shorten
from skxai.display._internal import printable

_N_SUSPECTS = _N_TERMS = 10
_N_LABELS = 5
_STATUS_STYLES = {"passed": "green", "failed": "bold red", "not tested": "yellow"}
_HEADINGS = {
    "accuracy": "accuracy",
    "f1_micro": "F1",
    "r2": "R²",
    "mae": "mean error",
    "epi": "EPI",
    "epi_predicted_class": "EPI of label",
    "deletion": "deletion",
    "deletion_random": "at random",
    "ms_per_document": "ms a text",
}


def say(message: str = "", style: str | None = None) -> None:
    """Print a message that may hold the user's text, and that is never broken into lines."""
    get_console().print(
        printable(message), style=style, markup=False, emoji=False, highlight=False, soft_wrap=True
    )


@contextmanager
def working() -> Iterator[Callable[[str], None]]:
    """Show a spinner with the progress of explainers. Give a function that sets its caption."""
    console, caption = Console(stderr=True), "Explaining"
    if not console.is_terminal:
        yield lambda text: None
        return
    with console.status(caption) as status:

        def set_caption(text: str) -> None:
            nonlocal caption
            caption = text
            status.update(caption)

        def show(n_done: float, n_planned: float) -> None:
            status.update(f"{caption} ({n_done / n_planned:.0%} of this batch)")

        with listening(show):
            yield set_caption


class Bar:
    """The progress of one run."""

    def __init__(self, progress: Progress, name: str, total: int) -> None:
        self.progress, self.task = progress, progress.add_task(name, total=total, step="")

    def step(self, description: str) -> None:
        """Count the step before as done, and name the next."""
        has_begun = bool(self.progress.tasks[0].fields["step"])
        self.progress.update(self.task, advance=int(has_begun), step=description)


@contextmanager
def progress_bar(name: str, n_steps: int) -> Iterator[Bar]:
    """Show a bar with the step at hand, and leave it on the screen with the time taken."""
    columns = TextColumn("{task.description:<19}"), BarColumn(20), TimeElapsedColumn()
    with Progress(*columns, TextColumn("{task.fields[step]}", style="dim")) as progress:
        bar = Bar(progress, name, n_steps)
        yield bar
        progress.update(bar.task, completed=n_steps, step="")


def print_results(rows: list[dict[str, Any]]) -> None:
    """Print one line for each model and explainer."""
    figures = [name for name in _HEADINGS if any(name in row for row in rows)]
    table = _table(collapse_padding=True)
    digits = {name: 1 if name == "ms_per_document" else 3 for name in figures}
    cells = {
        name: [f"{row[name]:.{digits[name]}f}" if name in row else "" for row in rows]
        for name in figures
    }
    # In a narrow terminal the names fold, and the numbers keep all their digits.
    table.add_column("run", overflow="fold")
    for name in figures:
        words = _HEADINGS[name].split()
        width = max(map(len, [*words, *cells[name]]))
        heading = "\n".join(textwrap.wrap(_HEADINGS[name], width))
        table.add_column(heading, justify="right", no_wrap=True)
    for row, *numbers in zip(rows, *cells.values(), strict=True):
        table.add_row(row["run"], *numbers)
    get_console().print(table)


def print_tests(tests: Any) -> None:
    """Print each test of a check with its status and its reason."""
    table = Table(box=None, show_header=False, pad_edge=False)
    table.add_column(max_width=24, overflow="fold")
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    for test in tests.itertuples():
        status = Text(test.status, _STATUS_STYLES[test.status])
        table.add_row(Text(printable(str(test.test))), status, Text(printable(test.reason)))
    get_console().print(table)


def print_terms(terms: Any) -> None:
    """Print the suspects with their reasons, and a table of the strongest terms."""
    for term in terms[terms["suspect"]].head(_N_SUSPECTS).itertuples():
        target = "" if term.target is None else f" for {term.target}"
        texts = "texts" if term.source == "X" else "training texts"
        segment = "" if term.segment is None else f", in segment {term.segment}"
        say(f"Suspect: {quote(shorten(term.text, 200))}{target}{segment}", "bold")
        say(f"  {term.reason} It is in {term.n_documents:,} {texts}.")
    if (n_more := terms["suspect"].sum() - _N_SUSPECTS) > 0:
        say(f"There are {n_more} more suspects, which --json lists.")
    if terms.empty:
        return
    if terms["suspect"].any():
        say()
    figures = {"n_documents": "texts", "n_changed": "changed", "reliance": "reliance"}
    shown = terms.head(_N_TERMS)
    if "growth" in terms:  # the largest gains and the largest losses
        figures = {"n_documents": "texts", "old_reliance": "old", "reliance": "new"}
        shown = terms.loc[terms["growth"].abs().nlargest(_N_TERMS).index.sort_values()]
    table = _table()
    # In a narrow terminal the names are shortened, and the numbers keep all their digits.
    for heading, width in [("term", 32), ("class", 24)]:
        table.add_column(heading, max_width=width)
    for heading in figures.values():
        table.add_column(heading, justify="right", no_wrap=True)
    for term in shown.to_dict("records"):
        names = term["text"], "" if term["target"] is None else str(term["target"])
        numbers = (f"{term[name]:{',' if name.startswith('n_') else 'z.2f'}}" for name in figures)
        cells = (Text(printable(name), no_wrap=True, overflow="ellipsis") for name in names)
        table.add_row(*cells, *numbers)
    get_console().print(table)
    what = "old and new are each model's reliance:" if "growth" in terms else "Reliance is"
    say(f"{what.capitalize()} the share of its margin that a text loses without the term.")


def print_suspect_labels(suspects: Any) -> None:
    """Print the first of the labels that may be wrong, with their reasons."""
    for one in suspects.head(_N_LABELS).itertuples():
        label, suggested = (
            quote(shorten(describe_prediction(value, is_number=isinstance(value, float))))
            for value in (one.label, one.suggested)
        )
        words = f" by the words {shorten(', '.join(one.words))}" if one.words else ""
        say(f"\n{one.source} has {label}, but looks like {suggested}{words}:", "bold")
        say(f"  {shorten(' '.join(one.text.split()), 200)}")
    if len(suspects) > _N_LABELS:
        say("\nFor all suspects, write a page with -o data.html, or a table with -o labels.csv.")


def print_drift(differences: Any) -> None:
    """Print the verdict, and a table of what differs."""
    say(differences.attrs["summary"], "bold")
    if differences.empty:
        return
    table = _table()
    table.add_column("texts with", overflow="fold")
    for heading in ("old", "new", "predictions changed"):
        table.add_column(heading, justify="right", no_wrap=True)
    for one in differences.itertuples():
        changed = f"{one.n_changed:,} of {one.n_tested:,}" if one.n_tested else ""
        shares = f"{one.share_old:.1%}", f"{one.share_new:.1%}"
        table.add_row(Text(printable(one.condition)), *shares, changed)
    say()
    get_console().print(table)


def command(*arguments: str) -> str:
    """Write a call of skxai for this system's shell, also where skxai is not on the PATH."""
    script = Path(sys.argv[0])
    if shutil.which("skxai"):
        program = ["skxai"]
    elif script.stem == "skxai":
        program = [_relative(script)]
    else:
        program = [sys.executable, "-m", "skxai"]
    join = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
    return join([*program, *arguments])


def _table(**settings: Any) -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, **settings)


def _relative(path: Path) -> str:
    try:
        return os.path.relpath(path)
    except ValueError:  # on Windows, it may be on another drive
        return str(path)
