"""Choosing the adapter for a model."""

from typing import Any

from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from skxai import models
from skxai._adapters.base import Adapter
from skxai._adapters.estimator import EstimatorAdapter
from skxai._adapters.linear import LINEAR_MODELS, LinearAdapter
from skxai._adapters.pipelines import flatten, unwrap
from skxai._adapters.wrappers import TextModel


def adapt(estimator: Any) -> Adapter:
    """Return the most capable adapter for a fitted model."""
    if not is_fitted(estimator):
        raise NotFittedError("The model is not fitted. Call its fit(X, y) first.")
    estimator = unwrap(estimator)
    steps = flatten(estimator)
    if len(steps) == 1 and isinstance(steps[0], TextModel):
        return steps[0]._adapter()
    if len(steps) == 2 and type(steps[0]) is models.WordEncoder and _is_builtin_net(steps[1]):
        from skxai._adapters.builtin_nets import BuiltinNetAdapter

        return BuiltinNetAdapter(*steps)
    adapter = EstimatorAdapter(estimator)
    if type(steps[-1]) in LINEAR_MODELS and adapter.features.obstacle is None:
        return LinearAdapter(estimator)
    return adapter


def is_fitted(estimator: Any) -> bool:
    """Tell whether a model is trained, and raise if it is no model that skxai can take."""
    steps = [] if isinstance(estimator, type) else flatten(estimator)
    # A bare skorch net has `predict`, but reads ids.
    if not steps or not hasattr(steps[-1], "predict") or hasattr(steps[0], "initialize_module"):
        raise TypeError(
            "estimator must be a scikit-learn model that predicts from raw text, but got "
            f"{estimator!r:.80}. Wrap a function in FunctionTextModel, a torch module or skorch "
            "net in TorchTextModel, and a Hugging Face model in TransformersTextModel."
        )
    if not hasattr(steps[-1], "fit"):
        return True
    if not hasattr(steps[-1], "__sklearn_tags__"):
        return any(name.endswith("_") for name in vars(steps[-1]))
    try:
        check_is_fitted(steps[-1])
    except NotFittedError:
        return False
    return True


def _is_builtin_net(net: Any) -> bool:
    return type(getattr(net, "module_", None)) in (models.CNNModule, models.LSTMModule)
