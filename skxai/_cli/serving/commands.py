"""The options of `ui` and `try`. A server is imported only when it is started."""

from typing import Any

import click

from skxai._cli import options
from skxai._cli.errors import short_messages
from skxai._cli.loading import Loading, load_model
from skxai._cli.serving.ports import FIRST_PAGE_PORT, FIRST_UI_PORT


def _port_option(first: int) -> Any:
    return click.option(
        "--port",
        type=click.IntRange(1, 65535),
        metavar="N",
        help=f"[default: a free one from {first}]",
    )


@click.command()
@options.store_option
@_port_option(FIRST_UI_PORT)
def ui(store: str | None, port: int | None) -> None:
    """Start the MLflow UI on this computer, and print a link to the runs."""
    from skxai._cli.serving.ui import serve

    with short_messages():
        serve(store, port)


@click.command("try")
@click.argument("model")
@_port_option(FIRST_PAGE_PORT)
@options.device_option
@options.classes_option
@options.store_option
def try_model(
    model: str, port: int | None, device: str | None, classes: str | None, store: str | None
) -> None:
    """Serve a page on which to type a text, and watch MODEL's prediction and heatmap follow.

    MODEL is as for explain. Only this computer can open the page.
    """
    from skxai._cli.serving.trying import serve

    with short_messages():
        serve(load_model(model, Loading(store, device, classes)), model, port)
