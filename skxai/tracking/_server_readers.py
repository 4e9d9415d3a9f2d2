"""Reading the body of a request, in a process that MLflow started to serve one model.

MLflow's own readers damage texts before a model sees them. They turn a list into an array whose
every entry is as wide as the longest, and read the text "None" in a CSV file as missing. A model
cannot choose its reader, and a signature would rule out other forms of request, so these replace
them. No other process is touched.
"""

import os
import sys
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

AS_TEXT = "skxai_cells_as_text"  # the key in a table's `attrs` of the same table, unparsed
_SERVER_VARIABLE = "__pyfunc_model_path__"  # MLflow sets it for its scoring server alone


def use_own_readers() -> None:
    """Replace the server's readers, if this process is such a server."""
    server = sys.modules.get("mlflow.pyfunc.scoring_server")
    if server is not None and _SERVER_VARIABLE in os.environ:
        vars(server).update(parse_csv_input=_read_csv, parse_tf_serving_input=_read_json)


def _read_csv(csv_input: Any, schema: Any = None) -> pd.DataFrame:
    try:
        table = pd.read_csv(csv_input)
        csv_input.seek(0)
        table.attrs[AS_TEXT] = pd.read_csv(csv_input, dtype=str, keep_default_na=False)
    except ValueError as error:
        raise MlflowException.invalid_parameter_value(f"The body is not CSV: {error}") from error
    return table


def _read_json(body: dict[str, Any], schema: Any = None) -> Any:
    return body["inputs"] if "inputs" in body else body["instances"]
