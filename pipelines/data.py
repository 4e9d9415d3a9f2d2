"""The corpora as they can be downloaded, and generated stand-ins for the quick mode."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from nltk import Tree
from sklearn.datasets import fetch_20newsgroups

from skxai.datasets import make_reviews, read_corpus

# Words that say nothing about a film or about computers, and that any set of vectors has.
JUNK = """banana kettle ladder pebble carpet turnip saddle napkin bucket elbow lantern walnut
pillow shovel spoon gravel chimney cabbage drawer mitten""".split()


class Part(NamedTuple):
    """Texts with their labels."""

    X: list[str]
    y: np.ndarray

    def take(self, rows: Any) -> "Part":
        """Select documents by a mask, by indices or by a slice."""
        rows = np.arange(len(self.X))[rows]
        return Part([self.X[row] for row in rows], self.y[rows])

    def find(self, pattern: str) -> "Part":
        """Select the first document that matches a regular expression, if any does."""
        return self.take([row for row, text in enumerate(self.X) if re.search(pattern, text)][:1])


def newsgroups(path: Path | None) -> list[Part]:
    """Return the bodies of the training and the test posts of 20 Newsgroups, "bydate"."""
    if path is None:
        halves = (fetch_20newsgroups(subset=s, remove=("headers",)) for s in ("train", "test"))
        return [Part(half.data, np.array(half.target_names)[half.target]) for half in halves]
    corpus = read_corpus(path)
    return _divide(Part(corpus.data, corpus.target), corpus.split, ["train", "test"])


def treebank(folder: Path) -> list[list[Tree]]:
    """Return the training, development and test trees of the Stanford Sentiment Treebank."""
    files = (folder / f"{name}.txt" for name in ("train", "dev", "test"))
    lines = (file.read_text(encoding="utf-8-sig").split("\n") for file in files)
    return [[Tree.fromstring(line) for line in part if line.strip()] for part in lines]


def polar(trees: Iterable[Tree]) -> Part:
    """Return the text and the polarity of each tree that is not neutral."""
    kept = [tree for tree in trees if tree.label() != "2"]
    labels = ["positive" if int(tree.label()) > 2 else "negative" for tree in kept]
    return Part([" ".join(tree.leaves()) for tree in kept], np.array(labels))


def essays(path: Path) -> list[Part]:
    """Return the training, development and test essays of ASAP set 1.

    Kaggle's file has eight sets and no split, so one of 60, 20 and 20 percent is drawn for it.
    """
    corpus = read_corpus(path, text="essay", label="domain1_score")
    in_set = read_corpus(path, text="essay", label="essay_set").target == 1
    if corpus.split is None:
        cycle = np.resize(["train", "train", "train", "dev", "test"], in_set.sum())
        split = np.random.default_rng(0).permutation(cycle)
    else:
        split = corpus.split[in_set]
    return _divide(Part(corpus.data, corpus.target).take(in_set), split, ["train", "dev", "test"])


def _divide(whole: Part, split: np.ndarray | None, names: list[str]) -> list[Part]:
    if split is None or not set(names) <= set(split):
        raise ValueError(f"The file needs a column 'split' with the values {', '.join(names)}.")
    return [whole.take(split == name) for name in names]


def generated(*, ratings: bool = False) -> list[Part]:
    """Return generated training, development and test reviews."""
    reviews = make_reviews(280, random_state=0)
    whole = Part(reviews.data, reviews.rating.round().astype(int) if ratings else reviews.target)
    return [whole.take(rows) for rows in (slice(200), slice(200, 220), slice(220, None))]


def generated_trees() -> list[list[Tree]]:
    """Return the generated reviews as flat trees."""
    label = {"positive": "4", "negative": "0"}
    return [
        [Tree(label[y], re.findall(r"\w+|\S", text)) for text, y in zip(*part, strict=True)]
        for part in generated()
    ]


def generated_vectors() -> dict[str, np.ndarray]:
    """Return random vectors for the generated reviews and the junk words."""
    words = {word for part in generated() for word in re.findall(r"\w+", " ".join(part.X).lower())}
    random = np.random.default_rng(0)
    return {word: random.normal(size=24) for word in [*sorted(words), *JUNK]}
