"""The models and explainers that the command line offers: one line each."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any, NamedTuple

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


class ModelChoice(NamedTuple):
    """A model that `skxai run` can train."""

    # It takes the names of the text columns if there are several, and the factory's arguments.
    make: Callable[..., Any]
    has_word_vectors: bool
    # Whether leaving out each word costs some hundred predictions a document.
    masks_slowly: bool = False
    # A transformer: EI is guided, and LRP has no settings to tune.
    has_encoder: bool = False


class ExplainerChoice(NamedTuple):
    """An explainer that the commands can run."""

    make: type
    is_default: bool = True
    excludes_words: bool = False
    scores_elements: bool = False  # of word vectors
    # The settings that are tuned for any model, and those for a net alone.
    grid: tuple[dict[str, list[float]], dict[str, list[float]]] = ({}, {})
    max_words: int = 200_000  # in one document, with the default settings
    can_be_guided: bool = False
    needs_net: bool = False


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
    # A mean drowns the few words that tell a topic; docs/models.md has the figures.
    lstm = models.make_lstm(pooling="max", bidirectional=True, **settings)
    return lstm.set_params(net__lr=6e-3, net__module__dropout=0.5, net__module__word_dropout=0.2)


def _make_sentence_model(
    columns: list[str], embeddings: None, max_tokens: int | None, **settings: Any
) -> Any:
    return models.make_sentence_model(**settings)


MODELS = {
    "svm": ModelChoice(_make_svm, has_word_vectors=False),
    "cnn": ModelChoice(_make_cnn, has_word_vectors=True),
    "lstm": ModelChoice(_make_lstm, has_word_vectors=True, masks_slowly=True),
    "sentence": ModelChoice(
        _make_sentence_model, has_word_vectors=False, masks_slowly=True, has_encoder=True
    ),
}
DEMO_MODELS = [name for name, choice in MODELS.items() if not choice.has_encoder]  # no download

EXPLAINERS = {
    "auto": ExplainerChoice(AutoExplainer, excludes_words=True),
    "ei": ExplainerChoice(EIExplainer, excludes_words=True, can_be_guided=True),
    "lrp": ExplainerChoice(
        LRPExplainer,
        scores_elements=True,
        grid=({"bias_factor": [0.0, 1.0]}, {"epsilon": [0.01, 1.0]}),
    ),
    "sensitivity": ExplainerChoice(SensitivityExplainer, scores_elements=True),
    "counterfactual": ExplainerChoice(
        CounterfactualExplainer, is_default=False, excludes_words=True, max_words=100_000
    ),
    "shapley": ExplainerChoice(ShapleyExplainer, is_default=False, excludes_words=True),
    "gradients": ExplainerChoice(
        IntegratedGradientsExplainer, is_default=False, excludes_words=True, needs_net=True
    ),
}
DEFAULT_EXPLAINERS = [name for name, choice in EXPLAINERS.items() if choice.is_default]


def check_pairs(model_names: Sequence[str], methods: Sequence[str]) -> None:
    """Refuse, before any training, a method that one of the models cannot take."""
    for name, method in product(model_names, methods):
        is_net = MODELS[name].has_word_vectors or MODELS[name].has_encoder
        if EXPLAINERS[method].needs_net and not is_net:
            raise ValueError(f"--explainer {method} needs a net, and --model {name} is none.")
