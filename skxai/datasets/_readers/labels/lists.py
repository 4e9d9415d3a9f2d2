"""Cells that hold several labels: recognising them, and taking them apart."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from skxai._messages import Message, Option
from skxai.datasets._readers.sheet import NUMBER, is_blank

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# NumPy prints its lists without commas.
_PRINTED_LIST = re.compile(rf"\[\s*(?:(?:{_QUOTED}|\d++)[,\s]*)*+\]")
_COMMA_NUMBER = re.compile(r"[-+−]?[\d.'’\s]*(,\d+|(,\d{3})+(\.\d*)?)([eE][-+]?\d+)?")
_BRACKETS = ("[]", "()", "{}")
_SEPARATORS = "|;,"  # a label may hold a later one, as in "Food, drink|Travel"
_USUAL_FRACTIONS = {"0", "00", "5", "50", "25", "75"}


def are_written_as_lists(cells: list[Any]) -> bool:
    """Tell whether cells are lists, or lists as Python and JSON print them."""
    filled = [cell for cell in cells if not is_blank(cell)]
    if any(isinstance(cell, list) for cell in filled):
        return True
    return bool(filled) and all(_PRINTED_LIST.fullmatch(str(cell).strip()) for cell in filled)


def check_not_joined(cells: list[Any], places: list[str], notes: list[str]) -> None:
    """Raise if the parts of a label such as `a;b` or `3,12` are labels in their own right."""
    first_places: dict[str, str] = {}
    for cell, place in zip(cells, places, strict=True):
        if not is_blank(cell):
            first_places.setdefault(str(cell).strip(), place)
    separator = _find_separator(list(first_places))
    parts = {label: _split_at(label, separator) for label in first_places}
    joined = [label for label in parts if len(parts[label]) > 1]
    if not joined:
        return
    first_parts = {pieces[0] for pieces in parts.values() if pieces}
    later_parts = {piece for label in joined for piece in parts[label][1:]}
    shared_parts = first_parts & later_parts
    example = f"{joined[0]!r:.40} in {first_places[joined[0]]}"

    other_reading = "to classification for the name of one class"
    if all(_COMMA_NUMBER.fullmatch(label) for label in joined):
        if later_parts <= _USUAL_FRACTIONS or any(map(_can_only_be_a_number, parts.values())):
            return
        if 2 * len(shared_parts) <= len(later_parts):
            notes.append(
                Message(f"Read {example} as one label; ", Option("task"), " can make it several.")
            )
            return
        other_reading = "to regression for a number"
    elif not shared_parts and not all(NUMBER.fullmatch(label) for label in joined):
        return
    raise ValueError(
        Message(
            f"The label {example} could be read in two ways. Set ",
            Option("task"),
            f" to multilabel for several labels, or {other_reading}.",
        )
    )


def split_cells(cells: list[Any], places: list[str], notes: list[str]) -> list[list[str]]:
    """Return the labels in each cell."""
    separator = _find_separator([cell for cell in cells if isinstance(cell, str)])
    label_lists = [
        _split_cell(cell, separator, place) for cell, place in zip(cells, places, strict=True)
    ]
    if are_written_as_lists(cells) and _are_indicator_vectors(label_lists):
        notes.append("Read the lists of 0 and 1 as marks: the labels are the positions of the 1s.")
        return [
            [str(position) for position, mark in enumerate(marks) if mark == "1"]
            for marks in label_lists
        ]
    return label_lists


def _find_separator(cells: list[str]) -> str:
    for separator in _SEPARATORS:
        if any(separator in cell for cell in cells):
            return separator
    return ","


def _split_at(text: str, separator: str) -> list[str]:
    return [piece.strip() for piece in text.split(separator) if piece.strip()]


def _can_only_be_a_number(pieces: list[str]) -> bool:
    """Recognise "-1,2", "1,05" and "3,3": a list has no signs, leading zeros or repeats."""
    is_plain = all(re.fullmatch(r"0|[1-9]\d*", piece) for piece in pieces)
    return not is_plain or (len(pieces) == 2 and pieces[0] == pieces[1])


def _split_cell(cell: Any, separator: str, place: str) -> list[str]:
    if is_blank(cell):
        return []
    if not isinstance(cell, str):
        values = cell if isinstance(cell, list) else [cell]
        return [_spell(value, place) for value in values if not is_blank(value)]
    text = cell.strip()
    if text[0] + text[-1] in _BRACKETS:
        text = text[1:-1].strip()
        if re.fullmatch(rf"(?:(?:{_QUOTED})[,\s]*)++", text):
            labels = [_unquote(label).strip() for label in re.findall(_QUOTED, text)]
            return [label for label in labels if label]
    if re.fullmatch(r"[\d,;|\s]*", text):
        return re.findall(r"\d+", text)
    return _split_at(text, separator)


def _spell(value: Any, place: str) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if not isinstance(value, str | int):
        # A spreadsheet turns 3,10 into the number 3.1, from which the labels cannot be recovered.
        raise ValueError(
            f"The labels in {place} include {value!r:.40}, which is neither a name nor a whole "
            "number. In a spreadsheet, format the column as text."
        )
    return str(value).strip()


def _unquote(label: str) -> str:
    with suppress(ValueError):
        return json.loads(label)
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(label)
    return label[1:-1]


def _are_indicator_vectors(label_lists: list[list[str]]) -> bool:
    distinct = {tuple(labels) for labels in label_lists if labels}
    lengths = {len(labels) for labels in distinct}
    marks = {label for labels in distinct for label in labels}
    return len(distinct) > 1 and len(lengths) == 1 and lengths != {1} and marks == {"0", "1"}
