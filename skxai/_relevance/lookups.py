"""Watching a forward pass for the place where word ids become vectors."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

Operation = Callable[..., Any]

# Operations that only move, copy or drop elements.
MOVES = frozenset(
    """T alias as_strided broadcast_to chunk clone contiguous cpu cuda expand expand_as flatten flip
    fliplr flipud gather getitem index_select int long mT moveaxis movedim narrow
    pack_padded_sequence pad pad_packed_sequence permute repeat repeat_interleave reshape reshape_as
    roll select split squeeze swapaxes swapdims t take_along_dim to transpose type type_as unbind
    unflatten unfold unsqueeze view view_as""".split()
)


class NoGradientError(Exception):
    """No gradient reached any word vector."""


class _Lookup(NamedTuple):
    table: int  # tells several embeddings of the same words apart
    places: Tensor  # for each vector, 1 + its flat position in the batch; 0 for added padding
    vectors: Tensor


class LookupMode(TorchFunctionMode):
    """Finds the word vectors of an unmodified module, and zeroes those marked in `zeroed`.

    It follows `ids` through transposes, sorting and the like, so embeddings of anything else,
    such as positions, are left alone. With `differentiate`, the word vectors become the leaves
    of the autograd graph.
    """

    def __init__(self, ids: Tensor, zeroed: Tensor | None, *, differentiate: bool = False) -> None:
        super().__init__()
        self.shape = ids.shape
        self.differentiate = differentiate
        self.lookups: list[_Lookup] = []
        self._zeroed = None if zeroed is None else F.pad(zeroed.flatten(), (1, 0))
        self._in_order = torch.arange(1, ids.numel() + 1, device=ids.device).view(ids.shape)
        # Holding each tensor keeps its id() from being reused.
        self._places = {id(ids): (ids, self._in_order)}
        # The input and the output of the latest softmax or sigmoid.
        self._last_activation: tuple[Tensor, Tensor] | None = None

    def __torch_function__(
        self, func: Operation, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        name = operation_name(func)
        first = args[0] if args else kwargs.get("input")
        if id(first) in self._places:
            if name == "embedding":
                return self._embed(func, args, kwargs)
            if name in MOVES:
                return self._follow(name, func, args, kwargs)
        if "dropout" in name and kwargs.get("training") and kwargs.get("p"):
            raise ValueError(
                f"The module calls {name} with training=True even in evaluation mode, so its "
                "output is random. Pass training=self.training to that call."
            )
        if self.differentiate:
            result = self._differentiate(name, func, args, kwargs)
        else:
            result = func(*args, **kwargs)
        if name in ("softmax", "log_softmax", "sigmoid") and result is not first:
            assert isinstance(first, Tensor)
            self._last_activation = first, result
        return result

    def _differentiate(self, name: str, func: Operation, args: Any, kwargs: Any) -> Any:
        """Run an operation so that no_grad() and detach() in the module hide no dependence."""
        if name == "numpy":
            return func(args[0].detach(), *args[1:], **kwargs)
        if name == "to" and isinstance(args[0], torch.nn.Parameter):
            # A hook that loads offloaded weights stores this result, so it must stay a parameter.
            with torch.no_grad():
                return func(*args, **kwargs)
        if name in ("detach", "data") and args[0].grad_fn is not None and len(args) == 1:
            return args[0]
        with torch.enable_grad():
            return self._run(name, func, constants(args), constants(kwargs))

    def _run(self, name: str, func: Operation, args: Any, kwargs: Any) -> Any:
        return func(*args, **kwargs)

    def _follow(self, name: str, func: Operation, args: Any, kwargs: Any) -> Any:
        result = func(*args, **kwargs)
        places = self._places[id(args[0])][1]
        if name == "pad":
            moved = F.pad(places, args[1], kwargs.get("mode", "constant"))
        elif name in ("int", "long", "to", "type", "type_as"):
            moved = places
        else:
            moved = func(places, *args[1:], **kwargs)
        pairs = zip(result, moved, strict=True) if isinstance(moved, tuple) else [(result, moved)]
        for tensor, tensor_places in pairs:
            self._places[id(tensor)] = tensor, tensor_places
        return result

    def _embed(self, func: Operation, args: Any, kwargs: Any) -> Tensor:
        ids, table = args[0], args[1].detach()
        places = self._places[id(ids)][1].to(ids.device)
        # With max_norm, torch rescales the user's table in place.
        source = table.clone() if kwargs.get("max_norm") is not None else table
        vectors = func(ids, source, *args[2:], **kwargs)
        if self._zeroed is not None:
            vectors[self._zeroed[places]] = 0
        vectors = self._replace_vectors(
            vectors, places, lambda ids: func(ids, source, *args[2:], **kwargs)
        )
        self.lookups.append(_Lookup(table.data_ptr(), places, vectors))
        with torch.set_grad_enabled(self.differentiate):
            # A copy, since the module may go on to change it in place.
            return vectors.requires_grad_(self.differentiate).clone()

    def _replace_vectors(self, vectors: Tensor, places: Tensor, look_up: Operation) -> Tensor:
        """Return the vectors that the module gets in place of those that it looked up."""
        return vectors

    def logits(self, output: Tensor) -> Tensor | None:
        """Return what went into a final softmax or sigmoid, if that alone made `output`."""
        if self._last_activation is None:
            return None
        before, after = self._last_activation
        is_same = after.data_ptr() == output.data_ptr() and after.numel() == output.numel()
        return before.reshape(output.shape) if is_same and not after._version else None

    def word_vectors(self) -> Tensor:
        """Return the vectors that were looked up, with shape (batch, length, n_dimensions)."""
        return self._arrange([lookup.vectors.detach() for lookup in self.lookups], add=False)

    def backward(self, output: Tensor, seed: Tensor) -> Tensor:
        """Backpropagate `seed` from `output` to the word vectors, and return it in their shape."""
        leaves = [lookup.vectors for lookup in self.lookups]
        arrived = self.gradients(output, leaves, seed)
        if all(value is None for value in arrived):
            raise NoGradientError
        values = [
            torch.zeros_like(leaf) if value is None else value
            for leaf, value in zip(leaves, arrived, strict=True)
        ]
        return self._arrange(values, add=True)

    def gradients(self, output: Tensor, leaves: list[Tensor], seed: Tensor) -> Sequence[Any]:
        """Backpropagate to any leaves. One that nothing reaches gets None."""
        return torch.autograd.grad(output, leaves, seed, retain_graph=True, allow_unused=True)

    def for_layer(self) -> "LookupMode":
        """Return a new mode that records one layer in the same way as this one."""
        return LookupMode(self._in_order[:0], None, differentiate=True)

    def _arrange(self, values: Sequence[Tensor], *, add: bool) -> Tensor:
        """Put values back in the order of the batch, with several tables side by side."""
        if len(values) == 1 and self.lookups[0].places is self._in_order:
            return values[0]
        tables: dict[int, Tensor] = {}
        for lookup, value in zip(self.lookups, values, strict=True):
            if lookup.table not in tables:
                tables[lookup.table] = value.new_zeros(self.shape.numel() + 1, value.shape[-1])
            rows = value.reshape(-1, value.shape[-1])
            tables[lookup.table].index_put_((lookup.places.flatten(),), rows, accumulate=add)
        return torch.cat(list(tables.values()), dim=1)[1:].view(*self.shape, -1)


def operation_name(func: Operation) -> str:
    """Give a function, a method, an operator and their in-place forms one name."""
    name = getattr(func, "__name__", repr(func))
    if name == "__get__":  # a property, such as .T
        name = getattr(getattr(func, "__self__", None), "__name__", name)
    return name.strip("_")


def constants(value: Any) -> Any:
    """Detach the parameters in `value`, so that only what depends on words requires a gradient."""
    if isinstance(value, torch.nn.Parameter):
        return value.detach()
    if type(value) in (list, tuple):
        return type(value)(map(constants, value))
    if type(value) is dict:
        return {key: constants(item) for key, item in value.items()}
    return value
