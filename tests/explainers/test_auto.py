"""The choice of a method, its budget, and the one call."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV

import skxai
from skxai import AutoExplainer, FunctionTextModel, LRPExplainer, make_report
from skxai._adapters.torch.network import TorchAdapter
from skxai.metrics import compare_explainers, make_explanation_scorer
from skxai.models import make_svm
from tests import zoo
from tests.explainers.test_integrated_gradients import wavy
from tests.explainers.test_shapley import counting

SHORT = "the cast was not good"
LONG = " ".join([SHORT] * 8)
MASKS, SHAPLEY = "LRP over masked copies", "Shapley values"


def model_of(name):
    return wavy() if name == "wavy" else zoo.model(name)


@pytest.mark.parametrize(
    ("name", "text", "budget", "method", "unit"),
    [
        ("svm", LONG, "auto", "LRP", "share of the margin"),
        ("bigrams", SHORT, 1, "LRP", "share of the margin"),
        ("bayes", SHORT, "auto", "LRP", "share of the lead in joint log-likelihood"),
        ("cnn", SHORT, "auto", SHAPLEY, "share of the lead in logit"),
        ("cnn", LONG, "auto", MASKS, "mean relevance for the lead in logit"),
        ("lstm-regressor", LONG, 400, SHAPLEY, "share of the prediction"),
        ("tags-cnn", SHORT, 1, "LRP", "share of the logit"),
        ("bert", LONG * 2, "auto", MASKS, "mean relevance for the lead in logit"),
        ("bert", SHORT, 33, SHAPLEY, "share of the lead in logit"),
        ("wavy", LONG, "auto", "integrated gradients", "share of the lead in logit"),
        ("prompt-t5", SHORT, "auto", SHAPLEY, "share of the lead in log-probability"),
        ("function", LONG, "auto", SHAPLEY, "share of the log-odds"),
    ],
)
def test_the_choice_is_named_and_can_be_used_alone(name, text, budget, method, unit):
    auto = AutoExplainer(model_of(name), budget=budget).fit([text])
    [why] = auto.explain([text])
    assert (why.method, why.unit, why.signed) == (method, unit, True)
    is_corrected = np.isin(range(len(why.scores)), [one.start for one in why.deletions])
    same = ~is_corrected if name == "bert" else slice(None)
    assert_allclose(auto.explainer_.explain([text])[0].scores[same], why.scores[same])
    assert skxai.explain(auto.estimator, text, budget=budget) == why


def test_each_document_gets_its_own_choice_whatever_was_fitted():
    explanations = AutoExplainer(zoo.model("cnn")).fit([""]).explain([LONG, SHORT, LONG])
    assert [why.method for why in explanations] == [MASKS, SHAPLEY, MASKS]
    assert explanations[1] == skxai.explain(zoo.model("cnn"), SHORT)


@pytest.mark.parametrize("budget", [3, 4, 7, 33, 100])
@pytest.mark.parametrize("name", ["lstm", "bert", "wavy"])
@pytest.mark.parametrize("call", ["explain", "explain_classes"])
def test_a_net_runs_no_more_passes_than_the_budget(name, budget, call, monkeypatch):
    auto, sizes, batch_of = AutoExplainer(model_of(name), budget=budget), [], TorchAdapter._batch
    auto.fit([SHORT])

    def counted(adapter, ids, *arguments):
        sizes.append(len(ids))
        return batch_of(adapter, ids, *arguments)

    monkeypatch.setattr(TorchAdapter, "_batch", counted)
    for text in (SHORT, LONG):
        sizes.clear()
        getattr(auto, call)([text])
        assert 0 < sum(sizes) <= budget


def test_the_one_call_keeps_the_budget_with_its_checks():
    model, asked = counting(lambda text: text.count("w1"))
    skxai.explain(model, " ".join(f"w{i}" for i in range(30)), budget=20)
    assert 0 < sum("good" not in text for text in asked) <= 20


def test_a_confident_model_does_not_saturate():
    def probability(text):
        return 1 / (1 + np.exp(-15 * text.count("good") - 10 * text.count("fine")))

    why = skxai.explain(counting(probability, classes=["no", "yes"])[0], "good and fine")
    assert_allclose(why.scores, [15, 0, 10], atol=1e-4)


def test_a_model_that_gives_only_labels():
    def label(texts):
        return ["spam" if "free" in text or "win" in text else "ham" for text in texts]

    why = skxai.explain(
        FunctionTextModel(label, classes=["ham", "spam"], response="label"), "win it free"
    )
    assert_allclose(why.scores, [0.5, 0, 0.5], atol=1e-12)
    assert why.likeliest == ()


def test_the_one_call_takes_what_explainers_take():
    model = zoo.model("lstm")
    why = skxai.explain(model, SHORT, target="positive")
    assert (why.target, why.against) == ("positive", "negative")
    assert skxai.explain(model, iter([SHORT]), target="positive")[0] == why
    assert len(skxai.explain(model, [])) == 0
    assert skxai.explain(zoo.model("cnn"), SHORT, target="low", against="high").against == "high"
    table = zoo.inputs("columns", zoo.PAIRS[:2])
    assert len(skxai.explain(zoo.model("columns-forest"), table, budget=30)[1].segments) == 2
    with pytest.raises(NotFittedError, match="Call its fit"):
        skxai.explain(make_svm(), SHORT)
    with pytest.raises(ValueError, match="at least 3"):
        skxai.explain(zoo.model("function"), SHORT, budget=2)


@pytest.mark.slow
def test_it_works_in_searches_and_leads_the_report():
    model, X, y = zoo.retrained("cnn"), [LONG, *zoo.X[:9]], zoo.LABELS[:10]
    scorer = make_explanation_scorer("deletion_area")
    search = GridSearchCV(AutoExplainer(model), {"budget": [1, 8]}, scoring=scorer, cv=2).fit(X)
    assert np.isfinite(search.cv_results_["mean_test_score"]).all()
    explainers = {"plain": LRPExplainer(model), "chosen": AutoExplainer(model)}
    table = compare_explainers(explainers, X, y)
    assert table["optimises_deletion"].tolist() == [False, True, False]
    page = make_report(explainers, X, y).to_html()
    assert page.index("<bdi>chosen</bdi>") < page.index("<bdi>plain</bdi>")
