"""The rule sets for networks with attention: AttnLRP (Achtibat et al.) and CP-LRP (Ali et al.)."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

from torch import Tensor

from skxai._relevance import gradient_rules as rules
from skxai._relevance import recurrent
from skxai._relevance.core import NoRuleError, depends_on_words, require_constant
from skxai._relevance.formulas import NONLINEAR, Formulas, exponent_of
from skxai._relevance.lookups import Operation
from skxai._relevance.rule_set import POOLING, PRODUCTS, QUOTIENTS, SUMS, Call, RuleSet

_CONTRACTIONS = frozenset("addmm baddbmm bmm einsum matmul mm rmatmul".split())

_RULES: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(NONLINEAR, rules.activation),
    **dict.fromkeys(["batch_norm", "conv1d", "conv2d", "linear", "prelu"], rules.layer),
    "gru": partial(rules.by_relevance, recurrent.gru),
    "layer_norm": rules.layer_norm,
    "lstm": partial(rules.by_relevance, recurrent.lstm),
    "normalize": rules.normalize,
    "rms_norm": rules.rms_norm,
}
_ATTENTION: dict[str, Callable[..., Any]] = {
    "multi_head_attention_forward": rules.multi_head_attention,
    "scaled_dot_product_attention": rules.fused_attention,
}


class AttnLRP(RuleSet):
    """Each factor of a product gets half of its relevance, and a softmax keeps its gradient."""

    carries_gradients = True
    left_to_autograd = RuleSet.left_to_autograd | SUMS | POOLING
    share_of_weights = 0.5  # in the product of the attention weights and the values

    def __init__(self) -> None:
        self.formulas = Formulas()

    def apply(self, call: Call, op: Operation) -> Any:
        """Look the rule up by the operation's name."""
        if call.name in PRODUCTS or call.name in _CONTRACTIONS:
            return self._product(call, op)
        if call.name in QUOTIENTS:
            return self._quotient(call, op)
        if call.name == "softmax":
            return self._softmax(call, op)
        if call.name in _ATTENTION:
            return _ATTENTION[call.name](self.share_of_weights, op, *call.args, **call.kwargs)
        if call.name == "pow" and not _is_growing(exponent_of(call)):
            raise NoRuleError("with an exponent below 1")
        if call.name not in _RULES:
            raise NoRuleError
        return _RULES[call.name](op, *call.args, **call.kwargs)

    def follow(self, call: Call, result: Any) -> Any:
        """Keep track of formulas."""
        self.formulas.follow(call, result)
        return result

    def _softmax(self, call: Call, op: Operation) -> Tensor:
        return op(*call.args, **call.kwargs)

    def _shares(self, first: Tensor, second: Tensor) -> tuple[float, float]:
        """Return the shares of two factors that both depend on the words."""
        return 0.5, 0.5

    def _product(self, call: Call, op: Operation) -> Tensor:
        n_terms = int(call.name in ("addmm", "baddbmm"))  # these add their first argument
        arguments = _flat(call.args)
        places = [
            i for i, value in enumerate(arguments) if i >= n_terms and depends_on_words(value)
        ]
        require_constant(*call.kwargs.values())
        if len(places) > 2:
            raise NoRuleError("of three tensors that all depend on the words")
        if len(places) < 2:
            return op(*call.args, **call.kwargs)
        first, second = (arguments[place] for place in places)
        is_elementwise = call.name in PRODUCTS
        is_inverse = [self.formulas.norm_power(factor) < 0 for factor in (first, second)]
        if is_elementwise and sum(is_inverse) == 1:  # a normalisation
            shares = float(is_inverse[1]), float(is_inverse[0])
        elif is_elementwise and (origin := self.formulas.common_origin(first, second)) is not None:
            return rules.with_secant(op(first.detach(), second.detach()), origin)
        else:
            shares = self._shares(first, second)
        for place, share in zip(places, shares, strict=True):
            arguments[place] = rules.scaled(arguments[place], share)
        return op(*arguments, **call.kwargs)

    def _quotient(self, call: Call, op: Operation) -> Tensor:
        require_constant(*call.kwargs.values())
        if call.kwargs.get("rounding_mode"):
            raise NoRuleError("with rounding")
        if call.is_unary:
            return op(*call.args, **call.kwargs)
        numerator, denominator = call.args
        if not depends_on_words(numerator):
            raise NoRuleError("by a tensor that depends on the words")
        if self.formulas.norm_power(denominator) > 0:  # a normalisation
            return op(numerator, denominator.detach())
        origin = self.formulas.common_origin(numerator, denominator)
        if origin is None:
            raise NoRuleError("by a tensor that depends on the words, and is not a norm")
        return rules.with_secant(op(numerator.detach(), denominator.detach()), origin)


class CPLRP(AttnLRP):
    """Attention weights and gates are constants, so all relevance goes to the values."""

    share_of_weights = 0.0

    def _softmax(self, call: Call, op: Operation) -> Tensor:
        return op(*call.args, **call.kwargs).detach()

    def _shares(self, first: Tensor, second: Tensor) -> tuple[float, float]:
        difference = self.formulas.gate_rank(first) - self.formulas.gate_rank(second)
        if not difference:
            raise NoRuleError("of two tensors of which neither is a gate (AttnLRP has one)")
        return (0.0, 1.0) if difference > 0 else (1.0, 0.0)


ATTENTION_RULES: dict[str, type[RuleSet]] = {"attnlrp": AttnLRP, "cp": CPLRP}


def _is_growing(exponent: Any) -> bool:
    return isinstance(exponent, Real) and float(exponent) >= 1


def _flat(args: Any) -> list[Any]:
    """Unpack a list of operands, which ``einsum`` also takes."""
    return [item for arg in args for item in (arg if isinstance(arg, list | tuple) else [arg])]
