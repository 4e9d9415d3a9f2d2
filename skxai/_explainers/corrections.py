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

from skxai._adapters import Adapter, Document, Masks
from skxai._explainers.gradient import integrate
from skxai._explanation import Explanation
from skxai._tasks import Question, Target


def add_occlusion(
    adapter: Adapter,
    document: Document,
    asked: Sequence[Question],
    explanations: Sequence[Explanation],
    n_words: int,
) -> list[Explanation]:
    """Mask `n_words` words for each question. A word that several choose is masked once."""
    targets = _targets(asked)
    chosen = [
        _words_to_mask(adapter.words_of_output(target.column), why)[:n_words]
        for target, why in zip(targets, explanations, strict=True)
    ]
    masked = sorted({word for words in chosen for word in words})
    masks = Masks(document, [slice(word, word + 1) for word in masked])
    [outputs] = adapter.masked_outputs([masks], "score")
    corrected = []
    for target, why, words in zip(targets, explanations, chosen, strict=True):
        effects = why.value - target.of(outputs[np.searchsorted(masked, words)])
        scores = why.scores.copy()
        scores[words] = (scores[words] + effects) / 2
        changes = {"method": "LRP with occlusion", "residual": why.value - scores.sum()}
        corrected.append(replace(why, scores=scores, **changes))
    return corrected


def add_path_gradients(
    adapter: Adapter,
    document: Document,
    asked: Sequence[Question],
    explanations: Sequence[Explanation],
    n_steps: int,
) -> list[Explanation]:
    """Average the scores with integrated gradients, which are scaled to the same total size."""
    all_gradients, _ = integrate(adapter, document, _targets(asked), n_steps)
    corrected = []
    for why, gradients in zip(explanations, all_gradients, strict=True):
        factor = np.abs(why.scores).sum() / (np.abs(gradients).sum() or 1)
        scores = (why.scores + factor * gradients) / 2
        changes = {"method": f"{why.method} and gradients", "residual": why.value - scores.sum()}
        corrected.append(replace(why, scores=scores, **changes))
    return corrected


def _targets(asked: Sequence[Question]) -> list[Target]:
    return [Target(question.column or 0, question.against) for question in asked]


def _words_to_mask(of_span: list[int], why: Explanation) -> list[int]:
    # Scores that differ by rounding alone are a tie, which the leftmost wins.
    sizes = np.abs(why.scores)
    strongest = np.argsort(-np.round(sizes / (sizes.max(initial=0) or 1), 4), kind="stable")
    return list(dict.fromkeys([*of_span[:1], *of_span[-1:], *of_span, *strongest.tolist()]))
