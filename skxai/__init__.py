"""Why your text model said what it said, and how far to trust that answer.

Explainers, their results and the report are here. Models, metrics, pictures, tracking and data are
in ``skxai.models``, ``.metrics``, ``.display``, ``.tracking`` and ``.datasets``.
"""

from skxai._adapters import (
    FunctionTextModel,
    PromptTextModel,
    TorchTextModel,
    TransformersTextModel,
)
from skxai._explainers import (
    BaselineExplainer,
    CounterfactualExplainer,
    EIExplainer,
    ExternalExplainer,
    LRPExplainer,
    MaskingExplainer,
    SensitivityExplainer,
)
from skxai._explanation import Explanation, Explanations, Phrase
from skxai._report import Report, make_report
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
    "MaskingExplainer",
    "Phrase",
    "PromptTextModel",
    "Report",
    "SensitivityExplainer",
    "TorchTextModel",
    "TransformersTextModel",
    "__version__",
    "make_report",
]
