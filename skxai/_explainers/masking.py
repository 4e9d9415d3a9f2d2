"""The base class for a method of the user's own."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Document, Masks
from skxai._explainers.base import Explainer, MethodInfo
from skxai._explainers.results import Answer, answer_questions, make_explanation
from skxai._explanation import Explanation
from skxai._saved import public
from skxai._tasks import Questions
from skxai._utils import Array, check_choice


@public("skxai")
class MaskingExplainer(Explainer):
    """The base class for your own method, which sees a model as a function of masked words.

    Write :meth:`score_words`. A subclass then serves every model, task and kind of document, and
    works in pipelines, searches, comparisons and reports. To give it settings, write an
    ``__init__`` that takes `estimator` first and stores its arguments, as scikit-learn asks. Any
    of the attributes below may be among them, and so may ``contrastive``, ``output``, ``prefit``,
    ``n_jobs`` and ``verbose``, which mean what they do in :class:`EIExplainer`.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction. A fitted one is never retrained or changed,
        even through :func:`~sklearn.base.clone`. An unfitted one is cloned and trained by `fit`.

    Attributes
    ----------
    method : str or None, default=None
        The name in heatmaps and tables. None takes the name of the class.
    signed : bool, default=True
        Whether positive scores speak for the target.
    response : {"auto", "score"}, default="auto"
        The output to explain: the probability where there is one, or the logit or margin.

    Examples
    --------
    >>> import numpy as np
    >>> from skxai import FunctionTextModel, MaskingExplainer
    >>> class WordAlone(MaskingExplainer):
    ...     def score_words(self, words, output):
    ...         alone = np.eye(len(words), dtype=bool)
    ...         return output(alone) - output(np.zeros((1, len(words)), bool))
    >>> stars = FunctionTextModel(lambda texts: [3 + text.count("good") for text in texts])
    >>> WordAlone(stars).fit(["a film"]).explain(["a good film"])[0]
    <Explanation of 4 by WordAlone: 'good' +1, 'a' +0, 'film' +0>
    """

    method: str | None = None
    signed: bool = True
    response: str = "auto"

    _info = MethodInfo(shares_classes=False)

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def score_words(self, words: tuple[str, ...], output: Callable[[Any], Array]) -> Any:
        """Score the words of one document for one target.

        Parameters
        ----------
        words : tuple of str, of length n_words
            The words, as they stand in the text. There is at least one.
        output : callable
            Maps booleans of shape (n_masks, n_words), true for each word that a mask keeps, to the
            target's output under each mask, of shape (n_masks,).

        Returns
        -------
        array-like of shape (n_words,)
            One finite score for each word.
        """
        raise NotImplementedError(f"{type(self).__name__} has to define score_words.")

    def _check_settings(self) -> None:
        check_choice("response", self.response, ["auto", "score"])

    def _explain(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        response = adapter.responses[0] if self.response == "auto" else self.response
        for answer in answer_questions(adapter, documents, questions, response):
            yield make_explanation(
                adapter,
                answer,
                scores=self._scores(answer.document, partial(_outputs, adapter, answer, response)),
                method=self.method or type(self).__name__,
                unit=f"effect on the {answer.target.name(adapter.scale(response))}",
                signed=bool(self.signed),
            )

    def _scores(self, document: Document, output: Callable[[Any], Array]) -> Array:
        words = document.written_words
        scores = np.asarray(self.score_words(words, output) if words else [], float)
        if scores.shape != (len(words),) or not np.isfinite(scores).all():
            raise ValueError(
                f"score_words must return one finite number for each of the {len(words)} words, "
                f"but returned {scores!r:.80}."
            )
        return scores


def _outputs(adapter: Adapter, answer: Answer, response: str, kept: Any) -> Array:
    kept, document = np.asarray(kept), answer.document
    if kept.shape[1:] != (document.n_words,) or not np.isin(kept, [0, 1]).all():
        raise ValueError(
            f"output takes booleans of shape (n_masks, {document.n_words}), but got "
            f"{kept.dtype} of shape {kept.shape}."
        )
    [outputs] = adapter.masked_outputs([Masks(document, kept == 0)], response)
    return answer.target.of(outputs)
