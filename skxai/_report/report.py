"""Making and saving a report."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from markupsafe import escape

from skxai._report.findings import Findings
from skxai._report.page import render_page
from skxai._saved import Versioned, public
from skxai._utils import check_count, replacing
from skxai.metrics._comparison import as_table, compare
from skxai.metrics._trials import Comparison

if TYPE_CHECKING:
    import pandas as pd


@public("skxai")
@dataclass(frozen=True, eq=False, repr=False)
class Report(Versioned):
    """What :func:`make_report` returns. It shows in a notebook.

    Attributes
    ----------
    comparison : DataFrame of shape (n_explainers + n_models, n_figures)
        The figures, as from :func:`~skxai.metrics.compare_explainers`.
    shortcuts : DataFrame of shape (n_suspects, 8)
        The suspected shortcuts, first the one that most predictions need. Each has its ``model``
        (named by the explainers), ``text`` and ``kind`` (word, phrase or field), the
        ``n_documents`` that hold it, and the ``n_changed`` predictions without it. A word or phrase
        has the ``target`` that it speaks for, and the share of other documents that it
        ``overruled`` when put in. A field has the share of predictions that it gives ``alone``.

    Examples
    --------
    >>> from skxai import LRPExplainer, make_report
    >>> from skxai.models import make_svm
    >>> svm = make_svm().fit(["good film", "bad film"], ["pos", "neg"])
    >>> make_report({"lrp": LRPExplainer(svm)}, ["good", "bad"], ["pos", "neg"])
    <Report on lrp, random: 0 suspected shortcuts>
    """

    comparison: "pd.DataFrame"
    shortcuts: "pd.DataFrame"
    _html: str

    def to_html(self) -> str:
        """Return the report as one self-contained page of less than 10 MB."""
        return self._html

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page. A file that is there stays whole until the new one is complete."""
        with replacing(path) as draft:
            draft.write_bytes(self._html.encode())

    def _repr_html_(self) -> str:
        # A frame keeps the styles and scripts of the page and of the notebook apart.
        return (
            '<iframe title="skxai report" sandbox="allow-scripts" style="width:100%;height:720px;'
            f'border:0" srcdoc="{escape(self._html)}"></iframe>'
        )

    def __repr__(self) -> str:
        names = ", ".join(map(str, self.comparison.index))
        return f"<Report on {names}: {len(self.shortcuts)} suspected shortcuts>"


def make_report(
    explainers: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    rationales: Any = None,
    n_documents: int = 200,
    title: str = "What the model decides by",
    random_state: Any = 0,
) -> Report:
    """Find out what a model decides by, and put that on one page that works offline.

    The page compares the explainers, and lists suspected shortcuts, each class's top words and
    phrases, and the commonest confusions. It ends in a browser of explained documents, so it holds
    their text. Use documents that the model was not trained on.

    Parameters
    ----------
    explainers : mapping of str to explainer
        Explainers of a fitted model, or of several; the page then switches between the models.
    X : iterable of str, of length n_texts
        Raw texts, tuples of texts, or the DataFrame that the model reads.
    y : array-like of length n_texts
        The true labels or values. For a multi-label model it is a list of labels a document, or an
        indicator array or DataFrame.
    rationales : iterable of lists of (start, stop), or None, default=None
        People's reasons, which add the metrics of agreement.
    n_documents : int, default=200
        The size of the sample on which explainers are judged, and which the browser shows. Top
        words and shortcuts come from ten times as many, and EPI from up to 10,000. Lower it for a
        costly model.
    title : str, default="What the model decides by"
        The page's heading.
    random_state : int, RandomState instance or None, default=0
        Seeds the sample and the metrics.

    Returns
    -------
    Report

    Examples
    --------
    >>> from skxai import LRPExplainer, make_report
    >>> from skxai.datasets import make_reviews
    >>> from skxai.models import make_svm
    >>> reviews = make_reviews(400, random_state=0)  # generated
    >>> y = reviews.target
    >>> X = [text + " (via web)" * int(y[i] == "positive") for i, text in enumerate(reviews.data)]
    >>> svm = make_svm().fit(X[50:], y[50:])
    >>> report = make_report({"lrp": LRPExplainer(svm)}, X[:50], y[:50])
    >>> report.shortcuts[["text", "target"]]
          text    target
    0  via web  positive
    >>> report.save("report.html")
    """
    check_count("n_documents", n_documents)
    comparisons = compare(explainers, X, y, rationales, n_documents, random_state, limit_cost=True)
    return build_report(comparisons, str(title))


def build_report(comparisons: list[Comparison], title: str) -> Report:
    """Make the report from trials that have been run."""
    import pandas as pd

    models = list(map(Findings, comparisons))
    rows = []
    for model in models:
        for shortcut in model.shortcuts:
            target = None if shortcut.group is None else model.decisions.labels[shortcut.group]
            rows.append({**shortcut._asdict(), "model": model.name, "target": target})
    columns = "model text kind n_documents n_changed target overruled alone".split()
    shortcuts = pd.DataFrame(rows, columns=columns)
    return Report(as_table(comparisons), shortcuts, render_page(models, title))
