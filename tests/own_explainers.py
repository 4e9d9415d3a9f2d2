"""Explainers as a user would write them, from public names alone."""

import re

import numpy as np
from sklearn.base import BaseEstimator

from skxai import Explanation, MaskingExplainer


class WindowExplainer(MaskingExplainer):
    """Score a word by what the model loses without it and its neighbours."""

    def __init__(self, estimator, *, radius=1):
        self.estimator = estimator
        self.radius = radius

    def score_words(self, words, output):
        places = np.arange(len(words))
        kept = np.abs(places[:, None] - places) > self.radius
        return output(np.ones((1, len(words)), bool)) - output(kept)


class CoefficientExplainer(BaseEstimator):
    """Inherit nothing from skxai: give each word its weight in a binary linear pipeline."""

    def __init__(self, estimator, *, sign=1):
        self.estimator = estimator
        self.sign = sign

    def fit(self, X, y=None):
        self.estimator_ = getattr(self.estimator, "estimator", self.estimator)  # if it is frozen
        vectorizer, model = self.estimator_
        self.weights_ = dict(zip(vectorizer.get_feature_names_out(), model.coef_[0], strict=True))
        return self

    def explain(self, X, target=None):
        predictions = self.estimator_.predict(X).tolist()
        targets = predictions if target is None else np.broadcast_to(target, len(X)).tolist()
        return list(map(self._explain, X, targets, predictions))

    def _explain(self, text, target, prediction):
        words = list(re.finditer(r"\b\w\w+\b", text))
        sign = self.sign if target == self.estimator_.classes_[1] else -self.sign
        scores = [sign * self.weights_.get(word[0].lower(), 0) for word in words]
        return Explanation(
            text=text,
            offsets=[word.span() for word in words],
            scores=scores,
            target=target,
            prediction=prediction,
            value=sum(scores),
            method="coefficients",
            unit="weight",
        )
