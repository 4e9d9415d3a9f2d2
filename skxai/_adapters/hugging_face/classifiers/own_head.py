"""The user's own torch module on a Hugging Face tokenizer, usually a head on a BERT body."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.documents import Document
from skxai._adapters.hugging_face.classifiers.calls import ModelCall
from skxai._adapters.hugging_face.classifiers.subwords import SubwordAdapter
from skxai._adapters.hugging_face.kinds import transformer_in
from skxai._adapters.torch import ZERO_VECTOR, Batch, TokenIds, UnknownHeadAdapter
from skxai._utils import Array

Forward = Callable[[Any, Tensor, Tensor], Any]

_ADVICE = (
    "Wrap it in a module whose forward(input_ids, attention_mask, token_type_ids=None) returns "
    "the logits."
)


class OwnHeadAdapter(SubwordAdapter, UnknownHeadAdapter):
    """Gives the module what its tokenizer makes, and finds out by trial what it returns."""

    def __init__(
        self,
        model: Any,
        module: Any,
        tokenizer: Any,
        classes: Array | None,
        task: str,
        batch_size: int | None = None,
        forward: Forward | None = None,
    ) -> None:
        super().__init__(model, module, ModelCall(transformer_in(module), tokenizer))
        self.classes, self.task_name, self.forward = classes, task, forward
        self.batch_size = batch_size
        if self.transformer is None:  # only a pretrained body has learned the mask token
            self.mask_id = ZERO_VECTOR
        has_types = "token_type_ids" in self.call.preprocess(("a",))
        self._roles = {} if forward else _roles_of_arguments(module, has_types)

    @property
    def batch_rows(self) -> int:  # type: ignore[override]
        """The user's limit, unless the module has to run row by row."""
        most = super().batch_rows
        return min(self.batch_size or most, most)

    def name_outputs(self) -> None:
        """Give a module with several outputs the labels of its configuration, or numbers."""
        with self._evaluating():
            n_outputs = self._forward(self._trial_batch()).numel()
        if n_outputs > 1 and self.task_name == "regression":
            raise ValueError(
                f"The module is a regressor with {n_outputs} outputs. Explain one at a time, by "
                "wrapping it in a module that returns that column."
            )
        names = getattr(getattr(self.module, "config", None), "id2label", {})
        if n_outputs > 1 or self.task_name == "multilabel":
            labels = [names[i] for i in range(n_outputs)] if len(names) == n_outputs else None
            self.classes = np.asarray(labels or range(n_outputs))
        elif self.task_name == "classification":
            self.classes = np.arange(2)

    def _forward(self, batch: Batch) -> Tensor:
        if self.forward:
            return _logits_in(self.forward(self.module, batch.ids, batch.lengths))
        types = torch.zeros_like(batch.ids) if batch.types is None else batch.types
        values = {"ids": batch.ids, "mask": batch.attention_mask(), "types": types}
        given = {name: values[role] for name, role in self._roles.items()}
        return _logits_in(self.module(**given))

    def _verify(self, documents: Sequence[Document[TokenIds]]) -> None:
        """Check that the output has a column for each class."""
        self._outputs(documents[:1], self.responses[0])
        if self.mask_id == ZERO_VECTOR:
            super()._verify(documents)


def _roles_of_arguments(module: Any, has_types: bool) -> dict[str, str]:
    """Tell by their names which arguments of `forward` take the ids, the mask and the types."""
    parameters = list(inspect.signature(module.forward).parameters.values())
    named = [p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    roles = {named[0].name if named else "input_ids": "ids"}
    for parameter in named[1:]:
        name, is_required = parameter.name, parameter.default is parameter.empty
        if "mask" in name and "mask" not in roles.values() and "head" not in name:
            roles[name] = "mask"
        elif ("type" in name or "seg" in name) and (has_types or is_required):
            roles[name] = "types"
        elif is_required:
            raise TypeError(f"The module needs {name!r}, which no tokenizer gives. {_ADVICE}")
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        standard = {"attention_mask": "mask"} | ({"token_type_ids": "types"} if has_types else {})
        roles |= {name: role for name, role in standard.items() if role not in roles.values()}
    return roles


def _logits_in(output: Any) -> Tensor:
    """Take the logits by their name, or as the only tensor that is not a scalar loss."""
    if isinstance(output, Mapping):
        output = [output["logits"]] if "logits" in output else list(output.values())
    members = output if isinstance(output, tuple | list) else [getattr(output, "logits", output)]
    tensors = [member for member in members if isinstance(member, Tensor)]
    if len(tensors) > 1:
        tensors = [tensor for tensor in tensors if tensor.ndim]
    if len(tensors) != 1:
        raise TypeError(
            f"The module returns {len(tensors)} tensors, and none is named logits. {_ADVICE}"
        )
    return tensors[0]
