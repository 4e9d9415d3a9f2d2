"""Documents without a label are left out of the figures, and counted."""

import base64
import re
import zlib

import numpy as np
import pandas as pd
import pytest

from skxai import LRPExplainer, audit, make_report
from skxai.metrics import compare_explainers
from tests import zoo

X = list(zoo.X[:40])
KNOWN = np.arange(40) % 4 > 0
LABELS = np.where(np.arange(40) % 7, zoo.LABELS[:40], "positive")


def with_gaps(y, missing=None):
    return [label if is_known else missing for label, is_known in zip(y, KNOWN, strict=True)]


CASES = {
    "None": ("svm", LABELS, with_gaps(LABELS)),
    "NaN": ("svm", LABELS, pd.Series(with_gaps(LABELS, np.nan))),
    "NA": ("svm", LABELS, pd.Series(with_gaps(LABELS), dtype="string")),
    "numbers": ("svm-regressor", zoo.RATINGS[:40], np.array(with_gaps(zoo.RATINGS[:40], np.nan))),
    "lists": ("tags-svm", zoo.TAGS[:40], with_gaps(zoo.TAGS[:40])),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_the_figures_are_those_of_the_labelled_documents(case):
    name, whole, y = CASES[case]
    model, rows = zoo.model(name), np.flatnonzero(KNOWN)
    explainers = {"lrp": LRPExplainer(model).fit(X)}
    figure = "mae" if case == "numbers" else "accuracy"
    expected = compare_explainers(
        explainers, [X[row] for row in rows], [whole[row] for row in rows]
    )
    with pytest.warns(UserWarning, match=r"Left out 10 documents whose label is missing"):
        assert compare_explainers(explainers, X, y)[figure].equals(expected[figure])
    report = make_report(explainers, X, y)
    assert report.comparison[figure].iloc[0] == expected[figure].iloc[0]
    assert "Left out 10 documents" in report.summary
    [packed] = re.findall(r">([\w+/]{200,}=*)<", report.to_html())
    names = re.findall(r"X\[(\d+)\]", zlib.decompress(base64.b64decode(packed)).decode())
    assert set(map(int, names)) == set(rows)


def test_the_audit():
    model, y = zoo.model("svm"), with_gaps(LABELS)
    found = audit.find_shortcuts(model, X, y)
    assert "leaves out 10 documents" in found.attrs["summary"]
    term = found.sort_values("n_changed").iloc[-1]
    without = model.predict(audit.TermRemover([term["text"]]).transform(X))
    assert term["accuracy_without"] == pytest.approx(np.mean((without == LABELS)[KNOWN]))
    old = zoo.model("function")
    comparison = audit.compare_models(old, model, X, y)
    accuracies = [np.mean((one.predict(X) == LABELS)[KNOWN]) for one in (old, model)]
    assert "from {:.3f} to {:.3f}".format(*accuracies) in comparison.summary
    changed = comparison.predictions
    assert set(changed.loc[~KNOWN[changed["row"]], "outcome"]) == {"changed"}
