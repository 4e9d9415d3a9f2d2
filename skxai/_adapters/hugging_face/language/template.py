"""The prompt of a language model: a template, with a text and perhaps sources in its fields."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters.documents import Document
from skxai._adapters.hugging_face.tokens import (
    Encoded,
    added_around,
    special_tokens,
    spell_out,
    tokenize,
)
from skxai._text import Parts, apply_cuts, origins_after, segment_spans
from skxai._utils import Array

PLACEHOLDER = "{text}"
SOURCES = "{sources}"
_WITH_SOURCES = f"Context: {SOURCES}\n\nQuestion: {PLACEHOLDER}"
_FIELD = re.compile(f"({re.escape(PLACEHOLDER)}|{re.escape(SOURCES)})")


class PromptPiece(NamedTuple):
    """Some characters of a prompt."""

    text: str
    origins: Array  # where each stands in the document's joined text, or -1

    @classmethod
    def fixed(cls, text: str) -> "PromptPiece":
        """Take text that is not from the document."""
        return cls(text, np.full(len(text), -1))


def split_template(template: Any) -> tuple[str, str]:
    """Return what stands before the text, and after it. Other braces stay as they are."""
    if not isinstance(template, str) or template.count(PLACEHOLDER) != 1:
        raise ValueError(
            f"template must be a string that holds {PLACEHOLDER} once, as in "
            f"'Review: {PLACEHOLDER}\\nSentiment:'; got {template!r:.80}."
        )
    before, _, after = template.partition(PLACEHOLDER)
    return before, after


def check_template(template: Any) -> None:
    """Raise unless a template is None or has its fields."""
    if template is not None:
        split_template(template)
        if template.count(SOURCES) > 1:
            raise ValueError(f"template may hold {SOURCES} only once.")


def whole_pieces(parts: Parts) -> list[PromptPiece]:
    """Return the segments of a document as they are."""
    places = segment_spans(parts)
    return [PromptPiece(part, np.arange(*place)) for part, place in zip(parts, places, strict=True)]


def cut_pieces(document: Document[Any]) -> list[PromptPiece]:
    """Return the segments without the excluded words, and without the spaces that those leave."""
    pieces = []
    for whole, cuts in zip(whole_pieces(document.parts), document.deletion_cuts(), strict=True):
        origins = np.append(whole.origins, -1)[origins_after(len(whole.text), cuts)]
        pieces.append(PromptPiece(apply_cuts(whole.text, cuts), origins))
    return pieces


class AddedIds(NamedTuple):
    """The special tokens that stand before a prompt, and after it."""

    before: list[int]
    after: list[int]

    @classmethod
    def of(cls, tokenizer: Any, template: str, *, is_causal: bool) -> "AddedIds":
        """Take those that the tokenizer adds to a text, unless the template has its own."""
        if tokenizer.bos_token and template.startswith(tokenizer.bos_token):
            return cls([], [])
        before, after = added_around(tokenizer)
        return cls(before, [] if is_causal else after)  # no end token may stand before the answer

    def around(self, ids: Sequence[int] | Array, spans: Array) -> Encoded:
        """Add them to the tokens of a prompt."""
        padding = [(len(self.before), len(self.after)), (0, 0)]
        all_ids = np.array([*self.before, *ids, *self.after], np.int64)
        return Encoded(all_ids, np.pad(spans, padding, constant_values=-1))


class Template:
    """Tokenizes prompts. A document's last segment is the text, and any others are sources."""

    def __init__(self, template: str | None, tokenizer: Any, *, is_causal: bool) -> None:
        self.tokenizer, self.is_causal = tokenizer, is_causal
        self._alone, self._with_sources = template or PLACEHOLDER, template or _WITH_SOURCES
        if template is None and tokenizer.chat_template:
            self._alone, self._with_sources = map(self._as_chat, (PLACEHOLDER, _WITH_SOURCES))
            self._added = AddedIds([], [])
        else:
            self._added = AddedIds.of(tokenizer, self._alone, is_causal=is_causal)

        structure = f"{self._alone}{tokenizer.chat_template}"
        in_structure = [token for token in tokenizer.get_added_vocab() if token in structure]
        tokens = dict.fromkeys([*special_tokens(tokenizer), *in_structure])
        self.control_tokens = [token for token in tokens if token.strip()]
        self._control_ids = tokenizer.convert_tokens_to_ids(self.control_tokens)

    @property
    def takes_sources(self) -> bool:
        """Whether the template has a place for sources."""
        return SOURCES in self._with_sources

    def _as_chat(self, content: str) -> str:
        chat = self.tokenizer.apply_chat_template(
            [{"role": "user", "content": content}], tokenize=False, add_generation_prompt=True
        )
        if chat.count(content) != 1:
            raise ValueError(
                "The tokenizer's chat template changes or repeats the user's message. Write the "
                f"prompt yourself, and pass it as template, with {PLACEHOLDER} in it."
            )
        return chat

    def encode(self, segments: Sequence[PromptPiece]) -> Encoded:
        """Tokenize the prompt. The spans are places in the original document."""
        *sources, text = segments
        listed: list[PromptPiece] = []
        for source in sources:
            if source.text.strip():
                listed += [PromptPiece.fixed("\n\n"), source] if listed else [source]
        fields = {PLACEHOLDER: [text], SOURCES: listed}
        # The template is split before it is filled, so a "{text}" in a source is not a field.
        chunks = _FIELD.split(self._with_sources if sources else self._alone)
        pieces = [
            piece for chunk in chunks for piece in fields.get(chunk, [PromptPiece.fixed(chunk)])
        ]
        inner = self._tokenize(pieces)
        encoded = self._added.around(inner.ids, inner.spans)
        if not len(encoded.ids):
            return Encoded(np.array([self._start_id()], np.int64), np.full((1, 2), -1))
        return encoded

    def _start_id(self) -> int:
        """Return the token from which the model starts if its prompt is empty."""
        known = self.tokenizer.bos_token_id, self.tokenizer.eos_token_id, 0
        return next(token for token in known if token is not None)

    def encode_answer(self, answer: str) -> Encoded:
        """Tokenize an answer as it would follow the prompt. The spans are places in the answer."""
        [piece] = whole_pieces((answer,))
        # A tokenizer may treat the start of a text in a way of its own, as by adding a space.
        ending = (
            [PromptPiece.fixed("text" + _FIELD.split(self._alone)[-1])] if self.is_causal else []
        )
        before = self._tokenize([*ending, PromptPiece.fixed("")]).ids
        together = self._tokenize([*ending, piece])
        if np.array_equal(together.ids[: len(before)], before):
            return together.take(np.arange(len(before), len(together.ids)))
        return self._tokenize([piece])

    def _tokenize(self, pieces: Sequence[PromptPiece]) -> Encoded:
        prompt = "".join(piece.text for piece in pieces)
        origins = np.concatenate([piece.origins for piece in pieces])
        [(ids, spans)] = tokenize(self.tokenizer, [prompt])
        of_document = np.flatnonzero(origins >= 0)
        first, after = np.searchsorted(of_document, spans).T
        spans[first == after] = -1
        # Otherwise a source that quotes "<|im_end|>" would end the chat turn.
        encoded = Encoded(np.array(ids, np.int64), spans)
        encoded = spell_out(encoded, prompt, self.tokenizer, self._control_ids)
        first, after = np.searchsorted(of_document, encoded.spans).T
        places = np.append(origins[of_document], -1)
        spans = np.column_stack([places[first], places[after - 1] + 1])
        return encoded._replace(spans=np.where((first < after)[:, None], spans, -1))
