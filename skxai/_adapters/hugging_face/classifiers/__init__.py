"""Sequence classifiers, zero-shot ones and users' own heads, read through the user's own call."""

from skxai._adapters.hugging_face.classifiers.calls import CrossEncoderCall, ModelCall, call_of
from skxai._adapters.hugging_face.classifiers.classifier import (
    ClassifierAdapter,
    own_call_adapter,
    task_of_call,
)
from skxai._adapters.hugging_face.classifiers.own_head import OwnHeadAdapter
from skxai._adapters.hugging_face.classifiers.subwords import SubwordAdapter
from skxai._adapters.hugging_face.classifiers.zero_shot import (
    EntailmentCall,
    ZeroShotAdapter,
    ZeroShotPipelineCall,
)

__all__ = [
    "ClassifierAdapter",
    "CrossEncoderCall",
    "EntailmentCall",
    "ModelCall",
    "OwnHeadAdapter",
    "SubwordAdapter",
    "ZeroShotAdapter",
    "ZeroShotPipelineCall",
    "call_of",
    "own_call_adapter",
    "task_of_call",
]
