"""What every format is read into: numbered rows of cells."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Row = tuple[int, list[Any]]  # its line in the file, from 1, and its cells
TextOrSegments = str | dict[Any, str]

NUMBER = re.compile(r"[-+−]?(?:\d[\d.,'’ ]*|[.,]\d+)(?:[eE][-+]?\d+)?")


@dataclass(frozen=True)
class Layout:
    """What the user said about how a file is written. None leaves the choice to the reader."""

    header: bool | None = None
    separator: str | None = None
    quote: str | None = None
    encoding: str | None = None
    # The columns that were named. Empty leaves them to be found, and None wants no labels.
    texts: tuple[str, ...] = ()
    labels: tuple[str, ...] | None = None
    # In a folder of Parquet parts, the columns that a file's path gives.
    partition_keys: dict[str, str] = field(default_factory=dict)


class Sheet(NamedTuple):
    """The cells of a file, which are read as they are needed."""

    rows: Iterator[Row]
    # None where the header, if any, is among the rows. Otherwise reading the rows fills it.
    names: list[str] | None = None
    # A workbook's rows may hold more cells than its header does.
    min_width: int = 0
    # In a folder of classes, the file that each row came from.
    files: list[str] | None = None


def cell_at(cells: list[Any], column: int) -> Any:
    """Return a row's cell, or None if the row ends before it."""
    return cells[column] if column < len(cells) else None


def is_blank(cell: Any) -> bool:
    """Tell whether a cell is empty. That includes NaN, which differs from itself."""
    return cell is None or cell != cell or (isinstance(cell, str) and not cell.strip())


def as_text(cell: Any, line: int) -> str:
    """Return the text in a cell."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | dict | bytes):
        remedy = "" if isinstance(cell, bytes) else " Name it by a path, such as data.text."
        raise ValueError(f"The text in line {line} is {cell!r:.40}, not a string.{remedy}")
    return "" if is_blank(cell) else str(cell)
