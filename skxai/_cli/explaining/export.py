"""Writing explanations to a file as they come."""

import json
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from skxai._cli.writing import write_csv
from skxai._explanation import Explanation
from skxai._text import encodable
from skxai.display._internal import Heatmap, as_record, as_rows, column_names, stream_html

Numbered = tuple[int, str, Explanation]  # with its document's number, and its place in the input

# The first row groups are small, so that a nearly full disk still keeps some.
_FIRST_GROUPS, _ROWS_PER_GROUP = (1000, 10_000), 50_000
_SPARE_BYTES = 1024  # offsets take more bytes far into a file than at its start


def _write_html(heatmaps: Iterator[Heatmap], path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="xmlcharrefreplace", newline="") as file:
        file.writelines(stream_html(heatmaps))


def _write_json_lines(heatmaps: Iterator[Heatmap], path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for heatmap in heatmaps:
            record = {"source": heatmap.source, "text": heatmap.why.text, **as_record(heatmap.why)}
            print(json.dumps(record, ensure_ascii=False, default=str), file=file)


def _write_csv(heatmaps: Iterator[Heatmap], path: Path) -> None:
    write_csv(*_table(_numbered(heatmaps)), path)


def _write_parquet(heatmaps: Iterator[Heatmap], path: Path) -> None:
    tables = arrow_tables(_numbered(heatmaps))
    if (first := next(tables, None)) is not None:
        _write_row_groups(chain([first], tables), first.schema, path)


def arrow_tables(numbered: Iterator[Numbered]) -> Iterator[Any]:
    """Yield tables of one schema with a row for each word."""
    import pyarrow as pa

    header, rows = _table(numbered)
    first = next(rows, None)
    if first is None:
        return
    # The types are stated, since the first rows may have no word, no phrase or no label.
    whole, text, number = pa.int64(), pa.string(), pa.float64()
    target, prediction = (first[header.index(name)] for name in ("target", "prediction"))
    label = pa.scalar(target).type
    predicted = pa.list_(label) if isinstance(prediction, tuple) else pa.scalar(prediction).type
    types = [whole, text, text, whole, whole, number, pa.bool_(), text, number, label, predicted]
    schema = pa.schema(zip(header, [*types, text, text], strict=False))

    sizes, remaining = iter(_FIRST_GROUPS), chain([first], rows)
    while group := list(islice(remaining, next(sizes, _ROWS_PER_GROUP))):
        yield pa.table(list(map(_arrow_column, zip(*group, strict=True), schema)), schema=schema)


def _arrow_column(cells: tuple[Any, ...], field: Any) -> Any:
    import pyarrow as pa

    try:
        return pa.array(cells, field.type)
    except UnicodeEncodeError:  # half of a surrogate pair, which is too rare to look for first
        return pa.array([cell and encodable(cell) for cell in cells], field.type)


def _write_row_groups(tables: Iterator[Any], schema: Any, path: Path) -> None:
    """Claim the space for each group first. Without room for its footer, no row could be read."""
    import pyarrow as pa
    from pyarrow import parquet

    with path.open("r+b", buffering=0) as file:
        writer, n_claimed = None, 0
        try:
            for table in tables:
                alone = pa.MockOutputStream()
                parquet.write_table(table, alone)  # this size includes a footer
                _claim(file, n_claimed, alone.size() + _SPARE_BYTES)
                n_claimed += alone.size() + _SPARE_BYTES
                writer = writer or parquet.ParquetWriter(file, schema)
                writer.write_table(table)
        finally:
            if writer is not None:
                writer.close()
            file.truncate()


def _claim(file: Any, start: int, n_bytes: int) -> None:
    position = file.tell()
    try:
        file.seek(start)
        while n_bytes > 0:
            n_bytes -= file.write(bytes(n_bytes))
    finally:
        file.seek(position)


def _numbered(heatmaps: Iterator[Heatmap]) -> Iterator[Numbered]:
    """Keep one unit for a whole table, which has no column for it.

    A heatmap turns all percentages of a regressor into differences, but only some of a classifier.
    """
    for document, heatmap in enumerate(heatmaps):
        is_regressor = heatmap.why.target is None
        yield document, heatmap.source, heatmap.why if is_regressor else heatmap.original


def _table(numbered: Iterator[Numbered]) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
    """Return the names of the columns, and a row for each word."""
    first = next(numbered, None)
    if first is None:
        return [], iter(())
    rows = (
        (document, source, *row)
        for document, source, why in chain([first], numbered)
        for row in as_rows(why)
    )
    return ["document", "source", *column_names(first[2])], rows


WRITERS: dict[str, Callable[[Iterator[Heatmap], Path], None]] = {
    ".html": _write_html,
    ".jsonl": _write_json_lines,
    ".csv": _write_csv,
    ".parquet": _write_parquet,
}
