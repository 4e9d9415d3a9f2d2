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
    return float((1e-4 * scale / weight.abs().sum(dim=1).max()).nan_to_num().clamp(1e-5, 1e-3))


class Run:
    """The unmasked run of one document, from which masked copies branch off."""

    def __init__(self, embedding: nn.Module, layers: Any, ids: Tensor, pooling: str) -> None:
        self.embedding, self.layers, self.ids, self.pooling = embedding, layers, ids, pooling
        # Both have shape (n_layers, n_words + 1, hidden_size); index t is before word t.
        self.outputs, self.cells = self._states()
        self.top = self.outputs[-1, 1:]
        self.scale = 1 / len(ids) if pooling == "mean" else 1
        self.pooled = self.top[-1] if pooling == "last" else self.top.sum(dim=0) * self.scale

    def _states(self) -> tuple[Tensor, Tensor]:
        """Return every step's output and cell; the fused kernel keeps only the last cell."""
        inputs = self.embedding(self.ids)
        outputs, forgotten, written = [], [], []
        for layer in self.layers:
            states = F.pad(layer(inputs[None])[0][0], (0, 0, 1, 0))
            gates = F.linear(inputs, layer.weight_ih_l0, layer.bias_ih_l0)
            gates += F.linear(states[:-1], layer.weight_hh_l0, layer.bias_hh_l0)
            write, forget, candidate, _ = gates.chunk(4, dim=1)
            outputs.append(states)
            forgotten.append(forget.sigmoid())
            written.append(write.sigmoid() * candidate.tanh())
            inputs = states[1:]
        cells = F.pad(torch.stack(written, dim=1), (0, 0, 0, 0, 1, 0))
        steps = cells.unbind()
        for step, forget in enumerate(torch.stack(forgotten, dim=1)):
            steps[step + 1].addcmul_(forget, steps[step])
        return torch.stack(outputs), cells.transpose(0, 1)

    def without(self, spans: Tensor, tolerance: float) -> Tensor:
        """Return the pooled outputs with each span masked, with shape (n_spans, hidden_size)."""
        n_words = len(self.ids)
        change = self.top.new_zeros(len(spans), self.top.shape[1])
        rows = torch.arange(len(spans), device=spans.device)
        position, stops = spans.T
        outputs, cells = self.outputs[:, position], self.cells[:, position]
        block = torch.arange(_BLOCK_STEPS, device=spans.device)

        while len(rows):
            steps = position[:, None] + block
            words = steps.clamp(max=n_words - 1)
            states = self.embedding(self.ids[words].masked_fill(steps < stops[:, None], MASK_ID))
            for depth, layer in enumerate(self.layers):
                first = outputs[depth, None].contiguous(), cells[depth, None].contiguous()
                states, (outputs[depth], cells[depth]) = layer(states, first)
            counts = steps == n_words - 1 if self.pooling == "last" else steps < n_words
            change[rows] += states.sub_(self.top[words]).mul_(counts[..., None]).sum(dim=1)

            position = (position + _BLOCK_STEPS).clamp(max=n_words)
            unmasked = self.cells[:, position]
            # A cell that counts can grow large, and its rounding noise with it.
            gap = (cells - unmasked).abs_().div_(unmasked.abs_().clamp_(min=1))
            gap = gap.clamp_min_(self.outputs[:, position].sub_(outputs).abs_()).amax(dim=(0, 2))
            going = (position < n_words) & ((position < stops) | (gap > tolerance))
            rows, position, stops = rows[going], position[going], stops[going]
            outputs, cells = outputs[:, going], cells[:, going]
        return self.pooled + change * self.scale
