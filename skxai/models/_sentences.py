"""Sentence embeddings as a pipeline step."""

import copy
import os
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from skxai._saved import public
from skxai._text import Names, check_documents, encodable, join_segments
from skxai._utils import Array, TextEstimator, check_count, import_extra, rereadable
from skxai.models._segments import read_segments

_BATCH_SIZE = 32


@public("skxai.models")
class SentenceEncoder(TransformerMixin, TextEstimator):
    """Turn each text into one vector, with a sentence-transformers model that is never trained.

    It needs the ``sentences`` extra. Before a linear head, LRP goes through that head, the pooling
    and the encoder. It needs no `fit`, so a head that is trained already can follow it.

    Parameters
    ----------
    encoder : str, path or sentence_transformers.SentenceTransformer
        A name on the Hugging Face Hub, a folder, or a loaded model. The first two load in float32.
    batch_size : int or None, default=None
        The maximum number of texts that go through the model at once. None takes 32.
    device : str, torch.device or None, default=None
        Where a name or a folder is loaded; None is the CPU. A loaded model stays where it is.

    Attributes
    ----------
    segments_ : tuple
        The names of the training documents' segments, which are read as one text, a line each.
        It is empty for single texts.

    Examples
    --------
    >>> from skxai.models import SentenceEncoder
    >>> encoder = SentenceEncoder("sentence-transformers/all-MiniLM-L6-v2")
    >>> encoder.transform(["Where is my card?"]).shape  # doctest: +SKIP
    (1, 384)
    """

    def __init__(self, encoder: Any, *, batch_size: int | None = None, device: Any = None) -> None:
        self.encoder = encoder
        self.batch_size = batch_size
        self.device = device

    def fit(self, X: Any, y: Any = None) -> Self:
        """Load the model, and note whether the documents have segments."""
        X = rereadable(X)
        self.segments_: Names = check_documents(X)[1]
        _ = self._loaded
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        """Fit, then transform `X`."""
        X = rereadable(X)
        return self.fit(X).transform(X)

    def transform(self, X: Any) -> Array:
        """Return float32 vectors of shape (n_documents, n_dimensions)."""
        documents = read_segments(X, getattr(self, "segments_", ()))
        return self._encode(list(map(join_segments, documents)))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the dimensions; `input_features` is ignored."""
        return np.array([f"dimension{i}" for i in range(self._encode([]).shape[1])], dtype=object)

    def _encode(self, texts: list[str]) -> Array:
        check_count("batch_size", self.batch_size, or_none=True)
        model = self._loaded
        training = [part for part in model.modules() if part.training]
        try:
            vectors = model.encode(
                list(map(encodable, texts)) or [""],
                batch_size=self.batch_size or _BATCH_SIZE,
                show_progress_bar=False,
            )
        finally:
            for part in training:  # `encode` leaves the model in evaluation mode
                part.training = True
        return np.asarray(vectors, np.float32)[: len(texts)]

    @cached_property
    def _loaded(self) -> Any:
        library = import_extra("sentence_transformers", extra="sentences", purpose="This model")
        if isinstance(self.encoder, str | os.PathLike):
            return library.SentenceTransformer(
                os.fspath(self.encoder),
                device=str(self.device or "cpu"),
                model_kwargs={"dtype": "float32"},
            )
        if not isinstance(self.encoder, library.SentenceTransformer):
            raise TypeError(
                "encoder must be a name, a folder or a SentenceTransformer, but is a "
                f"{type(self.encoder).__name__}. Of a SetFit model, pass its model_body."
            )
        return self.encoder

    def set_params(self, **params: Any) -> Self:
        """Set parameters, and forget the model that the old ones loaded."""
        if {"encoder", "device"} & params.keys():
            self.__dict__.pop("_loaded", None)
        return super().set_params(**params)

    def __sklearn_is_fitted__(self) -> bool:
        return True

    def __sklearn_clone__(self) -> Self:
        """Share the model, which training never changes."""
        cloned = copy.copy(self)
        cloned.__dict__.pop("segments_", None)
        return cloned
