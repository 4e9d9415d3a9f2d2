"""Reading the longest sheet of an xlsx workbook."""

import zipfile
import zlib
from contextlib import closing
from pathlib import Path
from typing import Any

from skxai.datasets._decoding import open_bytes
from skxai.datasets._limits import MAX_WORKBOOK_CELLS, check_unpacked_size
from skxai.datasets._sheet import Row, Sheet


def read_workbook(path: Path, notes: list[str]) -> Sheet:
    """Return the rows of the sheet that has the most."""
    import openpyxl

    with open_bytes(path) as file:
        try:
            with zipfile.ZipFile(file) as archive:
                check_unpacked_size(path, sum(part.file_size for part in archive.infolist()))
            # Unless it is read-only, openpyxl creates every cell up to the last formatted one.
            with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as workbook:
                sheets = {sheet.title: _filled_rows(sheet) for sheet in workbook.worksheets}
        except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError) as error:
            raise ValueError(f"The file is not a valid xlsx workbook ({error}).") from error
    title = max(sheets, key=lambda title: len(sheets[title]), default="")
    if len(sheets) > 1:
        notes.append(f"Read only the longest sheet, {title!r}.")
    rows = sheets.get(title, [])
    return Sheet(iter(rows), min_width=max((len(cells) for _, cells in rows), default=0))


def _filled_rows(sheet: Any) -> list[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # the declared size counts formatted cells, and may be wrong
    rows = []
    n_cells = 0
    for line, values in enumerate(sheet.values, start=1):
        n_cells += len(values) or 1
        if n_cells > MAX_WORKBOOK_CELLS:
            raise ValueError(
                f"The sheet {sheet.title!r} spans more than {MAX_WORKBOOK_CELLS:,} cells, which "
                "is the limit. Delete its unused rows and columns, or save it as CSV."
            )
        if values.count(None) < len(values):
            cells = [unescape(value) if isinstance(value, str) else value for value in values]
            rows.append((line, cells))
    return rows
