"""Improving a transformer's relevances with measurements.

Relevances through attention are estimates, and some have the wrong sign. Single deletions are
exact, but miss words that stand in for one another. On a short text, both go into a regression. In
rounds, it chooses masks by Thompson sampling: each hides one end of a ranking that is drawn from
the posterior. The weights are then moved, within their uncertainty, toward the ranking that the
regression expects to be most faithful. On a text of any length, a word whose deletion has a clear
effect gets the sign of that effect.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from skxai._adapters import Adapter
from skxai._explainers.auto.surrogate import Surrogate
from skxai._explainers.results import Result
from skxai._explainers.scores import with_unit_size
from skxai._explanation import Explanation
from skxai._tasks import Scale
from skxai._utils import Array, random_for


class Strategy(NamedTuple):
    """How masks are spent on one kind of model."""

    n_lrp_masks: int  # over which the relevances are first averaged
    masks_per_word: float
    max_masks: int
    n_rounds: int
    sorts_rounds: bool  # whether a round has masks of like sizes, whose texts need little padding
    from_top: float  # the share of masks that hide the top of a ranking; the others keep only that
    most_hidden: float  # the largest share of the words that the former hide
    deletion_noise: float  # a variance, on the surrogate's scale
    temperature: float  # it softens the predicted probabilities


# These were chosen on development texts. docs/benchmarks.md has the results on test texts.
_FOR_MASK_TOKEN = Strategy(
    n_lrp_masks=2,
    masks_per_word=2.0,
    max_masks=48,
    n_rounds=5,
    sorts_rounds=False,
    from_top=0.75,
    most_hidden=0.9,
    deletion_noise=0.15,
    temperature=1.5,
)
_FOR_PROMPT = _FOR_MASK_TOKEN._replace(n_lrp_masks=0, max_masks=40, n_rounds=4, from_top=0.85)
_FOR_ENCODER = Strategy(
    n_lrp_masks=0,
    masks_per_word=1.5,
    max_masks=24,
    n_rounds=3,
    sorts_rounds=True,
    from_top=0.35,
    most_hidden=0.5,
    deletion_noise=0.04,
    temperature=1.0,
)

_MOST_KEPT = 0.6  # the largest share of the words, in a mask that keeps only the top
_NOISE_PER_WORD = 0.03
_N_DRAWS = 10  # for one mask; the first one that was not tried before is taken
_N_CANDIDATES, _N_BEST = 64, 8  # in one step of the search for a ranking
_STEPS_IN_ROUND, _LAST_STEPS = 2, 8
_CLEAR_EFFECT = 0.4  # as a share of the strongest score
_LEAST_SCORE = 0.3  # as a share of a clear effect


def strategy_for(adapter: Adapter) -> Strategy:
    """Tell a classifier with a mask token from a prompted model and from a sentence encoder."""
    if not adapter.excludes_by_deleting:
        return _FOR_MASK_TOKEN
    return _FOR_PROMPT if adapter.scale("score") is Scale.LOG_PROBABILITY else _FOR_ENCODER


def refine(adapter: Adapter, result: Result, n_masks: int, seed: int) -> Explanation:
    """Return the explanation with better scores, after at most `n_masks` more forward passes."""
    why = result.why
    effects = np.zeros(len(why.scores))
    effects[[deletion.start for deletion in why.deletions]] = [d.effect for d in why.deletions]
    changes: dict[str, Any] = {"conserved": False, "optimises_deletion": True}
    if n_masks and len(effects) > 1 and why.deletions:
        scores = _Search(adapter, result, effects, seed).run(n_masks)
        unit = f"weight for the {result.answer.target.name(result.scale)}"
        changes |= {"method": "LRP with regression", "unit": unit}
    else:
        scores = with_measured_signs(why.scores, effects)
        if np.array_equal(scores, why.scores):
            return why
    return replace(why, scores=scores, residual=float(why.value - scores.sum()), **changes)


def with_measured_signs(scores: Array, effects: Array) -> Array:
    """Give each word with a clear effect that effect's sign. `scores` may have several rows."""
    is_clear = np.abs(effects) > _CLEAR_EFFECT * np.abs(scores).max(-1, keepdims=True, initial=0)
    signs = np.sign(effects)
    corrected = signs * np.maximum(signs * scores, _LEAST_SCORE * np.abs(effects))
    return np.where(is_clear, corrected, scores)


class _Search:
    """The measurements for one target of one document."""

    def __init__(self, adapter: Adapter, result: Result, effects: Array, seed: int) -> None:
        self.adapter, self.answer, self.effects = adapter, result.answer, effects
        self.relevances, self.n_words = result.why.scores, len(effects)
        self.strategy = strategy_for(adapter)
        self.random = random_for(result.why.text, seed)
        self.whole = float(self.answer.target.log_odds_of(self.answer.outputs))
        deleted = [deletion.start for deletion in result.why.deletions]
        self.masks = np.eye(self.n_words, dtype=bool)[deleted]
        self.falls = effects[deleted]
        self.noise = np.full(len(deleted), self.strategy.deletion_noise)
        self.tried: set[bytes] = set()

    def run(self, n_masks: int) -> Array:
        """Spend the masks, and return the scores."""
        first, *others = self._rounds(n_masks)
        # Single deletions alone say too little of a model that saturates, so LRP leads at first.
        guess = with_unit_size(self.relevances) + 0.3 * with_unit_size(self.effects)
        noise = self.random.normal(size=(len(first), _N_DRAWS, self.n_words))
        self._measure(first, guess + 0.3 * noise)
        for places in others:
            surrogate = self._surrogate()
            noise = surrogate.deviations(len(places) * _N_DRAWS, self.random)
            draws = self._best_scores(surrogate, _STEPS_IN_ROUND) + noise
            draws = with_measured_signs(draws, self.effects)
            self._measure(places, draws.reshape(len(places), _N_DRAWS, -1))
        return self._best_scores(self._surrogate(), _LAST_STEPS)

    def _rounds(self, n_masks: int) -> list[Array]:
        """Spread the masks' places for `_cut` evenly, and divide them into rounds."""
        places = (np.arange(n_masks) + self.random.random(n_masks)) / n_masks
        n_rounds = min(self.strategy.n_rounds, n_masks)
        if self.strategy.sorts_rounds:
            return np.array_split(places, n_rounds)[::-1]
        return [places[first::n_rounds] for first in range(n_rounds)]

    def _cut(self, ranks: Array, place: float) -> Array:
        """Hide ever more of the top as `place` grows from 0, and toward 1 keep ever less of it."""
        from_top, most_hidden = self.strategy.from_top, self.strategy.most_hidden
        if place < from_top:
            return ranks < np.ceil(place / from_top * most_hidden * self.n_words)
        return ranks >= np.ceil((1 - place) / (1 - from_top) * _MOST_KEPT * self.n_words)

    def _surrogate(self) -> Surrogate:
        return Surrogate(self.relevances, self.masks, self.falls, self.noise)

    def _measure(self, places: Array, draws: Array) -> None:
        """Run one new mask for each place, from that row of `draws`."""
        masks = []
        for place, rankings in zip(places, _ranks(draws), strict=True):
            for attempt, ranks in enumerate(rankings):
                # If half of the draws gave nothing new, the masks of this size seem to be used up.
                mask = self._cut(ranks, place if attempt < _N_DRAWS / 2 else self.random.random())
                if mask.any() and mask.tobytes() not in self.tried:
                    self.tried.add(mask.tobytes())
                    masks.append(mask)
                    break
        if not masks:
            return
        new = np.array(masks)
        # These masks share too little of a prompt for `masked_outputs` to gain from its cache.
        outputs = self.adapter.predict(
            list(map(self.answer.document.without, new)), "score"
        ).outputs
        self.masks = np.vstack([self.masks, new])
        self.falls = np.r_[self.falls, self.whole - self.answer.target.log_odds_of(outputs)]
        self.noise = np.r_[self.noise, _NOISE_PER_WORD * (1 + new.sum(axis=1))]

    def _best_scores(self, surrogate: Surrogate, n_steps: int) -> Array:
        """Improve the weights by the cross-entropy method, which needs no forward pass."""
        scores = surrogate.weights
        for _ in range(n_steps):
            candidates = scores + surrogate.deviations(_N_CANDIDATES, self.random)
            candidates = with_measured_signs(candidates, self.effects)
            areas = self._expected_areas(surrogate, candidates)
            best = np.argsort(-areas, kind="stable")[:_N_BEST]
            scores = with_measured_signs(candidates[best].mean(axis=0), self.effects)
        return scores

    def _expected_areas(self, surrogate: Surrogate, candidates: Array) -> Array:
        """Predict the area between each candidate's least-first and most-first deletion curves."""
        counts = np.ceil(np.arange(1, 10) * self.n_words / 10)[:, None]
        ranks = _ranks(candidates)[:, None]
        masks = np.stack([ranks >= self.n_words - counts, ranks < counts])
        values = self.whole - surrogate.predict(masks.reshape(-1, self.n_words))
        if self.adapter.task.has_classes:
            values = expit(values / self.strategy.temperature)
        least_first, most_first = values.reshape(masks.shape[:3]).sum(axis=2)
        return least_first - most_first


def _ranks(scores: Array) -> Array:
    """Return each word's place in the ranking, from 0 for the highest score."""
    return np.argsort(np.argsort(-scores, kind="stable"), kind="stable")
