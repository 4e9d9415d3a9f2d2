"""What retraining without one row would change (Koh and Liang, 2017).

One Newton step from the optimum gives the change of a document's score as

    weight[i] * (x @ inverse(H) @ features[i]) / (1 - leverage[i]),

where H is the Hessian of the penalised loss. For a squared loss that is exact. The plain influence
function lacks the divisor, and gives about half the change: a text is often the only one with some
of its words, so its leverage is high.

With B as the rows times the roots of their curvatures, H = I + B.T @ B. The diagonal of
M = inverse(I + B @ B.T) is 1 - leverage. Either inverse gives the other, by Woodbury's identity.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from skxai._utils import Array

_LARGEST_INVERSE = 2000  # beyond this many rows and features, no inverse is formed
_NEGLIGIBLE = 1e-3  # a row whose leverage is below this is left out of the Hessian


class _Accuracy(NamedTuple):
    """The settings of the iterative solution, which stands in for a large inverse."""

    n_probes: int  # random vectors, from which the diagonal is estimated
    tolerance: float
    dtype: type


_PRECISE, _ROUGH = _Accuracy(64, 1e-5, np.float64), _Accuracy(16, 2e-3, np.float32)


class Influence:
    """The effects of all training rows on one output."""

    def __init__(
        self, features: Any, weights: Array, curvatures: Array, constant: float, *, is_rough: bool
    ) -> None:
        """`constant` is the value of the feature that stands for the intercept."""
        self.features, self.constant = features, constant
        is_active = curvatures * (row_norms(features, squared=True) + 1) > _NEGLIGIBLE
        roots = sparse.diags(np.sqrt(curvatures[is_active]))
        rows = roots @ self._with_constant(features[is_active])
        self._solve, diagonal = _inverse(rows, _ROUGH if is_rough else _PRECISE)
        self._factors = weights.copy()
        self._factors[is_active] /= diagonal

    def effects(self, documents: Any) -> Array:
        """Return the fall of each document's score without each row, (n_documents, n_rows)."""
        asked = self._with_constant(documents).T
        solved = self._solve(asked.toarray() if sparse.issparse(asked) else asked)
        return (self.features @ solved[:-1] + self.constant * solved[-1]).T * self._factors

    def _with_constant(self, features: Any) -> Any:
        column = np.full((features.shape[0], 1), self.constant)
        if sparse.issparse(features):
            return sparse.hstack([features, column], format="csr")
        return np.hstack([features, column])


def _inverse(rows: Any, accuracy: _Accuracy) -> tuple[Callable[[Array], Array], Array]:
    """Return the function that multiplies by the inverse of H, and the diagonal of M."""
    n_rows, n_features = rows.shape
    if n_rows <= min(n_features, _LARGEST_INVERSE):
        inverse = _inverted(safe_sparse_dot(rows, rows.T, dense_output=True))
        return lambda v: v - rows.T @ (inverse @ (rows @ v)), inverse.diagonal()
    if n_features <= _LARGEST_INVERSE:
        small = _inverted(safe_sparse_dot(rows.T, rows, dense_output=True))
        leverages = [
            np.ravel(sparse.csr_matrix(some).multiply(some @ small).sum(axis=1))
            for some in (rows[start : start + n_features] for start in range(0, n_rows, n_features))
        ]
        return small.__matmul__, 1 - np.concatenate(leverages)
    probes = np.random.default_rng(0).choice([-1.0, 1.0], (n_rows, accuracy.n_probes))
    rows = rows.astype(accuracy.dtype)
    estimates = np.mean(probes * _solved(rows, accuracy, probes), axis=1)  # Hutchinson's estimator
    lowest = 1 / (2 + row_norms(rows[:, :-1], squared=True))
    # Woodbury's identity would magnify the error of an iterative solution, so H is solved itself.
    return partial(_solved_where_used, rows, accuracy), np.clip(estimates, lowest, 1)


def _solved_where_used(rows: Any, accuracy: _Accuracy, vectors: Array) -> Array:
    """Multiply by the inverse of H, which is the identity for the features that no row has."""
    used = np.unique(rows.indices) if sparse.issparse(rows) else slice(None)
    solved = vectors.copy()
    solved[used] = _solved(rows[:, used].T, accuracy, vectors[used])
    return solved


def _solved(factor: Any, accuracy: _Accuracy, vectors: Array) -> Array:
    """Multiply by the inverse of I + factor @ factor.T, with conjugate gradients."""

    def multiply(flat: Array) -> Array:
        return flat + np.ravel(factor @ (factor.T @ flat.reshape(vectors.shape)))

    operator = LinearOperator((vectors.size, vectors.size), multiply, dtype=accuracy.dtype)
    solved, _ = cg(operator, vectors.ravel().astype(accuracy.dtype), rtol=accuracy.tolerance)
    return solved.reshape(vectors.shape)


def _inverted(gram: Array) -> Array:
    identity = np.eye(len(gram))
    return linalg.cho_solve(linalg.cho_factor(gram + identity), identity) if len(gram) else gram
