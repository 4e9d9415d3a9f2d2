"""Finding the texts in the user's `X`, and the kind of `X` that a model wants back."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from skxai._adapters.inputs import Container, Inputs, TextArray, TextFrame, TextRecords, TextSeries
from skxai._text import (
    Names,
    Parts,
    as_pandas,
    check_documents,
    check_records,
    check_rows,
    check_segments,
    check_texts,
    describe_segments,
    is_other_frame,
    like,
    match_segments,
)

Predict = Callable[[Any], Any]


def check_single_texts(X: Any) -> Inputs:
    """Take documents of one text each."""
    return check_fitted_segments(X, ())


def check_any_segments(X: Any) -> Inputs:
    """Take every column, field or member of a tuple as a segment."""
    parts, names = check_documents(X)
    return Inputs.of(parts, Container(names))


def check_pairs(X: Any) -> Inputs:
    """Take documents of exactly two segments."""
    inputs = check_any_segments(X)
    if len(inputs) and len(inputs.names) != 2:
        raise ValueError(
            f"The model compares two texts, but X holds {describe_segments(inputs.names)}. Pass a "
            "list of pairs, as in [(query, passage)], or a DataFrame with two columns."
        )
    return inputs


def check_fitted_segments(X: Any, fitted: Names) -> Inputs:
    """Take the segments that a model was fitted on."""
    parts, names = match_segments(X, fitted)
    return Inputs.of(parts, Container(names))


def check_table(X: Any, columns: Names) -> Inputs:
    """Take the named columns of a DataFrame, or the members of tuples, as the texts."""
    native, X = X, as_pandas(X)
    is_by_position = all(isinstance(column, int) for column in columns)
    if is_by_position and not hasattr(X, "columns") and not isinstance(X, str):
        import pandas as pd

        native = X = pd.DataFrame(list(X), dtype=object)
    missing = [column for column in columns if column not in getattr(X, "columns", ())]
    if missing:
        raise TypeError(
            f"The model reads a DataFrame with its text in the column {missing[0]!r}, "
            f"but X is a {type(X).__name__} without that column. Pass the whole DataFrame."
        )
    if len(columns) == 1:
        parts: list[Parts] = [(text,) for text in check_texts(X[columns[0]])]
    else:
        parts = check_segments(X[list(columns)].to_numpy(dtype=object).tolist(), columns)
    return Inputs.of(parts, TextFrame(_names_of(columns), native, columns))


class ContainerDetector:
    """Finds out by trial which kind of `X` a model takes, if its first step is opaque.

    `predict` returns one row of outputs for each row of an `X`, or raises.
    """

    def __init__(self, predict: Predict) -> None:
        self.predict = predict
        self._text_columns: dict[Names, Names] = {}
        self._accepts: dict[Any, bool] = {}

    def check(self, X: Any) -> Inputs:
        """Find the texts in `X`. The model gets the same kind of container, if it takes that."""
        native, X = X, as_pandas(X)
        if hasattr(X, "columns") and X.shape[1] > 1:
            table = self.as_taken(native)
            return check_table(table, self._find_text_columns(X, lambda part: like(part, table)))
        rows = X if getattr(X, "ndim", 1) > 1 else check_rows(X)
        if isinstance(rows, list) and rows and isinstance(rows[0], Mapping):
            return self._check_records(rows)
        parts, names = check_documents(rows)
        # Files and requests arrive as lists, but a step that uses `.str` needs a Series.
        candidates = [_same_kind(X, native, names), Container(names), TextSeries(names)]
        if not parts:
            return Inputs.of(parts, candidates[0])
        for candidate in candidates:
            if self._takes(candidate, parts[0]):
                return Inputs.of(parts, candidate)
        if names and self._takes(Container(), ("a short text",)):
            check_texts(rows)  # raises an error that says the model reads single texts
        return Inputs.of(parts, candidates[0])  # the model's own error will say what is wrong

    def as_taken(self, X: Any) -> Any:
        """Convert a table of polars or Arrow to pandas, unless the model takes it as it is."""
        if not is_other_frame(X):
            return X
        converted = as_pandas(X)
        if type(X) not in self._accepts and len(X):
            self._accepts[type(X)] = self._runs(X[:2])
        return X if self._accepts.get(type(X)) else converted

    def _takes(self, container: Container, parts: Parts) -> bool:
        shape = getattr(container, "columns", None), getattr(container, "n_dimensions", None)
        library = type(getattr(container, "frame", getattr(container, "example", None)))
        kind = type(container), container.names, shape, library
        if not self._accepts.get(kind):
            self._accepts[kind] = self._runs(container.build([0] * 3, [_short(parts)] * 3))
        return self._accepts[kind]

    def _check_records(self, records: list[Any]) -> Inputs:
        import pandas as pd

        def as_records(table: Any) -> Any:
            return table.to_dict("records")

        columns = self._find_text_columns(pd.DataFrame(records[:100], dtype=object), as_records)
        parts = check_records(records, columns)
        return Inputs.of(parts, TextRecords(_names_of(columns), records, columns))

    def _find_text_columns(self, table: Any, convert: Predict) -> Names:
        """Return the string columns that affect the model, and in which it accepts any text."""
        key = tuple(table.columns)
        if key in self._text_columns:
            return self._text_columns[key]
        if not len(table):
            return key[:1]
        sample = table.iloc[[0, len(table) // 2, -1]].reset_index(drop=True)
        strings = [name for name in key if any(isinstance(cell, str) for cell in sample[name])]
        for name in strings:
            sample[name] = [cell[:500] if isinstance(cell, str) else "" for cell in sample[name]]
        whole = self.predict(convert(sample))  # if a column is missing, the model will say so
        needed = [
            name
            for name in strings
            if not np.array_equal(self._answer(convert(sample.drop(columns=name))), whole)
        ]
        columns = []
        for name in needed or strings:
            edited = sample.copy()
            edited[name] = " "
            if self._runs(convert(edited)):
                columns.append(name)
        if not columns:
            raise TypeError(
                f"X has the columns {list(key)}, and the model takes edited text in none of them."
            )
        self._text_columns[key] = tuple(columns)
        return self._text_columns[key]

    def _runs(self, X: Any) -> bool:
        return self._answer(X) is not None

    def _answer(self, X: Any) -> Any:
        try:
            return self.predict(X)
        except Exception:  # the user's steps may fail in any way
            return None


def _same_kind(X: Any, native: Any, names: Names) -> Container:
    if hasattr(X, "columns"):
        return TextFrame((), native, tuple(X.columns))
    if hasattr(X, "iloc"):
        return TextSeries(names, X.name, native[:0] if is_other_frame(native) else None)
    if isinstance(X, np.ndarray) and (X.ndim == 2 or not names):
        return TextArray(names, X.ndim)
    return Container(names)


def _names_of(columns: Names) -> Names:
    """Name the segments. A single text column makes a plain text."""
    return columns if len(columns) > 1 else ()


def _short(parts: Parts) -> Parts:
    return tuple(part[:500] for part in parts)
