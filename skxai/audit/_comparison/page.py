"""The page of a comparison: the terms that changed, and both heatmaps of changed documents."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any

import numpy as np

from skxai._adapters import Linear, step_names
from skxai._explainers import AutoExplainer, contrast_only_doubles, protocol
from skxai._explanation import Explanation
from skxai._utils import shorten
from skxai.audit._comparison.changes import ChangedPredictions
from skxai.audit._pages import MOST_LISTED, listed_text, render_with_list
from skxai.audit._probe import Probe
from skxai.display._internal import heatmap_view, list_entry, word_layout

if TYPE_CHECKING:
    import pandas as pd

_N_LINEAR_PAIRS, _N_PAIRS, _N_TRANSFORMER_PAIRS = 200, 20, 6  # of heatmaps
_N_TERMS, _N_MOVED = 15, 3
_MOST_CHARACTERS = 20_000  # of a document that gets heatmaps


def render_comparison(
    changes: ChangedPredictions,
    terms: "pd.DataFrame",
    sources: Sequence[str] | None,
    names: Sequence[str],
) -> str:
    """Return the page."""
    has_grown = (terms.index < _N_TERMS) & ~(terms["growth_low"] <= 0)
    gained = terms[terms["suspect"] | has_grown]
    has_fallen = (terms.index >= len(terms) - _N_TERMS) & (terms["growth_high"] < 0)
    lost = terms[(terms["removed"] | has_fallen) & ~terms["suspect"]].iloc[::-1]
    steps = [
        " followed by ".join(step_names(probe.adapter.model))
        for probe in (changes.old, changes.new)
    ]
    return render_with_list(
        "comparison",
        _documents(changes, sources),
        changes=changes,
        models=[f"{name} ({one})" for name, one in zip(names, steps, strict=False)] or steps,
        gained=list(gained.itertuples()),
        lost=list(lost.itertuples()),
    )


def _documents(changes: ChangedPredictions, sources: Sequence[str] | None) -> list[dict[str, Any]]:
    """List the changed documents, and then the others as far as there is room."""
    changed, parts = _mixed_rows(changes), changes.new.inputs.parts
    rows = list(dict.fromkeys([*changed, *range(len(parts))]))[:MOST_LISTED]
    outcomes = dict(zip(changes.rows.tolist(), changes.outcomes, strict=True))
    heatmaps, by_intercept = _heatmaps(changes, changed), set(changes.intercept_rows.tolist())

    def describe(prediction: Any) -> str:
        return "" if prediction is None else shorten(changes.new.task.describe(prediction))

    def document(row: int) -> dict[str, Any]:
        name, (old, new) = f"X[{row}]" if sources is None else sources[row], changes.predictions
        return {
            "row": row,
            **listed_text(name, parts[row], len(rows)),
            "labels": list(map(describe, (old[row], new[row], changes.label_of(row)))),
            "outcome": outcomes.get(row, "same"),
            "byIntercept": row in by_intercept,
            **(list_entry(name, parts[row]) | heatmaps[row] if row in heatmaps else {}),
        }

    return list(map(document, rows))


def _mixed_rows(changes: ChangedPredictions) -> list[int]:
    """Take the changes for the worse, for the better and the others in turn, in a random order."""
    order = changes.audit.runner.order
    rows, outcomes = changes.rows, np.array(changes.outcomes, object)
    by_outcome = [
        order[np.isin(order, rows[outcomes == outcome])].tolist()
        for outcome in ("worse", "better", "changed")
    ]
    return [row for row in chain.from_iterable(zip_longest(*by_outcome)) if row is not None]


def _heatmaps(changes: ChangedPredictions, changed: list[int]) -> dict[int, dict[str, Any]]:
    """Return both heatmaps of the first documents, and the words whose scores moved most."""
    probes, sizes = (changes.old, changes.new), changes.new.inputs.sizes
    limit = _N_LINEAR_PAIRS if all(isinstance(one.adapter, Linear) for one in probes) else _N_PAIRS
    if any(probe.adapter.is_transformer for probe in probes):
        limit = _N_TRANSFORMER_PAIRS
    rows = [row for row in changed if sizes[row] <= _MOST_CHARACTERS][:limit]
    questions = {row: _question(changes, row) for row in rows}
    old, new = (_explain(probe, questions) for probe in probes)
    return {
        row: {
            "sides": [
                {"text": why.text, **word_layout(why), "view": heatmap_view(why)}
                for why in (old[row], new[row])
            ],
            "moved": _moved_words(changes, row, old[row], new[row]),
        }
        for row in rows
    }


def _question(changes: ChangedPredictions, row: int) -> dict[str, Any]:
    """Choose one question for both models, so that a colour means the same on both sides."""
    old, new = (predictions[row] for predictions in changes.predictions)
    shared = [label for label in changes.new.task.labels if label in changes.old.task.labels]
    if isinstance(new, tuple):
        flipped = [label for label in shared if (label in old) != (label in new)]
        return {"target": flipped[0]} if flipped else {}
    return {"target": new, "against": old} if old in shared and new in shared else {}


def _explain(probe: Probe, questions: dict[int, dict[str, Any]]) -> dict[int, Explanation]:
    if not questions:
        return {}
    explainer = AutoExplainer(probe.adapter.model).fit(probe.inputs[list(questions)].as_X())
    if contrast_only_doubles(probe.adapter):
        questions = {row: _without_against(question) for row, question in questions.items()}

    def explain(rows: list[int], **arguments: Any) -> Sequence[Explanation]:
        return explainer.explain(probe.inputs[rows].as_X(), **arguments)

    explanations = protocol.explain_questions(explain, list(questions.items()))
    return dict(zip(questions, explanations, strict=True))


def _without_against(question: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in question.items() if name != "against"}


def _moved_words(
    changes: ChangedPredictions, row: int, old: Explanation, new: Explanation
) -> list[tuple[str, float, float]] | None:
    """List the words that gained most toward the new prediction, with their old and new sums."""
    if (old.unit, old.target) != (new.unit, new.target):
        return None
    before, after = (predictions[row] for predictions in changes.predictions)
    is_fall = (
        new.target not in after
        if isinstance(after, tuple)
        else new.target is None and after < before
    )
    sums: dict[str, list[float]] = defaultdict(lambda: [0.0, 0.0])
    for side, why in enumerate((old, new)):
        for token, score in zip(why.tokens, why.scores.tolist(), strict=True):
            sums[token.lower()][side] += score
    gains = {word: (-1 if is_fall else 1) * (two - one) for word, (one, two) in sums.items()}
    words = sorted((word for word in gains if gains[word] > 0), key=gains.__getitem__, reverse=True)
    return [(shorten(word, 30), *sums[word]) for word in words[:_N_MOVED]]  # type: ignore[misc]
