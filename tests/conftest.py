import gc
import os
from pathlib import Path

# Set before the libraries are imported. One thread each, since pytest runs a worker on each core.
os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["KERAS_BACKEND"] = "torch"
os.environ["MPLBACKEND"] = "agg"
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.pop("MLFLOW_TRACKING_URI", None)

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=16)
settings.register_profile("full", derandomize=True, deadline=None, database=None, max_examples=60)
settings.register_profile("thorough", deadline=None, database=None, max_examples=1500)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"real_data", "chromium"} & {*item.fixturenames}:
            item.add_marker("slow")


def pytest_collection_finish():
    gc.freeze()  # otherwise every full collection walks through all that the imports created


@pytest.fixture(scope="session")
def real_data():
    if "SKXAI_DATA" not in os.environ:
        pytest.skip("SKXAI_DATA does not name the folder of real data")
    return Path(os.environ["SKXAI_DATA"])


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """MLflow takes seconds to create its tables, so stores start from a copy."""
    import mlflow

    path = tmp_path_factory.mktemp("template") / "mlflow.db"
    mlflow.MlflowClient(f"sqlite:///{path}").search_experiments()
    return path.read_bytes()


@pytest.fixture
def workspace(tmp_path, monkeypatch, empty_database):
    """Work in an empty folder that has a store in mlruns/, and leave MLflow as it was."""
    import mlflow

    (tmp_path / "mlruns").mkdir()
    (tmp_path / "mlruns" / "mlflow.db").write_bytes(empty_database)
    monkeypatch.chdir(tmp_path)
    before = dict(os.environ)
    yield tmp_path
    mlflow.end_run()
    mlflow.set_tracking_uri(None)
    os.environ.clear()
    os.environ.update(before)


@pytest.fixture(scope="module")
def cluster():
    """Give the client of a Dask cluster of two processes."""
    distributed = pytest.importorskip("distributed")
    settings = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        distributed.LocalCluster(host="127.0.0.1", **settings) as local,
        distributed.Client(local) as client,
    ):
        yield client
