"""In a browser, the parts of the report answer the question that the reader opened."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from skxai import (
    CounterfactualExplainer,
    FunctionTextModel,
    LRPExplainer,
    ShapleyExplainer,
    make_report,
)
from skxai.audit import training_examples
from skxai.datasets import make_reviews
from skxai.models import make_svm
from tests import zoo
from tests.report.pages import choose, listed

pytestmark = pytest.mark.slow

REVIEWS = make_reviews(700, random_state=0)
SIGN_OFF = " Sent from my phone."


def report_on(model, X, y, n_test):
    model.fit(X[n_test:], y[n_test:])
    training = {"X_train": X[n_test:], "y_train": y[n_test:]}
    return make_report({"lrp": LRPExplainer(model)}, X[:n_test], y[:n_test], **training)


def traced_rows(page):
    names = page.locator(".training li > bdi:first-child").all_text_contents()
    return [int(re.search(r"\d+", name)[0]) for name in names]


@pytest.fixture(scope="module")
def planted():
    """Only one of three classes has a sign-off in training, but any test text may have it."""
    y = np.where(np.arange(700) % 4 == 1, "other", REVIEWS.target)
    has_it = np.where(np.arange(700) < 150, np.arange(700) % 4 == 0, y == "other")
    X = [text + SIGN_OFF * int(flag) for text, flag in zip(REVIEWS.data, has_it, strict=True)]
    X[1:150:4] = [text + SIGN_OFF for text in X[1:150:4]]
    return X, y, report_on(make_svm(random_state=0), X, y, 150)


def test_training_rows_name_what_a_mistake_hangs_on(planted, show):
    X, y, report = planted
    page = show(report)
    rows = [row for row in report.mistakes["row"] if SIGN_OFF in X[row] and y[row] != "other"][:10]
    assert len(rows) == 10
    for row in rows:
        choose(page, row)
        expect(page.locator(".document h3").first).to_contain_text(f"rather than {y[row]}")
        expect(page.locator(".document")).to_contain_text("margin of")
        sentence = page.locator(".counterfactual").text_content()
        assert f"is {y[row]}, which is right" in sentence or sentence.startswith("No removal")
        word = page.locator(".taught mark").text_content()
        assert word in SIGN_OFF
        having = [re.search(rf"(?i)\b{word}\b", text) is not None for text in X[150:]]
        share = np.mean(y[150:][having] == "other")
        expect(page.locator(".taught")).to_contain_text(f"is in {sum(having)} training rows.")
        expect(page.locator(".taught")).to_contain_text(">99%" if share == 1 else f"{share:.0%}")


def test_the_gravest_finding_comes_first(planted, show):
    page = show(planted[2])
    first = page.locator(".answer > div").first
    expect(first).to_have_class("alarm")
    expect(first).to_contain_text(re.compile("Sent from my phone.*TermRemover", re.S))
    first.get_by_role("button").click()
    expect(page.locator("[data-name=reliance] h2")).to_be_in_viewport()


def test_the_worst_mistakes_get_the_budget_and_a_missing_part_says_why(planted, show, monkeypatch):
    X, y, _ = planted
    monkeypatch.setattr("skxai._report.causes.counterfactuals._FAST_PATH_WORDS", 600)
    monkeypatch.setattr("skxai._report.causes.training_rows._MOST_TRACED", 5)
    monkeypatch.setattr("skxai._report.findings._N_KEY_ROWS", 3)
    model = make_svm(random_state=0)
    page = show(report_on(model, X, y, 150))
    page.select_option("[name=outcome]", "wrong")
    page.select_option("[name=order]", "sure")
    for row in listed(page)[:3]:
        choose(page, row)
        expect(page.locator(".counterfactual")).not_to_contain_text("left this one out")
    choose(page, max(listed(page)[3:], key=lambda row: len(X[row])))
    expect(page.locator(".counterfactual")).to_contain_text("left this one out")
    expect(page.locator(".untraced")).to_contain_text("left this one out")
    page = show(make_report({"lrp": LRPExplainer(model)}, X[:20], y[:20]))
    expect(page.locator(".untraced")).to_contain_text("were not given")


def test_each_wrong_label_has_its_own_causes(show):
    words = "plot", "music", "cast", "dull"
    random = np.random.default_rng(0)
    y = [
        [word for word in words if (word in text) != (random.random() < 0.3)]
        for text in REVIEWS.data[:400]
    ]
    X, model = REVIEWS.data[:400], make_svm(task="multilabel", random_state=0)
    report = report_on(model, X, y, 80)
    page, predicted = (
        show(report),
        [{*model.classes_[row > 0]} for row in model.decision_function(X[:80])],
    )
    is_bare = [bool(y[row]) and not predicted[row] for row in range(80)]
    assert f"In {sum(is_bare)} of its" in report.summary
    page.get_by_text("It gives no label at all to").get_by_role("button").click()
    assert listed(page) == np.flatnonzero(is_bare).tolist() != []

    page.locator(".confusion summary", has_text="missed").first.get_by_role("button").click()
    label = page.locator("[name=missed] option:checked").text_content()
    rows = [row for row in range(80) if label in {*y[row]} - predicted[row]]
    assert listed(page) == rows
    assert any(len({*y[row]} ^ predicted[row]) > 1 for row in rows)
    for row in rows[:8]:
        choose(page, row)
        expect(page.locator(".document h3").first).to_contain_text(f"Why not {label}?")
        question = {"target": label, "top": 3, "rank_by": "effect", "lowering": True}
        lowering = training_examples(model, X[80:], y[80:], X[row], **question)
        assert traced_rows(page) == lowering["row"].tolist()
        [why] = CounterfactualExplainer(model).fit(X).explain([X[row]], target=label)
        assert page.locator(".counterfactual mark").all_text_contents() == [
            one.text for one in why.phrases
        ]


def test_a_regressor_names_its_median_and_the_rows_that_lower_it(show):
    y = REVIEWS.rating[:500]
    X = [
        text + SIGN_OFF * int(value > np.median(y))
        for text, value in zip(REVIEWS.data, y, strict=False)
    ]
    model = make_svm(task="regression", random_state=0)
    page = show(report_on(model, X, y, 150))
    median = f"{np.median(model.predict(X[:150])):.4g}"
    expect(page.locator(".answer .alarm").first).to_contain_text(f"the median prediction, {median}")
    expect(page.locator(".suspects li").first).to_contain_text(f"the median is {median}")
    page.select_option("[name=outcome]", "too low")
    expect(page.locator(".document")).to_contain_text(re.compile("would rise|takes from"))
    found = training_examples(model, X[150:], y[150:], X[listed(page)[0]], top=None).set_index(
        "row"
    )
    assert len(traced_rows(page)) == 3
    assert (found.loc[traced_rows(page), "contribution"] < 0).all()


def test_the_reader_keeps_the_place(planted, show):
    page = show(planted[2], 1280)
    opener = page.locator(".confusion summary button").first
    page.locator(".confusion summary b").first.click()
    opener.click()
    assert "" not in [page.input_value(f"[name={name}]") for name in ("truth", "predicted")]
    link, rows = page.url, listed(page)
    page.go_back()
    expect(opener).to_be_focused()
    expect(opener).to_be_in_viewport()

    page.locator("nav").get_by_role("button", name="Words").click()
    page.mouse.wheel(0, 120)
    page.wait_for_timeout(600)
    top = page.evaluate("scrollY")
    page.reload()
    page.locator("body[data-ready]").wait_for()
    assert page.evaluate("scrollY") == top > 0
    expect(page.locator(".confusion").first).to_have_attribute("open", "")

    page.goto("about:blank")
    page.goto(link)
    expect(page.locator(".list")).to_be_in_viewport()
    assert listed(page) == rows


def test_a_search_counts_as_the_table_does(planted, show):
    X, _, report = planted
    page = show(report)
    words = report.terms[(report.terms["kind"] == "word") & (report.terms["source"] == "X")]
    for word, n_documents in words[["text", "n_documents"]].head(5).to_numpy():
        page.fill("[name=search]", word)
        assert page.locator("[role=status]").text_content().startswith(f"{n_documents} of")
    for search, expected in [
        ("phon", []),
        ("X", []),
        ("X[7]", [7]),
        ("phon*", [row for row in range(150) if SIGN_OFF in X[row]]),
    ]:
        page.fill("[name=search]", search)
        assert listed(page) == list(expected)


def test_scores_names_and_pairs_are_shown_truly(show):
    classes = ["a class with a name that is far too long for any list " + end for end in "xy"]
    pairs = [(f"first {number}", "second") for number in range(6)]

    def page_of(outputs, response):
        model = FunctionTextModel(lambda X: [outputs] * len(X), classes=classes, response=response)
        return show(make_report({"shapley": ShapleyExplainer(model)}, pairs, classes * 3), 1280)

    page = page_of([-0.2, -1.5], "score")
    winner, other = (bar.bounding_box()["width"] for bar in page.locator(".scores .bar span").all())
    assert winner > other > 0
    entry = page.locator("[role=option]").nth(1)
    truth, box = entry.locator("bdi").nth(1).bounding_box(), entry.bounding_box()
    assert truth["x"] + 60 < box["x"] + box["width"]
    expect(entry).to_contain_text("first 1 ‖ second")
    assert page.locator("polyline").count() == 0  # a curve would have two points
    expect(page_of([0.9448, 0.0552], "probability").locator(".scores .number").first).to_have_text(
        "94%"
    )


def test_a_method_that_searches_for_the_area_is_not_the_one_to_trust():
    svm = zoo.model("svm")
    explainers = {"search": CounterfactualExplainer(svm), "lrp": LRPExplainer(svm)}
    summary = make_report(explainers, zoo.X[:40], zoo.LABELS[:40]).summary
    assert "You can rely on lrp." in summary
    assert re.search(r"search has [\d.]+, but searches for what this figure measures", summary)
