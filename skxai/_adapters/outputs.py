"""Checking what a user's model returned."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from skxai._tasks import SMALLEST_PROBABILITY, Task
from skxai._text import as_pandas
from skxai._utils import Array, brief_list

# The relative rounding error of float32. It also serves for float16, whose smallest step is so
# large that any visible change should count as an effect.
SINGLE_PRECISION = 1e-6
# How far a probability may lie outside 0 to 1. fastText adds 1e-5 to each.
_PROBABILITY_SLACK = 1e-3


def precision_of(result: Any, outputs: Array) -> float:
    """Infer a model's floating-point precision from its result. Return 0 if it is unclear."""
    if str(getattr(result, "dtype", "")).endswith(("float32", "float16")):
        return SINGLE_PRECISION
    # A list has no dtype, but numbers that float32 represents exactly were probably made in it.
    sample = outputs[:8, -1]
    with np.errstate(over="ignore"):
        is_single = (sample.astype(np.float32) == sample).all()
    is_round = (sample * 1024 % 1 == 0).all()
    return SINGLE_PRECISION if is_single and not is_round else 0.0


def check_outputs(result: Any, n: int, task: Task, response: str, source: str) -> Array:
    """Turn a model's answer for `n` texts into one column per output, or say what is wrong."""

    def make_error(problem: str) -> ValueError:
        needed = _describe_outputs(n, task, response)
        return ValueError(f"{source} returned {problem} for {n} texts. It must return {needed}.")

    if hasattr(result, "detach"):  # numpy lacks some of torch's types
        result = result.detach().cpu()
        result = result.double() if result.is_floating_point() else result
    result = _by_name(as_pandas(result), task, response, source)
    try:
        values = np.asarray(result)
    except ValueError:
        raise make_error("rows of different lengths") from None
    one_column = values.shape in [(n,), (n, 1)]
    whole_numbers = values.dtype.kind in "biu" and response == "probability" and one_column
    if values.dtype.kind not in "biuf" or whole_numbers:
        examples = f"{values.ravel()[:2].tolist()!r:.60}"
        remedy = " (for labels, pass response='label')" if source == "The function" else ""
        raise make_error(f"labels or other values such as {examples}{remedy}")
    values = values.astype(float)
    if response == "score" and task.has_classes:  # the logarithm of a probability of 0
        values[np.isneginf(values)] = np.log(SMALLEST_PROBABILITY)
    if one_column and task.is_binary:
        values = both_classes(values.reshape(n, 1), response)
    elif one_column and task.n_outputs == 1:
        values = values.reshape(n, 1)
    if values.shape != (n, task.n_outputs):
        raise make_error(f"an array of shape {values.shape}")
    if not np.isfinite(values).all():
        raise make_error("NaN or infinity")
    if response == "score":
        return values
    if values.min() < -_PROBABILITY_SLACK or values.max() > 1 + _PROBABILITY_SLACK:
        raise make_error(
            "values outside 0 to 1 (for log-probabilities, return np.exp of them; for logits or "
            "margins, pass response='score')"
        )
    return values.clip(0, 1)


def is_unnamed_table(result: Any) -> bool:
    """Tell whether a valid result has several columns, which only their order identifies."""
    has_names = hasattr(result, "columns") or isinstance(result, Mapping)
    if has_names or named_row(result[0] if isinstance(result, Sequence) else None) is not None:
        return False
    shape = result.shape if hasattr(result, "shape") else np.shape(result)
    return len(shape) == 2 and shape[1] > 1


def named_row(row: Any) -> Mapping[Any, Any] | None:
    """Return one text's outputs by their names, or None if they have no names."""
    entries = [row] if isinstance(row, Mapping) else row
    # transformers lists a dict for each label.
    is_listed = isinstance(entries, list | tuple) and entries and isinstance(entries[0], Mapping)
    if is_listed and entries[0].keys() >= {"label", "score"}:
        return {entry["label"]: entry["score"] for entry in entries}
    return row if isinstance(row, Mapping) else None


def _by_name(result: Any, task: Task, response: str, source: str) -> Any:
    """Put named outputs in the order of the classes. Any other result is returned unchanged."""
    if isinstance(result, Mapping):
        columns = dict(result)
    elif hasattr(result, "columns"):
        # pandas numbers columns that have no names.
        are_numbered = type(result.columns).__name__ == "RangeIndex"
        if are_numbered or not any(_find_names(result.columns, task).values()):
            return result
        columns = {name: result[name].to_numpy() for name in result.columns}
    elif np.iterable(result) and getattr(result, "dtype", object) == np.dtype(object):
        rows = list(result)
        if not rows or named_row(rows[0]) is None:
            return rows
        return [_row_by_name(named_row(row) or {}, task, response, source) for row in rows]
    else:
        return result
    return np.column_stack(_row_by_name(columns, task, response, source, is_complete=True))


def _row_by_name(
    row: Mapping[Any, Any], task: Task, response: str, source: str, *, is_complete: bool = False
) -> list[Any]:
    if not task.has_classes:
        if len(row) != 1:
            raise ValueError(
                f"{source} returned outputs named {brief_list(list(row), 10)}. Return one number "
                "for each text or, for a classifier, pass classes=[...]."
            )
        return list(row.values())
    names = _find_names(row, task)
    found = [row[candidates[0]] if candidates else None for candidates in names.values()]
    n_found = sum(value is not None for value in found)
    if n_found == len(found):
        return found
    if task.is_binary and n_found == len(row) == 1:
        [value] = row.values()
        other = 1 - np.asarray(value) if response == "probability" else -np.asarray(value)
        # The score of one class alone could be a margin or a log-probability.
        if response == "probability" or is_complete:
            return [other if value is None else value for value in found]
    elif n_found == len(row) > 0 and not is_complete:
        absent = 0.0 if response == "probability" else -np.inf
        return [absent if value is None else value for value in found]
    raise ValueError(
        f"{source} returned outputs named {brief_list(list(row), 10)}, but the classes are "
        f"{brief_list(task.labels, 10)}. Give an output for each class, under its name."
    )


def _find_names(names: Any, task: Task) -> dict[Any, list[Any]]:
    """List for each class the names that spell it, the exact one first. JSON has only strings."""
    by_spelling: dict[str, list[Any]] = {}
    for name in names:
        by_spelling.setdefault(str(name).casefold(), []).append(name)
    return {
        label: sorted(by_spelling.get(str(label).casefold(), []), key=lambda name: name != label)
        for label in task.labels
    }


def check_labels(result: Any, n: int, task: Task) -> Array:
    """Turn a function's labels for `n` texts into 1 for each that was given, and otherwise 0."""
    is_sized = hasattr(result, "__len__") and not isinstance(result, str)
    if not is_sized or len(result) != n:
        raise ValueError(
            f"The function returned {result!r:.60} for {n} texts. With response='label' it must "
            "return a list with one answer for each text."
        )
    return task.indicator(task.encode(list(result), "The function's answer")).astype(float)


def both_classes(second: Array, response: str) -> Array:
    """Add the first class's column to a binary classifier's output for its second class."""
    if response == "score":
        return np.hstack([-second, second])
    return np.hstack([1 - second, second])


def _describe_outputs(n: int, task: Task, response: str) -> str:
    if not task.has_classes:
        return f"one number for each text, with shape ({n},); for a classifier, pass classes=[...]"
    kind = "probabilities" if response == "probability" else "scores"
    labels = brief_list(task.labels)
    return f"{kind} of shape ({n}, {task.n_outputs}), one column for each of {labels}"
