"""The group of all commands, and the environment that they run in."""

import io
import os
import sys
from typing import Any

import click

from skxai._cli.auditing import check, data, diff, drift, report
from skxai._cli.citing import cite
from skxai._cli.explaining import explain
from skxai._cli.serving import try_model, ui
from skxai._cli.training import demo, run
from skxai._version import __version__


class _Commands(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        # On Windows, click would take a text such as "good *" or "100%OK%" for a pattern.
        return super().main(*args, **kwargs, windows_expand_args=False)


@click.group(
    cls=_Commands,
    commands=[demo, run, explain, cite, report, diff, check, data, drift, ui, try_model],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="skxai")
def main() -> None:
    """Why your text model said what it said, and how far to trust that answer."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a terminal may lack a letter of the user's text
        sys.stdout.reconfigure(errors="replace")
    os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("MLFLOW_LOGGING_LEVEL", "ERROR")
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    os.environ.setdefault("MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT", "true")
