"""What other packages of skxai may import from this one. None of it is public."""

from skxai.audit._arguments import checked_inputs
from skxai.audit._budget import automatic_budget
from skxai.audit._check import with_page
from skxai.audit._comparison import build_comparison, find_changes
from skxai.audit._data import with_data_page
from skxai.audit._edits import EDIT_NAMES, choose_edits, edited_versions, edits_table, run_edits
from skxai.audit._examples import Examples, OtherRowsError, Ranking, TrainingRow, TrainingSet
from skxai.audit._pages import render
from skxai.audit._probe import Probe, Truth
from skxai.audit._repeats import Repeats
from skxai.audit._seen import Seen
from skxai.audit._shortcuts import Audit, Finding, Training, findings_table, raise_model_error
from skxai.audit._slices import other_columns, slices_table
from skxai.audit._trials import Runner

__all__ = [
    "EDIT_NAMES",
    "Audit",
    "Examples",
    "Finding",
    "OtherRowsError",
    "Probe",
    "Ranking",
    "Repeats",
    "Runner",
    "Seen",
    "Training",
    "TrainingRow",
    "TrainingSet",
    "Truth",
    "automatic_budget",
    "build_comparison",
    "checked_inputs",
    "choose_edits",
    "edited_versions",
    "edits_table",
    "find_changes",
    "findings_table",
    "other_columns",
    "raise_model_error",
    "render",
    "run_edits",
    "slices_table",
    "with_data_page",
    "with_page",
]
