import pickle
import uuid

import numpy as np
import pytest
from sklearn.metrics import recall_score

from skxai import FunctionTextModel
from skxai.audit import check_model
from skxai.audit._statistics import paired_interval
from tests import zoo
from tests.audit.planted import reviews, trained
from tests.cases import slow_except

PLANT = 11, "Sent by app.", 0.6, "end"
EDITS = ["typos", "case", "punctuation", "truncation", "names", "identity"]


def statuses(check):
    return dict(zip(check.tests["test"], check.tests["status"], strict=True))


def wrong_on(model, texts):
    """Return the model, with the other answer for some texts."""

    def score(X):
        return model.decision_function(X) * np.where(np.isin(X, texts), -1, 1)

    return FunctionTextModel(score, classes=model.classes_, response="score")


def test_a_sound_model_passes_and_is_told_what_was_not_tested():
    model, X, y = trained("svm")
    check = pickle.loads(pickle.dumps(check_model(model, X, y)))
    assert (check.passed, bool(check)) == (True, True)
    assert list(statuses(check)) == ["quality", "shortcuts", "overlap", *EDITS]
    untested = [test for test, status in statuses(check).items() if status != "passed"]
    assert untested == ["overlap", "names", "identity"]
    assert "Not tested: “overlap”; “names”; “identity”; shortcuts that only" in check.summary
    assert f"accuracy is {model.score(X, y):.3f}" in check.tests["reason"][0]
    recalls = recall_score(y, model.predict(X), average=None)
    assert check.quality["value"].tolist() == pytest.approx([model.score(X, y), *recalls])


def test_a_shortcut_fails_unless_it_is_accepted_or_within_the_limit():
    model, X, _ = trained("svm", *PLANT)
    check = check_model(model, X, edits=())
    assert (check.passed, bool(check)) == (False, False)
    assert statuses(check)["quality"] == "not tested"
    assert "Sent by app" in check.summary
    assert check_model(model, X, edits=(), accept=["sent by app"]).passed
    assert check_model(model, X, edits=(), limits={"shortcuts": 1}).passed


@pytest.mark.slow
def test_a_shortcut_that_takes_all_the_weight_is_new_and_its_repair_passes():
    old, (new, X, y) = trained("svm")[0], trained("svm", 11, "Sent by app.", 1, "end")
    terms = check_model(new, X, y, baseline=old, edits=()).terms
    assert terms["text"][terms["suspect"]].tolist() == ["Sent by app"]
    check = check_model(old, X, y, baseline=new, edits="typos")
    assert check.terms["text"][check.terms["removed"]].tolist() == ["Sent by app"]
    assert statuses(check)["typos"] == "passed"
    assert "the edits beside the baseline" in check.summary


@pytest.mark.slow
@pytest.mark.parametrize(("n_wrong", "status"), [(4, "passed"), (40, "failed")])
def test_the_quality_fails_only_beyond_the_paired_interval(n_wrong, status):
    old, X, y = trained("svm")
    right = np.array(X)[(old.predict(X) == y) & (y == "negative")]
    check = check_model(wrong_on(old, right[:n_wrong]), X, y, baseline=old, edits=())
    assert statuses(check)["quality"] == status
    assert ("recall of “negative”" in check.summary) == (status == "failed")
    assert check.quality["change"][0] == pytest.approx(-n_wrong / len(X))


def test_one_class_can_fail_while_the_accuracy_rises():
    model, X, y = trained("svm")
    right = [np.array(X)[(model.predict(X) == y) & (y == label)] for label in model.classes_]
    new, old = wrong_on(model, right[0][:30]), wrong_on(model, right[1][:35])
    check = check_model(new, X, y, baseline=old, edits=())
    assert check.quality["change"][0] > 0
    assert statuses(check)["quality"] == "failed"


def test_the_interval_allows_for_the_number_of_classes():
    """Two equally good models, on 50 classes of 40 texts, differ in a fifth of their answers."""
    random, alarms = np.random.default_rng(0), []
    for _ in range(200):
        new, old = random.random((2, 50, 40)) < 0.89
        alarms.append(any(paired_interval(*pair, 50)[2] < 0 for pair in zip(new, old, strict=True)))
    assert np.mean(alarms) <= 0.01
    assert paired_interval(np.arange(40) < 15, np.arange(40) < 38, 50)[2] < 0


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "limits", "failed"),
    [
        ("svm", {"quality": 0.5, "truncation": 0.9}, []),
        ("svm", {"quality": 0.999, "truncation": 0.001}, ["quality", "truncation"]),
        ("regressor", {"quality": 5}, []),
        ("regressor", {"quality": 0.01}, ["quality"]),
    ],
)
def test_limits(name, limits, failed):
    check = check_model(*trained(name), edits="truncation", limits=limits)
    assert [test for test, status in statuses(check).items() if status == "failed"] == failed
    assert check.passed is (not failed)


def test_a_limit_that_cannot_be_tested_is_not_passed():
    check = check_model(*trained("svm")[:2], edits=(), limits={"quality": 0.5})
    assert check.passed is None
    assert "no true labels" in check.summary


def test_a_model_that_is_no_better_than_a_guess_does_not_pass_on_quality():
    model, X, y = trained("svm")
    check = check_model(model, X, np.random.default_rng(0).permutation(y), edits=())
    assert statuses(check)["quality"] == "not tested"


def test_an_edit_fails_only_beside_a_baseline_or_a_limit():
    old, X, _ = trained("svm")

    def score(texts):
        return old.decision_function(texts) * np.where(np.char.islower(texts), -1, 1)

    new = FunctionTextModel(score, classes=old.classes_, response="score")
    for baseline, status in [(None, "not tested"), (old, "failed"), (new, "passed")]:
        check = check_model(new, X, baseline=baseline, edits="case", budget=2000)
        assert statuses(check)["case"] == status


def test_test_texts_that_were_seen_in_training():
    model, (X, y, _) = trained("svm")[0], reviews()
    texts = [text.upper() for text in X[200:350]]
    settings = {"X_train": X[300:], "y_train": y[300:], "edits": (), "budget": 3000}
    check = check_model(model, texts, y[200:350], limits={"overlap": 0.1}, **settings)
    assert statuses(check)["overlap"] == "failed"
    assert "50 of 150 test texts" in check.summary
    assert f"accuracy is {model.score(X[200:300], y[200:300]):.3f}" in check.summary


@pytest.mark.parametrize("case", ["ids", "one class", "one true class", "few", "budget"])
def test_where_no_shortcut_could_show_nothing_is_passed(case):
    model, X, y = trained("svm")
    X, is_positive = np.array(X), model.predict(X) == "positive"
    arguments, cause = {
        "ids": ({"X": [str(uuid.UUID(int=n**15)) for n in range(300)], "y": y}, "may be ids"),
        "one class": ({"X": X[is_positive]}, "same prediction"),
        "one true class": ({"X": X, "y": ["positive"] * 300}, "true label is the same"),
        "few": ({"X": [*X[:10]] * 30}, "10 different"),
        "budget": ({"X": X, "y": y, "budget": 50}, "too small"),
    }[case]
    check = check_model(model, **arguments)
    assert check.passed is None
    assert {*check.tests["status"]} == {"not tested"}
    assert cause in check.summary


def test_a_model_that_fails_late_is_not_passed_and_the_row_is_named():
    model, X, y = trained("svm")

    def score(texts):
        if X[7].lower() in texts:
            raise RuntimeError("The service is down.")
        return model.decision_function(texts)

    check = check_model(FunctionTextModel(score, classes=model.classes_, response="score"), X, y)
    assert check.passed is None
    assert "Row 7 of X (counting from 0): The service is down." in check.summary
    assert statuses(check)["typos"] == "passed"


@pytest.mark.parametrize("budget", [400, 3000])
def test_the_budget_is_never_exceeded(budget):
    (new, X, y), asked = trained("svm", *PLANT), []

    def score(texts):
        asked.extend(texts)
        return trained("svm")[0].decision_function(texts)

    function = FunctionTextModel(score, classes=new.classes_, response="score")
    check_model(function, X, y, baseline=new, X_train=zoo.X, budget=budget)
    assert len(asked) <= budget + len(X) + 8


@pytest.mark.parametrize(
    "name",
    slow_except([*zoo.NAMES, *zoo.MULTILABEL, *zoo.SEGMENTED], ["svm-regressor", "tags-svm"]),
)
def test_no_model_fails_beside_itself(name):
    model = zoo.model(name)
    X = zoo.inputs(name, zoo.PAIRS[:30] if name in zoo.SEGMENTED else zoo.X[:30])
    check = check_model(model, X, model.predict(X), baseline=model, budget=300)
    assert check.passed is not False
    assert check.quality["change"][0] == pytest.approx(0, abs=1e-5)
    assert check.quality["value"][0] == pytest.approx(
        int(check.quality["figure"][0] == "accuracy"), abs=1e-5
    )


def test_the_page_keeps_text_as_text(tmp_path):
    model, X, y = trained("svm", *PLANT)
    X = [f"<script>alert(1)</script> \ud83d {text}" for text in X]
    check = check_model(model, X, y, edits={"<i>": lambda text: text[:40]})
    check.save(tmp_path / "check.html")
    page = (tmp_path / "check.html").read_text("utf-8")
    assert "<h1>The check failed</h1>" in page
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert "<i>" not in page


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"limits": {"typo": 0.1}}, "but the tests are"),
        ({"limits": {"quality": 85}}, "a share from 0 to 1"),
        ({"limits": {"typos": float("nan")}}, "a share from 0 to 1"),
        ({"y_train": zoo.LABELS}, "each document of X_train"),
        ({"baseline": zoo.model("svm-regressor")}, "task is"),
    ],
)
def test_bad_arguments(settings, message):
    with pytest.raises(ValueError, match=message):
        check_model(zoo.model("svm"), zoo.X, **settings)
