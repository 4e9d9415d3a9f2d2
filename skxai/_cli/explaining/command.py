"""The command `explain` and its options."""

from pathlib import Path
from typing import Any

import click

from skxai._cli import options
from skxai._cli.errors import short_messages
from skxai._cli.explaining.job import explain_texts
from skxai._cli.loading import Loading


@click.command()
@click.argument("model")
@click.argument("texts", metavar="TEXT|FILE", nargs=-1, required=True)
@click.option(
    "--output",
    "-o",
    type=click.Path(path_type=Path),
    help="Write to a .html, .jsonl, .csv or .parquet file or, without a suffix, to a folder of "
    "Parquet parts.  [default: the terminal]",
)
@click.option(
    "--explainer",
    type=options.METHOD,
    help="[default: the one in MODEL; auto for a Hugging Face name or folder; otherwise ei]",
)
@click.option("--target", metavar="CLASS", help="The class to explain.  [default: the prediction]")
@click.option("--against", metavar="CLASS", help="Ask why the target rather than this class.")
@click.option("--threshold", type=float, help="What a regressor's counterfactual has to pass.")
@click.option(
    "--search",
    type=click.Choice(["exhaustive", "early_stopping", "guided"], case_sensitive=False),
    help="Which phrases EI, or which words a counterfactual, scores. guided suits costly models.",
)
@click.option(
    "--budget",
    type=int,
    metavar="N",
    help="The maximum number of model evaluations for one text; it makes EI guided.",
)
@click.option(
    "--max-phrase-length",
    type=int,
    metavar="N",
    help="The maximum number of words in EI's phrases.",
)
@click.option(
    "--granularity",
    type=click.Choice(["word", "sentence"], case_sensitive=False),
    help="What EI or Shapley values leave out.",
)
@click.option(
    "--response",
    type=click.Choice(["probability", "score"], case_sensitive=False),
    help="The output that EI or Shapley values watch.",
)
@click.option(
    "--attention",
    type=click.Choice(["attnlrp", "cp"], case_sensitive=False),
    help="LRP's rules for a transformer.",
)
@click.option(
    "--contrastive/--no-contrastive", default=None, help="Ask why this class and not the rest."
)
@click.option(
    "--check/--no-check", default=None, help="Whether auto checks its scores by deleting words."
)
@options.jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@options.device_option
@options.classes_option
@options.text_option
@options.layout_options
@options.store_option
def explain(
    model: str,
    texts: tuple[str, ...],
    output: Path | None,
    n_jobs: int | None,
    scheduler: str | None,
    device: str | None,
    classes: str | None,
    store: str | None,
    **choices: Any,
) -> None:
    """Explain a TEXT, or each text in a FILE of any size, with a saved MODEL.

    MODEL is a run's name (such as svm-lrp) or id, an MLflow model's URI or folder, a joblib file,
    or a Hugging Face model's folder or name (owner/model). Loading a model runs its code, so
    use only those that you trust.

    FILE is a table as for run, a folder of Parquet parts, a .txt file with one text for each line,
    or a folder of text files. For a model of pairs, type one TEXT after the other. A row that
    cannot be explained is named and skipped, and the exit code is then 1.

    If the output is a folder and the job is stopped, the same command goes on from its finished
    parts.
    """
    if n_jobs is not None and scheduler is not None:
        raise click.UsageError(
            "--jobs is for this machine, and --scheduler for a cluster. Use one."
        )
    with short_messages():
        where = Loading(store, device, classes)
        explain_texts(model, texts, output, where, n_jobs, scheduler, choices)
