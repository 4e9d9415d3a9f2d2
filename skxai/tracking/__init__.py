"""Logging to MLflow: choose a store, start a run, and pass finished objects to ``log_*``."""

from skxai.tracking._models import load_model, log_model
from skxai.tracking._results import (
    log_comparison,
    log_deletion_curve,
    log_epi,
    log_explanations,
    log_params,
    log_report,
)
from skxai.tracking._searches import log_search
from skxai.tracking._serving import ServedModel
from skxai.tracking._store import use_store

__all__ = [
    "ServedModel",
    "load_model",
    "log_comparison",
    "log_deletion_curve",
    "log_epi",
    "log_explanations",
    "log_model",
    "log_params",
    "log_report",
    "log_search",
    "use_store",
]
