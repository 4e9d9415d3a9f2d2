"""A pipeline step that cuts terms out of texts."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from skxai._saved import public
from skxai._text import (
    MEASURES,
    Format2TermFinder,
    TermFinder,
    as_pandas,
    check_rows,
    check_terms,
    is_other_frame,
    like,
    with_texts,
)
from skxai._utils import TextEstimator, brief_list, rereadable


@public("skxai.audit")
class TermRemover(TransformerMixin, TextEstimator):
    """Cut words, fields, marks or shapes out of texts, so that the model never sees them.

    Put it first in a pipeline, and train the model again. Explanations still show the original
    text, with what was cut marked as not read.

    A cut leaves no trace that a model could learn instead: the term's brackets, the full stop of a
    sign-off and the spare white space go with it. A remover that was saved by an earlier release
    still replaces each term by one space, since its model was trained on that.

    Parameters
    ----------
    terms : list of str
        What to cut, written as in the column ``text`` of :func:`~skxai.audit.find_shortcuts`.

        - A word or phrase matches whole words, whatever their letter case and the punctuation
          between them.
        - A name with a colon, such as ``"From:"``, stands for each line that starts so.
        - ``"<addresses>"``, ``"<links>"``, ``"<markup>"``, ``"<numbers>"``, ``"<senders>"``,
          ``"<signatures>"`` and ``"<symbols>"`` stand for everything of that form.
        - ``"<mark:•>"`` stands for that character anywhere, and ``"<starts:[>"`` and
          ``"<ends: >"`` for it at the start or the end of a text.
        - ``"<shape:0-0-0>"`` stands for each token of that shape, in which ``a`` is a run of
          letters and ``0`` is a run of digits.

    Examples
    --------
    >>> from skxai.audit import TermRemover
    >>> remover = TermRemover(["verified", "<shape:0-0-0>"])
    >>> remover.transform(["[Verified] It came on time. 2024-11-12"])
    ['It came on time.']
    """

    _leaves_spaces = False  # true for a remover that was saved in format 2

    def __init__(self, terms: Any) -> None:
        self.terms = terms

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the terms, and warn of any that no text holds, which may be misspelled.

        Parameters
        ----------
        X : iterable of str, of length n_documents
            Raw texts, tuples of texts, or a DataFrame.
        y : None
            It is ignored.

        Returns
        -------
        self
        """
        missing = dict.fromkeys(check_terms(self.terms, "terms"))
        finder = self._finder()
        measures = [term for term in missing if term.strip().lower() in MEASURES]
        if measures and not self._leaves_spaces:
            missing = {term: None for term in missing if term not in measures}
            warnings.warn(
                f"{brief_list(measures)} cannot be cut out of a text, so the model will still see "
                "that. Prepare the texts of all classes in the same way instead.",
                stacklevel=2,
            )

        def tick_off(text: str) -> str:
            for term, _ in finder.find(text) if missing else ():
                missing.pop(term, None)
            return text

        _edit_texts(X, tick_off)
        if missing:
            warnings.warn(
                f"No training text holds {brief_list(list(missing), 10)}. Check the spelling of "
                "what is to be removed.",
                stacklevel=2,
            )
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, then transform `X`; `y` is ignored."""
        X = rereadable(X)
        return self.fit(X).transform(X)

    def transform(self, X: Any) -> Any:
        """Cut the terms out of each text.

        Parameters
        ----------
        X : iterable of str, of length n_documents
            Raw texts, tuples of texts, or a DataFrame, all of whose strings are edited.

        Returns
        -------
        list, ndarray, Series or DataFrame
            The edited texts, in the form of `X`.
        """
        return _edit_texts(X, self._finder().remove)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """Return `input_features`, since the columns stay as they are."""
        return input_features

    def _finder(self) -> TermFinder:
        finder = Format2TermFinder if self._leaves_spaces else TermFinder
        return finder(check_terms(self.terms, "terms"))

    def __sklearn_clone__(self) -> Self:
        # The model after it may be frozen, and then still needs the cuts that it was trained on.
        clone = super().__sklearn_clone__()
        if self._leaves_spaces:
            clone._leaves_spaces = True
        return clone

    def __sklearn_is_fitted__(self) -> bool:
        return True


def _edit_texts(X: Any, edit: Callable[[str], str]) -> Any:
    def edited(cell: Any) -> Any:
        if isinstance(cell, Mapping):
            return {name: edited(value) for name, value in cell.items()}
        if isinstance(cell, tuple | list):
            return (list if isinstance(cell, list) else tuple)(map(edited, cell))
        return edit(cell) if isinstance(cell, str) else cell

    if is_other_frame(X):
        table = as_pandas(X)
        edited_table = _edit_texts(table, edit)
        if table.ndim == 1:
            return like(edited_table, X)
        # The other columns keep their types, which a way through pandas could change.
        is_text = table.map(lambda cell: isinstance(cell, str)).any()
        texts = edited_table.loc[:, is_text].astype(object)
        return with_texts(X, texts.where(texts.notna(), None).to_dict("list"))
    if hasattr(X, "columns"):
        # Strings that are stored by Arrow are of the kind "U".
        return X.apply(lambda column: column.map(edited) if column.dtype.kind in "OU" else column)
    if hasattr(X, "iloc"):
        return X.map(edited)
    if isinstance(X, np.ndarray) and X.ndim:
        return np.frompyfunc(edited, 1, 1)(X)
    return list(map(edited, check_rows(X)))
