"""Groups of neighbouring units, for a document that has more of them than a budget tells apart.

Groups are given by their bounds: the first unit of each and, last, the number of units.
"""

import heapq

import numpy as np

from skxai._utils import Array


def refine(bounds: Array, strengths: Array, n_groups: int, preferred: Array) -> Array:
    """Halve the strongest group until there are `n_groups`; its parts share its strength.

    A cut goes to one of the `preferred` places, such as a sentence's end, if the group has one.
    """
    # Without this floor, a group whose words cancel each other would never be opened.
    strengths = strengths + (0.1 * strengths.sum() or 1) * np.diff(bounds) / bounds[-1]
    groups = zip((-strengths).tolist(), bounds[:-1].tolist(), bounds[1:].tolist(), strict=True)
    heap, cuts = list(groups), bounds.tolist()
    heapq.heapify(heap)
    while heap and len(cuts) <= n_groups:
        priority, start, stop = heapq.heappop(heap)
        if stop - start == 1:
            continue
        cut = _cut(start, stop, preferred)
        cuts.append(cut)
        for low, high in [(start, cut), (cut, stop)]:
            heapq.heappush(heap, (priority * (high - low) / (stop - start), low, high))
    return np.sort(cuts)


def _cut(start: int, stop: int, preferred: Array) -> int:
    middle = (start + stop) // 2
    inside = preferred[slice(*np.searchsorted(preferred, [start + 1, stop]))]
    return int(inside[np.abs(inside - middle).argmin()]) if len(inside) else middle
