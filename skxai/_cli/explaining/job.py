"""The work of the command `explain`: where the texts are explained, and where the results go."""

from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from rich.console import Console

from skxai._cli.explaining.export import WRITERS
from skxai._cli.explaining.large_jobs import LargeJob, make_stamp
from skxai._cli.explaining.saving import save
from skxai._cli.explaining.texts import Skips, TextExplainer, is_folder, open_texts
from skxai._cli.loading import SETTINGS, Loading, load_explainer
from skxai._cli.output import working
from skxai._cli.reading import TEXT_OPTIONS
from skxai._utils import counted
from skxai.display._internal import Heatmap, draw_heatmap


def explain_texts(
    model: str,
    texts: Sequence[str],
    output: Path | None,
    where: Loading,
    n_jobs: int | None,
    scheduler: str | None,
    choices: dict[str, Any],
) -> None:
    """Explain what was typed or a file. `choices` are the options on which the result depends."""
    _check_output(output)
    reading = {name: choices[name] for name in TEXT_OPTIONS}
    settings = {name: choices[name] for name in SETTINGS}
    try:
        loaded = load_explainer(model, where, choices["explainer"], settings)
    except (ValueError, OSError):
        open_texts(texts, output, reading)  # if the two are swapped, this says so best
        raise
    explainer = TextExplainer(loaded, target=choices["target"], against=choices["against"])
    skips = Skips()
    if output is not None and is_folder(output):
        stamp = make_stamp(model, where.store, texts, {**choices, "classes": where.classes})
        job = LargeJob(explainer, skips, n_jobs, scheduler)
        job.write_parts(job.shards(texts, output, reading), output, stamp)
    elif scheduler is None and n_jobs in (None, 1):
        documents = open_texts(texts, output, reading, explainer.segments)
        _deliver(explainer.heatmaps(documents, skips.add), output, skips)
    else:
        job = LargeJob(explainer, skips, n_jobs, scheduler)
        _deliver(job.heatmaps(job.shards(texts, output, reading)), output, skips)
    if skips.count:
        raise ValueError(f"{counted(skips.count, 'text')} could not be explained, as listed above.")


def _check_output(output: Path | None) -> None:
    """Refuse a format that cannot be written."""
    if output is not None and not is_folder(output) and output.suffix.lower() not in WRITERS:
        raise ValueError(
            f"The output's name must end in one of {', '.join(WRITERS)}, or have no suffix for a "
            "folder of Parquet parts."
        )


def _deliver(heatmaps: Iterator[Heatmap], output: Path | None, skips: Skips) -> None:
    if output is None:
        _show(heatmaps)
    else:
        save(heatmaps, output, is_whole=lambda: not skips.count)


def _show(heatmaps: Iterator[Heatmap]) -> None:
    console = Console(soft_wrap=True)
    for index in count():
        with working():
            heatmap = next(heatmaps, None)
        if heatmap is None:
            return
        if index:
            console.line()
        draw_heatmap(heatmap, console)
