"""The papers' experiments. docs/papers.md has the commands and the results."""

import os

# Read when MLflow is imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
