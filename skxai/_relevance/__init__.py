"""How gradients and relevance get from a torch module's output back to its words."""

from skxai._relevance.lookups import LookupMode
from skxai._relevance.mode import NoRuleError, RelevanceMode

__all__ = ["LookupMode", "NoRuleError", "RelevanceMode"]
