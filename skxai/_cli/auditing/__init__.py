"""The commands that audit a saved model or a file."""

from skxai._cli.auditing.commands import check, data, diff, drift, report

__all__ = ["check", "data", "diff", "drift", "report"]
