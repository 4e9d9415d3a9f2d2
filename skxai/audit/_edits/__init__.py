"""`try_edits`: whether an answer survives edits that should not change it."""

from skxai.audit._edits.catalogue import EDIT_NAMES, choose_edits, edited_versions
from skxai.audit._edits.find import edits_table, try_edits
from skxai.audit._edits.results import EditResult, run_edits

__all__ = [
    "EDIT_NAMES",
    "EditResult",
    "choose_edits",
    "edited_versions",
    "edits_table",
    "run_edits",
    "try_edits",
]
