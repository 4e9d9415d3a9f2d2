"""Shapley values."""

from skxai._explainers.shapley.explainer import ShapleyExplainer
from skxai._explainers.shapley.sampling import Design, count_coalitions, make_design

__all__ = ["Design", "ShapleyExplainer", "count_coalitions", "make_design"]
