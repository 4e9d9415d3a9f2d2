"""Word weights that ignore what the model has learned."""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils import check_random_state

from skxai._adapters import Adapter, Document, Inputs, resolve_targets
from skxai._explainers.base import BaseExplainer, read_all
from skxai._explainers.labels import make_explanation
from skxai._explanation import Explanation
from skxai._utils import Array, check_choice, public


@public("skxai")
class BaselineExplainer(BaseExplainer):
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
    output, prefit, n_jobs, verbose
        As in :class:`LRPExplainer`.

    Attributes
    ----------
    estimator_, vocabulary_
        As in :class:`LRPExplainer`.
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

    def _learn(self, adapter: Adapter, inputs: Inputs) -> None:
        self.seed_ = int(check_random_state(self.random_state).randint(2**31))
        if self.weights != "tfidf":
            return
        if (own := adapter.term_weights()) is not None:
            idf, self.sublinear_tf_ = own
            self.idf_ = np.array([idf.get(word, 0.0) for word in self.vocabulary_] + [0.0])
            return
        frequencies = np.zeros(len(self.vocabulary_) + 1)
        for document in read_all(adapter, inputs):
            frequencies[np.unique(self._columns(document))] += 1
        self.idf_ = np.log((1 + len(inputs)) / (1 + frequencies)) + 1  # smoothed as in scikit-learn
        self.idf_[-1] = 0
        self.sublinear_tf_ = False

    def _weigh(self, document: Document) -> Array:
        if self.weights == "tfidf":
            return self.idf_[self._columns(document)]
        if self.weights == "uniform":
            return np.ones(document.n_words)
        # Seeding by the text keeps a document's scores apart from its batch.
        text_hash = zlib.crc32(document.text.encode(errors="replace"))
        scores = 1 - np.random.default_rng([self.seed_, text_hash]).random(document.n_words)
        return scores * ~document.unknown if self.weights == "random_known" else scores

    def _explain(
        self, adapter: Adapter, documents: list[Document], targets: Array, y_true: Array | None
    ) -> Iterator[Explanation]:
        response = adapter.responses[0]
        outputs, predictions = adapter.answers(documents, response)
        unit = "inverse document frequency" if self.weights == "tfidf" else "weight"
        fields = {"method": f"{self.weights} baseline", "unit": unit, "signed": False}
        for row, (document, predicted) in enumerate(zip(documents, predictions, strict=True)):
            scores = self._weigh(document)
            for target in resolve_targets(targets[row], outputs[row], predicted, response):
                yield make_explanation(
                    adapter, document, outputs[row], predicted, target, scores=scores, **fields
                )

    def _word_scores(
        self, adapter: Adapter, inputs: Inputs, targets: Array
    ) -> tuple[list[Document], list[Array]]:
        documents = adapter.read(inputs)  # the model itself need not run
        return documents, [self._weigh(document) for document in documents]

    def _sum_words(self, adapter: Adapter, documents: list[Document], scores: list[Array]) -> Any:
        summaries = super()._sum_words(adapter, documents, scores)
        is_bag = self.output != "attributions" and adapter.embedding_size() is None
        if not is_bag or self.weights.startswith("random"):
            return summaries
        if self.weights == "uniform":
            return summaries.sign()
        if self.sublinear_tf_:
            idf = self.idf_[summaries.indices]
            summaries.data = idf * (1 + np.log(summaries.data / idf))
        return normalize(summaries) if summaries.nnz else summaries
