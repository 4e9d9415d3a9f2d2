"""The explainer that chooses a method, and the one call that uses it."""

from collections import defaultdict
from collections.abc import Iterator, Sized
from dataclasses import replace
from itertools import islice
from typing import Any, Self

from skxai._adapters import (
    NO_DOCUMENTS,
    Adapter,
    Document,
    Inputs,
    PassCost,
    require_fitted,
)
from skxai._explainers.auto.choice import Choice, choose, choose_with_check, needs_contrast
from skxai._explainers.auto.deletions import add_deletions
from skxai._explainers.auto.refinement import refine
from skxai._explainers.auto.span_corrections import add_occlusion, add_path_gradients
from skxai._explainers.base import Explainer, MethodInfo
from skxai._explainers.plan import Plan, advise, check_budget, lower, max_passes
from skxai._explainers.results import Result
from skxai._explainers.shapley import ShapleyExplainer
from skxai._explanation import Explanation, Explanations
from skxai._saved import public
from skxai._tasks import Question, Questions
from skxai._utils import Array, check_choice, next_seed, rereadable

_N_MEASURED = 25  # documents, whose median length is taken as typical
TRIAL_TEXT = "It is not a good one."
_LONG = 10_000  # words; no budget allows several passes for each of so many


@public("skxai")
class AutoExplainer(Explainer):
    """Use the most faithful signed method that a model allows within a budget.

    A linear model gets its exact relevances, and a model that shows only outputs gets Shapley
    values. A neural network gets Shapley values if the text is short enough. Otherwise it gets LRP
    averaged over masks or, if LRP has no rule for it, integrated gradients. For an entity or an
    extracted answer, LRP is corrected by masking single words instead. Each explanation's
    ``method`` names what was used. The explained output is a logit, a margin or log-odds, since
    those do not saturate as a probability does. Logits have a part that is common to all classes,
    so the difference between the target's logit and the others' is explained.

    `explain` then checks the scores. It deletes every word of a text of up to 40 words in turn, or
    the five strongest of a longer one, and asks the model again; see ``Explanation.deletions``. On
    a transformer, those deletions and some masked texts also improve the scores.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction. A fitted one is never retrained or changed,
        even through :func:`~sklearn.base.clone`. An unfitted one is cloned and trained by `fit`.
    budget : "auto" or int, default="auto"
        The maximum number of model evaluations for one document. The original text, each perturbed
        text and each LRP pass count as one. A larger budget is slower and gives steadier scores.
        The deletions get at most half of it. ``"auto"`` allows the following numbers, and the
        deletions in addition:

        - a transformer gets up to 51 for each explained class, or 4 on a long text or a pair;
        - another network gets 13 for each class, or 256 in all on a text of up to 31 words;
        - an entity gets 10, and an extracted answer 14;
        - a model that shows only outputs gets from 512 to 4,096.
    check : "auto" or bool, default="auto"
        Whether to delete words. With ``"auto"``, `explain` does and `transform` does not, which
        keeps vectors cheap. A transformer's vectors are then made from LRP averaged over three
        masks, and differ from the scores of `explain`. True or False applies to ``explain`` and
        ``transform`` alike.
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
        The fitted explainer that is chosen for a document as long as a typical one given to
        ``fit``. By itself it deletes no words, and corrects no scores.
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

    check: bool | str = False
    _seed = 0

    def __init__(
        self,
        estimator: Any,
        *,
        budget: int | str = "auto",
        check: bool | str = "auto",
        random_state: Any = 0,
        output: str = "summary",
        prefit: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.budget = budget
        self.check = check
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
        check_choice("check", self.check, ["auto", True, False])

    def _check_model(self, adapter: Adapter) -> None:
        super()._check_model(adapter)
        self._make(adapter, choose(adapter, _LONG, 1, self._budget))._check_settings()

    def _learn(self, adapter: Adapter, inputs: Inputs) -> None:
        self._seed = next_seed(self.random_state)
        documents = sorted(adapter.read(inputs[:_N_MEASURED]), key=lambda one: one.n_words)
        typical = documents[(len(documents) - 1) // 2]
        choice = self._choose(adapter, typical)
        if choice.is_refined:  # its settings are no good without the refinement
            choice = choose(adapter, typical.n_words, 1, self._budget)
        self.explainer_ = self._make(adapter, choice)
        self.explainer_.vocabulary_ = self.vocabulary_
        self.explainer_._fitted_names = self._fitted_names

    @property
    def _budget(self) -> int | None:
        return None if isinstance(self.budget, str) else int(self.budget)

    def _choose(self, adapter: Adapter, document: Document, n_targets: int = 1) -> Choice:
        if self.check:
            return choose_with_check(adapter, document, n_targets, self._budget)
        return choose(adapter, document.n_words, n_targets, self._budget)

    def _make(self, adapter: Adapter, choice: Choice) -> Any:
        explainer = choice.kind(self.estimator, contrastive=needs_contrast(adapter))
        vars(explainer).update(choice.settings, output=self.output)
        if hasattr(explainer, "random_state"):
            explainer.random_state, explainer._seed = self.random_state, self._seed
        return explainer

    def _plan(self, adapter: Adapter) -> Plan:
        def count_passes(document: Document) -> int:
            choice = self._choose(adapter, document)
            of_method = self._make(adapter, choice)._plan(adapter).passes_for(document)
            return of_method + choice.extra_passes(adapter, document.n_words)

        longest = self._make(adapter, choose(adapter, _LONG, 1, self._budget))._plan(adapter)
        if longest.is_slow:
            return Plan(longest.pass_cost, count_passes, advise(lower("budget")))
        # A model that is fast enough for that predicts a batch of deletions in next to no time.
        return Plan(PassCost.NEGLIGIBLE, count_passes) if self.check else longest

    def _transform(self, X: Any) -> Any:
        if self.check != "auto":
            return super()._transform(X)
        return self._with(check=False)._transform(X)

    def _may_sample(self) -> bool:
        adapter, _ = self._adapt(NO_DOCUMENTS)
        # Shapley values are chosen for all texts or for short ones, and are exact for the shortest.
        choices = (choose(adapter, n_words, 1, self._budget) for n_words in (1, _LONG))
        return any(choice.kind is ShapleyExplainer for choice in choices)

    def _rows(self, adapter: Adapter, documents: list[Document], scores: list[Array]) -> Any:
        may_differ = self._budget is not None or adapter.is_transformer
        if self.check == "auto" and may_differ:
            return None
        return super()._rows(adapter, documents, scores)

    def _explain(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        choices = [
            self._choose(adapter, document, len(asked))
            for document, asked in zip(documents, questions, strict=True)
        ]
        is_contrast = needs_contrast(adapter)
        questions = [
            [Question(*one[:2], is_contrast or choice.is_contrast) for one in asked]
            for asked, choice in zip(questions, choices, strict=True)
        ]
        by_document = self._score(adapter, documents, questions, choices)
        by_document = add_deletions(adapter, by_document, [one.n_deletions for one in choices])
        for choice, results in zip(choices, by_document, strict=True):
            for result in results:
                why = result.why
                if choice.is_refined:
                    why = refine(adapter, result, choice.n_samples, self._seed)
                yield _name_rival(why, adapter.task.labels)

    def _score(
        self,
        adapter: Adapter,
        documents: list[Document],
        questions: Questions,
        choices: list[Choice],
    ) -> list[list[Result]]:
        """Run each method once, on all the documents for which it was chosen."""
        rows_by_method = defaultdict(list)
        for row, choice in enumerate(choices):
            rows_by_method[Choice(choice.kind, choice.settings)].append(row)
        by_row: dict[int, list[Result]] = {}
        for method, rows in rows_by_method.items():
            results = self._make(adapter, method)._results(
                adapter, [documents[row] for row in rows], [questions[row] for row in rows]
            )
            for row in rows:
                found, choice = list(islice(results, len(questions[row]))), choices[row]
                if choice.n_occluded and documents[row].n_words:
                    found = add_occlusion(adapter, found, choice.n_occluded)
                if choice.n_steps and documents[row].n_words:
                    found = add_path_gradients(adapter, found, choice.n_steps)
                by_row[row] = found
        return [by_row[row] for row in range(len(documents))]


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
        return inputs.edited([0], [(TRIAL_TEXT,) * len(inputs.parts[0])])

    def _check_outputs(self, adapter: Adapter, inputs: Inputs) -> None:
        super()._check_outputs(adapter, inputs if isinstance(self.budget, str) else inputs[:1])

    def _vocabulary(self, adapter: Adapter, inputs: Inputs) -> list[str]:
        return []


def explain(
    estimator: Any, X: Any, *, target: Any = None, against: Any = None, budget: int | str = "auto"
) -> Explanation | Explanations:
    """Say why a fitted model gives its answer, with the method that suits it best.

    The scores are checked by deleting words and asking the model again: every word of a text of up
    to 40 words, and the five strongest of a longer one. The results are in ``deletions``. Each call
    also checks the model anew. For many calls, fit an :class:`AutoExplainer` once.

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
        The deletions get at most half of it. ``"auto"`` chooses a budget that suits the model.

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
    >>> [(deletion.text, deletion.prediction) for deletion in why.deletions]
    [('A', 'negative'), ('bad', 'negative'), ('bad', 'negative'), ('film', 'negative')]
    """
    require_fitted(estimator)
    texts = [X] if isinstance(X, str) else rereadable(X)
    if isinstance(texts, Sized) and not len(texts):
        return Explanations()
    explainer = _OneCall(estimator, budget=budget).fit(texts)
    explanations = explainer.explain(texts, target=target, against=against)
    return explanations[0] if isinstance(X, str) else explanations
