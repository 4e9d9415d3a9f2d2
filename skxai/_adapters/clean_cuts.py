"""Whether cutting words out of a text leaves a vectorizer's other tokens as they were."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

import numpy as np

from skxai._adapters.documents import Document
from skxai._adapters.terms import TermSource
from skxai._utils import Array
from skxai.models import WordVectorizer

# Token patterns that match whole runs of one kind of character, such as the default.
_ATOM = r"(?:\\w|\\S|\[(?:\w-\w|\\w|['\w])+\])"
_RUN_PATTERN = re.compile(rf"(?:\(\?u\))?(?:\\b)?({_ATOM})\1*(?:\+|\{{[1-9]\d*,\}})(?:\\b)?")

# What tokenizers that look at a word's neighbours tend to stumble over.
TRIAL_TEXT = (
    'Mr. Smith didn\'t like New York, and it was not very good. "The end" (at 5 p.m.) cost $3.50; '
    "no, it's a well-made, first-rate film! We can not see why... See you."
)
_KEPT_BETWEEN = 2  # words between the cuts of one probe


def always_cuts_cleanly(source: TermSource) -> bool:
    """Tell whether that is known from the vectorizer's settings."""
    if isinstance(source.vectorizer, WordVectorizer):
        return source.vectorizer.tokenizer == "words"
    return source.pattern is not None and bool(_RUN_PATTERN.fullmatch(source.pattern.pattern))


def count_probes(lengths: Iterable[int]) -> int:
    """Return the number of masks that `probes` yields."""
    return sum(length + _KEPT_BETWEEN for length in lengths)


def probes(n_words: int, lengths: Iterable[int]) -> Iterator[Array]:
    """Yield masks of excluded words, in one of which each span of those lengths is cut."""
    for length in lengths:
        period = length + _KEPT_BETWEEN
        for shift in range(period):
            yield (np.arange(n_words) + shift) % period < length


def cuts_cleanly(
    source: TermSource, document: Document[Any], tokens: slice, masks: Iterable[Array]
) -> bool:
    """Edit the text by each mask, and see whether the tokens are those of the remaining words."""
    own = document.encoding.tokens[tokens]
    for mask in masks:
        copy = document.without(mask)
        parts = copy.edited_parts()
        texts = parts if source.segment is None else [parts[source.segment]]
        found = [token for text in texts for token in source.split(text)]
        if found != list(compress(own, (~copy.excluded_tokens()[tokens]).tolist())):
            return False
    return True
