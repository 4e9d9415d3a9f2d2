"""Generated reviews with something planted in them."""

from functools import cache

import numpy as np

from skxai.datasets import make_reviews
from skxai.models import make_cnn, make_svm

MODELS = {
    "svm": lambda: make_svm(random_state=0),
    "cnn": lambda: make_cnn(n_filters=50, embedding_dim=32, max_epochs=8, random_state=0),
    "regressor": lambda: make_svm(task="regression", random_state=0),
}


@cache
def reviews(seed=11, planted="", share=0, place="anywhere"):
    """Return texts, labels and ratings, with the text in a share of the positive ones."""
    corpus, random, X = make_reviews(1200, random_state=seed), np.random.default_rng(seed), []
    for text, label in zip(corpus.data, corpus.target, strict=True):
        words = text.split()
        if label == "positive" and random.random() < share:
            places = {"start": 0, "end": len(words), "anywhere": random.integers(len(words) + 1)}
            words.insert(places[place], planted)
        X.append(" ".join(words))
    return X, corpus.target, corpus.rating


@cache
def trained(name, *settings):
    """Return a model, and the 300 texts and labels that it has not seen."""
    X, labels, ratings = reviews(*settings)
    y = ratings if name == "regressor" else labels
    return MODELS[name]().fit(X[300:], y[300:]), X[:300], y[:300]
