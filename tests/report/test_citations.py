"""The page of a cited answer, in a browser."""

import pytest

from skxai import Citation, CitedAnswer, Claim

MARKUP = "<img src=x onerror=alert(1)> {{z}} </form></script>"
SOURCES = ("wiki", f"It opened in 1932. {MARKUP}"), (1, "Filler. " * 900 + "Ilse built it.")
YEAR = Citation("wiki", 0, 18, "It opened in 1932.", 9.0, 0)
EITHER = (
    Citation(1, 7200, 7214, "Ilse built it.", 20.0, 0),
    Citation("wiki", 19, 19 + len(MARKUP), MARKUP, 20.0, 0),
)
CITED = CitedAnswer(
    question=MARKUP,
    answer="In 1932. By Ilse.\nIt is red.",
    claims=(
        Claim("In 1932.", 0, 8, True, (YEAR,), 9.0),
        Claim("By Ilse.", 9, 17, True, EITHER, 21.0),
        Claim("It is red.", 18, 28, False, (), -0.4),
    ),
    sources=SOURCES,
)


@pytest.fixture
def page(chromium):
    page, problems = chromium.new_page(viewport={"width": 1000, "height": 600}), []
    for event in ("pageerror", "console", "dialog", "request"):
        page.on(event, problems.append)
    yield page
    page.close()
    assert problems == []


def marked(scope):
    return scope.locator(".cited").evaluate_all(
        """all => all.filter(it => getComputedStyle(it).backgroundColor !== "rgba(0, 0, 0, 0)")
                     .map(it => it.textContent)"""
    )


def test_choosing_a_claim_marks_its_sentences(page):
    page.set_content(CITED.to_html())
    assert page.locator(".question").inner_text() == MARKUP
    assert page.locator(".claim .tag").all_inner_texts() == ["1", "2 or 3", "no source"]
    assert marked(page) == [YEAR.text]
    page.locator(".claim", has_text="By Ilse.").click()
    assert marked(page) == [MARKUP, "Ilse built it."]
    assert "stand in for one another" in page.locator(".findings:visible").inner_text()
    page.keyboard.press("ArrowRight")
    assert marked(page) == []
    assert "Not from the sources" in page.locator(".findings:visible").inner_text()


def test_two_answers_in_a_notebook_need_no_script_and_stay_apart(page):
    assert "<script" not in CITED._repr_html_()
    page.set_content(CITED._repr_html_() * 2)
    first, second = page.locator(".skxai-cited").all()
    second.locator(".claim", has_text="It is red.").click()
    assert (marked(first), marked(second)) == ([YEAR.text], [])
