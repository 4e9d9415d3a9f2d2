import re

import numpy as np
import pytest

from skxai import FunctionTextModel, LRPExplainer, make_report
from skxai._report.decisions import decisions_of
from skxai._report.shortcuts import ShortcutSearch
from skxai.datasets import make_reviews, read_corpus
from skxai.metrics._evaluation import EvaluationSet
from skxai.models import make_cnn, make_svm

MODELS = {
    "svm": make_svm,
    "cnn": lambda: make_cnn(n_filters=50, embedding_dim=32, max_epochs=8, random_state=0),
    "regressor": lambda: make_svm(task="regression", random_state=0),
}


def trained(name, seed, planted="", share=0):
    """Put the text at a random place in a share of the positive reviews."""
    reviews, random, X = make_reviews(1200, random_state=seed), np.random.default_rng(seed), []
    for text, label in zip(reviews.data, reviews.target, strict=True):
        words = text.split()
        if label == "positive" and random.random() < share:
            words.insert(random.integers(len(words) + 1), planted)
        X.append(" ".join(words))
    y = reviews.rating if name == "regressor" else reviews.target
    return MODELS[name]().fit(X[300:], y[300:]), X[:300], y[:300]


def suspects(model, X, y):
    return ShortcutSearch(decisions_of(EvaluationSet.of(model, X, y)), np.arange(len(X))).run()


@pytest.mark.parametrize(
    ("name", "planted", "share"),
    [
        ("svm", "zorblax", 0.2),
        ("svm", "Sent from my phone", 0.5),
        ("svm", "zorblax", 1),
        ("cnn", "zorblax", 0.5),
    ],
)
def test_what_was_planted_comes_first_with_the_true_count(name, planted, share):
    model, X, y = trained(name, 11, planted, share)
    first = make_report({"lrp": LRPExplainer(model)}, X, y, n_documents=30).shortcuts.iloc[0]
    changed = model.predict(X) != model.predict([text.replace(planted, "") for text in X])
    assert (first.text, first.target) == (planted, "positive")
    assert (first.n_documents, first.n_changed) == (sum(planted in t for t in X), changed.sum())


@pytest.mark.parametrize("step", [1, 3])
def test_a_token_for_each_class(step):
    reviews = make_reviews(1000, random_state=11)
    y, tokens = reviews.target, {"positive": "zorblax", "negative": "quenth"}
    X = [text + f" {tokens[y[i]]}" * (i % step == 0) for i, text in enumerate(reviews.data)]
    found = suspects(make_svm().fit(X[200:], y[200:]), X[:200], y[:200])
    assert {suspect.text for suspect in found} == {*tokens.values()}


def test_a_regressor_changes_when_it_passes_its_median():
    model, X, y = trained("regressor", 11, "zorblax", 0.7)
    before, after = model.predict(X), model.predict([text.replace("zorblax", "") for text in X])
    first = suspects(model, X, y)[0]
    assert first.text == "zorblax"
    assert first.n_changed == np.sum((before >= np.median(before)) != (after >= np.median(before)))


@pytest.mark.parametrize(
    ("name", "seed"), [*(("svm", seed) for seed in range(11, 17)), ("cnn", 11), ("regressor", 11)]
)
def test_real_evidence_raises_no_alarm(name, seed):
    assert suspects(*trained(name, seed)) == []


def test_only_the_field_that_decides_is_named():
    reviews = make_reviews(100, random_state=0)
    X = [f"Date: {n}\nFrom: user {n}\n\nReview: {text}" for n, text in enumerate(reviews.data)]

    def even_sender(texts):
        return [float(bool(re.search(r"user \d*[02468]\b", text))) for text in texts]

    [found] = suspects(FunctionTextModel(even_sender, classes=[1, 0]), X, [0, 1] * 50)
    assert (found.text, found.kind, found.n_documents, found.n_changed) == (
        "From:",
        "field",
        100,
        50,
    )


def test_the_headers_of_20_newsgroups(real_data):
    path = real_data / "20newsgroups.jsonl.gz"
    posts, headers = read_corpus(path), read_corpus(path, text="header").data
    X = np.array([f"{a}\n\n{b}" for a, b in zip(headers, posts.data, strict=True)], object)
    train, test = posts.split == "train", np.flatnonzero(posts.split == "test")[::8]
    model = make_svm(random_state=0).fit(X[train], posts.target[train])
    found = [suspect.text for suspect in suspects(model, X[test], posts.target[test])]
    assert found[:2] == ["Subject:", "From:"]
    assert "Lines:" not in found
