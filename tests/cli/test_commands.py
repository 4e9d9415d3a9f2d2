import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.utils import Bunch

from skxai import tracking
from skxai._cli import main
from skxai._cli.training import commands
from skxai._cli.training.splits import divide
from skxai.models import NetClassifier, make_svm
from tests import zoo
from tests.cases import slow
from tests.servers import free_port


def skxai(line):
    return CliRunner().invoke(main, line, catch_exceptions=False)


def runs():
    return {run.info.run_name: run for run in mlflow.search_runs(output_format="list")}


@pytest.fixture
def reviews(workspace):
    table = pd.DataFrame({"text": zoo.X, "label": zoo.LABELS, "stars": zoo.RATINGS})
    table.to_csv("reviews.csv", index=False)
    return table


@pytest.mark.slow
def test_the_demo_does_the_whole_job(workspace, monkeypatch):
    monkeypatch.setattr(commands, "_DEMO_REVIEWS", 600)  # enough to tune LRP
    result = skxai("demo")
    assert result.exit_code == 0
    assert "generated" in result.output
    logged, client = runs(), mlflow.MlflowClient()
    assert {run.info.status for run in logged.values()} == {"FINISHED"}
    for model in ("svm", "cnn", "lstm"):
        [place] = re.findall(rf"^{model}: .*\n  (.+)", result.output, re.MULTILINE)
        assert f"{model} on generated reviews" in Path(place).read_text(encoding="utf-8")
        assert logged[model].info.run_id in place
        for method in commands.DEFAULT_EXPLAINERS:
            run = logged[f"{model}-{method}"]
            figures = run.data.metrics
            assert re.search(
                rf"{model}-{method} +{figures['accuracy']:.3f} +{figures['epi']:.3f}", result.output
            )
            assert "heatmaps.html" in [file.path for file in client.list_artifacts(run.info.run_id)]
            assert logged[model].info.run_id in run.data.tags["mlflow.note.content"]
            assert run.inputs.dataset_inputs[0].dataset.name == "generated reviews"
        assert f"| {model}-lrp | " in logged[model].data.tags["mlflow.note.content"]
    weights = list(Path("mlruns").rglob("estimator.pkl"))
    # Each of the 15 runs has its model under the run's name, and under "model".
    assert (len(weights), len({file.stat().st_ino for file in weights})) == (30, 3)
    assert logged["cnn-lrp"].data.tags["search_metric"] == "deletion_area"
    search = f"runs:/{logged['cnn-lrp'].info.run_id}/search.json"
    assert len({row["mean_test_score"] for row in mlflow.artifacts.load_dict(search)}) == 4
    parents = mlflow.search_runs()["tags.mlflow.parentRunId"].value_counts()
    assert parents[logged["cnn-lrp"].info.run_id] == 4
    epochs = [
        point.step for point in client.get_metric_history(logged["cnn"].info.run_id, "train_loss")
    ]
    assert sorted(epochs) == list(range(1, 21))


@pytest.mark.slow
def test_a_split_column_is_honoured(reviews):
    reviews.assign(Split=["Train"] * 90 + ["test"] * 30).to_json(
        "r.jsonl.gz", orient="records", lines=True
    )
    assert skxai("run r.jsonl.gz --explainer LRP").exit_code == 0
    expected = make_svm().fit(zoo.X[:90], zoo.LABELS[:90]).score(zoo.X[90:], zoo.LABELS[90:])
    assert runs().keys() == {"svm", "svm-lrp"}
    assert runs()["svm-lrp"].data.metrics["accuracy"] == expected
    model = tracking.load_model(f"runs:/{runs()['svm'].info.run_id}/model")
    assert model.score(zoo.X[90:], zoo.LABELS[90:]) == expected
    assert "(LRP)" in skxai("explain svm-lrp good").output


@pytest.mark.slow
def test_an_explainer_that_shares_its_weights_is_whole_by_itself(reviews):
    skxai("run reviews.csv --explainer auto")
    copy = mlflow.artifacts.download_artifacts(
        f"runs:/{runs()['svm-auto'].info.run_id}/model", dst_path="copy"
    )
    model = tracking.load_model(f"runs:/{runs()['svm'].info.run_id}/model")
    shutil.rmtree("mlruns/artifacts")
    [answer] = mlflow.pyfunc.load_model(copy).predict(zoo.X[:1])
    assert answer["prediction"] == model.predict(zoo.X[:1])[0]
    explainer = tracking.load_model(copy)
    assert explainer.estimator_ is explainer.estimator is explainer.explainer_.estimator_


@pytest.mark.slow
def test_numbers_are_regression_and_that_is_said(reviews):
    output = skxai("run reviews.csv --label stars --explainer ei --explainer counterfactual").output
    assert "so this is regression; --task" in output
    assert 1 < float(runs()["svm-counterfactual"].data.params["threshold"]) < 10
    assert {"r2", "deletion"} <= runs()["svm-ei"].data.metrics.keys()


def test_a_drawn_split_is_seeded_stratified_and_disjoint():
    corpus = Bunch(data=list(map(str, range(1000))), target=np.repeat([0, 1, 2], [700, 295, 5]))
    first, again, other = (divide("x", corpus, task=None, seed=seed) for seed in (0, 0, 1))
    assert first.test.X == again.test.X != other.test.X
    assert np.bincount(first.test.y).tolist() == [140, 59, 1]
    assert sorted(first.train.X + first.dev.X + first.test.X) == sorted(corpus.data)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda t: t.assign(label="same"), "", "Every label is 'same'"),
        (lambda t: t.assign(label=["rare", *t["label"][1:]]), "", "'rare' has only 1 example"),
        (lambda t: t[:0], "", "header but no rows"),
        (lambda t: t.assign(split="fold 1"), "", "only train, dev and test"),
        (lambda t: t.rename(columns={"label": "class"}), "", "with --label"),
        (lambda t: t, "--text body", "no column 'body'"),
        (lambda t: t, "--task regression", "Regression needs numbers"),
        (lambda t: t, "--store bad.csv/store", "cannot be written"),
    ],
)
def test_mistakes_end_with_a_short_message_before_any_training(reviews, change, options, message):
    change(reviews).to_csv("bad.csv", index=False)
    result = skxai(f"run bad.csv {options}")
    assert result.exit_code == 1
    assert message in result.stderr
    assert "training" not in result.stdout


@pytest.mark.parametrize(
    ("error", "status"), [(KeyboardInterrupt, "KILLED"), slow(OSError("full"), "FAILED")]
)
@pytest.mark.slow
def test_a_run_that_stops_is_marked_and_keeps_what_it_logged(reviews, monkeypatch, error, status):
    def stop_in_the_third_epoch(net, *args, **kwargs):
        if len(net.history) == 2:
            raise error
        begin(net, *args, **kwargs)

    begin = NetClassifier.on_epoch_begin
    monkeypatch.setattr(NetClassifier, "on_epoch_begin", stop_in_the_third_epoch)
    assert skxai("run reviews.csv --model svm --model cnn --explainer lrp").exit_code == 1
    statuses = {name: run.info.status for name, run in runs().items()}
    assert statuses == {"svm": "FINISHED", "svm-lrp": "FINISHED", "cnn": status}
    cnn = runs()["cnn"]
    assert cnn.data.params["net__max_epochs"] == "20"
    assert len(mlflow.MlflowClient().get_metric_history(cnn.info.run_id, "train_loss")) == 2


@pytest.mark.slow
def test_a_sample_is_stated(reviews, monkeypatch):
    monkeypatch.setattr("skxai.metrics._evaluation.SLOW_WORDS", 10)
    output = skxai("run reviews.csv --model lstm --explainer ei --max-tokens 8").output
    assert "EPI of lstm-ei is of a random 20 of the 24" in output
    assert runs()["lstm-ei"].data.params["n_epi"] == "20"


def test_the_ui_needs_a_store_and_a_free_port(workspace):
    assert "There is no store" in skxai("ui --store nowhere").stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in skxai(f"ui --port {taken.getsockname()[1]}").stderr


@pytest.mark.slow
def test_the_ui_serves_the_store_and_stops_whole(workspace):
    tracking.use_store("mlruns", experiment="mine")
    mlflow.start_run()
    port = free_port()
    command = [sys.executable, "-m", "skxai", "ui", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui:
        try:
            link = next(line for line in ui.stdout if line.startswith("http"))
            [experiment] = re.findall(rf"127.0.0.1:{port}/#/experiments/(\d+)/runs\?", link)
            connection = HTTPConnection("127.0.0.1", port)
            connection.request("GET", f"/api/2.0/mlflow/experiments/get?experiment_id={experiment}")
            assert json.load(connection.getresponse())["experiment"]["name"] == "mine"
            connection.close()
        finally:
            ui.send_signal(signal.SIGTERM)
        assert ui.wait() == 0
    socket.create_server(("127.0.0.1", port)).close()  # raises if a worker still listens
