import csv
import json
from functools import partial
from pathlib import Path

import joblib
import mlflow
import pandas as pd
import pytest
from click.testing import CliRunner
from pandas.testing import assert_frame_equal

from skxai import (
    AutoExplainer,
    EIExplainer,
    IntegratedGradientsExplainer,
    LRPExplainer,
    ShapleyExplainer,
    TransformersTextModel,
    tracking,
)
from skxai._cli import main
from skxai._cli.explaining import export
from skxai._cli.explaining import texts as module
from skxai.models import make_svm
from tests import zoo

TEXTS = ["", "The plot was not good.", "<b>superb</b>, café", *zoo.X[:4]]


def explain(*arguments):
    return CliRunner().invoke(main, ["explain", *arguments], catch_exceptions=False)


@pytest.fixture(autouse=True)
def files(workspace, monkeypatch):
    monkeypatch.setattr(module, "_BATCH_DOCUMENTS", 2)
    monkeypatch.setattr(export, "_ROWS_PER_GROUP", 1)
    joblib.dump(zoo.model("svm"), "svm.joblib")
    pd.DataFrame({"id": range(7), "text": TEXTS}).to_csv("texts.csv", index=False)


@pytest.fixture
def expected():
    return EIExplainer(zoo.model("svm")).fit(TEXTS).explain(TEXTS)


def test_a_text_shows_in_the_terminal():
    [why] = LRPExplainer(zoo.model("svm")).fit(TEXTS).explain(TEXTS[1:2], target="negative")
    output = explain("svm.joblib", TEXTS[1], "--explainer", "lrp", "--target", "Negative").output
    assert TEXTS[1] in output
    assert f"Output: {why.value:.4g}" in output
    assert "Strongest" in explain("svm.joblib", "long " * 2000).output


def test_json_lines(expected):
    assert "7 texts" in explain("svm.joblib", "texts.csv", "-o", "out.jsonl").output
    records = list(map(json.loads, Path("out.jsonl").read_text(encoding="utf-8").splitlines()))
    assert [(r["source"], r["text"]) for r in records] == [
        (f"texts.csv:{line}", text) for line, text in enumerate(TEXTS, start=2)
    ]
    for record, why in zip(records, expected, strict=True):
        assert [word["score"] for word in record["words"]] == pytest.approx(why.scores.tolist())
        assert [phrase["text"] for phrase in record["phrases"]] == [p.text for p in why.phrases]


@pytest.mark.parametrize(("name", "read"), [("o.CSV", pd.read_csv), ("o.parquet", pd.read_parquet)])
def test_tables_hold_the_rows_of_to_frame(name, read, expected):
    explain("svm.joblib", "texts.csv", "-o", name)
    table, frame = read(name), expected.to_frame()
    assert table["document"].unique().tolist() == list(range(7))
    table = table[1:].reset_index()[frame.columns].astype(frame.dtypes)
    assert_frame_equal(table, frame)


def test_html(expected):
    explain("svm.joblib", "texts.csv", "-o", "out.html")
    page = Path("out.html").read_text(encoding="utf-8")
    for line in range(2, 9):
        page = page.replace(f' <bdi class="source">texts.csv:{line}</bdi>', "")
    assert page == expected.to_html()


def test_no_cell_is_a_formula():
    texts = ["=1+1 @a", "-b +c"]
    joblib.dump(make_svm(tokenizer=str.split).fit(texts, ["=HYPERLINK()", "-1"]), "odd.joblib")
    Path("=x.txt").write_text("\n".join(texts))
    explain("odd.joblib", "=x.txt", "-o", "out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["token"] for row in rows] == ["'=1+1", "'@a", "'-b", "'+c"]
    assert (rows[0]["prediction"], rows[0]["source"]) == ("'=HYPERLINK()", "'=x.txt:1")


@pytest.mark.parametrize("name", [f"out{ending}" for ending in export.WRITERS])
def test_an_interrupted_write_leaves_the_old_file(name, workspace, monkeypatch):
    def stop_in_the_second_batch(self, X):
        if X[0] != TEXTS[0]:
            raise KeyboardInterrupt
        return real(self, X)

    real = EIExplainer.explain
    monkeypatch.setattr(EIExplainer, "explain", stop_in_the_second_batch)
    Path(name).write_text("old")
    before = set(workspace.iterdir())
    result = explain("svm.joblib", "texts.csv", "-o", name)
    assert result.exit_code == 1
    kept = workspace / name.replace(".", ".partial.")
    assert (Path(name).read_text(), set(workspace.iterdir())) == ("old", {*before, kept})
    assert f"Kept the explanations of 2 texts in {kept.name}." in result.output
    monkeypatch.setattr(EIExplainer, "explain", real)
    pd.DataFrame({"id": range(2), "text": TEXTS[:2]}).to_csv("texts.csv", index=False)
    explain("svm.joblib", "texts.csv", "-o", name)
    assert kept.read_bytes() == Path(name).read_bytes()


def test_a_logged_model_by_name_id_uri_or_folder():
    tracking.use_store("mlruns")
    for explainer in (EIExplainer, LRPExplainer):
        with mlflow.start_run(run_name="it's mine") as run:
            uri = tracking.log_model(explainer(zoo.model("svm")).fit(TEXTS))
    folder = mlflow.artifacts.download_artifacts(uri)
    for name in ["it's mine", run.info.run_id, f"runs:/{run.info.run_id}/model", uri, folder]:
        assert "(LRP)" in explain(name, "good", "--store", "mlruns").output
    assert "Exclusion-Inclusion" in explain(uri, "good", "--explainer", "ei").output
    assert "The runs with models are: it's mine." in explain("other", "good").stderr
    assert "cannot be loaded" in explain("runs:/none/model", "good").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("svm.joblib txets.csv", "no file at txets.csv"),
        ("texts.csv svm.joblib", "svm.joblib: The file is not text"),
        ("texts.csv good", "not a model that joblib can load"),
        ("list.joblib good", "cannot explain plain texts"),
        ("missing.joblib good --store nowhere", "no file missing.joblib, and no store"),
        ("svm.joblib texts.csv -o texts.csv", "would replace the texts"),
        ("svm.joblib texts.csv -o out.doc", "must end in one of"),
        ("svm.joblib texts.csv -o nowhere/out.csv", "cannot be written"),
        ("svm.joblib texts.csv --text body", "no column 'body'"),
        ("svm.joblib good --target neutral", "['negative', 'positive']"),
        ("svm.joblib good --threshold 3", "goes with --explainer counterfactual"),
        ("svm.joblib huge.txt", "huge.txt:2 has 200,001 words"),
    ],
)
def test_mistakes_end_with_a_short_message(arguments, message):
    joblib.dump([], "list.joblib")
    Path("huge.txt").write_text("good\n" + "a " * 200_001)
    result = explain(*arguments.split())
    assert result.exit_code == 1
    assert message in result.stderr


@pytest.fixture
def bert():
    for part in zoo.tiny_bert():
        part.save_pretrained("bert")
    return TransformersTextModel("bert")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "make"),
    [
        ("", AutoExplainer),
        ("--budget 9", partial(AutoExplainer, budget=9)),
        ("--explainer ei --budget 9", partial(EIExplainer, search="guided", budget=9)),
        ("--explainer shapley --budget 9", partial(ShapleyExplainer, budget=9, random_state=0)),
        ("--explainer gradients", IntegratedGradientsExplainer),
        (
            "--max-phrase-length 2 --response score --contrastive --device cpu",
            partial(EIExplainer, max_phrase_length=2, response="score", contrastive=True),
        ),
        ("--granularity sentence", partial(EIExplainer, granularity="sentence")),
        ("--explainer lrp --attention cp", partial(LRPExplainer, attention="cp")),
    ],
)
def test_a_hugging_face_folder_with_settings(bert, flags, make):
    assert explain("bert", "texts.csv", "-o", "out.jsonl", *flags.split()).exit_code == 0
    records = map(json.loads, Path("out.jsonl").read_text(encoding="utf-8").splitlines())
    for record, why in zip(records, make(bert).fit(TEXTS).explain(TEXTS), strict=True):
        scores = [word["score"] for word in record["words"]]
        assert scores == pytest.approx(why.scores.tolist(), abs=1e-3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("bert good --attention cp", "--attention goes with --explainer lrp."),
        ("bert good --budget 9 --search exhaustive", "--budget goes with --search guided."),
        ("bert good --device nowhere", "cannot run on nowhere"),
        ("svm.joblib good --device cpu", "--device is for a Hugging Face"),
        ("models/svm.joblib good", "There is no file models/svm.joblib, and no run"),
    ],
)
def test_flags_that_do_not_fit_are_refused(bert, arguments, message):
    result = explain(*arguments.split())
    assert (result.exit_code, message in result.output) == (1, True)


def test_a_name_on_the_hub(monkeypatch, bert):
    def load(name, *settings):
        if name != "someone/tiny":
            raise OSError("not found\nand a long story")
        return zoo.tiny_bert()

    monkeypatch.setattr("skxai._adapters.hugging_face.wrappers.load_classifier", load)
    monkeypatch.setattr("skxai._adapters.hugging_face.loading._head_names", lambda model: [])
    assert "LABEL_" in explain("someone/tiny", "a good film").output
    assert explain("someone/else", "good").output.endswith("Hugging Face model: not found\n")


def test_deletions_are_exported_unless_the_check_is_off():
    def record(*flags):
        explain("svm.joblib", "a good film", "--explainer", "auto", "-o", "out.jsonl", *flags)
        return json.loads(Path("out.jsonl").read_text(encoding="utf-8"))

    assert [(one["text"], one["start"]) for one in record()["deletions"]][1] == ("good", 2)
    assert "deletions" not in record("--no-check")
