"""Explaining new texts with a saved model."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import joblib
from rich.console import Console

from skxai import CounterfactualExplainer, EIExplainer, LRPExplainer, SensitivityExplainer
from skxai._adapters import adapt, unwrap
from skxai._cli.export import WRITERS
from skxai._cli.output import say
from skxai._utils import batches, replacing
from skxai.datasets._files import KINDS, kind_of
from skxai.datasets._texts import read_texts
from skxai.display._heatmap import Heatmap
from skxai.display._terminal import draw_heatmap

CLASSES = {
    "ei": EIExplainer,
    "lrp": LRPExplainer,
    "sensitivity": SensitivityExplainer,
    "counterfactual": CounterfactualExplainer,
}
_BATCH_CHARACTERS, _BATCH_DOCUMENTS = 200_000, 200

Texts = Iterator[tuple[str, str]]  # where each stands, and the text


def open_texts(given: str, output: Path | None, reading: dict[str, Any]) -> Texts:
    """Take an argument for a file if there is one, and otherwise for the text itself."""
    if output is not None and output.suffix.lower() not in WRITERS:
        raise ValueError(f"The output's name must end in one of {', '.join(WRITERS)}.")
    path = Path(given)
    if not given or not _exists(path):
        # A sentence may end in a file's name, but a few words that do are a mistyped path.
        if kind_of(path) in KINDS and len(path.name.split()) <= 3:
            raise FileNotFoundError(f"There is no file at {given}.")
        return iter([("", given)])
    if output is not None and output.exists() and output.samefile(path):
        raise ValueError(f"The output would replace the texts in {given}. Choose another name.")
    texts = read_texts(path, **reading)
    return chain([next(texts)], texts)  # a fault in the file's head shows before the model loads


def load_explainer(name: str, store: str | None, method: str | None, threshold: Any) -> Any:
    """Load a model or an explainer. A model gets EI, which serves all, unless `method` is given."""
    saved = unwrap(_load(name, store))
    if not hasattr(saved, "explain"):
        saved = CLASSES[method or "ei"](saved, prefit=True)
    elif method and not isinstance(saved, CLASSES[method]):
        saved = CLASSES[method](getattr(saved, "estimator_", saved.estimator), prefit=True)
    if threshold is not None:
        if not isinstance(saved, CounterfactualExplainer):
            raise ValueError("--threshold goes with --explainer counterfactual.")
        saved.set_params(threshold=threshold)
    try:
        return saved if saved.__sklearn_is_fitted__() else saved.fit([""])
    except TypeError as error:
        raise ValueError(f"{name} cannot explain plain texts: {error}") from error


def explain_texts(explainer: Any, texts: Texts, **classes: str | None) -> Iterator[Heatmap]:
    """Explain a batch at a time; `classes` are the target and what it is set against, as typed."""
    adapter = adapt(explainer.estimator_)
    labels = {str(label): label for label in map(adapter.label, range(adapter.n_outputs))}
    folded = {name.casefold(): label for name, label in labels.items()}
    asked = {
        role: labels.get(name, folded.get(name.strip().casefold(), name))
        for role, name in classes.items()
        if name is not None
    }
    least = _BATCH_CHARACTERS // _BATCH_DOCUMENTS
    for batch in batches(texts, lambda pair: max(len(pair[1]), least), _BATCH_CHARACTERS):
        sources, X = zip(*batch, strict=True)
        try:
            explanations = explainer.explain(X, **asked)
        except (TypeError, ValueError) as error:
            row = re.match(r"Row (\d+) of X", message := str(error))
            place = (sources[int(row[1])] or "The text") if row else ""
            raise ValueError(place + message[row.end() if row else 0 :]) from error
        yield from map(Heatmap, explanations, sources)


def show(heatmaps: Iterator[Heatmap]) -> None:
    """Print the heatmaps."""
    console = Console(soft_wrap=True)
    for index, heatmap in enumerate(heatmaps):
        console.line(index > 0)
        draw_heatmap(heatmap, console)


def save(heatmaps: Iterator[Heatmap], output: Path) -> None:
    """Write the heatmaps, or their numbers, in the format that the file's name says."""
    n_done = 0

    def counted() -> Iterator[Heatmap]:
        nonlocal n_done
        for n_done, heatmap in enumerate(heatmaps, start=1):
            status.update(f"{n_done:,} texts explained")
            yield heatmap

    with replacing(output) as draft, Console(stderr=True).status("Explaining") as status:
        WRITERS[output.suffix.lower()](counted(), draft)
    say(f"Wrote the explanations of {n_done:,} text(s) to {output}.")


def _load(name: str, store: str | None) -> Any:
    if not Path(name).is_file():
        from skxai.tracking._models import find_model

        return find_model(name, store)
    try:
        return joblib.load(name)
    except Exception as error:  # unpickling can raise anything
        raise ValueError(
            f"{name} is no model that joblib can load here ({type(error).__name__}: {error}). The "
            "model comes first, and then the text or the file."
        ) from error


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # a text is often longer than a file's name may be
        return False
