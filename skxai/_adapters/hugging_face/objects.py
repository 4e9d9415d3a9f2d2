"""The adapters for objects of transformers, sentence-transformers and SetFit, taken as they are.

Most of those adapters load torch, so each is imported when it is needed.
"""

from typing import Any

import numpy as np

from skxai._adapters.base import Adapter
from skxai._adapters.hugging_face.kinds import (
    is_sequence_classifier,
    is_tokenizer,
    is_zero_shot_pipeline,
    transformer_in,
)
from skxai._adapters.hugging_face.language_models import GenerativeTextModel
from skxai._adapters.hugging_face.loading import generation_settings
from skxai._adapters.hugging_face.wrappers import TransformersTextModel, ZeroShotTextModel
from skxai._adapters.pipelines import is_customised
from skxai._tasks import TASKS
from skxai._utils import import_extra, is_instance


def pipeline_adapter(pipeline: Any) -> Adapter[Any]:
    """Serve a pipeline that classifies texts or tokens, is zero-shot, or generates text."""
    if is_instance(pipeline, "transformers", "TextGenerationPipeline"):
        return _generation_adapter(pipeline)
    if not is_zero_shot_pipeline(pipeline):
        return TransformersTextModel(pipeline)._adapter()
    settings = {**pipeline._preprocess_params, **pipeline._postprocess_params}
    if "candidate_labels" not in settings:
        raise TypeError(
            "This zero-shot pipeline has no classes of its own. Make it with candidate_labels="
            "[...], or pass ZeroShotTextModel(pipeline, classes)."
        )
    task = "multilabel" if settings.get("multi_label") else "classification"
    model = ZeroShotTextModel(pipeline, settings["candidate_labels"], task=task)
    model.hypothesis = settings.get("hypothesis_template", model.hypothesis)
    return model._adapter()


def _generation_adapter(pipeline: Any) -> Adapter[Any]:
    if is_customised(pipeline):
        raise TypeError(
            "skxai cannot follow the steps that this pipeline has replaced. Pass its prompt "
            "yourself, as in GenerativeTextModel(pipeline, template)."
        )
    model, prefix = GenerativeTextModel(pipeline), pipeline._preprocess_params.get("prefix")
    model.template = prefix + "{text}" if prefix else None
    model.max_new_tokens = generation_settings(pipeline).get("max_new_tokens", model.max_new_tokens)
    return model._adapter()


def cross_encoder_adapter(encoder: Any) -> Adapter[Any]:
    """Serve a CrossEncoder. One without a classification head is explained by its outputs."""
    from skxai._adapters.hugging_face.classifiers import CrossEncoderCall, own_call_adapter

    _check_versions()
    if is_sequence_classifier(encoder.model):
        return TransformersTextModel(encoder)._adapter()
    call, labels = CrossEncoderCall(encoder), np.arange(encoder.num_labels)
    name = "regression" if len(labels) == 1 else "classification"
    task = TASKS["multilabel" if call.link == "sigmoid" else name](labels)
    adapter = own_call_adapter(encoder, call, task, "it has no head for sequence classification")
    assert adapter is not None
    return adapter


def similarity_adapter(encoder: Any) -> Adapter[Any]:
    """Serve a SentenceTransformer, whose output is the similarity of a pair."""
    from skxai._adapters.hugging_face.sentences import similarity

    if _starts_with_transformer(encoder):
        return similarity.SimilarityAdapter(encoder)
    return similarity.own_call_adapter(encoder, "it does not start with a transformer")


def setfit_adapter(model: Any) -> Adapter[Any]:
    """Serve a SetFit model, with a head from scikit-learn or from torch."""
    from skxai._adapters.hugging_face.sentences import setfit

    setfit.check_trained(model)
    if not _starts_with_transformer(model.model_body):
        return setfit.own_call_adapter(model, "its body does not start with a transformer")
    family = setfit.TorchHeadAdapter if model.has_differentiable_head else setfit.PipelineAdapter
    return family(model)


def sentence_adapter(model: Any, encoder: Any) -> Adapter[Any] | None:
    """Return the adapter for a pipeline that starts with a SentenceEncoder, if one serves it."""
    from skxai._adapters.hugging_face.sentences import SentenceAdapter

    return SentenceAdapter(model) if _starts_with_transformer(encoder._loaded) else None


def subword_adapter(wrapper: Any, by_words: Any) -> Adapter[Any] | None:
    """Serve a TorchTextModel whose module expects the special tokens of a Hugging Face tokenizer.

    `by_words` is its usual adapter. If that one is right, None is returned.
    """
    from skxai._adapters.hugging_face.classifiers import OwnHeadAdapter

    tokenizer, body = wrapper.tokenizer, transformer_in(by_words.module)
    if not is_tokenizer(tokenizer):
        if body is None or not by_words.lacks_start_token(body):
            return None
        tokenizer = getattr(tokenizer, "__self__", None)  # of the method `tokenize`
    if not is_tokenizer(tokenizer):
        raise ValueError(
            f"The module holds a {type(body).__name__}, which would get its words without the "
            "special tokens that it was trained with. Pass the Hugging Face tokenizer itself as "
            "tokenizer, or use TransformersTextModel(module, tokenizer)."
        )
    adapter = OwnHeadAdapter(
        wrapper, by_words.module, tokenizer, by_words.classes, wrapper.task, forward=wrapper.forward
    )
    if wrapper.mask_id is not None:
        adapter.mask_id = int(wrapper.mask_id)
    return adapter


def _check_versions() -> None:
    import_extra("transformers", extra="transformers", purpose="This model")
    import_extra("sentence_transformers", extra="sentences", purpose="This model")


def _starts_with_transformer(encoder: Any) -> bool:
    _check_versions()
    first = encoder[0]
    has_tokenizer = is_tokenizer(getattr(first, "tokenizer", None))
    return has_tokenizer and hasattr(getattr(first, "auto_model", None), "get_input_embeddings")
