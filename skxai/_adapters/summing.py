"""The fast path for masked copies of a pipeline that ends in weighted sums of terms."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters import clean_cuts
from skxai._adapters.answers import SINGLE_PRECISION
from skxai._adapters.base import found_once
from skxai._adapters.documents import Document, token_spans
from skxai._adapters.estimator import EstimatorAdapter, TermTokens
from skxai._adapters.feature_changes import NoFastPathError, Program
from skxai._adapters.linear_heads import LinearHead
from skxai._adapters.pipelines import transform_through
from skxai._adapters.summing_heads import find_summing_head
from skxai._adapters.term_changes import CharacterCounter, ChunkCounter, NgramCounter, TermCounter
from skxai._utils import Array

# Copies are scored in blocks that change about this many terms, which bounds memory.
_BLOCK_TERMS = 200_000
_FEWEST_COPIES = 12  # of one document; for fewer, the model itself is quicker
_PROBED_LENGTHS, _PROBED_SUBSETS = (1, 2, 3), 4


class _Counted(NamedTuple):
    """One vectorizer's terms in a document."""

    counter: TermCounter
    token_to_word: Array  # for the tokens that the counter knows


class SummingAdapter(EstimatorAdapter):
    """Vectorizers, steps that rescale or select their columns, and a function of weighted sums.

    A cut changes few terms of each vectorizer, so the sums and norms are updated and not made anew.
    """

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        dtypes = [getattr(source.vectorizer, "dtype", None) for source in self.features.sources]
        if np.float32 in dtypes:
            self._note_precision(SINGLE_PRECISION)

    @classmethod
    def accepting(cls, model: Any) -> "SummingAdapter | None":
        """Accept a model whose terms can be followed to such a last step."""
        adapter = cls(model)
        return adapter if adapter.features.obstacle is None and adapter._find_head() else None

    def _find_head(self) -> LinearHead | None:
        return find_summing_head(self.steps[-1], self.task)

    @cached_property
    def _head(self) -> LinearHead:
        head = self._find_head()
        assert head is not None
        return head

    def _decides_by(self, response: str) -> bool:
        return super()._decides_by(response) or self._head.decides_by(response)

    def verify(self, documents: Sequence[Document[Any]]) -> None:
        """Leave the fast path, unless it gives what the whole model answers."""
        for response in filter(self._fast_path, self.responses):
            no_spans = [np.zeros((0, 2), np.int64)] * len(documents)
            ours = np.vstack(list(self._fast_span_outputs(documents, no_spans, response)))
            own = self._outputs(documents, response)
            if not np.allclose(ours, own, rtol=1e-3, atol=1e-4 * np.abs(own).max()):
                self._found["_is_served"] = False

    # Which models are served

    @cached_property
    def _program(self) -> Program:
        program = Program()
        if not self._table_columns:
            program.add_branch(self.steps[:-1])
        elif len(self.steps) > 2 or len(
            {source.segment for source in self.features.sources}
        ) != len(self._table_columns):
            raise NoFastPathError
        for branch in self.features.branches:
            program.add_branch(*branch)
        program.add_last_step(self.steps[-1])
        return program

    @found_once
    def _is_served(self) -> bool:
        try:
            _ = self._program
        except NoFastPathError:
            return False
        for source in self.features.sources:
            # Cutting words out of a text that is read only in part brings new ones in.
            is_limited = getattr(source.vectorizer, "max_tokens", None) is not None
            if is_limited and not (self._takes_words or self._cuts_unread):
                return False
            if source.kind == "char" and source.pattern is None:
                return False
        if not self._unproven:
            return True
        [trial] = self._tokenize([(clean_cuts.TRIAL_TEXT,) * max(len(self.text_columns), 1)])
        return self._is_clean(trial, clean_cuts.probes(trial.n_words, _PROBED_LENGTHS))

    @found_once
    def _unproven(self) -> list[int]:
        """The vectorizers with a function of the user's, which has to be tried on each text."""
        sources = [] if self._takes_words else self.features.sources
        return [i for i, source in enumerate(sources) if not clean_cuts.always_cuts_cleanly(source)]

    def _is_clean(self, document: Document[TermTokens], masks: Iterable[Array]) -> bool:
        masks, bounds = list(masks) if self._unproven else [], document.encoding.bounds
        return all(
            clean_cuts.cuts_cleanly(
                self.features.sources[i], document, slice(*bounds[i : i + 2]), masks
            )
            for i in self._unproven
        )

    def _fast_path(self, response: str) -> str | None:
        return "linear" if self._is_served and self._head.serves(response) else None

    # Masked copies

    def _fast_span_outputs(
        self, documents: Sequence[Document[TermTokens]], spans: Sequence[Array], response: str
    ) -> Iterator[Array]:
        for document, own_spans in zip(documents, spans, strict=True):
            counted = self._count_terms(document)
            if counted is None or not self._serves_spans(document, own_spans, counted):
                yield from self.brute_force().span_outputs([document], [own_spans], response)
                continue
            with_whole = np.vstack([[0, 0], own_spans])
            cuts = [token_spans(token_to_word, with_whole) for _, token_to_word in counted]
            pairs = list(zip([own.counter for own in counted], cuts, strict=True))
            work = np.sum([counter.terms_in(own) for counter, own in pairs], axis=0)
            blocks = [
                self._sums_of([counter.without_spans(own[rows]) for counter, own in pairs])
                for rows in _blocks(work)
            ]
            yield self._respond(document, blocks, response)

    def _serves_spans(
        self, document: Document[TermTokens], spans: Array, counted: list[_Counted]
    ) -> bool:
        for _, token_to_word in counted:
            # A span is a range of tokens only if they are in order, and none between lacks a word.
            if len(document.parts) == 1 and (np.diff(token_to_word, prepend=0) < 0).any():
                return False
        if not self._unproven:
            return True
        lengths = np.unique(spans[:, 1] - spans[:, 0]).tolist()
        if clean_cuts.count_probes(lengths) > max(len(spans) // 3, 100):
            return False
        return self._is_clean(document, clean_cuts.probes(document.n_words, lengths))

    def _fast_subset_outputs(
        self, document: Document[TermTokens], kept: Array, response: str
    ) -> Array | None:
        counted = self._count_terms(document)
        some = (
            ~kept[np.linspace(0, len(kept) - 1, _PROBED_SUBSETS).astype(int)] if len(kept) else []
        )
        masks = chain(some, clean_cuts.probes(document.n_words, _PROBED_LENGTHS))
        if counted is None or not self._is_clean(document, masks):
            return None
        # Row 0 is the whole, and the last column is for tokens of no word, which every copy keeps.
        has_word = np.ones((len(kept) + 1, document.n_words + 1), bool)
        has_word[1:, :-1] = kept
        varies = np.append(np.any(~kept, axis=0), False)
        n_varying = sum(int(varies[own.token_to_word].sum()) for own in counted)
        blocks = [
            self._sums_of(
                [own.counter.of_subsets(has_word[rows][:, own.token_to_word]) for own in counted]
            )
            for rows in _blocks(np.full(len(has_word), 4 * n_varying + 1))
        ]
        return self._respond(document, blocks, response)[1:]

    def _fast_outputs(self, copies: Sequence[Document[TermTokens]], response: str) -> Array:
        """Take the copies of one document together."""
        if not self._fast_path(response):
            return self._outputs(copies, response)
        outputs, apart = np.empty((len(copies), self.task.n_outputs)), []
        keys = [(id(copy.token_to_word), copy.row) for copy in copies]
        for _, group in groupby(range(len(copies)), keys.__getitem__):
            rows, found = list(group), None
            if len(rows) >= _FEWEST_COPIES:
                whole = copies[rows[0]]._replace(excluded=None)
                kept = np.ones((len(rows), whole.n_words), bool)
                for own, row in zip(kept, rows, strict=True):
                    if (excluded := copies[row].excluded) is not None:
                        own[excluded] = False
                found = self._fast_subset_outputs(whole, kept, response)
            if found is None:
                apart += rows
            else:
                outputs[rows] = found
        if apart:
            outputs[apart] = self._outputs([copies[row] for row in apart], response)
        return outputs

    def _count_terms(self, document: Document[TermTokens]) -> list[_Counted] | None:
        """Count each vectorizer's terms, or return None if its tokens cannot be placed."""
        tokens, bounds, _ = document.encoding
        is_there, counted = ~document.excluded_tokens(), []
        for source, first, after in zip(self.features.sources, bounds, bounds[1:], strict=False):
            kept = first + source.kept_tokens(tokens[first:after])
            kept = kept[is_there[kept]]
            own = [tokens[index] for index in kept.tolist()]
            counter: TermCounter
            if source.kind == "char":
                counter = CharacterCounter(source, document.edited_parts()[source.segment or 0])
                if len(counter.chunks) != len(own):
                    return None
            else:
                counter = (ChunkCounter if source.kind == "char_wb" else NgramCounter)(source, own)
            counted.append(_Counted(counter, document.token_to_word[kept]))
        return counted

    def _sums_of(self, changes: list[Any]) -> Array:
        return self._program.sums(changes, self._head.weights_of)

    def _respond(self, document: Document[Any], blocks: list[Array], response: str) -> Array:
        """Turn sums, of which the first are those of the whole document, into outputs."""
        sums, intercepts = np.vstack(blocks), self._head.intercepts
        if self._table_columns:  # the other columns add to the sums
            features = transform_through(self.steps[:-1], self._model_input([document])[0])
            intercepts = intercepts + np.ravel(features @ self._head.coefficients[0].T) - sums[0]
        sums += intercepts
        return self._head.respond(sums, response)


def _blocks(work: Array) -> list[slice]:
    """Divide the copies into blocks of about the same work."""
    edges = (np.flatnonzero(np.diff(np.cumsum(work) // _BLOCK_TERMS)) + 1).tolist()
    return list(map(slice, [0, *edges], [*edges, len(work)]))
