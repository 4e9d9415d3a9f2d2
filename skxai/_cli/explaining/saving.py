"""Writing the results of a long job, so that no interruption loses what is finished."""

import os
import shutil
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from skxai._cli.errors import handling_stops
from skxai._cli.explaining.export import WRITERS
from skxai._cli.output import say, working
from skxai._utils import check_writable, counted
from skxai.display._internal import Heatmap


class _Feeder:
    """Hands heatmaps to a writer, and ends early and in good order if the job is stopped.

    A writer is never interrupted, so it finishes its row and closes its file.
    """

    def __init__(self, heatmaps: Iterator[Heatmap], report: Callable[[str], None]) -> None:
        self.heatmaps, self.report = heatmaps, report
        self.n_done = 0
        self.stopped_by: BaseException | None = None
        self._is_explaining = False

    def on_stop(self, *_: Any) -> None:
        self.stopped_by = KeyboardInterrupt()
        if self._is_explaining:
            raise self.stopped_by

    def __iter__(self) -> Iterator[Heatmap]:
        while self.stopped_by is None:
            try:
                self._is_explaining = True
                heatmap = next(self.heatmaps, None)
                self._is_explaining = False
            except (Exception, KeyboardInterrupt) as error:
                self._is_explaining, self.stopped_by = False, error
                return
            if heatmap is None:
                return
            self.n_done += 1
            self.report(f"{self.n_done:,} texts explained")
            yield heatmap


def save(heatmaps: Iterator[Heatmap], output: Path, is_whole: Callable[[], bool]) -> None:
    """Write in the format that the file's name says. Only a whole result replaces a file."""
    target = check_writable(output)
    partial = _new_partial_file(target)
    with working() as set_caption:
        feeder = _Feeder(heatmaps, set_caption)
        with handling_stops(feeder.on_stop):
            try:
                WRITERS[output.suffix.lower()](iter(feeder), partial)
            except OSError as error:  # such as a full disk
                feeder.stopped_by = error

    if not feeder.n_done or not partial.stat().st_size:
        partial.unlink()
    elif feeder.stopped_by is None and (is_whole() or not target.exists()):
        with partial.open("ab") as file:
            os.fsync(file.fileno())
        partial.replace(target)
        say(f"Wrote the explanations of {counted(feeder.n_done, 'text')} to {output}.")
    elif isinstance(feeder.stopped_by, OSError):
        say(f"Kept what could be written in {output.with_name(partial.name)}.")
    else:
        place = output.with_name(partial.name) if not output.is_symlink() else partial
        say(f"Kept the explanations of {counted(feeder.n_done, 'text')} in {place}.")
    if feeder.stopped_by is not None:
        raise feeder.stopped_by


def _new_partial_file(target: Path) -> Path:
    """Create "name.partial.ext", or "name.partial-2.ext" and so on if that is taken."""
    for number in count(1):
        suffix = ".partial" if number == 1 else f".partial-{number}"
        partial = target.with_name(target.stem + suffix + target.suffix)
        try:
            partial.touch(exist_ok=False)
        except FileExistsError:
            continue
        if target.exists():
            shutil.copymode(target, partial)
        return partial
    raise AssertionError  # the count has no end
