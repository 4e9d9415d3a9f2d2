"""Texts, their tokens, and where each token stands in its text."""

from skxai._text.alignment import align_tokens, group_words
from skxai._text.cutting import (
    Cut,
    apply_cuts,
    cut_out,
    merge_spans,
    origins_after,
    segment_cuts,
    traceless_cuts,
    with_own_marks,
)
from skxai._text.excerpts import Excerpt
from skxai._text.families import FAMILIES, find_fields
from skxai._text.frames import as_pandas, is_other_frame, like, take_rows, with_texts
from skxai._text.marks import MEASURES, find_marks, find_shapes
from skxai._text.patterns import (
    CharRange,
    chunk_spans,
    has_unspaced_script,
    match_spans,
    word_spans,
)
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
from skxai._text.sentences import phrase_bounds, sentence_bounds, sentence_spans
from skxai._text.terms import (
    Format2TermFinder,
    TermFinder,
    check_terms,
    part_name,
    takes_own_marks,
)
from skxai._text.tokenizers import Tokenizer, TokenizerChoice, Tokens
from skxai._text.validation import check_rows, check_spans, check_texts, encodable

__all__ = [
    "FAMILIES",
    "MEASURES",
    "CharRange",
    "Cut",
    "Excerpt",
    "Format2TermFinder",
    "Names",
    "Parts",
    "SegmentTokens",
    "TermFinder",
    "Tokenizer",
    "TokenizerChoice",
    "Tokens",
    "align_tokens",
    "apply_cuts",
    "as_pandas",
    "check_documents",
    "check_records",
    "check_rows",
    "check_segments",
    "check_spans",
    "check_terms",
    "check_texts",
    "chunk_spans",
    "cut_out",
    "describe_segments",
    "encodable",
    "find_fields",
    "find_marks",
    "find_shapes",
    "group_words",
    "has_unspaced_script",
    "is_other_frame",
    "join_segments",
    "like",
    "locate_segments",
    "match_segments",
    "match_spans",
    "merge_spans",
    "origins_after",
    "part_name",
    "phrase_bounds",
    "segment_cuts",
    "segment_spans",
    "sentence_bounds",
    "sentence_spans",
    "take_rows",
    "takes_own_marks",
    "traceless_cuts",
    "with_own_marks",
    "with_texts",
    "word_spans",
]
