"""Reading JSON Lines, and JSON that is or holds a list of objects."""

import json
from collections.abc import Iterator
from typing import Any

from skxai._utils import brief_list
from skxai.datasets._readers.formats.decoding import TextFile
from skxai.datasets._readers.formats.exports import find_export
from skxai.datasets._readers.formats.extensions import extension_of
from skxai.datasets._readers.formats.limits import MAX_CHARACTERS, check_unpacked_size
from skxai.datasets._readers.formats.nested import sheet_of_records
from skxai.datasets._readers.header import USUAL_NAMES, plain_name
from skxai.datasets._readers.sheet import Layout, Sheet

_PIECE_CHARACTERS = 2**20


def read_json(file: TextFile, layout: Layout, notes: list[str]) -> Sheet:
    """Return a row for each object, and a column for each field."""
    return sheet_of_records(_records(file, layout, notes), layout, notes)


def _records(file: TextFile, layout: Layout, notes: list[str]) -> Iterator[Any]:
    start = next(filter(str.strip, file.pieces(_PIECE_CHARACTERS)), "").lstrip()
    if start.startswith("["):
        yield from _parse(_read_whole(file), first_line=1)
    elif start.startswith("{") and not _has_an_object_on_each_line(file):
        yield from _records_in(_parse(_read_whole(file), first_line=1), layout, notes)
    else:
        for number, line in enumerate(file.lines(), start=1):
            yield _parse(line.rstrip() or "{}", first_line=number)


def _has_an_object_on_each_line(file: TextFile) -> bool:
    """Tell by the first line that is not empty, which must end an object and not be the last."""
    pieces = filter(str.strip, file.pieces(_PIECE_CHARACTERS))
    size = 0
    for piece in pieces:
        size += len(piece)
        if piece.endswith(("\n", "\r")):
            following = next(pieces, "")
            is_cut_short = following.startswith("{") and not piece.rstrip().endswith(("[", ","))
            return is_cut_short or (bool(following) and piece.rstrip().endswith("}"))
        if size > MAX_CHARACTERS:  # no line of JSON Lines may be so long
            break
    return extension_of(file.path) != ".json" and size > MAX_CHARACTERS


def _records_in(whole: dict[str, Any], layout: Layout, notes: list[str]) -> list[Any]:
    """Return the one list of records in an object, or the object if it is a record itself."""
    wanted = set(map(plain_name, layout.texts or USUAL_NAMES["text"]))
    has_text = any(isinstance(whole[key], str) for key in whole if plain_name(key) in wanted)
    lists = [
        key
        for key, value in whole.items()
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value)
    ]
    if has_text or not lists or find_export(whole, layout):
        return [whole]
    if len(lists) > 1:
        raise ValueError(
            f"The object has the lists of records {brief_list(lists, 10)}. Save each as a file of "
            "its own."
        )
    notes.append(f"Read the list {lists[0]!r}.")
    return whole[lists[0]]


def _read_whole(file: TextFile) -> str:
    """Read a whole JSON list or object, which may be one line of any length."""
    pieces = []
    size = checked_size = 0
    for piece in file.pieces(_PIECE_CHARACTERS):
        pieces.append(piece)
        size += len(piece)
        if size > checked_size + _PIECE_CHARACTERS:
            check_unpacked_size(file.path, size)
            checked_size = size
    return "".join(pieces)


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(
            f"Line {first_line + error.lineno - 1} is not valid JSON ({error.msg}). The file "
            "must hold one object on each line, or one list of objects."
        ) from error
    except RecursionError as error:
        raise ValueError(
            f"The JSON that starts in line {first_line} is nested too deeply. Python's limit is "
            "about 1,000 levels."
        ) from error
