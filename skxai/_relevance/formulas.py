"""Recognising what a module writes out as a formula, such as GELU or a root-mean-square norm.

Such a formula must get one rule as a whole. Applying the rule for products to each of its
operations would give other numbers.
"""

from typing import Any, NamedTuple

from torch import Tensor
from torch.utils.weak import WeakIdKeyDictionary

from skxai._relevance.core import NoRuleError
from skxai._relevance.lookups import MOVES
from skxai._relevance.rule_set import ACTIVATIONS, PRODUCTS, QUOTIENTS, SUMS, Call

NONLINEAR = (ACTIVATIONS - SUMS) | {"abs", "erf", "pow", "square"}

_IDENTITIES = frozenset(
    "bfloat16 clone contiguous double dropout float half to type type_as".split()
)
_ELEMENTWISE = SUMS | PRODUCTS | QUOTIENTS | NONLINEAR | _IDENTITIES
_NORMS = frozenset("linalg_norm linalg_vector_norm norm sqrt std".split())
_INVERSIONS = frozenset("rdiv reciprocal rtruediv".split())
# After these, a norm is still a norm and a gate a gate, if the other arguments are constants.
_KIND_PRESERVING = (
    MOVES | _IDENTITIES | SUMS | PRODUCTS | {"clamp", "clamp_min", "clip", "max", "maximum"}
)


class _Origin(NamedTuple):
    tensor: Tensor
    version: int  # torch counts the changes that are made in place


class _Lineage(NamedTuple):
    version: int
    origins: tuple[_Origin, ...] = ()  # tensors of which it is an element-wise function, in order
    norm_power: int = 0  # 1 for a norm or a standard deviation, and -1 for its reciprocal
    gate_rank: int = 0  # 2 after a sigmoid, and 1 after another activation


class Formulas:
    """Remembers how each tensor of one forward pass was made."""

    def __init__(self) -> None:
        self._records = WeakIdKeyDictionary()

    def norm_power(self, tensor: Tensor) -> int:
        """Return 1 for what a normalisation divides by, -1 for its inverse, and otherwise 0."""
        return self._record(tensor).norm_power

    def gate_rank(self, tensor: Tensor) -> int:
        """Return how much a factor looks like the gate of a gated layer."""
        return self._record(tensor).gate_rank

    def common_origin(self, first: Tensor, second: Tensor) -> Tensor | None:
        """Return the latest tensor of which both are element-wise functions."""
        shared = _shared([self._origins(first), self._origins(second)])
        if not shared:
            return None
        if shared[-1].version != shared[-1].tensor._version:
            raise NoRuleError("in a formula whose input was changed in place")
        return shared[-1].tensor

    def follow(self, call: Call, result: Any) -> None:
        """Note how a result was made."""
        if not isinstance(result, Tensor) or not result.requires_grad:
            return
        is_in_place = result is call.inputs[0]
        if is_in_place and call.name in _IDENTITIES:
            return
        records = [self._record(tensor, tensor is result) for tensor in call.inputs]
        origins: tuple[_Origin, ...] = ()
        if call.name in _ELEMENTWISE and all(x.shape == result.shape for x in call.inputs):
            chains = [
                record.origins if tensor is result else self._origins(tensor)
                for tensor, record in zip(call.inputs, records, strict=True)
            ]
            origins = _shared(chains)
        record = _Lineage(
            result._version,
            origins,
            _norm_power(call, [record.norm_power for record in records]),
            _gate_rank(call, records[0].gate_rank, is_formula=bool(origins)),
        )
        self._records[result] = record

    def _record(self, tensor: Tensor, before_change: bool = False) -> _Lineage:
        record = self._records.get(tensor)
        if record is not None and (before_change or record.version == tensor._version):
            return record
        return _Lineage(tensor._version)

    def _origins(self, tensor: Tensor) -> tuple[_Origin, ...]:
        return (*self._record(tensor).origins, _Origin(tensor, tensor._version))


def exponent_of(call: Call) -> Any:
    """Return the exponent of a call of ``pow``."""
    return call.args[1] if len(call.args) > 1 else call.kwargs["exponent"]


def _shared(chains: list[tuple[_Origin, ...]]) -> tuple[_Origin, ...]:
    """Return the origins that are in all chains, each in its oldest version."""
    shared = []
    for origin in chains[0]:
        matches = [[other for other in chain if other.tensor is origin.tensor] for chain in chains]
        if all(matches):
            shared.append(min((found[0] for found in matches), key=lambda found: found.version))
    return tuple(shared)


def _norm_power(call: Call, powers: list[int]) -> int:
    name = call.name
    if name == "pow" and not isinstance(exponent_of(call), Tensor):
        name = {0.5: "sqrt", -0.5: "rsqrt", -1: "reciprocal"}.get(exponent_of(call), name)
    if name in _NORMS:
        return 1
    if name == "rsqrt":
        return -1
    if len(powers) > 1:
        return powers[0] if name in PRODUCTS and powers[0] == powers[1] else 0
    if name in _INVERSIONS or (name in QUOTIENTS and not call.is_unary):
        return -powers[0]
    return powers[0] if name in _KIND_PRESERVING or name in QUOTIENTS else 0


def _gate_rank(call: Call, rank: int, *, is_formula: bool) -> int:
    if len(call.inputs) > 1:
        return int(is_formula and call.name in PRODUCTS)
    if call.name in ("sigmoid", "hardsigmoid"):
        return 2
    if call.name in NONLINEAR:
        return max(rank, 1)
    return rank if call.name in _KIND_PRESERVING or call.name in QUOTIENTS else 0
