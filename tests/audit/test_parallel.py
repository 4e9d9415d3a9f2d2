"""The audits and the report give the same results in one process, in two and on Dask."""

import joblib
import pytest
from pandas.testing import assert_frame_equal

from skxai import LRPExplainer, make_report
from skxai.audit import check_model, inspect_data
from tests.audit.planted import reviews, trained

pytestmark = pytest.mark.slow

PLANT = 11, "Sent by app.", 0.6, "end"


@pytest.fixture(params=["loky", "dask"])
def backend(request):
    if request.param == "dask":
        request.getfixturevalue("cluster")
    with joblib.parallel_config(backend=request.param):
        yield


def test_the_check(backend):
    X, y, _ = reviews(*PLANT)
    new, old = trained("svm", *PLANT)[0], trained("svm")[0]
    alone, spread = (check_model(new, X[:300], y[:300], baseline=old, n_jobs=n) for n in (1, 2))
    assert not alone.passed
    assert spread.to_html() == alone.to_html()


def test_the_data_audit(backend):
    X, y, _ = reviews()
    y = [*y[1:21], *y[20:400]]
    alone, spread = (inspect_data(X[:400], y, n_jobs=n).labels for n in (1, 2))
    assert len(alone)
    assert_frame_equal(spread, alone)


def test_the_report(backend):
    X, y, _ = reviews(*PLANT)
    explainers = {"lrp": LRPExplainer(trained("svm", *PLANT)[0])}
    alone, spread = (make_report(explainers, X[:200], y[:200], n_jobs=n) for n in (1, 2))
    assert spread.summary == alone.summary
    assert "Sent by app" in str(alone.summary)
