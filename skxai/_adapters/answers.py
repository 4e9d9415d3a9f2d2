"""Checking what a user's model returned."""

from typing import Any

import numpy as np

from skxai._tasks import Multiclass, Task
from skxai._utils import Array, brief_list

# The relative rounding error of single precision. Half precision is far coarser, so that any
# change that it shows is a measured one.
SINGLE_PRECISION = 1e-6


def precision_of(result: Any, outputs: Array) -> float:
    """Tell from a model's answer in which precision it computes; 0 if that does not show."""
    if str(getattr(result, "dtype", "")).endswith(("float32", "float16")):
        return SINGLE_PRECISION
    # A list has lost its type. Numbers that fill single precision exactly still give it away.
    sample = outputs[:8, -1]
    with np.errstate(over="ignore"):
        is_single = (sample.astype(np.float32) == sample).all()
    is_round = (sample * 1024 % 1 == 0).all()
    return SINGLE_PRECISION if is_single and not is_round else 0.0


def check_outputs(result: Any, n: int, task: Task, response: str, source: str) -> Array:
    """Turn a model's answer for `n` texts into one column an output, or say what is wrong."""

    def complain(problem: str) -> ValueError:
        needed = _describe_outputs(n, task, response)
        return ValueError(f"{source} returned {problem} for {n} texts. It must return {needed}.")

    if hasattr(result, "detach"):  # numpy lacks some of torch's types
        result = result.detach().cpu()
        result = result.double() if result.is_floating_point() else result
    try:
        values = np.asarray(result)
    except ValueError:
        raise complain("rows of different lengths") from None
    one_column = values.shape in [(n,), (n, 1)]
    whole_numbers = values.dtype.kind in "biu" and response == "probability" and one_column
    if values.dtype.kind not in "biuf" or whole_numbers:
        examples = f"{values.ravel()[:2].tolist()!r:.60}"
        remedy = " (for labels, pass response='label')" if source == "The function" else ""
        raise complain(f"labels or other values such as {examples}{remedy}")
    values = values.astype(float)
    if one_column and task.n_outputs == 2 and isinstance(task, Multiclass):
        values = both_classes(values.reshape(n, 1), response)
    elif one_column and task.n_outputs == 1:
        values = values.reshape(n, 1)
    if values.shape != (n, task.n_outputs):
        raise complain(f"an array of shape {values.shape}")
    if not np.isfinite(values).all():
        raise complain("NaN or infinity")
    if response == "probability" and not -1e-6 <= values.min() <= values.max() <= 1 + 1e-6:
        raise complain("values outside 0 to 1 (for logits or margins, pass response='score')")
    return values


def check_labels(result: Any, n: int, task: Task) -> Array:
    """Turn a function's labels for `n` texts into 1 for each that was given, and otherwise 0."""
    is_sized = hasattr(result, "__len__") and not isinstance(result, str)
    if not is_sized or len(result) != n:
        raise ValueError(
            f"The function returned {result!r:.60} for {n} texts. With response='label' it must "
            "return a list with one answer for each text."
        )
    decisions = task.encode(list(result), "The function's answer")
    if isinstance(task, Multiclass):
        return (decisions[:, None] == np.arange(task.n_outputs)).astype(float)
    return decisions.astype(float)


def both_classes(second: Array, response: str) -> Array:
    """Complete a binary classifier's one column, which is for its second class."""
    if response == "score":
        return np.hstack([-second, second])
    return np.hstack([1 - second, second])


def _describe_outputs(n: int, task: Task, response: str) -> str:
    if not task.has_classes:
        return f"one number a text, with shape ({n},); for a classifier, pass classes=[...]"
    kind = "probabilities" if response == "probability" else "scores"
    labels = brief_list(task.labels)
    return f"{kind} of shape ({n}, {task.n_outputs}), one column for each of {labels}"
