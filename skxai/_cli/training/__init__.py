"""The commands that train models, explain them and log the results."""

from skxai._cli.training.commands import demo, run

__all__ = ["demo", "run"]
