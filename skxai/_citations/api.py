"""The one call that cites."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from skxai._adapters import MAX_CHARACTERS, Generator, adapt, inspect_model
from skxai._citations.effects import Effects
from skxai._citations.proposals import propose
from skxai._citations.results import Citation, CitedAnswer, Claim
from skxai._citations.search import (
    WORTH_A_SEARCH,
    ClaimSearch,
    needs_sources_alone,
    rank_sentences,
    run_in_turns,
)
from skxai._explainers import check_budget
from skxai._tasks import Span
from skxai._text import sentence_spans
from skxai._utils import plain

_AUTO_BUDGET, _AUTO_PER_CLAIM = 12, 12  # the search ends sooner if it can

Place = tuple[Hashable, int, int]  # a sentence's source, start and stop


def cite(
    model: Any,
    question: str,
    sources: Sequence[str] | Mapping[Any, str],
    *,
    answer: str | None = None,
    budget: int | str = "auto",
) -> CitedAnswer:
    """Answer a question from sources, and find the sentences that each claim came from.

    Candidate sentences are found by relevance propagation or, where that is not possible, by
    leaving out whole passages. Each citation is then confirmed by cutting it out of the prompt, and
    its effect is the measured fall of the claim's log-probability. Sentences that say the same are
    cut together.

    Parameters
    ----------
    model : GenerativeTextModel or text-generation pipeline
        Its template must be None, or hold ``{sources}``.
    question : str
        What is asked.
    sources : sequence of str, or mapping of name to str
        The passages. They stand in the prompt in this order, with an empty line between them.
    answer : str or None, default=None
        An answer from elsewhere, such as a hosted model. The result then describes how `model`
        reads that answer. None lets `model` write its own.
    budget : "auto" or int, default="auto"
        The maximum number of model evaluations, apart from generating the answer. The whole prompt,
        each perturbed one and each LRP pass count as one. ``"auto"`` allows 12, and 12 more for
        each claim, and stops once the claims are settled. With a number, the evaluations that the
        claims do not need are used to improve the result's ``ranking``.

    Returns
    -------
    CitedAnswer
        The answer, with one claim for each of its sentences.

    Examples
    --------
    >>> import skxai
    >>> model = skxai.GenerativeTextModel("HuggingFaceTB/SmolLM2-135M-Instruct")
    >>> sources = {"wiki": "The Orla bridge opened in 1932.", "news": "It rained today."}
    >>> cited = skxai.cite(model, "When did the Orla bridge open?", sources)  # doctest: +SKIP
    >>> cited.claims[0].citations[0].source  # doctest: +SKIP
    'wiki'
    """
    named = _check_sources(sources)
    _check_texts(question, answer)
    check_budget(budget)
    adapter = _generator(model)
    sentences = [sentence_spans(text) for _, text in named]
    document = adapter.read_sources(question, [text for _, text in named], sentences)
    adapter = adapter.bind(document, answer)
    places = [
        (name, *span) for (name, _), spans in zip(named, sentences, strict=True) for span in spans
    ]
    notes = _caveats(adapter, len(places), is_given=answer is not None)
    claims: list[Claim] = []
    order, n_spent = list(range(len(places))), 0
    if (whole := adapter.default_target()) is not None:
        spans = adapter.parts("all")
        n_most = _AUTO_BUDGET + _AUTO_PER_CLAIM * len(spans) if budget == "auto" else int(budget)
        effects = Effects(adapter.with_targets([*spans, whole]), document, n_most)
        searches, estimates = _search(effects, spans)
        for column, span in enumerate(spans):
            claim = _claim(span, effects, column, searches.get(column), places)
            if not claim.from_sources and any(earlier.from_sources for earlier in claims):
                claim = replace(claim, may_repeat=needs_sources_alone(effects, claim.text))
            claims.append(claim)
        order = rank_sentences(effects, estimates, may_measure=budget != "auto")
        n_spent = n_most - effects.n_left
        if n_open := sum(not search.is_finished for search in searches.values()):
            notes.append(
                f"The budget ended the search for {n_open} of the claims, which may have more "
                "sources than are cited."
            )
    return CitedAnswer(
        question=question,
        answer=adapter.task.predicted,
        claims=tuple(claims),
        sources=tuple(named),
        ranking=tuple(places[sentence] for sentence in order),
        model=adapter.model_name,
        is_own_answer=answer is None,
        n_evaluations=n_spent,
        note=" ".join(notes),
    )


def _search(effects: Effects, spans: list[Span]) -> tuple[dict[int, ClaimSearch], Any]:
    """Search for each claim that needs the sources. Also return estimates for the whole answer."""
    totals = effects.of_sources[:-1]
    searched = np.flatnonzero(totals >= WORTH_A_SEARCH).tolist()
    estimates = propose(effects, [span.text for span in spans], searched or [int(totals.argmax())])
    searches = {column: ClaimSearch(effects, column, estimates[:, column]) for column in searched}
    run_in_turns(effects, [search.requests() for search in searches.values()])
    return searches, estimates @ np.maximum(totals, 1e-6)


def _claim(
    span: Span, effects: Effects, column: int, search: ClaimSearch | None, places: list[Place]
) -> Claim:
    citations, total = [], float(effects.of_sources[column])
    if search is None:
        return Claim(span.text, span.start, span.stop, False, (), total)
    for number, group in enumerate(search.groups()):
        # The first is the one that leaves the most of the claim's probability if it alone stays.
        losses = {sentence: search.effect(group - {sentence}) for sentence in sorted(group)}
        for sentence in sorted(losses, key=losses.__getitem__):
            text = effects.document.words[sentence]
            citations.append(Citation(*places[sentence], text, search.effect(group), number))
    return Claim(span.text, span.start, span.stop, search.needs_sources(), tuple(citations), total)


def _caveats(adapter: Generator, n_sentences: int, *, is_given: bool) -> list[str]:
    notes = []
    if is_given:
        notes.append(
            f"This answer was written elsewhere. The citations show how {adapter.model_name} reads "
            "it, and not what its author used."
        )
    if not n_sentences:
        notes.append("There are no sources, so no claim can come from them.")
    if not adapter.task.predicted.strip():
        notes.append("The answer is empty, so there is nothing to cite.")
    elif adapter.was_cut_off:
        notes.append("The answer was cut off at the limit of new tokens.")
    return notes


def _generator(model: Any) -> Generator:
    """Return the checked adapter of a model that generates text."""
    if isinstance(model, str) or not isinstance(inspect_model(model), Generator):
        raise TypeError(
            "cite needs a model that generates text, as in GenerativeTextModel(name), but got "
            f"{model!r:.60}. For any other model, use skxai.explain."
        )
    adapter, _ = adapt(model, [""])
    assert isinstance(adapter, Generator)
    return adapter


def _check_sources(sources: Any) -> list[tuple[Hashable, str]]:
    if isinstance(sources, str | bytes | set | frozenset) or not np.iterable(sources):
        raise TypeError(
            "sources must be a list of texts, or a mapping from names to texts, but is a "
            f"{type(sources).__name__}. Wrap a single text in a list."
        )
    pairs = sources.items() if isinstance(sources, Mapping) else enumerate(sources)
    named = [(plain(name), plain(text)) for name, text in pairs]
    if hasattr(sources, "columns"):
        raise TypeError("sources is a table. Pass its column of texts.")
    for name, text in named:
        if not isinstance(text, str):
            raise TypeError(f"The source {name!r} is {text!r:.40}, and not a string.")
    if (size := sum(len(text) for _, text in named)) > MAX_CHARACTERS:
        raise ValueError(f"The sources have {size:,} characters: the limit is {MAX_CHARACTERS:,}.")
    return named


def _check_texts(question: Any, answer: Any) -> None:
    if not isinstance(question, str):
        raise TypeError(f"question must be a string; got {question!r:.40}.")
    if answer is not None and not isinstance(answer, str):
        raise TypeError(f"answer must be a string or None; got {answer!r:.40}.")
