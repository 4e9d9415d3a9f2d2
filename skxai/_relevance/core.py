"""Making autograd carry relevance in place of gradients.

Autograd already moves values correctly through reshapes, concatenations and maxima. Every other
operation is given a rule, which `attach` puts in place of its backward pass.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

Rule = Callable[..., Sequence[Tensor | None]]


class NoRuleError(Exception):
    """Relevance reached an operation that has no rule. The message names it."""


@dataclass(frozen=True)
class Stabiliser:
    """The two settings of the epsilon rule."""

    epsilon: float
    bias_factor: float

    def offset(self, z: Tensor) -> Tensor:
        """Return epsilon with the sign of `z`, which keeps a denominator away from zero."""
        return torch.full_like(z, -self.epsilon).masked_fill_(z >= 0, self.epsilon)


def divide(numerator: Tensor, denominator: Tensor) -> Tensor:
    """Divide, with nothing passed on where the denominator is zero."""
    return (numerator / denominator).nan_to_num_(nan=0.0, posinf=0.0, neginf=0.0)


def depends_on_words(value: object) -> bool:
    """Tell whether `value` is a tensor that depends on the word vectors."""
    return isinstance(value, Tensor) and value.requires_grad


def require_constant(*values: Any) -> None:
    """Refuse weights or settings that depend on the words."""
    if any(map(depends_on_words, values)):
        raise NoRuleError("with weights that depend on the words")


def tensors_in(value: Any) -> Iterator[Tensor]:
    """Yield the tensors in nested lists and tuples."""
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from tensors_in(item)


def attach(output: Tensor, inputs: Sequence[Tensor], rule: Rule) -> Tensor:
    """Return `output`, with `rule` mapping its relevance to that of each input."""
    return attach_all([output], inputs, rule)[0]


def attach_all(outputs: Sequence[Tensor], inputs: Sequence[Tensor], rule: Rule) -> list[Tensor]:
    """Like `attach`, for an operation with several outputs."""
    return list(Redistribute.apply(list(outputs), rule, *inputs))


class Redistribute(torch.autograd.Function):
    """The node of the autograd graph that holds a rule."""

    @staticmethod
    def forward(ctx: Any, outputs: list[Tensor], rule: Rule, *inputs: Tensor) -> Any:
        """Return the outputs, which the caller has already computed."""
        ctx.rule = rule
        return tuple(output.detach() for output in outputs)

    @staticmethod
    def backward(ctx: Any, *relevances: Tensor) -> Any:
        """Apply the rule."""
        return None, None, *ctx.rule(*relevances)
