"""Checking what the audit's functions are given."""

from typing import Any

from skxai._adapters import Adapter, Inputs, adapt
from skxai._adapters.self_check import check_model, trial_documents
from skxai._explainers import protocol
from skxai._utils import Array, n_rows
from skxai.metrics._evaluation import encode_truth


def checked_adapter(estimator: Any) -> Adapter:
    """Take a fitted model, or the model of an explainer."""
    return adapt(protocol.model_of(estimator) if hasattr(estimator, "explain") else estimator)


def checked_inputs(adapter: Adapter, X: Any, argument: str) -> Inputs:
    """Validate documents, and try the model on them."""
    try:
        inputs = adapter.check(X)
    except (TypeError, ValueError) as error:
        if argument != "X":
            error.add_note(f"Here X is the argument {argument}.")
        raise
    if not len(inputs):
        raise ValueError(f"{argument} holds no documents.")
    check_model(adapter, trial_documents(adapter, inputs), excludes_words=False)
    return inputs


def checked_truth(adapter: Adapter, y: Any, n_documents: int) -> tuple[Array | None, list[Any]]:
    """Return the true decisions, if `y` is given, and the label of each code in them."""
    if y is None:
        return None, adapter.task.labels
    if n_rows(y) != n_documents:
        raise ValueError(f"y must hold one label for each of the {n_documents:,} documents.")
    return encode_truth(adapter.task, y)
