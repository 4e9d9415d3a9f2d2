"""The link that `skxai ui` prints, in a browser on a laptop's screen."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from skxai import tracking
from skxai._cli import main
from skxai.datasets import make_reviews
from tests.servers import free_port

WAIT = {"timeout": 120_000}


@pytest.fixture
def runs(workspace):
    reviews = make_reviews(520, random_state=0)
    table = pd.DataFrame({"text": reviews.data, "label": reviews.target})
    table[40:].to_csv("train.csv", index=False)
    table[:40].to_csv("held-out.csv", index=False)
    command = "run train.csv --test held-out.csv --explainer lrp --explainer sensitivity"
    assert CliRunner().invoke(main, command).exit_code == 0
    return mlflow.search_runs().set_index("tags.mlflow.runName")


@pytest.fixture
def page(runs, chromium):
    command = [sys.executable, "-m", "skxai", "ui", "--port", str(free_port())]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui:
        page = chromium.new_page(viewport={"width": 1280, "height": 800})
        try:
            page.goto(next(line for line in ui.stdout if line.startswith("http")), **WAIT)
            yield page
        finally:
            page.context.close()
            ui.send_signal(signal.SIGTERM)


def assert_readable(page, runs):
    expect(page.get_by_text("best of svm", exact=True)).to_be_in_viewport(ratio=0.9, **WAIT)
    for column in ("accuracy", "deletion", "epi", "score"):
        expect(page.get_by_role("columnheader", name=column).last).to_be_in_viewport(ratio=0.9)
    row = page.locator(".ag-center-cols-container [role=row]", has_text="winner in svm-lrp")
    expect(row).to_contain_text(str(runs.loc["svm-lrp", "metrics.best_score"])[:5])
    parent, winner = (
        page.get_by_role("link", name=name).first.bounding_box() for name in ("svm-lrp", "best: ")
    )
    assert winner["x"] > parent["x"]
    assert 0 < winner["y"] - parent["y"] < 80


def test_the_best_runs_can_be_read_also_after_back_and_reload(page, runs):
    best = runs["metrics.deletion"].idxmax()
    assert runs.loc[best, "tags.rank"] == "best of svm"
    assert_readable(page, runs)
    page.reload()
    assert_readable(page, runs)
    for run, link in [("svm-lrp", "the model's report"), ("svm", "Open the report")]:
        page.get_by_role("link", name=run, exact=True).first.click()
        with page.expect_popup(**WAIT) as opened:
            page.get_by_role("link", name=link).click(**WAIT)
        subject = opened.value.frame_locator("iframe").locator(".subject")
        expect(subject).to_contain_text("the test rows of held-out.csv", **WAIT)
        opened.value.close()
        page.go_back()
        assert_readable(page, runs)

    candidates = json.dumps(runs.loc[runs["tags.search"] == "svm-lrp", "run_id"].tolist())
    page.goto(f'{page.url.partition("#")[0]}#/compare-runs?runs={candidates}&experiments=["1"]')
    expect(page.locator(".axis-title").last).to_have_text("score", **WAIT)

    names = {model.name for model in mlflow.search_logged_models(["1"], output_format="list")}
    assert names == {"svm", "svm-lrp", "svm-sensitivity"}
    assert tracking.load_model(f"runs:/{runs.loc['svm-lrp', 'run_id']}/model").explain(["good"])
    assert len({path.stat().st_ino for path in Path("mlruns").rglob("estimator.pkl")}) == 1
