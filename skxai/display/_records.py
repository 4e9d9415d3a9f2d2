"""Explanations as plain records, for files and for servers. `start` and `stop` count characters."""

from collections.abc import Iterator
from typing import Any

from skxai._explanation import Explanation

_FIELDS = "prediction target against value method unit truncated counterfactual".split()
_COLUMNS = "token start stop score unknown phrase phrase_score target prediction method".split()


def as_record(why: Explanation) -> dict[str, Any]:
    """Return one nested record."""
    offsets = why.offsets.tolist()
    words = zip(why.tokens, offsets, why.scores.tolist(), why.unknown.tolist(), strict=True)
    record = {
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
    for name in ("prediction", "counterfactual"):
        record[name] = list(record[name]) if isinstance(record[name], tuple) else record[name]
    if why.segments:
        keys = "name", "start", "stop"
        record["segments"] = [dict(zip(keys, segment, strict=True)) for segment in why.segments]
    if why.errors is not None:
        for word, error in zip(record["words"], why.errors.tolist(), strict=True):
            word["error"] = error
    if why.note:
        record["note"] = why.note
    return record


def column_names(why: Explanation) -> list[str]:
    """Name the cells of `as_rows`."""
    return [*_COLUMNS, "segment"] if why.segments else _COLUMNS


def as_rows(why: Explanation) -> Iterator[tuple[Any, ...]]:
    """Yield a row for each word. A text without words gets one row, so that none is lost."""
    word_to_phrase = {
        word: (phrase.text, phrase.score)
        for phrase in why.phrases
        for word in range(phrase.start, phrase.stop)
    }
    words = zip(
        why.tokens, *why.offsets.T.tolist(), why.scores.tolist(), why.unknown.tolist(), strict=True
    )
    segments = [str(name) for name in why._word_segments()]
    for index, word in enumerate(list(words) or [(None,) * 5]):
        phrase = word_to_phrase.get(index, (None, None))
        row = *word, *phrase, why.target, why.prediction, why.method
        yield (*row, segments[index] if segments else None) if why.segments else row
