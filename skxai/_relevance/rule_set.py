"""What `RelevanceMode` asks of a set of LRP rules."""

from abc import ABC, abstractmethod
from typing import Any, NamedTuple

from torch import Tensor

from skxai._relevance.lookups import MOVES, Operation

ACTIVATIONS = frozenset(
    """celu clamp clamp_min clip elu gelu hardsigmoid hardswish hardtanh leaky_relu log_sigmoid mish
    neg prelu relu relu6 selu sigmoid silu softplus softsign tanh threshold""".split()
)
SUMS = frozenset("add iadd isub neg radd rsub sub".split())
PRODUCTS = frozenset("imul mul multiply rmul".split())
QUOTIENTS = frozenset("div divide idiv itruediv true_divide truediv".split())
POOLING = frozenset(
    "adaptive_avg_pool1d adaptive_avg_pool2d avg_pool1d avg_pool2d mean sum".split()
)


class Call(NamedTuple):
    """One operation of a forward pass, with at least one argument that depends on the words."""

    name: str  # the same for a function, a method, an operator and their in-place forms
    args: Any
    kwargs: dict[str, Any]
    inputs: list[Tensor]  # the arguments that depend on the words

    @property
    def is_unary(self) -> bool:
        """Tell whether the first argument is the only one that depends on the words."""
        return len(self.inputs) == 1 and bool(self.args) and self.inputs[0] is self.args[0]


class RuleSet(ABC):
    """Decides how relevance crosses each operation of one forward pass.

    A rule set may remember what it has seen, so each pass needs a new one.
    """

    # Whether the backward pass carries modified gradients, and relevance is value times gradient.
    carries_gradients = False
    # For these operations autograd's own backward pass is the rule: values go back to where they
    # came from, and a maximum gives all to its largest input. Dropout does nothing in evaluation
    # mode.
    left_to_autograd = MOVES | frozenset(
        """adaptive_max_pool1d adaptive_max_pool2d alpha_dropout amax amin bfloat16 cat concat
        concatenate copy double dropout dropout1d dropout2d float half hstack masked_fill max
        max_pool1d max_pool1d_with_indices max_pool2d maximum min minimum pad_sequence
        recomputed_layer requires_grad setitem sort stack topk vstack where""".split()
    )

    @abstractmethod
    def apply(self, call: Call, op: Operation) -> Any:
        """Return the result of `call` with its rule attached, or raise `NoRuleError`.

        `op` is the torch operation, in a form that leaves its arguments unchanged.
        """

    def follow(self, call: Call, result: Any) -> Any:
        """See the result of every call, and return what the module gets instead.

        A rule set that gives several operations one rule recognises them here.
        """
        return result
