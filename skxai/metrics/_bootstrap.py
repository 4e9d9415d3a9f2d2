"""Means over documents, with their intervals."""

from collections.abc import Mapping

import numpy as np

from skxai._utils import Array

_N_RESAMPLES = 1000


def means_with_intervals(metrics: Mapping[str, Array | float], seed: int) -> dict[str, float]:
    """Return the mean of each metric's values, with the 95% percentile bootstrap over documents.

    Documents whose value is NaN do not count. A metric that is one number stays as it is.
    """
    figures: dict[str, float] = {}
    for name, given in metrics.items():
        if not isinstance(given, np.ndarray):
            figures[name] = float(given)
            continue
        values = given[~np.isnan(given)]
        if len(values):
            random = np.random.default_rng(seed)
            means = [random.choice(values, len(values)).mean() for _ in range(_N_RESAMPLES)]
            low, high = np.quantile(means, [0.025, 0.975]).tolist()
            figures |= {name: float(values.mean()), f"{name}_low": low, f"{name}_high": high}
    return figures
