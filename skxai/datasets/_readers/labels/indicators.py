"""From several 0/1 columns to the labels of each row."""

from typing import Any

from skxai.datasets._readers.sheet import is_blank

_WORD_MARKS = {"true": True, "yes": True, "x": True, "false": False, "no": False}
_NUMBER_MARKS = {1.0: True, 0.0: False}


def is_indicator(cells: list[Any]) -> bool:
    """Tell whether a column holds nothing but marks such as 0 and 1."""
    return all(is_blank(cell) or _read_mark(cell) is not None for cell in cells)


def marked_names(
    names: list[str], rows: list[list[Any]], places: list[str]
) -> list[list[str] | None]:
    """Return the names of each row's marked columns, or None for a row that was not labelled."""
    # If no cell holds a 0, an empty cell means 0.
    has_zeros = any(_read_mark(cell) is False for cells in rows for cell in cells)
    label_lists: list[list[str] | None] = []
    for place, cells in zip(places, rows, strict=True):
        if has_zeros and all(map(is_blank, cells)):
            label_lists.append(None)
            continue
        labels = []
        for name, cell in zip(names, cells, strict=True):
            mark = False if is_blank(cell) and not has_zeros else _read_mark(cell)
            if mark is None:
                content = "nothing" if is_blank(cell) else f"{cell!r:.40}"
                raise ValueError(
                    f"The column {name!r} holds {content} in {place}. Where there are several "
                    "columns of labels, each cell must be 0 or 1."
                )
            if mark:
                labels.append(name)
        label_lists.append(labels)
    return label_lists


def _read_mark(cell: Any) -> bool | None:
    word = str(cell).strip().lower()
    try:
        return _NUMBER_MARKS.get(float(word.replace(",", ".")))
    except ValueError:
        return _WORD_MARKS.get(word)
