"""Explaining a Dask collection, a partition at a time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.exceptions import NotFittedError

from skxai._adapters import inspect_model
from skxai._explainers import protocol
from skxai._explainers.shipping import Shipped
from skxai._tasks import Task
from skxai._utils import import_extra, plain

if TYPE_CHECKING:
    import pandas as pd

_DOCUMENTS_AT_ONCE = 1000  # explanations take far more memory than their rows do


def explain_partitions(explainer: Any, texts: Any) -> Any:
    """Explain a Dask collection lazily, a partition at a time.

    Each worker loads the model once, and no text passes through the client. A worker explains one
    partition at a time, so use many workers with one thread each. A document that cannot be
    explained raises an error that says where it is, so drop or fill missing texts first.

    Parameters
    ----------
    explainer : explainer
        A fitted explainer. Later changes to it do not affect the result.
    texts : dask.dataframe.Series or dask.dataframe.DataFrame
        Raw texts, or the table that the model reads. Give it an index that identifies each row.

    Returns
    -------
    dask.dataframe.DataFrame of shape (n_words, 9 to 11)
        The rows of :meth:`Explanations.to_frame`, where ``document`` holds the index of `texts`.
        There is a column ``error`` whenever the method may sample; it is 0 for exact scores.
        Convert a column of tuples of labels, or of spans, with ``astype(str)`` before you write it.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> import pandas as pd
    >>> from skxai import LRPExplainer, explain_partitions
    >>> from skxai.models import make_svm
    >>> X = pd.Series(["good film", "bad film"], index=[17, 42])
    >>> explainer = LRPExplainer(make_svm()).fit(X, ["pos", "neg"])
    >>> words = explain_partitions(explainer, dd.from_pandas(X, npartitions=2))
    >>> words[["document", "token", "target"]].compute()
       document token target
    0        17  good    pos
    1        17  film    pos
    0        42   bad    neg
    1        42  film    neg
    """
    dask = import_extra("dask", extra="dask", purpose="explain_partitions")
    protocol.check_explainer(explainer)
    if not protocol.is_ready(explainer):
        raise NotFittedError(
            "The explainer is not fitted. Call its fit on a few documents, such as texts.head(100)."
        )
    if not (dask.is_dask_collection(texts) and hasattr(texts, "map_partitions")):
        raise TypeError(
            f"texts must be a Dask Series or DataFrame, but is a {type(texts).__name__}. For "
            "documents in memory, use explainer.explain(X).to_frame()."
        )
    if not hasattr(texts, "index"):
        raise TypeError("texts is a Dask bag. Convert it with its to_dataframe.")
    empty = _empty_frame(explainer, texts)
    # As one task of the graph, the model reaches each worker once and outlives any of them.
    alone = protocol.with_settings(explainer, n_jobs=None, verbose=0)
    shipped = dask.delayed(Shipped, pure=False)(Shipped.of(alone).pickled)
    dtypes = empty.dtypes.to_dict()
    return texts.map_partitions(
        _explain_partition, shipped, dtypes, meta=empty, clear_divisions=True
    )


def _empty_frame(explainer: Any, texts: Any) -> "pd.DataFrame":
    """Say which columns and types all partitions will have, without running the model."""
    import pandas as pd

    adapter, text = inspect_model(protocol.model_of(explainer)), _dtype_of([""])
    target, prediction = _answer_dtypes(adapter.task)
    dtypes = {
        "document": texts.index.dtype,
        "token": text,
        "start": "int64",
        "stop": "int64",
        "score": float,
        "unknown": bool,
        "target": target,
        "prediction": prediction,
        "method": text,
    }
    if names := protocol.segments_of(explainer, adapter) or (
        list(texts.columns) if texts.ndim == 2 else []
    ):
        dtypes["segment"] = _dtype_of(names)
    if protocol.may_sample(explainer):
        dtypes["error"] = float
    return pd.DataFrame({name: pd.Series(dtype=dtype) for name, dtype in dtypes.items()})


def _answer_dtypes(task: Task) -> tuple[Any, Any]:
    """Return the types of a target and of a prediction."""
    if task.has_spans:
        return object, object
    if not task.has_classes:
        return _dtype_of([""]), float
    label = _dtype_of(task.labels)
    return label, label if task.competing_labels else object


def _dtype_of(values: Sequence[Any]) -> Any:
    """Avoid the type object, which Dask cannot write to Parquet."""
    import pandas as pd

    dtype = pd.Series(values).dtype
    return "string" if dtype == np.dtype(object) else dtype


def _explain_partition(texts: Any, shipped: Shipped, dtypes: dict[str, Any]) -> "pd.DataFrame":
    import pandas as pd

    frames = []
    with shipped.opened() as explainer:
        for start in range(0, len(texts) or 1, _DOCUMENTS_AT_ONCE):
            frame = _rows(explainer, texts.iloc[start : start + _DOCUMENTS_AT_ONCE])
            frame = frame.assign(error=frame.get("error", 0.0), segment=frame.get("segment"))
            frames.append(frame[list(dtypes)].astype(dtypes))
    return pd.concat(frames, ignore_index=True)


def _rows(explainer: Any, texts: Any) -> "pd.DataFrame":
    try:
        frame = protocol.explain_each(explainer, texts).to_frame()
    except Exception as error:
        if (row := getattr(error, "row", None)) is None:
            first = plain(texts.index[0])
            error.add_note(f"Here X is {len(texts):,} documents from the index {first!r} on.")
            raise
        index = plain(texts.index[row])
        problem = error.row_problem  # type: ignore[attr-defined]
        raise ValueError(f"The document with the index {index!r}{problem}") from error
    return frame.assign(document=texts.index[frame["document"].to_numpy("int64")])
