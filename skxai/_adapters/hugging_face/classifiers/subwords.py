"""Models that read a text or a pair through the user's own call, and whose words are masked."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skxai._adapters.base import shared_property
from skxai._adapters.hugging_face.base import HuggingFaceAdapter
from skxai._adapters.hugging_face.classifiers.calls import ModelCall
from skxai._adapters.hugging_face.tokens import (
    CheckedLookups,
    Encoded,
    TokenLocator,
    control_tokens,
    drop_end_of_text,
    n_positions,
    special_tokens,
    spell_out,
)
from skxai._adapters.inputs import Inputs
from skxai._adapters.torch import ZERO_VECTOR, Batch, as_array
from skxai._adapters.validation import check_any_segments, check_pairs
from skxai._text import Parts, describe_segments, join_segments


class SubwordAdapter(HuggingFaceAdapter):
    """Takes its input from the call's own preprocessing. A subclass writes `_forward`."""

    takes_segments = True
    zeroing_remedy = "Give the tokenizer a mask token, or wrap the model in FunctionTextModel"

    def __init__(self, model: Any, module: Any, call: ModelCall) -> None:
        tokenizer = call.tokenizer
        super().__init__(model, module, tokenizer, call.module)
        self.call, self.locator = call, TokenLocator(tokenizer, call.preprocess, call.prompt)
        self.mask_id = ZERO_VECTOR if tokenizer.mask_token_id is None else tokenizer.mask_token_id
        self.control_tokens = control_tokens(tokenizer)
        self.n_positions = n_positions(call.module)

    def _validate(self, X: Any) -> Inputs:
        """Take single texts or pairs."""
        if self.call.needs_pairs:
            return check_pairs(X)
        inputs = check_any_segments(X)
        if len(inputs.names) > 2:
            raise ValueError(
                f"A Hugging Face model reads single texts or pairs, but X holds "
                f"{describe_segments(inputs.names)}. Pass one or two columns of text."
            )
        return inputs

    # Reading

    def _encode(self, documents: Sequence[Parts]) -> list[Encoded]:
        return list(map(self._encode_one, documents))

    def _encode_one(self, parts: Parts) -> Encoded:
        has_control_tokens = bool(self._typed_control_tokens(parts))
        options = self._splitting_options(parts) if has_control_tokens else {}
        encoded = self._locate(parts, options)
        if self._is_too_long(encoded):  # the user's own call would fail
            encoded = self._locate(parts, options, max_length=self.n_positions)
        if not has_control_tokens:
            return encoded
        limit = len(encoded.ids) if encoded.truncated else max(len(encoded.ids), self.n_positions)
        control_ids = self.tokenizer.convert_tokens_to_ids(self.control_tokens)
        encoded = spell_out(encoded, join_segments(parts), self.tokenizer, control_ids)
        if len(encoded.ids) <= limit:
            return encoded
        encoded = drop_end_of_text(encoded, len(encoded.ids) - limit)
        return encoded._replace(truncated=sorted({*encoded.truncated, len(parts) - 1}))

    def _splitting_options(self, parts: Parts) -> dict[str, bool]:
        """Let the tokenizer split control tokens, unless it would split the user's own too."""
        added = set(special_tokens(self.tokenizer)) - set(self.control_tokens)
        has_added = any(token in part for token in added for part in parts)
        return {"split_special_tokens": True} if self.call.takes_options and not has_added else {}

    def _locate(self, parts: Parts, options: dict[str, bool], **limit: int) -> Encoded:
        truncation = {"truncation": self.call.truncation, **limit} if limit else {}
        features = self.call.preprocess(parts, **options, **truncation)
        encoded = self.locator.locate(parts, features, **options)
        has_trailing_padding = encoded.attended is not None and encoded.attended[0]
        return encoded.unpadded() if has_trailing_padding and self.ignores_padding else encoded

    def _is_too_long(self, encoded: Encoded) -> bool:
        return len(encoded.ids) > self.n_positions and not self._reads_past_its_positions

    @shared_property
    def _reads_past_its_positions(self) -> bool:
        """Whether the model takes longer inputs too, as one with relative positions does."""
        short = self._trial_batch().ids[0].tolist()
        ids = np.r_[np.resize(self.filler_ids, self.n_positions), short]
        try:
            with self._evaluating(), CheckedLookups():
                self._forward(self._batch(ids[None], [len(ids)]))
        except (IndexError, RuntimeError, ValueError):
            return False
        return True

    # Running

    def _trial_batch(self, *first_ids: int) -> Batch:
        """Add the special tokens: an encoder-decoder looks for the end of its input."""
        batch = super()._trial_batch(*first_ids)
        special = self.tokenizer("")["input_ids"]
        ids = np.array([row + special[-1:] for row in batch.ids.tolist()])
        return self._batch(ids, [ids.shape[1]] * len(ids))

    @shared_property
    def ignores_padding(self) -> bool:
        """Whether the attention mask hides padding. Fourier and pooling layers ignore it."""
        if self.padding_id is None or not 0 <= self.padding_id < len(self.tokenizer):
            return False
        alone = self._trial_batch()
        [length] = alone.lengths.tolist()
        ids = np.pad(alone.ids.cpu(), [(0, 0), (0, 3)], constant_values=self.padding_id)
        if ids.shape[1] > self.n_positions:
            return False
        with self._evaluating():
            plain = as_array(self._run(alone))
            padded = as_array(self._run(self._batch(ids, [length])))
        padded = padded[:, : plain.shape[1]]  # a tagger has outputs for the padding too
        # BigBird's kind of attention depends on the padded length.
        config = getattr(self.transformer, "config", None)
        return self._agree(plain, padded) and not getattr(config, "attention_type", None)
