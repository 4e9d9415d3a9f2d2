"""A Gaussian process that predicts how far a model's output falls without any set of words.

Its kernel has a linear part, with a weight for each word, whose prior follows the relevances. An
exponential kernel on the Hamming distance adds what no sum of weights can describe: saturation, and
words that stand in for one another. The size of the falls is estimated from the measurements, so
the variances below are only relative to each other. They were chosen on development texts.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from skxai._explainers.scores import with_unit_size
from skxai._utils import Array

# The weights' prior variances: along the relevances, common to all words, and each word's own.
_ALONG_RELEVANCES, _COMMON, _OWN = 2.0, 0.25, 0.5
_NONLINEAR = 5.0
_LENGTH_SCALE = 0.3  # as a share of the words


class Surrogate:
    """The posterior, given the falls under some masks."""

    def __init__(self, relevances: Array, masks: Array, falls: Array, noise: Array) -> None:
        """Take `masks` of shape (n_masks, n_words), true for each excluded word."""
        direction = with_unit_size(relevances)
        prior = _ALONG_RELEVANCES * np.outer(direction, direction) + _COMMON
        prior += np.diag(_OWN * (1 + np.abs(direction)))
        self._masks = masks.astype(float)
        with_weights = self._masks @ prior
        kernel = with_weights @ self._masks.T + self._nonlinear_kernel(self._masks)
        factor = cho_factor(kernel + np.diag(noise))
        self._dual = cho_solve(factor, falls)
        self.weights: Array = self._dual @ with_weights
        covariance = prior - with_weights.T @ cho_solve(factor, with_weights)
        size = np.sqrt(falls @ self._dual / len(falls))
        self._root = size * np.linalg.cholesky(covariance + 1e-9 * np.eye(len(prior)))

    def deviations(self, n_draws: int, random: np.random.Generator) -> Array:
        """Draw how far the true weights may be from `weights`, with shape (n_draws, n_words)."""
        return random.normal(size=(n_draws, len(self._root))) @ self._root.T

    def predict(self, masks: Array) -> Array:
        """Return the expected fall under each mask."""
        masks = masks.astype(float)
        return masks @ self.weights + self._nonlinear_kernel(masks) @ self._dual

    def _nonlinear_kernel(self, masks: Array) -> Array:
        """Return the covariances with the measured masks, given no fall for the whole text."""
        rate = 1 / (_LENGTH_SCALE * masks.shape[1])
        decay = np.exp(-rate * np.arange(masks.shape[1] + 1))
        sizes, known_sizes = masks.sum(axis=1)[:, None], self._masks.sum(axis=1)
        distances = sizes + known_sizes - 2 * masks @ self._masks.T
        between, own, known = (decay[d.astype(int)] for d in (distances, sizes, known_sizes))
        return _NONLINEAR * (between - own - known + 1)
