"""Shapley values against their definition."""

import itertools
import re
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skxai import FunctionTextModel, ShapleyExplainer
from skxai._adapters import Masks, adapt
from tests import zoo
from tests.explainers.test_ei import arbitrary, summing

TEXT = "The cast was not good"


def by_definition(n_players, value):
    """Average each player's gain over all orders. `value` takes the sorted players."""
    gains, orders = np.zeros(n_players), list(itertools.permutations(range(n_players)))
    known = {}
    for order in orders:
        sets = [tuple(sorted(order[:size])) for size in range(n_players + 1)]
        known.update({members: value(members) for members in sets if members not in known})
        gains[list(order)] += np.diff([known[members] for members in sets])
    return gains / len(orders)


def explain(model, text, **settings):
    explainer = ShapleyExplainer(model, **{"random_state": 0, **settings})
    return explainer.fit([text]).explain([text])[0]


def counting(function, **settings):
    """Return a model, and the list of texts that it is asked for."""
    asked = []
    return FunctionTextModel(lambda X: asked.extend(X) or list(map(function, X)), **settings), asked


@pytest.mark.parametrize("n_words", [1, 2, 3, 6])
def test_any_function_gets_the_values_of_the_definition(n_words):
    words = [f"w{i}" for i in range(n_words)]
    why = explain(counting(arbitrary)[0], " ".join(words))
    expected = by_definition(n_words, lambda kept: arbitrary(" ".join(words[i] for i in kept)))
    assert_allclose(why.scores, expected)
    assert (why.residual, why.errors) == (arbitrary(""), None)


@pytest.mark.parametrize("name", ["cnn", "lstm", "bigrams", "bayes", "calibrated"])
def test_a_real_model_gets_the_values_of_its_own_predictions(name):
    model, words = zoo.model(name), TEXT.split()
    why = explain(model, TEXT)
    filler = "zzqx" if name in zoo.BUILT_IN else ""

    def probability(kept):
        text = " ".join(word if i in kept else filler for i, word in enumerate(words))
        return model.predict_proba([text])[0, model.classes_.tolist().index(why.target)]

    assert_allclose(why.scores, by_definition(len(words), probability), atol=1e-6)


def test_sentences_are_players_whose_words_share_alike():
    sentences = ["Aa bb.", "Cc.", "Dd ee ff."]
    model = counting(lambda text: arbitrary(text.replace(".", "")))[0]
    why = explain(model, " ".join(sentences), granularity="sentence")
    expected = by_definition(3, lambda kept: arbitrary(" ".join(sentences[i][:-1] for i in kept)))
    assert_allclose(why.scores, np.repeat(expected / [2, 1, 3], [2, 1, 3]))


@cache
def trigram_model():
    vectorizer = TfidfVectorizer(ngram_range=(2, 3), stop_words=["the"], norm="l1")
    return make_pipeline(vectorizer, LogisticRegression()).fit(zoo.X[:20], zoo.LABELS[:20])


@pytest.mark.parametrize(
    "name",
    ["svm", "cnn", "bigrams", "bayes", "pairs-cnn", "columns-linear", "tags-svm", "trigrams"],
)
@given(seed=st.integers(0, 1000), share=st.sampled_from([0.02, 0.5, 0.97]))
def test_the_fast_paths_for_subsets_equal_brute_force(name, seed, share):
    model = trigram_model() if name == "trigrams" else zoo.model(name)
    is_segmented = name in zoo.SEGMENTED
    texts = zoo.PAIRS if is_segmented else [*zoo.X[:8], "", "good"]
    adapter, inputs = adapt(model, zoo.inputs(name, [texts[seed % 10]]))
    [document] = adapter.read(
        inputs.with_explained_segments(1 if is_segmented and seed % 3 else None)
    )
    kept = np.random.default_rng(seed).random((6, document.n_words)) < share
    requests, brute_force = [Masks(document, ~kept)], adapter.brute_force()
    adapter._batch_outputs = lambda *_: pytest.fail("The fast path was not taken.")
    for response in {*adapter.responses, "score"}:
        [expected] = brute_force.masked_outputs(requests, response)
        [fast] = adapter.masked_outputs(requests, response)
        assert_allclose(fast, expected, atol=1e-6)


def test_a_sample_is_exact_where_words_act_alone_or_in_pairs():
    effects = {f"w{i}": np.sin(i) for i in range(40)}

    def output(text):
        return sum(map(effects.get, text.split())) + 3 * ({"w1", "w30"} <= {*text.split()})

    why = explain(counting(output)[0], " ".join(effects))
    assert_allclose(why.scores, [*effects.values()] + 1.5 * np.isin(range(40), [1, 30]), atol=1e-7)
    assert why.errors.max() < 1e-7


@pytest.mark.slow
@pytest.mark.parametrize("budget", [60, 200, 2000])
def test_the_errors_cover_the_truth_about_19_times_in_20(budget):
    model, covered = zoo.retrained("cnn"), []
    for text in zoo.X[:4]:
        text = " ".join(text.split()[:12])
        exact = explain(model, text, budget=2**12)
        assert exact.errors is None
        for seed in range(15):
            why = explain(model, text, budget=budget, random_state=seed)
            covered.extend(np.abs(why.scores - exact.scores) <= 1.96 * why.errors)
    assert 0.92 < np.mean(covered) < 0.99


@given(budget=st.integers(3, 400), n_words=st.integers(0, 150))
def test_the_budget_is_kept_and_the_scores_add_up(budget, n_words):
    model, asked = counting(arbitrary)
    explainer = ShapleyExplainer(model, budget=budget, random_state=0).fit([""])
    asked.clear()
    [why] = explainer.explain([" ".join(f"w{i}" + "." * (i % 7 == 6) for i in range(n_words))])
    assert len(asked) <= budget
    assert why.scores.sum() + why.residual == pytest.approx(why.value)
    assert why.errors is None or np.isfinite(why.errors).all()


def test_groups_narrow_down_on_the_words_that_matter():
    effects = {f"w{i}": {57: 5.0, 301: -4.0}.get(i, 0.0) for i in range(400)}
    why = explain(summing(effects), " ".join(effects), budget=400)
    assert_allclose(why.scores, [*effects.values()], atol=1e-6)
    assert re.match(r"The budget allowed \d+ group", why.note)


def test_a_probability_of_zero_has_no_log_odds():
    model = counting(lambda text: float("good" in text), classes=["no", "yes"])[0]
    why = explain(model, "a good film", response="score")
    assert_allclose([*why.scores, why.value, why.residual], [0, 1, 0, 1, 0], atol=1e-12)
    assert (why.unit, "no log-odds" in why.note) == ("share of the probability", True)


@pytest.mark.parametrize("budget", [2, 2.5, True, "many", 200_001])
def test_a_budget_that_cannot_work_is_refused(budget):
    with pytest.raises(ValueError, match=r"budget m(ust|ay) be"):
        explain(zoo.model("svm"), TEXT, budget=budget)


def test_errors_reach_tables():
    explanations = ShapleyExplainer(zoo.model("cnn"), budget=60).fit(zoo.X).explain(zoo.X[:1])
    assert explanations.to_frame()["error"].tolist() == explanations[0].errors.tolist()
