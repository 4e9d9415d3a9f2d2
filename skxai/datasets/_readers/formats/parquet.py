"""Reading Parquet files, a batch of rows at a time."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from skxai.datasets._readers.formats.decoding import open_bytes
from skxai.datasets._readers.formats.limits import check_unpacked_size
from skxai.datasets._readers.formats.nested import sheet_of_records
from skxai.datasets._readers.sheet import Layout, Sheet

_BATCH_ROWS = 1000


def read_parquet(path: Path, layout: Layout, notes: list[str], rows: range | None = None) -> Sheet:
    """Return the file's rows and the names of its columns, or only the texts of some `rows`."""
    records = _records(path, rows, () if rows is None else layout.texts)
    if layout.partition_keys:
        records = (layout.partition_keys | record for record in records)
    return sheet_of_records(records, layout, notes)


def count_rows(path: Path) -> int:
    """Read the number of rows from the file's footer."""
    with _opened(path) as table:
        return table.metadata.num_rows


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import pyarrow
    from pyarrow import parquet

    with open_bytes(path) as file:
        try:
            yield parquet.ParquetFile(file, buffer_size=2**20, pre_buffer=False)
        except (pyarrow.ArrowException, OSError) as error:
            reason = " ".join(str(error).split())
            raise ValueError(f"The file is not valid Parquet ({reason}).") from error


def _records(path: Path, rows: range | None, wanted: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    with _opened(path) as table:
        for group in range(table.num_row_groups):
            check_unpacked_size(path, table.metadata.row_group(group).total_byte_size)
        names = table.schema_arrow.names
        if len(set(names)) < len(names):
            raise ValueError(f"Two columns have the same name: {names}.")
        columns = list(wanted) if wanted and {*wanted} <= {*names} else None
        class_columns = _class_columns(table.schema_arrow.metadata or {})
        for batch in _batches(table, rows or range(table.metadata.num_rows), columns):
            for record in batch.to_pylist():
                yield record | {name: None for name in class_columns if record.get(name) == -1}


def _batches(table: Any, rows: range, columns: list[str] | None) -> Iterator[Any]:
    """Yield those rows, and decode no row group that lies outside them."""
    stop = 0
    for group in range(table.num_row_groups):
        start, stop = stop, stop + table.metadata.row_group(group).num_rows
        if stop <= rows.start:
            continue
        for batch in table.iter_batches(_BATCH_ROWS, [group], columns, use_threads=False):
            if start >= rows.stop:
                return
            yield batch[max(rows.start - start, 0) : rows.stop - start]
            start += len(batch)


def _class_columns(metadata: dict[bytes, bytes]) -> list[str]:
    """List the columns that Hugging Face's datasets marks as classes, where -1 means no label."""
    features = json.loads(metadata.get(b"huggingface", "{}")).get("info", {}).get("features", {})
    described = {name: kind for name, kind in features.items() if isinstance(kind, dict)}
    return [name for name, kind in described.items() if kind.get("_type") == "ClassLabel"]
