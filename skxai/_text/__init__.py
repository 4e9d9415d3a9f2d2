"""Texts, their tokens, and where each token stands in its text."""

from skxai._text.alignment import align_tokens, group_words
from skxai._text.patterns import match_spans
from skxai._text.sentences import sentence_bounds
from skxai._text.tokenizers import Tokenizer, TokenizerChoice, Tokens
from skxai._text.validation import check_spans, check_texts, encodable

__all__ = [
    "Tokenizer",
    "TokenizerChoice",
    "Tokens",
    "align_tokens",
    "check_spans",
    "check_texts",
    "encodable",
    "group_words",
    "match_spans",
    "sentence_bounds",
]
