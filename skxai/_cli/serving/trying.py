"""The command `try`: serving its page until Ctrl-C."""

from contextlib import suppress
from typing import Any

import uvicorn

from skxai._cli.output import say, working
from skxai._cli.serving.ports import FIRST_PAGE_PORT, HOST, listen
from skxai._editor import Editor, make_app


def serve(model: Any, name: str, port: int | None) -> None:
    """Check the model, print the page's address, and serve it."""
    with listen(port, FIRST_PAGE_PORT) as listener, suppress(KeyboardInterrupt):
        try:
            with working():
                app = make_app(Editor(model), name)
        except (TypeError, ValueError, KeyError) as error:
            raise ValueError(f"{name} cannot be tried on typed texts: {error}") from error
        say(f"http://{HOST}:{listener.getsockname()[1]}", "bold")
        say("Press Ctrl-C to stop.")
        settings = uvicorn.Config(
            app, log_level="error", proxy_headers=False, ws="none", timeout_graceful_shutdown=1
        )
        uvicorn.Server(settings).run([listener])
