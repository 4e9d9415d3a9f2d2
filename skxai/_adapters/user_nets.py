"""The user's own torch module."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from skxai._adapters.documents import Document, Inputs
from skxai._adapters.nets import BLANK, NetAdapter, net_document
from skxai._relevance import LookupMode
from skxai._text import Tokenizer
from skxai._utils import Array

# No usual stack of convolutions needs a longer document than this.
_LONGEST_PROBE = 128


class UserNetAdapter(NetAdapter):
    """A module about which nothing is assumed, not even that it ignores padding."""

    def __init__(
        self,
        module: Any,
        vocabulary: Mapping[str, int],
        tokenizer: Callable[[str], Any] | None,
        classes: Array | None,
        mask_id: int | None,
        unknown_id: int | None,
        forward: Callable[..., Tensor] | None,
    ) -> None:
        module = getattr(module, "module_", module)  # a fitted skorch net
        if not isinstance(module, nn.Module):
            raise TypeError(
                "module must be a torch.nn.Module or a fitted skorch net, but is a "
                f"{type(module).__name__}."
            )
        if not isinstance(vocabulary, Mapping) or not isinstance(next(iter(vocabulary), 0), str):
            raise TypeError(
                "vocabulary must be a mapping from word to id, with at least one word. From a "
                "list, make one with {word: i for i, word in enumerate(words)}."
            )
        super().__init__(module, classes)
        self.words = vocabulary
        self.call = forward or (lambda module, ids, lengths: module(ids))
        self.is_default_tokenizer = tokenizer is None
        self.tokenizer = Tokenizer(tokenizer or "words", lowercase=False)
        self.mask_id = BLANK if mask_id is None else int(mask_id)
        self.unknown_id = BLANK if unknown_id is None else int(unknown_id)
        # An id from the middle is a plain word, which the module will not take for padding.
        ids = np.sort(np.fromiter(vocabulary.values(), np.int64))
        self.filler_id = int(ids[len(ids) // 2])

    def read(self, inputs: Inputs) -> list[Document]:
        """Find the words and their ids."""
        documents = []
        for text in inputs.texts:
            located = self.tokenizer.locate(text)
            if self.is_default_tokenizer:
                spelled = [t if t in self.words else t.lower() for t in located.tokens]
                located = located._replace(tokens=spelled)
            known = np.array([token in self.words for token in located.tokens], dtype=bool)
            ids = np.array([self.words.get(t, self.unknown_id) for t in located.tokens], np.int64)
            documents.append(net_document(text, located, ids, known))
        return documents

    def vocabulary(self) -> list[str]:
        """Return the words in the order of their ids."""
        return sorted(self.words, key=self.words.__getitem__)

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Call the module as the user said."""
        output = self.call(self.module, ids, lengths)
        if not isinstance(output, Tensor) or not output.is_floating_point():
            raise TypeError(
                f"The module must return a tensor of logits, but returned {output!r:.60}. Pick "
                "them out with forward=, as in forward=lambda module, ids, lengths: module(ids)[0]."
            )
        return output

    @cached_property
    def min_length(self) -> int:  # type: ignore[override]
        """The shortest input that the module accepts: a window may not fit in less."""
        errors: dict[int, Exception] = {}
        for length in range(1, _LONGEST_PROBE + 1):
            ids = torch.full((1, length), self.filler_id, device=self.device)
            try:
                with self.evaluating(), LookupMode(ids, None):
                    self.call(self.module, ids, torch.tensor([length]))
            except (RuntimeError, IndexError, TypeError) as error:
                errors[length] = error
            # A module that takes one length alone wants padding, and only its owner knows which.
            if length > 1 and not {length - 1, length} & errors.keys():
                return length - 1
        last = errors[max(errors)]
        raise ValueError(
            f"The module fails on a (batch, length) tensor of ids: {last}. If it needs other "
            "arguments or a fixed length, pass forward=lambda module, ids, lengths: ... to call it."
        ) from last
