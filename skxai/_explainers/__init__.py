"""The explainers, one file a method."""

from skxai._explainers.baseline import BaselineExplainer
from skxai._explainers.counterfactual import CounterfactualExplainer
from skxai._explainers.ei import EIExplainer
from skxai._explainers.external import ExternalExplainer
from skxai._explainers.lrp import LRPExplainer
from skxai._explainers.masking import MaskingExplainer
from skxai._explainers.sensitivity import SensitivityExplainer

__all__ = [
    "BaselineExplainer",
    "CounterfactualExplainer",
    "EIExplainer",
    "ExternalExplainer",
    "LRPExplainer",
    "MaskingExplainer",
    "SensitivityExplainer",
]
