"""Telling which kind of Hugging Face object the user has passed, and what it holds."""

from typing import Any

from skxai._utils import is_instance


def is_pipeline(model: Any) -> bool:
    """Tell whether this is a transformers pipeline."""
    return is_instance(model, "transformers", "Pipeline")


def is_zero_shot_pipeline(model: Any) -> bool:
    """Tell whether this is a pipeline for zero-shot classification."""
    return is_instance(model, "transformers", "ZeroShotClassificationPipeline")


def is_cross_encoder(model: Any) -> bool:
    """Tell whether this is a CrossEncoder of sentence-transformers."""
    return is_instance(model, "sentence_transformers", "CrossEncoder")


def is_tokenizer(tokenizer: Any) -> bool:
    """Tell whether this is a Hugging Face tokenizer, fast or slow."""
    return is_instance(tokenizer, "transformers", "PreTrainedTokenizerBase")


def without_peft(module: Any) -> Any:
    """Return the model inside a PEFT wrapper, or the module itself."""
    return module.get_base_model() if is_instance(module, "peft", "PeftModel") else module


def is_sequence_classifier(module: Any) -> bool:
    """Tell whether a module is one of the library's text classifiers, or derives from one."""
    names = (base.__name__ for base in type(without_peft(module)).__mro__)
    return any("ForSequenceClassification" in name for name in names)


def transformer_in(module: Any) -> Any:
    """Return the first Hugging Face model in a torch module, or None."""
    # A user's subclass of PreTrainedModel may not know its word vectors, but its body does.
    models = (
        part
        for part in module.modules()
        if is_instance(part, "transformers", "PreTrainedModel") and not is_users_module(part)
    )
    return next(models, None)


def is_users_module(module: Any) -> bool:
    """Tell whether this is a torch module that transformers and PEFT do not define."""
    is_of_library = type(module).__module__.startswith(("transformers.", "peft."))
    return is_instance(module, "torch", "Module") and not is_of_library


def model_and_tokenizer(holder: Any, tokenizer: Any) -> tuple[Any, Any]:
    """Return the model of a pipeline or a CrossEncoder, and its tokenizer unless one is given."""
    return holder.model, holder.tokenizer if tokenizer is None else tokenizer


def default_prompt(encoder: Any) -> str:
    """Return what a model of sentence-transformers puts before each text."""
    return getattr(encoder, "prompts", {}).get(getattr(encoder, "default_prompt_name", None)) or ""
