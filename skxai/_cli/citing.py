"""The command `cite`: reading its sources, and delivering its result."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from rich import get_console

from skxai._citations import MEANING, CitedAnswer, as_text
from skxai._cli.output import say
from skxai._utils import check_writable, replacing
from skxai.datasets._internal import files_in, read_document


def list_files(sources: Sequence[Path]) -> list[Path]:
    """Replace each folder by the files in it."""
    files = []
    for source in sources:
        inside = [source / path for path in files_in(source)] if source.is_dir() else [source]
        if not inside:
            raise ValueError(f"The folder {source} holds no files.")
        files += inside
    return list(dict.fromkeys(files))


def read_sources(files: Sequence[Path], encoding: str | None) -> dict[str, str]:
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


def check_output(output: Path | None, files: Sequence[Path]) -> None:
    """Refuse at once what could not be written."""
    if output is None:
        return
    if output.suffix.lower() not in (".html", ".htm", ".json"):
        raise ValueError("The output's name must end in .html or .json.")
    if check_writable(output).exists() and any(map(output.samefile, files)):
        raise ValueError(f"The output would replace the source {output}. Choose another name.")


def deliver(cited: CitedAnswer, output: Path | None, store: str | None) -> None:
    """Print the result, write it to a file, and log it."""
    get_console().print(as_text(cited), soft_wrap=True)
    say(f"\n{MEANING}", "dim")
    if output is not None:
        if output.suffix.lower() == ".json":
            with replacing(output) as draft:
                draft.write_text(json.dumps(asdict(cited), indent=2) + "\n", "ascii")
        else:
            cited.save(output)
        say(f"Wrote {output}.")
    if store is not None:
        from skxai import tracking
        from skxai.tracking._internal import log_citations

        tracking.use_store(store, experiment="citations")
        say(f"Logged to {store} as the run {log_citations(cited, asdict(cited))}.")
