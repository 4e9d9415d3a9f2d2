"""Traits: what a text can have, each with the edits that take it out and put it in."""

from skxai.audit._traits.base import Trait
from skxai.audit._traits.distinct import distinct, is_part_of, rows_apart
from skxai.audit._traits.forms import Forms
from skxai.audit._traits.measures import MeasuredTrait, without_punctuation
from skxai.audit._traits.spans import SpanTrait
from skxai.audit._traits.table import TraitTable

__all__ = [
    "Forms",
    "MeasuredTrait",
    "SpanTrait",
    "Trait",
    "TraitTable",
    "distinct",
    "is_part_of",
    "rows_apart",
    "without_punctuation",
]
