import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls
from sklearn.base import clone
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Lasso, LogisticRegression, Ridge, RidgeClassifier, SGDClassifier
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, LinearSVC, LinearSVR

from skxai import LRPExplainer
from skxai.audit import TermRemover, training_examples
from skxai.models import make_svm
from tests import zoo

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
