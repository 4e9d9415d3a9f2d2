"""Choosing, checking and caching the adapter of a model."""

import warnings
from collections.abc import Callable
from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skxai import models
from skxai._adapters.base import Adapter, MismatchError
from skxai._adapters.hugging_face import sentence_adapter
from skxai._adapters.inputs import NO_DOCUMENTS, Inputs
from skxai._adapters.libraries import is_library_model, library_adapter, refuse_with_recipe
from skxai._adapters.pipelines import flatten, is_customised, pipelines_in, step_attributes, unwrap
from skxai._adapters.sklearn import EstimatorAdapter, IncrementalAdapter, LinearAdapter
from skxai._adapters.wrappers import TextModel
from skxai.models._internal import TermRemover

_N_TRIAL_DOCUMENTS, _N_TRIAL_CHARACTERS = 2, 500


def _after_remover(model: Any) -> Adapter[Any] | None:
    if type(model) is not Pipeline or len(model) < 2 or type(model[0]) is not TermRemover:
        return None
    rest = model[1:]
    adapter = _unchecked_adapter(rest)
    if adapter.remover is not None:  # with two in a row, the model is a black box
        return None
    adapter.model, adapter.remover = model, model[0]
    return adapter


def _plain_steps(model: Any) -> list[Any]:
    """List the steps, or none if the pipeline itself does more than to run them."""
    return [] if is_customised(*pipelines_in(model)) else flatten(model)


def _wrapped_model(model: Any) -> Adapter[Any] | None:
    steps = _plain_steps(model)
    if len(steps) == 1 and isinstance(steps[0], TextModel):
        adapter = steps[0]._adapter()
        adapter.model = model
        return adapter
    return None


def _sentence_model(model: Any) -> Adapter[Any] | None:
    steps = _plain_steps(model)
    if len(steps) < 2 or type(steps[0]) is not models.SentenceEncoder:
        return None
    return sentence_adapter(model, steps[0])


def _builtin_network(model: Any) -> Adapter[Any] | None:
    steps = _plain_steps(model)
    if len(steps) != 2 or type(steps[0]) is not models.WordEncoder:
        return None
    if type(getattr(steps[1], "module_", None)) not in (models.CNNModule, models.LSTMModule):
        return None
    from skxai._adapters.torch import BuiltinAdapter  # loads torch

    return BuiltinAdapter(model)


# Each entry returns an adapter for a model that it accepts, or None. The most capable come first.
ADAPTERS: list[Callable[[Any], Adapter[Any] | None]] = [
    _after_remover,
    _wrapped_model,
    library_adapter,
    _sentence_model,
    _builtin_network,
    LinearAdapter.accepting,
    IncrementalAdapter.accepting,
    EstimatorAdapter.accepting,
]


def first_documents(inputs: Inputs) -> Inputs:
    """Take the start of the first few documents, so that checks on them are cheap."""
    return inputs[:_N_TRIAL_DOCUMENTS].shortened(_N_TRIAL_CHARACTERS)


def adapt(
    estimator: Any, X: Any, choose_trial: Callable[[Inputs], Inputs] = first_documents
) -> tuple[Adapter[Any], Inputs]:
    """Build and check the most capable adapter for a fitted model, and validate `X` for it.

    The adapter's assumptions are tested on the documents that `choose_trial` takes from `X`. If
    there are none, the adapter can describe the model but refuses to run it. If it does not
    reproduce the user's own call, it is replaced by one that makes that call.
    """
    adapter = _unchecked_adapter(estimator)
    inputs = _validated(adapter, X)
    if not len(inputs):
        adapter._can_run = False
        return adapter, inputs
    trial = adapter.for_trial()
    try:
        trial._verify(trial.read(choose_trial(inputs)))
    except MismatchError as error:
        fallback = adapter._fallback(error.cause)
        if fallback is None:
            raise
        warnings.warn(
            f"skxai cannot look inside this model, since {error.cause}. It cuts words out of the "
            "text and makes your own call instead, so no method with a backward pass serves it.",
            stacklevel=2,
        )
        fallback.model, fallback.remover = adapter.model, adapter.remover
        fallback.takes_segments = adapter.takes_segments
        return fallback, inputs
    return adapter, inputs


def is_fitted(estimator: Any) -> bool:
    """Tell whether a model is trained. Raise if skxai cannot take it as a text model."""
    if is_library_model(unwrap(estimator)):
        return True
    refuse_with_recipe(estimator)
    last = flatten(estimator)[-1]
    if not hasattr(last, "fit"):
        return True
    if hasattr(last, "__sklearn_is_fitted__"):  # asking for its tags may load a model
        return bool(last.__sklearn_is_fitted__())
    if not hasattr(last, "__sklearn_tags__"):
        return any(name.endswith("_") for name in vars(last))
    try:
        check_is_fitted(last)
    except NotFittedError:
        return False
    return True


def require_fitted(estimator: Any) -> None:
    """Raise unless a model is trained."""
    if not is_fitted(estimator):
        raise NotFittedError("The model is not fitted. Call its fit(X, y) first.")


def inspect_model(estimator: Any) -> Adapter[Any]:
    """Return an adapter that knows the model's task and columns, but refuses to run it."""
    return adapt(estimator, NO_DOCUMENTS)[0]


def _unchecked_adapter(estimator: Any) -> Adapter[Any]:
    require_fitted(estimator)
    model = unwrap(estimator)
    return next(filter(None, (accepting(model) for accepting in ADAPTERS)))


def _validated(adapter: Adapter[Any], X: Any) -> Inputs:
    return X if isinstance(X, Inputs) else adapter.validate(X)


class AdapterCache:
    """Keeps an adapter until its model is retrained or replaced."""

    def __init__(self) -> None:
        self._adapter: Adapter[Any] | None = None
        self._state: list[Any] = []

    def adapt(
        self, estimator: Any, X: Any, choose_trial: Callable[[Inputs], Inputs] = first_documents
    ) -> tuple[Adapter[Any], Inputs]:
        """Do the same as `adapt`, but reuse the cached adapter if it is current."""
        adapter = self._adapter
        is_current = adapter is not None and _is_current(adapter, self._state, unwrap(estimator))
        if adapter is not None and is_current and (adapter._can_run or X is NO_DOCUMENTS):
            adapter = adapter.for_call()
            return adapter, _validated(adapter, X)
        self._adapter, inputs = adapt(estimator, X, choose_trial)
        self.record_state()
        return self._adapter.for_call(), inputs

    def record_state(self) -> None:
        """Accept the model's present state. Some models set attributes in their first call."""
        if self._adapter is not None:
            self._state = _state_of(self._adapter)


def _state_of(adapter: Adapter[Any]) -> list[Any]:
    return [*step_attributes(adapter.model), *adapter._fingerprint()]


def _is_current(adapter: Adapter[Any], state: list[Any], model: Any) -> bool:
    if adapter.model is not model:
        return False
    now = _state_of(adapter)
    return len(now) == len(state) and all(new is old for new, old in zip(now, state, strict=True))
