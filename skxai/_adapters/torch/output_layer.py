"""Finding out by trial what a user's module returns: logits, probabilities or their logarithms."""

from enum import Enum
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit, softmax
from torch import Tensor

from skxai._adapters.base import shared_property
from skxai._adapters.outputs import both_classes
from skxai._adapters.torch.batches import Batch, as_array
from skxai._adapters.torch.network import TorchAdapter
from skxai._relevance import LookupMode, TraceMode
from skxai._tasks import TASKS, Multiclass, Multilabel, Regression, Task
from skxai._utils import Array


class OutputKind(Enum):
    """What a classifier returns."""

    LOGITS = "logits"
    ACTIVATED = "a softmax, log-softmax or sigmoid, whose input can be captured"
    PROBABILITIES = "probabilities"
    LOG_PROBABILITIES = "log-probabilities"


class OutputLayer(NamedTuple):
    """What a few trial runs show of a classifier's last operations."""

    kind: OutputKind
    classes_compete: bool | None  # as in a softmax; None if the module does not show it


class UnknownHeadAdapter(TorchAdapter):
    """A module whose last layers the user wrote. A subclass reads texts, and calls the module."""

    classes: Array | None  # None for a regressor
    task_name: str

    def _as_rows(self, output: Tensor, batch: Batch) -> Tensor:
        """Give an output the shape (batch, n_logits), or say that it does not fit the classes."""
        n_rows, n_logits = len(batch.rows), output.numel() // len(batch.rows)
        n_outputs = 1 if self.classes is None else len(self.classes)
        is_binary = (n_logits, n_outputs) == (1, 2) and self.task_name != "multilabel"
        shape = [size for size in output.shape if size != 1]
        expected = [size for size in (n_rows, n_logits) if size != 1]
        if not (n_logits == n_outputs or is_binary) or shape != expected:
            raise ValueError(
                f"The module returned shape {tuple(output.shape)} for ids of shape "
                f"{tuple(batch.ids.shape)}, but ({n_rows}, {n_outputs}) is needed. Give a "
                "classifier one label in classes for each logit, and use forward= for a module "
                "that wants its input or gives its output in another layout."
            )
        return output.reshape(n_rows, n_logits)

    def _run(self, batch: Batch, mode: LookupMode | None = None) -> Tensor:
        """Return the logits or, if they cannot be captured, the module's probabilities."""
        mode = mode or LookupMode(batch.ids, batch.zeroed)
        output = super()._run(batch, mode)
        logits = mode.logits(output) if self._output_kind is OutputKind.ACTIVATED else output
        if logits is None:
            raise ValueError(
                "The module ends in a softmax or sigmoid for some inputs, and not for others. "
                "Return its logits with forward=."
            )
        return self._as_rows(logits, batch)

    def _respond(self, logits: Tensor, response: str) -> Array:
        if self._has_logits:
            return super()._respond(logits, response)
        values = as_array(logits)
        values = np.exp(values) if self._output_kind is OutputKind.LOG_PROBABILITIES else values
        if values.min() < -1e-2 or values.max() > 1 + 1e-2:
            raise ValueError(
                "The module's outputs were taken for probabilities, but some lie outside 0 to 1. "
                "Return its logits with forward=."
            )
        return both_classes(values, response) if values.shape[1] < self.task.n_outputs else values

    # What trial runs show

    @shared_property
    def batch_rows(self) -> int:
        """One, for a module that fails on a batch or lets its documents influence one another."""
        # Three rows of four ids cannot be mistaken for their transpose.
        first_ids = np.resize(self.filler_ids[::-1], 3).tolist()
        with self._evaluating():
            alone = [as_array(self._run(self._trial_batch(first))) for first in first_ids]
            try:
                together = as_array(self._run(self._trial_batch(*first_ids)))
            except (RuntimeError, IndexError, ValueError, AssertionError):
                return 1
        gap = np.abs(together - np.vstack(alone)).max()
        return TorchAdapter.batch_rows if gap <= 1e-5 * np.abs(together).max() else 1

    @shared_property
    def _output_layer(self) -> OutputLayer:
        outputs, logits = [], []
        for filler in self.filler_ids:
            batch = self._trial_batch(filler)
            mode = TraceMode(batch.ids)
            with self._evaluating():
                with mode:
                    output = self._forward(batch)
                before = mode.logits(output)
            outputs.append(as_array(self._as_rows(output, batch)))
            logits.append(None if before is None else as_array(before).reshape(1, -1))
        if self.classes is None:
            return OutputLayer(OutputKind.LOGITS, None)
        captured = [row for row in logits if row is not None]
        activations = mode.final_activations(output) or self._scripted_activations()
        epsilon = max(torch.finfo(dtype).eps for dtype in (output.dtype, self.dtype))
        return classify_output(
            np.vstack(outputs),
            np.vstack(captured) if len(captured) == len(logits) else None,
            activations,
            max(1e-5, 2 * epsilon),
        )

    def _scripted_activations(self) -> frozenset[str]:
        """Look for a softmax or a sigmoid after the last layer of a TorchScript module."""
        if not isinstance(self.module, torch.jit.ScriptModule):
            return frozenset()
        names = " ".join(node.kind() for node in self.module.inlined_graph.nodes())
        after_layers = names.rpartition("aten::linear")[2]
        return frozenset(kind for kind in ("softmax", "sigmoid") if kind in after_layers)

    @shared_property
    def task(self) -> Task:
        """The task that was named, or the one that the module's last operation shows."""
        if self.classes is None:
            return Regression()
        compete = self._output_layer.classes_compete
        if self.task_name == "multilabel" and compete:
            raise ValueError(
                "task='multilabel' gives each label a sigmoid, but the module ends in a softmax. "
                "Leave task out, or return the logits with forward=."
            )
        if self.task_name == "auto":
            return Multilabel(self.classes) if compete is False else Multiclass(self.classes)
        return TASKS[self.task_name](self.classes)

    @shared_property
    def _output_kind(self) -> OutputKind:
        kind, compete = self._output_layer
        # A softmax over the inputs of sigmoids would not be the module's own probabilities.
        if kind is OutputKind.ACTIVATED and compete is False and self.task_name == "classification":
            return OutputKind.PROBABILITIES
        return kind

    @property
    def _has_logits(self) -> bool:
        return self._output_kind in (OutputKind.LOGITS, OutputKind.ACTIVATED)

    @property
    def responses(self) -> tuple[str, ...]:  # type: ignore[override]
        """Without logits, a classifier's score is the log-odds of its probabilities."""
        return super().responses if self._has_logits else ("probability",)

    def rounding(self, outputs: Array, response: str) -> Array:
        """Allow for probabilities that were computed in the module's own precision."""
        rounding = super().rounding(outputs, response)
        if self._has_logits or response == "score":
            return rounding
        return np.maximum(rounding, self.precision / 16 * outputs)

    @property
    def _gradient_obstacle(self) -> tuple[str, ...] | None:
        obstacle = super()._gradient_obstacle
        if obstacle or self._has_logits:
            return obstacle
        return (
            f"it returns {self._output_kind.value}, and the logits behind them cannot be captured",
            "EIExplainer, or forward= to return the logits",
        )


def classify_output(
    outputs: Array, logits: Array | None, activations: frozenset[str], tolerance: float
) -> OutputLayer:
    """Classify a module by its outputs for several inputs, with shape (n_inputs, n_columns).

    `logits` are the inputs of a final softmax or sigmoid. `activations` names the activation
    functions from which the output is computed, if it is computed from nothing else.
    """

    def matches(first: Array, second: Array | float) -> bool:
        return np.allclose(first, second, rtol=0, atol=tolerance)

    is_single = outputs.shape[1] == 1
    in_range = outputs.min() >= -tolerance and outputs.max() <= 1 + tolerance
    sums_to_one = in_range and not is_single and matches(outputs.sum(axis=1), 1)
    exponentials = np.exp(np.minimum(outputs, 1))
    if logits is not None:
        softmaxed = softmax(logits, axis=1)
        if not is_single and (matches(outputs, softmaxed) or matches(exponentials, softmaxed)):
            return OutputLayer(OutputKind.ACTIVATED, True)
        if matches(outputs, expit(logits)) and not sums_to_one:
            return OutputLayer(OutputKind.ACTIVATED, None if is_single else False)
    if sums_to_one:
        return OutputLayer(OutputKind.PROBABILITIES, True)
    if not is_single and matches(exponentials.sum(axis=1), 1):
        # The softmax of log-probabilities gives the probabilities back.
        return OutputLayer(OutputKind.LOGITS, True)
    compete = None if is_single else "softmax" in activations
    if activations and in_range:
        return OutputLayer(OutputKind.PROBABILITIES, compete)
    if activations - {"exp"} and outputs.max() <= 0:
        return OutputLayer(OutputKind.LOG_PROBABILITIES, compete)
    return OutputLayer(OutputKind.LOGITS, None)
