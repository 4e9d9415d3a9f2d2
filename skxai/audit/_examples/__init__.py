"""`training_examples`."""

from skxai.audit._examples.find import training_examples
from skxai.audit._examples.row_weights import OtherRowsError
from skxai.audit._examples.training_set import Example, Examples, Ranking, TrainingSet

__all__ = ["Example", "Examples", "OtherRowsError", "Ranking", "TrainingSet", "training_examples"]
