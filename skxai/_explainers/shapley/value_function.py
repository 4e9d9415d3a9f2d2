"""The value function of a document: the model's output with only some of its words."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from skxai._adapters import Adapter, Document, Masks
from skxai._explainers.results import Answer, answers_from
from skxai._tasks import SMALLEST_PROBABILITY, Question, Scale
from skxai._utils import Array

_BLOCK_CELLS = 2_000_000  # words or outputs in one block of masks, which bounds memory
# Log-odds of about this size stand in for infinity.
_INFINITE_LOG_ODDS = -np.log(SMALLEST_PROBABILITY)
_NO_LOG_ODDS = (
    "The model gives this text, or a part of it, a probability of exactly 0 or 1, which has no "
    "log-odds. The scores are therefore shares of the probability."
)


class ValueFunction:
    """Values have one column for each target.

    For log-odds, a second set of columns holds the same targets as probabilities. Those are used
    instead if any log-odds turn out to be infinite.
    """

    def __init__(
        self, adapter: Adapter, document: Document, asked: Sequence[Question], response: str
    ) -> None:
        """Run the model on the whole text, and on none of it."""
        self._adapter, self._document, self._response = adapter, document, response
        self._has_log_odds = adapter.scale(response) is Scale.LOG_ODDS
        self._met_infinity = False
        nothing_and_all = np.array([[False], [True]]).repeat(document.n_words, axis=1)
        [outputs] = adapter.masked_outputs([Masks(document, nothing_and_all)], response)
        decisions = adapter.model_decisions([document], response)
        self.n_passes = 2 + (decisions is not None)
        decision = None if decisions is None else decisions[0]
        self._answers = answers_from(adapter, document, asked, outputs[0], decision, response)
        self.full, self.empty = self._values_of(outputs)

    @property
    def answers(self) -> list[Answer]:
        """The explained answers, on the scale that is valid for all coalitions so far."""
        if not self._met_infinity:
            return self._answers
        return [answer._replace(outputs=expit(answer.outputs)) for answer in self._answers]

    @property
    def columns(self) -> range:
        """The column of each of the `answers`."""
        first = len(self._answers) if self._met_infinity else 0
        return range(first, first + len(self._answers))

    @property
    def scale(self) -> Scale:
        """The scale of the `answers`."""
        return Scale.PROBABILITY if self._met_infinity else self._adapter.scale(self._response)

    @property
    def note(self) -> str:
        """Why that scale is not the one that was asked for, or an empty string."""
        return _NO_LOG_ODDS if self._met_infinity else ""

    def values(self, coalitions: Array, sizes: Array) -> Array:
        """Return the values of coalitions of consecutive players, which have `sizes` words."""
        width = max(self._document.n_words, self._adapter.task.n_outputs)
        n_at_once = max(_BLOCK_CELLS // width, 1)
        blocks = [np.empty((0, len(self.full)))]
        for start in range(0, len(coalitions), n_at_once):
            kept = coalitions[start : start + n_at_once].repeat(sizes, axis=1)
            [outputs] = self._adapter.masked_outputs([Masks(self._document, ~kept)], self._response)
            blocks.append(self._values_of(outputs))
        return np.vstack(blocks)

    def _values_of(self, outputs: Array) -> Array:
        scales = [outputs]
        if self._has_log_odds:
            scales.append(expit(outputs))
            is_infinite = np.abs(np.abs(outputs) - _INFINITE_LOG_ODDS) < 10
            for answer in self._answers:
                columns, weights = answer.target.terms()
                self._met_infinity |= bool(is_infinite[:, columns][:, np.abs(weights) > 1e-9].any())
        targets = [answer.target for answer in self._answers]
        return np.column_stack([target.of(scale) for scale in scales for target in targets])
