"""A sentence encoder with a scikit-learn head."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from sklearn.preprocessing import Normalizer, StandardScaler
from torch import Tensor
from torch.nn import functional as F

from skxai._adapters.base import Adapter, found_once
from skxai._adapters.containers import check_fitted_segments
from skxai._adapters.documents import Document
from skxai._adapters.estimator import EstimatorAdapter
from skxai._adapters.inputs import Inputs
from skxai._adapters.linear_heads import LinearHead, find_head
from skxai._adapters.net_batches import Batch, TokenIds, as_array
from skxai._adapters.net_passes import NetPass
from skxai._adapters.nets import Source
from skxai._adapters.pipelines import transform_through
from skxai._adapters.protocols import RelevanceSettings
from skxai._adapters.text_nets import Encoded, TextNetAdapter, spans_in_text
from skxai._text import Parts, encodable
from skxai._utils import Array

# Letter case and outer spaces are what encoders treat differently from their tokenizers.
_TRIAL_TEXT = " The Film was Good. "


class SentenceAdapter(EstimatorAdapter):
    """The pipeline itself gives the outputs. Passes go through a torch twin of its head."""

    is_costly = True
    batch_characters = 20_000

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.text_columns = getattr(self.steps[0], "segments_", ())
        self.checks_segments = True
        self._net = _EncoderNet(self)
        self._note_precision(self._net.precision)

    def watched(self) -> list[Any]:
        """Watch the encoder's layers."""
        return self._net.watched()

    def _check(self, X: Any) -> Inputs:
        """Take the kind of documents that the encoder was fitted on."""
        return check_fitted_segments(X, self.text_columns)

    def _tokenize(self, documents: list[Parts]) -> list[Document[TokenIds]]:
        return self._net._tokenize(documents)

    def _decides_by(self, response: str) -> bool:
        head = find_head(self.steps[-1], self.task)
        return super()._decides_by(response) or (head is not None and head.decides_by(response))

    def _working_net(self) -> "_EncoderNet":
        net = self._net.for_call()
        net.on_copies = self.on_copies
        return net

    def _documents(self, source: Source) -> Sequence[Document[TokenIds]]:
        return self.read(source) if isinstance(source, Inputs) else source

    def gradient_passes(self, source: Source) -> Iterator[NetPass]:
        """Record each batch for autograd."""
        return self._working_net().gradient_passes(self._documents(source))

    def path_passes(
        self, documents: Sequence[Document[TokenIds]], shares: Array
    ) -> Iterator[NetPass]:
        """Record each document at its share of the way from zero vectors to its words."""
        return self._working_net().path_passes(documents, shares)

    def has_gradients(self) -> bool:
        """Ask the net."""
        return self._net.has_gradients()

    def relevance_passes(self, source: Source, settings: RelevanceSettings) -> Iterator[NetPass]:
        """Record each batch with the rule of each operation."""
        return self._working_net().relevance_passes(self._documents(source), settings)

    def relevance_rules(self) -> str | None:
        """Ask the net."""
        return self._net.relevance_rules()

    def is_recurrent(self) -> bool:
        """Say no: the encoder is a transformer."""
        return False

    def feature_names(self) -> Array:
        """Name the dimensions of the word vectors."""
        return self._net.feature_names()

    def embedding_size(self) -> int:
        """Return the length of the encoder's word vectors."""
        return self._net.embedding_size()

    def weighted_vectors(
        self, documents: Sequence[Document[TokenIds]], weights: Sequence[Array]
    ) -> Array:
        """Return each document's sum of word vectors, with one weight a word."""
        return self._net.weighted_vectors(documents, weights)


class _EncoderNet(TextNetAdapter):
    """The encoder, the steps that rescale its vector, and a linear head, as one torch function."""

    ignores_padding = True

    def __init__(self, pipeline: EstimatorAdapter) -> None:
        self.encoder_step, *self.scalers, self.final = pipeline.steps
        self.encoder = self.encoder_step._loaded
        super().__init__(pipeline.model, self.encoder, self.encoder.tokenizer)
        self.task, self.score_name = pipeline.task, pipeline.score_name
        self.table = self.encoder[0].auto_model.get_input_embeddings()
        self.prompt = self.encoder.prompts.get(self.encoder.default_prompt_name) or ""
        self.truncation_side = self.tokenizer.truncation_side
        self.batch_rows = self.encoder_step.batch_size or self.batch_rows

    def _encode(self, texts: Sequence[str]) -> list[Encoded]:
        encodings = self.tokenizer(
            [self.prompt + encodable(text) for text in texts],
            truncation=True,
            max_length=self.encoder.max_seq_length,
        ).encodings
        return [
            Encoded(
                np.array(encoding.ids, np.int64),
                spans_in_text(encoding.offsets, text, len(self.prompt)),
                bool(encoding.overflowing),
            )
            for text, encoding in zip(texts, encodings, strict=True)
        ]

    @found_once
    def _other_features(self) -> dict[str, Any]:
        """What the encoder's modules are told beside the tokens, such as the prompt's length."""
        features = self.encoder.preprocess([_TRIAL_TEXT], prompt=self.prompt or None)
        return {name: value for name, value in features.items() if np.ndim(value) < 2}

    def _forward(self, batch: Batch) -> Tensor:
        features = {"input_ids": batch.ids, "attention_mask": batch.attention_mask()}
        vectors = self.encoder({**self._other_features, **features})["sentence_embedding"]
        vectors = vectors[:, : self.encoder.truncate_dim]
        vectors = vectors.to(torch.promote_types(vectors.dtype, torch.float32))

        def constant(values: Any) -> Tensor:
            return torch.tensor(np.array(values), dtype=vectors.dtype, device=vectors.device)

        for scaler in self.scalers:
            if isinstance(scaler, Normalizer):
                vectors = F.normalize(vectors, dim=1)
                continue
            vectors = vectors - constant(scaler.mean_) if scaler.with_mean else vectors
            vectors = vectors / constant(scaler.scale_) if scaler.with_std else vectors
        return F.linear(vectors, *map(constant, self._linear_head().coefficients))

    def _linear_head(self) -> LinearHead:
        head = find_head(self.final, self.task)
        assert head is not None
        return head

    @found_once
    def _gradient_obstacle(self) -> tuple[str, ...] | None:
        for scaler in self.scalers:
            is_unit_length = type(scaler) is Normalizer and scaler.norm == "l2"
            if not is_unit_length and type(scaler) is not StandardScaler:
                return (f"the sentence vector cannot be traced through {type(scaler).__name__}",)
        head = find_head(self.final, self.task)
        if head is None or not head.decides_by("score"):
            return (f"its head, a {type(self.final).__name__}, is not linear",)
        obstacle = self._find_gradient_obstacle()
        if obstacle is None and not self._equals_pipeline():
            return ("its encoder reads a text in another way than its tokenizer does",)
        return obstacle

    def _equals_pipeline(self) -> bool:
        features = transform_through(self.scalers, self.encoder_step._encode([_TRIAL_TEXT]))
        weights, intercepts = self._linear_head().coefficients
        own = features @ weights.T + intercepts
        [batch] = self._batches_of([TokenIds(self._encode([_TRIAL_TEXT])[0].ids)])
        with self._evaluating():
            return self._agree(as_array(self._run(batch)), own)

    def _word_vectors(self, batch: Batch) -> Tensor:
        return self.table.weight.detach()[batch.ids]

    def embedding_size(self) -> int:
        """Return the width of the table."""
        return self.table.weight.shape[1]


def sentence_adapter(model: Any, encoder: Any) -> Adapter[Any] | None:
    """Return the adapter for a pipeline that starts with a SentenceEncoder."""
    first = encoder._loaded[0]
    has_offsets = getattr(getattr(first, "tokenizer", None), "is_fast", False)
    return SentenceAdapter(model) if has_offsets and hasattr(first, "auto_model") else None
