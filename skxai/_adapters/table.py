"""The table of adapters, and keeping one for as long as its model stays the same."""

from collections.abc import Callable
from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline

from skxai import models
from skxai._adapters.base import Adapter
from skxai._adapters.checkpoints import is_pipeline
from skxai._adapters.estimator import EstimatorAdapter
from skxai._adapters.hub_wrappers import TransformersTextModel
from skxai._adapters.linear import LinearAdapter
from skxai._adapters.pipelines import flatten, is_fitted, step_attributes, unwrap
from skxai._adapters.summing import SummingAdapter
from skxai._adapters.wrappers import TextModel
from skxai.models._remover import TermRemover


def _after_remover(model: Any) -> Adapter[Any] | None:
    if type(model) is not Pipeline or len(model) < 2 or type(model[0]) is not TermRemover:
        return None
    rest = model[1:]
    adapter = adapt(rest)
    if adapter.remover is not None:  # with two in a row, the model is a black box
        return None
    adapter.model, adapter.remover = model, model[0]
    return adapter


def _wrapped_model(model: Any) -> Adapter[Any] | None:
    steps = flatten(model)
    if len(steps) == 1 and isinstance(steps[0], TextModel):
        adapter = steps[0]._adapter()
        adapter.model = model
        return adapter
    return None


def _transformers_pipeline(model: Any) -> Adapter[Any] | None:
    if not is_pipeline(model):
        return None
    adapter = TransformersTextModel(model)._adapter()
    adapter.model = model
    return adapter


def _sentence_model(model: Any) -> Adapter[Any] | None:
    steps = flatten(model)
    if len(steps) < 2 or type(steps[0]) is not models.SentenceEncoder:
        return None
    from skxai._adapters.sentences import sentence_adapter  # loads torch

    return sentence_adapter(model, steps[0])


def _builtin_net(model: Any) -> Adapter[Any] | None:
    steps = flatten(model)
    if len(steps) != 2 or type(steps[0]) is not models.WordEncoder:
        return None
    if type(getattr(steps[1], "module_", None)) not in (models.CNNModule, models.LSTMModule):
        return None
    from skxai._adapters.builtin_nets import BuiltinNetAdapter  # loads torch

    return BuiltinNetAdapter(model)


# Each entry returns an adapter for a model that it accepts, or None. The most capable come first.
ADAPTERS: list[Callable[[Any], Adapter[Any] | None]] = [
    _after_remover,
    _wrapped_model,
    _transformers_pipeline,
    _sentence_model,
    _builtin_net,
    LinearAdapter.accepting,
    SummingAdapter.accepting,
    EstimatorAdapter.accepting,
]


def adapt(estimator: Any) -> Adapter[Any]:
    """Return the most capable adapter for a fitted model."""
    if not is_fitted(estimator):
        raise NotFittedError("The model is not fitted. Call its fit(X, y) first.")
    model = unwrap(estimator)
    return next(filter(None, (accepting(model) for accepting in ADAPTERS)))


class KeptAdapter:
    """An adapter that is built once, and again only if its model is trained anew or replaced."""

    def __init__(self) -> None:
        self._kept: tuple[Adapter[Any], list[Any]] | None = None

    def for_call(self, estimator: Any) -> Adapter[Any]:
        """Return a working copy. What it derives from the weights lasts for one call only."""
        model = unwrap(estimator)
        if self._kept is None or not _is_current(*self._kept, model):
            adapter = adapt(estimator)
            self._kept = adapter, _state_of(adapter)
        return self._kept[0].for_call()

    def settle(self) -> None:
        """Accept what the model has noted on itself in its first predictions."""
        if self._kept is not None:
            self._kept = self._kept[0], _state_of(self._kept[0])


def _state_of(adapter: Adapter[Any]) -> list[Any]:
    return [*step_attributes(adapter.model), *adapter.watched()]


def _is_current(adapter: Adapter[Any], state: list[Any], model: Any) -> bool:
    if adapter.model is not model:
        return False
    now = _state_of(adapter)
    return len(now) == len(state) and all(new is old for new, old in zip(now, state, strict=True))
