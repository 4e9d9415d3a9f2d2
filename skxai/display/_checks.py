"""What real deletions showed, and where they disagree with the scores, in sentences."""

from collections import defaultdict
from math import isinf
from typing import Any

import numpy as np

from skxai._explanation import Deletion, Explanation
from skxai._tasks import Span, describe_prediction, overlap, spans_in, survives
from skxai._utils import quote
from skxai.display._prose import listed

# Effects are measured against the largest score or effect, and scores against the largest score.
_CLEAR_EFFECT, _LARGE_EFFECT = 0.25, 0.5
_VISIBLE, _PALE = 0.05, 0.25
_NEXT_TO_NOTHING = 0.1
_N_NAMED = 3
_ORDINALS = "first second third fourth fifth sixth".split()


def flips(why: Explanation) -> list[Deletion]:
    """List the deletions that change the answer. That a span goes with its words is no news."""
    if why.target is None or _is_generated(why):
        return []
    if not isinstance(why.target, Span):
        return [one for one in why.deletions if one.prediction != why.prediction]
    if why.target in spans_in(why.prediction):
        return [one for one in _finite(why) if not survives(why.target, one.prediction)]
    return [one for one in _finite(why) if why.target in spans_in(one.prediction)]


def deletion_summary(why: Explanation) -> str:
    """Say which deletions change the answer, and which were tried."""
    if not why.deletions:
        return ""
    n_tried, n_words = len(why.deletions), len(why.scores)
    of_all = f" Only the strongest words were tried: {n_tried:,} of {n_words:,}."
    caveat = "" if n_tried == n_words else of_all
    if why.target is None or _is_generated(why):
        return _largest_change(why) + caveat
    by_outcome = defaultdict(list)
    for deletion in flips(why):
        by_outcome[_outcome(why, deletion.prediction)].append(_name(why, deletion))
    sentences = [
        f"Deleting {'any one of ' * (len(words) > 2)}{_either(words)} {outcome}."
        for outcome, words in by_outcome.items()
    ]
    if sentences:
        return " ".join(sentences) + caveat
    if caveat:
        return f"No deletion that was tried changes the answer.{caveat}"
    other = "one word" if len(_finite(why)) == n_tried else "one other word"
    return f"Deleting any {other} leaves the answer as it is."


def _outcome(why: Explanation, prediction: Any) -> str:
    if not isinstance(why.target, Span):
        return f"changes the answer to {describe_prediction(prediction)}"
    if isinstance(prediction, Span):
        return f"changes the answer to {prediction}"
    instead = [span for span in prediction if overlap(span, why.target)]
    if not instead:
        return f"makes the model miss {why.target}"
    return f"makes the model find {listed(list(map(str, instead)))}"


def _largest_change(why: Explanation) -> str:
    if _is_generated(why):
        top = max(why.deletions, key=lambda deletion: deletion.effect)
        if top.effect <= 0:
            return "No deletion that was tried makes this answer less likely."
        return f"Deleting {_name(why, top)} does most to make this answer less likely."
    top = max(why.deletions, key=lambda deletion: abs(deletion.effect))
    if not top.effect:
        return "No deletion that was tried moves the prediction."
    change = f"from {why.prediction:.4g} to {top.prediction:.4g}"
    return f"Deleting {_name(why, top)} moves the prediction most: {change}."


def disagreement(why: Explanation) -> str:
    """Say where a reader who deletes a word would see something else than its colour suggests."""
    tried = _finite(why)
    if not tried or not why.signed:
        return ""
    top_score = np.abs(why.scores).max()
    size = max(top_score, *(abs(deletion.effect) for deletion in tried))
    flipping, opposite, pale, idle = flips(why), [], [], []
    for deletion in sorted(tried, key=lambda deletion: -abs(deletion.effect)):
        score, effect = why.scores[deletion.start : deletion.stop].sum(), deletion.effect
        is_visible = abs(score) > _VISIBLE * top_score
        is_darkest = is_visible and abs(score) == top_score
        if is_visible and score * effect < 0 and abs(effect) > _CLEAR_EFFECT * size:
            opposite.append(_name(why, deletion))
        elif abs(score) <= _PALE * top_score and abs(effect) > _LARGE_EFFECT * size:
            pale.append(_name(why, deletion))
        elif is_darkest and effect / score < _NEXT_TO_NOTHING and deletion not in flipping:
            idle.append(_name(why, deletion))
    findings = []
    if opposite:
        findings.append(
            f"deleting {_either(opposite[:_N_NAMED])} does the opposite of what its colour suggests"
        )
    if pale:
        findings.append(
            f"deleting {_either(pale[:_N_NAMED])} matters far more than its pale colour suggests"
        )
    if idle:
        findings.append(
            f"{idle[0]} is the darkest word, but the model barely misses it, perhaps because other "
            "words say the same"
        )
    return f"The colours and the deletions disagree: {'; '.join(findings)}." if findings else ""


def _either(words: list[str]) -> str:
    return listed(words, "or")


def _name(why: Explanation, deletion: Deletion) -> str:
    """Quote the words, and say which ones are meant if the text repeats them."""
    same = [word for word, token in enumerate(why.tokens) if token == deletion.text]
    if len(same) < 2:
        return quote(deletion.text)
    place = same.index(deletion.start)
    if place < len(_ORDINALS):
        return f"the {_ORDINALS[place]} {quote(deletion.text)}"
    return f"{quote(deletion.text)} number {place + 1:,}"


def _finite(why: Explanation) -> list[Deletion]:
    return [deletion for deletion in why.deletions if not isinf(deletion.effect)]


def _is_generated(why: Explanation) -> bool:
    return isinstance(why.target, Span) and isinstance(why.prediction, str)
