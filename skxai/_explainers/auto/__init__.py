"""The explainer that chooses a method, and checks its scores by deleting words."""

from skxai._explainers.auto.choice import contrast_only_doubles, needs_contrast
from skxai._explainers.auto.explainer import TRIAL_TEXT, AutoExplainer, explain

__all__ = ["TRIAL_TEXT", "AutoExplainer", "contrast_only_doubles", "explain", "needs_contrast"]
