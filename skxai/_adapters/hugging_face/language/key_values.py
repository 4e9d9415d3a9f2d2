"""Running a causal language model, from the start of a prompt or from cached keys and values."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.base import PassCost, shared_property
from skxai._adapters.documents import Document
from skxai._adapters.hugging_face.base import HuggingFaceAdapter
from skxai._adapters.hugging_face.kinds import without_peft
from skxai._adapters.torch import TokenIds, as_array
from skxai._utils import Array

# Each layer's keys and values, with shape (batch, heads, length, size).
KeyValues = list[tuple[Tensor, Tensor]]

# A batch may recompute this many tokens that are cached, since a new batch costs about as much.
_SPARE_TOKENS = 48


class CausalModel(HuggingFaceAdapter):
    """What prompted classifiers and generators share, if the answer follows the prompt."""

    def _logits(self, ids: Tensor, kept: int | Tensor, cache: Any = None, **options: Any) -> Tensor:
        """Return the logits at the last `kept` positions, or at the positions in `kept`."""
        options = {**options, "input_ids": ids, "use_cache": cache is not None}
        if cache is not None:  # the argument was renamed within transformers 5
            options["cache" if "cache" in self._arguments else "past_key_values"] = cache
        if "logits_to_keep" in self._arguments and not self.runs_alone:  # it skips most logits
            # Counted from the end, the positions do not depend on virtual tokens before the input.
            kept = kept if isinstance(kept, int) else kept - ids.shape[1]
            return self.transformer(**options, logits_to_keep=kept).logits
        logits = self.transformer(**options).logits[:, -ids.shape[1] :]  # less any virtual tokens
        return logits[:, slice(-kept, None) if isinstance(kept, int) else kept]

    @shared_property
    def _arguments(self) -> list[str]:
        return list(inspect.signature(without_peft(self.transformer).forward).parameters)

    @property
    def _pads_passes(self) -> bool:
        return False  # padding would separate an answer from its prompt

    def _verify(self, documents: Sequence[Document[TokenIds]]) -> None:
        """Refuse a model that attends to later tokens, and test whether its cache can be shared."""
        if self.runs_alone:
            return
        ids = torch.tensor([self.filler_ids], device=self.device)
        with self._evaluating():
            short = self._logits(ids[:, :2], 1)
            long = self._logits(ids, 2)
        if not self._agree(as_array(short[:, 0]), as_array(long[:, 0])):
            raise ValueError(
                "The model looks at later tokens, so it is not a causal language model. Use a "
                "checkpoint that generates text, or TransformersTextModel for a classifier."
            )
        _ = self._has_cache

    # The key-value cache

    @shared_property
    def _has_cache(self) -> bool:
        """Whether keys and values are all that the model keeps of earlier tokens."""
        if self.runs_alone:
            return False
        ids = torch.tensor([[*self.filler_ids, *self.filler_ids]], device=self.device)
        with self._evaluating():
            whole = self._logits(ids, 2)
            try:
                past = self._continue(ids, [])[1]
                resumed = self._continue(ids[:, 3:].expand(2, -1), first_tokens(past, 3), 2)[0]
            except Exception:  # a model with another kind of cache may fail in any way
                return False
        return bool(past) and self._agree(as_array(resumed[1]), as_array(whole[0]))

    def _continue(self, ids: Tensor, past: KeyValues, n_kept: int = 1) -> tuple[Tensor, KeyValues]:
        """Read `ids` after the cached tokens in `past`, which has one row or one for each."""
        from transformers import DynamicCache

        cache = DynamicCache()
        for layer, pair in enumerate(past):
            cache.update(*(state.expand(len(ids), -1, -1, -1) for state in pair), layer)
        logits = self._logits(ids, n_kept, cache)
        return logits, [(layer.keys, layer.values) for layer in cache.layers]

    def _fast_path(self, response: str) -> tuple[str, PassCost] | None:
        return ("prefix", PassCost.TRANSFORMER) if self._has_cache else None

    def _sharing_batches(self, lengths: list[int], starts: list[int]) -> Iterator[list[int]]:
        """Group prompts of one length that first differ from the whole one at similar places."""
        batch: list[int] = []
        n_repeated = 0
        for row in np.lexsort([starts, lengths]).tolist():
            if batch:
                n_repeated += starts[row] - starts[batch[0]]
                is_full = len(batch) == self.batch_rows
                is_large = (len(batch) + 1) * lengths[row] > self.batch_tokens
                is_unlike = lengths[row] != lengths[batch[0]] or n_repeated > _SPARE_TOKENS
                if is_full or is_large or is_unlike:
                    yield batch
                    batch, n_repeated = [], 0
            batch.append(row)
        yield batch


def n_shared(whole: Array, ids: Array) -> int:
    """Count the leading tokens that agree. The last token of `ids` always has to be read."""
    length = min(len(whole), len(ids) - 1)
    return int(np.argmin(np.append(whole[:length] == ids[:length], False)))


def first_tokens(past: KeyValues, length: int) -> KeyValues:
    """Keep the keys and values of the first `length` tokens."""
    kept = [(keys[:, :, :length], values[:, :, :length]) for keys, values in past]
    return kept if length else []
