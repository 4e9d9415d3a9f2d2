"""The fast path of a deletion curve for a convolution with a maximum over positions.

As words go one by one, a window changes only when it loses one of its own. Each of its few states
therefore holds for a range of steps, and a filter's feature at a step is the best state that
holds then. Any range is the union of two whose length is a power of two, so each state is written
to a table of such ranges twice, and the table is then halved down to single steps.
"""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn import functional as F

from skxai._utils import Array

_BLOCK_STATES = 2048


def maxima_by_step(taps: Tensor, words: Array, order: Array, n_deletions: int) -> Tensor:
    """Return each filter's maximum before its bias, with shape (n_deletions + 1, n_filters).

    `taps` is (n_distinct, window, n_filters), with the mask's zeros first; `words` holds each
    word's row in it; `order` lists at most `n_deletions` words, in the order in which they go.
    """
    (_, window, n_filters), n_steps = taps.shape, n_deletions + 1
    gone = np.full(len(words), n_steps)  # the first step without each word
    gone[order] = np.arange(len(order)) + 1
    gone = sliding_window_view(gone, window)
    edges = np.column_stack([np.zeros(len(gone), int), np.sort(gone), np.full(len(gone), n_steps)])
    windows, states = np.nonzero(np.diff(edges))
    starts, stops = edges[windows, states], edges[windows, states + 1]
    present = gone[windows] > starts[:, None]
    rows = sliding_window_view(words, window)[windows] * present * window + np.arange(window)

    levels = np.log2(stops - starts).astype(int)
    slots = levels[:, None] * n_steps + np.column_stack([starts, stops - 2**levels])
    table = taps.new_full((levels.max() + 1, n_steps, n_filters), -torch.inf)
    blocks = (torch.as_tensor(a, device=taps.device).split(_BLOCK_STATES) for a in (rows, slots))
    for its_rows, its_slots in zip(*blocks, strict=True):
        responses = F.embedding_bag(its_rows, taps.flatten(0, 1), mode="sum")
        for slot in its_slots.T.contiguous():
            index = slot[:, None].expand_as(responses)
            table.flatten(0, 1).scatter_reduce_(0, index, responses, "amax")
    for level in reversed(range(len(table) - 1)):
        table[level].clamp_min_(table[level + 1])
        table[level, 2**level :].clamp_min_(table[level + 1, : -(2**level)])
    return table[0]
