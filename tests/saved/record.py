"""Save a small object of each kind, with its results, for later releases to open.

When a stored format changes, run `python -m tests.saved.record NAME` to add a folder. Never
rewrite an existing one.
"""

import json
import sys
from pathlib import Path

import joblib
from sklearn.model_selection import GridSearchCV

from skxai import (
    BaselineExplainer,
    CounterfactualExplainer,
    EIExplainer,
    ExternalExplainer,
    LRPExplainer,
    Report,
    SensitivityExplainer,
    make_report,
)
from skxai.metrics import make_deletion_scorer, make_epi_scorer, make_explanation_scorer
from skxai.tracking import ServedModel
from tests import zoo

TEXTS = ["The cast was not good, but the music was superb.", "zzqx dull", ""]


def results(thing):
    """Return an object's labels and numbers for `TEXTS`."""
    thing = getattr(thing, "best_estimator_", thing)
    if isinstance(thing, ServedModel):
        thing = thing.estimator
    if isinstance(thing, Report):
        return {"labels": [len(thing.to_html())], "numbers": thing.comparison["epi"].tolist()}
    labels, numbers = [], []
    if hasattr(thing, "predict"):
        numbers = getattr(thing, "decision_function", thing.predict)(TEXTS).ravel().tolist()
        thing = LRPExplainer(thing).fit(TEXTS)
    for why in thing.explain(TEXTS) if hasattr(thing, "explain") else thing:
        labels.append([why.target, why.counterfactual, *why.tokens, *(p.text for p in why.phrases)])
        numbers += [why.value, *why.scores.tolist()]
    return {"labels": labels, "numbers": numbers}


def objects():
    svm, cnn = zoo.model("svm"), zoo.model("cnn")
    scoring = {
        "epi": make_epi_scorer(random_state=0),
        "deletion": make_deletion_scorer(max_words=2),
        "area": make_explanation_scorer("deletion_area", random_state=0),
    }
    search = GridSearchCV(
        LRPExplainer(svm), {"bias_factor": [0, 1]}, scoring=scoring, refit="epi", cv=2
    )
    ei = EIExplainer(svm).fit(TEXTS)
    return {
        **{name: zoo.model(name) for name in zoo.BUILT_IN},
        "counterfactual": CounterfactualExplainer(svm).fit(TEXTS),
        "contrastive": EIExplainer(cnn, contrastive=True, granularity="sentence").fit(TEXTS),
        "external": ExternalExplainer(svm, zoo.word_lengths).fit(TEXTS),
        "report": make_report({"ei": ei}, zoo.X[:4], zoo.LABELS[:4]),
        "ei": ei,
        "lrp": LRPExplainer(cnn).fit(TEXTS),
        "sensitivity": SensitivityExplainer(zoo.model("torch-cnn")).fit(TEXTS),
        "baseline": BaselineExplainer(zoo.model("function")).fit(TEXTS),
        "explanations": ei.explain(TEXTS),
        "search": search.fit(zoo.X, zoo.LABELS),
        "served": ServedModel(ei),
    }


if __name__ == "__main__":
    (folder := Path(__file__).with_name(sys.argv[1])).mkdir()
    expected = {}
    for name, thing in objects().items():
        joblib.dump(thing, folder / f"{name}.joblib", compress=3)
        expected[name] = results(thing)
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
