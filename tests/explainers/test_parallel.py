"""Chunks, joblib's processes and a Dask cluster all give the results of one process."""

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.svm import LinearSVC

from skxai import EIExplainer, FunctionTextModel, LRPExplainer
from tests import zoo
from tests.cases import slow
from tests.workers import Traveller

X = [text[:60] for text in zoo.X] * 5


def assert_same_in_parallel(explainer):
    explainer.fit(X)
    alone, matrix = explainer.explain(X), explainer.transform(X)
    explainer.set_params(n_jobs=2)
    for first, second in zip(alone, explainer.explain(X), strict=True):
        assert (first.text, first.target) == (second.text, second.target)
        assert_allclose(first.scores, second.scores, atol=1e-5)
    assert abs(explainer.transform(X) - matrix).max() < 1e-5


@pytest.mark.parametrize(("explainer", "name"), [(EIExplainer, "svm"), slow(LRPExplainer, "cnn")])
@pytest.mark.slow
def test_processes(explainer, name):
    assert_same_in_parallel(explainer(zoo.model(name)))


def test_threads_leave_a_shared_module_in_its_mode():
    before = zoo.weights(zoo.model("torch-cnn"))
    with joblib.parallel_config(backend="threading"):
        assert_same_in_parallel(LRPExplainer(zoo.model("torch-cnn")))
    assert zoo.weights(zoo.model("torch-cnn")) == before


@pytest.mark.slow
def test_dask(cluster):
    with joblib.parallel_config(backend="dask"):
        assert_same_in_parallel(EIExplainer(zoo.model("cnn")))


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["loky", "dask"])
def test_the_model_travels_once_a_worker(backend, tmp_path, request):
    if backend == "dask":
        request.getfixturevalue("cluster")
    with joblib.parallel_config(backend=backend):
        EIExplainer(FunctionTextModel(Traveller(tmp_path)), n_jobs=2).fit(X).explain(X)
    assert len((tmp_path / "arrivals").read_text().split()) == 2


@pytest.mark.slow
def test_dask_outlives_a_killed_worker(cluster, tmp_path):
    explainer = EIExplainer(FunctionTextModel(Traveller(tmp_path, kills=True))).fit(X)
    expected = explainer.explain(X)
    with joblib.parallel_config(backend="dask"):
        assert explainer.set_params(n_jobs=2).explain(X) == expected
    assert (tmp_path / "killed").exists()


@pytest.mark.parametrize("name", ["lstm", "svm"])
def test_chunks_keep_the_order_of_documents(name):
    explainer = LRPExplainer(zoo.model(name)).fit(X)
    every, first = explainer.transform(X), explainer.transform(X[:120])
    assert abs(every - first[np.arange(len(X)) % 120]).max() < 1e-5
    every *= 2  # the result is the user's to change
    LinearSVC().fit(every, np.tile(zoo.LABELS, 5))  # which takes only 32-bit indices


@pytest.mark.parametrize("n_jobs", [None, 2])
@pytest.mark.slow
def test_verbose_shows_a_progress_bar(n_jobs, capsys):
    explainer = LRPExplainer(zoo.model("svm"), n_jobs=n_jobs).fit(X)
    explainer.transform(X)
    assert capsys.readouterr() == ("", "")
    explainer.set_params(verbose=1).transform(X)
    assert "100%" in capsys.readouterr().err
