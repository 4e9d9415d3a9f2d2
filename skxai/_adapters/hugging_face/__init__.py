"""Hugging Face models. Their adapters load torch, so each is imported when it is needed."""

from skxai._adapters.hugging_face.language_models import GenerativeTextModel, PromptTextModel
from skxai._adapters.hugging_face.loading import generates_text
from skxai._adapters.hugging_face.objects import (
    cross_encoder_adapter,
    pipeline_adapter,
    sentence_adapter,
    setfit_adapter,
    similarity_adapter,
    subword_adapter,
)
from skxai._adapters.hugging_face.wrappers import (
    TransformersTextModel,
    ZeroShotTextModel,
)

__all__ = [
    "GenerativeTextModel",
    "PromptTextModel",
    "TransformersTextModel",
    "ZeroShotTextModel",
    "cross_encoder_adapter",
    "generates_text",
    "pipeline_adapter",
    "sentence_adapter",
    "setfit_adapter",
    "similarity_adapter",
    "subword_adapter",
]
