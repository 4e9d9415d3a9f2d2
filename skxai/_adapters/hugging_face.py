"""Hugging Face sequence classifiers."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.base import Method, Relevance, refuse
from skxai._adapters.documents import Document, Inputs
from skxai._adapters.nets import BLANK, Batch, Encoded, NetAdapter
from skxai._text import Tokenizer, encodable, group_words


class TransformersAdapter(NetAdapter):
    """A model with its tokenizer, whose subwords are pooled into words."""

    batch_tokens = 2048

    def __init__(self, model: Any, tokenizer: Any) -> None:
        config = model.config
        if config.problem_type == "multi_label_classification":
            raise ValueError(
                "The model predicts several labels a document. Explain one of them by wrapping "
                "its column of the output in FunctionTextModel."
            )
        if not getattr(tokenizer, "is_fast", False):
            raise TypeError("The tokenizer must be a fast one, since only those give offsets.")
        labels = [config.id2label[index] for index in range(config.num_labels)]
        super().__init__(model, np.array(labels) if len(labels) > 1 else None)
        self.tokenizer = tokenizer
        self.mask_id = BLANK if tokenizer.mask_token_id is None else tokenizer.mask_token_id
        self.filler_id = tokenizer.vocab_size // 2
        if getattr(config, "pad_token_id", None) is None:
            self.batch_rows = 1  # decoders refuse a batch without it

        # RoBERTa and its kin count positions from after their padding id.
        table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
        reserved = 0 if getattr(table, "padding_idx", None) is None else table.padding_idx + 1  # type: ignore[union-attr]
        positions = getattr(config, "max_position_embeddings", None) or 0
        limits = [tokenizer.model_max_length, positions - reserved]
        self.max_length = min(limit for limit in [*limits, 10**6] if limit > 0)

    def read(self, inputs: Inputs) -> list[Document]:
        """Tokenize up to the model's limit, and group the subwords by their offsets."""
        encodings = self.tokenizer(
            list(map(encodable, inputs.texts)),
            truncation=True,
            max_length=self.max_length,
            return_offsets_mapping=True,
            split_special_tokens=True,  # "[SEP]" in a document is text
        ).encodings
        return [self._read(*pair) for pair in zip(inputs.texts, encodings, strict=True)]

    def _read(self, text: str, encoding: Any) -> Document:
        spans = np.array([_trim(text, *span) for span in encoding.offsets], int).reshape(-1, 2)
        # Subwords are joined by the plain word that they overlap; punctuation stands alone.
        _, groups = group_words(np.concatenate([spans, Tokenizer().locate(text).spans]))
        groups = groups[: len(spans)]
        owners = np.unique(np.append(groups, -1), return_inverse=True)[1][:-1] - 1
        n_words = owners.max(initial=-1) + 1
        starts, stops = np.full(n_words + 1, len(text)), np.zeros(n_words + 1, int)
        np.minimum.at(starts, owners, spans[:, 0])
        np.maximum.at(stops, owners, spans[:, 1])
        offsets = np.column_stack([starts, stops])[:-1]

        ids = np.array(encoding.ids, dtype=np.int64)
        known = np.bincount(owners + 1, ids != self.tokenizer.unk_token_id, n_words + 1)[1:] > 0
        words = [text[start:stop].lower() for start, stop in offsets.tolist()]
        truncated = bool(encoding.overflowing)
        return Document(text, offsets, words, ~known, truncated, Encoded(ids, owners))

    def forward(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Call the model. Batches hold one length, so it attends to every token."""
        return self.module(input_ids=ids, attention_mask=torch.ones_like(ids)).logits

    def word_vectors(self, batch: Batch) -> Tensor:
        """Read the vectors from the table."""
        model: Any = self.module
        return model.get_input_embeddings().weight.detach()[batch.ids]

    def require(self, method: Method) -> None:
        """Allow gradients, and refuse relevance."""
        if isinstance(method, Relevance):
            refuse(method, "there is no rule for attention", "EIExplainer or SensitivityExplainer")


def _trim(text: str, start: int, stop: int) -> tuple[int, int]:
    """Leave out the space that some tokenizers count as part of the next token."""
    piece = text[start:stop]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())
