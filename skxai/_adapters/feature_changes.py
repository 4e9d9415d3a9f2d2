"""Carrying changes of counts through the steps of a pipeline, to the sums of its last one.

A copy's features are never written out. In each vectorizer's block they are the document's own,
with a few entries replaced, times one factor that holds all the norms so far.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import SelectorMixin
from sklearn.naive_bayes import BernoulliNB
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import MaxAbsScaler, Normalizer, StandardScaler

from skxai._adapters.features import is_known_vectorizer
from skxai._adapters.pipelines import flatten
from skxai._adapters.term_changes import Changes
from skxai._utils import Array


class Block:
    """One vectorizer's features in a document and in some copies of it."""

    def __init__(self, changes: Changes) -> None:
        self.columns, self.values, self.layout = changes
        self.places = self.layout.indices  # of the replaced entries, among the columns
        self.replaced = self.values[self.places] + self.layout.data
        self.factors = np.ones(self.layout.shape[0])

    def transform(self, function: Callable[[Array], Array]) -> None:
        """Apply a function to each value."""
        self.values, self.replaced = function(self.values), function(self.replaced)

    def rescale(self, scales: Array) -> None:
        """Multiply each term by its own number."""
        self.values, self.replaced = self.values * scales, self.replaced * scales[self.places]

    def totals(self, function: Callable[[Array], Array]) -> Array:
        """Sum a function of the values over each copy, before its factor."""
        whole = function(self.values)
        changes = self._matrix(function(self.replaced) - whole[self.places])
        return whole.sum() + changes @ np.ones(len(whole))

    def is_empty(self) -> Array:
        """Mark the copies with no term left, where sums would leave rounding noise."""
        return self.totals(lambda values: (values != 0).astype(float)) == 0

    def products(self, weights_of: Callable[[Array], Array]) -> Array:
        """Return each copy's product with its columns' weights, which are (n_columns, n_sums)."""
        own = weights_of(self.columns)
        changes = self._matrix(self.replaced - self.values[self.places])
        products = changes @ own
        products += self.values @ own
        products *= (self.factors * ~self.is_empty())[:, None]
        return products

    def _matrix(self, entries: Array) -> sparse.csr_matrix:
        self.layout.data = entries
        return self.layout


Step = Callable[[list[Block]], None]


class NoFastPathError(Exception):
    """A step does something to its features that cannot be followed."""


class Program:
    """What a pipeline does to the counts of each of its vectorizers."""

    def __init__(self) -> None:
        self._steps: list[tuple[Step, slice]] = []
        self._n_blocks = 0
        self._normalised: set[int] = set()

    def sums(self, changes: list[Changes], weights_of: Callable[[Array], Array]) -> Array:
        """Return (n_copies, n_sums), without the intercepts."""
        blocks = list(map(Block, changes))
        for step, members in self._steps:
            step(blocks[members])
        sums = blocks[0].products(weights_of)
        for block in blocks[1:]:
            sums += block.products(weights_of)
        return sums

    def add_branch(self, steps: list[Any], offset: int = 0, weight: float | None = None) -> int:
        """Add steps that start at the text, and return the number of their features."""
        start, (first, *rest) = self._n_blocks, steps
        if isinstance(first, FeatureUnion):
            width = 0
            for name, branch in first.transformer_list:
                if branch != "drop":
                    own_weight = (first.transformer_weights or {}).get(name)
                    width += self.add_branch(flatten(branch), width, own_weight)
        elif is_known_vectorizer(first):
            self._n_blocks += 1
            width = self._add_vectorizer(first, start)
        else:
            raise NoFastPathError
        for step in rest:
            width = self._add_step(step, start, width)
        if offset or weight is not None:
            self._add(partial(_place, offset, 1.0 if weight is None else weight), start)
        return width

    def add_last_step(self, model: Any) -> None:
        """Add what a model does to its features before it weighs them."""
        if type(model) is BernoulliNB and model.binarize is not None:
            if model.binarize and self._normalised:
                raise NoFastPathError
            self._add(partial(_binarise, model.binarize), 0)

    def _add(self, step: Step, start: int) -> None:
        self._steps.append((step, slice(start, self._n_blocks)))

    def _add_vectorizer(self, vectorizer: Any, start: int) -> int:
        if vectorizer.binary:
            self._add(partial(_binarise, 0), start)
        if isinstance(vectorizer, TfidfVectorizer):
            self._add_weighting(vectorizer, start)
        if hasattr(vectorizer, "vocabulary_"):
            return len(vectorizer.vocabulary_)
        self._add_norm(vectorizer.norm, start)
        return vectorizer.n_features

    def _add_step(self, step: Any, start: int, width: int) -> int:
        if isinstance(step, SelectorMixin):
            support = step.get_support()
            self._add(partial(_select, np.where(support, np.cumsum(support) - 1, -1)), start)
            return int(support.sum())
        if type(step) is TfidfTransformer:
            self._add_weighting(step, start)
        elif type(step) is Normalizer:
            self._add_norm(step.norm, start)
        elif type(step) is MaxAbsScaler and not getattr(step, "clip", False):
            self._add(partial(_rescale, 1 / step.scale_), start)
        elif type(step) is not StandardScaler or step.with_mean:
            raise NoFastPathError
        elif step.with_std:
            self._add(partial(_rescale, 1 / step.scale_), start)
        return width

    def _add_weighting(self, weighting: Any, start: int) -> None:
        if weighting.sublinear_tf:
            if self._normalised.intersection(range(start, self._n_blocks)):
                raise NoFastPathError
            self._add(_take_logarithm, start)
        if weighting.use_idf:
            self._add(partial(_rescale, weighting.idf_), start)
        self._add_norm(weighting.norm, start)

    def _add_norm(self, norm: str | None, start: int) -> None:
        if norm not in (None, "l1", "l2"):
            raise NoFastPathError
        if norm is not None:
            self._normalised.update(range(start, self._n_blocks))
            self._add(partial(_normalise, int(norm[1])), start)


def _binarise(threshold: float, blocks: list[Block]) -> None:
    for block in blocks:
        block.transform(lambda values: (values > threshold).astype(float))
        block.factors = np.ones(len(block.factors))


def _take_logarithm(blocks: list[Block]) -> None:
    for block in blocks:
        block.transform(lambda values: np.log(values + (values == 0)) + (values != 0))


def _rescale(scales: Array, blocks: list[Block]) -> None:
    for block in blocks:
        block.rescale(scales[block.columns])


def _select(new_columns: Array, blocks: list[Block]) -> None:
    """Zero what is dropped, and leave it in the first column, where it adds nothing."""
    for block in blocks:
        columns = new_columns[block.columns]
        block.rescale(columns >= 0)
        block.columns = np.maximum(columns, 0)


def _place(offset: int, weight: float, blocks: list[Block]) -> None:
    for block in blocks:
        block.columns = block.columns + offset
        block.transform(lambda values: values * weight)


def _normalise(power: int, blocks: list[Block]) -> None:
    size: Any = np.abs if power == 1 else np.square
    totals = np.sum(
        [block.totals(size) * size(block.factors) * ~block.is_empty() for block in blocks], axis=0
    )
    norms = np.where(totals > 0, totals, 1) ** (1 / power)
    for block in blocks:
        block.factors = block.factors / norms
