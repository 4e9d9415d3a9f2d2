"""Working through many documents in chunks, here or on joblib's workers."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from skxai._adapters import Adapter, Document, Inputs, Questions
from skxai._explainers.failures import name_row
from skxai._utils import batches

_CHUNK_CHARACTERS = 1_000_000
_CHUNK_DOCUMENTS = 500


class Chunk(NamedTuple):
    """Consecutive documents, with what is asked about each."""

    first_row: int
    inputs: Inputs
    questions: Questions

    def single_rows(self) -> Iterator["Chunk"]:
        """Yield a chunk for each document."""
        for index in range(len(self.inputs)):
            row = slice(index, index + 1)
            yield Chunk(self.first_row + index, self.inputs[row], self.questions[row])


class Outcome(NamedTuple):
    """What became of a chunk: a result for all or for some of its rows, and what stopped it."""

    results: list[Any]
    error: Exception | None = None


# Sets up what all chunks of one worker share, and returns the function that works on one.
Worker = Callable[[], Callable[[Inputs, Questions], Any]]


def split_rows(inputs: Inputs, *, cost: int = 1) -> list[slice]:
    """Cut the documents into chunks of bounded memory; `cost` makes them that much smaller.

    Chunks do not depend on the number of workers, so neither do the batches or the results.
    """
    least, sizes = _CHUNK_CHARACTERS // _CHUNK_DOCUMENTS, inputs.sizes
    groups = batches(
        range(len(sizes)), lambda row: cost * max(sizes[row], least), _CHUNK_CHARACTERS
    )
    return [slice(rows[0], rows[-1] + 1) for rows in groups]


def read_all(adapter: Adapter, inputs: Inputs) -> Iterator[Document]:
    """Read any number of documents in bounded memory."""
    for rows in split_rows(inputs):
        yield from adapter.read(inputs[rows])


def map_chunks(
    worker: Worker, chunks: list[Chunk], *, n_jobs: int | None, description: str | None
) -> Iterator[Any]:
    """Yield the results in order, up to the first row that fails; a description shows a bar."""
    n_workers = min(effective_n_jobs(n_jobs), len(chunks))
    if n_workers <= 1:
        outcomes = _progress(_work_through(worker, chunks), len(chunks), description)
    else:
        outcomes = _in_parallel(worker, chunks, n_workers, description)
    for results, error in outcomes:
        yield from results
        if error is not None:
            raise error


def _in_parallel(
    worker: Worker, chunks: list[Chunk], n_workers: int, description: str | None
) -> list[Outcome]:
    chunks = [chunk._replace(inputs=chunk.inputs.detached()) for chunk in chunks]
    # One task a worker, so that the model travels once to each. Interleaving evens out the load.
    tasks = (delayed(_collect)(worker, chunks[first::n_workers]) for first in range(n_workers))
    streams = get_active_backend()[0].supports_return_generator
    shares = Parallel(n_workers, return_as="generator" if streams else "list", batch_size=1)(tasks)
    outcomes = [Outcome([])] * len(chunks)
    for first, share in enumerate(_progress(shares, n_workers, description)):
        for place, outcome in zip(range(first, len(chunks), n_workers), share, strict=False):
            outcomes[place] = outcome
    return outcomes


def _work_through(worker: Worker, chunks: list[Chunk]) -> Iterator[Outcome]:
    work = worker()
    for chunk in chunks:
        outcome = _attempt(work, chunk)
        yield outcome
        if outcome.error is not None:
            return


def _attempt(work: Callable[[Inputs, Questions], Any], chunk: Chunk) -> Outcome:
    """Work on a chunk. If that fails, go row by row to find the cause and to keep the rest."""
    try:
        return Outcome([work(chunk.inputs, chunk.questions)])
    except Exception as error:
        if len(chunk.inputs) == 1:
            return Outcome([], name_row(error, chunk.first_row))
    results = []
    for single in chunk.single_rows():
        outcome = _attempt(work, single)
        results += outcome.results
        if outcome.error is not None:
            return Outcome(results, outcome.error)
    return Outcome(results)


def _collect(worker: Worker, chunks: list[Chunk]) -> list[Outcome]:
    return list(_work_through(worker, chunks))


def _progress(items: Any, total: int, description: str | None) -> Any:
    if description is None:
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total=total, console=Console(stderr=True))
