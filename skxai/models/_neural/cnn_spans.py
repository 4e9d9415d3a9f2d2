"""The fast path of Exclusion-Inclusion for a convolution with a maximum over positions.

A masked word is a zero vector, so a window's response is the sum of its other words' filter
projections. With the span [i, j) masked, a filter's maximum is the largest of three values:

- the best window that ends before j, which depends on i alone;
- the best window that starts after i, which depends on j alone;
- the bare bias, if a window fits inside the span.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import Tensor, nn

from skxai.models._neural.cnn_grid import grid_logits, pays_off

# A long document is processed a few filters at a time, with this many responses in memory.
_BLOCK_RESPONSES = 10_000_000
# This many features fit in the CPU cache.
_BLOCK_FEATURES = 400_000


class ConvolutionSpans:
    """Scores masked spans, from the filter projections of a batch's distinct words."""

    def __init__(
        self, distinct_ids: Tensor, projections: Tensor, bias: Tensor, output: nn.Linear
    ) -> None:
        self.distinct_ids = distinct_ids  # sorted
        self.projections = projections  # (n_distinct, window, n_filters)
        self.bias, self.output = bias, output
        self._buffers: dict[str, Tensor] = {}

    def __call__(self, ids: Tensor, spans: Tensor) -> Tensor:
        """Return the logits of the whole document (row 0), and with each span masked."""
        word_rows = torch.searchsorted(self.distinct_ids, ids)
        filters_at_once = max(_BLOCK_RESPONSES // len(ids), 16)
        by_filter = self.projections, self.bias, self.output.weight
        blocks = [tensor.split(filters_at_once, dim=-1) for tensor in by_filter]
        # Rows are summed in the order in which they are yielded, and are sorted at the end.
        logits = self.output.bias.repeat(len(spans) + 1, 1)
        for projections, bias, weight in zip(*blocks, strict=True):
            row_order, n_done = [], 0
            for rows, added in self._logits_added(projections, word_rows, bias, weight, spans):
                logits[n_done : n_done + len(rows)] += added
                row_order.append(rows)
                n_done += len(rows)
        return torch.empty_like(logits).index_copy_(0, torch.cat(row_order), logits)

    def _buffer(self, name: str, *shape: int) -> Tensor:
        """Reuse one buffer for each name, since allocation costs more than the arithmetic."""
        size = math.prod(shape)
        if name not in self._buffers or len(self._buffers[name]) < size:
            self._buffers[name] = self.projections.new_empty(size)
        return self._buffers[name][:size].view(shape)

    def _logits_added(
        self, projections: Tensor, word_rows: Tensor, bias: Tensor, weight: Tensor, spans: Tensor
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield some rows of the result, and what these filters add to their logits."""
        _, window, n_filters = projections.shape
        n_words = len(word_rows)
        n_windows = n_words - window + 1
        # terms[slot][w] is what the word in that slot of window w adds to each filter.
        terms = self._buffer("terms", window, n_windows, n_filters).unbind()
        for slot, term in enumerate(terms):
            words_in_slot = word_rows[slot : slot + n_windows]
            torch.index_select(projections[:, slot], 0, words_in_slot, out=term)

        # before[i] is the best window that ends before word i, and after[j] the best from word j
        # on. Both start from zero, which applies the ReLU.
        side = math.isqrt(n_words) + 1
        before, after = self._buffer("maxima", 2, side * side, n_filters)
        responses = torch.add(terms[0], bias, out=before[window : n_words + 1])
        for term in terms[1:]:
            responses += term
        before[:window] = 0
        after[:n_windows] = responses
        after[n_windows:] = 0
        _running_maximum(before.view(side, side, -1))
        _running_maximum(after.view(side, side, -1), reverse=True)
        yield spans.new_zeros(1), _matmul(after[:1], weight)

        starts, stops = spans.T
        lengths = stops - starts
        spans_at_once = 1 + _BLOCK_FEATURES // n_filters

        def best_of_both_sides(is_chosen: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
            chosen = torch.nonzero(is_chosen)[:, 0]
            if not len(chosen):
                return
            columns = chosen + 1, starts[chosen], stops[chosen]
            blocks = [column.split(spans_at_once) for column in columns]
            for rows, block_starts, block_stops in zip(*blocks, strict=True):
                left, right = self._buffer("features", 2, len(rows), n_filters)
                torch.index_select(before, 0, block_starts, out=left)
                torch.index_select(after, 0, block_stops, out=right)
                yield rows, left.clamp_min_(right)

        # A window can hold words from both sides of a very short span. The windows that overlap
        # such a span are summed one by one.
        for length in range(1, window - 1):
            for rows, best in best_of_both_sides(lengths == length):
                start = starts[rows - 1]
                for shift in range(1 - window, length):
                    # Past either end of the document, this repeats the nearest real window.
                    windows = (start + shift).clamp(0, n_windows - 1)
                    response = bias.expand_as(best)
                    for slot, term in enumerate(terms):
                        position = windows + slot
                        is_kept = (position < start) | (position >= start + length)
                        response = response + term[windows] * is_kept[:, None]
                    best.clamp_min_(response)
                yield rows, _matmul(best, weight)

        # A window that overlaps a longer span keeps only its head or only its tail. Heads are
        # added to `before` and tails to `after`.
        for cut in range(1, window):
            head = terms[0].add_(terms[cut - 1] if cut > 1 else bias)
            before[cut : cut + n_windows].clamp_min_(head)
        for cut in reversed(range(1, window)):
            tail = terms[-1].add_(terms[cut] if cut < window - 1 else bias)
            after[cut : cut + n_windows].clamp_min_(tail)
        for rows, best in best_of_both_sides(lengths == window - 1):
            yield rows, _matmul(best, weight)

        # A window that lies inside the span responds with the bias alone.
        before.clamp_min_(bias)
        long = torch.nonzero(lengths >= window)[:, 0]
        if pays_off(starts[long], stops[long]):
            yield long + 1, grid_logits(before, after, starts[long], stops[long], weight)
            return
        for rows, best in best_of_both_sides(lengths >= window):
            yield rows, _matmul(best, weight)


def _matmul(features: Tensor, weight: Tensor) -> Tensor:
    """Return ``features @ weight.T``.

    On a CPU, a 1 x 1 convolution is faster than the matrix product. Its kernel is compiled for
    each shape, so it is used only for full blocks.
    """
    if not features.is_cpu or features.numel() < _BLOCK_FEATURES:
        return features @ weight.T
    image = features[None, None].permute(0, 3, 1, 2)
    return torch.conv2d(image, weight[:, :, None, None])[0, :, 0].T


def _running_maximum(square: Tensor, *, reverse: bool = False) -> None:
    """Take the running maximum of rows that are laid out as (n_blocks, block, n_filters), in place.

    torch.cummax is not vectorised. This takes about 2 sqrt(n) vectorised steps: first inside all
    blocks at once, then from block to block.
    """
    step = -1 if reverse else 1
    columns = square.unbind(1)[::step]
    for earlier, later in pairwise(columns):
        later.clamp_min_(earlier)
    block_maxima = columns[-1].unbind()[::step]
    blocks = square.unbind()[::step]
    for maximum_so_far, block in zip(block_maxima, blocks[1:], strict=False):
        block.clamp_min_(maximum_so_far)
