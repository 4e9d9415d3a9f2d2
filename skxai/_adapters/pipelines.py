"""Looking into scikit-learn pipelines."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import MaxAbsScaler, Normalizer, StandardScaler

from skxai._adapters.terms import TermSource
from skxai.models import WordVectorizer

_VECTORIZERS = (CountVectorizer, HashingVectorizer, TfidfVectorizer, WordVectorizer)


def unwrap(estimator: Any) -> Any:
    """Return the model inside a FrozenEstimator or a fitted search."""
    while True:
        if isinstance(estimator, FrozenEstimator):
            estimator = estimator.estimator
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        else:
            return estimator


def flatten(estimator: Any) -> list[Any]:
    """List the steps that run in a prediction, through any nesting of pipelines."""
    estimator = unwrap(estimator)
    if isinstance(estimator, Pipeline):
        return [step for _, part in estimator.steps for step in flatten(part)]
    is_idle = estimator is None or isinstance(estimator, str) or hasattr(estimator, "fit_resample")
    return [] if is_idle else [estimator]


@dataclass
class Features:
    """How a list of steps turns text into features."""

    # Empty unless vectorizers are the only readers of the text.
    sources: list[TermSource] = field(default_factory=list)
    width: int = 0
    # The first step after which a feature no longer stands for a term.
    obstacle: Any = None


def trace_features(steps: list[Any], column: Hashable | None = None) -> Features:
    """Follow each vectorizer's columns through `steps`, which start at the text."""
    first, *rest = steps
    if column is not None:
        features = _trace_table(first, column)
    elif isinstance(first, FeatureUnion):
        features = _trace_union(first)
    elif any(type(first).transform is known.transform for known in _matching(first)):
        source = TermSource(first)
        features = Features([source], source.width)
    else:
        features = Features(obstacle=first)

    for step in rest:
        if features.obstacle is not None:
            break
        if isinstance(step, SelectorMixin):
            support = step.get_support()
            for source in features.sources:
                source.moves.append(np.where(support, np.cumsum(support) - 1, -1).take)
            features.width = int(support.sum())
        elif not _only_rescales(step):
            features.obstacle = step
    return features


def text_column(first_step: Any) -> Hashable | None:
    """Return the DataFrame column that holds the text, if the model reads a DataFrame."""
    if not isinstance(first_step, ColumnTransformer):
        return None
    # A transformer gets raw text only from a column that is named outside a list.
    readers = [
        (_name(first_step, columns), flatten(transformer))
        for _, transformer, columns in first_step.transformers_
        if np.isscalar(columns) and transformer != "drop"
    ]
    vectorized = [name for name, steps in readers if steps and trace_features(steps).sources]
    candidates = list(dict.fromkeys(vectorized or [name for name, _ in readers]))
    if len(candidates) != 1:
        raise ValueError(
            f"The ColumnTransformer must read exactly one text column, but reads {candidates}. "
            "To explain one column of such a model, wrap a function that fills in the others in "
            "FunctionTextModel."
        )
    return candidates[0]


def _matching(step: Any) -> list[Any]:
    return [known for known in _VECTORIZERS if isinstance(step, known)]


def _name(table: ColumnTransformer, column: Any) -> Any:
    if isinstance(column, str) or not hasattr(table, "feature_names_in_"):
        return column
    return table.feature_names_in_[column]


def _trace_union(union: FeatureUnion) -> Features:
    features = Features()
    branches = [flatten(branch) for _, branch in union.transformer_list if branch != "drop"]
    for steps in branches:
        branch = trace_features(steps) if steps else Features(obstacle=union)
        if not branch.sources:
            return branch
        _join(features, branch, features.width)
        features.width += branch.width
    return features


def _trace_table(table: ColumnTransformer, column: Hashable) -> Features:
    features = Features(width=max(place.stop for place in table.output_indices_.values()))
    for name, transformer, columns in table.transformers_:
        if transformer == "drop":
            continue
        if np.isscalar(columns) and _name(table, columns) == column:
            branch = trace_features(flatten(transformer) or [table])
            if not branch.sources:
                return branch
            _join(features, branch, table.output_indices_[name].start)
        elif isinstance(columns, list) and column in columns:
            return Features(obstacle=transformer)
    return features


def _join(features: Features, branch: Features, offset: int) -> None:
    for source in branch.sources:
        source.moves.append(lambda columns: columns + offset)
    features.sources += branch.sources
    if features.obstacle is None:
        features.obstacle = branch.obstacle


def _only_rescales(step: Any) -> bool:
    """Tell whether a step keeps every column in its place, and zeros at zero."""
    if type(step) is StandardScaler:
        return not step.with_mean
    return type(step) in (TfidfTransformer, Normalizer, MaxAbsScaler)
