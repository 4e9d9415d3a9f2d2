"""The built manual, in a browser. `make docs` runs this."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

SITE = Path(os.environ.get("SKXAI_SITE", ""))
pytestmark = pytest.mark.skipif("SKXAI_SITE" not in os.environ, reason="make docs runs these")


@pytest.fixture(scope="module")
def visit(chromium):
    handler = partial(SimpleHTTPRequestHandler, directory=SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = chromium.new_page(viewport={"width": 1280, "height": 800})

        def open_page(name):
            page.goto(f"http://127.0.0.1:{server.server_port}/{name}")
            return page

        yield open_page
        server.shutdown()


@pytest.mark.parametrize(
    ("term", "name"),
    [
        ("EPI", "tuning"),
        *((term, "explaining") for term in ("budget", "occlusion", "saliency", "ablation")),
        ("RAG", "generated-answers"),
        ("named entity", "entities-and-answers"),
        *((term, "own-model") for term in ("Keras", "XGBoost")),
    ],
)
def test_a_search_finds_the_defining_page_among_the_first_three(visit, term, name):
    page = visit(f"search.html?q={term}")
    expect(page.locator(".search-summary")).to_contain_text("Search finished", timeout=60_000)
    links = page.locator("ul.search > li > a").evaluate_all("all => all.map(it => it.pathname)")
    assert f"/{name}.html" in links[:3]


def test_the_first_page_has_code_with_its_heatmap(visit):
    expect(visit("index.html").locator(".cell_output")).to_contain_text("Why negative?")


def test_a_name_links_to_its_reference(visit):
    page = visit("coming-from.html")
    page.locator("article").get_by_role("link", name="EIExplainer").first.click()
    expect(page.locator("h1")).to_contain_text("EIExplainer")


def test_no_table_or_code_is_cut_off(visit):
    find_cut = """all => all.filter(it => it.scrollWidth > it.clientWidth + 2)
        .map(it => it.innerText.slice(0, 40))"""
    boxes = "article :is(pre, .pst-scrollable-table-container, .output)"
    pages = [*SITE.glob("*.html"), *SITE.glob("tutorials/*.html")]
    found = {
        path.name: visit(path.relative_to(SITE).as_posix()).locator(boxes).evaluate_all(find_cut)
        for path in pages
    }
    assert len(found) > 25
    assert {name: cut for name, cut in found.items() if cut} == {}
