"""A token classifier whose tags are grouped into entities, as the pipeline of transformers does.

An entity's probability is the mean probability of its words' tags, which that pipeline calls
its score.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy.special import softmax
from torch import Tensor

from skxai._adapters.base import MismatchError
from skxai._adapters.documents import Document
from skxai._adapters.hugging_face.classifiers import ModelCall
from skxai._adapters.hugging_face.token_heads.base import TokenHeadAdapter
from skxai._adapters.hugging_face.tokens import Encoded
from skxai._adapters.inputs import Inputs
from skxai._adapters.spans import locate
from skxai._adapters.torch import TokenIds
from skxai._adapters.validation import check_single_texts
from skxai._tasks import Entities, Span, overlap
from skxai._text import Parts, encodable, has_unspaced_script
from skxai._utils import Array, brief_list


class TaggedWord(NamedTuple):
    """A word with its tag."""

    start: int
    stop: int
    tag: int
    tokens: list[int]  # those whose mean probability of the tag is the word's


class EntityAdapter(TokenHeadAdapter):
    """A model with a head for token classification."""

    takes_segments = False

    def __init__(self, model: Any, call: ModelCall, batch_size: int | None, pipeline: Any) -> None:
        """Take the user's `pipeline`, or None. One that gives single tokens counts as none."""
        super().__init__(model, call, Entities(), batch_size)
        settings = {} if pipeline is None else pipeline._postprocess_params
        strategy = getattr(settings.get("aggregation_strategy"), "value", "none")
        self.pipeline = None if strategy == "none" else pipeline
        self.strategy = "first" if strategy == "none" else strategy
        self.ignored = settings.get("ignore_labels", ["O"])
        self.tags = [str(self.config.id2label[tag]) for tag in range(self.config.num_labels)]
        # The pipeline knows only B- and I-, where some models also mark ends and single words.
        self._prefixes = ("B-", "I-") if self.pipeline else ("B-", "I-", "E-", "L-", "S-", "U-")

    def _validate(self, X: Any) -> Inputs:
        return check_single_texts(X)

    # Decoding

    def _decode(self, parts: Parts, encoded: Encoded, logits: Array) -> tuple[Span, ...]:
        return tuple(self._entities(parts[0], encoded, softmax(logits, axis=1)))

    def _entities(
        self, text: str, encoded: Encoded, probabilities: Array
    ) -> dict[Span, list[TaggedWord]]:
        groups: list[list[TaggedWord]] = []
        for word in self._tagged_words(text, encoded, probabilities):
            if groups and self._continues(groups[-1][-1].tag, word.tag):
                groups[-1].append(word)
            else:
                groups.append([word])
        entities = {}
        for words in groups:
            start, stop, label = words[0].start, words[-1].stop, self._label(words[0].tag)
            if label not in self.ignored and text[start:stop].strip():
                entities[_trimmed(text, start, stop, label)] = words
        return entities

    def _label(self, tag: int) -> str:
        name = self.tags[tag]
        return name.split("-", 1)[-1] if self.pipeline or name[:2] in self._prefixes else name

    def _continues(self, before: int, tag: int) -> bool:
        def kind(name: str) -> tuple[str, str]:
            return (name[0], name[2:]) if name[:2] in self._prefixes else ("I", name)

        (position_before, label_before), (position, label) = (
            kind(self.tags[one]) for one in (before, tag)
        )
        return label == label_before and position_before in "BI" and position in "IEL"

    def _tagged_words(
        self, text: str, encoded: Encoded, probabilities: Array
    ) -> Iterator[TaggedWord]:
        spans = self._token_spans(text, encoded)
        for tokens in self._words(text, encoded.ids, spans):
            if self.strategy == "max":
                deciding = [tokens[probabilities[tokens].max(axis=1).argmax()]]
            else:
                deciding = tokens if self.strategy == "average" else tokens[:1]
            tag = int(probabilities[deciding].mean(axis=0).argmax())
            yield TaggedWord(spans[tokens[0]][0], spans[tokens[-1]][1], tag, deciding)

    def _token_spans(self, text: str, encoded: Encoded) -> dict[int, tuple[int, int]]:
        """Place the tokens that get a tag."""
        if self.pipeline and self.tokenizer.is_fast:  # it also tags those that are white space
            options = {"return_offsets_mapping": True, "return_special_tokens_mask": True}
            own = self.call.preprocess((text,), **options)
            if own["input_ids"][0].tolist() == encoded.ids.tolist():
                tokens = np.flatnonzero(own["special_tokens_mask"][0] == 0).tolist()
                return {token: tuple(own["offset_mapping"][0, token].tolist()) for token in tokens}
        spans: dict[int, tuple[int, int]] = {}
        pieces = self.tokenizer.convert_ids_to_tokens(encoded.ids.tolist())
        for token, (start, stop) in enumerate(encoded.spans.tolist()):
            if start < 0:
                continue
            if token and token - 1 not in spans and pieces[token - 1] == "▁":
                spans[token - 1] = start, start  # SentencePiece may start a word with a bare space
            spans[token] = start, stop
        return spans

    def _words(self, text: str, ids: Array, spans: dict[int, tuple[int, int]]) -> list[list[int]]:
        """Group the tokens that get one tag together."""
        vocabulary = getattr(getattr(self.tokenizer, "backend_tokenizer", None), "model", None)
        marks_subwords = bool(getattr(vocabulary, "continuing_subword_prefix", None))
        pieces = self.tokenizer.convert_ids_to_tokens(ids.tolist())
        words: list[list[int]] = []
        for token, (start, stop) in spans.items():
            joint = text[max(start - 1, 0) : start + 1]
            if not words or self.strategy == "simple" or ids[token] == self.tokenizer.unk_token_id:
                is_subword = False
            elif marks_subwords:
                is_subword = len(pieces[token]) != stop - start
            elif self.pipeline:
                is_subword = start > 0 and " " not in joint
            else:
                follows_space = spans[words[-1][-1]] == (start, start)
                is_subword = follows_space or (joint.isalnum() and not has_unspaced_script(joint))
            if is_subword:
                words[-1].append(token)
            else:
                words.append([token])
        return words

    def _check_prediction(self, document: Document[TokenIds], prediction: Any) -> None:
        is_spelled_out = bool(self._typed_control_tokens(document.parts))
        if self.pipeline is None or is_spelled_out or not document.n_words:
            return
        with self._evaluating():
            found = self.pipeline(encodable(document.text))
        theirs = [
            _trimmed(document.text, entity["start"], entity["end"], entity["entity_group"])
            for entity in found
            if document.text[entity["start"] : entity["end"]].strip()
        ]
        if differing := sorted(set(theirs) ^ set(prediction), key=lambda span: span.start):
            cause = "the text is longer than the model reads at once, and " * bool(document.unread)
            raise MismatchError(
                f"{cause}its entities differ from those of the model's tags at {differing[0]}",
                "Split a long text, or pass TransformersTextModel(pipeline.model, "
                "pipeline.tokenizer)",
            )

    # The targets

    def _keep(self, document: Document[TokenIds], logits: Array) -> Any:
        prediction = super()._keep(document, logits)
        self._text, self._probabilities = document.text, softmax(self._logits, axis=1)
        self._found = self._entities(self._text, self._encoded, self._probabilities)
        return prediction

    def parts(self, which: str | int) -> list[Span]:
        """List all entities in reading order, or the most confident ones first."""

        def confidence(span: Span) -> float:
            words = self._found[span]
            return np.mean([self._probabilities[word.tokens, word.tag].mean() for word in words])

        if which == "all":
            return list(self._found)
        ranked = sorted(self._found, key=confidence, reverse=True)
        return ranked if isinstance(which, str) else ranked[:which]

    def find_target(self, target: str | Span) -> Span:
        """Take an entity that was found, or any span with a label."""
        span = locate(target, self._text, "the text")
        if span.label is None:
            for entity in self._found:
                if (entity.start, entity.stop) == (span.start, span.stop):
                    return entity
            found = ", ".join(map(str, list(self._found)[:20])) or "none"
            raise ValueError(
                f"{span} is not one of the entities that the model finds: {found}. To ask why not, "
                f"give it a label, as in skxai.{replace(span, label=self._labels()[0])!r:.120}."
            )
        if span.label not in self._labels():
            raise ValueError(
                f"{span.label!r} is not one of the model's labels: {brief_list(self._labels())}."
            )
        return span

    def find_rival(self, against: str | Span, target: Span) -> Span:
        """Take a string as another label for the same words."""
        return self.find_target(
            replace(target, label=against) if isinstance(against, str) else against
        )

    def _labels(self) -> list[str]:
        labels = dict.fromkeys(map(self._label, range(len(self.tags))))
        return [label for label in labels if label not in self.ignored]

    def _aim_at(self, spans: Sequence[Span]) -> None:
        self._targets = [self._found.get(span) or self._tagged_as(span) for span in spans]

    def _tagged_as(self, span: Span) -> list[TaggedWord]:
        """Give a span's words the tags that would make it an entity."""
        self._tokens_of_span(span)
        words = self._tagged_words(self._text, self._encoded, self._probabilities)
        inside = [word for word in words if overlap(word, span)]
        tag_of = {
            self.tags[tag][0] if self.tags[tag][:2] in self._prefixes else "I": tag
            for tag in range(len(self.tags))
            if self._label(tag) == span.label
        }
        # For each word, the positions that may stand for it, of which the model has some.
        positions = ["SUBI"] if len(inside) == 1 else ["BI", *["IB"] * (len(inside) - 2), "ELIB"]
        return [
            word._replace(tag=next(tag_of[p] for p in [*choices, *tag_of] if p in tag_of))
            for word, choices in zip(inside, positions, strict=True)
        ]

    def _log_probabilities(self, logits: Tensor) -> Tensor:
        def log_mean(values: Tensor) -> Tensor:
            return values.logsumexp(dim=1) - np.log(values.shape[1])

        of_tags = logits.log_softmax(dim=2)
        by_span = [
            torch.stack([log_mean(of_tags[:, word.tokens, word.tag]) for word in words], dim=1)
            for words in self._targets
        ]
        return torch.stack(list(map(log_mean, by_span)), dim=1)


def _trimmed(text: str, start: int, stop: int, label: str) -> Span:
    """Make a span without the white space at its ends."""
    piece = text[start:stop]
    start = stop - len(piece.lstrip())
    return Span(piece.strip(), start, start + len(piece.strip()), label)
