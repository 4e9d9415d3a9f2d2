"""The convolutional net of Arras et al."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skxai._utils import Array, check_count, public
from skxai.models._base_module import SpanScorer, TextModule
from skxai.models._cnn_deletions import maxima_by_step
from skxai.models._cnn_spans import ConvolutionSpans
from skxai.models._encoder import MASK_ID


@public("skxai.models")
class CNNModule(TextModule):
    """Convolution over word vectors, ReLU, maximum over positions, linear layer.

    Parameters
    ----------
    n_ids, embedding_dim, n_outputs : int
        Rows and columns of the embedding table, and outputs. The net sets them when it is fitted.
    window, n_filters : int
        As in :func:`make_cnn`.
    dropout, word_dropout : float
        The shares of pooled features and of words that are hidden in training.

    Examples
    --------
    >>> import torch
    >>> from skxai.models import CNNModule
    >>> module = CNNModule(n_ids=10, embedding_dim=4, n_outputs=2)
    >>> module(torch.tensor([[3, 1, 4], [5, 0, 0]]), lengths=torch.tensor([3, 1])).shape
    torch.Size([2, 2])
    """

    def __init__(
        self,
        n_ids: int,
        embedding_dim: int,
        n_outputs: int,
        window: int = 2,
        n_filters: int = 800,
        dropout: float = 0.5,
        word_dropout: float = 0.2,
    ) -> None:
        check_count("window", window)
        check_count("n_filters", n_filters)
        super().__init__(n_ids, embedding_dim, n_filters, n_outputs, dropout, word_dropout)
        self.window = int(window)
        self.convolution = nn.Conv1d(embedding_dim, n_filters, self.window)

    @property
    def _min_length(self) -> int:
        """A document must fill one window."""
        return self.window

    @property
    def _bias(self) -> Tensor:
        """Each filter's response to a window of masked words."""
        return cast(Tensor, self.convolution.bias)

    def _features(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Return each filter's strongest response, with shape (batch, n_filters)."""
        positions = torch.arange(ids.shape[1] - self.window + 1, device=ids.device)
        padding = positions > (lengths - self.window)[:, None]
        # ReLU commutes with the maximum. Taken last, it is cheaper and creates no ties.
        if self.training:
            return self._maximum_for_training(ids, padding).relu()
        responses = self.convolution(self.embedding(ids).transpose(1, 2))
        if padding.any():
            responses = responses.masked_fill(padding[:, None], -torch.inf)
        return responses.amax(dim=2).relu()

    @property
    def _fast_path(self) -> str:
        """Every window size has the fast path."""
        return "convolution"

    def _span_scorer(
        self, documents: Sequence[Tensor], cache: "ProjectionCache | None" = None
    ) -> SpanScorer:
        """Take each filter's maximum from running maxima on both sides of the span."""
        words = torch.cat(list(documents)).unique()
        return ConvolutionSpans(
            *(cache or ProjectionCache(self)).cover(words), self._bias, self.output
        )

    def _deletion_logits(
        self, documents: Sequence[Array], orders: Sequence[Array], n_deletions: int
    ) -> Tensor:
        """Return (n_documents, n_deletions + 1, n_outputs), as words are masked in turn."""
        words = np.unique(np.concatenate([[MASK_ID], *documents]))
        taps = self._taps(torch.as_tensor(words, device=self._bias.device))
        maxima = (
            maxima_by_step(taps, np.searchsorted(words, ids), order, n_deletions)
            for ids, order in zip(documents, orders, strict=True)
        )
        return torch.stack([self.output(best.add_(self._bias).relu_()) for best in maxima])

    def _copy_logits(
        self, documents: Sequence[Array], cache: "ProjectionCache | None" = None
    ) -> Tensor:
        """Return (n_documents, n_outputs), sooner than `forward` if they share most words."""
        ids = torch.as_tensor(np.concatenate(documents), device=self._bias.device)
        words, taps = (cache or ProjectionCache(self)).cover(ids.unique())
        inverse = torch.searchsorted(words, ids)
        taps, places = taps.flatten(0, 1), torch.arange(self.window, device=ids.device)
        maxima = taps.new_empty(len(documents), taps.shape[1])
        for best, its in zip(maxima, inverse.split(list(map(len, documents))), strict=True):
            rows = its.unfold(0, self.window, 1) * self.window + places
            torch.amax(F.embedding_bag(rows, taps, mode="sum"), dim=0, out=best)
        return self.output(maxima.add_(self._bias).relu_())

    def _taps(self, ids: Tensor) -> Tensor:
        """Return what each word adds to each filter from each place in the window.

        The shape is (n_words, window, n_filters).
        """
        weight = self.convolution.weight.permute(2, 0, 1).flatten(0, 1)
        return F.linear(self.embedding(ids), weight).unflatten(1, (self.window, -1))

    def _maximum_for_training(self, ids: Tensor, padding: Tensor) -> Tensor:
        """Project each distinct word once, and let gradients flow through the winners alone."""
        words, inverse = ids.unique(return_inverse=True)
        taps = self._taps(words).flatten(0, 1)
        # For each window, the rows of `_taps` whose sum is its response.
        rows = inverse.unfold(1, self.window, 1) * self.window
        rows = rows + torch.arange(self.window, device=ids.device)
        # Padding repeats the first window, which cannot change a maximum.
        rows = torch.where(padding[..., None], rows[:, :1], rows)
        with torch.no_grad():
            # A few documents at a time stay in the processor's cache.
            step = max(1, 1024 // rows.shape[1])
            winners = torch.cat([_best_windows(taps.detach(), part) for part in rows.split(step)])
        chosen = rows.transpose(1, 2).gather(2, winners[:, None].expand(-1, self.window, -1))
        responses = taps.gather(0, chosen.flatten(0, 1)).view_as(chosen).sum(dim=1)
        return responses + self._bias


class ProjectionCache:
    """The taps of the words last asked for, which a search asks for again at each step."""

    def __init__(self, module: CNNModule) -> None:
        self.module = module
        self.last: tuple[Tensor, Tensor] | None = None

    def cover(self, words: Tensor) -> tuple[Tensor, Tensor]:
        """Return sorted ids that include `words`, and their taps."""
        if self.last is None or not torch.isin(words, self.last[0]).all():
            words = torch.cat([words, words.new_full((1,), MASK_ID)]).unique()
            found = words, self.module._taps(words)
            # A few words that a cut pulls in must not displace those of the whole batch.
            if self.last is not None and 2 * len(words) < len(self.last[0]):
                return found
            self.last = found
        return self.last


def _best_windows(taps: Tensor, rows: Tensor) -> Tensor:
    """Return the position of each filter's maximum, with shape (batch, n_filters)."""
    batch, n_windows, _ = rows.shape
    responses = F.embedding_bag(rows.flatten(0, 1), taps, mode="sum")
    # Pooling over a channels-last image is vectorised, which argmax is not.
    image = responses.view(batch, 1, n_windows, -1).permute(0, 3, 1, 2)
    return F.max_pool2d(image, (1, n_windows), return_indices=True)[1].flatten(1)
