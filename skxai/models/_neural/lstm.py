"""The recurrent network."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from skxai._saved import public
from skxai._utils import Array, check_choice, check_count
from skxai.models._neural.base_module import SpanScorer, TextModule
from skxai.models._neural.lstm_spans import UnmaskedRun, state_tolerance


@public("skxai.models")
class LSTMModule(TextModule):
    """LSTM layers over word vectors, pooling, linear layer.

    Parameters
    ----------
    n_ids, embedding_dim, n_outputs : int
        The shape of the embedding table, and the number of outputs. `fit` sets them.
    hidden_size : int, default=128
        Units in each layer and direction.
    n_layers : int, default=1
        The number of stacked layers.
    bidirectional : bool, default=False
        Whether each layer also reads backwards.
    pooling : {"last", "max", "mean", "sum"}, default="mean"
        How the top layer's states become one vector. ``"max"`` lets a few words decide even
        in a long text, which suits topics. ``"sum"`` lets the model see a document's
        length, which matters for scoring essays.
    dropout, word_dropout : float
        The dropout rates of the pooled features and of whole words.

    Examples
    --------
    >>> import torch
    >>> from skxai.models import LSTMModule
    >>> module = LSTMModule(n_ids=10, embedding_dim=4, n_outputs=2, bidirectional=True)
    >>> module(torch.tensor([[3, 1, 4], [5, 0, 0]]), lengths=torch.tensor([3, 1])).shape
    torch.Size([2, 2])
    """

    def __init__(
        self,
        n_ids: int,
        embedding_dim: int,
        n_outputs: int,
        hidden_size: int = 128,
        n_layers: int = 1,
        bidirectional: bool = False,
        pooling: str = "mean",
        dropout: float = 0.2,
        word_dropout: float = 0.1,
    ) -> None:
        check_count("hidden_size", hidden_size)
        check_count("n_layers", n_layers)
        check_choice("pooling", pooling, ["last", "max", "mean", "sum"])
        width = int(hidden_size) * (2 if bidirectional else 1)
        super().__init__(n_ids, embedding_dim, width, n_outputs, dropout, word_dropout)
        self.pooling = pooling
        self._sums_words = pooling == "sum"

        # One module for each layer and direction: padded batches then run on the fused kernel,
        # which on a CPU is several times faster than packed ones.
        def make_layers(depth: int) -> nn.ModuleList:
            sizes = [int(embedding_dim)] + [width] * n_layers
            return nn.ModuleList(
                nn.LSTM(size, int(hidden_size), batch_first=True) for size in sizes[:depth]
            )

        self.forward_layers = make_layers(n_layers)
        self.reverse_layers = make_layers(n_layers if bidirectional else 0)

    def _features(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Return the pooled states, with shape (batch, hidden_size * n_directions)."""
        steps = torch.arange(ids.shape[1], device=ids.device)
        rows = torch.arange(len(ids), device=ids.device)
        is_padding = steps >= lengths[:, None]
        # This index reverses each document and leaves its padding at the end.
        mirror = rows[:, None], torch.where(is_padding, steps, lengths[:, None] - 1 - steps)

        states = self.embedding(ids)
        for depth, layer in enumerate(self.forward_layers):
            directions = [layer(states)[0]]
            if self.reverse_layers:
                directions.append(self.reverse_layers[depth](states[mirror])[0])
                states = torch.cat([directions[0], directions[1][mirror]], dim=2)
            else:
                states = directions[0]

        if self.pooling == "last":
            return torch.cat([outputs[rows, lengths - 1] for outputs in directions], dim=1)
        if self.pooling == "max":
            # No state is as low as -2, so padding never wins.
            return states.masked_fill(is_padding[..., None], -2).max(dim=1).values
        total = states.masked_fill(is_padding[..., None], 0).sum(dim=1)
        return total / lengths[:, None] if self.pooling == "mean" else total

    @property
    def _fast_path(self) -> str | None:
        """None for stacked bidirectional layers, in which a mask changes every upper state."""
        return "recurrent" if len(self.reverse_layers) <= 1 else None

    def _span_scorer(self, documents: Sequence[Tensor]) -> SpanScorer:
        """Rerun the LSTM from each span on, until its states are back at the unmasked ones."""
        return self._span_logits

    def _span_logits(self, ids: Tensor, spans: Tensor) -> Tensor:
        """Return the logits of the whole document (row 0), and with each span masked."""
        runs, whole, tolerance = self._unmasked_runs(ids)
        logits = whole.repeat(len(spans) + 1, 1)
        by_direction = [spans, len(ids) - spans.flip(1)]
        for run, run_spans in zip(runs, by_direction, strict=False) if len(spans) else ():
            logits[1:] += run.logit_changes(run_spans, tolerance)
        return logits

    def _subset_logits(self, ids: Array, is_kept: Array) -> Tensor:
        """Return (n_masks, n_outputs) for one document, given `is_kept` (n_masks, n_ids)."""
        device = self.output.bias.device
        runs, whole, tolerance = self._unmasked_runs(torch.tensor(ids, device=device))
        is_masked = torch.as_tensor(~is_kept, device=device)
        pairs = zip(runs, [is_masked, is_masked.flip(1)], strict=False)
        return whole + sum(run.subset_changes(masks, tolerance) for run, masks in pairs)

    def _unmasked_runs(self, ids: Tensor) -> tuple[list[UnmaskedRun], Tensor, float]:
        """Return the run of each direction, the document's logits, and the states' tolerance."""
        weights = self.output.weight.split(self.forward_layers[0].hidden_size, dim=1)
        runs = [UnmaskedRun(self.embedding, self.forward_layers, ids, self.pooling, weights[0])]
        if self.reverse_layers:
            settings = self.reverse_layers, ids.flip(0), self.pooling, weights[1]
            runs.append(UnmaskedRun(self.embedding, *settings))
        whole = self.output.bias + sum(run.logits for run in runs)
        n_summed_states = len(ids) if self._sums_words else 1
        return runs, whole, state_tolerance(whole, self.output.weight * n_summed_states)
