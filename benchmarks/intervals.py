"""Paired 95% intervals, from a bootstrap over documents."""

import numpy as np


def _interval(statistic, ours, theirs):
    ours, theirs = np.asarray(ours, float), np.asarray(theirs, float)
    rows = np.random.default_rng(0).integers(len(ours), size=(5000, len(ours)))
    resampled = statistic(ours[rows].mean(axis=1), theirs[rows].mean(axis=1))
    return statistic(ours.mean(), theirs.mean()), *np.quantile(resampled, [0.025, 0.975])


def lead(ours, theirs, n_decimals):
    """Write how far our mean is ahead of theirs."""
    middle, low, high = _interval(np.subtract, ours, theirs)
    return f"{middle:+.{n_decimals}f} ±{(high - low) / 2:.{n_decimals}f}"


def ratio(ours, theirs):
    """Write our mean as a share of theirs."""
    return "{:.1%} ({:.1%} to {:.1%})".format(*_interval(np.divide, ours, theirs))
