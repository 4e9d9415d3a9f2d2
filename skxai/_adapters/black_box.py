"""Models that are known only by their answers to edited texts."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from skxai._adapters.base import Adapter, Method, refuse
from skxai._adapters.documents import Document, Inputs
from skxai._text import Tokenizer
from skxai._utils import Array

Key = TypeVar("Key", bound=Hashable)


class FunctionAdapter(Adapter):
    """A function from a list of texts to an array."""

    def __init__(
        self, function: Callable[[list[str]], Any], classes: Array | None, response: str
    ) -> None:
        self.function = function
        self.classes = classes
        self.responses = ("score" if classes is None else response,)

    def read(self, inputs: Inputs) -> list[Document]:
        """Take the words of the default tokenizer, none of which is known to be unknown."""
        return [read_plainly(text) for text in inputs.texts]

    def outputs(self, documents: Sequence[Document], response: str) -> Array:
        """Call the function once for each distinct text."""
        texts, inverse = deduplicate([document.edited_text() for document in documents])
        result = self.function(list(texts))
        note_precision(self, result)
        return check_outputs(result, len(texts), self.classes, response, "The function")[inverse]

    def require(self, method: Method) -> None:
        """Refuse: there is nothing to look into."""
        refuse(method, "a FunctionTextModel shows its outputs only")


def read_plainly(text: str, encoded: Any = None) -> Document:
    """Make a document from the default tokenizer's words."""
    words, offsets, _ = Tokenizer().locate(text)
    return Document(text, offsets, words, np.zeros(len(words), bool), False, encoded)


def deduplicate(keys: Sequence[Key]) -> tuple[list[Key], list[int]]:
    """Return the distinct keys, and the place of each key among them."""
    places: dict[Key, int] = {}
    inverse = [places.setdefault(key, len(places)) for key in keys]
    return list(places), inverse


def note_precision(adapter: Adapter, result: Any) -> None:
    """Learn from a model's answer that it computes in single precision."""
    if str(getattr(result, "dtype", "")).endswith(("float32", "float16")):
        adapter.precision = 1e-6


def check_outputs(result: Any, n: int, classes: Array | None, response: str, source: str) -> Array:
    """Turn a model's answer for `n` texts into one column a class, or say what is wrong with it."""
    if classes is None:
        needed = f"one number a text, with shape ({n},); for a classifier, pass classes=[...]"
    else:
        kind = "probabilities" if response == "probability" else "scores"
        needed = f"{kind} of shape ({n}, {len(classes)}), one column for each of {classes.tolist()}"

    def complain(problem: str) -> ValueError:
        return ValueError(f"{source} returned {problem} for {n} texts. It must return {needed}.")

    try:
        values = np.asarray(result.detach().cpu() if hasattr(result, "detach") else result)
    except ValueError:
        raise complain("rows of different lengths") from None
    one_column = values.shape in [(n,), (n, 1)]
    whole_numbers = values.dtype.kind in "biu" and response == "probability" and one_column
    if values.dtype.kind not in "biuf" or whole_numbers:
        raise complain(f"labels or other values such as {values.ravel()[:2].tolist()!r:.60}")
    values = values.astype(float)
    n_columns = 1 if classes is None else len(classes)
    if one_column and n_columns == 2:
        values = values.reshape(n, 1)
        values = np.hstack([1 - values if response == "probability" else -values, values])
    elif one_column and n_columns == 1:
        values = values.reshape(n, 1)
    if values.shape != (n, n_columns):
        raise complain(f"an array of shape {values.shape}")
    if not np.isfinite(values).all():
        raise complain("NaN or infinity")
    if response == "probability" and not -1e-6 <= values.min() <= values.max() <= 1 + 1e-6:
        raise complain("values outside 0 to 1 (for logits or margins, pass response='score')")
    return values
