import json
from pathlib import Path

import joblib
import mlflow
import numpy as np
import pandas as pd
import pytest
from sklearn.utils import Bunch

from skxai._cli.training.splits import divide
from tests.audit.planted import reviews, trained
from tests.audit.test_data import TOPICS, about
from tests.audit.test_repeats import sentences
from tests.cli.test_commands import runs, skxai


def said(line):
    result = skxai(line)
    assert result.exit_code == 0, result.output
    return " ".join(result.output.split())


@pytest.fixture
def topics(workspace):
    labels = [*TOPICS] * 50
    table = pd.DataFrame({"text": about([[label] for label in labels]), "label": labels})
    table.loc[3] = f"=1+1 {table['text'][3]}", "sport"
    table.loc[149] = table["text"][2].upper(), "sport"
    table.to_csv("topics.csv", index=False)
    return table


def test_data_writes_a_table_to_correct_and_json_and_a_run(topics):
    topics[10:13].to_csv("test.csv", index=False)
    output = said("data topics.csv --test test.csv -o labels.csv --json d.json --store mlruns")
    assert "topics.csv:5 has “sport”, but looks like “bank”" in output
    written = pd.read_csv("labels.csv")
    assert len(written) == 150
    assert written.loc[0, ["source", "row", "suggested"]].tolist() == ["topics.csv:5", 3, "bank"]
    assert written["text"][0].startswith("'=1+1")
    found, run = json.loads(Path("d.json").read_text()), runs()["data of topics.csv"]
    assert [one["source"] for one in found["duplicates"]] == ["topics.csv:4", "topics.csv:151"]
    assert [one["test_source"] for one in found["overlap"]] == [f"test.csv:{n}" for n in (2, 3, 4)]
    counts = {"n_repeats": 1, "n_seen_in_training": 3, "n_suspect_labels": 1}
    assert (
        run.data.metrics == found["figures"] == {**counts, "n_conflicts": 0, "n_suspect_traits": 0}
    )
    files = {file.path for file in mlflow.MlflowClient().list_artifacts(run.info.run_id)}
    assert files == {"data.html", "data.json"}


def test_the_test_rows_of_a_split_are_only_compared(topics):
    topics.assign(split=["train"] * 140 + ["test"] * 10).to_csv("split.csv", index=False)
    assert "1 of 10 test texts" in said("data split.csv -o page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert all(f"split.csv:{line}<" in page for line in (4, 5, 151))


def test_data_without_labels_and_what_it_refuses(topics):
    Path("texts.txt").write_text("\n".join(topics["text"]))
    assert "1 of 150 rows repeat" in said("data texts.txt")
    for line in ["texts.txt -o labels.csv", "topics.csv -o topics.csv", "topics.csv -o a.pdf"]:
        assert skxai(f"data {line}").exit_code == 1
    assert pd.read_csv("topics.csv").equals(topics)
    assert not Path("labels.csv").exists()


@pytest.mark.parametrize(("share", "drifted"), [(0.6, True), (0, False)])
def test_drift(workspace, share, drifted):
    joblib.dump(trained("svm", 11, "Sent by app.", 0.6, "end")[0], "model.joblib")
    X = reviews(5)[0]
    pd.DataFrame({"text": X[:300], "label": "any"}).to_csv("old.csv", index=False)
    new = [text + " Sent by app." * (row < 300 * share) for row, text in enumerate(X[300:600])]
    Path("new.txt").write_text("\n".join(new))
    output = said("drift model.joblib old.csv new.txt -o d.html --json d.json --store mlruns")
    assert ("went from 0.0% to 60.0%. The model relies on that" in output) == drifted
    assert ("Sent by app" in Path("d.html").read_text(encoding="utf-8")) == drifted
    assert json.loads(Path("d.json").read_text())["drifted"] is drifted
    assert runs()["drift of model.joblib"].data.metrics["n_relied_on"] >= drifted


def divided(X, y, **more):
    corpus = Bunch(data=X, target=np.array(y), source=list(map(str, range(len(X)))), **more)
    return divide("name", corpus, task=None, seed=0)


def test_a_drawn_split_keeps_duplicates_together():
    texts = sentences(400, 12)
    X = [*texts, *map(str.upper, texts[:200]), *(f"{text} too" for text in texts[:100])]
    originals = np.r_[0:400, 0:200, 0:100]
    data = divided(X, np.array(["a", "b"])[originals % 2])
    parts = [{*originals[part.rows]} for part in (data.train, data.dev, data.test)]
    assert sum(map(len, parts)) == 400
    assert len(data.test.rows) == pytest.approx(140, abs=20)


def test_a_file_without_repeats_is_split_as_before():
    data = divided(sentences(60, 12), ["a", "b", "b"] * 20)
    assert data.test.rows.tolist() == [41, 58, 51, 42, 31, 39, 59, 53, 32, 24, 13, 1]  # by a65bbee


@pytest.mark.slow
def test_random_labels_with_each_row_five_times(workspace):
    labels = np.random.default_rng(0).choice(["a", "b"], 400)
    table = pd.DataFrame({"text": sentences(400, 10) * 5, "label": np.tile(labels, 5)})
    table.to_csv("five.csv", index=False)
    assert "1,600 repeated rows" in said("run five.csv --explainer lrp")
    assert runs()["svm-lrp"].data.metrics["accuracy"] < 0.62


@pytest.mark.slow
def test_a_given_split_is_judged_without_the_seen_texts_too(workspace):
    X, y = sentences(300, 10), np.random.default_rng(0).choice(["a", "b"], 300)
    table = pd.DataFrame({"text": X, "label": y})
    table[:200].to_csv("train.csv", index=False)
    table[120:].to_csv("test.csv", index=False)
    output = said("run train.csv --test test.csv --explainer lrp")
    assert "80 of 180 test texts (44.4%) were seen in training" in output
    figures = runs()["svm"].data.metrics
    assert figures["n_seen_in_training"] == 80
    total = runs()["svm-lrp"].data.metrics["accuracy"]
    assert 180 * total == pytest.approx(80 + 100 * figures["accuracy_unseen"])
