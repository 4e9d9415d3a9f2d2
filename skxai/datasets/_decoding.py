"""Opening files, gzipped or not, as bytes or as text."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import charset_normalizer

_BLOCK_BYTES = 2**22


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """Open a file, through gzip if its name says so."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"The file is not a complete gzip file ({error}).") from error


@contextmanager
def open_text(path: Path, encoding: str | None) -> Iterator[IO[str]]:
    """Open a file as text, with its line ends as they are and without a byte-order mark."""
    problem = (
        f"The file is not text in {encoding or 'UTF-8, UTF-16 or Windows-1252'}. Name its encoding "
        "with the option encoding."
    )
    with open_bytes(path) as file:
        try:
            name = codecs.lookup(encoding or _detect(file)).name
            file.seek(0)
            text = io.TextIOWrapper(file, name + "-sig" * (name == "utf-8"), newline="")
        except LookupError as error:
            raise ValueError(problem) from error
        try:
            with text:
                yield text
        except UnicodeError as error:
            raise ValueError(problem) from error


def _detect(file: IO[bytes]) -> str:
    """Judge by the first block that is not ASCII, since a file may not fit in memory."""
    sample = next((block for block in _blocks(file) if not block.isascii()), b"")
    # Rare characters are no reason to refuse or re-read a text: any choice that decodes it counts.
    matches = charset_normalizer.from_bytes(
        sample,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        threshold=100,
        preemptive_behaviour=False,
    )
    return max((match.encoding for match in matches), key=lambda name: "utf" in name, default="?")


def _blocks(file: IO[bytes]) -> Iterator[bytes]:
    while block := bytearray(file.read(_BLOCK_BYTES)):
        # An ASCII byte at an even length ends a character, in UTF-8 and in UTF-16.
        while block[-1] > 127 and (more := file.read(2)):
            block += more
        yield bytes(block)
