"""The regression that improves a transformer's relevances."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import skxai
from skxai._explainers.auto import surrogate
from skxai._explainers.auto.refinement import with_measured_signs
from skxai.metrics import deletion_area
from tests import zoo

TEXTS = [" ".join(text.split()[:14]) for text in zoo.X[:12]]


def test_the_posterior_equals_that_of_the_textbook_with_explicit_features():
    random, n = np.random.default_rng(0), 4
    every = np.array(list(itertools.product([0, 1], repeat=n)), float)  # the first is no mask
    relevances, seen = random.normal(size=n), [1, 2, 5, 7, 12, 15]
    falls, noise = random.normal(size=6), random.uniform(0.1, 1, 6)
    found = surrogate.Surrogate(relevances, every[seen].astype(bool), falls, noise)

    direction = relevances / np.sqrt(np.mean(relevances**2))
    of_weights = surrogate._ALONG_RELEVANCES * np.outer(direction, direction) + surrogate._COMMON
    of_weights += np.diag(surrogate._OWN * (1 + abs(direction)))
    distances = abs(every[:, None] - every).sum(axis=2)
    of_function = surrogate._NONLINEAR * np.exp(-distances / (surrogate._LENGTH_SCALE * n))
    # The unknowns are the weights, and a function's value under each mask.
    prior = np.block([[of_weights, np.zeros((n, 16))], [np.zeros((16, n)), of_function]])
    features = np.hstack([every, np.eye(16) - np.eye(16)[0]])
    precision = np.linalg.inv(prior) + features[seen].T @ (features[seen] / noise[:, None])
    mean = np.linalg.solve(precision, features[seen].T @ (falls / noise))
    assert_allclose(found.weights, mean[:n], atol=1e-8)
    assert_allclose(found.predict(every.astype(bool)), features @ mean, atol=1e-8)
    drawn, expected = np.cov(found.deviations(100_000, random).T), np.linalg.inv(precision)[:n, :n]
    assert_allclose(drawn / drawn.trace(), expected / expected.trace(), atol=0.01)


def test_only_a_clear_effect_sets_a_sign():
    scores, effects = np.array([10, 2, 2, -0.1, -9]), np.array([0.1, -0.5, -8, -10, -4])
    assert_allclose(with_measured_signs(scores, effects), [10, 2, -2.4, -3, -9])


# The tiny encoders are almost linear, so LRP leaves nothing to gain there.
@pytest.mark.slow
@pytest.mark.parametrize(("name", "share"), [("prompt", 1), ("bert", 0.8), ("sentence", 0.8)])
def test_the_scores_stay_faithful_and_agree_with_clear_deletions(name, share):
    model = zoo.model(name)
    refined = skxai.explain(model, TEXTS)
    plain = skxai.AutoExplainer(model, check=False).fit(TEXTS).explain(TEXTS)
    assert {why.method for why in refined} == {"LRP with regression"}
    assert deletion_area(model, refined) > share * deletion_area(model, plain)
    for why in refined:
        clear = [one for one in why.deletions if abs(one.effect) > abs(why.scores).max() / 2]
        assert all(one.effect * why.scores[one.start] > 0 for one in clear)


def test_a_pair_is_checked_and_keeps_its_relevances():
    model, X = zoo.model("pairs-bert"), [("good cast", "the music was dull")]
    [why], [plain] = (
        skxai.explain(model, X),
        skxai.AutoExplainer(model, check=False).fit(X).explain(X),
    )
    assert_allclose(why.scores, plain.scores)
    assert len(why.deletions) == 6


@pytest.mark.parametrize("text", ["", "good", "good good", "good " * 9, "zzqx zzqx ."])
def test_texts_that_allow_few_masks(text):
    for name in ("bert", "sentence"):
        assert np.isfinite(skxai.explain(zoo.model(name), text).scores).all()
