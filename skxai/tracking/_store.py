"""Where runs are kept."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

import mlflow
from filelock import FileLock
from mlflow.exceptions import MlflowException

from skxai._utils import replacing

# Without it, the UI opens on its view for generative models, which shows no runs.
_TAGS = {"mlflow.experimentKind": "custom_model_development"}


def use_store(path: str | os.PathLike[str] | None = None, *, experiment: str = "skxai") -> str:
    """Send MLflow runs to a folder, which is created if need be. No server has to run.

    Parameters
    ----------
    path : str, path or None, default=None
        The folder for ``mlflow.db`` and ``artifacts/``. None takes ``MLFLOW_TRACKING_URI`` if
        that is set, and otherwise ``"mlruns"``.
    experiment : str, default="skxai"
        The experiment that new runs join.

    Returns
    -------
    str
        The experiment's id.

    Examples
    --------
    >>> import mlflow
    >>> from skxai import tracking
    >>> experiment_id = tracking.use_store("mlruns")
    >>> with mlflow.start_run(run_name="first") as run:
    ...     run.info.experiment_id == experiment_id
    True
    """
    uri, folder = locate_store(path)
    try:
        if folder is None:
            return _use_experiment(uri, experiment, None)
        folder.mkdir(parents=True, exist_ok=True)
        # Processes that create one database or experiment at the same time would fail.
        with FileLock(folder / ".lock"):
            _create_database(folder / "mlflow.db")
            return _use_experiment(uri, experiment, folder / "artifacts")
    except OSError as error:
        cause = error.strerror or getattr(error.__cause__, "strerror", None) or error
        raise OSError(
            f"The store {folder or uri} cannot be written ({cause}). Choose another folder."
        ) from error
    except MlflowException as error:  # such as a database of another version, with the remedy
        raise OSError(f"MLflow cannot use the store: {error.message}") from error


def locate_store(path: str | os.PathLike[str] | None) -> tuple[str, Path | None]:
    """Return the tracking URI, and the store's folder unless the URI is the user's own."""
    if path is None and (uri := os.environ.get("MLFLOW_TRACKING_URI")):
        return uri, None
    if "://" in str(path):
        return str(path), None
    folder = Path("mlruns" if path is None else path).expanduser().resolve()
    return _uri(folder / "mlflow.db"), folder


def _uri(database: Path) -> str:
    return f"sqlite:///{quote(database.as_posix(), safe='/: ')}"


def _create_database(database: Path) -> None:
    """Make the tables aside: MLflow cannot go on from a creation that was interrupted."""
    if database.exists() and database.stat().st_size:
        with database.open("r+b") as file:  # raises if it cannot be written
            if file.read(6) != b"SQLite":
                raise ValueError(f"{database} is no MLflow database. Choose another folder.")
        return
    with replacing(database) as draft, TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        mlflow.MlflowClient(_uri(Path(folder, "new.db"))).search_experiments()
        shutil.copyfile(Path(folder, "new.db"), draft)


def _use_experiment(uri: str, name: str, artifacts: Path | None) -> str:
    mlflow.set_tracking_uri(uri)
    client = mlflow.MlflowClient()
    found = client.get_experiment_by_name(name)
    if found is None:
        # MLflow's own default would put artifacts under whatever the working directory is.
        client.create_experiment(name, artifacts and artifacts.as_uri(), _TAGS)
    elif found.lifecycle_stage == "deleted":
        raise ValueError(
            f"The experiment {name!r} was deleted, and MLflow keeps its name reserved. Use another "
            f"name, or restore it with `mlflow experiments restore -x {found.experiment_id}`."
        )
    return mlflow.set_experiment(name).experiment_id


def latest_experiment(uri: str) -> str:
    """Return the id of the experiment with the newest run, or of MLflow's default one."""
    client = mlflow.MlflowClient(uri)
    ids = [experiment.experiment_id for experiment in client.search_experiments()]
    runs = client.search_runs(ids, order_by=["attributes.start_time DESC"], max_results=1)
    return runs[0].info.experiment_id if runs else "0"
