"""What all explainers share: the scikit-learn interface."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Self

from sklearn.base import TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from skxai._adapters import Adapter, Document, Inputs, KeptAdapter, Questions
from skxai._adapters.protocols import Vocabulary, embedding_size
from skxai._adapters.self_check import check_model, trial_documents
from skxai._explainers.chunks import (
    Chunk,
    Job,
    Work,
    count_workers,
    map_chunks,
    read_all,
    split_rows,
)
from skxai._explainers.limits import MAX_WORDS, check_sizes
from skxai._explainers.matrices import MatrixBuilder, stack_rows
from skxai._explainers.models import is_frozen, protect_model, trained_model
from skxai._explainers.progress import FEWER_DOCUMENTS
from skxai._explainers.questions import ask, ask_classes, check_contrast
from skxai._explanation import Explanation, Explanations
from skxai._text import Names, describe_segments
from skxai._utils import Array, TextEstimator, check_choice, plain

# Chunks of masked copies are this much smaller for a transformer, so that Ctrl-C loses little.
_COSTLY_MODEL = 10


class Traits(NamedTuple):
    """What a comparison or a report needs to know of a method."""

    is_baseline: bool = False
    excludes_words: bool = True  # whether it asks the model about masked copies
    can_contrast: bool = True  # whether it takes `against`
    leads: bool = False  # whether a report puts it first
    shares_classes: bool = True  # whether all classes of a document cost little more than one


class Explainer(TransformerMixin, TextEstimator):
    """The public methods validate; a subclass writes `_explain`."""

    estimator: Any
    output: str = "summary"
    prefit: bool | str = "auto"
    n_jobs: int | None = None
    verbose: int = 0
    contrastive: bool = False

    _traits: Any = Traits()  # a property, where they depend on the settings
    # How much more work a document is than a prediction; costly methods get smaller chunks.
    _cost = 1
    _fitted_names: Names = ()  # of the segments of the documents given to `fit`

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the model if it is unfitted, check that it can be explained, and fix the columns.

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
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        self._check_all_settings()
        X = list(X) if isinstance(X, Iterator) else X
        estimator = trained_model(self.estimator, plain(self.prefit), X, y)
        self._kept = KeptAdapter()
        adapter = self._kept.for_call(estimator)
        inputs = adapter.check(X)
        if not len(inputs):
            raise ValueError("X holds no documents. fit needs at least one.")
        check_contrast(adapter.task, self.contrastive)
        self._check_model(adapter)
        documents = self._trial_documents(adapter, inputs)
        self._try_model(adapter, documents)
        check_model(adapter, documents, excludes_words=self._traits.excludes_words)
        self._kept.settle()

        words = self._vocabulary(adapter, inputs)
        self.vocabulary_ = {word: column for column, word in enumerate(words)}
        self._fitted_names = inputs.names
        self._learn(adapter, inputs)
        self.estimator_ = estimator
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, then transform `X`; `y` is used only to train an unfitted model."""
        X = list(X) if isinstance(X, Iterator) else X
        return self.fit(X, y).transform(X)

    def transform(self, X: Any) -> Any:
        """Explain each document's predicted class, or likeliest label, as one row of numbers.

        Parameters
        ----------
        X : iterable of str, of length n_documents
            Raw texts, tuples of texts, or the DataFrame that the model reads.

        Returns
        -------
        ndarray or sparse matrix of shape (n_documents, n_features_out)
            What ``output`` asks for. Summaries are dense for a model with word vectors.
        """
        return self._transform(X)

    def explain(
        self, X: Any, *, target: Any = None, against: Any = None, segments: Any = None
    ) -> Explanations:
        """Explain each document.

        If a document fails, the error names it, and has its ``row`` and the ``explanations`` of
        the documents before it as attributes.

        Parameters
        ----------
        X : iterable of str, of length n_documents
            Raw texts, tuples of texts, or the DataFrame that the model reads.
        target : label, array-like of shape (n_documents,) or None, default=None
            The class to explain. None takes each document's predicted class or likeliest label.
        against : label, array-like of shape (n_documents,) or None, default=None
            Ask why the target rather than this class: what is explained is then the difference
            of their outputs.
        segments : position, column name, sequence of them, or None, default=None
            The segments to explain. The others are held fixed and have no words. None takes all.

        Returns
        -------
        Explanations
            One :class:`Explanation` a document, in order.
        """
        adapter, inputs = self._start(X, segments)
        if against is not None:
            self._check_against(adapter)
        questions = ask(adapter.task, len(inputs), self.contrastive, target, against)
        return self._explanations(adapter, inputs, questions)

    def explain_classes(
        self, X: Any, *, which: str | int = "all", segments: Any = None
    ) -> Explanations:
        """Explain several classes or labels of each document, from shared work.

        Parameters
        ----------
        X : iterable of str, of length n_documents
            Raw texts, tuples of texts, or the DataFrame that the model reads.
        which : "all", "predicted" or int, default="all"
            Every class in the model's order, the predicted ones, or this many of the likeliest.
            The last two start with the likeliest. ``"predicted"`` gives nothing for a document
            that a multi-label model gives no label.
        segments : position, column name, sequence of them, or None, default=None
            The segments to explain. The others are held fixed and have no words. None takes all.

        Returns
        -------
        Explanations
            The first document's classes, then the second's. A regressor gives one a document.
        """
        adapter, inputs = self._start(X, segments)
        questions = ask_classes(adapter, inputs, self.contrastive, which)
        return self._explanations(adapter, inputs, questions)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of :meth:`transform`; `input_features` is ignored."""
        check_is_fitted(self)
        return self._column_names(self._adapter())

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those of a fitted model can be set only with ``prefit=False``."""
        model, prefit = params.get("estimator", self.estimator), params.get("prefit", self.prefit)
        return super().set_params(**protect_model(params, model, plain(prefit)))

    def __sklearn_clone__(self) -> Self:
        """Clone the settings, but share a fitted model, which `clone` would otherwise reset."""
        params = self.get_params(deep=False)
        model = params.pop("estimator")
        model = model if is_frozen(model) else clone(model, safe=False)
        twin = type(self)(model, **clone(params, safe=False))
        if hasattr(self, "_sklearn_output_config"):
            twin._sklearn_output_config = dict(self._sklearn_output_config)
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimator_")

    def __getstate__(self) -> dict[str, Any]:
        # An adapter is private, so it is never saved. It is built again when it is needed.
        return {name: value for name, value in super().__getstate__().items() if name != "_kept"}

    # What a subclass writes

    def _explain(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        """Yield an explanation for each question about each document."""
        raise NotImplementedError

    def _check_settings(self) -> None:
        """Validate the subclass's own parameters."""

    def _check_model(self, adapter: Adapter) -> None:
        """Refuse settings that do not suit the model. It runs before every call."""
        if self.output == "elementwise" and embedding_size(adapter) is not None:
            raise ValueError(
                f"{type(self).__name__} scores whole words, so it has no element-wise vectors. "
                "Use output='summary', or LRPExplainer or SensitivityExplainer."
            )

    def _try_model(self, adapter: Adapter, documents: list[Document]) -> None:
        """Try the method at `fit`, so that any obstacle shows at once."""

    def _check_against(self, adapter: Adapter) -> None:
        """Refuse `against`, if the method has no use for it."""

    def _learn(self, adapter: Adapter, inputs: Inputs) -> None:
        """Learn what else the subclass needs from the texts given to `fit`."""

    def _is_costly(self, adapter: Adapter) -> bool:
        """Tell whether a document costs as much as many predictions."""
        return False

    def _copy_counter(self, adapter: Adapter) -> Callable[[Document], int] | None:
        """Return what plans a document's copies, if the model runs on each one."""
        return None

    def _advice(self, adapter: Adapter) -> str | None:
        """Say what would make a slow job quick, or return None if the method is never slow."""
        return FEWER_DOCUMENTS if adapter.is_costly or self._is_costly(adapter) else None

    def _size_problem(self, adapter: Adapter, n_words: int) -> str | None:
        """Say why a document of this length is refused, if it is."""
        if n_words <= MAX_WORDS:
            return None
        return (
            f"the limit is {MAX_WORDS:,}. Split the document, or give the model a limit of its "
            "own with max_tokens"
        )

    def _transform_chunk(self, adapter: Adapter, inputs: Inputs, questions: Questions) -> Any:
        """Return the rows of `transform` for some documents."""
        documents = adapter.read(inputs)
        scores = [why.scores for why in self._explain(adapter, documents, questions)]
        return self._rows(adapter, documents, scores)

    def _rows(self, adapter: Adapter, documents: list[Document], scores: list[Array]) -> Any:
        """Turn word scores into rows of `transform`; None if they do not hold enough for that."""
        return MatrixBuilder(adapter, self.vocabulary_, self.output).rows(documents, scores)

    def _column_names(self, adapter: Adapter) -> Array:
        return MatrixBuilder(adapter, self.vocabulary_, self.output).column_names()

    # Shared work

    def _trial_documents(self, adapter: Adapter, inputs: Inputs) -> list[Document]:
        return trial_documents(adapter, inputs)

    def _vocabulary(self, adapter: Adapter, inputs: Inputs) -> list[str]:
        words = adapter.vocabulary() if isinstance(adapter, Vocabulary) else None
        if words is None:
            return sorted({word for text in read_all(adapter, inputs) for word in text.words})
        return words

    def _check_all_settings(self) -> None:
        check_choice("output", self.output, ["summary", "elementwise", "attributions"])
        check_choice("prefit", self.prefit, ["auto", True, False])
        check_choice("contrastive", self.contrastive, [True, False])
        self._check_settings()

    def _adapter(self) -> Adapter:
        return self.__dict__.setdefault("_kept", KeptAdapter()).for_call(self.estimator_)

    def _start(self, X: Any, segments: Any = None) -> tuple[Adapter, Inputs]:
        check_is_fitted(self)
        self._check_all_settings()  # they may have changed since `fit`
        adapter = self._adapter()
        self._check_model(adapter)
        inputs, fitted = adapter.check(X), self._fitted_names
        if not adapter.checks_segments and len(inputs) and len(inputs.names) != len(fitted):
            raise ValueError(
                f"The explainer was fitted on {describe_segments(fitted)}, but X holds "
                f"{describe_segments(inputs.names)}. Fit it on the kind of documents that the "
                "model reads, and pass that kind."
            )
        inputs = inputs.explaining(segments)
        check_sizes(adapter, inputs, partial(self._size_problem, adapter))
        return adapter, inputs

    def _explanations(self, adapter: Adapter, inputs: Inputs, questions: Questions) -> Explanations:
        finished: list[Explanation] = []
        try:
            for explanations in self._map("_explain_chunk", adapter, inputs, questions):
                finished += explanations
        except (Exception, KeyboardInterrupt) as error:
            error.explanations = Explanations(finished)  # type: ignore[union-attr]
            if finished:
                error.add_note(
                    f"The {len(finished):,} explanations that were finished are in this error's "
                    "attribute `explanations`."
                )
            raise
        return Explanations(finished)

    def _explain_chunk(
        self, adapter: Adapter, inputs: Inputs, questions: Questions
    ) -> list[Explanation]:
        asked = [row for row, about_row in enumerate(questions) if about_row]
        if not asked:
            return []
        documents = adapter.read(inputs[asked])
        return list(self._explain(adapter, documents, [questions[row] for row in asked]))

    def _transform(self, X: Any) -> Any:
        """Do the work of `transform`, whose result `set_output` may turn into a DataFrame."""
        adapter, inputs = self._start(X)
        if not len(inputs):
            builder = MatrixBuilder(adapter, self.vocabulary_, self.output)
            return builder.no_rows(len(self._column_names(adapter)))
        questions = ask(adapter.task, len(inputs), self.contrastive)
        return stack_rows(self._map("_transform_chunk", adapter, inputs, questions))

    def _map(
        self, method: str, adapter: Adapter, inputs: Inputs, questions: Questions
    ) -> Iterator[Any]:
        is_slow = adapter.is_costly and self._traits.excludes_words
        count_copies = self._copy_counter(adapter)
        chunks = []
        for rows in split_rows(inputs, cost=self._cost * (_COSTLY_MODEL if is_slow else 1)):
            part = inputs[rows]
            if count_copies is None:
                n_copies = len(part)
            else:
                n_copies = sum(map(count_copies, adapter.read(part)))
            chunks.append(Chunk(rows.start, part, questions[rows], n_copies))
        n_workers = count_workers(self.n_jobs, chunks)
        # Without a plan, only a pass for each document is counted as it happens.
        is_watched = count_copies is not None or not self._traits.excludes_words
        start = partial(_start_work, self, method, adapter if n_workers <= 1 else None, is_watched)
        description = type(self).__name__ if self.verbose else None
        return map_chunks(Job(start, self._advice(adapter)), chunks, n_workers, description)


def _start_work(
    explainer: Explainer,
    method: str,
    adapter: Adapter | None,
    is_watched: bool,
    on_copies: Callable[[float], None],
) -> Work:
    """Give a method its adapter. On another worker, to which none travels, it is built anew."""
    adapter = adapter or explainer._adapter()
    if is_watched:
        adapter.watch(on_copies)
    return partial(getattr(explainer, method), adapter)
