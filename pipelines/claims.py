"""Measuring what Maji et al. claim for Exclusion-Inclusion, but do not test."""

import re
import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from pipelines.data import JUNK, Part
from skxai import EIExplainer, Phrase

# The paper lets any span be a phrase, and grows it from left to right.
PAPER_RULES: dict[str, Any] = {"word_scores": "left_to_right", "boundaries": None}

_WORDS_FOR_EACH_JUNK = 20


def compare_searches(
    model: Pipeline, texts: Sequence[str], max_phrase_length: int | None
) -> list[dict[str, Any]]:
    """Say how much of what exhaustive search finds each search finds, and at what cost."""
    rows, wanted = [], None
    for search in ("exhaustive", "early_stopping"):
        explainer = EIExplainer(
            model, max_phrase_length=max_phrase_length, search=search, **PAPER_RULES
        )
        explainer.fit(texts)
        began = time.perf_counter()
        found = explainer.explain(texts)
        seconds = time.perf_counter() - began
        wanted = wanted or found
        rows.append(
            {
                "search": search,
                "documents": len(texts),
                **agreement([why.phrases for why in wanted], [why.phrases for why in found]),
                "copies": np.mean([len(why.span_scores) for why in found]),  # type: ignore[arg-type]
                "seconds": seconds / len(texts),
            }
        )
    return rows


def agreement(
    wanted: Sequence[Sequence[Phrase]], found: Sequence[Sequence[Phrase]]
) -> dict[str, float]:
    """Return the shares found of all wanted phrases, and of each document's strongest."""
    hits: dict[str, list[bool]] = defaultdict(list)
    for its_wanted, its_found in zip(wanted, found, strict=True):
        spans = {(phrase.start, phrase.stop) for phrase in its_found}
        hits["all phrases"] += [(phrase.start, phrase.stop) in spans for phrase in its_wanted]
        if its_wanted:
            best = max(its_wanted, key=lambda phrase: abs(phrase.score))
            alike = [phrase for phrase in its_found if phrase.score * best.score > 0]
            hits["strongest"].append((best.start, best.stop) in spans)
            hits["strongest, in part"].append(
                any(phrase.start < best.stop and best.start < phrase.stop for phrase in alike)
            )
    return {name: float(np.mean(values)) for name, values in hits.items()}


def phrase_lengths(model: Pipeline, texts: Sequence[str], n_words: int) -> list[dict[str, Any]]:
    """Say how long early stopping lets phrases grow, in a text that is joined from `texts`."""
    text = " ".join(" ".join(texts).split()[:n_words])
    explainer = EIExplainer(
        model, max_phrase_length=None, search="early_stopping", **PAPER_RULES
    ).fit([text])
    [why] = explainer.explain([text])
    assert why.spans is not None
    lengths = np.array([phrase.stop - phrase.start for phrase in why.phrases])
    return [
        {
            "words": len(why.scores),
            "phrases": len(lengths),
            "mean length": lengths.mean(),
            "longest": lengths.max(),
            "share up to 10 words": np.mean(lengths <= 10),
            "copies": len(why.spans),
        }
    ]


def insert_junk(
    text: str, words: Sequence[str], random: np.random.Generator
) -> tuple[str, set[int]]:
    """Put a junk word before one word in twenty. Return the text and where the junk starts."""
    chunks = re.findall(r"\S+\s*", text)
    size = max(len(chunks) // _WORDS_FOR_EACH_JUNK, 1)
    places = set(random.choice(len(chunks), size, replace=False).tolist())
    result, starts = "", set()
    for index, chunk in enumerate(chunks):
        if index in places:
            starts.add(len(result))
            result += f"{random.choice(words)} "
        result += chunk
    return result, starts


def junk_effects(model: Pipeline, part: Part, seed: int) -> pd.DataFrame:
    """Say whether inserted words come out neutral, beside the documents' own words.

    A word counts as slight if leaving it out has less than a tenth of the effect of its document's
    strongest. For a regressor, the paper's neutral words are those that the importance step masks.
    """
    explainer = EIExplainer(model, max_phrase_length=1, response="score", scale="difference")
    explainer.fit(part.X)
    tables = []
    for kind, words in [("known junk", JUNK), ("unknown junk", ["qzxvjk"])]:
        random = np.random.default_rng(seed)
        texts, starts = zip(*(insert_junk(text, words, random) for text in part.X), strict=True)
        explanations = explainer.explain(texts)
        table = explanations.to_frame().assign(effect=lambda table: table["score"].abs())
        table["slight"] = (
            table["effect"] < table.groupby("document")["effect"].transform("max") / 10
        )
        if explanations[0].target is None:
            important = explainer.explain(texts, y_true=part.y)
            table["masked"] = np.concatenate([why.masked for why in important])
        is_junk = np.array([at in starts[row] for row, at in table[["document", "start"]].values])
        table["words"] = np.where(is_junk, kind, "own, known")
        keep = is_junk if kind == "unknown junk" else ~table["unknown"]
        tables.append(table[keep])
    groups = pd.concat(tables).groupby("words")
    measures = [name for name in ("effect", "slight", "masked") if name in table]
    return groups[measures].mean().assign(count=groups.size()).reset_index()
