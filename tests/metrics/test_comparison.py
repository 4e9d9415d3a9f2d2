import numpy as np
import pytest
from scipy.stats import bootstrap

from skxai import CounterfactualExplainer, EIExplainer, LRPExplainer, metrics
from skxai.metrics import compare_explainers
from skxai.models import make_svm
from tests import zoo

X, Y, RATIONALES = zoo.X[:60], zoo.LABELS[:60], zoo.RATIONALES[:60]


@pytest.mark.parametrize(
    "explainer",
    [
        lambda: LRPExplainer(zoo.model("lstm"), output="elementwise"),
        lambda: EIExplainer(zoo.model("svm")),
    ],
)
def test_the_table_holds_what_the_functions_give(explainer):
    explainer = explainer().fit(X)
    model, explanations = explainer.estimator_, explainer.explain(X)
    row = compare_explainers({"it": explainer}, X, Y, rationales=RATIONALES).loc["it"]
    max_words = int(np.median([len(why.scores) for why in explanations]) // 5)
    expected = {
        "accuracy": model.score(X, Y),
        "epi": metrics.explanatory_power_index(explainer.transform(X), Y, random_state=0).score,
        "deletion": metrics.deletion_curve(model, explanations, max_words=max_words).score,
        "sufficiency": metrics.sufficiency(model, explanations),
        "span_overlap": metrics.span_overlap(explanations, RATIONALES),
        "n_documents": 60,
    }
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=1e-5)

    each = metrics.deletion_area(model, explanations, average=False)
    interval = bootstrap([each], np.mean, method="percentile", rng=0).confidence_interval
    ends = row[["deletion_area_low", "deletion_area_high"]].tolist()
    assert ends == pytest.approx(interval, abs=0.1 * np.ptp(interval))


@pytest.mark.slow
def test_each_model_gets_its_own_random_baseline():
    explainers = {
        "a": LRPExplainer(zoo.model("svm")),
        "b": EIExplainer(zoo.model("function")),
        "c": CounterfactualExplainer(zoo.model("svm")),
    }
    table = compare_explainers(explainers, iter(X), Y, n_documents=20)
    assert table.index.tolist() == [*"abc", "random (model of a)", "random (model of b)"]
    assert table["optimises_deletion"].tolist() == [False, False, True, False, False]
    assert table["sanity"].isna().tolist() == [False, True, False, False, True]
    assert table.loc["a", "deletion_area_low"] > table["deletion_area_high"].iloc[3]
    assert not hasattr(explainers["a"], "estimator_")
    whole = compare_explainers({"b": explainers["b"]}, X, Y)
    assert table.loc["b", ["accuracy", "epi"]].equals(whole.loc["b", ["accuracy", "epi"]])


@pytest.mark.slow
def test_a_regressor_and_a_model_that_reads_a_table():
    regressor = zoo.model("svm-regressor")
    table = compare_explainers({"lrp": LRPExplainer(regressor)}, X, zoo.RATINGS[:60])
    assert table.loc["lrp", "r2"] == pytest.approx(regressor.score(X, zoo.RATINGS[:60]))
    assert "epi" not in table
    model, rows = zoo.model("table"), zoo.inputs("table", X)
    table = compare_explainers({"ei": EIExplainer(model)}, rows, Y, n_documents=10)
    assert table.loc["ei", "accuracy"] == model.score(rows, Y)


@pytest.mark.parametrize(
    ("explainers", "y", "message"),
    [
        (lambda: [LRPExplainer(zoo.model("svm"))], Y, "Pass a dict"),
        (lambda: {"a": zoo.model("svm")}, Y, "An explainer is needed"),
        (lambda: {"a": LRPExplainer(make_svm())}, Y, "trained on the very documents"),
        (lambda: {"a": LRPExplainer(zoo.model("svm"))}, Y[:5], "each of the 60 documents"),
        (lambda: {"a": LRPExplainer(zoo.model("svm"))}, Y == "positive", "model's classes"),
    ],
)
def test_mistakes_are_named(explainers, y, message):
    with pytest.raises((TypeError, ValueError), match=message):
        compare_explainers(explainers(), X, y)
