"""The stamp by which a job knows its own parts from those of another model or input."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skxai._cli.explaining.texts import find_file
from skxai._cli.loading import is_hugging_face
from skxai._version import __version__
from skxai.datasets._internal import files_in

Stamp = dict[str, str]  # the keys are words for a message


def make_stamp(
    model: str, store: str | None, texts: Sequence[str], options: dict[str, Any]
) -> Stamp:
    """Identify a job by content, so that its files may be moved but not changed."""
    path = find_file(texts, None)
    return {
        "model": _identify_model(model, store),
        "input": _digest_of_text(json.dumps(texts)) if path is None else _digest(path),
        "choice of options": json.dumps(options, sort_keys=True),
        "version of skxai": __version__,
    }


def _identify_model(name: str, store: str | None) -> str:
    """Use what is saved, since the pickle of one network differs from process to process."""
    if Path(name).exists():
        return _digest(Path(name))
    if is_hugging_face(Path(name)):
        from huggingface_hub import try_to_load_from_cache

        files = (
            try_to_load_from_cache(name, one) for one in ("config.json", "adapter_config.json")
        )
        revisions = [Path(file).parent.name for file in files if isinstance(file, str)]
        return "@".join([name, *revisions[:1]])
    from skxai.tracking._internal import identify_model

    return identify_model(name, store)


def _digest(path: Path) -> str:
    if path.is_dir():
        # Loading a model can leave compiled files, and a finished writer leaves _SUCCESS.
        files = [file for file in files_in(path) if not any(map(_is_by_product, file.parts))]
        return _digest_of_text(json.dumps({one.as_posix(): _digest(path / one) for one in files}))
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_by_product(name: str) -> bool:
    return name in ("__pycache__", "_SUCCESS")


def _digest_of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
