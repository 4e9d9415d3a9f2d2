"""Loading a Hugging Face classifier, and making sure that its head was trained."""

import os
import warnings
from typing import Any

from skxai._utils import import_extra

_NO_HEAD = (
    "{name} has no trained classification head, so its outputs would be random ({evidence}). Use a "
    "checkpoint that was fine-tuned for sequence classification, or train one. For a sentence "
    "encoder or a language model, wrap the function that classifies with it in FunctionTextModel."
)


def load_classifier(model: Any, tokenizer: Any, dtype: Any) -> tuple[Any, Any]:
    """Return the model and its tokenizer. Each may be given as a name, a folder or an object."""
    library = import_extra("transformers", extra="transformers", purpose="This model")
    if isinstance(model, str | os.PathLike):
        name = str(model)
        model, report = library.AutoModelForSequenceClassification.from_pretrained(
            model, dtype="float32" if dtype is None else dtype, output_loading_info=True
        )
        if missing := sorted(report["missing_keys"]):
            raise ValueError(_NO_HEAD.format(name=name, evidence=f"it lacks {missing[0]}"))
    elif any("ForSequenceClassification" in base.__name__ for base in type(model).__mro__):
        if dtype not in (None, "auto"):
            raise ValueError(
                "dtype is for a name or a folder. A loaded model runs as it is: convert it "
                "yourself, as in model.to(dtype)."
            )
        _check_head(model)
    else:
        raise TypeError(
            "name_or_model must be a name, a folder or a model from "
            f"AutoModelForSequenceClassification, but is a {type(model).__name__}."
        )
    tokenizer = model.name_or_path if tokenizer is None else tokenizer
    if isinstance(tokenizer, str | os.PathLike):
        if not tokenizer:
            raise ValueError("The model does not say where it came from. Pass tokenizer=.")
        tokenizer = library.AutoTokenizer.from_pretrained(tokenizer)
    return model, tokenizer


def _check_head(model: Any) -> None:
    """Judge a loaded model, which may have been fine-tuned since it came from a bare checkpoint."""
    saved_as = model.config.architectures or []
    if not saved_as or any("ForSequenceClassification" in name for name in saved_as):
        return
    heads = [part for part in model.children() if part is not model.base_model]
    biases = [w for head in heads for name, w in head.named_parameters() if name.endswith("bias")]
    evidence = f"it was saved as a {saved_as[0]}"
    # A new head starts with biases of exactly zero, and any training moves them.
    if biases and not any(bias.any() for bias in biases):
        raise ValueError(_NO_HEAD.format(name=model.name_or_path or "The model", evidence=evidence))
    if not biases:
        warnings.warn(
            f"The model's checkpoint has no classification head: {evidence}. Unless you have "
            "fine-tuned it since, its outputs and their explanations are random.",
            stacklevel=2,
        )
