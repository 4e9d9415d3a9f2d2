"""The main process of a large job: it hands out shards, and reports what comes back."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from skxai._adapters import PassCost, inspect_model
from skxai._cli.explaining.large_jobs.parts import SUCCESS, claimed, part_paths, write_part
from skxai._cli.explaining.large_jobs.shards import (
    Shard,
    ShardResult,
    cut_into_shards,
    return_heatmaps,
)
from skxai._cli.explaining.large_jobs.stamps import Stamp
from skxai._cli.explaining.large_jobs.workers import Task, open_workers
from skxai._cli.explaining.texts import Skips, TextExplainer
from skxai._cli.output import say, working
from skxai._explainers import Shipped, protocol
from skxai._utils import counted
from skxai.display._internal import Heatmap

# A killed job loses the shards at hand, so each should take seconds or a few minutes.
_SHARD_SIZES = {
    PassCost.NEGLIGIBLE: 2000,
    PassCost.PARTIAL: 500,
    PassCost.FULL: 500,
    PassCost.TRANSFORMER: 100,
}


class LargeJob:
    """Explains the documents of one command in shards."""

    def __init__(
        self, explainer: TextExplainer, skips: Skips, n_jobs: int | None, scheduler: str | None
    ) -> None:
        self.explainer, self.skips = explainer, skips
        self.n_jobs, self.scheduler = n_jobs, scheduler
        self.size = _SHARD_SIZES[inspect_model(protocol.model_of(explainer.explainer)).pass_cost()]
        self._warned: set[str] = set()

    def shards(
        self, texts: Sequence[str], output: Path | None, reading: dict[str, Any]
    ) -> Iterator[Shard]:
        """Cut the input into shards of a size that suits the model."""
        shards = cut_into_shards(texts, output, reading, self.explainer.segments, self.size)
        return chain([next(shards)], shards)  # bad input shows before any output is made

    def heatmaps(self, shards: Iterable[Shard]) -> Iterator[Heatmap]:
        """Yield the heatmaps in the order of the input."""
        for _, outcome in self._run(return_heatmaps, shards):
            yield from outcome.heatmaps

    def write_parts(self, shards: Iterator[Shard], output: Path, stamp: Stamp) -> None:
        """Write the parts that the folder lacks."""
        folder, n_done, n_kept = output.expanduser().resolve(), 0, 0
        stamp = {**stamp, "size of parts": str(self.size)}

        def unfinished(finished: dict[int, list[str]]) -> Iterator[Shard]:
            nonlocal n_kept
            for shard in shards:
                if shard.first_document not in finished:
                    yield shard
                    continue
                n_kept += shard.size - len(finished[shard.first_document])
                for message in finished[shard.first_document]:
                    self.skips.add(message)

        with claimed(folder, stamp) as finished, working() as set_caption:
            if finished:
                say(f"Going on from the {counted(len(finished), 'finished part')} in {output}.")
            task = partial(write_part, folder=folder, stamp=stamp)
            try:
                for shard, outcome in self._run(task, unfinished(finished)):
                    if not any(path.exists() for path in part_paths(folder, shard)):
                        raise OSError(f"The workers' {folder} is not the one on this machine.")
                    n_done += shard.size - len(outcome.skipped)
                    set_caption(f"{n_kept + n_done:,} texts explained")
            except KeyboardInterrupt:
                say(f"The finished parts are in {output}. The same command goes on from them.")
                raise
            (folder / SUCCESS).touch()
        say(f"Wrote the explanations of {counted(n_kept + n_done, 'text')} to {output}.")

    def _run(self, task: Task, shards: Iterable[Shard]) -> Iterator[tuple[Shard, ShardResult]]:
        with open_workers(Shipped.of(self.explainer), self.n_jobs, self.scheduler) as workers:
            for shard, outcome in workers.map(task, shards):
                for message in outcome.skipped:
                    self.skips.add(message)
                for message in sorted({*outcome.warnings} - self._warned):
                    warnings.warn(message, stacklevel=2)
                self._warned.update(outcome.warnings)
                yield shard, outcome
