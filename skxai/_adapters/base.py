"""The capabilities that an adapter may offer."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, ClassVar, NamedTuple, NoReturn

import numpy as np

from skxai._adapters.documents import Document, Inputs
from skxai._adapters.targets import PREDICTED
from skxai._text import check_texts
from skxai._utils import Array, batches, plain

# Masked copies go to the model in batches of about this many characters, which bounds memory.
_BATCH_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Relevance:
    """Layer-wise relevance propagation."""

    name: ClassVar[str] = "LRP"
    epsilon: float
    bias_factor: float | None  # None leaves the choice to the adapter


@dataclass(frozen=True)
class Sensitivity:
    """Squared gradients."""

    name: ClassVar[str] = "Sensitivity analysis"


Method = Relevance | Sensitivity


class WordScores(NamedTuple):
    """What a method gives for one document."""

    outputs: Array  # (n_outputs,), of the "score" response
    scores: Array  # (n_targets, n_words)


class Adapter:
    """A model, seen through what explainers need of it.

    Outputs are float64 with one column a class, also for a binary model, and one column for a
    regressor. A subclass must write `read` and `outputs`; the rest has a default or a refusal.
    """

    classes: Array | None = None
    responses: tuple[str, ...]  # "probability" first, where there is one
    score_name = "score"  # what a classifier's "score" response is called
    precision = 1e-12  # the relative rounding error of a score
    fast_path: str | None = None  # the name of `fast_span_outputs`, if there is one

    @property
    def has_cheap_spans(self) -> bool:
        """Whether all spans of a document cost about as much as one prediction."""
        return self.fast_path in ("linear", "convolution")

    # Reading

    def check(self, X: Any) -> Inputs:
        """Validate the user's `X`."""
        return Inputs(check_texts(X))

    def read(self, inputs: Inputs) -> list[Document]:
        """Find the words that the model sees in each text."""
        raise NotImplementedError

    def vocabulary(self) -> list[str] | None:
        """Return the model's words, if it has a list of them."""
        return None

    def term_weights(self) -> tuple[dict[str, float], bool] | None:
        """Return the model's idf of each word, and whether it takes the logarithm of counts."""
        return None

    def reread(self, documents: Sequence[Document]) -> list[Document]:
        """Cut the excluded words out of the texts, as a person would, and read what is left."""
        return self.read(Inputs([document.edited_text() for document in documents]))

    # Outputs

    def outputs(self, documents: Sequence[Document], response: str) -> Array:
        """Return the outputs, of shape (n_documents, n_outputs), less any excluded words."""
        raise NotImplementedError

    def own_predictions(self, documents: Sequence[Document]) -> Array:
        """Return each predicted class's column, or `PREDICTED` if it has the largest output."""
        return np.full(len(documents), PREDICTED)

    def predicted_columns(self, documents: Sequence[Document], outputs: Array) -> Array:
        """Return the column of the class that the model predicts, or 0 for a regressor."""
        own = self.own_predictions(documents)
        return np.where(own == PREDICTED, outputs.argmax(axis=1), own)

    def answers(self, copies: Iterable[Document], response: str) -> tuple[Array, Array]:
        """Return the outputs and the predicted columns of any number of copies, from one on."""
        outputs, columns = [], []
        for batch in self.copy_batches(copies):
            outputs.append(self.outputs(batch, response))
            columns.append(self.predicted_columns(batch, outputs[-1]))
        return np.concatenate(outputs), np.concatenate(columns)

    def stream_outputs(self, copies: Iterable[Document], response: str) -> Iterator[Array]:
        """Yield the outputs of any number of copies, one by one, in bounded memory."""
        for batch in self.copy_batches(copies):
            yield from self.outputs(batch, response)

    def copy_outputs(self, copies: Iterable[Document], response: str) -> Iterator[Array]:
        """Yield the same as `stream_outputs`, by a fast path if many copies share their words."""
        return self.stream_outputs(copies, response)

    def copy_batches(self, copies: Iterable[Document]) -> Iterator[list[Document]]:
        """Group copies into batches that the model can take at once."""
        return batches(copies, lambda copy: len(copy.text) + 100, _BATCH_CHARACTERS)

    def span_outputs(
        self, documents: Sequence[Document], spans: Sequence[Array], response: str
    ) -> Iterator[Array]:
        """Yield, for each document, its outputs whole (row 0) and without each span in turn."""
        copies = chain.from_iterable(map(_copies, documents, spans))
        rows = self.stream_outputs(copies, response)
        for its_spans in spans:
            yield np.fromiter(islice(rows, len(its_spans) + 1), dtype=(float, (self.n_outputs,)))

    def fast_span_outputs(
        self, documents: Sequence[Document], spans: Sequence[Array], response: str
    ) -> Iterator[Array]:
        """Yield the same as `span_outputs`, without running the model on each copy."""
        raise NotImplementedError

    def deletion_outputs(
        self, documents: Sequence[Document], orders: Sequence[Array], n_deletions: int
    ) -> tuple[Array, Array]:
        """Exclude each document's words one after another, in an order of at most that many.

        Return the first response, of shape (n_documents, n_deletions + 1, n_outputs), and the
        predicted columns.
        """
        copies = (
            document.without(order[:count])
            for document, order in zip(documents, orders, strict=True)
            for count in range(n_deletions + 1)
        )
        outputs, columns = self.answers(copies, self.responses[0])
        shape = len(documents), n_deletions + 1
        return outputs.reshape(*shape, -1), columns.reshape(shape)

    def rounding(self, outputs: Array, response: str) -> Array:
        """Return, for each of a document's outputs, the largest change that may be only noise."""
        if response == "score":
            return np.full(len(outputs), self.precision * max(np.abs(outputs).max(), 1e-12))
        # Noise in the logits moves a probability near 0 or 1 very little.
        logit_scale = max(1.0, -np.log(outputs[outputs > 0].min(initial=1.0)))
        return self.precision * logit_scale * outputs * (1 - outputs) + 1e-15 * outputs + 1e-300

    # Gradients and relevances

    def require(self, method: Method) -> None:
        """Raise, naming the obstacle, unless the model allows `method`."""
        raise NotImplementedError

    def word_scores(
        self, documents: Sequence[Document], method: Method, targets: Array
    ) -> list[WordScores]:
        """Score the words for each of the targets, of shape (n_documents, n_targets, 2)."""
        raise NotImplementedError

    def summaries(
        self, inputs: Inputs, method: Method, targets: Array, *, elementwise: bool
    ) -> Any:
        """Return the summary vectors, for one target a document."""
        raise NotImplementedError

    def feature_names(self) -> Array:
        """Name the columns of `summaries`."""
        return np.array([f"dimension{i}" for i in range(self.embedding_size() or 0)], dtype=object)

    # Weights

    def has_weights(self) -> bool:
        """Tell whether `randomize` has anything to draw."""
        return False

    def randomize(self, random: np.random.RandomState) -> None:
        """Redraw the model's weights in place, with their mean and spread. For copies only."""
        raise NotImplementedError

    # Word vectors

    def embedding_size(self) -> int | None:
        """Return the length of the model's word vectors, or None if it has none."""
        return None

    def weighted_vectors(self, documents: Sequence[Document], weights: Sequence[Array]) -> Array:
        """Return each document's sum of word vectors, with one weight a word."""
        raise NotImplementedError

    # Labels and units

    @property
    def n_outputs(self) -> int:
        """The number of columns in `outputs`."""
        return 1 if self.classes is None else len(self.classes)

    def label(self, column: int) -> Any:
        """Return the user's label for a column, or None for a regressor."""
        return None if self.classes is None else plain(self.classes[column])

    def columns_of(self, labels: Iterable[Any], argument: str) -> Array:
        """Return the column of each label."""
        known = {self.label(column): column for column in range(self.n_outputs)}
        try:
            return np.array([known[label] for label in labels], dtype=np.int64)
        except KeyError as error:
            raise ValueError(
                f"{argument} holds {plain(error.args[0])!r}, which is not one of the model's "
                f"classes: {list(known)}."
            ) from None

    def output_name(self, response: str) -> str:
        """Say what a response is, for the legend of a heatmap."""
        if self.classes is None:
            return "prediction"
        return self.score_name if response == "score" else response


def refuse(method: Method, obstacle: str, alternative: str = "EIExplainer") -> NoReturn:
    """Raise the error for a method that cannot serve a model."""
    raise ValueError(f"{method.name} cannot explain this model: {obstacle}. Use {alternative}.")


def _copies(document: Document, spans: Array) -> Iterator[Document]:
    yield document
    for start, stop in spans:
        yield document.without(slice(start, stop))
