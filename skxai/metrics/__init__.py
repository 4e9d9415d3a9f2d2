"""Judging explanations. The classes are public so that saved results and searches can name them."""

from skxai.metrics._agreement import average_precision, span_overlap, token_f1
from skxai.metrics._comparison import compare_explainers
from skxai.metrics._deletion import (
    DeletionCurve,
    DeletionScorer,
    deletion_curve,
    make_deletion_scorer,
)
from skxai.metrics._epi import EPIResult, EPIScorer, explanatory_power_index, make_epi_scorer
from skxai.metrics._faithfulness import comprehensiveness, deletion_area, sufficiency
from skxai.metrics._sanity import sanity_check
from skxai.metrics._scorer import ExplanationScorer, make_explanation_scorer

__all__ = [
    "DeletionCurve",
    "DeletionScorer",
    "EPIResult",
    "EPIScorer",
    "ExplanationScorer",
    "average_precision",
    "compare_explainers",
    "comprehensiveness",
    "deletion_area",
    "deletion_curve",
    "explanatory_power_index",
    "make_deletion_scorer",
    "make_epi_scorer",
    "make_explanation_scorer",
    "sanity_check",
    "span_overlap",
    "sufficiency",
    "token_f1",
]
