"""Why a document got its prediction: the words that it hangs on, and the rows that taught it."""

import copy
from collections.abc import Sequence
from typing import Any

from skxai._explainers import CounterfactualExplainer, protocol
from skxai._explanation import Explanation
from skxai._report.decisions import NumberDecisions
from skxai._report.findings import Findings
from skxai._utils import shorten
from skxai.audit._examples import EXACT, TrainingSet
from skxai.audit._row_weights import OtherRowsError

# Counterfactuals are searched within one of these budgets: in words on a fast path, and otherwise
# in the words of all planned copies, for an ordinary model and for a costly one.
_QUICK_WORDS, _COPIED_WORDS, _COSTLY_COPIED_WORDS = 30_000, 3_000_000, 25_000
_OVERHEAD = 20  # words for each document or copy
_MOST_BLAMED, _N_EXAMPLES = 500, 3


def counterfactuals(findings: Findings, mistakes: list[int], others: list[int]) -> dict[int, Any]:
    """Search the shortest documents first. Mistakes get two thirds of the budget, or more."""
    evaluation, decisions = findings.evaluation, findings.decisions
    is_regressor = isinstance(decisions, NumberDecisions)
    explainer = CounterfactualExplainer(evaluation.model, threshold=0.0 if is_regressor else None)
    found: dict[int, Explanation] = {}
    for trial in findings.trials if not is_regressor else ():
        if trial.explanations[0].is_counterfactual:
            explainer = trial.explainer
            found = dict(zip(evaluation.sample.tolist(), trial.explanations, strict=True))
    explainer = evaluation.fitted(explainer)
    mistakes, others = ([row for row in rows if row not in found] for rows in (mistakes, others))
    rows, spent = _affordable(findings, explainer, mistakes, 2 / 3 if others else 1)
    rows += _affordable(findings, explainer, others, 1 - spent)[0]
    if isinstance(decisions, NumberDecisions):
        for row in rows:
            own = copy.copy(explainer).set_params(threshold=_edge_of_right(decisions, row))
            [found[row]] = evaluation.explain(own, [row])
    else:
        targets = {}
        if evaluation.task.name == "multilabel":
            targets["target"] = [_label_in_question(findings, row) for row in rows]
        found.update(zip(rows, evaluation.explain(explainer, rows, **targets), strict=True))
    return {row: _removal(findings, row, why) for row, why in found.items()}


def _affordable(
    findings: Findings, explainer: Any, rows: list[int], share: float
) -> tuple[list[int], float]:
    """Return the shortest rows within a share of the budget, and the share that they take."""
    evaluation, chosen, spent = findings.evaluation, [], 0.0
    copied_words = _COSTLY_COPIED_WORDS if evaluation.adapter.is_costly else _COPIED_WORDS
    for row in sorted(rows, key=findings.sizes.__getitem__):
        [document] = evaluation.read([row])
        n_copies, size = protocol.planned_copies(explainer, document), document.n_words + _OVERHEAD
        cost = size / _QUICK_WORDS if n_copies is None else n_copies * size / copied_words
        if spent + cost > share:
            break
        chosen.append(row)
        spent += cost
    return chosen, spent


def _edge_of_right(decisions: NumberDecisions, row: int) -> float:
    """Return the nearest value at which a prediction turns from right to wrong, or back."""
    side = 1 if decisions.errors[row] >= 0 else -1
    return float(decisions.evaluation.truth[row] + side * decisions.tolerance)


def _label_in_question(findings: Findings, row: int) -> Any:
    return (findings.mistake_explanations.get(row) or findings.explanations[row]).target


def _removal(findings: Findings, row: int, why: Explanation) -> dict[str, Any]:
    decisions, after, outcome = findings.decisions, None, ""
    if why.counterfactual is not None:
        after = decisions.describe(why.counterfactual)
        if isinstance(decisions, NumberDecisions):
            outcome = decisions.outcome_of(why.counterfactual - findings.evaluation.truth[row])
        else:
            given = why.counterfactual
            given = set(given) if isinstance(given, tuple) else {given}
            truth = {decisions.labels[group] for group in decisions.truth[row]}
            outcome = "right" if given == truth else "wrong"
    return {"phrases": [phrase[:2] for phrase in why.phrases], "after": after, "outcome": outcome}


def training_rows(findings: Findings, rows: Sequence[int]) -> dict[int, Any]:
    """Return the training examples of those documents, if the training rows were given."""
    evaluation, context, rows = findings.evaluation, findings.context, rows[:_MOST_BLAMED]
    if context.X_train is None or context.y_train is None or not rows:
        return {}
    training = TrainingSet(evaluation.adapter, context.X_train, context.y_train, is_quick=True)
    labels = [_label_in_question(findings, row) for row in rows]
    question = evaluation.inputs[rows], evaluation.task.columns_of(labels, "").tolist(), _N_EXAMPLES
    try:
        found = training.examples(*question)
    except OtherRowsError:  # the page then calls them the nearest
        training.head = None
        found = training.examples(*question)
    return {
        row: {
            "exact": examples.method == EXACT,
            "target": examples.column,
            "rows": [
                [
                    context.training_name(example.row),
                    findings.decisions.describe(training.label_of(example.row)),
                    float(f"{example.amount:.2g}"),
                    [shorten(word, 30) for word in example.words],
                    shorten(training.texts[example.row], 200),
                ]
                for example in examples.ranked
                if example.amount > 0
            ],
        }
        for row, examples in zip(rows, found, strict=True)
    }
