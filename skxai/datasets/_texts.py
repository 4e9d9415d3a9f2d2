"""Reading texts without labels, from files of any size."""

import re
import warnings
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from skxai.datasets._decoding import open_text
from skxai.datasets._delimited import read_head
from skxai.datasets._files import KINDS, files_in, kind_of, read_sheet, read_whole
from skxai.datasets._table import MAX_TITLE_ROWS, USUAL_NAMES, Table, as_text, key

_HEAD_ROWS = 1000  # the header and the column are judged by these


def read_texts(
    path: Path,
    *,
    text: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
) -> Iterator[tuple[str, str]]:
    """Yield where each text stands, and the text. The options are those of `read_corpus`."""
    try:
        if path.is_dir():
            if not (files := files_in(path)):
                raise ValueError("The folder is empty.")
            yield from ((file.as_posix(), read_whole(path, file, encoding)) for file in files)
        else:
            for line, found in _read_file(path, text, header, separator, encoding):
                yield f"{path.name}:{line}", found
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from error


def _read_file(
    path: Path, text: str | None, header: bool | None, separator: str | None, encoding: str | None
) -> Iterator[tuple[int, str]]:
    kind = kind_of(path)
    is_plain = kind == ".txt" or kind not in KINDS
    if is_plain or kind in (".csv", ".tsv"):
        with open_text(path, encoding) as file:
            top = [line for line in read_head(file).split("\n", 100)[:100] if line.strip()]
        names = [key(text)] if text else USUAL_NAMES["text"]
        rows = [[key(c.strip(' "')) for c in re.split("[,;\t]", line)] for line in top]
        headers = [
            cells
            for cells in rows[: MAX_TITLE_ROWS + 1]
            if {*cells} & {*names} and all(len(cell.split()) <= 3 for cell in cells)
        ]
        has_tabs = 2 * sum("\t" in line.strip() for line in top) > len(top)
        is_table = headers or has_tabs or text or header
        if is_plain and top and (separator == "none" or not (separator or is_table)):
            if not separator:
                _note(path, "Read each line as one text; the option separator reads a table.")
            yield from _read_lines(path, encoding, skip=bool(header))
            return
        if not separator and headers and len(headers[0]) == 1:
            separator = "none"  # a name by itself heads one column, whose commas are text

    notes: list[str] = []
    sheet = read_sheet(path, encoding, separator, notes)
    table = Table(sheet, [text] if text else [], header, notes, n_rows=_HEAD_ROWS)
    column = table.find("text", text)
    column = table.guess_text([]) if column is None else column
    for note in notes:
        _note(path, note)
    n_empty = 0
    for line, cells in chain(table.rows, table.later_rows):
        found = as_text(cells[column] if column < len(cells) else None, line)
        n_empty += not found.strip()
        yield line, found
    if n_empty:
        _note(path, f"Kept {n_empty:,} row(s) whose text is empty.")


def _read_lines(path: Path, encoding: str | None, skip: bool) -> Iterator[tuple[int, str]]:
    with open_text(path, encoding) as file:
        lines = ((n, line.rstrip("\r\n")) for n, line in enumerate(file, start=1) if line.strip())
        if skip:
            next(lines)
        yield from lines


def _note(path: Path, note: str) -> None:
    warnings.warn(f"{path.name}: {note}", stacklevel=3)
