"""Opening files, gzipped or not, as bytes or as text."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import chardet

from skxai._messages import Message, Option
from skxai.datasets._readers.formats.limits import MAX_CHARACTERS

_BLOCK_BYTES = 100_000
_ERAS = chardet.EncodingEra.ALL & ~chardet.EncodingEra.MAINFRAME
# With few accents, many code pages fit about equally well, and this is by far the commonest.
_USUAL_CODE_PAGE = "cp1252"
_USUAL_BONUS = 0.025
_MIN_CONFIDENCE = 0.1  # for any other code page


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """Open a file, through gzip if its name says so."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ValueError(f"The file is not a complete gzip file ({error}).") from error


class TextFile:
    """A file that can be read as text any number of times. A guessed code page is noted."""

    def __init__(self, path: Path, encoding: str | None, notes: list[str]) -> None:
        self.path = path
        try:
            self.encoding = codecs.lookup(encoding or _guess_encoding(path)).name
        except LookupError as error:
            raise ValueError(
                Message(
                    f"There is no encoding {encoding!r}. Give ",
                    Option("encoding"),
                    " a name such as utf-8 or cp1252.",
                )
            ) from error
        if not encoding and not self.encoding.startswith("utf"):
            notes.append(
                Message(
                    f"Guessed the encoding {self.encoding}; if letters look wrong, name the right "
                    "one with ",
                    Option("encoding"),
                    ".",
                )
            )

    def lines(self) -> Iterator[str]:
        """Yield the lines, with their ends as they are."""
        for number, line in enumerate(self.pieces(MAX_CHARACTERS + 1), start=1):
            if len(line) > MAX_CHARACTERS:
                raise ValueError(
                    f"Line {number} has more than {MAX_CHARACTERS:,} characters, which is the "
                    "limit."
                )
            yield line

    def pieces(self, size: int) -> Iterator[str]:
        """Yield the lines without a byte-order mark, each in pieces of at most `size`."""
        codec = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        line = 1
        with open_bytes(self.path) as file, io.TextIOWrapper(file, codec, newline="") as text:
            try:
                while piece := text.readline(size):
                    yield piece
                    line += piece.endswith(("\n", "\r"))
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    # The decoder works ahead of the lines that it has handed out.
                    line += len(error.object[: error.start + 1].splitlines()) - 1
                raise ValueError(
                    Message(
                        f"Line {line} is not text in {self.encoding}. Correct that line, or name "
                        "the file's encoding with ",
                        Option("encoding"),
                        ".",
                    )
                ) from error


def _guess_encoding(path: Path) -> str:
    with open_bytes(path) as file:
        sample = _first_non_ascii_block(file)
    guesses = chardet.detect_all(
        sample,
        ignore_threshold=True,
        encoding_era=_ERAS,
        prefer_superset=True,
        compat_names=False,
    )
    guess = max(guesses, key=_weighted_confidence)
    if _is_mostly_utf8(sample):
        # A stray byte makes chardet name a code page, which would garble all the other lines.
        return "utf-8"
    name = guess["encoding"]
    if name is None or (name != _USUAL_CODE_PAGE and guess["confidence"] < _MIN_CONFIDENCE):
        example = f", perhaps {name}," if name else ""
        raise ValueError(
            Message(
                f"The file is not text in UTF-8, and its encoding is in doubt. Name it{example} "
                "with ",
                Option("encoding"),
                ", or save the file as UTF-8.",
            )
        )
    return name


def _first_non_ascii_block(file: IO[bytes]) -> bytes:
    """Return the first block that is not plain ASCII, since a file may not fit in memory."""
    while block := file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES):
        # In UTF-16, every other byte of ASCII text is zero. ISO-2022 switches by escape sequences.
        if not block.isascii() or b"\0" in block[:2] or b"\x1b$" in block:
            return block
    return b""


def _weighted_confidence(guess: chardet.DetectionDict) -> float:
    if guess["encoding"] == _USUAL_CODE_PAGE:
        return guess["confidence"] + _USUAL_BONUS
    return guess["confidence"]


def _is_mostly_utf8(sample: bytes) -> bool:
    """Tell whether most bytes beyond ASCII form UTF-8 characters."""
    n_ascii = len(sample.decode("ascii", "ignore"))
    n_valid = len(sample.decode("utf-8", "ignore").encode())
    n_stray = len(sample) - n_valid
    return n_valid - n_ascii > 1.5 * n_stray
