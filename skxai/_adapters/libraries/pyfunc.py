"""An MLflow pyfunc model. Its signature says what it reads, and a trial shows what it returns."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters.base import Adapter
from skxai._adapters.function import OwnCallAdapter
from skxai._adapters.inputs import Inputs
from skxai._adapters.outputs import named_row
from skxai._adapters.validation import check_fitted_segments
from skxai._messages import Message, Option
from skxai._tasks import Multiclass, Multilabel, Regression, Task
from skxai._text import Names, Parts
from skxai._utils import Array, brief_list, counted, plain

_PROBES = "a good text", "This one is bad, and it is longer.", "hello"
_WRAPPED = "FunctionTextModel(model.predict, classes=[...], response='label')"
_OBSTACLE = "a pyfunc model shows its outputs only"


class _PyfuncAdapter(OwnCallAdapter):
    def __init__(self, model: Any, call: Any, task: Task, response: str, columns: Names) -> None:
        super().__init__(model, call, task, response, _OBSTACLE, is_transformer=False)
        self.text_columns = columns if len(columns) > 1 else ()

    def _validate(self, X: Any) -> Inputs:
        return check_fitted_segments(X, self.text_columns)


class LabelledPyfunc(NamedTuple):
    """A pyfunc model with the classes that the user named for it, as they were typed."""

    model: Any
    classes: list[str]


def labelled_pyfunc_adapter(labelled: LabelledPyfunc) -> Adapter[Any]:
    """Explain a model that returns labels, which are compared as text."""
    model, classes = labelled
    columns = _input_columns(model)
    predict = _find_call(model, columns, _probes(columns))

    def labels(documents: list[Parts]) -> list[str]:
        answers = _column(predict(documents)).tolist()
        return [f"{answer:g}" if isinstance(answer, float) else str(answer) for answer in answers]

    return _PyfuncAdapter(labelled, labels, Multiclass(classes), "label", columns)


def pyfunc_adapter(model: Any) -> Adapter[Any]:
    """Explain ``model.predict``."""
    columns = _input_columns(model)
    predict = _find_call(model, columns, _probes(columns))
    task, response = _task_of(predict(_probes(columns)), _stored_classes(model))
    call = (lambda documents: _column(predict(documents))) if response == "label" else predict
    return _PyfuncAdapter(model, call, task, response, columns)


def _probes(columns: Names) -> list[Parts]:
    return [(text,) * max(len(columns), 1) for text in _PROBES]


def _input_columns(model: Any) -> Names:
    schema = model.metadata.get_input_schema()
    if schema is None or not schema.has_input_names():
        return ()
    required = [column for column in schema.inputs if getattr(column, "required", True)]
    others = [column.name for column in required if getattr(column.type, "name", "") != "string"]
    if others:
        raise TypeError(
            f"The pyfunc model also reads {brief_list(others)}, which are not texts. Wrap a "
            "function that adds those columns and calls it in FunctionTextModel."
        )
    return tuple(column.name for column in required)


def _find_call(model: Any, columns: Names, probes: list[Parts]) -> Callable[[list[Parts]], Any]:
    """Choose between a table and a list. Without a signature, take the first that works."""
    import pandas as pd

    def with_table(documents: list[Parts]) -> Any:
        return model.predict(pd.DataFrame(documents, columns=list(columns or ["text"])))

    def with_list(documents: list[Parts]) -> Any:
        return model.predict([text for (text,) in documents])

    if columns:
        return with_table
    for call in (with_list, with_table):
        try:
            result = call(probes)
        except Exception as error:  # the user's code may fail in any way
            cause = f"{type(error).__name__}: {error}"
            continue
        if isinstance(result, Mapping) or len(result) == len(probes):
            return call
        cause = f"it gave {counted(len(result), 'result')} for {len(probes)} texts"
    raise TypeError(
        "The pyfunc model has no signature with names, and takes neither a list of texts nor a "
        f"DataFrame with the column 'text' ({cause}). Wrap a function that calls it in "
        "FunctionTextModel."
    )


def _task_of(result: Any, classes: list[Any] | None) -> tuple[Task, str]:
    """Tell from the results for a few texts what the model predicts, and on which scale."""
    import pandas as pd

    is_listed = isinstance(result, list) and isinstance(result[0], list) and named_row(result[0])
    table = pd.DataFrame(list(map(named_row, result)) if is_listed else result)
    numbers = table.select_dtypes("floating")
    are_probabilities = ((numbers >= 0) & (numbers <= 1.001)).all(axis=None)
    if numbers.shape[1] > 1 and table.notna().all(axis=None):
        is_named = not isinstance(table.columns, pd.RangeIndex)
        has_classes = not is_named and classes is not None and len(classes) == numbers.shape[1]
        labels = classes if has_classes else list(numbers.columns)
        if not are_probabilities:
            return Multiclass(labels), "score"
        compete = np.allclose(numbers.sum(axis=1), 1, atol=1e-2)
        return (Multiclass if compete else Multilabel)(labels), "probability"
    if table.shape[1] != 1:
        raise TypeError(
            f"The pyfunc model returns {result!r:.80}, which holds no number for each class. Wrap "
            "a function that returns its probabilities or its labels in FunctionTextModel."
        )
    answers = [plain(answer) for answer in _column(result)]
    if classes is not None and set(answers) <= set(classes):
        return Multiclass(classes), "label"
    if numbers.shape[1] and (numbers % 1).any(axis=None):
        return Regression(), "score"
    raise ValueError(
        Message(
            f"The pyfunc model returns values such as {answers[0]!r:.40}, and does not say which "
            "others it has. Is it a classifier? Then name its classes with ",
            Option("classes", in_python=_WRAPPED),
            ". For a regressor, wrap its predict in FunctionTextModel without classes.",
        )
    )


def _column(result: Any) -> Array:
    import pandas as pd

    return pd.DataFrame(result).iloc[:, 0].to_numpy()


def _stored_classes(model: Any) -> list[Any] | None:
    """Return the classes of the one classifier that a PythonModel holds, or is."""
    if "python_model" not in model.metadata.flavors["python_function"]:
        return None
    inner = model.unwrap_python_model()
    holders = [part for part in [inner, *vars(inner).values()] if hasattr(part, "classes_")]
    return np.asarray(holders[0].classes_).tolist() if len(holders) == 1 else None
