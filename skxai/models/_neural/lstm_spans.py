"""The fast path of Exclusion-Inclusion for LSTM layers that read in one direction.

A masked run has the same states as the unmasked run up to its span, so it starts there, and spans
with the same start share their masked steps. A trained LSTM also forgets: a masked run is stopped
once all its states are within a tolerance of the unmasked ones. The effect of the remaining gap is
added to first order, from the gradients of the unmasked run. The cost is then linear in the length
of the document. If the LSTM does not forget, each masked run continues to the end.
"""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skxai.models._encoder import MASK_ID
from skxai.models._neural.lstm_states import ProjectedLayer, States, all_states, state_gradients

_RUNS_AT_ONCE = 1024
# Masked runs advance together by this many steps, in one call of the fused kernel.
_BLOCK_STEPS = 8
# The gradients are worth their cost only with enough spans for each word and logit, and enough
# words.
_SPANS_FOR_GRADIENTS, _WORDS_FOR_GRADIENTS = 0.2, 40
_MAX_GRADIENT_SIZE = 40_000_000
# After the correction, about this share of the squared gap is left. It is the sigmoid's largest
# second derivative.
_CURVATURE = 0.1
# Word vectors are projected once, in advance, if they are this many times as long as the state.
_WIDE = 1.5


def state_tolerance(logits: Tensor, weight: Tensor) -> float:
    """Return the gap between states that may be ignored, from 1e-5 to 1e-3.

    If every state stayed that far off to the end, each in the worst direction, the output would
    move by 1e-4 of its scale. Real gaps shrink and cancel, so real errors are far smaller.
    """
    scale = logits.abs().max()
    if len(logits) > 1:  # an error in a logit is a relative error in a probability
        scale = scale.clamp(max=1)
    largest_gain = weight.abs().sum(dim=1).max()
    tolerance = 1e-4 * scale / largest_gain
    return float(tolerance.nan_to_num().clamp(1e-5, 1e-3))


class UnmaskedRun:
    """The unmasked run of one document, from which masked runs branch off."""

    def __init__(
        self, embedding: nn.Module, layers: Any, ids: Tensor, pooling: str, weight: Tensor
    ) -> None:
        """Take the `weight` (n_logits, hidden_size) of the output layer."""
        self.embedding, self.layers, self.ids, self.pooling = embedding, layers, ids, pooling
        self.weight = weight / len(ids) if pooling == "mean" else weight
        self.states = all_states(layers, self._inputs, len(ids))
        distinct_ids, rows = F.pad(ids, (0, 1), value=MASK_ID).unique(return_inverse=True)
        self.word_rows, self.mask_row = rows[:-1], rows[-1]
        self.vectors = embedding(distinct_ids)
        is_wide = layers[0].input_size > _WIDE * layers[0].hidden_size
        self.projected = ProjectedLayer(layers[0], self.vectors) if is_wide else None
        self.top = self.states.outputs[-1, 1:]
        self.counts = torch.ones_like(self.top[:, 0])  # each output's weight in the pooling
        self.counts[:-1] = pooling != "last"
        if pooling == "max":  # the best before each word, and from it on; no output is below -1
            self.best_before = F.pad(self.top.cummax(dim=0).values, (0, 0, 1, 0), value=-1)
            from_the_end = self.top.flip(0).cummax(dim=0).values.flip(0)
            self.best_after = F.pad(from_the_end, (0, 0, 0, 1), value=-1)
        pooled = self.best_after[0] if pooling == "max" else self.counts @ self.top
        self.logits = self.weight @ pooled

    def logit_changes(self, spans: Tensor, tolerance: float) -> Tensor:
        """Return what masking each span adds to the logits, with shape (n_spans, n_logits)."""
        stop_gap = (
            (tolerance / _CURVATURE) ** 0.5 if self._gradients_pay_off(len(spans)) else tolerance
        )
        changes = self.top.new_empty(len(spans), len(self.weight))
        for block in torch.argsort(spans[:, 0], stable=True).split(_RUNS_AT_ONCE):
            states, pooled = self._through_spans(spans[block])
            changes[block] = self._until_converged(
                states, pooled, spans[block, 1], tolerance, stop_gap
            )
        return changes

    def subset_changes(self, is_masked: Tensor, tolerance: float) -> Tensor:
        """Do the same for masks (n_masks, n_words) whose words lie close together."""
        n_words, masks = len(self.ids), is_masked.byte()
        starts, stops = masks.argmax(dim=1), n_words - masks.flip(1).argmax(dim=1)
        width = int(((stops - starts) * is_masked.any(dim=1)).max().clamp(min=1))
        steps = starts[:, None] + torch.arange(width, device=starts.device)
        states, pooled = self._branch_off(starts)
        states, pooled = self._advance(
            states, pooled, steps, is_masked=is_masked.gather(1, steps.clamp(max=n_words - 1))
        )
        stops = (starts + width).clamp(max=n_words)
        return self._until_converged(states, pooled, stops, tolerance, tolerance)

    def _gradients_pay_off(self, n_spans: int) -> bool:
        n_words, n_logits = len(self.ids), len(self.weight)
        return (
            self.pooling != "max"  # a maximum is not smooth
            and n_words >= _WORDS_FOR_GRADIENTS
            and n_spans >= _SPANS_FOR_GRADIENTS * n_words * n_logits
            and n_logits * self.states.cells.numel() <= _MAX_GRADIENT_SIZE
        )

    @cached_property
    def _gradients(self) -> States:
        return state_gradients(self.layers, self._inputs, self.states, self.counts, self.weight)

    def _inputs(self, words: slice) -> Tensor:
        return self.embedding(self.ids[words])

    def _branch_off(self, starts: Tensor) -> tuple[States, Tensor]:
        """Return the states and the pooled outputs of masked runs that start at these words."""
        states = self.states.at(starts)
        if self.pooling == "max":
            return states, self.best_before[starts]
        return states, torch.zeros_like(states.cells[0])

    def _through_spans(self, spans: Tensor) -> tuple[States, Tensor]:
        """Return the states of each masked run after its span, and its pooled outputs so far."""
        starts, span_to_start = spans[:, 0].unique(return_inverse=True)
        lengths = spans[:, 1] - spans[:, 0]
        longest = torch.zeros_like(starts).scatter_reduce(0, span_to_start, lengths, "amax")
        states, pooled = self._branch_off(starts)
        after_span, pooled_after = states.at(span_to_start), pooled[span_to_start]
        for length in range(1, int(longest.max()) + 1):
            active = torch.nonzero(longest >= length)[:, 0]
            words = starts[active, None] + length - 1
            advanced, pooled[active] = self._advance(
                states.at(active), pooled[active], words, is_masked=True
            )
            states.outputs[:, active], states.cells[:, active] = advanced
            ended = torch.nonzero(lengths == length)[:, 0]
            shared = span_to_start[ended]
            after_span.outputs[:, ended], after_span.cells[:, ended] = states.at(shared)
            pooled_after[ended] = pooled[shared]
        return after_span, pooled_after

    def _until_converged(
        self,
        states: States,
        pooled: Tensor,
        position: Tensor,
        tolerance: float,
        stop_gap: float,
    ) -> Tensor:
        """Run on until the gap is below `stop_gap`, and correct for a gap above `tolerance`."""
        n_words, changes = len(self.ids), pooled.new_empty(len(pooled), len(self.weight))
        running = torch.arange(len(pooled), device=position.device)
        block_steps = torch.arange(_BLOCK_STEPS, device=position.device)
        while len(running):
            unmasked = self.states.at(position)
            gaps = States(states.outputs - unmasked.outputs, states.cells - unmasked.cells)
            # A cell can grow large, and its rounding error with it, so its gap is relative.
            gap = gaps.cells.abs().div_(unmasked.cells.abs_().clamp_(min=1))
            gap = gap.clamp_min_(gaps.outputs.abs()).amax(dim=(0, 2))
            gap *= position < n_words
            is_active = gap > stop_gap
            if not is_active.all():
                done = torch.nonzero(~is_active)[:, 0]
                changes[running[done]] = self._changes(pooled[done], position[done])
                if len(corrected := done[gap[done] > tolerance]):
                    changes[running[corrected]] += self._first_order_changes(
                        gaps.at(corrected), position[corrected]
                    )
                running, position = running[is_active], position[is_active]
                states, pooled = states.at(is_active), pooled[is_active]
            if len(running):
                states, pooled = self._advance(states, pooled, position[:, None] + block_steps)
                position = (position + _BLOCK_STEPS).clamp(max=n_words)
        return changes

    def _advance(
        self, states: States, pooled: Tensor, steps: Tensor, *, is_masked: Tensor | bool = False
    ) -> tuple[States, Tensor]:
        """Read the words at (n_runs, n_steps). Steps past the end are ignored."""
        words, is_inside = steps.clamp(max=len(self.ids) - 1), steps < len(self.ids)
        is_masked = torch.as_tensor(is_masked, device=words.device)
        rows = torch.where(is_masked, self.mask_row, self.word_rows[words])
        outputs = rows if self.projected else self.vectors[rows]
        ends = []
        for depth, layer in enumerate([self.projected or self.layers[0], *self.layers[1:]]):
            outputs, end = layer(outputs, tuple(part[depth, None].contiguous() for part in states))
            ends.append(end)
        after = States(*map(torch.cat, zip(*ends, strict=True)))
        if self.pooling == "max":
            return after, torch.maximum(
                pooled, outputs.masked_fill_(~is_inside[..., None], -1).amax(dim=1)
            )
        counts = self.counts[words] * is_inside
        return after, pooled + outputs.sub_(self.top[words]).mul_(counts[..., None]).sum(dim=1)

    def _changes(self, pooled: Tensor, position: Tensor) -> Tensor:
        """Return the logit changes of runs that stop at these positions."""
        if self.pooling == "max":
            pooled = torch.maximum(pooled, self.best_after[position]) - self.best_after[0]
        return pooled @ self.weight.T

    def _first_order_changes(self, gaps: States, position: Tensor) -> Tensor:
        """Return what the gaps at these positions would still add to the logits."""
        by_output, by_cell = (
            (gradient * gap[:, :, None]).sum(dim=(0, 3))
            for gradient, gap in zip(self._gradients.at(position), gaps, strict=True)
        )
        return by_output + by_cell
