"""The fast path of a deletion curve for a convolution with a maximum over positions.

Each step masks one more word, and a window's response changes only if that word is in the window.
So a window has a few states, each of which holds for a range of steps. A filter's feature at a step
is the largest response among the states that hold then.

Any range is the union of two ranges whose length is a power of two. Each state is written to those
two cells of a table, and the table's ranges are then halved until they are single steps.
"""

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor
from torch.nn import functional as F

from skxai._utils import Array

_BLOCK_STATES = 2048


def maxima_by_step(projections: Tensor, word_rows: Array, order: Array, n_deletions: int) -> Tensor:
    """Return each filter's maximum before its bias, with shape (n_deletions + 1, n_filters).

    `projections` is (n_distinct, window, n_filters), with the mask's zeros in row 0. `word_rows`
    holds each word's row in it. `order` lists at most `n_deletions` words, as they are masked.
    """
    _, window, n_filters = projections.shape
    n_steps = n_deletions + 1
    masked_from = np.full(len(word_rows), n_steps)  # the first step without each word
    masked_from[order] = np.arange(len(order)) + 1
    masked_from = sliding_window_view(masked_from, window)

    # A window's states lie between the steps at which it changes.
    n_windows = len(masked_from)
    changes = np.column_stack(
        [np.zeros(n_windows, int), np.sort(masked_from), np.full(n_windows, n_steps)]
    )
    windows, states = np.nonzero(np.diff(changes))
    starts, stops = changes[windows, states], changes[windows, states + 1]
    is_present = masked_from[windows] > starts[:, None]
    state_words = sliding_window_view(word_rows, window)[windows] * is_present
    state_rows = state_words * window + np.arange(window)

    # table[level, step] is the best response that holds for 2**level steps from that step on.
    levels = np.log2(stops - starts).astype(int)
    state_cells = levels[:, None] * n_steps + np.column_stack([starts, stops - 2**levels])
    table = projections.new_full((levels.max() + 1, n_steps, n_filters), -torch.inf)
    row_blocks = torch.as_tensor(state_rows, device=table.device).split(_BLOCK_STATES)
    cell_blocks = torch.as_tensor(state_cells, device=table.device).split(_BLOCK_STATES)
    for rows, cell_pairs in zip(row_blocks, cell_blocks, strict=True):
        responses = F.embedding_bag(rows, projections.flatten(0, 1), mode="sum")
        for cells in cell_pairs.T.contiguous():
            index = cells[:, None].expand_as(responses)
            table.flatten(0, 1).scatter_reduce_(0, index, responses, "amax")

    for level in reversed(range(len(table) - 1)):
        table[level].clamp_min_(table[level + 1])
        table[level, 2**level :].clamp_min_(table[level + 1, : -(2**level)])
    return table[0]
