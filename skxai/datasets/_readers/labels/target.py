"""From the cells of the label columns to the target of a task."""

import re
from typing import Any

import numpy as np

from skxai._messages import Message, Option
from skxai._utils import Array
from skxai.datasets._readers.labels.indicators import marked_names
from skxai.datasets._readers.labels.lists import are_written_as_lists, check_not_joined, split_cells
from skxai.datasets._readers.labels.single import choose_spellings, parse_labels

_PLAIN_WHOLE_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def make_target(
    names: list[str],
    rows: list[list[Any]],
    places: list[str],
    task: str | None,
    decimal: str | None,
    notes: list[str],
) -> tuple[Array, Array | list[list[Any]]]:
    """Return which rows are labelled, and their labels: an array, or a list of lists.

    `rows` holds a cell for each of the label columns in `names`.
    """
    cells = [row[0] for row in rows]
    label_lists: list[list[str] | None]
    if len(names) > 1:
        if task == "regression":
            raise ValueError(Message("Regression takes one column in ", Option("label"), "."))
        label_lists = marked_names(names, rows, places)
    elif task == "multilabel" or are_written_as_lists(cells):
        label_lists = [*split_cells(cells, places, notes)]
    else:
        if task is None and decimal is None:
            check_not_joined(cells, places, notes)
        return parse_labels(cells, places, task, decimal, notes)

    if task != "multilabel":
        sizes = [len(labels) for labels in label_lists if labels is not None]
        # If the user chose a single-label task, a row without a mark counts as unlabelled.
        if set(sizes) <= {1} or (task is not None and max(sizes) <= 1):
            cells = [labels[0] if labels else None for labels in label_lists]
            return parse_labels(cells, places, task, decimal, notes)
        if task is not None:
            row = next(row for row, labels in enumerate(label_lists) if len(labels or []) > 1)
            raise ValueError(
                Message(
                    f"The labels in {places[row]} are {label_lists[row]!r:.60}. Each text needs "
                    "one label, unless ",
                    Option("task"),
                    " is multilabel.",
                )
            )
        notes.append(
            Message("Read a list of labels for each text; ", Option("task"), " changes that.")
        )
    is_labelled = np.array([labels is not None for labels in label_lists])
    return is_labelled, _tidy([labels for labels in label_lists if labels is not None], notes)


def _tidy(label_lists: list[list[str]], notes: list[str]) -> list[list[Any]]:
    """Give each label one spelling, or its number, and drop repeats within a list."""
    all_labels = [label for labels in label_lists for label in labels]
    values: dict[str, Any] = choose_spellings(all_labels, notes)
    if all(_PLAIN_WHOLE_NUMBER.fullmatch(label) for label in values):
        values = {label: int(label) for label in values}
    return [list(dict.fromkeys(values[label] for label in labels)) for labels in label_lists]
