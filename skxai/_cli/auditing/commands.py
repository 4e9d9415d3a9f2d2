"""The audit's commands and their options."""

from pathlib import Path
from typing import Any

import click

from skxai._cli import options
from skxai._cli.auditing.inspecting import inspect_file
from skxai._cli.auditing.job import AuditJob
from skxai._cli.auditing.verdicts import withdraw_verdict
from skxai._cli.errors import short_messages
from skxai._cli.output import say
from skxai.audit._internal import EDIT_NAMES
from skxai.display._internal import printable

_FAILED = 3  # the exit code of a check in which a test has failed


def _forget_earlier_verdict(context: click.Context, _: Any, path: Path | None) -> Path | None:
    if path is not None and context.command.name == "check" and not context.resilient_parsing:
        withdraw_verdict(path)
    return path


_result_options = options.together(
    click.option(
        "--json",
        "json_path",
        type=options.WRITTEN,
        metavar="FILE",
        help="Write the result as JSON.",
        is_eager=True,  # so that the callback runs before another option can be refused
        callback=_forget_earlier_verdict,
    ),
    click.option(
        "--store",
        metavar="DIR",
        help="Log the result to this MLflow store, and look there for a run's name.",
    ),
    options.experiment_option,
    options.seed_option("the samples"),
    options.jobs_option,
)
_audit_options = options.together(
    click.argument("file", type=options.EXISTING),
    click.option(
        "--train",
        type=options.EXISTING,
        metavar="FILE",
        help="The training documents, which are searched for the shortcuts that FILE lacks.",
    ),
    options.accept_option,
    _result_options,
    options.device_option,
    options.classes_option,
    options.text_option,
    options.label_option,
    options.layout_options,
    options.decimal_option,
)
_budget_option = click.option(
    "--budget",
    type=int,
    metavar="N",
    callback=lambda _, __, budget: "auto" if budget is None else budget,
    help="The maximum number of edited texts that go through a model.",
)


def _page_option(default: str) -> Any:
    return click.option(
        "--output",
        "-o",
        type=options.WRITTEN,
        default=default,
        metavar="PAGE",
        help=f"Where to write the page.  [default: {default}]",
    )


@click.command()
@click.argument("model")
@_page_option("report.html")
@click.option(
    "--explainer",
    "explainers",
    type=options.METHOD,
    multiple=True,
    help="A method to compare; may be repeated.  [default: the fast ones that suit the model]",
)
@click.option(
    "--documents",
    "n_documents",
    type=click.IntRange(1),
    default=200,
    metavar="N",
    help="The size of the sample that is explained.  [default: 200]",
)
@_audit_options
def report(model: str, explainers: tuple[str, ...], n_documents: int, **settings: Any) -> None:
    """Report how good a saved MODEL is, what it relies on, and where it goes wrong.

    MODEL is whatever explain takes, and loading it runs its code. FILE holds texts and labels, as
    for run; use some that the model was not trained on. If FILE has a split, its test rows are
    taken, and its training rows stand in for --train.
    """
    with short_messages():
        AuditJob.of(model, **settings).report(model, list(dict.fromkeys(explainers)), n_documents)


@click.command()
@click.argument("old")
@click.argument("new")
@_page_option("diff.html")
@_budget_option
@_audit_options
def diff(old: str, new: str, budget: int | str, **settings: Any) -> None:
    """Show what changed from the model OLD to NEW: predictions, and the terms that they rely on.

    The models and FILE are as for report, but FILE needs no labels.
    """
    with short_messages():
        AuditJob.of(old, new, **settings).diff(old, new, budget)


def _read_limits(_: click.Context, __: Any, settings: tuple[str, ...]) -> dict[str, float]:
    limits = {}
    for setting in settings:
        test, _equals, figure = (part.strip() for part in setting.partition("="))
        try:
            limits[test.lower()] = float(figure.removesuffix("%")) / (100 if "%" in figure else 1)
        except ValueError:
            raise click.BadParameter(
                f"{setting!r} is not a test's name and a number, such as quality=0.85 or typos=5%."
            ) from None
    return limits


@click.command()
@click.argument("model")
@click.option(
    "--baseline",
    metavar="OLD",
    help="The model in use now. MODEL must be no worse, and only its new shortcuts are suspect.",
)
@click.option(
    "--limit",
    "limits",
    multiple=True,
    metavar="TEST=FIGURE",
    callback=_read_limits,
    help="The worst figure that passes a test, such as quality=0.85; may be repeated.",
)
@click.option(
    "--edit",
    "edits",
    type=click.Choice([*EDIT_NAMES, "none"], case_sensitive=False),
    multiple=True,
    help="An edit to try; may be repeated.  [default: all]",
)
@click.option(
    "--output",
    "-o",
    type=options.WRITTEN,
    metavar="PAGE",
    help="Write the result as a page.",
    is_eager=True,
    callback=_forget_earlier_verdict,
)
@_budget_option
@_audit_options
def check(
    model: str,
    baseline: str | None,
    budget: int | str,
    limits: dict[str, float],
    edits: tuple[str, ...],
    **settings: Any,
) -> None:
    """Test a saved MODEL's quality, its shortcuts, and whether its answers survive small edits.

    MODEL and FILE are as for report, but without labels the quality is not tested. The exit code is
    0 if the check passed, 3 if a test failed, and 1 or 2 if the check could not be made.
    """
    chosen = [name for name in edits if name != "none"] if edits else "default"
    with short_messages():
        job = AuditJob.of(model, baseline, **settings)
        found = job.check(model, baseline, budget, edits=chosen, limits=limits)
    if found.passed is None:
        raise click.ClickException(printable(found.summary))
    say(f"\n{found.summary}", "bold")
    if not found.passed:
        raise SystemExit(_FAILED)


@click.command()
@click.argument("file", type=options.EXISTING)
@click.option(
    "--test",
    "test_file",
    type=options.EXISTING,
    metavar="FILE",
    help="The test documents, which are looked for in FILE.",
)
@click.option(
    "--encoder",
    metavar="NAME",
    help="A sentence encoder, such as sentence-transformers/all-MiniLM-L6-v2, with which more "
    "wrong labels are found.  [default: only the words]",
)
@click.option(
    "--output",
    "-o",
    type=options.WRITTEN,
    metavar="PAGE",
    help="Write a page, or the ranked labels if the name ends in .csv.",
)
@options.task_option
@_result_options
@options.text_option
@options.label_option
@options.layout_options
@options.decimal_option
def data(**settings: Any) -> None:
    """Find the repeated rows of FILE, its wrong labels, and the traits that give a class away.

    FILE is as for run, and no model is needed. Without labels, only repeats are found. If FILE has
    a split, its test rows stand in for --test.
    """
    with short_messages():
        inspect_file(**settings)


@click.command()
@click.argument("model")
@click.argument("old", type=options.EXISTING)
@click.argument("file", metavar="NEW", type=options.EXISTING)
@click.option("--output", "-o", type=options.WRITTEN, metavar="PAGE", help="Write a page.")
@_budget_option
@_result_options
@options.device_option
@options.classes_option
@options.text_option
@options.layout_options
def drift(model: str, old: Path, budget: int | str, **settings: Any) -> None:
    """Show how the texts in NEW differ from those in OLD, and which of that MODEL relies on.

    MODEL is as for report. OLD and NEW are files as for explain, and need no labels. The exit code
    is 0 whether or not they differ; the JSON says which in "drifted".
    """
    with short_messages():
        AuditJob.of(model, old, **settings).drift(model, old, budget)
