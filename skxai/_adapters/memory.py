"""Reading each document once, however many explainers and metrics ask for it."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from skxai._adapters.documents import Document
from skxai._text import Parts
from skxai._utils import deduplicate

_ACTIVE: ContextVar["ReadingMemory | None"] = ContextVar("reading_memory", default=None)


class ReadingMemory:
    """The documents that one model has read, for as long as it is being judged.

    Explainers are called through their public methods, which take raw text. The memory therefore
    travels beside the call, and serves a user's own explainer as it does skxai's.
    """

    def __init__(self, model: Any, wanted: Iterable[Parts]) -> None:
        self._models = [model]
        self._documents: dict[Parts, Document[Any] | None] = dict.fromkeys(wanted)

    def share_with(self, twin: Any) -> None:
        """Serve also a copy of the model that reads alike."""
        self._models.append(twin)

    @contextmanager
    def active(self) -> Iterator[None]:
        """Let the model's adapters use this memory within a block."""
        token = _ACTIVE.set(self)
        try:
            yield
        finally:
            _ACTIVE.reset(token)

    @staticmethod
    def of(model: Any) -> "ReadingMemory | None":
        """Return the active memory, if it serves this model."""
        memory = _ACTIVE.get()
        if memory is None or not any(model is known for known in memory._models):
            return None
        return memory

    def read(
        self, documents: list[Parts], tokenize: Callable[[list[Parts]], list[Document[Any]]]
    ) -> list[Document[Any]]:
        """Return the documents, of which `tokenize` sees only those that are new."""
        new, _ = deduplicate([parts for parts in documents if self._documents.get(parts) is None])
        fresh = dict(zip(new, tokenize(new), strict=True)) if new else {}
        for parts, document in fresh.items():
            if parts in self._documents:
                # Equal words then share one string, which halves the memory that they take.
                document.words[:] = map(sys.intern, map(str, document.words))
                self._documents[parts] = document
        return [self._documents.get(parts) or fresh[parts] for parts in documents]
