"""Hugging Face sequence classifiers, of single texts and of pairs."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

from skxai._adapters.base import Adapter, MismatchError
from skxai._adapters.documents import Document
from skxai._adapters.function import OwnCallAdapter
from skxai._adapters.hugging_face.classifiers.calls import ModelCall, accepts
from skxai._adapters.hugging_face.classifiers.subwords import SubwordAdapter
from skxai._adapters.torch import ZERO_VECTOR, Batch, TokenIds
from skxai._tasks import TASKS, Task
from skxai._text import Parts
from skxai._utils import Array

_MODEL_SETTINGS = "id2label", "problem_type", "pad_token_id"
_OPTIONAL_INPUTS = "attention_mask", "token_type_ids"
_TASK_OF_LINK = {"sigmoid": "multilabel", "softmax": "classification", "none": "auto"}
_TRIAL_CHARACTERS = 120


class ClassifierAdapter(SubwordAdapter):
    """A model with a head for sequence classification, perhaps wrapped by PEFT."""

    def __init__(self, model: Any, call: ModelCall, task: Task, batch_size: int | None) -> None:
        super().__init__(model, call.module, call)
        self.config, self.task = call.module.config, task
        self._verifies_each_document = call.is_customised
        self._arguments = [name for name in _OPTIONAL_INPUTS if accepts(call.module, name)]
        self.padding_id = getattr(self.config, "pad_token_id", None)
        # Decoders refuse a batch without that id.
        self._limit_batches(1 if self.padding_id is None else batch_size)

    def _fingerprint(self) -> list[Any]:
        """Include the settings that users often change in place."""
        of_model = [getattr(self.config, name, None) for name in _MODEL_SETTINGS]
        of_tokenizer = [self.tokenizer.model_max_length, sys.intern(str(self.tokenizer.mask_token))]
        return [*super()._fingerprint(), *of_model, *of_tokenizer]

    def _forward(self, batch: Batch) -> Tensor:
        """Call the model."""
        inputs = {"attention_mask": batch.attention_mask(), "token_type_ids": batch.types}
        given = {name: inputs[name] for name in self._arguments if inputs[name] is not None}
        with _keeping_attention(self.module):
            return self._logits_of(self.module(input_ids=batch.ids, **given))

    def _logits_of(self, output: Any) -> Tensor:
        return output.logits

    def _verify(self, documents: Sequence[Document[TokenIds]]) -> None:
        """Compare the outputs with those of the user's own call. `read` has compared the inputs."""
        if self.mask_id == ZERO_VECTOR:
            super()._verify(documents)
        for parts in self.trials(documents):
            self.compare_with_call(parts, self._outputs(self._tokenize([parts]), "score"))

    def trials(self, documents: Sequence[Document[Any]]) -> list[Parts]:
        """Choose what to compare: each document for a customised call, or else a short one."""
        if not self.call.is_customised:
            return [self._start_of(documents[0])]
        return [
            self._start_of(document) if self._differs_by_design(document) else document.parts
            for document in documents
        ]

    def _differs_by_design(self, document: Document[Any]) -> bool:
        """Tell whether skxai spells out a control token, or may have made a long text fit."""
        is_typed = bool(self._typed_control_tokens(document.parts))
        return is_typed or bool(document.unread) or not document.n_words

    def _start_of(self, document: Document[Any]) -> Parts:
        """Return the start of a document or, if that would show nothing, a made-up one."""
        # Even at one token for each character, the start leaves room in the model's positions.
        size = min(_TRIAL_CHARACTERS, self.n_positions // 4)
        parts = tuple(part[:size] for part in document.parts)
        if all(map(str.strip, parts)) and not self._typed_control_tokens(parts):
            return parts
        return ("good", "bad")[: len(parts)]

    def compare_with_call(self, parts: Parts, logits: Array) -> None:
        """Raise unless the call gives for `parts` what follows from these logits."""
        call = self.call
        with self._evaluating(), _keeping_attention(self.module):
            real = call.outputs([parts])
        if real.shape != logits.shape or not self._agree(real, call.apply_link(logits)):
            raise MismatchError(
                f"it gives {real[0, :3].round(4).tolist()} for {parts[0]!r:.40}, but its tokens "
                f"and its model give {call.apply_link(logits)[0, :3].round(4).tolist()}"
            )

    def _fallback(self, cause: str) -> Adapter[Any] | None:
        return own_call_adapter(self.model, self.call, self.task, cause)


def own_call_adapter(model: Any, call: ModelCall, task: Task, cause: str) -> Adapter[Any] | None:
    """Return an adapter that only makes the user's call, if that stands on its own."""
    if not call.is_standalone:
        return None
    response = "score" if call.link == "none" else "probability"
    return OwnCallAdapter(model, call.outputs, task, response, cause, needs_pairs=call.needs_pairs)


def task_of_call(call: ModelCall, name: str, classes: Array | None) -> Task:
    """Return the task that was named, or the one that the call and the model show."""
    name = _TASK_OF_LINK[call.link] if name == "auto" else name
    return task_of_config(call.module.config, name, classes)


def task_of_config(config: Any, name: str, classes: Array | None = None) -> Task:
    """Return the task that was named, or the one that the model's configuration shows."""
    labels = [config.id2label[index] for index in range(config.num_labels)]
    if classes is not None:
        if len(classes) != len(labels):
            raise ValueError(
                f"classes has {len(classes)} labels, but the model has {len(labels)} outputs."
            )
        labels = classes.tolist()
    if name == "auto" and config.problem_type == "multi_label_classification":
        name = "multilabel"
    elif name == "auto":
        is_regressor = config.problem_type == "regression" or len(labels) == 1
        name = "regression" if is_regressor else "classification"
    if name == "regression" and len(labels) > 1:
        raise ValueError(
            f"The model is a regressor with the {len(labels)} outputs {labels}. Explain one at a "
            "time, by wrapping a function that returns its column in FunctionTextModel."
        )
    if name == "classification" and len(labels) == 1:
        raise ValueError(
            "The model has one output, so it has no classes to choose from. Leave task out to "
            "explain that score, or use task='multilabel' for its sigmoid."
        )
    return TASKS[name](labels)


@contextmanager
def _keeping_attention(model: Any) -> Iterator[None]:
    """Undo BigBird's permanent switch to full attention, which any short input triggers."""
    if not getattr(model.config, "attention_type", None):
        yield
        return
    switching = [part for part in model.modules() if hasattr(part, "set_attention_type")]
    saved = [(part, part.attention_type, dict(part._modules)) for part in switching]
    try:
        with torch.random.fork_rng([]):  # the switch draws weights, which it then discards
            yield
    finally:
        for part, attention_type, children in saved:
            part.attention_type = attention_type
            part._modules.update(children)
