"""The LRP rules of feed-forward operations.

A rule takes the stabiliser, the torch operation and its arguments. It returns
the operation's result with the rule attached. Rules keep copies of what they need, since a
module may later change a tensor in place.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from skxai._relevance.core import (
    NoRuleError,
    Stabiliser,
    attach,
    depends_on_words,
    divide,
    require_constant,
)
from skxai._relevance.lookups import Operation

LinearMap = Callable[[Tensor], Tensor]


def activation(_: Stabiliser, op: Operation, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Pass relevance on unchanged."""
    require_constant(*args, *kwargs.values())
    return attach(op(input.detach(), *args, **kwargs), [input], unchanged)


def unchanged(relevance: Tensor) -> list[Tensor]:
    """Give the input all the relevance of the output."""
    return [relevance]


def linear(
    stabiliser: Stabiliser, op: Operation, input: Tensor, weight: Tensor, bias: Any = None
) -> Tensor:
    """Apply the epsilon rule to a dense layer."""
    require_constant(weight, bias)
    return _weighted_sum(
        stabiliser, input, lambda x: op(x, weight, bias), bias, lambda x: x.mean(-1, keepdim=True)
    )


def matmul(stabiliser: Stabiliser, op: Operation, input: Tensor, other: Tensor) -> Tensor:
    """Apply the epsilon rule to a product with a constant matrix."""
    return _contraction(stabiliser, op, [input, other])


def einsum(stabiliser: Stabiliser, op: Operation, equation: str, *operands: Any) -> Tensor:
    """Apply the epsilon rule to a product with constant tensors."""
    factors = operands[0] if isinstance(operands[0], list | tuple) else operands
    return _contraction(stabiliser, lambda *factors: op(equation, *factors), factors)


def addmm(
    stabiliser: Stabiliser, op: Operation, bias: Tensor, *factors: Tensor, **scales: Any
) -> Tensor:
    """Apply the epsilon rule to a product with a constant matrix, plus a bias."""
    require_constant(bias)
    if scales:
        raise NoRuleError("with alpha or beta")
    return _contraction(stabiliser, torch.mm, factors, bias)


def _contraction(
    stabiliser: Stabiliser, op: Operation, factors: Sequence[Tensor], bias: Tensor | None = None
) -> Tensor:
    """Apply the epsilon rule to a product in which one factor depends on the words."""
    input, *others = filter(depends_on_words, factors)
    if others:
        raise NoRuleError("of two tensors that both depend on the words, as in attention")

    def layer(x: Tensor) -> Tensor:
        z = op(*(x if factor is input else factor for factor in factors))
        return z if bias is None else z + bias

    def input_sums(x: Tensor) -> Tensor:
        return op(*(x if factor is input else torch.ones_like(factor) for factor in factors))

    return _weighted_sum(
        stabiliser, input, layer, bias, lambda x: input_sums(x) / input_sums(torch.ones_like(x))
    )


def convolution(
    stabiliser: Stabiliser,
    op: Operation,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Tensor:
    """Apply the epsilon rule to each window. Shares that land on padding are lost."""
    require_constant(weight, bias)
    geometry = stride, padding, dilation, groups
    averaging_kernel = torch.ones_like(weight[:groups]) / weight[0].numel()

    def window_means(x: Tensor) -> Tensor:
        result = op(x, averaging_kernel, None, *geometry)
        repeats = len(weight) // groups
        return result if groups == 1 else result.repeat_interleave(repeats, dim=1 - weight.dim())

    bias_by_filter = None if bias is None else bias.view(-1, *[1] * (weight.dim() - 2))
    return _weighted_sum(
        stabiliser, input, lambda x: op(x, weight, bias, *geometry), bias_by_filter, window_means
    )


def _weighted_sum(
    stabiliser: Stabiliser, input: Tensor, layer: LinearMap, bias: Any, input_means: LinearMap
) -> Tensor:
    """Share each unit's relevance by what its inputs add, and its bias equally among them.

    `input_means` gives the mean of each unit's inputs, so its transpose is that equal sharing.
    """
    x = input.detach().clone().requires_grad_()
    z = layer(x)

    def rule(relevance: Tensor) -> list[Tensor]:
        offset = stabiliser.offset(z)
        quotient = divide(relevance, z + offset)
        shares = x * _transpose(z, x, quotient)
        if stabiliser.bias_factor:
            with torch.enable_grad():
                means = input_means(x).expand_as(z)
            bias_and_offset = offset if bias is None else offset + bias
            shares += stabiliser.bias_factor * _transpose(means, x, quotient * bias_and_offset)
        return [shares]

    return attach(z.detach().clone(), [input], rule)


def pooling(
    stabiliser: Stabiliser, op: Operation, input: Tensor, *args: Any, **kwargs: Any
) -> Tensor:
    """Share the relevance of a sum or mean in proportion to its terms."""
    return _in_proportion(stabiliser, input, lambda x: op(x, *args, **kwargs))


def _in_proportion(stabiliser: Stabiliser, input: Tensor, total: LinearMap) -> Tensor:
    """Share the relevance of `total(input)` in proportion to its terms, and lose none of it.

    With `bias_factor=0` a sum near zero holds little relevance, and the plain proportion is
    stable. Otherwise it may hold a share of a bias, so the stabiliser is added. The stabiliser's
    share goes equally to the terms that are not zero, since padding must change nothing. If all
    terms are zero, it goes to all of them.
    """
    x = input.detach().clone().requires_grad_()
    z = total(x)

    def rule(relevance: Tensor) -> list[Tensor]:
        offset = stabiliser.bias_factor * stabiliser.offset(z)
        quotient = divide(relevance, z + offset)
        shares = x * _transpose(z, x, quotient)
        if stabiliser.bias_factor:
            is_nonzero = (x != 0).to(x.dtype)
            n_nonzero = total(is_nonzero)
            offset_share = quotient * offset
            shares += is_nonzero * _transpose(z, x, divide(offset_share, n_nonzero))
            n_terms = total(torch.ones_like(x))
            shares += _transpose(z, x, offset_share * (n_nonzero == 0) / n_terms)
        return [shares]

    return attach(z.detach().clone(), [input], rule)


def addition(
    stabiliser: Stabiliser, op: Operation, input: Any, other: Any, **kwargs: Any
) -> Tensor:
    """Share a sum or difference of two branches in proportion; a constant term is a bias."""
    if not depends_on_words(other):
        return _shifted(stabiliser, input, lambda x: op(x, other, **kwargs))
    if not depends_on_words(input):
        return _shifted(stabiliser, other, lambda x: op(input, x, **kwargs))
    zero = torch.zeros_like(input + other)
    first, second = op(zero + input, zero, **kwargs), op(zero, other, **kwargs)
    terms = [
        attach(term, [source], lambda relevance, shape=source.shape: [relevance.sum_to_size(shape)])
        for term, source in [(first, input), (second, other)]
    ]
    return _in_proportion(stabiliser, torch.stack(terms), lambda x: x.sum(dim=0))


def batch_norm(
    stabiliser: Stabiliser, op: Operation, input: Tensor, *args: Any, **kwargs: Any
) -> Tensor:
    """Treat a normalisation by running statistics as a weighted sum of one input."""
    if kwargs.get("training"):
        raise NoRuleError("without running statistics")
    return _shifted(stabiliser, input, lambda x: op(x, *args, **kwargs))


def _shifted(stabiliser: Stabiliser, input: Tensor, layer: LinearMap) -> Tensor:
    """Apply the epsilon rule to a layer that scales each element and adds a constant."""
    z, bias = layer(input.detach()), layer(torch.zeros_like(input))
    offset = stabiliser.offset(z)
    share = divide(z - bias + stabiliser.bias_factor * (bias + offset), z + offset)
    share = share.masked_fill(bias == 0, 1)  # adding a mask of zeros must change nothing
    return attach(z, [input], lambda relevance: [(relevance * share).sum_to_size(input.shape)])


def product(_: Stabiliser, op: Operation, input: Any, other: Any) -> Tensor:
    """Pass relevance through a constant factor, unless that is zero, as in a mask."""
    if depends_on_words(input) and depends_on_words(other):
        raise NoRuleError("of two tensors that both depend on the words, as in a gate or attention")
    source, factor = (input, other) if depends_on_words(input) else (other, input)
    is_nonzero = factor != 0
    with torch.no_grad():
        result = op(input, other)
    return attach(
        result, [source], lambda relevance: [(relevance * is_nonzero).sum_to_size(source.shape)]
    )


def quotient(
    stabiliser: Stabiliser, op: Operation, input: Any, other: Any, **kwargs: Any
) -> Tensor:
    """Pass relevance through a constant divisor, such as a length."""
    if depends_on_words(other) or kwargs.get("rounding_mode"):
        raise NoRuleError("by a tensor that depends on the words, or with rounding")
    return product(stabiliser, op, input, other)


def _transpose(z: Tensor, x: Tensor, values: Tensor) -> Tensor:
    """Apply the transpose of the linear map that took `x` to `z`."""
    return torch.autograd.grad(z, x, values, retain_graph=True)[0]
