"""The words and phrases that are strong in many explanations."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from skxai._explanation import Explanation
from skxai._text.excerpts import Excerpt
from skxai._utils import shorten

# As shares of a document's strongest score: a strong word or phrase, and any word of a phrase.
_STRONG, _PART = 1 / 3, 0.1
_LONGEST = 3


@dataclass
class Term:
    """A word or phrase, with the document in which it is strongest."""

    text: str
    example: Excerpt
    best: float
    weight: float = 0.0  # its strength in each document, summed
    rows: list[int] = field(default_factory=list)  # the documents in which it is strong

    @property
    def count(self) -> int:
        """How many those are."""
        return len(self.rows)


def top_terms(
    explained: Iterable[tuple[int, Explanation]], n_terms: int, *, sign: int = 1
) -> tuple[list[Term], list[Term]]:
    """Return the top words, and the top phrases that recur, of (row, explanation) pairs."""
    found: tuple[dict[str, Term], dict[str, Term]] = {}, {}
    for row, why in explained:
        seen = set()
        for strength, start, stop in sorted(_strong_spans(why, sign), reverse=True):
            text = shorten(why._excerpt(start, stop)).lower()
            if text in seen:
                continue
            seen.add(text)
            terms, score = found[stop - start > 1], sign * why.scores[start:stop].sum()
            if text not in terms or score > terms[text].best:
                example = Excerpt.of(row, why.text, why.offsets[start, 0], why.offsets[stop - 1, 1])
                term = terms.setdefault(text, Term(text, example, score))
                term.example, term.best = example, score
            terms[text].weight += strength
            terms[text].rows.append(row)
    words, phrases = (sorted(terms.values(), key=lambda term: -term.weight) for terms in found)
    phrases = _distinct([term for term in phrases if term.count > 1], n_terms)
    words, phrases = (
        sorted(top, key=lambda term: -term.count) for top in (words[:n_terms], phrases)
    )
    return words, phrases


def _strong_spans(why: Explanation, sign: int) -> Iterator[tuple[float, int, int]]:
    # A regressor's two directions share one scale. A class's words are set beside its own best.
    scale = (np.abs(why.scores) if why.target is None else sign * why.scores).max(initial=0)
    if scale <= 0:
        return
    shares = sign * why.scores / scale
    for word in np.flatnonzero(shares >= _STRONG).tolist():
        yield float(shares[word]), word, word + 1
    for start in np.flatnonzero(shares[:-1] >= _PART).tolist():
        for stop in range(start + 2, min(start + _LONGEST, len(shares)) + 1):
            gap = why.text[why.offsets[stop - 2, 1] : why.offsets[stop - 1, 0]]
            is_joined = not gap.strip(" -") and len(gap) <= 2
            if shares[stop - 1] < _PART or not is_joined:
                break
            if (strength := float(shares[start:stop].mean())) >= _STRONG:
                yield strength, start, stop


def _distinct(phrases: list[Term], n_terms: int) -> list[Term]:
    """Leave out each phrase that contains a stronger one, or lies within one."""
    kept: list[Term] = []
    for term in phrases:
        is_covered = any(other.text in term.text or term.text in other.text for other in kept)
        if len(kept) < n_terms and not is_covered:
            kept.append(term)
    return kept
