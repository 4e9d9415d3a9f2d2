"""Explanations in words."""

from dataclasses import replace
from typing import Any

import numpy as np

from skxai._explanation import Explanation
from skxai._tasks import Scale, Span, describe_prediction, spans_in
from skxai._utils import quote

_N_LISTED = 5
_N_ENTITIES = 8
_LARGE_SHARE = 0.25
_IN_PERCENT = "% of the "
_SMALL_PROBABILITY = 0.1
_LRP = "layer-wise relevance propagation (LRP)"
_METHODS = {
    "EI": "Exclusion-Inclusion, which leaves out words",
    "EI of sentences": "Exclusion-Inclusion, which leaves out sentences",
    "LRP": _LRP,
    "LRP over masked copies": f"{_LRP}, averaged over partly hidden texts",
    "LRP with regression": f"{_LRP}, corrected by deleting and hiding words",
    "LRP with occlusion": f"{_LRP}, corrected by hiding single words",
    "LRP with occlusion and gradients": f"{_LRP} and integrated gradients",
    "Shapley values": "Shapley values, each word's mean effect among the others",
    "counterfactual": "a search for words whose removal changes the prediction",
    "sensitivity": "sensitivity (gradient saliency)",
}


def question(why: Explanation) -> str:
    """Return the question that an explanation answers."""
    if why._is_of_spans:
        return _question_about_span(why)
    if why.target is None:
        return f"Why {why.prediction:.4g}?"
    given = why.prediction if isinstance(why.prediction, tuple) else (why.prediction,)
    target = _label(why, why.target)
    if why.contrastive:
        other = "the rest" if why.against is None else why.against
        asked = f"Why {target} rather than {other}?"
    else:
        asked = f"Why {target}?" if why.target in given else f"Why not {target}?"
    if given == (why.target,):
        return asked
    return f"{asked} Predicted: {describe_prediction(why.prediction)}"


def _question_about_span(why: Explanation) -> str:
    span = why.target
    if span is None:
        return "Nothing to explain"
    if why.against is not None:
        return f"Why {span} rather than {why.against}?"
    if isinstance(why.prediction, str):
        return f"Why {span}?" if _is_own_answer(why) else f"What speaks for {span}?"
    return f"Why {span}?" if span in spans_in(why.prediction) else f"Why not {span}?"


def _is_own_answer(why: Explanation) -> bool:
    return why.prediction[why.target.start : why.target.stop] == why.target.text


def _found(prediction: Any) -> str:
    """Say what a model of spans predicts, as the end of a sentence about it."""
    if isinstance(prediction, str):
        return f"answers {quote(prediction)}"
    if isinstance(prediction, Span):
        return f"answers {prediction}"
    named = list(map(str, prediction[:_N_ENTITIES]))
    more = [f"{len(prediction) - _N_ENTITIES:,} more"] if len(prediction) > _N_ENTITIES else []
    return f"finds {listed(named + more) or 'no entity'}"


def _verdict_about_span(why: Explanation) -> str:
    if why.target is None:
        return ""
    found = _found(why.prediction)
    sentences = [f"The model {found}{'' if found.endswith(('.”', '!”', '?”')) else '.'}"]
    amounts = [f"{span} a probability of {_percentage(output)}" for span, output in why.likeliest]
    return " ".join([*sentences, f"It gives {listed(amounts)}."] if amounts else sentences)


def verdict(why: Explanation) -> str:
    """Say what the model predicts, how confidently, and which class comes next."""
    if why._is_of_spans:
        return _verdict_about_span(why)
    if not why.likeliest:
        return ""
    is_multilabel = isinstance(why.prediction, tuple)
    n_predicted = len(why.prediction) if is_multilabel else 1
    predicted, others = why.likeliest[:n_predicted], why.likeliest[n_predicted:]
    is_probability = why.likeliest_unit == Scale.PROBABILITY.value
    write = _percentage if is_probability else _signed
    labels = listed([_label(why, label) for label, _ in predicted]) or "no label"
    amounts = listed([write(output) for _, output in predicted])
    one, several = ("a probability", "probabilities") if is_probability else ("a score", "scores")
    if not (is_probability or is_multilabel) and others and predicted[0][1] > others[0][1]:
        one = "a top score"  # which may well be negative
    confidence = f", with {one if n_predicted == 1 else several} of {amounts}" if predicted else ""
    sentences = [f"The model predicts {labels}{confidence}."]
    for label, output in others[:1]:
        place = "runner-up" if predicted else "nearest"
        amount = write(output) if predicted else f"{one} of {write(output)}"
        sentences.append(f"The {place} is {_label(why, label)}, with {amount}.")
    sentences += [f"It gives {_label(why, label)} {write(output)}." for label, output in others[1:]]
    return " ".join(sentences)


def _label(why: Explanation, label: Any) -> str:
    # The labels of an indicator matrix are positions, which would read like a regressor's output.
    is_position = isinstance(why.prediction, tuple) and isinstance(label, int)
    return f"label {label}" if is_position else str(label)


def listed(items: list[str], conjunction: str = "and") -> str:
    """Join items as a sentence does."""
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _percentage(probability: float) -> str:
    """Write a probability so that it never rounds to certainty."""
    if 0 < probability < 0.001:
        return "under 0.1%"
    if probability > 0.999:
        return "over 99.9%"
    return f"{probability:.0%}" if 0.015 < probability < 0.985 else f"{probability:.1%}"


def _signed(score: float) -> str:
    return f"{score:+.3g}"


def method(why: Explanation) -> str:
    """Name the method, the unit of the scores, and the output that they refer to."""
    if not why.method:
        return ""
    unit = why.unit.replace("the lead in ", "the difference in ")
    return f"Unit: {unit}. Output: {why.value:.4g}. Method: {_METHODS.get(why.method, why.method)}."


def unexplained(why: Explanation) -> str:
    """Say how much of the output no word accounts for, if that is much."""
    residual, strongest_word = why.residual or 0, np.abs(why.scores).max(initial=0)
    is_large = abs(residual) > max(_LARGE_SHARE * abs(why.value), strongest_word / 2)
    if not (why.conserved and is_large and len(why.scores)):
        return ""
    return (
        f"The words add up to {why.value - residual:+.3g}. The other {residual:+.3g} of the output "
        "comes from no word: it is where the model starts from."
    )


def outcome(why: Explanation) -> str:
    """Say what came of a search for a counterfactual, if this is one."""
    if not why.is_counterfactual:
        return ""
    if why.counterfactual is None:
        return "No removal within the limit was found to change the prediction."
    removed = ", ".join(quote(phrase.text) for phrase in why.phrases)
    if why._is_of_spans:
        return f"Without {removed}, the model {_found(why.counterfactual)}."
    after = describe_prediction(why.counterfactual, is_number=why.target is None)
    return f"Without {removed}, the prediction is {after}."


def strongest(why: Explanation) -> list[tuple[str, float]]:
    """List the phrases, or else the words, by falling size of their scores."""
    parts = [(phrase.text, phrase.score) for phrase in why.phrases]
    parts = parts or list(zip(why.tokens, why.scores.tolist(), strict=True))
    return sorted(parts, key=lambda part: -abs(part[1]))


def summarise(why: Explanation) -> str:
    """Return the one line that stands for an explanation in a console."""
    parts, sign = strongest(readable(why)), "+" if why.signed else ""
    named = [f"{text!r} {score:{sign}.3g}" for text, score in parts[:_N_LISTED]]
    if len(parts) > _N_LISTED:
        named.append("...")
    if why._is_of_spans and why.target is None:
        return f"<Explanation: {why.note}>"
    write = str if why._is_of_spans else repr
    subject = f"{why.prediction:.4g}" if why.target is None else write(why.target)
    if why.contrastive:
        subject += f" against {'the rest' if why.against is None else write(why.against)}"
    listing = outcome(why) or ", ".join(named) or "no words"
    return f"<Explanation of {subject} by {why.method}: {listing}>"


def readable(why: Explanation) -> Explanation:
    """Show percentages as differences if they would mislead.

    That is so unless the output is a probability of at least 0.1, and no effect exceeds 100%.
    """
    if not why.unit.startswith(_IN_PERCENT):
        return why
    output_name = why.unit.removeprefix(_IN_PERCENT)
    largest = np.abs([0, *why.scores, *(phrase.score for phrase in why.phrases)]).max()
    if (
        output_name == Scale.PROBABILITY.value
        and why.value >= _SMALL_PROBABILITY
        and largest < 100.001
    ):
        return why
    return as_differences(why)


def as_differences(why: Explanation) -> Explanation:
    """Turn any percentages into differences of the output."""
    if not why.unit.startswith(_IN_PERCENT):
        return why
    factor = max(abs(why.value), 1e-12) / 100
    return replace(
        why,
        scores=why.scores * factor,
        phrases=tuple(phrase._replace(score=phrase.score * factor) for phrase in why.phrases),
        span_scores=None if why.span_scores is None else why.span_scores * factor,
        unit=f"effect on the {why.unit.removeprefix(_IN_PERCENT)}",
    )
