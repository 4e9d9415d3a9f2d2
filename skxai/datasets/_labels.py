"""From the cells of a label column to an array of classes or numbers."""

import re
from collections import Counter
from typing import Any
from unicodedata import normalize

import numpy as np

from skxai._utils import Array

NUMBER = re.compile(r"[-+−]?(?:\d[\d.,'’ ]*|[.,]\d+)(?:[eE][-+]?\d+)?")
# Among numbers these stand for a missing value. Among classes they may be classes.
_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "-", "?"}
_GROUPING = r"[{other}'’ ]"


def is_blank(cell: Any) -> bool:
    """Tell whether a cell is empty."""
    return cell is None or cell != cell or (isinstance(cell, str) and not cell.strip())


def parse_labels(
    cells: list[Any], lines: list[int], decimal: str | None, notes: list[str]
) -> tuple[Array, Array]:
    """Return which cells hold a label, and those labels."""
    for line, cell in zip(lines, cells, strict=True):
        if isinstance(cell, list | dict):
            raise ValueError(
                f"The label in line {line} is {cell!r:.40}. Each text needs one label."
            )
    present = np.array([not is_blank(cell) for cell in cells])
    values = [cell for cell in cells if not is_blank(cell)]
    if all(isinstance(value, bool) for value in values):
        return present, np.array(values)

    words = [normalize("NFKC", "" if is_blank(cell) else str(cell)).strip() for cell in cells]
    is_number = np.array([bool(NUMBER.fullmatch(word)) for word in words])
    others = [i for i in np.flatnonzero(present & ~is_number) if words[i].lower() not in _MISSING]
    numbers = {words[i]: lines[i] for i in np.flatnonzero(is_number)[::-1]}
    are_amounts = len(numbers) > 20 or any(re.search(r"[.,]\d", word) for word in numbers)
    if others and are_amounts and len(others) < is_number.sum():
        raise ValueError(
            f"The labels are numbers, except for {words[others[0]]!r} in line {lines[others[0]]}. "
            "Correct it, or leave the cell empty."
        )
    # Codes such as 007 and 1.2.3 are names of classes.
    if numbers and not others and not any(re.match(r"0\d", word) for word in numbers):
        parsed = _parse_numbers(numbers, decimal)
        if parsed is not None:
            array = np.array([parsed[words[i]] for i in np.flatnonzero(is_number)])
            is_whole = (array == array.round()).all() and np.abs(array).max() < 2**53
            return is_number, array.astype(np.int64) if is_whole else array
    return present, _merge_spellings([str(value) for value in values], notes)


def _parse_numbers(lines: dict[str, int], decimal: str | None) -> dict[str, float] | None:
    """Read all words by one convention, or return None if they fit neither."""
    readings = []
    for mark in [decimal] if decimal else [".", ","]:
        grouping = _GROUPING.format(other="," if mark == "." else ".")
        pattern = rf"[-+−]?([1-9]\d?\d?({grouping}\d\d\d)+|\d*)([{mark}]\d*)?([eE][-+]?\d+)?"
        if all(re.fullmatch(pattern, word) for word in lines):
            plain = (re.sub(grouping, "", word).replace(mark, ".") for word in lines)
            numbers = (float(word.replace("−", "-")) for word in plain)
            readings.append(dict(zip(lines, numbers, strict=True)))
    if len(readings) == 2 and readings[0] != readings[1]:
        word = min((w for w in lines if readings[0][w] != readings[1][w]), key=lines.__getitem__)
        raise ValueError(
            f"The label {word!r} in line {lines[word]} may be {readings[0][word]:g} or "
            f"{readings[1][word]:g}. Give the decimal mark with the option decimal."
        )
    if not readings and (decimal or all(re.fullmatch(r"\D?\d*[.,]?\d*", word) for word in lines)):
        odd = min((w for w in lines if ("." if decimal == "," else ",") in w), default=min(lines))
        raise ValueError(
            f"The label {odd!r} in line {lines[odd]} is not written like the other numbers. Use "
            "one decimal mark throughout, and give that one with the option decimal."
        )
    return readings[0] if readings else None


def _merge_spellings(labels: list[str], notes: list[str]) -> Array:
    """Give labels that differ only in case or surrounding spaces their commonest spelling."""
    counts = Counter(label.strip() for label in labels)
    spellings: dict[str, str] = {}
    for label, _ in counts.most_common():
        chosen = spellings.setdefault(label.casefold(), label)
        if chosen != label:
            notes.append(f"Read the label {label!r} as {chosen!r} in {counts[label]} row(s).")
    return np.array([spellings[label.strip().casefold()] for label in labels])
