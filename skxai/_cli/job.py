"""The whole job: train, explain, score and log."""

import shlex
import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics import accuracy_score, mean_absolute_error, r2_score
from sklearn.model_selection import GridSearchCV

from skxai import (
    BaselineExplainer,
    EIExplainer,
    Explanation,
    LRPExplainer,
    SensitivityExplainer,
    metrics,
    models,
    tracking,
)
from skxai._cli.data import MAX_DEV, MIN_DEV, Data, Part
from skxai._cli.output import Bar, print_results, program, progress_bar, say
from skxai.display import plot_deletion_curves, print_heatmap
from skxai.tracking._models import log_history
from skxai.tracking._results import log_plot
from skxai.tracking._runs import start_run, write

_EXPLAINERS = {"ei": EIExplainer, "lrp": LRPExplainer, "sensitivity": SensitivityExplainer}
_N_HEATMAPS, _N_DELETED = 20, 200
# EI costs an LSTM some hundred predictions a document, so it gets a sample of this many words.
_LSTM_EI_WORDS = 50_000


@dataclass
class Job:
    """One MLflow run for each model, and one for each of its explainers."""

    data: Data
    store: str | None
    experiment: str
    embeddings: str | None = None
    max_tokens: int | None = None
    seed: int = 0

    def run(self, model_names: list[str], explainer_names: list[str]) -> None:
        """Do the job, and print the results."""
        tracking.use_store(self.store, experiment=self.experiment)
        self.is_classification = self.data.task == "classification"
        self.sample = self.data.test.head(_N_DELETED)
        # Deleting most of a document says little about the order of its words.
        typical = np.median([len(text.split()) for text in self.sample.X])
        self.max_words = int(np.clip(typical // 5, 1, 50))
        self.remarks: list[str] = []
        self.example: Explanation | None = None

        rows = []
        for name in model_names:
            model = self._make_model(name)
            with start_run(name, dataset=self.data.name, model=name):
                figures, random_curve = self._train(name, model)
            for method in explainer_names:
                run = f"{name}-{method}"
                with start_run(run, dataset=self.data.name, model=name, explainer=method):
                    write(metrics=figures)
                    results = self._explain(name, model, method, random_curve)
                rows.append({"run": run, **figures, **results})
        self._report(rows)

    def _make_model(self, name: str) -> Any:
        settings: dict[str, Any] = {
            "task": self.data.task,
            "max_tokens": self.max_tokens,
            "random_state": self.seed,
        }
        if name == "svm":
            return models.make_svm(**settings)
        if name == "cnn":
            return models.make_cnn(embeddings=self.embeddings, **settings)
        # A sum lets a regressor see how long a document is.
        pooling = "mean" if self.is_classification else "sum"
        return models.make_lstm(embeddings=self.embeddings, pooling=pooling, **settings)

    def _train(self, name: str, model: Any) -> tuple[dict[str, float], metrics.DeletionCurve]:
        """Fit and log a model. Return its figures, and the deletion curve of a random order."""
        data = self.data
        tracking.log_params(model)
        sizes = {"n_train": len(data.train.X), "n_dev": len(data.dev.X), "n_test": len(data.test.X)}
        write(params={"task": data.task, "seed": self.seed, **sizes})
        with progress_bar(name, getattr(model[-1], "max_epochs", 0) + 3) as bar:
            bar.step("training")
            start = time.perf_counter()
            _fit(model, data.train, bar)
            write(metrics={"fit_seconds": time.perf_counter() - start})
            bar.step("saving")
            tracking.log_model(model)

            bar.step("scoring")
            y, predicted = data.test.y, model.predict(data.test.X)
            if self.is_classification:
                labels_alone = (predicted[:, None] == model.classes_).astype(float)
                figures = {
                    "accuracy": accuracy_score(y, predicted),
                    "epi_predicted_class": self._epi(labels_alone, y).score,
                }
            else:
                figures = {"r2": r2_score(y, predicted), "mae": mean_absolute_error(y, predicted)}
            random = BaselineExplainer(model, weights="random_known", random_state=self.seed)
            curve = self._delete(model, random.fit(self.sample.X).explain(self.sample.X))
            figures["deletion_random"] = curve.score
            write(metrics=figures)
        return figures, curve

    def _explain(
        self, name: str, model: Any, method: str, random_curve: metrics.DeletionCurve
    ) -> dict[str, float]:
        """Tune, run and judge one explainer on one model."""
        explainer = _EXPLAINERS[method](model)
        has_elements = name != "svm" and method != "ei"
        if has_elements:
            explainer.set_params(output="elementwise")
        test = self._lstm_sample() if (name, method) == ("lstm", "ei") else self.data.test
        sample = test.head(_N_DELETED)
        with progress_bar(f"{name}-{method}", 4) as bar:
            bar.step("tuning")
            if method == "lrp" and len(self.data.dev.X) >= MIN_DEV:
                self._tune(explainer, name)
            settings = explainer.fit(self.data.train.X).get_params(deep=False)
            write(params={**settings, "estimator": name, "n_deleted": len(sample.X)})

            bar.step("explaining")
            start = time.perf_counter()
            explanations = explainer.explain(sample.X)
            results = {"ms_per_document": 1000 * (time.perf_counter() - start) / len(sample.X)}
            tracking.log_explanations(explanations[:_N_HEATMAPS])
            self._keep_example(explanations[:_N_HEATMAPS])

            bar.step("deleting words")
            curve = self._delete(model, explanations)
            tracking.log_deletion_curve(curve)
            log_plot(plot_deletion_curves, {method: curve, "random": random_curve}, "deletion")
            write(metrics=results)
            results["deletion"] = curve.score

            if self.is_classification:
                bar.step("explanatory power")
                write(params={"n_epi": len(test.X)})
                epi = self._epi(explainer.transform(test.X), test.y)
                tracking.log_epi(epi)
                results["epi"] = epi.score
                if has_elements:
                    epi = self._epi(
                        explainer.set_params(output="summary").transform(test.X), test.y
                    )
                write(metrics={"epi_word_level": epi.score})
        return results

    def _tune(self, explainer: LRPExplainer, model_name: str) -> None:
        """Choose LRP's settings on the development documents."""
        grid: dict[str, list[float]] = {"bias_factor": [0.0, 1.0]}
        if model_name != "svm":  # a linear model has no use for epsilon
            grid["epsilon"] = [0.01, 1.0]
        dev, scorer = self.data.dev.head(MAX_DEV), metrics.make_epi_scorer(random_state=self.seed)
        scoring: Any = scorer
        if not self.is_classification:
            dev, scoring = (
                dev.head(_N_DELETED),
                metrics.make_deletion_scorer(max_words=self.max_words),
            )
        # The model is fitted and LRP learns nothing from labels, so nothing need be held out.
        everything = np.arange(len(dev.X))
        search = GridSearchCV(
            explainer,
            grid,
            scoring=scoring,
            cv=[(everything,) * 2],
            refit=False,
            error_score="raise",
        )
        tracking.log_search(search.fit(*dev))
        explainer.set_params(**search.best_params_)

    def _lstm_sample(self) -> Part:
        test = self.data.test
        lengths = np.minimum([len(text.split()) for text in test.X], self.max_tokens or np.inf)
        size = max(int(np.searchsorted(np.cumsum(lengths), _LSTM_EI_WORDS)), _N_HEATMAPS)
        if size < len(test.X):
            self.remarks.append(
                f"lstm-ei ran on a random {size:,} of the {len(test.X):,} test documents, so its "
                "figures do not compare with the others."
            )
        return test.head(size)

    def _epi(self, vectors: Any, y: Any) -> metrics.EPIResult:
        return metrics.explanatory_power_index(vectors, y, random_state=self.seed)

    def _delete(self, model: Any, explanations: Any) -> metrics.DeletionCurve:
        return metrics.deletion_curve(model, explanations, max_words=self.max_words)

    def _keep_example(self, explanations: Any) -> None:
        """Remember an explanation to print: one that fits a screen, with phrases if any has."""
        short = [why for why in explanations if 5 <= len(why.scores) <= 80]
        if short and (self.example is None or short[0].phrases):
            self.example = short[0]

    def _report(self, rows: list[dict[str, Any]]) -> None:
        if self.example is not None:
            say()
            print_heatmap(self.example)
        say(f"\nResults on the test documents of {self.data.name}", "bold")
        print_results(rows)
        if self.is_classification:
            say("EPI: accuracy of a vote among the nearest summary vectors, or predicted labels.")
        effect = "share of predictions changed" if self.is_classification else "fall of the output"
        say(f"Deletion: {effect} by deleting the top 1 to {self.max_words} words.")
        for remark in self.remarks:
            say(remark)
        option = "" if self.store is None else f" --store {shlex.quote(self.store)}"
        say(f"\nFor heatmaps, curves and the grid searches, run: {program()} ui{option}", "bold")


def _fit(model: Any, train: Part, bar: Bar) -> None:
    """Train a model, and advance the bar with each epoch of a net."""
    if not hasattr(model[-1], "max_epochs"):
        model.fit(*train)
        return
    from skorch.callbacks import Callback

    class Advance(Callback):
        def on_epoch_begin(self, net: Any, **kwargs: Any) -> None:
            bar.step(f"epoch {len(net.history)} of {net.max_epochs}")

        def on_epoch_end(self, net: Any, **kwargs: Any) -> None:
            log_history(net.history)  # at once, so that an interrupted run keeps its curve

    model.set_params(net__callbacks=[Advance()]).fit(*train)
    model[-1].callbacks = None  # the bar must not be saved with the model
    model[-1].initialize_callbacks()
