"""The words and phrases that are strong in many explanations.

`rank_words` sums the scores of words, for `Explanations.top_words`. `top_terms` counts the
documents in which a word or phrase is strong, for pages that link to those documents.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from skxai._explanation.single import Explanation
from skxai._text import Excerpt
from skxai._utils import Array, shorten

if TYPE_CHECKING:
    import pandas as pd

# These are shares of a document's highest score.
_STRONG = 1 / 3  # the minimum for a strong word, and for the mean of a strong phrase
_PART = 0.1  # the minimum for each word of a phrase
_LONGEST = 3  # words in a phrase


def rank_words(explanations: Iterable[Explanation], n: int, by: str) -> "pd.DataFrame":
    """Return the table that `Explanations.top_words` describes."""
    import pandas as pd

    vocabulary, by_target = _occurrences(explanations)
    rows = []
    for target, pairs in by_target.items():
        weigh = np.abs if target is None else np.positive
        if by == "strong":
            pairs = [(words, _strong(scores, target)) for words, scores in pairs]
        words, scores = map(np.concatenate, zip(*pairs, strict=True))
        groups = pd.Series(weigh(scores) if by == "max" else scores).groupby(words, sort=False)
        if by == "max":
            totals = scores[groups.idxmax()]
        elif by == "strong":
            shares_strong = pd.Series(scores != 0).groupby(words, sort=False).mean()
            totals = (groups.sum() * shares_strong).to_numpy()
        else:
            totals = groups.agg(by).to_numpy()
        counts = groups.size()
        rows += [
            (target, vocabulary[counts.index[i]], totals[i], counts.iloc[i])
            for i in np.argsort(-weigh(totals), kind="stable")[:n]
        ]
    return pd.DataFrame(rows, columns=["target", "word", "score", "count"])


def _occurrences(
    explanations: Iterable[Explanation],
) -> tuple[list[str], dict[Any, list[tuple[Array, Array]]]]:
    """List the distinct words, and for each target the (word indices, scores) of each text."""
    indices: dict[str, int] = {}
    by_target, last = defaultdict(list), None
    for why in explanations:
        # The classes of one document follow one another, and share its words.
        document = why.text, why.offsets.tobytes()
        if document != last:
            words = [indices.setdefault(token.lower(), len(indices)) for token in why.tokens]
            shared, last = np.array(words, dtype=np.int64), document
        if not why._is_of_spans:
            by_target[why.target].append((shared, why.scores))
        elif why.target is not None:
            by_target[why.target.label or "answer"].append((shared, why.scores))
    return list(indices), by_target


def _highest(scores: Array, target: Any) -> float:
    """Return the score that a document's others are measured by. For a regressor, ignore signs."""
    return (np.abs(scores) if target is None else scores).max(initial=0)


def _strong(scores: Array, target: Any) -> Array:
    """Set the weak scores of one document to 0."""
    return np.where(np.abs(scores) >= _STRONG * _highest(scores, target), scores, 0)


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
        """The number of documents in which it is strong."""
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
                example = _excerpt(row, why, why.offsets[start, 0], why.offsets[stop - 1, 1])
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


def _excerpt(row: int, why: Explanation, start: int, stop: int) -> Excerpt:
    """Take the surroundings of some characters from their own segment alone."""
    segments = ((first, after) for _, first, after in why.segments if first <= start < after)
    first, after = next(segments, (0, len(why.text)))
    return Excerpt.of(row, why.text[first:after], start - first, stop - first)


def _strong_spans(why: Explanation, sign: int) -> Iterator[tuple[float, int, int]]:
    scale = _highest(sign * why.scores, why.target)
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
