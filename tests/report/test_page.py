"""The report in a real browser."""

import os
import shutil
import signal
import subprocess
import sys

import mlflow
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from sklearn.metrics.pairwise import cosine_similarity

from skxai import (
    CounterfactualExplainer,
    EIExplainer,
    LRPExplainer,
    _report,
    make_report,
    tracking,
)
from skxai.models import make_svm
from tests import zoo
from tests.servers import free_port

MARKUP = '</script><img src=x onerror="document.title=1"> {{ 7 * 7 }} <!-- &amp;'
ODD = [MARKUP, "😀 good 😡 bad\r\n\tİstanbul", "הסרט היה good מאוד.", "", "w" * 300]
X = [*ODD, *zoo.X[5:40]]
NAMES = {"low": "<b>low</b>", "middle": "אמצע", "high": 'high"><i>'}
LABELS = np.array([NAMES[label] for label in zoo.THREE])
Y = LABELS[:40]


@pytest.fixture(scope="module")
def chromium():
    names = [os.environ.get("SKXAI_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on the PATH, and SKXAI_CHROMIUM does not name it")
    with sync_playwright() as playwright:
        # No name resolves, so nothing but the loopback address can be reached.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[rules])


@pytest.fixture(scope="module")
def explainers():
    svm = make_svm(random_state=0).fit(zoo.X[20:], LABELS[20:])
    return {"lrp": LRPExplainer(svm).fit(X), MARKUP: EIExplainer(svm).fit(X)}


@pytest.fixture(scope="module")
def report(explainers):
    return make_report(explainers, X, Y, title=MARKUP)


@pytest.fixture
def show(chromium, tmp_path):
    problems, pages = [], []

    def open_page(report, width=530, **settings):
        report.save(path := tmp_path / "report.html")
        pages.append(chromium.new_page(viewport={"width": width, "height": 800}, **settings))
        page = pages[-1]
        page.on("pageerror", problems.append)
        page.on("console", problems.append)
        page.on("request", lambda it: it.url == path.as_uri() or problems.append(it.url))
        page.goto(path.as_uri())
        page.locator("body[data-ready]").wait_for()
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []


def listed(page):
    return page.locator("[name=list] option").evaluate_all("all => all.map(it => +it.value)")


def test_all_text_stays_text(report, show):
    page = show(report)
    assert page.title() == page.locator("h1").text_content() == MARKUP
    for row, text in enumerate(ODD):
        page.select_option("[name=list]", index=row)
        assert page.locator(".text").text_content() == text
    assert page.locator("img, i").count() == 0
    assert {*page.locator("[name=truth] option").all_text_contents()} == {"any", *NAMES.values()}


def test_the_heatmap_follows_explainer_and_class(explainers, report, show):
    page = show(report)
    for row in (1, 7):
        page.select_option("[name=list]", index=row)
        for name, explainer in explainers.items():
            page.select_option("[name=explainer]", label=name)
            for code, why in enumerate(explainer.explain_classes([X[row]])):
                page.select_option("[name=target]", str(code))
                words = page.locator(".text [title]")
                assert tuple(words.all_text_contents()) == why.tokens
                shown = words.evaluate_all("all => all.map(it => +it.title)")
                tolerance = 1e-3 * np.abs(why.scores).max()
                assert shown == pytest.approx(why.scores, rel=0.06, abs=tolerance)


def test_search_and_filters(explainers, report, show):
    page, model = show(report), explainers["lrp"].estimator_
    predicted = model.predict(X)
    page.fill("[name=search]", "THE  Plot")
    assert listed(page) == [row for row, text in enumerate(X) if "the plot" in text.lower()] != []
    page.fill("[name=search]", ".*")
    assert listed(page) == []
    page.fill("[name=search]", "")
    page.select_option("[name=outcome]", label="wrong")
    assert listed(page) == np.flatnonzero(predicted != Y).tolist() != []
    page.select_option("[name=outcome]", label="any")
    page.select_option("[name=truth]", label=Y[9])
    page.select_option("[name=predicted]", label=predicted[9])
    assert listed(page) == np.flatnonzero((Y[9] == Y) & (predicted == predicted[9])).tolist()


def test_the_counterfactual_and_the_nearest_documents(explainers, report, show):
    page, lrp = show(report), explainers["lrp"]
    page.select_option("[name=list]", index=9)
    page.select_option("[name=explainer]", label="lrp")
    [why] = CounterfactualExplainer(lrp.estimator_).fit(X).explain(X[9:10])
    assert page.locator(".counterfactual mark").all_text_contents() == [p.text for p in why.phrases]
    assert page.locator(".counterfactual b").text_content() == why.counterfactual
    nearest = cosine_similarity(lrp.transform(X))[9].argsort()[-2]
    page.locator(".nearest button").first.click()
    assert page.locator(".text").text_content() == X[nearest]


def test_the_keyboard_is_enough(report, show):
    page = show(report)
    for key in ["Tab"] * 5 + ["Enter", "Tab"]:  # to "Documents", and on to the search
        page.keyboard.press(key)
    page.keyboard.type("was")
    for key in ["Tab"] * 4 + ["ArrowDown"]:
        page.keyboard.press(key)
    assert page.locator(".text").text_content() == [text for text in X if "was" in text.lower()][1]


@pytest.mark.parametrize(("width", "scheme"), [(360, "light"), (530, "dark"), (1400, "light")])
def test_layout(report, show, width, scheme):
    page = show(report, width, color_scheme=scheme)
    page.evaluate("document.querySelectorAll('details').forEach(it => it.open = true)")
    page.select_option("[name=list]", index=4)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    ink = page.evaluate("getComputedStyle(document.body).color")
    assert ink == ("rgb(255, 255, 255)" if scheme == "dark" else "rgb(0, 0, 0)")
    page.select_option("[name=list]", index=2)
    first, second = (page.locator(".text [title]").nth(n).bounding_box() for n in (0, 1))
    assert first["x"] > second["x"]
    assert first["x"] > page.locator(".text").bounding_box()["width"] / 2


def test_a_page_that_would_be_too_large_shows_a_sample(explainers, report, show, monkeypatch):
    limit = len(report.to_html().encode()) - 5000
    monkeypatch.setattr(_report.page, "_MAX_BYTES", limit)
    smaller = make_report(explainers, X, Y)
    assert len(smaller.to_html().encode()) <= limit
    page = show(smaller)
    assert 0 < len(listed(page)) < 40
    expect(page.locator("[role=status]")).to_contain_text("a sample of the 40 documents")


def test_switching_between_models(show):
    models = {name: zoo.model(name) for name in ("svm-regressor", "cnn-regressor")}
    explainers = {name: LRPExplainer(model) for name, model in models.items()}
    page = show(make_report(explainers, X, zoo.RATINGS[:40]))
    for index, model in enumerate(models.values()):
        page.select_option("[name=model]", index=index)
        expect(page.locator(".labels:visible")).to_contain_text(f"{model.predict(X)[0]:.4g}")


def test_in_a_notebook(report, chromium):
    page = chromium.new_page()
    page.set_content(report._repr_html_())
    expect(page.frame_locator("iframe").locator(".text")).to_have_text(MARKUP)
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
            frame.get_by_role("button", name="Documents").click()
            frame.locator("[name=search]").fill("הסרט")
            assert frame.locator(".text").text_content() == ODD[2]
        finally:
            page.close()
            ui.send_signal(signal.SIGTERM)


def test_several_labels_and_segments(show):
    model, table = (
        zoo.model("columns-tags"),
        zoo.TABLE[:30].assign(body=lambda rows: rows["body"].str[:40]),
    )
    truth, predicted, lrp = zoo.INDICATOR[:30], model.predict(table), LRPExplainer(model).fit(table)
    page = show(make_report({"lrp": lrp}, table, truth))
    assert page.locator(".text .name").all_text_contents() == ["subject", "body"]
    assert page.locator(".text .segment").all_text_contents() == table.iloc[0, :2].tolist()
    for why in lrp.explain_classes(table[:1]):
        page.select_option("[name=target]", str(why.target))
        shown = page.locator(".text [title]").evaluate_all("all => all.map(it => +it.title)")
        assert shown == pytest.approx(why.scores, rel=0.06, abs=1e-3 * np.abs(why.scores).max())

    page.select_option("[name=truth]", label="2")
    assert listed(page) == np.flatnonzero(truth[:, 2]).tolist()
    page.select_option("[name=predicted]", label="0")
    assert listed(page) == np.flatnonzero(truth[:, 2] & predicted[:, 0]).tolist() != []
    n_missed = (truth > predicted).sum(axis=0)
    summary = page.locator("[data-name=confusions] summary").first
    expect(summary).to_contain_text(f"{n_missed.argmax()} missed {n_missed.max()} documents")
