"""Reading a labelled corpus."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import Bunch

from skxai._messages import Message, Option, naming_errors
from skxai._utils import check_choice, counted
from skxai.datasets._readers.formats import find_parts, find_split_tables, partition_keys
from skxai.datasets._readers.labels import make_target
from skxai.datasets._readers.records import Columns, Record, read_records
from skxai.datasets._readers.sheet import Layout
from skxai.datasets._readers.table import column_names


class _CorpusFile(NamedTuple):
    """One of the files of a corpus."""

    path: Path
    name: str  # in messages and sources
    split: str | None


def read_corpus(
    path: str | os.PathLike[str],
    *,
    text: str | int | Sequence[str | int] | None = None,
    label: str | int | Sequence[str | int] | None = None,
    task: str | None = None,
    test: str | os.PathLike[str] | None = None,
    quote: str | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Bunch:
    r"""Read texts and labels from a table, or from a folder of classes or of splits.

    Texts are returned unchanged. Whatever is guessed, merged or left out is reported in a
    ``UserWarning``; where a file could be read in two ways, the error names the option to set.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, JSON, JSON Lines, Parquet, xlsx or fastText file, with ``.gz`` if it is gzipped.
        Or a folder: of Parquet parts, laid out as ``label/file`` or ``split/label/file``, or with
        tables named train, test and perhaps dev. The exports of Label Studio, Prodigy, spaCy and
        chat fine-tuning are recognised by their keys.
    text : str, int, list of them or None, default=None
        A column's name, in any letter case, or its number from 1. In nested records it may be a
        JMESPath, such as ``"data.text"``. None looks for a usual name such as "text", and then for
        the one column that fits. Several columns make documents of several segments.
    label : str, int, list of them or None, default=None
        The column of labels, given likewise. Several columns hold 0 or 1, and their names are
        the labels.
    task : {"classification", "regression", "multilabel"} or None, default=None
        What the labels are. With "multilabel", a cell holds a list such as ``3,12``, ``a;b``,
        ``a|b`` or ``['a', 'b']``, and an empty cell is a document with no label. None infers it
        from the labels.
    test : str, path or None, default=None
        A second file with the same columns, which holds the test rows.
    quote : str or None, default=None
        The character around cells that hold the separator, or "none". None detects it.
    header : bool or None, default=None
        Whether a row of names comes before the data. None infers it from the first rows.
    separator : str or None, default=None
        The character between cells. None detects it.
    decimal : {".", ","} or None, default=None
        The decimal mark of numeric labels. It is needed only if all could be read both ways.
    encoding : str or None, default=None
        The name of the file's encoding. None detects it, and reports any other than UTF.

    Returns
    -------
    Bunch
        ``data`` : list of str, or DataFrame of shape (n_documents, n_text_columns)
            The texts. Two or more text columns give a DataFrame.
        ``target`` : ndarray of shape (n_documents,), or list of lists
            The labels: numbers if all are, otherwise strings. Only a multi-label target is a
            list, with the labels of each document.
        ``split`` : ndarray of shape (n_documents,), or None
            "train", "test" or "dev", according to the row's file, or else the value of its column
            "split" in lower case.
        ``source`` : list of str, of length n_documents
            Each document's file and line, such as ``"reviews.csv:12"``.

    Examples
    --------
    >>> from pathlib import Path
    >>> from skxai.datasets import read_corpus
    >>> _ = Path("reviews.csv").write_text("Review;Rating\nSlow, but fine;6,5\nNA;2\n")
    >>> corpus = read_corpus("reviews.csv")
    >>> corpus.data, corpus.target
    (['Slow, but fine', 'NA'], array([6.5, 2. ]))
    >>> _ = Path("tickets.csv").write_text("text,label\nLate and broken,delivery|quality\nHi,\n")
    >>> read_corpus("tickets.csv", task="multilabel").target
    [['delivery', 'quality'], []]
    """
    check_choice("task", task, [None, "classification", "regression", "multilabel"])
    check_choice("header", header, [None, True, False])
    check_choice("decimal", decimal, [None, ".", ","])
    layout = Layout(header=header, separator=separator, quote=quote, encoding=encoding)
    columns = Columns(column_names(text), column_names(label))
    main = Path(path).expanduser()
    notes: dict[str, list[str]] = {main.name: []}

    with naming_errors(main.name):
        parts = _list_parts(main, test, notes[main.name])
    records = []
    for part in parts:
        part_notes = notes.setdefault(part.name, [])
        part_layout = replace(layout, partition_keys=partition_keys(Path(part.name)))
        with naming_errors(part.name):
            found, new_records = read_records(
                part.path, part.name, columns, task, part_layout, part_notes
            )
        if part is parts[0]:
            columns = found  # the other files must have the same columns
        records += [_assign_split(record, part.split) for record in new_records]
    with naming_errors(main.name):
        corpus = _assemble(main.name, records, columns, task, decimal, notes[main.name])

    for name, file_notes in notes.items():
        for note in dict.fromkeys(file_notes):
            warnings.warn(Message(f"{name}: ", note), stacklevel=2)
    return corpus


def _list_parts(
    main: Path, test: str | os.PathLike[str] | None, notes: list[str]
) -> list[_CorpusFile]:
    tables = find_split_tables(main, notes) if main.is_dir() else {}
    splits: dict[Path, str | None] = {**tables}
    if main.is_dir() and not tables:
        splits = dict.fromkeys(find_parts(main, notes), None if test is None else "train")
    parts = [_CorpusFile(main / path, path.as_posix(), split) for path, split in splits.items()]
    if test is None:
        return parts or [_CorpusFile(main, main.name, None)]

    if "test" in tables.values():
        raise ValueError(
            Message("The folder has its own test rows, so leave out ", Option("test"), ".")
        )
    test_path = Path(test).expanduser()
    if test_path.resolve() == main.resolve():
        raise ValueError(Message("The training file is given again in ", Option("test"), "."))
    test_name = test_path.name
    if test_name == main.name:
        test_name = f"{test_path.resolve().parent.name}/{test_name}"
    training_parts = parts or [_CorpusFile(main, main.name, "train")]
    test_parts = [
        _CorpusFile(test_path / path, f"{test_name}/{path.as_posix()}", "test")
        for path in (find_parts(test_path, notes) if test_path.is_dir() else ())
    ]
    return training_parts + (test_parts or [_CorpusFile(test_path, test_name, "test")])


def _assign_split(record: Record, file_split: str | None) -> Record:
    # The training file may set rows aside in a column of its own.
    if file_split is None or (file_split == "train" and record.split):
        return record
    return record._replace(split=file_split)


def _assemble(
    main_name: str,
    records: list[Record],
    columns: Columns,
    task: str | None,
    decimal: str | None,
    notes: list[str],
) -> Bunch:
    """Read the labels of all files together, so that they are spelled and typed alike."""
    places = [_describe_place(record.source, main_name) for record in records]
    label_rows = [record.label_cells for record in records]
    is_labelled, target = make_target(columns.labels, label_rows, places, task, decimal, notes)
    if not is_labelled.any() or (isinstance(target, list) and not any(target)):
        raise ValueError(f"The label column {columns.labels[0]!r} is empty.")
    if not is_labelled.all():
        first = places[is_labelled.argmin()]
        notes.append(
            f"Left out {counted((~is_labelled).sum(), 'row')} with no label, the first in {first}."
        )
    records = list(compress(records, is_labelled))

    if n_empty := sum(not "".join(record.texts).strip() for record in records):
        notes.append(f"Kept {counted(n_empty, 'row')} whose text is empty.")
    has_split = records[0].split is not None
    return Bunch(
        data=_documents(records, columns.texts),
        target=target,
        split=np.array([record.split for record in records]) if has_split else None,
        source=[record.source for record in records],
    )


def _describe_place(source: str, main_name: str) -> str:
    """Shorten a source for a message that starts with the main file's name."""
    name, _, line = source.rpartition(":")
    return f"line {line}" if name == main_name else source


def _documents(records: list[Record], names: list[str]) -> Any:
    if len(names) == 1:
        return [record.texts[0] for record in records]
    import pandas as pd

    return pd.DataFrame([record.texts for record in records], columns=names, dtype=object)
