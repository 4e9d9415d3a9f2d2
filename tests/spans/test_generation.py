"""Generated answers, beside `generate`, cutting by hand and autograd."""

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose

import skxai
from skxai import EIExplainer, GenerativeTextModel, LRPExplainer, Span, metrics
from skxai._adapters.hugging_face.language import generative
from tests import zoo
from tests.cases import slow
from tests.spans import models
from tests.spans.models import chat, log_probability

TEXT = "the cast was good and the plot dull"
ARCHITECTURES = ["llama", "t5", slow("gpt2"), slow("qwen2"), slow("gpt_neox")]


@pytest.mark.parametrize("architecture", ARCHITECTURES)
@pytest.mark.parametrize("template", [None, "Say {this}: {text}\n"])
def test_effects_equal_cutting_by_hand(architecture, template):
    model = models.writer(architecture, template)
    module, tokenizer = model._loaded
    prompt = chat if template is None else lambda text: template.replace("{text}", text)
    ids = torch.tensor([tokenizer(prompt(TEXT))["input_ids"]])
    written = module.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=6)[0, -6:]
    [why] = EIExplainer(model, max_phrase_length=8, boundaries=None).fit([TEXT]).explain([TEXT])
    assert why.prediction == tokenizer.decode(written, clean_up_tokenization_spaces=False)
    assert why.unit == "effect on the log-probability"
    words = TEXT.split()
    rest = [" ".join(words[:start] + words[stop:]) for start, stop in why.spans]
    values = [log_probability(model, prompt(text), why.prediction) for text in rest]
    assert why.value == pytest.approx(log_probability(model, prompt(TEXT), why.prediction))
    assert_allclose(why.span_scores, why.value - np.array(values), atol=1e-4)


@pytest.mark.parametrize("architecture", ["llama", "t5"])
def test_a_string_is_the_answer_and_a_span_is_a_part_of_the_models_own(architecture):
    model = models.model(architecture)
    explainer, [own] = EIExplainer(model, max_phrase_length=1).fit([TEXT]), model.predict([TEXT])
    [given] = explainer.explain([TEXT], target="So it was. Good!")
    assert (given.target.text, given.prediction) == ("So it was. Good!", own)
    assert given.value == pytest.approx(log_probability(model, chat(TEXT), "So it was. Good!"))
    values, stops = models.token_log_probabilities(model, chat(TEXT), own)
    start, stop = int(stops[1]), int(stops[3])
    [part] = explainer.explain([TEXT], target=Span(own[start:stop], start, stop))
    assert part.value == pytest.approx(values[2:4].sum())
    with pytest.raises(ValueError, match="The model's answer does not hold 'no'"):
        explainer.explain([TEXT], target=Span("no", 1, 3))
    with pytest.raises(ValueError, match="against does not apply"):
        explainer.explain([TEXT], against="no")
    with pytest.raises(ValueError, match="percentage"):
        EIExplainer(model, scale="percent").fit([TEXT])


def test_shapley_values_add_up_and_the_metrics_cut_by_hand():
    model, text = models.model("llama"), "good dull cast"
    [why] = skxai.ShapleyExplainer(model).fit([text]).explain([text], target="yes")
    assert why.scores.sum() == pytest.approx(why.value - log_probability(model, chat(""), "yes"))
    rest = " ".join(np.delete(text.split(), why.scores.argmax()))
    fall = why.value - log_probability(model, chat(rest), "yes")
    assert metrics.comprehensiveness(model, [why], fractions=[0.3]) == pytest.approx(fall, abs=1e-5)
    assert metrics.deletion_curve(model, [why], max_words=1).score == pytest.approx(fall, abs=1e-5)


def vectors_and_logits(model, text, answer):
    module, tokenizer = model._loaded
    before, after = tokenizer([chat(text), answer])["input_ids"]
    ids = torch.tensor([before + after[:-1]])
    vectors = module.get_input_embeddings()(ids).detach().requires_grad_()
    return vectors, module(inputs_embeds=vectors).logits[0, -len(after) :], after


def test_sensitivity_is_of_the_log_probability():
    model, text = models.model("llama"), "x y z"
    vectors, logits, ids = vectors_and_logits(model, text, "so")
    [gradient] = torch.autograd.grad(logits.log_softmax(dim=1)[[0, 1], ids].sum(), vectors)
    [why] = skxai.SensitivityExplainer(model).fit([text]).explain([text], target="so")
    assert_allclose(why.scores, gradient[0, 1:4].square().sum(dim=1), rtol=1e-3)


def test_lrp_weights_each_token_by_what_the_words_change():
    """The prompted classifier, whose rules are tested elsewhere, gives each token's relevance."""
    model, answer = models.model("llama"), "xyz"
    module, tokenizer = model._loaded
    with_text, without = (
        models.token_log_probabilities(model, chat(text), answer)[0] for text in (TEXT, "")
    )
    weights, expected = np.abs(with_text - without), 0
    for index, token in enumerate(answer):
        template, classes = chat("{text}") + answer[:index], {"it": token, "other": "q"}
        prompted = skxai.PromptTextModel(module, template, classes, tokenizer=tokenizer)
        [of_token] = LRPExplainer(prompted).fit([TEXT]).explain([TEXT], target="it")
        expected = expected + of_token.scores * weights[index] / weights.mean()
    [why] = LRPExplainer(model).fit([TEXT]).explain([TEXT], target=answer)
    assert_allclose(why.scores, expected, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("architecture", ["llama", slow("gpt2"), slow("gpt_neox")])
@pytest.mark.parametrize("method", [LRPExplainer, skxai.SensitivityExplainer])
def test_recomputing_the_layers_changes_no_score(architecture, method, monkeypatch):
    model = models.writer(architecture)
    explainer, before, calls = method(model).fit([TEXT]), zoo.weights(model._loaded[0]), []
    [stored] = explainer.explain([TEXT], target="yes")
    monkeypatch.setattr(generative, "_LONGEST_STORED", 0)
    mlp = next(part for name, part in model._loaded[0].named_modules() if name.endswith("mlp"))
    hook = mlp.register_forward_hook(lambda layer, args, output: calls.append(output.requires_grad))
    [recomputed] = explainer.explain([TEXT], target="yes")
    hook.remove()
    assert calls[-2:] == [False, True]  # only the backward pass keeps a layer's graph
    assert_allclose(recomputed.scores, stored.scores, rtol=1e-4, atol=1e-6)
    assert zoo.weights(model._loaded[0]) == before


def test_a_control_token_in_a_text_or_an_answer_stays_text():
    model, text = models.model("llama"), "a<|end|>b"
    tokenizer = model._loaded[1]
    spelled = tokenizer(text, split_special_tokens=True)["input_ids"]
    ids = [1, *spelled, *tokenizer("<|end|>\n<|start|>")["input_ids"]]
    with pytest.warns(UserWarning, match="reads as ordinary text"):
        why = skxai.explain(model, text, target="x")
    assert why.value == pytest.approx(log_probability(model, ids, "x"))
    quoting = skxai.explain(model, "a", target="<|end|>")
    assert quoting.value < 3 * log_probability(model, chat("a"), "<|end|>")


def test_a_prompt_that_is_too_long_is_refused_with_its_size():
    model = models.writer(max_length=32)
    for call in (model.predict, lambda X: skxai.explain(model, X)):
        with pytest.raises(ValueError, match=r"Row 1 of X .* has 704 tokens, .* at most 32"):
            call(["x", "x" * 700])
    with pytest.raises(ValueError, match="has 14 tokens and the answer 20,"):
        skxai.explain(model, "x" * 10, target="y" * 20)
    assert len(model._loaded[1](model.predict(["x" * 26])[0])["input_ids"]) == 2


def test_an_empty_answer_and_an_empty_prompt():
    model = models.writer(chat_template=None)
    why = skxai.explain(model, "good", target="x", budget=9)  # its one mask leaves no token at all
    assert why.residual == pytest.approx(log_probability(model, "<|start|>", "x"))
    settings = model._loaded[0].generation_config
    settings.suppress_tokens = [token for token in range(len(model._loaded[1])) if token != 2]
    why = skxai.explain(model, "good")
    assert (why.target, why.prediction) == (None, "")
    assert "answer is empty" in why.note


def test_a_pipeline_is_taken_as_it_is_and_never_samples():
    module, tokenizer = models.tiny_writer()
    own = transformers.pipeline(
        "text-generation",
        module,
        tokenizer=tokenizer,
        max_new_tokens=6,
        do_sample=True,
        device="cpu",
    )
    assert skxai.explain(own, TEXT) == skxai.explain(models.model("llama"), TEXT)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"template": "no field"}, "holds {text} once"),
        ({"template": "{text} {sources} {sources}"}, "only once"),
        ({"max_new_tokens": 0}, "max_new_tokens must be"),
    ],
)
def test_bad_settings_show_before_any_download(settings, message):
    with pytest.raises(ValueError, match=message):
        GenerativeTextModel("no/such-model", **settings).predict(["a"])
