"""What every trait offers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from skxai._text import Excerpt, Names
from skxai._utils import Array, quote, shorten
from skxai.audit._statistics import association
from skxai.audit._thresholds import (
    FEWEST_HOLDERS,
    LEAST_SPECIFICITY,
    LEAST_Z,
    MEASURE_OVER_MARK,
)
from skxai.audit._traits.words import WordIndex


class Association(NamedTuple):
    """How closely a trait goes with one group. Repeated documents count once."""

    group: int
    n_in_group: int  # the documents of the group that have the trait
    z: float  # standard deviations beyond chance
    specificity: float  # 0 is chance, and 1 means that no other document has it

    @property
    def is_close(self) -> bool:
        """Whether the trait goes with its group, and with no other."""
        return self.z >= LEAST_Z and self.specificity >= LEAST_SPECIFICITY


class Groups:
    """The documents that one or two models predict to be in each group."""

    def __init__(self, index: WordIndex, by_model: list[Array]) -> None:
        """Each array has shape (n_documents, n_groups)."""
        self.index, self.by_model, self.of_any = index, by_model, np.any(by_model, axis=0)
        self._sizes = [members[index.is_original].sum(axis=0) for members in by_model]

    def closest(self, rows: Array, wanted: int | None = None) -> Association:
        """Find the group of some rows, or measure the one that is wanted.

        The second model decides only if the first sees no association.
        """
        rows, n_documents, found = rows[self.index.is_original[rows]], self.index.n_distinct, []
        for members, sizes in zip(self.by_model, self._sizes, strict=True):
            n_both = members[rows].sum(axis=0)
            z = association(n_both, np.array(len(rows)), sizes, n_documents)
            group = int(np.where(sizes > 0, z, -np.inf).argmax()) if wanted is None else wanted
            chance = sizes[group] / (n_documents + 1)
            specificity = (n_both[group] / max(len(rows), 1) - chance) / (1 - chance)
            if n_documents - sizes[group] < FEWEST_HOLDERS:  # nothing is specific to the only group
                specificity = 0.0
            found.append(
                Association(group, int(n_both[group]), float(z[group]), float(specificity))
            )
        return found[0] if found[0].z >= LEAST_Z else max(found, key=lambda one: one.z)


@dataclass(eq=False)
class Trait:
    """Something that some documents have in one segment.

    The data says which group a trait goes with. Only its edits say whether a model uses it.
    """

    index: WordIndex
    text: str  # its name, as `accept` and `TermRemover` take it
    kind: str
    segment: int
    rows: Array  # the documents that have it
    groups: Groups

    is_accepted = False
    # Such an edit shrinks any model's margins, so only the predictions that it moves say anything.
    edits_whole_text = False

    @cached_property
    def association(self) -> Association:
        """The group that it goes with most closely."""
        return self.groups.closest(self.rows)

    @property
    def target(self) -> int | None:
        """The group that it speaks for, or None if that differs from text to text."""
        return self.association.group

    @cached_property
    def rows_in_group(self) -> Array:
        """The documents of its group that have it."""
        return self.rows[self.groups.of_any[self.rows, self.association.group]]

    @property
    def closeness(self) -> float:
        """The z-score by which it competes with another trait for being the cause."""
        return round(self.association.z * (MEASURE_OVER_MARK if self.kind == "mark" else 1), 6)

    @property
    def coverage(self) -> float:
        """How much of its group's text it covers. Of two names for one cause, the higher wins."""
        raise NotImplementedError

    @property
    def condition(self) -> str:
        """What a text must have. It completes "texts with"."""
        return quote(shorten(self.text))

    @property
    def description(self) -> str:
        """What it is, if it is no part of what a text says. It completes "It is"."""
        return ""

    def segment_name(self, names: Names) -> Any:
        """Return the name or position of its segment; None if documents are single texts."""
        return names[self.segment] if names else None

    def text_of(self, row: int) -> str:
        """Return the segment of a document in which the trait is looked for."""
        return self.index.texts[row * self.index.n_segments + self.segment]

    def take_out(self, row: int, text: str) -> str:
        """Edit a text that has the trait, so that it does not."""
        raise NotImplementedError

    def put_in(self, row: int, text: str) -> str:
        """Edit a text that lacks the trait, so that it has it as its group's texts do."""
        raise NotImplementedError

    def neutralise(self, row: int, text: str) -> str:
        """Edit any text, so that the trait no longer tells one from another."""
        return self.take_out(row, text)

    def excerpt(self, row: int) -> Excerpt:
        """Return the passage of a document that shows the trait."""
        raise NotImplementedError
