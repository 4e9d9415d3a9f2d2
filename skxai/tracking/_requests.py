"""Finding the documents in a request to a logged model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from skxai._adapters import Adapter
from skxai._text import as_pandas
from skxai.datasets._internal import is_id_name, is_text_name, is_unnamed
from skxai.tracking._server_readers import AS_TEXT

_MAX_DOCUMENTS, _MAX_CHARACTERS = 100_000, 20_000_000  # in one request


def read_request(request: Any, adapter: Adapter[Any], segments: tuple[Any, ...]) -> Any:
    """Turn any form in which MLflow hands over a request into an `X` for the model."""
    if isinstance(request, str):
        raise TypeError("The input must be a list of documents, but is a single string.")
    if isinstance(request, Mapping):
        columns = {name: _plain(cells) for name, cells in request.items()}
        request = pd.DataFrame(columns, index=None if any(map(_is_list, columns.values())) else [0])
    elif isinstance(request, pd.DataFrame):
        request = _with_texts_as_sent(request, segments)
    else:
        request = _plain(as_pandas(request))
        if isinstance(request, str) or not np.iterable(request):
            raise TypeError(f"The input must be a list of documents, but is {request!r:.40}.")
        request = list(request)
        if request and isinstance(request[0], Mapping):
            request = pd.DataFrame([{key: _plain(row[key]) for key in row} for row in request])
    _check_size(request)
    return _select(request, adapter, segments) if isinstance(request, pd.DataFrame) else request


def _plain(value: Any) -> Any:
    """Undo MLflow's conversion of lists, and even of single strings, to arrays."""
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value


def _is_list(cells: Any) -> bool:
    return np.iterable(cells) and not isinstance(cells, str)


def _with_texts_as_sent(table: pd.DataFrame, segments: tuple[Any, ...]) -> pd.DataFrame:
    """Undo what reading CSV did to texts such as "None" or "42". Other columns stay parsed."""
    as_text = table.attrs.pop(AS_TEXT, None)
    if as_text is None:
        return table
    named = [name for name in table if name in segments or is_text_name(name)]
    wordy = [name for name in table if table[name].dtype.kind == "O" or table.shape[1] == 1]
    return table.assign(**{name: as_text[name] for name in named or wordy})


def _check_size(request: Any) -> None:
    if len(request) > _MAX_DOCUMENTS:
        raise ValueError(
            f"The request has {len(request):,} documents, and the limit is {_MAX_DOCUMENTS:,}. "
            "Send them in parts."
        )
    rows = request.itertuples(index=False) if isinstance(request, pd.DataFrame) else request
    cells = (cell for row in rows for cell in (row if isinstance(row, tuple | list) else [row]))
    size = sum(len(cell) for cell in cells if isinstance(cell, str))
    if size > _MAX_CHARACTERS:
        raise ValueError(
            f"The request has {size:,} characters, and the limit is {_MAX_CHARACTERS:,}. Send "
            "them in parts."
        )


def _select(table: pd.DataFrame, adapter: Adapter[Any], segments: tuple[Any, ...]) -> Any:
    """Pick what the model reads out of a table, or say which column to send."""
    if adapter.text_columns or not len(table):
        return table
    if segments and all(name in table for name in segments):
        return table[list(segments)] if adapter.takes_segments else table
    if not adapter.checks_segments and not adapter.takes_segments:
        # The model's first step is opaque, and may select columns by itself.
        for candidate in (table, table.to_dict("records")):
            try:
                if adapter.validate(candidate).container.has_context:
                    return candidate
            except Exception:  # it is a model of single texts after all
                continue
    strings = [name for name in table if any(isinstance(cell, str) for cell in table[name])]
    texts = [name for name in strings if not (is_id_name(name) or is_unnamed(name))]
    if len(segments) > 1 and len(texts) == len(segments):
        return table[texts]
    named = [name for name in texts if is_text_name(name)]
    if adapter.takes_segments and len(texts) == 2 and not named:
        return table[texts]
    # For a model that may read pairs, a second column of text could be meant as a segment.
    candidates = texts if adapter.takes_segments else named or texts
    candidates = candidates if table.shape[1] > 1 else list(table)
    if len(candidates) != 1:
        raise ValueError(
            f"The table has the columns {list(table)}, and it is not clear which holds the text. "
            "Send that column alone, or name it 'text'. Send a pair as a list of two texts."
        )
    return table[candidates[0]].tolist()
