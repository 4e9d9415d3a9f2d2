"""Answering the requests to a logged model."""

import io
import pickle
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.pyfunc import PythonModel

from skxai._adapters import NO_DOCUMENTS, AdapterCache, is_library_model
from skxai._explainers import protocol
from skxai._saved import Versioned, public
from skxai.display._internal import as_plain, as_record
from skxai.tracking._requests import read_request
from skxai.tracking._server_readers import use_own_readers

MODEL_FILE = "estimator"


@public("skxai.tracking")
class ServedModel(Versioned, PythonModel):
    """The MLflow model that :func:`log_model` writes; public so that saved models can name it.

    Parameters
    ----------
    estimator : estimator
        A fitted model or explainer.

    Examples
    --------
    >>> from skxai.models import make_svm
    >>> from skxai.tracking import ServedModel
    >>> ServedModel(make_svm().fit(["good", "bad"], ["pos", "neg"])).predict(["Good!"])
    ['pos']
    """

    _outline: bytes  # the pickle of the estimator without its model

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @classmethod
    def _without_model(cls, estimator: Any, model: Any) -> "ServedModel":
        """Pickle all of a model or an explainer but `model`, which is logged as a file."""

        class Pickler(cloudpickle.Pickler):
            def persistent_id(self, thing: Any) -> str | None:
                return MODEL_FILE if thing is model else None

        served, outline = cls(None), io.BytesIO()
        Pickler(outline).dump(estimator)
        served._outline = outline.getvalue()
        return served

    def load_context(self, context: Any) -> None:
        """Load the model, if it was logged as a separate file. MLflow calls this."""
        use_own_readers()
        if self.estimator is not None:
            return
        with Path(context.artifacts[MODEL_FILE]).open("rb") as file:
            model = pickle.load(file)

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, name: Any) -> Any:
                return model

        self.estimator = Unpickler(io.BytesIO(self._outline)).load()

    # With this annotation MLflow passes any input on as it is. With `list[str]` it would keep only
    # a table's first column, and it would enforce a return type.
    def predict(self, model_input: pd.DataFrame, params: dict[str, Any] | None = None):  # type: ignore[no-untyped-def]
        """Answer a list of texts or pairs, or a table; an explainer adds words and phrases."""
        model = protocol.as_model(self.estimator)
        # This adapter only validates. The model or the explainer is called through its own methods.
        cache = self.__dict__.setdefault("_adapters", AdapterCache())
        adapter, _ = cache.adapt(model, NO_DOCUMENTS)
        segments = protocol.segments_of(self.estimator, adapter)
        try:
            X = read_request(model_input, adapter, segments)
            inputs = adapter.validate(X) if len(X) else None
        except (TypeError, ValueError) as error:
            # MLflow's server answers its own errors with their message, and the status 400.
            raise _BadRequest.invalid_parameter_value(str(error)) from error
        if inputs is None:
            return []
        if protocol.is_explainer(self.estimator):
            return list(map(as_record, _explain(self.estimator, X)))
        if is_library_model(model):  # it has no `predict`, or one that means something else
            adapter, _ = cache.adapt(model, inputs)
            decisions = adapter.predict(inputs, adapter.responses[-1]).decisions
            predictions = adapter.task.decode(decisions)
        else:
            predictions = np.asarray(model.predict(inputs.as_X()))
        if predictions.ndim == 2 and adapter.task.has_classes:
            return [list(adapter.task.prediction(row)) for row in predictions]
        return list(map(as_plain, predictions.tolist()))

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value for name, value in super().__getstate__().items() if name != "_adapters"
        }


class _BadRequest(MlflowException, ValueError):
    """An input that the model cannot take."""


def _explain(explainer: Any, X: Any) -> Any:
    try:
        return explainer.explain(X)
    except ValueError as error:
        if hasattr(error, "row"):  # the fault is that document's, such as its length
            raise _BadRequest.invalid_parameter_value(str(error)) from error
        raise
