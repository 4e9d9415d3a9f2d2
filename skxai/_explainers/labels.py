"""From the user's labels to the columns of a model's outputs, and back in each result."""

from typing import Any

import numpy as np

from skxai._adapters import NOTHING, PREDICTED, THE_REST, Adapter, Document, Target
from skxai._explanation import Explanation
from skxai._utils import Array


def make_targets(
    adapter: Adapter, n_documents: int, contrastive: bool, target: Any = None, against: Any = None
) -> Array:
    """Return one target a document, with shape (n_documents, 1, 2)."""
    targets = np.tile([PREDICTED, THE_REST if contrastive else NOTHING], (n_documents, 1))
    if adapter.classes is None and contrastive:
        raise ValueError("The model is a regressor, so it has no classes to contrast.")
    for place, (name, labels) in enumerate({"target": target, "against": against}.items()):
        if labels is None:
            continue
        if adapter.classes is None:
            raise ValueError(f"The model is a regressor, so it has no classes. Leave {name} out.")
        if np.shape(labels) not in [(), (n_documents,)]:
            raise ValueError(
                f"{name} must be one label, or one for each of the {n_documents} documents, "
                f"but has shape {np.shape(labels)}. For all classes, use explain_classes."
            )
        targets[:, place] = adapter.columns_of(labels if np.ndim(labels) else [labels], name)
    return targets[:, None]


def make_explanation(
    adapter: Adapter,
    document: Document,
    outputs: Array,
    predicted: int,
    target: Target,
    **fields: Any,
) -> Explanation:
    """Fill in what every method reports alike, from the outputs for the whole text."""
    fields.setdefault("value", float(target.of(outputs)))
    return Explanation(
        text=document.text,
        offsets=document.offsets,
        unknown=document.unknown,
        truncated=document.truncated,
        target=adapter.label(target.column),
        contrastive=target.against != NOTHING,
        against=None if target.against < 0 else adapter.label(target.against),
        prediction=float(outputs[0]) if adapter.classes is None else adapter.label(predicted),
        **fields,
    )
