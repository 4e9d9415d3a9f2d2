"""Looking for words, phrases and fields that decide predictions on their own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skxai._adapters import Document, Inputs
from skxai._report.decisions import Decisions, Excerpt, shorten
from skxai._utils import Array, overlaps

_MIN_DOCUMENTS, _MIN_CHANGED = 8, 3  # fewer are chance
# A candidate is in this share of one group's documents, and this many times rarer in the others.
_MIN_SHARE, _MIN_RATIO = 0.05, 9
_N_CANDIDATES, _N_HOSTS, _N_FIELDS, _MAX_WORDS = 60, 100, 8, 12
# Real evidence is weighed against the rest of a text, and is sometimes wrong. So a suspect has to
# overrule nearly any text; or somewhat fewer, if it is never wrong; or most, if it is common.
_NEARLY_ALL, _FEWER, _MOST, _COMMON = 0.97, 0.85, 0.5, 0.4
# A field is suspect if this share of all predictions needs it, and if by itself it gives the
# predictions of the whole texts with this agreement beyond chance (Cohen's kappa).
_MIN_FIELD_SHARE, _MIN_KAPPA, _N_ALONE = 0.01, 0.2, 300
_FIELD = re.compile(r"^[ \t]*([^\W\d_][\w-]{1,30}):[ \t].*", re.MULTILINE)

Places = dict[int, list[tuple[int, int]]]  # for each document that holds it, spans of words


class Shortcut(NamedTuple):
    """A suspect, with the evidence."""

    text: str
    kind: str  # "word", "phrase" or "field"
    group: int | None  # what it speaks for; None for a field
    n_documents: int
    n_changed: int
    example: Excerpt
    overruled: float | None = None  # the share of other documents that follow a word or phrase
    alone: float | None = None  # the share of its documents' predictions that a field gives alone


class ShortcutSearch:
    """Candidates come from counts. Only edited texts, put to the real model, make a suspect."""

    def __init__(self, decisions: Decisions, rows: Array) -> None:
        self.decisions, self.rows, self.adapter = decisions, rows, decisions.adapter
        self.documents = decisions.comparison.read(rows)
        self.groups = decisions.predicted[rows]

    def run(self) -> list[Shortcut]:
        """Return the suspects, first the one that most predictions need."""
        return sorted([*self._phrases(), *self._fields()], key=lambda found: -found.n_changed)

    def _phrases(self) -> Iterator[Shortcut]:
        candidates = list(self._candidates())
        # If each group has a shortcut, they would hold one another in check.
        rivals = [places for group, places in candidates if self._bar(group, places) < _NEARLY_ALL]
        for group, places in candidates:
            index, [(start, stop), *_] = next(iter(places.items()))
            document = self.documents[index]
            text = document.text[document.offsets[start, 0] : document.offsets[stop - 1, 1]]
            others = [i for i in np.flatnonzero(self.groups != group).tolist() if i not in places]
            bar = self._bar(group, places)
            hosts = self._hosts(others[:_N_HOSTS], group, rivals if bar < _NEARLY_ALL else [])
            # Most candidates fall far short, which a few documents show.
            if len(hosts) < _MIN_DOCUMENTS or self._overruled(text, group, hosts[:20]) < bar - 0.25:
                continue
            overruled = self._overruled(text, group, hosts)
            if overruled >= bar and (changed := self._changed(places)):
                example = self._excerpt(changed[0], *places[changed[0]][0])
                kind = "word" if stop - start == 1 else "phrase"
                yield Shortcut(
                    shorten(text), kind, group, len(places), len(changed), example, overruled
                )

    def _bar(self, group: int, places: Places) -> float:
        """Return the share of other documents that a candidate has to overrule."""
        if len(places) >= _COMMON * np.sum(self.groups == group):
            return _MOST
        is_right = self.decisions.truth[self.rows[list(places)]] == group
        return _FEWER if is_right.mean() >= _NEARLY_ALL else _NEARLY_ALL

    def _hosts(self, indices: list[int], group: int, rivals: list[Places]) -> Inputs:
        """Cut the rivals out of the documents, and keep those that still are not in the group."""
        cut = {
            index: self.documents[index].without(_members(spans))
            for index in indices
            if (spans := [span for places in rivals for span in places.get(index, [])])
        }
        joined = set()
        if cut:
            groups = self.decisions.decide(self.adapter.reread(list(cut.values())))
            joined = {index for index, its in zip(cut, groups, strict=True) if its == group}
        kept = [index for index in indices if index not in joined]
        table = self.adapter.check(self.decisions.comparison.take(self.rows[kept])).table
        return Inputs([cut.get(i, self.documents[i]).edited_text() for i in kept], table)

    def _candidates(self) -> Iterator[tuple[int, Places]]:
        """Yield the commonest terms that go with one group, each grown to its whole phrase."""
        counts: list[Counter[tuple[str, ...]]] = [Counter() for _ in self.decisions.names]
        for document, group in zip(self.documents, self.groups, strict=True):
            counts[group].update(dict.fromkeys(_terms(document)).keys())
        totals: Counter[tuple[str, ...]] = Counter()
        for its in counts:
            totals.update(its)
        sizes, n_all = np.bincount(self.groups, minlength=len(counts)).tolist(), len(self.groups)
        tied = [
            (term, group, count)
            for group, (its, size) in enumerate(zip(counts, sizes, strict=True))
            for term, count in its.items()
            if size < n_all
            and count >= max(_MIN_DOCUMENTS, _MIN_SHARE * size)
            and count / size >= _MIN_RATIO * (totals[term] - count) / (n_all - size)
            and 2 * count > totals[term]
        ]
        tied.sort(key=lambda entry: (-entry[2], len(entry[0])))
        located = self._locate({term for term, _, _ in tied})
        taken = [np.zeros(document.n_words, bool) for document in self.documents]
        n_yielded = 0
        for term, group, _ in tied:
            places = located[term]
            # Part of an earlier candidate, or that one with a neighbour.
            if np.mean([taken[i][slice(*its[0])].any() for i, its in places.items()]) > 0.5:
                continue
            places = self._grow(self._grow(places, -1), 1)
            for index, spans in places.items():
                taken[index][_members(spans)] = True
            yield group, places
            if (n_yielded := n_yielded + 1) == _N_CANDIDATES:
                return

    def _locate(self, terms: set[tuple[str, ...]]) -> dict[tuple[str, ...], Places]:
        located: dict[tuple[str, ...], Places] = {term: defaultdict(list) for term in terms}
        for index, document in enumerate(self.documents):
            for position, term in enumerate(_terms(document)):
                if term in terms:
                    start = position % document.n_words
                    located[term][index].append((start, start + len(term)))
        return located

    def _grow(self, places: Places, step: int) -> Places:
        """Take in the neighbouring word on one side, as long as it is always the same."""
        for _ in range(_MAX_WORDS // 2):
            neighbours = {
                tuple(self.documents[index].words[at : at + 1])
                for index, spans in places.items()
                for start, stop in spans
                for at in [start - 1 if step < 0 else stop]
            }
            if len(neighbours) > 1 or () in neighbours:  # () is an end of a document
                break
            places = {
                index: [(start - (step < 0), stop + (step > 0)) for start, stop in spans]
                for index, spans in places.items()
            }
        return places

    def _overruled(self, text: str, group: int, hosts: Inputs) -> float:
        """Return the share of the documents that join the group if they are given the text."""
        shares = []
        for pattern in ("{0} {1}", "{1} {0}"):  # a model may heed one end only
            edited = Inputs([pattern.format(text, host) for host in hosts.texts], hosts.table)
            shares.append(np.mean(self.decisions.decide(self.adapter.read(edited)) == group))
        return float(max(shares))

    def _fields(self) -> Iterator[Shortcut]:
        """Test the lines that start with a name and a colon, as those of a mail's header do."""
        fields: dict[str, Places] = defaultdict(lambda: defaultdict(list))
        for index, document in enumerate(self.documents):
            for line in _FIELD.finditer(document.text):
                if len(words := overlaps(document.offsets, np.array([line.span()]))[1]):
                    fields[line[1].title()][index].append((words[0], words[-1] + 1))
        least = max(_MIN_CHANGED, _MIN_FIELD_SHARE * len(self.documents))
        for name, places in sorted(fields.items(), key=lambda item: -len(item[1]))[:_N_FIELDS]:
            shares = [len(_members(its)) / self.documents[i].n_words for i, its in places.items()]
            # A field that is most of its document is the text itself.
            if len(places) < max(_MIN_DOCUMENTS, least) or np.median(shares) > 0.5:
                continue
            alone, chance = self._alone(places)
            if alone - chance <= _MIN_KAPPA * (1 - chance):
                continue
            if len(changed := self._changed(places)) >= least:
                example = self._excerpt(changed[0], *places[changed[0]][0])
                counts = len(places), len(changed)
                yield Shortcut(f"{name}:", "field", None, *counts, example, alone=alone)

    def _alone(self, places: Places) -> tuple[float, float]:
        """Return how often the words alone give the prediction, and how often chance would."""
        indices, copies = list(places)[:_N_ALONE], []
        for index in indices:
            others = np.ones(self.documents[index].n_words, bool)
            others[_members(places[index])] = False
            copies.append(self.documents[index].without(others))
        groups = self.decisions.decide(self.adapter.reread(copies))
        shares = np.bincount(self.groups, minlength=len(self.decisions.names)) / len(self.groups)
        return float(np.mean(groups == self.groups[indices])), float(shares[groups].mean())

    def _changed(self, places: Places) -> list[int]:
        """List the documents whose prediction changes when the words are cut from their text."""
        copies = [self.documents[index].without(_members(spans)) for index, spans in places.items()]
        groups = self.decisions.decide(self.adapter.reread(copies))
        return [i for i, group in zip(places, groups, strict=True) if group != self.groups[i]]

    def _excerpt(self, index: int, start: int, stop: int) -> Excerpt:
        document = self.documents[index]
        return Excerpt.of(self.rows[index], document.text, document.offsets, start, stop)


def _terms(document: Document) -> Iterator[tuple[str, ...]]:
    """Yield each word, and then each pair of neighbours."""
    words = document.words
    yield from zip(words, strict=True)
    yield from pairwise(words)


def _members(spans: list[tuple[int, int]]) -> Array:
    return np.array([word for span in spans for word in range(*span)], np.int64)
