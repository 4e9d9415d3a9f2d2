"""Word scores from another library."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from skxai._adapters import Adapter, Document
from skxai._explainers.base import Explainer, MethodInfo
from skxai._explainers.results import answer_questions, make_explanation
from skxai._explanation import Explanation
from skxai._saved import public
from skxai._tasks import Questions
from skxai._text import check_spans
from skxai._utils import Array, overlaps


@public("skxai")
class ExternalExplainer(Explainer):
    """Turn the word scores of another library into explanations, to draw and judge like any other.

    Parameters
    ----------
    estimator : estimator
        The whole model, from raw text to prediction. A fitted one is never retrained or changed,
        even through :func:`~sklearn.base.clone`. An unfitted one is cloned and trained by `fit`.
    function : callable
        ``function(model, text, target)`` scores one text for one label (None for a regressor).
        A document with several segments comes as a tuple, and characters count in its segments
        joined by line breaks. It may compute the scores, or look up stored ones. It returns one of:

        - a mapping from word to score, which each occurrence gets, as from LIME;
        - pairs of (piece of the text, score) in reading order, as from SHAP;
        - triples of (start, stop, score), counted in characters;
        - one number for each word that the model sees, as from Captum.

        The words that a piece overlaps share its score. One that overlaps none is left out.
    method : str, default="external"
        The name in heatmaps and tables.
    signed : bool, default=True
        Whether positive scores speak for the target.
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
    estimator_ : estimator
        The model that is explained.
    vocabulary_ : dict of str to int
        The column of each word in the attribution matrix: the model's words if it lists them,
        otherwise those of the texts given to `fit`.

    Examples
    --------
    >>> from skxai import ExternalExplainer
    >>> from skxai.models import make_svm
    >>> X, y = ["a good film", "a bad film"], ["pos", "neg"]
    >>> def lexicon(model, text, target):
    ...     return {"good": 1, "bad": -1} if target == "pos" else {"good": -1, "bad": 1}
    >>> ExternalExplainer(make_svm(), lexicon).fit(X, y).explain(["Good, good film"])[0].scores
    array([1., 1., 0.])
    """

    _info = MethodInfo(perturbs_text=False, can_contrast=False, shares_classes=False)

    def __init__(
        self,
        estimator: Any,
        function: Callable[[Any, Any, Any], Any],
        *,
        method: str = "external",
        signed: bool = True,
        output: str = "summary",
        prefit: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.function = function
        self.method = method
        self.signed = signed
        self.output = output
        self.prefit = prefit
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_settings(self) -> None:
        if not callable(self.function):
            raise TypeError(
                f"function must be callable, but is a {type(self.function).__name__}. For stored "
                "scores, pass lambda model, text, target: scores[text]."
            )

    def _check_against(self, adapter: Adapter) -> None:
        raise ValueError("The function is told of one class only. Leave against out.")

    def _explain(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        for answer in answer_questions(adapter, documents, questions, adapter.responses[0]):
            document, scores = answer.document, np.zeros(0)
            if document.n_words:  # other libraries fail on a text without words
                text = document.parts if document.segments else document.text
                label = adapter.task.labels[answer.target.column]
                scores = _on_words(document, self.function(self.estimator_, text, label))
            yield make_explanation(
                adapter,
                answer,
                scores=scores,
                method=str(self.method),
                unit="score",
                signed=bool(self.signed),
            )


def _on_words(document: Document, result: Any) -> Array:
    """Return one score for each of the model's words."""
    try:
        if hasattr(result, "items"):
            scores = _look_up(document, dict(result.items()))
        else:
            items = result.tolist() if hasattr(result, "tolist") else list(result)
            if items and not isinstance(items[0], list | tuple):
                scores = np.array(items, float)
            else:
                scores = _divide_among_words(document, items)
        if len(scores) != document.n_words:
            raise ValueError(
                f"{len(scores)} numbers, where the model sees {document.n_words} words"
            )
        if not np.isfinite(scores).all():
            raise ValueError("NaN or infinity")
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"The function's scores for {document.text!r:.40} cannot be placed: {error}. It must "
            "return a mapping from word to score, (piece, score) pairs in reading order, "
            "(start, stop, score) triples, or one number for each word."
        ) from error
    return scores


def _look_up(document: Document, scores: Mapping[str, float]) -> Array:
    def score(token: str) -> float | None:
        return scores.get(token, scores.get(token.lower()))

    tokens = document.written_words
    # The other library may split "don't" in two.
    split = [[token] if score(token) is not None else re.findall(r"\w+", token) for token in tokens]
    return np.array([sum(score(piece) or 0 for piece in pieces) for pieces in split], float)


def _divide_among_words(document: Document, items: list[Any]) -> Array:
    if items and len(items[0]) == 2:
        items = list(_locate(document.text, items))
    spans = check_spans([(start, stop) for start, stop, _ in items], document.text)
    pieces, words = overlaps(document.offsets, spans)
    shares = np.array([score for *_, score in items], float)[pieces] / np.bincount(pieces)[pieces]
    return np.bincount(words, shares, document.n_words).astype(float)


def _locate(text: str, pairs: list[Any]) -> Iterator[tuple[int, int, float]]:
    position = 0
    for piece, score in pairs:
        if not isinstance(piece, str):
            raise TypeError(f"{piece!r:.40} is not a piece of text")
        found = re.compile(re.escape(piece.strip()), re.IGNORECASE).search(text, position)
        if found is None:
            raise ValueError(
                f"{piece!r:.40} does not come after character {position} (for a list in another "
                "order, such as LIME's, return dict(pairs))"
            )
        position = found.end()
        yield *found.span(), score
