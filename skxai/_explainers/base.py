"""What all explainers share: the scikit-learn interface, and turning scores into matrices."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from skxai._adapters import (
    Adapter,
    Document,
    Inputs,
    adapt,
    is_fitted,
)
from skxai._explainers.chunks import map_chunks, split_rows, stack_rows
from skxai._explainers.labels import make_targets
from skxai._explanation import Explanation, Explanations
from skxai._utils import Array, TextEstimator, check_choice

MAX_WORDS = 200_000

Chunk = tuple[Inputs, Array, Array | None]  # documents, targets, true values


class BaseExplainer(TransformerMixin, TextEstimator):
    """The public methods validate; a subclass writes `_explain`."""

    estimator: Any
    output: str
    prefit: bool | str
    n_jobs: int | None
    verbose: int
    contrastive: bool = False

    # How much more work a document is than a prediction; costly methods get smaller chunks.
    _cost = 1

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the model if it is unfitted, check that it can be explained, and fix the columns.

        Parameters
        ----------
        X : iterable of str, of length n_documents
            Raw texts, or the DataFrame that the model reads.
        y : array-like of shape (n_documents,), default=None
            Used only to train the model.

        Returns
        -------
        self
        """
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._check_all_settings()
        X = list(X) if isinstance(X, Iterator) else X
        estimator = self._trained_model(X, y)
        adapter = adapt(estimator)
        inputs = adapter.check(X)
        if not len(inputs):
            raise ValueError("X holds no documents. fit needs at least one.")
        self._check_model(adapter)
        make_targets(adapter, 1, self.contrastive)  # refuses to contrast a regressor
        self._probe(adapter, inputs)

        words = adapter.vocabulary()
        if words is None:
            words = sorted(
                {word for document in read_all(adapter, inputs) for word in document.words}
            )
        self.vocabulary_ = {word: column for column, word in enumerate(words)}
        self._learn(adapter, inputs)
        self.estimator_ = estimator
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, then transform `X`; `y` is used only to train an unfitted model."""
        X = list(X) if isinstance(X, Iterator) else X
        return self.fit(X, y).transform(X)

    def transform(self, X: Any) -> Any:
        """Explain each document's predicted class as one row of numbers.

        Parameters
        ----------
        X : iterable of str, of length n_documents
            Raw texts, or the DataFrame that the model reads.

        Returns
        -------
        ndarray or sparse matrix of shape (n_documents, n_features_out)
            What ``output`` asks for. Summaries are dense for a model with word vectors.
        """
        return self._transform(X)

    def explain(self, X: Any, *, target: Any = None, against: Any = None) -> Explanations:
        """Explain each document.

        Parameters
        ----------
        X : iterable of str, of length n_documents
            Raw texts, or the DataFrame that the model reads.
        target : label, array-like of shape (n_documents,) or None, default=None
            The class to explain. None takes each document's predicted class.
        against : label, array-like of shape (n_documents,) or None, default=None
            Ask why the target rather than this class: what is explained is then the difference
            of their outputs.

        Returns
        -------
        Explanations
            One :class:`Explanation` a document, in order.
        """
        adapter, inputs = self._start(X)
        targets = make_targets(adapter, len(inputs), self.contrastive, target, against)
        return self._explanations(inputs, targets)

    def explain_classes(self, X: Any) -> Explanations:
        """Explain every class of each document, from shared work.

        Parameters
        ----------
        X : iterable of str, of length n_documents
            Raw texts, or the DataFrame that the model reads.

        Returns
        -------
        Explanations
            n_documents * n_classes of them: the first document's classes, then the second's.
            A regressor gives one a document.
        """
        adapter, inputs = self._start(X)
        return self._explain_columns(adapter, inputs, np.arange(adapter.n_outputs))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of :meth:`transform`; `input_features` is ignored."""
        check_is_fitted(self)
        adapter = adapt(self.estimator_)
        if self._has_model_columns(adapter):
            return adapter.feature_names()
        return np.array(list(self.vocabulary_), dtype=object)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those of a fitted model can be set only with ``prefit=False``."""
        model = params.get("estimator", self.estimator)
        nested = [name for name in params if name.startswith("estimator__")]
        if nested and _is_frozen(model):
            current = model.get_params()
            changed = [n for n in nested if current.get(n.partition("__")[2], n) is not params[n]]
            if not changed:
                params = {name: value for name, value in params.items() if name not in nested}
            elif params.get("prefit", self.prefit) is False:
                params["estimator"] = clone(model)
            else:
                raise ValueError(
                    f"Cannot set {changed[0]}: the model is fitted, and an explainer never changes "
                    "or retrains a fitted model. To train a copy with other settings, use "
                    "prefit=False."
                )
        return super().set_params(**params)

    def __sklearn_clone__(self) -> Self:
        """Clone the settings, but share a fitted model, which `clone` would otherwise reset."""
        params = self.get_params(deep=False)
        model = params.pop("estimator")
        twin = type(self)(
            model if _is_frozen(model) else clone(model, safe=False), **clone(params, safe=False)
        )
        if hasattr(self, "_sklearn_output_config"):
            twin._sklearn_output_config = dict(self._sklearn_output_config)
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimator_")

    # What a subclass writes

    def _explain(
        self, adapter: Adapter, documents: list[Document], targets: Array, y_true: Array | None
    ) -> Iterator[Explanation]:
        """Yield an explanation for each document and each of its targets."""
        raise NotImplementedError

    def _check_settings(self) -> None:
        """Validate the subclass's own parameters."""

    def _check_model(self, adapter: Adapter) -> None:
        """Refuse a model that lacks a capability."""
        if self.output == "elementwise" and adapter.embedding_size() is not None:
            raise ValueError(
                f"{type(self).__name__} scores whole words, so it has no element-wise vectors. "
                "Use output='summary', or LRPExplainer or SensitivityExplainer."
            )

    def _learn(self, adapter: Adapter, inputs: Inputs) -> None:
        """Learn what else the subclass needs from the texts given to `fit`."""

    def _is_costly(self, adapter: Adapter) -> bool:
        """Tell whether a document costs as much as many predictions."""
        return False

    def _size_problem(self, adapter: Adapter, n_words: int) -> str | None:
        """Say why a document of this length is refused, if it is."""
        if n_words <= MAX_WORDS:
            return None
        return (
            f"the limit is {MAX_WORDS:,}. Split the document, or give the model a limit of its "
            "own with max_tokens"
        )

    def _summarise(self, adapter: Adapter, inputs: Inputs, targets: Array) -> Any:
        """Return the summary vectors of one chunk."""
        return self._sum_words(adapter, *self._word_scores(adapter, inputs, targets))

    def _sum_words(self, adapter: Adapter, documents: list[Document], scores: list[Array]) -> Any:
        """Turn word scores into the rows that `output` asks for."""
        if not self._is_dense(adapter):
            return self._bag(documents, scores)
        return adapter.weighted_vectors(documents, scores)

    def _has_model_columns(self, adapter: Adapter) -> bool:
        """Tell whether columns are the model's dimensions or features, and not words."""
        return self._is_dense(adapter)

    # Shared work

    def _check_all_settings(self) -> None:
        check_choice("output", self.output, ["summary", "elementwise", "attributions"])
        check_choice("prefit", self.prefit, ["auto", True, False])
        check_choice("contrastive", self.contrastive, [True, False])
        self._check_settings()

    def _trained_model(self, X: Any, y: Any) -> Any:
        if is_fitted(self.estimator) and self.prefit is not False:
            return self.estimator
        if self.prefit is True:
            raise NotFittedError(
                "prefit=True, but the model is not fitted. Fit it first, or use prefit='auto' and "
                "pass y. Inside a parameter grid, wrap a fitted model in FrozenEstimator."
            )
        model = clone(self.estimator)
        if y is None and not is_fitted(model):
            raise ValueError(
                "The model has to be trained, but y is None. Call fit(X, y), or pass a fitted "
                "model and leave prefit='auto'."
            )
        model.fit(X, y)
        return model

    def _probe(self, adapter: Adapter, inputs: Inputs) -> None:
        """Run the model on two short texts, so that a wrong kind of answer shows at `fit`."""
        short = Inputs([text[:500] for text in inputs.texts[:2]], inputs[:2].table)
        documents = adapter.read(short)
        adapter.outputs([*documents, documents[0].without(slice(1))], adapter.responses[0])

    def _start(self, X: Any) -> tuple[Adapter, Inputs]:
        check_is_fitted(self)
        self._check_all_settings()  # they may have changed since `fit`
        adapter = adapt(self.estimator_)
        inputs = adapter.check(X)
        for row, text in enumerate(inputs.texts):
            # A text has no more words than characters, so most need not be read to pass.
            if self._size_problem(adapter, len(text)):
                n_words = adapter.read(inputs[row : row + 1])[0].n_words
                if problem := self._size_problem(adapter, n_words):
                    raise ValueError(f"Row {row} of X has {n_words:,} words: {problem}.")
        return adapter, inputs

    def _explain_columns(self, adapter: Adapter, inputs: Inputs, columns: Array) -> Explanations:
        """Explain several classes a document: the same for all, or a row of columns for each."""
        targets = make_targets(adapter, len(inputs), self.contrastive)
        targets = targets.repeat(columns.shape[-1], axis=1)
        targets[..., 0] = columns
        return self._explanations(inputs, targets)

    def _explanations(
        self, inputs: Inputs, targets: Array, y_true: Array | None = None
    ) -> Explanations:
        return Explanations(chain(*self._map(self._explain_chunks, inputs, targets, y_true)))

    def _map(
        self, work: Any, inputs: Inputs, targets: Array, y_true: Array | None = None
    ) -> Iterable[Any]:
        chunks = [
            (inputs[rows], targets[rows], None if y_true is None else y_true[rows])
            for rows in split_rows(inputs, cost=self._cost)
        ]
        description = type(self).__name__ if self.verbose else None
        return map_chunks(work, chunks, n_jobs=self.n_jobs, description=description)

    def _explain_chunks(self, chunks: list[Chunk]) -> Iterator[list[Explanation]]:
        adapter = adapt(self.estimator_)
        for inputs, targets, y_true in chunks:
            yield list(self._explain(adapter, adapter.read(inputs), targets, y_true))

    def _transform_chunks(self, chunks: list[Chunk]) -> Iterator[Any]:
        adapter = adapt(self.estimator_)
        for inputs, targets, _ in chunks:
            if self.output == "attributions":
                yield self._bag(*self._word_scores(adapter, inputs, targets))
            else:
                yield self._summarise(adapter, inputs, targets)

    def _word_scores(
        self, adapter: Adapter, inputs: Inputs, targets: Array
    ) -> tuple[list[Document], list[Array]]:
        documents = adapter.read(inputs)
        return documents, [why.scores for why in self._explain(adapter, documents, targets, None)]

    def _transform(self, X: Any) -> Any:
        """Do the work of `transform`, whose result `set_output` may turn into a DataFrame."""
        adapter, inputs = self._start(X)
        if not len(inputs):
            empty = np.zeros((0, len(self.get_feature_names_out())))
            return empty if self._is_dense(adapter) else sparse.csr_matrix(empty)
        targets = make_targets(adapter, len(inputs), self.contrastive)
        return stack_rows(self._map(self._transform_chunks, inputs, targets))

    def _vectors(self, X: Any, explanations: Explanations, more: Any) -> Any:
        """Return `transform` of `X` and then of `more`, without explaining `X` a second time."""
        adapter, inputs = self._start(X)
        blocks = [
            self._sum_words(
                adapter, adapter.read(inputs[rows]), [e.scores for e in explanations[rows]]
            )
            for rows in split_rows(inputs)
        ]
        return stack_rows([*blocks, self._transform(more)])

    def _is_dense(self, adapter: Adapter) -> bool:
        return self.output != "attributions" and adapter.embedding_size() is not None

    def _columns(self, document: Document) -> Array:
        """Return each word's column, or -1."""
        columns = map(self.vocabulary_.get, document.words, repeat(-1))
        return np.fromiter(columns, np.int64, document.n_words)

    def _bag(self, documents: Sequence[Document], scores: Sequence[Array]) -> sparse.csr_matrix:
        """Sum the scores of each word's occurrences."""
        columns = np.concatenate([self._columns(document) for document in documents])
        rows = np.repeat(np.arange(len(documents)), [document.n_words for document in documents])
        values = np.concatenate(scores)
        keep = (columns >= 0) & (values != 0)
        shape = len(documents), len(self.vocabulary_)
        return sparse.csr_matrix((values[keep], (rows[keep], columns[keep])), shape)


def read_all(adapter: Adapter, inputs: Inputs) -> Iterator[Document]:
    """Read any number of documents in bounded memory."""
    for rows in split_rows(inputs):
        yield from adapter.read(inputs[rows])


def _is_frozen(model: Any) -> bool:
    try:
        return is_fitted(model)
    except TypeError:  # `fit` says what is wrong with it; `clone` and `set_params` must not
        return False
