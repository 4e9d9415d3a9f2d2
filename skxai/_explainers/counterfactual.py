"""Counterfactuals: what would have to go for the prediction to change."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Document, Target, resolve_targets
from skxai._explainers.base import BaseExplainer
from skxai._explainers.ei import MAX_BRUTE_COPIES, MAX_FAST_COPIES
from skxai._explainers.labels import make_explanation
from skxai._explainers.removal import Removal, RemovalSearch
from skxai._explanation import Explanation, Phrase
from skxai._utils import Array, check_count, is_number, public, runs


@public("skxai")
class CounterfactualExplainer(BaseExplainer):
    """Find a small set of words whose removal changes the prediction.

    It removes the word that helps most (or all occurrences of one), scores the rest anew, and so
    on until the prediction changes. It then puts back every word that is not needed. The real
    model confirms the result, both with the words masked and with them cut out of the text.

    In an explanation, ``phrases`` are the words to remove and ``counterfactual`` is the
    prediction without them; they are empty and None if the search found none. ``scores`` are
    1 / rank in the order of removal, where words that were put back follow those that were not.
    With a ``target`` or ``against`` that is not the predicted class, the search is for that class.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction, as in :class:`LRPExplainer`.
    max_words : int, default=50
        The most words to remove. The search is greedy, so a smaller set may exist.
    threshold : float or None, default=None
        For a regressor, the value that the prediction has to pass: downwards from it or above,
        and otherwise upwards. A classifier takes none.
    output, prefit, n_jobs, verbose
        As in :class:`EIExplainer`.

    Attributes
    ----------
    estimator_, vocabulary_
        As in :class:`LRPExplainer`.

    Examples
    --------
    >>> from skxai import CounterfactualExplainer, FunctionTextModel
    >>> def positive(texts):
    ...     return [0.2 if "dull" in text else 0.6 for text in texts]
    >>> model = FunctionTextModel(positive, classes=["neg", "pos"])
    >>> explainer = CounterfactualExplainer(model).fit(["a film"])
    >>> [why] = explainer.explain(["A dull plot, and dull actors"])
    >>> [phrase.text for phrase in why.phrases], why.counterfactual
    (['dull', 'dull'], 'pos')
    """

    _cost = 10

    def __init__(
        self,
        estimator: Any,
        *,
        max_words: int = 50,
        threshold: float | None = None,
        output: str = "summary",
        prefit: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.max_words = max_words
        self.threshold = threshold
        self.output = output
        self.prefit = prefit
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_settings(self) -> None:
        check_count("max_words", self.max_words)
        if self.threshold is not None and not is_number(self.threshold):
            raise ValueError(f"threshold must be a number or None; got {self.threshold!r}.")

    def _check_model(self, adapter: Adapter) -> None:
        super()._check_model(adapter)
        if adapter.classes is None and self.threshold is None:
            raise ValueError(
                "The model is a regressor, so any removal changes its prediction. Give the value "
                "that it has to pass as threshold."
            )
        if adapter.classes is not None and self.threshold is not None:
            raise ValueError("threshold is for regressors. For a classifier, leave it out.")

    def _is_costly(self, adapter: Adapter) -> bool:
        return True

    def _size_problem(self, adapter: Adapter, n_words: int) -> str | None:
        limit = MAX_FAST_COPIES if adapter.fast_path else MAX_BRUTE_COPIES
        n_copies = n_words * min(self.max_words, n_words)
        if (problem := super()._size_problem(adapter, n_words)) or n_copies <= limit:
            return problem
        return (
            f"that may take {n_copies:,} masked copies, and the limit is {limit:,}. Set max_words "
            f"to {limit // n_words} or less"
        )

    def _explain(
        self, adapter: Adapter, documents: list[Document], targets: Array, y_true: Array | None
    ) -> Iterator[Explanation]:
        self._check_model(adapter)  # the threshold may have changed since `fit`
        response = adapter.responses[-1]  # a probability levels off, and a score does not
        outputs, predictions = adapter.answers(documents, response)
        questions = []
        for row, (document, predicted) in enumerate(
            zip(documents, predictions.tolist(), strict=True)
        ):
            for target in resolve_targets(targets[row], outputs[row], predicted, response):
                goal = _goal(target, predicted)
                removal = Removal(document, outputs[row], predicted, goal, self.threshold)
                questions.append((removal, target))
        RemovalSearch(adapter, response, self.max_words).run([removal for removal, _ in questions])
        for removal, target in questions:
            fields = self._describe(adapter, removal)
            yield make_explanation(
                adapter, removal.document, removal.outputs, removal.predicted, target, **fields
            )

    def _describe(self, adapter: Adapter, removal: Removal) -> dict[str, Any]:
        document, after = removal.document, None
        scores = np.empty(document.n_words)
        scores[removal.ranking()] = 1 / np.arange(1, document.n_words + 1)
        phrases = []
        for start, stop in runs(np.isin(np.arange(document.n_words), removal.needed)).tolist():
            text = document.text[document.offsets[start, 0] : document.offsets[stop - 1, 1]]
            phrases.append(Phrase(start, stop, float(scores[start:stop].sum()), text))
        if removal.after is not None:
            outputs, column = removal.after
            after = float(outputs[0]) if adapter.classes is None else adapter.label(column)
        return {
            "scores": scores,
            "signed": False,
            "phrases": phrases,
            "counterfactual": after,
            "threshold": None if self.threshold is None else float(self.threshold),
            "method": "counterfactual",
            "unit": "1 / rank of removal",
        }


def _goal(target: Target, predicted: int) -> int | None:
    others = [column for column in (target.column, target.against) if 0 <= column != predicted]
    return others[0] if others else None
