"""The groups of texts on which a model is worse than elsewhere."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import stats

from skxai._adapters import Inputs
from skxai._tasks import Task
from skxai._text import as_pandas
from skxai._utils import Array, counted, draw_seed, rereadable, shorten
from skxai.audit._arguments import checked_model, checked_truth
from skxai.audit._budget import read_budget, sample_rows
from skxai.audit._probe import Probe
from skxai.audit._statistics import chance_of_as_many, mean_of
from skxai.audit._thresholds import FALSE_DISCOVERY, FEWEST_HOLDERS, FEWEST_TEXTS, LARGE_ERROR
from skxai.audit._traits import TraitTable, distinct

if TYPE_CHECKING:
    import pandas as pd

MOST_DOCUMENTS, MOST_CHARACTERS = 50_000, 20_000_000
_N_PHRASES, _N_SLICES = 1000, 10
_MOST_VALUES = 10  # a column with more different numbers is cut at its deciles
_COLUMNS = "text kind segment condition n_documents inside outside low high rows".split()


class Slice(NamedTuple):
    """Some documents, and what they have in common."""

    text: str
    kind: str
    segment: Any
    condition: str  # completes "texts with"
    is_inside: Array


def find_slices(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    columns: Any = None,
    budget: int | str = "auto",
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> "pd.DataFrame":
    """Find the groups of texts on which a model is worse than elsewhere.

    A slice is named by a word or phrase, by another trait such as the length, or by a column's
    value. Among thousands of those, some hold many mistakes by chance. The test and the intervals
    allow for that, so a model whose mistakes are random gets a slice in at most one search of
    fifty.

    Parameters
    ----------
    estimator : estimator
        The fitted model, from raw text to prediction.
    X : iterable of str, of length n_documents
        Raw texts, tuples of texts, or the DataFrame that the model reads, whose other columns are
        searched too. Use texts that the model was not trained on.
    y : array-like of length n_documents
        The true labels or values. Rows without one are left out.
    columns : DataFrame of shape (n_documents, n_columns), mapping or None, default=None
        Metadata of each document, such as its source or language.
    budget : "auto" or int, default="auto"
        The maximum number of documents that the model evaluates. ``"auto"`` is 50,000.
    n_jobs : int or None, default=None
        The number of joblib workers that run the model. It does not change the result.
    random_state : int, RandomState instance or None, default=0
        Seeds the sample, if there are more documents than the budget allows.

    Returns
    -------
    DataFrame of shape (n_slices, 10)
        Up to ten slices, first the one that is most surely bad. ``attrs["summary"]`` gives the
        result in words.

        - ``text``, ``kind`` and ``segment`` name the trait as :func:`find_shortcuts` does. A slice
          of the kind ``"column"`` is named as in ``source = app``.
        - ``condition`` says in words what its texts have.
        - ``n_documents`` counts its texts, in which a repeated one counts once.
        - ``inside`` and ``outside`` are the accuracy, or a regressor's mean absolute error.
        - ``low`` and ``high`` are the ends of the interval of ``inside``.
        - ``rows`` lists its positions in `X`.

    Examples
    --------
    >>> from skxai.audit import find_slices
    >>> from skxai.datasets import make_reviews
    >>> from skxai.models import make_svm
    >>> reviews = make_reviews(3000, random_state=0)  # generated
    >>> svm = make_svm().fit(reviews.data[600:], reviews.target[600:])
    >>> X, y = reviews.data[:600], reviews.target[:600].copy()
    >>> for row in range(60):  # these writers mean the opposite
    ...     X[row] += " Just kidding."
    ...     y[row] = "negative" if y[row] == "positive" else "positive"
    >>> find_slices(svm, X, y)[["text", "n_documents"]].head(1)
               text  n_documents
    0  Just kidding           60
    """
    if y is None:
        raise ValueError("find_slices needs the true labels y. Without labels, use find_drift.")
    n_wanted = read_budget(budget) or MOST_DOCUMENTS
    adapter, inputs = checked_model(estimator, rereadable(X))
    truth, _ = checked_truth(adapter, rereadable(y), len(inputs))
    assert truth is not None
    rows = np.flatnonzero(truth.is_known)
    rows = rows[sample_rows(inputs[rows].sizes, n_wanted, MOST_CHARACTERS, draw_seed(random_state))]
    known = other_columns(inputs, columns)
    decisions = Probe(adapter, inputs[rows], n_jobs=n_jobs).whole.decisions
    merits = adapter.task.merits(truth.decisions[rows], decisions)
    return slices_table(adapter.task, inputs, rows, merits, known)


def other_columns(inputs: Inputs, given: Any = None) -> "pd.DataFrame":
    """Join the columns of `X` that are no texts with those that the user gave."""
    import pandas as pd

    own = inputs.other_columns()
    if given is None:
        return own
    given = pd.DataFrame(as_pandas(given)).reset_index(drop=True)
    if len(given) != len(inputs):
        raise ValueError(f"columns must hold one row for each of the {len(inputs):,} documents.")
    return pd.concat([own.drop(columns=given.columns, errors="ignore"), given], axis=1)


def slices_table(
    task: Task, inputs: Inputs, rows: Array, merits: Array, columns: "pd.DataFrame"
) -> "pd.DataFrame":
    """Search those rows, each of which has a merit."""
    import pandas as pd

    # The copies of a text share one mistake, which is no more evidence than that of one text.
    cells = columns.iloc[rows].astype(str).assign(_parts=inputs[rows].parts, _merit=merits)
    is_first = ~cells.duplicated().to_numpy()
    rows, merits = rows[is_first], merits[is_first]
    is_bad = merits == 0 if task.has_classes else merits > np.quantile(merits, LARGE_ERROR)
    found, n_tried = list[Slice](), 1
    if len(rows) >= FEWEST_TEXTS and is_bad.any():
        found, n_tried = _search(inputs[rows], columns.iloc[rows], is_bad)
    records = []
    for *names, is_inside in found:
        inside, outside = merits[is_inside], merits[~is_inside]
        interval = _interval(inside, FALSE_DISCOVERY / n_tried, is_share=task.has_classes)
        figures = len(inside), inside.mean(), outside.mean(), *interval
        records.append((*names, *figures, rows[is_inside].tolist()))
    table = pd.DataFrame(records, columns=_COLUMNS)
    table["segment"] = pd.Series([one.segment for one in found], dtype=object)
    best_case = table["high"] if task.has_classes else -table["low"]
    table = table.iloc[np.argsort(best_case.to_numpy(float), kind="stable")].reset_index(drop=True)
    table.attrs["summary"] = _summary(table, task, len(rows), int(is_bad.sum()))
    return table


def _search(inputs: Inputs, columns: "pd.DataFrame", is_bad: Array) -> tuple[list[Slice], int]:
    """Take the surest slice, and test the others again on the documents that it leaves."""
    table = TraitTable(inputs.parts, [np.c_[is_bad, ~is_bad]], counts_repeats=True)
    traits, n_tried = table.candidates(_N_PHRASES)
    candidates, everyone = list(_column_slices(columns)), np.arange(len(inputs))
    n_tried += len(candidates)
    level = FALSE_DISCOVERY / n_tried
    traits = [
        one for one in traits if chance_of_as_many(np.isin(everyone, one.rows), is_bad) < level
    ]
    for trait in distinct(traits, len(traits)):
        names = trait.text, trait.kind, trait.segment_name(inputs.names), trait.condition
        candidates.append(Slice(*names, np.isin(everyone, trait.rows)))
    found: list[Slice] = []
    is_left = np.ones(len(inputs), bool)
    while candidates and len(found) < _N_SLICES:
        chances = [chance_of_as_many(one.is_inside[is_left], is_bad[is_left]) for one in candidates]
        if not min(chances) < level:
            break
        found.append(candidates[int(np.argmin(chances))])
        candidates = [one for one, p in zip(candidates, chances, strict=True) if p < level]
        is_left &= ~found[-1].is_inside
    return found, n_tried


def _column_slices(columns: "pd.DataFrame") -> Iterator[Slice]:
    for name, column in columns.items():
        for relation, is_inside in _splits(column):
            if FEWEST_HOLDERS <= is_inside.sum() < len(column):
                text = f"{name} {relation}"
                yield Slice(text, "column", None, shorten(text), is_inside)


def _splits(column: "pd.Series") -> Iterator[tuple[str, Array]]:
    """Yield each common value of a column or, for numbers and dates, both sides of its deciles."""
    is_known = column.notna().to_numpy()
    yield "missing", ~is_known
    if column.dtype.kind in "iufMm" and column.nunique() > _MOST_VALUES:
        for cutoff in column.quantile(np.arange(1, 10) / 10, interpolation="lower").unique():
            is_low = (column <= cutoff).fillna(False).to_numpy(bool)
            yield f"<= {cutoff}", is_low
            yield f"> {cutoff}", is_known & ~is_low
        return
    names = np.array(list(map(str, column)), object)
    for value, count in Counter(names[is_known]).items():
        if count >= FEWEST_HOLDERS:
            yield f"= {value}", is_known & (names == value)


def _interval(merits: Array, level: float, *, is_share: bool) -> tuple[float, float]:
    """Return Clopper and Pearson's interval of an accuracy, or the t interval of a mean error."""
    if is_share:
        test = stats.binomtest(int(merits.sum()), len(merits))
        return tuple(test.proportion_ci(1 - 2 * level))
    mean, error = mean_of(merits)
    width = stats.t.isf(level, len(merits) - 1) * error
    return max(mean - width, 0.0), mean + width


def _summary(table: "pd.DataFrame", task: Task, n_documents: int, n_bad: int) -> str:
    if n_documents < FEWEST_TEXTS:
        return f"Slices were not tested: that takes {FEWEST_TEXTS} different texts with labels."
    if table.empty:
        mistakes = counted(n_bad, "mistake" if task.has_classes else "large error")
        return (
            f"No slice of the {n_documents:,} different texts is worse than chance allows. With "
            f"{mistakes} to go by, a small or mildly weak slice would not show."
        )
    worst, form = table.iloc[0], ".1%" if task.has_classes else ".3g"
    more = f" That is the worst of {len(table)} weak slices." if len(table) > 1 else ""
    return (
        f"On the {worst['n_documents']:,} texts with {worst['condition']}, the {task.merit_name} "
        f"is {worst['inside']:{form}}, and elsewhere it is {worst['outside']:{form}}.{more}"
    )
