"""Adapters for torch modules. Importing this package loads torch."""

from skxai._adapters.torch.batches import (
    ZERO_VECTOR,
    Batch,
    TokenIds,
    as_array,
    device_of,
    evaluating,
)
from skxai._adapters.torch.builtin import BuiltinAdapter
from skxai._adapters.torch.network import TorchAdapter
from skxai._adapters.torch.output_layer import UnknownHeadAdapter
from skxai._adapters.torch.passes import TokenPass, TorchPass
from skxai._adapters.torch.user_module import UserModuleAdapter

__all__ = [
    "ZERO_VECTOR",
    "Batch",
    "BuiltinAdapter",
    "TokenIds",
    "TokenPass",
    "TorchAdapter",
    "TorchPass",
    "UnknownHeadAdapter",
    "UserModuleAdapter",
    "as_array",
    "device_of",
    "evaluating",
]
