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


def span_maxima(taps: Tensor, bias: Tensor, spans: Tensor) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield (rows, features after ReLU) for the whole document (row 0) and each masked span.

    `taps` has shape (n_words, window, n_filters), with at least one window of words.
    """
    n_words, window, n_filters = taps.shape
    n_windows, block = n_words - window + 1, 1 + _BLOCK_FEATURES // n_filters
    parts = [taps[place : place + n_windows, place] for place in range(window)]
    responses = sum(parts, bias)

    # before[i]: the best window that ends before word i. after[j]: the best from word j on.
    # Starting both from zero applies the ReLU.
    before, after = taps.new_zeros(2, n_words + 1, n_filters)
    before[window:], after[:n_windows] = responses, responses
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
    for cut in range(1, window):
        cut_here = slice(cut, cut + n_windows)
        before[cut_here].clamp_min_(sum(parts[:cut], bias))
        after[cut_here].clamp_min_(sum(parts[cut:], bias))
    for rows in torch.nonzero(lengths == window - 1)[:, 0].split(block):
        yield rows + 1, _best_of(before, starts[rows], after, stops[rows])
    before.clamp_min_(bias)
    for rows in torch.nonzero(lengths >= window)[:, 0].split(block):
        yield rows + 1, _best_of(before, starts[rows], after, stops[rows])


def _best_of(before: Tensor, starts: Tensor, after: Tensor, stops: Tensor) -> Tensor:
    return before.index_select(0, starts).clamp_min_(after.index_select(0, stops))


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
