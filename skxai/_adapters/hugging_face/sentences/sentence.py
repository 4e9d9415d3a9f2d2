"""A sentence encoder with a scikit-learn head."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from sklearn.preprocessing import Normalizer, StandardScaler
from torch import Tensor
from torch.nn import functional as F

from skxai._adapters.base import PassCost, Source, shared_property
from skxai._adapters.capabilities import LRPSettings
from skxai._adapters.documents import Document
from skxai._adapters.hugging_face.base import InnerNetwork
from skxai._adapters.hugging_face.sentences.encoder import OTHER_READING, TRIAL_TEXT, EncoderAdapter
from skxai._adapters.inputs import Inputs
from skxai._adapters.pipelines import transform_through
from skxai._adapters.sklearn import EstimatorAdapter, LinearHead, find_head
from skxai._adapters.torch import Batch, TokenIds, TorchPass
from skxai._adapters.validation import check_fitted_segments
from skxai._text import Parts
from skxai._utils import Array


class SentenceAdapter(InnerNetwork, EstimatorAdapter):
    """The pipeline gives the outputs. Backward passes use a torch version of the pipeline."""

    _network: "_EncoderNetwork"
    _full_pass_cost = PassCost.TRANSFORMER
    _batch_characters = 20_000

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.text_columns = getattr(self.steps[0], "segments_", ())
        self.checks_segments = True
        self._network = _EncoderNetwork(self)
        self._record_precision(self._network.precision)

    def _validate(self, X: Any) -> Inputs:
        """Take the kind of documents that the encoder was fitted on."""
        return check_fitted_segments(X, self.text_columns)

    def _tokenize(self, documents: list[Parts]) -> list[Document[TokenIds]]:
        return self._network._tokenize(documents)

    def _decides_by(self, response: str) -> bool:
        head = find_head(self.steps[-1], self.task)
        return super()._decides_by(response) or (head is not None and head.decides_by(response))

    def _working_network(self) -> "_EncoderNetwork":
        network = self._network.for_call()
        network._on_progress = self._on_progress
        return network

    def gradient_passes(self, source: Source) -> Iterator[TorchPass]:
        """Record each batch for autograd."""
        return self._working_network().gradient_passes(self._documents_of(source))

    def path_passes(
        self, documents: Sequence[Document[TokenIds]], alphas: Array
    ) -> Iterator[TorchPass]:
        """Record each batch at its point on the path from zero vectors to the words'."""
        return self._working_network().path_passes(documents, alphas)

    def relevance_passes(self, source: Source, settings: LRPSettings) -> Iterator[TorchPass]:
        """Record each batch with the rule of each operation."""
        return self._working_network().relevance_passes(self._documents_of(source), settings)

    def weighted_vectors(
        self, documents: Sequence[Document[TokenIds]], weights: Sequence[Array]
    ) -> Array:
        """Return each document's sum of word vectors, with one weight for each word."""
        return self._network.weighted_vectors(documents, weights)


class _EncoderNetwork(EncoderAdapter):
    """The encoder, the steps that rescale its vector, and a linear head, as one torch function."""

    def __init__(self, pipeline: EstimatorAdapter) -> None:
        self.encoder_step, *self.scalers, self.final = pipeline.steps
        super().__init__(pipeline.model, self.encoder_step._loaded)
        self.task, self.score_scale = pipeline.task, pipeline.score_scale
        self.batch_rows = self.encoder_step.batch_size or self.batch_rows

    def _forward(self, batch: Batch) -> Tensor:
        vectors = self._embed(batch.ids, batch.attention_mask())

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

    @shared_property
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
            return (OTHER_READING,)
        return obstacle

    def _equals_pipeline(self) -> bool:
        features = transform_through(self.scalers, self.encoder_step._encode([TRIAL_TEXT]))
        weights, intercepts = self._linear_head().coefficients
        return self._reproduces((TRIAL_TEXT,), features @ weights.T + intercepts)
