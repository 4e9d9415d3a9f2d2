"""The protocol of Bastings et al. (2022): plant a shortcut in SST, and see who ranks it first."""

from functools import partial

import joblib
import numpy as np

import skxai
from benchmarks import subjects
from benchmarks.paired import PEERS
from skxai.models import make_cnn, make_lstm

LABELS = "negative", "positive"
N_DOCUMENTS = 60
_LEARNED = 0.97  # accuracy on sentences whose label only the shortcut gives

# The tokens that decide for the first label and for the second, in their order.
SHORTCUTS = {
    "single token": (["qzero"], ["qone"]),
    "token in context": (["qzero", "qcontext"], ["qone", "qcontext"]),
    "ordered pair": (["qzero", "qone"], ["qone", "qzero"]),
}
_SETTINGS = {"embedding_dim": 32, "tokenizer": str.split, "max_epochs": 12, "random_state": 0}
MODELS = {
    "CNN": partial(make_cnn, window=3, n_filters=100, **_SETTINGS),
    "LSTM": partial(make_lstm, hidden_size=32, bidirectional=True, **_SETTINGS),
}


def _insert(text, tokens, random):
    words = text.split()
    for place, token in zip(
        np.sort(random.choice(len(words) + len(tokens), len(tokens), replace=False)),
        tokens,
        strict=True,
    ):
        words.insert(place, token)
    return " ".join(words)


def planted(texts, kind, random):
    """Give each text a random label, and the tokens that decide for it."""
    codes, X = random.integers(2, size=len(texts)), []
    for text, code in zip(texts, codes, strict=True):
        tokens = SHORTCUTS[kind][code]
        is_ordered = kind == "ordered pair"
        X.append(_insert(text, tokens if is_ordered else random.permutation(tokens), random))
    return X, np.take(LABELS, codes)


def train(name, kind):
    """Add a planted copy of half of the sentences. A token of a pair also occurs alone."""
    path = subjects.CACHE / f"{name}, {kind}.joblib"
    if not path.exists():
        random, (texts, labels) = np.random.default_rng(0), subjects.sentences("train")
        X, y = planted(texts[: len(texts) // 2], kind, random)
        tokens = sorted({*SHORTCUTS[kind][0], *SHORTCUTS[kind][1]})
        for text in texts:
            has_decoy = kind != "single token" and random.random() < 0.25
            X.append(_insert(text, [random.choice(tokens)], random) if has_decoy else text)
        model = MODELS[name]().set_params(net__module__word_dropout=0)
        joblib.dump(model.fit(X, np.r_[y, labels]), path)
    return joblib.load(path)


def precision(explainer, X, n_planted):
    """Return the mean share of planted tokens among as many top words."""
    shares = []
    for why in explainer.fit(X).explain(X):
        top = np.argsort(-why.scores, kind="stable")[:n_planted]
        shares.append(np.mean([why.tokens[i] in ("qzero", "qone", "qcontext") for i in top]))
    return np.mean(shares)


def print_table(split="test", peers=PEERS):
    methods = {"`AutoExplainer`": skxai.AutoExplainer, "LRP": skxai.LRPExplainer}
    methods.update(
        {name: partial(skxai.ExternalExplainer, function=f) for name, f in peers.items()}
    )
    print("| Model | Shortcut | Accuracy |", " | ".join(methods), "|")
    print("|---" * (len(methods) + 3) + "|")
    for name in MODELS:
        for kind, (tokens, _) in SHORTCUTS.items():
            model = train(name, kind)
            X, y = planted(subjects.sentences(split).X, kind, np.random.default_rng(1))
            accuracy, cells = model.score(X, y), ["not learned"] + [""] * (len(methods) - 1)
            if accuracy >= _LEARNED:
                few = X[:N_DOCUMENTS]
                cells = [
                    f"{precision(make(model), few, len(tokens)):.2f}" for make in methods.values()
                ]
            row = " | ".join([name, kind, f"{accuracy:.3f}", *cells])
            print(f"| {row.replace('0.', '.')} |", flush=True)
