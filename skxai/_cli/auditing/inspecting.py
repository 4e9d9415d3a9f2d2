"""The work of the command data."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from skxai._cli.auditing.delivery import Delivery, records
from skxai._cli.auditing.held_out import Documents, read_documents
from skxai._cli.output import print_suspect_labels, progress_bar, say
from skxai._cli.reading import CORPUS_OPTIONS, judge_task
from skxai._utils import Array
from skxai.audit import DataInspection, inspect_data
from skxai.audit._internal import with_data_page

if TYPE_CHECKING:
    import pandas as pd


def inspect_file(test_file: Path | None, encoder: str | None, **settings: Any) -> None:
    """Inspect a file's rows, and deliver the findings."""
    delivery, file = Delivery.take(settings, [test_file], has_table=True), settings["file"]
    reading, task = {name: settings[name] for name in CORPUS_OPTIONS}, settings["task"]
    is_table = delivery.output is not None and delivery.output.suffix.lower() == ".csv"
    needs_labels = bool(is_table or encoder or task)
    training, split = read_documents(file, task, reading, needs_labels=needs_labels)
    if training.y is not None:
        task = "multilabel" if isinstance(training.y, list) else task or judge_task(training.y)
    training, test = _parts(training, split)
    if test_file is not None:
        given, its_test_rows = _parts(*read_documents(test_file, task, reading, needs_labels=False))
        test = its_test_rows or given
    elif test is not None:
        say(f"{file.name} has a split, so its test rows are only compared with the others.")

    with progress_bar("data", 1) as progress:
        progress.step("inspecting")
        of_test = {} if test is None else {"X_test": test.X, "y_test": test.y}
        choices = {"encoder": encoder, "task": task or "auto", "random_state": settings["seed"]}
        found = inspect_data(
            training.X, training.y, **of_test, **choices, n_jobs=settings["n_jobs"]
        )
    test_sources = [] if test is None else test.sources
    subject = file.name if test_file is None else f"{file.name}, beside {test_file.name}"
    found = with_data_page(found, subject, training.sources, test_sources)
    labels = _with_sources(found.labels, training.sources)
    labels["neighbours"] = [
        [training.sources[row] for row in rows] for rows in labels["neighbours"]
    ]
    overlap = _with_sources(found.overlap, training.sources)
    say(f"\n{found.summary}")
    print_suspect_labels(labels[labels["suspect"]])
    result = {
        "summary": found.summary,
        "n_documents": len(training.sources),
        "figures": _figures(found, has_test=test is not None),
        "labels": records(labels[labels["suspect"]]),
        "duplicates": records(_with_sources(found.duplicates, training.sources)),
        "overlap": records(_with_sources(overlap, test_sources, "test_")),
        "traits": records(found.traits),
    }
    delivery.send("data", result, found.to_html(), _for_a_spreadsheet(labels))


def _parts(documents: Documents, split: Array | None) -> tuple[Documents, Documents | None]:
    """Set a file's test rows apart, if it has both those and others."""
    if split is None or "test" not in split or (split == "test").all():
        return documents, None
    return documents.take(split != "test", ""), documents.take(split == "test", "")


def _with_sources(table: "pd.DataFrame", sources: list[str], prefix: str = "") -> "pd.DataFrame":
    """Name the rows by their places in the file too."""
    table = table.copy()
    table.insert(0, f"{prefix}source", [sources[row] for row in table[f"{prefix}row"]])
    return table


def _figures(found: DataInspection, *, has_test: bool) -> dict[str, int]:
    duplicates = found.duplicates
    figures = {"n_repeats": len(duplicates) - duplicates["group"].nunique()}
    if has_test:
        figures["n_seen_in_training"] = len(found.overlap)
    if len(found.labels):
        figures["n_suspect_labels"] = found.labels["suspect"].sum()
        figures["n_conflicts"] = duplicates["group"][duplicates["conflicting"]].nunique()
        figures["n_suspect_traits"] = found.traits["suspect"].sum()
    return {name: int(count) for name, count in figures.items()}


def _for_a_spreadsheet(labels: "pd.DataFrame") -> "pd.DataFrame":
    joined = {name: labels[name].map(", ".join) for name in ("words", "neighbours")}
    return labels.assign(**joined, score=labels["score"].round(4))
