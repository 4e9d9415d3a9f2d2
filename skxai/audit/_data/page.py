"""The page of an inspection, with a list of the rows that were marked."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from skxai._utils import quote, shorten
from skxai.audit._pages import MOST_LISTED, describe, listed_text, render_with_list

_N_OTHERS = 5  # rows that are shown beside one

Name = Callable[[int], str]


class _Marked(NamedTuple):
    """One finding about one row."""

    name: str
    text: str
    kind: str
    reason: str
    others: Sequence[int]  # the training rows that go with it
    words: Sequence[str] = ()


def render_inspection(found: Any, subject: str, name: Name, test_name: Name) -> str:
    """Return the page."""
    by_row = found.labels.set_index("row")
    known = {
        one.row: (one.label, one.text)
        for table in (found.overlap, found.duplicates, found.labels)
        for one in table.itertuples()
    }
    kinds = _labels(found, name), _duplicates(found, name), _overlap(found, test_name)
    marked = [one for kind in kinds for one in islice(kind, MOST_LISTED // len(kinds))]

    def other(row: int) -> tuple[str, str, str]:
        label, text = known[row]
        return name(row), "" if label is None else shorten(describe(label)), shorten(text, 300)

    documents = [
        {
            "row": place,
            **listed_text(one.name, (one.text,), len(marked)),
            "kind": one.kind,
            "reason": one.reason,
            "words": [shorten(word, 30) for word in one.words],
            "others": list(map(other, one.others)),
        }
        for place, one in enumerate(marked)
    ]
    names = {"name": name, "test_name": test_name}
    return render_with_list("data", documents, found=found, subject=subject, by_row=by_row, **names)


def _labels(found: Any, name: Name) -> Iterator[_Marked]:
    for one in found.labels[found.labels["suspect"]].itertuples():
        label, suggested = (quote(shorten(describe(it))) for it in (one.label, one.suggested))
        reason = f"It has {label}, and the evidence suggests {suggested}."
        yield _Marked(name(one.row), one.text, "label", reason, one.neighbours, one.words)


def _duplicates(found: Any, name: Name) -> Iterator[_Marked]:
    for _, group in found.duplicates.groupby("group"):
        first_rows = group["row"][: _N_OTHERS + 1].tolist()
        for one in group.itertuples():
            conflict = ", whose labels conflict" if one.conflicting else ""
            reason = f"It is one of {len(group):,} duplicates{conflict}."
            others = [row for row in first_rows if row != one.row][:_N_OTHERS]
            yield _Marked(name(one.row), one.text, "duplicate", reason, others)


def _overlap(found: Any, test_name: Name) -> Iterator[_Marked]:
    for one in found.overlap.itertuples():
        conflict = ", with another label" if one.conflicting else ""
        reason = f"This test text was seen in training{conflict}."
        yield _Marked(test_name(one.test_row), one.test_text, "overlap", reason, [one.row])
