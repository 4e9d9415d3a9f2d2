"""Judging explanations."""

from skxai.metrics._deletion import (
    DeletionCurve,
    DeletionScorer,
    deletion_curve,
    make_deletion_scorer,
)
from skxai.metrics._epi import EPIResult, EPIScorer, explanatory_power_index, make_epi_scorer

__all__ = [
    "DeletionCurve",
    "DeletionScorer",
    "EPIResult",
    "EPIScorer",
    "deletion_curve",
    "explanatory_power_index",
    "make_deletion_scorer",
    "make_epi_scorer",
]
