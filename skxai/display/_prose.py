"""Explanations in words."""

from typing import Any

from skxai._explanation import Explanation
from skxai._utils import quote

_N_LISTED = 5


def describe_prediction(prediction: Any, *, is_number: bool = False) -> str:
    """Write a label, a set of labels or a regressor's output."""
    if isinstance(prediction, tuple):
        return ", ".join(map(str, prediction)) or "no label"
    return f"{prediction:.4g}" if is_number else str(prediction)


def question(why: Explanation) -> str:
    """Return the question that an explanation answers."""
    if why.target is None:
        return f"Why {why.prediction:.4g}?"
    is_multilabel = isinstance(why.prediction, tuple)
    given = why.prediction if is_multilabel else (why.prediction,)
    # The labels of an indicator matrix are positions, which would read like a regressor's output.
    target = f"label {why.target}" if is_multilabel and isinstance(why.target, int) else why.target
    if why.contrastive:
        other = "the rest" if why.against is None else why.against
        asked = f"Why {target} rather than {other}?"
    else:
        asked = f"Why {target}?" if why.target in given else f"Why not {target}?"
    if given == (why.target,):
        return asked
    return f"{asked} Predicted: {describe_prediction(why.prediction)}"


def outcome(why: Explanation) -> str:
    """Say what came of a search for a counterfactual, if this is one."""
    if not why.is_counterfactual:
        return ""
    if why.counterfactual is None:
        return "No removal within the limit was found to change the prediction."
    removed = ", ".join(quote(phrase.text) for phrase in why.phrases)
    after = describe_prediction(why.counterfactual, is_number=why.target is None)
    return f"Without {removed}, the prediction is {after}."


def strongest(why: Explanation) -> list[tuple[str, float]]:
    """List the phrases, or else the words, by falling size of their scores."""
    parts = [(phrase.text, phrase.score) for phrase in why.phrases]
    parts = parts or list(zip(why.tokens, why.scores.tolist(), strict=True))
    return sorted(parts, key=lambda part: -abs(part[1]))


def summarise(why: Explanation) -> str:
    """Return the one line that stands for an explanation in a console."""
    parts, sign = strongest(why), "+" if why.signed else ""
    listed = [f"{text!r} {score:{sign}.3g}" for text, score in parts[:_N_LISTED]]
    if len(parts) > _N_LISTED:
        listed.append("...")
    subject = f"{why.prediction:.4g}" if why.target is None else repr(why.target)
    if why.contrastive:
        subject += f" against {'the rest' if why.against is None else repr(why.against)}"
    listing = outcome(why) or ", ".join(listed) or "no words"
    return f"<Explanation of {subject} by {why.method}: {listing}>"
