"""Arras et al. (2017) on 20 Newsgroups: python -m pipelines.newsgroups --help."""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import mlflow
import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline

from pipelines import claims, common, data
from pipelines import newsgroups_figures as figures
from skxai import (
    BaselineExplainer,
    EIExplainer,
    Explanation,
    LRPExplainer,
    SensitivityExplainer,
    tracking,
)
from skxai.metrics import DeletionCurve, EPIResult, deletion_curve, explanatory_power_index
from skxai.models import make_cnn, make_lstm, make_svm

WORDS: dict[str, Any] = {"tokenizer": "nltk", "max_tokens": 400}
CNNS = {"CNN1": (1, 600), "CNN2": (2, 800), "CNN3": (3, 600)}  # window, filters
# With max pooling in both directions, these did best on the later quarter of the training posts.
LSTM_TRAINING = {"net__lr": 6e-3, "net__module__dropout": 0.5, "net__module__word_dropout": 0.2}
METHODS: dict[str, tuple[Any, dict[str, Any]]] = {
    "LRP (ew)": (LRPExplainer, {"output": "elementwise"}),
    "SA (ew)": (SensitivityExplainer, {"output": "elementwise"}),
    "LRP": (LRPExplainer, {}),
    "SA": (SensitivityExplainer, {}),
    "EI": (EIExplainer, claims.PAPER_RULES),
    "EI of words": (EIExplainer, {**claims.PAPER_RULES, "max_phrase_length": 1}),
    "TF-IDF": (BaselineExplainer, {"weights": "tfidf"}),
    "uniform": (BaselineExplainer, {"weights": "uniform"}),
}
BACKWARD, BASELINES = ["LRP (ew)", "SA (ew)", "LRP", "SA"], ["TF-IDF", "uniform"]
SUMMARIES = {
    "SVM": ["LRP", "SA", "EI", *BASELINES],
    "CNN1": [*BACKWARD, "EI"],
    "CNN2": [*BACKWARD, "EI", *BASELINES],  # the baselines depend on the word vectors alone
    "CNN3": [*BACKWARD, "EI"],
    "LSTM": [*BACKWARD, "EI of words"],  # phrases would take it five times as long
    "SVM on characters": ["LRP", "EI"],
}
N_RANDOM_ORDERS = 10


@dataclass
class Experiment:
    """The models and the measurements of one seed."""

    options: argparse.Namespace
    train: data.Part
    test: data.Part
    seed: int
    models: dict[str, Pipeline] = field(default_factory=dict)
    accuracy: dict[str, float] = field(default_factory=dict)
    epi: dict[tuple[str, str], EPIResult] = field(default_factory=dict)
    vectors: dict[tuple[str, str], Any] = field(default_factory=dict)
    # For each model, a curve for each ranking in each of the three experiments.
    deletions: dict[str, dict[str, list[DeletionCurve]]] = field(default_factory=dict)

    def run_all(self) -> None:
        """Make every table and figure."""
        for name, methods in SUMMARIES.items():
            with common.run(name):
                model = self.measure(name, methods)
                if name in CNNS:
                    self.deletions[name] = self.delete_words(model)
        figures.log_tables(self.accuracy, self.epi, len(self.models["SVM"][0].vocabulary_))
        figures.log_deletions(self.deletions)
        figures.log_vectors(self.vectors, self.epi, self.test.y)
        figures.log_words(self.models, self.train, self.test)

    def run_headline(self) -> None:
        """Measure only what `headline` reports."""
        for name, methods in [("SVM", ["LRP"]), ("CNN2", BACKWARD[:1])]:
            with common.run(name):
                self.measure(name, methods)

    def headline(self) -> dict[str, float]:
        """Return the figures that are averaged over seeds."""
        return {
            "svm_accuracy": self.accuracy["SVM"],
            "svm_epi": self.epi["SVM", "LRP"].score,
            "cnn2_accuracy": self.accuracy["CNN2"],
            "cnn2_epi": self.epi["CNN2", "LRP (ew)"].score,
        }

    def make_model(self, name: str) -> Pipeline:
        """Return the paper's model of that name, or one of the two that it lacks."""
        if name == "SVM":
            svm = make_svm(random_state=self.seed, **WORDS).set_params(tfidf__sublinear_tf=False)
            return svm.set_params(svm__C=self.choose_c(svm))
        if name == "SVM on characters":
            # Of twelve settings, this had the best EPI on the later 40% of the training posts.
            svm = make_svm(C=0.5, random_state=self.seed)
            return svm.set_params(tfidf__analyzer="char_wb", tfidf__ngram_range=(2, 5))
        settings = {"embeddings": self.options.embeddings, "random_state": self.seed, **WORDS}
        if name == "LSTM":
            settings["max_epochs"] = 16
            if self.options.quick:
                settings.update(hidden_size=8, max_epochs=3)
            lstm = make_lstm(pooling="max", bidirectional=True, early_stopping=False, **settings)
            return lstm.set_params(**LSTM_TRAINING)
        window, n_filters = CNNS[name]
        if self.options.quick:
            return make_cnn(window=window, n_filters=20, max_epochs=3, **settings)
        # In development, training on every post to the last epoch did better than stopping early.
        return make_cnn(window=window, n_filters=n_filters, early_stopping=False, **settings)

    def choose_c(self, svm: Pipeline) -> float:
        """Cross-validate C in ten folds of the training posts' TF-IDF matrix."""
        folds = StratifiedKFold(10, shuffle=True, random_state=self.seed)
        search = GridSearchCV(svm[-1], {"C": [0.3, 1.0, 3.0, 10.0]}, cv=folds, refit=False)
        search.set_params(n_jobs=None if self.options.quick else -1)
        tracking.log_search(search.fit(clone(svm[0]).fit_transform(self.train.X), self.train.y))
        return search.best_params_["C"]

    def measure(self, name: str, methods: list[str]) -> Pipeline:
        """Train a model, and find the explanatory power of each method's summary vectors."""
        model = common.train(self.make_model(name), self.train)
        predicted = model.predict(self.test.X)
        self.accuracy[name] = float(np.mean(predicted == self.test.y))
        mlflow.log_metric("accuracy", self.accuracy[name])
        for method in methods:
            make, settings = METHODS[method]
            # Only the baselines learn anything from texts: their document frequencies.
            explainer = make(model, **settings).fit(
                self.train.X[: None if method in BASELINES else 9]
            )
            vectors = explainer.transform(self.test.X)
            self.score(name, method, vectors, key="epi" if method == methods[0] else None)
            if name in figures.SHOWN:
                self.models[name], self.vectors[name, method] = model, vectors
        self.score(name, "predicted class", (predicted[:, None] == model.classes_).astype(float))
        return model

    def score(self, name: str, method: str, vectors: Any, key: str | None = None) -> None:
        """Keep and log an EPI. Every method and seed meets the same ten splits."""
        self.epi[name, method] = explanatory_power_index(vectors, self.test.y, random_state=0)
        key = key or f"epi_{method.lower().replace('(', '').replace(')', '').replace(' ', '_')}"
        tracking.log_epi(self.epi[name, method], name=key)

    def delete_words(self, model: Pipeline) -> dict[str, list[DeletionCurve]]:
        """Run the three deletion experiments on the long posts."""
        min_words, max_words = (10, 5) if self.options.quick else (100, 50)
        long = self.test.take([len(ids) >= min_words for ids in model[0].transform(self.test.X)])
        is_right = model.predict(long.X) == long.y
        right, wrong = long.take(is_right), long.take(~is_right)
        mlflow.log_params({"n_right": len(right.X), "n_wrong": len(wrong.X)})

        def curve(explanations: Any, **settings: Any) -> DeletionCurve:
            return deletion_curve(model, explanations, max_words=max_words, **settings)

        curves = {}
        for method in ("EI", "SA", "LRP"):
            explain = METHODS[method][0](model).fit(long.X).explain
            of_right, of_truth = explain(right.X), explain(wrong.X, target=wrong.y)
            curves[method] = [
                curve(of_right),
                curve(of_truth, order="ascending"),
                curve(explain(wrong.X), y=wrong.y),
            ]
        for method, known_first in [("random", False), ("random, known words", True)]:
            first, second = (
                curve(shuffle(explanations, self.seed, known_first))
                for explanations in (of_right, of_truth)
            )
            curves[method] = [first, second, second]  # a random order has no target or direction
        return curves


def shuffle(
    explanations: Sequence[Explanation], seed: int, known_first: bool
) -> Iterator[Explanation]:
    """Yield each document with ten sets of random scores, whose curve is the mean of ten runs.

    `BaselineExplainer` draws such scores too, but would run the model again for each set.
    """
    random = np.random.default_rng(seed)
    for why in explanations:
        for scores in random.random((N_RANDOM_ORDERS, len(why.scores))):
            yield replace(why, scores=scores - known_first * why.unknown)


def main(argv: Sequence[str] | None = None) -> None:
    """Run the script."""
    source = "a file with text, label and split (default: scikit-learn's download)"
    options = common.start(argv, name="20 Newsgroups", source=source, needs_source=False)
    train, *_, test = data.generated() if options.quick else data.newsgroups(options.data)
    headlines: common.Headlines = {}
    with common.run("20 Newsgroups" if not options.quick else "newsgroups, quick"):
        for seed in options.seeds:
            experiment = Experiment(options, train, test, seed)
            with common.run(f"seed {seed}"):
                (experiment.run_headline if headlines else experiment.run_all)()
            headlines[seed] = experiment.headline()
        common.log_seeds(headlines)


if __name__ == "__main__":
    main()
