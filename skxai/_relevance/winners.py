"""The rule of a convolution whose maximum is taken over positions, at the cost of its winners.

Relevance reaches only each filter's winning window, so the general rule mostly multiplies zeros.
Here the winners are found once, and each target costs one sparse product. Whatever is not
recognised takes the general rule, with the same result.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from skxai._relevance.core import Stabiliser, attach, divide


class Convolution(NamedTuple):
    """A call of ``conv1d``, by the names of its arguments."""

    input: Tensor
    weight: Tensor
    bias: Tensor | None = None
    stride: Any = 1
    padding: Any = 0
    dilation: Any = 1
    groups: int = 1

    @property
    def is_plain(self) -> bool:
        """Tell whether `Responses` serves this call."""
        return self.input.dim() == 3 and self.groups == 1 and not isinstance(self.padding, str)


class Responses:
    """A convolution's output `z`, and what activations and masks have made of it so far."""

    def __init__(
        self, layer: Convolution, z: Tensor, latest: Tensor, masks: tuple[Tensor, ...] = ()
    ) -> None:
        self.layer, self.z, self.latest, self.masks = layer, z, latest, masks
        self._versions = [(tensor, tensor._version) for tensor in (layer.input, z, latest, *masks)]

    def is_intact(self) -> bool:
        """Tell whether nothing has since been changed in place."""
        return all(tensor._version == version for tensor, version in self._versions)

    def then(self, latest: Tensor, *masks: Tensor) -> "Responses":
        """Follow one more element-wise operation."""
        return Responses(self.layer, self.z, latest, self.masks + masks)

    def _winners(self, maxima: Tensor, share_ties: bool) -> tuple[tuple[Tensor, ...], Tensor]:
        """Return (document, filter, window) of each winner, and its share of its maximum."""
        places = (self.latest.detach() == maxima.view(*self.z.shape[:2], 1)).nonzero(as_tuple=True)
        units = places[0] * self.z.shape[1] + places[1]
        if share_ties:
            shares = torch.bincount(units).to(maxima.dtype).reciprocal()[units]
        else:
            shares = (units.diff(prepend=units[:1] - 1) > 0).to(maxima.dtype)
        for mask in self.masks:  # a filled-in constant may win, but hands nothing on
            shares *= ~mask.expand_as(self.z)[places]
        return tuple(index[shares > 0] for index in places), shares[shares > 0]

    def attach_rule(self, stabiliser: Stabiliser, maxima: Tensor, *, share_ties: bool) -> Tensor:
        """Return `maxima`, one a document and filter, with a rule that leads to the input."""
        layer, maxima = self.layer, maxima.detach().clone(memory_format=torch.contiguous_format)
        (documents, filters, windows), scale = self._winners(maxima, share_ties)
        z = self.z.detach()[documents, filters, windows]
        offset = stabiliser.offset(z)
        scale = divide(scale, z + offset)
        rest = offset if layer.bias is None else offset + layer.bias[filters]
        rest = rest * stabiliser.bias_factor / layer.weight[0].numel()

        # One entry for each word of each winning window, sorted by word.
        x = layer.input.detach().transpose(1, 2).clone(memory_format=torch.contiguous_format)
        (batch, length, size), (n_filters, _, width) = x.shape, layer.weight.shape
        stride, padding, dilation = (int(torch.tensor(setting)) for setting in layer[3:6])
        positions = windows[:, None] * stride - padding + torch.arange(width).to(windows) * dilation
        winners, taps = ((positions >= 0) & (positions < length)).nonzero(as_tuple=True)
        words, order = (documents[winners] * length + positions[winners, taps]).sort(stable=True)
        winners, taps = winners[order], taps[order]
        firsts = torch.searchsorted(words, torch.arange(batch * length).to(words))
        units, rows = (documents * n_filters + filters)[winners], filters[winners] * width + taps
        scale, rest = scale[winners], rest[winners]
        weights = layer.weight.transpose(1, 2).reshape(-1, size)

        def rule(relevance: Tensor) -> list[Tensor]:
            quotients = relevance.take(units) * scale
            shares = F.embedding_bag(
                rows, weights, firsts, mode="sum", per_sample_weights=quotients
            )
            spread = quotients.new_zeros(batch * length).index_add_(0, words, quotients * rest)
            return [shares.view_as(x).mul_(x).add_(spread.view(batch, length, 1)).transpose(1, 2)]

        return attach(maxima, [layer.input], rule)


def pools_positions(name: str, result: Any, args: Any, kwargs: Any) -> bool:
    """Tell whether a call took one maximum for each document and filter."""
    if name in ("amax", "max"):
        dim = args[1] if len(args) > 1 else kwargs.get("dim")
        return isinstance(dim, int) and dim in (2, -1)
    is_pool = name in ("max_pool1d", "adaptive_max_pool1d") and len(args) <= 3
    return is_pool and result.shape[-1] == 1 and kwargs.get("dilation", 1) == 1
