import dataclasses
import pickle

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from skxai import EIExplainer, Explanation, FunctionTextModel, LRPExplainer, make_report
from skxai._report.findings import Findings
from skxai._report.terms import top_terms
from skxai.metrics import compare_explainers
from skxai.metrics._comparison import compare
from tests import zoo

X, Y = zoo.X[:40], zoo.LABELS[:40]


def findings(explainer, X, y):
    return Findings(*compare({"it": explainer}, X, y, None, None, 0))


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
    assert [(g.title, g.n_documents, [t.text for t in g.words]) for g in found.groups] == [
        ("hockey", 4, ["ice"]),
        ("baseball", 5, ["bat"]),
        ("tennis", 2, ["net"]),
    ]
    names = found.decisions.names
    assert [
        (names[c.truth], names[c.predicted], c.n_documents, [t.text for t in c.words])
        for c in found.confusions
    ] == [("hockey", "baseball", 2, ["bat"]), ("cricket", "tennis", 1, ["net"])]


def test_a_regressor_has_two_directions():
    model = FunctionTextModel(lambda texts: [5 + t.count("up") - t.count("down") for t in texts])
    X, y = ["go up", "go down", "a", "b", "c"] * 2, [2, 4, 5, 5, 5, 6, 9, 5, 5, 5]
    found = findings(EIExplainer(model, max_phrase_length=1), X, y)
    assert [[term.text for term in group.words] for group in found.groups] == [["up"], ["down"]]
    assert [(c.title, c.rows.tolist(), c.words[0].text) for c in found.confusions] == [
        ("Predicted too high", [0], "up"),
        ("Predicted too low", [6], "down"),
    ]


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
