"""Checking the files that a command is to write, and writing JSON and CSV."""

import csv
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from skxai._utils import check_writable, replacing

_RESULT_START = b'{\n  "command": '
# What a spreadsheet takes for the start of a formula.
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def check_outputs(
    output: Path | None, json_path: Path | None, inputs: Iterable[Any], *, has_table: bool = False
) -> None:
    """Refuse at once what could not be written, or would replace an input."""
    suffixes = [".html", ".htm", ".json", *[".csv"] * has_table]
    if output is not None and output.suffix.lower() not in suffixes:
        allowed = ".html, .json or .csv" if has_table else ".html or .json"
        raise ValueError(f"The output's name must end in {allowed}.")
    places = [Path(path).resolve() for path in inputs if path]
    for path in filter(None, (output, json_path)):
        if _is_part_of(check_writable(path), places):
            raise ValueError(f"The output would replace {path}. Choose another name.")


def write_json(result: dict[str, Any], path: Path) -> None:
    """Replace a file by a result."""
    with replacing(path) as draft:
        draft.write_bytes(json.dumps(result, indent=2).encode() + b"\n")


def read_result(path: Path) -> dict[str, Any] | None:
    """Return what an audit's command wrote to a file, or None for any other file."""
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(len(_RESULT_START))
                return json.loads(start + file.read()) if start == _RESULT_START else None
    return None


def write_csv(header: list[str], rows: Iterable[Iterable[Any]], path: Path) -> None:
    """Write a table in which no cell is a formula."""
    # Excel needs the byte-order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(map(_csv_cell, row) for row in rows)


def _csv_cell(cell: Any) -> Any:
    if isinstance(cell, tuple):  # several labels
        return json.dumps(cell, ensure_ascii=False, default=str)
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else cell


def _is_part_of(output: Path, inputs: list[Path]) -> bool:
    """Tell whether a file is an input, or belongs to one that is a folder, such as a model's."""
    if not output.exists():
        return False
    if any(path.is_file() and output.samefile(path) for path in inputs):
        return True
    is_result = output.suffix.lower() in (".html", ".htm") or read_result(output) is not None
    return not is_result and any(map(output.is_relative_to, inputs))
