"""The fast path of Exclusion-Inclusion for a convolution with a maximum over positions.

A masked word is a zero vector, so a window's response is the sum of its other words' taps. With
the span [i, j) masked, a filter's maximum is then the largest of: all that ends before j, which
depends on i alone; all that starts after i, which depends on j alone; and the bare bias, if a
window fits inside the span.
"""

import math
from collections.abc import Iterator
from itertools import pairwise

import torch
from torch import Tensor, nn

# A long document is taken a few filters at a time, with this many responses in memory.
_BLOCK_RESPONSES = 4_000_000
# This many features stay in the processor's cache.
_BLOCK_FEATURES = 400_000


class ConvolutionSpans:
    """Scores masked spans, from the taps of a batch's distinct words."""

    def __init__(self, words: Tensor, taps: Tensor, bias: Tensor, output: nn.Linear) -> None:
        self.words = words  # sorted ids
        self.taps = taps  # (n_distinct, window, n_filters)
        self.bias, self.output = bias, output
        self._memory: dict[str, Tensor] = {}

    def __call__(self, ids: Tensor, spans: Tensor) -> Tensor:
        """Return the logits of a document whole (row 0), and with each span masked."""
        words = torch.searchsorted(self.words, ids)
        size = max(_BLOCK_RESPONSES // len(ids), 16)
        blocks = (part.split(size, -1) for part in (self.taps, self.bias, self.output.weight))
        total = self.output.bias.repeat(len(spans) + 1, 1)  # in the order in which the rows come
        for taps, bias, weight in zip(*blocks, strict=True):
            order, done = [], 0
            for rows, features in self._maxima(taps, words, bias, spans):
                total[done : done + len(rows)] += _weigh(features, weight)
                order.append(rows)
                done += len(rows)
        return torch.empty_like(total).index_copy_(0, torch.cat(order), total)

    def _buffer(self, name: str, *shape: int) -> Tensor:
        """Return the same memory each time, since fresh pages cost more than the arithmetic."""
        size = math.prod(shape)
        if name not in self._memory or len(self._memory[name]) < size:
            self._memory[name] = self.taps.new_empty(size)
        return self._memory[name][:size].view(shape)

    def _maxima(
        self, taps: Tensor, words: Tensor, bias: Tensor, spans: Tensor
    ) -> Iterator[tuple[Tensor, Tensor]]:
        """Yield (rows, features after ReLU). Each block of features overwrites the last."""
        n_words, (_, window, n_filters) = len(words), taps.shape
        n_windows, block = n_words - window + 1, 1 + _BLOCK_FEATURES // n_filters
        parts = self._buffer("parts", window, n_windows, n_filters).unbind()
        for place, part in enumerate(parts):
            torch.index_select(taps[:, place], 0, words[place : place + n_windows], out=part)

        # before[i]: the best window that ends before word i. after[j]: the best from word j on.
        # Starting both from zero applies the ReLU.
        side = math.isqrt(n_words) + 1
        before, after = self._buffer("maxima", 2, side * side, n_filters)
        responses = torch.add(parts[0], bias, out=before[window : n_words + 1])
        for part in parts[1:]:
            responses += part
        before[:window], after[:n_windows], after[n_windows:] = 0, responses, 0
        _running_maximum(before.view(side, side, -1))
        _running_maximum(after.view(side, side, -1), reverse=True)
        yield spans.new_zeros(1), after[:1]

        starts, stops = spans.T
        lengths = stops - starts

        def best_of_both_sides(chosen: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
            rows = torch.nonzero(chosen)[:, 0]
            columns = (column.split(block) for column in (rows + 1, starts[rows], stops[rows]))
            for its_rows, first, last in zip(*columns, strict=True) if len(rows) else []:
                left, right = self._buffer("features", 2, len(first), n_filters)
                torch.index_select(before, 0, first, out=left)
                yield its_rows, left.clamp_min_(torch.index_select(after, 0, last, out=right))

        # A span that a window can reach across on both sides needs its windows summed one by one.
        for length in range(1, window - 1):
            for rows, best in best_of_both_sides(lengths == length):
                start = starts[rows - 1]
                for shift in range(1 - window, length):
                    # Past either end of the document, this repeats the nearest real window.
                    first = (start + shift).clamp(0, n_windows - 1)
                    response = bias.expand_as(best)
                    for place, part in enumerate(parts):
                        outside = (first + place < start) | (first + place >= start + length)
                        response = response + part[first] * outside[:, None]
                    best.clamp_min_(response)
                yield rows, best

        # Join the windows that a longer span cuts: they keep only their head or only their tail.
        for cut in range(1, window):
            head = parts[0].add_(parts[cut - 1] if cut > 1 else bias)
            before[cut : cut + n_windows].clamp_min_(head)
        for cut in reversed(range(1, window)):
            tail = parts[-1].add_(parts[cut] if cut < window - 1 else bias)
            after[cut : cut + n_windows].clamp_min_(tail)
        yield from best_of_both_sides(lengths == window - 1)
        before.clamp_min_(bias)
        yield from best_of_both_sides(lengths >= window)


def _weigh(features: Tensor, weight: Tensor) -> Tensor:
    """Return ``features @ weight.T``.

    On a CPU, a 1 x 1 convolution runs a faster kernel. That is compiled for each shape, so it
    pays only on full blocks.
    """
    if not features.is_cpu or features.numel() < _BLOCK_FEATURES:
        return features @ weight.T
    image = features[None, None].permute(0, 3, 1, 2)
    return torch.conv2d(image, weight[:, :, None, None])[0, :, 0].T


def _running_maximum(square: Tensor, *, reverse: bool = False) -> None:
    """Take the running maximum of rows that are laid out as (n_blocks, block, n_filters), in place.

    torch.cummax is not vectorised. This takes about 2 sqrt(n) steps that are: first inside all
    blocks at once, then from block to block.
    """
    step = -1 if reverse else 1
    places = square.unbind(1)[::step]
    for earlier, later in pairwise(places):
        later.clamp_min_(earlier)
    ends, blocks = places[-1].unbind()[::step], square.unbind()[::step]
    for end, block in zip(ends, blocks[1:], strict=False):
        block.clamp_min_(end)
