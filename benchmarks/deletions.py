"""Whether `explain` holds on transformers: beside SHAP, and when a reader deletes words.

    python -m benchmarks.deletions [distilbert|intents|prompt] [quality|long_texts|times]

SHAP takes an hour for these texts, so its scores are kept in shap_scores.json. A model that is
missing there is run again.
"""

import json
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import skxai
from benchmarks import paired, subjects, transformer_rivals
from benchmarks.intervals import lead, ratio
from skxai._adapters import adapt
from skxai._tasks import Target
from skxai.metrics._explained import Explained, ranking_of
from skxai.metrics._faithfulness import FAITHFULNESS, faithfulness

_KEPT = Path(__file__).with_name("shap_scores.json")
# How far one deletion must move the log-odds for its sign to count, and how many texts are timed.
CASES = {"distilbert": (1, 8), "intents": (1, 30), "prompt": (0.3, 3)}


def shap_scores(key):
    kept = json.loads(_KEPT.read_text())
    if key not in kept:
        model, X = paired.CASES[key].model(), paired.CASES[key].documents()
        found = skxai.ExternalExplainer(model, transformer_rivals.shap).fit(X).explain(X)
        kept[key] = [why.scores.tolist() for why in found]
        _KEPT.write_text(json.dumps(kept) + "\n")
    return kept[key]


class Reader:
    """Deletes words from one text, and asks the model again."""

    def __init__(self, adapter, why):
        self.adapter, self.column = adapter, adapter.task.labels.index(why.target)
        [self.document] = adapter.read(adapter.validate([why.text]))

    def outputs(self, deleted, response):
        documents = [self.document.without(np.array(words, int)) for words in deleted]
        return self.adapter.predict_after_deleting(documents, response)

    def single_deletions(self):
        """Return each word's effect on the log-odds, and whether it changes the answer."""
        words = [[word] for word in range(self.document.n_words)]
        outputs, decisions = self.outputs([[], *words], "score")
        log_odds = Target(self.column, None, outputs[0]).log_odds_of(outputs)
        return log_odds[0] - log_odds[1:], decisions[1:] != decisions[0]

    def area(self, scores):
        ranking = ranking_of(scores)
        counts = np.ceil((np.arange(1, 10) / 10 * len(scores)).round(9)).astype(int)
        cuts = [ranking[-count:] for count in counts] + [ranking[:count] for count in counts]
        probabilities = self.outputs(cuts, "probability").outputs[:, self.column]
        return (probabilities[:9].sum() - probabilities[9:].sum()) / 10


def _agreement(scores, effects, is_counted):
    agrees = (np.sign(scores) == np.sign(effects))[is_counted]
    return f"{agrees.mean():.1%} of {len(agrees)}"


def quality(key):
    model, X = paired.CASES[key].model(), paired.CASES[key].documents()
    ours = skxai.explain(model, X)
    shap = [replace(why, scores=s) for why, s in zip(ours, shap_scores(key), strict=True)]
    adapter = adapt(model, X)[0]
    readers = [Reader(adapter, why) for why in ours]
    effects, flips = zip(*(reader.single_deletions() for reader in readers), strict=True)
    shown = [sum(one.prediction != why.prediction for one in why.deletions) for why in ours]
    is_short = np.array([len(text.split()) <= 40 for text in X])
    n_flips = np.array([flags.sum() for flags in flips])[is_short].sum()
    print(f"{key}: {np.array(shown)[is_short].sum()} of {n_flips} flips of short texts are shown")
    effects, figures = np.concatenate(effects), {}
    for name, explanations in {"explain": ours, "SHAP": shap}.items():
        scores = [why.scores for why in explanations]
        real = [reader.area(own) for reader, own in zip(readers, scores, strict=True)]
        released = faithfulness(Explained.of(model, explanations, None), FAITHFULNESS)
        figures[name] = np.vstack([released, real])
        signs = _agreement(np.concatenate(scores), effects, np.abs(effects) > CASES[key][0])
        means = zip([*FAITHFULNESS, "real deletions"], figures[name].mean(axis=1), strict=True)
        print(f"  {name}:", *(f"{metric} {mean:.3f}," for metric, mean in means), "signs", signs)
    print("  explain - SHAP:", *map(partial(lead, n_decimals=3), *figures.values()), flush=True)


def long_texts(key):
    """Judge the signs of the words that `explain` did not delete."""
    model = paired.CASES[key].model()
    if key == "intents":
        X = [text for text in subjects.intents("test")[0] if len(text.split()) > 40][:30]
    else:
        X = subjects.passages("test", 70)[: 20 if key == "distilbert" else 8]
    adapter, explanations = adapt(model, X)[0], skxai.explain(model, X)
    effects = np.concatenate([Reader(adapter, why).single_deletions()[0] for why in explanations])
    is_deleted = np.concatenate(
        [np.isin(range(len(why.scores)), [d.start for d in why.deletions]) for why in explanations]
    )
    scores = np.concatenate([why.scores for why in explanations])
    counts = np.abs(effects) > CASES[key][0]
    for name, words in {"deleted": is_deleted, "not deleted": ~is_deleted}.items():
        print(f"{key}, {len(X)} long texts, {name}:", _agreement(scores, effects, counts & words))


def times(key):
    model, X = paired.CASES[key].model(), paired.CASES[key].documents()[: CASES[key][1]]
    both = skxai.AutoExplainer(model), skxai.ExternalExplainer(model, transformer_rivals.shap)
    for explainer in both:
        explainer.fit(X).explain(["not so good"])  # leaves imports out of the time
    rows = []
    for text in X:  # in turns, so that both meet the same state of the machine
        marks = [time.perf_counter()]
        for explainer in both:
            explainer.explain([text])
            marks.append(time.perf_counter())
        rows.append(np.diff(marks))
    ours, theirs = np.transpose(rows)
    print(f"{key}: {ours.mean():.2f} s beside {theirs.mean():.2f} s,", ratio(ours, theirs))


if __name__ == "__main__":
    for table in (quality, long_texts, times):
        for key in CASES:
            if {*sys.argv[1:]} <= {table.__name__, key}:
                table(key)
