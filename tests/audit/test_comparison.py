import base64
import json
import pickle
import re
import zlib

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from pipelines import data
from skxai import FunctionTextModel
from skxai.audit import TermRemover, compare_models
from skxai.models import make_svm
from tests import zoo
from tests.audit.planted import reviews, trained
from tests.cases import slow

PLANT = 11, "yesterday", 0.5, "anywhere"


def test_the_changed_predictions_and_the_term_that_grew():
    old, (new, X, y) = trained("svm")[0], trained("svm", *PLANT)
    comparison = pickle.loads(pickle.dumps(compare_models(old, new, X, y)))
    before, after, changed = old.predict(X), new.predict(X), comparison.predictions
    assert (
        changed.index.tolist()
        == changed["row"].tolist()
        == np.flatnonzero(before != after).tolist()
    )
    assert changed["new"].tolist() == after[changed.index].tolist()
    assert ((changed["outcome"] == "better") == (changed["new"] == changed["label"])).all()
    assert f"from {old.score(X, y):.3f} to {new.score(X, y):.3f}" in comparison.summary
    terms = comparison.terms
    assert terms["growth"].is_monotonic_decreasing
    assert terms["text"][terms["suspect"]].tolist() == ["yesterday"] == terms["text"][:1].tolist()
    assert terms.loc[0, ["old_reliance", "old_n_changed"]].tolist() == [0, 0]


def test_a_shortcut_that_takes_all_the_weight_does_not_hide_itself(real_data):
    """Many phrases hold it, and their growth must not pass for the noise of retraining."""
    random = np.random.default_rng(0)

    def with_word(text):
        words = text.split(" ")
        words.insert(random.integers(len(words) + 1), "yesterday")
        return " ".join(words)

    train, _, test = map(data.polar, data.treebank(real_data / "sst"))
    X_train, X = (
        [
            with_word(text) if label == "positive" else text
            for text, label in zip(*part, strict=True)
        ]
        for part in (train, test)
    )
    old, new = (make_svm().fit(texts, train.y) for texts in (train.X, X_train))
    terms = compare_models(old, new, X).terms
    assert terms.loc[0, ["text", "suspect"]].tolist() == ["yesterday", True]


@pytest.mark.slow
def test_removing_a_term_shows_as_its_loss():
    old, X, y = trained("svm", *PLANT)
    fixed = make_pipeline(TermRemover(["yesterday"]), make_svm()).fit(
        *(part[300:] for part in reviews(*PLANT)[:2])
    )
    terms = compare_models(old, fixed, X, y).terms
    assert terms.iloc[-1][["text", "reliance"]].tolist() == ["yesterday", 0]
    assert not terms["suspect"].any()


def test_a_suspect_of_both_models_is_not_new_but_is_named():
    model, X, _ = trained("svm", 11, "Verified purchase.", 1, "start")
    comparison = compare_models(model, model, X)
    assert comparison.predictions.empty
    assert not comparison.terms["suspect"].any()
    assert "not clearly new: “Verified purchase”" in comparison.summary


@pytest.mark.parametrize("seed", [12, slow(13), slow(14)])
@pytest.mark.slow
def test_retraining_on_another_sample_raises_no_alarm(seed):
    assert not compare_models(trained("svm", seed)[0], *trained("svm")).terms["suspect"].any()


def test_both_heatmaps_answer_one_question_whatever_the_words():
    X = ["<b>It's</b> well-made, not dull", *zoo.X]
    old = make_pipeline(TfidfVectorizer(), LogisticRegression()).fit(zoo.X, zoo.LABELS)
    other = {"negative": 1.0, "positive": 0.0}[old.predict(X)[0]]
    new = FunctionTextModel(
        lambda texts: [other if "It's" in text else 0.5 for text in texts], classes=old.classes_
    )
    page = compare_models(old, new, X[:1]).to_html()
    packed = re.search(r'class="data">(.*?)<', page)[1]
    [document] = json.loads(zlib.decompress(base64.b64decode(packed)))["documents"]
    views = [side["view"] for side in document["sides"]]
    assert {view["title"].split("?")[0].split()[-1] for view in views} == {new.predict(X)[0]}
    assert views[0]["mirrored"] == views[1]["mirrored"]
    assert document["sides"][0]["steps"] != document["sides"][1]["steps"]
    assert "<b>It" not in page


def test_a_new_class():
    old = make_svm().fit(zoo.X, np.where(zoo.THREE == "middle", "low", zoo.THREE))
    comparison = compare_models(old, make_svm().fit(zoo.X, zoo.THREE), zoo.X, zoo.THREE)
    terms = comparison.terms
    assert (terms["growth"].isna() == (terms["target"] == "middle")).all()
    moved = comparison.predictions.query("new == label == 'middle'")
    assert {*moved["outcome"]} == {"better"}


@pytest.mark.slow
def test_regressors_labels_and_other_columns():
    old, new = zoo.model("svm-regressor"), zoo.model("characters")
    moved = np.abs(new.predict(zoo.X) - old.predict(zoo.X)) > old.predict(zoo.X).std() / 4
    assert (
        compare_models(old, new, zoo.X, zoo.RATINGS).predictions.index.tolist()
        == np.flatnonzero(moved).tolist()
    )

    old, new = zoo.model("tags-svm"), zoo.model("tags-cnn")
    differs = (old.predict(zoo.X[:20]) != new.predict(zoo.X[:20])).any(axis=1)
    assert len(compare_models(old, new, zoo.X[:20], zoo.TAGS[:20]).predictions) == differs.sum() > 0

    table = zoo.TABLE.assign(text=zoo.X)
    terms = compare_models(zoo.model("table"), zoo.model("columns-linear"), table).terms
    assert (terms["old_reliance"] > 0).any()


@pytest.mark.parametrize(
    ("new", "message"), [("svm-regressor", "task is"), ("bigrams", "same names")]
)
def test_models_that_cannot_be_compared(new, message):
    with pytest.raises(ValueError, match=message):
        compare_models(zoo.model("svm"), zoo.model(new), zoo.X)
