"""A model of sentence-transformers, read through its own preprocessing."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.base import MismatchError, shared_property
from skxai._adapters.documents import Document
from skxai._adapters.hugging_face.base import TextEditingAdapter
from skxai._adapters.hugging_face.kinds import default_prompt
from skxai._adapters.hugging_face.tokens import (
    Encoded,
    ModelInput,
    TokenLocator,
    subword_document,
    tokenize,
)
from skxai._adapters.pipelines import is_customised
from skxai._adapters.torch import TokenIds
from skxai._text import Parts, encodable, join_segments
from skxai._utils import Array

# Some encoders change letter case or strip spaces before they tokenize. This text shows that.
TRIAL_TEXT = " The Film was Good. "
OTHER_READING = "its encoder reads a text in another way than its tokenizer does"


class _ApproximateIds(TokenIds):
    """A text's tokens by the tokenizer alone. They give words, but are not the encoder's input."""


class EncoderAdapter(TextEditingAdapter):
    """Turns texts into sentence vectors. A subclass's `_forward` turns those into outputs."""

    ignores_padding = True

    def __init__(self, model: Any, encoder: Any) -> None:
        super().__init__(model, encoder, encoder.tokenizer, encoder[0].auto_model)
        self.encoder, self.prompt = encoder, default_prompt(encoder)
        self.locator = TokenLocator(self.tokenizer, self._preprocess, self.prompt)

    def _preprocess(self, parts: Parts) -> ModelInput:
        text = encodable(parts[0])
        if hasattr(self.encoder, "preprocess"):
            return self.encoder.preprocess([text], prompt=self.prompt or None)
        return self.encoder.tokenize([self.prompt + text])  # its name in older versions

    def _locate(self, text: str, *, is_exact: bool) -> Encoded:
        features = self._preprocess((text,))
        if is_exact:
            return self.locator.locate((text,), features).unpadded()._replace(types=None)
        [(ids, spans)], size = tokenize(self.tokenizer, [text]), len(features["input_ids"][0])
        truncated = [0] if len(ids) > size else []
        return Encoded(np.array(ids[:size], np.int64), spans[:size], truncated=truncated)

    def _encode_one(self, parts: Parts, *, is_exact: bool = True) -> Encoded:
        """Read the segments as one text."""
        encoded = self._locate(join_segments(parts), is_exact=is_exact)
        truncated = self._truncated_segments(parts, encoded.spans) if encoded.truncated else []
        return encoded._replace(truncated=truncated)

    def _encode(self, documents: Sequence[Parts]) -> list[Encoded]:
        return list(map(self._encode_one, documents))

    def _tokenize(self, documents: list[Parts]) -> list[Document[TokenIds]]:
        return list(map(self._read, documents))

    def _read(self, parts: Parts) -> Document[TokenIds]:
        """Find the words even if the tokens cannot be located, since cutting them needs no ids."""
        try:
            return super()._tokenize([parts])[0]
        except MismatchError:
            encoded = self._encode_one(parts, is_exact=False)
            document = subword_document(parts, encoded, self.tokenizer.unk_token_id, "right")
            return document._replace(encoding=_ApproximateIds(*document.encoding))

    def _masked_tokens(
        self, documents: Sequence[Document[TokenIds]]
    ) -> list[tuple[TokenIds, Array]]:
        if any(isinstance(document.encoding, _ApproximateIds) for document in documents):
            raise MismatchError(
                "its encoder reads this text in another way than its tokenizer does",
                "Use EIExplainer or ShapleyExplainer, which only make that call",
            )
        return super()._masked_tokens(documents)

    def _find_gradient_obstacle(self) -> tuple[str, ...] | None:
        if is_customised(self.encoder):
            return (f"{type(self.encoder).__name__} has code of its own between text and vector",)
        return super()._find_gradient_obstacle()

    @shared_property
    def _other_features(self) -> dict[str, Any]:
        """The inputs that do not depend on the text. Those for unpadded batches do."""
        features = self._preprocess((TRIAL_TEXT,))
        return {name: features[name] for name in ("modality", "prompt_length") if name in features}

    def _embed(self, ids: Tensor, attention_mask: Tensor) -> Tensor:
        """Return the sentence vectors, in at least single precision."""
        features = {"input_ids": ids, "attention_mask": attention_mask}
        vectors = self.encoder({**self._other_features, **features})["sentence_embedding"]
        vectors = vectors[:, : self.encoder.truncate_dim]
        return vectors.to(torch.promote_types(vectors.dtype, torch.float32))

    def _reproduces(self, parts: Parts, real: Array) -> bool:
        """Tell whether `_forward` gives the `real` scores for a document."""
        try:
            computed = TextEditingAdapter._outputs(self, self._tokenize([parts]), "score")
        except MismatchError:
            return False
        return self._agree(computed, real)
