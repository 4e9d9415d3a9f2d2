"""Reading documents, labels and probabilities where no model says what they are."""

import math
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from skxai._tasks import (
    TASKS,
    Multiclass,
    Multilabel,
    Regression,
    Task,
    indicator_matrix,
    is_multilabel,
    labelled_rows,
)
from skxai._text import Names, Parts, as_pandas, check_documents
from skxai._utils import Array, brief_list, check_choice, plain, rereadable
from skxai.audit._arguments import naming

_MOST_CLASSES = 1000
_ROWS_PER_CLASS = 5  # whole numbers with fewer rows for each value are amounts, and not classes
_FEW_CLASSES = 20


class Labels(NamedTuple):
    """The rows that have a label, and those labels as a task's decisions."""

    task: Task
    rows: Array
    truth: Array

    def of_all_rows(self, n_rows: int) -> list[Any]:
        """Return each row's label as the user wrote it, or None."""
        known = dict(zip(self.rows.tolist(), map(self.task.prediction, self.truth), strict=True))
        return list(map(known.get, range(n_rows)))


def read_documents(X: Any, argument: str) -> tuple[list[Parts], Names]:
    """Return the segments of each document, and their names."""
    with naming(argument):
        documents, names = check_documents(rereadable(X))
    if not documents:
        raise ValueError(f"{argument} holds no documents.")
    return documents, names


def read_labels(y: Any, n_documents: int, task: str) -> Labels:
    """Judge what kind of labels these are, unless `task` says so."""
    check_choice("task", task, ["auto", *TASKS])
    rows, y = labelled_rows(as_pandas(rereadable(y)), n_documents)
    if task == "multilabel" or (task == "auto" and is_multilabel(y)):
        truth, names = indicator_matrix(y)
        return Labels(Multilabel(_limited(names)), rows, truth)
    values = list(map(plain, np.ravel(np.asarray(y, dtype=object))))
    if task == "regression" or (task == "auto" and _are_amounts(values, len(rows) < n_documents)):
        if not all(isinstance(value, Real) and math.isfinite(value) for value in values):
            raise ValueError("Regression needs a finite number for each label in y.")
        return Labels(Regression(), rows, np.array(values, float))
    try:
        classes = _limited(np.array(sorted(set(values)), dtype=object))
    except TypeError as error:
        raise ValueError("The labels in y must be all strings or all numbers.") from error
    found = Multiclass(classes)
    return Labels(found, rows, found.encode(values, "y"))


def refuse_ids(labels: Labels) -> None:
    """Refuse classes of which most have one row, as a column of ids would give."""
    task, n_rows = labels.task, len(labels.rows)
    if task.classes_compete and task.n_outputs > max(n_rows / 2, _FEW_CLASSES):
        raise ValueError(
            f"The {n_rows:,} labels have {task.n_outputs:,} different values, such as "
            f"{brief_list(task.labels, 3)}, so they are no classes. Check the column of labels."
        )


def _are_amounts(values: list[Any], has_gaps: bool) -> bool:
    if not all(isinstance(value, Real) for value in values) or len(set(values)) <= 2:
        return False
    # pandas makes floats of whole numbers if one is missing.
    if any(isinstance(value, float) and (value % 1 or not has_gaps) for value in values):
        return True
    return len(set(values)) > max(len(values) / _ROWS_PER_CLASS, _FEW_CLASSES)


def _limited(classes: Array) -> Array:
    if len(classes) > _MOST_CLASSES:
        raise ValueError(
            f"y has {len(classes):,} different labels, and the limit is {_MOST_CLASSES:,}. Check "
            "the column of labels, or leave y out to find only the duplicates."
        )
    return classes


def read_probabilities(given: Any, labels: Labels, n_documents: int) -> Array:
    """Return the user's estimates for the labelled rows, with a column for each output."""
    task, given = labels.task, as_pandas(given)
    if hasattr(given, "fit") or callable(given):
        raise TypeError(
            "probabilities must be numbers from models that did not see each row, and not a model. "
            "cross_val_predict gives them for a pipeline that it can train anew. It cannot for "
            "skxai's wrappers or a FrozenEstimator, which never retrain."
        )
    names = list(getattr(given, "columns", ()))
    if task.has_classes and names and {*task.labels} <= {*names}:
        given = given[task.labels]
    elif task.has_classes and any(isinstance(name, str) for name in names):
        raise ValueError(
            f"probabilities has the columns {brief_list(names, 10)}, but the labels are "
            f"{brief_list(task.labels, 10)}."
        )
    values = np.asarray(given, float)
    if values.ndim == 1:
        values = np.c_[1 - values, values] if task.is_binary else values[:, None]
    if values.shape != (n_documents, task.n_outputs):
        raise ValueError(
            f"probabilities must have shape {(n_documents, task.n_outputs)}: a row for each "
            f"document, and a column for each label in sorted order. It has {np.shape(given)}."
        )
    values = values[labels.rows]
    if not np.isfinite(values).all():
        raise ValueError("probabilities holds NaN or infinity for a row that has a label.")
    is_outside = task.has_classes and bool((values < -1e-6).any() or (values > 1 + 1e-6).any())
    if is_outside or (task.classes_compete and not np.allclose(values.sum(axis=1), 1, atol=0.02)):
        raise ValueError(
            "probabilities must lie from 0 to 1, and a row's classes must add up to 1. Pass the "
            "result of predict_proba, and not scores."
        )
    return values
