import dataclasses
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import mlflow
import pytest
from numpy.testing import assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV

from skxai import EIExplainer, LRPExplainer, tracking
from skxai.metrics import (
    compare_explainers,
    deletion_curve,
    explanatory_power_index,
    make_epi_scorer,
)
from tests import zoo
from tests.zoo import LABELS, X


@pytest.fixture
def run(workspace):
    tracking.use_store("mlruns")
    with mlflow.start_run() as active:
        yield active.info.run_id


def children(run):
    found = mlflow.search_runs(
        filter_string=f"tags.mlflow.parentRunId = '{run}'", output_format="list"
    )
    return sorted(found, key=lambda child: child.info.run_name)


def files(run):
    return sorted(file.path for file in mlflow.MlflowClient().list_artifacts(run))


def series(run, key):
    return [(m.step, m.value) for m in mlflow.MlflowClient().get_metric_history(run, key)]


@pytest.mark.filterwarnings("ignore")
def test_each_candidate_gets_a_child_run(run):
    grid = {"epsilon": [-1, 0.01, 1.0], "output": ["summary", "elementwise"]}
    explainer = LRPExplainer(zoo.model("lstm"))
    search = GridSearchCV(explainer, grid, scoring=make_epi_scorer(random_state=0), cv=2).fit(
        X, LABELS
    )
    tracking.log_params(explainer)
    tracking.log_search(search)
    by_params = {tuple(sorted(child.data.params.items())): child for child in children(run)}
    assert len(by_params) == 6
    for params, score in zip(
        *map(search.cv_results_.get, ["params", "mean_test_score"]), strict=True
    ):
        child = by_params[tuple((name, str(value)) for name, value in params.items())]
        expected = ("FAILED", None) if params["epsilon"] < 0 else ("FINISHED", score)
        assert (child.info.status, child.data.metrics.get("mean_test_score")) == expected
    assert mlflow.get_run(run).data.metrics["best_score"] == search.best_score_
    assert mlflow.get_run(run).data.tags["search_metric"] == "epi"
    [best] = [child for child in children(run) if child.info.run_name.startswith("best: ")]
    assert best.data.params == {name: str(value) for name, value in search.best_params_.items()}
    assert len({child.info.run_name[:4] for child in children(run)}) == 6
    assert mlflow.active_run().info.run_id == run


def test_huge_parameters_and_odd_names_still_log(run):
    tracking.log_params(
        CountVectorizer(vocabulary={f"w{i}": i for i in range(100_000)}, tokenizer=str.split)
    )
    params = mlflow.get_run(run).data.params
    assert (params["vocabulary"], params["tokenizer"]) == ("dict of 100,000", "str.split")
    [why] = LRPExplainer(zoo.model("svm")).fit(X).explain(X[:1])
    tracking.log_explanations([dataclasses.replace(why, target="a(b)=c")], name="../a(b)=c")
    tracking.log_epi(explanatory_power_index([[1, 0], [0, 1]] * 9, [0, 1] * 9), name="epi a(b)=c")
    assert mlflow.get_run(run).data.metrics["epi a_b__c"] == 1
    assert files(run) == ["_._a_b__c.html", "epi a_b__c.png"]


def test_heatmaps_are_never_overwritten_and_stay_in_the_store(run, workspace, monkeypatch):
    monkeypatch.chdir(workspace.parent)
    explanations = EIExplainer(zoo.model("svm")).fit(X).explain(X[:3])
    tracking.log_explanations(explanations)
    tracking.log_explanations(explanations[:1])
    assert files(run) == ["heatmaps-2.html", "heatmaps.html"]
    [first] = (workspace / "mlruns" / "artifacts").rglob("heatmaps.html")
    assert first.read_text(encoding="utf-8") == explanations.to_html()


def test_a_deletion_curve_is_a_series(run):
    model = zoo.model("svm")
    curve = deletion_curve(model, LRPExplainer(model).fit(X).explain(X), max_words=3)
    tracking.log_deletion_curve(curve)
    assert sorted(series(run, "deletion_accuracy")) == list(enumerate(curve.accuracy))
    assert files(run) == ["deletion.png"]


def test_a_net_comes_back_with_its_training_curve(run):
    cnn = zoo.model("cnn")
    uri = tracking.log_model(cnn)
    assert_array_equal(
        tracking.load_model(f"runs:/{run}/model").predict_proba(X), cnn.predict_proba(X)
    )
    assert mlflow.pyfunc.load_model(uri).predict(X[:3]) == cnn.predict(X[:3]).tolist()
    assert sorted(series(run, "train_loss")) == list(enumerate(cnn[-1].history[:, "train_loss"], 1))
    requirements = Path(mlflow.pyfunc.get_model_dependencies(uri)).read_text().splitlines()
    assert [line[:8] for line in requirements if "skxai" in line] == ["skxai @ "]


def test_a_local_repository_is_named_with_a_host(run, monkeypatch):
    origin = '{"url": "file:///srv/skxai", "vcs_info": {"vcs": "git", "commit_id": "abc"}}'
    installed = SimpleNamespace(read_text=lambda _: origin)
    fake = SimpleNamespace(distributions=lambda name: [installed], version=metadata.version)
    monkeypatch.setattr("skxai.tracking._models.metadata", fake)
    listing = Path(mlflow.pyfunc.get_model_dependencies(tracking.log_model(zoo.model("svm"))))
    assert "skxai @ git+file://localhost/srv/skxai@abc" in listing.read_text().splitlines()


def test_a_comparison_gives_a_child_run_for_each_row(run):
    explainers = {"a(b)=c": EIExplainer(zoo.model("function"))}
    table = compare_explainers(explainers, X[:20], LABELS[:20])
    tracking.log_comparison(table)
    assert files(run) == ["comparison.json"]
    for child, (name, row) in zip(children(run), table.iterrows(), strict=True):
        assert (child.info.run_name, child.data.params["method"]) == (name, row["method"])
        assert child.data.metrics == row.drop(["method", "optimises_deletion"]).to_dict()


def test_logging_needs_an_active_run(workspace):
    tracking.use_store("mlruns")
    with pytest.raises(RuntimeError, match="start_run"):
        tracking.log_params(zoo.model("svm"))
    assert mlflow.search_runs().empty


def test_the_environment_chooses_the_store_unless_a_path_is_given(workspace, monkeypatch):
    other = workspace / "a 50% store?"
    other.mkdir()
    (other / "mlflow.db").write_bytes((workspace / "mlruns" / "mlflow.db").read_bytes())
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri := f"sqlite:///{workspace}/mlruns/mlflow.db")
    tracking.use_store()
    assert mlflow.get_tracking_uri() == uri
    tracking.use_store(other, experiment="elsewhere")
    assert b"elsewhere" in (other / "mlflow.db").read_bytes()
    assert sorted(path.name for path in workspace.iterdir()) == [other.name, "mlruns"]


def test_a_file_that_is_no_database_is_left_alone(workspace):
    (database := workspace / "mlruns" / "mlflow.db").write_text("my notes")
    with pytest.raises(ValueError, match="not an MLflow database"):
        tracking.use_store("mlruns")
    assert database.read_text() == "my notes"


def test_a_deleted_experiment_names_the_remedy(workspace):
    mlflow.delete_experiment(tracking.use_store("mlruns"))
    with pytest.raises(ValueError, match="was deleted"):
        tracking.use_store("mlruns")
