import numpy as np
import pytest
from numpy.testing import assert_allclose

from skxai import BaselineExplainer, EIExplainer, LRPExplainer
from skxai.metrics import deletion_curve, make_deletion_scorer
from tests import zoo

X = [*zoo.X[:70], "good", ""]


@pytest.mark.parametrize("order", ["descending", "ascending"])
@pytest.mark.parametrize("name", ["svm", "cnn", "lstm-regressor"])
def test_equals_deleting_words_and_predicting_again(name, order):
    model = zoo.model(name)
    y = {"svm": zoo.LABELS, "cnn": zoo.THREE}.get(name)
    y = None if y is None else y[: len(X)]
    explanations = LRPExplainer(model).fit(X).explain(X)
    curve = deletion_curve(model, explanations, y=y, max_words=4, order=order)

    outputs, accuracies = [], []
    for count in range(5):
        texts = []
        for why in explanations:
            sign = -1 if order == "descending" else 1
            gone = sorted(range(len(why.scores)), key=lambda i: sign * why.scores[i])[:count]
            texts.append(" ".join("zzqx" if i in gone else t for i, t in enumerate(why.tokens)))
        if y is None:
            outputs.append(model.predict(texts).mean())
            continue
        values = (
            model.predict_proba(texts)
            if name == "cnn"
            else np.outer(model.decision_function(texts), [-1, 1])
        )
        outputs.append(values[model.predict(X)[:, None] == model.classes_].mean())
        accuracies.append(model.score(texts, y))
    assert_allclose(curve.change, np.subtract(outputs, outputs[0]), atol=1e-6)
    assert curve.accuracy is None if y is None else curve.accuracy.tolist() == accuracies


@pytest.mark.parametrize("name", ["svm", "svm-regressor", "union"])
def test_the_scorer_ranks_a_real_explanation_above_a_random_one(name):
    model, scorer = zoo.model(name), make_deletion_scorer(max_words=5)
    random = BaselineExplainer(model, weights="random", random_state=0).fit(X)
    assert scorer(EIExplainer(model).fit(X), X) > scorer(random, X) + 0.2


def test_explanations_of_another_model_are_refused():
    explanations = LRPExplainer(zoo.model("svm")).fit(X).explain(["I found it a good film"])
    with pytest.raises(ValueError, match="Pass the model that was explained"):
        deletion_curve(zoo.model("search"), explanations)
    with pytest.raises(ValueError, match="one label for each"):
        deletion_curve(zoo.model("svm"), explanations, y=zoo.LABELS)


def test_a_model_that_reads_a_table_is_given_its_rows():
    model, table = zoo.model("table"), zoo.inputs("table", ["superb", "dull"])
    explanations = EIExplainer(model).fit(table).explain(table, target="positive")
    curve = deletion_curve(model, explanations, max_words=1, X=table)
    change = model.predict_proba(table.assign(text="")) - model.predict_proba(table)
    assert curve.change[1] == pytest.approx(change[:, 1].mean())
