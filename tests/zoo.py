"""Small fitted models of every family, shared by the tests."""

import re
from functools import cache

import numpy as np
import pandas as pd
import torch
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import TruncatedSVD
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest, chi2
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from skorch import NeuralNetClassifier
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence

from skxai import FunctionTextModel, TorchTextModel, TransformersTextModel
from skxai.datasets import make_reviews
from skxai.models import make_cnn, make_lstm, make_svm

_REVIEWS = make_reviews(120, random_state=0)
X, LABELS, RATINGS = _REVIEWS.data, _REVIEWS.target, _REVIEWS.rating
RATIONALES = _REVIEWS.rationales
THREE = np.array(["low", "middle", "high"])[np.digitize(RATINGS, [4.2, 6.8])]
WORDS = sorted({word for text in X for word in re.findall(r"\w+", text.lower())})
VOCABULARY = {word: index for index, word in enumerate(WORDS)}

NET = {"embedding_dim": 8, "max_epochs": 2, "random_state": 0}


class KimCNN(nn.Module):
    """Its output depends on padding, so padding it by mistake shows."""

    def __init__(self, n_outputs=3):
        super().__init__()
        self.embedding = nn.Embedding(len(WORDS), 6)
        self.convolutions = nn.ModuleList(nn.Conv1d(6, 4, window) for window in (2, 3))
        self.dropout = nn.Dropout(0.5)
        self.head = nn.Linear(14, n_outputs)

    def forward(self, ids):
        x = self.embedding(ids).permute(0, 2, 1)
        maxima = [F.relu(layer(x)).max(dim=2).values for layer in self.convolutions]
        return self.head(self.dropout(torch.cat([*maxima, x.mean(dim=2)], dim=1)))


class PackedGRU(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(len(WORDS), 6)
        self.gru = nn.GRU(6, 5, num_layers=2, bidirectional=True, batch_first=True, dropout=0.3)
        self.head = nn.Linear(10, 1)

    def forward(self, ids, lengths):
        x = pack_padded_sequence(self.embedding(ids), lengths, True, enforce_sorted=False)
        last = self.gru(x)[1]
        return self.head(torch.cat([last[-2], last[-1]], dim=1)).squeeze(1)


def with_lengths(module, ids, lengths):
    return module(ids, lengths)


def seeded(make, *args, **kwargs):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return make(*args, **kwargs)


def count_praise(texts):
    praise = np.array([len(re.findall("good|superb", text)) - text.count("bad") for text in texts])
    return 1 / (1 + np.exp(0.3 - praise))


def word_lengths(model, text, target):
    return {word: len(word) for word in text.split()}


def tiny_bert(n_labels=2, max_length=128):
    import tokenizers
    import transformers

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##ly", "##ness", ",", ".", "!", *WORDS]
    model = tokenizers.models.WordPiece({p: i for i, p in enumerate(pieces)}, unk_token="[UNK]")
    backend = tokenizers.Tokenizer(model)
    backend.normalizer = tokenizers.normalizers.BertNormalizer()
    backend.pre_tokenizer = tokenizers.pre_tokenizers.BertPreTokenizer()
    backend.post_processor = tokenizers.processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    special = {
        f"{name}_token": f"[{name.upper()}]" for name in ("pad", "unk", "cls", "sep", "mask")
    }
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **special)
    config = transformers.BertConfig(
        vocab_size=len(pieces),
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=8,
        max_position_embeddings=max_length,
        num_labels=n_labels,
        initializer_range=0.5,
    )
    return seeded(transformers.BertForSequenceClassification, config), tokenizer


def _skorch_net():
    ids = np.random.default_rng(0).integers(len(WORDS), size=(20, 5))
    net = NeuralNetClassifier(KimCNN, criterion=nn.CrossEntropyLoss, train_split=None, verbose=0)
    return seeded(net.set_params(max_epochs=1).fit, ids, ids[:, 0] % 3)


def _table_model():
    columns = [("words", TfidfVectorizer(), "text"), ("numbers", StandardScaler(), ["year"])]
    table = pd.DataFrame({"year": RATINGS + 2000, "text": X})
    return make_pipeline(ColumnTransformer(columns), LogisticRegression()).fit(table, LABELS)


def _pipe(*steps, y=LABELS):
    return lambda: make_pipeline(*steps).fit(X, y)


_MAKERS = {
    "svm": lambda: make_svm(random_state=0).fit(X, LABELS),
    "cnn": lambda: make_cnn(n_filters=12, window=3, **NET).fit(X, THREE),
    "lstm": lambda: make_lstm(hidden_size=6, n_layers=2, **NET).fit(X, LABELS),
    "bilstm": lambda: make_lstm(
        hidden_size=5, n_layers=2, bidirectional=True, pooling="last", **NET
    ).fit(X, THREE),
    "svm-regressor": lambda: make_svm(task="regression").fit(X, RATINGS),
    "cnn-regressor": lambda: make_cnn(task="regression", n_filters=12, **NET).fit(X, RATINGS),
    "lstm-regressor": lambda: make_lstm(
        task="regression", hidden_size=6, bidirectional=True, pooling="sum", **NET
    ).fit(X, RATINGS),
    "svm-characters": lambda: (
        make_svm(random_state=0)
        .set_params(tfidf__analyzer="char_wb", tfidf__ngram_range=(3, 4))
        .fit(X, LABELS)
    ),
    "bigrams": _pipe(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(), y=THREE),
    "hashing": _pipe(HashingVectorizer(n_features=64), SGDClassifier(random_state=0)),
    "characters": _pipe(CountVectorizer(analyzer="char", ngram_range=(2, 3)), Ridge(), y=RATINGS),
    "union": _pipe(
        make_union(TfidfVectorizer(), TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3))),
        SelectKBest(chi2, k=200),
        LinearSVC(),
    ),
    "search": lambda: GridSearchCV(
        make_pipeline(CountVectorizer(), LinearSVC()), {"linearsvc__C": [0.01, 0.1]}, cv=2
    ).fit(X, LABELS),
    "table": _table_model,
    "forest": _pipe(
        TfidfVectorizer(),
        TruncatedSVD(5, random_state=0),
        RandomForestClassifier(3, random_state=0),
    ),
    "boosting": _pipe(CountVectorizer(), GradientBoostingRegressor(n_estimators=5), y=RATINGS),
    "calibrated": _pipe(TfidfVectorizer(), CalibratedClassifierCV(LinearSVC(), cv=2)),
    "bayes": _pipe(CountVectorizer(), MultinomialNB(), y=THREE),
    "function": lambda: FunctionTextModel(count_praise, classes=["negative", "positive"]),
    "torch-cnn": lambda: TorchTextModel(seeded(KimCNN), VOCABULARY, classes=["a", "b", "c"]),
    "torch-gru": lambda: TorchTextModel(
        seeded(PackedGRU).double(), VOCABULARY, classes=[False, True], forward=with_lengths
    ),
    "skorch": lambda: TorchTextModel(
        _skorch_net(), VOCABULARY, classes=[1, 2, 3], mask_id=0, unknown_id=1, tokenizer=str.split
    ),
    "bert": lambda: TransformersTextModel(*tiny_bert()),
}

NAMES = list(_MAKERS)
BUILT_IN = NAMES[:7]
BLACK_BOXES = ["forest", "boosting", "calibrated", "bayes", "function"]
WITH_VECTORS = [name for name in NAMES if re.search("cnn|lstm|torch|bert", name)] + ["skorch"]


@cache
def model(name):
    return _MAKERS[name]()


@cache
def retrained(name):
    """Return a built-in classifier that has learned enough to depend on its words."""
    return clone(model(name)).set_params(net__max_epochs=8, net__lr=0.02).fit(X, LABELS)


def inputs(name, texts):
    """Return the texts as the named model reads them."""
    return pd.DataFrame({"year": 2004.0, "text": texts}) if name == "table" else texts


def weights(estimator):
    """Return all that training sets in a model, and the state of its torch module."""
    found = {}

    def visit(path, part):
        if isinstance(part, nn.Module):
            for name, tensor in [*part.named_parameters(), *part.named_buffers()]:
                state = tensor.tolist(), tensor.requires_grad, tensor.grad is None
                found[path, name] = state
            for name, layer in part.named_modules():
                hooks = [len(value) for key, value in vars(layer).items() if key.endswith("hooks")]
                found[path, name] = layer.training, hooks, sorted(vars(layer))
        elif isinstance(part, np.ndarray):
            found[path] = part.tobytes()
        elif isinstance(part, list | tuple):
            for index, item in enumerate(part):
                visit((*path, index), item)
        elif hasattr(part, "get_params") and not isinstance(part, type):
            for name, value in vars(part).items():
                if name != "_loaded":
                    visit((*path, name), value)

    visit((), estimator)
    return found
