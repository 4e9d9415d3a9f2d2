"""Checking what the audit's functions are given."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Inputs, adapt, check_outputs_repeat, first_documents
from skxai._explainers import protocol
from skxai._tasks import Task, labelled_rows
from skxai._text import as_pandas
from skxai._utils import brief_list, rereadable
from skxai.audit._probe import Probe, Truth


def checked_probes(
    estimator: Any, baseline: Any, X: Any, y: Any, n_jobs: int | None
) -> tuple[list[Probe], Task]:
    """Ask a model, and its baseline if it has one, about the documents.

    Also return the model's task with any classes that only the true labels have.
    """
    X, y = rereadable(X), rereadable(y)
    models = [checked_model(one, X) for one in (estimator, baseline)[: 1 + (baseline is not None)]]
    if baseline is not None:
        _check_alike(models[0][0].task, models[1][0].task)
    truths = [checked_truth(adapter, y, len(inputs)) for adapter, inputs in models]
    probes = [
        Probe(adapter, inputs, truth, n_jobs=n_jobs)
        for (adapter, inputs), (truth, _) in zip(models, truths, strict=True)
    ]
    return probes, truths[0][1]


def checked_model(estimator: Any, X: Any, argument: str = "X") -> tuple[Adapter, Inputs]:
    """Adapt a model or the model of an explainer, and check it on the documents."""
    model = protocol.as_model(estimator)
    with naming(argument):
        adapter, inputs = adapt(model, X)
    adapter.task.require_fixed_outputs("the audit")
    return adapter, _tried(adapter, inputs, argument)


def checked_inputs(adapter: Adapter, X: Any, argument: str) -> Inputs:
    """Validate more documents for a model, and try it on them."""
    with naming(argument):
        inputs = adapter.validate(X)
    return _tried(adapter, inputs, argument)


def checked_truth(adapter: Adapter, y: Any, n_documents: int) -> tuple[Truth | None, Task]:
    """Return the true decisions, if `y` is given, and the task in whose form they are."""
    if y is None:
        return None, adapter.task
    rows, labels = labelled_rows(as_pandas(y), n_documents)
    known, task = adapter.task.encode_truth(labels)
    decisions = np.zeros((n_documents, *known.shape[1:]), known.dtype)
    decisions[rows] = known
    return Truth(decisions, np.isin(np.arange(n_documents), rows)), task


@contextmanager
def naming(argument: str) -> Iterator[None]:
    """Say which argument an error is about, since the messages of validation call each one X."""
    try:
        yield
    except (TypeError, ValueError) as error:
        if argument != "X":
            error.add_note(f"Here X is the argument {argument}.")
        raise


def _tried(adapter: Adapter, inputs: Inputs, argument: str) -> Inputs:
    if not len(inputs):
        raise ValueError(f"{argument} holds no documents.")
    check_outputs_repeat(adapter, adapter.read(first_documents(inputs)), perturbs_text=False)
    adapter.warn_if_sorted(inputs)
    return inputs


def _check_alike(new: Task, old: Task) -> None:
    if new.name != old.name:
        raise ValueError(
            f"The old model's task is {old.name}, and the new one's is {new.name}, so their "
            "predictions cannot be compared."
        )
    if {*new.labels}.isdisjoint(old.labels):
        raise ValueError(
            f"The old model has the classes {brief_list(old.labels, 10)}, and the new one has "
            f"{brief_list(new.labels, 10)}. Give the classes of both the same names."
        )
