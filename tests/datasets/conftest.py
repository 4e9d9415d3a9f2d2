import warnings
from pathlib import Path

import pytest

from skxai.datasets import read_corpus


@pytest.fixture
def samples():
    """Return the folder of small files with invented content."""
    return Path(__file__).parent / "files"


@pytest.fixture
def write(tmp_path):
    def write_file(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write_file


@pytest.fixture
def read(write):
    """Read a path, or a file with the given content. The warnings are joined in `notes`."""

    def write_and_read(content, name="data.csv", **options):
        path = content if isinstance(content, Path) else write(content, name)
        with warnings.catch_warnings(record=True, action="always") as notes:
            corpus = read_corpus(path, **options)
        corpus.notes = " ".join(str(note.message) for note in notes)
        return corpus

    return write_and_read
