"""What the report says of one model."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from skxai._adapters import flatten
from skxai._explainers import protocol
from skxai._explanation import Explanation
from skxai._report.decisions import Mistake, decisions_of
from skxai._report.excerpts import shorten
from skxai._report.shortcuts import Shortcut, ShortcutSearch
from skxai._report.terms import Term, top_terms
from skxai._utils import Array
from skxai.metrics._epi import small_classes_caveat
from skxai.metrics._trials import Comparison, Trial

_WIDER = 10  # top words and shortcuts take this many times the sample
_MAX_CHARACTERS = 10_000_000  # and no more text than this
_MAX_GROUPS = 40
_N_TERMS, _N_CONFUSED = 8, 50

Explained = list[tuple[int, Explanation]]  # each with its row


class Group(NamedTuple):
    """The words of a class, or of a regressor's direction."""

    title: str
    n_documents: int
    words: list[Term]
    phrases: list[Term]


class Confusion(NamedTuple):
    """One kind of mistake, as in `Mistake`, with its words."""

    truth: int | None
    predicted: int | None
    title: str
    n_documents: int
    rows: Array  # those that were explained
    words: list[Term]


class Findings:
    """All sections but the browser. Each is computed when it is first read."""

    def __init__(self, comparison: Comparison) -> None:
        self.evaluation = evaluation = comparison.evaluation
        self.decisions = decisions_of(evaluation)
        self.table = sorted(
            comparison.trials, key=lambda trial: (_is_baseline(trial), not _leads(trial))
        )
        self.trials = [trial for trial in self.table if not _is_baseline(trial)] or self.table
        self.name = ", ".join(str(trial.name) for trial in self.trials)
        self.model_type = type(flatten(evaluation.model)[-1]).__name__
        # Only scores with a sign tell what a word speaks for.
        self.lead = max(
            self.trials,
            key=lambda trial: (_leads(trial), _is_signed(trial), trial.figures["deletion_area"]),
        )
        self.is_costly = protocol.is_costly(self.lead.explainer)

        rows = evaluation.order[: _WIDER * evaluation.n_sampled]
        n_fitting = np.sum(np.cumsum(evaluation.inputs[rows].sizes) <= _MAX_CHARACTERS)
        self.rows = rows[: max(evaluation.n_sampled, int(n_fitting))]
        self.word_rows = evaluation.sample if self.is_costly else self.rows

    @property
    def label(self) -> str:
        """What the page calls the model."""
        return shorten(f"{self.model_type} ({self.name})")

    @property
    def n_vectors(self) -> int:
        """The number of documents behind an EPI that says nothing else."""
        return max(trial.vectors.shape[0] for trial in self.table)

    @property
    def epi_caveat(self) -> str:
        """What to know before reading the EPI, if anything."""
        return small_classes_caveat(self.lead.epi)

    @cached_property
    def shortcuts(self) -> list[Shortcut]:
        """The suspects."""
        return ShortcutSearch(self.decisions, self.rows).run()

    @cached_property
    def groups(self) -> list[Group]:
        """The top words and phrases of the commonest classes, or of both directions."""
        explained, task = self._explain_predictions(), self.evaluation.task
        if not task.has_classes:
            titles = {1: "Raises the prediction", -1: "Lowers the prediction"}
            titles = titles if _is_signed(self.lead) else {1: "Moves the prediction"}
            return [
                Group(title, len(explained), *top_terms(explained, _N_TERMS, sign=sign))
                for sign, title in titles.items()
            ]
        by_label: dict[object, Explained] = defaultdict(list)
        for row, why in explained:
            by_label[why.target].append((row, why))
        by_column = [by_label[label] for label in task.labels]
        commonest = sorted(range(task.n_outputs), key=lambda column: -len(by_column[column]))
        groups = []
        for column in sorted(commonest[:_MAX_GROUPS]):
            members, name = by_column[column], self.decisions.names[column]
            groups.append(Group(name, len(members), *top_terms(members, _N_TERMS)))
        return groups

    def _explain_predictions(self) -> Explained:
        """Explain each predicted class or label of the rows that the top words come from."""
        evaluation, task = self.evaluation, self.evaluation.task
        at_hand = dict(zip(evaluation.sample.tolist(), self.lead.explanations, strict=True))
        explained, rows, labels = [], [], []
        for row in self.word_rows.tolist():
            for column in task.predicted_columns(evaluation.decisions[row]):
                if row in at_hand and at_hand[row].target == task.labels[column]:
                    explained.append((row, at_hand[row]))
                else:
                    rows.append(row)
                    labels.append(task.labels[column])
        question = {"target": labels} if task.has_classes else {}
        more = evaluation.explain(self.lead.explainer, rows, **question)
        return [*explained, *zip(rows, more, strict=True)]

    @cached_property
    def confusions(self) -> list[Confusion]:
        """The commonest mistakes, and the words that speak for the wrong answer."""
        return list(map(self._confusion, self.decisions.mistakes()))

    def _confusion(self, mistake: Mistake) -> Confusion:
        rows = mistake.rows[: _N_CONFUSED // 5 if self.is_costly else _N_CONFUSED]
        question = dict(mistake.question)
        if not protocol.traits_of(self.lead.explainer).can_contrast:
            question.pop("against", None)
        explanations = self.evaluation.explain(self.lead.explainer, rows, **question)
        sign = mistake.sign if _is_signed(self.lead) else 1
        words, _ = top_terms(zip(rows.tolist(), explanations, strict=True), _N_TERMS, sign=sign)
        groups = mistake.truth, mistake.predicted
        return Confusion(*groups, mistake.title, len(mistake.rows), rows, words)


def _is_baseline(trial: Trial) -> bool:
    return protocol.traits_of(trial.explainer).is_baseline


def _leads(trial: Trial) -> bool:
    return protocol.traits_of(trial.explainer).leads


def _is_signed(trial: Trial) -> bool:
    return trial.explanations[0].signed
