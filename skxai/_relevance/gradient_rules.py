"""The rules of AttnLRP and CP-LRP, each written as a modified gradient.

Relevance is value times gradient at every tensor, so weighted sums need no rule. A rule takes the
torch operation and its arguments, and returns the operation's result with the new gradient.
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


def scaled(x: Any, share: float) -> Any:
    """Let only a share of the relevance reach `x`. With none, it is a constant."""
    if not depends_on_words(x) or share == 1:
        return x
    return attach(x, [x], lambda gradient: [gradient * share]) if share else x.detach()


def with_secant(output: Tensor, x: Tensor, at_zero: Tensor | float = 0) -> Tensor:
    """Give an element-wise function of `x` the slope of its secant from zero, f(x) / x."""
    slope = divide(output.detach() - at_zero, x.detach())
    return attach(output, [x], lambda gradient: [(gradient * slope).to(x.dtype)])


def activation(op: Operation, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Pass relevance on. What f(0) adds counts as a bias, since f(x) / x would be unbounded."""
    require_constant(*args, *kwargs.values())
    at_zero = op(input.new_zeros([1] * input.dim()), *args, **kwargs)
    return with_secant(op(input.detach(), *args, **kwargs), input, at_zero)


def layer(op: Operation, input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Leave a layer to autograd, if it is linear in its input."""
    require_constant(*args, *kwargs.values())
    if kwargs.get("training"):
        raise NoRuleError("without running statistics")
    return op(input, *args, **kwargs)


def layer_norm(
    op: Operation,
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    *_: Any,
) -> Tensor:
    """Treat the standard deviation as a constant. The mean is linear in the input."""
    require_constant(weight, bias)
    x, dims = input.detach(), list(range(-len(normalized_shape), 0))
    deviation = (x.var(dims, correction=0, keepdim=True) + eps).sqrt()

    def rule(gradient: Tensor) -> list[Tensor]:
        weighted = gradient if weight is None else gradient * weight
        return [(weighted - weighted.mean(dims, keepdim=True)) / deviation]

    return attach(op(x, normalized_shape, weight, bias, eps), [input], rule)


def rms_norm(
    op: Operation,
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    """Treat the root mean square as a constant."""
    require_constant(weight)
    x, dims = input.detach(), list(range(-len(normalized_shape), 0))
    wide = x.to(torch.promote_types(x.dtype, torch.float32))  # the squares overflow float16
    floor = torch.finfo(wide.dtype).eps if eps is None else eps
    factor = (wide.square().mean(dims, keepdim=True) + floor).rsqrt().to(x.dtype)
    gain = 1 if weight is None else weight
    return attach(
        op(x, normalized_shape, weight, eps), [input], lambda gradient: [gradient * gain * factor]
    )


def normalize(
    op: Operation, input: Tensor, p: float = 2.0, dim: int = 1, eps: float = 1e-12, out: Any = None
) -> Tensor:
    """Treat a vector's norm as a constant."""
    return input / input.detach().norm(p, dim, keepdim=True).clamp_min(eps)


def attention_shares(query: Any, key: Any, value: Any, to_weights: float) -> tuple[float, ...]:
    """Return the shares of the query, the key, a bias on the scores, and the value.

    They equal the result of applying the rules to the two products and the softmax in turn. A
    factor that does not depend on the words, such as a learned query, takes nothing from the other.
    """
    has_weights = depends_on_words(query) or depends_on_words(key)
    of_weights = to_weights if depends_on_words(value) else float(to_weights > 0)
    of_factor = of_weights / 2 if depends_on_words(query) and depends_on_words(key) else of_weights
    return of_factor, of_factor, of_weights, 1 - of_weights if has_weights else 1


def fused_attention(
    to_weights: float,
    op: Operation,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    *args: Any,
    **kwargs: Any,
) -> Tensor:
    """Share the relevance of ``scaled_dot_product_attention`` among its inputs."""
    if depends_on_words(attn_mask) and not (depends_on_words(query) or depends_on_words(key)):
        raise NoRuleError("whose scores depend on the words only through the mask")
    shares = attention_shares(query, key, value, to_weights)
    query, key, attn_mask, value = map(scaled, (query, key, attn_mask, value), shares)
    return op(query, key, value, attn_mask, *args, **kwargs)


def multi_head_attention(
    to_weights: float,
    op: Operation,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *args: Any,
    **kw: Any,
) -> tuple[Tensor, Tensor | None]:
    """Do the same for ``nn.MultiheadAttention``, whose projections are linear."""
    require_constant(*args, *kw.values())
    of_query, of_key, _, of_value = attention_shares(query, key, value, to_weights)
    inputs = map(scaled, (query, key, value), (of_query, of_key, of_value))
    output, weights = op(*inputs, *args, **kw)

    def refuse(_: Tensor) -> list[Tensor]:
        raise NoRuleError("the weights that MultiheadAttention returns, used as an input")

    return output, attach(weights, [weights], refuse) if depends_on_words(weights) else weights


def by_relevance(rule: Callable[..., Any], op: Operation, *args: Any) -> tuple[Tensor, ...]:
    """Apply a rule that propagates relevance, converting from and to modified gradients."""

    def entering(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(entering, value))
        if not depends_on_words(value):
            return value
        x = value.detach().clone()
        return attach(value, [value], lambda relevance: [divide(relevance, x)])

    def leaving(output: Tensor) -> Tensor:
        y = output.detach().clone()
        return attach(output, [output], lambda gradient: [gradient * y])

    return tuple(map(leaving, rule(Stabiliser(0.0, 0.0), op, *entering(args))))
