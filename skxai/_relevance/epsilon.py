"""The rule set of Arras et al., for feed-forward, convolutional and recurrent networks."""

from collections.abc import Callable
from typing import Any

from skxai._relevance import recurrent, rules
from skxai._relevance.core import NoRuleError, Stabiliser
from skxai._relevance.lookups import Operation
from skxai._relevance.max_pooling import ConvolutionShortcut
from skxai._relevance.rule_set import ACTIVATIONS, POOLING, PRODUCTS, QUOTIENTS, SUMS, Call, RuleSet

_RULES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(ACTIVATIONS, rules.activation),
    **dict.fromkeys(SUMS - ACTIVATIONS, rules.addition),
    **dict.fromkeys(["bmm", "matmul", "mm"], rules.matmul),
    **dict.fromkeys(["conv1d", "conv2d"], rules.convolution),
    **dict.fromkeys(POOLING, rules.pooling),
    **dict.fromkeys(PRODUCTS, rules.product),
    **dict.fromkeys(QUOTIENTS, rules.quotient),
    "addmm": rules.addmm,
    "batch_norm": rules.batch_norm,
    "einsum": rules.einsum,
    "gru": recurrent.gru,
    "linear": rules.linear,
    "lstm": recurrent.lstm,
}


class EpsilonRules(RuleSet):
    """The epsilon rule for weighted sums. Activations pass relevance on unchanged."""

    def __init__(self, epsilon: float, bias_factor: float) -> None:
        self.stabiliser = Stabiliser(epsilon, bias_factor)
        self._shortcut = ConvolutionShortcut(self.stabiliser, ACTIVATIONS)

    def apply(self, call: Call, op: Operation) -> Any:
        """Look the rule up by the operation's name."""
        if call.name not in _RULES:
            raise NoRuleError
        return _RULES[call.name](self.stabiliser, op, *call.args, **call.kwargs)

    def follow(self, call: Call, result: Any) -> Any:
        """Give a convolution and the maximum over its positions one cheaper rule."""
        return self._shortcut.follow(call, result)
