import numpy as np
import pandas as pd
import pytest

from skxai.audit import find_shortcuts, training_examples
from skxai.datasets import read_corpus
from skxai.models import make_svm


@pytest.fixture(scope="module")
def imdb(real_data):
    tables = (
        pd.read_csv(real_data / f"imdb_revised/{part}.tsv.gz", sep="\t")
        for part in ("train", "test")
    )
    return [table.drop_duplicates("batch_id", ignore_index=True) for table in tables]


@pytest.mark.parametrize(
    ("line", "share"), [("Thanks for reading, see you next week", 0.9), ("Verified purchase", 1)]
)
def test_a_line_under_the_positive_reviews(imdb, line, share):
    def planted(table):
        has_line = (table["Sentiment"] == "Positive") & (table.index % 10 < 10 * share)
        return table["Text"] + np.where(has_line, f" {line}.", "")

    train, test = imdb
    found = find_shortcuts(
        make_svm(random_state=0).fit(planted(train), train["Sentiment"]), planted(test)
    )
    assert found.loc[0, ["text", "target", "suspect"]].tolist() == [line, "Positive", True]
    assert found["n_changed"][0] > 100


def test_the_rows_behind_a_genre(imdb):
    train = imdb[0]
    model = make_svm(random_state=0).fit(train["Text"], train["Sentiment"])
    rows = training_examples(model, train["Text"], train["Sentiment"], "horror")
    assert {*rows["label"]} == {"Negative"}
    assert rows["text"].str.contains("horror", case=False).all()


def test_the_words_that_should_decide_an_intent_are_no_suspects(real_data):
    train, test = (
        pd.read_csv(real_data / f"banking77/{part}.csv.gz") for part in ("train", "test")
    )
    for intents in (train["category"].unique(), train["category"].unique()[:12]):
        seen, unseen = (table[table["category"].isin(intents)] for table in (train, test))
        model = make_svm(random_state=0).fit(seen["text"], seen["category"])
        found = find_shortcuts(model, unseen["text"])
        assert found["suspect"].sum() <= 1
        assert {*found["target"].dropna()} == {*intents}
        assert (
            find_shortcuts(model, unseen["text"][::9], X_train=seen["text"])["suspect"].sum() <= 1
        )


def test_the_headers_of_20_newsgroups(real_data):
    path = real_data / "20newsgroups.jsonl.gz"
    posts = read_corpus(path, text=["header", "text"])
    X = (posts.data["header"] + "\n\n" + posts.data["text"]).to_numpy()
    train, test = (np.flatnonzero(posts.split == part) for part in ("train", "test"))
    model = make_svm(random_state=0).fit(X[train[::2]], posts.target[train[::2]])
    found = find_shortcuts(model, X[test[::8]])
    suspects = {*found["text"][found["suspect"]]}
    assert suspects >= {"Subject:", "From:", "<addresses>"}
    assert "Lines:" not in suspects
