"""Reading a folder of Parquet parts, as Dask and Spark write it.

The files' footers give the number of rows, so a table can be cut into ranges of rows without
reading it. Each range can then be read by another process.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

from skxai._messages import naming_errors
from skxai._utils import counted
from skxai.datasets._readers.formats.extensions import extension_of
from skxai.datasets._readers.formats.folders import files_in
from skxai.datasets._readers.formats.parquet import count_rows, read_parquet
from skxai.datasets._readers.sheet import Layout, TextOrSegments, as_text, cell_at


def find_parts(root: Path, notes: list[str]) -> dict[Path, int]:
    """Return the number of rows of each part that has any, in the order of the parts' numbers."""
    # Names such as _SUCCESS and _temporary belong to the program that wrote the folder.
    paths = [path for path in files_in(root) if not any(map(_is_reserved, path.parts))]
    parts = sorted((path for path in paths if extension_of(path) == ".parquet"), key=_by_number)
    if parts and (others := sorted(set(paths) - set(parts))):
        notes.append(
            f"Left out {counted(len(others), 'file')} other than Parquet, such as {others[0]}."
        )
    sizes = {}
    for path in parts:
        with naming_errors(path.as_posix()):
            sizes[path] = count_rows(root / path)
    if parts and not any(sizes.values()):
        raise ValueError("The Parquet files have no rows.")
    return {path: size for path, size in sizes.items() if size}


def partition_keys(part: Path) -> dict[str, str]:
    """Return the columns that a part's folders stand for, as in label=spam/part-0.parquet."""
    pairs = (folder.split("=", 1) for folder in part.parent.parts if "=" in folder)
    return {name: unquote(value) for name, value in pairs}


@dataclass(frozen=True)
class RowRange:
    """Some rows of a Parquet file. Iterating reads them, as `read_texts` would."""

    path: Path
    name: str
    rows: range
    columns: dict[str, str]  # from each name as it was asked for to the file's

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[tuple[str, TextOrSegments]]:
        wanted = tuple(self.columns.values())
        with naming_errors(self.name):
            sheet = read_parquet(self.path, Layout(texts=wanted), [], self.rows)
            names = sheet.names
            assert names is not None
            for number, cells in sheet.rows:
                line, texts = self.rows.start + number, []
                for column in wanted:
                    # A path such as data.text is absent from a record in which it is empty.
                    if column not in names and re.split(r"[.\[]", column)[0] not in names:
                        raise ValueError(f"There is no column {column!r}, as in the first part.")
                    cell = cell_at(cells, names.index(column)) if column in names else None
                    texts.append(as_text(cell, line))
                document = dict(zip(self.columns, texts, strict=True))
                yield f"{self.name}:{line}", texts[0] if len(texts) == 1 else document

    def split(self, size: int) -> list["RowRange"]:
        """Cut the range into nearly equal ones of at most `size` rows."""
        n_ranges = -(-len(self) // size)
        step = -(-len(self) // n_ranges)
        starts = range(0, len(self), step)
        return [replace(self, rows=self.rows[start : start + step]) for start in starts]


def _is_reserved(name: str) -> bool:
    return name.startswith("_") and "=" not in name


def _by_number(path: Path) -> list[str | int]:
    """Sort part.2 before part.10."""
    pieces = re.split(r"(\d+)", path.as_posix())
    return [int(piece) if piece.isdecimal() else piece for piece in pieces]
