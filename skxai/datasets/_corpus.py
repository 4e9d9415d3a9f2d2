"""Reading a labelled corpus."""

import os
import warnings
from itertools import compress
from pathlib import Path

import numpy as np
from sklearn.utils import Bunch

from skxai._utils import check_choice
from skxai.datasets._files import read_sheet
from skxai.datasets._labels import is_blank, parse_labels
from skxai.datasets._table import Table, as_text

_SPLIT_NAMES = {
    "training": "train",
    "testing": "test",
    **dict.fromkeys(["development", "val", "valid", "validation"], "dev"),
}


def read_corpus(
    path: str | os.PathLike[str],
    *,
    text: str | int | None = None,
    label: str | int | None = None,
    header: bool | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Bunch:
    r"""Read texts and labels from a table, or from a folder for each class.

    Texts come back letter for letter. Whatever is guessed, merged or left out is reported in a
    ``UserWarning``; where a file could be read in two ways, the error names the option to set.

    Parameters
    ----------
    path : str or path
        A CSV, TSV, JSON Lines, Parquet or xlsx file, with ``.gz`` if it is gzipped. Or a folder
        laid out as ``label/file`` or ``split/label/file``.
    text, label : str, int or None, default=None
        A column's name, in any letter case, or its number from 1. None looks for a usual name
        such as "text" or "label", and then for the one column that fits.
    header : bool or None, default=None
        Whether a row of names comes before the data. None judges by the first rows.
    separator : str or None, default=None
        The character between cells. None finds it.
    decimal : {".", ","} or None, default=None
        The decimal mark of numeric labels. It is needed only if all could be read both ways.
    encoding : str or None, default=None
        Needed only for an encoding other than UTF-8, UTF-16 and Windows-1252.

    Returns
    -------
    Bunch
        ``data`` : list of str, of length n_documents
            The texts.
        ``target`` : ndarray of shape (n_documents,)
            The labels: numbers if all are, otherwise strings.
        ``split`` : ndarray of shape (n_documents,), or None
            The column "split" in lower case, with "dev" for a validation set.

    Examples
    --------
    >>> from pathlib import Path
    >>> from skxai.datasets import read_corpus
    >>> _ = Path("reviews.csv").write_text("Review;Rating\nSlow, but fine;6,5\nNA;2\n")
    >>> corpus = read_corpus("reviews.csv")
    >>> corpus.data, corpus.target
    (['Slow, but fine', 'NA'], array([6.5, 2. ]))
    """
    check_choice("header", header, [None, True, False])
    check_choice("decimal", decimal, [None, ".", ","])
    file = Path(path).expanduser()
    notes: list[str] = []
    names = [None if name is None else str(name) for name in (text, label)]
    try:
        sheet = read_sheet(file, encoding, separator, notes)
        table = Table(sheet, [name for name in names if name], header, notes)
        corpus = _extract(table, names[0], names[1], decimal)
    except ValueError as error:
        raise ValueError(f"{file.name}: {error}") from error
    for note in notes:
        warnings.warn(f"{file.name}: {note}", stacklevel=2)
    return corpus


def _extract(table: Table, text: str | None, label: str | None, decimal: str | None) -> Bunch:
    text_column, label_column = table.find("text", text), table.find("label", label)
    split_column = table.find("split", None)
    if text_column is None:
        text_column = table.guess_text([label_column, split_column])
    if label_column is None:
        label_column = table.guess_label([text_column, split_column])
    if text_column == label_column:
        raise ValueError("The options text and label lead to the same column.")

    table.drop_total(text_column)
    lines = [line for line, _ in table.rows]
    keep, target = parse_labels(table.column(label_column), lines, decimal, table.notes)
    if not keep.any():
        raise ValueError(f"The label column {table.names[label_column]!r} is empty.")
    if not keep.all():
        table.notes.append(
            f"Left out {(~keep).sum()} row(s) with no label, the first in line "
            f"{lines[keep.argmin()]}."
        )

    texts = list(compress(map(as_text, table.column(text_column), lines), keep))
    if n_empty := sum(not text.strip() for text in texts):
        table.notes.append(f"Kept {n_empty:,} row(s) whose text is empty.")
    split = None
    if split_column is not None:
        cells = compress(table.column(split_column), keep)
        spelled = ["" if is_blank(cell) else str(cell).strip().lower() for cell in cells]
        split = np.array([_SPLIT_NAMES.get(name, name) for name in spelled])
    return Bunch(data=texts, target=target, split=split)
