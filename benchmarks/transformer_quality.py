"""LRP through attention beside SHAP and integrated gradients, with paired intervals."""

import time
from functools import partial

import numpy as np
from scipy.stats import bootstrap

from benchmarks import subjects, transformer_rivals
from pipelines import data
from skxai import EIExplainer, ExternalExplainer, LRPExplainer
from skxai.metrics import average_precision, deletion_area

N_DOCUMENTS = 100
METHODS = {
    "LRP": LRPExplainer,
    "LRP, contrastive": partial(LRPExplainer, contrastive=True),
    'LRP, `attention="cp"`': partial(LRPExplainer, attention="cp"),
    "EI of single words": partial(EIExplainer, max_phrase_length=1),
}


def with_rivals(*baselines):
    """Add SHAP, and integrated gradients from each of these tokens."""
    functions = {
        f"integrated gradients from `{baseline}`": partial(
            transformer_rivals.integrated_gradients, baseline=baseline
        )
        for baseline in baselines
    }
    functions["SHAP"] = transformer_rivals.shap
    rivals = {name: partial(ExternalExplainer, function=f) for name, f in functions.items()}
    return {**METHODS, **rivals}


def print_table(model, X, heading, score, methods=METHODS):
    """Print each method's mean score, and its lead over the first with a 95% interval."""
    print(f"| Method | {heading} | Beside LRP | ms |\n|---|---|---|---|")
    first = None
    for name, make in methods.items():
        explainer = make(model).fit(X)
        explainer.explain(X[:1])  # imports and compilation are not part of the time
        start = time.perf_counter()
        explanations = explainer.explain(X)
        milliseconds = float(f"{1000 * (time.perf_counter() - start) / len(X):.2g}")
        values, lead = score(explanations), ""
        if first is not None:
            low, high = bootstrap([values - first], np.mean, rng=0).confidence_interval
            lead = f"{np.mean(values - first):+.3f} ±{(high - low) / 2:.3f}"
        first = values if first is None else first
        cells = f"{values.mean():.3f} | {lead}".replace("0.", ".")
        print(f"| {name} | {cells} | {milliseconds:,g} |", flush=True)


def print_areas(model, X, methods=METHODS):
    area = partial(deletion_area, model, average=False)
    print_table(model, list(X[:N_DOCUMENTS]), "Deletion area", area, methods)


def sentences(split):
    X = data.polar(subjects.trees(split)).X
    return [X[row] for row in np.random.default_rng(0).permutation(len(X))]


def distilbert():
    print_areas(subjects.distilbert(), sentences("test"), with_rivals("pad", "mask"))


def minilm():
    print_areas(subjects.intent_model(), subjects.intents("test")[0], with_rivals("pad", "mask"))


def prompted():
    print_areas(subjects.prompted(), sentences("test")[:40])


def nli():
    pairs, rationales = (rows[:50] for rows in subjects.inferences())
    agreement = partial(average_precision, rationales=rationales, average=False)
    print_table(subjects.nli_model(), pairs, "Average precision", agreement, with_rivals("mask"))
