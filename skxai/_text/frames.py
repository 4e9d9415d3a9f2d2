"""Tables and columns of polars and Arrow. skxai reads them as those of pandas."""

from typing import Any

import narwhals.stable.v2 as nw

_EAGER = "polars", "pyarrow"
_LAZY = {"dask": "compute()", "polars": "collect()", "pyspark": "toPandas()"}


def is_other_frame(X: Any) -> bool:
    """Tell whether `X` is a table or a column of polars or Arrow."""
    return _library_of(X) in _EAGER


def as_pandas(X: Any) -> Any:
    """Convert a table or a column of polars or Arrow, and refuse a lazy one. Others stay."""
    library = _library_of(X)
    is_lazy = library in _LAZY and (library != "polars" or hasattr(X, "collect"))
    if is_lazy:
        other_way = "use explain_partitions" if library == "dask" else "pass one part at a time"
        raise TypeError(
            f"This {type(X).__name__} of {library} is lazy, and skxai needs the rows in memory. "
            f"Call its {_LAZY[library]} first, or {other_way}."
        )
    return X.to_pandas() if library in _EAGER else X


def like(table: Any, original: Any) -> Any:
    """Convert a table or a column of pandas to the library that `original` is from."""
    if not is_other_frame(original):
        return table
    import pyarrow

    is_column = table.ndim == 1
    frame = table.to_frame(str(table.name or "")) if is_column else table
    arrow = pyarrow.Table.from_pandas(frame, preserve_index=False)
    converted = nw.from_arrow(arrow, backend=_library_of(original))
    return (converted[:, 0] if is_column else converted).to_native()


def take_rows(X: Any, rows: Any) -> Any:
    """Return some rows of a list, an array, a table or a column, in the same kind of container."""
    if isinstance(X, list):
        return [X[row] for row in rows]
    if _library_of(X) == "pyarrow":
        return X.take(rows)
    return getattr(X, "iloc", X)[rows]


def with_texts(table: Any, texts: dict[Any, list[str]]) -> Any:
    """Return a table of pandas, polars or Arrow in which some columns are replaced."""
    if not is_other_frame(table):
        table = table.reset_index(drop=True)
        for name, column in texts.items():
            table[name] = column
        return table
    frame = nw.from_native(table, eager_only=True)
    backend = frame.implementation
    columns = [nw.new_series(name, texts[name], nw.String, backend=backend) for name in texts]
    return frame.with_columns(*columns).to_native()


def _library_of(X: Any) -> str:
    return type(X).__module__.partition(".")[0]
