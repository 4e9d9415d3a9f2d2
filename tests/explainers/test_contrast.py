"""A contrast equals the same combination of each class's own explanation."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.special import softmax

from skxai import AutoExplainer, EIExplainer, LRPExplainer, SensitivityExplainer, ShapleyExplainer
from tests import zoo
from tests.test_contract import dense

X = zoo.X[:4]
LINEAR = {
    "lrp": LRPExplainer,
    "ei": lambda model, **s: EIExplainer(model, response="score", **s),
    "ei-probability": lambda model, **s: EIExplainer(model, scale="difference", **s),
    "ei-sentences": lambda model, **s: EIExplainer(
        model, response="score", granularity="sentence", **s
    ),
}
every_case = pytest.mark.parametrize(
    ("method", "name"),
    [(m, name) for m in LINEAR for name in ("cnn", "bilstm", "bigrams", "torch-gru")],
)


def numbers(why):
    return np.r_[why.value, why.scores if why.spans is None else why.span_scores]


@every_case
def test_against_one_class_is_the_difference(method, name):
    explainer = LINEAR[method](zoo.model(name)).fit(X)
    first, second = zoo.model(name).classes_[:2].tolist()
    each = (explainer.explain(X, target=label) for label in (first, second))
    for why, a, b in zip(explainer.explain(X, target=first, against=second), *each, strict=True):
        assert_allclose(numbers(why), numbers(a) - numbers(b), atol=1e-5)
        assert (why.contrastive, why.against, a.contrastive) == (True, second, False)


@every_case
def test_the_rest_counts_by_how_likely_it_is(method, name):
    model = zoo.model(name)
    for text in X:
        plain = LINEAR[method](model).fit(X).explain_classes([text])
        rows = np.array([numbers(why) for why in plain])
        likely = rows[:, 0] if method == "ei-probability" else softmax(rows[:, 0])
        contrasts = LINEAR[method](model, contrastive=True).fit(X).explain_classes([text])
        for own, why in enumerate(contrasts):
            rest = np.average(np.delete(rows, own, 0), 0, np.delete(likely, own))
            assert_allclose(numbers(why), rows[own] - rest, atol=1e-5)
            assert (why.contrastive, why.against) == (True, None)


def test_sensitivity_squares_the_gradient_of_the_difference():
    model = zoo.model("torch-cnn")
    [why] = (
        SensitivityExplainer(model).fit(X).explain(["the cast was good"], target="a", against="c")
    )
    module, seen = model.module, []
    hook = module.embedding.register_forward_hook(lambda _, __, vectors: seen.append(vectors))
    logits = module.eval()(torch.tensor([[zoo.VOCABULARY[word] for word in why.tokens]]))[0]
    hook.remove()
    module.train()
    [gradient] = torch.autograd.grad(logits[0] - logits[2], seen)
    assert_allclose(why.scores, gradient[0].square().sum(dim=1), rtol=1e-4)


def test_sensitivity_of_a_linear_model():
    model = zoo.model("bigrams")
    [why] = SensitivityExplainer(model).fit(X).explain(["dull"], target="high", against="low")
    high, low, _ = model[-1].coef_[:, model[0].vocabulary_["dull"]]
    assert why.scores == pytest.approx([(high - low) ** 2])


@pytest.mark.parametrize("name", ["svm", "lstm"])
@pytest.mark.parametrize("output", ["summary", "elementwise", "attributions"])
def test_transform_follows_the_setting(name, output):
    plain, contrast = (
        LRPExplainer(zoo.model(name), contrastive=c, output=output).fit(X) for c in (False, True)
    )
    assert not np.allclose(dense(plain.transform(X)), dense(contrast.transform(X)))
    if name == "svm":  # the other class's margin is the negative
        assert_allclose(dense(contrast.transform(X)), 2 * dense(plain.transform(X)))


def test_the_question_is_shown():
    lrp = LRPExplainer(zoo.model("svm"), contrastive=True).fit(X)
    assert "Why positive rather than the rest?" in lrp.explain(["superb"]).to_html()
    [why] = lrp.explain(["superb"], target="negative", against="positive")
    assert "Why negative rather than positive? Predicted: positive" in why.to_html()
    assert repr(why).startswith("<Explanation of 'negative' against 'positive' by LRP")


def test_what_has_no_contrast_is_refused():
    with pytest.raises(ValueError, match="no classes to contrast"):
        LRPExplainer(zoo.model("svm-regressor"), contrastive=True).fit(X)
    with pytest.raises(ValueError, match="Leave against out"):
        LRPExplainer(zoo.model("svm-regressor")).fit(X).explain(X, against=1)
    with pytest.raises(ValueError, match="against holds 'nope'"):
        LRPExplainer(zoo.model("svm")).fit(X).explain(X, against="nope")


@pytest.mark.parametrize("kind", [AutoExplainer, EIExplainer, LRPExplainer, ShapleyExplainer])
def test_a_class_is_not_set_against_itself(kind):
    explainer = kind(zoo.model("svm")).fit(zoo.X)
    with pytest.raises(ValueError, match="target and against name the same class"):
        explainer.explain(["superb", "dreadful"], target="positive", against="positive")
    with pytest.raises(ValueError, match="is predicted as 'positive', which against names too"):
        explainer.explain(["superb"], against="positive")
    with pytest.warns(UserWarning, match="In 1 of 2 documents, first in row 1, .* scores are 0"):
        awful, _ = explainer.explain(["dreadful", "superb"], against="positive")
    assert awful.scores.any()
