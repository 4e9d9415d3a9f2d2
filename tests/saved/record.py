"""Save a small object of each kind, with its results, for later releases to open.

`python -m tests.saved.record` adds the folder of the current format. Once that format is released,
its checksums are written beside it, and it is never recorded again.
"""

import copy
import json
from dataclasses import replace
from pathlib import Path

import joblib
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from skxai import (
    AutoExplainer,
    BaselineExplainer,
    Citation,
    CitedAnswer,
    Claim,
    CounterfactualExplainer,
    EIExplainer,
    ExternalExplainer,
    IntegratedGradientsExplainer,
    LRPExplainer,
    Report,
    SensitivityExplainer,
    ShapleyExplainer,
    cite,
    make_report,
)
from skxai._saved import FORMAT_VERSION
from skxai.audit import (
    DataInspection,
    ModelCheck,
    ModelComparison,
    TermRemover,
    check_model,
    compare_models,
    inspect_data,
)
from skxai.metrics import make_deletion_scorer, make_epi_scorer, make_explanation_scorer
from skxai.models import make_lstm
from skxai.tracking import ServedModel
from tests import zoo
from tests.own_explainers import WindowExplainer
from tests.spans import models as span_models

TEXTS = ["The cast was not good, but the music was superb.", "zzqx dull", ""]
PAIRS = list(zip(TEXTS, reversed(TEXTS), strict=True))
SEVERAL = "tags", "pairs", "columns"


def results(thing):
    """Return an object's labels and numbers for `TEXTS`."""
    thing = getattr(thing, "best_estimator_", thing)
    if isinstance(thing, ServedModel):
        thing = thing.estimator
    if isinstance(thing, ModelComparison):
        labels = [thing.summary, len(thing.to_html()), *thing.terms["text"]]
        return {"labels": labels, "numbers": thing.terms["growth"].tolist()}
    if isinstance(thing, ModelCheck):
        labels = [thing.passed, thing.summary, len(thing.to_html()), *thing.tests["status"]]
        return {"labels": labels, "numbers": thing.quality["value"].tolist()}
    if isinstance(thing, DataInspection):
        labels = [thing.summary, len(thing.to_html()), *thing.overlap["test_text"]]
        return {"labels": labels, "numbers": thing.labels["score"].tolist()}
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


def results_of_several(thing):
    """Return the same for a multi-label model's explainer, one of pairs, or their explanations."""
    if hasattr(thing, "explain"):
        columns = "columns" if hasattr(thing.estimator, "feature_names_in_") else ""
        thing = thing.explain(zoo.inputs(columns, PAIRS) if thing._fitted_names else TEXTS)
    found = results(thing)
    shapes = [[why.prediction, why.segments] for why in thing]
    return json.loads(json.dumps({**found, "labels": [found["labels"], shapes]}))


def results_of_spans(thing):
    """Return the same for a cited answer, or for what explains a model of spans."""
    if isinstance(thing, CitedAnswer):
        return {
            "labels": [repr(thing.claims), thing.answer],
            "numbers": [claim.effect for claim in thing.claims],
        }
    if hasattr(thing, "explain"):
        thing = thing.explain(PAIRS if thing._fitted_names else TEXTS)
    labels = [[repr(why.target), repr(why.prediction), *why.tokens] for why in thing]
    return {"labels": labels, "numbers": results(thing)["numbers"]}


def results_of(name, thing):
    if name.startswith("spans"):
        return results_of_spans(thing)
    return results_of_several(thing) if name.startswith(SEVERAL) else results(thing)


def precise(name, family=zoo):
    """Return a transformer in float64, whose results do not depend on the processor."""
    model = copy.deepcopy(family.model(name))
    model._loaded[0].double()
    return model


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
    tagging = "tags-svm", "tags-cnn", "tags-lstm", "tags-torch"
    pairing = "pairs-cnn", "pairs-function", "columns-linear"
    return {
        **{name: zoo.model(name) for name in zoo.BUILT_IN},
        "counterfactual": CounterfactualExplainer(svm).fit(TEXTS),
        "contrastive": EIExplainer(cnn, contrastive=True, granularity="sentence").fit(TEXTS),
        "external": ExternalExplainer(svm, zoo.word_lengths).fit(TEXTS),
        "report": make_report({"ei": ei}, zoo.X[:4], zoo.LABELS[:4]),
        "ei": ei,
        "comparison": compare_models(svm, zoo.model("union"), zoo.X[:9], zoo.LABELS[:9]),
        "check": check_model(svm, zoo.X[:20], zoo.LABELS[:20], edits="case"),
        "inspection": inspect_data(zoo.X[:20], zoo.LABELS[:20], X_test=zoo.X[19:21]),
        "remover": make_pipeline(TermRemover(["not good", "<links>"]), svm),
        "lstm-max": make_lstm(hidden_size=4, pooling="max", **zoo.NET).fit(zoo.X, zoo.LABELS),
        "lrp": LRPExplainer(cnn).fit(TEXTS),
        "sensitivity": SensitivityExplainer(zoo.model("torch-cnn")).fit(TEXTS),
        "baseline": BaselineExplainer(zoo.model("function")).fit(TEXTS),
        "explanations": ei.explain(TEXTS),
        "search": search.fit(zoo.X, zoo.LABELS),
        "auto": AutoExplainer(zoo.model("lstm")).fit(TEXTS),
        "checked": AutoExplainer(svm).fit(TEXTS).explain(TEXTS),
        "refined": AutoExplainer(precise("bert")).fit(TEXTS),
        "shapley": ShapleyExplainer(svm, budget=50, random_state=0).fit(TEXTS),
        "sampled": ShapleyExplainer(svm, budget=50, random_state=0).fit(TEXTS).explain(TEXTS),
        "gradients": IntegratedGradientsExplainer(zoo.model("lstm"), n_steps=4).fit(TEXTS),
        "masks": LRPExplainer(cnn, n_masks=6, random_state=0).fit(TEXTS),
        "served": ServedModel(ei),
        "bert": EIExplainer(precise("bert"), search="guided", budget=9).fit(TEXTS),
        "pairs-bert": EIExplainer(precise("pairs-bert")).fit(PAIRS),
        "prompt": LRPExplainer(precise("prompt"), attention="cp").fit(TEXTS),
        "zero-shot": LRPExplainer(precise("bert-zero-shot")).fit(TEXTS),
        "own-head": LRPExplainer(precise("bert-own-head")).fit(TEXTS),
        "sentence": LRPExplainer(zoo.model("sentence")).fit(TEXTS),
        **{name: LRPExplainer(zoo.model(name)).fit(TEXTS) for name in tagging},
        "tags-function": CounterfactualExplainer(zoo.model("tags-function")).fit(TEXTS),
        **{name: EIExplainer(zoo.model(name)).fit(zoo.inputs(name, PAIRS)) for name in pairing},
        "pairs-own": WindowExplainer(zoo.model("pairs-svm")).fit(PAIRS),
        "pairs-explanations": EIExplainer(zoo.model("pairs-svm")).fit(PAIRS).explain(PAIRS),
        **objects_of_spans(),
    }


def objects_of_spans():
    tagger, reader, writer = (precise(name, span_models) for name in ("tagger", "reader", "llama"))
    entities = EIExplainer(tagger, max_phrase_length=2).fit(TEXTS)
    citation = Citation("a", 0, 9, TEXTS[1], 3.5, 0)
    cited = cite(writer, "Why?", {"a": TEXTS[1]}, answer="So.")
    return {
        "spans-tagger": entities,
        "spans-explanations": entities.explain(TEXTS),
        "spans-reader": LRPExplainer(reader).fit(PAIRS),
        "spans-writer": AutoExplainer(writer).fit(TEXTS),
        "spans-cited": replace(cited, claims=(Claim("So.", 0, 3, True, (citation,), 4.0),)),
    }


if __name__ == "__main__":
    folder = Path(__file__).with_name(str(FORMAT_VERSION))
    folder.mkdir()
    expected = {}
    for name, thing in objects().items():
        joblib.dump(thing, folder / f"{name}.joblib", compress=3)
        expected[name] = results_of(name, thing)
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")
