"""Correcting the relevances of a span, by masking single words and by integrated gradients.

LRP often misjudges a span's own words, such as the first and the last of a name. Each of those, and
then the strongest of the others, gets the mean of its relevance and its measured effect. The
relevance keeps a share because, of two words of which either is enough, neither has an effect.

An extracted answer also competes with the rest of a long context. A few steps of integrated
gradients show which words it needs once most of those are masked, which one LRP pass does not.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skxai._adapters import Adapter, Masks
from skxai._explainers.gradient import integrate
from skxai._explainers.results import Result
from skxai._explainers.scores import strongest_first
from skxai._explanation import Explanation
from skxai._utils import Array


def add_occlusion(adapter: Adapter, results: Sequence[Result], n_words: int) -> list[Result]:
    """Mask `n_words` words for each result. A word that several choose is masked once."""
    chosen = [
        _words_to_mask(adapter.words_of_output(result.answer.target.column), result.why)[:n_words]
        for result in results
    ]
    masked = sorted({word for words in chosen for word in words})
    masks = Masks(results[0].answer.document, [slice(word, word + 1) for word in masked])
    [outputs] = adapter.masked_outputs([masks], "score")
    corrected = []
    for result, words in zip(results, chosen, strict=True):
        after = result.answer.target.of(outputs[np.searchsorted(masked, words)])
        scores = result.why.scores.copy()
        scores[words] = (scores[words] + result.why.value - after) / 2
        corrected.append(_with_scores(result, scores, "LRP with occlusion"))
    return corrected


def add_path_gradients(adapter: Adapter, results: Sequence[Result], n_steps: int) -> list[Result]:
    """Average the scores with integrated gradients, which are scaled to the same total size."""
    targets = [result.answer.target for result in results]
    all_gradients, _ = integrate(adapter, results[0].answer.document, targets, n_steps)
    corrected = []
    for result, gradients in zip(results, all_gradients, strict=True):
        why = result.why
        factor = np.abs(why.scores).sum() / (np.abs(gradients).sum() or 1)
        scores = (why.scores + factor * gradients) / 2
        corrected.append(_with_scores(result, scores, f"{why.method} and gradients"))
    return corrected


def _with_scores(result: Result, scores: Array, method: str) -> Result:
    residual = result.why.value - scores.sum()
    return result._replace(why=replace(result.why, scores=scores, method=method, residual=residual))


def _words_to_mask(of_span: list[int], why: Explanation) -> list[int]:
    strongest = strongest_first(why.scores).tolist()
    return list(dict.fromkeys([*of_span[:1], *of_span[-1:], *of_span, *strongest]))
