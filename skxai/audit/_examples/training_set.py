"""A model's training rows, and what each has to do with a document."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import joblib
import numpy as np
from cachetools import LRUCache
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.utils.extmath import safe_sparse_dot

from skxai._adapters import Adapter, Document, Inputs, Linear, Steps, has_relevance
from skxai._explainers import LRPExplainer, ask, needs_contrast, protocol
from skxai._messages import row_error
from skxai._tasks import OutputWeights, Target, resolve_targets
from skxai._text import Tokenizer, as_pandas
from skxai._utils import Array, n_rows
from skxai.audit._examples.influence import Influence
from skxai.audit._examples.losses import NotASumError, loss_of
from skxai.audit._examples.row_weights import row_weights

EXACT, APPROXIMATE = "exact", "approximate"
BY_LRP, BY_WORDS = "nearest by LRP summary vector", "nearest by TF-IDF vector"
_N_WORDS = 5
# A network's summary vectors are made only for this many rows, the nearest by TF-IDF.
_SHORTLIST, _TRANSFORMER_SHORTLIST = 2000, 30
_CELLS_AT_ONCE = 4_000_000
_SPLIT_CELLS = 6_000_000  # documents times rows; each such batch forms its Hessians anew

_encoded: LRUCache[str, Array] = LRUCache(2)  # the sentence vectors of the latest training sets
_N_CHECKED = 4  # rows that are encoded again, to see that the encoder is still the same


class Ranking(NamedTuple):
    """Which rows to give."""

    top: int | None
    by_effect: bool = False  # where there are effects
    sign: int | Sequence[int] = 1  # -1 puts first the rows that lower a document's score


class TrainingRow(NamedTuple):
    """A training row, and what it has to do with a document."""

    row: int
    words: list[str]
    contribution: float = np.nan
    effect: float = np.nan
    similarity: float = np.nan


class Examples(NamedTuple):
    """The examples of one document."""

    method: str
    target: Target
    intercept: float
    ranked: list[TrainingRow]


class _Output(NamedTuple):
    """What the rows have to do with one output of the model."""

    weights: Array
    is_exact: bool
    influence: Influence | None


class TrainingSet:
    """A model's training rows, with cached features.

    With `is_quick`, the weights are corrected only roughly, and no summary vectors are made.
    """

    def __init__(
        self,
        adapter: Adapter,
        inputs: Inputs,
        y_train: Any,
        sample_weight: Any = None,
        *,
        is_quick: bool = False,
    ) -> None:
        self.adapter, self.inputs, self.is_quick = adapter, inputs, is_quick
        y_train = as_pandas(y_train)
        if n_rows(y_train) != len(self.inputs):
            raise ValueError(
                f"y_train must hold one label for each of the {len(self.inputs):,} rows of X_train."
            )
        self.truth, self.texts = adapter.task.encode(y_train, "y_train"), self.inputs.texts
        self.sample_weight = _checked_weights(sample_weight, len(inputs))
        self.head = adapter.linear_head() if isinstance(adapter, Steps) else None

    def label_of(self, row: int) -> Any:
        """Return a row's label, labels or value."""
        return self.adapter.task.prediction(self.truth[row])

    def rows_with(self, word: str) -> Array:
        """Return the rows that have a word, in any letter case."""
        column = self._tfidf[0].vocabulary_.get(word.lower().replace("’", "'"))
        return np.zeros(0, np.int64) if column is None else self._rows_by_word[column].indices

    @cached_property
    def _rows_by_word(self) -> Any:
        return self._tfidf[1].T.tocsr()

    def targets(self, inputs: Inputs, target: Any, against: Any) -> list[Target]:
        """Return the output to ask about for each document."""
        task, answers = self.adapter.task, self.adapter.predict(inputs, "score")
        asked = zip(ask(task, len(inputs), False, target, against), *answers, strict=True)
        targets = [resolve_targets(task, *one, "score")[0] for one in asked]
        for row, (column, other, _) in enumerate(targets):
            if column == other:
                problem = f"has the target {task.labels[column]!r}, which against names too."
                raise row_error(row, f"{problem} Name another class as target.")
        return targets

    def examples(
        self, inputs: Inputs, targets: Sequence[Target], ranking: Ranking
    ) -> list[Examples]:
        """Split each score among the rows if that can be done, and otherwise take the nearest."""
        if self.head is not None:
            try:
                return self._contributions(inputs, targets, ranking)
            except NotASumError:
                self.head = None
        size = max(_CELLS_AT_ONCE // len(self.inputs), 1)
        batches = (slice(start, start + size) for start in range(0, len(inputs), size))
        found = (self._nearest(inputs[some], targets[some], ranking.top) for some in batches)
        return [examples for batch in found for examples in batch]

    def _ranked(self, values: Array, top: int | None) -> list[int]:
        """Return the rows with the highest values. One that had no weight comes last."""
        values = np.where(self.sample_weight > 0, values, -np.inf)
        return np.argsort(-values, kind="stable")[:top].tolist()

    # Contributions and effects

    @cached_property
    def _features(self) -> Any:
        adapter = self.adapter
        assert isinstance(adapter, Steps)
        if not adapter.is_transformer:
            return adapter.final_features(self.inputs)
        key = joblib.hash(self.inputs.as_X())
        first = adapter.final_features(self.inputs[:_N_CHECKED])
        known = _encoded.get(key, first[:0])[:_N_CHECKED]
        if known.shape != first.shape or abs(known - first).max() > 1e-5 * abs(first).max():
            _encoded[key] = adapter.final_features(self.inputs)
        return _encoded[key]

    @cached_property
    def _by_column(self) -> Any:
        return self._features.T.tocsr() if sparse.issparse(self._features) else self._features.T

    def _find_output(self, column: int) -> _Output:
        assert self.head is not None
        features, is_used = self._features, self.sample_weight > 0
        loss = loss_of(self.head, features, self.truth, column, self.sample_weight)
        coefficients, influence = self.head.coefficients[0][column], None
        found = row_weights(coefficients, loss, features, is_used, is_rough=self.is_quick)
        if found.fits_loss and loss.slopes is not None and loss.curvatures is not None:
            # The corrected weights hold the solver's error too, which no retraining would repeat.
            terms = loss.slopes, loss.curvatures, loss.constant_feature
            influence = Influence(features, *terms, is_rough=self.is_quick)
        return _Output(found.weights, found.is_exact, influence)

    def _contributions(
        self, inputs: Inputs, targets: Sequence[Target], ranking: Ranking
    ) -> list[Examples]:
        """Take the documents of one target together, since its Hessian serves them all."""
        assert isinstance(self.adapter, Steps)
        features, documents = self.adapter.final_features(inputs), self.adapter.read(inputs)
        words = self._shared_terms if isinstance(self.adapter, Linear) else self._shared_words
        signs, found = np.broadcast_to(ranking.sign, len(targets)), {}
        order = np.argsort([target.column for target in targets], kind="stable")
        n_batches = len(targets) * len(self.inputs) // _SPLIT_CELLS + 1
        for some in np.array_split(order, min(n_batches, len(targets))):
            split = self._split(features[some], [targets[place] for place in some])
            for place, is_exact, intercept, *amounts in zip(some.tolist(), *split, strict=True):
                by_effect = ranking.by_effect and not np.isnan(amounts[1]).any()
                rows = self._ranked(signs[place] * amounts[by_effect], ranking.top)
                columns = words(documents[place], rows), *(a[rows].tolist() for a in amounts)
                ranked = list(map(TrainingRow, rows, *columns))
                method = EXACT if is_exact else APPROXIMATE
                found[place] = Examples(method, targets[place], float(intercept), ranked)
        return [found[place] for place in range(len(targets))]

    def _split(self, features: Any, targets: list[Target]) -> tuple[Array, Array, Array, Array]:
        """Return, by document, whether it is exact, the intercept, contributions and effects."""
        assert self.head is not None
        is_exact, intercepts = np.ones(len(targets), bool), np.zeros(len(targets))
        contributions, effects = np.zeros((2, len(targets), len(self.inputs)))
        terms = OutputWeights.of(targets)
        for column in np.unique(terms.columns).tolist():
            weights, is_output_exact, influence = self._find_output(column)
            pairs = np.flatnonzero(terms.columns == column)
            n_batches = len(pairs) * max(self._features.shape) // _CELLS_AT_ONCE + 1
            for some in np.array_split(pairs, min(n_batches, len(pairs))):
                places, signs = terms.rows[some], terms.weights[some, None]
                products = safe_sparse_dot(features[places], self._by_column, dense_output=True)
                is_exact[places] &= is_output_exact
                intercepts[places] += signs[:, 0] * self.head.intercepts[column]
                contributions[places] += signs * weights * products
                effects[places] += (
                    signs * influence.effects(features[places]) if influence else np.nan
                )
        return is_exact, intercepts, contributions, effects

    def _shared_terms(self, document: Document, rows: list[int]) -> Iterator[list[str]]:
        """Rank the document's words by their part in its product with each row."""
        assert isinstance(self.adapter, Linear)
        [linear] = self.adapter.gradient_passes([document])
        of_rows = self._by_column[linear.terms.columns][:, rows].T
        for values in of_rows.toarray() if sparse.issparse(of_rows) else of_rows:
            products = linear.terms.values * values
            [scores] = linear.word_scores(products, [document], signed=True)
            totals: Counter[str] = Counter()
            for word in np.flatnonzero(scores > 0).tolist():
                totals[document.words[word]] += scores[word]
            yield [word for word, _ in totals.most_common(_N_WORDS)]

    # The nearest rows

    @cached_property
    def _tfidf(self) -> tuple[TfidfVectorizer, Any]:
        # The added word keeps the vocabulary from being empty.
        vectorizer = TfidfVectorizer(analyzer=Tokenizer().split, sublinear_tf=True)
        return vectorizer, vectorizer.fit_transform([*self._visible(self.texts), "word"])[:-1]

    def _visible(self, texts: list[str]) -> list[str]:
        return texts if self.adapter.remover is None else self.adapter.remover.transform(texts)

    def _shared_words(self, document: Document, rows: list[int]) -> Iterator[list[str]]:
        """Rank the words that the document shares with each row by their rarity."""
        vectorizer, vectors = self._tfidf
        [text] = self._visible([document.text])
        query, names = vectorizer.transform([text]), self._words
        for shared in sparse.csr_matrix(vectors[rows].multiply(query)):
            yield names[shared.indices[np.argsort(-shared.data, kind="stable")[:_N_WORDS]]].tolist()

    @cached_property
    def _words(self) -> Array:
        return self._tfidf[0].get_feature_names_out()

    def _nearest(
        self, inputs: Inputs, targets: Sequence[Target], top: int | None
    ) -> Iterator[Examples]:
        vectorizer, vectors = self._tfidf
        cosines = cosine_similarity(vectorizer.transform(self._visible(inputs.texts)), vectors)
        has_summaries = not self.is_quick and has_relevance(self.adapter)
        if has_summaries:
            columns = [target.column for target in targets]
            cosines = self._summary_cosines(inputs, columns, cosines, top)
        documents = self.adapter.read(inputs)
        for document, target, similarities in zip(documents, targets, cosines, strict=True):
            rows = self._ranked(similarities, top)
            ranked = [
                TrainingRow(row, words, similarity=float(similarities[row]))
                for row, words in zip(rows, self._shared_words(document, rows), strict=True)
            ]
            yield Examples(BY_LRP if has_summaries else BY_WORDS, target, np.nan, ranked)

    def _summary_cosines(
        self, inputs: Inputs, columns: Sequence[int], word_cosines: Array, top: int | None
    ) -> Array:
        """Compare summary vectors, for each document with the rows on its own shortlist."""
        size = _TRANSFORMER_SHORTLIST if self.adapter.is_transformer else _SHORTLIST
        shortlists = np.argsort(-word_cosines, kind="stable")[:, : top and max(size, top)]
        rows, places = np.unique(shortlists, return_inverse=True)
        X, labels = inputs.as_X(), [self.adapter.task.labels[column] for column in columns]
        lrp = LRPExplainer(self.adapter.model, bias_factor=0)
        lrp.set_params(contrastive=needs_contrast(self.adapter)).fit(X)
        known = lrp.explain(X, target=labels if self.adapter.task.has_classes else None)
        vectors = protocol.summary_vectors(lrp, X, known), lrp.transform(self.inputs[rows].as_X())
        listed = np.take_along_axis(cosine_similarity(*vectors), places.reshape(len(inputs), -1), 1)
        cosines = np.full(word_cosines.shape, -np.inf)
        np.put_along_axis(cosines, shortlists, listed, axis=1)
        return cosines


def _checked_weights(sample_weight: Any, n_rows: int) -> Array:
    weights = np.ones(n_rows) if sample_weight is None else np.asarray(sample_weight, float)
    if weights.shape != (n_rows,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(
            f"sample_weight must hold a number of at least 0 for each of the {n_rows:,} rows of "
            "X_train."
        )
    return weights
