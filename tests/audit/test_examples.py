import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import (
    Lasso,
    LogisticRegression,
    LogisticRegressionCV,
    Ridge,
    RidgeClassifier,
    SGDClassifier,
)
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC, LinearSVR

from skxai import LRPExplainer
from skxai.audit import TermRemover, training_examples
from skxai.models import SentenceEncoder, make_svm
from tests import zoo
from tests.audit.planted import reviews

X, NEW = zoo.X[:100], zoo.X[100:103]


def fitted(last, y, *steps):
    return make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), *steps, clone(last)).fit(X, y[:100])


@pytest.mark.parametrize(
    ("last", "y"),
    [
        (LinearSVC(), zoo.LABELS),
        (LinearSVC(class_weight="balanced"), zoo.THREE),
        (LinearSVC(loss="hinge", max_iter=10**5), zoo.THREE),
        (LogisticRegression(C=30), zoo.LABELS),
        (LogisticRegression(C=30, class_weight="balanced"), zoo.THREE),
        (OneVsRestClassifier(LogisticRegression()), zoo.LABELS),
        (OneVsRestClassifier(LogisticRegression()), zoo.THREE),
        (OneVsRestClassifier(LinearSVC()), zoo.INDICATOR),
        (RidgeClassifier(), zoo.THREE),
        (SGDClassifier(random_state=0), zoo.LABELS),
        (SVC(kernel="linear"), zoo.LABELS),
        (Ridge(), zoo.RATINGS),
        (LinearSVR(loss="squared_epsilon_insensitive", epsilon=0.2), zoo.RATINGS),
    ],
    ids=lambda value: type(value).__name__,
)
def test_contributions_and_the_intercept_add_up_to_the_score(last, y):
    model = fitted(last, y)
    scores = getattr(model, "decision_function", model.predict)(NEW)
    scores = np.c_[-scores, scores] if y is zoo.LABELS else scores.reshape(len(NEW), -1)
    for column, target in enumerate(getattr(model, "classes_", [None])):
        found = training_examples(model, X, y[:100], NEW, target=target, top=None)
        assert {*found["method"]} == {"exact"}
        assert len(found) == len(X) * len(NEW)
        by_document = found.groupby("document")
        sums = by_document["contribution"].sum() + by_document["intercept"].first()
        assert_allclose(sums, scores[:, column], atol=1e-3)
        assert by_document["contribution"].is_monotonic_decreasing.all()


def test_each_contribution_is_that_of_the_dual_solution():
    """LinearSVC's squared hinge is a hard margin whose kernel has 1 / 2C on its diagonal."""
    model = fitted(LinearSVC(C=2, tol=1e-8), zoo.LABELS)
    features = model[0].transform(X)
    signs = np.where(zoo.LABELS[:100] == "positive", 1, -1)
    kernel = (features @ features.T).toarray() + 1 + np.eye(100) / 4
    factor = np.linalg.cholesky(kernel * np.outer(signs, signs))
    duals = nnls(factor.T, np.linalg.solve(factor, np.ones(100)))[0]
    expected = duals * signs * (features @ model[0].transform(NEW[:1]).T).toarray()[:, 0]
    found = training_examples(model, X, zoo.LABELS[:100], NEW[0], target="positive", top=None)
    assert_allclose(found.sort_values("row")["contribution"], expected, atol=1e-4)
    assert found["label"].tolist() == zoo.LABELS[found["row"]].tolist()


@pytest.mark.parametrize(
    ("name", "y"),
    [
        ("sentence", zoo.THREE),
        ("tags-sentence", zoo.TAGS),
        ("union", zoo.LABELS),
        ("tags-svm", zoo.TAGS),
    ],
)
def test_other_features(name, y):
    model = zoo.model(name)
    found = training_examples(model, zoo.X, y, NEW[:1], top=None)
    [why] = LRPExplainer(model).fit(NEW).explain(NEW[:1])
    assert found["contribution"].sum() + found["intercept"][0] == pytest.approx(why.value, abs=2e-3)
    assert found["target"][0] == why.target


def test_features_that_are_no_terms():
    model = fitted(LinearSVC(), zoo.LABELS, TruncatedSVD(5, random_state=0))
    found = training_examples(model, X, zoo.LABELS[:100], NEW[:1], target="positive", top=None)
    total = found["contribution"].sum() + found["intercept"][0]
    assert total == pytest.approx(model.decision_function(NEW[:1])[0], abs=1e-3)


def test_the_words_are_shared_and_seen_by_the_model():
    model = make_pipeline(TermRemover(["the"]), make_svm()).fit(X, zoo.LABELS[:100])
    for example in training_examples(model, X, zoo.LABELS[:100], NEW).itertuples():
        assert example.words
        assert "the" not in example.words
        assert all(word in X[example.row].lower() for word in example.words)
        assert all(word in NEW[example.document].lower() for word in example.words)


def test_dropping_the_top_rows_moves_the_margin_further_than_dropping_the_nearest():
    y, falls = zoo.LABELS[:100], []
    model = fitted(LinearSVC(), y)
    for text in zoo.X[100:110]:
        top = training_examples(model, X, y, text, target="positive")["row"]
        nearest = np.argsort(
            -cosine_similarity(model[0].transform([text]), model[0].transform(X))[0]
        )[:5]
        retrained = [
            clone(model).fit(np.delete(X, rows), np.delete(y, rows)) for rows in (top, nearest)
        ]
        falls.append(
            [
                (model.decision_function([text]) - own.decision_function([text]))[0]
                for own in retrained
            ]
        )
    of_top, of_nearest = np.transpose(falls)
    assert (of_top > 0).all()
    assert of_top.mean() > np.abs(of_nearest).mean()


def test_a_net_gets_the_nearest_by_summary_vector_and_says_so():
    model = zoo.model("lstm")
    found = training_examples(model, zoo.X, zoo.LABELS, NEW[:1])
    lrp = LRPExplainer(model, bias_factor=0, contrastive=True).fit(NEW)
    cosines = cosine_similarity(lrp.transform(NEW[:1]), lrp.transform(zoo.X))[0]
    assert found["row"].tolist() == np.argsort(-cosines)[:5].tolist()
    assert_allclose(found["similarity"], np.sort(cosines)[::-1][:5], atol=1e-5)
    assert found["contribution"].isna().all()
    assert {*found["method"]} == {"nearest by LRP summary vector"}


@pytest.mark.parametrize(
    ("make", "y"),
    [
        (lambda: zoo.model("function"), zoo.LABELS),
        (lambda: zoo.model("bayes"), zoo.THREE),
        (lambda: fitted(LinearSVC(penalty="l1"), zoo.LABELS), zoo.LABELS),
        (lambda: fitted(Lasso(0.01), zoo.RATINGS), zoo.RATINGS),
    ],
)
def test_what_is_no_sum_of_rows_is_never_called_exact(make, y):
    found = training_examples(make(), X, y[:100], X[7], top=2)
    assert found["method"].str.startswith("nearest").all()
    assert found["row"][0] == 7


@pytest.mark.parametrize("last", [LinearSVC(), LogisticRegression(C=10)], ids=str)
def test_other_rows_than_those_of_the_training_are_refused(last):
    model = fitted(last, zoo.LABELS)
    for rows, y in [(zoo.X[50:], zoo.LABELS[50:]), (X, zoo.LABELS[:100][::-1])]:
        with pytest.raises(ValueError, match="the very rows and labels"):
            training_examples(model, rows, y, NEW)
    with pytest.raises(ValueError, match="one label for each of the 100 rows"):
        training_examples(model, X, zoo.LABELS, NEW)


def scores_of(head, features):
    scores = getattr(head, "decision_function", head.predict)(features)
    is_binary = scores.ndim == 1 and hasattr(head, "classes_")
    return np.c_[-scores, scores] if is_binary else scores.reshape(len(scores), -1)


@pytest.mark.parametrize("n_components", [None, 20], ids=["sparse", "dense"])
@pytest.mark.parametrize(
    ("last", "y", "error"),
    [
        (Ridge(tol=1e-10), zoo.RATINGS, 0.01),
        (RidgeClassifier(tol=1e-10, class_weight={"low": 3}), zoo.THREE, 0.01),
        (LinearSVC(tol=1e-8), zoo.LABELS, 0.1),
        (LogisticRegression(C=10, tol=1e-8), zoo.LABELS, 0.1),
        (LogisticRegression(C=10, tol=1e-8), zoo.THREE, 0.25),
    ],
    ids=lambda value: type(value).__name__,
)
def test_effects_are_what_retraining_changes(last, y, error, n_components):
    steps = [TruncatedSVD(n_components, random_state=0)] if n_components else []
    model, y = fitted(last, y, *steps), y[:100]
    target = getattr(model, "classes_", [None])[0]
    found = training_examples(model, X, y, NEW[0], target=target, top=None, rank_by="effect")
    assert found["effect"].is_monotonic_decreasing
    features, asked = model[:-1].transform(X), model[:-1].transform(NEW[:1])
    found, before = found.iloc[[*range(8), *range(-8, 0)]], scores_of(model[-1], asked)[0, 0]
    retrained = (
        clone(last).fit(features[rows], y[rows])
        for rows in np.arange(100) != found[["row"]].to_numpy()
    )
    falls = np.array([before - scores_of(head, asked)[0, 0] for head in retrained])
    assert np.linalg.norm(found["effect"] - falls) < error * np.linalg.norm(falls)


@pytest.mark.slow
@pytest.mark.parametrize("last", [LinearSVC(), LogisticRegression(C=10)], ids=str)
def test_the_iterative_solution_agrees_with_the_direct_one(last, monkeypatch):
    texts, y, _ = reviews()
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), clone(last)).fit(texts, y)
    exact = training_examples(model, texts, y, NEW, top=None)["effect"]
    monkeypatch.setattr("skxai.audit._examples.influence._LARGEST_INVERSE", 10)
    estimates = training_examples(model, texts, y, NEW, top=None)["effect"]
    assert 0 < np.linalg.norm(estimates - exact) < 0.1 * np.linalg.norm(exact)


def test_against_another_class_and_rows_that_lower_the_score():
    model, y = fitted(LinearSVC(), zoo.THREE), zoo.THREE[:100]
    asked = {"target": model.classes_[0], "against": model.classes_[2]}
    found = training_examples(model, X, y, NEW[0], top=None, **asked)
    first, _, last = model.decision_function(NEW[:1])[0]
    assert found["contribution"].sum() + found["intercept"][0] == pytest.approx(
        first - last, abs=1e-3
    )
    lowering = training_examples(model, X, y, NEW[0], top=3, lowering=True, **asked)
    assert lowering["row"].tolist() == found["row"][:-4:-1].tolist()
    assert (lowering["contribution"] < 0).all()


def dense_model(last, **weights):
    texts, y, _ = reviews()
    steps = TfidfVectorizer(), TruncatedSVD(20, random_state=0)
    features = make_pipeline(*steps).fit_transform(texts[:400])
    return make_pipeline(*steps, clone(last).fit(features, y[:400], **weights)), texts, y


@pytest.mark.parametrize("last", [LinearSVC(), LogisticRegression(C=10)], ids=str)
def test_with_more_rows_than_features_other_rows_are_refused_too(last):
    model, texts, y = dense_model(last)
    assert {*training_examples(model, texts[:400], y[:400], NEW)["method"]} == {"exact"}
    for rows in (slice(400, 800), slice(0, 300), slice(0, 500)):
        with pytest.raises(ValueError, match="the very rows and labels"):
            training_examples(model, texts[rows], y[rows], NEW)


@pytest.mark.parametrize("last", [LinearSVC(), LogisticRegression(C=10)], ids=str)
def test_sample_weights(last):
    weights = np.arange(400) % 3
    model, texts, y = dense_model(last, sample_weight=weights)
    found = training_examples(model, texts[:400], y[:400], NEW, sample_weight=weights, top=None)
    is_unused = weights[found["row"]] == 0
    assert not found[["contribution", "effect"]][is_unused].to_numpy().any()
    assert not is_unused[:20].any()
    with pytest.raises(ValueError, match="sample_weight if it had one"):
        training_examples(model, texts[:400], y[:400], NEW)
    with pytest.raises(ValueError, match="for each of the 400 rows"):
        training_examples(model, texts[:400], y[:400], NEW, sample_weight=[1, 2])


@pytest.mark.filterwarnings(
    "ignore::FutureWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)
@pytest.mark.parametrize("n_components", [None, 20], ids=["sparse", "dense"])
@pytest.mark.parametrize(
    "last",
    [
        LogisticRegressionCV(Cs=3, cv=3, refit=False),
        LogisticRegression(C=np.inf),
        LogisticRegression(solver="saga", class_weight="balanced", random_state=0),
        LogisticRegression(solver="saga", class_weight={"positive": 5}, random_state=0),
        LogisticRegression(C=100, max_iter=3),
    ],
    ids=["averaged", "no penalty", "saga, balanced", "saga, weighted", "cut short"],
)
def test_the_true_rows_are_never_refused_and_exact_means_exact(last, n_components):
    steps = [TruncatedSVD(n_components, random_state=0)] if n_components else []
    model = fitted(last, zoo.LABELS, *steps)
    found = training_examples(model, X, zoo.LABELS[:100], NEW[0], target="positive", top=None)
    total, score = (
        found["contribution"].sum() + found["intercept"][0],
        model.decision_function(NEW)[0],
    )
    assert found["method"][0] != "exact" or total == pytest.approx(score, rel=0.01, abs=1e-3)
    if n_components and last.get_params().get("solver") != "saga":
        assert found["method"][0] != "exact"


def test_a_sentence_models_training_set_is_encoded_once(monkeypatch):
    model, counts, transform = zoo.model("sentence"), [], SentenceEncoder.transform
    first = training_examples(model, zoo.X, zoo.THREE, NEW)
    monkeypatch.setattr(
        SentenceEncoder, "transform", lambda self, X: counts.append(len(X)) or transform(self, X)
    )
    assert training_examples(model, zoo.X, zoo.THREE, NEW).equals(first)
    assert 0 < sum(counts) < len(zoo.X) / 2
