"""Whether an explanation marks the words that people gave as their reasons."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score

from skxai._explanation import Explanation
from skxai._text import check_spans
from skxai._utils import Array, check_count, overlaps, runs
from skxai.metrics._explained import check_explanations, ranking_of, summarise

Rationales = Iterable[Sequence[Sequence[int]] | None]


def average_precision(
    explanations: Iterable[Explanation], rationales: Rationales, *, average: bool = True
) -> Any:
    """Measure how well the scores rank the words of people's rationales first. Higher is better.

    A word counts as marked if it overlaps a span. A random ranking scores about the share of
    marked words. Only words that the model read are judged.

    Parameters
    ----------
    explanations : iterable of Explanation, of length n_documents
        What an explainer's ``explain`` returned.
    rationales : iterable of lists of (start, stop), of length n_documents
        The character spans that people marked. A document with none (or None) is not judged.
    average : bool, default=True
        Whether to return the mean over the documents that are judged. The others are NaN.

    Returns
    -------
    float or ndarray of shape (n_documents,)

    Examples
    --------
    >>> from skxai import LRPExplainer
    >>> from skxai.metrics import average_precision
    >>> from skxai.models import make_svm
    >>> lrp = LRPExplainer(make_svm()).fit(["a good film", "a bad film"], ["pos", "neg"])
    >>> average_precision(lrp.explain(["a good film"]), [[(2, 6)]])
    1.0
    """
    return summarise(_score_documents(average_precision_score, explanations, rationales), average)


def token_f1(
    explanations: Iterable[Explanation],
    rationales: Rationales,
    *,
    n_words: int | None = None,
    average: bool = True,
) -> Any:
    """Measure the F1 score of the top words against the words that people marked.

    Parameters
    ----------
    explanations : iterable of Explanation, of length n_documents
        What an explainer's ``explain`` returned.
    rationales : iterable of lists of (start, stop), of length n_documents
        The character spans that people marked. A document with none (or None) is not judged.
    n_words : int or None, default=None
        How many words make the top. None takes as many as people marked in each document.
    average : bool, default=True
        Whether to return the mean over the documents that are judged. The others are NaN.

    Returns
    -------
    float or ndarray of shape (n_documents,)

    Examples
    --------
    >>> from skxai import LRPExplainer
    >>> from skxai.metrics import token_f1
    >>> from skxai.models import make_svm
    >>> lrp = LRPExplainer(make_svm()).fit(["a good film", "a bad film"], ["pos", "neg"])
    >>> token_f1(lrp.explain(["a good film"]), [[(0, 11)]], n_words=1)
    0.5
    """
    check_count("n_words", n_words, or_none=True)
    return summarise(
        _score_documents(partial(_token_f1, n_words), explanations, rationales), average
    )


def span_overlap(
    explanations: Iterable[Explanation],
    rationales: Rationales,
    *,
    n_words: int | None = None,
    average: bool = True,
) -> Any:
    """Measure the F1 score of runs of top words against runs of words that people marked.

    Two runs match if they share at least half of the words that either has, as in the IOU F1 of
    the ERASER benchmark. Scattered words therefore score low, however well they are chosen.

    Parameters
    ----------
    explanations : iterable of Explanation, of length n_documents
        What an explainer's ``explain`` returned.
    rationales : iterable of lists of (start, stop), of length n_documents
        The character spans that people marked. A document with none (or None) is not judged.
    n_words : int or None, default=None
        How many words make the top. None takes as many as people marked in each document.
    average : bool, default=True
        Whether to return the mean over the documents that are judged. The others are NaN.

    Returns
    -------
    float or ndarray of shape (n_documents,)

    Examples
    --------
    >>> from skxai import LRPExplainer
    >>> from skxai.metrics import span_overlap
    >>> from skxai.models import make_svm
    >>> lrp = LRPExplainer(make_svm()).fit(["a good film", "a bad film"], ["pos", "neg"])
    >>> span_overlap(lrp.explain(["a good film"] * 2), [[(2, 11)], [(0, 11)]], n_words=1)
    0.5
    """
    check_count("n_words", n_words, or_none=True)
    return summarise(
        _score_documents(partial(_span_f1, n_words), explanations, rationales), average
    )


def check_rationales(rationales: Rationales, texts: Sequence[str]) -> list[Array]:
    """Return each text's spans with shape (n, 2), or raise an error that names the row."""
    given = list(rationales)
    if len(given) != len(texts):
        raise ValueError(
            f"rationales must hold one list of spans for each of the {len(texts)} documents, but "
            f"has {len(given)}."
        )
    checked = []
    for row, (spans, text) in enumerate(zip(given, texts, strict=True)):
        is_missing = spans is None or (isinstance(spans, float) and np.isnan(spans))
        try:
            checked.append(check_spans([] if is_missing else spans, text))
        except ValueError as error:
            raise ValueError(f"Row {row} of rationales (counting from 0): {error}.") from None
    return checked


def _score_documents(
    metric: Callable[[Array, Array], float],
    explanations: Iterable[Explanation],
    rationales: Rationales,
) -> Array:
    explanations = check_explanations(explanations)
    values = np.full(len(explanations), np.nan)
    for row, spans in enumerate(check_rationales(rationales, [why.text for why in explanations])):
        why = explanations[row]
        marked = np.zeros(len(why.scores), bool)
        marked[overlaps(why.offsets, spans)[1]] = True
        if marked.any():
            values[row] = metric(marked, why.scores)
    if np.isnan(values).all():
        raise ValueError("No rationale covers a word that the model read, so none can be judged.")
    return values


def _top(marked: Array, scores: Array, n_words: int | None) -> Array:
    chosen = np.zeros(len(scores), bool)
    chosen[ranking_of(scores)[: n_words or marked.sum()]] = True
    return chosen


def _token_f1(n_words: int | None, marked: Array, scores: Array) -> float:
    chosen = _top(marked, scores, n_words)
    return 2 * (chosen & marked).sum() / (chosen.sum() + marked.sum())


def _span_f1(n_words: int | None, marked: Array, scores: Array) -> float:
    ours, theirs = runs(_top(marked, scores, n_words)), runs(marked)
    i, j = overlaps(theirs, ours)
    starts, stops = np.stack([ours[i], theirs[j]]).transpose(2, 0, 1)
    # Runs are separated by gaps, so no run can share half of its words with two others.
    matches = 2 * (stops.min(axis=0) - starts.max(axis=0)) >= stops.max(axis=0) - starts.min(axis=0)
    return 2 * matches.sum() / (len(ours) + len(theirs))
