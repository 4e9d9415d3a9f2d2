"""Any fitted scikit-learn estimator that takes text."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from skxai._adapters.base import Adapter, Method, refuse
from skxai._adapters.black_box import check_outputs, deduplicate, note_precision, read_plainly
from skxai._adapters.documents import Document, Inputs, spell_words
from skxai._adapters.pipelines import flatten, text_column, trace_features
from skxai._text import check_texts, group_words
from skxai._utils import Array
from skxai.models import WordVectorizer
from skxai.models._vectorizer import Tokenized

_METHODS = {"probability": "predict_proba", "score": "decision_function"}
_WEIGHTS = {"coef_", "coefs_", "feature_log_prob_"}


class Reading(NamedTuple):
    """What the vectorizers make of one text."""

    table: Any  # the DataFrame that holds the other columns, or None
    row: int
    tokens: list[str] | None = None  # of the first vectorizer
    owners: Any = None  # the word of each of those tokens
    # One entry for each token of each term, as in `Parts`; a word of -1 is no word.
    words: Any = None
    columns: Any = None
    shares: Any = None


class EstimatorAdapter(Adapter):
    """A black box whose words are those of its own vectorizers, where it starts with some."""

    score_name = "margin"

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator
        self.steps = flatten(estimator)
        if len(self.steps) == 1 and hasattr(estimator, "n_features_in_"):
            raise ValueError(
                f"This {type(self.steps[0]).__name__} was fitted on numbers, not on raw text. Pass "
                "it with its vectorizer, as in make_pipeline(vectorizer, model); both stay fitted."
            )
        self.column = text_column(self.steps[0])
        self.features = trace_features(self.steps[:-1] or self.steps, self.column)
        classes = getattr(estimator, "classes_", None)
        if classes is None:
            self.responses = ("score",)
            return
        if np.ndim(classes[0]) or getattr(self.steps[-1], "multilabel_", False):
            raise ValueError(
                "The model predicts several labels a document. Explain one of them by wrapping "
                "its column of the output in FunctionTextModel."
            )
        self.classes = np.asarray(classes)
        self.responses = tuple(name for name in _METHODS if hasattr(estimator, _METHODS[name]))
        if getattr(self.steps[-1], "decision_function_shape", None) == "ovo" and len(classes) > 2:
            self.responses = tuple(name for name in self.responses if name != "score")
        if not self.responses:
            raise ValueError(
                f"{type(self.steps[-1]).__name__} gives no probability or score for each class. "
                "Explaining a classifier needs predict_proba or decision_function."
            )

    def check(self, X: Any) -> Inputs:
        """Validate `X`, which is a DataFrame if the model starts with a ColumnTransformer."""
        if self.column is None:
            return super().check(X)
        if self.column not in getattr(X, "columns", ()):
            raise TypeError(
                f"The model reads a pandas DataFrame with its text in the column {self.column!r}, "
                f"but X is a {type(X).__name__} without that column. Pass the whole DataFrame."
            )
        return Inputs(check_texts(X[self.column]), X)

    def read(self, inputs: Inputs) -> list[Document]:
        """Find the words, and the features that each takes part in."""
        read = self._read_terms if self.features.sources else read_plainly
        return [read(text, Reading(inputs.table, row)) for row, text in enumerate(inputs.texts)]

    def _read_terms(self, text: str, place: Reading) -> Document:
        sources = self.features.sources
        located = [source.locate(text) for source in sources]
        offsets, owners = group_words(np.concatenate([tokens.spans for tokens in located]))
        entries, start = [], 0
        for source, (tokens, _, _) in zip(sources, located, strict=True):
            parts = source.parts(text, tokens)
            entries.append((owners[start + parts.tokens], parts.columns, parts.shares))
            start += len(tokens)
        words, columns, shares = map(np.concatenate, zip(*entries, strict=True))
        unknown = np.ones(len(offsets), bool)
        unknown[words[words >= 0]] = False

        tokens = located[0].tokens
        owners = owners[: len(tokens)]
        return Document(
            text,
            offsets,
            spell_words(text, offsets, tokens, owners),
            unknown,
            all(tokens.truncated for tokens in located),
            Reading(place.table, place.row, tokens, owners, words, columns, shares),
        )

    def reread(self, documents: Sequence[Document]) -> list[Document]:
        """Skip the work where excluding words is cutting them out already."""
        is_split = isinstance(self.steps[0], WordVectorizer)
        return super().reread(documents) if is_split else list(documents)

    def vocabulary(self) -> list[str] | None:
        """Return the words of the terms, if one word vectorizer reads the text."""
        if len(self.features.sources) != 1:
            return None
        [source] = self.features.sources
        if source.is_hashed or source.kind.startswith("char"):
            return None
        terms = source.vectorizer.vocabulary_
        if source.vectorizer.ngram_range == (1, 1) and source.kind == "word":
            return sorted(terms, key=terms.get)
        return sorted({word for term in terms for word in term.split(" ")})

    def term_weights(self) -> tuple[dict[str, float], bool] | None:
        """Return the model's own TF-IDF weighting, if it has one for single words."""
        first = self.steps[0]
        if self.vocabulary() is None or getattr(first, "ngram_range", (0,))[0] != 1:
            return None
        weighting = self.steps[1] if isinstance(self.steps[1], TfidfTransformer) else first
        if not getattr(weighting, "use_idf", False):
            return None
        idf = weighting.idf_.tolist()
        return {term: idf[i] for term, i in first.vocabulary_.items()}, weighting.sublinear_tf

    def model_input(self, documents: Sequence[Document]) -> tuple[Any, list[int]]:
        """Return the distinct inputs for the model, and the place of each document among them."""
        if isinstance(self.steps[0], WordVectorizer):
            # Dropping words from the list, and not from the text, never pulls later ones in.
            word_lists, inverse = deduplicate([_remaining_tokens(d) for d in documents])
            return Tokenized(map(list, word_lists)), inverse
        if self.column is None:
            return deduplicate([document.edited_text() for document in documents])
        pairs, inverse = deduplicate([(d.encoded.row, d.edited_text()) for d in documents])
        table = documents[0].encoded.table.iloc[[row for row, _ in pairs]].reset_index(drop=True)
        table[self.column] = [text for _, text in pairs]
        return table, inverse

    def outputs(self, documents: Sequence[Document], response: str) -> Array:
        """Ask the model about each distinct edited text."""
        X, inverse = self.model_input(documents)
        method = "predict" if self.classes is None else _METHODS[response]
        result = getattr(self.estimator, method)(X)
        note_precision(self, result)
        source = f"The model's {method}"
        return check_outputs(result, len(X), self.classes, response, source)[inverse]

    def own_predictions(self, documents: Sequence[Document]) -> Array:
        """Ask the model, since a tuned threshold or an SVC may overrule the largest output."""
        if self.classes is None:
            return super().own_predictions(documents)
        X, inverse = self.model_input(documents)
        return self.columns_of(self.estimator.predict(X), "The model's prediction")[inverse]

    def require(self, method: Method) -> None:
        """Refuse, naming the first step that is not linear in the terms."""
        obstacle = self.features.obstacle
        if obstacle is None or obstacle is self.steps[-1]:
            refuse(method, f"{type(self.steps[-1]).__name__} is not a linear model over terms")
        refuse(method, f"features cannot be traced to words through {type(obstacle).__name__}")

    def has_weights(self) -> bool:
        """Look for the weights of a linear model, naive Bayes or a multi-layer perceptron."""
        return not _WEIGHTS.isdisjoint(vars(self.steps[-1]))

    def randomize(self, random: np.random.RandomState) -> None:
        """Redraw the weights of the last step."""

        def draw(table: Any) -> Any:
            if isinstance(table, list):
                return list(map(draw, table))
            table = table.toarray() if sparse.issparse(table) else table
            return random.normal(table.mean(), table.std(), table.shape).astype(table.dtype)

        state = vars(self.steps[-1])
        state.update({name: draw(state[name]) for name in state if name in _WEIGHTS})


def _remaining_tokens(document: Document) -> tuple[str, ...]:
    reading = document.encoded
    return tuple(compress(reading.tokens, (~document.excluded_tokens(reading.owners)).tolist()))
