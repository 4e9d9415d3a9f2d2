"""Folders of Parquet parts, several workers, and jobs that are killed."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import joblib
import mlflow
import pandas as pd
import pytest
from filelock import FileLock
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skxai import EIExplainer, FunctionTextModel, tracking
from skxai._adapters import PassCost
from skxai._cli.explaining.large_jobs import job
from skxai.datasets import read_corpus
from skxai.display._internal import Heatmap
from tests import zoo
from tests.cli.test_commands import skxai
from tests.cli.test_lost_work import fussy
from tests.workers import Traveller, crashing, stalling

TEXTS = [f"{text[:50]} {number}" for number, text in enumerate(zoo.X[:36])]
COLUMNS = ["document", "token", "start", "score"]


def write_parts(texts, folder="texts", size=3, **columns):
    """Write parts as Dask names them, where part.10 comes after part.9."""
    Path(folder).mkdir()
    table = pd.DataFrame({"id": range(len(texts)), "text": texts, **columns})
    for number, start in enumerate(range(0, len(texts), size)):
        table[start : start + size].to_parquet(f"{folder}/part.{number}.parquet", row_group_size=2)


def assert_rows(found, model, texts=TEXTS, **settings):
    expected = EIExplainer(model, **settings).fit(texts).explain(texts).to_frame()
    assert_frame_equal(found[COLUMNS], expected[COLUMNS], check_dtype=False)


def parts(folder="out"):
    return {path.name: path.stat().st_mtime_ns for path in Path(folder).glob("*part-*")}


@pytest.fixture(autouse=True)
def files(workspace, monkeypatch):
    monkeypatch.setattr(job, "_SHARD_SIZES", dict.fromkeys(PassCost, 5))
    joblib.dump(zoo.model("svm"), "svm.joblib")
    write_parts(TEXTS)


@pytest.mark.parametrize("given", ["texts", "one.parquet", "one.csv"])
@pytest.mark.parametrize("output", ["out", "out.parquet"])
def test_any_input_to_any_output(given, output):
    Path("texts/_SUCCESS").touch()
    pd.DataFrame({"text": []}, dtype=str).to_parquet("texts/part.00.parquet")
    pd.DataFrame({"text": TEXTS}).to_parquet("one.parquet", row_group_size=7)
    pd.DataFrame({"text": TEXTS}).to_csv("one.csv", index=False)
    assert "36 texts" in skxai(f"explain svm.joblib {given} -o {output}").output
    found = pd.read_parquet(output)
    assert_rows(found, zoo.model("svm"))
    last = {"texts": "part.11.parquet:3", "one.parquet": "one.parquet:36", "one.csv": "one.csv:37"}
    assert found["source"].iloc[-1] == last[given]


@pytest.mark.parametrize("output", ["out", "out.parquet"])
def test_a_table_has_one_unit_also_where_a_heatmap_changes_it(output):
    model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=1000)).fit(TEXTS, [0, 1] * 18)
    joblib.dump(model, "sure.joblib")
    explained = EIExplainer(model).fit(TEXTS).explain(TEXTS, target=0)
    assert len({Heatmap(why).why.unit for why in explained}) == 2
    skxai(f"explain sure.joblib texts --target 0 -o {output}")
    assert_allclose(pd.read_parquet(output)["score"], explained.to_frame()["score"])


def test_all_parts_are_read_by_the_columns_of_the_first():
    pd.DataFrame({"text": ["kept", None], "id": [1, None]}).to_parquet("texts/part.12.parquet")
    assert "38 texts" in skxai("explain svm.joblib texts -o out").output
    pd.DataFrame({"body": ["other"]}).to_parquet("texts/part.13.parquet")
    result = skxai("explain svm.joblib texts -o other")
    assert "part.13.parquet: There is no column 'text'" in result.output
    assert not Path("other/_SUCCESS").exists()


def test_a_nested_column():
    write_parts(["x"] * 36, "nested", 20, data=[{"body": text} for text in TEXTS])
    skxai("explain svm.joblib nested --text data.body -o out")
    assert_rows(pd.read_parquet("out"), zoo.model("svm"))


def test_a_partitioned_folder_is_a_corpus():
    table = pd.DataFrame({"text": TEXTS, "label": ["not good", "good"] * 18})
    table.to_parquet("corpus", partition_cols=["label"])
    corpus = read_corpus("corpus")
    assert dict(zip(corpus.data, corpus.target, strict=True)) == dict(table.to_numpy())
    split = read_corpus("corpus", test=shutil.copytree("corpus", "held")).split
    assert split.tolist() == ["train"] * 36 + ["test"] * 36


def test_it_goes_on_from_the_finished_parts():
    skxai("explain svm.joblib texts -o out")
    for name in sorted(parts())[1::2]:
        Path("out", name).unlink()
    Path("out/.skxai-00000000.part").write_text("half a part")
    kept = parts()
    shutil.move("texts", "moved")
    assert "36 texts" in skxai("explain svm.joblib moved -o out").output
    assert kept.items() < parts().items()
    assert_rows(pd.read_parquet("out"), zoo.model("svm"))
    assert not list(Path("out").glob(".*.part"))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("cnn.joblib texts", "another model"),
        ("svm.joblib edited", "another input"),
        ("svm.joblib texts --target negative", "another choice of options"),
        ("svm.joblib texts --explainer lrp", "another choice of options"),
    ],
)
def test_the_parts_of_another_job_are_refused(arguments, cause):
    joblib.dump(zoo.model("cnn"), "cnn.joblib")
    write_parts([*TEXTS[:-1], TEXTS[-1].swapcase()], "edited")
    skxai("explain svm.joblib texts -o out")
    before = parts()
    result = skxai(f"explain {arguments} -o out")
    assert (result.exit_code, parts()) == (1, before)
    assert cause in result.output
    assert Path("out/_SUCCESS").exists()


@pytest.mark.slow
def test_a_newer_run_of_the_same_name_is_another_model():
    for message in ("36 texts", "another model"):
        tracking.use_store("mlruns")
        with mlflow.start_run(run_name="svm"):
            tracking.log_model(zoo.model("svm"))
        for _ in range(2):
            assert message in skxai("explain svm texts -o out").output


def test_folders_that_are_refused():
    shutil.copytree("texts", "theirs")
    assert "not a part that skxai wrote" in skxai("explain svm.joblib texts -o theirs").output
    assert len(list(Path("theirs").iterdir())) == 12
    assert "would replace" in skxai("explain svm.joblib texts -o texts").output
    assert "would become a part" in skxai("explain svm.joblib texts -o texts/out").output
    assert "no column" in skxai("explain svm.joblib texts --text body -o out").output
    Path("out").mkdir()
    with FileLock("out/.skxai.lock"):
        assert "Another job" in skxai("explain svm.joblib texts -o out").output
    assert "Use one" in skxai("explain svm.joblib texts --jobs 2 --scheduler x").output


def test_bad_rows_are_named_and_skipped_also_on_a_second_start():
    joblib.dump(FunctionTextModel(fussy), "fussy.joblib")
    write_parts(["crash", "crash", "fine", "a void", "fine", "fine"], "mixed", 2)
    for _ in range(2):
        result = skxai("explain fussy.joblib mixed -o out")
        assert result.exit_code == 1
        assert "part.0.parquet:2: the service is down" in result.output
        assert "3 texts could not be explained" in result.output
        assert pd.read_parquet("out")["document"].tolist() == [2, 4, 5]


@pytest.mark.slow
@pytest.mark.parametrize("where", ["jobs", "scheduler"])
@pytest.mark.parametrize(("output", "kills"), [("out", True), ("out.parquet", False)])
def test_workers(where, output, kills, request, workspace):
    model = FunctionTextModel(Traveller(workspace, kills=kills))
    joblib.dump(model, "model.joblib")
    value = 2 if where == "jobs" else request.getfixturevalue("cluster").scheduler.address
    assert skxai(f"explain model.joblib texts -o {output} --{where} {value}").exit_code == 0
    assert_rows(pd.read_parquet(output), model, scale="auto" if output == "out" else "difference")
    arrivals = Path("arrivals").read_text().split()
    assert len(arrivals) == len(set(arrivals))
    assert Path("killed").exists() == kills


@pytest.mark.slow
def test_a_text_that_kills_every_worker_ends_the_job():
    joblib.dump(FunctionTextModel(crashing), "model.joblib")
    write_parts(["crash"], "fatal")
    assert "Workers died" in skxai("explain model.joblib fatal -o out --jobs 2").output


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.slow
def test_a_killed_job_loses_and_doubles_no_row():
    psutil = pytest.importorskip("psutil")
    texts = [*TEXTS[:20], "stall here", *TEXTS[20:]]
    write_parts(texts, "long")
    joblib.dump(FunctionTextModel(stalling), "model.joblib")
    command = [sys.executable, "-m", "skxai", "explain", "model.joblib", "long", "-o", "out"]
    environment = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2])}
    Path("stall").touch()
    with subprocess.Popen([*command, "--jobs", "2"], env=environment) as process:
        try:
            wait_for(lambda: list(Path().glob("stalled-*")) and len(parts()) > 3)
            workers = psutil.Process(process.pid).children()
        finally:
            process.kill()
    wait_for(lambda: all(not one.is_running() or one.status() == "zombie" for one in workers))
    finished = parts()
    assert 0 < pd.read_parquet("out")["document"].nunique() < len(texts)
    assert not Path("out/_SUCCESS").exists()
    Path("stall").unlink()
    subprocess.run(command, env=environment, check=True)
    assert finished.items() < parts().items()
    assert_rows(pd.read_parquet("out"), FunctionTextModel(stalling), texts)
