"""The questions about documents for which causes are sought."""

from typing import NamedTuple

from skxai._explanation import Explanation
from skxai._report.decisions import Decisions
from skxai._report.findings import Findings
from skxai._report.views import groups_of


class Case(NamedTuple):
    """One question about one document."""

    row: int
    groups: tuple[int, ...]  # the target and what it is set against; none for a regressor
    is_mistake: bool
    word: str  # the one in the heatmap that does most to cause the answer, or ""


def cases_of(findings: Findings, rows: list[int]) -> list[Case]:
    """List the questions of those documents that have a heatmap."""
    mistakes, cases = findings.mistake_explanations, []
    for row in rows:
        if row in mistakes or row in findings.explanations:
            explanations = mistakes.get(row) or [findings.explanations[row]]
            cases += [_case(findings, row, why) for why in explanations]
    return cases


def _case(findings: Findings, row: int, why: Explanation) -> Case:
    groups = tuple(groups_of(findings, why))
    scores = why.scores * direction(findings.decisions, row, groups)
    word = why.tokens[scores.argmax()] if why.signed and scores.max(initial=0) > 0 else ""
    return Case(row, groups, row in findings.mistake_explanations, word)


def direction(decisions: Decisions, row: int, groups: tuple[int, ...]) -> int:
    """Return -1 if the question is why a label was not given, or why a prediction is too low."""
    if not groups:
        return -1 if decisions.outcomes[row] == "too low" else 1
    return 1 if groups[0] in decisions.predicted[row] else -1
