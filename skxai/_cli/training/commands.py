"""The options of `demo` and `run`. MLflow is imported only once the input has been read."""

from pathlib import Path
from typing import Any

import click

from skxai._cli import options
from skxai._cli.catalogue import (
    DEFAULT_EXPLAINERS,
    DEMO_MODELS,
    MODELS,
    check_pairs,
    method_info,
)
from skxai._cli.errors import short_messages
from skxai._cli.output import say
from skxai._cli.reading import read_terms
from skxai._cli.training.splits import check_lengths, divide
from skxai._text import check_terms
from skxai.datasets import make_reviews, read_corpus

_DEMO_REVIEWS, _DEMO_TEST_REVIEWS = 1600, 100
# Generated reviews have few different words, so small networks learn them.
_DEMO_SIZES = {"cnn": {"n_filters": 200}, "lstm": {"hidden_size": 32}}


@click.command()
@options.store_option
def demo(store: str | None) -> None:
    """Do the same as run, on generated film reviews."""
    from skxai._cli.training.job import TrainingJob

    with short_messages():
        corpus = make_reviews(_DEMO_REVIEWS, random_state=0)
        n_others = _DEMO_REVIEWS - _DEMO_TEST_REVIEWS
        corpus["split"] = ["train"] * n_others + ["test"] * _DEMO_TEST_REVIEWS
        data = divide("generated reviews", corpus, task="classification", seed=0)
        job = TrainingJob(data, store, experiment="demo (generated reviews)", sizes=_DEMO_SIZES)
        job.run(DEMO_MODELS, DEFAULT_EXPLAINERS)


@click.command()
@click.argument("file", type=options.EXISTING)
@options.text_option
@options.label_option
@click.option(
    "--test",
    type=options.EXISTING,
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
    type=options.METHOD,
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
@options.task_option
@click.option(
    "--drop",
    metavar="TERM",
    multiple=True,
    help="A word, a phrase, a field such as From: or a family such as <links> that the model is "
    "not to see; may be repeated.",
)
@options.accept_option
@click.option(
    "--max-tokens",
    type=click.IntRange(1),
    metavar="N",
    help="Read only the first N words of each text.",
)
@options.seed_option("the split and the training")
@options.jobs_option
@options.layout_options
@options.decimal_option
@options.experiment_option
@options.store_option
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
    with short_messages():
        check_pairs(models, explainers)
        check_terms(drop, "--drop")
        name, accepted = file.resolve().name, read_terms(accept)
        corpus = read_corpus(file, task=task, **reading)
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

        from skxai._cli.training.job import TrainingJob

        job = TrainingJob(data, store, experiment or name, embeddings, max_tokens, seed, encoder)
        job.drop, job.accept, job.n_jobs = drop, accepted, n_jobs
        job.run(list(dict.fromkeys(models)), list(dict.fromkeys(explainers)))
