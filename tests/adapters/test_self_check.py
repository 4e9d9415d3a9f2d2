"""Models that would give a plausible but wrong heatmap, if `fit` took them on trust."""

import copy
import inspect
import pickle
import warnings

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from scipy.special import logsumexp
from scipy.stats import spearmanr
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, ComplementNB, MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, SVR, LinearSVC

import skxai
from skxai import (
    BaselineExplainer,
    EIExplainer,
    ExternalExplainer,
    FunctionTextModel,
    LRPExplainer,
    SensitivityExplainer,
    TorchTextModel,
)
from skxai._adapters import inspect_model
from tests import zoo
from tests.cases import slow

TEXT = "The cast was good but the plot was not"
LONG = " ".join(text for text, label in zip(zoo.X, zoo.LABELS, strict=True) if label == "positive")[
    :4000
]


def pipeline(final, y=zoo.LABELS, vectorizer=CountVectorizer):
    return make_pipeline(vectorizer(), final).fit(zoo.X, y)


def without_each_word(why):
    return [f"{why.text[:start]} {why.text[stop:]}" for start, stop in why.offsets]


@pytest.mark.parametrize("y", [zoo.LABELS, zoo.THREE])
@pytest.mark.parametrize("final", [MultinomialNB, ComplementNB, BernoulliNB])
def test_the_score_of_naive_bayes_is_its_log_odds(final, y):
    model = pipeline(final(), y)
    [why] = EIExplainer(model, response="score", max_phrase_length=1).fit(zoo.X).explain([LONG])
    joint = model[-1].predict_joint_log_proba(model[0].transform([LONG, *without_each_word(why)]))
    is_target = model.classes_ == why.target
    log_odds = joint[:, is_target][:, 0] - logsumexp(joint[:, ~is_target], axis=1)
    assert why.unit == "effect on the log-odds"
    assert why.value == pytest.approx(log_odds[0])
    assert_allclose(why.span_scores, log_odds[0] - log_odds[1:], atol=1e-8)
    assert why.phrases


def test_a_saturated_probability_says_why_it_is_blank_and_what_to_do():
    model = pipeline(MultinomialNB())
    assert model.predict_proba([LONG]).max() == 1
    with pytest.warns(UserWarning, match="so sure .* response='score'"):
        blank, other = EIExplainer(model).fit(zoo.X).explain([LONG, TEXT])
    assert not blank.scores.any()
    assert "response=&#39;score&#39;" in blank.to_html()
    assert other.note == ""


def test_any_classifier_has_a_score():
    model = zoo.model("function")
    explainer = EIExplainer(model, response="score", max_phrase_length=1).fit(zoo.X)
    [why] = explainer.explain(["good good bad"], target="positive")
    assert_allclose([why.value, *why.scores], [0.7, 1, 1, -1])


@pytest.mark.parametrize("final", [MultinomialNB, ComplementNB])
def test_lrp_splits_the_joint_log_likelihood(final):
    model = pipeline(final(), zoo.THREE)
    explanations = LRPExplainer(model, bias_factor=0).fit(zoo.X).explain_classes(["good plot"])
    columns = [model[0].vocabulary_[word] for word in ("good", "plot")]
    [joint] = model[-1].predict_joint_log_proba(model[0].transform(["good plot"]))
    assert_allclose([why.value for why in explanations], joint)
    assert_allclose([why.scores for why in explanations], model[-1].feature_log_prob_[:, columns])
    assert "contrastive=True" in explanations[0].note
    [contrast] = LRPExplainer(model, contrastive=True).fit(zoo.X).explain(["the superb plot"])
    assert (contrast.note, contrast.tokens[contrast.scores.argmax()]) == ("", "superb")


@pytest.mark.parametrize(
    ("final", "y"),
    [
        (SVC(kernel="linear"), zoo.LABELS),
        (SVR(kernel="linear"), zoo.RATINGS),
        (OneVsRestClassifier(LinearSVC()), zoo.LABELS),
        (OneVsRestClassifier(LogisticRegression()), zoo.THREE),
    ],
)
def test_more_linear_models_have_lrp_and_the_fast_path(final, y):
    model = pipeline(final, y, TfidfVectorizer)
    why = LRPExplainer(model).fit(zoo.X).explain_classes([TEXT])[-1]
    own = getattr(model, "decision_function", model.predict)([TEXT]).ravel()[-1]
    assert why.scores.sum() == pytest.approx(own)
    assert EIExplainer(model).fit(zoo.X).explain([TEXT])[0].algorithm == "linear"


def test_votes_between_pairs_of_classes_are_not_called_linear():
    with pytest.raises(ValueError, match="votes between pairs"):
        LRPExplainer(pipeline(SVC(kernel="linear"), zoo.THREE)).fit(zoo.X)


@pytest.mark.parametrize("explainer", [EIExplainer, BaselineExplainer, LRPExplainer])
@pytest.mark.filterwarnings("ignore:Some explanations are blank")
def test_clipped_probabilities_that_tie_do_not_change_the_prediction(explainer):
    model = pipeline(SGDClassifier(loss="modified_huber", random_state=0), np.arange(120) % 10)
    X = [text[:40] for text in zoo.X]
    assert (model.predict_proba(X).argmax(axis=1) != model.predict(X)).sum() > 5
    explanations = explainer(model).fit(X).explain(X)
    assert [why.prediction for why in explanations] == model.predict(X).tolist()
    assert [why.target for why in explanations] == model.predict(X).tolist()


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("explainer", [EIExplainer, LRPExplainer, SensitivityExplainer])
def test_half_precision_keeps_what_it_measures(explainer, dtype):
    settings = {"response": "score", "max_phrase_length": 1} if explainer is EIExplainer else {}
    full = zoo.model("torch-cnn")
    half = TorchTextModel(
        copy.deepcopy(full.module).to(dtype), zoo.VOCABULARY, classes=full.classes
    )
    [first], [second] = (
        explainer(m, **settings).fit([TEXT]).explain([TEXT], target="a") for m in (full, half)
    )
    assert spearmanr(first.scores, second.scores).statistic > 0.95
    assert np.count_nonzero(second.scores) >= len(second.scores) - 1


def test_rounding_follows_a_list_of_single_precision_numbers():
    def noisy_sum(texts):
        # The order of a sum changes its last bit, and one word changes nothing else.
        values = [np.float32(0.1) * (7 + ("good" in text)) for text in texts]
        return [
            float(np.nextafter(v, 1) if "the" in t else v)
            for v, t in zip(values, texts, strict=True)
        ]

    [why] = (
        EIExplainer(FunctionTextModel(noisy_sum), max_phrase_length=1)
        .fit(["x"])
        .explain(["the good"])
    )
    assert [phrase.text for phrase in why.phrases] == ["good"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("explainer", [SensitivityExplainer, LRPExplainer])
def test_a_quantized_module_has_no_gradient(explainer):
    module = torch.ao.quantization.quantize_dynamic(zoo.seeded(zoo.KimCNN), {torch.nn.Linear})
    with pytest.raises(ValueError, match="quantized Linear has no gradient"):
        explainer(TorchTextModel(module, zoo.VOCABULARY, classes=list("abc"))).fit([TEXT])


@pytest.mark.filterwarnings("ignore")
def test_a_scripted_modules_final_sigmoid_is_not_squashed_again():
    class Binary(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.embedding, self.head = torch.nn.Embedding(len(zoo.WORDS), 4), torch.nn.Linear(4, 1)

        def forward(self, ids):
            return self.head(self.embedding(ids).mean(1)).sigmoid()

    module, ids = zoo.seeded(Binary), torch.tensor([[zoo.VOCABULARY["good"]]])
    model = TorchTextModel(torch.jit.trace(module, ids), zoo.VOCABULARY, classes=[0, 1], mask_id=0)
    assert model.predict_proba(["good"])[0, 1] == pytest.approx(module(ids).item())


def test_documents_that_influence_one_another_are_run_apart():
    def centred(module, ids, lengths):
        logits = module(ids)
        return logits - 0.5 * logits.mean(dim=0)

    model = TorchTextModel(
        zoo.seeded(zoo.KimCNN), zoo.VOCABULARY, classes=list("abc"), forward=centred
    )
    X = ["a good film", "a bad plot"]
    assert_allclose(model.predict_proba(X), [model.predict_proba([text])[0] for text in X])


@pytest.mark.parametrize(
    "function",
    [
        lambda texts: np.random.default_rng().random(len(texts)),
        lambda texts: np.arange(1, len(texts) + 1) / (len(texts) + 1),
    ],
)
def test_a_function_that_does_not_repeat_itself_is_warned_of(function):
    with pytest.warns(UserWarning, match="not repeatable"):
        EIExplainer(FunctionTextModel(function, classes=["neg", "pos"])).fit([TEXT])


@pytest.mark.parametrize("name", [*zoo.NAMES, *zoo.MULTILABEL])
def test_a_sound_model_gets_no_warning(name):
    model = zoo.model(name)
    with warnings.catch_warnings(action="error"):
        assert EIExplainer(model).fit(zoo.inputs(name, zoo.X)).estimator_ is model


def test_a_pipeline_that_changes_its_steps_answers_is_refused():
    class Shifted(Pipeline):
        def decision_function(self, X):
            return super().decision_function(X) + 1

    model = Shifted([("words", CountVectorizer()), ("svm", LinearSVC())]).fit(zoo.X, zoo.LABELS)
    with pytest.raises(ValueError, match=r"not the one that its steps .* FunctionTextModel"):
        LRPExplainer(model).fit(zoo.X)


def identity(tokens):
    return tokens


@pytest.mark.parametrize(
    "vectorizer",
    [
        TfidfVectorizer(analyzer=identity),
        CountVectorizer(
            tokenizer=identity, preprocessor=identity, token_pattern=None, ngram_range=(1, 2)
        ),
        HashingVectorizer(analyzer=lambda tokens: [token.lower() for token in tokens]),
    ],
)
def test_a_pipeline_fitted_on_tokens_gets_advice_that_works(vectorizer):
    tokens = [text.split() for text in zoo.X]
    model = make_pipeline(vectorizer, LinearSVC()).fit(tokens, zoo.LABELS)
    for X in (tokens, zoo.X):
        with pytest.raises(ValueError, match=r"fitted on lists of tokens.*FunctionTransformer"):
            EIExplainer(model).fit(X)
    whole = make_pipeline(
        FunctionTransformer(lambda texts: [text.split() for text in texts]), model
    )
    [why] = EIExplainer(whole).fit(zoo.X).explain(["was superb"], target="positive")
    assert why.tokens == ("was", "superb")
    assert why.value == pytest.approx(model.decision_function([["was", "superb"]])[0])


@pytest.mark.parametrize("context", [torch.inference_mode, lambda: torch.autocast("cpu")])
@pytest.mark.parametrize("explainer", [LRPExplainer, SensitivityExplainer, EIExplainer])
@pytest.mark.parametrize("name", ["cnn", "lstm", "torch-cnn"])
def test_the_callers_mode_changes_nothing(name, explainer, context):
    expected = explainer(zoo.model(name)).fit([TEXT])
    with context():
        fitted = explainer(zoo.model(name)).fit([TEXT])
        explanations, vectors = fitted.explain([TEXT + " zzqx"]), fitted.transform([TEXT])
    assert explanations == expected.explain([TEXT + " zzqx"])
    assert_allclose(vectors, expected.transform([TEXT]))


def test_no_double_is_made_before_a_tensor_is_on_the_cpu():
    from skxai._adapters.torch.batches import as_array

    class OnAppleGPU(torch.Tensor):
        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            assert func is not torch.Tensor.double
            assert torch.float64 not in args[1:]
            result = super().__torch_function__(func, types, args, kwargs)
            return result.as_subclass(torch.Tensor) if func is torch.Tensor.cpu else result

    assert as_array(torch.ones(2).as_subclass(OnAppleGPU)).dtype == np.float64


def test_setting_a_clones_model_leaves_the_users_model_alone():
    model = FunctionTextModel(zoo.count_praise, classes=["neg", "pos"])
    twin = clone(EIExplainer(model, prefit=False)).set_params(estimator__response="score")
    assert (twin.estimator.response, model.response) == ("score", "probability")
    clone(make_pipeline(model)).set_params(functiontextmodel__classes=None)
    assert model.classes == ["neg", "pos"]


def test_settings_as_people_give_them():
    model = zoo.model("cnn")
    assert LRPExplainer(model, contrastive=np.True_).fit([TEXT]).explain([TEXT])[0].contrastive
    assert LRPExplainer(zoo.model("svm"), prefit=np.False_).fit(
        zoo.X, zoo.LABELS
    ).estimator_ is not zoo.model("svm")
    baseline = BaselineExplainer(model, weights="uniform").fit(zoo.X).set_params(weights="tfidf")
    with pytest.raises(NotFittedError, match="Call fit again"):
        baseline.explain([TEXT])
    assert baseline.fit(zoo.X).explain([TEXT])[0].method == "tfidf baseline"
    [why] = ExternalExplainer(model, zoo.word_lengths, method="EI").fit([TEXT]).explain([TEXT])
    assert "Unit: score." in why.to_html()
    with pytest.raises(ValueError, match="Interactions need the effects of spans"):
        why.interactions()
    external = ExternalExplainer(model, zoo.word_lengths, method="counterfactual").fit([TEXT])
    assert "No removal" not in repr(external.explain([TEXT])[0])


def test_wrappers_tell_scikit_learn_what_they_are():
    assert all(is_classifier(zoo.model(name)) for name in ("function", "torch-cnn", "bert"))
    assert is_regressor(FunctionTextModel(len))


@pytest.mark.parametrize("name", [name for name in skxai.__all__ if name[0].isupper()])
def test_the_source_of_a_public_class_can_be_shown(name):
    assert f"class {name}(" in inspect.getsource(getattr(skxai, name))


class Tempered(Pipeline):
    """Its probabilities are not those of its steps, so no fast path equals it."""

    def predict_proba(self, X):
        roots = super().predict_proba(X) ** 0.25
        return roots / roots.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("way", ["fitted", "pickled", slow("workers"), "another model"])
def test_a_fast_path_that_fails_its_check_is_never_used(way):
    model = Tempered([("words", CountVectorizer()), ("bayes", BernoulliNB())]).fit(
        zoo.X, zoo.LABELS
    )
    texts = [TEXT] * 501  # more than one chunk
    explainer = EIExplainer(model, max_phrase_length=1, scale="difference").fit(texts)
    if way == "pickled":
        explainer = pickle.loads(pickle.dumps(explainer))
    elif way == "workers":
        explainer.set_params(n_jobs=2)
    elif way == "another model":
        explainer = EIExplainer(pipeline(BernoulliNB()), max_phrase_length=1, scale="difference")
        explainer.fit(texts).estimator_ = model
    why = explainer.explain(texts if way == "workers" else [TEXT], target="positive")[-1]

    whole, *others = model.predict_proba([TEXT, *without_each_word(why)])[:, 1]
    assert why.value == pytest.approx(whole)
    assert_allclose(why.span_scores, whole - np.array(others), atol=1e-12)

    curve = skxai.metrics.deletion_curve(model, [why], max_words=1)
    assert curve.change[1] == pytest.approx(others[why.scores.argmax()] - whole)


def test_an_adapter_that_was_not_checked_does_not_run():
    adapter = inspect_model(zoo.model("svm"))
    with pytest.raises(AssertionError, match="without documents"):
        adapter.predict(adapter.validate([TEXT]), "score")


class Censored(TfidfVectorizer):
    def transform(self, texts):
        return super().transform([text.replace("quixotic", "good") for text in texts])


class Overruled(Pipeline):
    def predict_proba(self, texts):
        is_odd = np.array([["quixotic" in text] for text in texts])
        return np.where(is_odd, 0.5, super().predict_proba(texts))


@pytest.mark.parametrize("method", [EIExplainer, LRPExplainer])
def test_a_subclass_that_differs_only_on_a_later_document_is_refused(method):
    model = Overruled([("terms", TfidfVectorizer()), ("head", LogisticRegression())])
    explainer = method(model.fit(zoo.X, zoo.LABELS)).fit(["a good film"])
    with pytest.raises(ValueError, match=r"Row 1 .* something else takes part"):
        explainer.explain(["a bad film", "a quixotic film"])


def test_a_vectorizer_that_differs_only_on_a_later_document_loses_its_fast_path():
    model = make_pipeline(Censored(), LogisticRegression()).fit(zoo.X, zoo.LABELS)
    explainer = EIExplainer(model).fit(["a good film"])
    [why] = explainer.explain(["a quixotic film"], target="positive")
    assert why.value == pytest.approx(model.predict_proba(["a quixotic film"])[0, 1])


@pytest.mark.parametrize("name", ["cnn", "sentence"])
def test_a_pipeline_subclass_around_a_network_is_a_black_box(name):
    model = Overruled(zoo.model(name).steps)
    [why] = EIExplainer(model).fit(["a good film"]).explain(["a quixotic film"])
    assert why.value == 0.5


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("is_last", [False, True])
def test_a_scripted_function_is_refused_by_lrp_and_serves_gradients(is_last):
    def swish(x):
        return x * torch.sigmoid(x)

    def model(activation):
        def forward(module, ids, lengths):
            pooled = module.embedding(ids).mean(dim=1)
            if is_last:
                return activation(pooled[:, :3])
            return module.head(activation(pooled).repeat(1, 3)[:, :14])

        return TorchTextModel(
            zoo.seeded(zoo.KimCNN), zoo.VOCABULARY, classes=[0, 1, 2], forward=forward
        )

    scripted, X = model(torch.jit.script(swish)), ["a good film"]
    with pytest.raises(ValueError, match="such as a TorchScript function"):
        LRPExplainer(scripted).fit(X)
    found, expected = (
        SensitivityExplainer(one).fit_transform(X) for one in (scripted, model(swish))
    )
    assert found == pytest.approx(expected, rel=1e-4)
