import dataclasses
import itertools
import pickle
import re

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from skxai import (
    BaselineExplainer,
    EIExplainer,
    Explanation,
    ExternalExplainer,
    FunctionTextModel,
    LRPExplainer,
    make_report,
)
from skxai._explanation import top_terms
from skxai._report.context import Context
from skxai._report.findings import Findings
from skxai._text import word_spans
from skxai.audit import find_slices
from skxai.metrics import compare_explainers
from skxai.metrics._comparison import compare
from skxai.models import make_svm
from tests import zoo
from tests.audit.planted import reviews, trained

X, Y = zoo.X[:40], zoo.LABELS[:40]


def findings(explainer, X, y):
    return Findings(*compare({"it": explainer}, X, y, None, None, 0), Context("A title"))


def test_the_figures_are_those_of_the_comparison(tmp_path):
    explainers = {"lrp": LRPExplainer(zoo.model("svm"))}
    report, table = make_report(explainers, X, Y), compare_explainers(explainers, X, Y)
    assert_frame_equal(*(it.drop(columns="ms_per_document") for it in (report.comparison, table)))
    assert f"{table.loc['lrp', 'deletion_area']:.3f}" in report.to_html()
    pickle.loads(pickle.dumps(report)).save(tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text(encoding="utf-8") == report.to_html()


def test_words_and_phrases_are_counted_once_a_document():
    def explained(text, scores):
        starts = np.cumsum([0, *(len(word) + 1 for word in text.split())])
        offsets = np.column_stack([starts[:-1], starts[1:] - 1])
        fields = {"target": "a", "prediction": "a", "value": 1, "method": "m", "unit": "u"}
        return Explanation(text=text, offsets=offsets, scores=scores, **fields)

    documents = [
        explained("Not bad film bad", [2, 3, 0, 3]),
        explained("so not bad", [0.1, 5, 9]),
        explained("film dull", [1, -9]),
    ]
    words, phrases = top_terms(enumerate(documents), 5)
    assert [(term.text, term.count) for term in words] == [("bad", 2), ("not", 2), ("film", 1)]
    assert [(term.text, term.count) for term in phrases] == [("not bad", 2)]
    assert phrases[0].example == (1, "so ", "not bad", "")
    lowering, _ = top_terms([(0, dataclasses.replace(documents[2], target=None))], 5, sign=-1)
    assert [term.text for term in lowering] == ["dull"]


def test_classes_and_confusions_get_the_words_that_drive_them():
    def votes(texts):
        return [[text.count(word) for word in ("ice", "bat", "net")] for text in texts]

    model = FunctionTextModel(votes, classes=["hockey", "baseball", "tennis"], response="score")
    X = ["on ice"] * 4 + ["a bat"] * 3 + ["ice a bat bat"] * 2 + ["the net", "a bat net net"]
    y = ["hockey"] * 4 + ["baseball"] * 3 + ["hockey"] * 2 + ["tennis", "cricket"]
    found = findings(EIExplainer(model, max_phrase_length=1), X, y)
    assert [(g.title, len(g.rows), [t.text for t in g.words]) for g in found.groups] == [
        ("hockey", 4, ["ice"]),
        ("baseball", 5, ["bat"]),
        ("tennis", 2, ["net"]),
    ]
    names = found.decisions.names
    assert [
        (names[mistake.truth], names[mistake.predicted], len(mistake.rows), [t.text for t in words])
        for mistake, _, words in found.confusions
    ] == [("hockey", "baseball", 2, ["bat"]), ("cricket", "tennis", 1, ["net"])]


def test_a_regressor_has_two_directions():
    model = FunctionTextModel(lambda texts: [5 + t.count("up") - t.count("down") for t in texts])
    X, y = ["go up", "go down", "a", "b", "c"] * 2, [2, 4, 5, 5, 5, 6, 9, 5, 5, 5]
    found = findings(EIExplainer(model, max_phrase_length=1), X, y)
    assert [[term.text for term in group.words] for group in found.groups] == [["up"], ["down"]]
    assert [
        (own.title, own.rows.tolist(), words[0].text) for own, _, words in found.confusions
    ] == [
        ("Predicted too high", [0], "up"),
        ("Predicted too low", [6], "down"),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["table", "torch-gru", "characters", "bayes", "bert"])
def test_any_model_and_odd_texts(name):
    half_an_emoji = "\ud83d" * (name != "table")  # pandas cannot hold one
    model, rows = zoo.model(name), zoo.inputs(name, ["", "zzqx", f"{half_an_emoji} !!!", *X[:9]])
    explainers = {"ei": EIExplainer(model, max_phrase_length=1)}
    page = make_report(explainers, rows, model.predict(rows), n_documents=5).to_html()
    assert "a random sample of 5 of the 12 documents" in page
    assert "makes no mistake" in page
    assert page.encode()


def test_saving_never_damages_what_is_there(tmp_path):
    report = make_report({"lrp": LRPExplainer(zoo.model("svm"))}, X[:2], Y[:2])
    with pytest.raises(OSError, match="cannot be written"):
        report.save(tmp_path / "no folder" / "report.html")
    (path := tmp_path / "report.html").write_text("old")
    with pytest.raises(UnicodeError):
        dataclasses.replace(report, _html="\ud83d").save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.slow
def test_the_suspects_keep_their_columns_and_the_page_opens_with_them():
    model, X, y = trained("svm", 11, "Sent from my phone", 0.5, "anywhere")
    report = make_report({"lrp": LRPExplainer(model)}, X, y, n_documents=30)
    columns = "model text kind n_documents n_changed target overruled alone".split()
    assert report.shortcuts.columns[:8].tolist() == columns
    [first] = report.shortcuts.itertuples()
    changed = model.predict(X) != model.predict([text.replace(first.text, "") for text in X])
    assert first[1:7] == (
        "lrp",
        "Sent from my phone",
        "phrase",
        " ".join(X).count("Sent"),
        changed.sum(),
        "positive",
    )
    assert changed[first.rows].all()
    assert "Found 1 suspect: “Sent from my phone”" in report.summary
    accepted = make_report({"lrp": LRPExplainer(model)}, X, y, n_documents=30, accept=[first.text])
    assert accepted.shortcuts.empty
    assert accepted.terms["text"][0] == first.text


@pytest.mark.slow
def test_a_tie_is_called_a_tie_and_chance_is_called_chance():
    model = zoo.model("svm")
    lrp, ei = LRPExplainer(model), EIExplainer(model)
    lengths = ExternalExplainer(model, zoo.word_lengths)
    for explainers, sentence in [
        ({"lrp": lrp, "ei": ei}, "tie within their intervals"),
        ({"lrp": lrp, "lengths": lengths}, "Trust lrp."),
        (
            {"random": BaselineExplainer(model, weights="random", random_state=1)},
            "No explanation is clearly",
        ),
    ]:
        assert sentence in make_report(explainers, X, Y).summary


@pytest.mark.slow
def test_the_page_depends_on_the_seed_and_not_on_the_clock(monkeypatch):
    def page():
        return make_report({"lrp": LRPExplainer(zoo.model("svm"))}, X, Y, n_documents=9).to_html()

    quick, ticks = page(), itertools.count(step=7.0)
    monkeypatch.setattr("time.perf_counter", lambda: next(ticks))
    assert page() == quick


def test_every_predicted_class_gets_words_however_small_the_sample():
    model = make_svm().fit(texts := [f"word{n % 60}" for n in range(180)], texts)
    found = Findings(*compare({"it": LRPExplainer(model)}, texts, texts, None, 2, 0), Context(""))
    assert [group.words[0].text for group in found.groups] == model.classes_.tolist()


def test_the_page_has_a_section_on_edits():
    model, X, y = trained("svm")
    page = make_report({"lrp": LRPExplainer(model)}, X[:60], y[:60], n_documents=10).to_html()
    halves = [text[: word_spans(text)[(len(word_spans(text)) - 1) // 2, 1]] for text in X[:60]]
    n_changed = (model.predict(X[:60]) != model.predict(halves)).sum()
    assert re.search(rf"Truncation</b>:\s+{n_changed} of 60 predictions changed", page)
    assert "no proof of fairness" in page


def test_mistakes_confusions_and_slices_are_tables():
    model, X, y = trained("svm")
    X, y = (
        [f"{text} Just kidding." if row < 50 else text for row, text in enumerate(X)],
        y.astype(object),
    )
    y[:50] = np.where(model.predict(X[:50]) == "positive", "negative", "positive")
    y[3] = None
    report = make_report({"lrp": LRPExplainer(model)}, X, y, n_documents=20)
    predictions = model.predict(X)
    wrong = [row for row in np.flatnonzero(predictions != y) if row != 3]
    assert report.mistakes["row"].tolist() == wrong
    assert report.mistakes["prediction"].tolist() == predictions[wrong].tolist()
    assert report.mistakes["label"].tolist() == y[wrong].tolist()
    assert report.confusions["n_documents"].sum() == len(wrong)
    for one in report.confusions.itertuples():
        assert one.rows == [
            row for row in wrong if (y[row], predictions[row]) == (one.label, one.prediction)
        ]
    assert_frame_equal(report.slices.drop(columns="model"), find_slices(model, X, y))
    assert report.slices["text"][0] == "Just kidding"
    assert "Just kidding" in report.summary


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "y", "kinds"),
    [
        ("tags-svm", zoo.TAGS, {None, *zoo.TAG_WORDS}),
        ("svm-regressor", zoo.RATINGS, {"too high", "too low"}),
    ],
)
def test_the_confusions_of_other_tasks(name, y, kinds):
    report = make_report({"lrp": LRPExplainer(zoo.model(name))}, X, y[40:80], n_documents=10)
    assert {*report.confusions["prediction"]} == kinds
    assert {*report.confusions["rows"].sum()} == {*report.mistakes["row"]}


@pytest.mark.slow
def test_the_quality_is_given_without_the_texts_that_were_seen():
    model, new, labels = trained("svm")
    X, y, _ = reviews()
    test = [*new[:60], *X[300:340]], [*labels[:60], *y[300:340]]
    report = make_report({"lrp": LRPExplainer(model)}, *test, X_train=X[300:], n_documents=10)
    assert "40 of 100 test texts (40.0%) were seen in training" in report.summary
    assert f"other 60, the accuracy is {model.score(new[:60], labels[:60]):.3f}" in report.summary
