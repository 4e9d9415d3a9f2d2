"""Any fitted scikit-learn estimator that takes text."""

import warnings
from collections.abc import Iterable, Sequence
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import RegressorMixin
from sklearn.feature_extraction.text import TfidfTransformer

from skxai._adapters.base import Adapter, Predictions, shared_property
from skxai._adapters.documents import (
    Document,
    read_with_default_tokenizer,
    spell_words,
    unread_ends,
)
from skxai._adapters.inputs import Inputs
from skxai._adapters.outputs import check_outputs, precision_of
from skxai._adapters.pipelines import flatten, transform_through
from skxai._adapters.sklearn.features import find_text_columns, trace_features
from skxai._adapters.sklearn.heads import LinearHead, find_head
from skxai._adapters.sklearn.responses import (
    ask_probabilities,
    ask_scores,
    binary_models,
    score_method,
    task_of,
)
from skxai._adapters.sklearn.vectorizers import Entries
from skxai._adapters.validation import ContainerDetector, check_fitted_segments, check_table
from skxai._tasks import Scale
from skxai._text import Parts, group_words, join_segments, locate_segments
from skxai._utils import Array, deduplicate
from skxai.models import WordVectorizer
from skxai.models._internal import Tokenized

_WEIGHT_NAMES = {"coef_", "coefs_", "feature_log_prob_"}


class TermTokens(NamedTuple):
    """The tokens and terms that the vectorizers find in one document."""

    tokens: list[str]  # of one vectorizer after another
    bounds: list[int]  # the first token of each vectorizer and, last, their number
    entries: Entries


class EstimatorAdapter(Adapter[Any]):
    """A black box. If it starts with known vectorizers, their tokens are its words."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.predictor = model  # unlike `model`, it never starts with a TermRemover
        self.steps = flatten(model)
        if len(self.steps) == 1 and hasattr(model, "n_features_in_"):
            raise ValueError(
                f"This {type(self.steps[0]).__name__} was fitted on numbers, not on raw text. Pass "
                "it with its vectorizer, as in make_pipeline(vectorizer, model); both stay fitted."
            )
        self._table_columns = find_text_columns(self.steps[0])
        self.features = trace_features(self.steps[:-1] or self.steps, self._table_columns)
        vectorizers = [source.vectorizer for source in self.features.sources]
        self._segments = getattr(vectorizers[0], "segments_", ()) if vectorizers else ()
        self.text_columns = self._table_columns or self._segments
        reads_single_texts = vectorizers and not self.text_columns
        self.task = task_of(model, ["a text"] if reads_single_texts else None)
        # skxai's vectorizer also takes lists of words. Removing a word from such a list cannot
        # bring in text that was truncated before.
        self._takes_words = isinstance(self.steps[0], WordVectorizer)
        self._cuts_unread = bool(self._table_columns and vectorizers) and all(
            isinstance(vectorizer, WordVectorizer) for vectorizer in vectorizers
        )
        self.checks_segments = bool(self._table_columns or vectorizers)
        self._find_responses()

    @classmethod
    def accepting(cls, model: Any) -> "EstimatorAdapter | None":
        """Accept any model."""
        return cls(model)

    def _find_responses(self) -> None:
        if not self.task.has_classes:
            self.responses = ("score",)
            return
        self._score_method = score_method(self.predictor, self.task)
        binary = (binary_models(self.steps[-1]) or [self.predictor])[-1]
        has_margin = self._score_method == "decision_function" or (
            self._score_method == "estimators_" and hasattr(binary, "decision_function")
        )
        self.score_scale = Scale.MARGIN if has_margin else Scale.LOG_ODDS
        has_probabilities = hasattr(self.predictor, "predict_proba")
        offered = {"probability": has_probabilities, "score": self._score_method}
        self.responses = tuple(response for response, exists in offered.items() if exists)
        if not self.responses:
            raise ValueError(
                f"{type(self.steps[-1]).__name__} gives no probability or score for each class. "
                "Explaining a classifier needs predict_proba or decision_function."
            )

    def _fingerprint(self) -> list[Any]:
        """Include the vectorizers inside a FeatureUnion or a ColumnTransformer."""
        vectorizers = [source.vectorizer for source in self.features.sources]
        return [value for vectorizer in vectorizers for value in vars(vectorizer).values()]

    def _verify(self, documents: Sequence[Document[Any]]) -> None:
        """Warn of what a last step from another library may mean otherwise than skxai reads it."""
        final, name = self.steps[-1], type(self.steps[-1]).__name__
        if type(final).__module__.startswith(("sklearn.", "skxai.")):
            return
        X = self._model_input(documents)[0]
        is_untagged = not isinstance(final, RegressorMixin) and not self.task.has_classes
        if is_untagged and np.asarray(self.predictor.predict(X)).dtype.kind in "biu":
            warnings.warn(
                f"This {name} has no classes_, so it is explained as a regressor, but it returns "
                "whole numbers. If those are labels, wrap its predict in FunctionTextModel with "
                "classes=[...] and response='label'.",
                stacklevel=2,
            )
        if len(self.steps) > 1 and _tells_zero_from_missing(final, self.steps[:-1], X):
            warnings.warn(
                f"This {name} gives other answers for sparse rows than for dense ones, since it "
                "takes a missing entry for an unknown value. The pipeline passes sparse rows. If "
                "it was fitted on .toarray(), add a step that makes them dense.",
                stacklevel=2,
            )

    # Reading

    def _validate(self, X: Any) -> Inputs:
        """Validate `X`, which is a DataFrame if the model starts with a ColumnTransformer."""
        if self._table_columns:
            return check_table(self._container_detector.as_taken(X), self._table_columns)
        if self.features.sources:
            return check_fitted_segments(X, self._segments)
        return self._container_detector.check(X)

    @shared_property
    def _container_detector(self) -> ContainerDetector:
        return ContainerDetector(lambda X: self._ask(X, self.responses[-1]))

    def _tokenize(self, documents: list[Parts]) -> list[Document[Any]]:
        return list(
            map(
                self._read_terms if self.features.sources else read_with_default_tokenizer,
                documents,
            )
        )

    def _read_terms(self, parts: Parts) -> Document[TermTokens]:
        """Find the words, and the features that each takes part in."""
        text, located, entries, bounds = join_segments(parts), [], [], [0]
        is_spelling = []
        read: set[int] = set()  # segments
        read_to_end: set[int] = set()
        for source in self.features.sources:
            segments = range(len(parts)) if source.segment is None else [source.segment]
            found = locate_segments(parts, source.locate, segments)
            source_text = text if source.segment is None else parts[source.segment]
            token_indices, columns, shares = source.entries(source_text, found.tokens)
            entries.append((bounds[-1] + token_indices, columns, shares))
            bounds.append(bounds[-1] + len(found.tokens))
            located.append(found)
            # A word is spelled as the first vectorizer of its segment spells it.
            is_spelling.append(read.isdisjoint(segments))
            read.update(segments)
            read_to_end.update({*segments} - {*found.truncated})

        tokens = list(chain.from_iterable(found.tokens for found in located))
        offsets, token_to_word = group_words(np.concatenate([found.spans for found in located]))
        encoding = TermTokens(
            tokens, bounds, Entries(*map(np.concatenate, zip(*entries, strict=True)))
        )
        unknown = np.ones(len(offsets) + 1, bool)  # the extra entry is for tokens without a word
        unknown[token_to_word[encoding.entries.tokens]] = False
        if all(is_spelling):
            words = spell_words(text, offsets, tokens, token_to_word)
        else:
            spells = np.repeat(is_spelling, np.diff(bounds))
            words = spell_words(
                text, offsets, list(compress(tokens, spells)), token_to_word[spells]
            )
        unread = unread_ends(parts, offsets, sorted(read - read_to_end))
        return Document(parts, text, offsets, words, unknown[:-1], token_to_word, encoding, unread)

    def vocabulary(self) -> list[str] | None:
        """Return the words of the terms, if one word vectorizer reads each text."""
        sources = self.features.sources
        if not sources or len({source.segment for source in sources}) < len(sources):
            return None
        words: list[str] = []
        for source in sources:
            if source.is_hashed or source.kind.startswith("char"):
                return None
            terms = source.vectorizer.vocabulary_
            if source.vectorizer.ngram_range == (1, 1) and source.kind == "word":
                words += sorted(terms, key=terms.get)
            else:
                words += sorted({word for term in terms for word in term.split(" ")})
        return list(dict.fromkeys(words))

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

    # Outputs

    def _model_input(self, documents: Sequence[Document[Any]]) -> tuple[Any, list[int]]:
        """Return the distinct inputs for the model, and the place of each document among them."""
        if self._takes_words:
            word_lists, inverse = deduplicate(list(map(_remaining_tokens, documents)))
            return Tokenized(map(list, word_lists)), inverse
        container = documents[0].container
        keys = [
            (
                document.row if container.has_context else 0,
                document.edited_parts(cut_unread=self._cuts_unread),
            )
            for document in documents
        ]
        distinct, inverse = deduplicate(keys)
        rows, edited = zip(*distinct, strict=True)
        return container.build(rows, edited), inverse

    def _outputs(self, documents: Sequence[Document[Any]], response: str) -> Array:
        X, inverse = self._model_input(documents)
        return self._ask(X, response)[inverse]

    def _ask(self, X: Any, response: str) -> Array:
        if not self.task.has_classes:
            method, result = "predict", self.predictor.predict(X)
        elif response == "probability":
            method, result = "predict_proba", ask_probabilities(self.predictor, X)
        else:
            assert self._score_method is not None
            method = self._score_method
            result = ask_scores(self.predictor, self.task, method, X)
        outputs = check_outputs(result, len(X), self.task, response, f"The model's {method}")
        self._record_precision(precision_of(result, outputs))
        return outputs

    def probabilities_of(self, outputs: Array, scale: Scale) -> Array | None:
        """Apply the link function of a linear last step."""
        if scale is Scale.PROBABILITY or "probability" not in self.responses:
            return super().probabilities_of(outputs, scale)
        head = self.linear_head()
        if head is not None and head.sum_scale is scale and head.serves("probability"):
            return head.respond(outputs, "probability")
        if self._score_method == "estimators_" and self.task.classes_compete:
            return None  # one-vs-rest rescales its models' probabilities
        return super().probabilities_of(outputs, scale)

    def model_decisions(self, documents: Iterable[Document[Any]], response: str) -> Array | None:
        """Ask the model, since a tuned threshold or an SVC may not predict the largest output."""
        if self._decides_by(response):
            return None
        decisions = []
        for batch in self._batches(documents):
            X, inverse = self._model_input(batch)
            decisions.append(self._encode_predictions(self.predictor.predict(X))[inverse])
        return np.concatenate(decisions)

    def passes_per_prediction(self, response: str) -> int:
        """Count a second call, if the decisions do not follow from the outputs."""
        return 1 if self._decides_by(self._native_response(response)) else 2

    def _decides_by(self, response: str) -> bool:
        """Tell whether the decisions are known to follow from that response."""
        return not self.task.has_classes

    def _predict_texts(self, inputs: Inputs, response: str) -> Predictions:
        """Pass the texts straight to the model."""
        X, native = self._as_X(inputs), self._native_response(response)
        outputs = self._ask(X, native)
        if self._decides_by(native):
            decisions = self.task.decide(outputs, native)
        else:
            decisions = self._encode_predictions(self.predictor.predict(X))
        if native != response:
            outputs = self.task.log_odds(outputs)
        return Predictions(outputs, decisions)

    def _as_X(self, inputs: Inputs) -> Any:
        return inputs.as_X() if self.remover is None else self.remover.transform(inputs.as_X())

    def linear_head(self) -> LinearHead | None:
        """Return the last step, if it is linear."""
        return find_head(self.steps[-1], self.task)

    def final_features(self, inputs: Inputs) -> Any:
        """Run all steps but the last."""
        features = transform_through(self.steps[:-1], self._as_X(inputs))
        if sparse.issparse(features):
            return sparse.csr_matrix(features, dtype=float)
        return np.asarray(features, dtype=float)

    def _encode_predictions(self, predictions: Any) -> Array:
        return self.task.encode(predictions, "The model's prediction")

    def obstacle(self) -> str:
        """Name the first step that is not linear in the terms."""
        obstacle, final = self.features.obstacle, self.steps[-1]
        if obstacle is not None and obstacle is not final:
            return f"features cannot be traced to words through {type(obstacle).__name__}"
        if getattr(final, "kernel", None) == "linear":
            return (
                f"with more than two classes, {type(final).__name__} decides by votes between "
                "pairs of them, which are not linear (those of LinearSVC are)"
            )
        inner = (binary_models(final) or [final])[-1]
        return f"{type(flatten(inner)[-1]).__name__} is not a linear model over terms"

    # Weights

    def _weight_holders(self) -> list[Any]:
        parts = binary_models(self.steps[-1]) or [self.steps[-1]]
        finals = [flatten(part)[-1] for part in parts]
        return [final for final in finals if not _WEIGHT_NAMES.isdisjoint(vars(final))]

    def has_weights(self) -> bool:
        """Look for the weights of a linear model, naive Bayes or a multi-layer perceptron."""
        return bool(self._weight_holders())

    def randomize(self, random: np.random.RandomState) -> None:
        """Redraw the weights of the last step."""

        def draw(table: Any) -> Any:
            if isinstance(table, list):
                return list(map(draw, table))
            table = table.toarray() if sparse.issparse(table) else table
            return random.normal(table.mean(), table.std(), table.shape).astype(table.dtype)

        for holder in self._weight_holders():
            state = vars(holder)
            state.update({name: draw(state[name]) for name in state if name in _WEIGHT_NAMES})


def _tells_zero_from_missing(final: Any, steps: list[Any], X: Any) -> bool:
    features = transform_through(steps, X)
    if not sparse.issparse(features):
        return False
    respond = getattr(final, "predict_proba", final.predict)
    try:
        return not np.allclose(respond(features), respond(features.toarray()), atol=1e-5)
    except Exception:  # it takes only sparse rows, or gives no numbers
        return False


def _remaining_tokens(document: Document[TermTokens]) -> tuple[str, ...]:
    return tuple(compress(document.encoding.tokens, (~document.excluded_tokens()).tolist()))
