"""Finding a document's words in the input that the model's own preprocessing made.

skxai does not rebuild that input, since it cannot know every setting that goes into it. It takes
the ids as they are, and proves that they consist of a fixed template and of the tokens of each
segment, perhaps truncated. Ids that are not of this form raise a `MismatchError`.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from skxai._adapters.base import MismatchError
from skxai._adapters.hugging_face.tokens.encoded import Encoded
from skxai._adapters.hugging_face.tokens.tokenizing import Subwords, find_ids, tokenize
from skxai._text import Parts, segment_spans
from skxai._utils import Array

ModelInput = Mapping[str, Any]  # the model's input for a batch of one document
FixedIds = list[list[int]]  # the ids before each segment and, last, those after all

_PROBE = "a", "b"
_CAUSE = "its preprocessing gives other tokens than its tokenizer does for the text alone"


class TokenLocator:
    """Gives each token of a model's own input its place in the document."""

    def __init__(
        self, tokenizer: Any, preprocess: Callable[[Parts], ModelInput], prompt: str = ""
    ) -> None:
        """Take the `prompt` that `preprocess` puts directly before the first segment."""
        self.tokenizer, self.preprocess, self.prompt = tokenizer, preprocess, prompt
        self._templates: dict[int, FixedIds] = {}

    def locate(self, parts: Parts, features: ModelInput, **options: Any) -> Encoded:
        """Locate the tokens of `features`, which were made with those tokenizer `options`."""
        encoded = _as_encoded(features)
        places = np.flatnonzero(_is_attended(encoded))
        ids = encoded.ids[places].tolist()
        for segments in self._readings(parts, options):
            template = self._template(len(segments))
            sizes = self._match(ids, template, segments)
            if sizes is None:
                continue
            position, starts = 0, [start for start, _ in segment_spans(parts)]
            for fixed, segment, size, start in zip(template, segments, sizes, starts, strict=False):
                position += len(fixed)
                spans = segment.spans[self.kept(len(segment.ids), size)]
                tokens = places[position : position + size]
                encoded.spans[tokens] = np.where(spans < 0, -1, start + spans)
                position += size
            truncated = [i for i, size in enumerate(sizes) if size < len(segments[i].ids)]
            return encoded._replace(truncated=truncated)
        raise MismatchError(_CAUSE)

    def _readings(self, parts: Parts, options: dict[str, Any]) -> Iterator[list[Subwords]]:
        """Yield the segments' tokens for each known way to prepare them, the usual one first."""
        segments = self._tokenize(parts, options)
        yield segments
        if len(parts) == 2 and not parts[1]:  # a pipeline reads such a pair as a single text
            yield segments[:1]
        # sentence-transformers before version 6 strips each text, and may put it in lower case.
        stripped = tuple(part.strip() for part in parts)
        shifts = [len(part) - len(part.lstrip()) for part in parts]
        for texts in (stripped, tuple(map(_lower_case, stripped))):
            pairs = zip(self._tokenize(texts, options), shifts, strict=True)
            yield [
                Subwords(ids, np.where(spans < 0, -1, spans + shift))
                for (ids, spans), shift in pairs
            ]

    def _tokenize(self, parts: Parts, options: dict[str, Any]) -> list[Subwords]:
        prompts = zip(parts, (self.prompt, ""), strict=False)
        return [tokenize(self.tokenizer, [part], prompt, **options)[0] for part, prompt in prompts]

    def _template(self, n_segments: int) -> FixedIds:
        """Learn from a short document what the preprocessing puts around the segments."""
        if n_segments not in self._templates:
            probe = _PROBE[:n_segments]
            ids = _as_encoded(self.preprocess(probe)).unpadded().ids.tolist()
            template, position = [], 0
            for segment in self._tokenize(probe, {}):
                start = find_ids(segment.ids, ids, position)
                if start is None:
                    raise MismatchError(_CAUSE)
                template.append(ids[position:start])
                position = start + len(segment.ids)
            self._templates[n_segments] = [*template, ids[position:]]
        return self._templates[n_segments]

    def _match(
        self, ids: list[int], template: FixedIds, segments: list[Subwords]
    ) -> list[int] | None:
        """Return how many tokens of each segment are in `ids`, or None if no numbers fit."""
        n_tokens = len(ids) - sum(map(len, template))
        n_later = sum(len(segment.ids) for segment in segments[1:])
        most, fewest = min(n_tokens, len(segments[0].ids)), max(n_tokens - n_later, 0)
        for n_first in range(most, fewest - 1, -1):
            sizes, expected = [n_first, n_tokens - n_first][: len(segments)], []
            for fixed, segment, size in zip(template, segments, sizes, strict=False):
                expected += fixed + segment.ids[self.kept(len(segment.ids), size)]
            if expected + template[-1] == ids:
                return sizes
        return None

    def kept(self, n_tokens: int, size: int) -> slice:
        """Return the tokens that are left after truncation to `size`."""
        is_left = self.tokenizer.truncation_side == "left"
        return slice(n_tokens - size, None) if is_left else slice(size)


def _as_encoded(features: ModelInput) -> Encoded:
    def row(name: str) -> Any:
        return np.array(features[name][0].tolist(), np.int64) if name in features else None

    ids, attended = row("input_ids"), row("attention_mask")
    attended = None if attended is None or attended.all() else attended
    return Encoded(ids, np.full((len(ids), 2), -1), row("token_type_ids"), attended)


def _is_attended(encoded: Encoded) -> Array:
    return np.ones(len(encoded.ids)) if encoded.attended is None else encoded.attended


def _lower_case(text: str) -> str:
    """Put a text in lower case, unless that would move its characters."""
    return text.lower() if len(text.lower()) == len(text) else text
