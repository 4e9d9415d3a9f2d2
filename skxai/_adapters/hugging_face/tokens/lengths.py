"""How many tokens a Hugging Face model can read."""

from collections.abc import Sequence
from typing import Any

from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from skxai._adapters.hugging_face.kinds import without_peft

NO_LIMIT = 10**6


def n_positions(module: Any) -> int:
    """Return the number of positions that the model's configuration leaves for its input."""
    if module is None:
        return NO_LIMIT
    model = without_peft(module)
    # RoBERTa and related models start counting positions after their padding id.
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding_id = getattr(table, "padding_idx", None)
    reserved = 0 if padding_id is None else padding_id + 1
    # Prompt tuning puts virtual tokens before the input.
    reserved += getattr(getattr(module, "active_peft_config", None), "num_virtual_tokens", 0)
    positions = getattr(model.config, "max_position_embeddings", None) or 0
    return min(positions - reserved, NO_LIMIT) if positions > reserved else NO_LIMIT


def max_length(module: Any, tokenizer: Any) -> int:
    """Return the most tokens that both the model and its tokenizer allow."""
    return min(n_positions(module), tokenizer.model_max_length or NO_LIMIT)


class CheckedLookups(TorchFunctionMode):
    """Raises on an index past an embedding table, which on a GPU would end all work on it."""

    def __torch_function__(
        self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if func is F.embedding and args[0].max() >= len(args[1]):
            raise IndexError("index out of range")
        return func(*args, **(kwargs or {}))
