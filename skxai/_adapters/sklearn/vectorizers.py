"""Which words of a text make which features of a scikit-learn vectorizer."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer

from skxai._text import Tokens, align_tokens, chunk_spans, has_unspaced_script, match_spans
from skxai._utils import Array, expand_ranges
from skxai.models import WordVectorizer


class Entries(NamedTuple):
    """One entry for each token of each occurrence of a term."""

    tokens: Array
    columns: Array  # among the features that reach the final estimator
    shares: Array  # the token's part of the occurrence, with the sign of its hash


class VectorizerView:
    """A fitted vectorizer, and where its columns end up among the final features."""

    def __init__(self, vectorizer: Any) -> None:
        if vectorizer.input != "content":
            raise ValueError(
                f"The vectorizer has input={vectorizer.input!r}, but explainers work on the texts "
                "themselves. Set input='content' on it and pass strings."
            )
        self.vectorizer = vectorizer
        # Each later step maps a column to its new place, or to -1 if it drops the column.
        self.column_maps: list[Callable[[Array], Array]] = []
        is_standard = type(vectorizer).build_analyzer is CountVectorizer.build_analyzer
        is_named = isinstance(vectorizer.analyzer, str)
        self.kind = vectorizer.analyzer if is_standard and is_named else "custom"
        self.is_hashed = isinstance(vectorizer, HashingVectorizer)
        self.segment: int | None = None  # the segment that it reads; None for all
        if self._wants_tokens():
            raise ValueError(
                f"This {type(vectorizer).__name__} was fitted on lists of tokens, and skxai "
                "explains raw text. Put the step that splits a text in front of the fitted model, "
                "as in make_pipeline(FunctionTransformer(lambda texts: [text.split() for text in "
                "texts]), model), and pass strings."
            )

    def _wants_tokens(self) -> bool:
        """Detect a user's tokenizer that expects a list, and splits a string into letters."""
        vectorizer = self.vectorizer
        if isinstance(vectorizer, WordVectorizer):
            return False
        if self.kind != "custom" and vectorizer.tokenizer is None:
            return False
        try:
            of_list, of_string = list(self._analyze(["one", "two"])), self._analyze("one two")
        except Exception:  # a function of strings may fail on a list in any way
            return False
        is_by_letter = bool(of_string) and "o" in list(of_string) and "one" not in list(of_string)
        has_words = self.is_hashed or any(len(term) > 1 and " " not in term for term in self._terms)
        return "one" in of_list and is_by_letter and has_words

    @property
    def _terms(self) -> Iterator[str]:
        return map(str, self.vectorizer.vocabulary_)

    @property
    def width(self) -> int:
        """The number of columns that the vectorizer makes."""
        return self.vectorizer.n_features if self.is_hashed else len(self.vectorizer.vocabulary_)

    @cached_property
    def stop_words(self) -> frozenset[str]:
        """The tokens that are dropped before n-grams are formed."""
        return frozenset((self.kind == "word" and self.vectorizer.get_stop_words()) or ())

    @cached_property
    def pattern(self) -> re.Pattern[str] | None:
        """The regular expression that finds the tokens, unless a user's function takes part."""
        vectorizer, cls = self.vectorizer, type(self.vectorizer)
        if (
            self.kind == "custom"
            or vectorizer.preprocessor is not None
            or callable(vectorizer.strip_accents)
            or cls.build_preprocessor is not CountVectorizer.build_preprocessor
        ):
            return None
        if self.kind != "word":
            return re.compile(r"\S+")
        is_standard = cls.build_tokenizer is CountVectorizer.build_tokenizer
        is_standard = is_standard and vectorizer.tokenizer is None
        return re.compile(vectorizer.token_pattern) if is_standard else None

    @cached_property
    def preprocess(self) -> Callable[[str], str]:
        """What the vectorizer does to a text before it is split."""
        return self.vectorizer.build_preprocessor()

    @cached_property
    def _analyze(self) -> Callable[[Any], list[str]]:
        return self.vectorizer.build_analyzer()

    def _tokenize(self, text: str) -> list[str]:
        if self.kind == "custom":
            return [term for term in self._analyze(text) if " " not in term]
        split = self.vectorizer.build_tokenizer() if self.kind == "word" else _chunks
        return list(split(self.preprocess(text)))

    def split(self, text: str) -> list[str]:
        """Return the tokens without offsets. For a user's analyzer, return all of its terms."""
        if isinstance(self.vectorizer, WordVectorizer):
            return self.vectorizer._tokenizer().split(text)
        return list(self._analyze(text)) if self.kind == "custom" else self._tokenize(text)

    @cached_property
    def character_ngrams(self) -> Callable[[str], list[str]]:
        """A function from a preprocessed text to its character n-grams."""
        ngram_range = self.vectorizer.ngram_range
        plain = CountVectorizer(analyzer=self.kind, ngram_range=ngram_range, lowercase=False)
        return plain.build_analyzer()

    def locate(self, text: str) -> Tokens:
        """Find the tokens in the original text. For character n-grams: its `chunk_spans`."""
        if isinstance(self.vectorizer, WordVectorizer):
            return self.vectorizer._tokenizer().locate(text)
        if self.pattern is not None:
            processed = self.preprocess(text)
            if self.kind == "word":
                # A list of the matches would set off the garbage collector again and again.
                spans = match_spans(self.pattern.finditer(processed), self.pattern.groups)
            else:
                spans = chunk_spans(processed)
            tokens = list(map(processed.__getitem__, map(slice, *spans.T.tolist())))
            return Tokens(tokens, self._in_original(text, spans))
        tokens = self._tokenize(text)
        return Tokens(tokens, *align_tokens(text, tokens, self._tokenize))

    def _in_original(self, text: str, spans: Array) -> Array:
        """Undo the shift of offsets that lower-casing and stripping accents cause."""
        if text.isascii():
            return spans
        codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        others = np.flatnonzero(codes > 127)
        distinct, inverse = np.unique(codes[others], return_inverse=True)
        characters = list(map(chr, distinct.tolist()))
        sizes = np.ones(len(text), np.int64)
        sizes[others] = np.take([len(self.preprocess(one)) for one in characters], inverse)
        starts, stops = spans.T
        if (sizes[others] != 1).any():
            ends = np.cumsum(sizes)
            starts, stops = ends.searchsorted(starts, "right"), ends.searchsorted(stops) + 1
            # An accent that was stripped belongs to the letter before it.
            is_accent = np.zeros(len(text), bool)
            is_accent[others] = np.take(list(map(unicodedata.combining, characters)), inverse) > 0
            bounds = np.append(np.flatnonzero(~is_accent | (sizes > 0)), len(text))
            stops = bounds[bounds.searchsorted(np.minimum(stops, len(text)))]
        return np.where((spans[:, :1] < spans[:, 1:]), np.column_stack([starts, stops]), -1)

    def entries(self, text: str, tokens: list[str]) -> Entries:
        """Say how each token takes part in the features."""
        if self.kind in ("char", "char_wb"):
            kept = np.arange(len(tokens))
            terms, starts, stops = self._character_terms(text, tokens)
        else:
            kept = self.kept_tokens(tokens)
            if len(kept) < len(tokens):
                tokens = [tokens[index] for index in kept.tolist()]
            terms, starts, stops = self._word_terms(text, tokens)
        columns, signs = self.look_up(terms)
        for column_map in self.column_maps:
            columns = np.where(columns < 0, -1, column_map(columns))
        occurrences, members = expand_ranges(starts, np.where(columns < 0, starts, stops))
        shares = signs[occurrences] / (stops - starts)[occurrences]
        return Entries(kept[members], columns[occurrences], shares)

    def with_single_spaces(self, text: str) -> str:
        """Preprocess a text as scikit-learn does before it takes n-grams of characters."""
        return re.sub(r"\s\s+", " ", self.preprocess(text))

    def splits_chunks(self, text: str) -> bool:
        """Tell whether a character n-gram of ``char_wb`` may span several of the text's tokens."""
        return not isinstance(self.vectorizer, WordVectorizer) and has_unspaced_script(text)

    def kept_tokens(self, tokens: list[str]) -> Array:
        """Return the indices of the tokens that are not stop words."""
        if not self.stop_words:
            return np.arange(len(tokens))
        return np.flatnonzero([token not in self.stop_words for token in tokens])

    def look_up(self, terms: Sequence[str]) -> tuple[Array, Array]:
        """Return each term's column in the vectorizer, or -1, and the sign that it counts with."""
        if self.is_hashed and terms:
            settings = self.vectorizer
            hasher = FeatureHasher(
                settings.n_features, input_type="string", alternate_sign=settings.alternate_sign
            )
            hashed = hasher.transform([term] for term in terms)
            return hashed.indices.astype(np.int64), hashed.data
        columns = map(self.vectorizer.vocabulary_.get, terms, repeat(-1)) if terms else ()
        return np.fromiter(columns, np.int64, len(terms)), np.ones(len(terms))

    def _word_terms(self, text: str, tokens: list[str]) -> tuple[list[str], Array, Array]:
        """List the n-grams, with the range of tokens that each covers."""
        low, high = self.vectorizer.ngram_range
        if self.kind == "custom":
            wanted = list(self._analyze(text))
            low, high = 1, max((term.count(" ") + 1 for term in wanted), default=1)
        terms: list[str] = []
        starts, stops = [], []
        for size in range(low, high + 1):
            terms += (found := ngrams(tokens, size))
            starts.append(np.arange(len(found)))
            stops.append(starts[-1] + size)
        if self.kind == "custom" and (missing := Counter(wanted) - Counter(terms)):
            warnings.warn(
                f"The vectorizer's analyzer makes terms, such as {next(iter(missing))!r}, that are "
                "not runs of its words. Their relevance goes to the residual.",
                stacklevel=2,
            )
        return terms, np.concatenate(starts), np.concatenate(stops)

    def _character_terms(self, text: str, chunks: list[str]) -> tuple[list[str], Array, Array]:
        """List the character n-grams, with the range of chunks that each touches."""
        ngram_range, analyze = self.vectorizer.ngram_range, self.character_ngrams
        if self.kind == "char_wb" and self.splits_chunks(text):
            return self._terms_within_spaces(self.preprocess(text))
        if self.kind == "char_wb":
            by_chunk = list(map(cache(analyze), chunks))
            starts = np.repeat(np.arange(len(chunks)), [len(terms) for terms in by_chunk])
            return [term for terms in by_chunk for term in terms], starts, starts + 1
        spaced = self.with_single_spaces(text)
        bounds = chunk_spans(spaced)
        sizes = np.arange(ngram_range[0], ngram_range[1] + 1)
        which, first = expand_ranges(np.zeros_like(sizes), len(spaced) - sizes + 1)
        starts = np.searchsorted(bounds[:, 1], first, side="right")
        return analyze(spaced), starts, np.searchsorted(bounds[:, 0], first + sizes[which])

    def _terms_within_spaces(self, text: str) -> tuple[list[str], Array, Array]:
        """Do the same for ``char_wb``, where the text between two spaces has several tokens."""
        (low, high), terms, spans = self.vectorizer.ngram_range, [], []
        for match in re.finditer(r"\S+", text):
            padded, shift = f" {match[0]} ", match.start() - 1
            # scikit-learn counts a short word once, whatever the number of sizes that it is under.
            for size in range(min(low, len(padded)), min(high, len(padded)) + 1):
                for first in range(len(padded) - size + 1):
                    terms.append(padded[first : first + size])
                    # A space of the padding belongs to the character beside it.
                    start = min(shift + first, match.end() - 1)
                    spans.append((start, max(shift + first + size, match.start() + 1)))
        bounds, places = chunk_spans(text), np.array(spans, np.int64).reshape(-1, 2)
        first_tokens = np.searchsorted(bounds[:, 1], places[:, 0], side="right")
        return terms, first_tokens, np.searchsorted(bounds[:, 0], places[:, 1])


def _chunks(text: str) -> list[str]:
    return [text[start:stop] for start, stop in chunk_spans(text).tolist()]


def ngrams(tokens: list[str], size: int) -> list[str]:
    """Return the n-grams of one size, spelled as scikit-learn does."""
    if size == 1:
        return tokens
    return list(map(" ".join, zip(*(tokens[shift:] for shift in range(size)), strict=False)))
