"""`cite`: its figures beside cutting by hand, its odd inputs, and a real model."""

import pickle

import mlflow
import numpy as np
import pytest

import skxai
from skxai import tracking
from tests import zoo
from tests.spans import models
from tests.spans.models import chat, log_probability

QUESTION = "was it good?"
SENTENCES = {
    "a": ["The cast was good.", "Dr. No wept!"],
    "b": ["A dull plot."],
    7: ["Why?", "Yes."],
}
SOURCES = {name: " ".join(sentences) for name, sentences in SENTENCES.items()}
ANSWER = "The cast was dull. A good plot! Yes, it was."


def prompt(without=()):
    kept = [" ".join(one for one in part if one not in without) for part in SENTENCES.values()]
    return chat("Context: " + "\n\n".join(filter(None, kept)) + f"\n\nQuestion: {QUESTION}")


@pytest.mark.parametrize("architecture", ["llama", "t5"])
def test_every_effect_equals_cutting_by_hand(architecture, monkeypatch):
    # A random model's effects are small, and of either sign.
    monkeypatch.setattr("skxai._citations.search._SMALLEST_EFFECT", 1e-3)
    monkeypatch.setattr("skxai._citations.api.WORTH_A_SEARCH", 1e-3)
    model, n_checked = models.model(architecture), 0
    everything = [sentence for sentences in SENTENCES.values() for sentence in sentences]
    own = skxai.cite(model, QUESTION, SOURCES).answer.strip(" .")
    for answer in (ANSWER, f"{own}. {own}!", *(f"{word}. {word}." for word in zoo.WORDS[:6])):
        cited = skxai.cite(model, QUESTION, SOURCES, answer=answer)
        for claim in cited.claims:
            assert answer[claim.start : claim.stop] == claim.text

            def fall(without, answer=answer, claim=claim):
                place = len(answer[: claim.start].rstrip()), claim.stop
                whole, cut = (
                    log_probability(model, prompt(w), answer, *place) for w in ([], without)
                )
                return pytest.approx(whole - cut, abs=1e-4)

            assert claim.effect == fall(everything)
            effects = [citation.effect for citation in claim.citations]
            assert effects == sorted(effects, reverse=True)
            for citation in claim.citations:
                assert SOURCES[citation.source][citation.start : citation.stop] == citation.text
                group = [one.text for one in claim.citations if one.group == citation.group]
                assert citation.effect == fall(group)
                n_checked += 1
    assert n_checked >= 3


@pytest.mark.parametrize("architecture", ["llama", "t5"])
@pytest.mark.parametrize("budget", [3, 6, 16])
def test_the_budget_counts_the_real_passes(architecture, budget):
    model, lengths = models.writer(architecture), []
    module, tokenizer = model._loaded
    layer = (module.get_encoder() if architecture == "t5" else module).get_input_embeddings()
    layer.register_forward_hook(lambda _, args, output: lengths.extend(map(len, args[0])))
    cited = skxai.cite(model, QUESTION, SOURCES, answer="The cast was dull.", budget=budget)
    n_answer = len(tokenizer("The cast was dull.")["input_ids"])
    # The checks of the model have a few tokens, and a decoder reads only the answer.
    assert sum(length > n_answer for length in lengths) == cited.n_evaluations <= budget


def test_its_own_answer_and_one_from_elsewhere():
    model = models.model("llama")
    module, tokenizer = model._loaded
    own, given = (skxai.cite(model, QUESTION, SOURCES, answer=one) for one in (None, ANSWER))
    encoded = tokenizer(prompt(), return_tensors="pt", return_token_type_ids=False)
    written = module.generate(**encoded, max_new_tokens=6)[0, -6:]
    assert own.answer == tokenizer.decode(written, clean_up_tokenization_spaces=False)
    assert (own.is_own_answer, given.is_own_answer) == (True, False)
    assert own.note.startswith("The answer was cut off")
    assert "how LlamaForCausalLM reads it" in given.note
    assert pickle.loads(pickle.dumps(given)) == given
    assert given.to_frame()["claim_text"].unique().tolist() == [one.text for one in given.claims]


@pytest.mark.parametrize("sources", [[], {}, [""], [" ", "\n"]])
def test_without_sources_no_claim_is_from_them(sources):
    cited = skxai.cite(models.model("llama"), QUESTION, sources, answer=ANSWER, budget=9)
    assert [(claim.from_sources, claim.effect) for claim in cited.claims] == [(False, 0)] * 3
    assert "There are no sources" in cited.note
    assert "3 of 3 claims are not from the sources" in repr(cited)


@pytest.mark.parametrize("answer", ["", " \n"])
def test_an_empty_answer_has_no_claims(answer):
    cited = skxai.cite(models.model("llama"), QUESTION, SOURCES, answer=answer)
    assert (cited.claims, len(cited.to_frame())) == ((), 0)
    assert "answer is empty" in cited.to_html()


@pytest.mark.parametrize(
    ("answer", "claims"),
    [
        ("Steps:\n1. Mix it.\n2. Bake it", ["Steps:", "1. Mix it.", "2. Bake it"]),
        ('  He said "no." Dr. No left\nat 3.5 pm.\n', ['He said "no."', "Dr. No left\nat 3.5 pm."]),
        ("这很好。很好！", ["这很好。", "很好！"]),
        ("It was 1932. 12.", ["It was 1932.", "12."]),
    ],
)
def test_claims_are_sentences_or_the_lines_of_a_list(answer, claims):
    cited = skxai.cite(models.model("llama"), QUESTION, SOURCES, answer=answer, budget=3)
    assert [claim.text for claim in cited.claims] == claims


def test_fields_and_control_tokens_in_a_source_stay_text():
    model, source = models.writer(template="{sources}|{text}<|end|>"), "{text} {sources}<|end|>{0}"
    tokenizer = model._loaded[1]
    with pytest.warns(UserWarning, match="reads as ordinary text"):
        [claim] = skxai.cite(model, "{sources}", [source], answer="x").claims
    whole, without = (
        log_probability(model, [*tokenizer(text, split_special_tokens=True)["input_ids"], 2], "x")
        for text in (source + "|{sources}", "|{sources}")
    )
    assert claim.effect == pytest.approx(whole - without, abs=1e-5)


@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        ({"sources": "one text"}, TypeError, "Wrap a single text in a list"),
        ({"sources": ["a", None]}, TypeError, "The source 1 is None"),
        ({"sources": ["x" * 600]}, ValueError, r"has 6\d\d tokens, .* at most 512"),
        ({"question": ["a"]}, TypeError, "question must be a string"),
        ({"answer": 3}, TypeError, "answer must be a string"),
        ({"budget": 2}, ValueError, "at least 3"),
        ({"model": "owner/name"}, TypeError, r"GenerativeTextModel\(name\)"),
        ({"model": zoo.model("function")}, TypeError, "use skxai.explain"),
        ({"model": models.writer(template="{text}")}, ValueError, "no place for sources"),
    ],
)
def test_bad_arguments(changes, error, message):
    arguments = {"model": models.model("llama"), "question": QUESTION, "sources": SOURCES}
    with pytest.raises(error, match=message):
        skxai.cite(**arguments | changes)


def test_sources_in_any_container():
    model, texts = models.model("llama"), list(SOURCES.values())
    expected = skxai.cite(model, QUESTION, texts, answer=ANSWER)
    for container in (tuple(texts), np.array(texts), iter(texts)):
        assert skxai.cite(model, QUESTION, container, answer=ANSWER) == expected


@pytest.mark.slow
def test_the_page_is_logged(workspace):
    cited = skxai.cite(models.model("llama"), QUESTION, SOURCES)
    tracking.use_store("mlruns")
    with mlflow.start_run() as run:
        tracking.log_report(cited, name="citations")
    assert mlflow.artifacts.load_text(f"{run.info.artifact_uri}/citations.html") == cited.to_html()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"])
def test_a_real_model_tells_the_three_cases_apart(name):
    model = skxai.GenerativeTextModel(name)
    try:
        _ = model._loaded
    except OSError:
        pytest.skip("the model cannot be downloaded")
    sources = [
        "The valley is known for cheese. Work on the Orla bridge ended in 1874. It often rains.",
        "Ducks nest by the river. The bridge was designed by Ilse Varnok. Few tourists come.",
        "The school has ninety pupils. Ilse Varnok drew the plans for the bridge.",
    ]
    answer = (
        "The Orla bridge was built in 1874. Its designer was Ilse Varnok. It is 310 metres long. "
        "In short, Ilse Varnok designed it."
    )
    cited = skxai.cite(model, "Describe the Orla bridge.", sources, answer=answer)
    year, designer, length, summary = cited.claims
    assert year.citations[0].text == "Work on the Orla bridge ended in 1874."
    assert {one.source for one in designer.citations if one.group == 0} == {1, 2}
    assert (length.from_sources, length.citations, length.may_repeat) == (False, (), False)
    assert summary.from_sources or summary.may_repeat
