"""`training_examples`."""

from skxai.audit._examples.find import training_examples
from skxai.audit._examples.row_weights import OtherRowsError
from skxai.audit._examples.training_set import Examples, Ranking, TrainingRow, TrainingSet

__all__ = [
    "Examples",
    "OtherRowsError",
    "Ranking",
    "TrainingRow",
    "TrainingSet",
    "training_examples",
]
