"""What all explainers share: the scikit-learn interface."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import TransformerMixin, clone
from sklearn.utils.validation import check_is_fitted

from skxai._adapters import (
    NO_DOCUMENTS,
    Adapter,
    AdapterCache,
    Document,
    Inputs,
    SpanAdapter,
    check_outputs_repeat,
    embedding_size,
    first_documents,
)
from skxai._explainers.binding import bind, explain_spans
from skxai._explainers.fitting import is_frozen, protect_model, trained_model
from skxai._explainers.matrices import MatrixBuilder, stack_rows
from skxai._explainers.plan import MAX_WORDS, Plan, check_sizes, full_pass_cost
from skxai._explainers.questions import ask, ask_classes, check_contrast, check_predictions_differ
from skxai._explainers.results import Result
from skxai._explainers.runner import (
    Chunk,
    Job,
    Work,
    count_workers,
    gather,
    map_chunks,
    read_all,
    split_rows,
)
from skxai._explanation import Explanation, Explanations
from skxai._tasks import Questions
from skxai._text import Names, describe_segments
from skxai._utils import Array, TextEstimator, check_choice, plain, rereadable


class MethodInfo(NamedTuple):
    """What comparisons, reports and the command line need to know about a method."""

    is_baseline: bool = False
    is_preferred: bool = False  # whether a report shows it first
    perturbs_text: bool = True  # whether it runs the model with words excluded
    can_contrast: bool = True  # whether it takes `against`
    shares_classes: bool = True  # whether all classes of a document cost little more than one
    scores_elements: bool = False  # whether it offers output="elementwise"
    needs_network: bool = False
    max_words: int = MAX_WORDS  # in one document, if the model has a fast path


class Explainer(TransformerMixin, TextEstimator):
    """The public methods validate; a subclass writes `_explain`."""

    estimator: Any
    output: str = "summary"
    prefit: bool | str = "auto"
    n_jobs: int | None = None
    verbose: int = 0
    contrastive: bool = False

    _info: Any = MethodInfo()  # a property, if it depends on the settings
    _fitted_names: Names = ()  # the segments of the documents given to `fit`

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
        X = rereadable(X)
        estimator = trained_model(self.estimator, plain(self.prefit), X, y)
        self._adapters = AdapterCache()
        adapter, inputs = self._adapters.adapt(estimator, X, self._trial_inputs)
        if not len(inputs):
            raise ValueError("X holds no documents. fit needs at least one.")
        check_contrast(adapter.task, self.contrastive)
        self._check_model(adapter)
        documents = adapter.read(self._trial_inputs(inputs))
        self._try_model(adapter, documents)
        check_outputs_repeat(adapter, documents, perturbs_text=self._info.perturbs_text)
        self._check_outputs(adapter, inputs)
        self._adapters.record_state()

        words = self._vocabulary(adapter, inputs)
        self.vocabulary_ = {word: column for column, word in enumerate(words)}
        self._fitted_names = inputs.names
        self._learn(adapter, inputs)
        self.estimator_ = estimator
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, then transform `X`; `y` is used only to train an unfitted model."""
        X = rereadable(X)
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
            For entities and extracted answers it is a :class:`Span` or a string that occurs once,
            and None takes the most confident one. For a generative model it is a span of its
            answer, or a string that is taken as the answer.
        against : label, array-like of shape (n_documents,) or None, default=None
            Ask why the target rather than this class: what is explained is then the difference
            of their outputs. For an entity it is another label, and for an extracted answer
            another span.
        segments : position, column name, sequence of them, or None, default=None
            The segments to explain. The others are held fixed and have no words. None takes all.

        Returns
        -------
        Explanations
            One :class:`Explanation` for each document, in order.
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

        For a tagger those are its entities, and for a generative model its answer's sentences.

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
            The first document's classes, then the second's, and so on. A regressor has one
            explanation for each document.
        """
        adapter, inputs = self._start(X, segments)
        questions = ask_classes(adapter, inputs, self.contrastive, which)
        return self._explanations(adapter, inputs, questions)

    def count_evaluations(self, X: Any) -> int:
        """Estimate how many texts `explain` would send through the model, without sending any.

        Parameters
        ----------
        X : iterable of str, of length n_documents
            Raw texts, tuples of texts, or the DataFrame that the model reads.

        Returns
        -------
        int
            The original and the perturbed texts of all documents. It is an upper bound for a method
            with a budget, and a rough guess for counterfactuals.
        """
        adapter, inputs = self._start(X)
        plan = self._plan(adapter)
        if plan.n_passes is None:
            raise ValueError(f"{type(self).__name__} does not know its evaluations in advance.")
        return sum(map(plan.passes_for, read_all(adapter, inputs)))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of :meth:`transform`; `input_features` is ignored."""
        check_is_fitted(self)
        return self._column_names(self._adapt(NO_DOCUMENTS)[0])

    def set_params(self, **params: Any) -> Self:
        """Set parameters. Those of a fitted model can be set only with ``prefit=False``."""
        model, prefit = params.get("estimator", self.estimator), params.get("prefit", self.prefit)
        return super().set_params(**protect_model(params, model, plain(prefit)))

    def __sklearn_clone__(self) -> Self:
        """Clone the settings, but share a fitted model, which `clone` would otherwise reset."""
        params = self.get_params(deep=False)
        model = params.pop("estimator")
        model = model if is_frozen(model) else clone(model, safe=False)
        cloned = type(self)(model, **clone(params, safe=False))
        if hasattr(self, "_sklearn_output_config"):
            cloned._sklearn_output_config = dict(self._sklearn_output_config)
        return cloned

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimator_")

    def __getstate__(self) -> dict[str, Any]:
        # The adapter is never saved. It is built and checked again when it is next needed.
        state = super().__getstate__()
        state.pop("_adapters", None)
        return state

    # What a subclass writes

    def _explain(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Explanation]:
        """Yield an explanation for each question about each document."""
        return (result.why for result in self._results(adapter, documents, questions))

    def _results(
        self, adapter: Adapter, documents: list[Document], questions: Questions
    ) -> Iterator[Result]:
        """Stand in for `_explain`, in a method whose explanations can be checked afterwards."""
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
        """Run the method once during `fit`, so that an unsupported model is refused early."""

    def _check_against(self, adapter: Adapter) -> None:
        """Refuse `against`, if the method has no use for it."""

    def _learn(self, adapter: Adapter, inputs: Inputs) -> None:
        """Learn anything else that the subclass needs from the texts given to `fit`."""

    def _plan(self, adapter: Adapter) -> Plan:
        """Say how many forward passes a document needs. By default that is unknown."""
        return Plan(full_pass_cost(adapter), None)

    def _may_sample(self) -> bool:
        """Tell whether the scores of some documents can have standard errors."""
        return False

    def _transform_chunk(self, adapter: Adapter, inputs: Inputs, questions: Questions) -> Any:
        """Return the rows of `transform` for some documents."""
        documents = adapter.read(inputs)
        scores = [why.scores for why in self._explain(adapter, documents, questions)]
        return self._rows(adapter, documents, scores)

    def _rows(self, adapter: Adapter, documents: list[Document], scores: list[Array]) -> Any:
        """Turn word scores into rows of `transform`, or return None if they do not suffice."""
        return self._matrices(adapter).rows(documents, scores)

    def _column_names(self, adapter: Adapter) -> Array:
        return self._matrices(adapter).column_names()

    # Shared work

    def _matrices(self, adapter: Adapter) -> MatrixBuilder:
        return MatrixBuilder(adapter, self.vocabulary_, self.output)

    def _with(self, **settings: Any) -> Self:
        """Return a copy that keeps the checked adapter, which `copy.copy` would drop."""
        self.__dict__.setdefault("_adapters", AdapterCache())
        copied = object.__new__(type(self))
        copied.__dict__.update(vars(self), **settings)
        return copied

    def _trial_inputs(self, inputs: Inputs) -> Inputs:
        """Choose the documents on which the model is checked."""
        return first_documents(inputs)

    def _check_outputs(self, adapter: Adapter, inputs: Inputs) -> None:
        """Run the check that may need more documents than the others do."""
        adapter.warn_if_sorted(inputs)

    def _vocabulary(self, adapter: Adapter, inputs: Inputs) -> list[str]:
        words = adapter.vocabulary()
        if words is None:
            return sorted(
                {word for document in read_all(adapter, inputs) for word in document.words}
            )
        return words

    def _check_all_settings(self) -> None:
        check_choice("output", self.output, ["summary", "elementwise", "attributions"])
        check_choice("prefit", self.prefit, ["auto", True, False])
        check_choice("contrastive", self.contrastive, [True, False])
        self._check_settings()

    def _adapt(self, X: Any) -> tuple[Adapter, Inputs]:
        """Return a checked adapter of the fitted model, and the validated `X`."""
        cache = self.__dict__.setdefault("_adapters", AdapterCache())
        return cache.adapt(self.estimator_, X, self._trial_inputs)

    def _start(self, X: Any, segments: Any = None) -> tuple[Adapter, Inputs]:
        check_is_fitted(self)
        self._check_all_settings()  # they may have changed since `fit`
        adapter, inputs = self._adapt(X)
        self._check_model(adapter)
        fitted = self._fitted_names
        if not adapter.checks_segments and len(inputs) and len(inputs.names) != len(fitted):
            raise ValueError(
                f"The explainer was fitted on {describe_segments(fitted)}, but X holds "
                f"{describe_segments(inputs.names)}. Fit it on the kind of documents that the "
                "model reads, and pass that kind."
            )
        inputs = inputs.with_explained_segments(segments)
        check_sizes(adapter, inputs, self._plan(adapter).worst_case)
        return adapter, inputs

    def _explanations(self, adapter: Adapter, inputs: Inputs, questions: Questions) -> Explanations:
        explanations = gather(self._map("_explain_chunk", adapter, inputs, questions))
        check_predictions_differ(explanations)
        return explanations

    def _explain_chunk(
        self, adapter: Adapter, inputs: Inputs, questions: Questions
    ) -> list[Explanation]:
        asked = [row for row, about_row in enumerate(questions) if about_row]
        if not asked:
            return []
        documents = adapter.read(inputs[asked])
        if not isinstance(adapter, SpanAdapter):
            return list(self._explain(adapter, documents, [questions[row] for row in asked]))
        return explain_spans(self._explain, adapter, documents, questions)

    def _transform_spans(self, adapter: SpanAdapter, inputs: Inputs, questions: Questions) -> Any:
        rows = []
        for row, document in enumerate(adapter.read(inputs)):
            bound, asked = bind(adapter, document, questions[row][0])
            if asked:
                rows.append(self._transform_chunk(bound, inputs[row : row + 1], [asked]))
            else:
                builder = self._matrices(adapter)
                rows.append(builder.rows([document], [np.zeros(document.n_words)]))
        return stack_rows(rows)

    def _transform(self, X: Any) -> Any:
        """Do the work of `transform`, whose result `set_output` may turn into a DataFrame."""
        adapter, inputs = self._start(X)
        if not len(inputs):
            builder = self._matrices(adapter)
            return builder.no_rows(len(self._column_names(adapter)))
        questions = ask(adapter.task, len(inputs), self.contrastive)
        method = "_transform_spans" if adapter.task.has_spans else "_transform_chunk"
        return stack_rows(self._map(method, adapter, inputs, questions))

    def _map(
        self, method: str, adapter: Adapter, inputs: Inputs, questions: Questions
    ) -> Iterator[Any]:
        """Call the named method on each chunk of the documents, and yield its results."""
        plan = self._plan(adapter)
        chunks = [
            Chunk(rows.start, inputs[rows], questions[rows], plan.total_work(adapter, inputs[rows]))
            for rows in split_rows(inputs, divisor=plan.chunk_divisor)
        ]
        if plan.counts_passes and not plan.is_single_pass:
            adapter.announce(sum(chunk.planned_work for chunk in chunks), self.verbose > 0)
        n_workers = count_workers(self.n_jobs, chunks)
        # An adapter cannot be sent to a worker, so each worker builds and checks its own.
        source = adapter if n_workers <= 1 else first_documents(inputs).detached()
        start = partial(_start_work, self, method, source, plan.counts_passes)
        job = Job(start, plan.advice if plan.is_slow else None, plan.is_guess)
        yield from map_chunks(job, chunks, n_workers, type(self).__name__ if self.verbose else None)


def _start_work(
    explainer: Explainer,
    method: str,
    source: Adapter | Inputs,
    counts_passes: bool,
    on_progress: Callable[[float], None],
) -> Work:
    """Bind a method to an adapter, which is either given or built and checked on some inputs."""
    adapter = explainer._adapt(source)[0] if isinstance(source, Inputs) else source
    if counts_passes:
        adapter.report_progress(on_progress)
    return partial(getattr(explainer, method), adapter)
