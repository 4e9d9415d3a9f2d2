"""Linear models over terms, whose relevances and gradients have a closed form."""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import linear_model, svm

from skxai._adapters.base import Adapter, Method, Sensitivity, WordScores
from skxai._adapters.black_box import check_outputs, note_precision
from skxai._adapters.documents import Document, Inputs
from skxai._adapters.estimator import EstimatorAdapter, Reading
from skxai._adapters.linear_spans import SpanMargins
from skxai._adapters.targets import target_weights
from skxai._utils import Array, expand_ranges

# Exact types: a subclass may predict in another way than by its coefficients.
LINEAR_MODELS = frozenset(
    [svm.LinearSVC, svm.LinearSVR]
    + [
        getattr(linear_model, name)
        for name in """ElasticNet ElasticNetCV HuberRegressor Lasso LassoCV LinearRegression
        LogisticRegression LogisticRegressionCV PassiveAggressiveClassifier
        PassiveAggressiveRegressor Perceptron Ridge RidgeCV RidgeClassifier RidgeClassifierCV
        SGDClassifier SGDRegressor""".split()
        if hasattr(linear_model, name)
    ]
)


class LinearAdapter(EstimatorAdapter):
    """Vectorizers, steps that rescale or select their columns, and a linear model."""

    def __init__(self, estimator: Any) -> None:
        super().__init__(estimator)
        self.model = self.steps[-1]
        if SpanMargins.serves(self.steps, self.features):
            self.fast_path = "linear"
        if any(getattr(s.vectorizer, "dtype", None) == np.float32 for s in self.features.sources):
            self.precision = 1e-6

    @cached_property
    def _coefficients(self) -> tuple[Array, Array]:
        """The weights (n_outputs, n_features) and intercepts (n_outputs,)."""
        weights = self.model.coef_
        weights = np.atleast_2d(weights.toarray() if sparse.issparse(weights) else weights)
        intercepts = np.broadcast_to(self.model.intercept_, len(weights))
        if len(weights) == 1 and self.n_outputs == 2:
            return np.vstack([-weights, weights]), np.r_[-intercepts, intercepts]
        return weights, intercepts

    def own_predictions(self, documents: Sequence[Document]) -> Array:
        """Take the largest output, as every linear model does."""
        return Adapter.own_predictions(self, documents)

    def fast_span_outputs(
        self, documents: Sequence[Document], spans: Sequence[Array], response: str
    ) -> Iterator[Array]:
        """Update each document's dot product and norm by the few terms that a span changes."""
        margins = SpanMargins(self.steps, self.features.sources[0], *self._coefficients)
        for document, its_spans in zip(documents, spans, strict=True):
            scores = margins(document, its_spans)
            yield scores if response == "score" else self._probabilities(scores)

    def _probabilities(self, margins: Array) -> Array:
        """Apply the model's own link function, through a copy whose features are the margins."""
        margins = margins[:, 1:] if self.n_outputs == 2 else margins
        link = copy.copy(self.model)
        link.n_features_in_ = margins.shape[1]
        link.coef_, link.intercept_ = np.eye(margins.shape[1]), np.zeros(margins.shape[1])
        return link.predict_proba(margins)

    def require(self, method: Method) -> None:
        """Allow both methods."""

    def word_scores(
        self, documents: Sequence[Document], method: Method, targets: Array
    ) -> list[WordScores]:
        """Score each term, and share its score among the words that it is made of."""
        X, inverse = self.model_input(documents)
        features, outputs = self._forward(X)
        features, outputs = features[inverse], outputs[inverse]
        each = target_weights(targets, outputs).swapaxes(0, 1)
        term_scores = np.array([self._term_scores(features, method, mix) for mix in each])
        signed = not isinstance(method, Sensitivity)
        results = []
        for row, document in enumerate(documents):
            terms = slice(*features.indptr[row : row + 2])
            scores = _share_out(
                document.encoded,
                document.n_words,
                features.indices[terms],
                term_scores[:, terms],
                signed,
            )
            results.append(WordScores(outputs[row], scores))
        return results

    def summaries(
        self, inputs: Inputs, method: Method, targets: Array, *, elementwise: bool
    ) -> Any:
        """Return the scores of the terms that are present, in the model's own columns."""
        features, outputs = self._forward(inputs.texts if self.column is None else inputs.table)
        features.data = self._term_scores(features, method, target_weights(targets, outputs)[:, 0])
        return features

    def feature_names(self) -> Array:
        """Name the model's own features; hashed ones only have numbers."""
        names = None
        try:
            for step in self.steps[:-1]:
                names = step.get_feature_names_out(names)
        except AttributeError:
            names = [f"feature{column}" for column in range(self.features.width)]
        return np.asarray(names, dtype=object)

    def _forward(self, X: Any) -> tuple[sparse.csr_matrix, Array]:
        """Return the features and the outputs, both computed by the model itself."""
        for step in self.steps[:-1]:
            X = step.transform(X)
        scores = self.model.predict(X) if self.classes is None else self.model.decision_function(X)
        note_precision(self, scores)
        features = sparse.csr_matrix(X, dtype=float)
        features.eliminate_zeros()  # hashed terms can cancel
        features.sort_indices()
        return features, check_outputs(scores, X.shape[0], self.classes, "score", "The model")

    def _term_scores(self, features: sparse.csr_matrix, method: Method, mix: Array) -> Array:
        """Score each stored entry of `features`, given the weight of each output in each row."""
        weights, intercepts = self._coefficients
        n_terms = np.diff(features.indptr)
        rows, columns = np.nonzero(mix)
        pairs, entries = expand_ranges(features.indptr[rows], features.indptr[rows + 1])
        parts = mix[rows, columns][pairs] * weights[columns[pairs], features.indices[entries]]
        weight = np.bincount(entries, parts, features.nnz).astype(float)
        if isinstance(method, Sensitivity):
            return weight**2
        bias_factor = 1.0 if method.bias_factor is None else method.bias_factor
        bias_share = bias_factor * (mix @ intercepts) / np.maximum(n_terms, 1)
        return weight * features.data + np.repeat(bias_share, n_terms)


def _share_out(
    reading: Reading, n_words: int, columns: Array, scores: Array, signed: bool
) -> Array:
    """Turn scores of the sorted `columns`, with shape (n_targets, n_terms), into word scores."""
    terms = np.searchsorted(columns, reading.columns)
    present = np.append(columns, -1)[terms] == reading.columns
    terms, words, shares = terms[present], reading.words[present], reading.shares[present]
    # Where hashed signs cancel and the column is kept all the same, signs cannot say who did what.
    cancelled = np.abs(np.bincount(terms, shares))[terms] < 1e-9
    shares = np.where(cancelled | (not signed), np.abs(shares), shares)
    shares /= np.bincount(terms, shares)[terms]
    return np.array(
        [np.bincount(words + 1, row[terms] * shares, n_words + 1)[1:] for row in scores]
    )
