"""Giving each operation of a forward pass the rule that a rule set has for it."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor
from torch.autograd import _get_sequence_nr
from torch.autograd.function import BackwardCFunction

from skxai._relevance.core import NoRuleError, Redistribute, attach, depends_on_words, tensors_in
from skxai._relevance.lookups import LookupMode, Operation
from skxai._relevance.rule_set import Call, RuleSet


class RelevanceMode(LookupMode):
    """Records a forward pass so that its backward pass is layer-wise relevance propagation.

    An operation that has no rule in `rules` raises `NoRuleError` once relevance reaches it.
    """

    def __init__(self, ids: Tensor, zeroed: Tensor | None, rules: RuleSet) -> None:
        super().__init__(ids, zeroed, differentiate=True)
        self.rules = rules
        # Autograd numbers its nodes. These numbers belong to operations that bypassed this mode.
        self._unseen_nodes: set[int] = set()
        self._next_node = _get_sequence_nr()

    def __torch_function__(
        self, func: Operation, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        self._note_unseen_nodes()
        try:
            return super().__torch_function__(func, types, args, kwargs)
        finally:
            self._next_node = _get_sequence_nr()

    def __exit__(self, *error: Any) -> None:
        self._note_unseen_nodes()
        super().__exit__(*error)

    def _note_unseen_nodes(self) -> None:
        self._unseen_nodes.update(range(self._next_node, _get_sequence_nr()))

    def _run(self, name: str, func: Operation, args: Any, kwargs: Any) -> Any:
        inputs = list(filter(depends_on_words, tensors_in([args, list(kwargs.values())])))
        if not inputs:
            return func(*args, **kwargs)
        call = Call(name, args, kwargs, inputs)
        if name in self.rules.left_to_autograd:
            result = func(*args, **kwargs)
        elif _is_in_place(func, kwargs):
            result = args[0].copy_(self._apply_rule(call, _on_a_copy(func)))
        else:
            result = self._apply_rule(call, func)
        return self.rules.follow(call, result)

    def _apply_rule(self, call: Call, op: Operation) -> Any:
        try:
            return self.rules.apply(call, op)
        except NoRuleError as error:
            description = f"'{call.name}' {error}".strip()
            return _block(op(*call.args, **call.kwargs), call.inputs, description)

    def relevance(self, output: Tensor, weights: Tensor) -> Tensor:
        """Share a weighted sum of the outputs among the elements of the word vectors."""
        if self.rules.carries_gradients:
            return self.backward(output, weights) * self.word_vectors()
        return self.backward(output, weights * output.detach())

    def gradients(self, output: Tensor, leaves: list[Tensor], seed: Tensor) -> Sequence[Any]:
        """Send back whatever the rules carry."""
        _refuse_plain_gradients(output, self._unseen_nodes)
        return super().gradients(output, leaves, seed)

    def for_layer(self) -> "RelevanceMode":
        """Return a new mode with the same kind of rules, which must take no settings."""
        return RelevanceMode(self._in_order[:0], None, type(self.rules)())


def _is_in_place(func: Operation, kwargs: dict[str, Any]) -> bool:
    name = getattr(func, "__name__", "")
    if name.endswith("__"):
        return name in ("__iadd__", "__isub__", "__imul__", "__idiv__", "__itruediv__")
    return name.endswith("_") or bool(kwargs.get("inplace"))


def _on_a_copy(func: Operation) -> Operation:
    """Turn an in-place operation into one that leaves its first argument unchanged."""
    return lambda input, *args, **kwargs: func(input.clone(), *args, **kwargs)


def _block(result: Any, inputs: list[Tensor], description: str) -> Any:
    """Return `result` with a rule that refuses.

    The refusal waits for the backward pass, since the result may never reach the output.
    """

    def refuse(_: Tensor) -> list[Tensor]:
        raise NoRuleError(f"the operation {description}")

    if depends_on_words(result) and result.grad_fn is not None:
        return attach(result, inputs, refuse)
    if isinstance(result, tuple | list) and any(map(depends_on_words, tensors_in(result))):
        return type(result)([_block(item, inputs, description) for item in result])
    return result


def _refuse_plain_gradients(output: Tensor, unseen_nodes: set[int]) -> None:
    """Raise at a user's autograd.Function, or at an operation that the mode did not see."""
    seen, pending = set(), [output.grad_fn]
    while pending:
        node = pending.pop()
        if node is None or node in seen:
            continue
        seen.add(node)
        function = getattr(node, "_forward_cls", Redistribute)
        if isinstance(node, BackwardCFunction) and function is not Redistribute:
            raise NoRuleError(f"the custom autograd function {function.__name__}")
        if unseen_nodes and node._sequence_nr() in unseen_nodes:
            raise NoRuleError("code that hides its operations, such as a TorchScript function")
        pending += [parent for parent, _ in node.next_functions]
