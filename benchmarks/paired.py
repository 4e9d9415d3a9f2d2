"""skxai's methods beside LIME, SHAP and integrated gradients, with paired intervals.

The peers take hours, so their figures are kept in .cache/ beside the models.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import joblib
import numpy as np
from scipy.stats import bootstrap

import skxai
from benchmarks import rivals, subjects, transformer_rivals
from skxai.metrics import average_precision
from skxai.metrics._explained import Explained
from skxai.metrics._faithfulness import FAITHFULNESS, faithfulness

_LIME_SAMPLES = 16  # at least as many as fit into the time of AutoExplainer on DistilBERT

PEERS = {
    "LIME": rivals.lime,
    "SHAP": rivals.shap,
    "integrated gradients": rivals.integrated_gradients,
}


def transformer_peers(baseline):
    """Take the baseline of integrated gradients that did better on training texts."""
    gradients = partial(transformer_rivals.integrated_gradients, baseline=baseline)
    return {"SHAP": transformer_rivals.shap, "integrated gradients": gradients}


class Case(NamedTuple):
    """A model, its test documents, and whom to compare."""

    model: Callable
    documents: Callable
    peers: dict
    rationales: Callable | None = None


def _first(n, load, *arguments):
    return lambda: list(load(*arguments)[0][:n])


_QUICK_LIME = {
    f"LIME, {_LIME_SAMPLES} evaluations": partial(transformer_rivals.lime, n_samples=_LIME_SAMPLES)
}
CASES = {
    "posts": Case(subjects.cnn2, _first(200, subjects.posts, "test"), PEERS),
    "sst": Case(subjects.sentiment_lstm, _first(200, subjects.sentences, "test"), PEERS),
    "films": Case(subjects.film_cnn, _first(200, subjects.films, "test"), PEERS),
    "imdb": Case(
        subjects.review_model,
        _first(200, subjects.labelled_reviews, "test"),
        {name: PEERS[name] for name in ("LIME", "SHAP")},
    ),
    "distilbert": Case(
        subjects.distilbert,
        _first(100, subjects.sentences, "test"),
        {**_QUICK_LIME, **transformer_peers("mask")},
    ),
    "intents": Case(
        subjects.intent_model, _first(100, subjects.intents, "test"), transformer_peers("pad")
    ),
    "nli": Case(
        subjects.nli_model,
        _first(40, subjects.inferences),
        transformer_peers("mask"),
        lambda: subjects.inferences()[1][:40],
    ),
    "prompt": Case(subjects.prompted, _first(50, subjects.sentences, "test"), {}),
}


def judge(case, explainer):
    """Return each figure of each document, with shape (n_figures, n_documents)."""
    X = case.documents()
    explanations = explainer.fit(X).explain(X)
    if case.rationales:
        return average_precision(explanations, case.rationales(), average=False)[None]
    return faithfulness(Explained.of(case.model(), explanations, None), FAITHFULNESS)


def judge_peer(key, name):
    case, path = CASES[key], subjects.CACHE / f"{key}, {name}.joblib"
    if not path.exists():
        joblib.dump(judge(case, skxai.ExternalExplainer(case.model(), case.peers[name])), path)
    return joblib.load(path)


def print_table(key):
    """Print each method's means and, in brackets, how far AutoExplainer is ahead of it."""
    case = CASES[key]
    headings = ["Average precision"] if case.rationales else ["Compr.", "Suff.", "Area"]
    signs = np.array([-1 if heading == "Suff." else 1 for heading in headings])
    print("| Method |", " | ".join(headings), "|\n" + "|---" * (len(headings) + 1) + "|")
    auto = judge(case, skxai.AutoExplainer(case.model()))
    print("| `AutoExplainer` |", " | ".join(map(_number, auto.mean(axis=1))), "|", flush=True)
    others = {"LRP": judge(case, skxai.LRPExplainer(case.model()))}
    if key in ("distilbert", "intents", "prompt"):
        others["`check=False`"] = judge(case, skxai.AutoExplainer(case.model(), check=False))
    if key in ("posts", "sst", "films", "imdb"):
        others["EI"] = judge(case, skxai.EIExplainer(case.model()))
    others.update({name: judge_peer(key, name) for name in case.peers})
    for name, values in others.items():
        differences = signs[:, None] * (auto - values)
        cells = [_cell(*pair) for pair in zip(values, differences, strict=True)]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)
    for name in case.peers if key in ("distilbert", "intents", "nli") else []:
        advantage = others["LRP"][-1] - others[name][-1]
        print(
            f"\nIn the last column, LRP's advantage over {name} is {_with_interval(advantage)}.",
            end="",
        )
    print()


def _cell(values, differences):
    return f"{_number(values.mean())} ({_with_interval(differences)})"


def _with_interval(differences):
    low, high = bootstrap([differences], np.mean, method="percentile", rng=0).confidence_interval
    return f"{_number(differences.mean(), '+')} ±{_number((high - low) / 2)}"


def _number(value, sign=""):
    return f"{value:{sign}.3f}".replace("0.", ".")
