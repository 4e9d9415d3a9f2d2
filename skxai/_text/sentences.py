"""Where sentences end, and where else a phrase has to."""

import numpy as np
import regex

from skxai._text.patterns import CharRange
from skxai._utils import Array

_ABBREVIATION = r"\b(?:\p{Lu}|\p{L}\.\p{L}|(?i:cf|dr|fig|jr|mrs?|ms|prof|sr|st|vs)) ?"
_CLOSING = r"""(?:[\p{Pe}\p{Pf}"'](?!\w))*"""
_LINE_TAG = r"(?i:<br ?/?>)"
_BLOCK_END = r"(?i:</(?:p|div|li|h[1-6]|tr|blockquote)>)"
# A sentence ends in one of four ways, a line each below:
# - with ".", "!" or "?" before a space, unless the "." ends an abbreviation;
# - with another script's full stop, which needs no space after it, as in Chinese;
# - with an empty line. A single line break does not end one, since mail is wrapped;
# - with the same in HTML: a line break after closing punctuation, an empty line or a block's end.
_END = regex.compile(
    rf"[.!?](?<!{_ABBREVIATION}\.){_CLOSING}(?=\s)(?!\s{{0,80}}{_LINE_TAG})"
    rf"|[^\P{{Sentence_Terminal}}.!?]{_CLOSING}"
    r"|\n[^\S\n]*\n"
    rf"|(?:[.!?]{_CLOSING}|{_LINE_TAG})(?:\s{{0,80}}{_LINE_TAG})+|{_BLOCK_END}"
)
# A phrase also ends at these, a line each below:
# - on both sides of a tag, such as "<br />";
# - at a line break, unless the next line goes on in lower case;
# - at a sentence's end that lacks its space, as in "tea.It".
_LINE_END = r"[\n\r\u2028\u2029](?![\s>]{0,80}\p{Ll})"
_BREAK = regex.compile(
    r"</?[A-Za-z][^<>]{0,200}>"
    rf"|{_LINE_END}"
    r"|[.!?](?=\p{Lu})(?<=\p{Ll}{2}[.!?]+)"
)
_SENTENCE_OR_LINE_END = regex.compile(rf"{_END.pattern}|{_LINE_END}")
_ITEM_NUMBER = regex.compile(r"\d{1,2}\.")


def phrase_bounds(text: str, offsets: Array) -> Array:
    """Return the words at which a phrase has to start anew and, last, the number of words."""
    breaks = np.array([match.span() for match in _BREAK.finditer(text)], np.int64)
    breaks = breaks.reshape(-1, 2)
    # The mark at the end of a sentence may be a word itself, and belongs to that sentence.
    tag_starts = breaks[np.diff(breaks)[:, 0] > 1, 0]
    words = np.searchsorted(offsets[:, 0], np.r_[tag_starts, breaks[:, 1]])
    return np.union1d(sentence_bounds(text, offsets), words)


def sentence_bounds(text: str, offsets: Array) -> Array:
    """Return the first word of each sentence and, last, the number of words."""
    ends = np.fromiter((match.end() for match in _END.finditer(text)), np.int64)
    return np.unique(np.r_[0, np.searchsorted(offsets[:, 0], ends), len(offsets)])


def sentence_spans(text: str) -> list[CharRange]:
    """Return where each sentence stands, with its punctuation. A line of a list counts as one."""
    ends = [match.end() for match in _SENTENCE_OR_LINE_END.finditer(text)]
    spans, start = [], 0
    for end in [*ends, len(text)]:
        piece = text[start:end]
        sentence = piece.strip()
        if _ITEM_NUMBER.fullmatch(sentence) and text[end : end + 1] == " ":
            continue  # the "1." before an item belongs to that item
        if sentence:
            first = end - len(piece.lstrip())
            spans.append((first, first + len(sentence)))
        start = end
    return spans
