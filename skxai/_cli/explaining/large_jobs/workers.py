"""Where shards are explained: here, in processes on this machine, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing
from typing import Any

from joblib import cpu_count, effective_n_jobs
from joblib.externals.loky import ProcessPoolExecutor

from skxai._cli.explaining.large_jobs.shards import Shard, ShardResult
from skxai._cli.explaining.texts import until_broken
from skxai._explainers import Shipped
from skxai._utils import import_extra

Task = Callable[[Shipped, Shard], ShardResult]

_AHEAD = 3  # shards in flight for each worker, which bounds the memory of this process
_ATTEMPTS = 3
_THREAD_VARIABLES = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"

_shipped: Shipped  # set in each process of a pool


class Workers:
    """Explains the shards in this process. A subclass spreads them."""

    def __init__(self, shipped: Shipped) -> None:
        self.shipped = shipped

    def map(self, task: Task, shards: Iterable[Shard]) -> Iterator[tuple[Shard, ShardResult]]:
        """Yield each shard with its outcome, in order."""
        return ((shard, task(self.shipped, shard)) for shard in shards)

    def close(self) -> None:
        """Stop whatever is still running."""


class _Spread(Workers):
    def map(self, task: Task, shards: Iterable[Shard]) -> Iterator[tuple[Shard, ShardResult]]:
        pending: deque[tuple[Shard, Any]] = deque()
        with until_broken(shards) as readable:
            for shard in readable:
                pending.append((shard, self._submit(task, shard)))
                while len(pending) >= _AHEAD * self._count():
                    yield self._take_first(task, pending)
            while pending:
                yield self._take_first(task, pending)

    def _count(self) -> int:
        raise NotImplementedError

    def _submit(self, task: Task, shard: Shard) -> Any:
        raise NotImplementedError

    def _take_first(
        self, task: Task, pending: deque[tuple[Shard, Any]]
    ) -> tuple[Shard, ShardResult]:
        raise NotImplementedError


class _Processes(_Spread):
    """joblib's `Parallel` would send the model with each task, and give up if a worker dies."""

    def __init__(self, shipped: Shipped, n_workers: int) -> None:
        super().__init__(shipped)
        self.n_workers = n_workers
        self.pool = self._start()

    def _start(self) -> Any:
        n_threads = str(max(cpu_count() // self.n_workers, 1))
        threads = {name: os.environ.get(name, n_threads) for name in _THREAD_VARIABLES}
        arguments = self.shipped, os.getpid()
        return ProcessPoolExecutor(
            self.n_workers, initializer=_prepare_process, initargs=arguments, env=threads
        )

    def _count(self) -> int:
        return self.n_workers

    def _submit(self, task: Task, shard: Shard) -> Any:
        try:
            return self.pool.submit(_run_in_process, task, shard)
        except BrokenExecutor:
            return None

    def _take_first(
        self, task: Task, pending: deque[tuple[Shard, Any]]
    ) -> tuple[Shard, ShardResult]:
        for _ in range(_ATTEMPTS):
            if not _is_lost(pending[0][1]):
                shard, future = pending.popleft()
                return shard, future.result()
            self.close()
            self.pool = self._start()
            for place, (shard, future) in enumerate(list(pending)):
                if _is_lost(future):
                    pending[place] = shard, self._submit(task, shard)
        raise _crash_error(pending[0][0])

    def close(self) -> None:
        self.pool.shutdown(kill_workers=True)


def _is_lost(future: Any) -> bool:
    """Wait for a task, and tell whether a worker's death has ended it."""
    return future is None or isinstance(future.exception(), BrokenExecutor)


def _prepare_process(shipped: Shipped, parent: int) -> None:
    global _shipped
    _shipped = shipped
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process answers Ctrl-C

    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _run_in_process(task: Task, shard: Shard) -> ShardResult:
    return task(_shipped, shard)


class _Cluster(_Spread):
    """Dask itself reruns the tasks of a worker that dies."""

    def __init__(self, shipped: Shipped, address: str) -> None:
        super().__init__(shipped)
        self.distributed: Any = import_extra("distributed", extra="dask", purpose="--scheduler")
        self.client = self.distributed.Client(address, set_as_default=False)
        # As a task, and not as scattered data, the model outlives the workers that hold it.
        self.model = self.client.submit(Shipped, shipped.pickled, pure=False)

    def _count(self) -> int:
        return max(len(self.client.nthreads()), 1)

    def _submit(self, task: Task, shard: Shard) -> Any:
        return self.client.submit(_Bound(task, shard), self.model, pure=False)

    def _take_first(
        self, task: Task, pending: deque[tuple[Shard, Any]]
    ) -> tuple[Shard, ShardResult]:
        shard, future = pending.popleft()
        try:
            return shard, future.result()
        except self.distributed.KilledWorker as error:
            raise _crash_error(shard) from error

    def close(self) -> None:
        self.client.close()


class _Bound:
    """A task with its shard. Among the arguments, Dask would search the texts for its own keys."""

    def __init__(self, task: Task, shard: Shard) -> None:
        self.task, self.shard = task, shard

    def __call__(self, shipped: Shipped) -> ShardResult:
        return self.task(shipped, self.shard)


def _crash_error(shard: Shard) -> OSError:
    return OSError(
        f"Workers died again and again at or after document {shard.first_document:,}. They may "
        "be out of memory, so try fewer."
    )


def open_workers(shipped: Shipped, n_jobs: int | None, scheduler: str | None) -> closing[Workers]:
    """Start the workers that the options ask for."""
    if scheduler is not None:
        return closing(_Cluster(shipped, scheduler))
    n_workers = effective_n_jobs(n_jobs)
    return closing(Workers(shipped) if n_workers == 1 else _Processes(shipped, n_workers))
