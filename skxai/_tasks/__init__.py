"""What a model's outputs mean: one number, one class, or any set of labels."""

from skxai._tasks.base import Task
from skxai._tasks.label_sets import indicator_matrix, is_multilabel, rarest_labels
from skxai._tasks.multiclass import Multiclass
from skxai._tasks.multilabel import Multilabel
from skxai._tasks.regression import Regression

TASKS = {task.name: task for task in (Multiclass, Regression, Multilabel)}

__all__ = [
    "TASKS",
    "Multiclass",
    "Multilabel",
    "Regression",
    "Task",
    "indicator_matrix",
    "is_multilabel",
    "rarest_labels",
]
