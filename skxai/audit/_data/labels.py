"""Ranking rows by how little the evidence supports their labels (Northcutt et al., 2021)."""

import warnings
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy import stats

from skxai._tasks import Task
from skxai._utils import Array, brief_list
from skxai.audit import _thresholds as at
from skxai.audit._data.arguments import Labels
from skxai.audit._data.evidence import N_FOLDS, Evidence
from skxai.audit._statistics import exceeds

if TYPE_CHECKING:
    import pandas as pd

_N_WORDS, _N_NEAREST, _N_SHOWN = 5, 10, 3
_N_WITH_NEIGHBOURS = 2000  # finding them for every row would take quadratic time


class Doubts(NamedTuple):
    """What speaks against each label. Each array has an entry for each row."""

    scores: Array
    suggested: Array  # as decisions
    is_suspect: Array
    toward: Array  # the output that is higher than the label says, or -1
    away: Array  # the output that is lower, or -1


def judge_labels(
    labels: Labels,
    texts: list[str],
    groups: Array,
    vectors: Any,
    given: Array | None,
    seed: int,
    n_jobs: int | None,
) -> tuple["pd.DataFrame", str]:
    """Return every row with the likeliest mistake first, and the result in words."""
    import pandas as pd

    (task, rows, truth), groups = labels, groups[labels.rows]
    # The rows of a group are one observation.
    firsts = np.unique(groups, return_index=True)[1]
    if len(firsts) < N_FOLDS or len(np.unique(truth, axis=0)) < 2:
        reason = f"that takes {N_FOLDS} different texts, and two different labels"
        return label_table(labels, texts, pd.DataFrame()), f"The labels were not tested: {reason}."
    evidence = Evidence(task, truth, [texts[row] for row in rows], groups, vectors, seed, n_jobs)
    estimates = evidence.estimates if given is None else given
    doubts = _doubts(task, truth, estimates)
    rare = _rare_classes(task, truth[firsts]) if given is None else []
    is_testable = ~evidence.targets[:, rare].any(axis=1)
    is_learned = given is not None or _beats_the_mean(estimates[firsts], evidence.targets[firsts])
    is_suspect = doubts.is_suspect & is_testable & is_learned
    order = np.argsort(-doubts.scores.round(6), kind="stable")
    found = {
        "suggested": pd.Series(list(map(task.prediction, doubts.suggested)), dtype=object),
        "score": doubts.scores.round(6),
        "suspect": is_suspect,
        "words": evidence.words(doubts.toward, doubts.away, _N_WORDS),
        "neighbours": _dissenters(evidence, doubts, order[:_N_WITH_NEIGHBOURS], rows),
    }
    table = label_table(labels, texts, pd.DataFrame(found).set_axis(rows).iloc[order])

    sentences = [_count(int(is_suspect.sum()), len(rows), is_learned)]
    sentences.append(_quality(task, truth, estimates, is_own=given is None))
    if given is not None and _looks_in_sample(task, truth, given, evidence.estimates):
        sentences.append(
            "The probabilities fit the labels far better than models that did not see each row. If "
            "their model was trained on these rows, wrong labels stay hidden. cross_val_predict "
            "does not retrain skxai's wrappers or a FrozenEstimator."
        )
        warnings.warn(sentences[-1], stacklevel=3)
    if rare:
        names = brief_list([task.labels[column] for column in rare], 5)
        sentences.append(f"Too few texts have {names} to judge their rows; check the spelling.")
    return table, " ".join(sentences)


def label_table(labels: Labels | None, texts: list[str], ranked: "pd.DataFrame") -> "pd.DataFrame":
    """Add the rows that were not judged, with each row's label and text. Without labels, none."""
    import pandas as pd

    given = labels.of_all_rows(len(texts)) if labels else []
    rows = [
        *ranked.index,
        *np.setdiff1d(np.arange(len(given)), ranked.index.to_numpy(int)).tolist(),
    ]
    n_others = len(rows) - len(ranked)

    def column(name: str, other: Any, dtype: Any = object) -> "pd.Series":
        return pd.Series([*ranked.get(name, ()), *[other] * n_others], dtype=dtype)

    return pd.DataFrame(
        {
            "row": np.array(rows, np.int64),
            "label": pd.Series([given[row] for row in rows], dtype=object),
            "suggested": column("suggested", None),
            "score": column("score", np.nan, float),
            "suspect": column("suspect", False, bool),
            "words": column("words", ()).map(list),
            "neighbours": column("neighbours", ()).map(list),
            "text": pd.Series([texts[row] for row in rows], dtype=object),
        }
    )


def _doubts(task: Task, truth: Array, estimates: Array) -> Doubts:
    if task.classes_compete:
        return _doubts_of_classes(truth, estimates)
    if task.has_classes:
        return _doubts_of_label_sets(truth, estimates)
    return _doubts_of_numbers(truth, estimates[:, 0])


def _doubts_of_classes(truth: Array, probabilities: Array) -> Doubts:
    """Score a row by the probability that its class is another."""
    own, best = probabilities[np.arange(len(truth)), truth], probabilities.max(axis=1)
    suggested = np.where(best > own, probabilities.argmax(axis=1), truth)
    is_suspect = (best > 0.5) & (best >= at.TIMES_THE_LABEL * own)
    return Doubts(1 - own, suggested, is_suspect, suggested, np.where(best > own, truth, -1))


def _doubts_of_label_sets(truth: Array, probabilities: Array) -> Doubts:
    """Score a row by the surprise of all its labels, whether they are given or left out."""
    # A rare label is improbable even where it is right, so it is set beside its other rows.
    usual = np.sum(probabilities * truth, axis=0) / np.maximum(truth.sum(axis=0), 1)
    support = np.where(truth, probabilities / usual.clip(1e-12), 1 - probabilities).clip(1e-12)
    # Where the evidence seldom finds a label at all, its silence says nothing.
    is_wrong = (support <= at.LEAST_SUPPORT) & (~truth | (usual >= at.FOUND_LABEL))
    is_suspect = is_wrong.any(axis=1)
    worst = np.where(is_wrong | ~is_suspect[:, None], support, np.inf).argmin(axis=1)
    is_given = truth[np.arange(len(truth)), worst]
    toward, away = np.where(is_given, -1, worst), np.where(is_given, worst, -1)
    is_added = is_suspect[:, None] & (probabilities > 0.5)
    suggested = np.where(truth, ~is_wrong, is_added)
    return Doubts(-np.log(support).sum(axis=1), suggested, is_suspect, toward, away)


def _doubts_of_numbers(truth: Array, estimates: Array) -> Doubts:
    """Score a row by its distance from the estimate, in robust standard deviations."""
    errors = estimates - truth
    spread = stats.median_abs_deviation(errors, scale="normal")
    # Where most estimates are exact, that spread vanishes.
    scores = np.abs(errors) / max(spread, errors.std() / 2, 1e-12)
    toward, away = np.where(errors > 0, 0, -1), np.where(errors > 0, -1, 0)
    return Doubts(scores, estimates, scores > at.OUTLIER, toward, away)


def _rare_classes(task: Task, truth: Array) -> list[int]:
    if not task.has_classes:
        return []
    return np.flatnonzero(task.indicator(truth).sum(axis=0) < at.FEWEST_HOLDERS).tolist()


def _beats_the_mean(estimates: Array, targets: Array) -> bool:
    """Compare the squared errors with those of always guessing the mean."""
    errors = [np.sum((guess - targets) ** 2, axis=1) for guess in (targets.mean(axis=0), estimates)]
    return exceeds(errors[0], errors[1], 1)


def _looks_in_sample(task: Task, truth: Array, given: Array, own: Array) -> bool:
    errors = [task.errors(truth, task.decide(one, "probability")) for one in (given, own)]
    is_telling = np.count_nonzero(errors[1]) >= at.FEWEST_TEXTS
    return bool(is_telling and errors[0].sum() < at.IN_SAMPLE * errors[1].sum())


def _dissenters(evidence: Evidence, doubts: Doubts, some: Array, rows: Array) -> list[list[int]]:
    """List the nearest rows whose labels are on the side of the suggestion, as positions in X."""
    targets, found = evidence.targets, [list[int]() for _ in rows]
    for row, nearest, cosines in zip(some, *evidence.nearest(some, _N_NEAREST), strict=True):
        toward, away = doubts.toward[row], doubts.away[row]
        sign, column = (1, toward) if toward >= 0 else (-1, away)
        disagrees = sign * (targets[nearest, column] - targets[row, column]) > 0
        found[row] = rows[nearest[disagrees & (cosines > 0)][:_N_SHOWN]].tolist()
    return found


def _count(n_suspects: int, n_labelled: int, is_learned: bool) -> str:
    if not is_learned:
        return (
            "The labels could not be judged, since the texts predict them no better than a "
            "constant guess. They may be too few or random, or it may take an encoder."
        )
    verb = "is a suspect" if n_suspects == 1 else "are suspects"
    count = f"{n_suspects:,} of {n_labelled:,} labels ({n_suspects / n_labelled:.1%}) {verb}."
    return count + " A hard text with a right label can be one too." * bool(n_suspects)


def _quality(task: Task, truth: Array, estimates: Array, *, is_own: bool) -> str:
    merit = task.merits(truth, task.decide(estimates, "probability")).mean()
    source = "Models that did not see a row or its duplicates" if is_own else "Your estimates"
    article = "an" if task.has_classes else "a"
    return (
        f"{source} have {article} {task.merit_name} of {merit:.3f}, where always giving the best "
        f"single answer has {task.merits_of_guess(truth).mean():.3f}."
    )
