"""A posterior over the effects of all spans, given estimates and a few measured effects.

A span's effect is modelled as the sum of its words' effects, plus noise for their interactions. A
word's effect is its estimate times a common factor, plus an error that grows with the estimate.
That is a Gaussian process over spans, in which two spans covary through the words that they share.
"""

import numpy as np

from skxai._explainers.scores import with_unit_size
from skxai._utils import Array, expand_ranges, span_sums

# These were chosen on IMDb training reviews with DistilBERT.
_FLAT_VARIANCE = 0.3  # a word's prior variance is this plus the square of its estimate
_NOISE_SHARE = 0.1  # the noise variance of a span, as a share of its prior variance
_EXPLORATION = 1.5  # standard deviations in a span's upper confidence bound

_N_CANDIDATES = 256


class SpanPosterior:
    """The expected effect of each word on one target, given the effects of some spans."""

    def __init__(self, estimates: Array, measured: Array, effects: Array) -> None:
        """Take an estimate for each word, the spans that were measured, and their effects."""
        estimates = with_unit_size(estimates)
        variances = estimates**2 + _FLAT_VARIANCE
        self._variance_before = np.r_[0, np.cumsum(variances)]
        self._measured = measured
        self._inverse = np.linalg.inv(self._covariance(measured, measured, add_noise=True))
        factor, self._scale = 1.0, 1.0
        expected = span_sums(estimates, measured)
        if effects.any():
            weights = self._inverse @ expected
            factor = max(float(weights @ effects) / max(float(weights @ expected), 1e-12), 0)
        errors = effects - factor * expected if effects.any() else effects
        dual_weights = self._inverse @ errors
        if errors.any():
            self._scale = float(np.sqrt(errors @ dual_weights / len(errors)))
        spans, words = expand_ranges(*measured.T)
        corrections = variances * np.bincount(words, dual_weights[spans], len(estimates))
        self.words: Array = factor * estimates + corrections

    def most_promising(self, spans: Array, n: int, sign: int) -> list[int]:
        """Pick `n` spans by their upper confidence bounds, and update the variances after each."""
        means = sign * span_sums(self.words, spans)
        bonus = _EXPLORATION * self._scale
        widest = means + bonus * np.sqrt(np.diff(self._variance_before[spans])[:, 0])
        candidates = np.argsort(-widest, kind="stable")[: max(_N_CANDIDATES, 2 * n)]
        spans, means = spans[candidates], means[candidates]
        shared = self._covariance(spans, self._measured)
        covariance = (
            self._covariance(spans, spans, add_noise=True) - shared @ self._inverse @ shared.T
        )
        picked = []
        for _ in range(min(n, len(spans))):
            best = int(np.argmax(means + bonus * np.sqrt(np.maximum(covariance.diagonal(), 0))))
            picked.append(int(candidates[best]))
            means[best] = -np.inf
            covariance -= np.outer(covariance[best], covariance[best]) / covariance[best, best]
        return picked

    def _covariance(self, first: Array, second: Array, *, add_noise: bool = False) -> Array:
        starts = np.maximum(first[:, None, 0], second[:, 0])
        stops = np.maximum(np.minimum(first[:, None, 1], second[:, 1]), starts)
        overlap = self._variance_before[stops] - self._variance_before[starts]
        return overlap + _NOISE_SHARE * np.diag(overlap.diagonal()) if add_noise else overlap
