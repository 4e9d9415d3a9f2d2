"""What explainers can ask of a model, whatever its family."""

from skxai._adapters.base import Adapter, Method, Relevance, Sensitivity, WordScores
from skxai._adapters.documents import Document, Inputs
from skxai._adapters.pipelines import flatten, unwrap
from skxai._adapters.selection import adapt, is_fitted
from skxai._adapters.targets import NOTHING, PREDICTED, THE_REST, Target, resolve_targets
from skxai._adapters.wrappers import FunctionTextModel, TorchTextModel, TransformersTextModel

__all__ = [
    "NOTHING",
    "PREDICTED",
    "THE_REST",
    "Adapter",
    "Document",
    "FunctionTextModel",
    "Inputs",
    "Method",
    "Relevance",
    "Sensitivity",
    "Target",
    "TorchTextModel",
    "TransformersTextModel",
    "WordScores",
    "adapt",
    "flatten",
    "is_fitted",
    "resolve_targets",
    "unwrap",
]
