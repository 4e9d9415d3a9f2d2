"""Ranking words over many explanations."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from skxai._utils import Array

_STRONG_SHARE = 1 / 3


def rank_words(explanations: Iterable[Any], n: int, by: str) -> pd.DataFrame:
    """Return the table that `Explanations.top_words` describes."""
    vocabulary, by_target = _occurrences(explanations)
    rows = []
    for target, pairs in by_target.items():
        weigh = np.abs if target is None else np.positive
        if by == "strong":
            pairs = [(words, _strong(scores, weigh(scores))) for words, scores in pairs]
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
    explanations: Iterable[Any],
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
        by_target[why.target].append((shared, why.scores))
    return list(indices), by_target


def _strong(scores: Array, strengths: Array) -> Array:
    """Set the weak scores of one document to 0."""
    return np.where(np.abs(scores) >= _STRONG_SHARE * strengths.max(initial=0), scores, 0)
