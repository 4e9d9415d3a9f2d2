"""What every explainer promises on every model that it serves."""

import pickle
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone

from skxai import (
    AutoExplainer,
    BaselineExplainer,
    CounterfactualExplainer,
    EIExplainer,
    IntegratedGradientsExplainer,
    LRPExplainer,
    SensitivityExplainer,
    ShapleyExplainer,
)
from skxai.models import make_cnn
from tests import zoo
from tests.cases import covering, slow_except

EXPLAINERS = {
    "ei": lambda model: EIExplainer(model, max_phrase_length=3),
    "ei-early": lambda model: EIExplainer(model, search="early_stopping"),
    "ei-guided": lambda model: EIExplainer(model, search="guided", budget=12),
    "ei-sentences": lambda model: EIExplainer(model, granularity="sentence"),
    "counterfactual": lambda model: CounterfactualExplainer(
        model, max_words=3, threshold=None if hasattr(model, "classes_") else 5.5
    ),
    "lrp": LRPExplainer,
    "lrp-masks": lambda model: LRPExplainer(model, n_masks=5, random_state=0),
    "auto": AutoExplainer,
    "shapley": lambda model: ShapleyExplainer(model, budget=48, random_state=0),
    "gradients": lambda model: IntegratedGradientsExplainer(model, n_steps=4),
    "sensitivity": SensitivityExplainer,
    "tfidf": BaselineExplainer,
    "random": lambda model: BaselineExplainer(model, weights="random_known", random_state=0),
}
FOR_NETS = "lrp-masks", "gradients"
REFUSED = [(method, name) for method in ("lrp", "sensitivity") for name in zoo.BLACK_BOXES]
REFUSED += [(method, "prompt-t5") for method in ("lrp", "sensitivity", *FOR_NETS)]
REFUSED += [(m, name) for m in FOR_NETS for name in zoo.NAMES if name not in zoo.WITH_VECTORS]
SERVED = [(m, name) for name in zoo.NAMES for m in EXPLAINERS if (m, name) not in REFUSED]

TEXTS = ["very dull", "The cast was good, the plot not", "superb"]
EMPTY = ["", "   ", "!!!", "zzqx qqzj"]
AWKWARD = [
    "First.  Second.\r\n\tThird",
    "İstanbul Straße good",
    "I don’t mind",
    "फिल्म अच्छी है 😀 😡 这部电影很好",
    "x<b>y </script> {{z}}",
    "pad <pad> unk [SEP] good",
]


@cache
def fitted(method, name):
    return EXPLAINERS[method](zoo.model(name)).fit(zoo.inputs(name, zoo.X[:40]))


@pytest.fixture(params=slow_except(SERVED, covering(SERVED)), ids="/".join)
def case(request):
    """Every method on every model."""
    return make_case(*request.param)


@pytest.fixture(params=covering(SERVED), ids="/".join)
def base_case(request):
    """Each method and each model once, for what the base class does for all of them."""
    return make_case(*request.param)


def make_case(method, name):
    explainer = fitted(method, name)
    return SimpleNamespace(
        method=method,
        name=name,
        explainer=explainer,
        model=zoo.model(name),
        classes=getattr(zoo.model(name), "classes_", None),
        X=lambda texts: zoo.inputs(name, texts),
        explain=lambda texts, **named: explainer.explain(zoo.inputs(name, texts), **named),
    )


def dense(matrix):
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def assert_alike(first, second):
    """Allow for the rounding that differs with the size of a batch."""
    assert (first.text, first.target, first.tokens) == (second.text, second.target, second.tokens)
    scale = max(np.abs(first.scores).max(initial=0), 1e-2)
    assert_allclose(first.scores, second.scores, atol=2e-3 * scale)
    assert first.value == pytest.approx(second.value, abs=1e-5)


def assert_same_class(case, shared, alone):
    """Compare one of several classes with that class alone. A budget is shared among them."""
    if case.method != "ei-guided":
        return assert_alike(shared, alone)
    assert (shared.text, shared.target) == (alone.text, alone.target)
    assert shared.value == pytest.approx(alone.value, abs=1e-5)
    effects = dict(zip(map(tuple, alone.spans.tolist()), alone.span_scores, strict=True))
    for span, effect in zip(map(tuple, shared.spans.tolist()), shared.span_scores, strict=True):
        assert effect == pytest.approx(effects.get(span, effect), rel=2e-3, abs=2e-3)
    return None


def test_explanations_are_of_the_models_own_prediction(case):
    expected = case.model.predict(case.X(TEXTS)).tolist()
    for why, text, prediction in zip(case.explain(TEXTS), TEXTS, expected, strict=True):
        assert why.text == text
        assert why.scores.shape == why.unknown.shape == (len(why.tokens),)
        assert why.signed == (case.method.startswith(("ei", "lrp", "auto", "shapley", "gradients")))
        if case.classes is None:
            assert why.target is None
            assert why.prediction == why.value == pytest.approx(prediction, abs=1e-5)
        else:
            assert why.target == why.prediction == prediction
            assert type(why.target) is type(prediction)


def test_one_word_gets_one_score(case):
    [why] = case.explain(["good"])
    assert why.tokens == ("good",)
    assert np.isfinite(why.scores).all()


def test_empty_documents_are_finite_and_leave_the_batch_alone(case):
    *empty, last = case.explain([*EMPTY, TEXTS[1]])
    assert [len(why.scores) for why in empty[:2]] == [0, 0]
    assert all(np.isfinite([*why.scores, why.value]).all() for why in empty)
    if case.name not in ("function", "hashing"):  # these have no list of words
        assert empty[3].unknown.tolist() == [True, True]
    assert_alike(last, case.explain(TEXTS[1:2])[0])
    assert np.isfinite(dense(case.explainer.transform(case.X(EMPTY)))).all()


def test_each_occurrence_has_its_own_place(base_case):
    [why] = base_case.explain(["not good , but the cast was good"])
    places = [tuple(why.offsets[i]) for i, token in enumerate(why.tokens) if token == "good"]
    assert places == [(4, 8), (28, 32)]


def test_tokens_are_ordered_slices_of_the_original(case):
    explanations = case.explain(AWKWARD)
    for why, text in zip(explanations, AWKWARD, strict=True):
        assert why.text == text
        assert (np.diff(why.offsets.ravel()) >= 0).all()
        assert all(token == token.strip() != "" for token in why.tokens)
        assert np.isfinite(why.scores).all()
    assert "Third" in explanations[0].tokens
    assert explanations[1].tokens[-2:] == ("Straße", "good")
    if case.name not in ("function", "hashing", "characters", "svm-characters", "union"):
        special = explanations[-1]
        known = ["good", "[SEP]"] if case.name == "sentence" else ["good"]  # as its `encode` does
        assert special.unknown.tolist() == [token not in known for token in special.tokens]


def test_a_batch_equals_one_at_a_time(case):
    for text, why in zip(TEXTS, case.explain(TEXTS), strict=True):
        assert_alike(why, case.explain([text])[0])
    together = dense(case.explainer.transform(case.X(TEXTS)))
    apart = np.vstack([dense(case.explainer.transform(case.X([text]))) for text in TEXTS])
    assert_allclose(together, apart, atol=2e-3 * np.abs(together).max())


def test_explain_classes_equals_each_target_in_turn(case):
    labels = [None] if case.classes is None else case.classes.tolist()
    every = case.explainer.explain_classes(case.X(TEXTS))
    assert [(why.text, why.target) for why in every] == [(t, c) for t in TEXTS for c in labels]
    for index, label in enumerate(labels):
        for shared, alone in zip(
            every[index :: len(labels)], case.explain(TEXTS, target=label), strict=True
        ):
            assert_same_class(case, shared, alone)


def test_targets_are_checked(base_case):
    if base_case.classes is None:
        with pytest.raises(ValueError, match="regressor"):
            base_case.explain(TEXTS, target=1)
        return
    each = [base_case.classes[0], base_case.classes[1], base_case.classes[0]]
    assert [why.target for why in base_case.explain(TEXTS, target=each)] == each
    with pytest.raises(ValueError, match="'nope', which is not one of") as error:
        base_case.explain(TEXTS, target="nope")
    assert str(base_case.classes.tolist()) in str(error.value)
    with pytest.raises(ValueError, match="each of the 3 documents"):
        base_case.explain(TEXTS, target=each[:2])


def test_results_repeat_and_the_model_is_untouched(case):
    before = zoo.weights(case.model)
    first = case.explain(TEXTS)
    assert case.explain(TEXTS) == first
    stored = pickle.dumps(case.explainer)
    assert b"skxai._" not in stored  # private paths may move in a later release
    assert pickle.loads(stored).explain(case.X(TEXTS)) == first
    twin = clone(case.explainer).fit(case.X(zoo.X[:40]))
    assert twin.estimator_ is case.model
    assert twin.explain(case.X(TEXTS)) == first
    assert zoo.weights(case.model) == before


def test_any_container_gives_one_result_a_document(base_case):
    if base_case.name == "table":
        shuffled = base_case.X(TEXTS).set_axis([7, 0, 0])
        assert base_case.explainer.explain(shuffled) == base_case.explain(TEXTS)
        return
    expected = base_case.explain(TEXTS)
    for container in (
        pd.Series(TEXTS, index=[2, 0, 1]),
        np.array(TEXTS),
        tuple(TEXTS),
        (text for text in TEXTS),
        pd.DataFrame({"review": TEXTS}),
    ):
        assert base_case.explain(container) == expected
    assert len(base_case.explain([])) == 0


def test_bad_documents_are_refused(base_case):
    for call in (
        base_case.explainer.explain,
        base_case.explainer.transform,
        clone(base_case.explainer).fit,
    ):
        with pytest.raises(TypeError, match=r"Wrap it in a list|whole DataFrame"):
            call("a bare string")
        for missing in (None, float("nan")):
            with pytest.raises(TypeError, match="Row 1 of X"):
                call(base_case.X(["good", missing]))


@pytest.mark.parametrize("method", EXPLAINERS)
def test_labels_reach_the_matrix_only_through_the_model(method):
    """The rows are those of the predicted classes, also where `y` trains the model."""
    X, y = zoo.X[:12], zoo.LABELS[:12]
    untrained = make_cnn(n_filters=4, **zoo.NET).set_params(net__lr=1e-4)
    explainer = EXPLAINERS[method](clone(untrained).fit(X, y))
    expected = dense(clone(explainer).fit(X).transform(X))
    assert (explainer.estimator.predict(X) != y).any()
    assert expected.any()
    assert_array_equal(dense(clone(explainer).fit_transform(X, y[::-1])), expected)
    trained_here = explainer.set_params(estimator=untrained).fit_transform(X, y)
    assert_array_equal(dense(trained_here), expected)


def test_attributions_sum_the_scores_of_each_word(case):
    explainer = clone(case.explainer).set_params(output="attributions").fit(case.X(zoo.X[:40]))
    if case.method == "auto" and case.name.startswith(("bert", "sentence", "prompt")):
        explainer.set_params(check=True)  # by default, only `explain` corrects those scores
    text = ["The plot was good and the cast was good"]
    matrix, names = explainer.transform(case.X(text)), explainer.get_feature_names_out()
    assert sparse.issparse(matrix)
    [why] = explainer.explain(case.X(text))
    expected = dict.fromkeys(names, 0.0)
    for token, score in zip(why.tokens, why.scores, strict=True):
        word = token if case.name == "skorch" else token.lower()
        if word in expected:
            expected[word] += score
    assert {"was", "plot"} <= set(names)
    assert_allclose(matrix.toarray()[0], list(expected.values()), atol=1e-12)


def test_summaries_have_fixed_named_columns(case):
    n_columns = len(case.explainer.get_feature_names_out())
    for texts in (TEXTS, ["zzqx"], []):
        summaries = case.explainer.transform(case.X(texts))
        assert summaries.shape == (len(texts), n_columns)
        assert sparse.issparse(summaries) == (case.name not in zoo.WITH_VECTORS)


@pytest.mark.parametrize(
    ("method", "name", "obstacle"),
    [
        (method, name, obstacle)
        for method in ("lrp", "sensitivity")
        for name, obstacle in zip(
            zoo.BLACK_BOXES,
            "TruncatedSVD GradientBoostingRegressor Calibrated FunctionText".split(),
            strict=True,
        )
    ]
    + [("lrp", "prompt-t5", "encoder-decoder")],
)
def test_a_model_that_cannot_be_served_is_refused_by_name(method, name, obstacle):
    with pytest.raises(ValueError, match=f"{obstacle}.* Use EIExplainer"):
        EXPLAINERS[method](zoo.model(name)).fit(TEXTS)
