"""The command line."""

from skxai._cli.commands import main

__all__ = ["main"]
