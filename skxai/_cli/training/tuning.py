"""Choosing an explainer's settings on the development documents."""

from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV

from skxai import metrics, tracking
from skxai._adapters import inspect_model
from skxai._cli.catalogue import ModelChoice
from skxai._cli.training.splits import MIN_DEV, Part

_N_DOCUMENTS, _N_CHARACTERS = 100, 100_000


def grid_for(method: str, model: ModelChoice) -> dict[str, list[float]]:
    """Return the settings to tune. Only LRP has any, and its rules for attention have none."""
    if method != "lrp" or model.has_encoder:
        return {}
    grid = {"bias_factor": [0.0, 1.0]}
    return {**grid, "epsilon": [0.01, 1.0]} if model.has_word_vectors else grid


def tune(explainer: Any, grid: dict[str, list[float]], dev: Part, seed: int) -> None:
    """Set the values with the largest deletion area, and log the search to the active run."""
    if not grid or len(dev.X) < MIN_DEV:
        return
    sizes = inspect_model(explainer.estimator).validate(dev.head(_N_DOCUMENTS).X).sizes
    dev = dev.head(max(int(np.searchsorted(np.cumsum(sizes), _N_CHARACTERS)), MIN_DEV))
    # The model is fitted and an explainer learns nothing from labels, so none are held out.
    everything = np.arange(len(dev.X))
    search = GridSearchCV(
        explainer,
        grid,
        scoring=metrics.make_explanation_scorer("deletion_area", random_state=seed),
        cv=[(everything, everything)],
        refit=False,
        error_score="raise",
    )
    tracking.log_search(search.fit(dev.X))
    explainer.set_params(**search.best_params_)
