"""What explainers can ask of a model, whatever its family."""

from skxai._adapters.base import Adapter, PassCost, Predictions, Source
from skxai._adapters.capabilities import (
    Elements,
    ForwardPass,
    Linear,
    LinearPass,
    LRPSettings,
    Network,
    Steps,
    UnexplainableError,
    Weights,
    embedding_size,
    has_relevance,
    obstacle_of,
)
from skxai._adapters.document_cache import DocumentCache
from skxai._adapters.documents import Document, shortened_inputs
from skxai._adapters.hugging_face import (
    GenerativeTextModel,
    PromptTextModel,
    TransformersTextModel,
    ZeroShotTextModel,
    generates_text,
)
from skxai._adapters.inputs import MAX_CHARACTERS, NO_DOCUMENTS, Inputs
from skxai._adapters.libraries import LabelledPyfunc, is_library_model
from skxai._adapters.masks import Deletions, Masks, Spans, masked_documents
from skxai._adapters.pipelines import flatten, step_names, unwrap
from skxai._adapters.registry import (
    AdapterCache,
    adapt,
    first_documents,
    inspect_model,
    is_fitted,
    require_fitted,
)
from skxai._adapters.repeatability import check_outputs_repeat
from skxai._adapters.sklearn import LinearHead, NaiveBayesHead, StackedHead
from skxai._adapters.spans import Generator, SpanAdapter
from skxai._adapters.wrappers import FunctionTextModel, TorchTextModel

__all__ = [
    "MAX_CHARACTERS",
    "NO_DOCUMENTS",
    "Adapter",
    "AdapterCache",
    "Deletions",
    "Document",
    "DocumentCache",
    "Elements",
    "ForwardPass",
    "FunctionTextModel",
    "GenerativeTextModel",
    "Generator",
    "Inputs",
    "LRPSettings",
    "LabelledPyfunc",
    "Linear",
    "LinearHead",
    "LinearPass",
    "Masks",
    "NaiveBayesHead",
    "Network",
    "PassCost",
    "Predictions",
    "PromptTextModel",
    "Source",
    "SpanAdapter",
    "Spans",
    "StackedHead",
    "Steps",
    "TorchTextModel",
    "TransformersTextModel",
    "UnexplainableError",
    "Weights",
    "ZeroShotTextModel",
    "adapt",
    "check_outputs_repeat",
    "embedding_size",
    "first_documents",
    "flatten",
    "generates_text",
    "has_relevance",
    "inspect_model",
    "is_fitted",
    "is_library_model",
    "masked_documents",
    "obstacle_of",
    "require_fitted",
    "shortened_inputs",
    "step_names",
    "unwrap",
]
