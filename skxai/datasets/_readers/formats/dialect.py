"""Splitting lines into cells, once it is known how they are written."""

import csv
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from skxai._messages import Message, Option
from skxai.datasets._readers.formats.limits import MAX_CHARACTERS, MAX_SEPARATORS
from skxai.datasets._readers.sheet import Row


class QuoteError(ValueError):
    """A row cannot be read with the quotes that were assumed."""


class Dialect(NamedTuple):
    """How cells are written."""

    separator: str
    quote: str | None = '"'
    is_spaced: bool = False  # typed as "a, b", where the space belongs to the separator
    escapes_quotes: bool = False  # with a backslash
    escapes_backslashes: bool = False

    def split(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[Row]:
        """Yield each row's first line, from 1, and its cells."""
        reader = csv.reader(
            self._prepare(lines),
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar="\\" if self.escapes_quotes else None,
            skipinitialspace=self.is_spaced,
            strict=strict,
        )
        while True:
            line = reader.line_num + 1
            # The limit holds for the whole process, so it is raised for one row at a time.
            old_limit = csv.field_size_limit(MAX_CHARACTERS)
            try:
                cells = next(reader, None)
            except csv.Error as error:
                raise QuoteError(
                    Message(
                        f"The quotes of the row at line {line} do not pair up ({error}). Write a "
                        'quote inside a quoted cell twice, as in "a ""good"" film". If quotes are '
                        "ordinary characters in this file, set ",
                        Option("quote"),
                        " to none.",
                    )
                ) from error
            finally:
                csv.field_size_limit(old_limit)
            if cells is None:
                return
            yield line, cells

    def _prepare(self, lines: Iterable[str]) -> Iterator[str]:
        for number, line in enumerate(lines, start=1):
            if len(line) > MAX_SEPARATORS and line.count(self.separator) > MAX_SEPARATORS:
                raise ValueError(
                    f"Line {number} has more than {MAX_SEPARATORS:,} separators, which is the "
                    "limit."
                )
            if self.escapes_backslashes:
                if "\\" in line.replace("\\\\", "").replace(f"\\{self.quote}", ""):
                    raise QuoteError(f"A backslash in line {number} escapes nothing.")
            elif self.escapes_quotes:
                # csv drops every backslash, so those that escape nothing are doubled.
                line = line.replace("\\", "\\\\").replace(f"\\\\{self.quote}", f"\\{self.quote}")
            yield line
