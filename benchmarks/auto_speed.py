"""The time of AutoExplainer, and of the methods behind it beside their references."""

import numpy as np
from numpy.testing import assert_allclose

from benchmarks import paired, rivals, subjects
from benchmarks.ratios import faster, seconds, show
from benchmarks.transformer_speed import predict_plainly
from skxai import AutoExplainer, ExternalExplainer, IntegratedGradientsExplainer

_NAMES = {
    "posts": "CNN2, posts",
    "sst": "LSTM, SST",
    "films": "CNN, film reviews",
    "imdb": "TF-IDF, IMDb",
}


def _seconds_of(explainer, texts):
    explainer.fit(texts).explain([texts[0][:40]])  # leaves imports out of the time
    return seconds(explainer.explain, texts)[0]


def beside_lime():
    for key, name in _NAMES.items():
        case = paired.CASES[key]
        model, texts = case.model(), case.documents()[:10]
        ours = _seconds_of(AutoExplainer(model, check=False), texts)
        theirs = _seconds_of(ExternalExplainer(model, rivals.lime), texts)
        yield faster(f"`AutoExplainer`, {name}", ours, "LIME", theirs, 20, len(texts))


def on_distilbert():
    case = paired.CASES["distilbert"]
    model, texts = case.model(), case.documents()[:20]
    ours, n = _seconds_of(AutoExplainer(model, check=False), texts), len(texts)
    plain, _ = seconds(predict_plainly, model, texts)
    work, figure = "`AutoExplainer(check=False)`, DistilBERT, SST", f"{ours / plain:.1f}x its time"
    yield work, show(ours / n), f"a prediction {show(plain / n)}", figure, "10x", ours <= 10 * plain
    name, lime = next(iter(case.peers.items()))
    yield faster(work, ours, f"{name},", _seconds_of(ExternalExplainer(model, lime), texts), 1, n)


def integrated_gradients():
    model, texts = subjects.sentiment_lstm(), list(subjects.sentences("test").X[:20])
    explainer = IntegratedGradientsExplainer(model, n_steps=50).fit(texts)  # Captum's number
    peer = ExternalExplainer(model, rivals.integrated_gradients).fit(texts)
    for why, other in zip(explainer.explain(texts), peer.explain(texts), strict=True):
        assert_allclose(why.scores, other.scores, atol=1e-4 * np.abs(other.scores).max())
    ours, theirs = _seconds_of(explainer, texts), _seconds_of(peer, texts)
    yield faster("Integrated gradients, LSTM, SST", ours, "Captum", theirs, 1, len(texts))
