"""The types of a logged model's result, from which Spark takes the type of its column.

A signature lists no inputs, since MLflow would then refuse all forms of a request but one. Of the
fields in a result, it lists those that all documents have or all lack: MLflow turns a missing
string into "None", and cannot convert a missing record.
"""

from typing import Any

from mlflow.models import ModelSignature
from mlflow.types.schema import Array, ColSpec, DataType, Object, Property, Schema

from skxai._adapters import inspect_model
from skxai._explainers import protocol
from skxai._tasks import Entities, Generation, Task

_LABEL_TYPES = {bool: DataType.boolean, int: DataType.long, float: DataType.double}
_PLACE = {"text": DataType.string, "start": DataType.long, "stop": DataType.long}


def signature_of(estimator: Any) -> ModelSignature | None:
    """Describe the result of a model or an explainer, if MLflow can convert it."""
    task = inspect_model(protocol.as_model(estimator)).task
    prediction = _prediction_type(task)
    if not protocol.is_explainer(estimator):
        is_scalar = isinstance(prediction, DataType)
        return ModelSignature(outputs=Schema([ColSpec(prediction)])) if is_scalar else None
    fields = {"prediction": prediction}
    if task.has_classes and not task.has_spans:
        fields["target"] = fields["against"] = _label_type(task)
    fields |= {
        "value": DataType.double,
        "method": DataType.string,
        "unit": DataType.string,
        "truncated": DataType.boolean,
        "words": Array(_record(**_PLACE, score=DataType.double, unknown=DataType.boolean)),
        "phrases": Array(_record(**_PLACE, score=DataType.double)),
    }
    return ModelSignature(outputs=Schema([ColSpec(kind, name) for name, kind in fields.items()]))


def _prediction_type(task: Task) -> Any:
    if isinstance(task, Generation):
        return DataType.string
    if task.has_spans:
        span = _record(**_PLACE, label=DataType.string)
        return Array(span) if isinstance(task, Entities) else span
    if not task.has_classes:
        return DataType.double
    return _label_type(task) if task.competing_labels else Array(_label_type(task))


def _label_type(task: Task) -> DataType:
    return _LABEL_TYPES.get(type(task.labels[0]), DataType.string)


def _record(**fields: DataType) -> Object:
    return Object([Property(name, kind) for name, kind in fields.items()])
