"""skxai explains the function that the user's own call of a Hugging Face model computes."""

import copy
import pickle
import warnings

import peft
import pytest
import tokenizers
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import skxai
from skxai import (
    EIExplainer,
    IntegratedGradientsExplainer,
    LRPExplainer,
    PromptTextModel,
    SensitivityExplainer,
    ShapleyExplainer,
    TorchTextModel,
    TransformersTextModel,
)
from skxai._adapters.torch import evaluating
from tests import zoo
from tests.adapters.by_hand import assert_explains, assert_has_signal, cut, masked_by, score_of
from tests.cases import slow

TEXT = "the cast was not good"
PAIR = "the plot was dull", "a superb film"


def pipeline_of(model, tokenizer, kind=transformers.TextClassificationPipeline, **settings):
    return kind(model=model.eval(), tokenizer=tokenizer, device="cpu", **settings)


def logit_of(model, tokenizer, column=0):
    def call(document):
        parts = document if isinstance(document, tuple) else (document,)
        with torch.no_grad():
            return model.eval()(**tokenizer(*parts, return_tensors="pt")).logits[0, column]

    return call


def with_lora(model, task_type="SEQ_CLS"):
    config = peft.LoraConfig(
        task_type=task_type, r=2, target_modules="all-linear", init_lora_weights=False
    )
    return zoo.seeded(peft.get_peft_model, model, config).eval()


def save(folder, *parts):
    for part in parts:
        part.save_pretrained(folder)
    return str(folder)


# The property

ARCHITECTURES = {
    "bert": {},
    "roberta": {"type_vocab_size": 2},
    "distilbert": {"hidden_dim": 8},
    "deberta-v2": {
        "relative_attention": True,
        "position_biased_input": False,
        "pooler_hidden_size": 8,
    },
    "gpt2": {},
    "llama": {},
    "fnet": {},
}
N_POSITIONS = 16
words = st.sampled_from([*zoo.WORDS[:6], "good", "Superbly", "zzqx", ",", "[E1]", "kettle"])
texts = st.lists(words, min_size=1, max_size=20).map(" ".join)
pipeline_settings = st.fixed_dictionaries(
    {},
    optional={
        "truncation": st.sampled_from([True, "only_first", "only_second"]),
        "max_length": st.sampled_from([8, 12, 24]),
        "padding": st.sampled_from([True, "max_length"]),
        "function_to_apply": st.sampled_from(["sigmoid", "softmax"]),
    },
)


@st.composite
def pipelines(draw):
    architecture = draw(st.sampled_from(list(ARCHITECTURES)))
    tokenizer = zoo.tiny_bert()[1]
    if architecture not in ("bert", "roberta", "fnet"):
        tokenizer.model_input_names = ["input_ids", "attention_mask"]
    if draw(st.booleans()):
        tokenizer.add_special_tokens({"additional_special_tokens": ["[E1]"]})
        tokenizer.add_tokens(["kettle"])
    tokenizer.model_max_length = draw(st.sampled_from([10, N_POSITIONS - 2]))
    tokenizer.truncation_side = draw(st.sampled_from(["right", "left"]))
    tokenizer.padding_side = draw(st.sampled_from(["right", "left"]))
    sizes = {**zoo.SIZES, "max_position_embeddings": N_POSITIONS, **ARCHITECTURES[architecture]}
    config = transformers.AutoConfig.for_model(
        architecture, vocab_size=len(tokenizer), pad_token_id=0, num_labels=3, **sizes
    )
    model = zoo.seeded(transformers.AutoModelForSequenceClassification.from_config, config)
    model = with_lora(model) if draw(st.booleans()) else model
    return pipeline_of(model, tokenizer, **draw(pipeline_settings))


def outcome(call, document):
    try:
        return call(document)
    except Exception:  # such as a text that is too long for the model
        return None


@pytest.mark.filterwarnings("ignore")
@given(pipelines(), st.one_of(texts, st.tuples(texts, texts)))
def test_any_pipeline_is_explained_with_its_own_outputs_and_is_left_as_it_was(pipeline, document):
    call = score_of(pipeline, "LABEL_1")
    before = zoo.weights(pipeline.model), outcome(call, "good"), outcome(call, document)
    if before[-1] is not None:
        why = assert_explains(pipeline, document, call, masked_by(pipeline.tokenizer), "LABEL_1")
        assert why.algorithm == "brute"
    for method in (LRPExplainer, SensitivityExplainer):
        try:
            [why] = method(pipeline).fit([document]).explain([document], target="LABEL_1")
        except Exception:
            # A backward pass has no rule for a Fourier layer. Nothing else that works is refused.
            assert before[-1] is None or pipeline.model.config.model_type == "fnet"
            continue
        if before[-1] is None:
            assert why.truncated or not why.unread
        else:
            assert dict(why.likeliest)["LABEL_1"] == pytest.approx(before[-1], abs=1e-4)
    assert (zoo.weights(pipeline.model), outcome(call, "good"), outcome(call, document)) == before


# Inputs


@pytest.mark.parametrize("wrap", [pipeline_of, TransformersTextModel])
def test_a_lora_reranker_gets_its_token_types(wrap):
    model, tokenizer = zoo.tiny_bert(1)
    model = with_lora(model)
    call, given = logit_of(model, tokenizer), wrap(model, tokenizer)
    assert_explains(given, PAIR, call, masked_by(tokenizer), response="score")
    [why] = LRPExplainer(given).fit([PAIR]).explain([PAIR])
    merged = TransformersTextModel(copy.deepcopy(model).merge_and_unload(), tokenizer)
    assert_allclose(
        why.scores, LRPExplainer(merged).fit([PAIR]).explain([PAIR])[0].scores, atol=1e-3
    )


def test_added_special_tokens_stay_whole_beside_a_typed_control_token():
    model, tokenizer = zoo.tiny_bert(1)
    tokenizer.add_special_tokens({"additional_special_tokens": ["[E1]", "<user>"]})
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    wrapped, call = TransformersTextModel(model, tokenizer), logit_of(model, tokenizer)
    why = assert_explains(wrapped, "<user> the [E1] cast", call, masked_by(tokenizer))
    assert why.tokens == ("<user>", "the", "[E1]", "cast")
    with pytest.warns(UserWarning, match=r"holds '\[MASK\]'.* control token"):
        value = wrapped.predict(["[E1] good [MASK]"])
    assert value == pytest.approx(call("[E1] good [ mask ]").item(), abs=1e-5)


def test_a_prompt_keeps_added_tokens_and_gets_no_end_token():
    model, tokenizer = zoo.tiny_language_model()
    tokenizer.add_special_tokens({"additional_special_tokens": ["[E1]"]})
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    ids = tokenizer(zoo.TEMPLATE.format(text="[E1] good"), return_tensors="pt")["input_ids"]
    answers = tokenizer.convert_tokens_to_ids(["bad", "good"])
    expected = model(ids).logits[0, -1, answers].softmax(0).detach()
    tokenizer.backend_tokenizer.post_processor = tokenizers.processors.BertProcessing(
        ("[SEP]", 3), ("[CLS]", 2)
    )
    prompted = PromptTextModel(model, zoo.TEMPLATE, {0: " bad", 1: " good"}, tokenizer=tokenizer)
    assert_allclose(prompted.predict_proba(["[E1] good"])[0], expected, atol=1e-5)


def test_a_pipeline_reads_past_the_limit_of_its_tokenizer_and_a_text_that_crashes_it_is_cut():
    model, tokenizer = zoo.tiny_bert(max_length=16)
    tokenizer.model_max_length = 6
    pipeline = pipeline_of(model, tokenizer)
    why = assert_explains(
        pipeline, TEXT * 2, score_of(pipeline, "LABEL_0"), masked_by(tokenizer), "LABEL_0"
    )
    assert not why.truncated
    [why] = LRPExplainer(pipeline).fit([TEXT]).explain(["good " * 30])
    assert (len(why.tokens), why.truncated) == (14, True)


def test_a_pipeline_reads_a_pair_with_an_empty_second_text_in_its_own_way():
    pipeline = pipeline_of(*zoo.tiny_bert())
    call, replace = score_of(pipeline, "LABEL_0"), masked_by(pipeline.tokenizer)
    assert_explains(pipeline, (TEXT, ""), call, replace, "LABEL_0")


class Reversing(transformers.TextClassificationPipeline):
    def preprocess(self, inputs, **options):
        return super().preprocess(" ".join(inputs.split()[::-1]), **options)


class Tempered(transformers.TextClassificationPipeline):
    def _forward(self, inputs):
        return {"logits": super()._forward(inputs)["logits"] / 3}


class Prefixed(transformers.TextClassificationPipeline):
    def preprocess(self, inputs, **options):
        return super().preprocess(f"the film : {inputs}", **options)


class Censoring(transformers.TextClassificationPipeline):
    def preprocess(self, inputs, **options):
        return super().preprocess(inputs.replace("dull", "bad"), **options)


class Overruling(transformers.TextClassificationPipeline):
    def _forward(self, inputs):
        is_dull = (inputs["input_ids"] == self.tokenizer.convert_tokens_to_ids("dull")).any()
        return {"logits": super()._forward(inputs)["logits"] * (-1 if is_dull else 1)}


@pytest.mark.parametrize("kind", [Reversing, Tempered])
def test_a_pipeline_with_code_of_its_own_is_explained_through_its_call(kind):
    pipeline = pipeline_of(*zoo.tiny_bert(), kind)
    call = score_of(pipeline, "LABEL_1")
    with pytest.warns(UserWarning, match="cannot look inside"):
        assert_explains(pipeline, TEXT, call, cut, "LABEL_1")
    with pytest.warns(UserWarning, match="cannot look inside"):
        probabilities = TransformersTextModel(pipeline).predict_proba([TEXT])
    assert probabilities[0, 1] == pytest.approx(call(TEXT))
    with pytest.warns(UserWarning, match="cannot"), pytest.raises(ValueError, match="LRP cannot"):
        LRPExplainer(pipeline).fit([TEXT])


def test_a_fixed_template_of_a_pipeline_is_held_fixed():
    pipeline = pipeline_of(*zoo.tiny_bert(), Prefixed)
    call, replace = score_of(pipeline, "LABEL_1"), masked_by(pipeline.tokenizer)
    assert (
        assert_explains(pipeline, "the film was good", call, replace, "LABEL_1").tokens[0] == "the"
    )


@pytest.mark.parametrize("kind", [Censoring, Overruling])
@pytest.mark.parametrize("method", [EIExplainer, LRPExplainer])
def test_a_difference_that_only_a_later_document_shows_is_refused(kind, method):
    explainer = method(pipeline_of(*zoo.tiny_bert(), kind)).fit([TEXT])
    with pytest.raises(ValueError, match=r"Row 1 .* cannot reproduce your own call") as caught:
        explainer.explain([TEXT, "a dull film"])
    assert len(caught.value.explanations) == 1


def slow_tokenizer(folder):
    pieces = ["the", "cast", "was", "not", "good", *"abcdefghijklmnopqrstuvwxyz!,"]
    vocabulary = [f"{piece}{mark} 1" for piece in pieces for mark in ("", "@@")]
    (folder / "vocab.txt").write_text("\n".join(vocabulary) + "\n")
    (folder / "bpe.codes").write_text("t h 1\nth e</w> 1\n")
    return transformers.PhobertTokenizer(str(folder / "vocab.txt"), str(folder / "bpe.codes"))


@pytest.mark.parametrize("document", ["the dull cast !", ("the cast", "dull , dull")])
def test_a_slow_tokenizer(document, tmp_path):
    model, tokenizer = zoo.tiny_bert(1)[0], slow_tokenizer(tmp_path)
    assert not tokenizer.is_fast
    wrapped = TransformersTextModel(model, tokenizer)
    why = assert_explains(wrapped, document, logit_of(model, tokenizer), masked_by(tokenizer))
    assert why.tokens == tuple(why.text.split())
    assert_has_signal(LRPExplainer(wrapped).fit([document]).explain([document])[0])


def test_a_slow_tokenizer_in_a_prompt(tmp_path):
    model, tokenizer = zoo.tiny_language_model()[0], slow_tokenizer(tmp_path)
    prompted = PromptTextModel(model, "{text} the", {0: " a", 1: " b"}, tokenizer=tokenizer)

    def call(text):
        ids = torch.tensor([tokenizer(f"{text} the")["input_ids"][:-1]])
        return model(ids).logits[0, -1, tokenizer.convert_tokens_to_ids(["a", "b"])].softmax(0)[1]

    with torch.no_grad():
        assert_explains(prompted, "the dull cast", call, cut, 1)


# Loading


@pytest.mark.parametrize("architecture", ["bert", "roberta", "distilbert", "deberta-v2"])
def test_a_model_of_tokens_is_not_taken_for_a_text_classifier(architecture, tmp_path):
    tokenizer, sizes = zoo.tiny_bert()[1], {**zoo.SIZES, **ARCHITECTURES[architecture]}
    config = transformers.AutoConfig.for_model(architecture, vocab_size=len(tokenizer), **sizes)
    tagger = transformers.AutoModelForTokenClassification.from_config(config)
    torch.nn.init.normal_(tagger.classifier.bias)
    folder = save(tmp_path, tagger, tokenizer)
    with pytest.raises(ValueError, match="not a text classifier: it labels each token"):
        skxai.explain(TransformersTextModel(folder, task="classification"), TEXT)
    as_pipeline = transformers.pipeline("ner", str(folder), aggregation_strategy="first")
    # The tokenizer is BERT's, and older versions of DistilBERT refuse its token types.
    as_pipeline.tokenizer.model_input_names = ["input_ids", "attention_mask"]
    found = [(entity["start"], entity["end"]) for entity in as_pipeline(TEXT)]
    why = skxai.explain(TransformersTextModel(folder), TEXT)
    assert [(span.start, span.stop) for span in why.prediction] == found
    loaded = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    with pytest.raises(ValueError, match=r"saved as a \w+ForTokenClassification"):
        skxai.explain(TransformersTextModel(loaded), TEXT)


def test_an_adapter_folder_with_three_classes(tmp_path):
    model, tokenizer = zoo.tiny_bert()
    base = save(tmp_path / "base", model.bert, tokenizer)
    loader = transformers.AutoModelForSequenceClassification
    tuned = with_lora(loader.from_pretrained(base, num_labels=3))
    wrapped = TransformersTextModel(save(tmp_path / "adapter", tuned), classes=["a", "b", "c"])
    call = logit_of(tuned, tokenizer, 2)
    assert_explains(wrapped, TEXT, call, masked_by(tokenizer), "c", response="score")
    assert pickle.loads(pickle.dumps(wrapped)).predict([TEXT]) == wrapped.predict([TEXT])


def test_an_adapter_whose_base_has_no_pooler_is_refused(tmp_path):
    model, tokenizer = zoo.tiny_bert()
    base = save(tmp_path / "base", transformers.BertForMaskedLM(model.config), tokenizer)
    tuned = with_lora(transformers.AutoModelForSequenceClassification.from_pretrained(base))
    with pytest.raises(ValueError, match=r"would be random \(it lacks bert.pooler"):
        TransformersTextModel(save(tmp_path / "adapter", tuned)).predict([TEXT])


def answer_probability(model, tokenizer):
    def call(text):
        ids = tokenizer(zoo.TEMPLATE.format(text=text), return_tensors="pt")["input_ids"]
        start = {"decoder_input_ids": ids[:, :1]} if model.config.is_encoder_decoder else {}
        with torch.no_grad():
            logits = model(input_ids=ids, attention_mask=torch.ones_like(ids), **start).logits
        return logits[0, -1, tokenizer.convert_tokens_to_ids(["bad", "good"])].softmax(0)[1]

    return call


def prompt_for(model, tokenizer=None):
    return PromptTextModel(model, zoo.TEMPLATE, {0: " bad", 1: " good"}, tokenizer=tokenizer)


def test_an_adapter_of_a_language_model_is_prompted_and_is_no_classifier(tmp_path):
    model, tokenizer = zoo.tiny_language_model()
    base = save(tmp_path / "base", model, tokenizer)
    tuned = with_lora(transformers.AutoModelForCausalLM.from_pretrained(base), "CAUSAL_LM")
    folder, call = save(tmp_path / "adapter", tuned), answer_probability(tuned, tokenizer)
    for prompted in (prompt_for(tuned, tokenizer), prompt_for(folder)):
        assert_explains(prompted, TEXT, call, cut, 1)
        assert_has_signal(LRPExplainer(prompted).fit([TEXT]).explain([TEXT])[0])
    with pytest.raises(ValueError, match=r"would be random \(it lacks score.weight"):
        TransformersTextModel(folder).predict([TEXT])


def test_a_folder_without_a_tokenizer_is_refused(tmp_path):
    with pytest.raises((ValueError, OSError, TypeError), match=r"(?i)tokenizer|path"):
        TransformersTextModel(save(tmp_path, zoo.tiny_bert()[0])).predict([TEXT])


def test_predict_proba_names_the_cause_of_a_failed_load(tmp_path):
    model, tokenizer = zoo.tiny_bert()
    with pytest.raises(ValueError, match="no trained classification head"):
        TransformersTextModel(save(tmp_path, model.bert, tokenizer)).predict_proba([TEXT])
    assert not hasattr(TransformersTextModel(*zoo.tiny_bert(1)), "predict_proba")


@pytest.mark.parametrize("library", ["transformers", "sentence_transformers"])
def test_an_old_version_is_named(library, monkeypatch):
    encoder = zoo.tiny_encoder()
    monkeypatch.setattr(f"{library}.__version__", "2.7.0")
    with pytest.raises(ImportError, match=r"or later, but 2\.7\.0 is installed.* --upgrade"):
        skxai.explain(encoder, [PAIR])


# Models that run in unusual ways


@pytest.mark.parametrize("config", [peft.PromptTuningConfig, slow(peft.PrefixTuningConfig)])
def test_virtual_tokens_leave_less_room_for_the_text(config):
    model, tokenizer = zoo.tiny_bert(1, max_length=16)
    tuned = zoo.seeded(
        peft.get_peft_model, model, config(task_type="SEQ_CLS", num_virtual_tokens=4)
    )
    wrapped = TransformersTextModel(tuned, tokenizer)
    assert_explains(wrapped, TEXT, logit_of(tuned, tokenizer), masked_by(tokenizer))
    why = skxai.explain(wrapped, "good " * 30)
    assert (len(why.tokens), why.truncated) == (10, True)


def prompt_tuned(model):
    config = peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=4)
    return zoo.seeded(peft.get_peft_model, model, config).eval()


def prefix_tuned(model):
    config = peft.PrefixTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=4)
    return zoo.seeded(peft.get_peft_model, model, config).eval()


def quantised(model):
    return torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear})


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("change", [prompt_tuned, prefix_tuned, quantised])
def test_a_changed_language_model(change):
    model, tokenizer = zoo.tiny_language_model()
    model = change(model)
    prompted = prompt_for(model, tokenizer)
    assert_explains(prompted, TEXT, answer_probability(model, tokenizer), cut, 1)
    assert len(skxai.explain(prompted, "good " * 200, budget=8).tokens) < 128


def test_a_quantised_classifier_gives_each_text_what_it_gives_it_alone():
    model, tokenizer = zoo.tiny_bert(1)
    with warnings.catch_warnings(action="ignore"):
        model = quantised(model.eval())
    wrapped = TransformersTextModel(model, tokenizer)
    assert_explains(wrapped, TEXT, logit_of(model, tokenizer), masked_by(tokenizer))


def test_t5gemma():
    tokenizer = zoo.tiny_language_model()[1]
    ids = {"vocab_size": len(tokenizer), "pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3}
    part = {**zoo.SIZES, **ids, "num_key_value_heads": 1, "head_dim": 4}
    config = transformers.T5GemmaConfig(encoder=dict(part), decoder=dict(part), **ids)
    model = zoo.seeded(transformers.T5GemmaForConditionalGeneration, config).eval()
    assert_explains(
        prompt_for(model, tokenizer), TEXT, answer_probability(model, tokenizer), cut, 1
    )


@pytest.mark.parametrize("offloaded", ["bert.encoder", "bert.embeddings"])
def test_offloaded_layers_are_explained_and_unharmed(offloaded, tmp_path):
    model, tokenizer = zoo.tiny_bert(1)
    parts = ["bert.embeddings", "bert.encoder", "bert.pooler", "dropout", "classifier"]
    loaded = transformers.AutoModelForSequenceClassification.from_pretrained(
        save(tmp_path / "model", model),
        device_map=dict.fromkeys(parts, "cpu") | {offloaded: "disk"},
        offload_folder=tmp_path / "offload",
    )
    wrapped, plain = (TransformersTextModel(one, tokenizer) for one in (loaded, model))
    for method in (LRPExplainer, EIExplainer, IntegratedGradientsExplainer):
        found, expected = (method(one).fit_transform([TEXT]) for one in (wrapped, plain))
        assert_allclose(found, expected, rtol=1e-3, atol=1e-4)
    assert logit_of(loaded, tokenizer)(TEXT) == pytest.approx(
        logit_of(model, tokenizer)(TEXT).item()
    )


def test_a_precision_for_one_kind_of_cudnn_layer(request):
    convolutions = torch.backends.cudnn.conv
    before, convolutions.fp32_precision = convolutions.fp32_precision, "ieee"
    request.addfinalizer(lambda: setattr(convolutions, "fp32_precision", before))
    with evaluating(torch.nn.Identity(), torch.device("cuda"), gradients=True):
        assert not torch.backends.cudnn.enabled
    assert torch.backends.cudnn.enabled


# The user's own head


class WithLoss(zoo.OwnHead):
    def forward(self, input_ids, token_type_ids, attention_mask, labels=None):
        return torch.zeros(()), super().forward(input_ids, attention_mask, token_type_ids)


class WithSoftmax(zoo.OwnHead):
    def forward(self, input_ids=None, **inputs):
        logits = super().forward(input_ids, inputs["attention_mask"], inputs["token_type_ids"])
        return {"probabilities": logits.softmax(dim=1)}


def own_probability(module, tokenizer):
    def call(document):
        inputs = tokenizer(*document if isinstance(document, tuple) else [document])
        tensors = (
            torch.tensor([inputs[name]])
            for name in ("input_ids", "attention_mask", "token_type_ids")
        )
        with torch.no_grad():
            return zoo.OwnHead.forward(module.eval(), *tensors).softmax(dim=1)[0, 2]

    return call


@pytest.mark.parametrize("head", [zoo.OwnHead, WithLoss, WithSoftmax])
@pytest.mark.parametrize("document", [TEXT, PAIR])
def test_a_head_of_ones_own(head, document):
    module, tokenizer = zoo.own_head(head)
    wrapped = TransformersTextModel(module, tokenizer)
    assert_explains(wrapped, document, own_probability(module, tokenizer), masked_by(tokenizer), 2)
    assert_has_signal(LRPExplainer(wrapped).fit([document]).explain([document])[0])


def test_lrp_of_a_head_of_ones_own_equals_that_of_the_same_library_model():
    model, tokenizer = zoo.tiny_bert()

    class Same(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.bert, self.out = model.bert, model.classifier

        def forward(self, input_ids, attention_mask):
            return self.out(self.bert(input_ids, attention_mask).pooler_output)

    own, library = (
        TransformersTextModel(one, tokenizer, classes=["a", "b"]) for one in (Same(), model)
    )
    found, expected = (LRPExplainer(one).fit_transform([TEXT, "good"]) for one in (own, library))
    assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("choose", [lambda tok: tok, lambda tok: tok.tokenize])
@pytest.mark.parametrize("forward", [None, lambda module, ids, lengths: module(ids)])
def test_a_head_of_ones_own_in_a_torch_text_model(choose, forward):
    module, tokenizer = zoo.own_head()
    wrapped = TorchTextModel(
        module,
        tokenizer.get_vocab(),
        tokenizer=choose(tokenizer),
        classes=[0, 1, 2],
        forward=forward,
    )
    call = own_probability(module, tokenizer)
    assert_explains(wrapped, TEXT, call, masked_by(tokenizer), 2)
    assert_allclose(
        wrapped.predict_proba([TEXT, "good"])[:, 2], [call(TEXT), call("good")], atol=1e-5
    )


def test_a_body_that_would_miss_its_special_tokens_is_refused_unless_forward_adds_them():
    module, tokenizer = zoo.own_head()
    wrapped = TorchTextModel(module, tokenizer.get_vocab(), classes=[0, 1, 2])
    with pytest.raises(ValueError, match=r"without the special tokens .* TransformersTextModel"):
        ShapleyExplainer(wrapped).fit([TEXT])

    def forward(module, ids, lengths):
        padded = torch.nn.functional.pad(ids, (1, 0), value=2)
        return module(torch.nn.functional.pad(padded, (0, 1), value=3))

    wrapped.set_params(tokenizer=tokenizer.tokenize, forward=forward)
    expected = own_probability(module, tokenizer)(TEXT).item()
    assert wrapped.predict_proba([TEXT])[0, 2] == pytest.approx(expected, abs=1e-5)


def test_a_head_that_is_unclear_is_refused():
    class NeedsMore(zoo.OwnHead):
        def forward(self, ids, mask, features): ...

    class ReturnsTwo(zoo.OwnHead):
        def forward(self, ids, mask):
            return super().forward(ids, mask), super().forward(ids, mask)

    for head, cause in [(NeedsMore, "needs 'features'"), (ReturnsTwo, "returns 2 tensors")]:
        with pytest.raises(TypeError, match=f"{cause}.* Wrap it in a module"):
            skxai.explain(TransformersTextModel(*zoo.own_head(head)), TEXT)


def test_a_tuple_of_two_texts_is_warned_of():
    with pytest.warns(UserWarning, match=r"two separate documents.* \[pair\]"):
        assert len(skxai.explain(zoo.model("pairs-bert"), PAIR)) == 2


@pytest.mark.slow
def test_a_real_reranker_with_lora():
    name = "cross-encoder/ms-marco-MiniLM-L6-v2"
    try:
        model, tokenizer = TransformersTextModel(name)._loaded
    except OSError:
        pytest.skip(f"{name} cannot be downloaded")
    config = peft.LoraConfig(task_type="SEQ_CLS", target_modules=["query", "value"])
    tuned = peft.get_peft_model(model, config)
    pair = "How many people live in Berlin?", "Berlin has a population of 3,520,031 inhabitants."
    why = skxai.explain(TransformersTextModel(tuned, tokenizer), [pair])[0]
    assert why.value == pytest.approx(logit_of(tuned, tokenizer)(pair).item(), abs=1e-3)
    assert why.value > 5
