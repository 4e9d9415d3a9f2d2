"""Every fast path against brute force."""

from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from skxai import EIExplainer
from skxai._adapters import Deletions, Masks, adapt
from skxai.models import make_cnn, make_lstm, make_svm
from skxai.models._neural.cnn_grid import grid_logits
from tests import zoo
from tests.cases import slow

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]
WORDS = "the the cast was not good good dull very zzqx".split()
TASKS = {"classification": zoo.THREE, "regression": zoo.RATINGS}

documents = st.lists(
    st.lists(st.sampled_from(WORDS), max_size=22).map(" ".join), min_size=1, max_size=2
)
tasks = st.sampled_from(list(TASKS))
settings = st.fixed_dictionaries(
    {
        "search": st.sampled_from(["exhaustive", "early_stopping"]),
        "max_phrase_length": st.sampled_from([1, 2, 5, None]),
        "response": st.sampled_from(["auto", "score"]),
    }
)


@cache
def net(make, task, **arguments):
    model = make(task=task, **zoo.NET, **arguments).fit(zoo.X[:30], TASKS[task][:30])
    # Barely trained biases are near zero, and would hide a mistake in their handling.
    for name, weight in model[-1].module_.named_parameters():
        if "bias" in name:
            weight.data += zoo.seeded(torch.randn, weight.shape).to(weight) * 0.3
    return model


def assert_equals_brute_force(model, path, X, **settings):
    fast, brute = (
        EIExplainer(model, algorithm=algorithm, scale="difference", **settings)
        .fit(X)
        .explain_classes(X)
        for algorithm in ("auto", "brute")
    )
    for quick, reference in zip(fast, brute, strict=True):
        assert (quick.algorithm, reference.algorithm) == (path, "brute")
        assert quick.value == pytest.approx(reference.value, abs=1e-5)
        ours, theirs = (
            dict(zip(map(tuple, w.spans), w.span_scores, strict=True)) for w in (quick, reference)
        )
        # Where an effect grows by about the rounding error, early stopping may go either way.
        if settings.get("search") != "early_stopping" or path == "linear":
            assert ours.keys() == theirs.keys()
        both = ours.keys() & theirs.keys()
        assert len(both) >= len(quick.scores)
        scale = max(abs(reference.value), np.abs(reference.span_scores).max(initial=0))
        assert_allclose([ours[s] for s in both], [theirs[s] for s in both], atol=1e-4 * scale)


@given(window=st.integers(1, 4), rounds=st.lists(documents, min_size=2, max_size=3), data=st.data())
def test_passes_of_a_convolution(window, rounds, data):
    adapter, _ = adapt(net(make_cnn, "classification", window=window, n_filters=7), zoo.X[:2])
    for X in rounds:  # later rounds may reuse the projections of earlier ones
        copies = [
            it.without(np.array([data.draw(st.booleans()) for _ in it.words], bool))
            for it in adapter.read(adapter.validate(X))
        ]
        fast = adapter.predict(copies, "score").outputs
        assert_allclose(fast, adapter.brute_force().predict(copies, "score").outputs, atol=1e-5)


@pytest.mark.parametrize("device", DEVICES)
@given(window=st.integers(1, 6), task=tasks, X=documents, settings=settings)
def test_convolution(device, window, task, X, settings):
    model = net(make_cnn, task, window=window, n_filters=7, device=device)
    assert_equals_brute_force(model, "convolution", X, **settings)


@pytest.mark.parametrize("device", DEVICES)
@given(
    shape=st.sampled_from([(1, False), (3, False), (1, True)]),
    pooling=st.sampled_from(["last", "max", "mean", "sum"]),
    hidden_size=st.sampled_from([4, 8]),  # the first layer has a path of its own for wide vectors
    task=tasks,
    X=documents,
    settings=settings,
)
def test_recurrent(device, shape, pooling, hidden_size, task, X, settings):
    layers = {"n_layers": shape[0], "bidirectional": shape[1]}
    model = net(make_lstm, task, hidden_size=hidden_size, pooling=pooling, device=device, **layers)
    assert_equals_brute_force(model, "recurrent", X, **settings)


@pytest.mark.parametrize("forget_bias", [slow(0.0), 3.0, slow(20.0)])
@pytest.mark.parametrize("pooling", ["last", "max", "sum"])
def test_recurrent_on_a_long_document_however_soon_the_net_forgets(pooling, forget_bias):
    model = make_lstm(task="regression", hidden_size=4, n_layers=2, pooling=pooling, **zoo.NET)
    model.fit(zoo.X[:30], zoo.RATINGS[:30])
    for layer in model[-1].module_.forward_layers:
        layer.bias_hh_l0.data[4:8] += forget_bias
    assert_equals_brute_force(model, "recurrent", [" ".join(zoo.X[:9])], max_phrase_length=3)


@given(
    tfidf=st.fixed_dictionaries(
        {
            "ngram_range": st.sampled_from([(1, 1), (1, 2), (2, 3)]),
            "stop_words": st.sampled_from([None, ["the"]]),
            "sublinear_tf": st.booleans(),
            "binary": st.booleans(),
            "norm": st.sampled_from(["l2", "l1", None]),
            "max_tokens": st.sampled_from([None, 9]),
        }
    ),
    task=tasks,
    X=documents,
    settings=settings,
)
def test_linear(tfidf, task, X, settings):
    model = make_svm(task=task, C=0.01, random_state=0)
    model[0].set_params(**tfidf)
    assert_equals_brute_force(model.fit(zoo.X, TASKS[task]), "linear", X, **settings)


@pytest.mark.parametrize(("name", "path"), [("bigrams", "linear"), ("cnn", "convolution")])
def test_all_spans_of_a_document_that_takes_many_blocks(name, path):
    text = " ".join(" ".join(zoo.X).split()[:110])
    assert_equals_brute_force(zoo.model(name), path, [text], max_phrase_length=None)


@given(
    shape=st.tuples(st.integers(1, 9), st.integers(1, 9)),
    n_values=st.sampled_from([2, 5, 1000]),
    seed=st.integers(0, 99),
)
def test_the_table_of_differences_equals_the_product(shape, n_values, seed):
    random = torch.Generator().manual_seed(seed)
    before, after = (torch.randint(n_values, (n, 6), generator=random).float() for n in shape)
    starts, stops = (torch.randint(n, (12,), generator=random) for n in shape)
    weight = torch.randn(3, 6, generator=random)
    expected = torch.maximum(before[starts], after[stops]) @ weight.T
    assert_allclose(
        grid_logits(before, after, starts, stops, weight), expected, atol=1e-6 * n_values
    )


@pytest.mark.parametrize("window", [1, 2, 3])
def test_all_spans_of_a_convolution_from_the_table_of_differences(window, monkeypatch):
    monkeypatch.setattr("skxai.models._neural.cnn_grid._FEWEST_SPANS", 1)
    monkeypatch.setattr("skxai._tasks.multiclass._BLOCK_LOGITS", 50)
    cnn = net(make_cnn, "classification", window=window, n_filters=40)
    assert_equals_brute_force(cnn, "convolution", zoo.X[:2], max_phrase_length=None)


@pytest.mark.parametrize("pooling", ["last", "max", "mean"])
@pytest.mark.parametrize("bidirectional", [False, True])
def test_recurrent_subsets_of_nearby_words(pooling, bidirectional):
    model = net(make_lstm, "classification", pooling=pooling, bidirectional=bidirectional)
    adapter, inputs = adapt(model, [" ".join(zoo.X[:20])])
    [document] = adapter.read(inputs)
    excluded = np.zeros((5, document.n_words), bool)
    for row, words in enumerate([[0, 2], [40, 41, 44], [-3, -1], [-1]]):
        excluded[row, words] = True
    masks = Masks(document, excluded)
    [fast] = adapter._fast_masked_outputs([masks], "score")
    [brute] = adapter.brute_force().masked_outputs([masks], "score")
    assert_allclose(fast, brute, atol=1e-4)
    assert_allclose(fast - fast[-1], brute - brute[-1], atol=0.02 * np.ptp(brute, axis=0).max())


def test_recurrent_states_are_carried_from_block_to_block(monkeypatch):
    monkeypatch.setattr("skxai.models._neural.lstm_states._BLOCK_WORDS", 7)
    model = net(make_lstm, "regression", hidden_size=4, n_layers=2, pooling="sum")
    assert_equals_brute_force(model, "recurrent", [" ".join(zoo.X[:4])], max_phrase_length=2)


def test_a_long_document_is_taken_in_blocks_of_filters_and_spans(monkeypatch):
    monkeypatch.setattr("skxai.models._neural.cnn_spans._BLOCK_RESPONSES", 1)
    monkeypatch.setattr("skxai.models._neural.cnn_spans._BLOCK_FEATURES", 200)
    monkeypatch.setattr("skxai._adapters.sklearn.incremental._BLOCK_TERMS", 200)
    cnn = net(make_cnn, "classification", window=3, n_filters=40)
    assert_equals_brute_force(cnn, "convolution", zoo.X[:2])
    assert_equals_brute_force(zoo.model("bigrams"), "linear", zoo.X[:2])


@pytest.mark.parametrize("name", ["bilstm", "forest", "torch-cnn"])
def test_a_model_with_no_fast_path_says_so(name):
    assert EIExplainer(zoo.model(name)).fit(["good"]).explain(["good"])[0].algorithm == "brute"


@pytest.mark.parametrize("device", DEVICES)
@given(
    X=documents,
    task=tasks,
    window=st.integers(1, 4),
    n_deletions=st.integers(1, 25),
    data=st.data(),
)
def test_a_convolutions_deletions(device, X, task, window, n_deletions, data):
    adapter, inputs = adapt(net(make_cnn, task, window=window, n_filters=7, device=device), X)
    read, response = adapter.read(inputs), adapter.responses[0]
    orders = [
        np.array(data.draw(st.permutations(range(document.n_words)))[:n_deletions], dtype=int)
        for document in read
    ]
    requests = [Deletions(*pair, n_deletions) for pair in zip(read, orders, strict=True)]
    fast = np.array(list(adapter._fast_masked_outputs(requests, response)))
    brute = np.array(list(adapter.brute_force().masked_outputs(requests, response)))
    assert_allclose(fast, brute, atol=1e-5 * np.abs(brute).max())
    predicted = fast.argmax(axis=2)
    assert_allclose(np.take_along_axis(brute, predicted[..., None], 2)[..., 0], brute.max(2), 1e-4)
