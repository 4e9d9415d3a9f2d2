"""The methods that run a backward pass: LRP, sensitivity analysis and integrated gradients."""

from skxai._explainers.gradient.backward import estimate_relevances
from skxai._explainers.gradient.integrated import IntegratedGradientsExplainer, integrate
from skxai._explainers.gradient.lrp import LRPExplainer
from skxai._explainers.gradient.sensitivity import SensitivityExplainer

__all__ = [
    "IntegratedGradientsExplainer",
    "LRPExplainer",
    "SensitivityExplainer",
    "estimate_relevances",
    "integrate",
]
