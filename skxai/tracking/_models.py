"""Logging and loading models."""

import json
import logging
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow
from mlflow.exceptions import MlflowException
from sklearn.exceptions import NotFittedError

from skxai._adapters import flatten, inspect_model, unwrap
from skxai._explainers import protocol
from skxai.tracking._runs import active_run, write
from skxai.tracking._serving import ServedModel
from skxai.tracking._signatures import signature_of
from skxai.tracking._store import open_store

# A pickle opens reliably only with the versions that wrote it.
_PINNED = [
    "numpy",
    "peft",
    "scikit-learn",
    "scipy",
    "sentence-transformers",
    "setfit",
    "skorch",
    "spacy",
    "torch",
    "transformers",
]


def log_model(estimator: Any, *, name: str = "model") -> str:
    """Log a fitted model or explainer to the active run, with a network's training curves.

    ``mlflow models serve`` can serve it. It takes a list of texts or pairs, or a table, and returns
    the predictions. An explainer also returns the scores of words and phrases. The signature gives
    the result's types, which ``mlflow.pyfunc.spark_udf`` needs.

    Parameters
    ----------
    estimator : estimator
        A fitted model, or a fitted explainer with its model.
    name : str, default="model"
        The model's name in the run.

    Returns
    -------
    str
        The URI for :func:`load_model`.

    Examples
    --------
    >>> import mlflow
    >>> from skxai import tracking
    >>> from skxai.models import make_svm
    >>> _ = tracking.use_store("mlruns")
    >>> with mlflow.start_run():
    ...     uri = tracking.log_model(make_svm().fit(["good", "bad"], ["pos", "neg"]))
    >>> tracking.load_model(uri).predict(["Good!"]).tolist()
    ['pos']
    """
    active_run()
    if protocol.is_explainer(estimator) and not protocol.is_ready(estimator):
        raise NotFittedError("The explainer is not fitted. Call its fit(X) first.")
    model = protocol.as_model(estimator)
    inspect_model(model)  # raises if it is unfitted, or is not a text model
    log_history(getattr(flatten(model)[-1], "history", []))
    return log_served(ServedModel(estimator), name, signature_of(estimator)).model_uri


def log_served(served: ServedModel, name: str, signature: Any, **settings: Any) -> Any:
    """Log an MLflow model, and return its ``ModelInfo``."""
    with _without_advice():
        return mlflow.pyfunc.log_model(
            name=name,
            python_model=served,
            signature=signature,
            pip_requirements=_requirements(),
            **settings,
        )


@contextmanager
def _without_advice() -> Iterator[None]:
    """Drop two warnings about choices that are skxai's, and that a user cannot change."""

    def is_news(record: logging.LogRecord) -> bool:
        return not record.getMessage().startswith("Passing a Python object as `python_model`")

    logger = logging.getLogger("mlflow.pyfunc")
    logger.addFilter(is_news)
    try:
        with warnings.catch_warnings():
            # From an example, MLflow would infer a schema that refuses other forms of a request.
            warnings.filterwarnings("ignore", ".*An input example was not provided")
            yield
    finally:
        logger.removeFilter(is_news)


def load_model(uri: str) -> Any:
    """Load a model or explainer that :func:`log_model` logged.

    Loading runs code that is stored in the model, so load only what you trust.

    Parameters
    ----------
    uri : str
        What :func:`log_model` returned, or ``"runs:/RUN_ID/model"``.

    Returns
    -------
    estimator
        The object that was logged. A model that MLflow's own functions logged is returned as a
        scikit-learn model if it is one, and otherwise as a pyfunc model.

    Examples
    --------
    >>> from skxai import tracking
    >>> _ = tracking.use_store("mlruns")
    >>> cnn = tracking.load_model("runs:/RUN_ID/model")  # doctest: +SKIP
    """
    with TemporaryDirectory() as folder:
        # MLflow decodes a local path twice, so a model in a store such as "a%20b" needs a copy.
        copy = folder if "%" in mlflow.get_tracking_uri() else None
        model = mlflow.pyfunc.load_model(uri, dst_path=copy)
    has_code = "python_model" in model.metadata.flavors["python_function"]
    if has_code and isinstance(served := model.unwrap_python_model(), ServedModel):
        return served.estimator
    return unwrap(model)


def log_history(epochs: list[dict[str, Any]]) -> None:
    """Log the losses of each training epoch that the run does not have yet."""
    client, run_id = mlflow.MlflowClient(), active_run().run_id
    logged = {point.step for point in client.get_metric_history(run_id, "train_loss")}
    new = [row for row in epochs if row["epoch"] not in logged]
    losses = ["train_loss", "valid_loss"]
    write(curves={key: [(row["epoch"], row.get(key)) for row in new] for key in losses})


def find_model(name: str, store: str | None) -> Any:
    """Load a logged model by its URI or folder, by its run's id, or as the newest run of a name."""
    with _naming_errors(name):
        return load_model(_find_uri(name, store))


def identify_model(name: str, store: str | None) -> str:
    """Return the id of the model that `find_model` loads. A name or an alias may later move on."""
    with _naming_errors(name):
        return mlflow.models.get_model_info(_find_uri(name, store)).model_uuid


@contextmanager
def _naming_errors(name: str) -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        raise ValueError(f"The model {name} cannot be loaded: {error.message}") from error


def _find_uri(name: str, store: str | None) -> str:
    if Path(name, "MLmodel").is_file():
        return name
    uri, folder = open_store(store)
    if folder is not None and not (folder / "mlflow.db").exists():
        raise FileNotFoundError(
            f"There is no file {name}, and no store in {folder} to look for such a run in. Name "
            "the store's folder with --store."
        )
    mlflow.set_tracking_uri(uri)
    if re.match(r"(runs|models):/", name):
        return name
    # Compared here and not in a query, where a name could be read as syntax.
    runs = mlflow.search_runs(search_all_experiments=True, output_format="list")
    saved = [run for run in runs if run.outputs and run.outputs.model_outputs]
    for run in saved:  # the newest come first
        if name in (run.info.run_id, run.info.run_name):
            return f"models:/{run.outputs.model_outputs[0].model_id}"
    names = list(dict.fromkeys(run.info.run_name for run in saved))[:20]
    raise ValueError(
        f"There is no file {name}, and no run of that name has a model. The runs with models are: "
        f"{', '.join(names) or 'none'}."
    )


def _requirements() -> list[str]:
    """List what the model needs. MLflow would take 20 s to infer it, and name skxai wrongly."""
    modules = {name: name.replace("scikit-learn", "sklearn").replace("-", "_") for name in _PINNED}
    loaded = [name for name, module in modules.items() if module in sys.modules]
    pins = [f"{name}=={metadata.version(name).partition('+')[0]}" for name in loaded]
    # A bare "skxai" would install whatever a stranger publishes under that name.
    records = (found.read_text("direct_url.json") for found in metadata.distributions(name="skxai"))
    origin = json.loads(next(filter(None, records), "{}"))
    if vcs := origin.get("vcs_info"):
        # Older versions of pip refuse a repository's URL that has no host.
        url = origin["url"].replace("file:///", "file://localhost/", 1)
        return [f"skxai @ {vcs['vcs']}+{url}@{vcs['commit_id']}", *pins]
    return [f"skxai @ {origin['url']}", *pins] if origin else pins
