"""Working through many documents in chunks, here or on joblib's workers."""

import pickle
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from skxai._adapters import Adapter, Document, Inputs
from skxai._explainers.progress import Listener, Meter, showing
from skxai._explanation import Explanation, Explanations
from skxai._messages import name_row
from skxai._tasks import Questions
from skxai._utils import batches

_CHUNK_CHARACTERS = 1_000_000
_CHUNK_DOCUMENTS = 500
_BACKUP_SECONDS = 1  # a worker that is done sooner writes no backups


class Chunk(NamedTuple):
    """Consecutive documents, with what is asked about each."""

    first_row: int
    inputs: Inputs
    questions: Questions
    planned_work: int = 1  # in passes or in documents, as the plan says

    def single_rows(self) -> Iterator["Chunk"]:
        """Yield a chunk for each document."""
        for index in range(len(self.inputs)):
            row = slice(index, index + 1)
            yield Chunk(self.first_row + index, self.inputs[row], self.questions[row])


class Outcome(NamedTuple):
    """The results for all or some rows of a chunk, and the error that stopped it."""

    results: list[Any]
    error: BaseException | None = None
    warning: str = ""


Work = Callable[[Inputs, Questions], Any]


class Job(NamedTuple):
    """What to do with each chunk."""

    # It is called once on each worker, with a function through which to report progress.
    start: Callable[[Callable[[float], None]], Work]
    advice: str | None  # on how to speed the job up, or None if it is never slow
    is_guess: bool = False  # whether the planned work is only a guess


def split_rows(inputs: Inputs, *, divisor: int = 1) -> list[slice]:
    """Cut the documents into chunks of bounded memory, `divisor` times smaller than usual.

    Chunks do not depend on the number of workers, so neither do the batches or the results.
    """
    least, sizes = _CHUNK_CHARACTERS // _CHUNK_DOCUMENTS, inputs.sizes
    groups = batches(
        range(len(sizes)), lambda row: divisor * max(sizes[row], least), _CHUNK_CHARACTERS
    )
    return [slice(rows[0], rows[-1] + 1) for rows in groups]


def read_all(adapter: Adapter, inputs: Inputs) -> Iterator[Document]:
    """Read any number of documents in bounded memory."""
    for rows in split_rows(inputs):
        yield from adapter.read(inputs[rows])


def count_workers(n_jobs: int | None, chunks: list[Chunk]) -> int:
    """Return how many workers the chunks can keep busy."""
    return min(effective_n_jobs(n_jobs), len(chunks))


def map_chunks(
    job: Job, chunks: list[Chunk], n_workers: int, description: str | None
) -> Iterator[Any]:
    """Yield the results in order, up to the first row that fails; a description shows a bar."""
    with showing(description) as listener:
        if n_workers <= 1:
            outcomes: Iterable[Outcome] = _work_through(job, chunks, listener)
        else:
            outcomes = _in_parallel(job, chunks, n_workers, listener)
        for results, error, warning in outcomes:
            if warning:
                warnings.warn(warning, stacklevel=2)
            yield from results
            if error is not None:
                raise error


def gather(by_chunk: Iterator[list[Explanation]]) -> Explanations:
    """Join the chunks' explanations. An error takes along those that were finished before it."""
    finished: list[Explanation] = []
    try:
        for explanations in by_chunk:
            finished += explanations
    except (Exception, KeyboardInterrupt) as error:
        error.explanations = Explanations(finished)  # type: ignore[union-attr]
        if finished:
            error.add_note(
                f"The {len(finished):,} explanations that were finished are in this error's "
                "attribute `explanations`."
            )
        raise
    return Explanations(finished)


def _in_parallel(
    job: Job, chunks: list[Chunk], n_workers: int, listener: Listener | None
) -> list[Outcome]:
    chunks = [chunk._replace(inputs=chunk.inputs.detached()) for chunk in chunks]
    with TemporaryDirectory(prefix="skxai-", ignore_cleanup_errors=True) as folder:
        try:
            return _on_workers(job, chunks, n_workers, listener, Path(folder))
        except KeyboardInterrupt as interrupt:
            return [*_read_backups(chunks, Path(folder)), Outcome([], interrupt)]


def _on_workers(
    job: Job, chunks: list[Chunk], n_workers: int, listener: Listener | None, backups: Path
) -> list[Outcome]:
    # With one task for each worker, the model is sent to each only once. Interleaving the chunks
    # evens out the load.
    tasks = (
        delayed(_collect)(job, chunks[first::n_workers], backups) for first in range(n_workers)
    )
    streams = get_active_backend()[0].supports_return_generator
    by_worker = Parallel(n_workers, return_as="generator" if streams else "list", batch_size=1)(
        tasks
    )
    outcomes = [Outcome([])] * len(chunks)
    for first, outcomes_of_worker in enumerate(by_worker):
        for place, outcome in zip(
            range(first, len(chunks), n_workers), outcomes_of_worker, strict=False
        ):
            outcomes[place] = outcome
        if listener is not None:
            listener(first + 1, n_workers)
    return outcomes


def _work_through(job: Job, chunks: list[Chunk], listener: Listener | None) -> Iterator[Outcome]:
    meter = Meter(sum(chunk.planned_work for chunk in chunks), job.advice, listener, job.is_guess)
    work = job.start(meter.add)
    for chunk in chunks:
        meter.begin_part(chunk.planned_work)
        outcome = _attempt(work, chunk)
        yield outcome
        if outcome.error is not None:
            return
        meter.end_part()


def _attempt(work: Work, chunk: Chunk) -> Outcome:
    """Work on a chunk. If that fails, go row by row to find the cause and keep earlier rows."""
    try:
        return Outcome([work(chunk.inputs, chunk.questions)])
    except Warning as warning:  # the user turned a warning into an error, so no row is at fault
        return Outcome([], warning)
    except Exception as error:
        if len(chunk.inputs) == 1:
            return Outcome([], name_row(error, chunk.first_row))
        cause = f"{type(error).__name__}: {error}"
    results = []
    for single in chunk.single_rows():
        outcome = _attempt(work, single)
        results += outcome.results
        if outcome.error is not None:
            return Outcome(results, outcome.error)
    retried = (
        f"A batch of {len(chunk.inputs):,} documents failed ({cause:.200}), but each then passed "
        "by itself. The model was asked about some texts twice, beyond any budget."
    )
    return Outcome(results, warning=retried)


def _collect(job: Job, chunks: list[Chunk], backups: Path) -> list[Outcome]:
    """Work on one worker. Results are also written to files, since Ctrl-C ends the worker."""
    outcomes, start = [], time.monotonic()
    n_written = 0
    for outcome in _work_through(job, chunks, None):
        outcomes.append(outcome)
        if outcome.error is None and time.monotonic() - start > _BACKUP_SECONDS:
            for chunk, finished in list(zip(chunks, outcomes, strict=False))[n_written:]:
                _write_backup(backups / str(chunk.first_row), finished)
            n_written = len(outcomes)
    return outcomes


def _write_backup(path: Path, outcome: Outcome) -> None:
    # A worker on another machine lacks the folder, and a backup is never worth an error.
    with suppress(OSError, pickle.PicklingError):
        path.with_suffix(".part").write_bytes(pickle.dumps(outcome))
        path.with_suffix(".part").replace(path)


def _read_backups(chunks: list[Chunk], backups: Path) -> Iterator[Outcome]:
    """Yield the outcomes up to the first chunk that is not finished."""
    for chunk in chunks:
        if not (path := backups / str(chunk.first_row)).exists():
            return
        yield pickle.loads(path.read_bytes())
