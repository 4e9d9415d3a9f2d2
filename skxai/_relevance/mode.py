"""Giving each operation of a forward pass its LRP rule."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import BackwardCFunction

from skxai._relevance import recurrent, rules, winners
from skxai._relevance.core import NoRuleError, Redistribute, Stabiliser, attach, from_words
from skxai._relevance.lookups import MOVES, LookupMode, Operation

_RULES: dict[str, Any] = {
    name: rule
    for rule, names in {
        rules.activation: """celu clamp clamp_min clip elu gelu hardsigmoid hardswish hardtanh
            leaky_relu log_sigmoid mish neg prelu relu relu6 selu sigmoid silu softplus softsign
            tanh threshold""",
        rules.addition: "add iadd isub radd rsub sub",
        rules.addmm: "addmm",
        rules.batch_norm: "batch_norm",
        rules.convolution: "conv1d conv2d",
        rules.einsum: "einsum",
        rules.linear: "linear",
        rules.matmul: "bmm matmul mm",
        rules.pooling: "adaptive_avg_pool1d adaptive_avg_pool2d avg_pool1d avg_pool2d mean sum",
        rules.product: "imul mul multiply rmul",
        rules.quotient: "div divide idiv itruediv true_divide truediv",
        recurrent.gru: "gru",
        recurrent.lstm: "lstm",
    }.items()
    for name in names.split()
}

# Here autograd's own backward pass is the rule: values go back to where they came from, and a
# maximum gives all to its winner. Dropout does nothing in evaluation mode.
_ROUTED = MOVES | frozenset(
    """adaptive_max_pool1d adaptive_max_pool2d alpha_dropout amax amin bfloat16 cat concat
    concatenate copy double dropout dropout1d dropout2d float half hstack masked_fill max max_pool1d
    max_pool1d_with_indices max_pool2d maximum min minimum pad_sequence requires_grad setitem sort
    stack topk vstack where""".split()
)


class RelevanceMode(LookupMode):
    """Records a forward pass so that its backward pass is layer-wise relevance propagation.

    An operation with no rule raises `NoRuleError` once relevance reaches it.
    """

    def __init__(
        self, ids: Tensor, blank: Tensor | None, epsilon: float, bias_factor: float
    ) -> None:
        super().__init__(ids, blank, differentiate=True)
        self.stabiliser = Stabiliser(epsilon, bias_factor)
        self.is_recurrent = False
        self._responses: dict[int, winners.Responses] = {}

    def _run(self, name: str, func: Operation, args: Any, kwargs: Any) -> Any:
        inputs = list(filter(from_words, _tensors([args, list(kwargs.values())])))
        if not inputs:
            return func(*args, **kwargs)
        result = (
            func(*args, **kwargs)
            if name in _ROUTED
            else self._apply_rule(name, func, args, kwargs, inputs)
        )
        is_unary = len(inputs) == 1 and bool(args) and inputs[0] is args[0]
        return self._watch_convolutions(name, args, kwargs, result) if is_unary else result

    def _watch_convolutions(self, name: str, args: Any, kwargs: Any, result: Any) -> Any:
        """Follow a convolution's responses, and give a maximum over them the rule of `winners`."""
        if name == "conv1d" and (layer := winners.Convolution(*args, **kwargs)).is_plain:
            self._responses[id(result)] = winners.Responses(layer, result, result)
        source = self._responses.get(id(args[0]))
        if source is None or not source.is_intact():
            return result
        if _RULES.get(name) is rules.activation or name in ("contiguous", "dropout"):
            self._responses[id(result)] = source.then(result)
        elif name == "masked_fill" and len(args) > 1 and result.shape == source.z.shape:
            self._responses[id(result)] = source.then(result, args[1])
        elif winners.pools_positions(name, result, args, kwargs):
            maxima, *indices = result if name == "max" else [result]
            # Ties go as in autograd: amax shares them, and the others take the first.
            maxima = source.attach_rule(self.stabiliser, maxima, share_ties=name == "amax")
            return type(result)([maxima, *indices]) if indices else maxima
        return result

    def _apply_rule(
        self, name: str, func: Operation, args: Any, kwargs: Any, inputs: list[Tensor]
    ) -> Any:
        self.is_recurrent |= name in ("lstm", "gru")
        in_place = _is_in_place(func, kwargs)
        op = (lambda x, *rest, **named: func(x.clone(), *rest, **named)) if in_place else func
        try:
            if name not in _RULES:
                raise NoRuleError
            result = _RULES[name](self.stabiliser, op, *args, **kwargs)
        except NoRuleError as error:
            result = _block(op(*args, **kwargs), inputs, f"'{name}' {error}".strip())
        return args[0].copy_(result) if in_place else result

    def backward(self, output: Tensor, seed: Tensor) -> Tensor:
        """Return the relevance of each element of the word vectors."""
        _refuse_custom_functions(output)
        return super().backward(output, seed)


def _is_in_place(func: Operation, kwargs: dict[str, Any]) -> bool:
    name = getattr(func, "__name__", "")
    if name.endswith("__"):
        return name in ("__iadd__", "__isub__", "__imul__", "__idiv__", "__itruediv__")
    return name.endswith("_") or bool(kwargs.get("inplace"))


def _block(result: Any, inputs: list[Tensor], description: str) -> Any:
    """Let the forward pass go on, since the result may never reach the output."""

    def refuse(_: Tensor) -> list[Tensor]:
        raise NoRuleError(f"the operation {description}")

    if from_words(result) and result.grad_fn is not None:
        return attach(result, inputs, refuse)
    if isinstance(result, tuple | list) and any(map(from_words, _tensors(result))):
        return type(result)([_block(item, inputs, description) for item in result])
    return result


def _refuse_custom_functions(output: Tensor) -> None:
    """Raise at an autograd.Function of the user's, whose backward pass is a plain gradient."""
    seen, pending = set(), [output.grad_fn]
    while pending:
        node = pending.pop()
        if node is None or node in seen:
            continue
        seen.add(node)
        function = getattr(node, "_forward_cls", Redistribute)
        if isinstance(node, BackwardCFunction) and function is not Redistribute:
            raise NoRuleError(f"the custom autograd function {function.__name__}")
        pending += [parent for parent, _ in node.next_functions]


def _tensors(value: Any) -> Iterator[Tensor]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _tensors(item)
