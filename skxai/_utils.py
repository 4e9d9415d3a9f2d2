"""Small helpers that every layer may use."""

import importlib
import os
import secrets
import shutil
import tempfile
import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence, Sized
from contextlib import contextmanager
from numbers import Integral, Real
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from packaging.version import Version
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from skxai._saved import Versioned

Array = NDArray[Any]
T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)

# As in pyproject.toml, whose bounds do not apply to a package that the user installed by itself.
OLDEST_VERSIONS = {"transformers": "4.56", "sentence_transformers": "3.0"}


class TextEstimator(Versioned, BaseEstimator):
    """An estimator that tells scikit-learn that it takes strings."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


def import_extra(name: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install or upgrade it."""
    try:
        module = importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{purpose} needs the {name.partition('.')[0]} package. Install it, or run "
            f"`pip install '.[{extra}]'` in the skxai folder."
        ) from error
    oldest = OLDEST_VERSIONS.get(name)
    if oldest and Version(module.__version__).release < Version(oldest).release:
        package = name.replace("_", "-")
        raise ModuleNotFoundError(
            f"{purpose} needs {package} {oldest} or later, but {module.__version__} is installed. "
            f"Run `pip install --upgrade {package}`."
        )
    return module


def is_instance(thing: object, library: str, class_name: str) -> bool:
    """Do the same as `isinstance` for a class of another library, without importing it."""
    return any(
        base.__name__ == class_name and base.__module__.partition(".")[0] == library
        for base in type(thing).__mro__
    )


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Return the file that `path` leads to, or say why it cannot be written."""
    target = Path(path).expanduser().resolve()
    try:
        if target.is_dir() or (target.exists() and not os.access(target, os.W_OK)):
            raise OSError(0, "it is a folder" if target.is_dir() else "it is read-only")
        tempfile.TemporaryFile(dir=target.parent).close()
    except OSError as error:
        raise OSError(f"{path} cannot be written ({error.strerror}).") from error
    return target


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a file to write, which takes the place of `path` only once the block has ended well."""
    target = check_writable(path)
    draft = target.with_name(f".skxai-{secrets.token_hex(4)}.part")
    draft.touch()
    try:
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("ab") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    """Raise unless `value` is one of `choices`."""
    value = plain(value)
    if not any(isinstance(value, type(choice)) and value == choice for choice in choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")


def check_count(name: str, value: Any, *, or_none: bool = False) -> None:
    """Raise unless `value` is a whole number from 1, or None where that is allowed."""
    if value is None and or_none:
        return
    if not is_whole_number(value) or value < 1:
        alternative = ", or None for no limit" if or_none else ""
        raise ValueError(
            f"{name} must be a whole number of at least 1{alternative}; got {value!r}."
        )


def is_whole_number(value: object) -> bool:
    """Tell whether `value` is an integer of Python or numpy. A bool is none."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def is_number(value: object) -> bool:
    """Tell whether `value` is a finite real number."""
    return isinstance(value, Real) and bool(np.isfinite(float(value)))


def rereadable(X: Any) -> Any:
    """Turn a generator or any other stream into a list, so that it can be read several times."""
    return list(X) if isinstance(X, Iterable) and not isinstance(X, Sized) else X


def n_rows(y: Any) -> int:
    """Count the rows of a list, an array or a sparse matrix. A single value has none."""
    if getattr(y, "ndim", 0):
        return y.shape[0]
    return len(y) if isinstance(y, Sequence) and not isinstance(y, str) else 0


def plain(value: Any) -> Any:
    """Turn a numpy scalar into its Python value."""
    return value.item() if isinstance(value, np.generic) else value


def object_array(items: Sequence[Any]) -> Array:
    """Make an array with one entry for each item, also if the items are tuples."""
    return np.fromiter(items, object, len(items))


def brief_list(items: Sequence[Any], limit: int = 100) -> str:
    """Write a list for a message, without flooding it."""
    if len(items) <= limit:
        return repr(list(items))
    return f"{list(items[:limit])!r} and {len(items) - limit:,} more"


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, as in "1 row" and "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def quote(text: str) -> str:
    """Quote the user's words on one line."""
    return f"“{' '.join(text.split())}”"


def shorten(text: str, limit: int = 80) -> str:
    """Put a text on one line of limited length."""
    line = " ".join(text[: 20 * limit].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def batches(items: Iterable[T], size: Callable[[T], int], budget: int) -> Iterator[list[T]]:
    """Group consecutive items so that their sizes stay within a budget, if one item does."""
    batch: list[T] = []
    used = 0
    for item in items:
        cost = size(item)
        if batch and used + cost > budget:
            yield batch
            batch, used = [], 0
        batch.append(item)
        used += cost
    if batch:
        yield batch


def count_within(sizes: Sequence[int] | Array, limit: int) -> int:
    """Count the first sizes whose sum is at most `limit`."""
    return int(np.searchsorted(np.cumsum(sizes), limit, "right"))


def deduplicate(keys: Sequence[Key]) -> tuple[list[Key], list[int]]:
    """Return the distinct keys, and the place of each key among them."""
    places: dict[Key, int] = {}
    inverse = [places.setdefault(key, len(places)) for key in keys]
    return list(places), inverse


def length_batches(
    lengths: Sequence[int],
    *,
    max_tokens: int,
    max_rows: int = 1024,
    max_padding: int | None = None,
    ragged: bool = True,
) -> Iterator[list[int]]:
    """Group indices by length, so that a padded batch holds at most `max_tokens` cells.

    Without `ragged`, only equal lengths share a batch.
    """
    batch: list[int] = []
    n_tokens = 0
    for index in np.argsort(lengths, kind="stable").tolist():
        full = len(batch) == max_rows or (len(batch) + 1) * lengths[index] > max_tokens
        if max_padding is not None:
            full = full or len(batch) * lengths[index] - n_tokens > max_padding
        if batch and (full or (not ragged and lengths[index] != lengths[batch[0]])):
            yield batch
            batch, n_tokens = [], 0
        batch.append(index)
        n_tokens += lengths[index]
    if batch:
        yield batch


def expand_ranges(starts: Array, stops: Array) -> tuple[Array, Array]:
    """List every member of the ranges [start, stop), as (index of its range, member)."""
    sizes = np.maximum(stops - starts, 0)
    ranges = np.repeat(np.arange(len(sizes)), sizes)
    return ranges, np.arange(len(ranges)) + (starts - (np.cumsum(sizes) - sizes))[ranges]


def runs(mask: Array) -> Array:
    """Return the [start, stop) of each run of true values, with shape (n_runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def span_sums(values: Array, spans: Array) -> Array:
    """Sum the values in each range [start, stop) of `spans`, which has shape (n_spans, 2)."""
    return np.diff(np.r_[0, np.cumsum(values)][spans])[:, 0]


def overlaps(words: Array, spans: Array) -> tuple[Array, Array]:
    """List each (span, word) that overlap. Both are ranges; `words` are disjoint and in order."""
    first = np.searchsorted(words[:, 1], spans[:, 0], side="right")
    after = np.searchsorted(words[:, 0], spans[:, 1])
    return expand_ranges(first, np.where(spans[:, 0] < spans[:, 1], after, first))


def hold_out(rows: Array, y: Array, size: int, *, is_class: bool) -> tuple[Array, Array]:
    """Split shuffled rows in those that stay and up to `size` that are held out.

    These are evenly spaced in the order of `y`, which stratifies classes of any size and numbers
    too. No class loses its only row.
    """
    rows = rows[np.argsort(y[rows], kind="stable")]
    held = ((np.arange(size) + 0.5) * len(rows) / max(size, 1)).astype(int)
    if is_class:
        _, classes, counts = np.unique(y[rows], return_inverse=True, return_counts=True)
        held = held[counts[classes[held]] > 1]
    return np.delete(rows, held), rows[held]


def draw_seed(random_state: Any) -> int:
    """Return one seed to use many times, so that all that is compared meets the same draws."""
    return int(random_state) if isinstance(random_state, Integral) else next_seed(random_state)


def next_seed(random_state: Any) -> int:
    """Draw a seed from a generator, which an integer or None first has to make."""
    return int(check_random_state(random_state).randint(2**31))


def random_for(text: str, seed: int) -> np.random.Generator:
    """Seed a generator by a text, so that a document's draws do not depend on its batch."""
    return np.random.default_rng([seed, zlib.crc32(text.encode(errors="replace"))])
