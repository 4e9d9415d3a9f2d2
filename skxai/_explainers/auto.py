"""The explainer that chooses a method, and the one call that uses it."""

from collections import defaultdict
from collections.abc import Iterator, Sized
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state

from skxai._adapters import (
    Adapter,
    Document,
    Inputs,
    Linear,
    Network,
    PassCost,
    has_relevance,
    is_fitted,
)
from skxai._explainers.base import Explainer, MethodInfo
from skxai._explainers.corrections import add_occlusion, add_path_gradients
from skxai._explainers.gradient import IntegratedGradientsExplainer, LRPExplainer
from skxai._explainers.plan import SMALLEST_BUDGET, Plan, advise, check_budget, lower, max_passes
from skxai._explainers.shapley import ShapleyExplainer
from skxai._explanation import Explanation, Explanations
from skxai._saved import public
from skxai._tasks import Extraction, Question, Questions, Scale

_N_MEASURED = 25  # documents, whose median length is taken as typical
_TRIAL_TEXT = "It is not a good one."
_LONG = 10_000  # words; no budget allows several passes for each of so many


# These were chosen on training texts. docs/benchmarks.md has the results on test texts.
# With this many passes for each word, Shapley values are more faithful than any backward pass.
_PASSES_PER_WORD = 8
_SHORT_TEXT_PASSES = 256  # what "auto" spends on them, unless the model is a transformer
_MASKS, _TRANSFORMER_MASKS, _MAX_MASKS = 12, 3, 96
_OCCLUDED = 8  # for an entity or an extracted answer
_ANSWER_STEPS = 4
_STEPS, _MIN_STEPS, _MAX_STEPS = 32, 4, 256


class Choice(NamedTuple):
    """An explainer's class, and its settings."""

    kind: Any
    settings: tuple[tuple[str, Any], ...] = ()
    n_occluded: int = 0  # words of which the effect is measured afterwards, for each target
    n_steps: int = 0  # of integrated gradients, with which the scores are then averaged


@public("skxai")
class AutoExplainer(Explainer):
    """Use the most faithful signed method that a model allows within a budget.

    A linear model gets its exact relevances, and a model that shows only outputs gets Shapley
    values. A neural network gets Shapley values if the text is short enough. Otherwise it gets LRP
    averaged over masks or, if LRP has no rule for it, integrated gradients. For an entity or an
    extracted answer, LRP is corrected by masking single words instead. Each explanation's
    ``method`` names what was used. Scores are of a logit, a margin or log-odds, which do not
    saturate as a probability does. Logits have a part that is common to all classes, so the
    difference between the target's logit and the others' is explained.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction. A fitted one is never retrained or changed,
        even through :func:`~sklearn.base.clone`. An unfitted one is cloned and trained by `fit`.
    budget : "auto" or int, default="auto"
        The maximum number of model evaluations for one document. The original text, each perturbed
        text and each LRP pass count as one. A larger budget is slower and gives steadier scores.
        ``"auto"`` is 4 for each class that is explained on a transformer, and on other networks 13
        for each, or 256 in all for up to 31 words. It is 10 for an entity, and 14 for an
        extracted answer. On a model that shows only outputs it is from 512 to 4,096.
    random_state : int, RandomState instance or None, default=0
        Seeds the masks. Once fitted, the same text always gets the same scores.
    output : {"summary", "attributions"}, default="summary"
        What `transform` returns. ``"attributions"`` is sparse, with a column for each word, which
        sums the scores of its occurrences. ``"summary"`` is the sum of the word vectors, weighted
        by their scores; for a model without word vectors, it is the same as ``"attributions"``.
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
    def _info(self) -> MethodInfo:
        chosen = getattr(self, "explainer_", None)
        return MethodInfo(
            is_preferred=True, shares_classes=chosen is None or chosen._info.shares_classes
        )

    def _check_settings(self) -> None:
        check_budget(self.budget, smallest=1, largest=max_passes(PassCost.FULL))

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

    def _plan(self, adapter: Adapter) -> Plan:
        def plan_for(n_words: int) -> Plan:
            return self._make(adapter, self._choose(adapter, n_words))._plan(adapter)

        def count_passes(document: Document) -> int:
            choice = self._choose(adapter, document.n_words)
            n_corrections = min(choice.n_occluded, document.n_words) + choice.n_steps
            return plan_for(document.n_words).passes_for(document) + n_corrections

        longest = plan_for(_LONG)
        if not longest.is_slow:
            return longest
        return Plan(longest.pass_cost, count_passes, advise(lower("budget")))

    def _explain(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        is_contrast = needs_contrast(adapter)
        rows_by_choice = defaultdict(list)
        for row, (document, asked) in enumerate(zip(documents, questions, strict=True)):
            rows_by_choice[self._choose(adapter, document.n_words, len(asked))].append(row)
        by_row: dict[int, list[Explanation]] = {}
        for choice, rows in rows_by_choice.items():
            chosen_questions = [
                [Question(column, against, is_contrast) for column, against, *_ in questions[row]]
                for row in rows
            ]
            explainer = self._make(adapter, choice)
            chosen_documents = [documents[row] for row in rows]
            explanations = explainer._explain(adapter, chosen_documents, chosen_questions)
            for row, document, asked in zip(rows, chosen_documents, chosen_questions, strict=True):
                found = list(islice(explanations, len(asked)))
                if choice.n_occluded and document.n_words:
                    found = add_occlusion(adapter, document, asked, found, choice.n_occluded)
                if choice.n_steps and document.n_words:
                    found = add_path_gradients(adapter, document, asked, found, choice.n_steps)
                by_row[row] = found
        labels = adapter.task.labels
        return (_name_rival(why, labels) for row in sorted(by_row) for why in by_row[row])


def _name_rival(why: Explanation, labels: list[Any]) -> Explanation:
    """With two classes, replace "the rest" by the name of the other class."""
    if len(labels) != 2 or not why.contrastive or why.against is not None:
        return why
    first, second = labels
    return replace(why, against=second if why.target == first else first)


class _OneCall(AutoExplainer):
    """The explainer behind `explain`. It never transforms, so it needs no vocabulary."""

    def _trial_inputs(self, inputs: Inputs) -> Inputs:
        if isinstance(self.budget, str):
            return super()._trial_inputs(inputs)
        # With an explicit budget, checks must not spend passes on the user's text.
        return inputs.edited([0], [(_TRIAL_TEXT,) * len(inputs.parts[0])])

    def _check_outputs(self, adapter: Adapter, inputs: Inputs) -> None:
        super()._check_outputs(adapter, inputs if isinstance(self.budget, str) else inputs[:1])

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
        The class to explain. None takes each document's predicted class or likeliest label. For
        entities and extracted answers it is a :class:`Span` or a string that occurs once, and None
        takes the most confident one. For a generative model it is a span of its answer, or a
        string that is taken as the answer.
    against : label, array-like of shape (n_documents,) or None, default=None
        Ask why the target rather than this class.
    budget : "auto" or int, default="auto"
        The maximum number of model evaluations for one document. The original text, each perturbed
        text and each LRP pass count as one. A larger budget is slower and gives steadier scores.
        ``"auto"`` chooses a budget that is fast for this kind of model.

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


def choose(adapter: Adapter, n_words: int, n_targets: int, budget: int | None) -> Choice:
    """Choose a method for one document. Without a `budget`, stay fast for this kind of model."""
    if isinstance(adapter, Linear):  # its relevances are exact; the intercept belongs to no word
        return Choice(LRPExplainer, (("bias_factor", 0),))
    has_rules, is_transformer = has_relevance(adapter), adapter.pass_cost() is PassCost.TRANSFORMER
    if not has_rules and not (isinstance(adapter, Network) and adapter.has_gradients()):
        return _shapley(adapter, budget or "auto")
    n_passes = budget or (0 if is_transformer else _SHORT_TEXT_PASSES)
    n_needed = min(_PASSES_PER_WORD * n_words, 2 ** min(n_words, 20))
    if n_passes > max(n_needed, SMALLEST_BUDGET):
        return _shapley(adapter, n_passes)
    if has_rules:
        # Each target has perturbed texts of its own.
        n_each = (
            None if budget is None else max(budget - 1 - adapter.n_setup_passes, 0) // n_targets
        )
        if adapter.task.has_spans and adapter.task.has_classes:
            return _corrected_lrp(adapter, n_each)
        n_masks = _TRANSFORMER_MASKS if is_transformer else _MASKS
        n_masks = n_masks if n_each is None else min(n_each, _MAX_MASKS)
        return Choice(LRPExplainer, (("bias_factor", 0), ("n_masks", n_masks)))
    n_steps = _STEPS if budget is None else min(budget - 2 - adapter.n_setup_passes, _MAX_STEPS)
    if n_steps < _MIN_STEPS:
        return _shapley(adapter, n_passes)
    return Choice(IntegratedGradientsExplainer, (("n_steps", n_steps),))


def _corrected_lrp(adapter: Adapter, n_passes: int | None) -> Choice:
    n_steps = _ANSWER_STEPS if isinstance(adapter.task, Extraction) else 0
    n_passes = _OCCLUDED + n_steps if n_passes is None else n_passes
    n_steps = n_steps if n_passes >= _OCCLUDED + n_steps else 0
    return Choice(LRPExplainer, n_occluded=n_passes - n_steps, n_steps=n_steps)


def _shapley(adapter: Adapter, budget: int | str) -> Choice:
    response = "auto" if adapter.scale("score") is Scale.LABEL else "score"
    return Choice(ShapleyExplainer, (("budget", budget), ("response", response)))


def needs_contrast(adapter: Adapter) -> bool:
    """Tell whether the classes' scores share a term that has no effect on the prediction."""
    if not adapter.task.classes_compete or adapter.task.n_outputs < 2:
        return False
    scale = adapter.scale("score")
    # A linear model with log-odds is naive Bayes, for which LRP explains the joint log-likelihood.
    return scale.has_common_offset or (scale is Scale.LOG_ODDS and isinstance(adapter, Linear))
