"""What entity taggers and extractive readers share: logits for each token, decoded into spans."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor

from skxai._adapters.base import Predictions
from skxai._adapters.documents import Document, shortened_inputs
from skxai._adapters.hugging_face.base import require_finite
from skxai._adapters.hugging_face.classifiers import ClassifierAdapter, SubwordAdapter
from skxai._adapters.hugging_face.tokens import Encoded
from skxai._adapters.spans import SpanAdapter, tokens_in
from skxai._adapters.torch import ZERO_VECTOR, Batch, TokenIds, as_array
from skxai._relevance import LookupMode
from skxai._tasks import Scale, Span
from skxai._text import Parts, origins_after, segment_spans
from skxai._utils import Array, counted, object_array

_LARGEST_LOG_PROBABILITY = -1e-15  # that of 1 would have no log-odds


class TokenHeadAdapter(SpanAdapter[TokenIds], ClassifierAdapter):
    """A span's output is its probability. Its words are masked like any others.

    Spans lie in a document's last segment, and count from the start of that segment.
    """

    score_scale = Scale.LOG_ODDS
    _encoded: Encoded  # the bound document's tokens
    _logits: Array  # and their logits

    def _decode(self, parts: Parts, encoded: Encoded, logits: Array) -> Any:
        """Return the prediction for logits of shape (n_tokens, n_columns)."""
        raise NotImplementedError

    def _log_probabilities(self, logits: Tensor) -> Tensor:
        """Turn a batch's float64 logits into those of the targets, with shape (batch, n_spans)."""
        raise NotImplementedError

    def _check_prediction(self, document: Document[TokenIds], prediction: Any) -> None:
        """Compare a whole document's prediction with that of the user's own call."""

    @property
    def unsaturated_response(self) -> str:
        """The log-odds, which come from the logits and so are finite."""
        return "score"

    def _verify(self, documents: Sequence[Document[TokenIds]]) -> None:
        if self.mask_id == ZERO_VECTOR:
            SubwordAdapter._verify(self, documents)

    # Decoding

    def _token_logits(self, documents: Sequence[Document[TokenIds]]) -> list[Array]:
        encodings = [tokens for tokens, _ in self._masked_tokens(documents)]
        by_row: dict[int, Array] = {}
        with self._evaluating():
            for batch in self._batches_of(encodings):
                by_row.update(zip(batch.rows, as_array(self._run(batch)), strict=True))
        return [require_finite(by_row[row][: len(one.ids)]) for row, one in enumerate(encodings)]

    def _decoded(self, documents: Sequence[Document[TokenIds]]) -> list[Any]:
        all_parts = [document.parts for document in documents]
        return list(
            map(self._decode, all_parts, self._encode(all_parts), self._token_logits(documents))
        )

    def _predictions(self, documents: Sequence[Document[TokenIds]]) -> list[Any]:
        predictions = self._decoded(documents)
        for document, prediction in zip(documents, predictions, strict=True):
            self._check_prediction(document, prediction)
        if n_long := sum(bool(document.unread) for document in documents):
            warnings.warn(
                f"Found {counted(n_long, 'document')} too long for the model, which finds nothing "
                "in the part that it did not read. Split such a text.",
                stacklevel=2,
            )
        return predictions

    def _study(self, document: Document[TokenIds], predicted: Any) -> Any:
        prediction = self._keep(document, *self._token_logits([document]))
        self._check_prediction(document, prediction)
        return prediction

    def _keep(self, document: Document[TokenIds], logits: Array) -> Any:
        """Keep a document's tokens and their logits, and return its prediction."""
        [self._encoded], self._logits = self._encode([document.parts]), logits
        return self._decode(document.parts, self._encoded, logits)

    def model_decisions(
        self, documents: Iterable[Document[TokenIds]], response: str
    ) -> Array | None:
        """Decode each perturbed text. The whole one's prediction is known."""
        if self._document is None:
            return None
        documents = list(documents)
        decisions = [self.task.predicted] * len(documents)
        rows = [row for row, document in enumerate(documents) if document.excluded_tokens().any()]
        all_logits = self._token_logits([documents[row] for row in rows])
        for row, logits in zip(rows, all_logits, strict=True):
            decisions[row] = self._decode(self._document.parts, self._encoded, logits)
        return object_array(decisions)

    def decide_after_cutting(self, documents: Sequence[Document[TokenIds]], response: str) -> Array:
        """Decode the edited texts."""
        return self.predict_after_deleting(documents, response).decisions

    def predict_after_deleting(
        self, documents: Sequence[Document[TokenIds]], response: str
    ) -> Predictions:
        """Score what is left of each span. The spans that are found keep their former places."""
        shortened = self._trusting().read(shortened_inputs(documents))
        outputs, decisions = np.empty((len(documents), self.task.n_outputs)), []
        for row, logits in enumerate(self._token_logits(shortened)):
            whole, reader = documents[row], self.for_call()
            reader._document = shortened[row]
            reader.task = type(self.task)(predicted=reader._keep(shortened[row], logits))
            origins = origins_after(len(whole.parts[-1]), whole.deletion_cuts()[-1])
            outputs[row] = [reader._score_remains(span, origins) for span in self.task.labels]
            decisions.append(_in_original(reader.task.predicted, origins))
        self._count(len(documents))
        return Predictions(
            expit(outputs) if response == "probability" else outputs, object_array(decisions)
        )

    def _score_remains(self, span: Span, origins: Array) -> float:
        """Return the log-odds of what a deletion has left of a span, which may be nothing."""
        assert self._document is not None
        text = self._document.parts[-1]
        left = np.flatnonzero((span.start <= origins) & (origins < span.stop)).tolist()
        left = [place for place in left if not text[place].isspace()]
        if not left:
            return -np.inf
        remains = Span(text[left[0] : left[-1] + 1], left[0], left[-1] + 1, span.label)
        start, stop = _last_start(self._document) + np.array([remains.start, remains.stop])
        if not len(tokens_in(self._encoded.spans, start, stop)):
            return -np.inf
        self._aim_at([remains])
        return float(self._log_odds(torch.from_numpy(self._logits[None]).double()))

    # The targets

    def _tokens_of_span(self, span: Span) -> Array:
        """List a span's tokens, or say that the model did not read it."""
        assert self._document is not None
        start, stop = _last_start(self._document) + np.array([span.start, span.stop])
        tokens = tokens_in(self._encoded.spans, start, stop)
        is_unread = any(low < stop and start < high for low, high in self._document.unread)
        if is_unread or not len(tokens):
            cause = "the text is too long for it" if is_unread else "it has no tokens"
            raise ValueError(f"The model did not read {span}, since {cause}.")
        return tokens

    def words_of_output(self, column: int) -> list[int]:
        """List the words of a span."""
        assert self._document is not None
        words = self._document.token_to_word[self._tokens_of_span(self.task.labels[column])]
        return np.unique(words[words >= 0]).tolist()

    def _scores(self, batch: Batch, mode: LookupMode | None = None) -> Tensor:
        """Return the log-odds of each span."""
        logits = self._run(batch, mode).cpu().double()
        if self.task.labels == [None]:
            return logits[:, 0, :1]
        return self._log_odds(logits)

    def _log_odds(self, logits: Tensor) -> Tensor:
        values = self._log_probabilities(logits).clamp(max=_LARGEST_LOG_PROBABILITY)
        return values - torch.log(-torch.expm1(values))


def _last_start(document: Document[Any]) -> int:
    return segment_spans(document.parts)[-1][0]


def _in_original(prediction: Any, origins: Array) -> Any:
    def move(span: Span) -> Span:
        if not span.text:
            return span
        return replace(span, start=int(origins[span.start]), stop=int(origins[span.stop - 1]) + 1)

    return tuple(map(move, prediction)) if isinstance(prediction, tuple) else move(prediction)
