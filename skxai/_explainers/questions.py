"""From the user's labels to the columns of a model's outputs."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Inputs
from skxai._explainers.runner import split_rows
from skxai._explanation import Explanation
from skxai._messages import row_error
from skxai._tasks import Question, Questions, Span, Task
from skxai._utils import is_whole_number, plain


def check_contrast(task: Task, contrastive: bool) -> None:
    """Refuse to contrast a model's only output."""
    if contrastive:
        task.require_fixed_outputs("contrastive=True")
    if contrastive and task.n_outputs == 1:
        kind = "has one label" if task.has_classes else "is a regressor"
        raise ValueError(f"The model {kind}, so it has no classes to contrast.")


def ask(
    task: Task, n_documents: int, contrastive: bool, target: Any = None, against: Any = None
) -> Questions:
    """Return one question for each document."""
    check_contrast(task, contrastive)
    if target is None and against is None:
        return [[Question(contrastive=bool(contrastive))]] * n_documents
    if task.has_spans:
        spans = zip(
            _spans(n_documents, target, "target"),
            _spans(n_documents, against, "against"),
            strict=True,
        )
        return [[Question(span=span, against_span=other)] for span, other in spans]
    columns = _columns(task, n_documents, target, "target")
    against_columns = _columns(task, n_documents, against, "against")
    pairs = list(zip(columns, against_columns, strict=True))
    if pairs and against is not None and all(column == other for column, other in pairs):
        raise ValueError("target and against name the same class, so nothing tells them apart.")
    return [[Question(*pair, bool(contrastive))] for pair in pairs]


def check_predictions_differ(explanations: Sequence[Explanation]) -> None:
    """Object to a class that was set against itself, as a predicted one may turn out to be."""
    rows = [
        row
        for row, why in enumerate(explanations)
        if why.against is not None and why.against == why.target and not why.is_counterfactual
    ]
    if not rows:
        return
    label = explanations[rows[0]].target
    if len(explanations) == 1:
        raise row_error(
            0, f"is predicted as {label!r}, which against names too. Name another class as target."
        )
    warnings.warn(
        f"In {len(rows):,} of {len(explanations):,} documents, first in row {rows[0]}, the target "
        f"is the class that against names ({label!r}), so all their scores are 0.",
        stacklevel=4,
    )


def ask_classes(adapter: Adapter, inputs: Inputs, contrastive: bool, which: Any) -> Questions:
    """Ask about all classes of each document, its predicted ones, or a number of likeliest."""
    is_count = is_whole_number(which) and int(which) > 0
    if not is_count and not (isinstance(which, str) and which in ("all", "predicted")):
        raise ValueError(
            f"which must be 'all', 'predicted' or a whole number of at least 1; got {which!r}."
        )
    task = adapter.task
    check_contrast(task, contrastive)
    if task.has_spans:
        return [[Question(which=which)]] * len(inputs)
    by_column = [Question(column, None, bool(contrastive)) for column in range(task.n_outputs)]
    if which == "all":
        return [by_column] * len(inputs)
    questions = []
    for rows in split_rows(inputs):
        predictions = adapter.predict(adapter.read(inputs[rows]), adapter.responses[-1])
        for outputs, decision in zip(*predictions, strict=True):
            predicted = task.predicted_columns(decision)
            # A threshold or a tie may predict a class that has not the largest output.
            order = np.lexsort([-outputs, ~np.isin(np.arange(task.n_outputs), predicted)])
            chosen = order[: which if is_count else len(predicted)]
            questions.append([by_column[column] for column in chosen])
    return questions


def _columns(task: Task, n_documents: int, labels: Any, name: str) -> list[Any]:
    if labels is None:
        return [None] * n_documents
    if not task.has_classes:
        raise ValueError(f"The model is a regressor, so it has no classes. Leave {name} out.")
    return task.columns_of(_for_each(n_documents, labels, name), name).tolist()


def _spans(n_documents: int, given: Any, name: str) -> list[Any]:
    spans = list(map(plain, _for_each(n_documents, given, name)))
    for span in spans:
        text = span.text if isinstance(span, Span) else span
        if span is not None and not (isinstance(text, str) and text.strip()):
            raise ValueError(f"{name} must be a Span or a string with some text; got {span!r:.60}.")
    return spans


def _for_each(n_documents: int, labels: Any, name: str) -> list[Any]:
    shape = np.shape(np.asarray(labels, dtype=object))
    if shape not in [(), (n_documents,)]:
        raise ValueError(
            f"{name} must be one label, or one for each of the {n_documents} documents, "
            f"but has shape {shape}. For all classes, use explain_classes."
        )
    return list(labels) if shape else [labels] * n_documents
