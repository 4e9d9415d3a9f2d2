"""What all adapters of Hugging Face models share."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import Tensor, nn

from skxai._adapters.base import PassCost
from skxai._adapters.documents import Document
from skxai._adapters.hugging_face.tokens import Encoded, subword_document
from skxai._adapters.torch import Batch, TokenIds, TorchAdapter
from skxai._text import Parts, join_segments, segment_spans
from skxai._utils import Array


class HuggingFaceAdapter(TorchAdapter):
    """A transformer with its tokenizer. A subclass writes `_encode` and `_forward`."""

    _full_pass_cost = PassCost.TRANSFORMER
    batch_tokens = 2048
    control_tokens: Sequence[str] = ()  # these count as ordinary text where a document holds them

    def __init__(self, model: Any, module: nn.Module, tokenizer: Any, transformer: Any) -> None:
        """Take the `module` that runs, and the `transformer` in it that holds the word vectors."""
        super().__init__(model, module)
        self.tokenizer, self.transformer = tokenizer, transformer
        self.filler_ids = [tokenizer.vocab_size // divisor for divisor in (2, 3, 4)]
        self.padding_id = tokenizer.pad_token_id or 0
        # Dynamic quantisation scales each activation by the range of its whole tensor. An output
        # then depends on the rest of its batch, and on any tokens that are cached or left out.
        self.runs_alone = any(".quantized.dynamic" in type(p).__module__ for p in module.modules())

    def _limit_batches(self, batch_size: int | None) -> None:
        self.batch_rows = 1 if self.runs_alone else batch_size or self.batch_rows

    @property
    def truncation_side(self) -> str:
        """The end of a long text that the model does not read."""
        return self.tokenizer.truncation_side

    def _encode(self, documents: Sequence[Parts]) -> list[Encoded]:
        """Tokenize each document, up to the model's limit."""
        raise NotImplementedError

    def _tokenize(self, documents: list[Parts]) -> list[Document[TokenIds]]:
        self._warn_of_control_tokens(documents)
        return [
            subword_document(parts, encoded, self.tokenizer.unk_token_id, self.truncation_side)
            for parts, encoded in zip(documents, self._encode(documents), strict=True)
        ]

    def _typed_control_tokens(self, parts: Parts) -> list[str]:
        return [token for token in self.control_tokens if any(token in part for part in parts)]

    def _warn_of_control_tokens(self, documents: Sequence[Parts]) -> None:
        separator = self.tokenizer.sep_token or self.tokenizer.eos_token
        for token in {token for parts in documents for token in self._typed_control_tokens(parts)}:
            meaning = "the model's control token."
            if token == separator and self.takes_segments:
                meaning = "the model's separator. Pass a pair as a tuple, as in [(query, passage)]."
            warnings.warn(
                f"A document holds {token!r}, which skxai reads as ordinary text and not as "
                + meaning,
                stacklevel=2,
            )

    def _embedding_table(self) -> Tensor | None:
        """Return the word vectors, unless they are offloaded, quantised or adapted."""
        layer = None if self.transformer is None else self.transformer.get_input_embeddings()
        is_plain = isinstance(layer, nn.Embedding) and not layer.weight.is_meta
        return layer.weight.detach() if is_plain else None  # type: ignore[union-attr]

    def _word_vectors(self, batch: Batch) -> Tensor:
        table = self._embedding_table()
        if table is not None:
            return table[batch.ids]
        if self.transformer is None:
            return super()._word_vectors(batch)
        with self._evaluating():
            return self.transformer.get_input_embeddings()(batch.ids)

    def embedding_size(self) -> int | None:
        """Return the length of a word's vector."""
        return self._word_vectors(self._trial_batch()).shape[2]


class InnerNetwork:
    """For an adapter that is no torch adapter itself, and leaves these questions to one."""

    _network: HuggingFaceAdapter

    def has_gradients(self) -> bool:
        """Ask the network."""
        return self._network.has_gradients()

    def relevance_rules(self) -> str | None:
        """Ask the network."""
        return self._network.relevance_rules()

    def is_recurrent(self) -> bool:
        """Say no: the network is a transformer."""
        return False

    def embedding_size(self) -> int | None:
        """Ask the network."""
        return self._network.embedding_size()

    def _fingerprint(self) -> list[Any]:
        return self._network._fingerprint()


def require_finite(values: Array) -> Array:
    """Return a model's outputs, unless they have overflowed."""
    if not np.isfinite(values).all():
        raise ValueError("The model returned NaN or infinity. Try it in float32.")
    return values


class TextEditingAdapter(HuggingFaceAdapter):
    """Excludes words by cutting them out of the text, so a user can reproduce any effect."""

    excludes_by_deleting = True

    def _truncated_segments(self, parts: Parts, spans: Array) -> list[int]:
        """List the segments of a truncated document that reach beyond its tokens."""
        read = spans[spans[:, 0] >= 0]
        first, last = read.min(initial=len(join_segments(parts))), read.max(initial=0)
        return [
            segment
            for segment, (start, stop) in enumerate(segment_spans(parts))
            if (stop > last if self.truncation_side == "right" else start < first)
        ]

    def _masked_tokens(
        self, documents: Sequence[Document[TokenIds]]
    ) -> list[tuple[TokenIds, Array]]:
        """Tokenize the edited texts, and trace their tokens back to the original words."""
        tokens = [(document.encoding, document.token_to_word) for document in documents]
        rows = [row for row, document in enumerate(documents) if document.excluded is not None]
        edited = [documents[row].edited_parts() for row in rows]
        for row, encoded in zip(rows, self._encode(edited) if rows else [], strict=True):
            tokens[row] = encoded.token_ids(), documents[row].words_at(encoded.spans)
        return tokens
