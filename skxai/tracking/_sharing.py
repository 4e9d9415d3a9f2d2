"""Keeping a model's weights on the disk once, however many of its explainers are logged.

Each logged explainer is still a whole folder that can be copied, loaded and served by itself. The
model is a separate file in that folder, and in a local store those files are hard links to one
another.
"""

import filecmp
import os
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import cloudpickle
import mlflow
from mlflow.artifacts import download_artifacts

from skxai.tracking._models import log_served
from skxai.tracking._runs import active_run, local_path
from skxai.tracking._serving import MODEL_FILE, ServedModel
from skxai.tracking._signatures import signature_of


class SharedModel:
    """A model that is pickled once, and logged with any number of its explainers."""

    def __init__(self, model: Any) -> None:
        self.model, self._folder = model, TemporaryDirectory()
        self._pickle = Path(self._folder.name, f"{MODEL_FILE}.pkl")
        self._first_logged: Path | None = None
        with self._pickle.open("wb") as file:
            cloudpickle.dump(model, file)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: Any) -> None:
        self._folder.cleanup()

    def log(self, estimator: Any) -> None:
        """Log the model itself, or one of its explainers, under the name of the active run."""
        served, run = ServedModel._without_model(estimator, self.model), active_run()
        artifacts = {MODEL_FILE: str(self._pickle)}
        info = log_served(served, run.run_name, signature_of(estimator), artifacts=artifacts)
        uris = mlflow.get_logged_model(info.model_id).artifact_location, run.artifact_uri
        # Programs load "runs:/ID/model", so the same files are also an artifact of that name.
        if not all(uri.startswith("file:") for uri in uris):
            with TemporaryDirectory() as copy:
                mlflow.log_artifacts(download_artifacts(info.model_uri, dst_path=copy), "model")
            return
        folder, run_folder = map(local_path, uris)
        self._link(folder / "artifacts" / self._pickle.name)
        shutil.copytree(folder, run_folder / "model", copy_function=_link_or_copy)

    def _link(self, logged: Path) -> None:
        first, draft = self._first_logged, logged.with_suffix(".link")
        self._first_logged = first or logged
        with suppress(OSError):  # some file systems have no links, and the copy then stays
            if first is not None and filecmp.cmp(first, logged, shallow=False):
                os.link(first, draft)
                draft.replace(logged)


def _link_or_copy(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
