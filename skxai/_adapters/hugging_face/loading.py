"""Loading Hugging Face models, and making sure that their heads were trained."""

import os
import warnings
from collections.abc import Iterable
from typing import Any

from skxai._adapters.hugging_face.kinds import (
    is_cross_encoder,
    is_pipeline,
    is_sequence_classifier,
    is_tokenizer,
    is_users_module,
    model_and_tokenizer,
    transformer_in,
    without_peft,
)
from skxai._adapters.hugging_face.peft_folders import find_peft_config, load_with_peft
from skxai._utils import import_extra, is_instance

_NO_HEAD = (
    "{name} has no trained classification head, so its outputs would be random ({evidence}). Use a "
    "checkpoint that was fine-tuned for sequence classification, or train one. For a sentence "
    "encoder use skxai.models.make_sentence_model, and for a language model PromptTextModel or "
    "GenerativeTextModel. Any other way to classify can be wrapped in FunctionTextModel."
)
# The weights of these heads have the same names as a text classifier's, and load without a word.
_OTHER_HEADS = {
    "ForTokenClassification": "labels each token",
    "TOKEN_CLS": "labels each token",
    "ForMultipleChoice": "chooses among several texts",
}
# The heads whose outputs are spans: the ending of their classes' names, and their name in PEFT.
SPAN_HEADS = {
    "entities": ("ForTokenClassification", "TOKEN_CLS"),
    "answer": ("ForQuestionAnswering", "QUESTION_ANS"),
}
_GENERATING_HEADS = "ForCausalLM", "LMHeadModel", "ForConditionalGeneration", "_LM"
_GREEDY_SETTINGS = """bad_words_ids eos_token_id max_new_tokens min_new_tokens no_repeat_ngram_size
    repetition_penalty sequence_bias suppress_tokens""".split()
_POOLING_LAYERS = "pooler", "pre_classifier"


def load_classifier(model: Any, tokenizer: Any, dtype: Any, device: Any) -> tuple[Any, Any]:
    """Return the model and its tokenizer. Each may be given as a name, a folder or an object."""
    library = _library()
    if is_pipeline(model) or is_cross_encoder(model):
        _check_pipeline(model)
        model, tokenizer = model_and_tokenizer(model, tokenizer)
    if isinstance(model, str | os.PathLike):
        name, loader = str(model), library.AutoModelForSequenceClassification
        model, missing, tokenizer = _load(loader, name, tokenizer, dtype, device)
        of_peft = getattr(getattr(model, "active_peft_config", None), "task_type", None)
        if purpose := _other_purpose([of_peft] if of_peft else model.config.architectures):
            raise ValueError(
                f"{name} is not a text classifier: it {purpose}. For entities, leave task out. To "
                "explain any other output, wrap a function that returns that number for each text "
                "in FunctionTextModel."
            )
        if missing:
            raise ValueError(_NO_HEAD.format(name=name, evidence=f"it lacks {missing[0]}"))
    elif is_sequence_classifier(model):
        _refuse_conversion(model, dtype, device)
        _check_head(without_peft(model))
    elif is_users_module(model) and (body := transformer_in(model)) is not None:
        _refuse_conversion(body, dtype, device)
        return model, _load_tokenizer(body, tokenizer)
    else:
        raise TypeError(
            "name_or_model must be a name, a folder, a text-classification pipeline, a model from "
            "AutoModelForSequenceClassification, or your own module around a Hugging Face model, "
            f"but is a {type(without_peft(model)).__name__}."
        )
    return model, _load_tokenizer(model, tokenizer)


def span_task_of(model: Any) -> str | None:
    """Return the key of `SPAN_HEADS` for a name, a folder or an object, if it has such a head."""
    if is_pipeline(model):
        is_tagger = is_instance(model, "transformers", "TokenClassificationPipeline")
        return "entities" if is_tagger else None
    names = _head_names(model)
    tasks = (task for task, ends in SPAN_HEADS.items() for name in names if name.endswith(ends))
    return next(tasks, None)


def generates_text(name: str) -> bool:
    """Tell whether a name or a folder is that of a language model."""
    return any(head.endswith(_GENERATING_HEADS) for head in _head_names(name))


def _head_names(model: Any) -> list[str]:
    """List the names that show a model's head: of its classes, or of its task in PEFT."""
    if not isinstance(model, str | os.PathLike):
        return [base.__name__ for base in type(without_peft(model)).__mro__]
    library = _library()
    if (peft_config := find_peft_config(str(model))) is not None:
        return [peft_config.task_type or ""]
    return library.AutoConfig.from_pretrained(str(model)).architectures or []


def load_span_model(
    model: Any, task: str, tokenizer: Any, dtype: Any, device: Any
) -> tuple[Any, Any]:
    """Return a model with the head for a key of `SPAN_HEADS`, and its tokenizer."""
    head, is_name = SPAN_HEADS[task][0], isinstance(model, str | os.PathLike)
    # A tagger's weights would load from a classifier's checkpoint, since they have the same names.
    has_head = span_task_of(model) == task
    if has_head and is_name:
        name, loader = str(model), getattr(_library(), f"AutoModel{head}")
        model, missing, tokenizer = _load(loader, name, tokenizer, dtype, device)
        has_head = not missing
    elif has_head:
        if is_pipeline(model):
            model, tokenizer = model_and_tokenizer(model, tokenizer)
        _refuse_conversion(model, dtype, device)
        has_head = not _has_new_head(without_peft(model), head)
    if not has_head:
        raise ValueError(
            f"The model has no trained head for task={task!r}, so its outputs would be random. Use "
            f"a checkpoint that was fine-tuned with AutoModel{head}."
        )
    return model, _load_tokenizer(model, tokenizer)


def _has_new_head(model: Any, head: str) -> bool:
    saved_as = model.config.architectures or []
    if not saved_as or any(name.endswith(head) for name in saved_as):
        return False
    return _are_untrained(
        _biases([part for part in model.children() if part is not model.base_model])
    )


def _biases(layers: list[Any]) -> list[Any]:
    weights = [pair for layer in layers for pair in layer.named_parameters()]
    return [weight for name, weight in weights if name.endswith("bias") and not weight.is_meta]


def _are_untrained(biases: list[Any]) -> bool:
    """Tell whether all biases are exactly zero, as in a new head. Any training moves them."""
    return bool(biases) and not any(bias.any() for bias in biases)


def load_language_model(model: Any, tokenizer: Any, dtype: Any, device: Any) -> tuple[Any, Any]:
    """Return a causal or encoder-decoder language model, and its tokenizer."""
    library = _library()
    if is_pipeline(model):
        model, tokenizer = model_and_tokenizer(model, tokenizer)
    if isinstance(model, str | os.PathLike):
        name, peft_config = str(model), find_peft_config(str(model))
        base_name = name if peft_config is None else peft_config.base_model_name_or_path
        is_causal = not library.AutoConfig.from_pretrained(base_name).is_encoder_decoder
        loader = library.AutoModelForCausalLM if is_causal else library.AutoModelForSeq2SeqLM
        model, missing, tokenizer = _load(loader, name, tokenizer, dtype, device)
        if missing:
            raise ValueError(
                f"{name} is not a trained language model: it lacks {missing[0]}. Use a checkpoint "
                "that generates text, or TransformersTextModel for a classifier."
            )
    elif isinstance(without_peft(model), library.GenerationMixin):
        _refuse_conversion(model, dtype, device)
    else:
        raise TypeError(
            "name_or_model must be a name, a folder, a pipeline, or a model from "
            "AutoModelForCausalLM or AutoModelForSeq2SeqLM, but is a "
            f"{type(without_peft(model)).__name__}."
        )
    return model, _load_tokenizer(model, tokenizer)


def generation_settings(model: Any) -> dict[str, Any]:
    """Return those of a pipeline's settings that bear on a greedy answer."""
    if not is_pipeline(model):
        return {}
    # Where a pipeline keeps them depends on its version.
    arguments = {**getattr(model, "_generate_kwargs", {}), **model._forward_params}
    configured = arguments.get("generation_config", getattr(model, "generation_config", None))
    settings = {**getattr(configured, "__dict__", {}), **arguments}
    return {name: settings[name] for name in _GREEDY_SETTINGS if settings.get(name) is not None}


def _library() -> Any:
    return import_extra("transformers", extra="transformers", purpose="This model")


def _load(
    loader: Any, name: str, tokenizer: Any, dtype: Any, device: Any
) -> tuple[Any, list[str], Any]:
    """Return a model, the weights that its checkpoint lacked, and where its tokenizer is."""
    options = {"dtype": "float32" if dtype is None else dtype, "output_loading_info": True}
    if (peft_config := find_peft_config(name)) is None:
        model, report = loader.from_pretrained(name, **options)
        missing, source = report["missing_keys"], name
    else:
        model, missing, source = load_with_peft(loader, name, peft_config, options)
    model = model if device is None else model.to(device)
    return model, sorted(missing), source if tokenizer is None else tokenizer


def _load_tokenizer(model: Any, tokenizer: Any) -> Any:
    name = model.name_or_path if tokenizer is None else tokenizer
    if is_tokenizer(name):
        return name
    if not isinstance(name, str | os.PathLike):
        raise TypeError(
            "tokenizer must be a name, a folder or a tokenizer of transformers, but is a "
            f"{type(name).__name__}."
        )
    if not name:
        raise ValueError("The model does not say where it came from. Pass tokenizer=.")
    tokenizer = _library().AutoTokenizer.from_pretrained(name)
    # For a folder without its files, the library makes a tokenizer that knows no words.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ValueError(f"{name} holds no tokenizer. Save it there, or pass tokenizer=.")
    return tokenizer


def _refuse_conversion(model: Any, dtype: Any, device: Any) -> None:
    """Refuse settings that would change the user's own object."""
    is_there = device is None or str(device) in (model.device.type, str(model.device))
    for name, is_kept in [("dtype", dtype in (None, "auto")), ("device", is_there)]:
        if not is_kept:
            raise ValueError(
                f"{name} is for a name or a folder. A loaded model runs as it is: convert it "
                f"yourself, as in model.to({name})."
            )


def _check_pipeline(model: Any) -> None:
    is_classifier = is_instance(model, "transformers", "TextClassificationPipeline")
    if is_pipeline(model) and not is_classifier:
        raise TypeError(
            f"A {type(model).__name__} has no classes of its own. Pass a text-classification "
            "pipeline. Give a zero-shot pipeline its classes with ZeroShotTextModel, and a "
            "language model its prompt with PromptTextModel or GenerativeTextModel. For a model "
            "that extracts answers, pass the pipeline's model and tokenizer. Wrap a function that "
            "calls any other pipeline in FunctionTextModel."
        )


def _other_purpose(architectures: Iterable[str] | None) -> str | None:
    names = tuple(architectures or ())
    endings = (ending for ending in _OTHER_HEADS if any(name.endswith(ending) for name in names))
    return _OTHER_HEADS.get(next(endings, ""))


def _check_head(model: Any) -> None:
    """Refuse an untrained head. A loaded model may have been fine-tuned since its checkpoint."""
    saved_as = model.config.architectures or []
    if not saved_as or any("ForSequenceClassification" in name for name in saved_as):
        return
    heads = [part for part in model.children() if part is not model.base_model]
    can_tell = _other_purpose(saved_as) is None
    if not can_tell:
        # That task may have trained the last layer, but never the one that pools the text.
        pooling = [part for name, part in model.named_modules() if name.endswith(_POOLING_LAYERS)]
        heads, can_tell = pooling or heads, bool(pooling)
    biases, evidence = _biases(heads), f"it was saved as a {saved_as[0]}"
    if _are_untrained(biases):
        raise ValueError(_NO_HEAD.format(name=model.name_or_path or "The model", evidence=evidence))
    if not biases or not can_tell:
        warnings.warn(
            f"The model's checkpoint has no classification head: {evidence}. Unless you have "
            "fine-tuned it since, its outputs and their explanations are random.",
            stacklevel=2,
        )
