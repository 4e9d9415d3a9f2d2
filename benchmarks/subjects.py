"""The documents and the trained models. Models are kept in .cache/ for the next run."""

import gzip
import json
import os
import sys
from argparse import Namespace
from functools import cache, wraps
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from pipelines import data, newsgroups, sst2
from skxai import PromptTextModel, TransformersTextModel
from skxai.datasets import read_corpus
from skxai.models import make_cnn, make_lstm, make_sentence_model, make_svm

CACHE = Path(__file__).with_name(".cache")
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def data_file(name):
    if "SKXAI_DATA" not in os.environ:
        sys.exit("Set SKXAI_DATA to the folder of real data; docs/benchmarks.md lists its files.")
    return Path(os.environ["SKXAI_DATA"], name)


def _part(corpus, split):
    rows = np.random.default_rng(0).permutation(np.flatnonzero(corpus.split == split))
    return [corpus.data[row] for row in rows], corpus.target[rows]


@cache
def posts(split):
    """Return 20 Newsgroups' texts and labels, in a seeded random order."""
    return _part(read_corpus(data_file("20newsgroups.jsonl.gz")), split)


@cache
def essays(split):
    return _part(read_corpus(data_file("asap_set1.tsv.gz"), label="domain1_score"), split)


@cache
def trees(split):
    return data.treebank(data_file("sst"))[["train", "dev", "test"].index(split)]


@cache
def films(split):
    """Return the movie reviews' texts, labels and rationales, in a seeded random order."""
    with gzip.open(data_file("movie_rationales.jsonl.gz")) as file:
        rows = [row for row in map(json.loads, file) if row["split"] == split]
    rows = [rows[row] for row in np.random.default_rng(0).permutation(len(rows))]
    texts, labels, spans = ([row[key] for row in rows] for key in ("text", "label", "rationales"))
    return texts, np.array(labels), spans


@cache
def sentences(split):
    """Return SST's sentences that are not neutral, and their labels, in a seeded random order."""
    polar = data.polar(trees(split))
    return polar.take(np.random.default_rng(0).permutation(len(polar.X)))


@cache
def labelled_reviews(split):
    """Return IMDb's reviews and their labels, without people's revisions of them."""
    table = pd.read_csv(data_file(f"imdb_revised/{split}.tsv.gz"), sep="\t")
    table = table.drop_duplicates("batch_id").sample(frac=1, random_state=0)
    return table["Text"].tolist(), table["Sentiment"].str.lower().to_numpy(str)


def reviews(split):
    return labelled_reviews(split)[0]


def passages(split, n_words):
    """Return the first words, between spaces, of each review that has as many."""
    split_reviews = (text.replace("<br />", " ").split() for text in reviews(split))
    return [" ".join(words[:n_words]) for words in split_reviews if len(words) >= n_words]


@cache
def intents(split):
    table = pd.read_csv(data_file(f"banking77/{split}.csv.gz")).sample(frac=1, random_state=0)
    return table["text"].tolist(), table["category"].to_numpy(str)


@cache
def distilbert():
    return TransformersTextModel(DISTILBERT)


@cache
def nli_model():
    return TransformersTextModel("cross-encoder/nli-MiniLM2-L6-H768")


@cache
def prompted():
    template = "Say if the review is positive or negative.\n\nReview: {text}\nThe review is"
    answers = {"negative": " negative", "positive": " positive"}
    return PromptTextModel("HuggingFaceTB/SmolLM2-135M-Instruct", template, answers)


@cache
def inferences():
    """Return e-SNLI's pairs in a seeded random order, and the spans that people marked in each."""
    with gzip.open(data_file("esnli_dev.jsonl.gz")) as file:
        rows = list(map(json.loads, file))
    pairs, rationales = [], []
    for index in np.random.default_rng(0).permutation(len(rows)):
        row = rows[index]
        shift = len(row["premise"]) + 1
        spans = [[start + shift, stop + shift] for start, stop in row["hypothesis_rationales"]]
        if spans or row["premise_rationales"]:
            pairs.append((row["premise"], row["hypothesis"]))
            rationales.append(row["premise_rationales"] + spans)
    return pairs, rationales


def first_words(model, text, n_words):
    """Cut a text after a number of the network's words; None if it has fewer."""
    spans = model[0]._tokenizer().locate(text).spans
    return text[: spans[n_words - 1, 1]] if len(spans) >= n_words else None


def of_400_words(model, texts, n_documents):
    cut = (first_words(model, text, 400) for text in texts)
    return [text for text, _ in zip(filter(None, cut), range(n_documents), strict=False)]


def _kept(train):
    @cache
    @wraps(train)
    def load():
        path = CACHE / f"{train.__name__}.joblib"
        if not path.exists():
            print(f"Training {train.__name__}...", file=sys.stderr)
            CACHE.mkdir(exist_ok=True)
            joblib.dump(train(), path)
        return joblib.load(path)

    return load


@_kept
def svm():
    return make_svm(random_state=0).fit(*posts("train"))


@_kept
def plain_svm():
    return make_pipeline(TfidfVectorizer(), LinearSVC(random_state=0)).fit(*posts("train"))


@_kept
def sentence_svm():
    return make_svm(random_state=0).fit(*sentences("train"))


@_kept
def bigram_svm():
    return make_svm(random_state=0).set_params(tfidf__ngram_range=(1, 2)).fit(*posts("train"))


@_kept
def cnn():
    """Window 2, 800 filters, 300 dimensions; trained on 400 words a post, then given no limit."""
    model = make_cnn(embeddings=data_file("vectors_300d.bin.gz"), max_tokens=400, random_state=0)
    return model.fit(*posts("train")).set_params(encoder__max_tokens=None)


@_kept
def lstm():
    """Three layers of 128 units that score essays."""
    vectors = data_file("vectors_300d.bin.gz")
    model = make_lstm(
        task="regression", embeddings=vectors, n_layers=3, pooling="sum", random_state=0
    )
    return model.fit(*essays("train"))


@_kept
def cnn2():
    """CNN2 of Arras et al., as pipelines.newsgroups trains it."""
    vectors = data_file("vectors_300d.bin.gz")
    model = make_cnn(embeddings=vectors, early_stopping=False, random_state=0, **newsgroups.WORDS)
    return model.fit(*data.newsgroups(data_file("20newsgroups.jsonl.gz"))[0])


@_kept
def sentiment_lstm():
    """Train the network of pipelines.sst2."""
    options = Namespace(embeddings=data_file("vectors_300d.bin.gz"), quick=False)
    return sst2.make_model(options, seed=0).fit(*sst2.training_phrases(trees("train")))


@_kept
def rating_lstm():
    """Train a network to rate every phrase from 0 to 4. It was chosen on the 600 trees left out."""
    training = trees("train")
    kept = [training[row] for row in np.random.default_rng(0).permutation(len(training))[600:]]
    ratings = {" ".join(p.leaves()): float(p.label()) for tree in kept for p in tree.subtrees()}
    model = make_lstm(
        task="regression",
        tokenizer=str.split,
        embeddings=data_file("vectors_300d.bin.gz"),
        freeze_embeddings=False,
        hidden_size=64,
        pooling="sum",
        max_epochs=2,
        random_state=0,
    )
    return model.set_params(net__batch_size=256).fit(list(ratings), list(ratings.values()))


@_kept
def review_model():
    """TF-IDF with a logistic regression, which gives the probabilities that the peers need."""
    return make_pipeline(make_svm()[0], LogisticRegression(C=10)).fit(*labelled_reviews("train"))


@_kept
def intent_model():
    return make_sentence_model(random_state=0).fit(*intents("train"))


def _training_films():
    """Leave out the first 200, on which methods and their settings are chosen."""
    texts, labels, _ = films("train")
    return texts[200:], labels[200:]


@_kept
def film_cnn():
    vectors = data_file("vectors_300d.bin.gz")
    model = make_cnn(embeddings=vectors, window=3, n_filters=100, random_state=0)
    return model.fit(*_training_films())
