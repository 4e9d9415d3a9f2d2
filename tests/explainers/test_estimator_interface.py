"""Explainers among the other parts of scikit-learn."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import estimator_checks

from skxai import (
    BaselineExplainer,
    CounterfactualExplainer,
    EIExplainer,
    LRPExplainer,
    SensitivityExplainer,
)
from skxai.metrics import make_deletion_scorer, make_epi_scorer
from skxai.models import make_svm
from tests import zoo
from tests.zoo import LABELS, X

every_explainer = pytest.mark.parametrize(
    "explainer",
    [BaselineExplainer, CounterfactualExplainer, EIExplainer, LRPExplainer, SensitivityExplainer],
)


@pytest.fixture
def fits(monkeypatch):
    """Record the size of each training set that a LinearSVC is fitted on."""
    zoo.model("svm")
    sizes, fit = [], LinearSVC.fit
    monkeypatch.setattr(
        LinearSVC, "fit", lambda self, X, y: sizes.append(len(y)) or fit(self, X, y)
    )
    return sizes


@every_explainer
@pytest.mark.parametrize(
    "check",
    """estimator_cloneable estimator_repr estimator_tags_renamed valid_tag_types mixin_order
    no_attributes_set_in_init get_params_invariance do_not_raise_errors_in_init_or_set_params
    parameters_default_constructible set_params""".split(),
)
def test_scikit_learns_checks_that_need_no_data(explainer, check):
    instance = explainer(FrozenEstimator(zoo.model("svm")))
    getattr(estimator_checks, f"check_{check}")(explainer.__name__, instance)


@every_explainer
def test_an_unfitted_explainer_says_so(explainer):
    for method in ("transform", "explain", "explain_classes"):
        with pytest.raises(NotFittedError):
            getattr(explainer(zoo.model("svm")), method)(X)


@every_explainer
def test_an_unfitted_model_is_cloned_and_trained(explainer):
    model = make_svm(random_state=0)
    fitted = explainer(model).fit(iter(X), LABELS)
    assert fitted.explain(X[:2]) == explainer(zoo.model("svm")).fit(X).explain(X[:2])
    assert not hasattr(model[-1], "coef_")
    with pytest.raises(ValueError, match="y is None"):
        explainer(model).fit(X)
    with pytest.raises(NotFittedError, match="prefit=True"):
        explainer(model, prefit=True).fit(X, LABELS)


@pytest.mark.parametrize("wrap", [lambda model: model, FrozenEstimator])
def test_a_search_trains_no_fitted_model(wrap, fits):
    scoring = {
        "epi": make_epi_scorer(random_state=0),
        "deletion": make_deletion_scorer(max_words=3),
    }
    explainer = EIExplainer(wrap(zoo.model("svm")))
    search = GridSearchCV(
        explainer, {"max_phrase_length": [1, 3]}, scoring=scoring, refit="epi", cv=2
    )
    search.fit(X, LABELS)
    assert fits == []
    assert min(search.cv_results_["mean_test_deletion"]) > 0.3
    assert len(search.best_estimator_.explain(X[:2])) == 2


def test_prefit_false_trains_a_clone_in_each_fold(fits):
    knn = make_pipeline(LRPExplainer(zoo.model("svm"), prefit=False), KNeighborsClassifier())
    cross_val_score(knn, X, LABELS, cv=3, error_score="raise")
    assert fits == [80, 80, 80]


def test_a_fitted_models_settings_change_only_on_a_copy():
    svm = zoo.model("svm")
    with pytest.raises(ValueError, match=r"estimator__svm__C.*prefit=False"):
        LRPExplainer(svm).set_params(estimator__svm__C=5)
    explainer = LRPExplainer(svm, prefit=False).set_params(estimator__svm__C=5).fit(X, LABELS)
    assert (explainer.estimator_[-1].C, svm[-1].C) == (5, 1)


def test_a_grid_over_frozen_models():
    grid = {"estimator": [FrozenEstimator(zoo.model(name)) for name in ("svm", "lstm")]}
    search = GridSearchCV(LRPExplainer(zoo.model("svm")), grid, scoring=make_epi_scorer(), cv=2)
    assert np.isfinite(search.fit(X, LABELS).cv_results_["mean_test_score"]).all()


def test_dense_summaries_as_a_data_frame():
    explainer = LRPExplainer(zoo.model("cnn")).set_output(transform="pandas")
    frame = explainer.fit_transform(pd.Series(X[:2], index=[7, 3]))
    assert (frame.index.tolist(), frame.columns[0]) == ([7, 3], "dimension0")


@pytest.mark.parametrize(
    ("explainer", "setting", "value"),
    [
        (LRPExplainer, "epsilon", -1),
        (LRPExplainer, "bias_factor", 2),
        (LRPExplainer, "output", "vectors"),
        (LRPExplainer, "prefit", "yes"),
        (EIExplainer, "max_phrase_length", 0),
        (EIExplainer, "search", "greedy"),
        (EIExplainer, "response", "logit"),
        (EIExplainer, "scale", None),
        (EIExplainer, "algorithm", "fast"),
        (EIExplainer, "granularity", "paragraph"),
        (LRPExplainer, "contrastive", "yes"),
        (BaselineExplainer, "weights", "idf"),
    ],
)
def test_a_bad_setting_is_named_with_its_value(explainer, setting, value):
    with pytest.raises(ValueError, match=f"{setting} must be .*got {value!r}"):
        explainer(zoo.model("svm"), **{setting: value}).fit(X)


def test_torch_and_mlflow_load_only_when_needed():
    program = """
import sys, skxai, skxai.datasets, skxai.display, skxai.metrics, skxai.models
skxai.LRPExplainer(skxai.models.make_svm()).fit(["a", "b"], [0, 1]).explain(["a"]).to_html()
print(sorted({"torch", "mlflow", "nltk", "matplotlib"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
