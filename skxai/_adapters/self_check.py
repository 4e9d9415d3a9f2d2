"""What `fit` proves about a model before anything is explained."""

import warnings
from typing import Any

import numpy as np

from skxai._adapters.base import Adapter
from skxai._adapters.documents import Document
from skxai._adapters.inputs import Inputs
from skxai._utils import Array

_N_DOCUMENTS, _N_CHARACTERS = 2, 500
# Outputs may differ between batches by this share of their size, and in half precision by that.
_SINGLE_NOISE, _HALF_NOISE = 1e-4, 5e-2


def trial_documents(adapter: Adapter[Any], inputs: Inputs) -> list[Document[Any]]:
    """Read the start of a few documents, so that the checks are cheap."""
    return adapter.read(inputs[:_N_DOCUMENTS].shortened(_N_CHARACTERS))


def check_model(
    adapter: Adapter[Any], documents: list[Document[Any]], *, excludes_words: bool
) -> None:
    """Refuse a model whose outputs skxai would get wrong, and warn of one that does not repeat."""
    adapter.verify(documents)
    copies = [*documents, documents[0].without(slice(1))] if excludes_words else documents
    exact, response = adapter.for_call().brute_force(), adapter.responses[-1]
    first = exact.predict(copies, response).outputs
    if len(adapter.responses) > 1:
        exact.predict(copies, adapter.responses[0])  # a wrong kind of answer raises
    # Asking for one document alone shows both noise and a dependence on the rest of the batch.
    again = exact.for_call().predict(copies[-1:], response).outputs
    gap = np.abs(again[0] - first[-1]).max()
    noise = _HALF_NOISE if _is_half_precision(adapter, first) else _SINGLE_NOISE
    if gap > noise * max(np.abs(first).max(), 1e-3):
        warnings.warn(
            f"The model is not repeatable: its outputs for one text differed by {gap:.2g} between "
            "two calls, so effects of about that size are noise. Turn off dropout and sampling, "
            "and make sure that a text's output does not depend on the other texts of a call.",
            stacklevel=3,
        )


def _is_half_precision(adapter: Adapter[Any], outputs: Array) -> bool:
    """Tell by the numbers themselves: half precision leaves the low bits of a float32 empty."""
    with np.errstate(over="ignore"):
        low_bits = outputs.astype(np.float32).view(np.uint32) & 0x1FFF
    return not low_bits.any() and adapter.precision > 1e-12
