"""The metrics of multi-label models, against scikit-learn and against deleting by hand."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier

from skxai import CounterfactualExplainer, EIExplainer, FunctionTextModel, LRPExplainer, metrics
from tests import zoo

LABELS = list(zoo.TAG_WORDS)
FRAME = pd.DataFrame(zoo.INDICATOR, columns=LABELS)


@pytest.mark.parametrize("y", [zoo.TAGS, zoo.INDICATOR, FRAME], ids=["lists", "array", "frame"])
def test_epi_is_the_f1_score_of_scikit_learns_neighbours(y):
    vectors = zoo.INDICATOR + np.random.default_rng(0).normal(size=zoo.INDICATOR.shape)
    expected = np.zeros((3, 6))
    for split, (known, asked) in enumerate(
        ShuffleSplit(3, test_size=0.5, random_state=0).split(vectors)
    ):
        for k in range(6):
            knn = KNeighborsClassifier(k + 1, metric="cosine").fit(
                vectors[known], zoo.INDICATOR[known]
            )
            expected[split, k] = f1_score(
                zoo.INDICATOR[asked], knn.predict(vectors[asked]), average="micro"
            )
    result = metrics.explanatory_power_index(vectors, y, max_k=6, n_splits=3, random_state=0)
    assert_allclose(result.curve, expected.mean(axis=0))


def test_a_deletion_curve_watches_the_explained_label_alone():
    model = zoo.model("tags-function")
    X = ["good cast, good music", "music, music and the cast", "nothing here"]
    explanations = EIExplainer(model, max_phrase_length=1).fit(X).explain(X)
    assert [why.target for why in explanations] == ["praise", "music", "acting"]
    curve = metrics.deletion_curve(model, explanations, max_words=2)
    assert_allclose(curve.accuracy, [1, 1, 1 / 3])
    truth = [["praise"], ["acting"], ["acting"]]
    against_truth = metrics.deletion_curve(model, explanations, y=truth, max_words=2)
    assert_allclose(against_truth.accuracy, [1 / 3] * 3)


def test_a_counterfactual_that_brings_a_label_about_counts_a_rise():
    def joy(texts):
        return [[0.2 if "not" in text else 0.9, 0.1] for text in texts]

    model = FunctionTextModel(joy, classes=["joy", "fear"], task="multilabel")
    explanations = CounterfactualExplainer(model).fit([""]).explain(["so not happy"])
    assert explanations[0].counterfactual == ("joy",)
    assert metrics.comprehensiveness(model, explanations) == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("name", "y"),
    [("tags-svm", zoo.TAGS), ("tags-svm", FRAME.iloc[:, ::-1]), ("tags-ridge", FRAME)],
)
def test_a_comparison(name, y):
    model = zoo.model(name)
    X = [text[:60] for text in zoo.X]  # the model now makes mistakes
    table = metrics.compare_explainers({"lrp": LRPExplainer(model)}, X, y)
    predicted, vectors = model.predict(X), LRPExplainer(model).fit_transform(X)
    expected = {
        "accuracy": (predicted == zoo.INDICATOR).all(axis=1).mean(),
        "f1_micro": f1_score(zoo.INDICATOR, predicted, average="micro"),
        "f1_macro": f1_score(zoo.INDICATOR, predicted, average="macro"),
        "epi": metrics.explanatory_power_index(vectors, y, random_state=0).score,
    }
    assert table.loc["lrp", list(expected)].to_dict() == pytest.approx(expected)
    assert table.loc["lrp", "deletion_area_low"] > table.loc["random", "deletion_area_high"]
    assert table.loc["lrp", "sanity"] > 0.3


def test_a_search_takes_lists_of_labels():
    scoring = metrics.make_explanation_scorer(["epi", "deletion_area"], random_state=0)
    explainer = EIExplainer(zoo.model("tags-svm"))
    search = GridSearchCV(
        explainer, {"smooth": [True, False]}, scoring=scoring, refit="deletion_area", cv=2
    )
    assert search.fit(zoo.X, zoo.TAGS).best_params_ == {"smooth": False}
    assert (search.cv_results_["mean_test_epi"] > 0.5).all()


@pytest.mark.parametrize(
    ("name", "y", "message"),
    [
        ("tags-svm", [["music", "sport"], []], "y holds 'sport', which is not one of"),
        ("tags-svm", ["music", "praise"], "not a list of labels"),
        ("tags-ridge", np.eye(2), "y has 2 columns, but the model has the 3 labels"),
        ("svm", [["positive", "negative"], []], "several labels per document"),
    ],
)
def test_labels_that_do_not_fit_the_model_are_named(name, y, message):
    with pytest.raises(ValueError, match=message):
        metrics.compare_explainers({"lrp": LRPExplainer(zoo.model(name))}, zoo.X[:2], y)
