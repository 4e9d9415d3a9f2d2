"""The fast path for pipelines that end in weighted sums of terms."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters.base import PassCost, shared_property
from skxai._adapters.documents import Document, token_spans
from skxai._adapters.inputs import Inputs
from skxai._adapters.masks import Masks, Spans
from skxai._adapters.outputs import SINGLE_PRECISION
from skxai._adapters.pipelines import is_customised, pipelines_in, transform_through
from skxai._adapters.sklearn import stability
from skxai._adapters.sklearn.count_updates import (
    CharacterCounter,
    ChunkCounter,
    NgramCounter,
    TermCounter,
)
from skxai._adapters.sklearn.estimator import EstimatorAdapter, TermTokens
from skxai._adapters.sklearn.feature_updates import NoFastPathError, UpdatePipeline
from skxai._adapters.sklearn.heads import LinearHead, find_nonlinear_head
from skxai._utils import Array

# Masks are scored in blocks that change about this many terms, which bounds memory.
_BLOCK_TERMS = 200_000
# With fewer masks for each document, it is faster to run the model on all documents in one batch.
_FEWEST_MASKS = 12
_PROBED_LENGTHS, _PROBED_SUBSETS = (1, 2, 3), 4
_N_TRIAL_TERMS = 20


class _Counted(NamedTuple):
    """One vectorizer's terms in a document."""

    counter: TermCounter
    token_to_word: Array  # for the tokens that the counter knows


class IncrementalAdapter(EstimatorAdapter):
    """Vectorizers, steps that rescale or select their columns, and a function of weighted sums.

    A mask changes few terms, so the sums and norms are updated instead of recomputed.
    """

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        dtypes = [getattr(source.vectorizer, "dtype", None) for source in self.features.sources]
        if np.float32 in dtypes:
            self._record_precision(SINGLE_PRECISION)
        vectorizers = [source.vectorizer for source in self.features.sources]
        self._verifies_each_document = is_customised(
            *pipelines_in(model), *self.steps, *vectorizers
        )

    @classmethod
    def accepting(cls, model: Any) -> "IncrementalAdapter | None":
        """Accept a model whose terms can be followed to such a last step."""
        adapter = cls(model)
        return adapter if adapter.features.obstacle is None and adapter._find_head() else None

    def _find_head(self) -> LinearHead | None:
        return find_nonlinear_head(self.steps[-1], self.task)

    @cached_property
    def _head(self) -> LinearHead:
        head = self._find_head()
        assert head is not None
        return head

    def _decides_by(self, response: str) -> bool:
        return super()._decides_by(response) or self._head.decides_by(response)

    def _verify(self, documents: Sequence[Document[Any]]) -> None:
        """Turn the fast path off unless it reproduces the real model."""
        documents = self._with_known_terms(documents)
        wholes = [Spans(document, np.zeros((0, 2), np.int64)) for document in documents]
        for response in filter(self._fast_path, self.responses):
            fast = np.vstack(list(self.masked_outputs(wholes, response)))
            if not are_close(fast, self._outputs(documents, response)):
                self._shared["_has_fast_path"] = False

    def _with_known_terms(self, documents: Sequence[Document[Any]]) -> list[Document[Any]]:
        """Add a text from the vocabulary. A check on texts without known terms says little."""
        vocabularies = (
            getattr(source.vectorizer, "vocabulary_", ()) for source in self.features.sources
        )
        text = " ".join(
            str(term) for terms in vocabularies for term in islice(terms, _N_TRIAL_TERMS)
        )
        first = documents[0]
        trial = Inputs([(text,) * len(first.parts)], first.container, np.array([first.row]))
        return [*documents, *self.read(trial)]

    # Which models are served

    @cached_property
    def _update_pipeline(self) -> UpdatePipeline:
        if self._table_columns:
            n_vectorized = len({source.segment for source in self.features.sources})
            # A step after the ColumnTransformer would mix the text's features with the others.
            if len(self.steps) > 2 or n_vectorized != len(self._table_columns):
                raise NoFastPathError
        return UpdatePipeline(self.features, self.steps[-1])

    @shared_property
    def _has_fast_path(self) -> bool:
        try:
            _ = self._update_pipeline
        except NoFastPathError:
            return False
        for source in self.features.sources:
            # Cutting words out of a truncated text would bring in words from beyond the limit.
            is_limited = getattr(source.vectorizer, "max_tokens", None) is not None
            if is_limited and not (self._takes_words or self._cuts_unread):
                return False
            if source.kind == "char" and source.pattern is None:
                return False
        if not self._custom_tokenizers:
            return True
        [trial] = self._tokenize([(stability.TRIAL_TEXT,) * max(len(self.text_columns), 1)])
        return self._is_stable(trial, stability.probes(trial.n_words, _PROBED_LENGTHS))

    @shared_property
    def _custom_tokenizers(self) -> list[int]:
        """The vectorizers whose stability is not guaranteed, and has to be tested on each text."""
        sources = [] if self._takes_words else self.features.sources
        return [i for i, source in enumerate(sources) if not stability.is_always_stable(source)]

    def _is_stable(self, document: Document[TermTokens], masks: Iterable[Array]) -> bool:
        masks, bounds = list(masks) if self._custom_tokenizers else [], document.encoding.bounds
        return all(
            stability.is_stable(
                self.features.sources[i], document, slice(*bounds[i : i + 2]), masks
            )
            for i in self._custom_tokenizers
        )

    def _fast_path(self, response: str) -> tuple[str, PassCost] | None:
        is_served = self._has_fast_path and self._head.serves(response)
        return ("linear", PassCost.NEGLIGIBLE) if is_served else None

    # Masks

    def _fast_masked_outputs(
        self, requests: Sequence[Masks], response: str
    ) -> Iterator[Array] | None:
        def is_worthwhile(masks: Masks) -> bool:
            is_lone_matrix = len(requests) == 1 and masks.is_matrix and len(masks) > 0
            return isinstance(masks, Spans) or len(masks) >= _FEWEST_MASKS or is_lone_matrix

        if not self._fast_path(response):
            return None
        return self._fast_where(requests, response, is_worthwhile, self._incremental_outputs)

    def _incremental_outputs(self, masks: Masks, response: str) -> Array:
        if isinstance(masks, Spans):
            outputs = self._span_outputs(masks.document, masks.spans, response)
        else:
            outputs = self._subset_outputs(masks, response)
        if outputs is None:
            return next(self._run_each_mask([masks], response))
        self._count(len(masks))
        return outputs

    def _span_outputs(
        self, document: Document[TermTokens], spans: Array, response: str
    ) -> Array | None:
        """Return the outputs for `Spans`, or None if this text does not allow the fast path."""
        counted = self._count_terms(document)
        if counted is None or not self._serves_spans(document, spans, counted):
            return None
        with_whole = np.vstack([[0, 0], spans])
        pairs = [
            (counter, token_spans(token_to_word, with_whole)) for counter, token_to_word in counted
        ]
        work = np.sum([counter.terms_in(cuts) for counter, cuts in pairs], axis=0)
        blocks = [
            self._sums_of([counter.without_spans(cuts[rows]) for counter, cuts in pairs])
            for rows in _blocks(work)
        ]
        return self._respond(document, blocks, response)

    def _serves_spans(
        self, document: Document[TermTokens], spans: Array, counted: list[_Counted]
    ) -> bool:
        for _, token_to_word in counted:
            # A span is a range of tokens only if they are in order, and none between lacks a word.
            if len(document.parts) == 1 and (np.diff(token_to_word, prepend=0) < 0).any():
                return False
        if not self._custom_tokenizers:
            return True
        lengths = np.unique(spans[:, 1] - spans[:, 0]).tolist()
        if stability.count_probes(lengths) > max(len(spans) // 3, 100):
            return False
        return self._is_stable(document, stability.probes(document.n_words, lengths))

    def _subset_outputs(self, masks: Masks, response: str) -> Array | None:
        """Return the outputs for any masks, or None if this text does not allow the fast path."""
        document = masks.document
        counted = self._count_terms(document)
        if counted is None:
            return None
        blocks = []
        for kept in masks.kept_blocks():
            some = ~kept[np.linspace(0, len(kept) - 1, _PROBED_SUBSETS).astype(int)]
            probes = chain(some, stability.probes(document.n_words, _PROBED_LENGTHS))
            if not self._is_stable(document, probes):
                return None
            blocks.append(self._respond(document, self._subset_sums(counted, kept), response)[1:])
        return np.vstack(blocks)

    def _subset_sums(self, counted: list[_Counted], kept: Array) -> list[Array]:
        """Return blocks of sums: for the whole document, and then for each row of `kept`."""
        # The extra column is for tokens without a word, which no mask excludes.
        has_word = np.ones((len(kept) + 1, kept.shape[1] + 1), bool)
        has_word[1:, :-1] = kept
        varies = np.asarray(~has_word.all(axis=0))
        n_varying = sum(int(varies[token_to_word].sum()) for _, token_to_word in counted)
        return [
            self._sums_of(
                [counter.of_subsets(has_word[rows][:, words]) for counter, words in counted]
            )
            for rows in _blocks(np.full(len(has_word), 4 * n_varying + 1))
        ]

    def _count_terms(self, document: Document[TermTokens]) -> list[_Counted] | None:
        """Count each vectorizer's terms, or return None if its tokens cannot be placed."""
        tokens, bounds, _ = document.encoding
        is_present, counted = ~document.excluded_tokens(), []
        for source, first, after in zip(self.features.sources, bounds, bounds[1:], strict=False):
            kept = first + source.kept_tokens(tokens[first:after])
            kept = kept[is_present[kept]]
            kept_tokens = [tokens[index] for index in kept.tolist()]
            counter: TermCounter
            if source.kind == "char_wb" and source.splits_chunks(document.text):
                return None
            if source.kind == "char":
                counter = CharacterCounter(source, document.edited_parts()[source.segment or 0])
                if len(counter.chunks) != len(kept_tokens):
                    return None
            else:
                counter = (ChunkCounter if source.kind == "char_wb" else NgramCounter)(
                    source, kept_tokens
                )
            counted.append(_Counted(counter, document.token_to_word[kept]))
        return counted

    def _sums_of(self, changes: list[Any]) -> Array:
        return self._update_pipeline.sums(changes, self._head.weights_of)

    def _respond(self, document: Document[Any], blocks: list[Array], response: str) -> Array:
        """Turn blocks of sums into outputs. The first row belongs to the whole document."""
        sums, intercepts = np.vstack(blocks), self._head.intercepts
        if self._table_columns:  # the other columns add to the sums
            features = transform_through(self.steps[:-1], self._model_input([document])[0])
            intercepts = intercepts + np.ravel(features @ self._head.coefficients[0].T) - sums[0]
        sums += intercepts
        return self._head.respond(sums, response)


def _blocks(work: Array) -> list[slice]:
    """Divide the masks into blocks of about the same work."""
    edges = (np.flatnonzero(np.diff(np.cumsum(work) // _BLOCK_TERMS)) + 1).tolist()
    return list(map(slice, [0, *edges], [*edges, len(work)]))


def are_close(computed: Array, real: Array) -> bool:
    """Tell whether outputs that skxai computed match those of the real model."""
    return np.allclose(computed, real, rtol=1e-3, atol=1e-4 * np.abs(real).max())
