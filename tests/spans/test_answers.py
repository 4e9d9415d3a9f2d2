"""Extracted answers, beside a search over all spans."""

import pandas as pd
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

import skxai
from skxai import CounterfactualExplainer, EIExplainer, Span
from tests import zoo
from tests.spans import models

PAIRS = [("was it good", text[:120].rpartition(" ")[0]) for text in zoo.X[:8]]


def all_spans(question, context, masked=()):
    """Return the probability of each span of up to 15 tokens."""
    module, tokenizer = models.model("reader")._loaded
    encoded = tokenizer(question, context, return_offsets_mapping=True, return_tensors="pt")
    offsets = encoded.pop("offset_mapping")[0].tolist()
    tokens = [i for i, segment in enumerate(encoded.sequence_ids()) if segment == 1]
    encoded["input_ids"][0, list(masked)] = tokenizer.mask_token_id
    with torch.no_grad():
        output = module(**encoded)
    starts, ends = (
        dict(zip([0, *tokens], logits[0, [0, *tokens]].double().softmax(0).tolist(), strict=True))
        for logits in (output.start_logits, output.end_logits)
    )
    places = {
        (a, b): (offsets[a][0], offsets[b][1]) for a in tokens for b in tokens if 0 <= b - a < 15
    }
    return {
        Span(context[start:stop], start, stop): starts[a] * ends[b]
        for (a, b), (start, stop) in places.items()
    }


def test_the_answer_is_the_likeliest_span():
    explanations = skxai.BaselineExplainer(models.model("reader")).fit(PAIRS).explain(PAIRS)
    for pair, why in zip(PAIRS, explanations, strict=True):
        spans = all_spans(*pair)
        assert why.prediction == max(spans, key=spans.get)
        assert why.value == pytest.approx(spans[why.prediction], rel=1e-5)


@pytest.mark.skipif(
    not hasattr(transformers, "QuestionAnsweringPipeline"), reason="version 5 has no such pipeline"
)
def test_the_answer_is_that_of_the_pipeline():
    module, tokenizer = models.model("reader")._loaded
    own = transformers.pipeline("question-answering", module, tokenizer=tokenizer, device="cpu")
    for (question, context), span in zip(PAIRS, models.model("reader").predict(PAIRS), strict=True):
        assert own(question=question, context=context)["answer"] == span.text


def test_an_answer_never_starts_or_ends_within_a_word():
    pairs = [("good", f"{word}ly {word}ness") for word in zoo.WORDS[:30]]
    for (_, context), span in zip(pairs, models.model("reader").predict(pairs), strict=True):
        assert span.text in [context, *context.split()]


def test_effects_on_any_span_equal_masking_by_hand():
    pair, span = ("was it good", "the cast was very dull"), Span("very dull", 13, 22)
    explainer = EIExplainer(models.model("reader"), max_phrase_length=1, scale="difference")
    [why] = explainer.fit([pair]).explain([pair], target="very dull")
    tokens = [1, 2, 3, 5, 6, 7, 8, 9]
    expected = [all_spans(*pair)[span] - all_spans(*pair, [token])[span] for token in tokens]
    assert why.target == span
    assert_allclose(why.span_scores, expected, atol=1e-6)
    [of_context] = explainer.explain([pair], target=span, segments=1)
    assert_allclose(of_context.span_scores, expected[3:], atol=1e-6)
    with pytest.raises(ValueError, match="does not occur in the context"):
        explainer.explain([pair], target="good")


def test_a_counterfactual_moves_the_answer():
    model, n_found = models.model("reader"), 0
    for why in CounterfactualExplainer(model, max_words=6).fit(PAIRS).explain(PAIRS):
        if why.counterfactual is None:
            continue
        n_found += 1
        characters = list(why.text)
        for phrase in why.phrases:
            start, stop = why.offsets[phrase.start, 0], why.offsets[phrase.stop - 1, 1]
            characters[start:stop] = " " * (stop - start)  # this keeps the offsets
        question, context = "".join(characters).split("\n")
        assert context[why.target.start : why.target.stop] == why.target.text
        spans = all_spans(question, context)
        after = max(spans, key=spans.get)
        assert (why.counterfactual.start, why.counterfactual.stop) == (after.start, after.stop)
        assert after.stop <= why.target.start or why.target.stop <= after.start
    assert n_found >= 3


def test_documents_that_are_not_a_question_and_its_context():
    model = models.model("reader")
    with pytest.raises(ValueError, match="a question and its context"):
        model.predict(["the cast"])
    with pytest.raises(ValueError, match=r"Pass X\[\['question', 'context'\]\]"):
        model.predict(pd.DataFrame({"context": ["the cast"], "question": ["who"]}))
    [why] = skxai.explain(model, [("was it good", " ")])
    assert (why.target, why.prediction.text) == (None, "")
    assert "context is empty" in why.note


def test_explain_averages_with_integrated_gradients_if_the_budget_allows():
    model, X = models.model("reader"), PAIRS[:1]
    [plain], [mixed], [within] = (
        skxai.AutoExplainer(model, budget=n, check=False).fit(X).explain(X)
        for n in (10, "auto", 14)
    )
    [path] = skxai.IntegratedGradientsExplainer(model, n_steps=4).fit(X).explain(X)
    scaled = path.scores * abs(plain.scores).sum() / abs(path.scores).sum()
    assert_allclose(mixed.scores, (plain.scores + scaled) / 2, atol=1e-5)
    assert (plain.method, within) == ("LRP with occlusion", mixed)
