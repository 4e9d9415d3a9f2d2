"""The commands that serve a page on this computer."""

from skxai._cli.serving.commands import try_model, ui

__all__ = ["try_model", "ui"]
