"""Choosing the reader for a file."""

from pathlib import Path

from skxai.datasets._readers.formats.decoding import TextFile
from skxai.datasets._readers.formats.delimited import read_delimited
from skxai.datasets._readers.formats.extensions import (
    JSON_EXTENSIONS,
    UNREADABLE_EXTENSIONS,
    extension_of,
)
from skxai.datasets._readers.formats.folders import read_classes
from skxai.datasets._readers.formats.json import read_json
from skxai.datasets._readers.formats.labelled_lines import read_labelled_lines
from skxai.datasets._readers.formats.parquet import read_parquet
from skxai.datasets._readers.formats.sniffing import read_head
from skxai.datasets._readers.formats.workbook import read_workbook
from skxai.datasets._readers.sheet import Layout, Sheet


def read_sheet(path: Path, layout: Layout, notes: list[str]) -> Sheet:
    """Read a file by its extension, or a folder that holds a folder for each class."""
    if path.is_dir():
        return read_classes(path, layout.encoding, notes)
    if not path.exists():
        raise FileNotFoundError(f"There is no file at {path}.")
    extension = extension_of(path)
    if extension in UNREADABLE_EXTENSIONS:
        raise ValueError(f"{extension} files cannot be read. Save the table as .xlsx or .csv.")
    if not path.stat().st_size:
        raise ValueError("The file is empty.")
    if extension == ".parquet":
        return read_parquet(path, layout, notes)
    if extension == ".xlsx":
        return read_workbook(path, notes)

    file = TextFile(path, layout.encoding, notes)
    if extension in JSON_EXTENSIONS:
        return read_json(file, layout, notes)
    head = read_head(file)
    if layout.separator is None and (sheet := read_labelled_lines(file, head)):
        return sheet
    return Sheet(read_delimited(file, head, layout, notes))
