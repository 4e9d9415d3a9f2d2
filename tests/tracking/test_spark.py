"""A logged explainer as a function of Spark."""

import shutil
import sys

import mlflow
import pytest

from skxai import AutoExplainer, EIExplainer, tracking
from skxai.models import make_svm
from tests import zoo

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("workspace")]

TEXTS = ["", "None", "The plot was not good, café.", *zoo.X[:9]]
LABELS = {
    "classification": [0, 1, 2] * 4,
    "regression": [0.5 * n for n in range(12)],
    "multilabel": [["a"], ["a", "b"], []] * 4,
}


@pytest.fixture(scope="module")
def spark():
    sql = pytest.importorskip("pyspark.sql")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        builder = sql.SparkSession.builder.master("local[1]").config("spark.ui.enabled", False)
        with builder.config("spark.driver.host", "127.0.0.1").getOrCreate() as session:
            yield session


def on_spark(spark, estimator):
    """Return the result's type, and the result for each document."""
    tracking.use_store("mlruns")
    with mlflow.start_run():
        function = mlflow.pyfunc.spark_udf(spark, tracking.log_model(estimator))
    table = spark.createDataFrame([(text,) for text in TEXTS], "text string")
    result = table.select(function("text").alias("why"))
    return result.schema["why"].dataType, [row.why for row in result.collect()]


def assert_same(spark, explainer):
    kind, found = on_spark(spark, explainer)
    for row, why in zip(found, explainer.explain(TEXTS), strict=True):
        assert [word.text for word in row.words] == list(why.tokens)
        assert [word.score for word in row.words] == pytest.approx(why.scores.tolist())
        assert [phrase.text for phrase in row.phrases] == [phrase.text for phrase in why.phrases]
        is_list = isinstance(why.prediction, tuple)
        assert row.prediction == pytest.approx(list(why.prediction) if is_list else why.prediction)
        assert row.asDict().get("target") == why.target
        assert row.asDict().get("against") == why.against
    return kind


def test_the_result_is_typed(spark):
    kind = assert_same(spark, AutoExplainer(zoo.model("svm")).fit(TEXTS))
    assert kind["prediction"].dataType.simpleString() == "string"
    assert kind["words"].dataType.elementType["score"].dataType.simpleString() == "double"


@pytest.mark.parametrize("task", LABELS)
def test_every_task(spark, task):
    assert_same(spark, EIExplainer(make_svm(task=task)).fit(TEXTS, LABELS[task]))


def test_a_plain_model(spark):
    assert on_spark(spark, zoo.model("svm"))[1] == zoo.model("svm").predict(TEXTS).tolist()
