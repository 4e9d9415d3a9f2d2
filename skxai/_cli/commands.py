"""The commands and their options. Heavy imports wait until a command needs them."""

import io
import os
import sys
from pathlib import Path
from typing import Any

import click

from skxai._cli.audit_commands import AUDIT_COMMANDS
from skxai._cli.catalogue import (
    DEFAULT_EXPLAINERS,
    DEMO_MODELS,
    EXPLAINERS,
    MODELS,
    check_pairs,
    method_info,
)
from skxai._cli.errors import short_messages
from skxai._cli.options import (
    EXISTING,
    WRITTEN,
    accept_option,
    classes_option,
    decimal_option,
    device_option,
    encoding_option,
    jobs_option,
    label_option,
    layout_options,
    store_option,
    task_option,
    text_option,
)
from skxai._cli.output import say
from skxai._utils import counted
from skxai._version import __version__

_ALL_EXPLAINERS = click.Choice(list(EXPLAINERS), case_sensitive=False)
_DEMO_REVIEWS, _DEMO_TEST_REVIEWS = 1600, 160
# Generated reviews have few different words, so small networks learn them.
_DEMO_SIZES = {"cnn": {"n_filters": 200}, "lstm": {"hidden_size": 32}}


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        # On Windows, click would take a text such as "good *" or "100%OK%" for a pattern.
        return super().main(*args, **kwargs, windows_expand_args=False)


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="skxai")
def main() -> None:
    """Why your text model said what it said, and how far to trust that answer."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a letter of the user's text
        sys.stdout.reconfigure(errors="replace")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")


@main.command()
@store_option
def demo(store: str | None) -> None:
    """Do the same as run, on generated film reviews."""
    from skxai._cli.data import divide
    from skxai._cli.job import TrainingJob
    from skxai.datasets import make_reviews

    with short_messages():
        corpus = make_reviews(_DEMO_REVIEWS, random_state=0)
        n_others = _DEMO_REVIEWS - _DEMO_TEST_REVIEWS
        corpus["split"] = ["train"] * n_others + ["test"] * _DEMO_TEST_REVIEWS
        data = divide("generated reviews", corpus, task="classification", seed=0)
        job = TrainingJob(data, store, experiment="demo (generated reviews)", sizes=_DEMO_SIZES)
        job.run(DEMO_MODELS, DEFAULT_EXPLAINERS)


@main.command()
@click.argument("file", type=click.Path(exists=True, path_type=Path))
@text_option
@label_option
@click.option(
    "--test",
    type=click.Path(exists=True, path_type=Path),
    metavar="FILE",
    help="A second file, with the test documents.",
)
@click.option(
    "--model",
    "models",
    type=click.Choice(list(MODELS), case_sensitive=False),
    multiple=True,
    default=["svm"],
    help="A model to train; may be repeated.  [default: svm]",
)
@click.option(
    "--explainer",
    "explainers",
    type=_ALL_EXPLAINERS,
    multiple=True,
    default=DEFAULT_EXPLAINERS,
    help="A method to run; may be repeated.  [default: auto, ei, lrp and sensitivity]",
)
@click.option(
    "--embeddings",
    type=click.Path(exists=True, dir_okay=False),
    help="Word vectors for the networks: word2vec, GloVe or fastText .vec.",
)
@click.option(
    "--encoder",
    metavar="NAME",
    help="The sentence model's encoder: a Hugging Face name or folder.  [default: MiniLM]",
)
@task_option
@click.option(
    "--drop",
    metavar="TERM",
    multiple=True,
    help="A word, a phrase, a field such as From: or a family such as <links> that the model is "
    "not to see; may be repeated.",
)
@accept_option
@click.option("--max-tokens", type=click.IntRange(1), metavar="N", help="Read N words a text.")
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    metavar="N",
    help="Seeds the split and the training.  [default: 0]",
)
@jobs_option
@layout_options
@decimal_option
@click.option("--experiment", metavar="NAME", help="The MLflow experiment.  [default: FILE's name]")
@store_option
def run(
    file: Path,
    models: tuple[str, ...],
    explainers: tuple[str, ...],
    embeddings: str | None,
    encoder: str | None,
    task: str | None,
    drop: tuple[str, ...],
    accept: Path | None,
    max_tokens: int | None,
    seed: int,
    n_jobs: int | None,
    experiment: str | None,
    store: str | None,
    **reading: Any,
) -> None:
    """Train on the texts and labels in FILE, and report what the model decides by.

    FILE is CSV, TSV, JSON Lines, Parquet, a spreadsheet or a fastText file; or a folder with a
    folder for each class, or with files named train and test. A column "split" with train, test
    and perhaps dev is honoured, and so is --test; otherwise a fifth is held out.
    """
    from skxai._cli.data import check_lengths, divide
    from skxai._cli.held_out import read_terms
    from skxai._text import check_terms
    from skxai.datasets import read_corpus

    with short_messages():
        check_pairs(models, explainers)
        check_terms(drop, "--drop")
        name, accepted = file.resolve().name, read_terms(accept)
        columns = {role: list(reading[role]) or None for role in ("text", "label")}
        corpus = read_corpus(file, task=task, **{**reading, **columns})
        data = divide(name, corpus, task=task, seed=seed)
        check_lengths(data, min(method_info(method).max_words for method in explainers), max_tokens)
        if embeddings and not any(MODELS[model].has_word_vectors for model in models):
            say("Only the CNN and the LSTM use word vectors, so --embeddings has no effect.")
            embeddings = None
        has_encoder = any(MODELS[model].has_encoder for model in models)
        if encoder and not has_encoder:
            say("Only --model sentence has an encoder, so --encoder has no effect.")
        if max_tokens and has_encoder:
            say("The sentence model reads as much as its encoder does, whatever --max-tokens says.")

        from skxai._cli.job import TrainingJob

        job = TrainingJob(data, store, experiment or name, embeddings, max_tokens, seed, encoder)
        job.drop, job.accept, job.n_jobs = drop, accepted, n_jobs
        job.run(list(dict.fromkeys(models)), list(dict.fromkeys(explainers)))


@main.command()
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
    type=_ALL_EXPLAINERS,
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
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster at this address.")
@device_option
@classes_option
@text_option
@layout_options
@store_option
def explain(
    model: str,
    texts: tuple[str, ...],
    output: Path | None,
    explainer: str | None,
    target: str | None,
    against: str | None,
    n_jobs: int | None,
    scheduler: str | None,
    device: str | None,
    classes: str | None,
    store: str | None,
    **reading: Any,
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
    from skxai._cli.explain import Skips, TextExplainer, check_output, is_folder, open_texts, show
    from skxai._cli.large_jobs import LargeJob, make_stamp
    from skxai._cli.loading import SETTINGS, Loading, load_explainer
    from skxai._cli.saving import save

    if n_jobs is not None and scheduler is not None:
        raise click.UsageError(
            "--jobs is for this machine, and --scheduler for a cluster. Use one."
        )
    with short_messages():
        check_output(output)
        question = {"target": target, "against": against}
        options = {**reading, **question, "explainer": explainer, "classes": classes}
        settings = {name: reading.pop(name) for name in SETTINGS}
        try:
            loaded = load_explainer(model, Loading(store, device, classes), explainer, settings)
        except (ValueError, OSError):
            open_texts(texts, output, reading)  # if the two are swapped, this says so best
            raise
        job, skips = TextExplainer(loaded, **question), Skips()
        large = LargeJob(job, skips, n_jobs, scheduler)
        if output is not None and is_folder(output):
            stamp = make_stamp(model, store, texts, options)
            large.write_parts(large.shards(texts, output, reading), output, stamp)
        else:
            if scheduler is None and n_jobs in (None, 1):
                heatmaps = job.heatmaps(open_texts(texts, output, reading, job.segments), skips.add)
            else:
                heatmaps = large.heatmaps(large.shards(texts, output, reading))
            if output is None:
                show(heatmaps)
            else:
                save(heatmaps, output, is_whole=lambda: not skips.count)
        if skips.count:
            raise ValueError(
                f"{counted(skips.count, 'text')} could not be explained, as listed above."
            )


@main.command()
@click.argument("model")
@click.argument("question")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=EXISTING)
@click.option("-o", "--output", type=WRITTEN, help="A page (.html) or a .json file to write.")
@click.option("--answer", metavar="TEXT", help="An answer from elsewhere, for MODEL to read.")
@click.option(
    "--budget", type=click.IntRange(3), metavar="N", help="The most passes through the model."
)
@click.option("--template", metavar="TEXT", help="The prompt, with {sources} and {text} in it.")
@click.option(
    "--max-new-tokens",
    type=click.IntRange(1),
    metavar="N",
    help="The maximum length of the answer.  [default: 128]",
)
@encoding_option
@device_option
@click.option("--store", metavar="DIR", help="Log the result to the MLflow store in this folder.")
def cite(
    model: str,
    question: str,
    sources: tuple[Path, ...],
    output: Path | None,
    answer: str | None,
    budget: int | None,
    encoding: str | None,
    device: str | None,
    store: str | None,
    **settings: Any,
) -> None:
    """Answer a QUESTION from text files, and show the sentences that each claim came from.

    MODEL is a language model's folder or name on the Hugging Face Hub (owner/model), or a saved
    GenerativeTextModel. Each SOURCE is a text file, or a folder of them.
    """
    import skxai
    from skxai._cli import citing
    from skxai._cli.loading import Loading, load_generator
    from skxai._cli.output import working

    with short_messages():
        files = citing.list_files(sources)
        citing.check_output(output, files)
        texts = citing.read_sources(files, encoding)
        loaded = load_generator(model, Loading(store, device, None), settings)
        with working():
            cited = skxai.cite(loaded, question, texts, answer=answer, budget=budget or "auto")
        citing.deliver(cited, output, store)


@main.command()
@store_option
@click.option(
    "--port", type=click.IntRange(1, 65535), metavar="N", help="[default: a free one from 5000]"
)
def ui(store: str | None, port: int | None) -> None:
    """Start the MLflow UI on this computer, and print a link to the runs."""
    from skxai._cli.ui import serve

    with short_messages():
        serve(store, port)


@main.command("try")
@click.argument("model")
@click.option(
    "--port", type=click.IntRange(1, 65535), metavar="N", help="[default: a free one from 8000]"
)
@device_option
@classes_option
@store_option
def try_model(
    model: str, port: int | None, device: str | None, classes: str | None, store: str | None
) -> None:
    """Serve a page on which to type a text, and watch MODEL's prediction and heatmap follow.

    MODEL is as for explain. Only this computer can open the page.
    """
    from skxai._cli.loading import Loading, load_model
    from skxai._cli.trying import serve

    with short_messages():
        serve(load_model(model, Loading(store, device, classes)), model, port)


for audit_command in AUDIT_COMMANDS:
    main.add_command(audit_command)
