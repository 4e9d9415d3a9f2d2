"""The tables of repeated rows."""

from typing import TYPE_CHECKING, Any

import numpy as np

from skxai._text import Parts, join_segments
from skxai._utils import counted
from skxai.audit._data.arguments import Labels
from skxai.audit._repeats import Overlap, Repeats

if TYPE_CHECKING:
    import pandas as pd


class Agreement:
    """Tells whether labels conflict. Numbers may differ by the task's tolerance."""

    def __init__(self, labels: Labels | None) -> None:
        self.tolerance = None if labels is None else labels.task.tolerance(labels.truth)

    def conflict(self, labels: list[Any]) -> bool:
        """Compare the labels that are known."""
        known = {label for label in labels if label is not None}
        if self.tolerance is None or not known:
            return len(known) > 1
        return bool(max(known) - min(known) > self.tolerance)


def duplicates_table(
    repeats: Repeats, texts: list[str], labels: list[Any], agreement: Agreement
) -> tuple["pd.DataFrame", str]:
    """List the rows of each group, first the groups that conflict, and then the largest."""
    import pandas as pd

    members: dict[int, list[int]] = {}
    for row in np.flatnonzero(np.bincount(repeats.groups)[repeats.groups] > 1).tolist():
        members.setdefault(repeats.groups[row], []).append(row)
    groups = [
        (agreement.conflict([labels[row] for row in rows]), rows) for rows in members.values()
    ]
    groups.sort(key=lambda group: (not group[0], -len(group[1])))
    records = []
    for number, (conflicts, rows) in enumerate(groups):
        is_exact = len(set(repeats.exact[rows])) == 1
        records += [(row, number, conflicts, is_exact, labels[row], texts[row]) for row in rows]
    types = {"row": int, "group": int, "conflicting": bool, "exact": bool}
    table = pd.DataFrame(records, columns=[*types, "label", "text"], dtype=object).astype(types)
    if not groups:
        return table, "No row repeats another."
    n_conflicts = sum(conflicts for conflicts, _ in groups)
    count = (
        f"{len(table) - len(groups):,} of {len(texts):,} rows repeat another, exactly or nearly."
    )
    more = f" The labels conflict in {n_conflicts:,} of {counted(len(groups), 'group')}."
    return table, count + (more if n_conflicts else "")


def overlap_table(
    overlap: Overlap,
    sets: tuple[list[Parts], list[Parts]],
    labels: tuple[list[Any], list[Any]],
    agreement: Agreement,
) -> "pd.DataFrame":
    """List the pairs. In `sets` and `labels`, the test set comes first."""
    import pandas as pd

    records = []
    for test_row, row, is_exact in zip(*(column.tolist() for column in overlap), strict=True):
        both = [labels[0][test_row], labels[1][row]]
        texts = join_segments(sets[0][test_row]), join_segments(sets[1][row])
        records.append((test_row, row, agreement.conflict(both), is_exact, *both, *texts))
    types = {"test_row": int, "row": int, "conflicting": bool, "exact": bool}
    columns = [*types, "test_label", "label", "test_text", "text"]
    return pd.DataFrame(records, columns=columns, dtype=object).astype(types)
