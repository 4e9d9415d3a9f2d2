"""From cells with one label each to an array of classes or numbers."""

import re
from collections import Counter
from decimal import Decimal
from typing import Any
from unicodedata import normalize

import numpy as np

from skxai._messages import Message, Option
from skxai._utils import Array, counted
from skxai.datasets._readers.labels.numbers import parse_numbers
from skxai.datasets._readers.sheet import NUMBER, is_blank

# Among numbers these stand for a missing value. Among classes they may be classes.
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
_WHOLE_NUMBER = re.compile(r"[-+−]?\d+([.,]00?)?")
_CODE = re.compile(r"0\d.*|\d{16,}")  # such as 007, or too long for a float to keep apart
_MAX_NUMBERED_CLASSES = 20


def parse_labels(
    cells: list[Any], places: list[str], task: str | None, decimal: str | None, notes: list[str]
) -> tuple[Array, Array]:
    """Return which cells hold a label, and those labels."""
    for place, cell in zip(places, cells, strict=True):
        if isinstance(cell, list | dict):
            raise ValueError(f"The label in {place} is {cell!r:.40}. Each text needs one label.")
    is_present = np.array([not is_blank(cell) for cell in cells])
    values = [cell for cell in cells if not is_blank(cell)]
    if all(isinstance(value, bool) for value in values):
        return is_present, np.array(values)

    words = ["" if is_blank(cell) else normalize("NFKC", str(cell)).strip() for cell in cells]
    is_number = np.array([bool(NUMBER.fullmatch(word)) for word in words])
    number_places: dict[str, str] = {}
    for row in np.flatnonzero(is_number):
        number_places.setdefault(words[row], places[row])
    # A number that the file stores as one has no decimal mark to find.
    typed = {row: float(cells[row]) for row in np.flatnonzero(is_number) if _is_typed(cells[row])}
    written = {words[row] for row in np.flatnonzero(is_number) if row not in typed}
    name_rows = [
        row for row in np.flatnonzero(is_present & ~is_number) if words[row].lower() not in _MISSING
    ]
    if name_rows:
        are_mostly_amounts = _are_amounts(list(number_places)) and len(name_rows) < is_number.sum()
        if task == "regression" or (task is None and are_mostly_amounts):
            raise _not_a_number(words[name_rows[0]], places[name_rows[0]], task)
    elif task == "regression" and not number_places:
        first = is_present.argmax()
        raise _not_a_number(words[first], places[first], task)
    elif number_places:
        numbers = _as_numbers(number_places, written, task, decimal, notes)
        if numbers is not None:
            rows = np.flatnonzero(is_number)
            array = np.array([typed[row] if row in typed else numbers[words[row]] for row in rows])
            is_whole = (array == array.round()).all() and np.abs(array).max() < 2**53
            return is_number, array.astype(np.int64) if is_whole else array
    labels = [str(value).strip() for value in values]
    spellings = choose_spellings(labels, notes)
    return is_present, np.array([spellings[label] for label in labels])


def choose_spellings(labels: list[str], notes: list[str]) -> dict[str, str]:
    """Map labels that differ only in case, Unicode form or a full stop to the commonest one."""
    commonest: dict[str, str] = {}
    spellings = {}
    for label, count in Counter(labels).most_common():
        plain = normalize("NFKC", label).casefold().removesuffix(".")
        spellings[label] = commonest.setdefault(plain, label)
        if spellings[label] != label:
            notes.append(
                f"Read the label {label!r} as {spellings[label]!r} in {counted(count, 'row')}."
            )
    return spellings


def _is_typed(cell: Any) -> bool:
    return isinstance(cell, int | float | Decimal)


def _are_amounts(words: list[str]) -> bool:
    has_decimals = any(re.search(r"[.,]\d", word) for word in words)
    return has_decimals or len(words) > _MAX_NUMBERED_CLASSES


def _not_a_number(word: str, place: str, task: str | None) -> ValueError:
    if task == "regression":
        problem = f"Regression needs numbers as labels, but there is {word!r:.40} in {place}."
    else:
        problem = f"The labels are numbers, except for {word!r:.40} in {place}."
    return ValueError(
        Message(
            f"{problem} Correct it, or leave the cell empty. If the labels are classes, set ",
            Option("task"),
            " to classification.",
        )
    )


def _as_numbers(
    places: dict[str, str],
    written: set[str],
    task: str | None,
    decimal: str | None,
    notes: list[str],
) -> dict[str, float] | None:
    """Return the value of each `written` word, or None if the words are the names of classes."""
    if task != "regression" and any(_CODE.fullmatch(word) for word in places):
        return None
    if task == "classification" and not all(_WHOLE_NUMBER.fullmatch(word) for word in places):
        return None
    if task is None and decimal is None and (pair := _find_section_numbers(list(places))):
        notes.append(
            Message(
                f"Kept the labels {pair[0]!r} and {pair[1]!r} apart, as classes; set ",
                Option("task"),
                " to regression to read numbers.",
            )
        )
        return None
    places = {word: place for word, place in places.items() if word in written}
    numbers = parse_numbers(places, decimal)
    if numbers is None and task == "regression":
        word = max(places, key=lambda word: len(re.findall(r"\D", word)))
        raise _not_a_number(word, places[word], task)
    return numbers


def _find_section_numbers(words: list[str]) -> tuple[str, str] | None:
    """Return two labels such as 1.1 and 1.10, unless the others show that all are amounts."""
    if not all(re.fullmatch(r"\d+(\.[1-9]\d?)?", word) for word in words):
        return None
    known = set(words)
    # People write a half as both 4.5 and 4.50.
    pairs = ((word, word + "0") for word in words if re.fullmatch(r"\d+\.[1-46-9]", word))
    return next((pair for pair in pairs if pair[1] in known), None)
