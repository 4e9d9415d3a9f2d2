"""Traits of a whole text: its length, and its shares of capitals, stop words and punctuation."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np
import regex

from skxai._text import Excerpt, TermFinder, Tokenizer, apply_cuts, cut_out, word_spans
from skxai._utils import Array
from skxai.audit._statistics import association
from skxai.audit._thresholds import FEWEST_IN_CLASS, LEAST_Z
from skxai.audit._traits.base import Association, Groups, Trait
from skxai.audit._traits.words import WordIndex

_N_STOP_WORDS = 100  # the commonest words of the texts, in whatever language
_PUNCTUATION = regex.compile(r"\p{P}+")
_SENTENCE_START = re.compile(r"(?:\A|[.!?]\s)\s*\w")
_MOST_REPEATS = 10
_N_GROUPS = 3  # a class that is short by its nature must not hide one that was cut short

StopWords = dict[str, None]  # the commonest first
Change = Callable[[str, float, StopWords], str]  # brings a text near a level of a measure


class Measure(NamedTuple):
    """A number that every text has, and the edits that lower and raise it."""

    name: str
    describe: Callable[[float], str]  # completes "at most" or "more than"
    value: Callable[[str, StopWords], float]
    decrease: Change
    increase: Change


def _length(text: str, _: StopWords) -> float:
    return len(Tokenizer().split(text))


def _truncate(text: str, level: float, _: StopWords) -> str:
    spans, n_words = word_spans(text), max(round(level), 1)
    return text if len(spans) <= n_words else text[: spans[n_words - 1, 1]]


def _repeat(text: str, level: float, stop_words: StopWords) -> str:
    """Lengthen a text with its own words, since any others would say something new."""
    n_copies = int(np.clip(np.ceil(level / max(_length(text, stop_words), 1)), 1, _MOST_REPEATS))
    return text if n_copies == 1 else _truncate(" ".join([text] * n_copies), level, stop_words)


def _capitals(text: str, _: StopWords) -> float:
    return sum(map(str.isupper, text)) / max(sum(map(str.isalpha, text)), 1)


def _recase(text: str, level: float, stop_words: StopWords) -> str:
    """Choose the usual way of writing whose share of capitals is nearest to the level."""
    sentences = _SENTENCE_START.sub(lambda start: start[0].upper(), text.lower())
    ways = text, text.lower(), sentences, text.title(), text.upper()
    return min(ways, key=lambda way: abs(_capitals(way, stop_words) - level))


def _stop_word_share(text: str, stop_words: StopWords) -> float:
    words = Tokenizer().split(text)
    return sum(map(stop_words.__contains__, words)) / max(len(words), 1)


def _drop_stop_words(text: str, _: float, stop_words: StopWords) -> str:
    words, spans, _ = Tokenizer().locate(text)
    is_dropped = np.array([word in stop_words for word in words], bool)
    return cut_out(text, map(tuple, spans[is_dropped].tolist()))


def _add_stop_words(text: str, level: float, stop_words: StopWords) -> str:
    n_words = _length(text, stop_words)
    n_missing = (level - _stop_word_share(text, stop_words)) * n_words / max(1 - level, 0.1)
    return " ".join([text, *islice(cycle(stop_words), max(round(n_missing), 0))])


def _punctuation(text: str, stop_words: StopWords) -> float:
    return len(_PUNCTUATION.findall(text)) / max(_length(text, stop_words), 1)


def without_punctuation(text: str) -> str:
    """Drop every punctuation mark. An apostrophe joins its word, and other marks part theirs."""
    text = re.sub(r"(?<=\w)['’](?=\w)", "", text)
    return cut_out(text, (match.span() for match in _PUNCTUATION.finditer(text)))


def _add_punctuation(text: str, level: float, _: StopWords) -> str:
    chunks, step = text.split(" "), max(round(1 / max(level, 0.01)), 1)
    for place in range(step - 1, len(chunks) - 1, step):
        chunks[place] += ","
    return " ".join(chunks) + "."


MEASURES = [
    Measure("<length>", "{:,.0f} words".format, _length, _truncate, _repeat),
    Measure("<capitals>", "{:.1%} capital letters".format, _capitals, _recase, _recase),
    Measure(
        "<stopwords>",
        "{:.0%} stop words".format,
        _stop_word_share,
        _drop_stop_words,
        _add_stop_words,
    ),
    Measure(
        "<punctuation>",
        "{:.2f} punctuation marks per word".format,
        _punctuation,
        lambda text, *_: without_punctuation(text),
        _add_punctuation,
    ),
]


@dataclass(eq=False)
class MeasuredTrait(Trait):
    """Being on one side of a cutoff of a measure."""

    measure: Measure
    stop_words: StopWords
    accepted: TermFinder
    values: Array  # of every document
    group: int
    cutoff: float
    is_low: bool  # whether the trait is to be at or below the cutoff

    edits_whole_text = True

    def __post_init__(self) -> None:
        is_low = self.values <= self.cutoff
        self._low, self._high = (float(np.median(self.values[side])) for side in (is_low, ~is_low))

    @cached_property
    def association(self) -> Association:
        """How closely it goes with the group for which the cutoff was chosen."""
        return self.groups.closest(self.rows, self.group)

    @property
    def coverage(self) -> float:
        """Nothing. Of the two ends of a measure, the low one is what an edit can make."""
        return 0.0 if self.is_low else -1.0

    @property
    def condition(self) -> str:
        """Its side of the cutoff."""
        return f"{'at most' if self.is_low else 'more than'} {self.measure.describe(self.cutoff)}"

    @property
    def description(self) -> str:
        """Which texts have it."""
        return f"a property of whole texts: they have {self.condition}"

    def take_out(self, row: int, text: str) -> str:
        """Bring a text to the usual level of those without the trait."""
        return self._increase(text) if self.is_low else self.neutralise(row, text)

    def put_in(self, row: int, text: str) -> str:
        """Bring a text to the usual level of those with the trait."""
        return self.neutralise(row, text) if self.is_low else self._increase(text)

    def neutralise(self, row: int, text: str) -> str:
        """Lower the measure, since what a text has lost cannot be put back."""
        return self._change(self.measure.decrease, text, self._low)

    def vanishes_without(self, other: Trait) -> bool:
        """Tell whether it goes with its group only as long as the texts have another trait."""
        if other.edits_whole_text or self.association.z < LEAST_Z:
            return False
        values = self.values.copy()
        for row in other.rows.tolist():
            rest = self.accepted.remove(other.take_out(row, self.text_of(row)))
            values[row] = self.measure.value(rest, self.stop_words)
        rows = np.flatnonzero((values <= self.cutoff) == self.is_low)
        return self.groups.closest(rows, self.group).z < LEAST_Z

    def _increase(self, text: str) -> str:
        return self._change(self.measure.increase, text, self._high)

    def _change(self, change: Change, text: str, level: float) -> str:
        """Keep the accepted terms, whose loss would otherwise count as the measure's effect."""
        cuts = self.accepted.cuts(text)
        kept = [text[start:stop].strip() for start, stop, _ in cuts]
        return " ".join([change(apply_cuts(text, cuts), level, self.stop_words), *kept])

    def excerpt(self, row: int) -> Excerpt:
        """Return the start of a document."""
        return Excerpt.of(row, self.text_of(row), 0, 0)


def measured_traits(
    index: WordIndex, groups: Groups, accepted: TermFinder
) -> Iterator[MeasuredTrait]:
    """Yield the low and the high end of each measure, if it goes with a group beyond chance."""
    texts = list(map(accepted.remove, index.texts))
    commonest = np.argsort(-index.frequencies, kind="stable")[:_N_STOP_WORDS]
    stop_words = dict.fromkeys(index.vocabulary[code] for code in commonest)
    originals = np.flatnonzero(index.is_original)
    members = np.stack(groups.by_model, axis=-1)[originals]
    for segment in range(index.n_segments):
        for measure in MEASURES:
            values = np.array(
                [measure.value(text, stop_words) for text in texts[segment :: index.n_segments]],
                float,
            )
            for is_low in (True, False):
                for group, cutoff in _cutoffs(values[originals], members, is_low):
                    rows = np.flatnonzero((values <= cutoff) == is_low)
                    where = index, measure.name, "trait", segment, rows, groups
                    yield MeasuredTrait(
                        *where, measure, stop_words, accepted, values, group, cutoff, is_low
                    )


def _cutoffs(values: Array, members: Array, is_low: bool) -> list[tuple[int, float]]:
    """Return the best cutoff for each of the groups that its low or high side goes with most.

    `members` has shape (n_documents, n_groups, n_models).
    """
    order = np.argsort(values, kind="stable")
    lasts = np.flatnonzero(np.diff(values[order]))  # the last document at or below each cutoff
    lasts = lasts[(lasts + 1 >= FEWEST_IN_CLASS) & (len(values) - lasts > FEWEST_IN_CLASS)]
    if not len(lasts):
        return []
    n_both, n_members = np.cumsum(members[order], axis=0)[lasts], members.sum(axis=0)
    n_holders = lasts[:, None, None] + 1
    if not is_low:
        n_both, n_holders = n_members - n_both, len(values) - n_holders
    z = association(n_both, n_holders, n_members, len(values)).max(axis=2).round(6)
    best = z.max(axis=0)
    closest = [
        group for group in np.argsort(-best, kind="stable")[:_N_GROUPS] if best[group] >= LEAST_Z
    ]
    return [(int(group), float(values[order[lasts[z[:, group].argmax()]]])) for group in closest]
