"""The convolutional network of Arras et al."""

from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor, nn
from torch.nn import functional as F

from skxai._saved import public
from skxai._utils import Array, check_count
from skxai.models._encoder import MASK_ID
from skxai.models._neural.base_module import SpanScorer, TextModule
from skxai.models._neural.cnn_deletions import maxima_by_step
from skxai.models._neural.cnn_spans import ConvolutionSpans

_BLOCK_WINDOWS = 512  # the responses of this many windows fit in the CPU cache


@public("skxai.models")
class CNNModule(TextModule):
    """Convolution over word vectors, ReLU, maximum over positions, linear layer.

    Parameters
    ----------
    n_ids, embedding_dim, n_outputs : int
        The shape of the embedding table, and the number of outputs. `fit` sets them.
    window : int, default=2
        Words that a filter sees at once.
    n_filters : int, default=800
        The number of filters.
    dropout, word_dropout : float
        The dropout rates of the pooled features and of whole words.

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
        is_padding = positions > (lengths - self.window)[:, None]
        # ReLU commutes with the maximum. Taken last, it is cheaper and creates no ties.
        if self.training:
            return self._maximum_for_training(ids, is_padding).relu()
        responses = self.convolution(self.embedding(ids).transpose(1, 2))
        if is_padding.any():
            responses = responses.masked_fill(is_padding[:, None], -torch.inf)
        return responses.amax(dim=2).relu()

    @property
    def _fast_path(self) -> str:
        """Every window size has the fast path."""
        return "convolution"

    def _new_cache(self) -> "ProjectionCache":
        """Return a cache for the fast paths, which is valid until the weights change."""
        return ProjectionCache(self)

    def _span_scorer(
        self, documents: Sequence[Tensor], cache: "ProjectionCache | None" = None
    ) -> SpanScorer:
        """Take each filter's maximum from running maxima on both sides of the span."""
        cache = cache or self._new_cache()
        distinct_ids, projections = cache.covering(torch.cat(list(documents)).unique())
        return ConvolutionSpans(distinct_ids, projections, self._bias, self.output)

    def _deletion_logits(
        self, documents: Sequence[Array], orders: Sequence[Array], n_deletions: int
    ) -> Tensor:
        """Return (n_documents, n_deletions + 1, n_outputs), as words are masked in turn."""
        distinct_ids = np.unique(np.concatenate([[MASK_ID], *documents]))
        device = self._bias.device
        projections = self._filter_projections(torch.as_tensor(distinct_ids, device=device))
        logits = []
        for ids, order in zip(documents, orders, strict=True):
            word_rows = np.searchsorted(distinct_ids, ids)
            maxima = maxima_by_step(projections, word_rows, order, n_deletions)
            logits.append(self.output(maxima.add_(self._bias).relu_()))
        return torch.stack(logits)

    def _batch_logits(
        self, documents: Sequence[Array], cache: "ProjectionCache | None" = None
    ) -> Tensor:
        """Return (n_documents, n_outputs), faster than `forward` if they share most words."""
        cache = cache or self._new_cache()
        ids = torch.as_tensor(np.concatenate(documents), device=self._bias.device)
        distinct_ids, projections = cache.covering(ids.unique())
        projections = projections.flatten(0, 1)
        rows_by_document = torch.searchsorted(distinct_ids, ids).split(list(map(len, documents)))
        slots = torch.arange(self.window, device=ids.device)
        maxima = projections.new_empty(len(documents), projections.shape[1])
        for document_maxima, word_rows in zip(maxima, rows_by_document, strict=True):
            window_rows = word_rows.unfold(0, self.window, 1) * self.window + slots
            responses = F.embedding_bag(window_rows, projections, mode="sum")
            torch.amax(responses, dim=0, out=document_maxima)
        return self.output(maxima.add_(self._bias).relu_())

    def _subset_logits(
        self, ids: Array, is_kept: Array, cache: "ProjectionCache | None" = None
    ) -> Tensor:
        """Return (n_masks, n_outputs) for one document, given `is_kept` (n_masks, n_ids)."""
        cache = cache or self._new_cache()
        device = self._bias.device
        distinct_ids, projections = cache.covering(torch.as_tensor(np.unique(ids), device=device))
        word_rows = np.searchsorted(distinct_ids.cpu().numpy(), ids)  # the mask's row is 0

        def maxima(kept: Array, windows: Array) -> Tensor:
            slots = np.arange(self.window)
            places = windows[:, None] + slots
            best = projections.new_full((len(kept), projections.shape[2]), -torch.inf)
            n_at_once = max(_BLOCK_WINDOWS // max(len(windows), 1), 1)
            for start in range(0, len(kept) if len(windows) else 0, n_at_once):
                block = slice(start, start + n_at_once)
                rows = word_rows[places] * kept[block][:, places] * self.window + slots
                bags = torch.as_tensor(rows.reshape(-1, self.window), device=device)
                responses = F.embedding_bag(bags, projections.flatten(0, 1), mode="sum")
                torch.amax(responses.view(len(rows), len(windows), -1), dim=1, out=best[block])
            return best

        varies = sliding_window_view(~is_kept.all(axis=0), self.window).any(axis=1)
        features = maxima(is_kept, np.flatnonzero(varies))
        fixed = np.flatnonzero(~varies)
        for start in range(0, len(fixed), _BLOCK_WINDOWS):
            features.clamp_min_(maxima(is_kept[:1], fixed[start : start + _BLOCK_WINDOWS]))
        return self.output(features.add_(self._bias).relu_())

    def _filter_projections(self, ids: Tensor) -> Tensor:
        """Return what each word adds to each filter from each slot of the window.

        The shape is (n_words, window, n_filters). A window's response is the sum of its words'
        projections, plus the bias.
        """
        weight = self.convolution.weight.permute(2, 0, 1).flatten(0, 1)
        return F.linear(self.embedding(ids), weight).unflatten(1, (self.window, -1))

    def _maximum_for_training(self, ids: Tensor, is_padding: Tensor) -> Tensor:
        """Project each distinct word once, and backpropagate through the maxima only."""
        distinct_ids, word_rows = ids.unique(return_inverse=True)
        projections = self._filter_projections(distinct_ids).flatten(0, 1)
        # For each window, the rows of `projections` whose sum is its response.
        slots = torch.arange(self.window, device=ids.device)
        window_rows = word_rows.unfold(1, self.window, 1) * self.window + slots
        # Padding repeats the first window, which cannot change a maximum.
        window_rows = torch.where(is_padding[..., None], window_rows[:, :1], window_rows)
        with torch.no_grad():
            # The responses of a few documents at a time fit in the CPU cache.
            blocks = window_rows.split(max(1, 1024 // window_rows.shape[1]))
            winners = torch.cat([_best_windows(projections.detach(), block) for block in blocks])
        winners = winners[:, None].expand(-1, self.window, -1)
        winning_rows = window_rows.transpose(1, 2).gather(2, winners)
        terms = projections.gather(0, winning_rows.flatten(0, 1)).view_as(winning_rows)
        return terms.sum(dim=1) + self._bias


class ProjectionCache:
    """Keeps the filter projections of recent words, since a search needs them at every step."""

    def __init__(self, module: CNNModule) -> None:
        self.module = module
        self._cached: tuple[Tensor, Tensor] | None = None

    def covering(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """Return sorted ids that include `ids` and the mask, and their filter projections."""
        if self._cached is not None and torch.isin(ids, self._cached[0]).all():
            return self._cached
        ids = torch.cat([ids, ids.new_full((1,), MASK_ID)]).unique()
        projections = self.module._filter_projections(ids)
        # Cutting words out of a truncated text brings a few new ones in. Such a small request
        # does not replace the projections of the whole batch.
        if self._cached is None or 2 * len(ids) >= len(self._cached[0]):
            self._cached = ids, projections
        return ids, projections


def _best_windows(projections: Tensor, window_rows: Tensor) -> Tensor:
    """Return the position of each filter's maximum, with shape (batch, n_filters)."""
    batch, n_windows, _ = window_rows.shape
    responses = F.embedding_bag(window_rows.flatten(0, 1), projections, mode="sum")
    # Pooling over a channels-last image is vectorised, which argmax is not.
    image = responses.view(batch, 1, n_windows, -1).permute(0, 3, 1, 2)
    return F.max_pool2d(image, (1, n_windows), return_indices=True)[1].flatten(1)
