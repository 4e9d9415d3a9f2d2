"""The command `cite`: reading its sources, and delivering its result."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from rich import get_console

import skxai
from skxai._citations import MEANING, CitedAnswer, as_text
from skxai._cli import options
from skxai._cli.errors import short_messages
from skxai._cli.loading import Loading, load_generator
from skxai._cli.output import say, working
from skxai._cli.writing import check_outputs, write_json
from skxai.datasets._internal import files_in, read_document


@click.command()
@click.argument("model")
@click.argument("question")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=options.EXISTING)
@click.option(
    "-o", "--output", type=options.WRITTEN, help="A page (.html) or a .json file to write."
)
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
@options.encoding_option
@options.device_option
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
    with short_messages():
        files = _list_files(sources)
        check_outputs(output, None, files)
        texts = _read_sources(files, encoding)
        loaded = load_generator(model, Loading(store, device, None), settings)
        with working():
            cited = skxai.cite(loaded, question, texts, answer=answer, budget=budget or "auto")
        _deliver(cited, output, store)


def _list_files(sources: Sequence[Path]) -> list[Path]:
    """Replace each folder by the files in it."""
    files = []
    for source in sources:
        inside = [source / path for path in files_in(source)] if source.is_dir() else [source]
        if not inside:
            raise ValueError(f"The folder {source} holds no files.")
        files += inside
    return list(dict.fromkeys(files))


def _read_sources(files: Sequence[Path], encoding: str | None) -> dict[str, str]:
    """Return each file's text under its path."""
    sources = {}
    for path in files:
        notes: list[str] = []
        text = read_document(Path(), path, encoding, notes)
        # The model would read another prompt for a file that was saved on Windows.
        sources[str(path)] = "\n".join(text.splitlines()).strip()
        if not sources[str(path)]:
            notes.append("The file is empty.")
        for note in notes:
            warnings.warn(f"{path}: {note}", stacklevel=2)
    return sources


def _deliver(cited: CitedAnswer, output: Path | None, store: str | None) -> None:
    """Print the result, write it to a file, and log it."""
    get_console().print(as_text(cited), soft_wrap=True)
    say(f"\n{MEANING}", "dim")
    if output is not None:
        if output.suffix.lower() == ".json":
            write_json(asdict(cited), output)
        else:
            cited.save(output)
        say(f"Wrote {output}.")
    if store is not None:
        from skxai import tracking
        from skxai.tracking._internal import log_citations

        tracking.use_store(store, experiment="citations")
        say(f"Logged to {store} as the run {log_citations(cited, asdict(cited))}.")
