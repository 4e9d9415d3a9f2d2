"""The training rows that taught the answer to each question."""

from typing import Any

import numpy as np

from skxai._report.causes.cases import Case, direction
from skxai._report.findings import Findings
from skxai._tasks import Target
from skxai._utils import shorten
from skxai.audit._internal import Examples, OtherRowsError, Ranking, TrainingRow, TrainingSet
from skxai.display._internal import SEGMENT_MARK

_MOST_TRACED, _N_EXAMPLES = 500, 3


def training_rows(
    findings: Findings, mistakes: list[Case], right: list[Case]
) -> dict[Case, dict[str, Any]]:
    """Return the training examples of the first cases, if the training rows were given."""
    evaluation, y_train = findings.evaluation, findings.context.y_train
    cases = [*mistakes[: _MOST_TRACED * 4 // 5], *right][:_MOST_TRACED]
    if findings.training is None or y_train is None or not cases:
        return {}
    training = TrainingSet(evaluation.adapter, findings.training, y_train, is_quick=True)
    targets = [Target(*case.groups or (0,)) for case in cases]  # type: ignore[arg-type]
    signs = [direction(findings.decisions, case.row, case.groups) for case in cases]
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


def _ranked_by(example: TrainingRow) -> str:
    """Name the most telling of the figures that a row has."""
    names = "effect", "contribution", "similarity"
    return next(name for name in names if not np.isnan(getattr(example, name)))
