"""What several commands do with what they read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from skxai._cli.output import say
from skxai._text import Names
from skxai._utils import Array
from skxai.datasets._internal import read_texts

# The options of `read_texts` and of `read_corpus`.
TEXT_OPTIONS = "text", "header", "separator", "quote", "encoding"
CORPUS_OPTIONS = *TEXT_OPTIONS, "label", "decimal"
_MAX_NUMERIC_CLASSES = 10


def with_columns(reading: dict[str, Any], segments: Names) -> dict[str, Any]:
    """Read the columns that the model names, unless the user has named some."""
    named = [name for name in segments if isinstance(name, str)]
    return {**reading, "text": reading["text"] or named}


def as_X(documents: Any, segments: Names) -> Any:
    """Put documents in the form that a model reads, with its own names for their segments."""
    import pandas as pd

    if not segments and isinstance(documents, Sequence) and isinstance(documents[0], str):
        return list(documents)
    table = pd.DataFrame(documents, dtype=object)
    if table.shape[1] == len(segments) and {*table} != {*segments}:
        table.columns = list(segments)
    return table


def judge_task(y: Array) -> str:
    """Tell whether single labels are classes or amounts, and say so if they are numbers."""
    if y.dtype.kind not in "if":
        return "classification"
    n_values = len(np.unique(y))
    is_few = y.dtype.kind == "i" and n_values <= _MAX_NUMERIC_CLASSES
    task = "classification" if is_few else "regression"
    say(f"The labels are {n_values:,} different numbers, so this is {task}; --task changes that.")
    return task


def read_terms(path: Path | None) -> list[str]:
    """Read a term from each line, or the column "text" of a table. "# " starts a comment line."""
    if path is None or not path.read_bytes().strip():
        return []
    is_table = path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".jsonl", ".parquet")
    lines = (
        str(text).strip() for _, text in read_texts(path, separator=None if is_table else "none")
    )
    return [line for line in lines if line and not line.startswith("# ")]
