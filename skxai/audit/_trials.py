"""Making one edit in many texts, and measuring what that does to one or two models."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skxai._text import Parts, chunk_spans, cut_out
from skxai._utils import Array, batches, random_for
from skxai.audit._probe import Memberships, Probe

Edit = Callable[[int, str], str]  # from a row and one of its texts to the edited text

OUT, IN = -1, 1  # whether an edit should move a text out of a group, or into it
_CHARACTERS_AT_ONCE = 4_000_000


class Outcomes(NamedTuple):
    """The results for some edited texts. Each array has shape (n_edits, n_models)."""

    shifts: Array  # of the margin in the trial's direction, as a share of the typical margin
    losses: Array  # the same as a share of the document's own margin, from -1 to 1
    moved: Array  # whether the document crossed the group's boundary in that direction
    changed: Array  # whether the prediction changed in any way
    gains: Array  # the change in the task's merit


@dataclass(eq=False)
class EditTrial:
    """An edit, and the documents to make it in. The first of them have been tested."""

    runner: "Runner"
    edit: Edit
    segment: int | None  # None for all segments
    rows: Array
    group: int | None  # None for whichever group each document is predicted to be in
    direction: int = OUT

    def __post_init__(self) -> None:
        numbers = np.zeros((0, len(self.runner.probes)))
        self.outcomes = Outcomes(numbers, numbers, numbers > 0, numbers > 0, numbers)

    @property
    def n_tested(self) -> int:
        """How many documents have been tested."""
        return len(self.outcomes.shifts)

    def with_edit(self, edit: Edit) -> "EditTrial":
        """Return an untested trial of another edit in the same documents."""
        return EditTrial(self.runner, edit, self.segment, self.rows, self.group, self.direction)


class Runner:
    """Runs trials with one or two models on the same documents, and counts the edits.

    The first model is the one that is audited. After a model has raised an error, nothing more is
    run, so that the caller can finish with what has been measured.
    """

    def __init__(self, probes: list[Probe], seed: int) -> None:
        self.probes, self.seed, self.n_edits = probes, seed, 0
        self.error: Exception | None = None
        self.n_documents = len(probes[0].inputs)
        self.order = np.random.RandomState(seed).permutation(self.n_documents)
        self._ranks = self.order.argsort()
        self.columns = np.array([probe.columns_for(probes[0]) for probe in probes])
        # For each model, the documents of each of the first model's groups.
        self.members = [
            probe.whole.members[:, columns] & (columns >= 0)
            for probe, columns in zip(probes, self.columns, strict=True)
        ]
        if not self.members[0].any():  # no label is ever predicted, so use the likeliest
            likeliest = probes[0].whole.margins.argmax(axis=1)
            self.members[0][np.arange(self.n_documents), likeliest] = True
        self.members_of_any = np.any(self.members, axis=0)

    def shuffled(self, rows: Array) -> Array:
        """Put rows in the random order in which all trials take them."""
        return rows[np.argsort(self._ranks[rows])]

    def edited(self, model: int, edit: Edit, segment: int | None, row: int) -> Parts:
        """Return a document as a model reads it, with the edit made in one segment or in all."""
        inputs, first = self.probes[model].inputs, self.probes[0].inputs
        parts = inputs.parts[row]
        segments: Sequence[int] = range(len(parts))
        if segment is not None and inputs.names == first.names:
            segments = [segment]
        elif segment is not None:  # the other model reads other columns
            same = [place for place in segments if parts[place] == first.parts[row][segment]]
            segments = same or [p for p in segments if parts[p] not in first.parts[row]]
        return tuple(edit(row, t) if place in segments else t for place, t in enumerate(parts))

    def ask(self, edits: Sequence[tuple[Edit, int | None, int]]) -> list[Memberships]:
        """Return each model's predictions for triples of an edit, a segment and a row."""
        self.n_edits += len(edits)
        rows, first = [row for *_, row in edits], self.probes[0]
        texts = [self.edited(0, *edit) for edit in edits]
        found = [first.ask(rows, texts)]
        for model, probe in enumerate(self.probes[1:], 1):
            if probe.inputs.parts != first.inputs.parts:
                texts = [self.edited(model, *edit) for edit in edits]
            found.append(probe.ask(rows, texts))
        return found

    def run(self, wanted: Sequence[tuple[EditTrial, int]]) -> None:
        """Go on with each trial until it has tested that many documents, or all."""
        work = [(trial, trial.rows[trial.n_tested : n]) for trial, n in wanted]
        sizes = np.array(self.probes[0].inputs.sizes) + 100
        for batch in batches(work, lambda item: sizes[item[1]].sum(), _CHARACTERS_AT_ONCE):
            if self.error is None:
                self._run([(trial, rows) for trial, rows in batch if len(rows)])

    @contextmanager
    def recording_errors(self) -> Iterator[None]:
        """End a block quietly if the model fails on a text, and keep that error."""
        try:
            yield
        except Exception as error:
            if not hasattr(error, "row"):  # it did not come from the model
                raise
            self.error = error

    def _run(self, work: list[tuple[EditTrial, Array]]) -> None:
        edits = [(trial.edit, trial.segment, row) for trial, rows in work for row in rows.tolist()]
        by_model = []
        with self.recording_errors():
            by_model = self.ask(edits) if edits else []
        if not by_model:
            return
        start = 0
        for trial, rows in work:
            batch, start = slice(start, start + len(rows)), start + len(rows)
            measured = [
                self._measure(model, trial, rows, Memberships(*(part[batch] for part in after)))
                for model, after in enumerate(by_model)
            ]
            more = map(np.column_stack, zip(*measured, strict=True))
            trial.outcomes = Outcomes(*map(np.vstack, zip(trial.outcomes, more, strict=True)))

    def _measure(self, model: int, trial: EditTrial, rows: Array, after: Memberships) -> Outcomes:
        probe, before, edits = self.probes[model], self.probes[model].whole, np.arange(len(rows))
        if trial.group is None:
            columns = before.margins[rows].argmax(axis=1)
        else:
            columns = np.full(len(rows), self.columns[model, trial.group])
        margins = before.margins[rows, columns]
        shifts = trial.direction * (after.margins[edits, columns] - margins) / probe.typical_margin
        # A field supports different classes in different texts, so a rise counts like a fall.
        shifts = np.abs(shifts) if trial.group is None else shifts
        # Rounding, which differs between processors and batches, must not decide a ranking.
        shifts = np.where(np.abs(shifts) < 100 * probe.adapter.precision, 0, shifts)
        shifts = np.where(columns < 0, np.nan, shifts)
        losses = np.clip(shifts / np.maximum(np.abs(margins) / probe.typical_margin, 1e-9), -1, 1)
        steps = after.members[edits, columns].astype(int) - before.members[rows, columns]
        moved = (steps == trial.direction) & (columns >= 0)
        changed = (after.members != before.members[rows]).any(axis=1)
        gains = probe.merits(rows, after.decisions) - probe.merits(rows, before.decisions[rows])
        return Outcomes(shifts, np.where(moved, 1.0, losses), moved, changed, np.nan_to_num(gains))


def control_for(edit: Edit, seed: int, spare_words: Sequence[str] = ()) -> Edit:
    """Make a harmless edit of the same size, which shows what any change does to a model.

    Where `edit` adds text, the control adds as much from `spare_words`. Otherwise it cuts as much
    as the edit cut or rewrote, from the words that the edit left alone.
    """

    def control(row: int, text: str) -> str:
        edited, random = edit(row, text), random_for(text, seed)
        if len(edited) > len(text) and len(spare_words):
            while len(text) < len(edited):
                text += " " + spare_words[int(random.integers(len(spare_words)))]
            return text
        spans, kept = chunk_spans(text), set(edited.split())
        is_kept = np.array([text[a:b] in kept or b - a == 1 for a, b in spans.tolist()], bool)
        sizes = spans[:, 1] - spans[:, 0] + 1
        n_characters = max(len(text) - len(edited), 0) or sizes[~is_kept].sum()
        order = random.permutation(np.flatnonzero(is_kept))
        chosen = order[np.cumsum(sizes[order]) - sizes[order] < n_characters]
        return cut_out(text, map(tuple, spans[chosen].tolist()))

    return control


def with_findings(error: Exception, table: Any) -> Exception:
    """Give the model's error the table of what was measured before it."""
    vars(error)["findings"] = table
    error.add_note("What the audit had measured until then is in this error's `findings`.")
    return error
