import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from skxai import FunctionTextModel
from skxai.audit import find_slices
from tests.audit.planted import reviews, trained

X = reviews()[0][:600]
IS_CHOSEN = np.arange(600) % 8 == 0
CONSTANT = FunctionTextModel(lambda texts: [[1.0, 0.0]] * len(texts), classes=["right", "wrong"])


def labels(inside=0.6, seed=0):
    draws = np.random.default_rng(seed).random(600)
    return np.where(draws < np.where(IS_CHOSEN, inside, 0.1), "wrong", "right")


def edited(edit):
    return [edit(text) if is_chosen else text for text, is_chosen in zip(X, IS_CHOSEN, strict=True)]


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (lambda text: f"{text} Just kidding.", "Just kidding"),
        (str.upper, "<capitals>"),
        (lambda text: f"{text} {len(text)}-{len(text) % 7}", "<shape:0-0>"),
    ],
)
def test_a_weak_slice_and_its_figures(edit, name):
    y = labels()
    [found] = find_slices(CONSTANT, edited(edit), y).itertuples()
    assert found.text == name
    assert found.rows == np.flatnonzero(IS_CHOSEN).tolist()
    assert found.n_documents == 75
    assert found.inside == np.mean(y[IS_CHOSEN] == "right")
    assert found.outside == np.mean(y[~IS_CHOSEN] == "right")
    plain_error = np.sqrt(found.inside * (1 - found.inside) / 75)
    assert found.low < found.inside - 3 * plain_error < found.inside + 3 * plain_error < found.high


@pytest.mark.slow
def test_random_mistakes_give_no_slice():
    columns = {"day": np.arange(600) % 7, "price": np.arange(600) * 0.5}
    tables = [find_slices(CONSTANT, X, labels(0.1, seed), columns=columns) for seed in range(10)]
    assert not any(map(len, tables))
    assert "would not show" in tables[0].attrs["summary"]


def test_the_copies_of_one_mistake_are_no_slice():
    assert find_slices(CONSTANT, [*X, *["Odd one."] * 40], [*labels(0.1), *["wrong"] * 40]).empty


@pytest.mark.parametrize(
    ("values", "name"),
    [
        (np.where(IS_CHOSEN, "app", "web"), "source = app"),
        (np.where(IS_CHOSEN, np.nan, 1.0), "source missing"),
        (np.where(IS_CHOSEN, 1000, 0) + np.arange(600), "source > "),
        (pd.to_datetime(np.where(IS_CHOSEN, 1000, 0) + np.arange(600), unit="D"), "source > 197"),
    ],
)
def test_a_column(values, name):
    columns = pd.DataFrame({"source": values}, index=range(600, 0, -1))
    found = find_slices(CONSTANT, X, labels(), columns=columns)
    assert found["text"][0].startswith(name)
    assert found["kind"][0] == "column"


def test_the_columns_of_the_models_own_table():
    table = pd.DataFrame({"text": X, "source": np.where(IS_CHOSEN, "app", "web")})
    columns = make_column_transformer((TfidfVectorizer(), "text"), (OneHotEncoder(), ["source"]))
    model = make_pipeline(columns, LogisticRegression()).fit(table, reviews()[1][:600])
    y = np.where(IS_CHOSEN, model.predict(table)[::-1], model.predict(table))
    assert find_slices(model, table, y)["text"].tolist() == ["source = app"]


def test_a_regressor_and_missing_labels():
    model, texts = trained("regressor")[0], edited(lambda text: f"{text} Just kidding.")
    errors = np.random.default_rng(0).normal(0, np.where(IS_CHOSEN, 4, 0.5))
    errors[:100] = np.nan
    [found] = find_slices(model, texts, model.predict(texts) + errors).itertuples()
    assert found.rows == [row for row in np.flatnonzero(IS_CHOSEN) if row >= 100]
    assert found.inside == pytest.approx(np.abs(errors[found.rows]).mean())
    assert found.outside < found.low < found.inside < found.high


def test_few_texts_and_bad_input():
    assert "not tested" in find_slices(CONSTANT, X[:10], labels()[:10]).attrs["summary"]
    with pytest.raises(ValueError, match="find_drift"):
        find_slices(CONSTANT, X, None)
    with pytest.raises(ValueError, match="one row for each of the 600"):
        find_slices(CONSTANT, X, labels(), columns={"source": [1, 2]})
