"""Watching one forward pass, to learn what a module does with its ids and with its logits."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from skxai._relevance.core import tensors_in
from skxai._relevance.lookups import LookupMode, Operation, operation_name

# Operations whose result may be a probability or its logarithm, with the kind of each.
_OUTPUT_ACTIVATIONS = {
    **dict.fromkeys(["softmax", "log_softmax", "softmin", "special_softmax"], "softmax"),
    **dict.fromkeys(["sigmoid", "expit", "special_expit", "log_sigmoid", "hardsigmoid"], "sigmoid"),
    "exp": "exp",
}
# Layers that mix features. Their output is not a probability, even if their input is.
_LAYERS = frozenset("linear bilinear addmm conv1d conv2d lstm gru layer_norm batch_norm".split())
# Operations that look their integer argument up in a table, or count its values.
_TABLE_READS = frozenset(
    """bincount embedding embedding_bag embedding_bag_byte embedding_byte gather getitem index_add
    index_select one_hot scatter scatter_add take take_along_dim""".split()
)
# Operations whose result holds positions or constants, and no longer the ids.
_VALUE_FREE = frozenset(
    """argmax argmin argsort argwhere count_nonzero empty_like full_like new new_empty new_full
    new_ones new_tensor new_zeros nonzero ones_like sign zeros_like""".split()
)
# Operations that take only a shape or a type from their second argument.
_SHAPE_ONLY = frozenset("expand_as reshape_as to type_as view_as".split())


class TraceMode(LookupMode):
    """Records lookups that bypass `nn.Embedding`, and which tensors are probabilities."""

    def __init__(self, ids: Tensor) -> None:
        super().__init__(ids, None)
        self.second_lookup: str | None = None  # the name of the first such lookup
        self.is_recurrent = False
        # Both tables hold their tensors, which keeps each id() from being reused.
        self._from_ids: dict[int, Tensor] = {id(ids): ids}
        self._from_words: dict[int, tuple[Tensor, frozenset[str]]] = {}

    def final_activations(self, output: Tensor) -> frozenset[str]:
        """Return the activations from which `output` is computed; none if logits also enter it."""
        return self._from_words.get(id(output), (output, frozenset()))[1]

    def __torch_function__(
        self, func: Operation, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        n_lookups = len(self.lookups)
        result = super().__torch_function__(func, types, args, kwargs)
        name = operation_name(func)
        self.is_recurrent |= name in ("lstm", "gru")
        inputs = list(tensors_in([args, list((kwargs or {}).values())]))
        inputs = inputs[:1] if name in _SHAPE_ONLY else inputs
        outputs = list(tensors_in(args[0] if name == "setitem" else result))
        if any(id(tensor) in self._from_ids for tensor in inputs):
            is_seen = len(self.lookups) > n_lookups
            self._follow_ids(name, inputs, outputs, is_seen)
        kinds = [self._from_words[id(t)][1] for t in inputs if id(t) in self._from_words]
        if kinds:
            self._follow_words(name, kinds, outputs)
        return result

    def _follow_ids(
        self, name: str, inputs: list[Tensor], outputs: list[Tensor], is_seen: bool
    ) -> None:
        # The ids index a table, unless they are themselves what is indexed.
        is_indexed = name in ("getitem", "gather", "index_select", "take", "take_along_dim")
        indices = inputs[1:] if is_indexed else inputs
        is_read = name in _TABLE_READS and any(id(tensor) in self._from_ids for tensor in indices)
        if is_read and not is_seen and self.second_lookup is None:
            self.second_lookup = "indexing" if name == "getitem" else name
        for tensor in [] if name in _VALUE_FREE else outputs:
            if tensor.is_floating_point():
                if is_read:
                    self._from_words[id(tensor)] = tensor, frozenset()
            elif tensor.dtype != torch.bool:  # a comparison makes a mask, as for padding
                self._from_ids[id(tensor)] = tensor

    def _follow_words(self, name: str, kinds: list[frozenset[str]], outputs: list[Tensor]) -> None:
        if name in _VALUE_FREE:
            return
        made_of = frozenset().union(*kinds) if all(kinds) and name not in _LAYERS else frozenset()
        if name in _OUTPUT_ACTIVATIONS and not (name == "exp" and made_of):
            made_of = frozenset([_OUTPUT_ACTIVATIONS[name]])
        for tensor in outputs:
            if tensor.is_floating_point():
                self._from_words[id(tensor)] = tensor, made_of
