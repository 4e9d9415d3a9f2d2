"""Opening the texts that were typed or are in a file, and explaining them as a stream."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console

from skxai._adapters import inspect_model
from skxai._cli.reading import as_X, with_columns
from skxai._explainers import protocol
from skxai._text import Names
from skxai._utils import batches
from skxai.datasets._internal import EXTENSIONS, TextOrSegments, extension_of, read_texts
from skxai.display._internal import Heatmap, printable

_BATCH_CHARACTERS, _BATCH_DOCUMENTS = 200_000, 200
# After this many failures in a row, the fault is the model's and not the texts'.
_MAX_FAILURES = 20

T = TypeVar("T")
Texts = Iterator[tuple[str, TextOrSegments]]  # where each stands, and the document


def is_folder(output: Path | None) -> bool:
    """Tell whether the output is a folder of parts."""
    return output is not None and (not output.suffix or output.is_dir())


def find_file(given: Sequence[str], output: Path | None) -> Path | None:
    """Take one argument for a file if there is one. Otherwise each is a segment of one document."""
    if len(given) > 1:
        return None
    [argument], path = given, Path(given[0])
    if not argument or not _exists(path):
        # A sentence may end in a file's name, but a few words that do are a mistyped path.
        if extension_of(path) in EXTENSIONS and len(path.name.split()) <= 3:
            raise FileNotFoundError(f"There is no file at {argument}.")
        return None
    if output is not None and output.exists() and output.samefile(path):
        raise ValueError(f"The output would replace the texts in {argument}. Choose another name.")
    if output is not None and is_folder(output) and output.resolve().is_relative_to(path.resolve()):
        raise ValueError(f"The output would become a part of {argument}. Choose another folder.")
    return path


def open_texts(
    given: Sequence[str], output: Path | None, reading: dict[str, Any], segments: Names = ()
) -> Texts:
    """Return the documents of a file, or the one that was typed."""
    path = find_file(given, output)
    if path is None:
        return iter([("", given[0] if len(given) == 1 else dict(enumerate(given)))])
    texts = read_texts(path, **with_columns(reading, segments))
    return chain([next(texts)], texts)  # a fault in the file's head shows at once


@contextmanager
def until_broken(items: Iterable[T]) -> Iterator[Iterator[T]]:
    """Raise the error of a broken line after the block, so that what came before is explained."""
    failure = None

    def readable() -> Iterator[T]:
        nonlocal failure
        try:
            yield from items
        except ValueError as error:
            failure = error

    yield readable()
    if failure is not None:
        raise failure


class Skips:
    """Names each document that is skipped, and counts them."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, message: str) -> None:
        """Report one."""
        self.count += 1
        console = Console(stderr=True)
        console.print(printable(message), markup=False, highlight=False, soft_wrap=True)


class TextExplainer:
    """Explains a stream of documents in batches, and skips those that cannot be explained."""

    def __init__(self, explainer: Any, **classes: str | None) -> None:
        """Take the `classes`, the target and what it is set against, as they were typed."""
        self.explainer = explainer
        adapter = inspect_model(protocol.model_of(explainer))
        self.segments = protocol.segments_of(explainer, adapter)
        labels = {str(label): label for label in adapter.task.labels if label is not None}
        folded = {name.casefold(): label for name, label in labels.items()}
        self.question = {
            role: labels.get(name, folded.get(name.strip().casefold(), name))
            for role, name in classes.items()
            if name is not None
        }
        self._n_failures = 0

    def heatmaps(self, texts: Texts, on_skip: Callable[[str], None]) -> Iterator[Heatmap]:
        """Yield the heatmap of each document that has one, and report each of the others."""
        self._n_failures = 0
        least = _BATCH_CHARACTERS // _BATCH_DOCUMENTS

        def size(pair: tuple[str, TextOrSegments]) -> int:
            return max(_size(pair[1]), least)

        with until_broken(texts) as readable:
            for pending in batches(readable, size, _BATCH_CHARACTERS):
                while pending:
                    pending = yield from self._explain(pending, on_skip)

    def _explain(
        self, batch: list[tuple[str, TextOrSegments]], on_skip: Callable[[str], None]
    ) -> Any:
        """Yield heatmaps up to a document that fails, and return the others that are left."""
        sources, documents = zip(*batch, strict=True)
        try:
            if not protocol.is_ready(self.explainer):
                self.explainer.fit(self._as_X([_emptied(documents[0])]))
            explanations = self.explainer.explain(self._as_X(documents), **self.question)
        except (Exception, KeyboardInterrupt) as error:
            finished, row = getattr(error, "explanations", ()), getattr(error, "row", None)
            yield from map(Heatmap, finished, sources)
            if row is None and isinstance(error, TypeError):
                raise ValueError(f"The model cannot read these texts: {error}") from error
            if row is None:
                raise
            self._n_failures = 0 if finished else self._n_failures
            on_skip(self._describe_failure(sources[row], error))
            return batch[len(finished) : row] + batch[row + 1 :]
        self._n_failures = 0
        yield from map(Heatmap, explanations, sources)
        return []

    def _describe_failure(self, source: str, error: Any) -> str:
        """Say why a document is skipped, or raise if the job should not go on."""
        reason = error.row_problem
        self._n_failures += 1
        if not source:
            raise ValueError(f"The text{reason}") from error
        if self._n_failures >= _MAX_FAILURES:
            raise ValueError(
                f"{_MAX_FAILURES} texts in a row failed. The last was {source}{reason}"
            )
        return f"Skipped {source}{reason}"

    def _as_X(self, documents: Sequence[TextOrSegments]) -> Any:
        if isinstance(documents[0], str) and len(self.segments) > 1:
            raise ValueError(
                f"The model reads {len(self.segments)} texts a document, {list(self.segments)}. "
                "Type one after another, or name a file's columns by repeating --text."
            )
        return as_X(list(documents), self.segments)


def _size(document: TextOrSegments) -> int:
    return len(document) if isinstance(document, str) else sum(map(len, document.values()))


def _emptied(document: TextOrSegments) -> TextOrSegments:
    return "" if isinstance(document, str) else dict.fromkeys(document, "")


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # a text is often longer than a file's name may be
        return False
