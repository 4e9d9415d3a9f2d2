"""Reading lines that carry their labels: `__label__pos text` (fastText) and `text@pos`."""

import re

from skxai.datasets._readers.formats.decoding import TextFile
from skxai.datasets._readers.sheet import Sheet

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_FASTTEXT_EDGES = re.compile(r"^(?:\s*__label__\S+)+\s?|(?<!\s)(?:\s++__label__\S+)++\s*$")
# This matches neither an email address nor a mention such as @name.
_AT_SIGN_LINE = re.compile(r"[^\t]*[^\w\s]@[\w-]+\s*")


def read_labelled_lines(file: TextFile, head: list[str]) -> Sheet | None:
    """Return the texts and labels, or None if the first lines are in neither format."""
    if _mostly([_is_fasttext(line) for line in head]):
        split_line = _split_fasttext
    elif _mostly([bool(_AT_SIGN_LINE.fullmatch(line)) for line in head]):
        split_line = _split_at_sign
    else:
        return None
    lines = enumerate(file.lines(), start=1)
    rows = ((number, split_line(line.rstrip("\r\n"))) for number, line in lines if line.strip())
    return Sheet(rows, ["text", "label"])


def _mostly(matches: list[bool]) -> bool:
    """Tell whether most lines match. The first must, since it would otherwise be a header."""
    return bool(matches) and matches[0] and 2 * sum(matches) > len(matches)


def _is_fasttext(line: str) -> bool:
    labels = _FASTTEXT_LABEL.findall(line)
    if not labels or not _FASTTEXT_EDGES.search(line):
        return False
    # A table may have a column of such labels, as in "__label__pos,text".
    return line.count("\t") <= 1 and not re.search(r"[,;]\S", labels[0])


def _split_fasttext(line: str) -> list[object]:
    return [_FASTTEXT_EDGES.sub("", line), _FASTTEXT_LABEL.findall(line)]


def _split_at_sign(line: str) -> list[object]:
    return [*line.rsplit("@", 1)]
