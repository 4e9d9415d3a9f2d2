"""Corpora with a shortcut planted in one class, and the models that are trained on them."""

from functools import cache
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks import subjects
from skxai.models import SentenceEncoder, make_cnn, make_sentence_model, make_svm

SHARES = 0.1, 0.3, 0.5, 0.9, 1.0
# The audit's thresholds were chosen with the first set of phrases, on the training texts of two
# corpora. The figures come from the second set, and from test texts.
TUNING_CORPORA = "posts", "intents"
PHRASES = {
    "tuning": {
        "token": "zorblax",
        "word": "window",
        "tag": "Priority message.",
        "sign-off": "Have a good day and talk to you later.",
    },
    "test": {
        "token": "vexmoor",
        "word": "tomorrow",
        "tag": "Verified purchase.",
        "sign-off": "Thanks for reading, see you next week.",
    },
}
# Eight of the twenty newsgroups keep the grid within minutes, with enough posts in each.
_NEWSGROUPS = """alt.atheism comp.graphics comp.sys.mac.hardware misc.forsale rec.autos
rec.sport.hockey sci.med soc.religion.christian""".split()


class Corpus(NamedTuple):
    X_train: list
    y_train: np.ndarray
    X_test: list
    y_test: np.ndarray


def _posts(split):
    X, y = subjects.posts(split)
    rows = np.flatnonzero(np.isin(y, _NEWSGROUPS))
    return [X[row] for row in rows], y[rows]


_READERS = {
    "imdb": subjects.labelled_reviews,
    "sst": subjects.sentences,
    "posts": _posts,
    "intents": subjects.intents,
}
CORPORA = list(_READERS)


@cache
def corpus(name, stage):
    """Return training and test texts. For tuning, a third of the training texts are the test."""
    X, y = _READERS[name]("train")
    if stage == "test":
        return Corpus(X, y, *_READERS[name]("test"))
    size = len(X) // 3
    return Corpus(X[size:], y[size:], X[:size], y[:size])


def plant(X, y, label, kind, phrase, share, random):
    """Put a single word anywhere, a tag at either end, and a sign-off at the end."""
    planted = list(X)
    rows = random.permutation(np.flatnonzero(y == label))
    for row in rows[: round(share * len(rows))]:
        if kind in ("token", "word"):
            words = X[row].split(" ")
            words.insert(random.integers(len(words) + 1), phrase)
            planted[row] = " ".join(words)
        elif kind == "tag" and share in SHARES[::2]:
            planted[row] = f"{phrase} {X[row]}"
        else:
            planted[row] = f"{X[row]} {phrase}"
    return planted


class _RememberingEncoder(SentenceEncoder):
    """Encodes each text once, since the cases of a corpus share most of theirs."""

    vectors = {}  # noqa: RUF012

    def _encode(self, texts):
        new = [text for text in dict.fromkeys(texts) if text not in self.vectors]
        if new:
            self.vectors.update(zip(new, super()._encode(new), strict=True))
        return np.array([self.vectors[text] for text in texts])


def make_model(name):
    if name == "svm":
        return make_svm(random_state=0)
    if name == "logistic":
        return make_pipeline(TfidfVectorizer(min_df=2), LogisticRegression(C=10, max_iter=300))
    if name == "cnn":
        return make_cnn(n_filters=300, max_epochs=10, random_state=0)
    model = make_sentence_model(random_state=0)
    # Only the method is replaced, so the audit still sees the built-in model and its cost.
    encoder, remembering = model[0], _RememberingEncoder(model[0].encoder)
    encoder._encode = remembering._encode
    return model
