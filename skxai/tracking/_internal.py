"""What other packages of skxai may import from this one. None of it is public."""

from skxai.tracking._commands import log_audit, log_citations
from skxai.tracking._models import find_model, identify_model, log_history
from skxai.tracking._overview import log_dataset, rank_runs, runs_page, show_in_table
from skxai.tracking._results import log_plot
from skxai.tracking._runs import (
    active_run,
    artifact_place,
    as_markdown,
    describe_run,
    start_run,
    write,
)
from skxai.tracking._sharing import SharedModel
from skxai.tracking._store import latest_experiment, open_store

__all__ = [
    "SharedModel",
    "active_run",
    "artifact_place",
    "as_markdown",
    "describe_run",
    "find_model",
    "identify_model",
    "latest_experiment",
    "log_audit",
    "log_citations",
    "log_dataset",
    "log_history",
    "log_plot",
    "open_store",
    "rank_runs",
    "runs_page",
    "show_in_table",
    "start_run",
    "write",
]
