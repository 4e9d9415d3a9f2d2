"""Explanations as plain records, for files and for servers. `start` and `stop` count characters."""

from collections.abc import Iterator
from typing import Any

from skxai._explanation import Explanation

_FIELDS = "prediction target against value method unit truncated counterfactual".split()
COLUMNS = "token start stop score unknown phrase phrase_score target prediction method".split()


def as_record(why: Explanation) -> dict[str, Any]:
    """Return one nested record."""
    offsets = why.offsets.tolist()
    words = zip(why.tokens, offsets, why.scores.tolist(), why.unknown.tolist(), strict=True)
    return {
        **{name: getattr(why, name) for name in _FIELDS},
        "words": [
            {"text": text, "start": start, "stop": stop, "score": score, "unknown": unknown}
            for text, (start, stop), score, unknown in words
        ],
        "phrases": [
            {
                "text": text,
                "start": offsets[first][0],
                "stop": offsets[after - 1][1],
                "score": score,
            }
            for first, after, score, text in why.phrases
        ],
    }


def as_rows(why: Explanation) -> Iterator[tuple[Any, ...]]:
    """Yield the `COLUMNS` of each word. A text without words gets one row, so that none is lost."""
    phrases = {word: (p.text, p.score) for p in why.phrases for word in range(p.start, p.stop)}
    words = zip(
        why.tokens, *why.offsets.T.tolist(), why.scores.tolist(), why.unknown.tolist(), strict=True
    )
    for index, word in enumerate(list(words) or [(None,) * 5]):
        yield *word, *phrases.get(index, (None, None)), why.target, why.prediction, why.method
