"""Explanations as plain records, for files and for servers. `start` and `stop` count characters."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from math import isfinite
from typing import Any

from skxai._explanation import Explanation
from skxai._tasks import Span

_FIELDS = "prediction target against value method unit truncated counterfactual".split()
_COLUMNS = "token start stop score unknown phrase phrase_score target prediction method".split()


def as_plain(value: Any) -> Any:
    """Turn a label or a prediction into what JSON can hold."""
    if isinstance(value, tuple):
        return list(map(as_plain, value))
    return asdict(value) if isinstance(value, Span) else value


def as_record(why: Explanation) -> dict[str, Any]:
    """Return one nested record."""
    offsets = why.offsets.tolist()
    words = zip(why.tokens, offsets, why.scores.tolist(), why.unknown.tolist(), strict=True)
    record = {
        **{name: as_plain(getattr(why, name)) for name in _FIELDS},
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
    if why.segments:
        keys = "name", "start", "stop"
        record["segments"] = [dict(zip(keys, segment, strict=True)) for segment in why.segments]
    if why.errors is not None:
        for word, error in zip(record["words"], why.errors.tolist(), strict=True):
            word["error"] = error
    if why.deletions:
        record["deletions"] = [
            {
                "text": text,
                "start": offsets[first][0],
                "stop": offsets[after - 1][1],
                "effect": effect if isfinite(effect) else None,
                "prediction": as_plain(prediction),
            }
            for first, after, text, effect, prediction in why.deletions
        ]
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
    answers = why.target, why.prediction
    if why._is_of_spans:  # a cell holds a span as JSON
        answers = _as_json(why.target), _as_json(why.prediction)
    for index, word in enumerate(list(words) or [(None,) * 5]):
        phrase = word_to_phrase.get(index, (None, None))
        row = *word, *phrase, *answers, why.method
        yield (*row, segments[index] if segments else None) if why.segments else row


def _as_json(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(as_plain(value), ensure_ascii=False)
