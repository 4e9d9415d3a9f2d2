"""The metrics of faithfulness, agreement and sanity, on models whose reasons are known."""

import math
import pickle
import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.model_selection import GridSearchCV

from skxai import (
    BaselineExplainer,
    EIExplainer,
    Explanation,
    ExternalExplainer,
    FunctionTextModel,
    LRPExplainer,
    SensitivityExplainer,
    metrics,
)
from tests import zoo

WEIGHTS = {"fine": 0.5, "good": 1.0, "great": 1.5, "poor": -0.7, "the": 0.0, "film": 0.0}
_RANDOM = np.random.default_rng(0)
X = [
    " ".join(
        [*_RANDOM.choice(["the", "film", "poor"], 9, p=[0.45, 0.45, 0.1]), "great good fine"]
        + ["the"] * n
    )
    for n in range(40)
]
RATIONALES = [[re.search("great good fine", text).span()] for text in X]


def total(texts):
    return np.array([sum(WEIGHTS[word] for word in text.split()) for text in texts], float)


MODELS = {
    "classifier": FunctionTextModel(lambda texts: expit(total(texts)), classes=["neg", "pos"]),
    "regressor": FunctionTextModel(total),
}


@cache
def rankings(name):
    model, target = MODELS[name], "pos" if name == "classifier" else None
    true = ExternalExplainer(model, lambda *_: WEIGHTS).fit(X).explain(X, target=target)
    random = BaselineExplainer(model, weights="random", random_state=0).fit(X)
    return true, random.explain(X, target=target), [replace(w, scores=-w.scores) for w in true]


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("metric", "sign"),
    [(metrics.comprehensiveness, 1), (metrics.sufficiency, -1), (metrics.deletion_area, 1)],
)
def test_faithfulness_ranks_true_above_random_above_reversed(name, metric, sign):
    true, random, backwards = (sign * metric(MODELS[name], each) for each in rankings(name))
    assert true > random + 0.05
    assert random > backwards


@pytest.mark.parametrize(
    "metric", [metrics.average_precision, metrics.token_f1, metrics.span_overlap]
)
def test_agreement_ranks_true_above_random_above_reversed(metric):
    true, random, backwards = (metric(each, RATIONALES) for each in rankings("classifier"))
    assert 1 == true > 0.5 > random > backwards


@pytest.mark.parametrize("name", ["cnn", "lstm", "bigrams"])
def test_faithfulness_equals_rewriting_the_text_and_predicting_again(name):
    model, texts = zoo.model(name), [*zoo.X[:3], "good"]
    explanations = LRPExplainer(model).fit(texts).explain(texts)
    expected = []
    for why in explanations:
        n, ranking = len(why.scores), np.argsort(-why.scores, kind="stable").tolist()

        def without(gone, why=why):  # the words that stay keep their order
            mask = "" if name == "bigrams" else "zzqx"
            text = " ".join(mask if i in gone else t for i, t in enumerate(why.tokens))
            return model.predict_proba([text])[0, model.classes_.tolist().index(why.target)]

        tops = [math.ceil(n * percent / 100) for percent in (1, 5, 10, 20, 50)]
        tenths = [math.ceil(n * step / 10) for step in range(11)]
        gaps = [without(ranking[::-1][:k]) - without(ranking[:k]) for k in tenths]
        expected.append(
            [
                without([]) - np.mean([without(ranking[:k]) for k in tops]),
                without([]) - np.mean([without(ranking[k:]) for k in tops]),
                np.trapezoid(gaps, dx=0.1),
            ]
        )
    functions = metrics.comprehensiveness, metrics.sufficiency, metrics.deletion_area
    found = np.array([f(model, explanations, average=False) for f in functions]).T
    assert found == pytest.approx(np.array(expected), abs=1e-6)


def letters(scores):
    offsets = [[2 * i, 2 * i + 1] for i in range(len(scores))]
    fields = {"target": 1, "prediction": 1, "value": 0, "method": "", "unit": ""}
    return Explanation(text="x " * len(scores), offsets=offsets, scores=scores, **fields)


@given(st.permutations(range(9)), st.sets(st.integers(0, 8), min_size=1), st.integers(1, 12))
def test_agreement_equals_its_definitions(ranking, marked, n_words):
    why = letters(-np.argsort(ranking))
    rationales, top = [[(2 * i, 2 * i + 2) for i in marked]], set(ranking[:n_words])

    def stretches(words):
        line = "".join("x" if i in words else " " for i in range(9))
        return [set(range(*match.span())) for match in re.finditer("x+", line)]

    def f1(precision, recall):
        return 2 * precision * recall / (precision + recall or 1)

    def matched(these, those):
        return np.mean([any(len(a & b) / len(a | b) >= 0.5 for b in those) for a in these])

    precisions = [
        len(marked & {*ranking[:k]}) / k for k in range(1, 10) if ranking[k - 1] in marked
    ]
    hits, ours, theirs = len(top & marked), stretches(top), stretches(marked)
    assert [
        metrics.average_precision([why], rationales),
        metrics.token_f1([why], rationales, n_words=n_words),
        metrics.span_overlap([why], rationales, n_words=n_words),
    ] == pytest.approx(
        [
            np.mean(precisions),
            f1(hits / len(top), hits / len(marked)),
            f1(matched(ours, theirs), matched(theirs, ours)),
        ]
    )


def test_documents_without_rationales_are_not_judged():
    explanations, rationales = [letters([2, 1])] * 4, [None, [], np.nan, np.array([[2, 3]])]
    values = metrics.average_precision(explanations, rationales, average=False)
    assert np.isnan(values).tolist() == [True, True, True, False]
    assert metrics.average_precision(explanations, rationales) == 0.5


@pytest.mark.parametrize(
    ("rationales", "message"),
    [
        ([[(0, 1)]] * 2, "each of the 1 documents"),
        ([(0, 1)], "Row 0 of rationales"),
        ([[(3, 99)]], r"\(3, 99\) is no .* text of 4 characters"),
        (["[[0, 1]]"], "Row 0 of rationales"),
        ([[]], "none can be judged"),
    ],
)
def test_bad_rationales_are_refused(rationales, message):
    with pytest.raises(ValueError, match=message):
        metrics.token_f1([letters([2, 1])], rationales)


@pytest.mark.parametrize("name", ["svm", "cnn", "lstm-regressor", "torch-cnn", "bayes", "bert"])
def test_sanity_ranks_the_models_reasons_above_scores_that_ignore_it(name):
    model, texts = zoo.model(name), zoo.X[:6]
    model.predict(texts)  # skorch's first prediction takes its criterion out of training mode
    before = zoo.weights(model)
    ei = EIExplainer(model, max_phrase_length=1).fit(texts)
    stored = {why.text: why.scores for why in ei.explain(texts)}
    ignoring = [
        BaselineExplainer(model, weights="random", random_state=0),
        ExternalExplainer(model, lambda model, text, target: -stored[text]),
    ]
    assert metrics.sanity_check(ei, texts, random_state=0) > 0.5
    assert [metrics.sanity_check(e.fit(texts), texts) for e in ignoring] == [0, 0]
    assert zoo.weights(model) == before


def test_sanity_is_seeded_and_refuses_a_model_without_weights():
    sensitivity = SensitivityExplainer(zoo.model("cnn")).fit(zoo.X)
    first, again, other = (
        metrics.sanity_check(sensitivity, zoo.X[:5], random_state=s) for s in (0, 0, 1)
    )
    assert first == again != other
    with pytest.raises(ValueError, match="no weights"):
        metrics.sanity_check(EIExplainer(zoo.model("forest")).fit(X), X[:1])


def test_a_search_by_several_metrics_equals_the_functions():
    model, texts, y, spans = zoo.model("svm"), zoo.X[:40], zoo.LABELS[:40], zoo.RATIONALES[:40]
    names = """comprehensiveness neg_sufficiency deletion_area average_precision token_f1
    span_overlap sanity epi""".split()
    settings = {"rationales": dict(zip(texts, spans, strict=True)), "random_state": 0}
    scorer = pickle.loads(pickle.dumps(metrics.make_explanation_scorer(names, **settings)))
    search = GridSearchCV(
        EIExplainer(model),
        {"granularity": ["sentence", "word"]},
        scoring=scorer,
        refit="token_f1",
        cv=[(np.arange(20), np.arange(20, 40))],
        error_score="raise",
    ).fit(texts, y)
    assert search.best_params_ == {"granularity": "word"}

    best, texts, y, spans = search.best_estimator_, texts[20:], y[20:], spans[20:]
    explanations = best.explain(texts)
    expected = [
        metrics.comprehensiveness(model, explanations),
        -metrics.sufficiency(model, explanations),
        metrics.deletion_area(model, explanations),
        *(getattr(metrics, name)(explanations, spans) for name in names[3:6]),
        metrics.sanity_check(best, texts, random_state=0),
        metrics.explanatory_power_index(best.transform(texts), y, random_state=0).score,
    ]
    assert [search.cv_results_[f"mean_test_{name}"][1] for name in names] == pytest.approx(expected)
    alone = [metrics.make_explanation_scorer(name, **settings)(best, texts, y) for name in names]
    assert alone == pytest.approx(expected)


def test_a_scorer_names_what_it_needs():
    with pytest.raises(ValueError, match=r"'neg_sufficiency'.*got 'sufficiency'"):
        metrics.make_explanation_scorer("sufficiency")
    with pytest.raises(TypeError, match=r"dict\(zip"):
        metrics.make_explanation_scorer("token_f1", rationales=RATIONALES)
    with pytest.raises(TypeError, match="An explainer is needed"):
        metrics.make_explanation_scorer("sanity")(zoo.model("svm"), X)
