"""The audit's terms, as the page shows them."""

from typing import TYPE_CHECKING, NamedTuple

from skxai._report.findings import Findings
from skxai._text import Excerpt
from skxai.audit._internal import Finding, findings_table

if TYPE_CHECKING:
    import pandas as pd


class RankedTerm(NamedTuple):
    """One term, with the documents behind its counts."""

    figures: "pd.Series"
    rows: list[int]  # that hold it; none if it comes from the training texts
    changed_rows: list[int]
    example: Excerpt


def ranked_terms(findings: Findings) -> list[RankedTerm]:
    """List the terms, strongest first."""
    audit = findings.audit

    def ranked_term(found: Finding, figures: "pd.Series") -> RankedTerm:
        term, example = found.trait, found.trait.excerpt(found.example_rows[0])
        if found.is_training:
            return RankedTerm(figures, [], [], example)
        rows, changed = findings.rows[term.rows], findings.rows[found.experiment.changed_rows()]
        in_X = example._replace(row=int(findings.rows[example.row]))
        return RankedTerm(figures, rows.tolist(), changed.tolist(), in_X)

    return list(
        map(ranked_term, audit.findings, (row for _, row in findings_table(audit).iterrows()))
    )
