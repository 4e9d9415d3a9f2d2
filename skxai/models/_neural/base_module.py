"""What the CNN and the LSTM share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from skxai._saved import Versioned
from skxai._utils import Array
from skxai.models._encoder import MASK_ID, VECTOR_SCALE

# Maps one document's ids and spans to logits: row 0 for the whole document, then one for each span.
SpanScorer = Callable[[Tensor, Tensor], Tensor]


class TextModule(Versioned, nn.Module):
    """Word vectors, one vector of features for the document, and a linear output layer."""

    _sums_words = False
    _scale = 1.0

    def __init__(
        self,
        n_ids: int,
        embedding_dim: int,
        n_features: int,
        n_outputs: int,
        dropout: float,
        word_dropout: float,
    ) -> None:
        super().__init__()
        vectors = torch.randn(n_ids, embedding_dim) * VECTOR_SCALE
        vectors[MASK_ID] = 0
        self.embedding = nn.Embedding.from_pretrained(vectors, freeze=False, padding_idx=MASK_ID)
        self.word_dropout = word_dropout
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(n_features, n_outputs)

    @property
    def _min_length(self) -> int:
        """Shorter documents are padded with the mask id."""
        return 1

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Map padded ids (batch, length) and true lengths (batch,) to (batch, n_outputs)."""
        if ids.shape[1] < self._min_length:
            ids = nn.functional.pad(ids, (0, self._min_length - ids.shape[1]), value=MASK_ID)
        if self.training and self.word_dropout:
            dropped = torch.rand(ids.shape, device=ids.device) < self.word_dropout
            ids = ids.masked_fill(dropped, MASK_ID)
        lengths = lengths.to(ids.device).clamp(min=self._min_length)
        features = self.dropout(self._features(ids, lengths))
        return self.output(features if self._scale == 1 else features * self._scale)

    @contextmanager
    def _being_trained(self, lengths: Array, targets: Array) -> Iterator[None]:
        """Rescale a network with sum pooling, so that it trains as well as with mean pooling."""
        if not self._sums_words:
            yield
            return
        # This keeps the features near 1. After training it is folded into the output layer.
        self._scale = 1 / max(float(lengths.mean()), 1)
        is_regression = targets.dtype.kind == "f" and targets.shape[1] == 1
        if is_regression and np.ptp(lengths):
            # A bias learns slowly, so it starts at the intercept of the targets against length.
            self.output.bias.data.fill_(np.polyfit(lengths, targets.ravel(), 1)[1])
        yield
        self.output.weight.data *= self._scale
        del self._scale

    def _features(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Return (batch, n_features), which padding must not change."""
        raise NotImplementedError

    @property
    def _fast_path(self) -> str | None:
        """The name of the algorithm behind `_span_scorer`, or None if there is none."""
        raise NotImplementedError

    def _span_scorer(self, documents: Sequence[Tensor]) -> SpanScorer:
        """Prepare the fast path for these documents, each of at least `_min_length` ids."""
        raise NotImplementedError


def pad_ids(documents: Sequence[Array]) -> dict[str, Tensor]:
    """Stack documents of any length into the arguments of `TextModule.forward`."""
    lengths = np.array([len(ids) for ids in documents])
    padded = np.full((len(documents), lengths.max()), MASK_ID, dtype=np.int64)
    padded[np.arange(padded.shape[1]) < lengths[:, None]] = np.concatenate(documents)
    return {"ids": torch.from_numpy(padded), "lengths": torch.from_numpy(lengths)}
