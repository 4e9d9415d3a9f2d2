"""Finding the header of a sheet, and the columns that hold the texts and the labels."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from skxai.datasets._files import Row, Sheet
from skxai.datasets._labels import NUMBER, is_blank

# The first name of each list wins over the others; between those, the user has to choose.
USUAL_NAMES = {
    "text": "text review sentence essay body content comment message document tweet".split(),
    "label": "label labels target class category sentiment rating score stars y".split(),
    "split": ["split"],
}
# A title above the header may take this many rows that are not empty.
MAX_TITLE_ROWS = 10


class Table:
    """Named columns, without title and empty rows. What it assumes is added to `notes`.

    `rows` holds the first `n_rows`, or all. `later_rows` reads the others.
    """

    def __init__(
        self,
        sheet: Sheet,
        asked: list[str],
        header: bool | None,
        notes: list[str],
        n_rows: int | None = None,
    ) -> None:
        self.notes = notes
        self.later_rows: Iterator[Row] = (r for r in sheet.rows if not all(map(is_blank, r[1])))
        self.rows = list(islice(self.later_rows, n_rows))
        if not self.rows:
            raise ValueError("The file is empty.")
        self.names = self._take_header(asked, header) if sheet.names is None else sheet.names
        if not self.rows:
            raise ValueError("The file has a header but no rows.")

    def column(self, index: int) -> list[Any]:
        """Return one cell a row."""
        return [cells[index] if index < len(cells) else None for _, cells in self.rows]

    def find(self, role: str, asked: str | None) -> int | None:
        """Return the column that the user named or, failing that, the one with a usual name."""
        usual = USUAL_NAMES[role]
        for wanted in [usual[:1], usual] if asked is None else [[key(asked)]]:
            found = [i for i, name in enumerate(self.names) if key(name) in wanted]
            found = [i for i in found if self.names[i] == asked] or found
            if len(found) > 1:
                raise self._undecided(role, found)
            if found:
                return found[0]
        if asked is None:
            return None
        if asked.isdecimal() and 1 <= int(asked) <= len(self.names):
            return int(asked) - 1
        raise ValueError(f"There is no column {asked!r}. The columns are {self._list()}.")

    def guess_text(self, taken: list[int | None]) -> int:
        """Return the column whose cells are by far the longest."""
        sizes = {
            i: sum(
                len(cell)
                for cell in self.column(i)
                if isinstance(cell, str) and not NUMBER.fullmatch(cell)
            )
            for i in self._free(taken)
        }
        longest = max(sizes.values(), default=0)
        return self._only("text", [i for i, size in sizes.items() if 2 * size > longest])

    def guess_label(self, taken: list[int | None]) -> int:
        """Return the one column that is left, row numbers and identifiers aside."""
        free = self._free(taken)
        named = [
            i for i in free if not re.fullmatch(r"(.+ )?id|index|unnamed.*|", key(self.names[i]))
        ]
        repeating = [i for i in named if len(set(map(repr, self.column(i)))) < len(self.rows)]
        return self._only("label", repeating or named)

    def drop_total(self, text: int) -> None:
        """Leave out a last row that has no text and sums up the others."""
        line, cells = self.rows[-1]
        is_total = [key(cell).rstrip(":") in ("total", "sum", "grand total") for cell in cells]
        if any(is_total) and len(self.rows) > 1 and is_blank(self.column(text)[-1]):
            self.notes.append(f"Left out the total in line {line}.")
            self.rows.pop()

    def _free(self, taken: list[int | None]) -> list[int]:
        others = [index for index in range(len(self.names)) if index not in taken]
        return [index for index in others if not all(map(is_blank, self.column(index)))]

    def _only(self, role: str, candidates: list[int]) -> int:
        if not candidates:
            raise ValueError(
                f"No column is left for the {role}: the columns are {self._list()}. If they run "
                "together, set the option separator."
            )
        if len(candidates) > 1:
            raise self._undecided(role, candidates)
        name = self._list(candidates)
        self.notes.append(f"Took column {name} as the {role}; the option {role} names another.")
        return candidates[0]

    def _undecided(self, role: str, candidates: list[int]) -> ValueError:
        return ValueError(
            f"The {role} could be in any of the columns {self._list(candidates)}. Give its name, "
            f"or its number from 1, with the option {role}."
        )

    def _list(self, indices: list[int] | None = None) -> str:
        names = [self.names[i] or str(i + 1) for i in indices or range(len(self.names))]
        return ", ".join(f"{name!r:.40}" for name in names[:20])

    def _take_header(self, asked: list[str], header: bool | None) -> list[str]:
        """Remove the title and the header from the rows, and return the names of the columns."""
        known = {*map(key, asked), *(name for usual in USUAL_NAMES.values() for name in usual)}
        top = self.rows[: MAX_TITLE_ROWS + 1]
        hits = [
            sum(key(c) in known for c in cells if not NUMBER.fullmatch(str(c))) for _, cells in top
        ]
        filled = [_count_filled(row) for row in self.rows[:1000]]
        # A title fills fewer cells than most rows do, or stands above a row of known names.
        usual = Counter(filled).most_common(1)[0][0]
        first = next(
            (
                i
                for i in range(len(top))
                if filled[i] >= min(usual, 2) and (hits[i] or filled[i] >= usual - 1)
            ),
            0,
        )
        # Beside other cells, one known name may be chance.
        if header is not False and max(hits) > max(hits[first], usual > 1):
            first = hits.index(max(hits))
        if first:
            self.notes.append(f"Skipped the title above line {top[first][0]}.")
        (line, cells), *body = self.rows[first:]

        if header is None:
            # A lone cell that is no known name is likelier a short text than a header.
            is_single = len(cells) == 1
            header = hits[first] > 1 - is_single or (
                not is_single and _looks_like_header(cells, body)
            )
            if not header or not hits[first]:
                role = "the header" if header else "data"
                self.notes.append(f"Took line {line} as {role}; the option header changes that.")
        self.rows = list(_fitting(body if header else self.rows[first:], line, len(cells)))
        self.later_rows = _fitting(self.later_rows, line, len(cells))
        if header:
            return ["" if is_blank(cell) else str(cell).strip() for cell in cells]
        return [str(number + 1) for number in range(len(cells))]


def as_text(cell: Any, line: int) -> str:
    """Return the text in a cell."""
    if isinstance(cell, list | dict | bytes):
        raise ValueError(f"The text in line {line} is {cell!r:.40}, not a string.")
    return cell if isinstance(cell, str) else "" if is_blank(cell) else str(cell)


def key(name: Any) -> str:
    """Spell a column's name in the one way that names are compared in."""
    return " ".join(str(name).casefold().replace("_", " ").split())


def _fitting(rows: Iterable[Row], first_line: int, width: int) -> Iterator[Row]:
    for line, cells in rows:
        if not all(map(is_blank, cells[width:])):
            raise ValueError(
                f"Line {line} has {len(cells)} cells, but line {first_line} has {width}. Put a "
                "text that holds the separator in double quotes, or set the option separator."
            )
        yield line, cells


def _count_filled(row: Row) -> int:
    return sum(not is_blank(cell) for cell in row[1])


def _looks_like_header(cells: list[Any], body: list[Row]) -> bool:
    """Tell names from data: they are short, and neither numbers nor values of their column."""
    filled = [str(cell) for cell in cells if not is_blank(cell)]
    if filled == [str(number) for number in range(len(filled))]:
        return True  # pandas numbers the columns that have no name
    for index, cell in enumerate(cells):
        if is_blank(cell):
            continue
        below = [key(row[index]) for _, row in body if index < len(row)]
        is_number = NUMBER.fullmatch(str(cell).strip())
        if (is_number and len(body)) or len(str(cell)) > 60 or key(cell) in below:
            return False
    return True
