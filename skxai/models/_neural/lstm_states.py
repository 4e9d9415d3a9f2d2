"""Every state of an LSTM's run over one document, and how the logits depend on each."""

from collections.abc import Callable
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
        cell_at = _for_small_steps(block_cells.transpose(0, 1))
        for step, forget in enumerate(_for_small_steps(torch.stack(forget_gates, dim=1))):
            cell_at[step + 1] += forget * cell_at[step]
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
        factors = from_above, output_to_cell, cell_to_gates, output_to_gate, forget
        results = by_gate, by_output[depth], by_cell[depth]
        _go_back(*map(_for_small_steps, (*factors, layer.weight_hh_l0, *results)))
        if depth:
            from_above = by_gate.flatten(2) @ layer.weight_ih_l0


def _go_back(*arrays: Any) -> None:
    """Fill in one layer's gradients, from the last word to the first. It takes either library."""
    above, to_cell, to_gates, to_output_gate, forget, weight, by_gate, by_output, by_cell = arrays
    by_all_gates = by_gate.reshape(*by_gate.shape[:2], -1)
    for word in reversed(range(len(above))):
        output = by_output[word + 1] + above[word]
        cell = by_cell[word + 1] + output * to_cell[word]
        by_gate[word, :, :3] = cell[:, None] * to_gates[word]
        by_gate[word, :, 3] = output * to_output_gate[word]
        by_output[word] = by_all_gates[word] @ weight
        by_cell[word] = cell * forget[word]


def _for_small_steps(tensor: Tensor) -> Any:
    """Return a NumPy view if there is one, since a call on a short vector then costs far less."""
    has_view = tensor.is_cpu and tensor.dtype in (torch.float32, torch.float64)
    return tensor.detach().numpy() if has_view else tensor


def _gates(layer: Any, inputs: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Return each word's input gate, forget gate, candidate and output gate."""
    gates = F.linear(inputs, layer.weight_ih_l0, layer.bias_ih_l0)
    gates += F.linear(outputs[:-1], layer.weight_hh_l0, layer.bias_hh_l0)
    input_gate, forget, candidate, output_gate = gates.chunk(4, dim=1)
    return input_gate.sigmoid(), forget.sigmoid(), candidate.tanh(), output_gate.sigmoid()
