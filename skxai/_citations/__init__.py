"""Finding the sentences of the sources that each claim of a generated answer came from."""

from skxai._citations.api import cite
from skxai._citations.prose import MEANING, as_text
from skxai._citations.results import Citation, CitedAnswer, Claim

__all__ = ["MEANING", "Citation", "CitedAnswer", "Claim", "as_text", "cite"]
