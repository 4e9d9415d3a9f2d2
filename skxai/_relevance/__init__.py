"""How gradients and relevance get from a torch module's output back to its words."""

from skxai._relevance.attention import ATTENTION_RULES
from skxai._relevance.core import NoRuleError
from skxai._relevance.epsilon import EpsilonRules
from skxai._relevance.interpolation import PathMode
from skxai._relevance.lookups import LookupMode, NoGradientError
from skxai._relevance.mode import RelevanceMode
from skxai._relevance.recomputation import recomputing
from skxai._relevance.tracing import TraceMode

__all__ = [
    "ATTENTION_RULES",
    "EpsilonRules",
    "LookupMode",
    "NoGradientError",
    "NoRuleError",
    "PathMode",
    "RelevanceMode",
    "TraceMode",
    "recomputing",
]
