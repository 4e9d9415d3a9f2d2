"""What the explainers that keep to a budget, or draw at random, have in common."""

import zlib
from numbers import Integral
from typing import Any

import numpy as np

from skxai._adapters import Document

SMALLEST_BUDGET = 3  # the whole text, the model's decision for it, and one copy


def check_budget(budget: Any, smallest: int = SMALLEST_BUDGET, largest: float = np.inf) -> None:
    """Raise unless `budget` is "auto" or a whole number within the limits."""
    if isinstance(budget, str) and budget == "auto":
        return
    if not isinstance(budget, Integral) or isinstance(budget, bool) or int(budget) < smallest:
        raise ValueError(
            f"budget must be 'auto' or a whole number of at least {smallest}; got {budget!r}."
        )
    if int(budget) > largest:
        raise ValueError(f"budget may be at most {largest:,}; got {budget:,}.")


def random_for(document: Document, seed: int) -> np.random.Generator:
    """Seed by the text, so that a document's scores do not depend on its batch."""
    return np.random.default_rng([seed, zlib.crc32(document.text.encode(errors="replace"))])
