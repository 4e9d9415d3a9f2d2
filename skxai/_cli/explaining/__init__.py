"""The command that explains new texts with a saved model."""

from skxai._cli.explaining.command import explain

__all__ = ["explain"]
