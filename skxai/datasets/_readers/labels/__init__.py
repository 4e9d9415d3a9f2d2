"""Reading the cells of the label columns as classes, numbers or lists of labels."""

from skxai.datasets._readers.labels.indicators import is_indicator
from skxai.datasets._readers.labels.target import make_target

__all__ = ["is_indicator", "make_target"]
