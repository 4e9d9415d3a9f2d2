"""Dividing a corpus into training, development and test documents."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sklearn.utils import Bunch

from skxai._cli.output import say
from skxai._utils import Array, hold_out, plain

_TEST_SHARE, _DEV_SHARE = 0.2, 0.1
# Explainers are tuned on the development documents: fewer than the lower bound would choose by
# chance, and more than the upper one are of more use in training.
MIN_DEV, MAX_DEV = 40, 500
_MIN_CLASS, _MIN_DOCUMENTS = 3, 10
_MAX_NUMERIC_CLASSES = 10


class Part(NamedTuple):
    """Texts with their labels."""

    X: list[str]
    y: Array

    def head(self, size: int) -> "Part":
        """Return the first documents, which are a random sample."""
        return Part(self.X[:size], self.y[:size])


@dataclass(frozen=True)
class Data:
    """What a job works on."""

    name: str
    task: str
    train: Part
    dev: Part
    test: Part


def divide(name: str, corpus: Bunch, *, task: str | None, seed: int) -> Data:
    """Follow the corpus's own split, and draw the parts that it lacks, stratified."""
    y = corpus.target
    task = task or _judge_task(y)
    _check_labels(y, task)
    if not any(text.strip() for text in corpus.data):
        raise ValueError("All texts are empty. Name their column with the option text.")

    random = np.random.RandomState(seed)
    given = corpus.get("split")
    split = np.array(["train"] * len(y) if given is None else given, dtype=object)
    if odd := sorted(set(split) - {"train", "dev", "test"}):
        raise ValueError(
            f"The column split holds {odd[0]!r}, and may hold only train, dev and test. Correct "
            "it, or rename the column to have a split drawn."
        )
    if "train" not in split:
        raise ValueError("The column split marks no row as train.")
    how = "as the file says"
    if "test" not in split:
        how = f"test set drawn with seed {seed}"
        split[_draw(split, y, task, round(_TEST_SHARE * np.sum(split == "train")), random)] = "test"
    size = min(int(_DEV_SHARE * np.sum(split == "train")), MAX_DEV)
    if "dev" not in split and size >= MIN_DEV:
        how += ", dev taken from train"
        split[_draw(split, y, task, size, random)] = "dev"

    rows = [random.permutation(np.flatnonzero(split == part)) for part in ("train", "dev", "test")]
    train, dev, test = (Part([corpus.data[row] for row in its], y[its]) for its in rows)
    if len(test.X) < 2:
        raise ValueError(f"The test set needs at least 2 documents, and has {len(test.X)}.")
    if task == "classification" and (unseen := set(y.tolist()) - set(train.y.tolist())):
        raise ValueError(f"The class {min(unseen)!r} has no row in the training split.")
    kind = f"{len(set(y.tolist()))} classes" if task == "classification" else "regression"
    sizes = f"{len(train.X):,} train, {len(dev.X):,} dev, {len(test.X):,} test"
    say(f"{name}: {kind}; {sizes} ({how}).")
    return Data(name, task, train, dev, test)


def _judge_task(y: Array) -> str:
    if y.dtype.kind not in "if":
        return "classification"
    n_values = len(np.unique(y))
    is_few = y.dtype.kind == "i" and n_values <= _MAX_NUMERIC_CLASSES
    task = "classification" if is_few else "regression"
    say(f"The labels are {n_values:,} different numbers, so this is {task}; --task changes that.")
    return task


def _check_labels(y: Array, task: str) -> None:
    counts = Counter(y.tolist())
    if task == "regression" and y.dtype.kind not in "if":
        raise ValueError(f"Regression needs numbers, but the labels include {plain(y[0])!r}.")
    if task == "classification" and y.dtype.kind == "f":
        raise ValueError("The labels have decimals, so they are no classes. Use --task regression.")
    if len(counts) < 2:
        raise ValueError(
            f"Every label is {plain(y[0])!r}. There must be at least two different ones."
        )
    rare = [label for label, count in counts.items() if count < _MIN_CLASS]
    if task == "classification" and rare:
        more = f", like {len(rare) - 1:,} other class(es)" * (len(rare) > 1)
        raise ValueError(
            f"The class {rare[0]!r:.60} has only {counts[rare[0]]} example(s){more}. Each needs "
            f"at least {_MIN_CLASS}: add some, remove the class, or check --label."
        )
    if len(y) < _MIN_DOCUMENTS:
        raise ValueError(f"There are {len(y)} documents. A run needs at least {_MIN_DOCUMENTS}.")


def _draw(split: Array, y: Array, task: str, size: int, random: np.random.RandomState) -> Array:
    """Pick a stratified sample of the training rows."""
    rows = random.permutation(np.flatnonzero(split == "train"))
    return hold_out(rows, y, size, is_class=task == "classification")[1]
