"""The models and explainers that the command line offers, and how it sets them up."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer

from skxai import (
    AutoExplainer,
    CounterfactualExplainer,
    EIExplainer,
    IntegratedGradientsExplainer,
    LRPExplainer,
    SensitivityExplainer,
    ShapleyExplainer,
    models,
)
from skxai._adapters import Adapter
from skxai._explainers import MethodInfo, protocol


class ModelChoice(NamedTuple):
    """A model that `skxai run` can train."""

    # It takes the names of the text columns if there are several, and the factory's arguments.
    make: Callable[..., Any]
    has_word_vectors: bool
    # Whether it starts with a sentence encoder, which is a transformer.
    has_encoder: bool = False

    @property
    def is_network(self) -> bool:
        """Whether the model is a neural network over word vectors."""
        return self.has_word_vectors or self.has_encoder


def _make_svm(columns: list[str], embeddings: None, **settings: Any) -> Any:
    model = models.make_svm(**settings)
    if not columns:
        return model
    # With a vocabulary for each column, a word can mean one thing in a subject and another below.
    readers = [(f"text{i}", clone(model["tfidf"]), column) for i, column in enumerate(columns)]
    return model.set_params(tfidf=ColumnTransformer(readers, sparse_threshold=1))


def _make_cnn(columns: list[str], **settings: Any) -> Any:
    return models.make_cnn(**settings)


def _make_lstm(columns: list[str], **settings: Any) -> Any:
    if settings["task"] == "regression":  # a sum lets it see how long a document is
        return models.make_lstm(pooling="sum", **settings)
    # Mean pooling dilutes the few words that indicate a topic; docs/models.md has the figures.
    lstm = models.make_lstm(pooling="max", bidirectional=True, **settings)
    return lstm.set_params(net__lr=6e-3, net__module__dropout=0.5, net__module__word_dropout=0.2)


def _make_sentence_model(
    columns: list[str], embeddings: None, max_tokens: int | None, **settings: Any
) -> Any:
    return models.make_sentence_model(**settings)


MODELS = {
    "svm": ModelChoice(_make_svm, has_word_vectors=False),
    "cnn": ModelChoice(_make_cnn, has_word_vectors=True),
    "lstm": ModelChoice(_make_lstm, has_word_vectors=True),
    "sentence": ModelChoice(_make_sentence_model, has_word_vectors=False, has_encoder=True),
}
DEMO_MODELS = [name for name, choice in MODELS.items() if not choice.has_encoder]  # no download


EXPLAINERS: dict[str, Any] = {
    "auto": AutoExplainer,
    "ei": EIExplainer,
    "lrp": LRPExplainer,
    "sensitivity": SensitivityExplainer,
    "counterfactual": CounterfactualExplainer,
    "shapley": ShapleyExplainer,
    "gradients": IntegratedGradientsExplainer,
}
DEFAULT_EXPLAINERS = ["auto", "ei", "lrp", "sensitivity"]


def method_info(method: str) -> MethodInfo:
    """Return what is known about a method with its default settings."""
    return protocol.info_of(EXPLAINERS[method](None))


def make_explainer(method: str, model: Any, **wanted: Any) -> Any:
    """Make an explainer of a fitted model, with those of the `wanted` settings that it has."""
    explainer = EXPLAINERS[method](model)
    parameters = explainer.get_params(deep=False)
    return explainer.set_params(**{name: wanted[name] for name in wanted if name in parameters})


def settings_for(method: str, adapter: Adapter, y: Any, seed: int) -> dict[str, Any]:
    """Return the settings with which a method suits a model, for a command that runs it often."""
    settings: dict[str, Any] = {"random_state": seed}
    if method == "ei" and adapter.is_transformer:
        settings["search"] = "guided"
    if method == "auto" and adapter.is_transformer:
        settings["check"] = False
    if not adapter.task.has_classes:
        settings["threshold"] = float(np.median(y))
    return settings


def check_pairs(model_names: Sequence[str], methods: Sequence[str]) -> None:
    """Refuse, before any training, a method that one of the models cannot take."""
    for name, method in product(model_names, methods):
        if method_info(method).needs_network and not MODELS[name].is_network:
            raise ValueError(
                f"--explainer {method} needs a neural network, and --model {name} is not one."
            )
