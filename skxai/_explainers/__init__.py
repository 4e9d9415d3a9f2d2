"""The explainers, one file a method."""

from skxai._explainers.auto import AutoExplainer, explain
from skxai._explainers.baseline import BaselineExplainer
from skxai._explainers.counterfactual import CounterfactualExplainer
from skxai._explainers.ei import EIExplainer
from skxai._explainers.external import ExternalExplainer
from skxai._explainers.integrated_gradients import IntegratedGradientsExplainer
from skxai._explainers.lrp import LRPExplainer
from skxai._explainers.masking import MaskingExplainer
from skxai._explainers.sensitivity import SensitivityExplainer
from skxai._explainers.shapley import ShapleyExplainer

__all__ = [
    "AutoExplainer",
    "BaselineExplainer",
    "CounterfactualExplainer",
    "EIExplainer",
    "ExternalExplainer",
    "IntegratedGradientsExplainer",
    "LRPExplainer",
    "MaskingExplainer",
    "SensitivityExplainer",
    "ShapleyExplainer",
    "explain",
]
