"""What all torch models have in common: ids go in, word vectors are looked up, logits come out."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from skxai._adapters.base import Adapter, shared_property
from skxai._adapters.documents import Document
from skxai._adapters.outputs import both_classes
from skxai._adapters.torch.batches import (
    ZERO_VECTOR,
    Batch,
    TokenIds,
    as_array,
    device_of,
    evaluating,
    round_up,
)
from skxai._relevance import (
    LookupMode,
    TraceMode,
)
from skxai._tasks import Scale
from skxai._utils import Array, deduplicate, length_batches

_TRIAL_LENGTH = 4
# Padding costs a transformer as much as words do. Starting a new batch costs about this many.
_MAX_PADDING = 64


class ModuleAdapter(Adapter[TokenIds]):
    """A torch module. A subclass says how to encode a text and how to call the module."""

    score_scale = Scale.LOGIT
    _reports_progress = True
    padding_id: int | None = None  # for a module that takes an attention mask
    mask_id = ZERO_VECTOR
    # Ids of ordinary words. The first is the placeholder for a token whose vector will be zeroed.
    filler_ids: Sequence[int] = (0,)
    zeroing_remedy = "Pass mask_id and unknown_id"
    ignores_padding = False  # if not, only documents of one length share a batch
    min_length = 1
    excludes_by_deleting = False
    batch_tokens = 4096
    batch_rows = 1024

    def __init__(self, model: Any, module: nn.Module) -> None:
        super().__init__(model)
        self.module = module
        weight = next(module.parameters(), torch.empty(0))
        self.device = device_of(module)
        self.dtype = weight.dtype if weight.is_floating_point() else torch.float32
        # Half precision is so coarse that any change that it shows counts as an effect.
        epsilon = min(torch.finfo(self.dtype).eps, torch.finfo(torch.float32).eps)
        self._shared["precision"] = 16 * epsilon

    def _forward(self, batch: Batch) -> Tensor:
        """Call the module."""
        raise NotImplementedError

    @property
    def responses(self) -> tuple[str, ...]:  # type: ignore[override]
        """A classifier's logits give both responses."""
        return ("probability", "score") if self.task.has_classes else ("score",)

    def _fingerprint(self) -> list[Any]:
        """Include the module's layers, device and dtype."""
        weight = next(self.module.parameters(), torch.empty(0))
        place = sys.intern(str(weight.device))
        return [*self.module.modules(), place, weight.dtype]

    # Running the module

    def _evaluating(self, *, gradients: bool = False) -> AbstractContextManager[None]:
        return evaluating(self.module, self.device, gradients)

    def _agree(self, first: Array, second: Array) -> bool:
        """Tell whether two ways to the same outputs differ by rounding alone."""
        size = max(np.abs(first).max(), 1e-2)
        return np.allclose(first, second, rtol=0, atol=self._tolerance * size)

    @property
    def _tolerance(self) -> float:
        """The relative difference that another order of the same arithmetic can make."""
        return max(1e-4, 8 * torch.finfo(self.dtype).eps)

    def _masked_tokens(
        self, documents: Sequence[Document[TokenIds]]
    ) -> list[tuple[TokenIds, Array]]:
        """Return the ids that the module reads for each document, and the word of each token."""
        return [
            (document.encoding._replace(ids=self._masked_ids(document)), document.token_to_word)
            for document in documents
        ]

    def _masked_ids(self, document: Document[TokenIds]) -> Array:
        """Return the ids, with the mask in the place of excluded words."""
        if document.excluded is None:
            return document.encoding.ids
        return np.where(document.excluded_tokens(), self.mask_id, document.encoding.ids)

    def _batches_of(self, documents: Sequence[TokenIds], pads: bool = True) -> Iterator[Batch]:
        """Group documents by length. Those too short for the module are padded with the mask."""
        lengths = [max(len(document.ids), self.min_length) for document in documents]
        is_ragged, is_masked = pads and self.ignores_padding, self.padding_id is not None
        widths = list(map(round_up, lengths)) if is_ragged and not is_masked else lengths
        limits = {"max_tokens": self.batch_tokens, "max_rows": self.batch_rows}
        max_padding = _MAX_PADDING if is_masked else None
        for rows in length_batches(widths, ragged=is_ragged, max_padding=max_padding, **limits):
            ids = np.full(
                (len(rows), widths[rows[-1]]), self.padding_id if is_masked else self.mask_id
            )
            members = [documents[row] for row in rows]
            types = None if members[0].types is None else np.zeros_like(ids)
            has_own_padding = any(member.attended is not None for member in members)
            attended = np.zeros_like(ids) if has_own_padding else None
            for place, member in enumerate(members):
                tokens = place, slice(len(member.ids))
                ids[tokens] = member.ids
                if types is not None:
                    types[tokens] = member.types
                if attended is not None:
                    attended[tokens] = 1 if member.attended is None else member.attended
            if (ids == ZERO_VECTOR).any():
                self._require_zeroing()
            batch = self._batch(ids, [lengths[row] for row in rows], types, attended)
            yield batch._replace(rows=rows)

    def _batch(
        self,
        ids: Array,
        lengths: list[int],
        types: Array | None = None,
        attended: Array | None = None,
    ) -> Batch:
        zeroed = ids == ZERO_VECTOR
        with torch.inference_mode(False):  # autograd refuses tensors from that mode
            return Batch(
                list(range(len(ids))),
                torch.from_numpy(np.where(zeroed, self.filler_ids[0], ids)).to(self.device),
                torch.tensor(lengths),
                torch.from_numpy(zeroed).to(self.device) if zeroed.any() else None,
                None if types is None else torch.from_numpy(types).to(self.device),
                None if attended is None else torch.from_numpy(attended).to(self.device),
            )

    def _trial_batch(self, *first_ids: int) -> Batch:
        """Make a short document of ordinary words for each of `first_ids`, which starts it."""
        length = max(self.min_length, _TRIAL_LENGTH)
        ids = np.tile(np.resize(self.filler_ids, length), (len(first_ids) or 1, 1))
        ids[:, 0] = first_ids or self.filler_ids[0]
        return self._batch(ids, [length] * len(ids))

    def _run(self, batch: Batch, mode: LookupMode | None = None) -> Tensor:
        """Return the logits as the module gives them, with shape (batch, n_logits)."""
        mode = mode or LookupMode(batch.ids, batch.zeroed)
        with mode:
            return self._forward(batch)

    def _scores(self, batch: Batch, mode: LookupMode | None = None) -> Tensor:
        """Return a column for each output. Unlike `_run`, this needs real documents."""
        return self._run(batch, mode)

    def _respond(self, logits: Tensor, response: str) -> Array:
        """Turn logits into outputs. In float32, a confident model's effects would round to 0."""
        scores = as_array(logits)
        if scores.shape[1] == self.task.n_outputs:
            return self.task.probabilities(scores) if response == "probability" else scores
        self._shared["has_one_logit"] = True
        if response == "score":
            return both_classes(scores, response)
        return self.task.probabilities(np.hstack([np.zeros_like(scores), scores]))

    def probabilities_of(self, outputs: Array, scale: Scale) -> Array | None:
        """Apply the task's link function."""
        if scale is not self.score_scale:
            return super().probabilities_of(outputs, scale)
        # A single logit z is stored as (-z, z), whose difference is twice too large for a softmax.
        return self.task.probabilities(outputs / 2 if "has_one_logit" in self._shared else outputs)

    def _outputs(self, documents: Sequence[Document[TokenIds]], response: str) -> Array:
        """Run the module once for each distinct sequence of ids."""
        encodings = [tokens for tokens, _ in self._masked_tokens(documents)]
        distinct, inverse = deduplicate([tokens.key() for tokens in encodings])
        firsts = dict(zip(inverse, encodings, strict=True))
        outputs = np.empty((len(distinct), self.task.n_outputs))
        with self._evaluating():
            for batch in self._batches_of(list(firsts.values())):
                outputs[batch.rows] = self._respond(self._scores(batch), response)
                self._count(len(batch.rows))
        if not np.isfinite(outputs).all():
            raise ValueError(
                "The module returned NaN or infinity. If it takes the mask for padding, it may be "
                "averaging over no words at all: leave mask_id out, or pass another id."
            )
        return outputs[inverse]

    # Checking that a zeroed vector really excludes a word

    @shared_property
    def _trace(self) -> TraceMode:
        """A traced forward pass on a few words."""
        batch = self._trial_batch()
        mode = TraceMode(batch.ids)
        with self._evaluating(), mode:
            self._forward(batch)
        return mode

    def _verify(self, documents: Sequence[Document[TokenIds]]) -> None:
        """Test whether vectors can be zeroed. If not, only calls that need that are refused."""
        _ = self._zeroing_problem

    def _require_zeroing(self) -> None:
        if self._zeroing_problem:
            raise ValueError(
                "To exclude a word, or to stand in for an unknown one, its vector is zeroed, but "
                f"{self._zeroing_problem}. {self.zeroing_remedy}."
            )

    @shared_property
    def _zeroing_problem(self) -> str | None:
        """Why the placeholder id would still affect the output after its vector is zeroed."""
        if not self._trace.lookups:
            return "the ids never reach an Embedding that skxai can see"
        if self._trace.second_lookup:
            return (
                f"the module also reads the ids by {self._trace.second_lookup}, which skxai "
                "cannot follow"
            )
        outputs = []
        with self._evaluating():
            for filler in self.filler_ids:
                batch = self._trial_batch(filler)
                zeroed = torch.zeros_like(batch.ids, dtype=torch.bool)
                zeroed[:, 0] = True
                outputs.append(as_array(self._run(batch._replace(zeroed=zeroed))))
            again = as_array(self._run(batch._replace(zeroed=zeroed)))
        # Allow for a module that is not deterministic, which gets its own warning.
        tolerance = self.precision * np.abs(outputs).max() + 10 * np.abs(again - outputs[-1]).max()
        if np.ptp(outputs, axis=0).max() > tolerance:
            return "the module's output still depends on the id that stood in for the word"
        return None

    # Weights

    def has_weights(self) -> bool:
        """Look for parameters, none of which is offloaded."""
        weights = list(self.module.parameters())
        return bool(weights) and not any(weight.is_meta for weight in weights)

    def randomize(self, random: np.random.RandomState) -> None:
        """Redraw the layers above the word vectors. The vectors count as input, so they stay."""
        tables = [part for part in self.module.modules() if isinstance(part, nn.Embedding)]
        kept = {id(table.weight) for table in tables}
        weights = [weight for weight in self.module.parameters() if weight.is_floating_point()]
        for weight in [weight for weight in weights if id(weight) not in kept] or weights:
            values = as_array(weight)
            drawn = random.normal(values.mean(), values.std(), weight.shape)
            weight.data.copy_(torch.as_tensor(drawn).to(weight.dtype))
