"""Documents on their way into a model."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skxai._utils import Array, runs


@dataclass(frozen=True)
class Inputs:
    """Checked texts, with the DataFrame that they are a column of if the model reads one."""

    texts: list[str]
    table: Any = None

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, rows: slice) -> "Inputs":
        return Inputs(self.texts[rows], None if self.table is None else self.table.iloc[rows])


class Document(NamedTuple):
    """One text as a model reads it, perhaps with some words excluded."""

    text: str
    offsets: Array  # (n_words, 2)
    words: list[str]  # as the model's vocabulary spells them
    unknown: Array  # (n_words,)
    truncated: bool
    encoded: Any  # the adapter's own form of the text
    excluded: Array | None = None  # (n_words,)

    @property
    def n_words(self) -> int:
        """How many words the model saw."""
        return len(self.words)

    def without(self, words: slice | Array) -> "Document":
        """Return a copy with more words excluded. All words keep their indices."""
        excluded = np.zeros(self.n_words, bool) if self.excluded is None else self.excluded.copy()
        excluded[words] = True
        return Document(*self[:-1], excluded)

    def edited_text(self) -> str:
        """Return the text with each run of excluded words replaced by one space."""
        if self.excluded is None:
            return self.text
        parts, position = [], 0
        for first, after in runs(self.excluded).tolist():
            parts.append(self.text[position : self.offsets[first, 0]])
            position = self.offsets[after - 1, 1]
        return " ".join([*parts, self.text[position:]])

    def excluded_tokens(self, owners: Array) -> Array:
        """Mark the tokens of excluded words, given each token's word or -1 for none."""
        if self.excluded is None:
            return np.zeros(len(owners), bool)
        return np.append(self.excluded, False)[owners]


def spell_words(text: str, offsets: Array, tokens: list[str], owners: Array) -> list[str]:
    """Name each word by its token or, where it has several, by its text in lower case."""
    if len(tokens) == len(offsets) and (owners == np.arange(len(owners))).all():
        return tokens
    words = [text[start:stop].lower() for start, stop in offsets.tolist()]
    sizes = np.bincount(owners + 1, minlength=len(words) + 1)[1:]
    for token, owner in zip(tokens, owners.tolist(), strict=True):
        if owner >= 0 and sizes[owner] == 1:
            words[owner] = token
    return words
