"""The fast path of Exclusion-Inclusion for LSTM layers that read in one direction.

A masked copy has the states of the unmasked run up to its span, so it starts there. Trained nets
also forget: once all its states are back within a tolerance of the unmasked ones, the copy is
dropped and the rest of its run is taken from the unmasked one. The cost is then linear in the
length of the document. A net that does not forget keeps its copies to the end.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from skxai.models._encoder import MASK_ID

COPIES_AT_ONCE = 512
# Copies advance together by this many steps, in one call of the fused kernel.
_BLOCK_STEPS = 8


def state_tolerance(logits: Tensor, weight: Tensor) -> float:
    """Return the gap between states at which a copy is dropped, from 1e-5 to 1e-3.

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
    """The unmasked run of one document, from which masked copies branch off."""

    def __init__(self, embedding: nn.Module, layers: Any, ids: Tensor, pooling: str) -> None:
        self.embedding, self.layers, self.ids, self.pooling = embedding, layers, ids, pooling
        # Both have shape (n_layers, n_words + 1, hidden_size); index t is before word t.
        self.outputs, self.cells = self._states()
        self.top_outputs = self.outputs[-1, 1:]
        self.scale = 1 / len(ids) if pooling == "mean" else 1
        self.pooled = (
            self.top_outputs[-1] if pooling == "last" else self.top_outputs.sum(dim=0) * self.scale
        )

    def _states(self) -> tuple[Tensor, Tensor]:
        """Return every step's output and cell; the fused kernel keeps only the last cell."""
        inputs = self.embedding(self.ids)
        outputs, forget_gates, written = [], [], []
        for layer in self.layers:
            states = F.pad(layer(inputs[None])[0][0], (0, 0, 1, 0))
            gates = F.linear(inputs, layer.weight_ih_l0, layer.bias_ih_l0)
            gates += F.linear(states[:-1], layer.weight_hh_l0, layer.bias_hh_l0)
            write, forget, candidate, _ = gates.chunk(4, dim=1)
            outputs.append(states)
            forget_gates.append(forget.sigmoid())
            written.append(write.sigmoid() * candidate.tanh())
            inputs = states[1:]
        cells = F.pad(torch.stack(written, dim=1), (0, 0, 0, 0, 1, 0))
        cell_at = cells.unbind()
        for step, forget in enumerate(torch.stack(forget_gates, dim=1)):
            cell_at[step + 1].addcmul_(forget, cell_at[step])
        return torch.stack(outputs), cells.transpose(0, 1)

    def pooled_without(self, spans: Tensor, tolerance: float) -> Tensor:
        """Return the pooled outputs with each span masked, with shape (n_spans, hidden_size)."""
        n_words = len(self.ids)
        pooled_change = self.top_outputs.new_zeros(len(spans), self.top_outputs.shape[1])
        copies = torch.arange(len(spans), device=spans.device)  # those that are still running
        position, stops = spans.T
        outputs, cells = self.outputs[:, position], self.cells[:, position]
        block_steps = torch.arange(_BLOCK_STEPS, device=spans.device)

        while len(copies):
            steps = position[:, None] + block_steps
            words = steps.clamp(max=n_words - 1)
            is_masked = steps < stops[:, None]
            states = self.embedding(self.ids[words].masked_fill(is_masked, MASK_ID))
            for depth, layer in enumerate(self.layers):
                initial = outputs[depth, None].contiguous(), cells[depth, None].contiguous()
                states, (outputs[depth], cells[depth]) = layer(states, initial)
            is_pooled = steps == n_words - 1 if self.pooling == "last" else steps < n_words
            differences = states.sub_(self.top_outputs[words])
            pooled_change[copies] += differences.mul_(is_pooled[..., None]).sum(dim=1)

            position = (position + _BLOCK_STEPS).clamp(max=n_words)
            unmasked_cells = self.cells[:, position]
            # A cell can grow large, and its rounding error with it, so its gap is relative.
            cell_gap = (cells - unmasked_cells).abs_().div_(unmasked_cells.abs_().clamp_(min=1))
            output_gap = self.outputs[:, position].sub_(outputs).abs_()
            gap = cell_gap.clamp_min_(output_gap).amax(dim=(0, 2))
            goes_on = (position < n_words) & ((position < stops) | (gap > tolerance))
            copies, position, stops = copies[goes_on], position[goes_on], stops[goes_on]
            outputs, cells = outputs[:, goes_on], cells[:, goes_on]
        return self.pooled + pooled_change * self.scale
