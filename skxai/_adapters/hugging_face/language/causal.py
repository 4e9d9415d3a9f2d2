"""A causal language model as a classifier. Perturbed prompts share a key-value cache."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from skxai._adapters.base import shared_property
from skxai._adapters.documents import Document
from skxai._adapters.hugging_face.language.key_values import (
    CausalModel,
    KeyValues,
    first_tokens,
    n_shared,
)
from skxai._adapters.hugging_face.language.prompt import PromptAdapter
from skxai._adapters.hugging_face.language.verbalizer import AnswerIds
from skxai._adapters.masks import Masks
from skxai._adapters.torch import Batch, TokenIds
from skxai._relevance import LookupMode
from skxai._utils import Array

# With fewer masks than this, the extra pass over the whole prompt costs more than it saves.
_FEWEST_SHARING = 4


class CausalAdapter(CausalModel, PromptAdapter):
    """The answer follows the prompt."""

    pass_note = (
        "Much of an answer's logit is the same for every class. For what tells the classes apart, "
        "use contrastive=True."
    )

    def _answer_logits(self, prompts: list[Array]) -> Iterator[tuple[list[int], AnswerIds, Tensor]]:
        for prefix in self.verbalizer.prefixes:
            sequences = [TokenIds(np.append(ids, np.array(prefix, np.int64))) for ids in prompts]
            for batch in self._batches_of(sequences):
                wanted = batch.lengths[:, None] + torch.arange(-len(prefix) - 1, 0)
                places, inverse = wanted.to(self.device).unique(return_inverse=True)
                mask = batch.attention_mask()
                logits = self._logits(batch.ids, places, attention_mask=mask)
                rows = torch.arange(len(mask), device=self.device)[:, None]
                yield batch.rows, prefix, logits[rows, inverse]

    # Sharing the key-value cache

    def _resumed_logits(self, ids: Tensor, past: KeyValues) -> Iterator[tuple[AnswerIds, Tensor]]:
        """Read the rest of the prompts once, and then each answer prefix."""
        first, past = self._continue(ids, past)
        for prefix in self.verbalizer.prefixes:
            if not prefix:
                yield prefix, first
                continue
            # The ids are derived from `ids` by padding, so that an LRP pass treats them as inputs.
            prefix_ids = F.pad(ids[:, :0], (0, len(prefix)))
            prefix_ids[:] = torch.tensor(prefix, device=self.device)
            yield (
                prefix,
                torch.cat([first, self._continue(prefix_ids, past, len(prefix))[0]], dim=1),
            )

    def _fast_masked_outputs(
        self, requests: Sequence[Masks], response: str
    ) -> Iterator[Array] | None:
        """Start each perturbed prompt from the cached keys and values of the whole one."""
        if not self._has_cache:
            return None
        return self._fast_where(
            requests, response, lambda masks: len(masks) >= _FEWEST_SHARING, self._outputs_of_masks
        )

    def _outputs_of_masks(self, masks: Masks, response: str) -> Array:
        return self._shared_outputs(masks.document, masks.documents(), response)

    def _fast_outputs(self, documents: Sequence[Document[TokenIds]], response: str) -> Array:
        """With many answer prefixes, read each prompt once and let them all continue from it."""
        if len(self.verbalizer.prefixes) <= 2 or not self._has_cache:
            return self._outputs(documents, response)
        return np.vstack(
            [self._shared_outputs(document, [document], response) for document in documents]
        )

    def _shared_outputs(
        self, whole: Document[TokenIds], perturbed: Iterable[Document[TokenIds]], response: str
    ) -> Array:
        blocks = []
        for batch in self._batches(perturbed):
            prompts, inverse = self._distinct_prompts(batch)
            logits = self._shared_logits(whole.encoding.ids, prompts)
            blocks.append(self._outputs_of(logits, len(prompts), response)[inverse])
        return np.concatenate(blocks)

    def _shared_logits(
        self, whole: Array, prompts: list[Array]
    ) -> Iterator[tuple[list[int], AnswerIds, Tensor]]:
        starts = [n_shared(whole, ids) if len(prompts) > 1 else 0 for ids in prompts]
        past: KeyValues = []
        if max(starts):
            shared = torch.tensor(whole[None, : max(starts)], device=self.device)
            past = self._continue(shared, [])[1]
        for rows in self._sharing_batches(list(map(len, prompts)), starts):
            start = starts[rows[0]]
            ids = torch.from_numpy(np.stack([prompts[row][start:] for row in rows]))
            for prefix, logits in self._resumed_logits(
                ids.to(self.device), first_tokens(past, start)
            ):
                yield rows, prefix, logits

    # Gradients and relevances

    def _forward(self, batch: Batch) -> Tensor:
        """Return the logits of the answers' tokens, summed for each spelling."""
        return torch.cat([self.verbalizer.sums(*pair) for pair in self._whole_logits(batch)], dim=1)

    def _run(self, batch: Batch, mode: LookupMode | None = None) -> Tensor:
        """Return the scores, with the gradient of the answers' logits.

        Through the log-softmax, relevance would go to the words that favour any other token.
        """
        verbalizer = self.verbalizer
        with mode or LookupMode(batch.ids, None):
            answer_logits = self._whole_logits(batch)
            sums = torch.cat([verbalizer.sums(*pair) for pair in answer_logits], dim=1)
        served = [index for indices in verbalizer.prefixes.values() for index in indices]
        log_probabilities = np.hstack(
            [verbalizer.log_probabilities(*pair) for pair in answer_logits]
        )
        order = np.argsort(served).tolist()
        log_probabilities, sums = log_probabilities[:, order], sums[:, order]
        scores = verbalizer.class_scores(log_probabilities)
        # Each spelling counts by its share of its class's probability.
        weights = np.exp(log_probabilities - scores[:, verbalizer.columns])
        members = np.eye(self.task.n_outputs)[verbalizer.columns]
        sums = sums.cpu().double()
        logits = (sums * torch.from_numpy(weights)) @ torch.from_numpy(members)
        return torch.from_numpy(scores) + (logits - logits.detach())

    def _whole_logits(self, batch: Batch) -> list[tuple[AnswerIds, Tensor]]:
        if self.verbalizer.longest_prefix:
            return list(self._resumed_logits(batch.ids, []))
        return [((), self._logits(batch.ids, 1))]

    @shared_property
    def _gradient_obstacle(self) -> tuple[str, ...] | None:
        if self.verbalizer.longest_prefix and not self._has_cache:
            remedy = "answers of one token, or EIExplainer"
            return "it has no key-value cache from which to continue an answer", remedy
        return self._find_gradient_obstacle()
