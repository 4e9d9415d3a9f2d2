"""The tokens that a model reads, and where each stands in the document."""

from skxai._adapters.hugging_face.tokens.encoded import (
    Encoded,
    drop_end_of_text,
    spell_out,
    subword_document,
)
from skxai._adapters.hugging_face.tokens.lengths import CheckedLookups, max_length, n_positions
from skxai._adapters.hugging_face.tokens.locating import ModelInput, TokenLocator
from skxai._adapters.hugging_face.tokens.tokenizing import (
    Subwords,
    added_around,
    control_tokens,
    special_tokens,
    tokenize,
)

__all__ = [
    "CheckedLookups",
    "Encoded",
    "ModelInput",
    "Subwords",
    "TokenLocator",
    "added_around",
    "control_tokens",
    "drop_end_of_text",
    "max_length",
    "n_positions",
    "special_tokens",
    "spell_out",
    "subword_document",
    "tokenize",
]
