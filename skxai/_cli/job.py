"""The whole job: train, explain, score, report and log."""

import copy
import shlex
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote

import numpy as np
from sklearn.model_selection import GridSearchCV

from skxai import Explanation, LRPExplainer, Report, metrics, models, tracking
from skxai._cli.data import MAX_DEV, MIN_DEV, Data, Part
from skxai._cli.explain import CLASSES
from skxai._cli.output import Bar, print_results, program, progress_bar, say
from skxai._report import build_report
from skxai._utils import quote
from skxai.display import plot_deletion_curves, print_heatmap
from skxai.metrics._comparison import Comparison, Trial
from skxai.tracking._models import log_history
from skxai.tracking._results import log_plot
from skxai.tracking._runs import active_run, start_run, write

_N_HEATMAPS, _N_JUDGED = 20, 200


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
        self.remarks: list[str] = []
        self.findings: list[str] = []
        self.example: Explanation | None = None

        rows = []
        for name in model_names:
            model, tags = self._make_model(name), {"dataset": self.data.name, "model": name}
            with start_run(name, None, **tags) as run_id:
                comparison = self._train(name, model, explainer_names)
            for method in explainer_names:
                with start_run(f"{name}-{method}", None, explainer=method, **tags):
                    rows.append(
                        {"run": f"{name}-{method}", **self._explain(name, method, comparison)}
                    )
            with start_run(name, run_id), progress_bar(f"{name} report", 1) as bar:
                bar.step("looking for shortcuts")
                self._log_report(name, build_report([comparison], f"{name} on {self.data.name}"))
        self._print(rows, f"{model_names[0]}-{explainer_names[0]}", comparison.max_words)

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

    def _make_explainer(self, model: Any, method: str) -> Any:
        explainer = CLASSES[method](model)
        if method == "counterfactual" and not self.is_classification:
            explainer.set_params(threshold=float(np.median(self.data.train.y)))
        return explainer

    def _train(self, name: str, model: Any, methods: list[str]) -> Comparison:
        """Fit, log and score a model, and judge a random order of words on it."""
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
            comparison = Comparison(model, *data.test, n_documents=_N_JUDGED, seed=self.seed)
            # On an LSTM these cost some hundred predictions a document. All take the same sample.
            if name == "lstm" and {"ei", "counterfactual"} & {*methods}:
                comparison.sample = comparison.sample[: max(comparison.n_affordable, _N_HEATMAPS)]
            random = comparison.judge_random()
            write(metrics={**comparison.model_figures, "deletion_random": random.curve.score})
        return comparison

    def _explain(self, name: str, method: str, comparison: Comparison) -> dict[str, Any]:
        """Tune, run and judge one explainer on one model."""
        explainer, random = self._make_explainer(comparison.model, method), comparison.trials[0]
        has_elements = name != "svm" and method in ("lrp", "sensitivity")
        if has_elements:
            explainer.set_params(output="elementwise")
        with progress_bar(f"{name}-{method}", 3) as bar:
            bar.step("tuning")
            if method == "lrp" and len(self.data.dev.X) >= MIN_DEV:
                self._tune(explainer, name)
            settings = explainer.fit(self.data.train.X).get_params(deep=False)
            write(params={**settings, "estimator": name})

            bar.step("explaining and judging")
            trial = comparison.judge(method, explainer, limit_cost=True)
            figures = {**trial.figures, "deletion_random": random.curve.score}
            params = {
                key: figures.pop(key) for key in ("method", "optimises_deletion", "n_documents")
            }
            if trial.epi is not None:
                params["n_epi"] = self._count_vectors(f"{name}-{method}", trial)
                tracking.log_epi(trial.epi)
                figures["epi_word_level"] = (
                    _word_level_epi(comparison, explainer) if has_elements else trial.epi.score
                )

            bar.step("saving")
            write(params=params, metrics=figures)
            tracking.log_explanations(trial.explanations[:_N_HEATMAPS])
            tracking.log_deletion_curve(trial.curve)
            log_plot(
                plot_deletion_curves, {method: trial.curve, "random": random.curve}, "deletion"
            )
            tracking.log_model(explainer)
            self._keep_example(trial.explanations[:_N_HEATMAPS])
        return figures

    def _tune(self, explainer: LRPExplainer, model_name: str) -> None:
        """Choose LRP's settings on the development documents."""
        grid: dict[str, list[float]] = {"bias_factor": [0.0, 1.0]}
        if model_name != "svm":  # a linear model has no use for epsilon
            grid["epsilon"] = [0.01, 1.0]
        dev = self.data.dev.head(MAX_DEV if self.is_classification else _N_JUDGED)
        metric = "epi" if self.is_classification else "deletion_area"
        # The model is fitted and LRP learns nothing from labels, so nothing need be held out.
        everything = np.arange(len(dev.X))
        search = GridSearchCV(
            explainer,
            grid,
            scoring=metrics.make_explanation_scorer(metric, random_state=self.seed),
            cv=[(everything,) * 2],
            refit=False,
            error_score="raise",
        )
        tracking.log_search(search.fit(*dev))
        explainer.set_params(**search.best_params_)

    def _count_vectors(self, run: str, trial: Trial) -> int:
        if (size := trial.vectors.shape[0]) < len(self.data.test.X):
            self.remarks.append(
                f"The EPI of {run} is of a random {size:,} of the {len(self.data.test.X):,} test "
                "documents, so it does not compare with the others."
            )
        return size

    def _log_report(self, name: str, report: Report) -> None:
        tracking.log_report(report)
        suspects = report.shortcuts
        write(metrics={"n_shortcuts": len(suspects)})
        listed = [f"{quote(it.text)} ({it.n_changed:,})" for it in suspects[:3].itertuples()]
        verdict = "no suspected shortcut"
        if listed:
            verdict = f"suspected shortcuts (predictions that need them): {', '.join(listed)}"
        place = unquote(active_run().artifact_uri).removeprefix("file://")
        self.findings.append(
            f"{name}: {verdict}{', ...' * (len(suspects) > 3)}\n  {place}/report.html"
        )

    def _keep_example(self, explanations: Any) -> None:
        """Remember an explanation to print: one that fits a screen, with phrases if any has."""
        short = [why for why in explanations if 5 <= len(why.scores) <= 80]
        if short and (self.example is None or short[0].phrases):
            self.example = short[0]

    def _print(self, rows: list[dict[str, Any]], first_run: str, max_words: int) -> None:
        if self.example is not None:
            say()
            print_heatmap(self.example)
        say(f"\nResults on the test documents of {self.data.name}", "bold")
        print_results(rows)
        if self.is_classification:
            say("EPI: accuracy of a vote among the nearest summary vectors, or predicted labels.")
        effect = "share of predictions changed" if self.is_classification else "fall of the output"
        say(f"Deletion: {effect} by deleting the top 1 to {max_words} words.")
        for remark in self.remarks:
            say(remark)
        say("\nReports", "bold")
        for finding in self.findings:
            say(finding)
        option = "" if self.store is None else f" --store {shlex.quote(self.store)}"
        say(f"\nFor the reports, heatmaps and grid searches: {program()} ui{option}", "bold")
        say(f'For a text of your own: {program()} explain {first_run} "TEXT"{option}', "bold")


def _word_level_epi(comparison: Comparison, explainer: Any) -> float:
    word_level = copy.copy(explainer).set_params(output="summary")
    return comparison.epi(word_level.transform(comparison.take(comparison.order))).score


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
