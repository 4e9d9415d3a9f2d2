"""How large a document may be, and refusing one that is larger before any work."""

from collections.abc import Callable, Iterator

from skxai._adapters import Adapter, Inputs
from skxai._explainers.failures import name_row

MAX_WORDS = 200_000
# Masked copies of one document: on a fast path, and when the model has to run on each.
_MAX_FAST_COPIES = 5_000_000
_MAX_BRUTE_COPIES = 200_000
# A longer text is counted in growing parts, so that refusing it takes little time and memory.
_FIRST_CHARACTERS = 1_000_000

SizeProblem = Callable[[int], str | None]  # why that many words are too many, if they are


def max_copies(*, is_brute: bool) -> int:
    """Return the most masked copies that one document may take."""
    return _MAX_BRUTE_COPIES if is_brute else _MAX_FAST_COPIES


def oversized(
    adapter: Adapter, inputs: Inputs, problem_of: SizeProblem
) -> Iterator[tuple[int, str]]:
    """Yield each row that is too large, with the rest of a sentence that says why."""
    sizes = inputs.sizes
    # A text has no more words than characters, so most need not be read to pass.
    if not problem_of(max(sizes, default=0)):
        return
    for row, size in enumerate(sizes):
        if not problem_of(size):
            continue
        n_characters = _FIRST_CHARACTERS
        while True:
            [document] = adapter.read(inputs[row : row + 1].shortened(n_characters))
            is_whole = n_characters >= size or bool(document.unread)
            problem = problem_of(document.n_words)
            if problem or is_whole:
                break
            n_characters *= 2
        if problem:
            yield row, f"has {'' if is_whole else 'over '}{document.n_words:,} words: {problem}."


def check_sizes(adapter: Adapter, inputs: Inputs, problem_of: SizeProblem) -> None:
    """Raise for the first row that is too large."""
    for row, reason in oversized(adapter, inputs, problem_of):
        raise name_row(ValueError(f"Row {row} of X {reason}"), row)
