"""The explainers: what they all share, and then a file or a folder for each method."""

from skxai._explainers import protocol
from skxai._explainers.auto import (
    TRIAL_TEXT,
    AutoExplainer,
    contrast_only_doubles,
    explain,
    needs_contrast,
)
from skxai._explainers.base import MethodInfo
from skxai._explainers.baseline import BaselineExplainer
from skxai._explainers.counterfactual import CounterfactualExplainer
from skxai._explainers.ei import EIExplainer
from skxai._explainers.external import ExternalExplainer
from skxai._explainers.gradient import (
    IntegratedGradientsExplainer,
    LRPExplainer,
    SensitivityExplainer,
    estimate_relevances,
)
from skxai._explainers.masking import MaskingExplainer
from skxai._explainers.matrices import stack_rows
from skxai._explainers.partitions import explain_partitions
from skxai._explainers.plan import check_budget, check_sizes
from skxai._explainers.probing import probe
from skxai._explainers.progress import listening
from skxai._explainers.questions import ask
from skxai._explainers.results import confidences
from skxai._explainers.runner import split_rows
from skxai._explainers.shapley import ShapleyExplainer
from skxai._explainers.shipping import Shipped
from skxai._explainers.units import Units

__all__ = [
    "TRIAL_TEXT",
    "AutoExplainer",
    "BaselineExplainer",
    "CounterfactualExplainer",
    "EIExplainer",
    "ExternalExplainer",
    "IntegratedGradientsExplainer",
    "LRPExplainer",
    "MaskingExplainer",
    "MethodInfo",
    "SensitivityExplainer",
    "ShapleyExplainer",
    "Shipped",
    "Units",
    "ask",
    "check_budget",
    "check_sizes",
    "confidences",
    "contrast_only_doubles",
    "estimate_relevances",
    "explain",
    "explain_partitions",
    "listening",
    "needs_contrast",
    "probe",
    "protocol",
    "split_rows",
    "stack_rows",
]
