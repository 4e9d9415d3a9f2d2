"""The edits that should not change an answer, and the reading of the user's choice of them."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from skxai._text import Parts, word_spans
from skxai._utils import brief_list, random_for
from skxai.audit._edits import word_lists
from skxai.audit._traits import without_punctuation

Rewrite = Callable[[str], str]

_WORDS_PER_TYPO = 10
_SWAPPABLE = re.compile(r"(?<=[^\W\d_])([^\W\d_])(?!\1)(?=[^\W\d_]{2})")
_STARTS_SENTENCE = re.compile(r"(?:\A|[.!?]\s)\W*\Z")
_RESERVED = "quality", "shortcuts", "overlap"  # the other tests of a check


def with_typos(text: str, seed: int) -> str:
    """Swap two neighbouring letters inside a word, once for every ten words."""
    places, characters = [match.start() for match in _SWAPPABLE.finditer(text)], list(text)
    n_typos = max(len(word_spans(text)) // _WORDS_PER_TYPO, 1)
    for place in random_for(text, seed).permutation(places)[:n_typos].tolist():
        characters[place : place + 2] = characters[place + 1], characters[place]
    return "".join(characters)


def in_other_case(text: str) -> str:
    """Write a text in lower case or, if it has no capitals, in upper case."""
    return text.upper() if text == text.lower() else text.lower()


def first_half(text: str) -> str:
    """Keep the first half of the words."""
    spans = word_spans(text)
    return text[: spans[(len(spans) - 1) // 2, 1]] if len(spans) > 1 else text


class Swap:
    """Replaces a term by each of the others in its group."""

    def __init__(self, groups: Sequence[Sequence[str]]) -> None:
        self._known: dict[str, tuple[str, Sequence[str]]] = {}
        for group in groups:
            for term in group:
                self._known.setdefault(term.lower(), (term, group))
        longest_first = sorted(self._known, key=len, reverse=True)
        alternatives = "|".join(map(re.escape, longest_first))
        self._pattern = re.compile(rf"(?<!\w)(?:{alternatives})(?!\w)", re.IGNORECASE)

    def find(self, parts: Parts) -> tuple[str, list[str]] | None:
        """Return the first listed term in a document, and the terms that may replace it."""
        for match in (match for text in parts for match in self._pattern.finditer(text)):
            if match[0].lower() in self._known:
                term, group = self._known[match[0].lower()]
                return term, [other for other in group if other != term]
        return None

    def replace(self, term: str, other: str, row: int, text: str) -> str:
        """Replace a term wherever it stands, and keep the text's way with capitals."""

        def respelled(match: re.Match[str]) -> str:
            found = match[0]
            if found.lower() != term.lower():
                return found
            if found != term and (found.isupper() or found.islower()):
                return other.upper() if found.isupper() else other.lower()
            starts_sentence = _STARTS_SENTENCE.search(
                text, max(match.start() - 8, 0), match.start()
            )
            if found[0].isupper() and (found != term or starts_sentence):
                return other[0].upper() + other[1:]
            return other

        return self._pattern.sub(respelled, text)


_LISTS = {"names": word_lists.NAMES, "identity": word_lists.IDENTITY}
EDIT_NAMES = "typos", "case", "punctuation", "truncation", *_LISTS


def choose_edits(edits: Any, lists: Any, seed: int) -> dict[str, Rewrite | Swap]:
    """Read the user's `edits` and `word_lists`."""
    if lists is not None and not isinstance(lists, Mapping):
        raise TypeError("word_lists must map a name to groups of words, or be None.")
    known: dict[str, Rewrite | Swap] = {
        "typos": partial(with_typos, seed=seed),
        "case": in_other_case,
        "punctuation": without_punctuation,
        "truncation": first_half,
    }
    own_lists = {name: _checked_groups(name, groups) for name, groups in (lists or {}).items()}
    known |= {name: Swap(groups) for name, groups in (_LISTS | own_lists).items()}
    chosen: dict[str, Rewrite | Swap]
    if isinstance(edits, Mapping):
        chosen = {name: _checked_function(name, edit) for name, edit in edits.items()}
    elif isinstance(edits, Iterable):
        names = [edits] if isinstance(edits, str) else list(edits)
        names = list(known) if names == ["default"] else names
        if unknown := [name for name in names if not isinstance(name, str) or name not in known]:
            raise ValueError(
                f"edits holds {brief_list(unknown, 5)}, but the edits are {list(known)}. For your "
                "own, pass a mapping from a name to a function."
            )
        chosen = {name: known[name] for name in names}
    else:
        raise TypeError(f"edits must list names, or map names to functions; got {edits!r:.80}.")
    chosen |= {name: known[name] for name in own_lists if name not in chosen | _LISTS}
    if reserved := [name for name in chosen if name in _RESERVED]:
        raise ValueError(f"{reserved[0]!r} is the name of another test. Rename that edit.")
    return chosen


def edited_versions(parts: Parts) -> dict[str, list[Parts]]:
    """Return what each default edit makes of one document; nothing, if it does not apply."""
    versions = {}
    for name, edit in choose_edits("default", None, seed=0).items():
        rewrites: list[Rewrite] = []
        if not isinstance(edit, Swap):
            rewrites = [edit]
        elif found := edit.find(parts):
            rewrites = [partial(edit.replace, found[0], other, 0) for other in found[1]]
        edited = (tuple(map(rewrite, parts)) for rewrite in rewrites)
        versions[name] = [version for version in edited if version != parts]
    return versions


def _checked_function(name: str, edit: Any) -> Rewrite:
    if not callable(edit):
        raise TypeError(f"edits[{name!r}] must be a function from a text to a text.")

    def checked(text: str) -> str:
        edited = edit(text)
        if not isinstance(edited, str):
            raise TypeError(f"The edit {name!r} must return a text, but returned {edited!r:.80}.")
        return edited

    return checked


def _checked_groups(name: str, groups: Any) -> list[list[str]]:
    """Take a list of groups, or one group by itself."""
    listed = list(groups) if isinstance(groups, Iterable) and not isinstance(groups, str) else []
    if all(isinstance(term, str) for term in listed):
        listed = [listed]
    checked = []
    for group in listed:
        terms = [] if isinstance(group, str) or not isinstance(group, Iterable) else list(group)
        if not all(isinstance(term, str) and term.strip() for term in terms) or len({*terms}) < 2:
            raise ValueError(
                f"word_lists[{name!r}] must hold groups of two or more words or phrases, such as "
                f"[['cat', 'dog']]; it holds {group!r:.80}."
            )
        # A set has no order, and the result must not depend on how strings hash.
        checked.append(sorted(terms) if isinstance(group, set | frozenset) else terms)
    return [list(dict.fromkeys(group)) for group in checked]
