"""Marks and the shapes of tokens, and the names in angle brackets that stand for them."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain

import regex

from skxai._text.cutting import Cut, apply_cuts, merge_spans
from skxai._text.families import FAMILIES
from skxai._text.patterns import chunk_spans, has_unspaced_script, match_spans

# These name properties of a whole text, which the audit tests but nothing can cut out.
MEASURES = "<length>", "<capitals>", "<stopwords>", "<punctuation>"

_NAME = re.compile(r"<(mark|starts|ends|shape):(.+)>", re.IGNORECASE | re.DOTALL)
_ESCAPE = re.compile(r"\\(?:[nrt]|x[\da-f]{2}|u[\da-f]{4}|U[\da-f]{8})")
_EXTRA_SPACE = "  "  # stands for the spaces that follow another space
_EMPTY_BRACKETS = r"([\[({])\s?[\])}]"  # what a tag leaves behind counts as its opening bracket
_MARK = regex.compile(rf"(?|{_EMPTY_BRACKETS}|([^\p{{L}}\p{{N}}\p{{M}} ])\1*)|(?<= ) +")
_LETTERS, _DIGITS = regex.compile(r"[\p{L}\p{M}]+"), regex.compile(r"\p{N}+")
_LONG_MIX = re.compile(r"[a0]{4,}")
_PLAIN = re.compile(r"0|a(?:[-'’]a)*|[^a0]*")  # numbers, words and rows of marks
_BEFORE_TOKEN, _AFTER_TOKEN = "([{<\"'“‘", ")]}>\"'”’.,;:!?"
_LONGEST_TOKEN = 100
# Most chunks are plain words, which this passes over in one match. At the end it finds "".
_NO_PLAIN_WORD = re.compile(r"\s*+(?:[A-Za-z]++[.,;:!?]*+(?!\S)\s*+)*+(\S*)")

Occurrence = tuple[str, int, int]  # a name, and the characters that it stands for


def find_marks(text: str) -> Iterator[Occurrence]:
    """Yield each run of a character that is no letter or digit, and any that is at either end."""
    for match in _MARK.finditer(text):
        yield _name("mark", match[1] or _EXTRA_SPACE), match.start(), match.end()
    if text and _is_mark(text[0]):
        first = _MARK.match(text)
        yield (
            _name("starts", text[0]),
            0,
            first.end() if first else len(text) - len(text.lstrip(" ")),
        )
    if text and _is_mark(text[-1]):
        yield _name("ends", text[-1]), len(text.rstrip(text[-1])), len(text)


def find_shapes(text: str) -> Iterator[Occurrence]:
    """Yield the shape of each token between spaces that is no plain word or number."""
    # These have their families. Markup often touches words, which would then seem a part of it.
    known = (FAMILIES[name].find(text) for name in ("<markup>", "<links>", "<addresses>"))
    blanks = (Cut(a, b, " " * (b - a)) for a, b in merge_spans(chain.from_iterable(known)))
    text = apply_cuts(text, blanks)
    if has_unspaced_script(text):
        spans = chunk_spans(text)
    else:
        spans = match_spans(_NO_PLAIN_WORD.finditer(text), 1)
    for start, stop in spans.tolist():
        chunk = text[start:stop]
        if not chunk.isalpha() and len(chunk) <= _LONGEST_TOKEN and (shape := _shape_of(chunk)):
            yield shape[0], start + shape[1], start + shape[2]


def read_mark_name(term: str) -> tuple[str, Callable[[str], Iterator[Occurrence]]] | None:
    """Return the standard spelling of a mark or shape, and the function that finds it."""
    match = _NAME.fullmatch(term.strip())
    if match is None:
        return None
    kind = match[1].lower()
    value = _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode_escape"), match[2])
    return _name(kind, value), find_shapes if kind == "shape" else find_marks


def _is_mark(character: str) -> bool:
    return character == " " or _MARK.match(character) is not None


@lru_cache(maxsize=4096)
def _name(kind: str, value: str) -> str:
    """Escape what a reader could not see, or could not type on one line."""
    spelled = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in value)
    spelled = spelled.replace(_EXTRA_SPACE, r"\x20\x20")
    return f"<{kind}:{spelled}>"


@lru_cache(maxsize=65536)
def _shape_of(chunk: str) -> Occurrence | None:
    """Write each run of letters as "a" and of digits as "0", without the punctuation around."""
    start = len(chunk) - len(chunk.lstrip(_BEFORE_TOKEN))
    token = chunk[start:].rstrip(_AFTER_TOKEN)
    shape = _DIGITS.sub("0", _LETTERS.sub("a", token))
    # Hashes and random ids change between letters and digits any number of times.
    shape = _LONG_MIX.sub("a0a0", shape)
    if _PLAIN.fullmatch(shape):
        return None
    return _name("shape", shape), start, start + len(token)
