"""Dividing a corpus into training, development and test documents."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import Bunch

from skxai._adapters import MAX_CHARACTERS
from skxai._cli.output import say
from skxai._cli.reading import judge_task
from skxai._messages import Message, Option
from skxai._tasks import indicator_matrix, rarest_labels
from skxai._text import Parts, Tokenizer, check_documents
from skxai._utils import Array, counted, hold_out, plain
from skxai.audit._internal import Repeats

_TEST_SHARE, _DEV_SHARE = 0.2, 0.1
# Explainers are tuned on the development documents: fewer than the lower bound would choose by
# chance, and more than the upper one are of more use in training.
MIN_DEV, MAX_DEV = 40, 500
_MIN_CLASS, _MIN_DOCUMENTS = 3, 10


class Part(NamedTuple):
    """Documents with their labels."""

    X: Any  # a list of texts, or a DataFrame with a column for each segment
    y: Array  # for several labels per document, it holds lists
    sources: list[str]  # where each stands in the user's file
    rows: Array  # of the corpus

    def head(self, size: int) -> "Part":
        """Return the first documents, which are a random sample."""
        return Part(self.X[:size], self.y[:size], self.sources[:size], self.rows[:size])


@dataclass(frozen=True)
class Data:
    """What a job works on."""

    name: str
    task: str
    train: Part
    dev: Part
    test: Part
    how: str = ""  # how the split was made

    @property
    def texts(self) -> list[str]:
        """Every text of every part."""
        parts = self.train, self.dev, self.test
        return [text for part in parts for texts in check_documents(part.X)[0] for text in texts]

    @property
    def text_columns(self) -> list[str]:
        """The names of the segments; none for single texts."""
        return list(getattr(self.train.X, "columns", ()))


def divide(name: str, corpus: Bunch, *, task: str | None, seed: int) -> Data:
    """Follow the corpus's own split, and draw the parts that it lacks, stratified."""
    if isinstance(corpus.target, list):
        task, y = "multilabel", np.fromiter(corpus.target, object)
        strata = _check_label_sets(y)
    else:
        task, y = task or judge_task(corpus.target), corpus.target
        strata = _check_labels(y, task)
    if len(y) < _MIN_DOCUMENTS:
        raise ValueError(f"There are {len(y)} documents. A run needs at least {_MIN_DOCUMENTS}.")
    if not any(text.strip() for text in chain.from_iterable(check_documents(corpus.data)[0])):
        raise ValueError(
            Message("All texts are empty. Name their column with ", Option("text"), ".")
        )

    random = np.random.RandomState(seed)
    documents = check_documents(corpus.data)[0]
    split, how = _complete_split(corpus.get("split"), strata, documents, task, random, seed)
    if task == "multilabel":
        y = _without_untrained_labels(y, split == "train")
    rows = [random.permutation(np.flatnonzero(split == part)) for part in ("train", "dev", "test")]
    train, dev, test = (_take(corpus, y, part_rows) for part_rows in rows)
    if len(test.X) < 2:
        raise ValueError(f"The test set needs at least 2 documents, and has {len(test.X)}.")
    if task == "classification" and (unseen := set(y.tolist()) - set(train.y.tolist())):
        raise ValueError(f"The class {min(unseen)!r} has no row in the training split.")
    sizes = f"{len(train.X):,} train, {len(dev.X):,} dev, {len(test.X):,} test"
    say(f"{name}: {_describe_task(task, y)}; {sizes} ({how}).")
    return Data(name, task, train, dev, test, how)


def check_lengths(data: Data, max_words: int, max_tokens: int | None) -> None:
    """Refuse, before any training, a document that would be too long to explain."""
    split = Tokenizer(max_tokens=max_tokens).split
    for part in (data.dev, data.test):
        for source, texts in zip(part.sources, check_documents(part.X)[0], strict=True):
            size = sum(map(len, texts))
            if size > MAX_CHARACTERS:
                raise ValueError(
                    f"{source} has {size:,} characters, and the limit is {MAX_CHARACTERS:,}. "
                    "Split that text, or remove it."
                )
            n_words = sum(len(split(text)) for text in texts) if size > max_words else 0
            if n_words > max_words:
                raise ValueError(
                    f"{source} has {n_words:,} words, and the limit is {max_words:,}. Split that "
                    "text, or read only the start of each with --max-tokens."
                )


def _take(corpus: Bunch, y: Array, rows: Array) -> Part:
    data, sources = corpus.data, corpus.get("source")
    X = [data[row] for row in rows] if isinstance(data, list) else data.iloc[rows]
    names = [f"row {row}" if sources is None else sources[row] for row in rows]
    return Part(X, y[rows], names, rows)


def _complete_split(
    given: Array | None,
    strata: Array,
    documents: list[Parts],
    task: str,
    random: np.random.RandomState,
    seed: int,
) -> tuple[Array, str]:
    """Return the part of each row, and how that came about."""
    split = np.array(["train"] * len(strata) if given is None else given, dtype=object)
    if odd := sorted(set(split) - {"train", "dev", "test"}):
        raise ValueError(
            f"The column split holds {odd[0]!r}, and may hold only train, dev and test. Correct "
            "it, or rename the column to have a split drawn."
        )
    if "train" not in split:
        raise ValueError("The column split marks no row as train.")

    groups = np.arange(len(split)) if {"dev", "test"} <= {*split} else Repeats(documents).groups

    def draw(size: int) -> Array:
        rows = random.permutation(np.flatnonzero(split == "train"))
        return _hold_out_groups(rows, strata, groups, size, is_class=task != "regression")

    how = "as the file says"
    if "test" not in split:
        how = f"test set drawn with seed {seed}"
        split[draw(round(_TEST_SHARE * np.sum(split == "train")))] = "test"
        is_apart = {*groups[split == "test"]}.isdisjoint(groups[split == "train"])
        if is_apart and (n_repeats := len(groups) - len({*groups})):
            how += f", with {counted(n_repeats, 'repeated row')} on the side of their originals"
    size = min(int(_DEV_SHARE * np.sum(split == "train")), MAX_DEV)
    if "dev" not in split and size >= MIN_DEV:
        how += ", dev taken from train"
        split[draw(size)] = "dev"
    return split, how


def _hold_out_groups(
    rows: Array, strata: Array, groups: Array, size: int, *, is_class: bool
) -> Array:
    """Hold out about `size` of some shuffled rows, and keep each group of duplicates together."""
    _, firsts, counts = np.unique(groups[rows], return_index=True, return_counts=True)
    is_small = counts <= max(size // 2, 1)  # a larger group would make up most of the test set
    leaders = rows[np.sort(firsts[is_small])]
    n_groups = min(round(size * len(leaders) / max(counts[is_small].sum(), 1)), len(leaders) // 2)
    held = hold_out(leaders, strata, n_groups, is_class=is_class)[1]
    if len(held) < 2:  # too few different texts; the report then says that they were seen
        return hold_out(rows, strata, size, is_class=is_class)[1]
    return rows[np.isin(groups[rows], groups[held])]


def _describe_task(task: str, y: Array) -> str:
    if task == "multilabel":
        return f"{len(set(chain.from_iterable(y)))} labels, any number per document"
    return f"{len(set(y.tolist()))} classes" if task == "classification" else task


def _check_labels(y: Array, task: str) -> Array:
    """Check one label for each document, and return what a split is stratified by."""
    counts = Counter(y.tolist())
    if task == "regression" and y.dtype.kind not in "if":
        raise ValueError(f"Regression needs numbers, but the labels include {plain(y[0])!r}.")
    if task == "classification" and y.dtype.kind == "f":
        raise ValueError(
            "The labels have decimals, so they are not classes. Use --task regression."
        )
    if len(counts) < 2:
        raise ValueError(
            f"Every label is {plain(y[0])!r}. There must be at least two different ones."
        )
    rare = [label for label, count in counts.items() if count < _MIN_CLASS]
    if task == "classification" and rare:
        more = f", like {len(rare) - 1:,} more of the classes" if len(rare) > 1 else ""
        examples = counted(counts[rare[0]], "example")
        raise ValueError(
            f"The class {rare[0]!r:.60} has only {examples}{more}. Each needs "
            f"at least {_MIN_CLASS}: add some, remove the class, or check --label."
        )
    return y


def _check_label_sets(y: Array) -> Array:
    """Check several labels per document, and return what a split is stratified by."""
    matrix, labels = indicator_matrix(y)
    if len(labels) < 2:
        raise ValueError(f"The only labels are {labels.tolist()}. There must be at least two.")
    return rarest_labels(matrix)


def _without_untrained_labels(y: Array, is_training: Array) -> Array:
    """Drop the labels that no model could learn. Tags have a long tail, so that is not an error."""
    trained = set(chain.from_iterable(y[is_training]))
    unseen = set(chain.from_iterable(y)) - trained
    if not unseen:
        return y
    count = counted(len(unseen), "label")
    say(f"Left out {count} that no training row has, such as {min(unseen)!r}.")
    return np.fromiter(([label for label in labels if label in trained] for labels in y), object)
