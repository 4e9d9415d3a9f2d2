"""The web application: one page, and the three questions that its script asks."""

import asyncio
import json
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event
from typing import Any

from markupsafe import Markup
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from skxai._editor.draft import Draft
from skxai._editor.editor import Editor
from skxai._explainers import listening
from skxai.display._internal import interactive_style, make_environment, script_element, writable

MAX_CHARACTERS = 20_000
MAX_BYTES = 500_000  # of a request. JSON takes up to 12 bytes for a character.
_HOSTS = "127.0.0.1", "localhost"
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_POLICY = (
    "default-src 'none'; script-src 'nonce-{}'; style-src 'unsafe-inline'; img-src data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)

Endpoint = Callable[[Draft, str], dict[str, Any]]


class _Abandoned(BaseException):
    """The page no longer waits. As an `Exception`, it would be taken for the model's fault."""


def make_app(editor: Editor, title: str) -> Starlette:
    """Return the application for a model, which only one thread ever runs."""
    worker = ThreadPoolExecutor(1)
    template = make_environment("skxai._editor").get_template("web/editor.html")

    async def page(request: Request) -> Response:
        _check_origin(request)
        nonce = secrets.token_urlsafe()
        script = script_element("skxai._editor", ["editor.js"], nonce)
        html = template.render(
            title=title,
            style=interactive_style("skxai._editor", "editor.css"),
            script=Markup(script),
            **editor.settings(),
        )
        policy = {"Content-Security-Policy": _POLICY.format(nonce)}
        return HTMLResponse(writable(html), headers=_HEADERS | policy)

    async def answer(question: Endpoint, request: Request) -> Response:
        _check_origin(request)
        draft, choice = await _read(request)
        abandoned = Event()
        # After the body, the only message that can come says that the page has hung up.
        watcher = asyncio.ensure_future(request.receive())
        watcher.add_done_callback(lambda _: abandoned.set())
        try:
            job = worker.submit(_ask, question, draft, choice, abandoned)
            return await asyncio.wrap_future(job)
        finally:
            watcher.cancel()

    questions = {"prediction": editor.prediction, "heatmap": editor.heatmap, "edits": editor.edits}
    routes = [
        Route(f"/{name}", partial(answer, question), methods=["POST"])
        for name, question in questions.items()
    ]
    return Starlette(
        routes=[Route("/", page), *routes], exception_handlers={HTTPException: _refuse}
    )


def _check_origin(request: Request) -> None:
    """Refuse other sites, including one whose name was made to resolve to this computer."""
    host = request.headers.get("host", "")
    if host.partition(":")[0] not in _HOSTS:
        raise HTTPException(403, f"The page is served only as {' and '.join(_HOSTS)}.")
    if request.headers.get("origin", f"http://{host}") != f"http://{host}":
        raise HTTPException(403, "Requests from other sites are refused.")


async def _read(request: Request) -> tuple[Draft, str]:
    # Another site's form or script cannot send this type without the server's consent.
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "The request must be JSON.")
    too_long = HTTPException(413, f"The page takes up to {MAX_CHARACTERS:,} characters.")
    body = bytearray()
    try:
        async for piece in request.stream():
            body += piece
            if len(body) > MAX_BYTES:
                raise too_long
        fields = json.loads(body)
        draft = Draft.of(fields)
    except (ValueError, RecursionError, ClientDisconnect) as error:
        raise HTTPException(400, f"The request cannot be read: {error}") from None
    if sum(map(len, draft.typed)) > MAX_CHARACTERS:
        raise too_long
    return draft, str(fields.get("choice", ""))


def _ask(question: Endpoint, draft: Draft, choice: str, abandoned: Event) -> Response:
    def stop_if_abandoned(*progress: float) -> None:
        if abandoned.is_set():
            raise _Abandoned

    try:
        stop_if_abandoned()
        with listening(stop_if_abandoned):
            return _as_json(question(draft, choice))
    except _Abandoned:
        return Response(status_code=204)
    except Exception as error:  # the user's model may raise anything, and the page must go on
        problem = getattr(error, "row_problem", None)
        message = f"The text{problem}" if problem else f"{type(error).__name__}: {error}"
        return _as_json({"error": message}, 422)


def _refuse(request: Request, error: Any) -> Response:
    return _as_json({"error": error.detail}, error.status_code)


def _as_json(content: dict[str, Any], status: int = 200) -> Response:
    # Starlette's JSONResponse cannot write half a surrogate pair, which a typed text may hold.
    return Response(json.dumps(content), status, _HEADERS, "application/json")
