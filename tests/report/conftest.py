import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def chromium():
    names = [os.environ.get("SKXAI_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on the PATH, and SKXAI_CHROMIUM does not name it")
    with sync_playwright() as playwright:
        # No name resolves, so nothing but the loopback address can be reached.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=path, args=[rules])


@pytest.fixture
def show(chromium, tmp_path):
    problems, pages = [], []

    def open_page(report, width=530, **settings):
        report.save(path := tmp_path / f"report{len(pages)}.html")
        pages.append(chromium.new_page(viewport={"width": width, "height": 800}, **settings))
        page = pages[-1]
        page.on("pageerror", problems.append)
        page.on("console", problems.append)
        page.on("request", lambda it: it.url.startswith(path.as_uri()) or problems.append(it.url))
        page.goto(path.as_uri())
        page.locator("body[data-ready]").wait_for()
        return page

    yield open_page
    for page in pages:
        page.close()
    assert problems == []
