"""Reading a `y` that holds several labels per document."""

from collections.abc import Collection, Mapping
from itertools import chain
from typing import Any

import numpy as np
from scipy import sparse

from skxai._utils import Array, counted, n_rows, plain


def is_indicator(y: Any) -> bool:
    """Tell whether `y` is a matrix with a column for each label. A list never is."""
    return getattr(y, "ndim", 1) == 2


def is_multilabel(y: Any) -> bool:
    """Tell whether `y` holds sets of labels. Single labels in one column do not count."""
    if is_indicator(y):
        return y.shape[1] > 1
    return any(_is_label_set(labels) and len(labels) != 1 for labels in y)


def indicator_matrix(y: Any, argument: str = "y") -> tuple[Array, Array]:
    """Return booleans of shape (n_documents, n_labels), and the label of each column."""
    y = y.to_pylist() if hasattr(y, "to_pylist") and not hasattr(y, "columns") else y  # of Arrow
    if is_indicator(y):
        values = y.toarray() if sparse.issparse(y) else np.asarray(y)
        if not np.isin(values, [0, 1]).all():
            raise ValueError(
                f"{argument} is an indicator matrix, so it may hold only 0 and 1. To name each "
                "document's labels, pass a list of lists."
            )
        labels = np.array(list(getattr(y, "columns", range(values.shape[1]))))
        return values.astype(bool), labels

    label_sets = list(y)
    for row, labels in enumerate(label_sets):
        if not _is_label_set(labels):
            raise ValueError(
                f"Row {row} of {argument} (counting from 0) is {plain(labels)!r:.60}, not a list "
                "of labels. For several labels per document, pass a list of lists, such as "
                "[['a', 'b'], []], or an indicator array or DataFrame."
            )
    try:
        names = sorted(set(map(plain, chain.from_iterable(label_sets))))
    except TypeError as error:
        raise ValueError(f"The labels in {argument} must be all strings or all numbers.") from error
    label_to_column = {label: column for column, label in enumerate(names)}
    matrix = np.zeros((len(label_sets), len(names)), bool)
    for row, labels in enumerate(label_sets):
        matrix[row, [label_to_column[label] for label in labels]] = True
    return matrix, np.array(names)


def rarest_labels(matrix: Array) -> Array:
    """Return each document's rarest label, or -1 for none. Splits are stratified by it."""
    counts = np.where(matrix, matrix.sum(axis=0), len(matrix) + 1)
    return np.where(matrix.any(axis=1), counts.argmin(axis=1), -1)


def _is_label_set(labels: Any) -> bool:
    return isinstance(labels, Collection) and not isinstance(labels, str | bytes | Mapping)


def has_label(y: Any) -> Array:
    """Mark the rows of `y` that are not missing. An empty list of labels is not missing."""
    import pandas as pd

    if sparse.issparse(y):
        return np.ones(y.shape[0], bool)
    if is_indicator(y):
        return ~pd.isna(np.asarray(y, dtype=object)).any(axis=1)
    return np.array([_is_label_set(label) or not np.all(pd.isna(label)) for label in y], bool)


def labelled_rows(y: Any, n_documents: int) -> tuple[Array, Any]:
    """Return the positions of the documents that have a label, and their labels."""
    if n_rows(y) != n_documents:
        raise ValueError(f"y must hold one label for each of the {n_documents:,} documents.")
    rows = np.flatnonzero(has_label(y))
    if len(rows) == n_documents:
        return rows, y
    if not len(rows):
        raise ValueError("All labels in y are missing.")
    return rows, getattr(y, "iloc", y)[rows] if hasattr(y, "shape") else [y[row] for row in rows]


def unlabelled_note(n_unlabelled: int) -> str:
    """Say that documents without a label were left out, if any were."""
    if not n_unlabelled:
        return ""
    return f"Left out {counted(n_unlabelled, 'document')} whose label is missing."
