"""Turning the effects of phrases into the fields of an explanation."""

import gc
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters import Adapter
from skxai._explainers.ei.search import PhraseEffects
from skxai._explainers.results import Answer
from skxai._explainers.units import Units
from skxai._explanation import Phrase
from skxai._tasks import Scale
from skxai._utils import Array

_SAME_LABEL = (
    "The model gives only a label, and no phrase that was left out changes it. Try a larger "
    "max_phrase_length, or granularity='sentence'."
)
_SATURATION = 1e-6  # a probability this near 0 or 1 may hide every effect
_SATURATED = (
    "The model is so sure that no phrase moves its probability by more than rounding. To see what "
    "it rests on, use response='score'."
)


class Describer(NamedTuple):
    """Scales and words the effects on one response of a model."""

    adapter: Adapter
    response: str
    scale: str  # the explainer's setting

    def factor(self, answer: Answer) -> float:
        """Return the number by which effects are multiplied."""
        return 100 / max(abs(answer.value), 1e-12) if self._is_percent(answer) else 1

    def _is_percent(self, answer: Answer) -> bool:
        if self.scale != "auto" or answer.target.is_contrast:
            return self.scale == "percent"
        # A percentage of a logit or a margin says little, since those pass through zero.
        return self.adapter.scale(self.response) in (Scale.PROBABILITY, Scale.PREDICTION)

    def fields(self, units: Units, found: PhraseEffects) -> dict[str, Any]:
        """Return the phrases, the spans, and what a reader needs to know about them."""
        table = found.table * self.factor(found.answer)
        first_units, extra_units = np.nonzero(~np.isnan(table))
        spans = np.column_stack([first_units, first_units + extra_units + 1])
        name = found.answer.target.name(self.adapter.scale(self.response))
        return {
            "phrases": _phrases(units, found, table),
            "spans": units.word_spans(spans),
            "span_scores": table[first_units, extra_units],
            "masked": units.document.excluded,
            "unit": f"{'% of' if self._is_percent(found.answer) else 'effect on'} the {name}",
            "algorithm": self.adapter.algorithm(self.response),
            "note": self.note(units, found),
        }

    def note(self, units: Units, found: PhraseEffects) -> str:
        """Say why words show no effect, if they may have one. A saturated model also warns."""
        is_blank = units.n_units > 0 and not len(found.starts)
        if is_blank and self.adapter.scale("score") is Scale.LABEL:
            return _SAME_LABEL
        note = _saturation_note(found.answer) if is_blank and self.response == "probability" else ""
        if note or found.scores is None:
            return note
        n_scored = np.count_nonzero(~np.isnan(found.table))
        return (
            f"Only the {n_scored:,} most promising spans were scored; other words show no effect."
        )


def _phrases(units: Units, found: PhraseEffects, table: Array) -> tuple[Phrase, ...]:
    document = units.document
    starts, stops = units.bounds[found.starts], units.bounds[found.starts + found.lengths]
    first_characters = document.offsets[starts, 0].tolist()
    last_characters = document.offsets[stops - 1, 1].tolist()
    texts = map(document.text.__getitem__, map(slice, first_characters, last_characters))
    effects = table[found.starts, found.lengths - 1].tolist()
    with _without_garbage_collection():
        return tuple(map(Phrase, starts.tolist(), stops.tolist(), effects, texts))


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Pause it, since thousands of new phrases would make it walk through the whole process."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _saturation_note(answer: Answer) -> str:
    """Explain why no word has a score, if the cause is a saturated probability."""
    probability = answer.outputs[answer.target.column]
    if _SATURATION < probability < 1 - _SATURATION or answer.document.unknown.all():
        return ""
    warnings.warn(f"Some explanations are blank. {_SATURATED}", stacklevel=2)
    return _SATURATED
