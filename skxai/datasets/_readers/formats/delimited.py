"""Reading CSV and other delimited text, row by row."""

from collections.abc import Iterator

from skxai._messages import Message, Option
from skxai.datasets._readers.formats.decoding import TextFile
from skxai.datasets._readers.formats.sniffing import find_dialect, split_head
from skxai.datasets._readers.sheet import Layout, Row


def read_delimited(
    file: TextFile, head: list[str], layout: Layout, notes: list[str]
) -> Iterator[Row]:
    """Yield the rows of a file whose first lines are `head`."""
    dialect = find_dialect(file, head, layout)
    if layout.quote is None and dialect.quote != '"':
        reading = "apostrophes as quotes" if dialect.quote else "quotes as part of the text"
        notes.append(Message(f"Read {reading}; ", Option("quote"), " changes that."))
    known_values = {cell for cells in split_head(head, dialect.separator) for cell in cells}
    known_values.discard("")
    # A table that was copied from Markdown ends in a fence, as it starts.
    is_fenced = bool(head) and head[0].startswith("```")
    for line, cells in dialect.split(file.lines()):
        if is_fenced and cells == ["```"]:
            continue
        if layout.quote is None and _joins_rows(cells, dialect.separator, known_values):
            raise ValueError(
                Message(
                    f"The quote in line {line} joins several lines into one row, but each of them "
                    "looks like a row of its own. If they are, set ",
                    Option("quote"),
                    " to none. If they are one text, set ",
                    Option("quote"),
                    f" to {dialect.quote}.",
                )
            )
        yield line, cells


def _joins_rows(cells: list[str], separator: str, known_values: set[str]) -> bool:
    """Tell whether a quote that opens one text seems to be closed by a quote in a later one."""
    lines = separator.join(cells).replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if len(lines) == 1 or any(line.count(separator) != len(cells) - 1 for line in lines):
        return False
    rows = [line.split(separator) for line in lines]
    if len(cells) == 1 or not all(cell.strip() for row in rows for cell in row):
        return False
    if separator == "\t" and len(rows) > 2:
        return True
    return any(
        known_values.issuperset(column) or all(map(str.isdecimal, column))
        for column in zip(*rows, strict=True)
    )
