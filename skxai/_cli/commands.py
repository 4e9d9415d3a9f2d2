"""The commands and their options. Heavy imports wait until a command needs them."""

import io
import os
import re
import signal
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from skxai._cli.output import say
from skxai._version import __version__

MODELS = ["svm", "cnn", "lstm"]
EXPLAINERS = ["ei", "lrp", "sensitivity"]
_ALL_EXPLAINERS = click.Choice([*EXPLAINERS, "counterfactual"], case_sensitive=False)
_DEMO_REVIEWS = 2000

_store_option = click.option(
    "--store",
    metavar="DIR",
    help="The MLflow store's folder.  [default: MLFLOW_TRACKING_URI, or mlruns]",
)
_text_option = click.option(
    "--text", metavar="COLUMN", help="The column of texts, by name or number."
)
_header_option = click.option(
    "--header/--no-header", default=None, help="Whether a row of names comes first."
)
_separator_option = click.option(
    "--separator", metavar="CHARACTER", help="What stands between cells, or 'tab' or 'none'."
)
_encoding_option = click.option(
    "--encoding", metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252."
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="skxai")
def main() -> None:
    """Why your text model said what it said, and how far to trust that answer."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a letter of the user's text
        sys.stdout.reconfigure(errors="replace")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")


@main.command()
@_store_option
def demo(store: str | None) -> None:
    """Do the same as run, on generated film reviews."""
    from skxai._cli.data import divide
    from skxai._cli.job import Job
    from skxai.datasets import make_reviews

    with _short_messages():
        corpus = make_reviews(_DEMO_REVIEWS, random_state=0)
        data = divide("generated reviews", corpus, task="classification", seed=0)
        Job(data, store, experiment="demo (generated reviews)").run(MODELS, EXPLAINERS)


@main.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@_text_option
@click.option("--label", metavar="COLUMN", help="The column of labels, by name or number.")
@click.option(
    "--model",
    "models",
    type=click.Choice(MODELS, case_sensitive=False),
    multiple=True,
    default=["svm"],
    help="A model to train; may be repeated.  [default: svm]",
)
@click.option(
    "--explainer",
    "explainers",
    type=_ALL_EXPLAINERS,
    multiple=True,
    default=EXPLAINERS,
    help="A method to run; may be repeated.  [default: ei, lrp and sensitivity]",
)
@click.option(
    "--embeddings",
    type=click.Path(exists=True, dir_okay=False),
    help="Word vectors for the nets: word2vec, GloVe or fastText .vec.",
)
@click.option(
    "--task",
    type=click.Choice(["classification", "regression"], case_sensitive=False),
    help="What the labels are.  [default: judged from them]",
)
@click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="Read N words a text.")
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Seeds the split and the training.  [default: 0]",
)
@_header_option
@_separator_option
@click.option("--decimal", type=click.Choice([".", ","]), help="The labels' decimal mark.")
@_encoding_option
@click.option("--experiment", metavar="NAME", help="The MLflow experiment.  [default: FILE's name]")
@_store_option
def run(
    file: Path,
    models: tuple[str, ...],
    explainers: tuple[str, ...],
    embeddings: str | None,
    task: str | None,
    max_tokens: int | None,
    seed: int,
    experiment: str | None,
    store: str | None,
    **reading: Any,
) -> None:
    """Train on the texts and labels in FILE, and report what the model decides by.

    FILE is CSV, TSV, JSON Lines, Parquet or xlsx, or a folder with a folder for each class. A
    column "split" with train, test and perhaps dev is honoured; otherwise a fifth is held out.
    """
    from skxai._cli.data import divide
    from skxai.datasets import read_corpus

    with _short_messages():
        name = file.resolve().name
        data = divide(name, read_corpus(file, **reading), task=task, seed=seed)
        if embeddings and set(models) == {"svm"}:
            say("The SVM uses no word vectors, so --embeddings has no effect.")
            embeddings = None

        from skxai._cli.job import Job

        job = Job(data, store, experiment or name, embeddings, max_tokens, seed)
        job.run(list(dict.fromkeys(models)), list(dict.fromkeys(explainers)))


@main.command()
@click.argument("model")
@click.argument("texts", metavar="TEXT|FILE")
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write to a .html, .jsonl, .csv or .parquet file.  [default: the terminal]",
)
@click.option("--explainer", type=_ALL_EXPLAINERS, help="[default: the one in MODEL, or ei]")
@click.option("--target", metavar="CLASS", help="The class to explain.  [default: the prediction]")
@click.option("--against", metavar="CLASS", help="Ask why the target rather than this class.")
@click.option("--threshold", type=float, help="What a regressor's counterfactual has to pass.")
@_text_option
@_header_option
@_separator_option
@_encoding_option
@_store_option
def explain(
    model: str,
    texts: str,
    output: Path | None,
    explainer: str | None,
    target: str | None,
    against: str | None,
    threshold: float | None,
    store: str | None,
    **reading: Any,
) -> None:
    """Explain a TEXT, or each text in a FILE of any size, with a saved MODEL.

    MODEL is a run's name (such as svm-lrp) or id, an MLflow model's URI or folder, or a joblib
    file. Loading a model runs its code, so use only those that you trust.

    FILE is a table as for run, a .txt file with one text a line, or a folder of text files.
    """
    from skxai._cli.explain import explain_texts, load_explainer, open_texts, save, show

    with _short_messages():
        found = open_texts(texts, output, reading)
        loaded = load_explainer(model, store, explainer, threshold)
        heatmaps = explain_texts(loaded, found, target=target, against=against)
        if output is None:
            show(heatmaps)
        else:
            save(heatmaps, output)


@main.command()
@_store_option
@click.option(
    "--port", type=click.IntRange(1, 65535), metavar="N", help="[default: a free one from 5000]"
)
def ui(store: str | None, port: int | None) -> None:
    """Start the MLflow UI on this computer, and print a link to the runs."""
    from skxai._cli.ui import serve

    with _short_messages():
        serve(store, port)


@contextmanager
def _short_messages() -> Iterator[None]:
    """Show what the user can fix without a traceback, and treat a request to stop as Ctrl-C."""

    def show(message: Warning | str, *args: Any, **kwargs: Any) -> None:
        say(re.sub(r"the option (\w+)", r"--\1", str(message)))

    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = show
            yield
    except BrokenPipeError:  # the reader, such as head, has enough; click ends quietly
        raise
    except (ValueError, OSError, ModuleNotFoundError) as error:
        raise click.ClickException(re.sub(r"the option (\w+)", r"--\1", str(error))) from error
    finally:
        signal.signal(signal.SIGTERM, previous)
