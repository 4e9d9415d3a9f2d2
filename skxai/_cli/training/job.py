"""The whole job: train, explain, score, report and log."""

import copy
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from skxai import Explanation, tracking
from skxai._adapters import PassCost
from skxai._cli.catalogue import MODELS, make_explainer, method_info, settings_for
from skxai._cli.output import Bar, command, print_results, progress_bar, say
from skxai._cli.training.descriptions import describe_explainer, describe_model
from skxai._cli.training.splits import Data, Part
from skxai._cli.training.tuning import grid_for, tune
from skxai._explainers import protocol
from skxai._report import Context, Findings, build_report
from skxai._utils import quote
from skxai.audit import TermRemover
from skxai.display import plot_deletion_curves, print_heatmap
from skxai.metrics._internal import (
    Comparison,
    EvaluationSet,
    Trial,
    run_random_trial,
    run_trial,
    small_classes_caveat,
)
from skxai.tracking._internal import (
    SharedModel,
    active_run,
    artifact_place,
    describe_run,
    log_dataset,
    log_history,
    log_plot,
    rank_runs,
    show_in_table,
    start_run,
    write,
)

_N_HEATMAPS, _N_JUDGED = 20, 200
_BY_DELETING = "by deleting {top_words}."
_LEGENDS = {
    "classification": [
        "EPI: accuracy of a vote among the nearest summary vectors, or predicted labels.",
        f"Deletion: share of predictions changed {_BY_DELETING}",
    ],
    "multilabel": [
        "Accuracy: share of documents with all labels right. F1: micro-averaged over labels.",
        "EPI: micro F1 of a vote among the nearest summary vectors, or predicted labels.",
        f"Deletion: share of likeliest labels flipped {_BY_DELETING}",
    ],
    "regression": [f"Deletion: fall of the output {_BY_DELETING}"],
}


@dataclass
class TrainingJob:
    """One MLflow run for each model, and one for each of its explainers."""

    data: Data
    store: str | None
    experiment: str
    embeddings: str | None = None
    max_tokens: int | None = None
    seed: int = 0
    encoder: str | None = None
    drop: Sequence[str] = ()
    accept: Sequence[str] = ()
    n_jobs: int | None = None
    sizes: dict[str, dict[str, int]] = field(default_factory=dict)  # by model, for its factory
    remarks: list[str] = field(default_factory=list, init=False)
    findings: list[str] = field(default_factory=list, init=False)
    example: Explanation | None = field(default=None, init=False)
    max_words: int = field(default=0, init=False)

    def run(self, model_names: list[str], explainer_names: list[str]) -> None:
        """Do the job, and print the results."""
        tracking.use_store(self.store, experiment=self.experiment)
        rows = []
        for name in model_names:
            with ExitStack() as stack:
                rows += self._run_model(name, explainer_names, stack)
        self._print(rows, f"{model_names[0]}-{explainer_names[0]}")

    def _run_model(self, name: str, methods: list[str], stack: ExitStack) -> list[dict[str, Any]]:
        """Make the runs of one model, and return each explainer's figures."""
        with self._new_run(name, model=name) as model_run:
            evaluation, random, saved = self._train(name, methods, stack)
            show_in_table(random.figures)
        trials, rows, deletions = [random], [], {}
        for method in methods:
            with self._new_run(f"{name}-{method}", model=name, explainer=method) as run:
                trial, figures = self._explain(name, method, evaluation, random, saved)
                describe_run(describe_explainer(trial, run, model_run))
            trials.append(trial)
            deletions[run.run_id] = figures["deletion"]
            rows.append({"run": f"{name}-{method}", **figures})
        rank_runs(deletions, name)
        with start_run(name, model_run.run_id), progress_bar(f"{name} report", 1) as progress:
            progress.step("looking for shortcuts")
            self._log_report(name, Findings(Comparison(evaluation, trials), self._context(name)))
        self.max_words = evaluation.max_words
        return rows

    @contextmanager
    def _new_run(self, name: str, **tags: str) -> Iterator[Any]:
        with start_run(name, None, dataset=self.data.name, **tags):
            log_dataset(self.data.name, self.data.texts)
            yield active_run()

    def _train(
        self, name: str, methods: list[str], stack: ExitStack
    ) -> tuple[EvaluationSet, Trial, SharedModel]:
        """Fit, log and score a model, and judge a random order of words on it."""
        data, choice = self.data, MODELS[name]
        model = choice.make(
            data.text_columns,
            task=data.task,
            embeddings=self.embeddings if choice.has_word_vectors else None,
            max_tokens=self.max_tokens,
            random_state=self.seed,
            **self.sizes.get(name, {}),
            **({"encoder": self.encoder} if choice.has_encoder and self.encoder else {}),
        )
        if self.drop:
            model.steps.insert(0, ("drop", TermRemover(list(self.drop))))
        tracking.log_params(model)
        sizes = {"n_train": len(data.train.X), "n_dev": len(data.dev.X), "n_test": len(data.test.X)}
        write(params={"task": data.task, "seed": self.seed, **sizes})
        with progress_bar(name, getattr(model[-1], "max_epochs", 0) + 3) as progress:
            progress.step("training")
            start = time.perf_counter()
            _fit(model, data.train, progress)
            write(metrics={"fit_seconds": time.perf_counter() - start})
            progress.step("saving")
            saved = stack.enter_context(SharedModel(model))
            saved.log(model)

            progress.step("scoring")
            evaluation = EvaluationSet.of(
                model,
                data.test.X,
                data.test.y,
                n_documents=_N_JUDGED,
                limit_cost=True,
                seed=self.seed,
                n_jobs=self.n_jobs,
            )
            # All explainers take the same sample, so the slowest one sets its size.
            if any(self._is_slow(method, evaluation) for method in methods):
                affordable = max(evaluation.n_affordable, _N_HEATMAPS)
                evaluation = replace(evaluation, n_sampled=min(evaluation.n_sampled, affordable))
            random = run_random_trial(evaluation)
            write(metrics={**evaluation.model_figures, "deletion_random": random.curve.score})
        self._remark(small_classes_caveat(random.epi))
        return evaluation, random, saved

    def _explain(
        self, name: str, method: str, evaluation: EvaluationSet, random: Trial, saved: SharedModel
    ) -> tuple[Trial, dict[str, Any]]:
        """Tune, run and judge one explainer on one model."""
        explainer = self._explainer(method, evaluation)
        has_elements = MODELS[name].is_network and method_info(method).scores_elements
        if has_elements:
            explainer.set_params(output="elementwise")
        with progress_bar(f"{name}-{method}", 3) as progress:
            progress.step("tuning")
            tune(explainer, grid_for(method, MODELS[name]), self.data.dev, self.seed)
            write(params={**explainer.get_params(deep=False), "estimator": name})

            progress.step("explaining and judging")
            trial = run_trial(evaluation, method, explainer)
            figures = {**trial.figures, "deletion_random": random.curve.score}
            params = {
                key: figures.pop(key) for key in ("method", "optimises_deletion", "n_documents")
            }
            params["deletion_area_unit"] = trial.curve.output
            if trial.epi is not None:
                params["n_epi"] = trial.vectors.shape[0]
                self._remark_on_sample(f"{name}-{method}", trial, random)
                tracking.log_epi(trial.epi)
                figures["epi_word_level"] = (
                    _word_level_epi(evaluation, trial) if has_elements else trial.epi.score
                )

            progress.step("saving")
            write(params=params, metrics=figures)
            tracking.log_explanations(trial.explanations[:_N_HEATMAPS])
            tracking.log_deletion_curve(trial.curve)
            curves = {method: trial.curve, "random": random.curve}
            log_plot(plot_deletion_curves, curves, "deletion")
            saved.log(trial.explainer)
            self._keep_example(trial.explanations[:_N_HEATMAPS])
        return trial, figures

    def _explainer(self, method: str, evaluation: EvaluationSet) -> Any:
        settings = settings_for(method, evaluation.adapter, self.data.train.y, self.seed)
        return make_explainer(method, evaluation.model, **settings)

    def _is_slow(self, method: str, evaluation: EvaluationSet) -> bool:
        """Tell whether a method needs several passes of a model on which each has a real cost."""
        adapter = evaluation.adapter
        plan = protocol.plan_of(self._explainer(method, evaluation), adapter)
        return not plan.is_single_pass and adapter.pass_cost() > PassCost.NEGLIGIBLE

    def _remark(self, remark: str) -> None:
        if remark and remark not in self.remarks:
            self.remarks.append(remark)

    def _remark_on_sample(self, run: str, trial: Trial, random: Trial) -> None:
        size, n_all = trial.vectors.shape[0], len(self.data.test.X)
        sample = f"of a random {size:,} of the {n_all:,} test documents"
        if size < random.vectors.shape[0]:
            self._remark(f"The EPI of {run} is {sample}, so it does not compare with the others.")
        elif size < n_all:
            self._remark(f"EPI is {sample}.")

    def _context(self, name: str) -> Context:
        data, train = self.data, self.data.train
        files = {source.rpartition(":")[0] for source in data.test.sources}
        file = files.pop() if len(files) == 1 else ""  # with --test, it is not the data's name
        origin = f"the test rows of {file or data.name} ({data.how})"
        names = name, origin, data.test.sources, train.sources
        title, places = f"{name} on {data.name}", data.test.rows.tolist()
        return Context(title, train.X, train.y, self.accept, *names, places=places)

    def _log_report(self, name: str, findings: Findings) -> None:
        report = build_report([findings])
        tracking.log_report(report)
        describe_run(describe_model(name, report, active_run()))
        suspects = report.shortcuts
        write(metrics={"n_shortcuts": len(suspects), **findings.seen_figures})
        if findings.seen_note:
            self._remark(f"For {name}: {findings.seen_note}")
        listed = [f"{quote(row.text)} ({row.n_changed:,})" for row in suspects[:3].itertuples()]
        if len(suspects) > len(listed):
            listed.append("...")
        verdict = report.shortcuts.attrs["summary"]
        if listed:
            verdict = f"suspected shortcuts (predictions that need them): {', '.join(listed)}"
        place = artifact_place("report.html")
        self.findings.append(f"{name}: {verdict}\n  {place}")

    def _keep_example(self, explanations: Any) -> None:
        """Remember a short explanation by the first explainer, to print it."""
        short = [why for why in explanations if 5 <= len(why.scores) <= 80 and why.prediction != ()]
        if short and self.example is None:
            # An uncertain prediction makes a confusing first heatmap, so take the clearest.
            self.example = max(short, key=lambda why: why.scores.mean())

    def _print(self, rows: list[dict[str, Any]], first_run: str) -> None:
        if self.example is not None:
            say()
            print_heatmap(self.example)
        say(f"\nResults on the test documents of {self.data.name}", "bold")
        print_results(rows)
        top_words = f"the top 1 to {self.max_words} words" if self.max_words > 1 else "the top word"
        for line in _LEGENDS[self.data.task]:
            say(line.format(top_words=top_words))
        for remark in self.remarks:
            say(remark)
        say("\nReports", "bold")
        for finding in self.findings:
            say(finding)
        store = [] if self.store is None else ["--store", self.store]
        texts = [f"YOUR {column.upper()}" for column in self.data.text_columns] or ["YOUR TEXT"]
        say(f"\nFor the reports, heatmaps and grid searches: {command('ui', *store)}", "bold")
        say(f"For a text of your own: {command('explain', first_run, *texts, *store)}", "bold")


def _word_level_epi(evaluation: EvaluationSet, trial: Trial) -> float:
    word_level = copy.copy(trial.explainer).set_params(output="summary")
    rows = evaluation.order[: trial.vectors.shape[0]]
    return evaluation.epi(evaluation.vectors(word_level, rows)).score


def _fit(model: Any, train: Part, progress: Bar) -> None:
    """Train a model, and advance the bar with each epoch of a network."""
    if not hasattr(model[-1], "max_epochs"):
        model.fit(train.X, train.y)
        return
    from skorch.callbacks import Callback

    class Advance(Callback):
        def on_epoch_begin(self, net: Any, **kwargs: Any) -> None:
            progress.step(f"epoch {len(net.history)} of {net.max_epochs}")

        def on_epoch_end(self, net: Any, **kwargs: Any) -> None:
            log_history(net.history)  # at once, so that an interrupted run keeps its curve

    model.set_params(net__callbacks=[Advance()]).fit(train.X, train.y)
    model[-1].callbacks = None  # the bar must not be saved with the model
    model[-1].initialize_callbacks()
