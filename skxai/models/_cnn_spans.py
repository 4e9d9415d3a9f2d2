"""The fast path of Exclusion-Inclusion for a convolution with a maximum over positions.

A masked word is a zero vector, so a window's response is the sum of its other words' taps. With
the span [i, j) masked, a filter's maximum is then the largest of: all that ends before j, which
depends on i alone; all that starts after i, which depends on j alone; and the bare bias, if a
window fits inside the span.
"""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

# This many features stay in the processor's cache.
_BLOCK_FEATURES = 400_000


def span_maxima(
    taps: Tensor, words: Tensor, bias: Tensor, spans: Tensor
) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield (rows, features after ReLU) for the whole document (row 0) and each masked span.

    `taps` has shape (n_distinct, window, n_filters), and `words` holds the row of each word of the
    document, which fills at least one window. Each block of features overwrites the last.
    """
    n_words, (_, window, n_filters) = len(words), taps.shape
    n_windows, block = n_words - window + 1, 1 + _BLOCK_FEATURES // n_filters
    parts = [
        taps[:, place].index_select(0, words[place : place + n_windows]) for place in range(window)
    ]

    # before[i]: the best window that ends before word i. after[j]: the best from word j on.
    # Starting both from zero applies the ReLU.
    before, after = taps.new_zeros(2, n_words + 1, n_filters)
    responses = torch.add(parts[0], bias, out=before[window:])
    for part in parts[1:]:
        responses += part
    after[:n_windows] = responses
    _running_maximum(before)
    _running_maximum(after, reverse=True)
    yield spans.new_zeros(1), before[-1:]

    starts, stops = spans.T
    lengths = stops - starts
    # A span that a window can reach across on both sides needs its windows summed one by one.
    for length in range(1, window - 1):
        for rows in torch.nonzero(lengths == length)[:, 0].split(block):
            best = torch.maximum(before[starts[rows]], after[stops[rows]])
            for shift in range(1 - window, length):
                # Past either end of the document, this repeats the nearest real window.
                first = (starts[rows] + shift).clamp(0, n_windows - 1)
                response = bias.expand_as(best)
                for place, part in enumerate(parts):
                    outside = (first + place < starts[rows]) | (first + place >= stops[rows])
                    response = response + part[first] * outside[:, None]
                best = torch.maximum(best, response)
            yield rows + 1, best

    # Join the windows that a longer span cuts: they keep only their head or only their tail.
    # Buffers are reused from here on, since fresh memory costs more than the arithmetic.
    for cut in range(1, window):
        head = parts[0].add_(parts[cut - 1] if cut > 1 else bias)
        before[cut : cut + n_windows].clamp_min_(head)
    for cut in reversed(range(1, window)):
        tail = parts[-1].add_(parts[cut] if cut < window - 1 else bias)
        after[cut : cut + n_windows].clamp_min_(tail)
    buffers = taps.new_empty(2, min(block, len(spans)), n_filters)

    def best_of_both_sides(chosen: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
        for rows in torch.nonzero(chosen)[:, 0].split(block):
            left, right = buffers[:, : len(rows)]
            torch.index_select(before, 0, starts[rows], out=left)
            yield rows + 1, left.clamp_min_(torch.index_select(after, 0, stops[rows], out=right))

    yield from best_of_both_sides(lengths == window - 1)
    before.clamp_min_(bias)
    yield from best_of_both_sides(lengths >= window)


def weigh(features: Tensor, weight: Tensor) -> Tensor:
    """Return ``features @ weight.T``.

    On a CPU, a 1 x 1 convolution runs a faster kernel. That is compiled for each shape, so it
    pays only on full blocks.
    """
    if not features.is_cpu or features.numel() < _BLOCK_FEATURES:
        return features @ weight.T
    image = features[None, None].permute(0, 3, 1, 2)
    return torch.conv2d(image, weight[:, :, None, None])[0, :, 0].T


def _running_maximum(values: Tensor, *, reverse: bool = False) -> None:
    """Take the running maximum of the rows in place.

    torch.cummax is not vectorised. This takes about 2 sqrt(n) steps that are: first inside all
    blocks at once, then from block to block.
    """
    n, size = len(values), math.isqrt(len(values))
    if reverse:
        for place in reversed(range(size - 1)):
            later = values[place + 1 :: size]
            values[place::size][: len(later)].clamp_min_(later)
        for start in reversed(range(size, n, size)):
            values[start - size : start].clamp_min_(values[start])
    else:
        for place in range(1, size):
            later = values[place::size]
            later.clamp_min_(values[place - 1 :: size][: len(later)])
        for start in range(size, n, size):
            values[start : start + size].clamp_min_(values[start - 1])
