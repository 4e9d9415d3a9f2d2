"""Writing explanations to a file as they come."""

import csv
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from skxai._text import encodable
from skxai._utils import batches
from skxai.display._heatmap import Heatmap
from skxai.display._html import stream_html
from skxai.display._records import COLUMNS, as_record, as_rows

_HEADER = ["document", "source", *COLUMNS]
_ROWS_A_GROUP = 50_000
# What a spreadsheet takes for the start of a formula.
_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def _write_html(heatmaps: Iterator[Heatmap], path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="xmlcharrefreplace", newline="") as file:
        file.writelines(stream_html(heatmaps))


def _write_json_lines(heatmaps: Iterator[Heatmap], path: Path) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        for heatmap in heatmaps:
            record = {"source": heatmap.source, "text": heatmap.why.text, **as_record(heatmap.why)}
            print(json.dumps(record, ensure_ascii=False, default=str), file=file)


def _write_csv(heatmaps: Iterator[Heatmap], path: Path) -> None:
    # Excel needs the byte-order mark to read UTF-8.
    with path.open("w", encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_HEADER)
        for row in _rows(heatmaps):
            writer.writerow(
                f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA) else cell
                for cell in row
            )


def _write_parquet(heatmaps: Iterator[Heatmap], path: Path) -> None:
    import pyarrow as pa
    from pyarrow import parquet

    whole, text, number = pa.int64(), pa.string(), pa.float64()
    # The types are stated, since the first rows may have no word or no phrase. Labels keep theirs.
    types = [whole, text, text, whole, whole, number, pa.bool_(), text, number, None, None, text]
    writer = None
    try:
        for rows in batches(_rows(heatmaps), lambda row: 1, _ROWS_A_GROUP):
            columns = (
                [encodable(c) if isinstance(c, str) else c for c in cells]
                for cells in zip(*rows, strict=True)
            )
            table = pa.table(list(map(pa.array, columns, types)), names=_HEADER)
            writer = writer or parquet.ParquetWriter(path, table.schema)
            writer.write_table(table)
    finally:
        if writer is not None:
            writer.close()


def _rows(heatmaps: Iterator[Heatmap]) -> Iterator[tuple[Any, ...]]:
    for document, heatmap in enumerate(heatmaps):
        yield from ((document, heatmap.source, *row) for row in as_rows(heatmap.why))


WRITERS: dict[str, Callable[[Iterator[Heatmap], Path], None]] = {
    ".html": _write_html,
    ".jsonl": _write_json_lines,
    ".csv": _write_csv,
    ".parquet": _write_parquet,
}
