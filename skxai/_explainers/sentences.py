"""Exclusion-Inclusion with sentences in the place of words."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from skxai._adapters import Document
from skxai._explainers.searches import SpanOutputs
from skxai._text import sentence_bounds
from skxai._utils import Array


def as_sentences(document: Document) -> Document:
    """Return a document whose "words" are sentences, which the searches take like any other."""
    bounds = sentence_bounds(document.text, document.offsets)
    offsets = np.column_stack(
        [document.offsets[bounds[:-1], 0], document.offsets[bounds[1:] - 1, 1]]
    )
    unknown = np.zeros(len(offsets), bool)
    return Document(document.text, offsets, [""] * len(offsets), unknown, False, (document, bounds))


def sentence_outputs(
    span_outputs: SpanOutputs, documents: Sequence[Document], spans: Sequence[Array]
) -> Iterator[Array]:
    """Answer for spans of sentences by excluding their words."""
    originals, word_spans = [], []
    for document, its_spans in zip(documents, spans, strict=True):
        original, bounds = document.encoded
        if document.excluded is not None:
            original = original.without(document.excluded.repeat(np.diff(bounds)))
        originals.append(original)
        word_spans.append(bounds[its_spans])
    return span_outputs(originals, word_spans)


def in_words(document: Document, fields: dict[str, Any]) -> dict[str, Any]:
    """Turn an explanation's fields from sentences to words, which share their sentence's effect."""
    bounds = document.encoded[1]
    sizes, edges = np.diff(bounds), bounds.tolist()
    return {
        **fields,
        "scores": (fields["scores"] / sizes).repeat(sizes),
        "phrases": [
            p._replace(start=edges[p.start], stop=edges[p.stop]) for p in fields["phrases"]
        ],
        "spans": bounds[fields["spans"]],
        "masked": None if document.excluded is None else document.excluded.repeat(sizes),
        "method": "EI of sentences",
    }
