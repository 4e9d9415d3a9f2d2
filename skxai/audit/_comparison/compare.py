"""What changed between two versions of a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from skxai._saved import Versioned, public
from skxai._utils import draw_seed
from skxai.audit._arguments import checked_probes
from skxai.audit._budget import read_budget
from skxai.audit._comparison.changes import ChangedPredictions
from skxai.audit._comparison.page import render_comparison
from skxai.audit._shortcuts import Audit, checked_training, findings_table, raise_model_error
from skxai.display._internal import Page

if TYPE_CHECKING:
    import pandas as pd


@public("skxai.audit")
@dataclass(frozen=True, eq=False, repr=False)
class ModelComparison(Versioned, Page):
    """What :func:`compare_models` returns. It shows in a notebook.

    Attributes
    ----------
    predictions : DataFrame of shape (n_changed, 6)
        The documents whose prediction changed, indexed by their position in `X`, which is also the
        column ``row``. Each has its ``text``, the ``old`` and the ``new`` prediction, its true
        ``label``, and the ``outcome``: "better", "worse", or "changed" if it is neither or the
        label is not known. A regressor's prediction has changed if it moved by more than a quarter
        of the standard deviation of the old predictions.
    terms : DataFrame of shape (n_terms, 25)
        The columns of :func:`find_shortcuts` for the new model, with ``old_reliance``,
        ``old_n_changed``, ``old_overruled``, and the ``growth`` of reliance between ``growth_low``
        and ``growth_high``. The largest growth comes first, and the largest loss last. A
        ``suspect`` is a trait that the new model relies on and the old one hardly did, or counted
        for another class. ``removed`` marks the old model's shortcuts that the new one has lost.
    summary : str
        The result in a few sentences.

    Examples
    --------
    >>> from skxai.audit import compare_models
    >>> from skxai.models import make_svm
    >>> old = make_svm().fit(["good film", "bad film"], ["pos", "neg"])
    >>> new = make_svm().fit(["good film", "bad film", "dull"], ["pos", "neg", "neg"])
    >>> compare_models(old, new, ["good", "dull dull dull good"]).predictions[["old", "new"]]
       old  new
    1  pos  neg
    """

    predictions: "pd.DataFrame"
    terms: "pd.DataFrame"
    summary: str
    _html: str

    _frame_title = "skxai comparison"

    def __repr__(self) -> str:
        return f"<ModelComparison: {self.summary}>"


def compare_models(
    old: Any,
    new: Any,
    X: Any,
    y: Any = None,
    *,
    X_train: Any = None,
    accept: Any = (),
    budget: int | str = "auto",
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> ModelComparison:
    """Show which predictions changed between two models, and which terms gained or lost weight.

    The same terms are cut out of the same texts for both, so the models may be of different
    families and may split words differently. If the test texts have a shortcut too, it flatters
    the model that uses it, so the summary also gives the quality of both models without it.

    Parameters
    ----------
    old, new : estimator
        Two fitted models for the same task, from raw text to prediction.
    X : iterable of str, of length n_documents
        Raw texts, tuples of texts, or the DataFrame that the models read. Use documents that
        neither was trained on.
    y : array-like of length n_documents, or None, default=None
        The true labels or values, which tell the changes for the better from those for the worse.
    X_train : iterable of str, or None, default=None
        The new model's training texts. They are searched for the terms that `X` lacks.
    accept : list of str, default=()
        Terms that you have judged to be sound. They stay in the list, but are never suspects.
    budget : "auto" or int, default="auto"
        The maximum number of edited or training texts that each model evaluates in the search for
        terms. ``"auto"`` allows 16 million characters or 8 edits for each document, whichever is
        more; with a transformer it is 640,000 characters or one edit. `X_train` adds half as much.
    n_jobs : int or None, default=None
        The number of joblib workers that run the models. It does not change the result.
    random_state : int, RandomState instance or None, default=0
        Seeds the order in which texts are tested, and the choice of heatmaps.

    Returns
    -------
    ModelComparison

    Examples
    --------
    >>> from skxai.audit import compare_models
    >>> from skxai.datasets import make_reviews
    >>> from skxai.models import make_svm
    >>> reviews = make_reviews(600, random_state=0)  # generated
    >>> clean, y = reviews.data, reviews.target
    >>> X = [text + " Sent by app." * int(y[i] == "positive") for i, text in enumerate(clean)]
    >>> old, new = (make_svm().fit(texts[200:], y[200:]) for texts in (clean, X))
    >>> comparison = compare_models(old, new, X[:200], y[:200])
    >>> comparison.terms.loc[0, ["text", "suspect"]].tolist()
    ['Sent by app', np.True_]
    >>> comparison.save("diff.html")
    """
    seed = draw_seed(random_state)
    changes = find_changes(old, new, X, y, X_train, accept, budget, seed, n_jobs)
    return build_comparison(changes)


def find_changes(
    old: Any,
    new: Any,
    X: Any,
    y: Any,
    X_train: Any,
    accept: Any,
    budget: int | str,
    seed: int,
    n_jobs: int | None = None,
) -> ChangedPredictions:
    """Check the user's arguments, and ask both models."""
    if old is None:
        raise TypeError("old must be a fitted model; got None.")
    probes, truth_task = checked_probes(new, old, X, y, n_jobs)
    training = checked_training(probes, X_train)
    audit = Audit(probes, training, accept=accept, budget=read_budget(budget), seed=seed)
    raise_model_error(audit)
    return ChangedPredictions(probes[1], probes[0], truth_task, audit)


def build_comparison(
    changes: ChangedPredictions, sources: Sequence[str] | None = None, names: Sequence[str] = ()
) -> ModelComparison:
    """Make the result. On the page, `sources` name the documents, and `names` the two models."""
    terms = findings_table(changes.audit)
    page = render_comparison(changes, terms, sources, names)
    return ModelComparison(changes.table(), terms, changes.summary, page)
