"""The output folder. Each part appears whole or not at all, and its footer says what made it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from skxai._cli.explaining.export import arrow_tables
from skxai._cli.explaining.large_jobs.shards import Shard, ShardResult, explaining
from skxai._cli.explaining.large_jobs.stamps import Stamp
from skxai._explainers import Shipped
from skxai._utils import replacing

# Readers of Parquet folders ignore the names that start with a dot or an underscore.
SUCCESS = "_SUCCESS"  # as Spark does, this marks a finished job
_LOCK = ".skxai.lock"
_PART = re.compile(r"_?part-(\d{12})\.parquet")
_KEY = b"skxai"


def part_paths(folder: Path, shard: Shard) -> tuple[Path, Path]:
    """Return the path of a shard's part, and the one that it has if every row was skipped."""
    name = f"part-{shard.first_document:012}.parquet"
    return folder / name, folder / f"_{name}"


def write_part(shipped: Shipped, shard: Shard, folder: Path, stamp: Stamp) -> ShardResult:
    """Explain a shard on a worker, and write its part."""
    import pyarrow as pa
    from pyarrow import parquet

    if not folder.is_dir():
        raise OSError(f"A worker cannot see {folder}. Use a folder that all machines share.")
    with explaining(shipped, shard) as (heatmaps, outcome):
        numbered = ((number, one.source, one.original) for number, one in heatmaps)
        tables = list(arrow_tables(numbered))
    table = pa.concat_tables(tables) if tables else pa.table({"document": pa.array([], "int64")})
    footer = json.dumps({"stamp": stamp, "skipped": outcome.skipped})
    with_rows, without_rows = part_paths(folder, shard)
    with replacing(with_rows if tables else without_rows) as draft:
        parquet.write_table(table.replace_schema_metadata({_KEY: footer}), draft)
    return outcome


@contextmanager
def claimed(folder: Path, stamp: Stamp) -> Iterator[dict[int, list[str]]]:
    """Lock the folder, and give what each finished part skipped, by its first document."""
    if folder.is_file():
        raise ValueError(f"{folder} is a file. An output without a suffix is a folder of parts.")
    folder.mkdir(exist_ok=True)
    _list_parts(folder)  # a folder of other files gets no lock file
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise ValueError(f"Another job is writing to {folder}.") from None
    with lock:
        finished = _finished_parts(folder, stamp)  # first, so that a refusal changes nothing
        for leftover in [*folder.glob(".skxai-*.part"), folder / SUCCESS]:
            leftover.unlink(missing_ok=True)
        yield finished


def _list_parts(folder: Path) -> dict[Path, int]:
    """Return the first document of each part."""
    parts = {}
    for path in sorted(folder.iterdir()):
        if match := _PART.fullmatch(path.name):
            parts[path] = int(match[1])
        elif not path.name.startswith(".") and path.name != SUCCESS:
            raise _not_a_part(path)
    return parts


def _finished_parts(folder: Path, stamp: Stamp) -> dict[int, list[str]]:
    finished = {}
    for path, first_document in _list_parts(folder).items():
        footer = _read_footer(path)
        if differing := [name for name in stamp if footer["stamp"].get(name) != stamp[name]]:
            raise ValueError(
                f"{path} was made with another {' and another '.join(differing)}. Choose another "
                "folder, or remove this one to start again."
            )
        finished[first_document] = footer["skipped"]
    return finished


def _read_footer(path: Path) -> dict[str, Any]:
    import pyarrow as pa
    from pyarrow import parquet

    try:
        return json.loads((parquet.read_schema(path).metadata or {})[_KEY])
    except (pa.ArrowException, OSError, KeyError) as error:
        raise _not_a_part(path) from error


def _not_a_part(path: Path) -> ValueError:
    return ValueError(
        f"{path} is not a part that skxai wrote, or it is damaged. Remove it, or choose another "
        "folder."
    )
