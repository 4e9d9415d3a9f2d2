"""A SentenceTransformer as a regressor: the similarity of a pair's two texts."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from skxai._adapters.base import Adapter, shared_property
from skxai._adapters.documents import Document
from skxai._adapters.function import OwnCallAdapter
from skxai._adapters.hugging_face.sentences.encoder import OTHER_READING, TRIAL_TEXT, EncoderAdapter
from skxai._adapters.hugging_face.tokens import Encoded
from skxai._adapters.inputs import Inputs
from skxai._adapters.torch import Batch, TokenIds, as_array, device_of, evaluating
from skxai._adapters.validation import check_pairs
from skxai._tasks import Regression
from skxai._text import Parts, encodable, segment_spans
from skxai._utils import Array, deduplicate


def similarities(encoder: Any, pairs: Sequence[Parts]) -> Array:
    """Make the user's own calls. A text that stands in many pairs is encoded once."""
    texts, inverse = deduplicate([encodable(text) for pair in pairs for text in pair])
    with evaluating(encoder, device_of(encoder), gradients=False):
        vectors = encoder.encode(texts, convert_to_tensor=True, show_progress_bar=False).float()
        scores = encoder.similarity_pairwise(vectors[inverse[::2]], vectors[inverse[1::2]])
    return as_array(scores).reshape(-1, 1)


def own_call_adapter(encoder: Any, cause: str) -> Adapter[Any]:
    """Return an adapter that only makes those calls."""
    function = partial(similarities, encoder)
    return OwnCallAdapter(encoder, function, Regression(), "score", cause, needs_pairs=True)


class SimilarityAdapter(EncoderAdapter):
    """The encoder gives the outputs. In a backward pass, one row holds the ids of both texts."""

    takes_segments = True
    batch_rows = 1
    _batch_characters = 20_000

    def __init__(self, encoder: Any) -> None:
        super().__init__(encoder, encoder)
        self.task = Regression()

    def _validate(self, X: Any) -> Inputs:
        return check_pairs(X)

    def _encode_one(self, parts: Parts, *, is_exact: bool = True) -> Encoded:
        """Read each text by itself. A token's type says which of the two it is from."""
        sides = [self._locate(part, is_exact=is_exact) for part in parts]
        spans = [
            np.where(side.spans < 0, -1, side.spans + start)
            for side, (start, _) in zip(sides, segment_spans(parts), strict=True)
        ]
        return Encoded(
            np.concatenate([side.ids for side in sides]),
            np.concatenate(spans),
            types=np.repeat([0, 1], [len(side.ids) for side in sides]),
            truncated=[segment for segment, side in enumerate(sides) if side.truncated],
        )

    def _outputs(self, documents: Sequence[Document[TokenIds]], response: str) -> Array:
        outputs = similarities(self.encoder, [document.edited_parts() for document in documents])
        self._count(len(documents))
        return outputs

    def _verify(self, documents: Sequence[Document[TokenIds]]) -> None:
        """Check nothing, since the outputs are the encoder's own."""

    def _forward(self, batch: Batch) -> Tensor:
        # The ids of a trial run have no types, and are split in halves.
        n_first = batch.ids.shape[1] // 2 if batch.types is None else int((batch.types == 0).sum())
        sides = batch.ids[:, :n_first], batch.ids[:, n_first:]
        first, second = (self._embed(ids, torch.ones_like(ids)) for ids in sides)
        if self.encoder.similarity_fn_name == "cosine":
            first, second = F.normalize(first, dim=1), F.normalize(second, dim=1)
        if self.encoder.similarity_fn_name in ("cosine", "dot"):
            return (first * second).sum(dim=1, keepdim=True)
        return self.encoder.similarity_pairwise(first, second)[:, None]

    def _fingerprint(self) -> list[Any]:
        return [*super()._fingerprint(), self.encoder.similarity_fn_name]

    @shared_property
    def _gradient_obstacle(self) -> tuple[str, ...] | None:
        obstacle, pair = self._find_gradient_obstacle(), (TRIAL_TEXT, "a bad one")
        if obstacle is None and not self._reproduces(pair, similarities(self.encoder, [pair])):
            return (OTHER_READING,)
        return obstacle
