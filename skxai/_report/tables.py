"""The terms, the mistakes, the confusions and the slices, as the report's DataFrames."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from skxai._report.findings import Findings
from skxai.audit._internal import findings_table

if TYPE_CHECKING:
    import pandas as pd

_SHORTCUT_COLUMNS = "model text kind n_documents n_changed target overruled alone".split()


def joined(
    models: list[Findings], table_of: Callable[[Findings], "pd.DataFrame"]
) -> "pd.DataFrame":
    """Stack the tables of all models, with each model's name in the first column."""
    import pandas as pd

    tables = [table_of(model).copy() for model in models]
    for model, table in zip(models, tables, strict=True):
        table.insert(0, "model", model.name)
    return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)


def mistakes(findings: Findings) -> "pd.DataFrame":
    """List the documents that are wrong, in the order of `X`."""
    import pandas as pd

    evaluation, rows = findings.evaluation, np.sort(findings.decisions.wrong_rows)
    label = evaluation.truth_task.prediction
    columns = {
        "row": findings.context.positions(rows),
        "label": list(map(label, evaluation.truth[rows])),
        "prediction": list(map(label, evaluation.decisions[rows])),
        "text": evaluation.inputs[rows].texts,
    }
    return pd.DataFrame(columns)


def confusions(findings: Findings) -> "pd.DataFrame":
    """Count every kind of mistake, the commonest first."""
    import pandas as pd

    decisions, records = findings.decisions, []
    for truth, predicted, title, rows, *_ in decisions.mistakes(None):
        names = [None if one is None else decisions.labels[one] for one in (truth, predicted)]
        names[1] = title.removeprefix("Predicted ") or names[1]
        records.append((*names, len(rows), findings.context.positions(np.sort(rows))))
    columns = ["label", "prediction", "n_documents", "rows"]
    return pd.DataFrame(records, columns=columns, dtype=object).astype({"n_documents": int})


def slices(findings: Findings) -> "pd.DataFrame":
    """Return the weak slices, with their rows as positions in `X`."""
    return findings.slices.assign(rows=findings.slices["rows"].map(findings.context.positions))


def term_tables(models: list[Findings]) -> tuple["pd.DataFrame", "pd.DataFrame"]:
    """Return the suspects of all models, first those that most predictions need, and all terms."""
    import pandas as pd

    tables, suspects = [], []
    for model in models:
        table = findings_table(model.audit).assign(model=model.name)
        table["rows"] = [
            model.context.positions(model.rows[rows]) if source == "X" else rows
            for rows, source in zip(table["rows"], table["source"], strict=True)
        ]
        table = table[
            [*_SHORTCUT_COLUMNS, *table.columns.difference(_SHORTCUT_COLUMNS, sort=False)]
        ]
        tables.append(table)
        suspects.append(
            table[table["suspect"]].sort_values("n_changed", ascending=False, kind="stable")
        )
    both = pd.concat(suspects, ignore_index=True), pd.concat(tables, ignore_index=True)
    for table in both:
        table.attrs["summary"] = " ".join(
            table_of_model.attrs["summary"] for table_of_model in tables
        )
    return both
