"""The LRP rule of Arras et al. for LSTMs, and its counterpart for GRUs.

Both cells keep a part of their state and write a part of a candidate:

    state_t = kept_t + written_t

The state is the cell c of an LSTM and the output h of a GRU. Gates count as weights, so they
receive no relevance, and one backward pass serves both.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import PackedSequence, pack_padded_sequence, pad_packed_sequence

from skxai._relevance.core import NoRuleError, Stabiliser, attach_all, divide
from skxai._relevance.lookups import Operation


class _Step(NamedTuple):
    output: Tensor
    state: Tensor
    kept: Tensor
    written: Tensor
    candidate: Tensor  # before its tanh
    reset: Tensor  # the gate on the recurrent part of the candidate; all ones in an LSTM


Cell = Callable[[Tensor, Tensor, Tensor], _Step]


def _lstm_cell(from_input: Tensor, from_output: Tensor, state: Tensor) -> _Step:
    input_gate, forget_gate, candidate, output_gate = (from_input + from_output).chunk(4, dim=1)
    kept = forget_gate.sigmoid() * state
    written = input_gate.sigmoid() * candidate.tanh()
    state = kept + written
    output = output_gate.sigmoid() * state.tanh()
    return _Step(output, state, kept, written, candidate.clone(), state.new_ones(()))


def _gru_cell(from_input: Tensor, from_output: Tensor, state: Tensor) -> _Step:
    size = state.shape[1]
    reset, keep = (from_input + from_output)[:, : 2 * size].sigmoid().chunk(2, dim=1)
    candidate = from_input[:, 2 * size :] + reset * from_output[:, 2 * size :]
    kept, written = keep * state, (1 - keep) * candidate.tanh()
    state = kept + written
    return _Step(state, state, kept, written, candidate, reset)


def lstm(stabiliser: Stabiliser, op: Operation, *args: Any) -> tuple[Tensor, ...]:
    """Stand in for the fused ``torch.lstm``."""
    return _run_layers(stabiliser, _lstm_cell, *args)


def gru(stabiliser: Stabiliser, op: Operation, *args: Any) -> tuple[Tensor, ...]:
    """Stand in for the fused ``torch.gru``."""
    return _run_layers(stabiliser, _gru_cell, *args)[:2]


def _run_layers(stabiliser: Stabiliser, cell: Cell, x: Tensor, *args: Any) -> tuple[Tensor, ...]:
    """Run all layers and directions, on packed or padded input."""
    # torch orders the arguments differently for packed input.
    is_packed = isinstance(args[2], list | tuple)
    if is_packed:
        batch_sizes, initial, weights, has_biases, n_layers, _, _, bidirectional = args
        x, lengths = pad_packed_sequence(PackedSequence(x, batch_sizes))
        batch_first = False
    else:
        initial, weights, has_biases, n_layers, _, _, bidirectional, batch_first = args
        x = x.transpose(0, 1) if batch_first else x
        lengths = torch.full((x.shape[1],), len(x))
    first_outputs, first_states = initial if cell is _lstm_cell else (initial, initial)
    n_directions = 2 if bidirectional else 1
    n_weights = 4 if has_biases else 2
    if len(weights) != n_layers * n_directions * n_weights:
        raise NoRuleError("with proj_size")

    is_inside = (torch.arange(len(x))[:, None] < lengths).to(x.device)
    finals = []
    for layer in range(n_layers):
        directions = []
        for reverse in range(n_directions):
            index = layer * n_directions + reverse
            outputs, *final = _run_direction(
                stabiliser,
                cell,
                x.flip(0) if reverse else x,
                is_inside.flip(0) if reverse else is_inside,
                (first_outputs[index], first_states[index]),
                weights[index * n_weights : (index + 1) * n_weights],
            )
            directions.append(outputs.flip(0) if reverse else outputs)
            finals.append(final)
        x = torch.cat(directions, dim=2)

    if is_packed:
        x = pack_padded_sequence(x, lengths).data
    last_outputs, last_states = map(torch.stack, zip(*finals, strict=True))
    return x.transpose(0, 1) if batch_first else x, last_outputs, last_states


def _run_direction(
    stabiliser: Stabiliser,
    cell: Cell,
    input: Tensor,
    is_inside: Tensor,
    initial: tuple[Tensor, Tensor],
    weights: Sequence[Tensor],
) -> list[Tensor]:
    """Run one layer in one direction: (time, batch, E) to outputs, last output, last state.

    Where `is_inside` is false, a sequence has ended or not begun, and its state does not change.
    """
    x = input.detach().clone()
    w_input, w_output, *biases = weights
    b_input, b_output = biases or [w_input.new_zeros(len(w_input))] * 2
    output, state = (tensor.detach().clone() for tensor in initial)
    is_inside = is_inside[..., None]

    steps, previous_outputs = [], []
    for from_input, is_active in zip(F.linear(x, w_input, b_input), is_inside, strict=True):
        previous_outputs.append(output)
        step = cell(from_input, F.linear(output, w_output, b_output), state)
        steps.append(step)
        output = torch.where(is_active, step.output, output)
        state = torch.where(is_active, step.state, state)

    size = state.shape[1]
    candidate_rows = slice(2 * size, 3 * size)  # the same rows of the weights in both cells
    bias_factor = stabiliser.bias_factor
    n_inputs = x.shape[2] + size

    def rule(r_outputs: Tensor, r_output: Tensor, r_state: Tensor) -> list[Tensor]:
        """Go back through time. A name that starts with r_ holds the relevance of that tensor."""
        r_x = torch.zeros_like(x)
        for t in reversed(range(len(x))):
            step, is_active = steps[t], is_inside[t]
            # The state's relevance is split between what was kept and what was written.
            offset = stabiliser.offset(step.state)
            quotient = divide(r_outputs[t] + r_output + r_state, step.state + offset)
            equal_share = bias_factor * (offset * quotient).sum(dim=1, keepdim=True) / (2 * size)
            r_state = torch.where(is_active, step.kept * quotient + equal_share, r_state)

            # What was written passes its relevance to the input and the previous output.
            offset = stabiliser.offset(step.candidate)
            quotient = (
                divide(step.written * quotient + equal_share, step.candidate + offset) * is_active
            )
            bias = b_input[candidate_rows] + step.reset * b_output[candidate_rows]
            equal_share = (
                bias_factor * ((bias + offset) * quotient).sum(dim=1, keepdim=True) / n_inputs
            )
            r_x[t] = x[t] * (quotient @ w_input[candidate_rows]) + equal_share
            weighted = (quotient * step.reset) @ w_output[candidate_rows]
            r_previous = previous_outputs[t] * weighted + equal_share
            r_output = torch.where(is_active, r_previous, r_output)
        return [r_x, r_output, r_state]

    outputs = torch.stack([step.output for step in steps]) * is_inside
    return attach_all([outputs, output, state], [input, *initial], rule)
