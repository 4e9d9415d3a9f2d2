"""The counterfactual and the training rows that answer the same question as a heatmap."""

from skxai._report.causes.collecting import causes

__all__ = ["causes"]
