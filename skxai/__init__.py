"""Why your text model said what it said, and how far to trust that answer.

Explainers and their results are here. Models, metrics, pictures, tracking and data are in
``skxai.models``, ``skxai.metrics``, ``skxai.display``, ``skxai.tracking`` and ``skxai.datasets``.
"""

from skxai._adapters import FunctionTextModel, TorchTextModel, TransformersTextModel
from skxai._explainers import (
    BaselineExplainer,
    CounterfactualExplainer,
    EIExplainer,
    ExternalExplainer,
    LRPExplainer,
    SensitivityExplainer,
)
from skxai._explanation import Explanation, Explanations, Phrase
from skxai._version import __version__

__all__ = [
    "BaselineExplainer",
    "CounterfactualExplainer",
    "EIExplainer",
    "Explanation",
    "Explanations",
    "ExternalExplainer",
    "FunctionTextModel",
    "LRPExplainer",
    "Phrase",
    "SensitivityExplainer",
    "TorchTextModel",
    "TransformersTextModel",
    "__version__",
]
