"""Reading texts without labels, from files of any size."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from skxai._messages import Message, Option, naming_errors
from skxai._utils import counted
from skxai.datasets._readers.columns import find_text
from skxai.datasets._readers.formats import (
    EXTENSIONS,
    RowRange,
    TextFile,
    count_rows,
    extension_of,
    files_in,
    find_parts,
    find_separator,
    find_split_tables,
    read_document,
    read_head,
    read_labelled_lines,
    read_sheet,
    split_head,
)
from skxai.datasets._readers.header import MAX_TITLE_ROWS, USUAL_NAMES, plain_name
from skxai.datasets._readers.sheet import Layout, TextOrSegments, as_text, cell_at
from skxai.datasets._readers.table import Table, column_names

_HEAD_ROWS = 1000  # the header and the text column are inferred from these


def read_texts(
    path: Path,
    *,
    text: str | int | Sequence[str | int] | None = None,
    quote: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> Iterator[tuple[str, TextOrSegments]]:
    """Yield each document's file and line, and the document. The options are `read_corpus`'s.

    With two or more text columns, a document maps each name, as it was asked for, to its text.
    """
    asked = column_names(text)
    layout = Layout(header, separator, quote, encoding, texts=tuple(asked))
    notes: list[str] = []
    with naming_errors(path.name):
        if not path.is_dir():
            documents = _read_file(path, path.name, asked, layout, notes)
        elif tables := find_split_tables(path, notes):
            documents = _read_tables(path, list(tables), asked, layout, notes)
        elif ranges := _row_ranges(path, asked, layout, notes):
            documents = chain.from_iterable(ranges)
        else:
            documents = _read_folder(path, asked, encoding, notes)
        reported: set[str] = set()
        for document in documents:
            _report(path, notes, reported)
            yield document
        _report(path, notes, reported)


def find_row_ranges(path: Path, *, text: Sequence[str] | None = None, **_: Any) -> list[RowRange]:
    """Return the rows of a Parquet file or of each part in a folder; nothing for other input."""
    asked = column_names(text)
    notes: list[str] = []
    with naming_errors(path.name):
        if path.is_dir() and find_split_tables(path, []):
            return []
        ranges = _row_ranges(path, asked, Layout(texts=tuple(asked)), notes)
    _report(path, notes, set())
    return ranges


def _row_ranges(path: Path, asked: list[str], layout: Layout, notes: list[str]) -> list[RowRange]:
    if path.is_dir():
        parts = find_parts(path, notes)
        files = [(path / part, part.as_posix(), size) for part, size in parts.items()]
    else:
        is_parquet = extension_of(path) == ".parquet"
        files = [(path, path.name, count_rows(path))] if is_parquet else []
    if not files:
        return []
    # The first part decides the columns for all, since a guess could differ between parts.
    table = Table(read_sheet(files[0][0], layout, notes), asked, None, notes, n_rows=_HEAD_ROWS)
    found = [table.names[column] for column in _text_columns(table, asked)]
    columns = dict(zip(asked or found, found, strict=True))
    return [RowRange(file.resolve(), name, range(size), columns) for file, name, size in files]


def _report(path: Path, notes: list[str], reported: set[str]) -> None:
    while notes:
        note = notes.pop(0)
        if note not in reported:
            reported.add(note)
            warnings.warn(Message(f"{path.name}: ", note), stacklevel=3)


def _read_folder(
    root: Path, asked: list[str], encoding: str | None, notes: list[str]
) -> Iterator[tuple[str, TextOrSegments]]:
    if len(asked) > 1:
        raise ValueError(Message("A folder of text files has no columns for ", Option("text"), "."))
    paths = files_in(root)
    if not paths:
        raise ValueError("The folder is empty.")
    for path in paths:
        yield path.as_posix(), read_document(root, path, encoding, notes)


def _read_tables(
    root: Path, paths: list[Path], asked: list[str], layout: Layout, notes: list[str]
) -> Iterator[tuple[str, TextOrSegments]]:
    for path in paths:
        with naming_errors(path.as_posix()):
            yield from _read_file(root / path, path.as_posix(), asked, layout, notes)


def _read_file(
    path: Path, name: str, asked: list[str], layout: Layout, notes: list[str]
) -> Iterator[tuple[str, TextOrSegments]]:
    extension = extension_of(path)
    is_plain = extension == ".txt" or extension not in EXTENSIONS
    if is_plain or extension in (".csv", ".tsv"):
        file = TextFile(path, layout.encoding, notes)
        head = read_head(file)
        header_width = _find_header_width(head, asked)
        if is_plain and head and _is_line_per_text(file, head, header_width, asked, layout):
            if layout.separator is None:
                notes.append(
                    Message("Read each line as one text; ", Option("separator"), " reads a table.")
                )
            return _read_lines(file, name, has_header=bool(layout.header))
        if layout.separator is None and header_width == 1:
            # A header of one name means one column, so commas are part of the text.
            layout = replace(layout, separator="none")
    table = Table(read_sheet(path, layout, notes), asked, layout.header, notes, n_rows=_HEAD_ROWS)
    return _read_columns(table, name, asked)


def _find_header_width(head: list[str], asked: list[str]) -> int:
    """Return the number of names in the row that names the text column, or 0 if none does."""
    wanted = set(map(plain_name, asked or USUAL_NAMES["text"]))
    for cells in split_head(head, find_separator(head, None))[: MAX_TITLE_ROWS + 1]:
        names = [plain_name(cell.strip(" \"'")) for cell in cells]
        if not wanted.isdisjoint(names) and all(len(name.split()) <= 3 for name in names):
            return len(names)
    return 0


def _is_line_per_text(
    file: TextFile, head: list[str], header_width: int, asked: list[str], layout: Layout
) -> bool:
    if layout.separator is not None:
        return layout.separator == "none" and len(asked) < 2
    has_tabs = 2 * sum("\t" in line.strip() for line in head) > len(head)
    is_table = header_width or has_tabs or asked or layout.header
    return not is_table and read_labelled_lines(file, head) is None


def _read_lines(
    file: TextFile, name: str, has_header: bool
) -> Iterator[tuple[str, TextOrSegments]]:
    lines = ((number, line) for number, line in enumerate(file.lines(), start=1) if line.strip())
    for number, line in islice(lines, 1 if has_header else 0, None):
        yield f"{name}:{number}", line.rstrip("\r\n")


def _text_columns(table: Table, asked: list[str]) -> list[int]:
    return table.find_asked("text", asked) or [find_text(table, [])]


def _read_columns(
    table: Table, name: str, asked: list[str]
) -> Iterator[tuple[str, TextOrSegments]]:
    columns, n_empty = _text_columns(table, asked), 0
    for line, cells in chain(table.rows, table.later_rows):
        texts = [as_text(cell_at(cells, column), line) for column in columns]
        if not any(map(str.strip, texts)):
            n_empty += 1
        document = texts[0] if len(texts) == 1 else dict(zip(asked, texts, strict=True))
        yield f"{name}:{line}", document
    if n_empty:
        table.notes.append(f"Kept {counted(n_empty, 'row')} whose text is empty.")
