"""The tokenizers of the built-in models."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from operator import itemgetter
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache, cached

from skxai._text.alignment import align_tokens
from skxai._text.patterns import ascii_words, word_spans
from skxai._utils import Array, check_count

TokenizerChoice = str | Callable[[str], Iterable[str]]

# The filter of Arras et al.: letters, hyphens, dots and apostrophes, with at least one letter.
_ALPHABETIC = re.compile(r"[-.']*[^\W\d_](?:[^\W\d_]|[-.'])*")
_DOUBLE_QUOTES = re.compile(r"\"|''|``")
_CACHE_BYTES = 100_000_000


class Tokens(NamedTuple):
    """The tokens of one text, as a model spells them."""

    tokens: list[str]
    spans: Array  # (n, 2) character offsets; -1 for a token that comes from no word
    truncated: bool = False


@dataclass(frozen=True)
class Tokenizer:
    """Splits text by ``"words"``, by ``"nltk"`` or by the user's function."""

    kind: TokenizerChoice = "words"
    lowercase: bool = True
    max_tokens: int | None = None

    def __post_init__(self) -> None:
        if not callable(self.kind) and self.kind not in ("words", "nltk"):
            raise ValueError(
                "tokenizer must be 'words', 'nltk' or a function from a string to its words; "
                f"got {self.kind!r}."
            )
        check_count("max_tokens", self.max_tokens, or_none=True)

    def split(self, text: str) -> list[str]:
        """Return the tokens alone, which is all that a prediction needs."""
        if callable(self.kind):
            return self._spell(self._call_function(text)[: self.max_tokens])
        if self.kind == "words" and text.isascii():
            return ascii_words(text.lower() if self.lowercase else text)[: self.max_tokens]
        return self.locate(text).tokens

    def locate(self, text: str) -> Tokens:
        """Return the tokens with their character offsets."""
        limit = self.max_tokens
        if self.kind == "words" and text.isascii():
            spans = word_spans(text)
            return Tokens(self.split(text), spans[:limit], len(spans) > (limit or len(spans)))
        if callable(self.kind):
            tokens = self._call_function(text)
            spans, truncated = align_tokens(text, tokens, self._call_function)
        else:
            # One token past the limit shows whether the text was cut off.
            n_wanted = None if limit is None else limit + 1
            if self.kind == "words":
                spans = word_spans(text)[:n_wanted]
            else:
                spans = _first_nltk_spans(text, n_wanted)[0].astype(np.int64)
            # Typographic and typed apostrophes spell the same word.
            spelled = text.replace("’", "'")
            tokens = [spelled[start:stop] for start, stop in zip(*spans.T.tolist(), strict=True)]
            truncated = False
        truncated = truncated or (limit is not None and len(tokens) > limit)
        return Tokens(self._spell(tokens[:limit]), spans[:limit], truncated)

    def _spell(self, tokens: list[str]) -> list[str]:
        return list(map(str.lower, tokens)) if self.lowercase else tokens

    def _call_function(self, text: str) -> list[str]:
        assert callable(self.kind)
        result = self.kind(text)
        tokens = list(result) if isinstance(result, Iterable) else [result]
        if isinstance(result, str | dict) or not all(isinstance(t, str) for t in tokens):
            raise TypeError(
                "The tokenizer must return a list of strings, one per word, but it returned "
                f"{result!r:.80}."
            )
        return tokens


# NLTK costs more than the models do, and a search reads the same texts again for each candidate.
@cached(LRUCache(_CACHE_BYTES, getsizeof=itemgetter(1)), lock=Lock())
def _first_nltk_spans(text: str, limit: int | None) -> tuple[Array, int]:
    """Return the offsets, and the bytes that it takes to keep them and the text."""
    spans = np.array(list(islice(_nltk_spans(text, limit), limit)), np.int32).reshape(-1, 2)
    return spans, spans.nbytes + sys.getsizeof(text) + 500


@cache
def _nltk() -> tuple[Any, Any]:
    # Imported late because NLTK takes seconds to load. Neither class needs downloaded data.
    from nltk.tokenize import NLTKWordTokenizer, PunktSentenceTokenizer

    return PunktSentenceTokenizer(), NLTKWordTokenizer()


def _nltk_spans(text: str, limit: int | None) -> Iterator[tuple[int, int]]:
    # NLTK rewrites double quotes and then loses their offsets, and it splits a word at a curly
    # apostrophe. Both replacements keep the length of the text.
    text = _DOUBLE_QUOTES.sub(lambda quote: " " * len(quote[0]), text.replace("’", "'"))
    sentence_splitter, _ = _nltk()
    sentences = sentence_splitter.span_tokenize(text)
    # NLTK's patterns time out, and their clock runs while this generator is paused. So sentences
    # are found lazily only if few tokens are wanted.
    if limit is None or limit > 2000:
        sentences = list(sentences)
    for sentence_start, sentence_stop in sentences:
        spans, _ = _spans_in_sentence(text[sentence_start:sentence_stop])
        for start, stop in spans:
            yield sentence_start + start, sentence_start + stop


# The perturbed versions of one text share most of their sentences.
@cached(LRUCache(_CACHE_BYTES // 10, getsizeof=itemgetter(1)), lock=Lock())
def _spans_in_sentence(sentence: str) -> tuple[list[tuple[int, int]], int]:
    """Return the offsets of the words, and the bytes that it takes to keep them and the text."""
    _, word_splitter = _nltk()
    spans = list(word_splitter.span_tokenize(sentence))
    spans = [span for span in spans if _ALPHABETIC.fullmatch(sentence, *span)]
    return spans, 100 * len(spans) + sys.getsizeof(sentence) + 500
