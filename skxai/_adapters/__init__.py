"""What explainers can ask of a model, whatever its family."""

from skxai._adapters.base import BRUTE_FORCE, Adapter, Predictions
from skxai._adapters.documents import Document
from skxai._adapters.hub_wrappers import PromptTextModel, TransformersTextModel
from skxai._adapters.inputs import Inputs
from skxai._adapters.memory import ReadingMemory
from skxai._adapters.pipelines import flatten, is_fitted, unwrap
from skxai._adapters.table import KeptAdapter, adapt
from skxai._adapters.targets import OutputWeights, Question, Questions, Target, resolve_targets
from skxai._adapters.wrappers import FunctionTextModel, TorchTextModel

__all__ = [
    "BRUTE_FORCE",
    "Adapter",
    "Document",
    "FunctionTextModel",
    "Inputs",
    "KeptAdapter",
    "OutputWeights",
    "Predictions",
    "PromptTextModel",
    "Question",
    "Questions",
    "ReadingMemory",
    "Target",
    "TorchTextModel",
    "TransformersTextModel",
    "adapt",
    "flatten",
    "is_fitted",
    "resolve_targets",
    "unwrap",
]
