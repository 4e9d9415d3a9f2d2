"""Finding the separator and the quotes of delimited text, by trying them with `csv`."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from skxai.datasets._decoding import TextFile
from skxai.datasets._header import MAX_TITLE_ROWS, count_known_names
from skxai.datasets._limits import MAX_CHARACTERS, MAX_SEPARATORS
from skxai.datasets._sheet import Layout, Row

NO_SEPARATOR = "\uffff"  # Unicode keeps it out of texts
_SEPARATORS = "\t;,|"  # ties go to the earlier one, since commas may be decimal marks
_HEAD_CHARACTERS = 2**20
_HEAD_LINES = 1000
_LONE_BACKSLASH = re.compile(r'(?<!\\)(?:\\\\)*\\(?![\\"])')


class QuoteError(ValueError):
    """A row cannot be read with the quotes that were assumed."""


class Dialect(NamedTuple):
    """How cells are written."""

    separator: str
    quote: str | None = '"'
    is_spaced: bool = False  # typed as "a, b", where the space belongs to the separator
    escaped: str = ""  # the characters that a backslash escapes

    def split(self, lines: Iterable[str], *, strict: bool = True) -> Iterator[Row]:
        """Yield each row's first line, from 1, and its cells."""
        reader = csv.reader(
            self._prepare(lines),
            delimiter=self.separator,
            quotechar=self.quote,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar="\\" if self.escaped else None,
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
                    f"The quotes of the row at line {line} do not pair up ({error}). Write a "
                    'quote inside a quoted cell twice, as in "a ""good"" film". If quotes are '
                    "ordinary characters in this file, set the option quote to none."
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
            if self.escaped == self.quote:
                # csv drops every backslash, so those that escape nothing are doubled.
                line = re.sub(f"\\\\(?!{re.escape(self.escaped)})", r"\\\\", line)
            yield line


def read_head(file: TextFile) -> list[str]:
    """Return the first lines that are not empty."""
    head = []
    n_characters = 0
    for line in islice(filter(str.strip, file.lines()), _HEAD_LINES):
        head.append(line)
        n_characters += len(line)
        if n_characters > _HEAD_CHARACTERS:
            break
    return head


def split_head(head: list[str], separator: str) -> list[list[str]]:
    """Split the first lines into cells, before it is known how they are quoted."""
    quotes = ['"', None] if separator == "\t" else ['"']
    readings = [
        [cells for _, cells in Dialect(separator, quote).split(head, strict=False)]
        for quote in quotes
    ]
    return max(readings, key=_regularity)


def find_separator(head: list[str], asked: str | None) -> str:
    """Return the separator that was asked for, or the one that gives the most regular table."""
    if asked is not None:
        separator = {"\\t": "\t", "tab": "\t", "none": NO_SEPARATOR}.get(asked, asked)
        if len(separator) != 1:
            raise ValueError(f"separator must be one character, 'tab' or 'none'; got {asked!r}.")
        return separator
    regularities = {}
    for separator in _SEPARATORS:
        if any(separator in line for line in head):
            rows = split_head(head, separator)
            if _is_table(rows):
                regularities[separator] = _regularity(rows)
    return max(regularities, key=regularities.__getitem__, default=",")


def find_dialect(file: TextFile, head: list[str], layout: Layout) -> Dialect:
    """Return the dialect that fits the whole file, since the first quote may come late."""
    separator = find_separator(head, layout.separator)
    gap = re.escape(separator)
    is_spaced = all(
        re.search(f"{gap} ", line) and not re.search(f'{gap}[^\\s"]', line) for line in head[:20]
    )
    candidates = []
    for quote in _possible_quotes(head, separator, layout.quote):
        candidates.append(Dialect(separator, quote, is_spaced))
        if quote:
            candidates.append(Dialect(separator, quote, is_spaced, escaped=quote))

    n_misfits = {}
    for dialect in candidates:
        # A writer that leaves no backslash by itself has escaped the backslashes too.
        if dialect.escaped and not any(map(_LONE_BACKSLASH.search, file.lines())):
            dialect = dialect._replace(escaped=dialect.escaped + "\\")
        try:
            n_misfits[dialect] = _count_wide_rows(dialect.split(file.lines()))
        except QuoteError:
            continue
        if not n_misfits[dialect]:
            break
    return min(n_misfits, key=n_misfits.__getitem__, default=candidates[0])


def _possible_quotes(head: list[str], separator: str, asked: str | None) -> list[str | None]:
    if asked == "none":
        return [None]
    if asked is not None:
        if len(asked) != 1 or asked in (separator, "\\", "\n", "\r"):
            raise ValueError(
                f"quote must be 'none', or one character other than the separator; got {asked!r}."
            )
        return [asked]
    # Texts hardly ever hold a tab, so tab-separated files are often written without quotes.
    quotes: list[str | None] = ['"', None] if separator == "\t" else ['"']
    # Texts are full of apostrophes, so those count as quotes only with good reason.
    gap = re.escape(separator)
    in_apostrophes = re.compile(f"(?:^|{gap})'((?:[^']|'')*)'(?={gap}|\r|$)")
    quoted_cells = [in_apostrophes.findall(line) for line in head if len(line) < _HEAD_CHARACTERS]
    if all(quoted_cells) and not any('"' in line for line in head[:1]):
        return ["'", *quotes]
    if any(separator in cell for cells in quoted_cells for cell in cells):
        return [*quotes, "'"]
    return quotes


def _is_table(rows: list[list[str]]) -> bool:
    """Tell a table from a single column whose texts now and then hold the separator."""
    split_rows = [cells for cells in rows if len(cells) > 1]
    top = rows[: MAX_TITLE_ROWS + 1]
    has_header = any(len(cells) > 1 and count_known_names(cells, []) for cells in top)
    return has_header or len(rows[0]) > 1 or 2 * len(split_rows) >= len(rows)


def _regularity(rows: list[list[str]]) -> float:
    """Add the share of rows that are split at all to the share that are split alike."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not widths:
        return 0
    return (widths.total() + max(widths.values())) / len(rows)


def _count_wide_rows(rows: Iterable[Row]) -> int:
    widths = Counter(len(cells) for _, cells in rows if cells)
    usual_width = max(widths, key=widths.__getitem__, default=0)
    return sum(count for width, count in widths.items() if width > usual_width)
