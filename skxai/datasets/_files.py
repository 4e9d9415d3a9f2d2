"""From a file in any supported format to rows of cells, which are read as they are needed."""

import json
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from skxai.datasets._decoding import open_bytes, open_text
from skxai.datasets._delimited import read_rows

Row = tuple[int, list[Any]]  # its number in the file, from 1, and its cells

_JSON_KINDS = (".jsonl", ".ndjson", ".json")
_UNREADABLE = (".xls", ".ods", ".numbers", ".zip", ".docx", ".pdf")
KINDS = (".csv", ".tsv", ".txt", ".parquet", ".xlsx", *_JSON_KINDS, *_UNREADABLE)
_SYSTEM_FILES = ("Thumbs.db", "desktop.ini")


class Sheet(NamedTuple):
    """The cells of a file.

    `names` is None where the header, if any, is among the rows. Otherwise reading them fills it.
    """

    rows: Iterator[Row]
    names: list[str] | None = None


def kind_of(path: Path) -> str:
    """Return the extension that says what a file holds."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_sheet(path: Path, encoding: str | None, separator: str | None, notes: list[str]) -> Sheet:
    """Read a file by its extension, or a folder that holds a folder for each class."""
    if path.is_dir():
        return _read_folders(path, encoding, notes)
    if not path.exists():
        raise FileNotFoundError(f"There is no file at {path}.")
    if (kind := kind_of(path)) in _UNREADABLE:
        raise ValueError(f"{kind} files cannot be read. Save the table as .xlsx or .csv.")
    if not path.stat().st_size:
        raise ValueError("The file is empty.")
    names: list[str] = []
    if kind == ".parquet":
        return Sheet(_read_parquet(path, names), names)
    if kind in _JSON_KINDS:
        return Sheet(_read_json(path, encoding, names), names)
    if kind == ".xlsx":
        return Sheet(_read_workbook(path, notes))
    return Sheet(_read_delimited(path, encoding, separator))


def files_in(root: Path) -> list[Path]:
    """List the files under a folder, relative to it, without those that a system hides."""
    paths = (path.relative_to(root) for path in sorted(root.rglob("*")) if not path.is_dir())
    visible = (path for path in paths if not any(part.startswith(".") for part in path.parts))
    return [path for path in visible if path.name not in _SYSTEM_FILES]


def read_whole(root: Path, path: Path, encoding: str | None) -> str:
    """Return the text of one of a folder's files."""
    try:
        with open_text(root / path, encoding) as file:
            return file.read()
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _read_delimited(path: Path, encoding: str | None, separator: str | None) -> Iterator[Row]:
    with open_text(path, encoding) as file:
        yield from read_rows(file, separator)


def _read_json(path: Path, encoding: str | None, names: list[str]) -> Iterator[Row]:
    for number, record in enumerate(_records(path, encoding), start=1):
        if not isinstance(record, dict):
            raise ValueError(f"Record {number} is {record!r:.40}, not an object with named fields.")
        names += [name for name in record if name not in names]
        yield number, list(map(record.get, names))


def _records(path: Path, encoding: str | None) -> Iterator[Any]:
    with open_text(path, encoding) as file:
        is_list = file.read(1000).lstrip().startswith("[")
        file.seek(0)
        for number, line in enumerate([file.read()] if is_list else file):
            try:
                parsed = json.loads(line.rstrip() or "{}")
            except json.JSONDecodeError as error:
                raise ValueError(
                    f"Line {number + error.lineno} is not valid JSON ({error.msg}). The file must "
                    "hold one object a line, or one list of objects."
                ) from error
            yield from parsed if is_list else [parsed]


def _read_parquet(path: Path, names: list[str]) -> Iterator[Row]:
    import pyarrow
    from pyarrow import parquet

    with open_bytes(path) as file:
        try:
            table = parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
            names += table.schema_arrow.names
            blocks = ([c.to_pylist() for c in block.columns] for block in table.iter_batches(1000))
            rows = (list(cells) for columns in blocks for cells in zip(*columns, strict=True))
            yield from enumerate(rows, start=1)
        except pyarrow.ArrowException as error:
            raise ValueError(f"The file is not valid Parquet ({error}).") from error


def _read_workbook(path: Path, notes: list[str]) -> Iterator[Row]:
    import openpyxl
    from openpyxl.utils.escape import unescape

    with open_bytes(path) as file:
        try:
            workbook = openpyxl.load_workbook(file, data_only=True)
        except (zipfile.BadZipFile, KeyError) as error:
            raise ValueError(f"The file is not a valid xlsx workbook ({error}).") from error
    sheet = max(workbook.worksheets, key=lambda sheet: sheet.max_row)
    if len(workbook.worksheets) > 1:
        notes.append(f"Read only the longest sheet, {sheet.title!r}.")
    for number, row in enumerate(sheet.values, start=1):
        yield number, [unescape(cell) if isinstance(cell, str) else cell for cell in row]


def _read_folders(root: Path, encoding: str | None, notes: list[str]) -> Sheet:
    """Read root/label/file, or root/split/label/file."""
    paths = files_in(root)
    depth = min(max((len(path.parent.parts) for path in paths), default=0), 2)
    if not depth:
        raise ValueError("The folder must hold a folder of text files for each class.")
    if skipped := [path for path in paths if len(path.parent.parts) != depth]:
        notes.append(f"Left out {len(skipped)} file(s) outside the classes, such as {skipped[0]}.")
    cells = (
        [read_whole(root, path, encoding), *reversed(path.parent.parts)]
        for path in paths
        if len(path.parent.parts) == depth
    )
    return Sheet(enumerate(cells, start=1), ["text", "label", "split"][: depth + 1])
