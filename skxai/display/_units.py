"""The unit in which scores are shown, which need not be the one that they are stored in."""

from dataclasses import replace

import numpy as np

from skxai._explanation import Explanation

_IN_PERCENT = "% of the "
_SMALL_PROBABILITY = 0.1


def readable(why: Explanation) -> Explanation:
    """Turn percentages into differences, unless they are of a fair probability and at most 100."""
    if not why.unit.startswith(_IN_PERCENT):
        return why
    output_name = why.unit.removeprefix(_IN_PERCENT)
    largest = np.abs([0, *why.scores, *(phrase.score for phrase in why.phrases)]).max()
    if output_name == "probability" and why.value >= _SMALL_PROBABILITY and largest < 100.001:
        return why
    factor = max(abs(why.value), 1e-12) / 100
    return replace(
        why,
        scores=why.scores * factor,
        phrases=tuple(phrase._replace(score=phrase.score * factor) for phrase in why.phrases),
        span_scores=None if why.span_scores is None else why.span_scores * factor,
        unit=f"effect on the {output_name}",
    )
