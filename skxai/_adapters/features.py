"""Following a vectorizer's columns through the steps of a pipeline."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfTransformer,
    TfidfVectorizer,
)
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import FeatureUnion
from sklearn.preprocessing import MaxAbsScaler, Normalizer, StandardScaler

from skxai._adapters.pipelines import flatten
from skxai._adapters.terms import TermSource
from skxai._text import Names
from skxai.models import WordVectorizer

_VECTORIZERS = (CountVectorizer, HashingVectorizer, TfidfVectorizer, WordVectorizer)


class Branch(NamedTuple):
    """The steps that turn one text into a block of adjacent features."""

    steps: list[Any]
    offset: int = 0
    weight: float | None = None


@dataclass
class Features:
    """How a list of steps turns text into features."""

    # Empty unless vectorizers are the only readers of the text.
    sources: list[TermSource] = field(default_factory=list)
    width: int = 0
    # The first step after which a feature no longer stands for a term.
    obstacle: Any = None
    # Those of a ColumnTransformer that read a text column.
    branches: list[Branch] = field(default_factory=list)


def trace_features(steps: list[Any], text_columns: Names = ()) -> Features:
    """Follow each vectorizer's columns through `steps`, which start at the text."""
    first, *rest = steps
    if text_columns:
        features = _trace_table(first, text_columns)
    elif isinstance(first, FeatureUnion):
        features = _trace_union(first)
    elif is_known_vectorizer(first):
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


def find_text_columns(first_step: Any) -> Names:
    """Return the columns that a ColumnTransformer reads as text, in the order of its table."""
    if not isinstance(first_step, ColumnTransformer):
        return ()
    # A transformer gets raw text only from a column that is named outside a list.
    readers = [
        (_column_name(first_step, columns), flatten(transformer))
        for _, transformer, columns in first_step.transformers_
        if np.isscalar(columns) and transformer != "drop"
    ]
    names = list(dict.fromkeys(name for name, _ in readers))
    vectorized = {name for name, steps in readers if steps and trace_features(steps).sources}
    # Beside a vectorized column, another may hold a date or a category.
    names = [name for name in names if name in vectorized] or names
    in_table = getattr(first_step, "feature_names_in_", range(first_step.n_features_in_))
    return tuple(name for name in in_table if name in names)


def is_known_vectorizer(step: Any) -> bool:
    """Tell whether a step makes its features as scikit-learn's vectorizers do."""
    return any(
        isinstance(step, known) and type(step).transform is known.transform
        for known in _VECTORIZERS
    )


def _column_name(table: ColumnTransformer, column: Any) -> Hashable:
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


def _trace_table(table: ColumnTransformer, text_columns: Names) -> Features:
    features = Features(width=max(place.stop for place in table.output_indices_.values()))
    for name, transformer, columns in table.transformers_:
        if transformer == "drop":
            continue
        if np.isscalar(columns) and _column_name(table, columns) in text_columns:
            steps, offset = flatten(transformer), table.output_indices_[name].start
            branch = trace_features(steps or [table])
            if not branch.sources:
                return branch
            for source in branch.sources:
                source.segment = text_columns.index(_column_name(table, columns))
            _join(features, branch, offset)
            weight = (table.transformer_weights or {}).get(name)
            features.branches.append(Branch(steps, offset, weight))
        elif isinstance(columns, list) and any(column in columns for column in text_columns):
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
