"""Times beside a peer's on the same model and documents, with a check where results must agree."""

import copy
import statistics
import time
from functools import partial

import numpy as np
import torch
from numpy.testing import assert_allclose

from benchmarks import peers, subjects
from skxai import EIExplainer, LRPExplainer
from skxai.metrics import explanatory_power_index
from skxai.models._neural.batching import LabelledIds


def seconds(work, *args):
    """Return the median time of up to 15 calls within about three seconds, and the result."""
    times = []
    while len(times) < 15 and sum(times) < 3:
        start = time.perf_counter()
        result = work(*args)
        times.append(time.perf_counter() - start)
    return statistics.median(times), result


def at_best_batch_size(work, model, texts, sizes, n_trial):
    work(model, texts[:1], sizes[0])  # leaves the import out of the time
    best = min(sizes, key=lambda size: seconds(work, model, texts[:n_trial], size)[0])
    return seconds(work, model, texts, best)


def show(duration):
    return f"{duration:.3g} s" if duration >= 1 else f"{1000 * duration:.3g} ms"


def faster(work, ours, peer, theirs, target, n=1):
    ratio = theirs / ours
    figure = f"{ratio:,.{0 if ratio >= 20 else 1}f}x faster"
    return (
        work,
        show(ours / n),
        f"{peer} {show(theirs / n)}",
        figure,
        f"{target:,}x",
        ratio >= target,
    )


def assert_same_effects(model, texts, theirs):
    explainer = EIExplainer(model, max_phrase_length=1, response="score").set_params(
        scale="difference"
    )
    for why, effects in zip(explainer.fit(texts).explain(texts), theirs, strict=True):
        assert_allclose(why.span_scores, effects, atol=1e-4 * max(abs(why.value), 1))


def cnn_ei():
    model = subjects.cnn()
    texts = subjects.of_400_words(model, subjects.posts("test")[0], 10)
    captum, effects = at_best_batch_size(peers.feature_ablation, model, texts, [1, 4, 16, 64], 1)
    assert_same_effects(model, texts, effects)
    for name, longest, target in [
        ("single words", 1, 100),
        ("phrases up to 10 words", 10, 800),
        ("all 80,200 spans", None, 4000),
    ]:
        ours, whys = seconds(
            EIExplainer(model, max_phrase_length=longest).fit(texts).explain, texts
        )
        peer = "Captum" if longest == 1 else "at Captum's rate"
        theirs = captum * len(whys[0].spans) / 400
        yield faster(f"EI, CNN, 400 words, {name}", ours, peer, theirs, target, len(texts))
        if most := {1: 1.5, None: 15}.get(longest):
            predict = seconds(model.predict, texts)[0]
            times = show(ours / len(texts)), f"a prediction {show(predict / len(texts))}"
            figure = f"{ours / predict:.1f}x its time"
            yield f"EI, CNN, 400 words, {name}", *times, figure, f"{most}x", ours <= most * predict


def _sample_posts():
    # LIME and SHAP fail on a post with fewer than two words.
    return [text for text in subjects.posts("test")[0] if len(text.split()) > 1][:60]


def svm_ei():
    model, texts = subjects.svm(), _sample_posts()
    ours, _ = seconds(EIExplainer(model).fit(texts).explain, texts)
    for name, peer, target in [("LIME", peers.lime, 200), ("SHAP", peers.shap, 100)]:
        peer(model, texts[:1])  # leaves imports and compiling out of the time
        theirs, _ = seconds(peer, model, texts)
        yield faster("EI, SVM, phrases up to 5 words", ours, name, theirs, target, len(texts))


def svm_bigrams():
    model, texts = subjects.bigram_svm(), _sample_posts()
    ours, fast = seconds(EIExplainer(model).fit(texts).explain, texts)
    theirs, brute = seconds(EIExplainer(model, algorithm="brute").fit(texts).explain, texts)
    for first, second in zip(fast, brute, strict=True):
        assert_allclose(first.span_scores, second.span_scores, atol=1e-9)
    yield faster("EI, SVM with bigrams", ours, "brute force", theirs, 30, len(texts))


def _transform_beside_predict(name, model, **settings):
    texts = subjects.posts("test")[0]
    ours, _ = seconds(LRPExplainer(model, **settings).fit(texts).transform, texts)
    predict, _ = seconds(model.predict, texts)
    work, ratio = f"LRP `transform`, {name}, 7,532 posts", ours / predict
    return (
        work,
        show(ours),
        f"`predict` {show(predict)}",
        f"{ratio:.2f}x its time",
        "2.5x",
        ratio <= 2.5,
    )


def svm_lrp():
    model, texts = subjects.svm(), _sample_posts()
    yield _transform_beside_predict("SVM", model)
    ours, _ = seconds(LRPExplainer(model).fit(texts).explain, texts)
    peers.eli5(model, texts[:1])
    yield faster(
        "LRP `explain`, SVM", ours, "ELI5", seconds(peers.eli5, model, texts)[0], 50, len(texts)
    )


def cnn_lrp():
    model = subjects.cnn()
    yield _transform_beside_predict("CNN", model, output="elementwise")
    texts = subjects.of_400_words(model, subjects.posts("test")[0], 16)
    theirs, relevances = at_best_batch_size(peers.captum_lrp, model, texts, [1, 4, 16], 16)
    like_captum = LRPExplainer(model, epsilon=1e-9, bias_factor=0).fit(texts).explain_classes(texts)
    # Windows that tie, or nearly, may win in one library and lose in the other.
    assert (
        np.isclose([why.scores for why in like_captum], relevances.flatten(0, 1), atol=1e-3).mean()
        > 0.999
    )
    ours, _ = seconds(LRPExplainer(model).fit(texts).explain_classes, texts)
    yield faster("LRP, CNN, 400 words, 20 classes", ours, "Captum", theirs, 10, len(texts))


def never_forgetting(model):
    model = copy.deepcopy(model)
    for layer in model[-1].module_.forward_layers:
        layer.bias_hh_l0.data[128:256] += 100  # holds the forget gates open
    return model


def lstm_ei():
    trained = subjects.lstm()
    texts = subjects.of_400_words(trained, subjects.essays("test")[0], 5)
    for name, model, target in [
        ("trained", trained, 10),
        ("never forgets", never_forgetting(trained), 1.8),
    ]:
        theirs, effects = at_best_batch_size(
            peers.feature_ablation, model, texts, [25, 100, 400], 1
        )
        assert_same_effects(model, texts, effects)
        ours, _ = seconds(EIExplainer(model, max_phrase_length=1).fit(texts).explain, texts)
        yield faster(
            f"EI, LSTM 3 x 128, {name}, 400 single words",
            ours,
            "Captum",
            theirs,
            target,
            len(texts),
        )


def epi():
    texts, y = subjects.posts("test")
    vectors = LRPExplainer(subjects.cnn(), output="elementwise").fit_transform(texts)
    ours, result = seconds(partial(explanatory_power_index, random_state=0), vectors, y)
    theirs, curve = seconds(peers.knn_for_each_k, vectors, y)
    assert_allclose(result.curve, curve)
    yield faster("EPI of 7,532 vectors", ours, "a classifier for each K", theirs, 10)


def cnn_training():
    model, (texts, labels) = subjects.cnn(), subjects.posts("train")
    documents = [ids[:400] for ids in model[0].transform(texts)]
    dataset = LabelledIds(documents, np.searchsorted(model.classes_, labels), np.arange(len(texts)))
    torch.manual_seed(0)
    batches = list(dataset.batches(64, shuffle=True))

    def epoch(forward):
        module = copy.deepcopy(model[-1].module_).train()
        optimizer = torch.optim.AdamW(w for w in module.parameters() if w.requires_grad)
        for batch, targets in batches:
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(forward(module, **batch), targets).backward()
            optimizer.step()

    ours, theirs = (seconds(epoch, f)[0] for f in (torch.nn.Module.__call__, peers.plain_forward))
    yield faster("A CNN training epoch, 400 words a post", ours, "plain Conv1d", theirs, 1.5)
