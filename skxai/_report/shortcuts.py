"""Looking for words, phrases and fields that decide predictions on their own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from skxai._adapters import Document, Inputs
from skxai._adapters.base import edited_inputs
from skxai._report.decisions import Decisions
from skxai._report.excerpts import Excerpt, shorten
from skxai._utils import Array, overlaps

_MIN_DOCUMENTS, _MIN_CHANGED = 8, 3  # fewer are chance
# A candidate is in this share of one group's documents, and this many times rarer in the others.
_MIN_SHARE, _MIN_RATIO = 0.05, 9
_N_CANDIDATES, _N_TEST_TEXTS, _N_FIELDS, _MAX_WORDS = 60, 100, 8, 12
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
        self.documents = decisions.evaluation.read(rows)
        self.groups = [decisions.predicted[row] for row in rows]
        self._segment_ends = [{*document.segment_bounds.tolist()} for document in self.documents]
        self.group_sizes = Counter(group for groups in self.groups for group in groups)

    def run(self) -> list[Shortcut]:
        """Return the suspects, first the one that most predictions need."""
        return sorted([*self._phrases(), *self._fields()], key=lambda found: -found.n_changed)

    def _phrases(self) -> Iterator[Shortcut]:
        candidates = [
            (group, places, self._threshold(group, places)) for group, places in self._candidates()
        ]
        # If each group has a shortcut, they would hold one another in check, so they are cut out.
        likely = [places for _, places, threshold in candidates if threshold < _NEARLY_ALL]
        for group, places, threshold in candidates:
            index, [(start, stop), *_] = next(iter(places.items()))
            text = self.documents[index].excerpt(start, stop)
            segment = int(np.searchsorted(self.documents[index].segment_bounds, start, "right")) - 1
            others = [
                i for i, groups in enumerate(self.groups) if group not in groups and i not in places
            ]
            to_cut = likely if threshold < _NEARLY_ALL else []
            test_texts = self._test_texts(others[:_N_TEST_TEXTS], group, to_cut)
            if len(test_texts) < _MIN_DOCUMENTS:
                continue
            # Most candidates fall far short, which a few documents show.
            if self._overruled(text, segment, group, test_texts[:20]) < threshold - 0.25:
                continue
            overruled = self._overruled(text, segment, group, test_texts)
            changed = self._changed(places) if overruled >= threshold else []
            if changed:
                example = self._excerpt(changed[0], *places[changed[0]][0])
                kind = "word" if stop - start == 1 else "phrase"
                yield Shortcut(
                    shorten(text), kind, group, len(places), len(changed), example, overruled
                )

    def _threshold(self, group: int, places: Places) -> float:
        """Return the share of other documents that a candidate has to overrule."""
        if len(places) >= _COMMON * self.group_sizes[group]:
            return _MOST
        is_right = [group in self.decisions.truth[self.rows[index]] for index in places]
        return _FEWER if np.mean(is_right) >= _NEARLY_ALL else _NEARLY_ALL

    def _test_texts(self, indices: list[int], group: int, to_cut: list[Places]) -> Inputs:
        """Cut other candidates out of the documents, and keep those still outside the group."""
        cut = {}
        for index in indices:
            spans = [span for places in to_cut for span in places.get(index, [])]
            if spans:
                cut[index] = self.documents[index].without(_members(spans))
        joined = set()
        if cut:
            after = self.decisions.decide(self.adapter.reread(list(cut.values())))
            joined = {index for index, groups in zip(cut, after, strict=True) if group in groups}
        kept = [index for index in indices if index not in joined]
        return edited_inputs([cut.get(index, self.documents[index]) for index in kept])

    def _candidates(self) -> Iterator[tuple[int, Places]]:
        """Yield the commonest terms that go with one group, each grown to its whole phrase."""
        by_group: list[Counter[tuple[str, ...]]] = [Counter() for _ in self.decisions.names]
        totals: Counter[tuple[str, ...]] = Counter()
        for document, groups in zip(self.documents, self.groups, strict=True):
            terms = dict.fromkeys(_terms(document)).keys()
            totals.update(terms)
            for group in groups:
                by_group[group].update(terms)
        tied = [
            (term, group, count)
            for group, counts in enumerate(by_group)
            for term, count in counts.items()
            if count >= _MIN_DOCUMENTS and self._is_tied(group, count, totals[term])
        ]
        tied.sort(key=lambda entry: (-entry[2], len(entry[0])))
        located = self._locate({term for term, _, _ in tied})
        taken = [np.zeros(document.n_words, bool) for document in self.documents]
        n_yielded = 0
        for term, group, _ in tied:
            places = located[term]
            is_taken = [taken[index][slice(*spans[0])].any() for index, spans in places.items()]
            # It is part of an earlier candidate, or that one with a neighbour.
            if not places or np.mean(is_taken) > 0.5:
                continue
            places = self._grow(self._grow(places, -1), 1)
            for index, spans in places.items():
                taken[index][_members(spans)] = True
            yield group, places
            n_yielded += 1
            if n_yielded == _N_CANDIDATES:
                return

    def _is_tied(self, group: int, count: int, total: int) -> bool:
        """Tell whether a term is common in a group and rare outside it."""
        size = self.group_sizes[group]
        n_outside = len(self.groups) - size
        if not n_outside or count < _MIN_SHARE * size or 2 * count <= total:
            return False
        return count / size >= _MIN_RATIO * (total - count) / n_outside

    def _locate(self, terms: set[tuple[str, ...]]) -> dict[tuple[str, ...], Places]:
        located: dict[tuple[str, ...], Places] = {term: defaultdict(list) for term in terms}
        for index, document in enumerate(self.documents):
            for position, term in enumerate(_terms(document)):
                if term in terms:
                    start = position % document.n_words
                    if len(term) == 1 or start + 1 not in self._segment_ends[index]:
                        located[term][index].append((start, start + len(term)))
        return located

    def _grow(self, places: Places, step: int) -> Places:
        """Take in the neighbouring word on one side, as long as it is always the same."""
        for _ in range(_MAX_WORDS // 2):
            neighbours = {
                self._neighbour(index, span, step)
                for index, spans in places.items()
                for span in spans
            }
            if len(neighbours) > 1 or None in neighbours:
                break
            places = {
                index: [(start + min(step, 0), stop + max(step, 0)) for start, stop in spans]
                for index, spans in places.items()
            }
        return places

    def _neighbour(self, index: int, span: tuple[int, int], step: int) -> str | None:
        """Return the word before or after a span; None at an end of its segment."""
        edge = span[0] if step < 0 else span[1]
        if edge in self._segment_ends[index]:
            return None
        return self.documents[index].words[edge + min(step, 0)]

    def _overruled(self, text: str, segment: int, group: int, test_texts: Inputs) -> float:
        """Return the share of the documents that join the group if they are given the text."""
        shares = []
        for pattern in ("{0} {1}", "{1} {0}"):  # a model may heed one end only
            edited = [
                (*parts[:segment], pattern.format(text, parts[segment]), *parts[segment + 1 :])
                for parts in test_texts.parts
            ]
            after = self.decisions.decide(self.adapter.read(replace(test_texts, parts=edited)))
            shares.append(np.mean([group in groups for groups in after]))
        return float(max(shares))

    def _fields(self) -> Iterator[Shortcut]:
        """Test the lines that start with a name and a colon, as those of a mail's header do."""
        fields: dict[str, Places] = defaultdict(lambda: defaultdict(list))
        for index, document in enumerate(self.documents):
            for line in _FIELD.finditer(document.text):
                words = overlaps(document.offsets, np.array([line.span()]))[1]
                if len(words):
                    fields[line[1].title()][index].append((words[0], words[-1] + 1))
        least = max(_MIN_CHANGED, _MIN_FIELD_SHARE * len(self.documents))
        for name, places in sorted(fields.items(), key=lambda item: -len(item[1]))[:_N_FIELDS]:
            shares = [
                len(_members(spans)) / self.documents[i].n_words for i, spans in places.items()
            ]
            # A field that is most of its document is the text itself.
            if len(places) < max(_MIN_DOCUMENTS, least) or np.median(shares) > 0.5:
                continue
            alone, chance = self._alone(places)
            if alone - chance <= _MIN_KAPPA * (1 - chance):
                continue
            changed = self._changed(places)
            if len(changed) >= least:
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
        after, counts = self.decisions.decide(self.adapter.reread(copies)), Counter(self.groups)
        is_same = [
            groups == self.groups[index] for index, groups in zip(indices, after, strict=True)
        ]
        chances = [counts[groups] / len(self.groups) for groups in after]
        return float(np.mean(is_same)), float(np.mean(chances))

    def _changed(self, places: Places) -> list[int]:
        """List the documents whose prediction changes when the words are cut from their text."""
        copies = [self.documents[index].without(_members(spans)) for index, spans in places.items()]
        after = self.decisions.decide(self.adapter.reread(copies))
        return [i for i, groups in zip(places, after, strict=True) if groups != self.groups[i]]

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
