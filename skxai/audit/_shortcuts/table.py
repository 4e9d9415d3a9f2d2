"""An audit's findings as a DataFrame."""

from typing import TYPE_CHECKING, Any

import numpy as np

from skxai.audit._shortcuts.audit import Audit, Finding
from skxai.audit._shortcuts.experiments import GROWTH, OLD
from skxai.audit._statistics import rounded
from skxai.audit._trials import with_findings

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = """text kind target n_documents n_changed reliance reliance_low reliance_high suspect
reason n_tested overruled alone {merit} examples rows source""".split()
_CHANGE_COLUMNS = """growth growth_low growth_high old_reliance old_n_changed old_overruled
removed""".split()


def findings_table(audit: Audit) -> "pd.DataFrame":
    """Return one row for each finding."""
    import pandas as pd

    merit = f"{audit.probe.task.merit_name.removeprefix('mean ')}_without"
    columns = [name.format(merit=merit) for name in _COLUMNS]
    columns += _CHANGE_COLUMNS if audit.is_comparison else []
    rows = [_row(audit, finding) for finding in audit.findings]
    table = pd.DataFrame(rows, columns=columns)
    table = table.astype(dict.fromkeys({"suspect", "removed"} & {*columns}, bool))
    # Among labels that are numbers, pandas would turn None into NaN, and them into floats.
    table["target"] = pd.Series([row[2] for row in rows], dtype=object)
    table["segment"] = pd.Series(list(map(audit.segment_of, audit.findings)), dtype=object)
    table.attrs["summary"] = f"{audit.outcome} {audit.scope} {audit.label_note}".rstrip()
    return table


def raise_model_error(audit: Audit) -> None:
    """Raise the error that ended an audit early, if any, with what had been found until then."""
    if (error := audit.error) is not None:
        raise with_findings(error, findings_table(audit))


def _row(audit: Audit, finding: Finding) -> list[Any]:
    experiment, trait, probe = finding.experiment, finding.trait, audit.probe
    reliance, shown = experiment.reliance(), finding.example_rows
    gain = np.nan if finding.is_training else experiment.total_gain() / max(len(probe.labelled), 1)
    row = [
        trait.text,
        (experiment.within or trait).kind,
        None if trait.target is None else probe.labels[trait.target],
        len(trait.rows),
        len(experiment.changed_rows()),
        *map(rounded, (reliance.value, reliance.low, reliance.high)),
        finding.verdict.is_suspect,
        finding.verdict.reason,
        experiment.n_tested,
        experiment.overruled(),
        experiment.agreement_alone,
        probe.merit + gain,
        [str(trait.excerpt(row)) for row in shown],
        audit.training_rows[shown].tolist() if finding.is_training else shown,
        "X_train" if finding.is_training else "X",
    ]
    if audit.is_comparison:
        growth, old = experiment.reliance(GROWTH), experiment.reliance(OLD)
        row += map(rounded, (growth.value, growth.low, growth.high, old.value))
        row += len(experiment.changed_rows(1)), experiment.overruled(1), finding.verdict.is_removed
    return row
