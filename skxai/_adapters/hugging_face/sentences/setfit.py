"""SetFit models: a sentence encoder, and a head from scikit-learn or from torch."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn
from torch.nn import functional as F

from skxai._adapters.base import Adapter, MismatchError
from skxai._adapters.documents import Document
from skxai._adapters.function import OwnCallAdapter
from skxai._adapters.hugging_face.sentences.encoder import EncoderAdapter
from skxai._adapters.hugging_face.sentences.sentence import SentenceAdapter
from skxai._adapters.pipelines import is_customised
from skxai._adapters.sklearn import task_of
from skxai._adapters.torch import Batch, device_of, evaluating
from skxai._tasks import Multiclass, Multilabel, Task
from skxai._text import Parts, encodable
from skxai._utils import Array
from skxai.models import SentenceEncoder


class PipelineAdapter(SentenceAdapter):
    """The body and a scikit-learn head, as the pipeline that they amount to."""

    def __init__(self, setfit: Any) -> None:
        scalers = [Normalizer()] if setfit.normalize_embeddings else []
        steps = SentenceEncoder(setfit.model_body), *scalers, setfit.model_head
        super().__init__(make_pipeline(*steps))
        self.setfit, self._task_of_head, self.task = setfit, self.task, _task(setfit)
        self._verifies_each_document = is_customised(setfit)

    def _encode_predictions(self, predictions: Any) -> Array:
        return self._task_of_head.encode(predictions, "The model's prediction")

    def _fingerprint(self) -> list[Any]:
        return [*super()._fingerprint(), *vars(self.steps[-1]).values()]

    def _verify(self, documents: Sequence[Document[Any]]) -> None:
        if "probability" in self.responses:
            _compare(self, self.setfit, documents)

    def _fallback(self, cause: str) -> Adapter[Any]:
        return own_call_adapter(self.setfit, cause)


class TorchHeadAdapter(EncoderAdapter):
    """The body and a differentiable head, as one torch function."""

    def __init__(self, setfit: Any) -> None:
        super().__init__(setfit, setfit.model_body)
        self.setfit, self.task = setfit, _task(setfit)
        self.module = nn.ModuleList([setfit.model_body, setfit.model_head])
        self._verifies_each_document = is_customised(setfit, setfit.model_head)

    def _forward(self, batch: Batch) -> Tensor:
        vectors = self._embed(batch.ids, batch.attention_mask())
        vectors = F.normalize(vectors, dim=1) if self.setfit.normalize_embeddings else vectors
        return self.setfit.model_head(vectors)[0]

    def _verify(self, documents: Sequence[Document[Any]]) -> None:
        _compare(self, self.setfit, documents)

    def _fallback(self, cause: str) -> Adapter[Any]:
        return own_call_adapter(self.setfit, cause)


def check_trained(setfit: Any) -> None:
    """Refuse a scikit-learn head that was never fitted."""
    if not setfit.has_differentiable_head:
        check_is_fitted(setfit.model_head, msg="The SetFit model's head is not trained yet.")


def own_call_adapter(setfit: Any, cause: str) -> Adapter[Any]:
    """Return an adapter that only calls the model's `predict_proba`."""
    function = partial(_probabilities, setfit)
    return OwnCallAdapter(setfit, function, _task(setfit), "probability", cause)


def _task(setfit: Any) -> Task:
    """Return the head's task, with the labels that the model's `predict` gives."""
    head = setfit.model_head
    task: Task
    if setfit.has_differentiable_head:
        task = (Multilabel if head.multitarget else Multiclass)(range(head.out_features))
    else:
        task = task_of(head)
    are_positions = task.classes.dtype.kind in "iu"
    if not setfit.labels or not are_positions or task.classes.max() >= len(setfit.labels):
        return task
    return type(task)([setfit.labels[position] for position in task.labels])


def _probabilities(setfit: Any, documents: Sequence[Parts]) -> Array:
    texts, body = [encodable(text) for (text,) in documents], setfit.model_body
    parts = [body, setfit.model_head] if setfit.has_differentiable_head else [body]
    with evaluating(nn.ModuleList(parts), device_of(body), gradients=False):
        probabilities = setfit.predict_proba(texts, as_numpy=True, show_progress_bar=False)
    # A head with a classifier for each label gives both of each label's classes.
    return probabilities[..., 1] if probabilities.ndim == 3 else probabilities


def _compare(adapter: Adapter[Any], setfit: Any, documents: Sequence[Document[Any]]) -> None:
    real = _probabilities(setfit, [document.parts for document in documents])
    computed = adapter._outputs(documents, "probability")
    if real.shape != computed.shape or not np.allclose(real, computed, atol=1e-3):
        raise MismatchError("its predict_proba is not that of its body and its head")
