"""The MLflow UI's table of runs: its columns, its order and each run's dataset."""

import json
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any

import mlflow
from mlflow.entities import Dataset, DatasetInput

from skxai.tracking._runs import active_run

_VIEW = "skxai"
_VIEW_TAG = f"mlflow.sharedViewState.{_VIEW}"
RANK_TAG = "rank"
# More would not fit on a laptop's screen. A deletion area is left out, since models differ in its
# unit. The table is not sorted by a metric, which would take candidates away from their search.
_METRICS = "accuracy", "f1_micro", "r2", "deletion", "epi", "score"
_MOST_UNFOLDED = 50  # an experiment's tag holds only 5,000 characters


def show_in_table(metrics: Iterable[str] = (), *, unfold: bool = False) -> None:
    """Add the main ones of these metrics to the experiment's table, and unfold the active run."""
    run, client = active_run(), mlflow.MlflowClient()
    view = saved_view(client.get_experiment(run.experiment_id)) or {}
    shown = {*view.get("selectedColumns", ()), *(f"metrics.`{name}`" for name in metrics)}
    if "metrics.`f1_micro`" in shown:
        shown.discard("metrics.`accuracy`")
    columns = [column for name in _METRICS if (column := f"metrics.`{name}`") in shown]
    unfolded = list(view.get("runsExpanded", ()))
    if unfold:
        unfolded.append(run.run_id)
    view = {
        "selectedColumns": [*columns, f"tags.`{RANK_TAG}`"],
        "runsExpanded": dict.fromkeys(unfolded[-_MOST_UNFOLDED:], True),
    }
    client.set_experiment_tag(run.experiment_id, _VIEW_TAG, json.dumps(view))


def saved_view(experiment: Any) -> dict[str, Any] | None:
    """Return the table that skxai has given an experiment."""
    return json.loads(experiment.tags.get(_VIEW_TAG, "null"))


def rank_names(figures: Sequence[float], group: str) -> list[str]:
    """Say "best of svm", "#2 of svm" and so on. Equal figures share a rank."""
    ranks = [1 + sum(round(other, 6) > round(own, 6) for other in figures) for own in figures]
    return [f"{'best' if rank == 1 else f'#{rank}'} of {group}" for rank in ranks]


def rank_runs(figures: Mapping[str, float], group: str) -> None:
    """Tag runs, given by their ids, with their ranks."""
    for run_id, name in zip(figures, rank_names(list(figures.values()), group), strict=True):
        mlflow.MlflowClient().set_tag(run_id, RANK_TAG, name)


def runs_page(uri: str, experiment_id: str, *, is_prepared: bool) -> str:
    """Return the address of an experiment's runs. A prepared UI shows the table without a key."""
    page = f"/#/experiments/{experiment_id}/runs?workflowType=machine_learning"
    has_view = saved_view(mlflow.MlflowClient(uri).get_experiment(experiment_id))
    return f"{page}&viewStateShareKey={_VIEW}" if has_view and not is_prepared else page


def log_dataset(name: str, texts: Sequence[str]) -> None:
    """Name the active run's data set. Only a checksum of the texts is stored."""
    digest = blake2b(digest_size=4)
    for text in texts:
        digest.update(text.encode(errors="replace"))
    dataset = Dataset(name[:400], digest.hexdigest(), "local", json.dumps({"uri": name}))
    mlflow.MlflowClient().log_inputs(active_run().run_id, [DatasetInput(dataset)])
