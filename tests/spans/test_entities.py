"""Entities, beside the pipeline of transformers and beside masking by hand."""

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from scipy.special import logit

import skxai
from skxai import CounterfactualExplainer, EIExplainer, Span, TransformersTextModel, metrics
from tests import zoo
from tests.spans import models

TEXTS = [*(text[:90] for text in zoo.X[:12]), "goodly badness, superbly dullness zzqx!"]


def pipeline(strategy, **settings):
    module, tokenizer = models.tiny_tagger()
    return transformers.pipeline(
        "ner", module, tokenizer=tokenizer, aggregation_strategy=strategy, device="cpu", **settings
    )


def spans_of(found, text):
    return tuple(
        Span(text[one["start"] : one["end"]], one["start"], one["end"], one["entity_group"])
        for one in found
    )


@pytest.mark.parametrize("strategy", ["simple", "first", "max", "average"])
@pytest.mark.parametrize("ignored", [["O"], ["O", "LOC"]])
def test_spans_and_probabilities_are_those_of_the_pipeline(strategy, ignored):
    own = pipeline(strategy, ignore_labels=ignored)
    explainer = skxai.BaselineExplainer(own).fit(TEXTS)
    for text in TEXTS[-5:]:
        found, every = own(text), explainer.explain_classes([text])
        assert tuple(why.target for why in every) == spans_of(found, text)
        assert_allclose([why.value for why in every], [one["score"] for one in found], rtol=1e-5)


@pytest.mark.parametrize("given", [lambda: pipeline("none"), lambda: models.model("tagger")])
def test_without_a_strategy_entities_are_whole_words(given):
    expected = [spans_of(pipeline("first")(text), text) for text in TEXTS]
    assert [why.prediction for why in skxai.explain(given(), TEXTS, budget=1)] == expected


def test_a_pipeline_that_finds_other_entities_is_refused():
    class Shortened(transformers.TokenClassificationPipeline):
        def postprocess(self, *args, **kwargs):
            return super().postprocess(*args, **kwargs)[1:]

    with pytest.raises(ValueError, match="its entities differ"):
        skxai.explain(pipeline("simple", pipeline_class=Shortened), TEXTS[0])


def probability_by_hand(text, span, masked):
    module, tokenizer = models.model("tagger")._loaded
    encoded = tokenizer(text, return_offsets_mapping=True, return_tensors="pt")
    starts, ids = encoded.pop("offset_mapping")[0, :, 0], encoded["input_ids"]
    inside = [i for i in range(1, len(starts) - 1) if span.start <= starts[i] < span.stop]
    with torch.no_grad():
        tags = module(**encoded).logits[0, inside].argmax(dim=1)
        ids[0, [word + 1 for word in masked]] = tokenizer.mask_token_id
        return module(**encoded).logits[0].double().softmax(dim=1)[inside, tags].mean().item()


def test_effects_equal_masking_by_hand_from_one_set_of_texts():
    text, model, n_rows = "the cast was good , the plot was very dull", models.model("tagger"), []
    explainer = EIExplainer(model, max_phrase_length=1, response="score").fit([text])
    explainer.explain([text])  # this finishes the checks of the model
    hook = model._loaded[0].register_forward_hook(
        lambda module, args, output: n_rows.append(len(output.logits))
    )
    every = explainer.explain_classes([text])
    hook.remove()
    assert len(every) > 2
    assert sum(n_rows) == 2 + 10  # to find the entities, the whole text, and each word
    for why in every:
        values = [logit(probability_by_hand(text, why.target, [word])) for word in range(10)]
        assert_allclose(why.span_scores, why.value - np.array(values), atol=1e-4)


def test_integrated_gradients_add_up_to_the_change_of_the_log_odds():
    text, model = "the cast was good", models.model("tagger")
    [why] = skxai.IntegratedGradientsExplainer(model, n_steps=200).fit([text]).explain([text])
    masked = logit(probability_by_hand(text, why.target, range(4)))
    assert why.scores.sum() == pytest.approx(why.value - masked, abs=1e-3)


def test_targets():
    model, text = models.model("tagger"), "the cast was good , the plot was very dull"
    explainer = EIExplainer(model, max_phrase_length=1).fit([text])
    every = explainer.explain_classes([text])
    surest = max(every, key=lambda why: why.value)
    assert explainer.explain([text])[0].target == surest.target
    assert explainer.explain_classes([text], which=1)[0].target == surest.target
    once = next(why.target for why in every if text.count(why.target.text) == 1)
    assert explainer.explain([text], target=once.text)[0].target == once
    for target, message in [
        ("the", r"occurs 2 times .* \[0, 20\].*Span\(text='the', start=0, stop=3"),
        ("music", "does not occur"),
        (text, "is not one of the entities"),
        (Span("cast", 5, 9, "PER"), "does not hold 'cast' from character 5"),
        (Span("cast", 4, 8, "ORG"), r"not one of the model's labels: \['PER', 'LOC'\]"),
    ]:
        with pytest.raises(ValueError, match=message):
            explainer.explain([text], target=target)


def test_any_span_can_be_asked_about_with_a_label_or_against_another():
    model, text = models.model("tagger"), "the cast was good"
    module, tokenizer = model._loaded
    with torch.no_grad():
        tags = module(**tokenizer(text, return_tensors="pt")).logits[0].double().softmax(dim=1)
    as_person, as_place = tags[[2, 3], [1, 2]].mean().item(), tags[[2, 3], [3, 4]].mean().item()
    explainer, span = EIExplainer(model).fit([text]), Span("cast was", 4, 12, "PER")
    assert span not in model.predict([text])[0]
    assert explainer.explain([text], target=span)[0].value == pytest.approx(as_person)
    [why] = explainer.explain([text], target=span, against="LOC")
    assert (why.against.label, why.value) == ("LOC", pytest.approx(as_person - as_place))


def test_a_text_without_an_entity_has_a_note_and_no_figure():
    model, texts = models.model("tagger"), ["", TEXTS[0]]
    explainer = skxai.LRPExplainer(model).fit(texts)
    none, some = explanations = explainer.explain(texts)
    assert (none.target, none.prediction) == (None, ())
    assert "finds no entity" in repr(none)
    assert {why.text for why in explainer.explain_classes(texts)} == {TEXTS[0]}
    assert np.isnan(metrics.deletion_area(model, explanations, average=False)[0])
    assert metrics.deletion_area(model, explanations) == metrics.deletion_area(model, [some])
    curves = [metrics.deletion_curve(model, one, max_words=3) for one in (explanations, [some])]
    assert curves[0].score == curves[1].score
    with pytest.raises(ValueError, match="no span in any document"):
        metrics.deletion_area(model, [none])


@pytest.mark.slow
def test_a_counterfactual_keeps_the_entitys_words_and_changes_its_label():
    model, n_found = models.model("tagger"), 0
    for why in CounterfactualExplainer(model, max_words=4).fit(TEXTS).explain_classes(TEXTS[:2]):
        if why.counterfactual is None:
            continue
        n_found += 1
        characters = list(why.text)
        for phrase in why.phrases:
            start, stop = why.offsets[phrase.start, 0], why.offsets[phrase.stop - 1, 1]
            assert stop <= why.target.start or why.target.stop <= start
            characters[start:stop] = " " * (stop - start)  # this keeps the offsets
        after = pipeline("first")("".join(characters))
        assert [(one.start, one.stop, one.label) for one in why.counterfactual] == [
            (one["start"], one["end"], one["entity_group"]) for one in after
        ]
        for one in why.counterfactual:
            overlaps = one.start < why.target.stop and why.target.start < one.stop
            assert not overlaps or one.label != why.target.label
    assert n_found >= 3


def test_tags_that_mark_ends_and_single_words():
    tags = ["O", "B-PER", "I-PER", "E-PER", "S-PER"]
    module, tokenizer = models.tiny_tagger(tags)
    chosen = [0, 1, 2, 3, 4, 4, 0, 1, 3, 0]  # with those of the special tokens
    module.classifier.register_forward_hook(
        lambda layer, args, logits: (
            logits + 99 * torch.eye(5)[chosen] if logits.shape[1] == len(chosen) else logits
        )
    )
    [found] = TransformersTextModel(module, tokenizer).predict(
        ["the cast was good bad a very dull"]
    )
    assert [span.text for span in found] == ["the cast was", "good", "bad", "very dull"]


def test_the_unread_end_of_a_long_text_is_never_passed_over_in_silence():
    model, text = TransformersTextModel(*models.tiny_tagger(max_length=16)), "good " * 20 + "cast"
    with pytest.warns(UserWarning, match="too long for the model"):
        model.predict([text])
    assert skxai.explain(model, text).truncated
    with pytest.raises(ValueError, match=r"did not read .* too long"):
        skxai.explain(model, text, target=Span("cast", 100, 104, "PER"))


def test_the_checkpoint_says_the_task_and_a_missing_head_is_refused(tmp_path):
    for name, parts in [("tagger", models.tiny_tagger()), ("classifier", zoo.tiny_bert(5))]:
        for part in parts:
            part.save_pretrained(tmp_path / name)
    expected = models.model("tagger").predict(TEXTS).tolist()
    assert TransformersTextModel(tmp_path / "tagger").predict(TEXTS).tolist() == expected
    for name, task in [("classifier", "entities"), ("tagger", "answer")]:
        with pytest.raises(ValueError, match="no trained head"):
            TransformersTextModel(tmp_path / name, task=task).predict(TEXTS)
    new_head = transformers.AutoModelForQuestionAnswering.from_pretrained(tmp_path / "tagger")
    with pytest.raises(ValueError, match="no trained head"):
        TransformersTextModel(new_head).predict([("a", "b")])


@pytest.mark.filterwarnings("ignore:Tokenizer does not support real words")
@pytest.mark.parametrize("strategy", ["simple", "first"])
def test_a_tokenizer_that_has_tokens_for_white_space(strategy):
    tokenizer, text = models.byte_tokenizer(), "the \n\ncast,  was\tgood "
    sizes = {**zoo.SIZES, "vocab_size": len(tokenizer), "id2label": dict(enumerate(models.TAGS))}
    module = zoo.seeded(transformers.BertForTokenClassification, transformers.BertConfig(**sizes))
    module.eval()
    own = transformers.pipeline("ner", module, tokenizer=tokenizer, aggregation_strategy=strategy)
    expected = [(span.text.strip(), span.label) for span in spans_of(own(text), text)]
    [found] = TransformersTextModel(own).predict([text])
    assert [(span.text, span.label) for span in found] == [pair for pair in expected if pair[0]]
    [plain] = TransformersTextModel(module, tokenizer).predict([text])
    assert {span.start for span in plain} <= {0, 6, 10, 13, 17}  # the starts of words
    assert plain


@pytest.mark.parametrize(("budget", "n_masked"), [("auto", 8), (5, 3)])
def test_explain_corrects_relevances_by_masking_the_span_and_the_strongest_words(budget, n_masked):
    text, model, n_rows = "the cast was good , the plot was very dull", models.model("tagger"), []
    explainer = skxai.AutoExplainer(model, budget=budget, check=False).fit([text])
    [lrp] = skxai.LRPExplainer(model).fit([text]).explain([text])
    explainer.explain([text])  # this finishes the checks of the model
    hook = model._loaded[0].register_forward_hook(
        lambda module, args, output: n_rows.append(len(output.logits))
    )
    [why] = explainer.explain([text])
    hook.remove()
    changed = np.flatnonzero(why.scores != lrp.scores)
    assert (len(changed), sum(n_rows)) == (n_masked, n_masked + 2)
    assert why.target.start in why.offsets[changed, 0]
    after = [logit(probability_by_hand(text, why.target, [word])) for word in changed]
    assert_allclose(why.scores[changed], (lrp.scores[changed] + why.value - after) / 2, atol=1e-4)
