"""Limits that keep a broken file from filling the memory. docs/files.md states them."""

from pathlib import Path

# In one line or cell. It lies above the longest text that can be explained, so that such a text
# is refused by itself and the rows after it are still read.
MAX_CHARACTERS = 30_000_000
MAX_SEPARATORS = 2_000_000  # in one line
MAX_SHEET_CELLS = 25_000_000
MAX_SHEET_ROWS = 1_048_576  # as in Excel
# Real tables shrink to a fifth or a twentieth when they are compressed.
_MAX_UNPACKING_RATIO = 100


def check_unpacked_size(path: Path, size: int, always_allowed: int = MAX_CHARACTERS) -> None:
    """Raise if the part of a file that must be held in memory is far larger than the file."""
    if size > max(always_allowed, _MAX_UNPACKING_RATIO * path.stat().st_size):
        raise ValueError(
            f"The file unpacks to more than {_MAX_UNPACKING_RATIO} times its size, which is the "
            "limit. If it is a real table, save it as CSV or JSON Lines."
        )
