"""What every explainer promises on taggers, extractive readers and generative models."""

import json
import pickle
from functools import cache
from types import SimpleNamespace

import mlflow
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import skxai
from skxai import EIExplainer, LRPExplainer, Span, audit, metrics, tracking
from skxai.display import plot_heatmap, print_heatmap
from tests import zoo
from tests.cases import covering, slow_except
from tests.own_explainers import WindowExplainer
from tests.spans import models
from tests.test_contract import AWKWARD, EMPTY, EXPLAINERS, TEXTS, assert_alike, dense

EXPLAINERS = {
    **EXPLAINERS,
    "counterfactual": lambda model: skxai.CounterfactualExplainer(model, max_words=3),
    "own": WindowExplainer,
    "external": lambda model: skxai.ExternalExplainer(model, zoo.word_lengths),
}
NAMES = "tagger", "reader", "llama", "t5"
REFUSED = [(method, "t5") for method in ("lrp", "lrp-masks", "gradients", "sensitivity")]
REFUSED += [("counterfactual", "llama"), ("counterfactual", "t5")]
SERVED = [(m, name) for name in NAMES for m in EXPLAINERS if (m, name) not in REFUSED]


def documents(name, texts):
    return [("was it good", text) for text in texts] if name == "reader" else list(texts)


@cache
def fitted(method, name):
    return EXPLAINERS[method](models.model(name)).fit(documents(name, zoo.X[:5]))


@pytest.fixture(params=slow_except(SERVED, covering(SERVED)), ids="/".join)
def case(request):
    method, name = request.param
    return SimpleNamespace(
        method=method,
        name=name,
        model=models.model(name),
        explainer=fitted(method, name),
        X=lambda texts: documents(name, texts),
        explain=lambda texts, **named: fitted(method, name).explain(
            documents(name, texts), **named
        ),
    )


def test_explanations_are_of_the_models_own_prediction(case):
    for why, prediction in zip(case.explain(TEXTS), case.model.predict(case.X(TEXTS)), strict=True):
        assert why.prediction == prediction
        if case.name == "tagger":
            assert why.target in prediction
        else:
            own = prediction if case.name == "reader" else Span(prediction, 0, len(prediction))
            assert why.target == own
        assert "%" not in why.unit or case.name in ("tagger", "reader")


@pytest.mark.filterwarnings("ignore:A document holds")
def test_odd_documents_give_finite_scores_on_ordered_slices(case, capsys):
    texts = ["good", *EMPTY, *AWKWARD]
    explanations = case.explain(texts)
    for why, text in zip(explanations, texts, strict=True):
        assert why.text.endswith(text)
        assert (np.diff(why.offsets.ravel()) >= 0).all()
        assert all(token == token.strip() != "" for token in why.tokens)
        assert np.isfinite([*why.scores, why.value]).all()
        print_heatmap(why)
    assert "</script>" in capsys.readouterr().out.replace("[", "").replace("]", "")
    assert "<b>y" not in explanations.to_html()
    assert explanations[0].tokens[-1] == "good"
    assert np.isfinite(dense(case.explainer.transform(case.X(EMPTY)))).all()


def test_a_batch_equals_one_at_a_time(case):
    for text, why in zip(TEXTS, case.explain(TEXTS), strict=True):
        assert_alike(why, case.explain([text])[0])
    together = dense(case.explainer.transform(case.X(TEXTS)))
    apart = np.vstack([dense(case.explainer.transform(case.X([text]))) for text in TEXTS])
    assert together.shape == (3, len(case.explainer.get_feature_names_out()))
    assert_allclose(together, apart, atol=2e-3 * np.abs(together).max())


def test_explain_classes_equals_each_target_in_turn(case):
    every = case.explainer.explain_classes(case.X(TEXTS[1:2]))
    if case.name == "tagger":
        assert tuple(why.target for why in every) == every[0].prediction
    for shared in every:
        [alone] = case.explain(TEXTS[1:2], target=shared.target)
        assert shared.value == pytest.approx(alone.value, abs=1e-4)
        if case.method != "ei-guided":  # its targets share a budget
            assert_alike(shared, alone)


def test_results_repeat_and_the_model_is_untouched(case):
    before, first = zoo.weights(case.model), case.explain(TEXTS)
    stored = pickle.dumps((case.explainer, first))
    assert b"skxai._" not in stored
    explainer, explanations = pickle.loads(stored)
    assert explainer.explain(case.X(TEXTS)) == explanations == first
    assert clone(case.explainer).fit(case.X(zoo.X[:5])).explain(case.X(TEXTS)) == first
    assert zoo.weights(case.model) == before


@pytest.mark.parametrize("name", NAMES)
def test_containers_and_bad_documents(name):
    explainer, X = fitted("ei-sentences", name), documents(name, TEXTS)
    expected = [why.scores.tolist() for why in explainer.explain(X)]
    frame = pd.DataFrame(X, index=[2, 0, 1]).add_prefix("column ")
    for container in (tuple(X), iter(X), frame, pl.from_pandas(frame)):
        assert [why.scores.tolist() for why in explainer.explain(container)] == expected
    assert len(explainer.explain([])) == len(models.model(name).predict([])) == 0
    with pytest.raises(TypeError, match="Wrap it in a list"):
        explainer.explain("a bare string")
    with pytest.raises(TypeError, match="Row 1 of X"):
        explainer.explain(documents(name, ["good", None]))
    for target in (3, "", " ", Span("", 0, 0)):
        with pytest.raises(ValueError, match="must be a Span or a string with some text"):
            explainer.explain(X, target=target)


@pytest.mark.parametrize(("method", "name"), REFUSED)
def test_a_method_that_cannot_serve_is_refused_at_fit(method, name):
    with pytest.raises(ValueError, match=r"encoder-decoder|counterfactual does not apply"):
        EXPLAINERS[method](models.model(name)).fit(TEXTS)


@pytest.mark.parametrize("name", NAMES[:3])
def test_what_needs_classes_is_refused_with_what_works(name):
    model, X, y = models.model(name), documents(name, TEXTS), [0, 1, 0]
    explainer = fitted("lrp", name)
    for call in (
        lambda: skxai.make_report({"lrp": explainer}, X, y),
        lambda: metrics.make_epi_scorer()(explainer, X, y),
        lambda: metrics.make_explanation_scorer("epi")(explainer, X, y),
        lambda: audit.find_shortcuts(model, X),
        lambda: audit.check_model(model, X, y),
        lambda: audit.try_edits(model, X),
        lambda: audit.find_slices(model, X, y),
        lambda: audit.find_drift(model, X, X),
        lambda: audit.compare_models(model, model, X),
        lambda: audit.training_examples(model, X, y, X[:1]),
        lambda: LRPExplainer(model, contrastive=True).fit(X),
        lambda: fitted("ei", name).explain(X, y_true=y),
    ):
        with pytest.raises(ValueError, match=r"does not apply to it\. What works is skxai.explain"):
            call()
    assert not hasattr(model, "predict_proba")
    assert not hasattr(model, "classes_")


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES[:3])
def test_metrics_searches_and_plots(name):
    model, X = models.model(name), documents(name, [text[:60] for text in zoo.X[:4]])
    scorer = metrics.make_explanation_scorer("comprehensiveness")
    search = GridSearchCV(
        LRPExplainer(model), {"attention": ["attnlrp", "cp"]}, scoring=scorer, cv=2
    )
    best = search.fit(X).best_estimator_
    assert search.best_score_ == pytest.approx(metrics.comprehensiveness(model, best.explain(X)))
    table = metrics.compare_explainers({"lrp": best}, X, None)
    assert table.loc["lrp", "comprehensiveness"] == pytest.approx(search.best_score_)
    assert np.isfinite(table[["deletion", "sanity", "sufficiency"]]).all(axis=None)
    explanations = best.explain(X)
    assert set(explanations.top_words(2)["target"]) <= {"PER", "LOC", "answer"}
    assert plot_heatmap(explanations[0]) is not None


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES[:3])
def test_a_logged_model_and_explainer_answer_in_json(name, workspace):
    model, X = models.model(name), documents(name, TEXTS)
    explainer = EIExplainer(model, max_phrase_length=1).fit(X)
    tracking.use_store("mlruns")
    with mlflow.start_run():
        tracking.log_params(explainer)
        tracking.log_explanations(explainer.explain(X))
        uris = tracking.log_model(model), tracking.log_model(explainer, name="explainer")
    assert tracking.load_model(uris[1]).explain(X) == explainer.explain(X)
    predictions, records = (
        json.loads(json.dumps(mlflow.pyfunc.load_model(uri).predict(X))) for uri in uris
    )
    assert predictions == [record["prediction"] for record in records]
    assert [Span(**record["target"]) for record in records] == [
        why.target for why in explainer.explain(X)
    ]
