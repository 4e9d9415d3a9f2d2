"""Looking into scikit-learn pipelines."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline

from skxai._utils import is_instance

_LIBRARIES = """abc builtins imblearn sentence_transformers setfit sklearn skorch skxai torch
transformers""".split()
_PREDICTING_METHODS = """transform predict predict_proba predict_log_proba decision_function
__call__ forward _forward postprocess encode""".split()


def unwrap(estimator: Any) -> Any:
    """Return the model inside a FrozenEstimator, a fitted search or an MLflow model."""
    while True:
        if isinstance(estimator, FrozenEstimator):
            estimator = estimator.estimator
        elif hasattr(estimator, "best_estimator_"):
            estimator = estimator.best_estimator_
        elif is_instance(estimator, "mlflow", "PyFuncModel"):
            inner = _inside_pyfunc(estimator)
            return estimator if inner is None else unwrap(inner)
        else:
            return estimator


def _inside_pyfunc(model: Any) -> Any:
    """Return the scikit-learn model or skxai's logged model, or None for any other flavour."""
    flavours = model.metadata.flavors
    if "sklearn" in flavours:
        return model.get_raw_model()
    has_code = "python_model" in flavours["python_function"]
    if has_code and is_instance(served := model.unwrap_python_model(), "skxai", "ServedModel"):
        logged = served.estimator
        return getattr(logged, "estimator_", None) if hasattr(logged, "explain") else logged
    return None


def flatten(estimator: Any) -> list[Any]:
    """List the steps that run in a prediction, through any nesting of pipelines."""
    estimator = unwrap(estimator)
    if isinstance(estimator, Pipeline):
        return [step for _, part in estimator.steps for step in flatten(part)]
    is_idle = estimator is None or isinstance(estimator, str) or hasattr(estimator, "fit_resample")
    return [] if is_idle else [estimator]


def step_names(estimator: Any) -> list[str]:
    """Name the class of each of those steps."""
    return [type(step).__name__ for step in flatten(estimator)]


def transform_through(steps: list[Any], X: Any) -> Any:
    """Apply each step in turn."""
    for step in steps:
        X = step.transform(X)
    return X


def step_attributes(estimator: Any) -> list[Any]:
    """List the steps and their attributes. Training a step again replaces some of them."""
    steps = flatten(estimator)
    states = [getattr(step, "__dict__", {}) for step in steps]
    # A transformers pipeline counts its calls.
    return [*steps, *(state[name] for state in states for name in state if name != "call_count")]


def is_customised(*parts: Any) -> bool:
    """Tell whether the user has replaced a method through which one of these objects predicts."""
    for part in parts:
        foreign = [
            base
            for base in type(part).__mro__
            if base.__module__.partition(".")[0] not in _LIBRARIES
        ]
        if any(name in vars(owner) for owner in [part, *foreign] for name in _PREDICTING_METHODS):
            return True
    return False


def pipelines_in(estimator: Any) -> list[Any]:
    """List a model, if it is a pipeline, and the pipelines that are nested in it."""
    estimator = unwrap(estimator)
    if not isinstance(estimator, Pipeline):
        return []
    return [estimator, *(inner for _, part in estimator.steps for inner in pipelines_in(part))]
