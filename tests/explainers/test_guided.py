"""Searches within a budget, models behind an API, and what a long job says of itself."""

import re
import warnings
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer

from skxai import CounterfactualExplainer, EIExplainer, FunctionTextModel, LRPExplainer
from skxai._adapters import adapt
from skxai._explainers import progress
from skxai._tasks.targets import Question
from tests import zoo

LONG = " ".join(zoo.X[:4])
FILLER = "The bus came at noon and we all sat down near the back. "
NEEDLE = FILLER * 7 + "It was a total waste of my time. " + FILLER * 9


class Service:
    """A model behind an API, which notes what it is sent."""

    def __init__(self, answer=zoo.count_praise, on_call=None):
        self.answer, self.on_call, self.calls = answer, on_call, []

    def __call__(self, texts):
        self.calls.append(list(texts))
        if self.on_call:
            self.on_call(texts)
        return self.answer(texts)

    def explaining(self, make, **settings):
        """Return a fitted explainer, and forget what its `fit` has sent."""
        explainer = make(FunctionTextModel(self, classes=["neg", "pos"], **settings)).fit(["a b"])
        self.calls.clear()
        return explainer

    @property
    def texts(self):
        return [text for call in self.calls for text in call]


def wasted(texts):
    return [0.1 if re.search("total|waste", text) else 0.8 for text in texts]


def labels(texts):
    return ["neg" if "waste" in text else "pos" for text in texts]


@pytest.mark.parametrize(
    "name", ["bert", "sentence", "prompt", "cnn", "svm", "forest", "tags-bert"]
)
@pytest.mark.parametrize("response", ["auto", "score"])
def test_guided_effects_are_those_of_the_exhaustive_search(name, response):
    text = " ".join(LONG.split()[:30])
    explainer = EIExplainer(zoo.model(name), response=response, scale="difference").fit([text])
    whole = explainer.explain_classes([text])
    guided = explainer.set_params(search="guided", budget=30).explain_classes([text])
    for everything, why in zip(whole, guided, strict=True):
        effect_of = dict(
            zip(map(tuple, everything.spans.tolist()), everything.span_scores, strict=True)
        )
        assert 10 < len(why.spans) < 30
        assert_allclose(why.span_scores, [effect_of[tuple(s)] for s in why.spans], atol=1e-4)
        outside = np.ones(len(why.scores), bool)
        for phrase in why.phrases:
            assert phrase.score == pytest.approx(effect_of[phrase.start, phrase.stop], abs=1e-4)
            assert why.scores[phrase.start : phrase.stop].sum() == pytest.approx(phrase.score)
            assert outside[phrase.start : phrase.stop].all()
            outside[phrase.start : phrase.stop] = False
        assert not why.scores[outside].any()
    assert explainer.set_params(budget=1000).explain_classes([text]) == whole


@pytest.mark.parametrize("budget", [3, 4, 5, 9, 48])
@pytest.mark.parametrize("granularity", ["word", "sentence"])
def test_the_budget_is_never_exceeded(budget, granularity, monkeypatch):
    settings = {"search": "guided", "budget": budget, "granularity": granularity}
    service = Service()
    service.explaining(lambda model: EIExplainer(model, **settings)).explain_classes([LONG])
    assert 1 < len(service.texts) <= budget

    explainer, rows = EIExplainer(zoo.model("bert"), **settings).fit([LONG]), []
    table = zoo.model("bert")._loaded[0].get_input_embeddings()
    with table.register_forward_hook(lambda _, ids, __: rows.append(len(ids[0]))):
        explainer.explain_classes([LONG])
    assert 1 < sum(rows) <= budget

    explainer, rows = EIExplainer(zoo.model("boosting"), **settings).fit([LONG]), []
    transform = CountVectorizer.transform
    monkeypatch.setattr(
        CountVectorizer, "transform", lambda s, X: rows.append(len(X)) or transform(s, X)
    )
    explainer.explain([LONG])
    assert 1 < sum(rows) <= budget


def test_relevance_leads_to_the_strongest_phrase_of_a_linear_model():
    explainer = EIExplainer(zoo.model("svm")).fit([LONG])
    strongest = [np.abs(why.span_scores).max() for why in explainer.explain([LONG])]
    [why] = explainer.set_params(search="guided", budget=20).explain([LONG])
    assert np.abs(why.span_scores).max() == pytest.approx(strongest[0])
    assert why.span_scores.min() < 0 < why.span_scores.max()
    assert "Only the 18 most promising spans" in why.note


def test_sentences_and_halves_find_a_phrase_without_relevance():
    service = Service(wasted)
    [why] = service.explaining(lambda model: EIExplainer(model, search="guided")).explain([NEEDLE])
    [phrase] = why.phrases
    assert "total waste" in phrase.text
    assert phrase.score == pytest.approx(100 * 0.7 / 0.9)
    assert len(service.texts) <= 48


@pytest.mark.parametrize("budget", [2, 4.5, None, "all", True])
def test_a_bad_budget_is_refused(budget):
    with pytest.raises(ValueError, match="budget must be 'auto' or a whole number"):
        EIExplainer(zoo.model("svm"), budget=budget).fit([LONG])


def test_the_importance_step_has_no_budget():
    explainer = EIExplainer(zoo.model("svm-regressor"), search="guided").fit([LONG])
    with pytest.raises(ValueError, match="cannot keep to a budget"):
        explainer.explain([LONG], y_true=[5])


@pytest.mark.parametrize("name", ["sentence", "prompt", "bert"])
def test_relevance_of_a_masked_copy_lands_on_the_words_that_stay(name):
    model, gone = zoo.model(name), np.array([0, 2, 3])
    explainer = LRPExplainer(model).fit([LONG])
    adapter, inputs = adapt(model, ["Dullness of the cast, slowly good"])
    [document] = adapter.read(inputs)
    [masked] = explainer._explain(adapter, [document.without(gone)], [[Question(1)]])
    assert masked.value == pytest.approx(
        adapter.predict([document.without(gone)], "score").outputs[0, 1], abs=1e-4
    )
    if name != "bert":
        [cut] = explainer.explain(["of , slowly good"], target=model.classes_[1])
        assert_allclose(np.delete(masked.scores, gone), cut.scores, atol=1e-5)
        assert not masked.scores[gone].any()


def test_a_guided_counterfactual_is_confirmed_and_takes_fewer_passes():
    n_texts = {}
    for search in ("guided", "auto"):
        service = Service(labels)
        explainer = service.explaining(
            lambda model, search=search: CounterfactualExplainer(model, search=search),
            response="label",
        )
        [why] = explainer.explain([NEEDLE])
        assert ([phrase.text for phrase in why.phrases], why.counterfactual) == (["waste"], "pos")
        n_texts[search] = len(service.texts)
    assert n_texts["guided"] < n_texts["auto"] / 3


@pytest.mark.slow
def test_a_costly_model_gets_a_guided_counterfactual():
    model, texts = zoo.model("sentence"), [text for text in zoo.X[:12] if len(text.split()) > 15]
    explanations = CounterfactualExplainer(model).fit(texts).explain(texts)
    assert explanations == CounterfactualExplainer(model, search="guided").fit(texts).explain(texts)
    found = [why for why in explanations if why.phrases]
    assert len(found) > len(texts) / 2
    for why in found:
        text = why.text
        for phrase in reversed(why.phrases):
            start, stop = why.offsets[phrase.start, 0], why.offsets[phrase.stop - 1, 1]
            text = f"{text[:start]} {text[stop:]}"
        assert model.predict([text])[0] == why.counterfactual != why.prediction


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        EIExplainer,
        lambda model: EIExplainer(model, search="early_stopping"),
        lambda model: EIExplainer(model, search="guided"),
        CounterfactualExplainer,
    ],
)
def test_a_service_gets_small_batches_and_no_text_twice(make):
    short = [text[:60] for text in zoo.X[:60]]
    service, X = Service(), [zoo.X[0], *short, zoo.X[0]]  # more than one chunk
    explainer = service.explaining(make, batch_size=7)
    explanations = explainer.explain_classes(X, which=1)
    assert max(map(len, service.calls)) == 7
    assert Counter(service.texts).most_common(1)[0][1] == 1
    n_texts = len(service.texts)
    assert explainer.explain(X) == explanations == Service().explaining(make).explain(X)
    assert len(service.texts) == 2 * n_texts  # the service may have changed in between


def test_a_function_that_gives_only_labels():
    explainer = Service(labels).explaining(EIExplainer, response="label")
    found, blank = explainer.explain(["A waste of time", "A fine film"])
    assert [(phrase.text, phrase.score) for phrase in found.phrases] == [("waste", 1)]
    assert (found.prediction, found.unit, found.note) == ("neg", "effect on the answer", "")
    assert "gives only a label" in blank.note
    assert explainer.estimator.predict(["waste", "good"]).tolist() == ["neg", "pos"]
    assert not hasattr(explainer.estimator, "predict_proba")

    def tag(texts):
        return [[word for word in ("cast", "plot") if word in text] for text in texts]

    tagger = FunctionTextModel(tag, classes=["cast", "plot"], response="label", task="multilabel")
    [why] = EIExplainer(tagger).fit(["a"]).explain(["the plot, the cast"], target="plot")
    assert (why.prediction, [phrase.text for phrase in why.phrases]) == (("cast", "plot"), ["plot"])


@pytest.mark.parametrize(
    ("function", "settings", "message"),
    [
        (lambda texts: ["Neg."] * len(texts), {}, "'Neg.', which is not one of"),
        (lambda texts: "neg", {}, "one answer for each text"),
        (labels, {"response": "probability"}, "pass response='label'"),
        (labels, {"classes": None}, "needs the possible labels"),
        (labels, {"batch_size": 0}, "batch_size must be"),
    ],
)
def test_bad_labels_are_refused(function, settings, message):
    model = FunctionTextModel(function, classes=["neg", "pos"], response="label")
    with pytest.raises(ValueError, match=message):
        EIExplainer(model.set_params(**settings)).fit(["a film"])


@pytest.mark.parametrize("name", ["bert", "sentence", "prompt", "prompt-t5", "function", "forest"])
def test_progress_advances_within_one_document(name):
    steps = []
    explainer = EIExplainer(zoo.model(name)).fit([LONG])
    with progress.listening(lambda *step: steps.append(step)):
        [why] = explainer.explain([LONG])
    done, planned = np.array(steps).T
    assert set(planned) == {len(why.spans) + 1}
    assert len(set(done)) >= 3
    assert done[-1] == planned[0]
    assert (np.diff(done) >= 0).all()


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def slow_service(clock, seconds_a_text, seconds_a_call=0):
    def wait(texts):
        clock.now += seconds_a_call + seconds_a_text * len(texts)

    return Service(on_call=wait)


@pytest.mark.parametrize("batch_size", [None, 5])
def test_a_long_job_says_so_at_its_start(clock, batch_size):
    service = slow_service(clock, 0.5)
    explainer = service.explaining(EIExplainer, batch_size=batch_size)
    message = r"about 9 minutes\. To speed it up, use search='guided', which takes 48"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(UserWarning, match=message):
            explainer.explain([NEEDLE, ""])
        assert len(service.texts) <= 16
        clone(explainer).set_params(search="guided").fit(["a"]).explain([NEEDLE])
    with pytest.warns(UserWarning, match="This will take") as caught:
        explainer.explain([NEEDLE, NEEDLE[9:]])
    assert len(caught) == 1


@pytest.mark.filterwarnings("error")
def test_a_short_job_keeps_silent(clock):
    slow_service(clock, 0.02, seconds_a_call=1).explaining(EIExplainer).explain([NEEDLE])
