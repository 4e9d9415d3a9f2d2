"""How gradients and relevance get from a torch module's output back to its words."""

from skxai._relevance.core import NoRuleError
from skxai._relevance.epsilon import EpsilonRules
from skxai._relevance.lookups import LookupMode
from skxai._relevance.mode import RelevanceMode

__all__ = ["EpsilonRules", "LookupMode", "NoRuleError", "RelevanceMode"]
