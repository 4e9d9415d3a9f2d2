"""Documents of several segments, such as a query and a passage."""

import reprlib
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from skxai._text.frames import as_pandas
from skxai._text.tokenizers import Tokens
from skxai._text.validation import check_rows, check_texts
from skxai._utils import Array, counted

Parts = tuple[str, ...]  # the text of each segment; a plain text has one
Names = tuple[Hashable, ...]  # the name of each segment; a plain text has none


class SegmentTokens(NamedTuple):
    """The tokens of some segments of a document, placed in its joined text."""

    tokens: list[str]
    spans: Array
    truncated: list[int]  # the segments that were not read to their end


def join_segments(parts: Parts) -> str:
    """Return the text that explanations show."""
    return "\n".join(parts)


def segment_spans(parts: Parts) -> list[tuple[int, int]]:
    """Return where each segment starts and stops in the joined text."""
    spans, start = [], 0
    for part in parts:
        spans.append((start, start + len(part)))
        start += len(part) + 1
    return spans


def locate_segments(
    parts: Parts, locate: Callable[[str], Tokens], segments: Iterable[int] | None = None
) -> SegmentTokens:
    """Tokenize each of the `segments`, or all, by itself."""
    if len(parts) == 1:
        found = locate(parts[0])
        return SegmentTokens(found.tokens, found.spans, [0] if found.truncated else [])
    places = segment_spans(parts)
    tokens, spans, truncated = [], [], []
    for segment in range(len(parts)) if segments is None else segments:
        found = locate(parts[segment])
        tokens += found.tokens
        spans.append(np.where(found.spans < 0, -1, found.spans + places[segment][0]))
        if found.truncated:
            truncated.append(segment)
    return SegmentTokens(tokens, np.concatenate(spans), truncated)


def check_documents(X: Any) -> tuple[list[Parts], Names]:
    """Read texts, tuples of texts, records or a DataFrame whose columns are all text."""
    X = as_pandas(X)
    if getattr(X, "ndim", 1) == 2 and hasattr(X, "__array__") and X.shape[1] > 1:
        names = tuple(getattr(X, "columns", range(X.shape[1])))
        return check_segments(np.asarray(X, dtype=object).tolist(), names), names
    if getattr(X, "ndim", 1) == 1:
        X = check_rows(X)
        if X and isinstance(X[0], Mapping):
            return check_records(X, tuple(X[0])), tuple(X[0])
        if X and isinstance(X[0], tuple | list | np.ndarray) and len(X[0]):
            names = tuple(range(len(X[0])))
            return check_segments(X, names), names
    return [(text,) for text in check_texts(X)], ()


def check_records(records: list[Any], names: Names) -> list[Parts]:
    """Return the named fields of each record."""
    for row, record in enumerate(records):
        if not isinstance(record, Mapping) or any(name not in record for name in names):
            raise TypeError(
                f"Row {row} of X (counting from 0) is {reprlib.repr(record)}, but every record "
                f"needs the fields {list(names)}."
            )
    return check_segments([[record[name] for name in names] for record in records], names)


def check_segments(rows: Iterable[Any], names: Names) -> list[Parts]:
    """Return each row as a tuple of as many strings as there are names."""
    documents = []
    for row, parts in enumerate(rows):
        is_sequence = isinstance(parts, tuple | list | np.ndarray)
        if not is_sequence or len(parts) != len(names):
            found = f"is {reprlib.repr(parts)}"
            if is_sequence:
                found = f"has {counted(len(parts), 'segment')}"
            raise (ValueError if is_sequence else TypeError)(
                f"Row {row} of X (counting from 0) {found}, but row 0 has {len(names)}. Every "
                "document must be a tuple of the same length: give a missing segment as ''."
            )
        for name, part in zip(names, parts, strict=True):
            if not isinstance(part, str):
                raise TypeError(
                    f"Row {row} of X (counting from 0) has {reprlib.repr(part)} as its segment "
                    f"{name!r}, not a string. Pass only columns of text, and replace a missing "
                    "text with ''."
                )
        documents.append(tuple(map(str, parts)))
    return documents


def match_segments(X: Any, fitted: Names) -> tuple[list[Parts], Names]:
    """Read documents for a model that was fitted on the segments `fitted`, in that order."""
    if not fitted:
        return [(text,) for text in check_texts(X)], ()
    X = as_pandas(X)
    if hasattr(X, "columns") and all(name in X.columns for name in fitted):
        X = X[list(fitted)]
    documents, names = check_documents(X)
    if not documents:
        return documents, fitted
    if {*fitted} <= {*names} and not _are_positions(names):
        places = [names.index(name) for name in fitted]
        return [tuple(parts[place] for place in places) for parts in documents], fitted
    is_by_position = _are_positions(names) or _are_positions(fitted)
    if len(names) != len(fitted) or not is_by_position:
        raise ValueError(
            f"The model reads {describe_segments(fitted)}, but X holds {describe_segments(names)}. "
            "Pass each document as a tuple or a DataFrame's row."
        )
    return documents, fitted if _are_positions(names) else names


def describe_segments(names: Names) -> str:
    """Say what kind of documents have these segments."""
    if not names:
        return "single texts"
    if _are_positions(names):
        return "pairs of texts" if len(names) == 2 else f"tuples of {len(names)} texts"
    return f"the segments {list(names)}"


def _are_positions(names: Names) -> bool:
    return names == tuple(range(len(names)))
