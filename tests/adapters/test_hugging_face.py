"""Hugging Face models, against calling them directly."""

import copy
import re

import numpy as np
import pytest
import tokenizers
import torch
import transformers
from numpy.testing import assert_allclose
from sklearn.base import clone

from skxai import (
    EIExplainer,
    LRPExplainer,
    PromptTextModel,
    SensitivityExplainer,
    TransformersTextModel,
    make_report,
)
from skxai.tracking import ServedModel
from tests import zoo
from tests.cases import slow

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


@pytest.fixture(scope="module", params=["tiny", slow("distilbert")])
def pair(request):
    if request.param == "tiny":
        model, tokenizer = zoo.tiny_bert()
        return model.eval(), tokenizer
    try:
        return TransformersTextModel(DISTILBERT)._loaded
    except OSError:
        pytest.skip(f"{DISTILBERT} cannot be downloaded")


def places(encoding, why, start, stop):
    """Mark the tokens inside the characters of the words [start, stop)."""
    first, last = encoding["offset_mapping"][0].T
    return (first < last) & (first >= why.offsets[start, 0]) & (last <= why.offsets[stop - 1, 1])


TEXT = "Dullness, not slowly superbness!"


def test_ei_masks_all_subwords_of_a_word_and_no_special_token(pair):
    model, tokenizer = pair
    explainer = EIExplainer(TransformersTextModel(*pair), response="score", max_phrase_length=None)
    why = explainer.fit([TEXT]).explain_classes([TEXT])[1]
    assert why.tokens == ("Dullness", ",", "not", "slowly", "superbness", "!")
    encoding = tokenizer(TEXT, return_offsets_mapping=True, return_tensors="pt")
    ids = encoding["input_ids"]
    assert ids.shape[1] > len(why.tokens) + 2
    copies = [
        ids.masked_fill(places(encoding, why, *s), tokenizer.mask_token_id) for s in why.spans
    ]
    with torch.no_grad():
        logits = model(input_ids=torch.cat([ids, *copies])).logits[:, 1]
    assert_allclose(why.span_scores, logits[0] - logits[1:], atol=1e-4)


def test_sensitivity_and_its_summary_equal_autograd(pair):
    model, tokenizer = pair
    explainer = SensitivityExplainer(TransformersTextModel(*pair), output="elementwise").fit([TEXT])
    [why] = explainer.explain([TEXT])
    encoding = tokenizer(TEXT, return_offsets_mapping=True, return_tensors="pt")
    x = model.get_input_embeddings()(encoding["input_ids"]).detach().requires_grad_()
    squares = torch.autograd.grad(model(inputs_embeds=x).logits.max(), x)[0][0].square()
    expected = [squares[places(encoding, why, i, i + 1)].sum() for i in range(len(why.tokens))]
    assert_allclose(why.scores, expected, rtol=1e-3)
    summary = (squares * x.detach()[0])[1:-1].sum(0)
    assert_allclose(explainer.transform([TEXT])[0], summary, atol=1e-3 * summary.abs().max())


def test_text_beyond_the_limit_is_marked(pair):
    limit = pair[0].config.max_position_embeddings
    explainer = SensitivityExplainer(TransformersTextModel(*pair)).fit([TEXT])
    fits, longer = explainer.explain(["good " * (limit - 2), "good " * limit])
    assert (fits.truncated, longer.truncated) == (False, True)
    assert len(longer.tokens) == limit - 2
    assert "not read by the model" in longer.to_html()


def test_a_saved_regressor_loads_from_its_folder(tmp_path):
    model, tokenizer = zoo.tiny_bert(n_labels=1)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    [why] = EIExplainer(TransformersTextModel(tmp_path)).fit([TEXT]).explain([TEXT])
    expected = model.eval()(**tokenizer(TEXT, return_tensors="pt")).logits.item()
    assert (why.target, why.prediction) == (None, pytest.approx(expected, abs=1e-5))


def tiny(architecture, *, has_mask=True, **settings):
    """Make a random model of another architecture on the tiny BERT's tokenizer."""
    tokenizer = zoo.tiny_bert()[1]
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    if not has_mask:
        tokenizer.mask_token = None
    ids = {"pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3, "decoder_start_token_id": 0}
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(tokenizer), **ids, **settings
    )
    model = zoo.seeded(transformers.AutoModelForSequenceClassification.from_config, config)
    return model.eval(), tokenizer


T5 = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 1, "num_heads": 2}


def test_a_decoder_that_reads_the_ids_again_is_masked_too_or_refused():
    model, tokenizer = tiny("t5", **T5)
    wrapped = TransformersTextModel(model, tokenizer)
    explainer = EIExplainer(wrapped, response="score", max_phrase_length=1).fit([TEXT])
    [why] = explainer.explain(["good film"], target="LABEL_0")
    copies = tokenizer(["good film", "[MASK] film", "good [MASK]"], return_tensors="pt")[
        "input_ids"
    ]
    logits = model(input_ids=copies).logits[:, 0].detach()
    assert_allclose(why.span_scores, logits[0] - logits[1:], atol=1e-5)
    with pytest.raises(ValueError, match="also reads the ids"):
        SensitivityExplainer(wrapped).fit([TEXT])
    with pytest.raises(ValueError, match=r"also reads the ids .* FunctionTextModel"):
        EIExplainer(TransformersTextModel(*tiny("t5", has_mask=False, **T5))).fit([TEXT])


@pytest.mark.parametrize("architecture", ["gpt2", "roberta", "distilbert", "llama", "deberta-v2"])
def test_other_architectures_pass_the_checks_without_a_mask_token(architecture):
    sizes = {
        "hidden_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 8,
    }
    model, tokenizer = tiny(architecture, has_mask=False, pooler_hidden_size=8, **sizes)
    wrapped, ids = (
        TransformersTextModel(model, tokenizer),
        tokenizer("good film", return_tensors="pt")["input_ids"],
    )
    [why] = (
        EIExplainer(wrapped, response="score").fit([TEXT]).explain(["good film"], target="LABEL_0")
    )
    logits = [model(input_ids=ids).logits[0, 0].item()]
    model.get_input_embeddings().weight.data[ids[0, 1]] = 0
    logits.append(model(input_ids=ids).logits[0, 0].item())
    assert why.span_scores[0] == pytest.approx(logits[0] - logits[1], abs=1e-6)
    assert SensitivityExplainer(wrapped).fit([TEXT]).explain([TEXT])[0].scores.any()


def test_a_checkpoint_without_a_head_is_refused(tmp_path):
    model, tokenizer = zoo.tiny_bert()
    model.bert.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    loaded = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path)
    for given in (tmp_path, loaded):
        with pytest.raises(ValueError, match=r"no trained classification head.* fine-tuned"):
            EIExplainer(TransformersTextModel(given)).fit([TEXT])
    optimizer = torch.optim.SGD(loaded.parameters(), lr=0.1)
    loaded(**tokenizer(TEXT, return_tensors="pt"), labels=torch.tensor([1])).loss.backward()
    optimizer.step()
    assert EIExplainer(TransformersTextModel(loaded)).fit([TEXT]).explain([TEXT])[0].phrases


def test_a_regressor_with_several_outputs_is_refused():
    with pytest.raises(ValueError, match=r"regressor with the 3 outputs .* one at a time"):
        EIExplainer(TransformersTextModel(*zoo.tiny_bert(3, problem_type="regression"))).fit([TEXT])


def test_a_folder_loads_in_single_precision_unless_told_otherwise(tmp_path):
    model, tokenizer = zoo.tiny_bert()
    model.bfloat16().save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert TransformersTextModel(tmp_path)._loaded[0].dtype == torch.float32
    assert TransformersTextModel(tmp_path, dtype="auto")._loaded[0].dtype == torch.bfloat16


def test_half_precision_ranks_words_as_single_precision_does(pair):
    text = "The film was not good but the music was superb and the cast fine"
    half = copy.deepcopy(pair[0]).bfloat16(), pair[1]
    [single], [measured] = (
        EIExplainer(TransformersTextModel(*parts), response="score", max_phrase_length=1)
        .fit([text])
        .explain([text])
        for parts in (pair, half)
    )
    assert np.corrcoef(single.scores, measured.scores)[0, 1] > 0.98
    assert np.abs(single.scores).argmax() == np.abs(measured.scores).argmax()
    assert np.count_nonzero(measured.scores) >= 9


def test_a_typed_separator_is_text_and_is_warned_of(pair):
    explainer = SensitivityExplainer(TransformersTextModel(*pair)).fit([TEXT])
    with pytest.warns(UserWarning, match=r"holds '\[SEP\]'.* as a tuple"):
        [why] = explainer.explain(["good [SEP] bad"])
    assert why.tokens == ("good", "[", "SEP", "]", "bad")


def test_a_separator_that_is_also_an_ordinary_piece_is_split():
    # XLM-R's vocabulary is of this kind.
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "▁good", "▁bad", "▁", *"</s>"]
    backend = tokenizers.Tokenizer(
        tokenizers.models.Unigram([(piece, -1.0) for piece in pieces], 3)
    )
    backend.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    backend.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    names = {"sep_token": "</s>", "cls_token": "<s>", "unk_token": "<unk>", "mask_token": "<mask>"}
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **names)
    model = zoo.tiny_bert(n_labels=1)[0].eval()
    with pytest.warns(UserWarning, match="holds '</s>'"):
        [why] = (
            EIExplainer(TransformersTextModel(model, tokenizer))
            .fit(["good"])
            .explain(["good </s> bad"])
        )
    as_text = torch.tensor([[0, 5, 7, 8, 9, 10, 11, 6, 2]])
    assert why.value == pytest.approx(model(input_ids=as_text).logits.item(), abs=1e-5)


def test_an_unread_start_is_marked():
    model, tokenizer = zoo.tiny_bert(max_length=8)
    tokenizer.truncation_side = "left"
    explainer = SensitivityExplainer(TransformersTextModel(model, tokenizer)).fit([TEXT])
    [why] = explainer.explain(["bad bad " + "good " * 6])
    assert why.unread == ((0, 8),)
    assert re.findall(r'class="unread" title="[^"]*">(.*?)<', why.to_html()) == ["bad bad "]


def test_big_bird_keeps_its_sparse_attention():
    sizes = {
        "hidden_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "intermediate_size": 8,
    }
    model, tokenizer = tiny("big_bird", block_size=2, num_random_blocks=1, **sizes)
    long = tokenizer(" ".join(zoo.WORDS[:30]), return_tensors="pt")
    before, logits = zoo.weights(model), model(**long).logits
    wrapped = TransformersTextModel(model, tokenizer)
    [why] = EIExplainer(wrapped, response="score").fit(["good"]).explain([" ".join(zoo.WORDS[:30])])
    assert why.value == pytest.approx(logits.max().item(), abs=1e-6)
    assert model.bert.attention_type == "block_sparse"
    assert zoo.weights(model) == before


def count_batches(model, work):
    shapes = []
    table = model.get_input_embeddings()
    with table.register_forward_hook(lambda _, ids, __: shapes.append(tuple(ids[0].shape))):
        work()
    return shapes


@pytest.mark.parametrize(
    ("architecture", "n_batches"), [("bert", 1), ("roberta", 1), ("gpt2", 1), ("fnet", 3)]
)
def test_lengths_share_a_batch_where_the_mask_hides_padding(architecture, n_batches):
    model, tokenizer = tiny(architecture, **zoo.SIZES)
    X = ["good", "the cast was not good", "a dull film"]
    explainer = SensitivityExplainer(TransformersTextModel(model, tokenizer)).fit(X)
    assert len(count_batches(model, lambda: explainer.explain(X))) == n_batches
    for text, why in zip(X, explainer.explain(X, target="LABEL_1"), strict=True):
        own = model.eval()(tokenizer(text, return_tensors="pt")["input_ids"]).logits
        assert why.value == pytest.approx(own[0, 1].item(), abs=1e-4)


def test_batch_size_and_device():
    model, tokenizer = zoo.tiny_bert()
    explainer = EIExplainer(TransformersTextModel(model, tokenizer, batch_size=3, device="cpu"))
    explainer.fit([TEXT])
    assert max(count_batches(model, lambda: explainer.explain([TEXT])))[0] == 3
    with pytest.raises(ValueError, match="device is for a name or a folder"):
        TransformersTextModel(model, tokenizer, device="cuda").predict([TEXT])


@pytest.mark.parametrize(
    ("n_labels", "settings"),
    [
        (2, {}),
        (1, {}),
        (3, {"function_to_apply": "sigmoid"}),
        (2, {"truncation": True, "max_length": 5}),
    ],
)
def test_a_pipeline_is_taken_as_it_is(n_labels, settings):
    model, tokenizer = zoo.tiny_bert(n_labels)
    pipeline = transformers.pipeline(
        "text-classification", model.eval(), tokenizer=tokenizer, top_k=None, **settings
    )
    scores = {answer["label"]: answer["score"] for answer in pipeline([TEXT])[0]}
    explainer = clone(EIExplainer(pipeline)).fit([TEXT])
    assert explainer.estimator_ is pipeline
    explanations = explainer.explain_classes([TEXT])
    assert {why.target: why.value for why in explanations} == pytest.approx(scores, abs=1e-5)
    wrapped = LRPExplainer(TransformersTextModel(pipeline)).fit([TEXT])
    assert LRPExplainer(pipeline).fit([TEXT]).explain([TEXT]) == wrapped.explain([TEXT])
    assert ServedModel(pipeline).predict([TEXT]) == ServedModel(wrapped.estimator).predict([TEXT])


@pytest.mark.slow
def test_a_pipeline_works_in_a_report():
    model, tokenizer = zoo.tiny_bert(id2label={0: "negative", 1: "positive"})
    pipeline = transformers.pipeline("sentiment-analysis", model.eval(), tokenizer=tokenizer)
    X, y = zoo.X[:12], zoo.LABELS[:12]
    report = make_report({"lrp": LRPExplainer(pipeline)}, X, y)
    accuracy = np.mean([answer["label"] for answer in pipeline(list(X))] == y)
    assert report.comparison["accuracy"].iloc[0] == accuracy


def test_a_pipeline_without_classes_is_refused():
    model, tokenizer = zoo.tiny_language_model()
    pipeline = transformers.pipeline("text-generation", model, tokenizer=tokenizer)
    with pytest.raises(TypeError, match=r"TextGenerationPipeline has no classes.*PromptTextModel"):
        EIExplainer(TransformersTextModel(pipeline)).fit([TEXT])
    prompted = PromptTextModel(pipeline, zoo.TEMPLATE, zoo.ANSWERS)
    assert_allclose(prompted.predict_proba([TEXT]), zoo.model("prompt").predict_proba([TEXT]))
