"""What explainers can ask of a model, whatever its family."""

from skxai._adapters.base import PREDICTED, Adapter, Method, Relevance, Sensitivity, WordScores
from skxai._adapters.documents import Document, Inputs
from skxai._adapters.pipelines import flatten
from skxai._adapters.selection import adapt, is_fitted
from skxai._adapters.wrappers import FunctionTextModel, TorchTextModel, TransformersTextModel

__all__ = [
    "PREDICTED",
    "Adapter",
    "Document",
    "FunctionTextModel",
    "Inputs",
    "Method",
    "Relevance",
    "Sensitivity",
    "TorchTextModel",
    "TransformersTextModel",
    "WordScores",
    "adapt",
    "flatten",
    "is_fitted",
]
