"""Finding the separator and the quotes of delimited text, by trying them with `csv`."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import dropwhile, islice

from skxai._messages import Message, Option
from skxai.datasets._readers.formats.decoding import TextFile
from skxai.datasets._readers.formats.dialect import Dialect, QuoteError
from skxai.datasets._readers.header import MAX_TITLE_ROWS, count_known_names
from skxai.datasets._readers.sheet import Layout, Row

_SEPARATORS = "\t;,|"  # ties go to the earlier one, since commas may be decimal marks
_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "none": "\uffff"}  # no text holds U+FFFF
_QUOTE_IN_MID_CELL = re.compile(r'\w "\w')  # which a writer that quotes would have doubled
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')
_OPEN_CELL = re.compile(r'"(?:[^"]|"")*+')
_HEAD_CHARACTERS = 2**20
_HEAD_LINES = 1000


def read_head(file: TextFile) -> list[str]:
    """Return the first lines that are not empty."""
    head: list[str] = []
    n_characters = 0
    for line in islice(filter(str.strip, file.lines()), _HEAD_LINES):
        n_characters += len(line)
        if head and n_characters > _HEAD_CHARACTERS:
            break
        head.append(line)
    return head


def split_head(head: list[str], separator: str) -> list[list[str]]:
    """Split the first lines into cells, before it is known how they are quoted."""
    readings = (
        [cells for _, cells in dialect.split(head, strict=False)]
        for dialect in _possible_dialects(head, separator, None)
        if not dialect.escapes_backslashes
    )
    return max(readings, key=_regularity)


def find_separator(head: list[str], asked: str | None) -> str:
    """Return the separator that was asked for, or the one that gives the most regular table."""
    if asked is not None:
        separator = _SEPARATOR_NAMES.get(asked, asked)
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
    candidates = _possible_dialects(head, find_separator(head, layout.separator), layout.quote)
    n_misfits = {}
    for dialect in candidates:
        try:
            n_misfits[dialect] = _count_misfits(dialect.split(file.lines()))
        except QuoteError:
            continue
        if not n_misfits[dialect]:
            break
    # If none fits, the likeliest one will name the line.
    best = min(n_misfits, key=n_misfits.__getitem__, default=candidates[0])
    if best.quote is None and layout.quote is None and candidates[0].quote is not None:
        _refuse_broken_quotes(best.split(file.lines()))
    return best


def _refuse_broken_quotes(rows: Iterable[Row]) -> None:
    """Raise if quotes would be read as text only because a few cells leave theirs open."""
    n_quoted, n_other, open_lines = 0, 0, []
    for line, cells in rows:
        for cell in cells:
            if _QUOTED_CELL.fullmatch(cell):
                n_quoted += 1
            elif _OPEN_CELL.fullmatch(cell):
                open_lines.append(line)
            else:
                n_other += cell.startswith('"')
    if open_lines and n_quoted > n_other + len(open_lines):
        raise ValueError(
            Message(
                f"The quote in line {open_lines[0]} is never closed, but {n_quoted:,} other "
                "cells stand in quotes. Correct that line. If quotes are ordinary characters in "
                "this file, set ",
                Option("quote"),
                " to none.",
            )
        )


def _possible_dialects(head: list[str], separator: str, quote: str | None) -> list[Dialect]:
    """List the ways in which a file may be quoted, the likeliest first."""
    text = "".join(head)[:_HEAD_CHARACTERS]
    if quote is None:
        quotes = _possible_quotes(text, separator)
    elif quote == "none":
        quotes = [None]
    elif len(quote) == 1 and quote not in (separator, "\\", "\n", "\r"):
        quotes = [quote]
    else:
        raise ValueError(
            f"quote must be 'none', or one character other than the separator; got {quote!r}."
        )
    is_spaced = _is_spaced(text, separator)
    dialects = []
    for character in quotes:
        plain = Dialect(separator, character, is_spaced)
        dialects.append(plain)
        if character:
            dialects.append(plain._replace(escapes_quotes=True, escapes_backslashes=True))
            dialects.append(plain._replace(escapes_quotes=True))
    return dialects


def _possible_quotes(text: str, separator: str) -> list[str | None]:
    # Texts hardly ever hold a tab, so tab-separated files are often written without quotes.
    quotes: list[str | None] = ['"']
    if separator == "\t":
        is_bare = _QUOTE_IN_MID_CELL.search(text) and '""' not in text
        quotes = [None, '"'] if is_bare else ['"', None]
    # Texts are full of apostrophes, so those count as quotes only with good reason.
    inside = f"[^{re.escape(separator)}\r\n]"
    in_apostrophes = re.findall(f"(?<!{inside})'((?:[^']|'')*+)'(?!{inside})", text)
    has_doubled = any(re.search(r"\w''\w", cell) for cell in in_apostrophes)
    if has_doubled or (in_apostrophes and len(in_apostrophes) >= len(text.splitlines())):
        return ["'", *quotes]
    if any(separator in cell or "\n" in cell for cell in in_apostrophes):
        return [*quotes, "'"]
    return quotes


def _is_spaced(text: str, separator: str) -> bool:
    """Tell whether a space follows the separators of the first rows."""
    gap = re.escape(separator)
    without_quoted = re.sub('"[^"]*"', '""', text)
    rows = re.findall("[^\r\n]+", without_quoted)[:20]
    has_unspaced = any(re.search(f'{gap}[^\\s"]', row) for row in rows)
    return bool(rows) and f"{separator} " in rows[0] and not has_unspaced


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


def _count_misfits(rows: Iterable[Row]) -> int:
    """Count the rows, below any title, that are not as wide as most."""
    widths = (len(cells) for _, cells in rows if cells)
    counts = Counter(dropwhile(lambda width: width == 1, widths))
    return counts.total() - max(counts.values(), default=0)
