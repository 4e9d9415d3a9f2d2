"""Hugging Face sequence classifiers, of single texts and of pairs."""

import inspect
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor

from skxai._adapters.base import found_once
from skxai._adapters.containers import check_any_segments
from skxai._adapters.documents import Document
from skxai._adapters.inputs import Inputs
from skxai._adapters.net_batches import BLANK, Batch, TokenIds, as_array
from skxai._adapters.nets import NetAdapter
from skxai._adapters.subwords import max_length, plain_ids, require_fast, subword_document, trim
from skxai._tasks import TASKS, Task
from skxai._text import (
    Parts,
    describe_segments,
    encodable,
    join_segments,
    segment_spans,
)
from skxai._utils import Array

_MODEL_SETTINGS = "id2label", "problem_type", "pad_token_id"

# For each token: its id, its type, its segment or -1, and its start and stop in that segment.
TokenTable = list[tuple[int, int, int, int, int]]


class TransformersAdapter(NetAdapter):
    """A model with its tokenizer, whose subwords are pooled into words."""

    takes_segments = True
    is_costly = True
    batch_tokens = 2048
    blank_remedy = "Give the tokenizer a mask token, or wrap the model in FunctionTextModel"

    def __init__(
        self,
        model: Any,
        module: Any,
        tokenizer: Any,
        task: str,
        batch_size: int | None,
        limit: int | None,
    ) -> None:
        require_fast(tokenizer)
        super().__init__(model, module)
        self.config, self.tokenizer = module.config, tokenizer
        self.task = task_of_config(self.config, task)
        self.mask_id = BLANK if tokenizer.mask_token_id is None else tokenizer.mask_token_id
        self.filler_ids = plain_ids(tokenizer)
        self.special_ids = {*tokenizer.all_special_ids} - {tokenizer.unk_token_id}
        self.takes_types = (
            "token_type_ids" in tokenizer.model_input_names
            and "token_type_ids" in inspect.signature(module.forward).parameters
        )
        self.padding_id = getattr(self.config, "pad_token_id", None)
        # Decoders refuse a batch without that id.
        self.batch_rows = 1 if self.padding_id is None else batch_size or self.batch_rows
        self.max_length = min(max_length(module, tokenizer), limit or 10**6)

    def watched(self) -> list[Any]:
        """Watch also the settings that are often changed in place."""
        of_model = [getattr(self.config, name, None) for name in _MODEL_SETTINGS]
        of_tokenizer = [self.tokenizer.model_max_length, sys.intern(str(self.tokenizer.mask_token))]
        return [*super().watched(), *of_model, *of_tokenizer]

    def _check(self, X: Any) -> Inputs:
        """Take single texts or pairs."""
        inputs = check_any_segments(X)
        if len(inputs.names) > 2:
            raise ValueError(
                f"A Hugging Face model reads single texts or pairs, but X holds "
                f"{describe_segments(inputs.names)}. Pass one or two columns of text."
            )
        return inputs

    # Reading

    def _encode(self, documents: list[Parts], **options: Any) -> Any:
        columns = [list(map(encodable, texts)) for texts in zip(*documents, strict=True)]
        return self.tokenizer(*columns, truncation=True, max_length=self.max_length, **options)

    def _tokenize(self, documents: list[Parts]) -> list[Document[TokenIds]]:
        """Tokenize up to the model's limit, and group the subwords by their offsets."""
        self._warn_of_separators(documents)
        # With this option, "[SEP]" in a document is text.
        encodings = self._encode(documents, split_special_tokens=True).encodings
        return [self._read(*pair) for pair in zip(documents, encodings, strict=True)]

    def _warn_of_separators(self, documents: list[Parts]) -> None:
        separator = self.tokenizer.sep_token or self.tokenizer.eos_token
        if separator and any(separator in part for parts in documents for part in parts):
            warnings.warn(
                f"A document holds {separator!r}, which skxai reads as ordinary text and not as "
                "the model's separator. Pass a pair as a tuple, as in [(query, passage)].",
                stacklevel=2,
            )

    def _read(self, parts: Parts, encoding: Any) -> Document[TokenIds]:
        text, places = join_segments(parts), segment_spans(parts)
        table = self._token_table(parts, encoding)
        ids, types, segments, *_ = np.array(table, np.int64).reshape(-1, 5).T
        spans = np.full((len(table), 2), -1)
        for token, (_, _, segment, start, stop) in enumerate(table):
            if segment >= 0:
                spans[token] = trim(text, places[segment][0] + start, places[segment][0] + stop)
        tokens = TokenIds(ids.copy(), types.copy() if self.takes_types else None)
        truncated = self._truncated_segments(parts, encoding, segments)
        unknown_id, side = self.tokenizer.unk_token_id, self.tokenizer.truncation_side
        return subword_document(parts, tokens, spans, unknown_id, truncated, side)

    def _token_table(self, parts: Parts, encoding: Any) -> TokenTable:
        table: TokenTable = []
        tokens = encoding.ids, encoding.type_ids, encoding.sequence_ids, encoding.offsets
        for token_id, token_type, segment, (start, stop) in zip(*tokens, strict=True):
            if segment is None or token_id not in self.special_ids:
                table.append(
                    (token_id, token_type, -1 if segment is None else segment, start, stop)
                )
                continue
            # XLM-R's vocabulary holds "</s>" as an ordinary piece too, so it is split here.
            for place in range(start, stop):
                if not parts[segment][place].isspace():
                    piece = self.tokenizer.convert_tokens_to_ids(parts[segment][place])
                    table.append((piece, token_type, segment, place, place + 1))
        excess = len(table) - self.max_length
        if excess > 0:
            last_own = max(index for index, token in enumerate(table) if token[2] >= 0)
            del table[last_own + 1 - excess : last_own + 1]
        return table

    def _truncated_segments(self, parts: Parts, encoding: Any, segments: Array) -> list[int]:
        """List the segments that the tokenizer cut short."""
        if len(parts) == 1:
            return [0] if encoding.overflowing else []
        if len(encoding.ids) < self.max_length:
            return []
        # The overflow of a pair does not say which side it comes from.
        whole = self.tokenizer(
            list(map(encodable, parts)),
            add_special_tokens=False,
            split_special_tokens=True,
            verbose=False,
        )["input_ids"]
        return [segment for segment in (0, 1) if len(whole[segment]) > np.sum(segments == segment)]

    # Running

    def _trial_batch(self, *first_ids: int) -> Batch:
        """Add the special tokens: an encoder-decoder looks for the end of its input."""
        batch = super()._trial_batch(*first_ids)
        special = self.tokenizer("")["input_ids"]
        ids = np.array([row + special[-1:] for row in batch.ids.tolist()])
        return self._batch(ids, [ids.shape[1]] * len(ids))

    def _forward(self, batch: Batch) -> Tensor:
        """Call the model."""
        extra = {} if batch.types is None else {"token_type_ids": batch.types}
        with _keeping_attention(self.module):
            mask = batch.attention_mask()
            return self.module(input_ids=batch.ids, attention_mask=mask, **extra).logits

    @found_once
    def ignores_padding(self) -> bool:
        """Whether the attention mask hides padding. A Fourier transform or a pooling sees it."""
        if self.padding_id is None or not 0 <= self.padding_id < len(self.tokenizer):
            return False
        alone = self._trial_batch()
        [length] = alone.lengths.tolist()
        ids = np.pad(alone.ids.cpu(), [(0, 0), (0, 3)], constant_values=self.padding_id)
        if ids.shape[1] > self.max_length:
            return False
        with self._evaluating():
            outputs = [as_array(self._run(batch)) for batch in (alone, self._batch(ids, [length]))]
        # BigBird's kind of attention depends on the padded length.
        return self._agree(*outputs) and not getattr(self.config, "attention_type", None)

    def verify(self, documents: Sequence[Document[TokenIds]]) -> None:
        """Check on a made-up document that the outputs are those of calling the model directly."""
        if self.mask_id == BLANK:
            super().verify(documents)
        parts = ("a short film", "it was good")[: len(documents[0].parts)]
        ours = self._outputs(self._tokenize([parts]), "score")
        accepted = inspect.signature(self.module.forward).parameters
        encoded = self._encode([parts], return_tensors="pt").to(self.device)
        with self._evaluating(), _keeping_attention(self.module):
            own = self.module(**{name: encoded[name] for name in encoded if name in accepted})
        if not self._agree(ours, as_array(own.logits)):
            raise ValueError(
                f"The model needs more from its tokenizer ({', '.join(encoded)}) than ids and "
                "token types. Wrap a function that calls both in FunctionTextModel."
            )

    def _word_vectors(self, batch: Batch) -> Tensor:
        model: Any = self.module
        return model.get_input_embeddings().weight.detach()[batch.ids]

    def embedding_size(self) -> int:
        """Return the width of the table."""
        model: Any = self.module
        return model.get_input_embeddings().weight.shape[1]


def task_of_config(config: Any, name: str) -> Task:
    """Return the task that was named, or the one that the model's configuration shows."""
    labels = [config.id2label[index] for index in range(config.num_labels)]
    if name == "auto" and config.problem_type == "multi_label_classification":
        name = "multilabel"
    elif name == "auto":
        is_regressor = config.problem_type == "regression" or len(labels) == 1
        name = "regression" if is_regressor else "classification"
    if name == "regression" and len(labels) > 1:
        raise ValueError(
            f"The model is a regressor with the {len(labels)} outputs {labels}. Explain one at a "
            "time, by wrapping a function that returns its column in FunctionTextModel."
        )
    if name == "classification" and len(labels) == 1:
        raise ValueError(
            "The model has one output, so it has no classes to choose from. Leave task out to "
            "explain that score, or use task='multilabel' for its sigmoid."
        )
    return TASKS[name](labels)


@contextmanager
def _keeping_attention(model: Any) -> Iterator[None]:
    """Undo BigBird's switch to full attention, which it makes for good on any short input."""
    if not getattr(model.config, "attention_type", None):
        yield
        return
    switching = [part for part in model.modules() if hasattr(part, "set_attention_type")]
    saved = [(part, part.attention_type, dict(part._modules)) for part in switching]
    try:
        with torch.random.fork_rng([]):  # the switch draws weights, which it then discards
            yield
    finally:
        for part, attention_type, children in saved:
            part.attention_type = attention_type
            part._modules.update(children)
