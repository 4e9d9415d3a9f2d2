"""The check by real deletions, against editing the text by hand."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import skxai
from skxai import AutoExplainer, FunctionTextModel, TransformersTextModel
from skxai._adapters.torch.network import TorchAdapter
from skxai.audit import TermRemover
from skxai.metrics import compare_explainers
from skxai.models import make_svm
from tests import zoo
from tests.explainers.test_shapley import counting
from tests.spans import models as span_models

TEXT = "the cast was not good but the music was superb"
WORDS = TEXT.split()


def without(word, words=WORDS):
    return " ".join(words[:word] + words[word + 1 :])


@pytest.mark.parametrize(
    "name",
    """svm cnn lstm svm-regressor svm-characters characters bayes table forest calibrated function
    torch-gru bert bert-zero-shot sentence prompt tags-svm tags-one-vs-rest tags-bert""".split(),
)
def test_each_deletion_is_what_explaining_the_edited_text_gives(name):
    X = zoo.inputs(name, [TEXT, *map(without, range(len(WORDS)))])
    explainer = AutoExplainer(zoo.model(name)).fit(X)
    [why] = explainer.explain(X[:1])
    question = {} if why.target is None else {"target": why.target}
    if len(why.classes) > 2:
        question["against"] = next(label for label in why.classes if label != why.target)
        [why] = explainer.explain(X[:1], **question)
    edited = explainer.set_params(check=False).explain(X[1:], **question)
    assert [(one.start, one.stop, one.text) for one in why.deletions] == [
        (place, place + 1, word) for place, word in enumerate(WORDS)
    ]
    for deletion, other in zip(why.deletions, edited, strict=True):
        assert deletion.prediction == pytest.approx(other.prediction, abs=1e-4)
        if other.unit == why.unit or name != "forest":  # a forest's log-odds may be infinite
            assert_allclose(deletion.effect, why.value - other.value, atol=1e-4)


@pytest.mark.parametrize("name", ["bayes", "cnn", "sentence"])
def test_against_several_classes_the_effect_is_on_the_log_odds(name):
    model = zoo.model(name)
    why = skxai.explain(model, TEXT)
    texts = [TEXT, *map(without, range(len(WORDS)))]
    log_odds = logit(model.predict_proba(texts)[:, list(model.classes_).index(why.target)])
    assert_allclose([one.effect for one in why.deletions], log_odds[0] - log_odds[1:], atol=1e-4)


def test_a_word_leaves_no_space_behind_and_each_segment_stays_its_own():
    seen = []
    model = FunctionTextModel(lambda pairs: seen.extend(pairs) or [len("".join(p)) for p in pairs])
    [why] = skxai.explain(model, [("Not good, really", "(very dull)")])
    edits = [
        ("good, really", "(very dull)"),
        ("Not, really", "(very dull)"),
        ("Not good,", "(very dull)"),
        ("Not good, really", "(dull)"),
        ("Not good, really", "(very)"),
    ]
    assert set(edits) <= set(seen)
    assert [one.prediction for one in why.deletions] == [len("".join(pair)) for pair in edits]
    [held] = AutoExplainer(model).fit(edits).explain([edits[0]], segments=1)
    assert [(one.start, one.text) for one in held.deletions] == [(0, "very"), (1, "dull")]


def test_a_remover_reads_the_shortened_text_again():
    svm = make_svm().fit(["so good", "not good", "not bad"], [1, 0, 1])
    model = make_pipeline(TermRemover(["not good"]), svm)
    why = skxai.explain(model, "not so good", target=1)
    whole, after = model.decision_function(["not so good", "not good"])
    assert_allclose(why.deletions[1].effect, whole - after)


@pytest.mark.parametrize(("n_words", "n_deleted"), [(0, 0), (1, 1), (40, 40), (41, 5), (500, 5)])
def test_every_word_of_a_short_text_is_deleted_and_the_strongest_of_a_long_one(n_words, n_deleted):
    why = skxai.explain(zoo.model("svm"), " ".join(zoo.WORDS[i % 60] for i in range(n_words)))
    deleted = [one.start for one in why.deletions]
    assert len(deleted) == n_deleted
    sizes = np.abs(why.scores)
    assert sizes[deleted].min(initial=1) >= np.delete(sizes, deleted).max(initial=0) - 1e-4


def test_punctuation_does_not_count_toward_the_forty_words():
    why = skxai.explain(zoo.model("bert"), "good, " * 39 + "cast .")
    assert len(why.deletions) == len(why.scores) == 80


@pytest.mark.parametrize("budget", [3, 4, 5, 8, 22, 64, 300])
@pytest.mark.parametrize("name", ["function", "calibrated"])
def test_deletions_count_toward_a_budget(name, budget):
    asked, inner = [], zoo.model(name)
    if name == "function":
        model, asked = counting(lambda text: text.count("good"))
    else:  # its decisions take a call of their own
        model = make_pipeline(FunctionTransformer(lambda X: asked.extend(X) or X), inner)
    explainer = AutoExplainer(model, budget=budget).fit([TEXT])
    explainer.explain([TEXT])  # this finishes the checks of the model
    asked.clear()
    [why] = explainer.explain([TEXT])
    assert len(why.deletions) <= len(asked) <= budget
    assert (len(why.deletions) == len(WORDS)) == (budget >= (22 if name == "function" else 64))


def test_deletions_never_cost_exact_shapley_values():
    model = counting(lambda text: len(text.split()) ** 2)[0]
    why = skxai.explain(model, "a b c d e", budget=36)
    assert (why.errors, len(why.deletions)) == (None, 3)


@pytest.fixture
def n_passes(monkeypatch):
    sizes, batch_of = [], TorchAdapter._batch

    def counted(adapter, ids, *arguments):
        sizes.append(len(ids))
        return batch_of(adapter, ids, *arguments)

    monkeypatch.setattr(TorchAdapter, "_batch", counted)
    return sizes


def test_transform_makes_no_check_unless_it_is_told_to(n_passes):
    default, never, always = (
        AutoExplainer(zoo.model("bert"), check=check, output="attributions").fit([TEXT])
        for check in ("auto", False, True)
    )
    expected = never.transform([TEXT]).toarray()
    n_passes.clear()
    assert_allclose(default.transform([TEXT]).toarray(), expected)
    assert sum(n_passes) == 4
    [why] = default.explain([TEXT])
    assert default.count_evaluations([TEXT]) >= sum(n_passes) - 4 > 20
    assert_allclose(always.transform([TEXT]).sum(), why.scores.sum())
    assert never.explain([TEXT])[0].deletions == ()
    with pytest.raises(ValueError, match="check must be"):
        default.set_params(check="yes").explain([TEXT])


@pytest.mark.slow
def test_a_comparison_takes_its_vectors_from_transform():
    explainer, X, y = AutoExplainer(zoo.model("prompt")).fit(zoo.X), zoo.X[:12], zoo.LABELS[:12]
    [checked, _] = compare_explainers({"auto": explainer}, X, y, random_state=0)["epi"]
    explainer.set_params(check=False)
    assert compare_explainers({"auto": explainer}, X, y, random_state=0)["epi"].iloc[0] == checked


def test_an_explainer_from_an_older_release_keeps_its_numbers():
    today = AutoExplainer(zoo.model("bert")).fit([TEXT])
    state = {**today.__getstate__(), "_skxai_format": 2}
    del state["check"]
    old = object.__new__(AutoExplainer)
    old.__setstate__(state)
    masks = skxai.LRPExplainer(today.estimator, n_masks=3, contrastive=True).fit([TEXT])
    [why] = pickle.loads(pickle.dumps(old)).explain([TEXT])
    assert_allclose(why.scores, masks.explain([TEXT])[0].scores)
    assert why.deletions == ()


# Spans


def test_an_entity_is_scored_where_it_stands_after_the_deletion():
    model = span_models.model("tagger")
    lrp = skxai.LRPExplainer(model).fit([TEXT])
    for why in AutoExplainer(model).fit([TEXT]).explain_classes([TEXT]):
        span = why.target
        for deletion in why.deletions:
            start, stop = why.offsets[deletion.start]
            shorter = without(deletion.start)
            found = model.predict([shorter])[0]
            assert [(s.text, s.label) for s in deletion.prediction] == [
                (s.text, s.label) for s in found
            ]
            assert all(TEXT[s.start] == s.text[0] for s in deletion.prediction)
            if (start, stop) == (span.start, span.stop):
                assert deletion.effect == np.inf
            elif stop <= span.start or span.stop <= start:
                shift = (stop - start + 1) * (stop <= span.start)
                moved = skxai.Span(span.text, span.start - shift, span.stop - shift, span.label)
                [after] = lrp.explain([shorter], target=moved)
                assert_allclose(deletion.effect, why.value - after.value, atol=1e-4)
        assert pickle.loads(pickle.dumps(why)) == why


def test_an_extracted_answer_is_scored_without_each_word_of_the_question():
    model, question = span_models.model("reader"), "was the cast good".split()
    [why] = skxai.explain(model, [(" ".join(question), TEXT)], target="music")
    pairs = [(without(word, question), TEXT) for word in range(4)]
    after = skxai.LRPExplainer(model).fit(pairs).explain(pairs, target="music")
    effects = [why.value - other.value for other in after]
    assert_allclose([one.effect for one in why.deletions[:4]], effects, atol=1e-4)
    assert [one.prediction for one in why.deletions[:4]] == list(model.predict(pairs))


def test_a_generated_answer_is_scored_again_and_not_written_again():
    model = span_models.model("llama")
    why = skxai.explain(model, TEXT, target="So.")
    values = [
        span_models.log_probability(model, span_models.chat(text), "So.")
        for text in map(without, range(len(WORDS)))
    ]
    assert_allclose([one.effect for one in why.deletions], why.value - np.array(values), atol=1e-4)
    assert {one.prediction for one in why.deletions} == {None}
    assert "less likely" in why.to_html()


@pytest.mark.slow
def test_distilbert_shows_the_word_that_flips_it():
    name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    text = "The room was clean and the staff were friendly, but I will never come back"
    try:
        why = skxai.explain(model := TransformersTextModel(name), text)
    except OSError:
        pytest.skip(f"{name} cannot be downloaded")
    flips = [one.text for one in why.deletions if one.prediction != why.prediction]
    assert why.tokens[why.scores.argmax()] == "never"
    assert "never" in flips
    assert model.predict([text.replace("never ", "")])[0] != why.prediction
