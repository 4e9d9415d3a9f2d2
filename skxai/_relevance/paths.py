"""Running a module on a point of the straight path from the mask to its word vectors."""

import torch
from torch import Tensor
from torch.nn import functional as F

from skxai._relevance.lookups import LookupMode, Operation
from skxai._utils import Array


class PathMode(LookupMode):
    """Moves each document's words to its share of the way. Other tokens keep their vectors."""

    def __init__(
        self, ids: Tensor, blank: Tensor | None, is_word: Array, shares: Array, mask_id: int | None
    ) -> None:
        """Take `is_word` of the shape of `ids`. Without a `mask_id`, the path starts at zero."""
        super().__init__(ids, blank, differentiate=True)
        self._mask_id = mask_id
        self._is_word = F.pad(torch.from_numpy(is_word).flatten(), (1, 0)).to(ids.device)
        ways_back = torch.from_numpy(1 - shares).repeat_interleave(ids.shape[1])
        self._ways_back = F.pad(ways_back, (1, 0))
        self._whole_ways: list[Tensor] = []  # one for each lookup

    def _move(self, vectors: Tensor, places: Tensor, look_up: Operation) -> Tensor:
        start = 0 if self._mask_id is None else look_up(torch.full_like(places, self._mask_id))
        whole_way = (vectors - start) * self._is_word[places, None]
        self._whole_ways.append(whole_way)
        way_back = self._ways_back.to(vectors.dtype).to(vectors.device)[places, None]
        return vectors - way_back * whole_way

    def backward(self, output: Tensor, seed: Tensor) -> Tensor:
        """Return the gradient at this point, times the whole way."""
        return super().backward(output, seed) * self._arrange(self._whole_ways, add=False)
