"""The ways in which users call a Hugging Face classifier. skxai explains exactly that call."""

import copy
import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.special import expit, softmax

from skxai._adapters.hugging_face.kinds import (
    default_prompt,
    is_cross_encoder,
    is_pipeline,
    without_peft,
)
from skxai._adapters.hugging_face.tokens import ModelInput, max_length
from skxai._adapters.outputs import named_row
from skxai._adapters.pipelines import is_customised
from skxai._adapters.torch import as_array, device_of, evaluating
from skxai._text import Parts, encodable
from skxai._utils import Array


class ModelCall:
    """``model(**tokenizer(text, truncation=True))``, and the base class of the other calls."""

    link = "none"  # what turns the logits into the call's outputs; or "softmax" or "sigmoid"
    prompt = ""
    is_standalone = False  # whether it works without skxai, and so can serve as a fallback
    is_customised = False  # whether the user has replaced one of its steps
    needs_pairs = False
    takes_options = True
    truncation: bool | str = True

    def __init__(self, module: Any, tokenizer: Any) -> None:
        self.module, self.tokenizer = module, tokenizer

    def preprocess(self, parts: Parts, **options: Any) -> ModelInput:
        """Return the model's input for one document. `options` are for the tokenizer."""
        limit = max_length(self.module, self.tokenizer)
        options = {"truncation": self.truncation, "max_length": limit, **options}
        columns = [[encodable(part)] for part in parts]
        return self.tokenizer(*columns, return_tensors="pt", **options)

    def outputs(self, documents: Sequence[Parts]) -> Array:
        """Make the call, and return one row for each document."""
        rows, device = [], device_of(self.module)
        for parts in documents:
            features = self.preprocess(parts).items()
            inputs = {name: ids.to(device) for name, ids in features if accepts(self.module, name)}
            rows.append(as_array(self.module(**inputs).logits))
        return np.vstack(rows)

    def apply_link(self, logits: Array) -> Array:
        """Return what the call should give for these logits."""
        if self.link == "softmax":
            return softmax(logits, axis=1)
        return expit(logits) if self.link == "sigmoid" else logits


class PipelineCall(ModelCall):
    """``pipeline(text)``, with all settings that the pipeline was given."""

    is_standalone = True

    def __init__(self, pipeline: Any) -> None:
        super().__init__(pipeline.model, pipeline.tokenizer)
        self.pipeline, self.is_customised = pipeline, is_customised(pipeline)
        chosen = pipeline._postprocess_params.get("function_to_apply")
        self.link = getattr(chosen, "value", chosen) or _default_link(pipeline.model.config)

    def preprocess(self, parts: Parts, **options: Any) -> ModelInput:
        """Run the pipeline's own first step."""
        options = {**self.pipeline._preprocess_params, **options}
        return self.pipeline.preprocess(_pipeline_input(parts), **options)

    def outputs(self, documents: Sequence[Parts]) -> Array:
        """Ask for the scores of all labels."""
        config = self.module.config
        with evaluating(self.module, device_of(self.module), gradients=False):
            answers = self.pipeline(list(map(_pipeline_input, documents)), top_k=None)
        labels = [config.id2label[column] for column in range(config.num_labels)]
        by_label = [named_row(answer) or {} for answer in answers]
        if any(scores.keys() != set(labels) for scores in by_label):
            raise ValueError(
                f"The pipeline returns {answers[0]!r:.60}, and not a score for each of {labels}. "
                "Wrap it in FunctionTextModel, or explain its model with "
                "TransformersTextModel(pipeline.model, pipeline.tokenizer)."
            )
        return np.array([[scores[label] for label in labels] for scores in by_label])


class CrossEncoderCall(ModelCall):
    """``cross_encoder.predict(pairs)``."""

    is_standalone = True
    needs_pairs = True
    takes_options = False

    def __init__(self, encoder: Any) -> None:
        super().__init__(encoder.model, encoder.tokenizer)
        self.encoder, self.is_customised = encoder, is_customised(encoder)
        self.prompt = default_prompt(encoder)
        # The attribute was renamed in sentence-transformers 4.
        activation = getattr(encoder, "activation_fn", None) or encoder.default_activation_function
        links = {torch.nn.Sigmoid: "sigmoid", torch.nn.Softmax: "softmax"}
        self.link = links.get(type(activation), "none")

    def preprocess(self, parts: Parts, **options: Any) -> ModelInput:
        """Run the encoder's own preprocessing, which takes no options."""
        pair = tuple(map(encodable, parts))
        if hasattr(self.encoder, "preprocess"):
            return self.encoder.preprocess([pair], prompt=self.prompt or None)
        if hasattr(self.encoder, "smart_batching_collate_text_only"):  # version 3
            return self.encoder.smart_batching_collate_text_only([pair])
        return self.tokenizer([pair], truncation=True, return_tensors="pt")

    def outputs(self, documents: Sequence[Parts]) -> Array:
        """Score the pairs."""
        pairs = [tuple(map(encodable, parts)) for parts in documents]
        whole = self.encoder if isinstance(self.encoder, torch.nn.Module) else self.module
        with evaluating(whole, device_of(whole), gradients=False):
            scores = self.encoder.predict(pairs, show_progress_bar=False)
        return np.reshape(scores, (len(pairs), -1))


def call_of(given: Any, module: Any, tokenizer: Any) -> ModelCall:
    """Return the call of the user's object, whose model and tokenizer were loaded from it."""
    if is_pipeline(given):
        if given.tokenizer is not tokenizer:
            given = copy.copy(given)
            given.tokenizer = tokenizer
        return PipelineCall(given)
    return CrossEncoderCall(given) if is_cross_encoder(given) else ModelCall(module, tokenizer)


def accepts(module: Any, argument: str) -> bool:
    """Tell whether a module's `forward` takes an argument, by its name or as any keyword."""
    parameters = inspect.signature(without_peft(module).forward).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values())
    return argument in parameters or takes_any


def _default_link(config: Any) -> str:
    if config.problem_type == "regression":
        return "none"
    is_independent = config.problem_type == "multi_label_classification" or config.num_labels == 1
    return "sigmoid" if is_independent else "softmax"


def _pipeline_input(parts: Parts) -> Any:
    first, *second = map(encodable, parts)
    return {"text": first, "text_pair": second[0]} if second else first
