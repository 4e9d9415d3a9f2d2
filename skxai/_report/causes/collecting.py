"""Choosing the questions, and putting their causes under the keys of their heatmaps."""

from collections import defaultdict
from typing import Any

from skxai._report.causes.cases import cases_of
from skxai._report.causes.counterfactuals import counterfactuals
from skxai._report.causes.training_rows import training_rows
from skxai._report.findings import Findings


def causes(findings: Findings) -> dict[int, dict[str, dict[str, Any]]]:
    """Return the causes for each document's main questions, under the keys of their heatmaps."""
    key_rows, mistakes = findings.key_rows, findings.mistake_explanations
    first = cases_of(findings, key_rows)
    wrong = cases_of(findings, [row for row in mistakes if row not in key_rows])
    sample = findings.evaluation.sample.tolist()
    right = cases_of(
        findings, [row for row in sample if row not in mistakes and row not in key_rows]
    )
    removals = counterfactuals(findings, first, wrong, right)
    traced = training_rows(findings, [*first, *wrong], right)
    found: dict[int, dict[str, dict[str, Any]]] = defaultdict(dict)
    for case in [*first, *wrong, *right]:
        found[case.row]["-".join(map(str, case.groups))] = {
            "isMistake": case.is_mistake,
            "counterfactual": removals.get(case),
            "training": traced.get(case),
        }
    return found
