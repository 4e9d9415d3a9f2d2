"""A causal language model as a classifier, whose masked copies share the start of their prompt."""

import inspect
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from skxai._adapters.base import found_once
from skxai._adapters.documents import Document
from skxai._adapters.net_batches import Batch, TokenIds, as_array
from skxai._adapters.prompt_answers import Tokens
from skxai._adapters.prompts import PromptAdapter
from skxai._relevance import LookupMode
from skxai._utils import Array

States = list[tuple[Tensor, Tensor]]  # each layer's keys and values, (batch, heads, length, size)

# Fewer copies of a document than this do not repay the extra pass over its whole prompt.
_FEWEST_SHARING = 4
# A batch may repeat this many tokens that its rows could have shared. A new batch costs as much.
_SPARE_TOKENS = 48


class CausalAdapter(PromptAdapter):
    """The answer follows the prompt."""

    pass_note = (
        "Much of an answer's logit is the same for every class. For what tells the classes apart, "
        "use contrastive=True."
    )

    def _logits(self, ids: Tensor, kept: int | Tensor, cache: Any = None, **options: Any) -> Tensor:
        """Return the logits at the last `kept` places, or at those places. Fill any cache."""
        options = {**options, "input_ids": ids, "use_cache": cache is not None}
        if cache is not None:  # the argument was renamed within transformers 5
            options["cache" if "cache" in self._arguments else "past_key_values"] = cache
        if "logits_to_keep" in self._arguments:  # the vocabulary's layer is a small model's largest
            return self.language_model(**options, logits_to_keep=kept).logits
        logits = self.language_model(**options).logits
        return logits[:, slice(-kept, None) if isinstance(kept, int) else kept]

    @found_once
    def _arguments(self) -> list[str]:
        return list(inspect.signature(self.language_model.forward).parameters)

    def _stem_logits(self, prompts: list[Array]) -> Iterator[tuple[list[int], Tokens, Tensor]]:
        for stem in self.answers.stems:
            sequences = [TokenIds(np.append(ids, np.array(stem, np.int64))) for ids in prompts]
            for batch in self._batches_of(sequences):
                wanted = batch.lengths[:, None] + torch.arange(-len(stem) - 1, 0)
                places, inverse = wanted.to(self.device).unique(return_inverse=True)
                mask = batch.attention_mask()
                logits = self._logits(batch.ids, places, attention_mask=mask)
                rows = torch.arange(len(mask), device=self.device)[:, None]
                yield batch.rows, stem, logits[rows, inverse]

    def verify(self, documents: Sequence[Document[TokenIds]]) -> None:
        """Refuse a model that looks ahead, and find out whether its cache can be shared."""
        ids = torch.tensor([self.filler_ids], device=self.device)
        with self._evaluating():
            short = self._logits(ids[:, :2], 1)
            long = self._logits(ids, 2)
        if not self._agree(as_array(short[:, 0]), as_array(long[:, 0])):
            raise ValueError(
                "The model looks at later tokens, so it is no causal language model. Use a "
                "checkpoint that generates text, or TransformersTextModel for a classifier."
            )
        _ = self._has_cache

    # The shared prefix

    @found_once
    def _has_cache(self) -> bool:
        """Whether keys and values are all that the model keeps of earlier tokens."""
        ids = torch.tensor([[*self.filler_ids, *self.filler_ids]], device=self.device)
        with self._evaluating():
            whole = self._logits(ids, 2)
            try:
                states = self._continue(ids, [])[1]
                resumed = self._continue(ids[:, 3:].expand(2, -1), _first(states, 3), 2)[0]
            except Exception:  # a model with another kind of memory may fail in any way
                return False
        return bool(states) and self._agree(as_array(resumed[1]), as_array(whole[0]))

    def _continue(self, ids: Tensor, states: States, n_kept: int = 1) -> tuple[Tensor, States]:
        """Read `ids` after the tokens whose states are given, for one row or for each."""
        from transformers import DynamicCache

        cache = DynamicCache()
        for layer, pair in enumerate(states):
            cache.update(*(state.expand(len(ids), -1, -1, -1) for state in pair), layer)
        logits = self._logits(ids, n_kept, cache)
        return logits, [(layer.keys, layer.values) for layer in cache.layers]

    def _resumed_logits(self, ids: Tensor, states: States) -> Iterator[tuple[Tokens, Tensor]]:
        """Read the rest of the prompts once, and then each stem."""
        first, states = self._continue(ids, states)
        for stem in self.answers.stems:
            if not stem:
                yield stem, first
                continue
            # Made by padding, the stem's ids count as inputs in a pass for relevance.
            stem_ids = F.pad(ids[:, :0], (0, len(stem)))
            stem_ids[:] = torch.tensor(stem, device=self.device)
            yield stem, torch.cat([first, self._continue(stem_ids, states, len(stem))[0]], dim=1)

    def _fast_path(self, response: str) -> str | None:
        return "prefix" if self._has_cache else None

    def _fast_span_outputs(
        self, documents: Sequence[Document[TokenIds]], spans: Sequence[Array], response: str
    ) -> Iterator[Array]:
        for document, own_spans in zip(documents, spans, strict=True):
            copies = (document.without(slice(*span)) for span in [(0, 0), *own_spans.tolist()])
            blocks = [self._fast_outputs(batch, response) for batch in self._batches(copies)]
            yield np.concatenate(blocks)

    def _fast_outputs(self, copies: Sequence[Document[TokenIds]], response: str) -> Array:
        """Start each copy from the states of its whole document."""
        by_document: dict[Any, list[int]] = {}
        for row, copy in enumerate(copies):
            by_document.setdefault(copy.parts, []).append(row)
        fewest = 1 if len(self.answers.stems) > 2 else _FEWEST_SHARING
        outputs, apart = np.empty((len(copies), self.task.n_outputs)), []
        for rows in by_document.values():
            if len(rows) < fewest or not self._has_cache:
                apart += rows
                continue
            prompts, inverse = self._distinct_prompts([copies[row] for row in rows])
            logits = self._shared_logits(copies[rows[0]].encoding.ids, prompts)
            outputs[rows] = self._outputs_of(logits, len(prompts), response)[inverse]
        if apart:
            outputs[apart] = self._outputs([copies[row] for row in apart], response)
        return outputs

    def _shared_logits(
        self, whole: Array, prompts: list[Array]
    ) -> Iterator[tuple[list[int], Tokens, Tensor]]:
        starts = [_n_shared(whole, ids) if len(prompts) > 1 else 0 for ids in prompts]
        states: States = []
        if max(starts):
            shared = torch.tensor(whole[None, : max(starts)], device=self.device)
            states = self._continue(shared, [])[1]
        for rows in self._sharing_batches(list(map(len, prompts)), starts):
            start = starts[rows[0]]
            ids = torch.from_numpy(np.stack([prompts[row][start:] for row in rows]))
            for stem, logits in self._resumed_logits(ids.to(self.device), _first(states, start)):
                yield rows, stem, logits

    def _sharing_batches(self, lengths: list[int], starts: list[int]) -> Iterator[list[int]]:
        """Group prompts of one length that leave the whole one at about the same place."""
        batch: list[int] = []
        n_repeated = 0
        for row in np.lexsort([starts, lengths]).tolist():
            if batch:
                n_repeated += starts[row] - starts[batch[0]]
                is_full = len(batch) == self.batch_rows
                is_large = (len(batch) + 1) * lengths[row] > self.batch_tokens
                is_unlike = lengths[row] != lengths[batch[0]] or n_repeated > _SPARE_TOKENS
                if is_full or is_large or is_unlike:
                    yield batch
                    batch, n_repeated = [], 0
            batch.append(row)
        yield batch

    # Gradients and relevances

    @property
    def _pads_passes(self) -> bool:
        return False  # a stem has to follow its prompt at once

    def _forward(self, batch: Batch) -> Tensor:
        """Return the logits of the answers' tokens, summed for each spelling."""
        return torch.cat([self.answers.sums(*pair) for pair in self._whole_logits(batch)], dim=1)

    def _run(self, batch: Batch, mode: LookupMode | None = None) -> Tensor:
        """Return the scores, with the gradient of the answers' logits.

        Through the log-softmax, relevance would go to the words that favour any other token.
        """
        answers = self.answers
        with mode or LookupMode(batch.ids, None):
            stem_logits = self._whole_logits(batch)
            sums = torch.cat([answers.sums(*pair) for pair in stem_logits], dim=1)
        served = [index for indices in answers.stems.values() for index in indices]
        logs = np.hstack([answers.log_probabilities(*pair) for pair in stem_logits])
        logs, sums = logs[:, np.argsort(served)], sums[:, np.argsort(served).tolist()]
        scores = answers.class_scores(logs)
        # Each spelling counts by its share of its class's probability.
        shares = np.exp(logs - scores[:, answers.columns])
        members = np.eye(self.task.n_outputs)[answers.columns]
        sums = sums.cpu().double()
        logits = (sums * torch.from_numpy(shares)) @ torch.from_numpy(members)
        return torch.from_numpy(scores) + (logits - logits.detach())

    def _whole_logits(self, batch: Batch) -> list[tuple[Tokens, Tensor]]:
        if self.answers.longest_stem:
            return list(self._resumed_logits(batch.ids, []))
        return [((), self._logits(batch.ids, 1))]

    @found_once
    def _gradient_obstacle(self) -> tuple[str, ...] | None:
        if self.answers.longest_stem and not self._has_cache:
            remedy = "answers of one token, or EIExplainer"
            return "it keeps no keys and values from which an answer could go on", remedy
        return self._find_gradient_obstacle()


def _n_shared(whole: Array, ids: Array) -> int:
    """Count the first tokens that agree. The last one of `ids` always has to be read."""
    length = min(len(whole), len(ids) - 1)
    return int(np.argmin(np.append(whole[:length] == ids[:length], False)))


def _first(states: States, length: int) -> States:
    """Keep the states of the first tokens."""
    kept = [(keys[:, :, :length], values[:, :, :length]) for keys, values in states]
    return kept if length else []
