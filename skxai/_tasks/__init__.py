"""What a model's outputs mean: one number, one class, any set of labels, or pieces of text."""

from skxai._tasks.base import Mistake, Task, describe_prediction
from skxai._tasks.flip_criteria import FlipCriterion
from skxai._tasks.label_sets import (
    has_label,
    indicator_matrix,
    is_multilabel,
    labelled_rows,
    rarest_labels,
    unlabelled_note,
)
from skxai._tasks.multiclass import Multiclass
from skxai._tasks.multilabel import Multilabel
from skxai._tasks.registry import TASKS
from skxai._tasks.regression import Regression
from skxai._tasks.scales import SMALLEST_PROBABILITY, Scale, log_odds_of_logits, log_probabilities
from skxai._tasks.spans import (
    Entities,
    Extraction,
    Generation,
    Span,
    SpanTask,
    overlap,
    spans_in,
    survives,
)
from skxai._tasks.targets import OutputWeights, Question, Questions, Target, resolve_targets

__all__ = [
    "SMALLEST_PROBABILITY",
    "TASKS",
    "Entities",
    "Extraction",
    "FlipCriterion",
    "Generation",
    "Mistake",
    "Multiclass",
    "Multilabel",
    "OutputWeights",
    "Question",
    "Questions",
    "Regression",
    "Scale",
    "Span",
    "SpanTask",
    "Target",
    "Task",
    "describe_prediction",
    "has_label",
    "indicator_matrix",
    "is_multilabel",
    "labelled_rows",
    "log_odds_of_logits",
    "log_probabilities",
    "overlap",
    "rarest_labels",
    "resolve_targets",
    "spans_in",
    "survives",
    "unlabelled_note",
]
