"""A model that answers a question with a span of its context.

The decoding is that of the pipeline in transformers 4. A span's probability is that of its first
token as the start, times that of its last as the end. The first special token, with which a model
may say that there is no answer, shares in both softmaxes but is never the answer.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.hugging_face.classifiers import ModelCall
from skxai._adapters.hugging_face.token_heads.base import TokenHeadAdapter
from skxai._adapters.hugging_face.tokens import Encoded
from skxai._adapters.inputs import Inputs
from skxai._adapters.spans import locate, tokens_in
from skxai._adapters.validation import check_any_segments
from skxai._tasks import Extraction, Span
from skxai._text import Parts, describe_segments, encodable, segment_spans
from skxai._utils import Array

_LONGEST_ANSWER = 15  # tokens


class ExtractiveAdapter(TokenHeadAdapter):
    """A model with a head for question answering. Its two columns are for the start and the end."""

    def __init__(self, model: Any, call: ModelCall, batch_size: int | None) -> None:
        super().__init__(model, call, Extraction(), batch_size)

    def _validate(self, X: Any) -> Inputs:
        inputs = check_any_segments(X)
        if len(inputs) and len(inputs.names) != 2:
            raise ValueError(
                f"The model reads a question and its context, but X holds "
                f"{describe_segments(inputs.names)}. Pass a list of pairs, as in [(question, "
                "context)], or a DataFrame with those two columns."
            )
        names = [str(name).lower() for name in inputs.names]
        if names and (names[0] == "context" or names[1] == "question"):
            raise ValueError(
                f"X has the columns {list(inputs.names)}, but the model reads the question first. "
                f"Pass X[{list(inputs.names[::-1])}]."
            )
        return inputs

    def _logits_of(self, output: Any) -> Tensor:
        return torch.stack([output.start_logits, output.end_logits], dim=2)

    # Decoding

    def _decode(self, parts: Parts, encoded: Encoded, logits: Array) -> Span:
        context, first = parts[1], segment_spans(parts)[1][0]
        tokens = _context_tokens(parts, encoded)
        if not len(tokens):
            return Span("", 0, 0)
        start, stop = (encoded.spans[_best_ends(tokens, logits), [0, 1]] - first).tolist()
        start, stop = self._whole_words(context, start, stop)
        return Span(context[start:stop], start, stop)

    def _whole_words(self, context: str, start: int, stop: int) -> tuple[int, int]:
        """Widen a span to the tokenizer's words, so that it never starts with a subword."""
        encoded = self.tokenizer(encodable(context), add_special_tokens=False, verbose=False)
        if not encoded.encodings:
            return start, stop
        first, last = encoded.char_to_word(start), encoded.char_to_word(stop - 1)
        if first is None or last is None:
            return start, stop
        start, stop = encoded.word_to_chars(first).start, encoded.word_to_chars(last).end
        return stop - len(context[start:stop].lstrip()), stop

    # The targets

    def parts(self, which: str | int) -> list[Span]:
        """List the answer."""
        return [self.task.predicted] if self.task.predicted.text else []

    def find_target(self, target: str | Span) -> Span:
        """Take any span of the context."""
        assert self._document is not None
        span = locate(target, self._document.parts[1], "the context")
        return Span(span.text, span.start, span.stop)

    def _aim_at(self, spans: Sequence[Span]) -> None:
        assert self._document is not None
        is_cls = self._encoded.ids == self.tokenizer.cls_token_id
        tokens = _context_tokens(self._document.parts, self._encoded)
        self._competing = np.union1d(tokens, np.flatnonzero(is_cls))
        ends = [
            _best_ends(tokens, self._logits)
            if span == self.task.predicted
            else self._tokens_of_span(span)[[0, -1]]
            for span in spans
        ]
        self._ends = np.searchsorted(self._competing, ends)

    def _log_probabilities(self, logits: Tensor) -> Tensor:
        values = logits[:, self._competing].log_softmax(dim=1)
        return values[:, self._ends[:, 0], 0] + values[:, self._ends[:, 1], 1]


def _context_tokens(parts: Parts, encoded: Encoded) -> Array:
    return tokens_in(encoded.spans, *segment_spans(parts)[1])


def _best_ends(tokens: Array, logits: Array) -> Array:
    """Return the first and the last token of the likeliest answer among `tokens`."""
    totals = logits[tokens, 0, None] + logits[tokens, 1]
    lengths = tokens - tokens[:, None] + 1
    totals[(lengths < 1) | (lengths > _LONGEST_ANSWER)] = -np.inf
    return tokens[list(np.unravel_index(totals.argmax(), totals.shape))]
