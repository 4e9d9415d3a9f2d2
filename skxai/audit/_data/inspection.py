"""`inspect_data`, and its result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.base import clone

from skxai._saved import Versioned, public
from skxai._text import Names, join_segments
from skxai._utils import Array, deduplicate, draw_seed
from skxai.audit._data.arguments import (
    Labels,
    read_documents,
    read_labels,
    read_probabilities,
    refuse_ids,
)
from skxai.audit._data.duplicates import Agreement, duplicates_table, overlap_table
from skxai.audit._data.giveaways import find_giveaways
from skxai.audit._data.labels import judge_labels, label_table
from skxai.audit._data.page import render_inspection
from skxai.audit._repeats import Overlap, Repeats, find_overlap
from skxai.display._internal import Page

if TYPE_CHECKING:
    import pandas as pd

_KINDS = {"classification": "classes", "multilabel": "sets of labels", "regression": "numbers"}


@public("skxai.audit")
@dataclass(frozen=True, eq=False, repr=False)
class DataInspection(Versioned, Page):
    """What :func:`inspect_data` returns. It shows in a notebook. A ``row`` is a position in `X`.

    Attributes
    ----------
    summary : str
        The findings, and what was not tested, with a line for each table.
    labels : DataFrame of shape (n_documents, 8)
        Every ``row`` with its ``label`` and ``text``, the likeliest mistake first. ``score`` is
        higher where a label is likelier wrong, and ``suspect`` marks the clear cases. ``words``
        speak for the ``suggested`` label. In the first 2,000 rows, ``neighbours`` lists up to three
        similar rows whose labels disagree. Without `y`, the table is empty.
    duplicates : DataFrame of shape (n_repeated, 6)
        Each ``row`` that has a duplicate, with its ``group``, ``label`` and ``text``. A group is
        ``conflicting`` if its labels differ, and ``exact`` if its texts differ only in case,
        punctuation and spaces.
    overlap : DataFrame of shape (n_seen, 8)
        Each ``test_row`` that repeats a training ``row``, with the labels and texts of both.
    traits : DataFrame of shape (n_traits, 9)
        The words and other traits that go with one class, the ``target``, named in ``text`` as by
        :func:`find_shortcuts`. ``share_inside`` of that class's texts have the trait, and
        ``share_outside`` of the others. A ``suspect`` is a trait that is not part of the texts'
        content, such as a signature.

    Examples
    --------
    >>> from skxai.audit import inspect_data
    >>> found = inspect_data(["Great film!", "Too long.", "great film"])
    >>> found.duplicates["row"].tolist()
    [0, 2]
    """

    summary: str
    labels: "pd.DataFrame"
    duplicates: "pd.DataFrame"
    overlap: "pd.DataFrame"
    traits: "pd.DataFrame"
    _html: str = ""

    _frame_title = "skxai data"

    def __repr__(self) -> str:
        return f"<DataInspection: {self.summary}>"


def inspect_data(
    X: Any,
    y: Any = None,
    *,
    X_test: Any = None,
    y_test: Any = None,
    encoder: Any = None,
    probabilities: Any = None,
    task: str = "auto",
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> DataInspection:
    """Find repeated rows, wrong labels and traits that give a class away. It needs no model.

    A label is judged by small models that have seen neither its row nor a duplicate of it.

    Parameters
    ----------
    X : iterable of str, of length n_documents
        Raw texts, tuples of texts, or a DataFrame whose columns are all text.
    y : array-like of length n_documents, or None, default=None
        A class, a list of labels or a number for each document. Some may be missing.
    X_test : iterable of str, or None, default=None
        The test documents. Those that repeat one of `X` are listed.
    y_test : array-like or None, default=None
        Their labels, which are compared with those of the rows that they repeat.
    encoder : str, path, SentenceTransformer, SentenceEncoder or None, default=None
        A sentence encoder, such as ``"sentence-transformers/all-MiniLM-L6-v2"``, with which more
        wrong labels are found. None uses only the words, and downloads nothing.
    probabilities : array-like of shape (n_documents, n_classes), or None, default=None
        Your own out-of-fold probabilities, which then rank the labels. The columns are the classes
        in sorted order, or are named. For numbers, give the out-of-fold predictions. Each row's
        must come from a model that was not trained on it: ``cross_val_predict`` does not retrain
        skxai's wrappers, and so does not give those.
    task : {"auto", "classification", "regression", "multilabel"}, default="auto"
        What the labels are. ``"auto"`` treats floats as a regression target, and whole numbers as
        classes unless most of them are rare.
    random_state : int, RandomState instance or None, default=0
        Seeds the folds, and the sample of 10,000 rows in which traits are sought.
    n_jobs : int or None, default=None
        The number of joblib workers that fit the folds' models. The result does not depend on it.

    Returns
    -------
    DataInspection

    Examples
    --------
    >>> from skxai.audit import inspect_data
    >>> X = [f"{word} film, part {n}" for n in range(30) for word in ("fine", "dull")]
    >>> y = ["good", "bad"] * 30
    >>> y[8] = "bad"
    >>> inspect_data(X, y).labels.loc[0, ["row", "label", "suggested", "text"]].tolist()
    [np.int64(8), 'bad', 'good', 'fine film, part 4']
    """
    import pandas as pd

    if y is None and (probabilities is not None or encoder is not None):
        raise ValueError("encoder and probabilities serve to judge the labels, so they need y.")
    if X_test is None and y_test is not None:
        raise ValueError("y_test needs X_test.")
    seed, (documents, names) = draw_seed(random_state), read_documents(X, "X")
    labels = None if y is None else read_labels(y, len(documents), task)
    test, test_labels = _read_test(X_test, y_test, labels, names)
    given = None
    if labels is not None:
        refuse_ids(labels)
        if probabilities is not None:
            given = read_probabilities(probabilities, labels, len(documents))

    texts, repeats = list(map(join_segments, documents)), Repeats(documents)
    by_row = labels.of_all_rows(len(texts)) if labels else [None] * len(texts)
    agreement = Agreement(labels)
    duplicates, of_duplicates = duplicates_table(repeats, texts, by_row, agreement)
    seen = find_overlap(test, documents) if test else Overlap(*np.zeros((3, 0), int))
    overlap = overlap_table(seen, (test, documents), (test_labels, by_row), agreement)
    of_overlap = seen.describe(len(test)) if test else "No test set was given."
    traits, of_traits = find_giveaways(documents, names, labels, seed)
    ranked, of_labels = label_table(None, texts, pd.DataFrame()), "No labels were given."
    if labels is not None:
        vectors = _encode(encoder, [texts[row] for row in labels.rows])
        ranked, of_labels = judge_labels(
            labels, texts, repeats.groups, vectors, given, seed, n_jobs
        )
        n_missing = len(texts) - len(labels.rows)
        of_labels += f" The labels were read as {_KINDS[labels.task.name]}"
        of_labels += f", and {n_missing:,} are missing." if n_missing else "."
    summary = "\n".join(filter(None, [of_labels, of_duplicates, of_overlap, of_traits]))
    return with_data_page(DataInspection(summary, ranked, duplicates, overlap, traits))


def with_data_page(
    found: DataInspection,
    subject: str = "",
    sources: Sequence[str] | None = None,
    test_sources: Sequence[str] | None = None,
) -> DataInspection:
    """Add the page, on which rows are named by their places in the user's files."""
    name = sources.__getitem__ if sources else "row {}".format
    test_name = test_sources.__getitem__ if test_sources else "test row {}".format
    page = render_inspection(found, subject, name, test_name)
    return replace(found, _html=page)


def _read_test(X: Any, y: Any, like: Labels | None, names: Names) -> tuple[list[Any], list[Any]]:
    if X is None:
        return [], []
    documents, own_names = read_documents(X, "X_test")
    if own_names != names and {*own_names} == {*names}:
        documents = [tuple(parts[own_names.index(name)] for name in names) for parts in documents]
    if len(documents[0]) != max(len(names), 1):
        raise ValueError("The documents of X and X_test must have the same segments.")
    if y is None:
        return documents, [None] * len(documents)
    try:
        labels = read_labels(y, len(documents), like.task.name if like else "auto")
    except ValueError as error:
        error.add_note("Here y is the argument y_test.")
        raise
    return documents, labels.of_all_rows(len(documents))


def _encode(encoder: Any, texts: list[str]) -> Array | None:
    if encoder is None:
        return None
    from skxai.models import SentenceEncoder

    own = clone(encoder) if isinstance(encoder, SentenceEncoder) else SentenceEncoder(encoder)
    distinct, places = deduplicate(texts)
    return own.transform(distinct)[places]
