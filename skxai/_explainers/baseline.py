"""Word weights that ignore what the model has learned."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.preprocessing import normalize

from skxai._adapters import Adapter, Document, Inputs, PassCost, Steps
from skxai._explainers.base import Explainer, MethodInfo
from skxai._explainers.matrices import word_columns
from skxai._explainers.plan import Plan
from skxai._explainers.results import answer_questions, make_explanation
from skxai._explainers.runner import read_all
from skxai._explanation import Explanation
from skxai._saved import public
from skxai._tasks import Questions
from skxai._utils import Array, check_choice, next_seed, random_for


@public("skxai")
class BaselineExplainer(Explainer):
    """Scores that a real explanation has to beat.

    Parameters
    ----------
    estimator : estimator
        The model, which supplies the words, their vectors and the prediction.
    weights : {"tfidf", "uniform", "random", "random_known"}, default="tfidf"
        A word scores its inverse document frequency, 1, or a random number from 0 to 1.
        ``"random_known"`` gives 0 to words that the model does not know. For a model without word
        vectors, the summaries of the first two are the TF-IDF vector and the presence of each word.
    random_state : int, RandomState instance or None, default=None
        Seeds the random weights. Once fitted, the same text always gets the same ones.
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
    idf_ : ndarray of shape (n_words + 1,)
        With ``weights="tfidf"``: the model's own inverse document frequencies if it has them,
        otherwise those of the texts given to `fit`. The last entry, 0, is for all other words.

    Examples
    --------
    >>> from skxai import BaselineExplainer
    >>> from skxai.models import make_svm
    >>> X, y = ["a good film", "a bad film"], ["pos", "neg"]
    >>> BaselineExplainer(make_svm()).fit(X, y).explain(["A good film"])[0].scores.round(2)
    array([1.  , 1.41, 1.  ])
    """

    _info = MethodInfo(is_baseline=True, perturbs_text=False)

    def __init__(
        self,
        estimator: Any,
        *,
        weights: str = "tfidf",
        random_state: Any = None,
        output: str = "summary",
        prefit: bool | str = "auto",
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.weights = weights
        self.random_state = random_state
        self.output = output
        self.prefit = prefit
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _check_settings(self) -> None:
        check_choice("weights", self.weights, ["tfidf", "uniform", "random", "random_known"])
        if self.weights == "tfidf" and self.__sklearn_is_fitted__() and not hasattr(self, "idf_"):
            raise NotFittedError(
                "weights='tfidf' needs the words' frequencies, and this explainer was fitted with "
                "other weights. Call fit again."
            )

    def _learn(self, adapter: Adapter, inputs: Inputs) -> None:
        self.seed_ = next_seed(self.random_state)
        if self.weights != "tfidf":
            return
        of_model = adapter.term_weights() if isinstance(adapter, Steps) else None
        if of_model is not None:
            idf, self.sublinear_tf_ = of_model
            self.idf_ = np.array([idf.get(word, 0.0) for word in self.vocabulary_] + [0.0])
            return
        frequencies = np.zeros(len(self.vocabulary_) + 1)
        for document in read_all(adapter, inputs):
            frequencies[np.unique(word_columns(self.vocabulary_, document))] += 1
        self.idf_ = np.log((1 + len(inputs)) / (1 + frequencies)) + 1  # smoothed as in scikit-learn
        self.idf_[-1] = 0
        self.sublinear_tf_ = False

    def _plan(self, adapter: Adapter) -> Plan:
        return Plan(PassCost.NEGLIGIBLE)  # the scores do not depend on the model's outputs

    def _weigh(self, document: Document) -> Array:
        if self.weights == "tfidf":
            return self.idf_[word_columns(self.vocabulary_, document)]
        if self.weights == "uniform":
            return np.ones(document.n_words)
        scores = 1 - random_for(document.text, self.seed_).random(document.n_words)
        return scores * ~document.unknown if self.weights == "random_known" else scores

    def _explain(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        unit = "inverse document frequency" if self.weights == "tfidf" else "weight"
        for answer in answer_questions(adapter, documents, questions, adapter.responses[0]):
            yield make_explanation(
                adapter,
                answer,
                scores=self._weigh(answer.document),
                method=f"{self.weights} baseline",
                unit=unit,
                signed=False,
            )

    def _transform_chunk(self, adapter: Adapter, inputs: Inputs, questions: Questions) -> Any:
        documents = adapter.read(inputs)  # the model itself need not run
        return self._rows(adapter, documents, list(map(self._weigh, documents)))

    def _rows(self, adapter: Adapter, documents: list[Document], scores: list[Array]) -> Any:
        builder = self._matrices(adapter)
        rows = builder.rows(documents, scores)
        if builder.is_dense or self.output == "attributions" or self.weights.startswith("random"):
            return rows
        if self.weights == "uniform":
            return rows.sign()
        if self.sublinear_tf_:
            idf = self.idf_[rows.indices]
            rows.data = idf * (1 + np.log(rows.data / idf))
        return normalize(rows) if rows.nnz else rows
