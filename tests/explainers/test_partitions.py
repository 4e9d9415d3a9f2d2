"""`explain_partitions` gives the rows of a local `explain`, and survives a killed worker."""

from tempfile import TemporaryDirectory

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.exceptions import NotFittedError

from skxai import (
    AutoExplainer,
    EIExplainer,
    FunctionTextModel,
    LRPExplainer,
    ShapleyExplainer,
    explain_partitions,
)
from skxai._explainers import partitions
from skxai.models import make_svm
from tests import zoo
from tests.workers import Traveller

dd = pytest.importorskip("dask.dataframe")

TEXTS = pd.Series(
    ["", "good", *(text[:70] for text in zoo.X[:10])], [f"id{n:02}" for n in range(12)]
)


def local_rows(explainer, texts):
    frame = explainer.explain(texts).to_frame()
    return frame.assign(document=texts.index[frame["document"]])


def assert_same_rows(explainer, texts):
    lazy = explain_partitions(explainer, dd.from_pandas(texts, npartitions=3))
    assert lazy.compute(scheduler="threads").dtypes.to_dict() == lazy.dtypes.to_dict()
    expected = local_rows(explainer, texts)
    if isinstance(expected["prediction"][0], tuple):
        lazy, expected = (one.astype({"prediction": str}) for one in (lazy, expected))
    with TemporaryDirectory() as folder:
        lazy.to_parquet(folder, write_index=False)
        found = pd.read_parquet(folder)
    found, expected = (one.fillna({"target": "none"}) for one in (found, expected))
    assert_frame_equal(found, expected, check_dtype=False, atol=1e-5)


@pytest.mark.parametrize("kind", [EIExplainer, LRPExplainer, AutoExplainer, ShapleyExplainer])
@pytest.mark.parametrize("name", ["svm", "cnn"])
def test_the_rows_equal_the_local_ones(kind, name, monkeypatch):
    monkeypatch.setattr(partitions, "_DOCUMENTS_AT_ONCE", 3)
    explainer = kind(zoo.model(name))
    if kind is ShapleyExplainer:
        explainer.set_params(budget=64, random_state=0)
    assert_same_rows(explainer.fit(TEXTS), TEXTS)


@pytest.mark.parametrize(
    "y", [[0, 1] * 6, [True, False] * 6, [0.5 * n for n in range(12)], [["a"], ["a", "b"], []] * 4]
)
def test_every_task(y):
    task = {float: "regression", list: "multilabel"}.get(type(y[0]), "classification")
    assert_same_rows(EIExplainer(make_svm(task=task)).fit(TEXTS, y), TEXTS)


def test_pairs():
    table = pd.DataFrame({"subject": TEXTS.str[:9], "body": TEXTS})
    assert_same_rows(EIExplainer(make_svm()).fit(table, ["a", "b"] * 6), table)


def test_empty_partitions_can_be_written(tmp_path):
    explainer = EIExplainer(zoo.model("svm")).fit(TEXTS)
    texts = dd.from_pandas(TEXTS, npartitions=6)
    explain_partitions(explainer, texts[texts.str.len() > 10]).to_parquet(
        tmp_path, write_index=False
    )
    assert_frame_equal(
        pd.read_parquet(tmp_path), local_rows(explainer, TEXTS[2:]), check_dtype=False
    )


def test_it_is_lazy_and_keeps_the_settings_that_it_was_given():
    explainer = EIExplainer(zoo.model("svm")).fit(TEXTS)
    texts, expected = dd.from_pandas(TEXTS, npartitions=2), local_rows(explainer, TEXTS)
    explain_partitions(explainer, texts.map_partitions(lambda _: 1 / 0, meta=texts._meta))
    lazy = explain_partitions(explainer, texts)
    explainer.set_params(smooth=True)
    assert lazy["score"].compute().tolist() == pytest.approx(expected["score"].tolist())


def test_errors():
    explainer, texts = EIExplainer(zoo.model("svm")), dd.from_pandas(TEXTS, npartitions=2)
    with pytest.raises(NotFittedError, match="a few documents"):
        explain_partitions(explainer, texts)
    with pytest.raises(TypeError, match="must be a Dask Series"):
        explain_partitions(explainer.fit(TEXTS), TEXTS)
    with pytest.raises(TypeError, match="explain_partitions"):
        explainer.explain(texts)
    with_gap = dd.from_pandas(TEXTS.where(TEXTS.index != "id08"), npartitions=2)
    with pytest.raises(TypeError, match=r"(?s)Row 2 of X.*from the index 'id06' on"):
        explain_partitions(explainer, with_gap).compute()
    too_long = dd.from_pandas(TEXTS.where(TEXTS.index != "id08", "aa " * 200_001), npartitions=2)
    with pytest.raises(ValueError, match="index 'id08' has"):
        explain_partitions(explainer, too_long).compute()


@pytest.mark.slow
@pytest.mark.parametrize("kills", [False, True])
def test_on_a_cluster(cluster, tmp_path, kills):
    texts = pd.Series([f"a good text, number {number}" for number in range(200)])
    dd.from_pandas(texts.to_frame("text"), npartitions=10).to_parquet(tmp_path / "texts")
    explainer = EIExplainer(FunctionTextModel(Traveller(tmp_path, kills=kills))).fit(texts)
    lazy = explain_partitions(explainer, dd.read_parquet(tmp_path / "texts")["text"])
    lazy.to_parquet(tmp_path / "words", write_index=False)
    found = dd.read_parquet(tmp_path / "words").compute().reset_index(drop=True)
    expected = local_rows(explainer, texts)
    assert_frame_equal(
        found.drop(columns="target"), expected.drop(columns="target"), check_dtype=False
    )
    arrivals = (tmp_path / "arrivals").read_text().split()
    assert len(arrivals) == len(set(arrivals))
    assert (tmp_path / "killed").exists() == kills
