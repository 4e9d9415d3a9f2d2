"""What an adapter may offer beyond outputs. An explainer asks for one, and refuses without it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from skxai._adapters.base import Adapter, Predictions
from skxai._adapters.documents import Document
from skxai._adapters.inputs import Inputs
from skxai._adapters.linear_heads import LinearHead
from skxai._adapters.targets import OutputWeights
from skxai._utils import Array

# The numbers of a pass: a tensor (batch, length, n_dimensions), or an array with one for each term.
Elements = Any


class UnexplainableError(Exception):
    """A method cannot serve a model. The explainer adds its own name to the message."""

    def __init__(self, obstacle: str, alternative: str = "EIExplainer") -> None:
        super().__init__(obstacle, alternative)
        self.obstacle, self.alternative = obstacle, alternative


class Pass(Protocol):
    """One forward pass over some documents, from which any target can be traced back."""

    rows: Sequence[int]  # the documents' positions among those that were given
    predictions: Predictions  # the outputs are scores
    output_name: str
    note: str  # a caveat on scores of a single class, or ""

    @property
    def conserves(self) -> bool:
        """Whether the relevance that reaches no word is an unexplained share of the output."""

    def backward(self, weights: OutputWeights) -> Elements:
        """Return what the pass carries back: gradients, or relevances."""

    def word_scores(
        self, elements: Elements, documents: Sequence[Document[Any]], *, signed: bool
    ) -> list[Array]:
        """Gather scores of elements into those of each document's words."""

    def summaries(self, elements: Elements, *, elementwise: bool) -> Any:
        """Gather scores of elements into one vector a document."""


class Terms(NamedTuple):
    """The terms that are present in a batch, one entry for each in each document."""

    values: Array
    rows: Array  # the document of each
    columns: Array  # among the model's features


@runtime_checkable
class LinearPass(Pass, Protocol):
    """A pass of a linear model, whose `backward` gives each term's coefficient."""

    terms: Terms

    def intercepts(self, weights: OutputWeights) -> Array:
        """Return each document's intercept."""


@runtime_checkable
class Gradients(Protocol):
    """A model whose outputs can be differentiated by its word vectors or terms."""

    def gradient_passes(self, source: Inputs | Sequence[Document[Any]]) -> Iterator[Pass]:
        """Yield passes that together cover the documents."""

    def feature_names(self) -> Array:
        """Name the columns of the passes' summaries."""


@runtime_checkable
class Paths(Protocol):
    """A net that can run on word vectors between those of the mask and of the words."""

    def has_gradients(self) -> bool:
        """Tell whether `path_passes` serves it."""

    def path_passes(self, documents: Sequence[Document[Any]], shares: Array) -> Iterator[Pass]:
        """Yield passes over each document, at its share of the way from the mask to its words.

        Their `backward` gives the gradient there, times the whole way.
        """


@runtime_checkable
class Linear(Protocol):
    """A model that is a weighted sum of terms."""

    def linear_passes(self, source: Inputs | Sequence[Document[Any]]) -> Iterator[LinearPass]:
        """Yield passes that together cover the documents."""


@runtime_checkable
class LinearEnding(Protocol):
    """A pipeline whose last step may be linear, whatever comes before it."""

    def linear_head(self) -> LinearHead | None:
        """Return that step, if it is linear."""

    def final_features(self, inputs: Inputs) -> Any:
        """Return what that step is given, as a float64 array or CSR matrix."""


class RelevanceSettings(NamedTuple):
    """The settings of both kinds of rules. A net takes those of the kind that it needs."""

    epsilon: float = 0.01
    bias_factor: float = 0.0
    attention: str = "attnlrp"


@runtime_checkable
class Relevances(Protocol):
    """A net through whose operations relevance can be propagated."""

    def is_recurrent(self) -> bool:
        """Tell whether it has an LSTM or a GRU."""

    def relevance_rules(self) -> str | None:
        """Return "epsilon" or "attention" for the rules that it needs, or None if none serve."""

    def relevance_passes(
        self, source: Inputs | Sequence[Document[Any]], settings: RelevanceSettings
    ) -> Iterator[Pass]:
        """Yield passes that together cover the documents."""


@runtime_checkable
class Opaque(Protocol):
    """A model that can say why it offers neither gradients nor relevances."""

    def obstacle(self) -> str:
        """Name what stands in the way."""


@runtime_checkable
class WordVectors(Protocol):
    """A model that looks up a vector for each word."""

    def embedding_size(self) -> int | None:
        """Return the length of the vectors, or None if they turn out to be out of sight."""

    def weighted_vectors(
        self, documents: Sequence[Document[Any]], weights: Sequence[Array]
    ) -> Array:
        """Return each document's sum of word vectors, with one weight a word."""


@runtime_checkable
class Vocabulary(Protocol):
    """A model that may have a list of words."""

    def vocabulary(self) -> list[str] | None:
        """Return the words."""


@runtime_checkable
class TermWeights(Protocol):
    """A model that may weigh words by TF-IDF."""

    def term_weights(self) -> tuple[dict[str, float], bool] | None:
        """Return the idf of each word, and whether the model takes the logarithm of counts."""


@runtime_checkable
class Weights(Protocol):
    """A model whose learned weights may be in sight."""

    def has_weights(self) -> bool:
        """Tell whether `randomize` has anything to draw."""

    def randomize(self, random: np.random.RandomState) -> None:
        """Redraw the weights in place, with their mean and spread. For copies of a model only."""


def embedding_size(adapter: Adapter[Any]) -> int | None:
    """Return the length of a model's word vectors, or None if it has none."""
    return adapter.embedding_size() if isinstance(adapter, WordVectors) else None


def obstacle_of(adapter: Adapter[Any]) -> str:
    """Say why a model can only be asked for outputs."""
    return adapter.obstacle() if isinstance(adapter, Opaque) else "it shows its outputs only"
