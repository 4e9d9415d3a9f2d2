"""What the report says of one model."""

from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters import flatten
from skxai._explainers import BaselineExplainer, ExternalExplainer
from skxai._explanation import Explanation
from skxai._report.decisions import Decisions, shorten
from skxai._report.shortcuts import Shortcut, ShortcutSearch
from skxai._report.terms import Term, top_terms
from skxai._utils import Array
from skxai.metrics._comparison import Comparison, Trial

_WIDER = 10  # top words and shortcuts take this many times the sample
_MAX_CHARACTERS = 10_000_000  # and no more text than this
_MAX_GROUPS = 40
_N_TERMS, _N_CONFUSIONS, _N_CONFUSED = 8, 5, 50


class Group(NamedTuple):
    """The words of a class, or of a regressor's direction."""

    title: str
    n_documents: int
    words: list[Term]
    phrases: list[Term]


class Confusion(NamedTuple):
    """One kind of mistake."""

    truth: int | None  # None for a regressor
    predicted: int | None
    title: str
    n_documents: int
    rows: Array  # those that were explained
    words: list[Term]


class Findings:
    """All sections but the browser. Each is computed when it is first read."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.decisions = comparison, Decisions(comparison)
        self.table = sorted(comparison.trials, key=_is_baseline)
        self.trials = [trial for trial in self.table if not _is_baseline(trial)] or self.table
        self.name = ", ".join(str(trial.name) for trial in self.trials)
        self.model_type = type(flatten(comparison.model)[-1]).__name__
        # Only scores with a sign tell what a word speaks for.
        self.lead = max(self.trials, key=lambda t: (_is_signed(t), t.figures["deletion_area"]))
        self.is_costly = self.lead.explainer._is_costly(comparison.adapter)

        rows = comparison.order[: _WIDER * len(comparison.sample)]
        sizes = np.cumsum([len(comparison.inputs.texts[row]) for row in rows])
        self.rows = rows[: max(len(comparison.sample), int(np.sum(sizes <= _MAX_CHARACTERS)))]

    @cached_property
    def shortcuts(self) -> list[Shortcut]:
        """The suspects."""
        return ShortcutSearch(self.decisions, self.rows).run()

    @cached_property
    def explained(self) -> list[tuple[int, Explanation]]:
        """The rows that the top words come from, with their explanations."""
        sample = self.comparison.sample
        rows = sample if self.is_costly else self.rows
        more = self._explain(rows[len(sample) :])
        return list(zip(rows.tolist(), [*self.lead.explanations, *more], strict=True))

    @cached_property
    def groups(self) -> list[Group]:
        """The top words and phrases of the commonest classes, or of both directions."""
        decisions, n_all = self.decisions, len(self.explained)
        if decisions.threshold is not None:
            titles = {1: "Raises the prediction", -1: "Lowers the prediction"}
            titles = titles if _is_signed(self.lead) else {1: "Moves the prediction"}
            return [
                Group(title, n_all, *top_terms(self.explained, _N_TERMS, sign=sign))
                for sign, title in titles.items()
            ]
        by_class: list[list[tuple[int, Explanation]]] = [
            [] for _ in range(decisions.adapter.n_outputs)
        ]
        for row, why in self.explained:
            by_class[decisions.predicted[row]].append((row, why))
        commonest = sorted(range(len(by_class)), key=lambda code: -len(by_class[code]))
        return [
            Group(decisions.names[code], len(by_class[code]), *top_terms(by_class[code], _N_TERMS))
            for code in sorted(commonest[:_MAX_GROUPS])
        ]

    @cached_property
    def confusions(self) -> list[Confusion]:
        """The commonest mistakes, and the words that speak for the wrong answer."""
        decisions, comparison = self.decisions, self.comparison
        wrong = comparison.order[decisions.is_wrong[comparison.order]]
        if decisions.threshold is not None:
            signs = np.sign(comparison.predictions[wrong] - comparison.y[wrong])
            return [
                self._confusion(None, None, title, wrong[signs == sign], sign)
                for sign, title in {1: "Predicted too high", -1: "Predicted too low"}.items()
                if sign in signs
            ]
        pairs = np.column_stack([decisions.truth[wrong], decisions.predicted[wrong]])
        counts = Counter(map(tuple, pairs.tolist())).most_common(_N_CONFUSIONS)
        return [
            self._confusion(pair[0], pair[1], "", wrong[(pairs == pair).all(axis=1)], 1)
            for pair, _ in counts
        ]

    def _confusion(
        self, truth: int | None, predicted: int | None, title: str, rows: Array, sign: int
    ) -> Confusion:
        some, contrast = rows[: _N_CONFUSED // 5 if self.is_costly else _N_CONFUSED], {}
        can_contrast = not isinstance(self.lead.explainer, ExternalExplainer)
        if can_contrast and truth is not None and truth < self.decisions.adapter.n_outputs:
            contrast = {"against": self.decisions.labels[truth]}
        explained = zip(some.tolist(), self._explain(some, **contrast), strict=True)
        words, _ = top_terms(explained, _N_TERMS, sign=sign if _is_signed(self.lead) else 1)
        return Confusion(truth, predicted, title, len(rows), some, words)

    def _explain(self, rows: Array, **contrast: Any) -> Any:
        return self.lead.explainer.explain(self.comparison.take(rows), **contrast)

    @property
    def label(self) -> str:
        """What the page calls the model."""
        return shorten(f"{self.model_type} ({self.name})")


def _is_baseline(trial: Trial) -> bool:
    return isinstance(trial.explainer, BaselineExplainer)


def _is_signed(trial: Trial) -> bool:
    return trial.explanations[0].signed
