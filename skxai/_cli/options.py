"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from skxai._cli.catalogue import EXPLAINERS
from skxai._tasks import TASKS

EXISTING = click.Path(exists=True, path_type=Path)
WRITTEN = click.Path(dir_okay=False, path_type=Path)
METHOD = click.Choice(list(EXPLAINERS), case_sensitive=False)

store_option = click.option(
    "--store",
    metavar="DIR",
    help="The MLflow store's folder.  [default: MLFLOW_TRACKING_URI, or mlruns]",
)
experiment_option = click.option(
    "--experiment", metavar="NAME", help="The MLflow experiment.  [default: FILE's name]"
)
text_option = click.option(
    "--text",
    metavar="COLUMN",
    multiple=True,
    help="The column of texts, by name or number. Repeat it for a subject and a body, or a pair.",
)
header_option = click.option(
    "--header/--no-header", default=None, help="Whether a row of names comes first."
)
separator_option = click.option(
    "--separator", metavar="CHARACTER", help="What stands between cells, or 'tab' or 'none'."
)
quote_option = click.option(
    "--quote", metavar="CHARACTER", help="What encloses a cell, or 'none'.  [default: found]"
)
encoding_option = click.option(
    "--encoding", metavar="NAME", help="Such as cp1252 or utf-16.  [default: found]"
)
task_option = click.option(
    "--task",
    type=click.Choice(list(TASKS), case_sensitive=False),
    help="What the labels are.  [default: judged from them]",
)
label_option = click.option(
    "--label",
    metavar="COLUMN",
    multiple=True,
    help="The column of labels, by name or number. Repeat it for several columns of 0 and 1.",
)
decimal_option = click.option(
    "--decimal", type=click.Choice([".", ","]), help="The labels' decimal mark."
)
device_option = click.option(
    "--device", metavar="NAME", help="Where a Hugging Face model runs, such as cuda."
)
classes_option = click.option(
    "--classes",
    metavar="A,B",
    help="The classes of an MLflow pyfunc model that returns only labels.",
)


def _refuse_zero(_: click.Context, __: Any, n_jobs: int | None) -> int | None:
    if n_jobs == 0:
        raise click.BadParameter("it must be a number of processes, or -1 for one on each core.")
    return n_jobs


jobs_option = click.option(
    "--jobs",
    "n_jobs",
    type=int,
    metavar="N",
    callback=_refuse_zero,
    help="The number of processes; -1 takes one for each core.  [default: 1]",
)
accept_option = click.option(
    "--accept",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Terms that you have judged to be sound, one a line.",
)


def seed_option(what: str) -> Any:
    """Make the option for the seed of `what`."""
    return click.option(
        "--seed",
        type=click.IntRange(0, 2**32 - 1),
        default=0,
        metavar="N",
        help=f"Seeds {what}.  [default: 0]",
    )


def together(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Make one decorator of several, whose options are listed in this order."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


layout_options = together(header_option, separator_option, quote_option, encoding_option)
