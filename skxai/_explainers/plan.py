"""How much work a method needs for one document.

An adapter says what a forward pass costs, and an explainer's `Plan` says how many it needs. Size
limits, chunk sizes, progress bars, the warning of a slow job and the sample sizes of a report all
follow from those two.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters import Adapter, Document, Inputs, PassCost
from skxai._messages import Hint, Message, Option, row_error
from skxai._utils import is_whole_number

MAX_WORDS = 200_000
SMALLEST_BUDGET = 3  # the whole text, the model's decision for it, and one perturbed text
FEWER_DOCUMENTS = "explain fewer or shorter documents"

# A longer text is tokenised in growing parts, so that refusing it takes little time and memory.
_FIRST_CHARACTERS = 1_000_000
_ONE_AT_A_TIME = 10**6  # a divisor that leaves one document in each chunk


def max_passes(cost: PassCost) -> int:
    """Return the most passes of that cost that one document may take."""
    return 200_000 if cost >= PassCost.FULL else 5_000_000


def full_pass_cost(adapter: Adapter) -> PassCost:
    """Return the cost of a pass that no fast path for spans can shorten."""
    return max(adapter.pass_cost(), PassCost.FULL)


def advise(*ways: tuple[str | Option, ...]) -> Message:
    """List ways to speed up a job. Each names a setting, and the last one always works."""
    return Message(*(Hint(*way, ", or ") for way in ways), FEWER_DOCUMENTS)


def lower(setting: str) -> tuple[str | Option, ...]:
    """Name one of those ways."""
    return "lower ", Option(setting, in_python=setting)


class WorstCase(NamedTuple):
    """The most passes that a document can need, for a method in which a setting bounds them."""

    n_passes: Callable[[int], int]  # given the number of words
    limit: int
    setting: str  # it is about the number of passes for each word
    alternatives: str = ""


class Plan(NamedTuple):
    """What an explainer will do with each document of one model."""

    pass_cost: PassCost
    # The expected number of passes, or a function that estimates it. None means that it is unknown.
    n_passes: int | Callable[[Document], int] | None = 1
    advice: str = FEWER_DOCUMENTS  # on how to speed up a slow job
    worst_case: WorstCase | None = None
    is_guess: bool = False  # whether a document may well take many times more or fewer passes

    @property
    def is_single_pass(self) -> bool:
        """Whether a document takes one pass."""
        return self.n_passes == 1

    @property
    def is_slow(self) -> bool:
        """Whether a document costs as much as many predictions of an ordinary model."""
        if self.is_single_pass:
            return self.pass_cost is PassCost.TRANSFORMER
        return self.pass_cost > PassCost.NEGLIGIBLE

    @property
    def counts_passes(self) -> bool:
        """Whether progress is measured in passes. Otherwise it is measured in documents."""
        return self.n_passes is not None and self.pass_cost >= PassCost.FULL

    @property
    def chunk_divisor(self) -> int:
        """How many times smaller than usual a chunk should be, so that Ctrl-C loses little."""
        if self.is_single_pass:
            return 1
        if self.is_guess and self.counts_passes:  # only finished documents show the real speed
            return _ONE_AT_A_TIME
        return 100 if self.pass_cost is PassCost.TRANSFORMER else 10

    def passes_for(self, document: Document) -> int:
        """Return the expected number of passes, or 1 if it is unknown."""
        return self.n_passes(document) if callable(self.n_passes) else self.n_passes or 1

    def total_work(self, adapter: Adapter, inputs: Inputs) -> int:
        """Return the work for these documents, in the unit in which progress is measured."""
        if not self.counts_passes:
            return len(inputs)
        if isinstance(self.n_passes, int):
            return self.n_passes * len(inputs)
        try:
            return sum(map(self.passes_for, adapter.read(inputs)))
        except ValueError:  # the job will meet it again, name its row, and keep the rows before it
            return len(inputs)


def check_sizes(adapter: Adapter, inputs: Inputs, worst_case: WorstCase | None = None) -> None:
    """Before any work is done, raise for the first document that is too large."""
    sizes = inputs.sizes
    # A text has no more words than characters, so most texts pass without being tokenised.
    if not _why_too_large(max(sizes, default=0), worst_case):
        return
    for row, size in enumerate(sizes):
        n_characters, is_whole = _FIRST_CHARACTERS, False
        while _why_too_large(size, worst_case) and not is_whole:
            [document] = adapter.read(inputs[row : row + 1].shortened(n_characters))
            is_whole = n_characters >= size or bool(document.unread)
            if reason := _why_too_large(document.n_words, worst_case):
                amount = f"{document.n_words:,}" if is_whole else f"over {document.n_words:,}"
                raise row_error(row, f"has {amount} words: {reason}.")
            n_characters *= 2


def _why_too_large(n_words: int, worst_case: WorstCase | None) -> str | None:
    if n_words > MAX_WORDS:
        return (
            f"the limit is {MAX_WORDS:,}. Split the document, or give the model a limit of its "
            "own with max_tokens"
        )
    if worst_case is None or worst_case.n_passes(n_words) <= worst_case.limit:
        return None
    n_passes, limit, setting, alternatives = worst_case
    return (
        f"that can take {n_passes(n_words):,} model evaluations, and the limit is {limit:,}. Set "
        f"{setting} to {limit // n_words} or less{alternatives}"
    )


def check_budget(budget: Any, smallest: int = SMALLEST_BUDGET, largest: float = np.inf) -> None:
    """Raise unless `budget` is "auto" or a whole number within the limits."""
    if isinstance(budget, str) and budget == "auto":
        return
    if not is_whole_number(budget) or int(budget) < smallest:
        raise ValueError(
            f"budget must be 'auto' or a whole number of at least {smallest}; got {budget!r}."
        )
    if int(budget) > largest:
        raise ValueError(f"budget may be at most {largest:,}; got {budget:,}.")
