"""Cutting the input into shards, and what a worker does with one.

The shards depend on the input and the model alone. A job can therefore go on with another number
of workers, and give the same parts.
"""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from skxai._cli.explaining.texts import TextExplainer, find_file, open_texts
from skxai._cli.reading import with_columns
from skxai._explainers import Shipped
from skxai._messages import message_of
from skxai._text import Names
from skxai._utils import batches
from skxai.datasets._internal import TextOrSegments, find_row_ranges
from skxai.display._internal import Heatmap


class Shard(NamedTuple):
    """Consecutive documents, which make one task and one part of the output."""

    first_document: int
    texts: Iterable[tuple[str, TextOrSegments]]  # in memory, or rows that the worker reads itself
    size: int


class ShardResult(NamedTuple):
    """What a worker sends back."""

    skipped: list[str]  # a message for each document
    warnings: list[str]
    heatmaps: Sequence[Heatmap] = ()  # unless the worker has written them itself


def cut_into_shards(
    given: Sequence[str], output: Path | None, reading: dict[str, Any], segments: Names, size: int
) -> Iterator[Shard]:
    """Yield shards of at most `size` documents. Only files other than Parquet are read here."""
    path = find_file(given, output)
    ranges = find_row_ranges(path, **with_columns(reading, segments)) if path else []
    pieces: Iterable[Any] = [piece for rows in ranges for piece in rows.split(size)]
    if not ranges:
        pieces = batches(open_texts(given, output, reading, segments), lambda _: 1, size)
    first_document = 0
    for texts in pieces:
        yield Shard(first_document, texts, len(texts))
        first_document += len(texts)


@contextmanager
def explaining(shipped: Shipped, shard: Shard) -> Iterator[tuple[Iterator[Any], ShardResult]]:
    """Give each heatmap with its document's number, and an outcome that fills as they are read."""
    texts, outcome = list(shard.texts), ShardResult([], [])
    numbers = {source: shard.first_document + row for row, (source, _) in enumerate(texts)}
    job: TextExplainer
    with shipped.opened() as job, warnings.catch_warnings(record=True) as caught:
        heatmaps = job.heatmaps(iter(texts), outcome.skipped.append)
        yield ((numbers[heatmap.source], heatmap) for heatmap in heatmaps), outcome
    outcome.warnings.extend(message_of(warning.message) for warning in caught)  # type: ignore[arg-type]


def return_heatmaps(shipped: Shipped, shard: Shard) -> ShardResult:
    """Explain a shard, for an output that the main process writes."""
    with explaining(shipped, shard) as (numbered, outcome):
        heatmaps = [heatmap for _, heatmap in numbered]
    return outcome._replace(heatmaps=heatmaps)
