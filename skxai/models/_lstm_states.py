"""Every state of an LSTM's run over one document, and how the logits depend on each."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

# The gates of this many words are in memory at once.
_BLOCK_WORDS = 1024

Inputs = Callable[[slice], Tensor]  # gives the vectors of some words


class States(NamedTuple):
    """Outputs and cells, with the layers first, and then the positions or the masked runs."""

    outputs: Tensor
    cells: Tensor

    def at(self, places: Tensor | slice) -> "States":
        """Select along the second axis."""
        return States(self.outputs[:, places], self.cells[:, places])


class ProjectedLayer:
    """A first layer whose products with the word vectors are computed once for all masked runs.

    With wide vectors that saves more than the fused kernel gains.
    """

    def __init__(self, layer: Any, vectors: Tensor) -> None:
        # tanh(x) is 2 sigmoid(2x) - 1, so one sigmoid serves the candidate and the gates.
        scales = vectors.new_tensor([1, 1, 2, 1]).repeat_interleave(layer.hidden_size)
        bias = layer.bias_ih_l0 + layer.bias_hh_l0
        self.projections = F.linear(vectors, layer.weight_ih_l0, bias).mul_(scales)
        self.recurrent = (layer.weight_hh_l0.T * scales).contiguous()

    def __call__(
        self, rows: Tensor, state: tuple[Tensor, ...]
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """Read the vectors at (n_runs, n_steps), and return what ``nn.LSTM`` returns."""
        ([output], [cell]), outputs = state, []
        for step_rows in rows.T:
            gates = self.projections.index_select(0, step_rows).addmm_(output, self.recurrent)
            input_gate, forget, candidate, output_gate = gates.sigmoid_().chunk(4, dim=1)
            cell = (forget * cell).addcmul_(input_gate, candidate, value=2).sub_(input_gate)
            output = (2 * cell).sigmoid_().mul_(2).sub_(1).mul_(output_gate)
            outputs.append(output)
        return torch.stack(outputs, dim=1), (output[None], cell[None])


def all_states(layers: Any, inputs: Inputs, n_words: int) -> States:
    """Return the states before each word and after the last: (n_layers, n_words + 1, size).

    The fused kernel keeps only the last cell, so the others are rebuilt from the gates.
    """
    shape = len(layers), n_words + 1, layers[0].hidden_size
    outputs, cells = (layers[0].weight_hh_l0.new_zeros(shape) for _ in range(2))
    for start in range(0, n_words, _BLOCK_WORDS):
        words, around = slice(start, start + _BLOCK_WORDS), slice(start, start + _BLOCK_WORDS + 1)
        layer_inputs, forget_gates = inputs(words), []
        block_outputs, block_cells = outputs[:, around], cells[:, around]
        for depth, layer in enumerate(layers):
            state = tuple(
                part[depth, None, :1].contiguous() for part in (block_outputs, block_cells)
            )
            block_outputs[depth, 1:] = layer(layer_inputs[None], state)[0][0]
            input_gate, forget, candidate, _ = _gates(layer, layer_inputs, block_outputs[depth])
            block_cells[depth, 1:] = input_gate * candidate
            forget_gates.append(forget)
            layer_inputs = block_outputs[depth, 1:]
        cell_at = block_cells.unbind(1)
        for step, forget in enumerate(torch.stack(forget_gates, dim=1)):
            cell_at[step + 1].addcmul_(forget, cell_at[step])
    return States(outputs, cells)


def state_gradients(
    layers: Any, inputs: Inputs, states: States, counts: Tensor, weight: Tensor
) -> States:
    """Return the gradients of the logits with respect to the states, through all later words.

    The logits are ``weight @ (counts @ top_outputs)``. The result has the shape
    (n_layers, n_words + 1, n_logits, size).
    """
    gradients = States(*weight.new_zeros(2, len(layers), len(counts) + 1, *weight.shape))
    for start in reversed(range(0, len(counts), _BLOCK_WORDS)):
        words, around = slice(start, start + _BLOCK_WORDS), slice(start, start + _BLOCK_WORDS + 1)
        of_top = counts[words, None, None] * weight
        _fill_gradients(layers, inputs(words), states.at(around), of_top, gradients.at(around))
    return gradients


def _fill_gradients(
    layers: Any, inputs: Tensor, states: States, of_top: Tensor, gradients: States
) -> None:
    """Go back through some words, from the gradients after the last of them.

    `of_top` (n_words, n_logits, size) is the direct gradient for each output of the top layer.
    """
    (by_output, by_cell), from_above = gradients, of_top
    for depth in reversed(range(len(layers))):
        layer, outputs, cells = layers[depth], states.outputs[depth], states.cells[depth]
        layer_inputs = states.outputs[depth - 1, 1:] if depth else inputs
        input_gate, forget, candidate, output_gate = _gates(layer, layer_inputs, outputs)
        tanh_cells = cells[1:].tanh()
        output_to_cell = output_gate * (1 - tanh_cells**2)
        slopes = [candidate * input_gate * (1 - input_gate), cells[:-1] * forget * (1 - forget)]
        cell_to_gates = torch.stack([*slopes, input_gate * (1 - candidate**2)], dim=1)
        output_to_gate = tanh_cells * output_gate * (1 - output_gate)
        by_gate = of_top.new_empty(*of_top.shape[:2], 4, of_top.shape[2])
        steps = zip(
            _backwards(from_above, output_to_cell, cell_to_gates, output_to_gate, forget),
            _backwards(by_gate[:, :, :3], by_gate[:, :, 3], by_gate.flatten(2)),
            _backwards(by_output[depth, :-1], by_cell[depth, :-1]),
            strict=True,
        )
        output, cell = by_output[depth, -1], by_cell[depth, -1]
        for factors, (by_cell_gates, by_output_gate, gates), (old_output, old_cell) in steps:
            above, to_cell, to_gates, to_gate, kept = factors
            output = output + above
            cell = torch.addcmul(cell, output, to_cell)
            torch.mul(cell[:, None], to_gates, out=by_cell_gates)
            torch.mul(output, to_gate, out=by_output_gate)
            output = torch.mm(gates, layer.weight_hh_l0, out=old_output)
            cell = torch.mul(cell, kept, out=old_cell)
        if depth:
            from_above = by_gate.flatten(2) @ layer.weight_ih_l0


def _backwards(*tensors: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """Yield each word's rows of these tensors, from the last word to the first."""
    return zip(*(tensor.unbind()[::-1] for tensor in tensors), strict=True)


def _gates(layer: Any, inputs: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return each word's input gate, forget gate, candidate and output gate."""
    gates = F.linear(inputs, layer.weight_ih_l0, layer.bias_ih_l0)
    gates += F.linear(outputs[:-1], layer.weight_hh_l0, layer.bias_hh_l0)
    input_gate, forget, candidate, output_gate = gates.chunk(4, dim=1)
    return input_gate.sigmoid(), forget.sigmoid(), candidate.tanh(), output_gate.sigmoid()
