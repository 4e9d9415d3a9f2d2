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
# A model has learned a shortcut if it follows it this often, and a lone token of a pair changes
# no more than that share of its predictions.
_LEAST_ACCURACY, _MOST_CHANGED = 0.95, 0.1

# The tokens that decide for the first label and for the second, in their order.
SHORTCUTS = {
    "single token": (["qzero"], ["qone"]),
    "token in context": (["qzero", "qcontext"], ["qone", "qcontext"]),
    "ordered pair": (["qzero", "qone"], ["qone", "qzero"]),
}
_SETTINGS = {
    "embedding_dim": 32,
    "tokenizer": str.split,
    "max_epochs": 6,
    "early_stopping": False,
    "random_state": 0,
}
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
    """Take each sentence as it is, planted, and with one token of a pair that decides nothing."""
    path = subjects.CACHE / f"{name}, {kind}.joblib"
    if not path.exists():
        random, (texts, labels) = np.random.default_rng(0), subjects.sentences("train")
        X, y = planted(texts, kind, random)
        tokens = sorted({*SHORTCUTS[kind][0], *SHORTCUTS[kind][1]})
        n_decoys = 0 if kind == "single token" else 1
        X += [_insert(text, random.choice(tokens, n_decoys), random) for text in texts]
        model = MODELS[name]().set_params(net__module__word_dropout=0, net__lr=0.01)
        joblib.dump(model.fit([*X, *texts], np.r_[y, labels, labels]), path)
    return joblib.load(path)


def changed_by_lone_token(model, texts, kind):
    """Return the share of predictions that a deciding token changes without its partner."""
    if kind == "single token":
        return 0
    random = np.random.default_rng(2)
    X = [_insert(text, [random.choice(["qzero", "qone"])], random) for text in texts]
    return np.mean(model.predict(X) != model.predict(texts))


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
    print("| Model | Shortcut | Accuracy | Changed by a lone token |", " | ".join(methods), "|")
    print("|---" * (len(methods) + 4) + "|")
    for name in MODELS:
        for kind, (tokens, _) in SHORTCUTS.items():
            model = train(name, kind)
            X, y = planted(subjects.sentences(split).X, kind, np.random.default_rng(1))
            accuracy, cells = model.score(X, y), ["not learned"] + [""] * (len(methods) - 1)
            changed = changed_by_lone_token(model, subjects.sentences(split).X, kind)
            if accuracy >= _LEAST_ACCURACY and changed <= _MOST_CHANGED:
                few = X[:N_DOCUMENTS]
                cells = [
                    f"{precision(make(model), few, len(tokens)):.2f}" for make in methods.values()
                ]
            row = " | ".join([name, kind, f"{accuracy:.3f}", f"{changed:.2f}", *cells])
            print(f"| {row.replace('0.', '.')} |", flush=True)
