"""Finding the columns of texts and of labels that the user did not name."""

import re
from typing import Any

from skxai._messages import Message, Option, message_of
from skxai.datasets._readers.header import USUAL_NAMES, is_id_name, is_unnamed, plain_name
from skxai.datasets._readers.labels import is_indicator
from skxai.datasets._readers.sheet import NUMBER, is_blank
from skxai.datasets._readers.table import Table

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"""(?: \d{{4}} [-/.] \d\d? [-/.] \d\d?
           | \d\d? [-/.] \d\d? [-/.] \d{{4}}
           | \d\d? / \d\d? / \d\d
           | \d\d? \.? [-\ ] {_MONTH} [-\ ] \d{{2,4}}
           | {_MONTH} \ \d\d? ,? \ \d{{4}} )
         (?: [T,\ ]+ \d\d? : [-+\d:.\ ]+ (?:[ap]m|z|utc)? )?""",
    re.IGNORECASE | re.VERBOSE,
)


def find_text(table: Table, taken: list[int]) -> int:
    """Return the column with a usual name, or else the one whose texts are by far the longest."""
    usual = table.find_usual("text")
    if usual is not None:
        return usual
    free = [column for column in table.filled_columns() if column not in taken]
    sizes = {}
    for column in free:
        name = plain_name(table.names[column])
        if not is_id_name(name) and name not in USUAL_NAMES["label"]:
            sizes[column] = sum(len(cell) for cell in table.column(column) if _is_text(cell))
    longest = max(sizes.values(), default=0)
    if free and not longest:
        raise ValueError(
            Message(
                f"No column seems to hold texts: the columns are {table.list_names()}. If one "
                "does, name it with ",
                Option("text"),
                ".",
            )
        )
    return _take_only(table, "text", [column for column in sizes if 2 * sizes[column] > longest])


def find_labels(table: Table, taken: list[int], task: str | None) -> list[int]:
    """Return the column of labels, or the 0/1 columns that stand for one label each."""
    candidates = [
        column
        for column in table.filled_columns()
        if column not in taken and _may_hold_labels(table, column)
    ]
    indicators = []
    if table.has_names and task != "regression":
        indicators = [column for column in candidates if is_indicator(table.column(column))]

    # One of the labels may happen to have a usual name, such as "sentiment".
    if task == "multilabel" and len(indicators) > 1:
        others = [column for column in candidates if column not in indicators]
        if not any(plain_name(table.names[column]) in USUAL_NAMES["label"] for column in others):
            return _take_indicators(table, indicators)
    usual = table.find_usual("label")
    if usual is not None:
        return [usual]
    repeating = [column for column in candidates if _has_repeats(table.column(column))]
    likeliest = repeating or candidates
    if len(indicators) > 1 and set(likeliest) <= set(indicators):
        return _take_indicators(table, indicators)
    if len(indicators) > 1:
        raise ValueError(
            Message(
                message_of(table.ambiguity_error("label", likeliest)),
                " If each column of 0 and 1 is a label, set ",
                Option("task"),
                " to multilabel.",
            )
        )
    return [_take_only(table, "label", likeliest)]


def _is_text(cell: Any) -> bool:
    return isinstance(cell, str) and not NUMBER.fullmatch(cell) and not _is_date(cell)


def _is_date(cell: Any) -> bool:
    return bool(_DATE.fullmatch(str(cell).strip()))


def _may_hold_labels(table: Table, column: int) -> bool:
    name = plain_name(table.names[column])
    if is_id_name(name) or is_unnamed(name):
        return False
    return not all(is_blank(cell) or _is_date(cell) for cell in table.column(column))


def _has_repeats(cells: list[Any]) -> bool:
    return len(set(map(repr, cells))) < len(cells)


def _take_indicators(table: Table, columns: list[int]) -> list[int]:
    names = table.list_names(columns)
    table.notes.append(
        Message(f"Took the columns {names} as the labels; ", Option("label"), " names others.")
    )
    return columns


def _take_only(table: Table, role: str, candidates: list[int]) -> int:
    if not candidates:
        raise ValueError(
            Message(
                f"No column is left for the {role}: the columns are {table.list_names()}. If they "
                "run together, set ",
                Option("separator"),
                ".",
            )
        )
    if len(candidates) > 1:
        raise table.ambiguity_error(role, candidates)
    name = table.list_names(candidates)
    table.notes.append(
        Message(f"Took column {name} as the {role}; ", Option(role), " names another.")
    )
    return candidates[0]
