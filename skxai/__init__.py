"""Why your text model said what it said, and how far to trust that answer.

Explainers, their results and the report are here. The audit, models, metrics, pictures, tracking
and data are in ``skxai.audit``, ``.models``, ``.metrics``, ``.display``, ``.tracking`` and
``.datasets``.
"""

from skxai._adapters import (
    FunctionTextModel,
    GenerativeTextModel,
    PromptTextModel,
    TorchTextModel,
    TransformersTextModel,
    ZeroShotTextModel,
)
from skxai._citations import Citation, CitedAnswer, Claim, cite
from skxai._explainers import (
    AutoExplainer,
    BaselineExplainer,
    CounterfactualExplainer,
    EIExplainer,
    ExternalExplainer,
    IntegratedGradientsExplainer,
    LRPExplainer,
    MaskingExplainer,
    SensitivityExplainer,
    ShapleyExplainer,
    explain,
    explain_partitions,
)
from skxai._explanation import Deletion, Explanation, Explanations, Phrase
from skxai._report import Report, make_report
from skxai._tasks import Span
from skxai._version import __version__

__all__ = [
    "AutoExplainer",
    "BaselineExplainer",
    "Citation",
    "CitedAnswer",
    "Claim",
    "CounterfactualExplainer",
    "Deletion",
    "EIExplainer",
    "Explanation",
    "Explanations",
    "ExternalExplainer",
    "FunctionTextModel",
    "GenerativeTextModel",
    "IntegratedGradientsExplainer",
    "LRPExplainer",
    "MaskingExplainer",
    "Phrase",
    "PromptTextModel",
    "Report",
    "SensitivityExplainer",
    "ShapleyExplainer",
    "Span",
    "TorchTextModel",
    "TransformersTextModel",
    "ZeroShotTextModel",
    "__version__",
    "cite",
    "explain",
    "explain_partitions",
    "make_report",
]
