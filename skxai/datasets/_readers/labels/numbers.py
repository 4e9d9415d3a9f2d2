"""Reading numbers with either decimal mark, and with or without grouped digits."""

import re

from skxai._messages import Message, Option


def parse_numbers(places: dict[str, str], decimal: str | None) -> dict[str, float] | None:
    """Read all words by one convention, or return None if they fit neither.

    `places` says where each word first stands, in the order of the file.
    """
    readings = []
    for mark in [decimal] if decimal else [".", ","]:
        reading = _read_with_mark(list(places), mark)
        if reading is not None:
            readings.append(reading)
    if len(readings) == 2 and readings[0] != readings[1]:
        word = next(word for word in places if readings[0][word] != readings[1][word])
        raise ValueError(
            Message(
                f"The label {word!r} in {places[word]} may be {readings[0][word]:g} or "
                f"{readings[1][word]:g}. Give the decimal mark with ",
                Option("decimal"),
                ".",
            )
        )
    if readings:
        return readings[0]
    if decimal or all(re.fullmatch(r"\D?\d*[.,]?\d*", word) for word in places):
        other_mark = "." if decimal == "," else ","
        word = next((word for word in places if other_mark in word), min(places))
        raise ValueError(
            Message(
                f"The label {word!r} in {places[word]} is not written like the other numbers. Use "
                "one decimal mark throughout, and give that one with ",
                Option("decimal"),
                ".",
            )
        )
    return None


def _read_with_mark(words: list[str], mark: str) -> dict[str, float] | None:
    grouping = "[,'’ ]" if mark == "." else "[.'’ ]"
    pattern = rf"[-+−]?([1-9]\d?\d?({grouping}\d\d\d)+|\d*)([{mark}]\d*)?([eE][-+]?\d+)?"
    if not all(re.fullmatch(pattern, word) for word in words):
        return None
    return {
        word: float(re.sub(grouping, "", word).replace(mark, ".").replace("−", "-"))
        for word in words
    }
