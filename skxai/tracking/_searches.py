"""Logging a search over settings, with a child run for each candidate."""

from typing import Any

import mlflow
import numpy as np
from sklearn.utils.validation import check_is_fitted

from skxai.metrics import DeletionScorer, EPIScorer, ExplanationScorer
from skxai.tracking._overview import RANK_TAG, show_in_table
from skxai.tracking._runs import (
    active_run,
    as_markdown,
    describe,
    write,
    write_child,
)

# The UI compares runs by the metric that sorts first, so the times must sort after the score.
_RENAMED = {"mean_fit_time": "seconds_to_fit", "mean_score_time": "seconds_to_score"}


def log_search(search: Any) -> None:
    """Log a fitted search to the active run, with one child run for each candidate.

    The active run gets the best parameters, ``best_score``, the tag ``search_metric`` that names
    that score, and ``search.json``. A child is named by its rank and by the parameters that vary.
    It gets all its parameters, and its ``mean_test_score``, ``std_test_score``,
    ``rank_test_score`` and times. Its ``score`` is the one that the search chose by, and its tags
    ``search`` and ``rank`` name the active run. The winner's name starts with "best", and a
    candidate that has no score is marked as failed.

    Parameters
    ----------
    search : GridSearchCV, RandomizedSearchCV or the like
        Anything with ``cv_results_``.

    Examples
    --------
    >>> import mlflow
    >>> from sklearn.model_selection import GridSearchCV
    >>> from skxai import tracking
    >>> from skxai.models import make_svm
    >>> search = GridSearchCV(make_svm(), {"svm__C": [0.1, 1]}, cv=2)
    >>> search = search.fit(["good", "bad"] * 2, [1, 0] * 2)
    >>> _ = tracking.use_store("mlruns")
    >>> with mlflow.start_run() as run:
    ...     tracking.log_search(search)
    >>> len(mlflow.search_runs(filter_string=f"tags.mlflow.parentRunId = '{run.info.run_id}'"))
    2
    """
    check_is_fitted(search, "cv_results_")
    results = search.cv_results_
    figures = [name for name in results if name.startswith(("mean_", "std_test", "rank_"))]
    scores = [name for name in figures if name.startswith("mean_test")]
    table, metric, names = [], _metric_of(search), _candidate_names(search)
    parent, refit = active_run().run_name, f"mean_test_{getattr(search, 'refit', '')}"
    chosen_by = refit if refit in scores else "mean_test_score"
    for index, params in enumerate(results["params"]):
        shown = {name: describe(value) for name, value in params.items()}
        metrics: dict[str, Any] = {
            _RENAMED.get(name, name): float(results[name][index]) for name in figures
        }
        table.append(
            {**shown, **{key: value for key, value in metrics.items() if not np.isnan(value)}}
        )
        has_failed = all(np.isnan(metrics[score]) for score in scores)
        is_best = index == getattr(search, "best_index_", None)
        role = "The winner" if is_best else "A candidate"
        note = f"{role} of a search by {as_markdown(metric)}, in the run {as_markdown(parent)}."
        tags = {"search_metric": metric, "best": str(is_best).lower(), "mlflow.note.content": note}
        place = "winner" if is_best else names[index].partition(":")[0]
        tags |= {"search": parent, RANK_TAG: f"{place} in {parent}"}
        metrics = {"score": metrics.get(chosen_by), **metrics}
        write_child(names[index], params, metrics, has_failed=has_failed, tags=tags)

    # Under their own names, the best values could clash with those that log_params wrote.
    best = {f"best_{name}": value for name, value in getattr(search, "best_params_", {}).items()}
    write(params=best, metrics={"best_score": getattr(search, "best_score_", None)})
    mlflow.set_tag("search_metric", metric)
    mlflow.log_dict(table, "search.json")
    show_in_table(["score"], unfold=True)


def _metric_of(search: Any) -> str:
    """Name the score by which a search chooses."""
    scoring, refit = getattr(search, "scoring", None), getattr(search, "refit", None)
    if isinstance(refit, str):
        return refit
    if scoring is None:
        return "the estimator's own score"
    if isinstance(scoring, DeletionScorer | EPIScorer):
        return "deletion" if isinstance(scoring, DeletionScorer) else "epi"
    names = scoring.metrics if isinstance(scoring, ExplanationScorer) else scoring
    return ", ".join(map(str, names)) if isinstance(names, dict | list | tuple) else describe(names)


def _candidate_names(search: Any) -> list[str]:
    """Put what tells the candidates apart first, since the UI shows only the start of a name."""
    results, refit = search.cv_results_, getattr(search, "refit", None)
    shown = [
        {name: describe(value) for name, value in candidate.items()}
        for candidate in results["params"]
    ]
    ranks = results.get(f"rank_test_{refit}", results.get("rank_test_score"))
    order = np.arange(len(shown)) if ranks is None else np.argsort(ranks, kind="stable").argsort()
    names = []
    for index, candidate in enumerate(shown):
        varying = [
            name for name in candidate if any(other.get(name) != candidate[name] for other in shown)
        ]
        place = "best" if index == getattr(search, "best_index_", None) else f"#{order[index] + 1}"
        names.append(
            f"{place}: " + ", ".join(f"{name}={candidate[name]}" for name in varying or candidate)
        )
    return names
