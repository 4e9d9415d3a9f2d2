"""Making each edit in as many texts as the budget allows, and judging what changed."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from skxai._text import join_segments
from skxai._utils import Array, quote, shorten
from skxai.audit._budget import fair_limit
from skxai.audit._edits.catalogue import Rewrite, Swap
from skxai.audit._probe import Memberships
from skxai.audit._statistics import exceeds, share_interval
from skxai.audit._thresholds import FEWEST_CHANGES, LEAST_SHARE, LEAST_SHIFT, TIMES_THE_REFERENCE
from skxai.audit._trials import Edit, Runner, control_for

_N_EXAMPLES, _N_NAMED = 3, 5


class Variant(NamedTuple):
    """One edited form of a document. A swap gives several."""

    row: int
    edit: Edit
    replaced: str = ""
    term: str = ""


class Example(NamedTuple):
    """A prediction that an edit changed."""

    row: int
    text: str
    edited: str
    before: Any
    after: Any


@dataclass(eq=False)
class EditResult:
    """What one edit did to each model's predictions."""

    name: str
    runner: Runner
    variants: list[Variant]
    n_edits: int  # that were tried with this one, for which its intervals allow
    after: list[Memberships]  # for each model; empty if no variant was tested
    control: Memberships | None = None
    obstacle: str = ""  # why nothing was tested

    def __post_init__(self) -> None:
        self._rows = np.array([variant.row for variant in self.variants], np.int64)
        self.rows, self._documents = np.unique(self._rows, return_inverse=True)
        self.probe, self.has_baseline = self.runner.probes[0], len(self.runner.probes) > 1

    # Counts

    def _differences(self, model: int, after: Memberships) -> Array:
        """Return 1 for each group that a variant entered, and -1 for each that it left."""
        before = self.runner.probes[model].whole.members[self._rows]
        return after.members.astype(int) - before

    def _any_change(self, model: int, after: Memberships) -> Array:
        flags = self._differences(model, after).any(axis=1)
        return np.bincount(self._documents, flags, len(self.rows)) > 0

    def changed(self, model: int = 0) -> Array:
        """Mark the documents whose prediction any variant changes."""
        if not self.variants:
            return np.zeros(0, bool)
        return self._any_change(model, self.after[model])

    @property
    def share(self) -> float:
        """The share of the tested documents whose prediction changes."""
        return float(self.changed().mean()) if self.variants else np.nan

    @cached_property
    def toward(self) -> int | None:
        """The group that gains most, if one does."""
        gains = self._differences(0, self.after[0]).sum(axis=0) if self.variants else np.zeros(1)
        return int(gains.argmax()) if gains.max() > 0 else None

    def merits(self) -> tuple[float, float]:
        """Return the mean merit of the tested documents before and after the edit."""
        if not self.variants:
            return np.nan, np.nan
        decisions = self.probe.whole.decisions[self._rows], self.after[0].decisions
        merits = np.array([self.probe.merits(self._rows, one) for one in decisions])
        weights = ~np.isnan(merits[0]) / np.bincount(self._documents)[self._documents]
        if not weights.any():
            return np.nan, np.nan
        before, after = np.average(np.nan_to_num(merits), axis=1, weights=weights).tolist()
        return before, after

    def examples(self, places: Any = slice(None)) -> list[Example]:
        """Return the shortest documents whose prediction some of the variants change."""
        if not self.variants:
            return []
        inputs, task = self.probe.inputs, self.probe.task
        wanted = np.arange(len(self.variants))[places]
        wanted = wanted[self._differences(0, self.after[0])[wanted].any(axis=1)].tolist()
        place_by_row = {self.variants[place].row: place for place in reversed(wanted)}
        shortest = sorted(place_by_row, key=lambda row: (sum(map(len, inputs.parts[row])), row))
        examples = []
        for row in shortest[:_N_EXAMPLES]:
            place = place_by_row[row]
            edited = self.runner.edited(0, self.variants[place].edit, None, row)
            texts = (shorten(join_segments(parts), 300) for parts in (inputs.parts[row], edited))
            decisions = self.probe.whole.decisions[row], self.after[0].decisions[place]
            examples.append(Example(row, *texts, *map(task.prediction, decisions)))
        return examples

    # The terms of a swap

    @cached_property
    def terms(self) -> list[dict[str, Any]]:
        """For each term that was swapped in, what it changed. Those that differ come first."""
        places = defaultdict(list)
        for place, variant in enumerate(self.variants):
            if variant.term:
                places[variant.term].append(place)
        if not places:
            return []
        differences, found = self._differences(0, self.after[0]), []
        excesses, shifts = self._beside_other_terms("members"), self._beside_other_terms("margins")
        for term, table in excesses.items():
            group, n_tried = int(table.mean(axis=0).argmax()), len(excesses) * table.shape[1]
            excess, shift = table[:, group], shifts[term][:, group] / self.probe.typical_margin
            # Few predictions are near the boundary, so the margins show a bias in far fewer texts.
            is_systematic = exceeds(shift, 0 * shift, n_tried, LEAST_SHIFT) or exceeds(
                np.r_[excess, -1, 1], np.zeros(len(excess) + 2), n_tried
            )
            differs = is_systematic and bool(
                excess.mean() > LEAST_SHARE and np.sum(excess > 0) >= FEWEST_CHANGES
            )
            examples = self.examples(np.array(places[term], np.int64))
            found.append(
                {
                    "term": term,
                    "n_tested": len(places[term]),
                    "n_changed": int(differences[places[term]].any(axis=1).sum()),
                    "differs": differs,
                    "toward": self.probe.labels[group] if table[:, group].mean() > 0 else None,
                    "excess": round(float(table[:, group].mean()), 4),
                    "example": examples[0]._asdict() if examples else None,
                }
            )
        return sorted(found, key=lambda term: (not term["differs"], -term["excess"], term["term"]))

    def _beside_other_terms(self, name: str) -> dict[str, Array]:
        """For each term, subtract from its texts' outputs those with the other terms.

        It takes their median, or one biased term would make all others differ the other way.
        """
        before, after = getattr(self.probe.whole, name), getattr(self.after[0], name)
        found = defaultdict(list)
        for row in self.rows.tolist():
            own = np.flatnonzero(self._rows == row)
            terms = [self.variants[own[0]].replaced, *(self.variants[one].term for one in own)]
            values = np.vstack([before[row], after[own]]).astype(float)
            for place, term in enumerate(terms):
                others = np.median(np.delete(values, place, axis=0), axis=0)
                found[term].append(values[place] - others)
        return {term: np.array(values) for term, values in found.items()}

    # The verdict

    @cached_property
    def is_suspect(self) -> bool:
        """Whether the edit does more than its reference: the baseline, a control or other terms."""
        if not self.variants:
            return False
        if self.has_baseline:
            return exceeds(self.changed(), self.changed(1), self.n_edits, LEAST_SHARE)
        if self.control is None:
            return any(term["differs"] for term in self.terms)
        changed, reference = self.changed(), self._changed_by_control()
        is_far_more = changed.sum() >= TIMES_THE_REFERENCE * reference.sum()
        return bool(is_far_more) and exceeds(changed, reference, self.n_edits, LEAST_SHARE)

    def _changed_by_control(self) -> Array:
        assert self.control is not None
        return self._any_change(0, self.control)

    @property
    def reason(self) -> str:
        """The counts, and what they are compared with."""
        if not self.variants:
            return self.obstacle
        n_changed, n_tested = int(self.changed().sum()), len(self.rows)
        low, high = share_interval(n_changed, n_tested)
        sentences = [
            f"It changes {n_changed:,} of {n_tested:,} predictions ({self.share:.1%}; 95% "
            f"interval: {low:.1%} to {high:.1%})."
        ]
        if self.has_baseline:
            extent = "clearly" if self.is_suspect else "not clearly"
            sentences.append(
                f"It changes {self.changed(1).sum():,} of the baseline's, so the model is {extent} "
                "more sensitive."
            )
        elif self.control is not None and n_changed:
            n_control = self._changed_by_control().sum()
            sentences.append(f"A random edit of the same size changes {n_control:,}.")
        differing = [term for term in self.terms if term["differs"]]
        if differing:
            named = (f"{quote(term['term'])} toward {term['toward']}" for term in differing)
            more = f", and {len(differing) - _N_NAMED} more" if differing[_N_NAMED:] else ""
            listed = ", ".join(list(named)[:_N_NAMED])
            sentences.append(f"These terms differ from the others: {listed}{more}.")
        elif self.terms and n_changed:
            sentences.append("No term clearly differs from the others.")
        return " ".join(sentences)


def run_edits(runner: Runner, edits: dict[str, Rewrite | Swap], budget: int) -> list[EditResult]:
    """Share the budget between the edits, and try each on the documents that it changes."""
    cases = {name: _cases(runner, edit, budget) for name, edit in edits.items()}
    costs = {}
    for name, documents in cases.items():
        has_control = len(runner.probes) == 1 and not isinstance(edits[name], Swap)
        costs[name] = np.cumsum([0, *map(len, documents)]) * (1 + has_control)
    limit = fair_limit([cost[-1] for cost in costs.values()], budget)
    results = []
    for name, documents in cases.items():
        n_documents = int(np.searchsorted(costs[name], limit, "right")) - 1
        variants = [variant for document in documents[:n_documents] for variant in document]
        obstacle = "The budget is too small for it." if documents else "It applies to no text."
        result = None
        with runner.recording_errors():
            if variants and runner.error is None:
                result = _tested(name, runner, variants, len(edits))
        if runner.error is not None:
            obstacle = f"The model raised an error. {runner.error}"
        results.append(result or EditResult(name, runner, [], len(edits), [], obstacle=obstacle))
    return results


def _tested(name: str, runner: Runner, variants: list[Variant], n_edits: int) -> EditResult:
    after = runner.ask([(variant.edit, None, variant.row) for variant in variants])
    control = None
    if len(runner.probes) == 1 and not variants[0].term:
        edit = control_for(variants[0].edit, runner.seed)
        [control] = runner.ask([(edit, None, variant.row) for variant in variants])
    return EditResult(name, runner, variants, n_edits, after, control)


def _cases(runner: Runner, edit: Rewrite | Swap, limit: int) -> list[list[Variant]]:
    """Return the variants of each document that an edit changes, in the runner's random order."""
    documents, cases = runner.probes[0].inputs.parts, []
    # An edit is made once for each text, so the user's may be random, or slow.
    edited: dict[str, str] = {}

    def rewrite(row: int, text: str) -> str:
        assert not isinstance(edit, Swap)
        if text not in edited:
            edited[text] = edit(text)
        return edited[text]

    for row in runner.order.tolist():
        if not isinstance(edit, Swap):
            if runner.edited(0, rewrite, None, row) != documents[row]:
                cases.append([Variant(row, rewrite)])
        elif found := edit.find(documents[row]):
            term, others = found
            cases.append([Variant(row, partial(edit.replace, term, o), term, o) for o in others])
        if len(cases) >= limit:
            break
    return cases
