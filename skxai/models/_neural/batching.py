"""Training batches for documents of any length."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import Dataset

from skxai._utils import Array, length_batches
from skxai.models._neural.base_module import pad_ids

# Bounds the memory of a batch of very long documents.
_MAX_TOKENS = 50_000


class LabelledIds(Dataset[tuple[Array, Any]]):
    """Encoded documents with their targets."""

    def __init__(self, documents: Sequence[Array], targets: Array, rows: Array) -> None:
        self.documents = [documents[row] for row in rows]
        self.targets = targets[rows]

    def __len__(self) -> int:
        return len(self.documents)

    def __getitem__(self, row: int) -> tuple[Array, Any]:
        return self.documents[row], self.targets[row]

    def batches(self, batch_size: int, *, shuffle: bool) -> Iterator[tuple[Any, Tensor]]:
        """Yield documents of similar length together, which wastes little on padding."""
        lengths = np.array([len(ids) for ids in self.documents], dtype=float)
        if shuffle:
            # Random noise on the lengths makes the batches differ from epoch to epoch.
            lengths = (lengths + 1) * (1 + 0.2 * torch.rand(len(lengths)).numpy())
        groups = list(length_batches(lengths.tolist(), max_tokens=_MAX_TOKENS, max_rows=batch_size))
        if shuffle:
            groups = [groups[index] for index in torch.randperm(len(groups)).tolist()]
        for rows in groups:
            yield pad_ids([self.documents[row] for row in rows]), torch.tensor(self.targets[rows])
