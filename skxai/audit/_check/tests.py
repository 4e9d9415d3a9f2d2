"""The tests of a check. Each is passed, failed or not tested, and says why."""

from typing import NamedTuple

import numpy as np

from skxai._adapters import Inputs
from skxai._utils import quote
from skxai.audit._edits import EditResult
from skxai.audit._probe import Probe
from skxai.audit._quality import Figure, Quality
from skxai.audit._seen import Seen
from skxai.audit._shortcuts import Audit
from skxai.audit._statistics import exceeds, mean_of, share_interval
from skxai.audit._thresholds import FEWEST_EDITS, FEWEST_TEXTS

PASSED, FAILED, NOT_TESTED = "passed", "failed", "not tested"
_N_NAMED = 3


class TestResult(NamedTuple):
    """One test's outcome. `figure` is what its limit applies to."""

    test: str
    status: str
    reason: str
    figure: float = np.nan


def judge_quality(audit: Audit, quality: Quality, limit: float | None) -> TestResult:
    """Test the accuracy or error, and the recall of each class."""
    if not len(quality.rows):
        return TestResult("quality", NOT_TESTED, "There are no true labels.")
    name, _, (values, *_) = quality.overall
    value, estimate = float(values.mean()), mean_of(values)
    low, high = max(estimate.low, 0), estimate.high
    if not quality.is_error:
        low, high = share_interval(int(values.sum()), len(values))
    sentences = [
        f"The {name} is {value:.3f} on {len(values):,} texts (95% interval: {low:.3f} to "
        f"{high:.3f})."
    ]
    if audit.is_comparison:
        status, comparison = _beside_baseline(audit, quality)
    else:
        status, comparison = _beside_guess(quality)
    if len(values) < FEWEST_TEXTS and status == PASSED:
        status, comparison = NOT_TESTED, f"It takes {FEWEST_TEXTS} labelled texts to judge that."
    sentences.append(comparison)
    if limit is not None:
        is_past = value > limit if quality.is_error else value < limit
        sentences.append(f"It is {'past' if is_past else 'within'} your limit of {limit:g}.")
        status = FAILED if is_past or status == FAILED else PASSED
    elif status == NOT_TESTED and not audit.is_comparison:
        sentences.append("Give a limit or a baseline to have it judged.")
    return TestResult("quality", status, " ".join([*sentences, audit.label_note]).strip(), value)


def _beside_baseline(audit: Audit, quality: Quality) -> tuple[str, str]:
    _, old = quality.overall.values
    declines = quality.declines()
    if not declines:
        classes = "" if quality.is_error else ", overall or for any class"
        return PASSED, f"The baseline has {old.mean():.3f}, and is not clearly better{classes}."
    worse = f"The model is clearly worse than the baseline: {_describe(declines)}."
    # Test texts that have the baseline's shortcut flatter it, so a repair would look like a loss.
    fair = Quality.without(audit, audit.removed) if audit.error is None else None
    if fair is None:
        return FAILED, worse
    without = (
        f"Without {audit.names(audit.removed)}, which only the baseline uses, the {fair.change}."
    )
    rebalanced = fair.with_baseline_rebalanced(audit.removed)
    corrected = "With the baseline's bias in those texts corrected"
    if still := rebalanced.declines():
        return (
            FAILED,
            f"{worse} {without} {corrected}, the model is still worse: {_describe(still)}.",
        )
    if len(fair.rows) < min(len(quality.rows), FEWEST_EDITS):
        return NOT_TESTED, f"{worse} {without} The budget allowed only {len(fair.rows):,} texts."
    return PASSED, (
        f"The baseline has {old.mean():.3f}, with a shortcut that the test texts have too. "
        f"{without} {corrected}, it has {rebalanced.overall.values[1].mean():.3f}, and is not "
        "clearly better."
    )


def _describe(figures: list[Figure]) -> str:
    named = []
    for name, label, (new, old) in figures[:_N_NAMED]:
        subject = name if label is None else f"{name} of {quote(str(label))}"
        named.append(f"the {subject} went from {old.mean():.3f} to {new.mean():.3f}")
    more = f", and {len(figures) - _N_NAMED} more classes" if figures[_N_NAMED:] else ""
    return ", ".join(named) + more


def _beside_guess(quality: Quality) -> tuple[str, str]:
    """Compare a model with the best constant answer."""
    probe, (_, _, (values,)) = quality.probes[0], quality.overall
    assert probe.truth is not None
    truth = probe.truth.decisions[quality.rows]
    guess = probe.task.merits_of_guess(truth)
    if quality.is_error:
        is_better, lowest = exceeds(guess, values, 1), ""
    else:
        is_better, lowest = exceeds(values, guess > 0, 1), _lowest_recall(quality)
    sentence = f"Always giving the best single answer has {guess.mean():.3f}"
    if is_better:
        return PASSED, f"{sentence}.{lowest}"
    return NOT_TESTED, f"{sentence}, and the model is not clearly better.{lowest}"


def _lowest_recall(quality: Quality) -> str:
    recalls = quality.figures[1:]
    if not recalls:
        return ""
    _, label, (values,) = min(recalls, key=lambda figure: figure.values[0].mean())
    return f" The lowest recall is {values.mean():.3f}, for {quote(str(label))}."


def judge_shortcuts(audit: Audit, limit: float | None) -> TestResult:
    """Test whether the model has more suspects than the limit, which is 0 by default."""
    n_suspects, reason = len(audit.suspects), f"{audit.outcome} {audit.scope}"
    if n_suspects > (limit or 0):
        return TestResult("shortcuts", FAILED, reason, n_suspects)
    if obstacle := audit.obstacle:
        return TestResult("shortcuts", NOT_TESTED, obstacle)
    allowed = f" Your limit allows {limit:g}." if n_suspects else ""
    return TestResult("shortcuts", PASSED, reason + allowed, n_suspects)


def judge_overlap(probe: Probe, training: Inputs | None, limit: float | None) -> TestResult:
    """Count the test texts that repeat a training text."""
    if training is None:
        return TestResult("overlap", NOT_TESTED, "The training texts were not given.")
    seen = Seen.of(probe.inputs, training)
    if not seen.share:
        return TestResult("overlap", PASSED, seen.sentence, 0.0)
    reason = seen.sentence
    if probe.truth is not None:
        rows, truth = probe.labelled, probe.truth.decisions
        reason += f" {seen.quality(probe.task, truth, probe.whole.decisions, rows)}"
    if limit is None:
        reason += " Give a limit to have that judged."
        return TestResult("overlap", NOT_TESTED, reason, seen.share)
    return _by_limit("overlap", reason, seen.share, limit)


def judge_edit(result: EditResult, limit: float | None) -> TestResult:
    """Fail an edit that does more than on the baseline, or more than the limit allows."""
    name, reason, share = result.name, result.reason, result.share
    if not len(result.rows):
        return TestResult(name, NOT_TESTED, reason)
    if result.has_baseline and result.is_suspect:
        return TestResult(name, FAILED, reason, share)
    if limit is not None:
        return _by_limit(name, reason, share, limit)
    if len(result.rows) < FEWEST_TEXTS:
        return TestResult(
            name, NOT_TESTED, f"{reason} It takes {FEWEST_TEXTS} texts to judge.", share
        )
    if result.is_suspect:
        advice = "That stands out, but only a limit or a baseline can say whether it is too much."
        return TestResult(name, NOT_TESTED, f"{reason} {advice}", share)
    return TestResult(name, PASSED, reason, share)


def _by_limit(test: str, reason: str, share: float, limit: float) -> TestResult:
    status, side = (FAILED, "past") if share > limit else (PASSED, "within")
    return TestResult(test, status, f"{reason} That is {side} your limit of {limit:.1%}.", share)
