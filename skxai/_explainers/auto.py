"""The explainer that chooses a method, and the one call that uses it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sized
from dataclasses import replace
from itertools import islice
from typing import Any, Self

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from skxai._adapters import Adapter, Document, Inputs, Question, Questions, is_fitted
from skxai._explainers.base import Explainer, Traits
from skxai._explainers.budgets import check_budget
from skxai._explainers.choice import Choice, choose, needs_contrast
from skxai._explainers.limits import max_copies
from skxai._explanation import Explanation, Explanations
from skxai._saved import public

_N_MEASURED = 25  # documents, whose median length is taken as typical
_TRIAL_TEXT = "It is not a good one."
_LONG = 10_000  # words, for which no budget affords a copy each


@public("skxai")
class AutoExplainer(Explainer):
    """Use the most faithful signed method that a model allows within a budget.

    A linear model gets its exact relevances, and a model that shows only outputs gets Shapley
    values. A net gets Shapley values for a text that is short enough, and otherwise LRP over
    masked copies or, where LRP has no rule, integrated gradients. Each explanation's ``method``
    names what was used. Scores are of a logit, a margin or log-odds, which do not level off as a
    probability does. For logits, which have a part common to all classes, they are of the
    target's lead over the others.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction. A fitted one is never retrained or changed,
        even through :func:`~sklearn.base.clone`. An unfitted one is cloned and trained by `fit`.
    budget : "auto" or int, default="auto"
        The most copies of one document that go through the model, counting the whole text and
        each pass for relevance. ``"auto"`` is 4 for each class that is explained on a transformer,
        and on other nets 13 for each, or 256 in all for up to 31 words. On a model that shows only
        outputs it is from 512 to 4,096.
    random_state : int, RandomState instance or None, default=0
        Seeds the masked copies. Once fitted, the same text always gets the same scores.
    output : {"summary", "attributions"}, default="summary"
        What `transform` returns. ``"attributions"`` is sparse, with one column a word and its
        occurrences' scores summed. ``"summary"`` is the sum of the word vectors, weighted by their
        scores; for a model without word vectors, it is the same as ``"attributions"``.
    prefit : "auto" or bool, default="auto"
        True insists on a fitted model. False always trains a clone, as cross-validation of model
        and explainer together needs.
    n_jobs : int or None, default=None
        joblib workers among which the documents are divided.
    verbose : int, default=0
        If positive, show a progress bar.

    Attributes
    ----------
    explainer_ : explainer
        The choice, fitted, for a document of the typical length of those given to `fit`.
    estimator_ : estimator
        The model that is explained.
    vocabulary_ : dict of str to int
        The column of each word in the attribution matrix: the model's words if it lists them,
        otherwise those of the texts given to `fit`.

    Examples
    --------
    >>> from skxai import AutoExplainer
    >>> from skxai.models import make_svm
    >>> X, y = ["a good film", "a bad film", "good acting", "bad acting"], [1, 0, 1, 0]
    >>> auto = AutoExplainer(make_svm(random_state=0)).fit(X, y)
    >>> type(auto.explainer_).__name__, auto.transform(X).shape
    ('LRPExplainer', (4, 5))
    """

    _cost = 10
    _seed = 0

    def __init__(
        self,
        estimator: Any,
        *,
        budget: int | str = "auto",
        random_state: Any = 0,
        output: str = "summary",
        prefit: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.budget = budget
        self.random_state = random_state
        self.output = output
        self.prefit = prefit
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the model if it is unfitted, check it, and choose a method.

        Parameters
        ----------
        X : iterable of str, of length n_documents
            Raw texts, tuples of texts, or the DataFrame that the model reads.
        y : array-like of length n_documents, default=None
            Used only to train the model.

        Returns
        -------
        self
        """
        super().fit(X, y)
        self.explainer_.estimator = self.explainer_.estimator_ = self.estimator_
        return self

    @property
    def _traits(self) -> Traits:
        chosen = getattr(self, "explainer_", None)
        return Traits(leads=True, shares_classes=chosen is None or chosen._traits.shares_classes)

    def _check_settings(self) -> None:
        check_budget(self.budget, smallest=1, largest=max_copies(is_brute=True))

    def _check_model(self, adapter: Adapter) -> None:
        super()._check_model(adapter)
        self._make(adapter, self._choose(adapter, _LONG))._check_settings()

    def _learn(self, adapter: Adapter, inputs: Inputs) -> None:
        self._seed = int(check_random_state(self.random_state).randint(2**31))
        lengths = [document.n_words for document in adapter.read(inputs[:_N_MEASURED])]
        self.explainer_ = self._make(adapter, self._choose(adapter, int(np.median(lengths))))
        self.explainer_.vocabulary_ = self.vocabulary_
        self.explainer_._fitted_names = self._fitted_names

    def _choose(self, adapter: Adapter, n_words: int, n_targets: int = 1) -> Choice:
        budget = None if isinstance(self.budget, str) else int(self.budget)
        return choose(adapter, n_words, n_targets, budget)

    def _make(self, adapter: Adapter, choice: Choice) -> Any:
        explainer = choice.kind(self.estimator, contrastive=needs_contrast(adapter))
        vars(explainer).update(choice.settings, output=self.output)
        if hasattr(explainer, "random_state"):
            explainer.random_state, explainer._seed = self.random_state, self._seed
        return explainer

    def _is_costly(self, adapter: Adapter) -> bool:
        return self._make(adapter, self._choose(adapter, _LONG))._is_costly(adapter)

    def _advice(self, adapter: Adapter) -> str | None:
        advice = "To make it quick, lower the budget or explain fewer documents."
        return advice if self._is_costly(adapter) else None

    def _copy_counter(self, adapter: Adapter) -> Callable[[Document], int] | None:
        def count(document: Document) -> int:
            explainer = self._make(adapter, self._choose(adapter, document.n_words))
            count_own = explainer._copy_counter(adapter)
            return 1 if count_own is None else count_own(document)

        return count if self._is_costly(adapter) else None

    def _explain(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        is_contrast = needs_contrast(adapter)
        rows_by_choice = defaultdict(list)
        for row, (document, asked) in enumerate(zip(documents, questions, strict=True)):
            rows_by_choice[self._choose(adapter, document.n_words, len(asked))].append(row)
        by_row: dict[int, list[Explanation]] = {}
        for choice, rows in rows_by_choice.items():
            own_questions = [
                [Question(column, against, is_contrast) for column, against, *_ in questions[row]]
                for row in rows
            ]
            explainer, own_documents = self._make(adapter, choice), [documents[row] for row in rows]
            explanations = explainer._explain(adapter, own_documents, own_questions)
            by_row.update((row, list(islice(explanations, len(questions[row])))) for row in rows)
        labels = adapter.task.labels
        return (_name_rival(why, labels) for row in sorted(by_row) for why in by_row[row])


def _name_rival(why: Explanation, labels: list[Any]) -> Explanation:
    """With two classes, the rest is the other one."""
    if len(labels) != 2 or not why.contrastive or why.against is not None:
        return why
    return replace(why, against=labels[labels[0] == why.target])


class _OneCall(AutoExplainer):
    """What `explain` fits. Its checks count as part of the call, and it never transforms."""

    def _trial_documents(self, adapter: Adapter, inputs: Inputs) -> list[Document]:
        if isinstance(self.budget, str):
            return super()._trial_documents(adapter, inputs)
        # Copies of the user's text are left to the budget.
        stand_in = [(_TRIAL_TEXT,) * len(inputs.parts[0])]
        return adapter.read(replace(inputs[:1], parts=stand_in))

    def _vocabulary(self, adapter: Adapter, inputs: Inputs) -> list[str]:
        return []


def explain(
    estimator: Any, X: Any, *, target: Any = None, against: Any = None, budget: int | str = "auto"
) -> Explanation | Explanations:
    """Say why a fitted model gives its answer, with the method that suits it best.

    Each call checks the model anew. For many calls, fit an :class:`AutoExplainer` once.

    Parameters
    ----------
    estimator : estimator
        The fitted model, from raw text to prediction.
    X : str, or iterable of str of length n_documents
        One text; or raw texts, tuples of texts, or the DataFrame that the model reads.
    target : label, array-like of shape (n_documents,) or None, default=None
        The class to explain. None takes each document's predicted class or likeliest label.
    against : label, array-like of shape (n_documents,) or None, default=None
        Ask why the target rather than this class.
    budget : "auto" or int, default="auto"
        The most copies of one document that go through the model, counting the whole text and
        each pass for relevance. ``"auto"`` spends what is quick for the kind of model.

    Returns
    -------
    Explanation or Explanations
        One explanation for a string, and otherwise a sequence with one for each document.

    Examples
    --------
    >>> import skxai
    >>> from skxai.models import make_svm
    >>> X, y = ["a good film", "a bad film"], ["positive", "negative"]
    >>> why = skxai.explain(make_svm().fit(X, y), "A bad, bad film")
    >>> why.prediction, why.tokens[why.scores.argmax()], why.method
    ('negative', 'bad', 'LRP')
    """
    if not is_fitted(estimator):
        raise NotFittedError("The model is not fitted. Call its fit(X, y) first.")
    texts = [X] if isinstance(X, str) else list(X) if isinstance(X, Iterator) else X
    if isinstance(texts, Sized) and not len(texts):
        return Explanations()
    explainer = _OneCall(estimator, budget=budget).fit(texts)
    explanations = explainer.explain(texts, target=target, against=against)
    return explanations[0] if isinstance(X, str) else explanations
