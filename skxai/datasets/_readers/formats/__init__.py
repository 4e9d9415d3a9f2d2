"""Reading each format of file or folder into a `Sheet`."""

from skxai.datasets._readers.formats.decoding import TextFile
from skxai.datasets._readers.formats.extensions import EXTENSIONS, extension_of
from skxai.datasets._readers.formats.files import read_sheet
from skxai.datasets._readers.formats.folders import (
    SPLIT_NAMES,
    files_in,
    find_split_tables,
    read_document,
)
from skxai.datasets._readers.formats.labelled_lines import read_labelled_lines
from skxai.datasets._readers.formats.parquet import count_rows
from skxai.datasets._readers.formats.parts import RowRange, find_parts, partition_keys
from skxai.datasets._readers.formats.sniffing import find_separator, read_head, split_head

__all__ = [
    "EXTENSIONS",
    "SPLIT_NAMES",
    "RowRange",
    "TextFile",
    "count_rows",
    "extension_of",
    "files_in",
    "find_parts",
    "find_separator",
    "find_split_tables",
    "partition_keys",
    "read_document",
    "read_head",
    "read_labelled_lines",
    "read_sheet",
    "split_head",
]
