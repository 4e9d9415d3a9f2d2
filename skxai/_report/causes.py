"""The counterfactual and the training rows that answer the same question as a heatmap."""

import copy
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters import PassCost
from skxai._explainers import CounterfactualExplainer, protocol
from skxai._explanation import Explanation
from skxai._report.decisions import Decisions
from skxai._report.findings import Findings
from skxai._report.views import groups_of
from skxai._tasks import Target
from skxai._utils import shorten
from skxai.audit._internal import Example, Examples, OtherRowsError, Ranking, TrainingSet
from skxai.display._internal import SEGMENT_MARK

# The budget for counterfactuals. On a fast path it counts the documents' words once.
_FAST_PATH_WORDS = 30_000
# Otherwise it counts them once for each planned pass.
_PASS_WORDS = {PassCost.FULL: 3_000_000, PassCost.TRANSFORMER: 25_000}
_OVERHEAD = 20  # words for each document or pass
_MOST_TRACED, _N_EXAMPLES = 500, 3


class Case(NamedTuple):
    """One question about one document."""

    row: int
    groups: tuple[int, ...]  # the target and what it is set against; none for a regressor
    is_mistake: bool
    word: str  # the one in the heatmap that does most to cause the answer, or ""


def causes(findings: Findings) -> dict[int, dict[str, dict[str, Any]]]:
    """Return the causes for each document's main questions, under the keys of their heatmaps."""
    key_rows, mistakes = findings.key_rows, findings.mistake_explanations
    first = _cases(findings, key_rows)
    wrong = _cases(findings, [row for row in mistakes if row not in key_rows])
    sample = findings.evaluation.sample.tolist()
    right = _cases(findings, [row for row in sample if row not in mistakes and row not in key_rows])
    removals = _counterfactuals(findings, first, wrong, right)
    traced = _training_rows(findings, [*[*first, *wrong][: _MOST_TRACED * 4 // 5], *right])
    found: dict[int, dict[str, dict[str, Any]]] = defaultdict(dict)
    for case in [*first, *wrong, *right]:
        found[case.row]["-".join(map(str, case.groups))] = {
            "isMistake": case.is_mistake,
            "counterfactual": removals.get(case),
            "training": traced.get(case),
        }
    return found


def _cases(findings: Findings, rows: list[int]) -> list[Case]:
    """List the questions of those documents that have a heatmap."""
    mistakes, cases = findings.mistake_explanations, []
    for row in rows:
        if row in mistakes or row in findings.explanations:
            explanations = mistakes.get(row) or [findings.explanations[row]]
            cases += [_case(findings, row, why) for why in explanations]
    return cases


def _case(findings: Findings, row: int, why: Explanation) -> Case:
    groups = tuple(groups_of(findings, why))
    scores = why.scores * _direction(findings.decisions, row, groups)
    word = why.tokens[scores.argmax()] if why.signed and scores.max(initial=0) > 0 else ""
    return Case(row, groups, row in findings.mistake_explanations, word)


# Counterfactuals


def _counterfactuals(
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
    for names in [("target",), ("target", "against")]:
        alike = [case for case in cases if len(case.groups) == len(names)]
        question = {
            name: [evaluation.task.labels[case.groups[place]] for case in alike]
            for place, name in enumerate(names)
        }
        explanations = evaluation.explain(explainer, [case.row for case in alike], **question)
        found.update(zip(alike, explanations, strict=True))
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


# Training rows


def _training_rows(findings: Findings, cases: list[Case]) -> dict[Case, dict[str, Any]]:
    """Return the training examples of the first cases, if the training rows were given."""
    evaluation, y_train, cases = findings.evaluation, findings.context.y_train, cases[:_MOST_TRACED]
    if findings.training is None or y_train is None or not cases:
        return {}
    training = TrainingSet(evaluation.adapter, findings.training, y_train, is_quick=True)
    targets = [Target(*case.groups or (0,)) for case in cases]  # type: ignore[arg-type]
    signs = [_direction(findings.decisions, case.row, case.groups) for case in cases]
    inputs = evaluation.inputs[[case.row for case in cases]]
    question = inputs, targets, Ranking(_N_EXAMPLES, by_effect=True, sign=signs)
    try:
        found = training.examples(*question)
    except OtherRowsError:  # the page then calls them the nearest
        training.head = None
        found = training.examples(*question)
    return {
        case: _listed(findings, training, examples, sign) | _word_in_training(training, case)
        for case, examples, sign in zip(cases, found, signs, strict=True)
    }


def _direction(decisions: Decisions, row: int, groups: tuple[int, ...]) -> int:
    """Return -1 if the question is why a label was not given, or why a prediction is too low."""
    if not groups:
        return -1 if decisions.outcomes[row] == "too low" else 1
    return 1 if groups[0] in decisions.predicted[row] else -1


def _word_in_training(training: TrainingSet, case: Case) -> dict[str, Any]:
    """Describe the rows with the strongest word. One that many rows teach is in no top row."""
    rows = training.rows_with(case.word)
    if not len(rows):
        return {}
    task, truth = training.adapter.task, training.truth
    values = truth
    if case.groups:
        values = (
            truth[:, case.groups[0]] if task.labels_are_independent else truth == case.groups[0]
        )
    means = [float(f"{some.mean():.6g}") for some in (values[rows], values)]
    return {"word": [shorten(case.word, 30), len(rows), *means]}


def _listed(
    findings: Findings, training: TrainingSet, examples: Examples, sign: int
) -> dict[str, Any]:
    figure = _ranked_by(examples.ranked[0])
    sign = 1 if figure == "similarity" else sign
    rows = [
        [
            findings.context.training_name(example.row),
            findings.decisions.describe(training.label_of(example.row)),
            float(f"{amount:.2g}"),
            [shorten(word, 30) for word in example.words],
            shorten(SEGMENT_MARK.join(training.inputs.parts[example.row]), 200),
        ]
        for example in examples.ranked
        if (amount := sign * getattr(example, figure)) > 0
    ]
    return {"by": figure, "sign": sign, "rows": rows}


def _ranked_by(example: Example) -> str:
    """Name the most telling of the figures that a row has."""
    names = "effect", "contribution", "similarity"
    return next(name for name in names if not np.isnan(getattr(example, name)))
