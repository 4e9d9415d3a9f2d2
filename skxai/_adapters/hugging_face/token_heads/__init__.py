"""Models with logits for each token: entity taggers and extractive readers."""

from skxai._adapters.hugging_face.token_heads.entities import EntityAdapter
from skxai._adapters.hugging_face.token_heads.extractive import ExtractiveAdapter

__all__ = ["EntityAdapter", "ExtractiveAdapter"]
