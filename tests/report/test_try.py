"""The page of `skxai try`, in a real browser, and what its server refuses."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.client import HTTPConnection

import joblib
import numpy as np
import pytest
import uvicorn
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import skxai
from skxai import FunctionTextModel
from skxai._cli import main
from skxai._editor import Editor, make_app
from skxai._editor.draft import Draft
from skxai._editor.server import MAX_BYTES, MAX_CHARACTERS
from skxai.models import make_svm
from tests import zoo
from tests.display.test_heatmaps import MARKUP
from tests.servers import free_port
from tests.spans import models as span_models


def judge(text):
    if "boom" in text:
        raise RuntimeError("<b>out of order</b>")
    words = text.split()
    return 0.9 if ("good" in words) != ("not" in words) else 0.2


def model_of(function, classes=("bad", "fine")):
    return FunctionTextModel(lambda texts: list(map(function, texts)), classes=list(classes))


@contextmanager
def serving(model, title="model"):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(make_app(Editor(model), title), log_level="error"))
        thread = threading.Thread(target=server.run, args=([listener],))
        port = listener.getsockname()[1]
        thread.start()
        try:
            yield port
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def visit(chromium):
    @contextmanager
    def visit(model, title="model"):
        problems = []
        with serving(model, title) as port:
            page, address = chromium.new_page(), f"http://127.0.0.1:{port}/"
            page.on("pageerror", problems.append)
            page.on("console", lambda it: "status of 4" in it.text or problems.append(it.text))
            page.on("request", lambda it: it.url.startswith(address) or problems.append(it.url))
            page.goto(address)
            page.locator("body[data-ready]").wait_for()
            try:
                yield page
            finally:
                page.close()
        assert problems == []

    return visit


def settle(page):
    page.locator("#current[aria-busy=false]").wait_for(state="attached")


def write(page, *texts):
    for box, text in zip(page.locator("textarea").all(), texts, strict=False):
        box.fill(text)
    settle(page)


def word(page, text):
    return page.locator("#heatmap").get_by_role("button", name=text, exact=True)


def test_typing_gives_the_prediction_and_the_heatmap_of_explain(visit):
    model, text = zoo.model("svm"), "😀 The cast was superb, the plot dull"
    why = skxai.explain(model, text)
    with visit(model) as page:
        page.keyboard.type(text)
        settle(page)
        expect(page.locator("#verdict")).to_contain_text(f"predicts {why.prediction}")
        words = page.locator("#heatmap [role=button]")
        assert words.all_text_contents() == list(why.tokens)
        titles = [one.get_attribute("title").split() for one in words.all()]
        shown = [float(size) * (1 if rest[-1:] == [why.target] else -1) for size, *rest in titles]
        assert np.allclose(shown, why.scores, rtol=0.05, atol=0.002)
        for choice in ("negative", "positive"):
            page.select_option("#choice", label=choice)
            settle(page)
            expect(page.locator("#heatmap h3")).to_contain_text(f"{choice}?")
            assert "rgba(213,94,0" in word(page, "superb").get_attribute("style")
        write(page, "")
        expect(page.locator("#verdict")).to_be_hidden()


def test_a_click_takes_a_word_out_and_puts_it_back(visit):
    with visit(model_of(judge)) as page:
        write(page, "It is not good")
        expect(page.locator(".check")).to_contain_text("“not” or “good” changes the answer to fine")
        word(page, "not").click()
        settle(page)
        expect(page.locator("#verdict")).to_contain_text("predicts fine")
        expect(word(page, "not")).to_have_attribute("aria-pressed", "true")
        write(page, "😀 So. It is not good")  # it stays out while the user types elsewhere
        expect(word(page, "not")).to_have_attribute("aria-pressed", "true")
        word(page, "not").click()
        settle(page)
        expect(page.locator("#verdict")).to_contain_text("predicts bad")
        for text in ("So", "It", "is", "not", "good"):
            word(page, text).click()
        settle(page)
        expect(page.locator("#heatmap .out")).to_have_count(5)
        write(page, "😀 So. It is nothing good")  # a word that is retyped comes back
        expect(word(page, "nothing")).to_have_attribute("aria-pressed", "false")
        page.click("#restore")
        expect(page.locator("#heatmap .out")).to_have_count(0)


def test_the_keyboard_does_it_all(visit):
    with visit(model_of(judge)) as page:
        page.keyboard.type("It is not good")
        settle(page)
        for _ in range(6):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.textContent") == "It":
                break
        for key in ("End", "ArrowLeft", "Enter"):
            page.keyboard.press(key)
        settle(page)
        expect(page.locator("#verdict")).to_contain_text("predicts fine")
        expect(word(page, "not")).to_be_focused()
        page.keyboard.press("Space")
        expect(page.locator("#verdict")).to_contain_text("predicts bad")


def test_a_kept_version_stays_beside_the_next_on_one_scale(visit):
    with visit(FunctionTextModel(lambda X: [t.count("a") + 4 * t.count("b") for t in X])) as page:
        write(page, "a")
        expect(page.locator("#verdict")).to_have_text("The model predicts 1.")
        page.click("#keep")
        write(page, "b")
        expect(page.locator("#kept .text")).to_have_text("a")
        assert "0.18" in page.locator("#kept .text span").get_attribute("style")
        page.get_by_role("button", name="Drop this version").click()
        expect(page.locator("#kept")).to_be_hidden()


def test_small_edits_are_run_and_can_be_used(visit):
    with visit(model_of(judge)) as page:
        write(page, "it is good")
        page.click("#edit")
        rows = page.locator("#edits tbody tr")
        expect(rows.filter(has_text="case")).to_contain_text("It changes the answer.IT IS GOODbad")
        expect(rows.filter(has_text="names")).to_contain_text("Not tested")
        page.get_by_role("button", name="Use the version with case").click()
        expect(page.locator("textarea").first).to_have_value("IT IS GOOD")
        expect(page.locator("#verdict")).to_contain_text("predicts bad")


def test_markup_stays_text(visit):
    text = f"<img src=x onerror=alert(1)> good {MARKUP}"
    with visit(model_of(judge, ["<i>no</i>", MARKUP]), MARKUP) as page:
        write(page, text)
        page.click("#keep")
        page.click("#edit")
        page.locator("#edits table").wait_for()
        assert page.locator("#heatmap .text").text_content() == text
        expect(page.locator("h1")).to_have_text(f"Try {MARKUP}")
        expect(page.locator("#verdict")).to_contain_text(MARKUP)
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_the_page_outlives_a_model_that_raises_and_a_text_that_is_too_long(visit):
    def fails_when_short(text):
        return judge("boom" if text == "fragile" else text)

    with visit(model_of(fails_when_short)) as page:
        write(page, "good")
        write(page, "good boom")
        expect(page.locator("#problem")).to_contain_text("<b>out of order</b>")
        expect(page.locator("#verdict")).to_be_hidden()
        expect(page.locator("#heatmap")).to_be_empty()
        write(page, "fragile good")  # only a deletion fails
        expect(page.locator("#problem")).to_contain_text("There is no heatmap.")
        expect(page.locator("#verdict")).to_contain_text("predicts fine")
        write(page, "a" * (MAX_CHARACTERS + 1))
        expect(page.locator("#problem")).to_contain_text("up to 20,000 characters")
        write(page, "good")
        expect(page.locator("#problem")).to_be_hidden()


def test_the_prediction_comes_first_and_an_old_reply_is_dropped(visit):
    has_started, may_end = threading.Event(), threading.Event()

    def slow(texts):
        if len(texts) > 2 and any("slowly" in text for text in texts):
            has_started.set()
            may_end.wait(20)
        return list(map(judge, texts))

    with visit(FunctionTextModel(slow, classes=["bad", "fine"])) as page:
        page.locator("textarea").first.fill("it is slowly good")
        expect(page.locator("#heatmap h3")).to_contain_text("on its way")
        expect(page.locator("#verdict")).to_contain_text("predicts fine")
        assert has_started.wait(20)
        page.evaluate(
            """window.seen = [];
            new MutationObserver(() => seen.push(heatmap_title())).observe(
                document.body, {childList: true, subtree: true});
            window.heatmap_title = () => document.querySelector("#heatmap h3")?.textContent"""
        )
        page.locator("textarea").first.fill("not good")
        may_end.set()
        settle(page)
        expect(page.locator("#heatmap .text")).to_have_text("not good")
        titles = set(page.evaluate("seen"))
        assert "Why bad?" in titles
        assert "Why fine?" not in titles


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("pairs-function", ["First text", "Second text"]),
        ("pairs-svm", ["First text", "Second text"]),
        ("named", ["Subject", "Body"]),
        ("pairs-bert", ["Text", "Second text"]),
    ],
)
def test_pairs(visit, name, labels):
    table = zoo.TABLE[["subject", "body"]]
    with visit(make_svm().fit(table, zoo.LABELS) if name == "named" else zoo.model(name)) as page:
        if name == "pairs-bert":
            page.click("#pair")
        assert page.locator("#boxes label bdi").all_text_contents() == labels
        write(page, "good cast", "dull music")
        word(page, "dull").click()
        settle(page)
        assert page.locator("#heatmap .segment").all_text_contents() == ["good cast", "dull music"]
        expect(page.locator("#heatmap .out")).to_have_text("dull")
        expect(page.locator("#problem")).to_be_hidden()


def test_several_labels_and_entities(visit):
    with visit(zoo.model("tags-function")) as page:
        write(page, "good music")
        expect(page.locator("#verdict")).to_contain_text("predicts music and praise")
        page.select_option("#choice", label="acting")
        expect(page.locator("#heatmap h3")).to_contain_text("Why not acting?")
    tagger, text = span_models.model("tagger"), "the cast was good , the plot was very dull"
    entities = tagger.predict([text])[0]
    with visit(tagger) as page:
        write(page, text)
        assert page.locator("#choice option").all_text_contents()[1:] == list(map(str, entities))
        page.select_option("#choice", index=len(entities))
        expect(page.locator("#heatmap h3")).to_have_text(f"Why {entities[-1]}?")
        marked = page.locator("#heatmap .text .explained").all_text_contents()
        assert marked == entities[-1].text.split()
        page.click("#edit")
        expect(page.locator("#edits tbody tr")).to_have_count(6)


@given(st.lists(st.text("ab \n,(😀中", max_size=12), min_size=2, max_size=2), st.data())
def test_a_heatmap_lies_on_the_typed_text_whatever_is_taken_out(texts, data):
    explainer = skxai.BaselineExplainer(zoo.model("pairs-function")).fit([("a", "b")])
    [whole] = explainer.explain([tuple(texts)])
    out = [span for span in whole.offsets.tolist() if data.draw(st.booleans())]
    draft = Draft.of({"texts": texts, "takenOut": out})
    [why] = explainer.explain([draft.parts])
    document = draft.heatmap(why)["doc"]
    offsets = np.cumsum(document["steps"], dtype=int).reshape(-1, 2).tolist()
    assert [offsets[place] for place in document["takenOut"]] == out
    left = [document["text"][start:stop] for start, stop in offsets if [start, stop] not in out]
    assert "".join(left) == "".join(why.tokens)


# The server


def request(port, path="/prediction", body=b'{"texts": ["good"]}', **headers):
    connection = HTTPConnection("127.0.0.1", port, timeout=20)
    headers = {"Content-Type": "application/json"} | {
        name.replace("_", "-").title(): value for name, value in headers.items()
    }
    try:
        connection.request("GET" if body is None else "POST", path, body, headers)
        response = connection.getresponse()
        return response.status, response.read().decode()
    finally:
        connection.close()


def test_refusals():
    asked = []
    with serving(model_of(lambda text: asked.append(text) or 0.5)) as port:
        asked.clear()
        assert request(port, "/", None, host="example.org")[0] == 403
        assert request(port, host=f"127.0.0.1.example.org:{port}")[0] == 403
        for origin in ("http://example.org", "null", f"http://127.0.0.1:{port + 1}"):
            assert request(port, origin=origin)[0] == 403
        assert request(port, content_type="text/plain")[0] == 415
        assert request(port, body=b" " * (MAX_BYTES + 1))[0] == 413
        assert request(port, body=iter([b" " * 1000] * (MAX_BYTES // 1000 + 1)))[0] == 413
        for body in [b"{", b"[]", b'{"texts": [1]}', b'{"texts": ["a"], "takenOut": [[0, 9]]}']:
            assert request(port, body=body)[0] == 400
        assert request(port, body=b'{"texts": ["a", "b", "c"]}')[0] == 422
        assert request(port, "/other", None)[0] == 404
        assert asked == []
        local = f"localhost:{port}"
        assert request(port, host=local, origin=f"http://{local}")[0] == 200
        assert request(port, "/heatmap", json.dumps({"texts": ["half \ud83d"]}).encode())[0] == 200


def test_another_origin_cannot_use_the_model_or_frame_the_page(chromium):
    with serving(model_of(judge)) as port:
        page, address = chromium.new_page(), f"http://127.0.0.1:{port}/"
        page.set_content(f'<iframe src="{address}"></iframe>')
        assert page.frames[1].locator("textarea").count() == 0
        outcome = page.evaluate(
            """address => fetch(address + "prediction", {
                method: "POST", headers: {"Content-Type": "application/json"},
                body: '{"texts": ["good"]}'}).then(() => "answered", () => "refused")""",
            address,
        )
        page.close()
    assert outcome == "refused"


def test_work_stops_when_the_page_hangs_up():
    batches = []

    def slow(texts):
        batches.append(len(texts))
        time.sleep(0.02 * ("w0" in texts[0]))
        return [0.5] * len(texts)

    with serving(FunctionTextModel(slow, batch_size=1)) as port:
        batches.clear()
        connection = HTTPConnection("127.0.0.1", port)
        body = json.dumps({"texts": [" ".join(f"w{i}" for i in range(30))]})
        connection.request("POST", "/heatmap", body, {"Content-Type": "application/json"})
        while len(batches) < 3:
            time.sleep(0.01)
        connection.close()
        assert request(port)[0] == 200
    assert len(batches) < 256  # the whole job takes over 512


def test_the_command_names_a_busy_port_and_a_model_that_is_none(tmp_path):
    joblib.dump(zoo.model("svm"), tmp_path / "svm.joblib")
    joblib.dump([1], tmp_path / "list.joblib")
    with socket.create_server(("127.0.0.1", 0)) as busy:
        arguments = ["try", str(tmp_path / "svm.joblib"), "--port", str(busy.getsockname()[1])]
        assert "is in use" in CliRunner().invoke(main, arguments).stderr
    joblib.dump(zoo.model("columns-linear"), tmp_path / "numbers.joblib")
    for name in ("list.joblib", "numbers.joblib"):
        result = CliRunner().invoke(main, ["try", str(tmp_path / name)])
        assert (result.exit_code, "cannot be tried on typed texts" in result.stderr) == (1, True)


@pytest.mark.slow
def test_the_command_serves_until_it_is_stopped(tmp_path):
    joblib.dump(skxai.EIExplainer(zoo.model("svm")).fit(zoo.X), tmp_path / "ei.joblib")
    port = free_port()
    command = [sys.executable, "-m", "skxai", "try", tmp_path / "ei.joblib", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as server:
        try:
            assert server.stdout.readline().strip() == f"http://127.0.0.1:{port}".encode()
            assert "The model predicts" in request(port)[1]
        finally:
            server.send_signal(signal.SIGTERM)
        assert (server.wait(30), server.stderr.read()) == (0, b"")
