"""The pages of a comparison and of an inspection, in a browser."""

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skxai import explain
from skxai.audit import compare_models, inspect_data
from skxai.datasets import make_reviews
from tests.report.pages import choose, listed

pytestmark = pytest.mark.slow

MARKUP = " </script><img src=x>"
REVIEWS = make_reviews(600, random_state=0)
X, Y = [text + MARKUP for text in REVIEWS.data[:200]], REVIEWS.target[:200]


@pytest.fixture(scope="module")
def models():
    old = make_pipeline(TfidfVectorizer(), LogisticRegression())
    new = clone(old).set_params(logisticregression__class_weight={"positive": 1.4, "negative": 1})
    return old.fit(REVIEWS.data[200:], REVIEWS.target[200:]), new.fit(
        REVIEWS.data[250:], REVIEWS.target[250:]
    )


@pytest.fixture(scope="module")
def comparison(models):
    return compare_models(*models, X, Y)


def test_the_intercept_and_the_cause_come_before_the_heatmaps(models, comparison, show):
    (old, new), page = models, show(comparison, 1280)
    expect(page.locator(".models")).to_contain_text(
        "TfidfVectorizer followed by LogisticRegression"
    )
    undone = new.decision_function(X) - new[-1].intercept_ + old[-1].intercept_ > 0
    changed = old.predict(X) != new.predict(X)
    rows = np.flatnonzero(changed & (undone == (old.decision_function(X) > 0))).tolist()
    assert f"{len(rows)} of the {changed.sum()} changes would not happen" in comparison.summary
    assert sorted(listed(page)) == np.flatnonzero(changed).tolist()
    page.get_by_text("by the intercept").get_by_role("button").last.click()
    assert sorted(listed(page)) == rows != []
    choose(page, rows[0])
    expect(page.locator(".cause")).to_contain_text("With the old intercepts")
    assert page.locator(".cause").bounding_box()["y"] < page.locator(".sides").bounding_box()["y"]
    assert page.locator(".text").all_text_contents() == [X[rows[0]]] * 2
    expect(page.locator(".sides .note").last).to_contain_text(
        f"Output: {explain(new, X[rows[0]]).value:.4g}"
    )
    assert page.locator("img").count() == 0


def test_every_count_opens_its_documents(comparison, show):
    page = show(comparison)
    counts = page.locator("button.count").all()
    assert len(counts) > 4
    for button in counts:
        button.click()
        expect(page.locator("[role=status]")).to_contain_text(f"{button.text_content()} of 200")
    assert page.evaluate("document.documentElement.scrollWidth") <= 530


def test_inside_a_frame(comparison, chromium):
    page = chromium.new_page()
    page.set_content(comparison._repr_html_())
    frame = page.frame_locator("iframe")
    frame.locator("button.count").first.click()
    expect(frame.locator(".sides .text")).to_have_count(2)
    assert page.url == "about:blank"
    page.close()


def test_the_marked_rows_of_the_data_can_be_searched(show):
    texts, labels = [*X, X[3]], [*Y, "positive" if Y[3] == "negative" else "negative"]
    found = inspect_data(texts, labels, X_test=X[5:6])
    page = show(found)
    page.locator("button.count").last.click()
    expect(page.locator(".document h3").first).to_have_text("test row 0")
    expect(page.locator(".document li")).to_contain_text("row 5")
    page.select_option("[name=outcome]", "duplicate")
    page.fill("[name=search]", "row 200")
    expect(page.locator(".labels")).to_contain_text("whose labels conflict")
    assert page.locator(".text").text_content() == X[3]
    assert page.locator("img").count() == 0
