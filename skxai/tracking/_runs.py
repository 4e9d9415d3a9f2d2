"""Writing to a run, within MLflow's limits on names and values."""

import math
import os
import re
import reprlib
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import mlflow
from mlflow.entities import Metric, Param

from skxai._text import encodable
from skxai._utils import plain

_MAX_KEY, _MAX_VALUE, _MAX_DESCRIPTION = 200, 500, 5000


def active_run() -> Any:
    """Return the active run's info, or raise. MLflow would start a run and leave it open."""
    run = mlflow.active_run()
    if run is None:
        raise RuntimeError("No MLflow run is active. Log inside `with mlflow.start_run():`.")
    return run.info


@contextmanager
def start_run(name: str, run_id: str | None = None, **tags: str) -> Iterator[str]:
    """Run a block as a new or resumed run, and record whether it fails or is interrupted."""
    run_id = mlflow.start_run(run_id, run_name=name, tags=tags).info.run_id
    status = "FAILED"
    try:
        yield run_id
        status = "FINISHED"
    except KeyboardInterrupt:
        status = "KILLED"
        raise
    except Exception as error:
        mlflow.set_tag("error", f"{type(error).__name__}: {error}"[:_MAX_VALUE])
        raise
    finally:
        mlflow.end_run(status)


def write(
    *,
    params: Mapping[str, Any] | None = None,
    metrics: Mapping[str, Any] | None = None,
    curves: Mapping[str, Iterable[tuple[int, Any]]] | None = None,
    run_id: str | None = None,
) -> None:
    """Log in one batch, which is many times faster than value by value.

    A curve is a series of (step, value). Metrics that are None or NaN are left out.
    """
    now = int(time.time() * 1000)
    series = {**{name: [(0, value)] for name, value in (metrics or {}).items()}, **(curves or {})}
    mlflow.MlflowClient().log_batch(
        run_id or active_run().run_id,
        params=[Param(safe_key(name), describe(value)) for name, value in (params or {}).items()],
        metrics=[
            Metric(safe_key(name), float(value), now, step)
            for name, points in series.items()
            for step, value in points
            if value is not None and not math.isnan(value)
        ],
    )


def write_child(
    name: str,
    params: Mapping[str, Any],
    metrics: Mapping[str, Any],
    *,
    has_failed: bool = False,
    tags: Mapping[str, str] | None = None,
) -> None:
    """Log a finished run under the active one."""
    parent, client = active_run(), mlflow.MlflowClient()
    tags = {**(tags or {}), "mlflow.parentRunId": parent.run_id}
    child = client.create_run(parent.experiment_id, run_name=name[:_MAX_KEY], tags=tags).info.run_id
    status = "FAILED"
    try:
        write(params=params, metrics=metrics, run_id=child)
        status = "FAILED" if has_failed else "FINISHED"
    finally:
        client.set_terminated(child, status)


def describe_run(markdown: str) -> None:
    """Set the description that the UI shows for the active run."""
    mlflow.set_tag("mlflow.note.content", markdown[:_MAX_DESCRIPTION])


def as_markdown(text: str) -> str:
    """Escape a text for Markdown, since it may hold the user's words."""
    escaped = re.sub(
        r"[\\`*_\[\]<>&#|~!@]|:(?=//)|(?<=www)\.", lambda mark: f"&#{ord(mark[0])};", text
    )
    return encodable(escaped).replace("\n", "\n\n")


def free_names(name: str, extension: str) -> Iterator[str]:
    """Yield name.ext, name-2.ext and so on, without the files that the active run has."""
    taken = {file.path for file in mlflow.MlflowClient().list_artifacts(active_run().run_id)}
    suffixes = chain([""], (f"-{number}" for number in count(2)))
    names = (f"{safe_key(name)}{suffix}.{extension}" for suffix in suffixes)
    return (file for file in names if file not in taken)


def local_path(location: str) -> Path:
    """Read a ``file:`` URI or a plain path as MLflow does."""
    if location.startswith("file:"):
        parts = urlsplit(location)
        is_network_share = os.name == "nt" and parts.netloc
        location = f"//{parts.netloc}{parts.path}" if is_network_share else parts.path
    return Path(url2pathname(location))


def artifact_place(name: str) -> str:
    """Return the path of a file of the active run or, on a server, its address."""
    uri = active_run().artifact_uri
    return str(local_path(uri) / name) if uri.startswith("file:") else f"{uri}/{name}"


def safe_key(name: str) -> str:
    """Keep the characters that MLflow allows in the name of a value or a file on any system."""
    return re.sub(r"[^\w.\- ]|^\.|\.(?=\.)", "_", name)[:_MAX_KEY] or "_"


def describe(value: Any) -> str:
    """Write a parameter briefly, and the same way in every process."""
    value = plain(value)
    if callable(value) and hasattr(value, "__qualname__"):
        return value.__qualname__
    if hasattr(value, "get_params"):
        return type(value).__name__
    if isinstance(value, Mapping | list | tuple | set | frozenset):
        is_long = len(value) > 20
        text = f"{type(value).__name__} of {len(value):,}" if is_long else _BRIEF.repr(value)
    else:
        text = str(value)
    return re.sub(r" at 0x[0-9a-f]+", "", text)[:_MAX_VALUE]


_BRIEF = reprlib.Repr()
_BRIEF.maxlist = _BRIEF.maxtuple = _BRIEF.maxset = _BRIEF.maxdict = 20
