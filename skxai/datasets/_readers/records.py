"""Taking the texts, the labels' cells and the split from one table of a corpus."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from skxai._messages import Message, Option
from skxai.datasets._readers.columns import find_labels, find_text
from skxai.datasets._readers.formats import SPLIT_NAMES, read_sheet
from skxai.datasets._readers.sheet import Layout, as_text, cell_at, is_blank
from skxai.datasets._readers.table import Table


class Columns(NamedTuple):
    """The names, or numbers, of the columns to read. An empty list leaves them to be found."""

    texts: list[str]
    labels: list[str]


class Record(NamedTuple):
    """One document."""

    texts: list[str]
    label_cells: list[Any]
    split: str | None
    source: str


def read_records(
    path: Path, name: str, asked: Columns, task: str | None, layout: Layout, notes: list[str]
) -> tuple[Columns, list[Record]]:
    """Return the names of the columns that were read, and the documents of the file `name`."""
    layout = replace(layout, texts=tuple(asked.texts), labels=tuple(asked.labels))
    sheet = read_sheet(path, layout, notes)
    table = Table(sheet, asked.texts + asked.labels, layout.header, notes)
    split_column = table.find_usual("split")
    text_columns, label_columns = _choose_columns(table, asked, task, split_column)

    records = []
    for line, cells in table.rows:
        texts = [as_text(cell_at(cells, column), line) for column in text_columns]
        label_cells = [cell_at(cells, column) for column in label_columns]
        split = None if split_column is None else _spell_split(cell_at(cells, split_column))
        source = sheet.files[line - 1] if sheet.files else f"{name}:{line}"
        records.append(Record(texts, label_cells, split, source))
    found = Columns(list(map(table.name, text_columns)), list(map(table.name, label_columns)))
    return found, records


def _choose_columns(
    table: Table, asked: Columns, task: str | None, split_column: int | None
) -> tuple[list[int], list[int]]:
    text_columns = table.find_asked("text", asked.texts)
    label_columns = table.find_asked("label", asked.labels)
    taken = [] if split_column is None else [split_column]
    if not text_columns:
        text_columns = [find_text(table, taken + label_columns)]
    table.drop_total(text_columns[0])
    if not label_columns:
        label_columns = find_labels(table, taken + text_columns, task)
    if not set(text_columns).isdisjoint(label_columns):
        raise ValueError(
            Message("Both ", Option("text"), " and ", Option("label"), " lead to the same column.")
        )
    return text_columns, label_columns


def _spell_split(cell: Any) -> str:
    name = "" if is_blank(cell) else str(cell).strip().lower()
    return SPLIT_NAMES.get(name, name)
