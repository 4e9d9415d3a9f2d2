"""Reading CSV and its kin, row by row."""

import csv
import re
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import IO, Any

import duckdb

_HEAD_CHARACTERS = 2**22
_MAX_CELL = 2**31 - 1
_NO_SEPARATOR = "\uffff"  # Unicode keeps it out of texts


def read_head(file: IO[str]) -> str:
    """Return the first rows, with plain line ends, and go back to the start."""
    head = file.read(_HEAD_CHARACTERS) + file.readline()
    # A cell in quotes may go on in later lines.
    n_quotes = head.count('"')
    more: list[str] = []
    while n_quotes % 2 and len(more) < 10_000 and (line := file.readline()):
        n_quotes += line.count('"')
        more.append(line)
    file.seek(0)
    return re.sub("\r\n?", "\n", head + "".join(more))


def read_rows(file: IO[str], separator: str | None) -> Iterator[tuple[int, list[Any]]]:
    """Yield each row's first line, from 1, and its cells. With "none" there is one column."""
    separator = "\t" if separator in ("\\t", "tab") else separator
    if separator not in (None, "none") and len(separator) != 1:
        raise ValueError(f"separator must be one character, 'tab' or 'none'; got {separator!r}.")
    head = read_head(file)
    dialect = {"delimiter": _NO_SEPARATOR} if separator == "none" else _sniff(head, separator)
    # In a table typed as "a, b", the space belongs to the separator.
    gap = re.escape(dialect["delimiter"])
    is_spaced = all(
        re.search(f"{gap} ", line) and not re.search(f'{gap}[^\\s"]', line)
        for line in head.split("\n", 20)[:20]
        if line
    )
    reader, line = csv.reader(file, strict=True, skipinitialspace=is_spaced, **dialect), 1
    old_limit = csv.field_size_limit(_MAX_CELL)
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(
            f"The quotes of the row at line {line} do not pair up ({error}). Write a quote inside "
            'a quoted cell twice, as in "a ""good"" film".'
        ) from error
    finally:
        csv.field_size_limit(old_limit)


def _sniff(text: str, separator: str | None) -> dict[str, Any]:
    """Ask DuckDB for the dialect. Its reader is not used, since it skips rows without a word."""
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
