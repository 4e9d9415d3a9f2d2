"""Checking explanations as a reader would: by deleting a word, and asking the model again."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.special import expit

from skxai._adapters import Adapter, Document, Linear, Predictions, shortened_inputs
from skxai._explainers.results import Result
from skxai._explainers.scores import strongest_first
from skxai._explanation import Deletion
from skxai._tasks import Scale
from skxai._utils import Array

_SHORT_TEXT = 40  # words, up to which every one is deleted
_N_STRONGEST = 5  # in a longer text


def count_deletions(document: Document) -> int:
    """Return how many words a full check deletes for one target."""
    n_words = document.n_words
    # A tokenizer makes words of punctuation, which a reader does not count.
    is_short = n_words <= _SHORT_TEXT or (
        n_words <= 3 * _SHORT_TEXT and _count_as_reader(document) <= _SHORT_TEXT
    )
    return n_words if is_short else _N_STRONGEST


def _count_as_reader(document: Document) -> int:
    """Count the stretches of words between spaces. One without a letter or a digit is no word."""
    offsets = document.offsets.tolist()
    stops = [0, *(stop for _, stop in offsets)]
    count, is_new = 0, True
    for before, (start, stop) in zip(stops, offsets, strict=False):
        is_new |= any(map(str.isspace, document.text[before : start + 1]))
        if is_new and any(map(str.isalnum, document.text[start:stop])):
            count, is_new = count + 1, False
    return count


def passes_per_deletion(adapter: Adapter) -> int:
    """Return how much of a budget one deletion takes."""
    return 1 if isinstance(adapter, Linear) else adapter.passes_per_prediction(_response(adapter))


def add_deletions(
    adapter: Adapter, by_document: Sequence[Sequence[Result]], counts: Sequence[int]
) -> list[list[Result]]:
    """Delete each document's strongest words, as many for each of its results as `counts` says.

    All documents share one batch, and a word that several results choose is deleted once.
    """
    chosen = [
        [np.sort(strongest_first(result.why.scores)[:count]).tolist() for result in results]
        for results, count in zip(by_document, counts, strict=True)
    ]
    places: dict[tuple[int, int], int] = {}
    for row, by_result in enumerate(chosen):
        for word in chain.from_iterable(by_result):
            places.setdefault((row, word), len(places))
    if not places:
        return list(map(list, by_document))
    documents = [results[0].answer.document for results in by_document]
    outputs, decisions = _ask_again(
        adapter, [documents[row].without(slice(word, word + 1)) for row, word in places]
    )

    def checked(row: int, result: Result, words: list[int]) -> Result:
        own = [places[row, word] for word in words]
        effects = _effects(adapter, result, outputs[own]).tolist()
        deletions = tuple(
            Deletion(
                word,
                word + 1,
                documents[row].excerpt(word, word + 1),
                effect,
                adapter.task.prediction(decisions[place]),
            )
            for word, effect, place in zip(words, effects, own, strict=True)
        )
        return result._replace(why=replace(result.why, deletions=deletions))

    return [
        [checked(row, *pair) for pair in zip(results, chosen[row], strict=True)]
        for row, results in enumerate(by_document)
    ]


def _response(adapter: Adapter) -> str:
    return adapter.responses[0] if adapter.scale("score") is Scale.LABEL else "score"


def _ask_again(adapter: Adapter, documents: list[Document]) -> Predictions:
    if not isinstance(adapter, Linear):
        return adapter.predict_after_deleting(documents, _response(adapter))
    # Its relevances are of the weighted sums, which a model such as naive Bayes does not return.
    [forward] = adapter.gradient_passes(shortened_inputs(documents))
    return forward.predictions


def _effects(adapter: Adapter, result: Result, outputs: Array) -> Array:
    answer, response = result.answer, _response(adapter)
    if result.scale is Scale.PROBABILITY:  # Shapley values met infinite log-odds
        outputs, response = expit(outputs), "probability"
    with np.errstate(invalid="ignore"):
        effects = answer.target.log_odds_of(answer.outputs) - answer.target.log_odds_of(outputs)
    effects[np.isnan(effects)] = np.inf  # a span and its rival have both been deleted
    noise = answer.target.rounding(adapter.rounding(answer.outputs, response))
    return np.where(np.abs(effects) <= noise, 0.0, effects)
