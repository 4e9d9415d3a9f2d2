"""Working through many documents in chunks, here or on joblib's workers."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.utils.parallel import Parallel, delayed

from skxai._adapters import Inputs
from skxai._utils import batches

_CHUNK_CHARACTERS = 1_000_000
_CHUNK_DOCUMENTS = 500


def split_rows(inputs: Inputs, *, cost: int = 1) -> list[slice]:
    """Cut the documents into chunks of bounded memory; `cost` makes them that much smaller.

    Chunks do not depend on the number of workers, so neither do the batches or the results.
    """
    least = _CHUNK_CHARACTERS // _CHUNK_DOCUMENTS

    def size(row: int) -> int:
        return cost * max(len(inputs.texts[row]), least)

    groups = batches(range(len(inputs)), size, _CHUNK_CHARACTERS)
    return [slice(rows[0], rows[-1] + 1) for rows in groups]


def map_chunks(
    work: Callable[[list[Any]], Iterator[Any]],
    chunks: list[Any],
    *,
    n_jobs: int | None,
    description: str | None,
) -> Iterable[Any]:
    """Return what `work` yields for each chunk, in order; a description shows a progress bar."""
    n_workers = min(effective_n_jobs(n_jobs), len(chunks))
    if n_workers <= 1:
        return _progress(work(chunks), len(chunks), description)
    # One task a worker, so that the model travels once to each. Interleaving evens out the load.
    tasks = (delayed(_collect)(work, chunks[worker::n_workers]) for worker in range(n_workers))
    done = Parallel(n_jobs, return_as="generator", batch_size=1)(tasks)
    results: list[Any] = [None] * len(chunks)
    for worker, share in enumerate(_progress(done, n_workers, description)):
        results[worker::n_workers] = share
    return results


def stack_rows(blocks: Iterable[Any]) -> Any:
    """Stack dense or CSR blocks as they come. ``vstack`` would hold the result twice."""
    values, columns, counts = bytearray(), bytearray(), [np.zeros(1, np.int64)]
    for block in blocks:
        if sparse.issparse(block):
            values += block.data.astype(np.float64).tobytes()
            columns += block.indices.astype(np.int32).tobytes()
            counts.append(np.diff(block.indptr))
        else:
            values += block.astype(np.float64).tobytes()
    if not sparse.issparse(block):
        return np.frombuffer(values).reshape(-1, block.shape[1])
    ends = np.concatenate(counts).cumsum()
    parts = np.frombuffer(values), np.frombuffer(columns, np.int32), ends
    return sparse.csr_matrix(parts, (len(ends) - 1, block.shape[1]))


def _collect(work: Callable[[list[Any]], Iterator[Any]], chunks: list[Any]) -> list[Any]:
    return list(work(chunks))


def _progress(items: Iterator[Any], total: int, description: str | None) -> Any:
    if description is None:
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total=total, console=Console(stderr=True))
