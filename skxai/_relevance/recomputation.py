"""A backward pass that stores only each layer's input, and computes the rest again.

`torch.utils.checkpoint` does not serve, since it cannot free the tensors that a rule holds.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import wrap_torch_function

from skxai._relevance.core import attach_all, depends_on_words
from skxai._relevance.lookups import LookupMode


@contextmanager
def recomputing(module: nn.Module, mode: LookupMode) -> Iterator[None]:
    """Within a block, let `mode` record each of a module's repeated layers as one operation."""
    stacks = [part for part in module.modules() if isinstance(part, nn.ModuleList)]
    with ExitStack() as stack:
        # The first is the outermost. Later ones may be the experts within a layer.
        for layer in dict.fromkeys(stacks[0] if stacks else ()):
            stack.callback(_restore, layer, vars(layer).get("forward"))
            layer.forward = _as_one_operation(layer.forward, mode)
        yield


def _restore(layer: nn.Module, forward: Any) -> None:
    del layer.forward
    if forward is not None:  # accelerate has put its own there
        layer.forward = forward


def _as_one_operation(forward: Callable[..., Any], mode: LookupMode) -> Callable[..., Any]:
    @wrap_torch_function(lambda *args, **kwargs: (*args, *kwargs.values()))
    def recomputed_layer(*args: Any, **kwargs: Any) -> Any:
        inputs = list(filter(depends_on_words, [*args, *kwargs.values()]))
        with torch.no_grad():
            result = forward(*args, **kwargs)

        def rule(gradient: Tensor) -> list[Tensor | None]:
            leaves = {id(tensor): tensor.detach().requires_grad_() for tensor in inputs}
            inner = mode.for_layer()
            with torch.enable_grad(), inner:
                # Each gets a copy, since the layer may change its input in place.
                copies = {key: leaf.clone() for key, leaf in leaves.items()}
                again = forward(
                    *(copies.get(id(value), value) for value in args),
                    **{name: copies.get(id(value), value) for name, value in kwargs.items()},
                )
            arrived = inner.gradients(_states(again), list(leaves.values()), gradient)
            by_input = dict(zip(leaves, arrived, strict=True))
            return [by_input.pop(id(tensor), None) for tensor in inputs]

        [states] = attach_all([_states(result)], inputs, rule)
        return states if isinstance(result, Tensor) else type(result)([states, *result[1:]])

    return recomputed_layer


def _states(result: Any) -> Tensor:
    """Return the hidden states, which some layers give as the first member of a tuple."""
    return result if isinstance(result, Tensor) else result[0]
