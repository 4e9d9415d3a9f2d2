"""The logits of all spans of a CNN at once, from a table of differences.

With the span [i, j) masked, a filter's feature is max(before[i], after[j]). Both are running
maxima, so each changes in only about ten places. The second difference of the feature over (i, j)
is zero unless both change there. Those few corners, times the filters' output weights, go into a
table, and two cumulative sums restore the logits. The work is spans times classes, where a matrix
product takes spans times filters times classes.
"""

from itertools import pairwise

import torch
from torch import Tensor

# The table has a cell for each pair of a start and a stop, so it pays only if most are wanted.
_CELLS_PER_SPAN, _FEWEST_SPANS = 2.5, 3000


def pays_off(starts: Tensor, stops: Tensor) -> bool:
    """Tell whether these spans are many, and fill enough of their table."""
    if len(starts) < _FEWEST_SPANS or starts.is_mps:  # that device has no float64
        return False
    n_cells = int(starts.max() - starts.min() + 1) * int(stops.max() - stops.min() + 1)
    return n_cells <= _CELLS_PER_SPAN * len(starts)


def grid_logits(
    before: Tensor, after: Tensor, starts: Tensor, stops: Tensor, weight: Tensor
) -> Tensor:
    """Return ``maximum(before[starts], after[stops]) @ weight.T``."""
    # Rows run forwards over the starts and columns backwards over the stops, so the first cell
    # is the widest span. Sums of differences need float64.
    first, last = int(starts.min()), int(stops.max())
    left = before[first : int(starts.max()) + 1].double()
    right = after[int(stops.min()) : last + 1].flip(0).double()
    by_filter = weight.T.double()

    table = left.new_zeros(len(left), len(right), len(weight))
    rows, columns, filters, corners = _corners(left, right)
    table.flatten(0, 1).index_add_(
        0, rows * len(right) + columns, corners[:, None] * by_filter[filters]
    )
    first_row = torch.maximum(left[0], right) @ by_filter
    first_column = torch.maximum(left, right[0]) @ by_filter
    table[0] = first_row.diff(dim=0, prepend=torch.zeros_like(first_row[:1]))
    table[1:, 0] = first_column.diff(dim=0)
    for axis in (0, 1):  # torch.cumsum is not vectorised
        for earlier, later in pairwise(table.unbind(axis)):
            later += earlier
    cells = (starts - first) * len(right) + last - stops
    return table.flatten(0, 1).index_select(0, cells).to(weight.dtype)


def _corners(left: Tensor, right: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return the row, column, filter and value of each second difference that is not zero."""
    left_filters, left_rows = _steps(left)
    right_filters, right_rows = _steps(right)
    # Pair each step on the left with each step of the same filter on the right.
    n_right = torch.bincount(right_filters, minlength=left.shape[1])
    n_pairs = n_right[left_filters]
    on_left = torch.repeat_interleave(n_pairs)
    shifts = (n_right.cumsum(0) - n_right)[left_filters] - (n_pairs.cumsum(0) - n_pairs)
    on_right = torch.arange(len(on_left), device=left.device) + shifts[on_left]

    old_left, new_left = (left[left_rows - back, left_filters][on_left] for back in (1, 0))
    old_right, new_right = (right[right_rows - back, right_filters][on_right] for back in (1, 0))
    with_new = torch.maximum(new_left, new_right) - torch.maximum(new_left, old_right)
    with_old = torch.maximum(old_left, new_right) - torch.maximum(old_left, old_right)
    kept = torch.nonzero(with_new != with_old)[:, 0]
    on_left, on_right = on_left[kept], on_right[kept]
    corners = (with_new - with_old)[kept]
    return left_rows[on_left], right_rows[on_right], left_filters[on_left], corners


def _steps(values: Tensor) -> tuple[Tensor, Tensor]:
    """List the filter and the row of each value that differs from the one above, by filter."""
    filters, rows = torch.nonzero((values[1:] != values[:-1]).T).T
    return filters, rows + 1
