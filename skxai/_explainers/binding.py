"""Explaining spans. Each document has outputs of its own, so it gets an adapter of its own."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from skxai._adapters import Adapter, Document, SpanAdapter
from skxai._explainers.results import document_fields
from skxai._explanation import Explanation
from skxai._tasks import Question, Questions


def bind(
    adapter: SpanAdapter, document: Document, question: Question
) -> tuple[SpanAdapter, Sequence[Question]]:
    """Return an adapter whose outputs are the spans in question, and ask about its columns."""
    adapter = adapter.bind(document)
    if question.which is not None:
        spans = adapter.parts(question.which)
    elif question.span is not None:
        spans = [adapter.find_target(question.span)]
    else:
        spans = list(filter(None, [adapter.default_target()]))
    if not spans:
        return adapter, []
    if question.against_span is None:
        return adapter.with_targets(spans), list(map(Question, range(len(spans))))
    rival = adapter.find_rival(question.against_span, spans[0])
    if rival == spans[0]:
        raise ValueError(f"target and against are both {rival}, so nothing tells them apart.")
    return adapter.with_targets([*spans, rival]), [Question(0, against=1)]


def explain_spans(
    explain: Callable[[Adapter, list[Document], Questions], Iterable[Explanation]],
    adapter: SpanAdapter,
    documents: Sequence[Document],
    questions: Questions,
) -> list[Explanation]:
    """Call `explain` on each document, with the adapter that is bound to it."""
    explanations: list[Explanation] = []
    for document, [question] in zip(documents, questions, strict=True):
        bound, about_spans = bind(adapter, document, question)
        if about_spans:
            explanations += explain(bound, [document], [about_spans])
        elif question.which is None:
            explanations.append(_nothing_to_explain(bound, document))
    return explanations


def _nothing_to_explain(adapter: SpanAdapter, document: Document) -> Explanation:
    """Return the explanation of a document in which a bound adapter has found no span."""
    return Explanation(
        **document_fields(document),
        scores=np.zeros(document.n_words),
        target=None,
        prediction=adapter.task.predicted,
        value=0.0,
        method="",
        unit="",
        note=adapter.task.nothing_found,
    )
