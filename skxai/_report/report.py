"""Making and saving a report."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from skxai._explainers import protocol
from skxai._report import tables
from skxai._report.answers import answers, subject
from skxai._report.context import Context
from skxai._report.findings import Findings
from skxai._report.page import render_page
from skxai._report.tables import term_tables
from skxai._saved import Versioned, public
from skxai._text import as_pandas, check_terms
from skxai._utils import check_count, counted, n_rows, rereadable
from skxai.display._internal import Page
from skxai.metrics._internal import Labelled, as_table, compare

if TYPE_CHECKING:
    import pandas as pd


@public("skxai")
@dataclass(frozen=True, eq=False, repr=False)
class Report(Versioned, Page):
    """What :func:`make_report` returns. It shows in a notebook, as a page of under 10 MB.

    In a report that an earlier release saved, the tables that were added since are None.

    Attributes
    ----------
    comparison : DataFrame of shape (n_explainers + n_models, n_figures)
        The figures, as from :func:`~skxai.metrics.compare_explainers`.
    shortcuts : DataFrame of shape (n_suspects, 19)
        The suspected shortcuts, first the one that most predictions need. The first columns are
        ``model`` (named by the explainers), ``text``, ``kind``, ``n_documents``, ``n_changed``,
        ``target``, ``overruled`` and ``alone``. :func:`~skxai.audit.find_shortcuts` describes
        them, and those that follow.
    terms : DataFrame of shape (n_terms, 19), or None
        All that each model relies on, strongest first, with the same columns.
    summary : str
        The sentences with which the page opens.
    mistakes : DataFrame of shape (n_mistakes, 5), or None
        Each ``row`` of `X` that a ``model`` gets wrong, with its ``label``, ``prediction`` and
        ``text``. A regressor is wrong by more than half the labels' standard deviation.
    confusions : DataFrame of shape (n_kinds, 5), or None
        Each pair of a true ``label`` and a wrong ``prediction``, the commonest first, with its
        ``n_documents`` and ``rows``. With several labels per document, a missed label has no
        prediction, and an extra one has no label. A regressor's is "too high" or "too low".
    slices : DataFrame of shape (n_slices, 11), or None
        The table of :func:`~skxai.audit.find_slices` for each ``model``.

    Examples
    --------
    >>> from skxai import LRPExplainer, make_report
    >>> from skxai.models import make_svm
    >>> svm = make_svm().fit(["good film", "bad film"], ["pos", "neg"])
    >>> make_report({"lrp": LRPExplainer(svm)}, ["good", "bad"], ["pos", "neg"])
    <Report on lrp, random: 0 suspected shortcuts among 2 ranked terms>
    """

    comparison: "pd.DataFrame"
    shortcuts: "pd.DataFrame"
    _html: str
    terms: "pd.DataFrame | None" = None
    summary: str = ""
    mistakes: "pd.DataFrame | None" = None
    confusions: "pd.DataFrame | None" = None
    slices: "pd.DataFrame | None" = None

    _frame_title = "skxai report"

    def __repr__(self) -> str:
        names = ", ".join(map(str, self.comparison.index))
        among = "" if self.terms is None else f" among {counted(len(self.terms), 'ranked term')}"
        return f"<Report on {names}: {counted(len(self.shortcuts), 'suspected shortcut')}{among}>"


def make_report(
    explainers: Mapping[str, Any],
    X: Any,
    y: Any,
    *,
    X_train: Any = None,
    y_train: Any = None,
    accept: Any = (),
    rationales: Any = None,
    n_documents: int = 200,
    title: str = "What the model decides by",
    random_state: Any = 0,
    n_jobs: int | None = None,
) -> Report:
    """Find out what a model decides by, and put that on one page that works offline.

    The page says how good the model is, what it relies on, whether its answers survive small edits,
    where it goes wrong, and which explanation to trust. It ends in a browser of the documents, so
    it holds their text. Use documents that the model was not trained on.

    Parameters
    ----------
    explainers : mapping of str to explainer
        Explainers of a fitted model, or of several; the page then switches between the models.
    X : iterable of str, of length n_texts
        Raw texts, tuples of texts, or the DataFrame that the model reads.
    y : array-like of length n_texts
        The true labels or values. For a multi-label model it is a list of labels per document, or
        an indicator array or DataFrame.
    X_train : iterable of str, or None, default=None
        The training documents. They are searched for the shortcuts that ``X`` lacks. If some texts
        of ``X`` are among them, the quality is also given without those texts.
    y_train : array-like or None, default=None
        Their labels. With them, a mistake is shown with the training rows that taught it.
    accept : list of str, default=()
        Terms that you have judged to be sound. They are never suspects.
    rationales : iterable of lists of (start, stop), or None, default=None
        For each document, the spans of characters that people marked as their reasons. They add
        the metrics of agreement.
    n_documents : int, default=200
        The size of the sample on which explainers are judged. Top words and shortcuts come from
        ten times as many, and EPI from up to 10,000. On a transformer, this many get a heatmap, and
        as few as 30 are judged.
    title : str, default="What the model decides by"
        The page's heading.
    random_state : int, RandomState instance or None, default=0
        Seeds the sample and the metrics.
    n_jobs : int or None, default=None
        The number of joblib workers that explain documents and run the audit's edited texts. It
        pays for slow models, and changes no result but the times.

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
    for explainer in explainers.values() if isinstance(explainers, Mapping) else ():
        protocol.require_fixed_outputs(explainer, "the report")
    X_train = rereadable(X_train)
    y_train = as_pandas(y_train)
    if y_train is not None and (X_train is None or n_rows(y_train) != len(X_train)):
        raise ValueError("y_train must hold one label for each document of X_train.")
    context = Context(str(title), X_train, y_train, check_terms(accept, "accept"))
    labelled = Labelled.of(X, y, rationales)
    if labelled.note:
        sources = [context.document_name(X, row) for row in labelled.rows.tolist()]
        context = replace(
            context, sources=sources, note=labelled.note, labelled_rows=labelled.rows.tolist()
        )
    sample = n_documents, random_state
    comparisons = compare(explainers, *labelled[:3], *sample, limit_cost=True, n_jobs=n_jobs)
    return build_report([Findings(comparison, context) for comparison in comparisons])


def build_report(models: list[Findings]) -> Report:
    """Make the report from trials that have been run."""
    comparisons, context = [model.comparison for model in models], models[0].context
    shortcuts, terms = term_tables(models)
    paragraphs = [
        "\n".join([subject(model), *map(str, answers(model)), model.audit.scope])
        for model in models
    ]
    page = render_page(models, context.title)
    more = (
        tables.joined(models, one) for one in (tables.mistakes, tables.confusions, tables.slices)
    )
    return Report(as_table(comparisons), shortcuts, page, terms, "\n\n".join(paragraphs), *more)
