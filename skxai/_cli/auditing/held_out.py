"""Reading a file's documents for an audit, as a trained model takes them."""

from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skxai._adapters import Adapter
from skxai._cli.errors import with_flags
from skxai._cli.output import say
from skxai._cli.reading import TEXT_OPTIONS, as_X, with_columns
from skxai._messages import Message, Option
from skxai._tasks import Task
from skxai._utils import brief_list, plain, quote
from skxai.datasets import read_corpus
from skxai.datasets._internal import read_texts


class Documents(NamedTuple):
    """Documents as a model takes them, and their labels as it spells them."""

    X: Any
    y: Any  # None if there are none
    sources: list[str]
    origin: str  # says where they come from

    def take(self, is_wanted: Any, origin: str) -> "Documents":
        """Select some."""
        rows = np.flatnonzero(is_wanted).tolist()
        X = self.X.iloc[rows] if hasattr(self.X, "iloc") else [self.X[row] for row in rows]
        y = None if self.y is None else [self.y[row] for row in rows]
        return Documents(X, y, [self.sources[row] for row in rows], origin)


class Reader(NamedTuple):
    """Reads files with the same options, for one model."""

    adapter: Adapter
    options: dict[str, Any]  # of `read_corpus`

    def read(
        self, file: Path, train: Path | None, *, needs_labels: bool
    ) -> tuple[Documents, Documents | None]:
        """Return the test documents, and the training documents if there are any."""
        test, split = self._read(file, needs_labels)
        training = None
        if split is not None and "test" in split:
            if "train" in split:
                training = test.take(split == "train", f"the training rows of {file.name}")
            test = test.take(split == "test", f"the test rows of {file.name}")
            say(f"{file.name} has a split, so its {len(test.sources):,} test rows are taken.")
        if train is not None:
            training, split = self._read(train, needs_labels=False)
            if split is not None and "train" in split:
                training = training.take(split == "train", f"the training rows of {train.name}")
        return test, training

    def read_texts(self, file: Path) -> Documents:
        """Return all documents of a file, whatever labels or split it has."""
        found = read_unlabelled(file, self._options)
        return found._replace(X=self._as_X(found.X))

    @property
    def _options(self) -> dict[str, Any]:
        return with_columns(self.options, self.adapter.text_columns)

    def _read(self, file: Path, needs_labels: bool) -> tuple[Documents, Any]:
        task, label = self.adapter.task, self.options["label"]
        found, split = read_documents(file, task.name, self._options, needs_labels=needs_labels)
        found = found._replace(X=self._as_X(found.X))
        if found.y is None:
            return found, None
        try:
            y = _as_model_spells(found.y, task)
        except ValueError as error:
            if needs_labels or label:
                raise
            say(f"Going on without labels. {with_flags(error)}")
            y = None
        return found._replace(y=y), split

    def _as_X(self, documents: Any) -> Any:
        """Make sure that the model takes the documents."""
        X = as_X(documents, self.adapter.text_columns)
        try:
            self.adapter.validate(X)
        except TypeError as error:
            raise ValueError(f"The model cannot read these texts: {error}") from error
        return X


def read_documents(
    file: Path, task: str | None, options: dict[str, Any], *, needs_labels: bool
) -> tuple[Documents, Any]:
    """Return a file's documents, with its labels if it has any, and its split or None."""
    try:
        corpus = read_corpus(file, task=task, **options)
    except ValueError as error:
        if needs_labels or options["label"]:
            raise
        found = read_unlabelled(file, options)
        say(f"Going on without labels. {with_flags(error)}")
        return found, None
    origin = f"the rows of {file.name}"
    return Documents(corpus.data, corpus.target, corpus.source, origin), corpus.split


def read_unlabelled(file: Path, options: dict[str, Any]) -> Documents:
    """Return a file's texts alone."""
    pairs = list(read_texts(file, **{name: options[name] for name in TEXT_OPTIONS}))
    if not pairs:
        raise ValueError(f"{file.name} holds no texts.")
    sources, texts = map(list, zip(*pairs, strict=True))
    return Documents(texts, None, sources, f"the rows of {file.name}")


def _as_model_spells(target: Any, task: Task) -> list[Any]:
    """Translate a file's labels into the model's classes, and say so where they differ."""
    if not task.has_classes:
        return list(target)
    are_lists = isinstance(target, list)
    found = list(dict.fromkeys(map(plain, chain.from_iterable(target) if are_lists else target)))
    classes = _match_labels(found, task.labels)
    unknown = [label for label in found if label not in classes]
    # A test set may hold a class that training never saw, but not one of only two.
    if unknown and (are_lists or len(classes) < max(len(unknown), 2)):
        raise ValueError(
            Message(
                f"The file has the labels {brief_list(found, 10)}, and the model has the classes "
                f"{brief_list(task.labels, 10)}. Name the right column with ",
                Option("label"),
                ", or give the labels the classes' names.",
            )
        )
    if unknown:
        say(f"The model has no class {brief_list(unknown, 5)}, so those rows count as wrong.")
    if renamed := [(old, new) for old, new in classes.items() if str(old) != str(new)]:
        pairs = ", ".join(f"{quote(str(old))} as {quote(str(new))}" for old, new in renamed[:5])
        more = ", and so on" if len(renamed) > 5 else ""
        say(f"Read the label {pairs}{more}.")
    if are_lists:
        return [[classes[label] for label in labels] for labels in target]
    return [classes.get(label, label) for label in map(plain, target)]


def _match_labels(found: list[Any], classes: list[Any]) -> dict[Any, Any]:
    """Match by name, in any letter case, by the start of a name, or else by position."""
    exact = {str(label): label for label in classes}
    matches = {}
    for label in found:
        name = str(label).casefold()
        same = [candidate for candidate in classes if str(candidate).casefold() == name]
        is_short_form = isinstance(label, str) and len(name) >= 3 and str(label) not in exact
        longer = [
            candidate
            for candidate in classes
            if is_short_form and str(candidate).casefold().startswith(name)
        ]
        if str(label) in exact:
            matches[label] = exact[str(label)]
        elif len(same) == 1 or (len(longer) == 1 and not exact.keys() & set(map(str, found))):
            matches[label] = (same or longer)[0]
    # Data sets for Hugging Face models hold the positions of the classes.
    are_positions = all(isinstance(label, int) and 0 <= label < len(classes) for label in found)
    if not matches and are_positions and 0 in found:
        return {label: classes[label] for label in found}
    return matches
