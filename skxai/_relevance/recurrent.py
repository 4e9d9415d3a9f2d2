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
    write, forget, candidate, show = (from_input + from_output).chunk(4, dim=1)
    kept, written = forget.sigmoid() * state, write.sigmoid() * candidate.tanh()
    state = kept + written
    output = show.sigmoid() * state.tanh()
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
    return _stack(stabiliser, _lstm_cell, *args)


def gru(stabiliser: Stabiliser, op: Operation, *args: Any) -> tuple[Tensor, ...]:
    """Stand in for the fused ``torch.gru``."""
    return _stack(stabiliser, _gru_cell, *args)[:2]


def _stack(stabiliser: Stabiliser, cell: Cell, x: Tensor, *args: Any) -> tuple[Tensor, ...]:
    """Run all layers and directions, on packed or padded input."""
    packed = isinstance(args[2], list | tuple)
    if packed:
        batch_sizes, initial, weights, has_biases, n_layers, _, _, bidirectional = args
        x, lengths = pad_packed_sequence(PackedSequence(x, batch_sizes))
        batch_first = False
    else:
        initial, weights, has_biases, n_layers, _, _, bidirectional, batch_first = args
        x = x.transpose(0, 1) if batch_first else x
        lengths = torch.full((x.shape[1],), len(x))
    first_outputs, first_states = initial if cell is _lstm_cell else (initial, initial)
    n_directions, n_weights = 1 + bidirectional, 4 if has_biases else 2
    if len(weights) != n_layers * n_directions * n_weights:
        raise NoRuleError("with proj_size")

    inside = (torch.arange(len(x))[:, None] < lengths).to(x.device)
    finals = []
    for layer in range(n_layers):
        directions = []
        for reverse in range(n_directions):
            index = layer * n_directions + reverse
            outputs, *final = _run(
                stabiliser,
                cell,
                x.flip(0) if reverse else x,
                inside.flip(0) if reverse else inside,
                (first_outputs[index], first_states[index]),
                weights[index * n_weights : (index + 1) * n_weights],
            )
            directions.append(outputs.flip(0) if reverse else outputs)
            finals.append(final)
        x = torch.cat(directions, dim=2)

    if packed:
        x = pack_padded_sequence(x, lengths).data
    last_outputs, last_states = map(torch.stack, zip(*finals, strict=True))
    return x.transpose(0, 1) if batch_first else x, last_outputs, last_states


def _run(
    stabiliser: Stabiliser,
    cell: Cell,
    input: Tensor,
    inside: Tensor,
    initial: tuple[Tensor, Tensor],
    weights: Sequence[Tensor],
) -> list[Tensor]:
    """Run one layer in one direction: (time, batch, E) to outputs, last output, last state.

    Where `inside` is false, a sequence has ended or not begun, and its state stands still.
    """
    x = input.detach().clone()
    w_input, w_output, *biases = weights
    b_input, b_output = biases or [w_input.new_zeros(len(w_input))] * 2
    output, state = (tensor.detach().clone() for tensor in initial)
    inside = inside[..., None]

    steps, previous = [], []
    for from_input, active in zip(F.linear(x, w_input, b_input), inside, strict=True):
        previous.append(output)
        steps.append(step := cell(from_input, F.linear(output, w_output, b_output), state))
        output = torch.where(active, step.output, output)
        state = torch.where(active, step.state, state)

    size = state.shape[1]
    rows = slice(2 * size, 3 * size)  # the candidate's, in both cells
    d, n_inputs = stabiliser.bias_factor, x.shape[2] + size

    def rule(r_outputs: Tensor, r_output: Tensor, r_state: Tensor) -> list[Tensor]:
        r_x = torch.zeros_like(x)
        for t in reversed(range(len(x))):
            step, active = steps[t], inside[t]
            offset = stabiliser.offset(step.state)
            q = divide(r_outputs[t] + r_output + r_state, step.state + offset)
            spread = d * (offset * q).sum(dim=1, keepdim=True) / (2 * size)
            r_state = torch.where(active, step.kept * q + spread, r_state)

            offset = stabiliser.offset(step.candidate)
            q = divide(step.written * q + spread, step.candidate + offset) * active
            bias = b_input[rows] + step.reset * b_output[rows]
            spread = d * ((bias + offset) * q).sum(dim=1, keepdim=True) / n_inputs
            r_x[t] = x[t] * (q @ w_input[rows]) + spread
            recurrent = previous[t] * ((q * step.reset) @ w_output[rows]) + spread
            r_output = torch.where(active, recurrent, r_output)
        return [r_x, r_output, r_state]

    outputs = torch.stack([step.output for step in steps]) * inside
    return attach_all([outputs, output, state], [input, *initial], rule)
