"""Whether the words that an explanation ranks first are the ones that the model needs."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from skxai._adapters import Document, Masks
from skxai._explanation import Explanation
from skxai._utils import Array, is_number
from skxai.metrics._explained import Explained, ranking_of, summarise

FAITHFULNESS = "comprehensiveness", "sufficiency", "deletion_area"
FRACTIONS = (0.01, 0.05, 0.1, 0.2, 0.5)  # those of the ERASER benchmark
_TENTHS = np.arange(1, 10) / 10


def comprehensiveness(
    estimator: Any,
    explanations: Iterable[Explanation],
    *,
    fractions: Sequence[float] = FRACTIONS,
    average: bool = True,
    X: Any = None,
) -> Any:
    """Measure how far the target's output falls without the top words. Higher is better.

    The output is the probability if the model has one. Words are excluded as by
    :class:`~skxai.EIExplainer`, so the others keep their order. Equal scores are ranked from left
    to right.

    Parameters
    ----------
    estimator : estimator
        The fitted model that was explained.
    explanations : iterable of Explanation, of length n_documents
        What an explainer's ``explain`` returned for that model.
    fractions : sequence of float, default=(0.01, 0.05, 0.1, 0.2, 0.5)
        The shares of a document's words to take as its top, rounded up. The falls are averaged.
    average : bool, default=True
        Whether to return the mean over the documents.
    X : DataFrame, Series, list of records or None, default=None
        Only for a model that needs more than a list of the texts: the rows that were explained.

    Returns
    -------
    float or ndarray of shape (n_documents,)

    Examples
    --------
    >>> from skxai import EIExplainer, FunctionTextModel
    >>> from skxai.metrics import comprehensiveness
    >>> model = FunctionTextModel(lambda texts: [text.count("good") for text in texts])
    >>> explanations = EIExplainer(model).fit([""]).explain(["a good, good film"])
    >>> comprehensiveness(model, explanations, fractions=[0.25, 0.5])
    1.5
    """
    explained = Explained.of(estimator, explanations, X)
    return summarise(faithfulness(explained, ["comprehensiveness"], fractions)[0], average)


def sufficiency(
    estimator: Any,
    explanations: Iterable[Explanation],
    *,
    fractions: Sequence[float] = FRACTIONS,
    average: bool = True,
    X: Any = None,
) -> Any:
    """Measure how far the target's output falls with only the top words left. Lower is better.

    It is negative where those words alone convince the model more than the whole text does.

    Parameters
    ----------
    estimator : estimator
        The fitted model that was explained.
    explanations : iterable of Explanation, of length n_documents
        What an explainer's ``explain`` returned for that model.
    fractions : sequence of float, default=(0.01, 0.05, 0.1, 0.2, 0.5)
        The shares of a document's words to take as its top, rounded up. The falls are averaged.
    average : bool, default=True
        Whether to return the mean over the documents.
    X : DataFrame, Series, list of records or None, default=None
        Only for a model that needs more than a list of the texts: the rows that were explained.

    Returns
    -------
    float or ndarray of shape (n_documents,)

    Examples
    --------
    >>> from skxai import EIExplainer, FunctionTextModel
    >>> from skxai.metrics import sufficiency
    >>> model = FunctionTextModel(lambda texts: [text.count("good") for text in texts])
    >>> explanations = EIExplainer(model).fit([""]).explain(["a good, good film"])
    >>> sufficiency(model, explanations, fractions=[0.25, 0.5])
    0.5
    """
    explained = Explained.of(estimator, explanations, X)
    return summarise(faithfulness(explained, ["sufficiency"], fractions)[0], average)


def deletion_area(
    estimator: Any, explanations: Iterable[Explanation], *, average: bool = True, X: Any = None
) -> Any:
    """Measure the area between the least-first and most-first deletion curves. Higher is better.

    The curves are the target's output against the share of words deleted, in tenths from 0 to 1.
    The area judges the whole ranking: it is near 0 for a random one, and negative for a reversed
    one.

    Parameters
    ----------
    estimator : estimator
        The fitted model that was explained.
    explanations : iterable of Explanation, of length n_documents
        What an explainer's ``explain`` returned for that model.
    average : bool, default=True
        Whether to return the mean over the documents.
    X : DataFrame, Series, list of records or None, default=None
        Only for a model that needs more than a list of the texts: the rows that were explained.

    Returns
    -------
    float or ndarray of shape (n_documents,)

    Examples
    --------
    >>> from skxai import EIExplainer, FunctionTextModel
    >>> from skxai.metrics import deletion_area
    >>> model = FunctionTextModel(lambda texts: [text.count("good") for text in texts])
    >>> deletion_area(model, EIExplainer(model).fit([""]).explain(["good film"]))
    0.5
    """
    return summarise(
        faithfulness(Explained.of(estimator, explanations, X), ["deletion_area"])[0], average
    )


def faithfulness(
    explained: Explained, names: Sequence[str], fractions: Sequence[float] = FRACTIONS
) -> Array:
    """Return the named metrics of each document, with shape (n_names, n_documents)."""
    if (
        np.ndim(fractions) != 1
        or not len(fractions)
        or not all(is_number(f) and 0 < f <= 1 for f in fractions)
    ):
        raise ValueError(f"fractions must list numbers above 0 and up to 1; got {fractions!r}.")
    values = np.full((len(names), len(explained.targets)), np.nan)
    shares = np.array(fractions)
    for rows, adapter, documents in explained.batches():
        sums = [
            [_terms(name, document.n_words, shares) for name in names] for document in documents
        ]
        cuts = list(map(_distinct_cuts, sums))
        requests = list(map(_masks, documents, explained.explanations[rows], cuts))
        all_outputs = adapter.masked_outputs(requests, adapter.responses[0])
        by_document = zip(sums, cuts, all_outputs, strict=True)
        for row, (metrics, document_cuts, outputs) in enumerate(by_document, rows.start):
            after = dict(zip(document_cuts, outputs[:, explained.targets[row]], strict=True))
            values[:, row] = [
                sum(weight * after[cut] for cut, weight in terms) for terms in metrics
            ]
    return values * explained.signs


Ranks = tuple[int, int]  # the ranks [start, stop) that are deleted


def _terms(name: str, n_words: int, fractions: Array) -> list[tuple[Ranks, float]]:
    """Write a metric as a weighted sum of the outputs after cuts."""
    shares = _TENTHS if name == "deletion_area" else fractions
    counts = np.ceil((shares * n_words).round(9)).astype(int).tolist()
    if name == "deletion_area":  # the curves meet at both ends
        least_first = [((n_words - count, n_words), 0.1) for count in counts]
        return least_first + [((0, count), -0.1) for count in counts]
    cuts = [(0, count) if name == "comprehensiveness" else (count, n_words) for count in counts]
    return [((0, 0), 1.0)] + [(cut, -1 / len(cuts)) for cut in cuts]


def _distinct_cuts(metrics: list[list[tuple[Ranks, float]]]) -> list[Ranks]:
    """List the cuts of one document once, since the metrics share some."""
    return list(dict.fromkeys(cut for terms in metrics for cut, _ in terms))


def _masks(document: Document, why: Explanation, cuts: list[Ranks]) -> Masks:
    ranking = ranking_of(why.scores)
    return Masks(document, [ranking[start:stop] for start, stop in cuts])
