"""The results of explainers, and the words that are strong in many of them."""

from skxai._explanation.sequence import Explanations
from skxai._explanation.single import Deletion, Explanation, Phrase
from skxai._explanation.top_words import Term, top_terms

__all__ = ["Deletion", "Explanation", "Explanations", "Phrase", "Term", "top_terms"]
