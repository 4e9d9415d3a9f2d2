"""A cited answer in words, for the page and for a terminal."""

from collections.abc import Hashable
from itertools import groupby
from typing import NamedTuple

from rich.text import Text

from skxai._citations.results import Citation, CitedAnswer, Claim
from skxai.display._internal import printable

MEANING = "A citation says what the model used. It does not say that the claim is true."


class Provenance(NamedTuple):
    """One thing that is known of where a claim came from."""

    heading: str
    evidence: str  # the measurement behind it
    citations: list[Citation]


def source_name(name: Hashable) -> str:
    """Write a source's name, or its position."""
    return f"source {name}" if isinstance(name, int) else str(name)


def findings(claim: Claim) -> list[Provenance]:
    """Describe each group of a claim's citations, or say why it has none."""
    if claim.citations:
        return [_of_group(list(group)) for _, group in groupby(claim.citations, lambda c: c.group)]
    evidence = f"Without any source, {_change(claim.effect)}."
    if claim.from_sources:
        return [Provenance("From the sources, but no sentence was found for it", evidence, [])]
    if claim.may_repeat:
        advice = "Alone it would need them, so check whether it only repeats those claims."
        heading = "Nothing from the sources beyond the claims before it"
        return [Provenance(heading, f"{evidence} {advice}", [])]
    origin = "The claim rests on the model's memory, the question or the claims before it."
    return [Provenance("Not from the sources", f"{evidence} {origin}", [])]


def _of_group(citations: list[Citation]) -> Provenance:
    change = _change(citations[0].effect)
    if len(citations) == 1:
        return Provenance("From this sentence", f"Without it, {change}.", citations)
    heading = "From any of these, which stand in for one another"
    return Provenance(heading, f"Without all of them, {change}.", citations)


def _change(effect: float) -> str:
    if abs(effect) < 0.05:
        return "the claim's log-probability stays the same"
    return f"the claim's log-probability {'falls' if effect > 0 else 'rises'} by {abs(effect):.1f}"


def summary(cited: CitedAnswer) -> str:
    """Count the claims that are not from the sources."""
    n_claims = len(cited.claims)
    n_unsourced = sum(not claim.from_sources for claim in cited.claims)
    if n_claims <= 1:
        return f"The answer is {'not ' * n_unsourced}from the sources." if n_claims else ""
    if not n_unsourced:
        return f"{'Both' if n_claims == 2 else f'All {n_claims}'} claims are from the sources."
    verb = "is" if n_unsourced == 1 else "are"
    n_repeats = sum(claim.may_repeat for claim in cited.claims)
    repeats = f" Of those, {n_repeats} may repeat an earlier claim." if n_repeats else ""
    return f"{n_unsourced} of {n_claims} claims {verb} not from the sources.{repeats}"


def as_text(cited: CitedAnswer) -> Text:
    """Write each claim with its citations below it."""

    def line(*pieces: tuple[str, str], indent: int = 0) -> Text:
        styled = (Text(" ".join(printable(text).split()), style) for text, style in pieces)
        return Text(" " * indent) + Text(" ").join(styled)

    lines = [line((cited.question, "bold"))]
    lines += [line((text, "")) for text in (summary(cited), cited.note) if text]
    for claim in cited.claims:
        lines += [line(), line((claim.text, "bold"))]
        for heading, evidence, citations in findings(claim):
            style = "" if claim.from_sources else "bold red"
            lines.append(line((f"{heading}.", style), (evidence, "dim"), indent=2))
            lines += [
                line((f"[{source_name(citation.source)}]", "cyan"), (citation.text, ""), indent=4)
                for citation in citations
            ]
    return Text("\n").join(lines)
