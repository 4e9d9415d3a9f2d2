"""Run the command line as ``python -m skxai``."""

from skxai._cli import main

main(prog_name="skxai")
