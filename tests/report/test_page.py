"""The report in a real browser."""

import re
import shutil
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import mlflow
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect
from sklearn.metrics.pairwise import cosine_similarity

from skxai import CounterfactualExplainer, EIExplainer, LRPExplainer, _report, make_report, tracking
from skxai._cli import main
from skxai.audit import training_examples
from skxai.models import make_svm
from tests import zoo
from tests.report.pages import choose, listed
from tests.servers import free_port

MARKUP = '</script><img src=x onerror="document.title=1"> {{ 7 * 7 }} <!-- &amp;'
ODD = [MARKUP, "😀 good 😡 bad\r\n\tİstanbul", "הסרט היה good מאוד.", "", "w" * 300]
X = [*ODD, *zoo.X[5:40]]
NAMES = {"low": "<b>low</b>", "middle": "אמצע", "high": "high\"'><i>"}
LABELS = np.array([NAMES[label] for label in zoo.THREE])
Y = LABELS[:40]
TRAINING = {"X_train": zoo.X[30:], "y_train": LABELS[30:]}


@pytest.fixture(scope="module")
def explainers():
    svm = make_svm(random_state=0).fit(*TRAINING.values())
    return {"lrp": LRPExplainer(svm).fit(X), MARKUP: EIExplainer(svm).fit(X)}


@pytest.fixture(scope="module")
def predicted(explainers):
    return explainers["lrp"].estimator_.predict(X)


@pytest.fixture(scope="module")
def report(explainers):
    return make_report(
        explainers, pd.Series(X, range(100, 140), object), Y, title=MARKUP, **TRAINING
    )


@pytest.fixture(scope="module")
def sampled_report(explainers):
    return make_report(explainers, X, Y, n_documents=3)


def shown_scores(page):
    return page.locator(".text [title]").evaluate_all("all => all.map(it => +it.title)")


def test_all_text_stays_text(report, show):
    page = show(report)
    assert page.title() == page.locator("h1").text_content() == MARKUP
    for row, text in enumerate(ODD):
        choose(page, row)
        assert page.locator(".text").text_content() == text
    assert page.locator("img, i").count() == 0
    assert {*page.locator("[name=truth] option").all_text_contents()} == {"any", *NAMES.values()}


def test_the_heatmap_follows_explainer_and_class(explainers, report, show):
    page = show(report)
    for row in (1, 7):
        choose(page, row)
        for name, explainer in explainers.items():
            page.select_option("[name=explainer]", label=name)
            for code, why in enumerate(explainer.explain_classes([X[row]])):
                page.select_option("[name=view]", str(code))
                assert tuple(page.locator(".text [title]").all_text_contents()) == why.tokens
                tolerance = 1e-3 * np.abs(why.scores).max()
                assert shown_scores(page) == pytest.approx(why.scores, rel=0.06, abs=tolerance)


def test_a_document_is_named_by_its_index(report, sampled_report, show):
    assert show(report).locator(".about h3").text_content() == "X.loc[100]"
    page = show(sampled_report)
    choose(page, 17)
    assert page.locator(".about h3").text_content() == "X[17]"
    assert page.locator(".text").text_content() == X[17]


def test_every_count_opens_that_many_documents(sampled_report, predicted, show):
    page = show(sampled_report)
    counts = page.locator("button.count").evaluate_all(
        """all => all.map(button => {
            button.click();
            const opened = document.querySelectorAll("[role=option]");
            return [parseInt(button.textContent), opened.length];
        })"""
    )
    assert len(counts) > 50
    assert all(counted == opened for counted, opened in counts)
    page.locator(".matrix button").nth(1).click()
    cell = {(Y[row], predicted[row]) for row in listed(page)}
    assert len(cell) == 1
    assert listed(page) == [row for row in range(40) if (Y[row], predicted[row]) in cell]


def test_search_filters_and_order(explainers, predicted, report, show):
    page = show(report)
    page.fill("[name=search]", "PLOT  was")
    assert (
        listed(page)
        == [row for row, text in enumerate(X) if "plot" in text and "was" in text]
        != []
    )
    assert {*page.locator(".text .hit").all_text_contents()} == {"plot", "was"}
    page.fill("[name=search]", '"THE  Plot"')
    assert listed(page) == [row for row, text in enumerate(X) if "the plot" in text.lower()] != []
    assert "".join(page.locator(".text .hit").all_text_contents()).lower().startswith("the plot")
    page.fill("[name=search]", ".*")
    assert listed(page) == []
    expect(page.locator("[role=status]")).to_have_text("No document matches.")
    page.get_by_role("button", name="Show all").click()

    page.select_option("[name=order]", label="least confident first")
    scores = np.sort(explainers["lrp"].estimator_.decision_function(X))
    leads = (scores[:, -1] - scores[:, -2])[listed(page)]
    assert (np.diff(leads) > -1e-3).all()
    expect(page.locator("[role=option]").last).to_contain_text(f"{leads[-1]:+.2f} · ")
    page.select_option("[name=order]", label="as in the data")
    page.select_option("[name=outcome]", label="wrong")
    assert listed(page) == np.flatnonzero(predicted != Y).tolist() != []
    page.select_option("[name=outcome]", label="any")
    page.select_option("[name=truth]", label=Y[9])
    page.select_option("[name=predicted]", label=predicted[9])
    assert listed(page) == np.flatnonzero((Y[9] == Y) & (predicted == predicted[9])).tolist()


def test_a_mistake_says_why(explainers, predicted, show):
    lrp = explainers["lrp"]
    page, model = show(make_report({"lrp": lrp}, X, Y, **TRAINING)), lrp.estimator_
    row = np.flatnonzero(predicted != Y)[-1]
    choose(page, row)
    expect(page.locator(".document h3").first).to_contain_text("Why was it wrong?")
    [contrast] = lrp.explain([X[row]], against=Y[row])
    assert shown_scores(page) == pytest.approx(contrast.scores, rel=0.06, abs=1e-3)
    [why] = CounterfactualExplainer(model).fit(X).explain([X[row]], against=Y[row])
    assert page.locator(".counterfactual mark").all_text_contents() == [p.text for p in why.phrases]
    assert page.locator(".counterfactual b").text_content() == why.counterfactual
    assert page.locator(".text .removed").count() == sum(p.stop - p.start for p in why.phrases)
    question = {"against": Y[row], "top": 3, "rank_by": "effect"}
    rows = training_examples(model, *TRAINING.values(), X[row], **question)["row"]
    names = page.locator(".training li > bdi:first-child").all_text_contents()
    assert names == [f"X_train[{own}]" for own in rows]
    page.select_option("[name=view]", index=1)
    assert page.locator(".counterfactual, .training, .removed").count() == 0
    page.locator(".elsewhere button").click()
    assert page.locator(".training li").count() == 3
    nearest = cosine_similarity(lrp.transform(X))[row].argsort()[-2]
    page.locator(".nearest button").first.click()
    assert page.locator(".text").text_content() == X[nearest]


def test_the_keyboard_is_enough(report, show):
    page = show(report)
    for key in ["Tab"] * 7 + ["Enter", "Tab"]:  # to "Documents", and on to the search
        page.keyboard.press(key)
    page.keyboard.type("was")
    for key in ["Tab"] * 6 + ["ArrowDown", "Enter", "Tab", "ArrowDown"]:
        page.keyboard.press(key)
    assert page.locator(".text").text_content() == [text for text in X if "was" in text.lower()][1]
    assert page.locator("[name=explainer]").input_value() == "1"


@pytest.mark.parametrize(("width", "scheme"), [(360, "light"), (530, "dark"), (1400, "light")])
def test_layout(report, show, width, scheme):
    page = show(report, width, color_scheme=scheme)
    page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
    choose(page, 4)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    ink = page.evaluate("getComputedStyle(document.body).color")
    assert ink == ("rgb(255, 255, 255)" if scheme == "dark" else "rgb(0, 0, 0)")
    choose(page, 2)
    first, second = (page.locator(".text [title]").nth(n).bounding_box() for n in (0, 1))
    assert first["x"] > second["x"]
    assert first["x"] > page.locator(".text").bounding_box()["width"] / 2


def test_a_page_that_would_be_too_large_says_what_it_lacks(explainers, report, show, monkeypatch):
    limit = len(report.to_html().encode()) - 15_000
    monkeypatch.setattr(_report.page, "_MAX_BYTES", limit)
    smaller = make_report(explainers, X, Y)
    assert len(smaller.to_html().encode()) <= limit
    page = show(smaller)
    assert 0 < len(listed(page)) < 40
    expect(page.locator("[role=status]")).to_contain_text("of the 40 documents")


@pytest.fixture(scope="module")
def regressors():
    models = [zoo.model(name) for name in ("svm-regressor", "characters")]
    explainers = {f"lrp{index}": LRPExplainer(model) for index, model in enumerate(models)}
    return models, make_report({**explainers, "ei": EIExplainer(models[1])}, X, zoo.RATINGS[:40])


def test_reload_and_back_keep_the_place(regressors, show):
    models, report = regressors
    page = show(report)

    def place():
        page.locator("body[data-ready]").wait_for()
        values = page.locator("select:visible, input:visible").evaluate_all(
            "all => all.map(it => it.value)"
        )
        return values, page.locator(".labels:visible").text_content(), listed(page)

    page.locator("[name=search]:visible").fill("was")
    first = place()
    page.select_option("[name=model]", index=1)
    page.locator("[name=order]:visible").select_option("error")
    page.locator("[name=explainer]:visible").select_option(label="ei")
    choose(page, row := listed(page)[3])
    second = place()
    assert f"{models[1].predict(X)[row]:.4g}" in second[1]
    page.reload()
    assert place() == second
    page.goto("about:blank")
    page.go_back()
    assert place() == second
    page.go_back()
    page.go_back()
    expect(page.locator(".labels:visible")).to_have_text(first[1])
    assert place() == first


def test_one_rule_says_when_a_regressor_is_right(regressors, show):
    [model, _], report = regressors
    page, truth = show(report), zoo.RATINGS[:40]
    tolerance = float(re.search(r"right if it is within ([\d.]+) of", report.summary)[1])
    assert tolerance == pytest.approx(truth.std() / 2, rel=0.05)
    errors = model.predict(X) - truth
    outcomes = np.where(
        abs(errors) <= tolerance, "right", np.where(errors > 0, "too high", "too low")
    )
    for outcome in ("right", "too high", "too low"):
        page.locator("[name=outcome]:visible").select_option(outcome)
        assert listed(page) == np.flatnonzero(outcomes == outcome).tolist() != []
    page.locator("[name=outcome]:visible").select_option("")
    n_found = 0
    for row in range(5, 25):
        choose(page, row)
        expect(page.locator(".labels:visible")).to_contain_text(f"That is {outcomes[row]}")
        sentence = page.locator(".counterfactual:visible").text_content()
        if found := re.search(r"prediction is ([\d.]+), which is (.+)\.", sentence):
            error, n_found = float(found[1]) - truth[row], n_found + 1
            assert found[2] == (
                "right" if abs(error) <= tolerance else "too high" if error > 0 else "too low"
            )
            assert found[2] != outcomes[row]
    assert n_found > 10
    page.locator(".scatter:visible [data-open]").nth(7).dispatch_event("click")
    assert page.locator(".about:visible h3").text_content() == "X[7]"


def test_in_a_notebook(report, chromium):
    page = chromium.new_page()
    page.set_content(report._repr_html_())
    frame = page.frame_locator("iframe")
    expect(frame.locator(".text")).to_have_text(MARKUP)
    frame.locator("[data-row='7']").click()
    expect(frame.locator(".text")).to_have_text(X[7])
    page.close()


def test_inside_the_mlflow_ui(report, chromium, workspace):
    tracking.use_store("mlruns")
    with mlflow.start_run() as run:
        tracking.log_report(report)
    command = [sys.executable, "-m", "skxai", "ui", "--port", str(free_port())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui:
        page = chromium.new_page(viewport={"width": 1400, "height": 900})
        try:
            link = next(line for line in ui.stdout if line.startswith("http")).partition("?")[0]
            page.goto(f"{link}/{run.info.run_id}/artifacts/report.html", timeout=120_000)
            frame = page.frame_locator("iframe")
            frame.locator("body[data-ready]").wait_for(timeout=120_000)
            frame.locator("nav").get_by_role("button", name="Documents").click()
            frame.locator("[name=search]").fill("הסרט")
            assert frame.locator(".text").text_content() == ODD[2]
        finally:
            page.close()
            ui.send_signal(signal.SIGTERM)


def test_several_labels_and_segments(show):
    model, table = zoo.model("columns-tags"), zoo.TABLE[:30].assign(body=zoo.TABLE["body"].str[:40])
    truth, predicted, lrp = zoo.INDICATOR[:30], model.predict(table), LRPExplainer(model).fit(table)
    page = show(make_report({"lrp": lrp}, table, truth))
    assert page.locator(".text .name").all_text_contents() == ["subject", "body"]
    assert page.locator(".text .segment").all_text_contents() == table.iloc[0, :2].tolist()
    for why in lrp.explain_classes(table[:1]):
        page.select_option("[name=view]", str(why.target))
        assert shown_scores(page) == pytest.approx(
            why.scores, rel=0.06, abs=1e-3 * np.abs(why.scores).max()
        )

    page.select_option("[name=truth]", label="2")
    assert listed(page) == np.flatnonzero(truth[:, 2]).tolist()
    page.select_option("[name=predicted]", label="0")
    assert listed(page) == np.flatnonzero(truth[:, 2] & predicted[:, 0]).tolist() != []
    n_missed = (truth > predicted).sum(axis=0)
    summary = page.locator(".confusion summary").first
    expect(summary).to_contain_text(f"{n_missed.argmax()} missed {n_missed.max()} documents")


def test_a_run_lists_its_shuffled_test_rows_in_the_order_of_the_file(show, workspace):
    pd.DataFrame({"text": zoo.X, "label": zoo.LABELS}).to_csv("reviews.csv", index=False)
    assert CliRunner().invoke(main, "run reviews.csv --explainer lrp").exit_code == 0
    [logged] = Path("mlruns").rglob("report.html")
    page = show(SimpleNamespace(save=partial(shutil.copy, logged)))
    names = re.findall(r"reviews\.csv:(\d+)", page.locator(".list").inner_text())
    lines = list(map(int, names))
    assert len(lines) == 24
    assert lines == sorted(lines)
