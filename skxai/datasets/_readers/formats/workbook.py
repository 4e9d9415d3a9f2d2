"""Reading the longest visible sheet of an xlsx workbook."""

import re
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from skxai._utils import counted
from skxai.datasets._readers.formats.decoding import open_bytes
from skxai.datasets._readers.formats.limits import (
    MAX_SHEET_CELLS,
    MAX_SHEET_ROWS,
    check_unpacked_size,
)
from skxai.datasets._readers.sheet import Sheet, cell_at

# Lower than for other formats, since openpyxl may need a hundred times the size of the XML.
_SMALL_WORKBOOK_BYTES = 1_000_000
# A writer escapes only what XML cannot hold. Anything else of this form is the user's own text.
_ESCAPED = re.compile(r"_x(00[01][0-9A-Fa-f]|FFF[EF])_")

Rows = list[tuple[int, Sequence[Any]]]


def read_workbook(path: Path, notes: list[str]) -> Sheet:
    """Return the rows of the visible sheet that has the most."""
    with open_bytes(path) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                size = sum(part.file_size for part in archive.infolist())
                check_unpacked_size(path, size, _SMALL_WORKBOOK_BYTES)
                settings = [name for name in archive.namelist() if name.endswith("workbook.xml")]
                # Libraries that write formulas without computing them ask Excel to do so.
                is_uncomputed = b'fullCalcOnLoad="1"' in b"".join(map(archive.read, settings))
            title, rows = _longest_sheet(file, notes, data_only=not is_uncomputed)
            if is_uncomputed and any(_is_formula(value) for _, row in rows for value in row):
                rows = _with_results(file, title, rows, notes)
        except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError) as error:
            raise ValueError(f"The file is not a valid xlsx workbook ({error}).") from error
    width = max((len(values) for _, values in rows), default=0)
    return Sheet(((line, list(map(_unescape, values))) for line, values in rows), min_width=width)


def _open(file: Any, *, data_only: bool) -> closing[Any]:
    import openpyxl

    # Unless it is read-only, openpyxl creates every cell up to the last formatted one.
    return closing(openpyxl.load_workbook(file, read_only=True, data_only=data_only))


def _longest_sheet(file: Any, notes: list[str], *, data_only: bool) -> tuple[str, Rows]:
    with _open(file, data_only=data_only) as workbook:
        visible = [sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"]
        sheets = ((sheet.title, _filled_rows(sheet)) for sheet in visible)
        title, rows = max(sheets, key=lambda sheet: len(sheet[1]), default=("", []))
        if len(workbook.worksheets) > 1:
            kind = "sheet" if len(visible) == len(workbook.worksheets) else "visible sheet"
            notes.append(f"Read only the longest {kind}, {title!r}.")
    return title, rows


def _is_formula(value: Any) -> bool:
    return hasattr(value, "ref") or (isinstance(value, str) and value.startswith("="))


def _with_results(file: Any, title: str, rows: Rows, notes: list[str]) -> Rows:
    """Replace each formula by its result. One without a result is a text that starts with "="."""
    with _open(file, data_only=True) as workbook:
        results = dict(_filled_rows(workbook[title]))
    merged: Rows = []
    uncomputed = []
    for line, values in rows:
        cells = list(values)
        for column, value in enumerate(values):
            # Those libraries store nothing, or 0, as the result.
            result = cell_at(list(results.get(line, ())), column) if _is_formula(value) else value
            if _is_formula(value) and isinstance(value, str) and result in (None, 0):
                uncomputed.append(line)
            else:
                cells[column] = result
        merged.append((line, cells))
    if uncomputed:
        notes.append(
            f"Read {counted(len(uncomputed), 'uncomputed formula')} as text, the first in line "
            f"{uncomputed[0]}. For the results, save the file from a spreadsheet."
        )
    return merged


def _unescape(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value)


def _filled_rows(sheet: Any) -> Rows:
    sheet.reset_dimensions()  # the declared size counts formatted cells, and may be wrong
    rows = []
    n_cells = 0
    for line, values in enumerate(sheet.values, start=1):
        n_cells += len(values)
        if n_cells > MAX_SHEET_CELLS or line > MAX_SHEET_ROWS:
            raise ValueError(
                f"The sheet {sheet.title!r} spans more than {MAX_SHEET_CELLS:,} cells or more "
                f"than {MAX_SHEET_ROWS:,} rows, which are the limits. Delete its unused rows and "
                "columns, or save it as CSV."
            )
        if values.count(None) < len(values):
            rows.append((line, values))
    return rows
