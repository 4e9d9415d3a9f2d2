"""Texts, their tokens, and where each token stands in its text."""

from skxai._text.alignment import align_tokens, group_words
from skxai._text.patterns import match_spans
from skxai._text.segments import (
    Names,
    Parts,
    SegmentTokens,
    check_documents,
    check_records,
    check_segments,
    describe_segments,
    join_segments,
    locate_segments,
    match_segments,
    segment_spans,
)
from skxai._text.sentences import phrase_bounds, sentence_bounds
from skxai._text.tokenizers import Tokenizer, TokenizerChoice, Tokens
from skxai._text.validation import check_rows, check_spans, check_texts, encodable

__all__ = [
    "Names",
    "Parts",
    "SegmentTokens",
    "Tokenizer",
    "TokenizerChoice",
    "Tokens",
    "align_tokens",
    "check_documents",
    "check_records",
    "check_rows",
    "check_segments",
    "check_spans",
    "check_texts",
    "describe_segments",
    "encodable",
    "group_words",
    "join_segments",
    "locate_segments",
    "match_segments",
    "match_spans",
    "phrase_bounds",
    "segment_spans",
    "sentence_bounds",
]
