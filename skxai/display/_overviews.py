"""Plots of many explanations at once."""

from collections.abc import Container
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from sklearn.utils import check_X_y
from sklearn.utils.multiclass import check_classification_targets

from skxai._utils import Array
from skxai.display._axes import COLOURS, add_legend, tidy_axes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_MARKERS = "o^sDvP"


def plot_summary_vectors(vectors: Any, y: Any, *, ax: "Axes | None" = None) -> "Axes":
    """Map documents on the first two principal components of their vectors, at unit length.

    Parameters
    ----------
    vectors : array-like or sparse matrix of shape (n_documents, n_features)
        What an explainer's ``transform`` returns; at least three rows and three columns.
    y : array-like of shape (n_documents,)
        The classes, which give the colours.
    ax : matplotlib Axes or None, default=None
        Where to draw. None makes a figure.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> from skxai import LRPExplainer
    >>> from skxai.datasets import make_reviews
    >>> from skxai.display import plot_summary_vectors
    >>> from skxai.models import make_svm
    >>> reviews = make_reviews(100, random_state=0)  # generated
    >>> vectors = LRPExplainer(make_svm()).fit_transform(reviews.data, reviews.target)
    >>> ax = plot_summary_vectors(vectors, reviews.target)
    >>> [label.get_text() for label in ax.get_legend().get_texts()]
    ['negative', 'positive']
    """
    from matplotlib.lines import Line2D

    vectors, y = check_X_y(
        vectors, y, accept_sparse="csr", ensure_min_samples=3, ensure_min_features=3
    )
    check_classification_targets(y)
    (across, up), (first, second) = project(vectors)

    ax, (classes, codes) = tidy_axes(ax), np.unique(y, return_inverse=True)
    colours = np.resize(COLOURS, len(classes))
    markers = np.resize(np.repeat(list(_MARKERS), len(COLOURS)), len(classes))
    order = np.random.default_rng(0).permutation(len(y))  # so that no class covers the others
    style: dict[str, Any] = {"s": np.clip(25_000 / len(y), 2, 25), "alpha": 0.7, "lw": 0}
    for marker in np.unique(markers).tolist():
        rows = order[markers[codes[order]] == marker]
        ax.scatter(across[rows], up[rows], c=colours[codes[rows]], marker=marker, **style)
    ax.set(xlabel=f"PC 1 ({first:.0%})", ylabel=f"PC 2 ({second:.0%})", xticks=[], yticks=[])
    add_legend(
        ax,
        [Line2D([], [], ls="", c=c, marker=m) for c, m in zip(colours, markers, strict=True)],
        classes,
        loc="center left",
        bbox_to_anchor=(1, 0.5),
        ncols=-(-len(classes) // 16),
        fontsize="small",
    )
    return ax


def project(vectors: Any) -> tuple[Array, Array]:
    """Return the two coordinates of the documents, and the share of the variance in each."""
    pca = PCA(2, svd_solver="arpack", random_state=0)
    return pca.fit_transform(normalize(vectors)).T, pca.explained_variance_ratio_


def plot_top_words(
    words: "pd.DataFrame", *, seen: Container[str] | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Plot the top words of one class, or of a regressor, as bars.

    Parameters
    ----------
    words : DataFrame of shape (n_words, 4)
        The rows of one target from :meth:`skxai.Explanations.top_words`.
    seen : container of str or None, default=None
        The words of the training texts, in lower case. All others are marked.
    ax : matplotlib Axes or None, default=None
        Where to draw. None makes a figure.

    Returns
    -------
    matplotlib Axes

    Examples
    --------
    >>> from skxai import LRPExplainer
    >>> from skxai.display import plot_top_words
    >>> from skxai.models import make_svm
    >>> lrp = LRPExplainer(make_svm()).fit(["good film", "bad film"], ["pos", "neg"])
    >>> words = lrp.explain(["good acting"]).top_words()
    >>> ax = plot_top_words(words, seen={"good", "bad", "film"})
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['good', 'acting *']
    """
    targets = words["target"].drop_duplicates().tolist()
    if len(targets) != 1:
        raise ValueError(
            f"A plot shows the words of one target, but the table has {len(targets)}. Select its "
            "rows, as in words[words.target == label], or loop over words.groupby('target')."
        )
    ax, rows = tidy_axes(ax, height=0.9 + 0.2 * len(words)), np.arange(len(words))
    unseen = [seen is not None and word not in seen for word in words["word"]]
    colours = [COLOURS[int(score < 0)] for score in words["score"]]
    bars = ax.barh(rows, words["score"], color=colours)
    for bar, is_unseen in zip(bars, unseen, strict=True):
        bar.set_alpha(0.4 if is_unseen else 1)
    labels = [word + " *" * mark for word, mark in zip(words["word"], unseen, strict=True)]
    ax.set_yticks(rows, labels, parse_math=False)
    ax.set(ylim=(len(words) - 0.4, -0.6), xlabel="Score" + " (* not in training)" * any(unseen))
    ax.set_title("" if targets[0] is None else str(targets[0]), parse_math=False)
    return ax
