"""From a file in any supported format to rows of cells."""

import csv
import gzip
import io
import json
import re
import tempfile
import zipfile
import zlib
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import charset_normalizer
import duckdb

Row = tuple[int, list[Any]]  # its number in the file, from 1, and its cells


class Sheet(NamedTuple):
    """The cells of a file. `names` is None where the header, if any, is among the rows."""

    rows: list[Row]
    names: list[str] | None = None


def read_sheet(path: Path, encoding: str | None, separator: str | None, notes: list[str]) -> Sheet:
    """Read a file by its extension, or a folder that holds a folder for each class."""
    if path.is_dir():
        return _read_folders(path, encoding, notes)
    if not path.exists():
        raise FileNotFoundError(f"There is no file at {path}.")
    kind = Path(path.name.lower().removesuffix(".gz")).suffix
    if kind in (".xls", ".ods", ".numbers", ".zip"):
        raise ValueError(f"{kind} files cannot be read. Save the table as .xlsx or .csv.")
    content = _read_bytes(path)
    if not content.strip():
        raise ValueError("The file is empty.")
    if kind == ".parquet":
        return _read_parquet(content)
    if kind == ".xlsx":
        return _read_workbook(content, notes)
    text = _decode(content, encoding)
    if kind in (".jsonl", ".ndjson", ".json"):
        return _read_json(text)
    return _read_delimited(text, separator)


def _read_bytes(path: Path) -> bytes:
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if path.suffix.lower() == ".gz" else content
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"The file is not a complete gzip file ({error}).") from error


def _decode(content: bytes, encoding: str | None) -> str:
    choices = [encoding] if encoding else ["utf_8", "utf_16", "cp1252"]
    # Rare characters are no reason to refuse or re-read a text: any choice that decodes it counts.
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=choices, threshold=100, preemptive_behaviour=False
    )
    if not matches:
        raise ValueError(
            f"The file is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Name its "
            "encoding with the option encoding."
        )
    return str(max(matches, key=lambda match: match.encoding.startswith("utf")))


def _read_delimited(text: str, separator: str | None) -> Sheet:
    separator = "\t" if separator in ("\\t", "tab") else separator
    if separator is not None and len(separator) != 1:
        raise ValueError(f"separator must be one character, or 'tab'; got {separator!r}.")
    dialect = _sniff(text, separator)
    # In a table typed as "a, b", the space belongs to the separator.
    gap = re.escape(dialect["delimiter"])
    dialect["skipinitialspace"] = all(
        re.search(f"{gap} ", line) and not re.search(f"{gap}\\S", line)
        for line in text.splitlines()[:20]
        if line
    )
    reader = csv.reader(io.StringIO(text, newline=""), strict=True, **dialect)
    rows, line = [], 1
    old_limit = csv.field_size_limit(len(text))
    try:
        for cells in reader:
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"The quotes of the row at line {line} do not pair up ({error}). Write a quote inside "
            'a quoted cell twice, as in "a ""good"" film".'
        ) from error
    finally:
        csv.field_size_limit(old_limit)
    return Sheet(rows)


def _sniff(text: str, separator: str | None) -> dict[str, Any]:
    """Ask DuckDB for the dialect. Its reader is not used, since it skips rows without a word."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # From the plainest layout to the loosest: no title, a title, rows of unequal length. Commas
    # come last, since they may be decimal marks.
    first_line = text.partition("\n")[0]
    layouts: list[dict[str, Any]] = [{"skip": 0, "delim": d} for d in "\t;," if d in first_line]
    layouts += [{}, {"null_padding": True}]
    fixed = {"all_varchar": True, "comment": "", "max_line_size": max(4 * len(text), 2**21)}
    fixed |= {"delim": separator} if separator else {}
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as database:
        (copy := Path(folder, "copy.csv")).write_bytes(text.encode())
        # The quote is never an apostrophe, which texts are full of.
        for layout, quote in product(layouts, ['"', ""]):
            settings = {**layout, **fixed, "quote": quote}
            call = f"sniff_csv(?, {', '.join(f'{name}=?' for name in settings)})"
            query = f"SELECT Delimiter, Escape FROM {call} WHERE len(Columns) > 1"
            try:
                [(found, escape)] = database.execute(
                    query, [str(copy), *settings.values()]
                ).fetchall()
            except (duckdb.Error, ValueError):  # no dialect, or one with a single column
                continue
            return {
                "delimiter": found,
                "escapechar": escape if escape == "\\" else None,
                "quoting": csv.QUOTE_NONE if (found, quote) == ("\t", "") else csv.QUOTE_MINIMAL,
            }
    return {"delimiter": separator or ","}


def _read_json(text: str) -> Sheet:
    is_list = text.lstrip().startswith("[")
    # Not splitlines(), which also breaks at separators that JSON allows inside a string.
    lines = [text] if is_list else re.split("\r\n?|\n", text)
    records: list[Any] = []
    for number, line in enumerate(lines, start=1):
        try:
            records += json.loads(line) if is_list else [json.loads(line) if line.strip() else {}]
        except json.JSONDecodeError as error:
            raise ValueError(
                f"Line {number + error.lineno - 1} is not valid JSON ({error.msg}). The file must "
                "hold one object a line, or one list of objects."
            ) from error
    for number, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise ValueError(f"Record {number} is {record!r:.40}, not an object with named fields.")
    names = list(dict.fromkeys(name for record in records for name in record))
    return Sheet([(i, list(map(r.get, names))) for i, r in enumerate(records, start=1)], names)


def _read_parquet(content: bytes) -> Sheet:
    import pyarrow
    from pyarrow import parquet

    try:
        table = parquet.read_table(pyarrow.BufferReader(content))
    except pyarrow.ArrowException as error:
        raise ValueError(f"The file is not valid Parquet ({error}).") from error
    cells = zip(*(column.to_pylist() for column in table.columns), strict=True)
    return Sheet(list(enumerate(map(list, cells), start=1)), table.column_names)


def _read_workbook(content: bytes, notes: list[str]) -> Sheet:
    import openpyxl
    from openpyxl.utils.escape import unescape

    try:
        workbook = openpyxl.load_workbook(io.BytesIO(content), data_only=True)
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError(f"The file is not a valid xlsx workbook ({error}).") from error
    sheet = max(workbook.worksheets, key=lambda sheet: sheet.max_row)
    if len(workbook.worksheets) > 1:
        notes.append(f"Read only the longest sheet, {sheet.title!r}.")
    rows = [[unescape(c) if isinstance(c, str) else c for c in row] for row in sheet.values]
    return Sheet(list(enumerate(rows, start=1)))


def _read_folders(root: Path, encoding: str | None, notes: list[str]) -> Sheet:
    """Read root/label/file, or root/split/label/file."""
    rows, skipped = [], []
    for path in sorted(root.rglob("*")):
        parts = path.relative_to(root).parts
        if path.is_dir() or any(part.startswith(".") for part in parts):
            continue
        if len(parts) == 1 or path.name in ("Thumbs.db", "desktop.ini"):
            skipped.append("/".join(parts))
        else:
            rows.append((path, parts[:-1]))
    depth = min(max((len(folders) for _, folders in rows), default=0), 2)
    if not depth:
        raise ValueError("The folder must hold a folder of text files for each class.")
    skipped += [str(path.relative_to(root)) for path, folders in rows if len(folders) != depth]
    if skipped:
        notes.append(f"Left out {len(skipped)} file(s) outside the classes, such as {skipped[0]}.")
    cells = []
    for path, folders in rows:
        if len(folders) == depth:
            try:
                cells.append([_decode(_read_bytes(path), encoding), *reversed(folders)])
            except ValueError as error:
                raise ValueError(f"{path.relative_to(root)}: {error}") from error
    return Sheet(list(enumerate(cells, start=1)), ["text", "label", "split"][: depth + 1])
