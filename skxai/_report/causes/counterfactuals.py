"""The counterfactual for each question, within a budget."""

import copy
from typing import Any

from skxai._adapters import PassCost
from skxai._explainers import CounterfactualExplainer, protocol
from skxai._explanation import Explanation
from skxai._report.causes.cases import Case
from skxai._report.decisions import Decisions
from skxai._report.findings import Findings
from skxai._report.views import groups_of

# The budget for counterfactuals. On a fast path it counts the documents' words once.
_FAST_PATH_WORDS = 30_000
# Otherwise it counts them once for each planned pass.
_PASS_WORDS = {PassCost.FULL: 3_000_000, PassCost.TRANSFORMER: 25_000}
_OVERHEAD = 20  # words for each document or pass


def counterfactuals(
    findings: Findings, first: list[Case], wrong: list[Case], right: list[Case]
) -> dict[Case, dict[str, Any]]:
    """Spend the budget on the key documents, then on the other mistakes, and then on the rest."""
    evaluation = findings.evaluation
    is_regressor = not evaluation.task.has_classes
    explainer = CounterfactualExplainer(evaluation.model, threshold=0.0 if is_regressor else None)
    found: dict[Case, Explanation] = {}
    for trial in findings.trials if not is_regressor else ():
        if isinstance(trial.explainer, CounterfactualExplainer):
            explainer = trial.explainer
            known = dict(zip(evaluation.sample.tolist(), trial.explanations, strict=True))
            found = {
                case: known[case.row]
                for case in [*first, *wrong, *right]
                if case.row in known and _asks_the_same(findings, case, known[case.row])
            }
    explainer, left = evaluation.fitted(explainer), 1.0
    chosen: list[Case] = []
    for cases, share in [(first, 1), (wrong, 2 / 3 if right else 1), (right, 1)]:
        open_cases = [case for case in cases if case not in found]
        affordable, spent = _affordable(findings, explainer, open_cases, share * left)
        chosen, left = chosen + affordable, left - spent
    found |= _search(findings, explainer, chosen)
    return {case: _removal(findings, explainer, case.row, why) for case, why in found.items()}


def _asks_the_same(findings: Findings, case: Case, why: Explanation) -> bool:
    n_compared = 1 if findings.evaluation.task.is_binary else 2
    return tuple(groups_of(findings, why)[:n_compared]) == case.groups[:n_compared]


def _search(findings: Findings, explainer: Any, cases: list[Case]) -> dict[Case, Explanation]:
    evaluation, found = findings.evaluation, {}
    for case in cases:
        if not case.groups:
            threshold = _edge_of_right(findings.decisions, case.row)
            for_row = copy.copy(explainer).set_params(threshold=threshold)
            [found[case]] = evaluation.explain(for_row, [case.row])
    of_classes, labels = [case for case in cases if case.groups], evaluation.task.labels
    asked = []
    for case in of_classes:
        named = zip(("target", "against"), case.groups, strict=False)
        asked.append((case.row, {name: labels[group] for name, group in named}))
    for case, (_, why) in zip(of_classes, evaluation.answer(explainer, asked), strict=True):
        found[case] = why
    return found


def _affordable(
    findings: Findings, explainer: Any, cases: list[Case], share: float
) -> tuple[list[Case], float]:
    """Return the shortest cases within a share of the budget, and the share that they take."""
    evaluation, chosen, spent = findings.evaluation, [], 0.0
    plan = protocol.plan_of(explainer, evaluation.adapter)
    for case in sorted(cases, key=lambda case: findings.sizes[case.row]):
        [document] = evaluation.read([case.row])
        size = document.n_words + _OVERHEAD
        if plan.pass_cost in _PASS_WORDS:
            cost = plan.passes_for(document) * size / _PASS_WORDS[plan.pass_cost]
        else:
            cost = size / _FAST_PATH_WORDS
        if spent + cost > share:
            break
        chosen.append(case)
        spent += cost
    return chosen, spent


def _edge_of_right(decisions: Decisions, row: int) -> float:
    """Return the nearest value at which a regressor's prediction turns right or wrong."""
    assert decisions.tolerance is not None
    truth, prediction = decisions.evaluation.truth[row], decisions.evaluation.decisions[row]
    return float(truth + (decisions.tolerance if prediction >= truth else -decisions.tolerance))


def _removal(findings: Findings, explainer: Any, row: int, why: Explanation) -> dict[str, Any]:
    decisions, after, outcome = findings.decisions, None, ""
    if why.counterfactual is not None:
        after = decisions.describe(why.counterfactual)
        outcome = decisions.outcome_of(row, why.counterfactual)
    phrases = [phrase[:2] for phrase in why.phrases]
    return {
        "phrases": phrases,
        "after": after,
        "outcome": outcome,
        "limit": int(explainer.max_words),
    }
