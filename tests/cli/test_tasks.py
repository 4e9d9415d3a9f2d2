"""Several labels and several text columns, from a file to the exports."""

import json
import shutil
from pathlib import Path

import joblib
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from skxai import EIExplainer, tracking
from skxai.models import make_sentence_model, make_svm
from tests import zoo
from tests.cases import slow
from tests.cli.test_commands import runs, skxai

SAMPLES = Path(__file__).parents[1] / "datasets" / "files"
LABELS = list(zoo.TAG_WORDS)
SPLIT = ["train"] * 90 + ["test"] * 30

pytestmark = pytest.mark.usefixtures("workspace")


def records(path):
    return list(map(json.loads, Path(path).read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ({"label": [";".join(tags) for tags in zoo.TAGS]}, "--task multilabel"),
        slow(
            dict(zip(LABELS, zoo.INDICATOR.T, strict=True)),
            "--label acting --label music --label praise",
        ),
    ],
    ids=["lists", "columns"],
)
@pytest.mark.slow
def test_a_run_with_several_labels(labels, options):
    pd.DataFrame({"text": zoo.X, **labels, "split": SPLIT}).to_csv("tags.csv", index=False)
    result = skxai(f"run tags.csv --explainer lrp --explainer counterfactual {options}")
    assert "3 labels, any number per document" in result.output
    predicted = make_svm(task="multilabel").fit(zoo.X[:90], zoo.TAGS[:90]).predict(zoo.X[90:])
    expected = f1_score(zoo.INDICATOR[90:], predicted, average="micro")
    assert runs()["svm-lrp"].data.metrics["f1_micro"] == pytest.approx(expected)
    assert "Why music?" in skxai("explain svm-lrp 'the music'").output


@pytest.mark.parametrize("model", ["svm", slow("cnn")])
@pytest.mark.slow
def test_a_run_with_two_text_columns_and_a_file_of_test_rows(model):
    table = zoo.TABLE.assign(label=zoo.LABELS)
    table[:90].to_csv("train.csv", index=False)
    table[90:].to_csv("test.csv", index=False)
    options = f"--text subject --text body --test test.csv --model {model} --explainer ei"
    assert "90 train, 0 dev, 30 test" in skxai(f"run train.csv {options}").output
    trained = tracking.load_model(f"runs:/{runs()[model].info.run_id}/model")
    assert runs()[model].data.metrics["accuracy"] == trained.score(table[90:], zoo.LABELS[90:])

    assert skxai(f"explain {model}-ei test.csv -o why.jsonl").exit_code == 0
    first = records("why.jsonl")[0]
    assert {s["name"]: first["text"][s["start"] : s["stop"]] for s in first["segments"]} == dict(
        zip(["subject", "body"], zoo.PAIRS[90], strict=True)
    )
    shown = skxai(f"explain {model}-ei 'A superb cast' 'It was dull'").output.replace("[", "")
    assert "| subject:\n| A" in shown
    assert "| body:\n| It" in shown
    assert "reads 2 texts a document" in skxai(f"explain {model}-ei alone").stderr


def test_the_exports_hold_labels_as_lists_and_name_each_words_segment():
    joblib.dump(zoo.model("tags-function"), "tags.joblib")
    Path("texts.txt").write_text("nothing\ngood music\n")
    expected = [[], ["music", "praise"], ["music", "praise"]]
    for name in ("out.jsonl", "out.csv", "out.parquet"):
        assert skxai(f"explain tags.joblib texts.txt -o {name}").exit_code == 0
    assert [record["prediction"] for record in records("out.jsonl")] == expected[:2]
    assert list(map(json.loads, pd.read_csv("out.csv")["prediction"])) == expected
    assert list(map(list, pd.read_parquet("out.parquet")["prediction"])) == expected

    joblib.dump(EIExplainer(zoo.model("pairs-function")).fit(zoo.PAIRS), "pairs.joblib")
    Path("pairs.csv").write_text("id,q,a\n1,good film,bad\n2,,\n")
    for name, read in [("pairs.parquet", pd.read_parquet), ("words.csv", pd.read_csv)]:
        assert skxai(f"explain pairs.joblib pairs.csv --text q --text a -o {name}").exit_code == 0
        assert read(name)["segment"].fillna("").astype(str).str[:1].tolist() == ["0", "0", "1", ""]


def test_label_lists_that_could_be_numbers_are_not_guessed():
    shutil.copy(SAMPLES / "label-lists.tsv", "notes.tsv")
    assert "--task" in skxai("run notes.tsv").stderr
    assert "4 labels" in skxai("run notes.tsv --task multilabel --explainer lrp").output


@pytest.mark.slow
def test_a_label_that_training_lacks_is_left_out_with_a_word():
    tags = [*zoo.TAGS[:-1], ["sport"]]
    pd.DataFrame({"text": zoo.X, "label": tags, "split": SPLIT}).to_json(
        "t.jsonl", orient="records", lines=True
    )
    result = skxai("run t.jsonl --explainer lrp")
    assert (result.exit_code, "no training row has, such as 'sport'" in result.output) == (0, True)


@pytest.mark.slow
def test_a_run_with_the_sentence_model():
    zoo.tiny_encoder().save("encoder")
    pd.DataFrame({"text": zoo.X, "label": zoo.LABELS, "split": SPLIT}).to_csv("a.csv", index=False)
    assert skxai("run a.csv --model sentence --encoder encoder").exit_code == 0
    found = runs()
    model = make_sentence_model("encoder").fit(zoo.X[:90], zoo.LABELS[:90])
    accuracy = model.score(zoo.X[90:], zoo.LABELS[90:])
    assert found["sentence-lrp"].data.metrics["accuracy"] == pytest.approx(accuracy)
    assert found["sentence-ei"].data.params["search"] == "guided"

    shutil.rmtree("encoder")  # a logged model holds its weights
    assert skxai(["explain", "sentence-lrp", zoo.X[0], "-o", "why.jsonl"]).exit_code == 0
    assert records("why.jsonl")[0]["prediction"] == model.predict(zoo.X[:1])[0]
