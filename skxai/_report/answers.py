"""The sentences with which a report opens."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skxai._report.figures import best_trials, number
from skxai._report.findings import Findings
from skxai._utils import quote, shorten
from skxai.display._internal import listed
from skxai.metrics._internal import Trial

_N_NAMED = 3


class Headline(NamedTuple):
    """One thing that the reader must know, and the section that has more on it."""

    topic: str
    finding: str
    section: str
    advice: str = ""  # what to do next, if the finding is a problem

    def __str__(self) -> str:
        return f"{self.finding} {self.advice}".rstrip()


def subject(findings: Findings) -> str:
    """Say which model is judged, and on what."""
    context, task = findings.context, findings.evaluation.task
    steps = " followed by ".join(findings.steps)
    model = f"{context.model_name} ({steps})" if context.model_name else f"The model is {steps}. It"
    origin = context.origin or "those given as X"
    n_documents = len(findings.evaluation)
    judged = f"It is judged on {n_documents:,} documents: {origin}."
    return f"{model} {task.description}. {judged} {context.note}".rstrip()


def answers(findings: Findings) -> list[Headline]:
    """List the problems, the gravest first, and then the other answers."""
    found = [
        _quality(findings),
        _reliance(findings),
        *_other_problems(findings),
        Headline("Which explanation to trust", _trust(findings), "explainers"),
    ]
    return sorted(found, key=lambda answer: not answer.advice)


def _quality(findings: Findings) -> Headline:
    evaluation, task = findings.evaluation, findings.evaluation.task
    figures, guess = evaluation.model_figures, task.merits_of_guess(evaluation.truth).mean()
    if task.has_classes:
        finding, is_better = _accuracy(findings, guess), figures["accuracy_low"] > guess
    else:
        finding, is_better = _error(findings, guess), figures["mae_high"] < guess
    advice = "That is not clearly better, so mend the model or test on more texts before you go on."
    return Headline("How good it is", finding, "mistakes", "" if is_better else advice)


def _error(findings: Findings, guess: float) -> str:
    figures, decisions = findings.evaluation.model_figures, findings.decisions
    share_right = 1 - len(decisions.wrong_rows) / len(findings.evaluation)
    return (
        f"It explains {figures['r2']:z.0%} of the variance (R²). This page calls a prediction "
        f"right if it is within {decisions.tolerance:g} of the true value, which is half the "
        f"true values' standard deviation; {share_right:.0%} are. It is off by "
        f"{figures['mae']:.3g} on average, in the labels' unit (95% interval: "
        f"{figures['mae_low']:.3g} to {figures['mae_high']:.3g}), where one constant guess would "
        f"be off by {guess:.3g}."
    )


def _accuracy(findings: Findings, guess: float) -> str:
    figures, decisions = findings.evaluation.model_figures, findings.decisions
    accuracy = (
        f"{figures['accuracy']:.1%} of the documents (95% interval: {figures['accuracy_low']:.1%} "
        f"to {figures['accuracy_high']:.1%})"
    )
    if "f1_micro" not in figures:
        return (
            f"It is right on {accuracy}. Always giving the commonest class would be right on "
            f"{guess:.1%}."
        )
    counts = [(group.n_true, group.n_predicted, group.n_right) for group in decisions.figures]
    n_true, n_predicted, n_right = np.sum(counts, axis=0)
    unlabelled = ""
    if n_unlabelled := decisions.n_given_no_label:
        n_wrong = len(decisions.wrong_rows)
        unlabelled = f" In {n_unlabelled:,} of its {n_wrong:,} mistakes, it gives no label at all."
    return (
        f"It finds {n_right / max(n_true, 1):.0%} of the true labels, and "
        f"{n_right / max(n_predicted, 1):.0%} of those that it gives are right. F1, which "
        f"balances the two and is 1 at best, is {figures['f1_micro']:.3f} over all labels and "
        f"{figures['f1_macro']:.3f} for the average label.{unlabelled} All labels are right in "
        f"{accuracy}, where one constant answer would be right in {guess:.1%}."
    )


def _reliance(findings: Findings) -> Headline:
    audit = findings.audit
    if audit.suspects:
        advice = "If that is an accident of the data, cut it out with TermRemover and train again."
        return Headline(
            "Suspected shortcuts", f"{audit.outcome} {_stakes(findings)}", "reliance", advice
        )
    strong = [found.experiment for found in audit.findings if found.experiment.reliance().low > 0]
    names = [quote(shorten(experiment.trait.text, 50)) for experiment in strong[:_N_NAMED]]
    finding = f"It relies most on {listed(names)}. {audit.outcome}" if names else audit.outcome
    return Headline("What it relies on", finding, "reliance")


def _stakes(findings: Findings) -> str:
    """Say what happens without the suspect that most predictions need."""
    audit = findings.audit
    found = max(audit.suspects, key=lambda found: len(found.experiment.changed_rows()))
    n_changed, n_tested = len(found.experiment.changed_rows()), found.experiment.n_tested
    texts = "training texts" if found.is_training else "texts"
    change = "changes"
    if not audit.probe.task.has_classes:
        change = f"crosses the median prediction, {audit.probe.groups.median:.4g},"
    sentence = (
        f"Without {audit.names([found])}, the prediction {change} in {n_changed:,} of the "
        f"{n_tested:,} {texts} that it was taken out of."
    )
    if (share := found.experiment.overruled()) > 0:
        sentence += f" Put into other texts, it pulls {share:.0%} of them over to its side."
    return sentence


def _other_problems(findings: Findings) -> Iterator[Headline]:
    if findings.seen_note:
        advice = "Leave those out of the test set."
        yield Headline("Test texts seen in training", findings.seen_note, "mistakes", advice)
    edits = findings.edits[findings.edits["suspect"]]
    if len(edits):
        reasons = (f"{edit.edit.capitalize()}: {edit.reason}" for edit in edits.itertuples())
        advice = "Read the examples, and train on such variants if they matter."
        yield Headline("Small edits change answers", " ".join(reasons), "edits", advice)
    if len(findings.slices):
        advice = "Read those texts, and add training examples like them."
        yield Headline("Where it is weak", findings.slices.attrs["summary"], "slices", advice)


def _trust(findings: Findings) -> str:
    """Name the explainers with the largest deletion area, and say whether they beat chance."""
    # A method that searches for a large area cannot be ranked by it against one that does not.
    fair = [trial for trial in findings.trials if not trial.figures["optimises_deletion"]]
    verdict = _verdict(findings, fair or findings.trials)
    searching = [trial for trial in findings.trials if trial.figures["optimises_deletion"]]
    if not searching:
        return verdict
    best = best_trials(searching, "deletion_area")[0]
    area = f" has {number(best.figures['deletion_area'])}, but" if fair else ""
    edge = "searches for what this figure measures, which gives it an edge"
    return f"{verdict} {best.name}{area} {edge}."


def _verdict(findings: Findings, trials: list[Trial]) -> str:
    best = best_trials(trials, "deletion_area")
    top, names = best[0].figures, [str(trial.name) for trial in best]
    chance, evaluation = findings.baselines[-1].figures, findings.evaluation
    unit = evaluation.adapter.scale(evaluation.adapter.responses[0]).value
    figures = (
        f"a deletion area of {number(top['deletion_area'])} in the {unit}, where a random order of "
        f"the words has {number(chance['deletion_area'])}"
    )
    if top["deletion_area_low"] <= chance["deletion_area_high"]:
        if len(trials) < len(findings.trials):
            return f"{names[0]} is not clearly better than chance here. It has {figures}."
        return f"No explanation is clearly better than chance here. The best has {figures}."
    meaning = "Deleting the words that it ranks first moves the model"
    if len(trials) == 1:
        return f"You can rely on {names[0]}. {meaning} more than chance does: it has {figures}."
    if len(best) == 1:
        return f"Trust {names[0]}. {meaning} most: it has {figures}."
    return (
        f"{listed(names)} tie within their intervals, so any of them will do. Deleting the words "
        f"that they rank first moves the model most: {names[0]} has {figures}."
    )
