"""What the report says of one model."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skxai._adapters import Inputs, Predictions, step_names
from skxai._explainers import protocol
from skxai._explanation import Explanation, Term, top_terms
from skxai._report.context import Context
from skxai._report.decisions import Decisions
from skxai._report.figures import best_trials
from skxai._tasks import Mistake
from skxai._utils import count_within, shorten
from skxai.audit._internal import (
    Audit,
    Finding,
    Probe,
    Runner,
    Seen,
    Training,
    Truth,
    automatic_budget,
    checked_inputs,
    choose_edits,
    edits_table,
    other_columns,
    raise_model_error,
    run_edits,
    slices_table,
)
from skxai.metrics._internal import Comparison, Trial, small_classes_caveat

if TYPE_CHECKING:
    import pandas as pd

_WIDER = 10  # top words and the audit take this many times the sample
_MAX_CHARACTERS = 10_000_000  # and no more text than this
# Beyond the sample, the main explainer may take this many characters for each section.
_QUICK_CHARACTERS, _SLOW_CHARACTERS, _TRANSFORMER_CHARACTERS = 3_000_000, 150_000, 30_000
_MAX_GROUPS, _FEWEST_PER_GROUP = 200, 5
_EDITS_DIVISOR = 3  # the edits get a third as much as the search for shortcuts
_N_TERMS, _N_CONFUSED = 8, 50
_N_KEY_ROWS = 50  # of each of the two kinds
_MOST_QUESTIONS = 8  # wrong labels of one document

ExplainedSample = list[tuple[int, Explanation]]  # each with its row


class Group(NamedTuple):
    """The words of a class, or of a regressor's direction."""

    title: str
    rows: list[int]  # those that were explained
    n_predicted: int
    words: list[Term]
    phrases: list[Term]


class Confusion(NamedTuple):
    """One kind of mistake, with its words."""

    mistake: Mistake
    n_explained: int
    words: list[Term]


class Findings:
    """All sections but the browser. Each is computed when it is first read."""

    def __init__(self, comparison: Comparison, context: Context) -> None:
        self.comparison = comparison
        self.evaluation = evaluation = comparison.evaluation
        self.context, self.decisions = context, Decisions(evaluation)
        self.table = sorted(
            comparison.trials, key=lambda trial: (_is_baseline(trial), not _is_preferred(trial))
        )
        self.trials = [trial for trial in self.table if not _is_baseline(trial)] or self.table
        self.baselines = [trial for trial in self.table if _is_baseline(trial)]
        self.name = ", ".join(str(trial.name) for trial in self.trials)
        self.steps = step_names(evaluation.model)
        # The main explainer must be signed, to show what a word supports. Speed breaks a tie.
        best = best_trials(list(filter(_is_signed, self.trials)) or self.trials, "deletion_area")
        self.main = max([*filter(_is_preferred, self.trials)] or best, key=_takes_one_pass)
        self.is_slow = protocol.plan_of(self.main.explainer, evaluation.adapter).is_slow
        self.sizes = np.array(evaluation.inputs.sizes)
        rows = evaluation.order[: _WIDER * evaluation.n_wanted]
        n_fitting = count_within(self.sizes[rows], _MAX_CHARACTERS)
        self.rows = rows[: max(evaluation.n_wanted, n_fitting)]

    @property
    def label(self) -> str:
        """What the page calls the model."""
        return shorten(f"{self.steps[-1]} ({self.name})")

    @property
    def n_vectors(self) -> int:
        """The number of documents behind an EPI that says nothing else."""
        return max(trial.vectors.shape[0] for trial in self.table)

    @property
    def epi_caveat(self) -> str:
        """What to know before reading the EPI, if anything."""
        return small_classes_caveat(self.main.epi)

    # How far its quality holds

    @cached_property
    def training(self) -> Inputs | None:
        """The training documents, if they were given."""
        X_train = self.context.X_train
        return (
            None if X_train is None else checked_inputs(self.evaluation.adapter, X_train, "X_train")
        )

    @cached_property
    def seen(self) -> Seen | None:
        """The documents that repeat a training document."""
        return None if self.training is None else Seen.of(self.evaluation.inputs, self.training)

    @property
    def seen_figures(self) -> dict[str, float]:
        """Their number, and the quality without them."""
        evaluation = self.evaluation
        judged = evaluation.task, evaluation.truth, evaluation.decisions
        return {} if self.seen is None else self.seen.figures(*judged)

    @property
    def seen_note(self) -> str:
        """The same in words, if there are any."""
        evaluation, seen = self.evaluation, self.seen
        if seen is None or not seen.share:
            return ""
        everyone = np.arange(len(evaluation))
        rest = seen.quality(evaluation.task, evaluation.truth, evaluation.decisions, everyone)
        return f"{seen.sentence} {rest}"

    @cached_property
    def slices(self) -> "pd.DataFrame":
        """The weak slices. They need no more predictions, so they take all the text that fits."""
        evaluation, order = self.evaluation, self.evaluation.order
        rows = np.sort(order[: max(count_within(self.sizes[order], _MAX_CHARACTERS), 1)])
        merits = evaluation.task.merits(evaluation.truth[rows], evaluation.decisions[rows])
        inputs = evaluation.inputs
        return slices_table(evaluation.task, inputs, rows, merits, other_columns(inputs))

    # What the model relies on

    @cached_property
    def audit(self) -> Audit:
        """The audit. Its rows are positions in `rows`."""
        evaluation, context, adapter = self.evaluation, self.context, self.evaluation.adapter
        known = Predictions(evaluation.outputs[: len(self.rows)], evaluation.decisions[self.rows])
        truth = Truth(evaluation.truth[self.rows], np.ones(len(self.rows), bool))
        probe = Probe(
            adapter, evaluation.inputs[self.rows], truth, known=known, n_jobs=evaluation.n_jobs
        )
        training = None if self.training is None else Training([self.training])
        audit = Audit([probe], training, accept=context.accept, seed=evaluation.seed)
        raise_model_error(audit)
        return audit

    @cached_property
    def edits(self) -> "pd.DataFrame":
        """What the default edits do to the audit's documents."""
        probes, seed = [self.audit.probe], self.evaluation.seed
        runner, budget = Runner(probes, seed), automatic_budget(probes) // _EDITS_DIVISOR
        self.evaluation.adapter.announce(budget)
        return edits_table(runner, run_edits(runner, choose_edits("default", None, seed), budget))

    @property
    def _test_suspects(self) -> list[Finding]:
        return [found for found in self.audit.suspects if not found.is_training]

    @cached_property
    def cited_rows(self) -> list[int]:
        """The documents that show the suspects."""
        return [int(self.rows[row]) for found in self._test_suspects for row in found.example_rows]

    @cached_property
    def key_rows(self) -> list[int]:
        """What a reader opens first: the documents behind a suspect, and the worst mistakes."""
        experiments = (found.experiment for found in self._test_suspects)
        changed = [self.rows[experiment.changed_rows()].tolist() for experiment in experiments]
        of_suspects = [*self.cited_rows, *chain.from_iterable(changed)][:_N_KEY_ROWS]
        return list(dict.fromkeys([*of_suspects, *self.decisions.worst_rows[:_N_KEY_ROWS]]))

    # Explanations by the main explainer

    def affordable(self, rows: Iterable[int]) -> list[int]:
        """Take rows in their order, as far as the main explainer's allowance goes."""
        allowance = _SLOW_CHARACTERS if self.is_slow else _QUICK_CHARACTERS
        if self.evaluation.adapter.is_transformer:
            allowance = _TRANSFORMER_CHARACTERS
        listed = np.array(list(dict.fromkeys(rows)), np.int64)
        listed = listed[self.sizes[listed] <= allowance // 4]
        return listed[: count_within(self.sizes[listed] + 50, allowance)].tolist()

    def explain(self, rows: list[int]) -> dict[int, Explanation]:
        """Explain those rows with the main explainer."""
        explanations = self.evaluation.explain(self.main.explainer, rows)
        return dict(zip(rows, explanations, strict=True))

    @cached_property
    def explanations(self) -> dict[int, Explanation]:
        """Those of the predictions: for a random sample, with more of each rare class."""
        evaluation = self.evaluation
        known = dict(zip(evaluation.sample.tolist(), self.main.explanations, strict=True))
        wanted = evaluation.order[: evaluation.n_wanted] if self.is_slow else self.rows
        known |= self.explain([row for row in wanted.tolist() if row not in known])
        counts = Counter(group for row in known for group in self.decisions.predicted[row])
        ranked: list[tuple[int, int, int]] = []
        for row in evaluation.order.tolist():
            groups = self.decisions.predicted[row]
            fewest = min((counts[group] for group in groups), default=_FEWEST_PER_GROUP)
            if row not in known and fewest < _FEWEST_PER_GROUP:
                counts.update(groups)
                ranked.append((fewest, len(ranked), row))
        more = [*self.cited_rows, *self.key_rows, *(row for *_, row in sorted(ranked))]
        return known | self.explain(self.affordable(row for row in more if row not in known))

    @cached_property
    def mistake_explanations(self) -> dict[int, list[Explanation]]:
        """Why each mistake was made, as far as the allowance goes. Each wrong label has its own."""
        decisions = self.decisions
        can_contrast = protocol.info_of(self.main.explainer).can_contrast
        common = [mistake.rows[:_N_CONFUSED].tolist() for mistake in decisions.mistakes()]
        in_turn = [rows[place] for place in range(_N_CONFUSED) for rows in common if rows[place:]]
        key_rows = [row for row in self.key_rows if decisions.outcomes[row] != "right"]
        first = chain.from_iterable(zip(in_turn, key_rows, strict=False))
        rows = self.affordable([*first, *key_rows, *in_turn, *decisions.wrong_rows.tolist()])
        found: dict[int, list[Explanation]] = {row: [] for row in rows}
        waiting = []
        for row in rows:
            for question in decisions.questions(row)[:_MOST_QUESTIONS]:
                if not can_contrast:
                    question.pop("against", None)
                if row in self.explanations and self._answers(self.explanations[row], question):
                    found[row].append(self.explanations[row])
                else:
                    waiting.append((row, question))
        for row, why in self.evaluation.answer(self.main.explainer, waiting):
            found[row].append(why)
        return found

    def _answers(self, why: Explanation, question: dict[str, Any]) -> bool:
        if "against" in question:
            return why.contrastive and self.evaluation.task.n_outputs == 2
        return why.target == question.get("target", why.target)

    @cached_property
    def groups(self) -> list[Group]:
        """The top words and phrases of each class, or of both directions."""
        task, figures = self.evaluation.task, self.decisions.figures
        if not task.has_classes:
            explained, rows = list(self.explanations.items()), list(self.explanations)
            titles = {1: "Raises the prediction", -1: "Lowers the prediction"}
            titles = titles if _is_signed(self.main) else {1: "Moves the prediction"}
            return [
                Group(title, rows, len(rows), *top_terms(explained, _N_TERMS, sign=sign))
                for sign, title in titles.items()
            ]
        by_label: dict[object, ExplainedSample] = defaultdict(list)
        for row, why in self._of_each_predicted_label():
            by_label[why.target].append((row, why))
        commonest = sorted(range(task.n_outputs), key=lambda group: -figures[group].n_predicted)
        groups = []
        for group in sorted(commonest[:_MAX_GROUPS]):
            members, name = by_label[task.labels[group]], self.decisions.names[group]
            rows, n_predicted = [row for row, _ in members], figures[group].n_predicted
            groups.append(Group(name, rows, n_predicted, *top_terms(members, _N_TERMS)))
        return groups

    def _of_each_predicted_label(self) -> ExplainedSample:
        labels, explained, others = self.evaluation.task.labels, [], []
        for row, why in self.explanations.items():
            given = [labels[group] for group in self.decisions.predicted[row]]
            explained += [(row, why)] if why.target in given else []
            others += [(row, {"target": label}) for label in given if label != why.target]
        return explained + self.evaluation.answer(self.main.explainer, others)

    @cached_property
    def confusions(self) -> list[Confusion]:
        """The commonest mistakes, and the words that speak for the wrong answer."""
        return list(map(self._confusion, self.decisions.mistakes()))

    def _confusion(self, mistake: Mistake) -> Confusion:
        target = mistake.question.get("target")  # a document may have several wrong labels
        explained = [
            (row, why)
            for row in mistake.rows[:_N_CONFUSED].tolist()
            for why in self.mistake_explanations.get(row, ())
            if target is None or why.target == target
        ]
        sign = mistake.sign if _is_signed(self.main) else 1
        return Confusion(mistake, len(explained), top_terms(explained, _N_TERMS, sign=sign)[0])


def _is_baseline(trial: Trial) -> bool:
    return protocol.info_of(trial.explainer).is_baseline


def _is_preferred(trial: Trial) -> bool:
    return protocol.info_of(trial.explainer).is_preferred


def _takes_one_pass(trial: Trial) -> bool:
    return not protocol.info_of(trial.explainer).perturbs_text


def _is_signed(trial: Trial) -> bool:
    return trial.explanations[0].signed
