"""What models that have not seen a row expect its label to be."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import optimize, sparse, special
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.utils.parallel import Parallel, delayed

from skxai._tasks import Task
from skxai._utils import Array
from skxai.audit._linear import fit_ridge, fit_svm, word_vectors

N_FOLDS = 5
# These were chosen on the tuning rows of benchmarks/data/corpora.py.
_N_VOTERS, _VECTOR_ALPHA = 30, 3.0
_WEIGHTS = 1 / 6, 1 / 6, 2 / 3  # of the models of words and of vectors, and of the neighbours' vote
_SMOOTHING = 0.02  # this much of each estimate is spread evenly, so that none has a veto
_CELLS_AT_ONCE = 10_000_000


class Evidence:
    """Out-of-fold estimates for labelled texts. A group of duplicates stays in one fold."""

    def __init__(
        self,
        task: Task,
        truth: Array,
        texts: list[str],
        groups: Array,
        vectors: Any,
        seed: int,
        n_jobs: int | None = None,
    ) -> None:
        self.n_jobs = n_jobs
        self.task, self.truth, self.groups = task, truth, groups
        self.targets = task.indicator(truth).astype(float) if task.has_classes else truth[:, None]
        self.folds = _folds(groups, truth, seed)
        self.tfidf, self.vocabulary = word_vectors(texts)
        fit = fit_svm if task.has_classes else fit_ridge
        scores, self._word_weights = self._out_of_fold(self.tfidf, fit)
        self.estimates = self._calibrated(scores)  # probabilities, or a regressor's values
        self.vectors = self.tfidf
        if vectors is not None:
            self.vectors = normalize(vectors - vectors.mean(axis=0))
            scores, _ = self._out_of_fold(self.vectors, partial(fit_ridge, alpha=_VECTOR_ALPHA))
            self.estimates = self._pooled([self.estimates, self._calibrated(scores), self._vote()])

    def _out_of_fold(self, features: Any, fit: Callable[..., Any]) -> tuple[Array, Array]:
        """Return each row's scores, and the weights (n_folds, n_outputs, n_features)."""
        scores = np.zeros(self.targets.shape)
        weights = np.zeros((N_FOLDS, self.task.n_outputs, features.shape[1]), np.float32)
        folds = np.unique(self.folds)
        fitted = Parallel(self.n_jobs)(
            delayed(fit)(features[self.folds != fold], self.targets[self.folds != fold])
            for fold in folds
        )
        for fold, (fold_weights, intercepts) in zip(folds, fitted, strict=True):
            is_held, weights[fold] = self.folds == fold, fold_weights
            scores[is_held] = features[is_held] @ weights[fold].T + intercepts
        return scores, weights

    def _calibrated(self, scores: Array) -> Array:
        """Fit one temperature for competing classes, or else a line for each output."""
        if self.task.classes_compete:

            def loss(factor: float) -> float:
                logits = factor * scores
                own = logits[np.arange(len(scores)), self.truth]
                return float(np.mean(special.logsumexp(logits, axis=1) - own))

            best = optimize.minimize_scalar(loss, bounds=(0, 50), options={"xatol": 0.01})
            return self.task.probabilities(best.x * scores)
        columns = []
        for score, target in zip(scores.T, self.targets.T, strict=True):
            score = (score - score.mean()) / (score.std() or 1)
            # Out of fold, a score with no signal goes against its label, which is no evidence.
            slope = max(np.mean(score * target), 0)
            if self.task.has_classes and slope > 1e-9:
                model = LogisticRegression().fit(score[:, None], target)
                columns.append(model.predict_proba(score[:, None])[:, 1])
            else:
                columns.append(target.mean() + slope * score)
        return np.column_stack(columns)

    def _vote(self) -> Array:
        """Let the nearest rows vote, each with the inverse square root of its rank."""
        rows, similarities = self.nearest(np.arange(len(self.truth)), _N_VOTERS)
        weights = np.isfinite(similarities) / np.sqrt(np.arange(1, rows.shape[1] + 1))
        weights /= weights.sum(axis=1, keepdims=True)
        votes = weights.ravel(), rows.ravel(), np.arange(0, rows.size + 1, rows.shape[1])
        return sparse.csr_matrix(votes, (len(rows), len(rows))) @ self.targets

    def _pooled(self, estimates: list[Array]) -> Array:
        """Take the weighted mean of numbers, and of the logarithms of probabilities."""
        if not self.task.has_classes:
            return np.average(estimates, axis=0, weights=_WEIGHTS)
        even = 1 / max(self.task.n_outputs, 2)
        smoothed = [(1 - _SMOOTHING) * one + _SMOOTHING * even for one in estimates]
        logits = [self.task.unsaturated(one, "probability") for one in smoothed]
        return self.task.probabilities(np.average(logits, axis=0, weights=_WEIGHTS))

    def nearest(self, rows: Array, n_nearest: int) -> tuple[Array, Array]:
        """Return each row's nearest rows outside its own group, and their cosines."""
        found, n_nearest = [], min(n_nearest, len(self.truth))
        by_column = self.vectors.T.tocsr() if sparse.issparse(self.vectors) else self.vectors.T
        for some in np.array_split(rows, len(rows) * len(self.truth) // _CELLS_AT_ONCE + 1):
            cosines = self.vectors[some] @ by_column
            cosines = cosines.toarray() if sparse.issparse(cosines) else cosines
            cosines[self.groups[some, None] == self.groups] = -np.inf
            best = np.sort(np.argpartition(-cosines, n_nearest - 1, axis=1)[:, :n_nearest])
            cosines = np.take_along_axis(cosines, best, axis=1)
            order = np.argsort(-cosines.round(5), axis=1, kind="stable")
            found.append([np.take_along_axis(one, order, axis=1) for one in (best, cosines)])
        nearest, cosines = map(np.vstack, zip(*found, strict=True))
        return nearest, cosines

    def words(self, toward: Array, away: Array, n_words: int) -> list[list[str]]:
        """List each row's words that most raise one output above another. -1 stands for none."""
        cells = self.tfidf.tocoo()
        products = np.zeros(cells.nnz)
        for sign, columns in [(1, toward[cells.row]), (-1, away[cells.row])]:
            weights = self._word_weights[self.folds[cells.row], columns, cells.col]
            products += sign * (columns >= 0) * weights * cells.data
        order = np.lexsort([-products, cells.row])
        ranks = np.arange(cells.nnz) - self.tfidf.indptr[cells.row[order]]
        order = order[(ranks < n_words) & (products[order] > 0)]
        found: list[list[str]] = [[] for _ in toward]
        for row, word in zip(cells.row[order], self.vocabulary[cells.col[order]], strict=True):
            found[row] += [word] if word else []
        return found


def _folds(groups: Array, truth: Array, seed: int) -> Array:
    """Deal the groups to the folds in the order of their labels, which stratifies any task."""
    _, firsts, groups = np.unique(groups, return_index=True, return_inverse=True)
    strata = np.unique(truth[firsts], axis=0, return_inverse=True)[1].ravel()
    order = np.lexsort([np.random.RandomState(seed).permutation(len(firsts)), strata])
    return (order.argsort() % N_FOLDS)[groups]
