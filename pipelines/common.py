"""The options and the logging that the scripts share."""

import argparse
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import mlflow
import pandas as pd
from matplotlib.figure import Figure
from sklearn.pipeline import Pipeline

from pipelines import data
from skxai import tracking

Headlines = dict[int, dict[str, float]]  # the main figures of each seed


def start(
    argv: Sequence[str] | None, *, name: str, source: str, needs_source: bool = True
) -> argparse.Namespace:
    """Read the command line, and open the store at an experiment called `name`."""
    parser = argparse.ArgumentParser(description=f"Reproduce the experiments on {name}.")
    parser.add_argument("data", nargs="?", type=Path, help=source)
    parser.add_argument("--embeddings", type=Path, help="a word2vec, GloVe or fastText file")
    parser.add_argument(
        "--seeds",
        type=int,
        nargs="+",
        default=[0],
        help="the first runs everything, and the others repeat the headline figures (default: 0)",
    )
    parser.add_argument("--store", help="the folder of the MLflow store (default: mlruns)")
    parser.add_argument("--quick", action="store_true", help="tiny models on generated reviews")
    options = parser.parse_args(argv)

    paths = [path for path in (options.data, options.embeddings) if path is not None]
    if options.quick:
        if paths:
            parser.error("--quick generates its data and vectors. Leave out the files, or --quick.")
        options.embeddings = data.generated_vectors()
    elif options.embeddings is None or (needs_source and options.data is None):
        parser.error(f"give {'the data and ' * needs_source}--embeddings FILE, or try --quick.")
    if missing := [path for path in paths if not path.exists()]:
        parser.error(f"{missing[0]} does not exist.")
    tracking.use_store(options.store, experiment="generated reviews" if options.quick else name)
    return options


@contextmanager
def run(name: str) -> Iterator[None]:
    """Run a block as an MLflow run, inside the active one if there is one, and time it."""
    began = time.perf_counter()
    with mlflow.start_run(run_name=name, nested=True):
        yield
        mlflow.log_metric("seconds", seconds := time.perf_counter() - began)
    print(f"{name}: done in {seconds:,.0f} s", flush=True)


def train(model: Pipeline, part: data.Part) -> Pipeline:
    """Fit a model, and log it with its settings."""
    tracking.log_params(model)
    tracking.log_model(model.fit(*part))
    return model


def log_table(name: str, rows: Any, *, show: bool = True) -> None:
    """Log a table, which the MLflow UI shows under Artifacts, and print it."""
    table = pd.DataFrame(rows)
    mlflow.log_table(table, f"{name}.json")
    if show:
        text = table.to_string(index=False, na_rep="", float_format="{:.4f}".format)
        print(f"\n{name}\n{text}\n", flush=True)


def log_seeds(figures: Headlines) -> None:
    """Log each seed's headline figures, and their means as metrics."""
    table = pd.DataFrame.from_dict(figures, orient="index").rename(str)
    mlflow.log_metrics(table.mean().to_dict())
    table.loc["mean"] = table.mean()
    log_table("headline", table.reset_index(names="seed"))


@contextmanager
def panels(name: str, n_rows: int, n_columns: int, size: tuple[float, float], **share: Any) -> Any:
    """Yield a grid of axes of `size` inches each, and then log the figure."""
    figure = Figure(figsize=(n_columns * size[0], n_rows * size[1]), layout="constrained")
    yield figure.subplots(n_rows, n_columns, squeeze=False, **share)
    mlflow.log_figure(figure, f"{name}.png", save_kwargs={"dpi": 100})
