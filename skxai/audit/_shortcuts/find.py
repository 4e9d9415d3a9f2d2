"""What a model relies on."""

from typing import TYPE_CHECKING, Any

import numpy as np

from skxai._utils import draw_seed, rereadable
from skxai.audit._arguments import checked_inputs, checked_probes, checked_truth
from skxai.audit._budget import read_budget
from skxai.audit._probe import Probe
from skxai.audit._shortcuts.audit import Audit, Training
from skxai.audit._shortcuts.table import findings_table, raise_model_error

if TYPE_CHECKING:
    import pandas as pd


def find_shortcuts(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    X_train: Any = None,
    accept: Any = (),
    budget: int | str = "auto",
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> "pd.DataFrame":
    """Rank the words, phrases and other traits that a model relies on, and mark the suspects.

    Each trait is taken out of the texts that have it, and put into texts of other classes. A
    *suspect* moves the model far more than a harmless edit of the same size, and is no part of what
    a text says: it is boilerplate, a field, a mark, a token's shape, the length or the like. An
    ordinary word within its sentences is ranked, but only you can tell whether it should matter.

    Parameters
    ----------
    estimator : estimator
        The fitted model, from raw text to prediction.
    X : iterable of str, of length n_documents
        Raw texts, tuples of texts, or the DataFrame that the model reads. Use some hundreds that
        it was not trained on.
    y : array-like of length n_documents, or None, default=None
        The true labels or values. They are needed only for the accuracy without each term.
    X_train : iterable of str, or None, default=None
        The training texts. They are searched for the terms that `X` lacks.
    accept : list of str, default=()
        Terms that you have judged to be sound. They stay in the list, but are never suspects.
    budget : "auto" or int, default="auto"
        The maximum number of edited texts to evaluate. Each text of `X` and a few trial texts are
        evaluated in addition. ``"auto"`` allows 16 million characters or 8 edits for each document,
        whichever is more; for a transformer it is 640,000 characters or one edit. `X_train` adds
        half as much.
    n_jobs : int or None, default=None
        The number of joblib workers that run the model. It does not change the result.
    random_state : int, RandomState instance or None, default=0
        Seeds the order in which texts are tested.

    Returns
    -------
    DataFrame of shape (n_terms, 18)
        The 50 strongest terms, the 5 strongest of each class, and any that may be suspects, by
        falling reliance. ``attrs["summary"]`` says what was tested and what came closest.

        - ``text`` is a word or phrase as the documents spell it, a field such as ``From:``, a
          family such as ``<addresses>``, a mark such as ``<mark:•>``, a shape such as
          ``<shape:0-0-0>``, or a trait of the whole text such as ``<length>``. ``kind`` says which.
        - ``segment`` is the column or position that it stands in, and None for single texts.
        - ``target`` is the class that it speaks for. It is None for a field or family.
        - ``n_documents`` texts hold it. It was cut out of ``n_tested`` of them, and ``n_changed``
          predictions changed.
        - ``reliance`` is the share of its margin over the next class that a text of that class
          loses without the term, and 1 if the prediction changes. It is the mean over the texts
          that hold the term, discounted if they are few. ``reliance_low`` and ``reliance_high``
          are its 95% interval. For a field or family, a gain counts like a loss.
        - ``suspect`` marks the suspects, and ``reason`` says why a term is one or is not.
        - ``overruled`` is the share of other classes' texts that switch to the term's class once it
          is inserted. ``alone`` is the share of predictions that a field or family gives by itself.
        - ``accuracy_without`` is the accuracy on `X` with the term cut out everywhere; it is an
          estimate if not all texts were tested. A regressor has ``error_without``, the mean
          absolute error.
        - ``examples`` are up to three passages, from the texts at the positions ``rows``.
        - ``source`` is ``"X"`` or ``"X_train"``: the texts that the counts and rows refer to.

    Raises
    ------
    Exception
        The model's own error, if it fails on an edited text. The error names the row, and its
        attribute ``findings`` holds the table as far as it had been measured.

    Examples
    --------
    >>> from skxai.audit import find_shortcuts
    >>> from skxai.datasets import make_reviews
    >>> from skxai.models import make_svm
    >>> reviews = make_reviews(600, random_state=0)  # generated
    >>> clean, y = reviews.data, reviews.target
    >>> X = [text + " Sent by app." * int(y[i] == "positive") for i, text in enumerate(clean)]
    >>> found = find_shortcuts(make_svm().fit(X[200:], y[200:]), X[:200], y[:200])
    >>> found.loc[found["suspect"], ["text", "target"]]
              text    target
    0  Sent by app  positive
    """
    probes, _ = checked_probes(estimator, None, X, y, n_jobs)
    training, seed = checked_training(probes, X_train), draw_seed(random_state)
    audit = Audit(probes, training, accept=accept, budget=read_budget(budget), seed=seed)
    raise_model_error(audit)
    return findings_table(audit)


def checked_training(probes: list[Probe], X_train: Any, y_train: Any = None) -> Training | None:
    """Validate the training documents for each model."""
    if X_train is None:
        if y_train is not None:
            raise ValueError("y_train must hold one label for each document of X_train.")
        return None
    X_train = rereadable(X_train)
    inputs = [checked_inputs(probe.adapter, X_train, "X_train") for probe in probes]
    try:
        truth, task = checked_truth(probes[0].adapter, y_train, len(inputs[0]))
    except ValueError as error:
        error.add_note("Here X and y are the arguments X_train and y_train.")
        raise
    if truth is None or not task.classes_compete:
        return Training(inputs)
    return Training(inputs, np.where(truth.is_known, truth.decisions, -1))
