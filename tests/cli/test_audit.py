import io
import json
import re
from pathlib import Path

import joblib
import mlflow
import pandas as pd
import pytest
from rich.console import Console

from skxai import tracking
from skxai._cli import output
from tests import zoo
from tests.audit.planted import reviews, trained
from tests.cases import slow
from tests.cli.test_commands import runs, skxai

PLANT = 11, "Sent by app.", 0.6, "end"


@pytest.fixture
def table(workspace):
    X, y, _ = reviews(*PLANT)
    table = pd.DataFrame({"text": X, "label": y})
    table[:300].to_csv("test.csv", index=False)
    table[300:].to_csv("train.csv", index=False)
    joblib.dump(trained("svm", *PLANT)[0], "new.joblib")
    joblib.dump(trained("svm")[0], "old.joblib")
    return table


def written(name):
    return json.loads(Path(name).read_text())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("new.joblib test.csv", 3),
        ("new.joblib test.csv --baseline old.joblib", 3),
        ("new.joblib test.csv --baseline new.joblib", 0),
        ("new.joblib test.csv --accept accepted.txt", 0),
        ("new.joblib clean.txt", 0),
        ("new.joblib clean.txt --train train.csv", 3),
        ("old.joblib clean.txt", 0),
    ],
)
def test_the_exit_code_of_a_check(table, line, code):
    Path("accepted.txt").write_bytes("# judged\r\n\r\nsent by App.\r\n".encode("utf-16"))
    Path("clean.txt").write_text("\n".join(reviews()[0][:300]))
    result = skxai(f"check {line} --json result.json")
    assert result.exit_code == code
    assert "on 300 texts" in " ".join(result.output.split())
    assert ("Suspect: “Sent by app” for positive" in result.output) == bool(code)
    assert written("result.json")["passed"] == (not code)
    assert not mlflow.search_runs(search_all_experiments=True, output_format="list")


@pytest.mark.slow
def test_a_report_without_training(table):
    result = skxai(
        "report new.joblib test.csv --train train.csv --documents 30 --json r.json --store mlruns"
    )
    assert "judged on a random 30" in result.output
    assert "Sent by app" in Path("report.html").read_text(encoding="utf-8")
    found, run = written("r.json"), runs()["report of new.joblib"]
    accuracy = joblib.load("new.joblib").score(table["text"][:300], table["label"][:300])
    assert found["figures"]["accuracy"] == run.data.metrics["accuracy"] == accuracy
    line = int(found["terms"][0]["places"][0].removeprefix("test.csv:"))
    assert found["terms"][0]["text"] in Path("test.csv").read_text().splitlines()[line - 1]
    files = {file.path for file in mlflow.MlflowClient().list_artifacts(run.info.run_id)}
    assert files == {"report.html", "report.json"}


@pytest.mark.slow
def test_drop_and_then_diff(table):
    options = "train.csv --test test.csv --explainer lrp"
    assert "Sent by app" in skxai(f"run {options}").output
    old = runs()["svm"].info.run_id
    assert "No term is a suspect" in skxai(f"run {options} --drop 'sent by app'").output
    assert "Sent by app" in skxai("explain svm-lrp 'Good. Sent by app.'").output
    assert skxai(f"diff {old} svm test.csv -o d.html --json d.json").exit_code == 0
    found = written("d.json")
    assert (found["terms"][-1]["text"], found["terms"][-1]["reliance"]) == ("Sent by app", 0)
    before = tracking.load_model(f"runs:/{old}/model").predict(table["text"][:300])
    assert (
        [before[change["row"]] for change in found["predictions"]]
        == [change["old"] for change in found["predictions"]]
        != []
    )


@pytest.mark.parametrize(
    "labels",
    [
        slow({"negative": "NEGATIVE", "positive": "Positive"}),
        {"negative": 0, "positive": 1},
        slow({"negative": "neg", "positive": "pos"}),
    ],
)
@pytest.mark.slow
def test_labels_are_matched_with_the_classes_and_that_is_said(table, labels):
    table[:300].assign(label=table["label"].map(labels)).to_csv("other.csv", index=False)
    outputs = [
        skxai(f"diff old.joblib new.joblib {name} -o {name}.json").output
        for name in ("other.csv", "test.csv")
    ]
    assert "as “positive”" in outputs[0]
    assert written("other.csv.json")["figures"] == written("test.csv.json")["figures"]


@pytest.mark.slow
def test_a_split_is_honoured(table):
    table.assign(split=["test"] * 300 + ["train"] * 900).to_csv("both.csv", index=False)
    output = skxai("check new.joblib both.csv").output
    assert "on 300 texts and 900 training texts" in " ".join(output.split())


@pytest.mark.slow
def test_a_hugging_face_folder_is_judged_on_fewer_documents_than_it_explains(table, monkeypatch):
    monkeypatch.setattr("skxai.metrics._evaluation._JUDGED_WORDS", 10)
    for part in zoo.tiny_bert(id2label={0: "NEGATIVE", 1: "POSITIVE"}):
        part.save_pretrained("bert")
    table[:40].to_csv("few.csv", index=False)
    assert "judged on a random 30" in skxai("report bert few.csv").output
    assert "From 40 of the 40 documents" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("check new.joblib few.csv", "needs at least 16"),
        ("report new.joblib stars.csv", "the model has the classes"),
        ("report new.joblib test.csv -o no/report.html", "cannot be written"),
        ("report new.joblib test.csv -o test.csv", "must end in .html"),
        ("check new.joblib test.csv --json test.csv", "would replace"),
        ("diff missing.joblib new.joblib test.csv", "There is no file"),
    ],
)
def test_what_cannot_be_done_is_refused(table, line, message):
    table[:9].to_csv("few.csv", index=False)
    table.assign(label=table["label"].map({"negative": 1, "positive": 5})).to_csv(
        "stars.csv", index=False
    )
    result = skxai(line)
    assert result.exit_code == 1
    assert message in result.stderr


@pytest.mark.parametrize(
    "line",
    [
        "check new.joblib test.csv --json new.joblib",
        "check old.joblib test.csv --baseline new.joblib --json ./new.joblib",
        "diff new.joblib old.joblib test.csv --json link.json",
        "report folder test.csv -o folder/config.json",
    ],
)
def test_no_model_is_overwritten(table, line):
    Path("folder").mkdir()
    Path("folder/config.json").write_text("{}")
    Path("link.json").hardlink_to("new.joblib")
    before = Path("new.joblib").read_bytes()
    assert "would replace" in skxai(line).stderr
    assert (Path("new.joblib").read_bytes(), written("folder/config.json")) == (before, {})


@pytest.mark.parametrize("line", [slow("nothing.joblib test.csv"), "new.joblib nothing.csv"])
def test_a_check_that_fails_to_run_leaves_no_earlier_verdict(table, line):
    outputs = "--json out.json -o out.html"
    assert skxai(f"check old.joblib test.csv --budget 1000 {outputs}").exit_code == 0
    assert written("out.json")["passed"] is True
    assert "check passed" in Path("out.html").read_text("utf-8")
    assert skxai(f"check {line} {outputs}").exit_code in (1, 2)
    assert written("out.json")["passed"] is None
    assert "passed" not in Path("out.html").read_text("utf-8")


def test_each_test_is_in_the_terminal_the_json_the_page_and_the_store(table):
    options = "--limit Quality=99.9% --limit typos=0.5 --edit typos --edit names --budget 1500"
    result = skxai(f"check old.joblib test.csv {options} --json c.json -o c.html --store mlruns")
    assert result.exit_code == 3
    found, run = written("c.json"), runs()["check of old.joblib"]
    expected = {"quality": "failed", "shortcuts": "passed", "overlap": "not tested"}
    expected |= {"typos": "passed", "names": "not tested"}
    assert {test["test"]: test["status"] for test in found["tests"]} == expected
    page = Path("c.html").read_text("utf-8")
    for test, status in expected.items():
        assert re.search(rf"^{test} +{status}", result.output, re.MULTILINE)
        assert re.search(rf'{test}</bdi></th><td class="status">{status}', page)
        assert run.data.tags[f"check.{test}"] == status
    accuracy = joblib.load("old.joblib").score(table["text"][:300], table["label"][:300])
    assert found["figures"]["accuracy"] == run.data.metrics["accuracy"] == pytest.approx(accuracy)
    assert run.data.tags["check"] == "failed"


def test_a_file_in_which_nothing_could_show_exits_with_1(table):
    table.assign(text=[f"id{row}" for row in table.index]).to_csv("ids.csv", index=False)
    result = skxai("check new.joblib ids.csv --json c.json")
    assert (result.exit_code, written("c.json")["passed"]) == (1, None)
    assert "may be ids" in result.stderr
    assert skxai("check new.joblib test.csv --limit quality").exit_code == 2


def test_a_narrow_terminal_keeps_every_digit(monkeypatch):
    console = Console(width=80, record=True, file=io.StringIO())
    monkeypatch.setattr(output, "get_console", lambda: console)
    term = {"text": "a long phrase " * 9, "target": "a_long_class_name" * 3, "suspect": False}
    figures = {"n_documents": 1234567, "old_reliance": -0.25, "reliance": -0.75, "growth": -0.5}
    output.print_terms(pd.DataFrame([term | figures]))
    assert re.search(r"1,234,567 +-0.25 +-0.75", console.export_text())
    names = "accuracy f1_micro epi epi_predicted_class deletion deletion_random ms_per_document"
    output.print_results([{"run": "a-long-name-" * 4, **dict.fromkeys(names.split(), -123.456)}])
    assert re.search(r"(-123.456 +){6}-123.5", console.export_text())


@pytest.mark.slow
def test_jobs_change_no_result(table):
    line = "check new.joblib test.csv --baseline old.joblib"
    assert [skxai(f"{line} --jobs {n} --json {n}.json").exit_code for n in (1, 2)] == [3, 3]
    assert written("2.json") == written("1.json")
