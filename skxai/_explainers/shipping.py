"""Sending an explainer to workers, each of which loads it once."""

import pickle
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import cloudpickle


class Shipped:
    """A snapshot of an object. It travels as bytes, and is loaded where it is first used.

    A cluster's scheduler and the workers that only pass it on never load the model.
    """

    def __init__(self, pickled: bytes) -> None:
        self.pickled = pickled
        self._lock = threading.Lock()
        self._loaded: Any = None

    @classmethod
    def of(cls, thing: Any) -> "Shipped":
        """Take the snapshot."""
        return cls(cloudpickle.dumps(thing))

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """Give the object to one thread at a time, since a user's model may not be thread-safe."""
        with self._lock:
            if self._loaded is None:
                self._loaded = pickle.loads(self.pickled)
            yield self._loaded

    def __reduce__(self) -> tuple[Any, ...]:
        return Shipped, (self.pickled,)
