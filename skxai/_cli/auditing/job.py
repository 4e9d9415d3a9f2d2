"""The work of the commands report, diff, check and drift."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skxai._adapters import Adapter, PassCost, adapt, has_relevance, inspect_model
from skxai._cli.auditing.delivery import Delivery, records
from skxai._cli.auditing.held_out import Documents, Reader
from skxai._cli.catalogue import make_explainer, settings_for
from skxai._cli.loading import Loading, load_text_model
from skxai._cli.output import print_drift, print_terms, print_tests, progress_bar, say
from skxai._cli.reading import CORPUS_OPTIONS, read_terms
from skxai._explainers import needs_contrast
from skxai._report import Context, Findings, build_report
from skxai.audit import ModelCheck, check_model, find_drift
from skxai.audit._internal import build_comparison, find_changes, render, with_page
from skxai.metrics._internal import compare


@dataclass(frozen=True)
class AuditJob:
    """The options of one command."""

    file: Path
    train: Path | None
    accept: list[str]
    seed: int
    n_jobs: int | None
    device: str | None
    classes: str | None
    reading: dict[str, Any]
    delivery: Delivery

    @classmethod
    def of(cls, *inputs: str | Path | None, **settings: Any) -> "AuditJob":
        """Sort the options. `inputs` are the models, and any other file that is read."""
        reading = {name: settings.pop(name) for name in CORPUS_OPTIONS if name in settings}
        accept, train = settings.pop("accept", None), settings.pop("train", None)
        terms, delivery = read_terms(accept), Delivery.take(settings, [train, accept, *inputs])
        return cls(train=train, accept=terms, reading=reading, delivery=delivery, **settings)

    @property
    def _loading(self) -> Loading:
        return Loading(self.delivery.store, self.device, self.classes)

    def report(self, name: str, methods: list[str], n_documents: int) -> None:
        """Make the report of a model."""
        model = load_text_model(name, self._loading)
        test, training = self._read(model, needs_labels=True)
        adapter, _ = adapt(model, test.X)
        explainers = {
            method: self._explainer(method, adapter, test)
            for method in methods or _quick_methods(adapter)
        }
        with progress_bar("report", 2) as progress:
            progress.step("explaining and judging")
            sample = n_documents, self.seed
            comparisons = compare(
                explainers, test.X, test.y, None, *sample, limit_cost=True, n_jobs=self.n_jobs
            )
            progress.step("looking for shortcuts")
            title = f"{Path(name).name} on {self.file.name}"
            X_train, y_train, training_sources, _ = training or (None,) * 4
            names = Path(name).name, test.origin, test.sources, training_sources
            findings = Findings(
                comparisons[0], Context(title, X_train, y_train, self.accept, *names)
            )
            report = build_report([findings])
        evaluation = comparisons[0].evaluation
        say(f"\n{report.summary}")
        say(
            f"The explanations were judged on a random {evaluation.n_sampled:,} of the documents.\n"
        )
        print_terms(report.terms)
        result = {
            "model": name,
            "summary": report.summary,
            "n_documents": len(evaluation),
            "n_judged": evaluation.n_sampled,
            "figures": {
                **evaluation.model_figures,
                **findings.seen_figures,
                "n_shortcuts": len(report.shortcuts),
            },
            "slices": records(findings.slices.drop(columns="rows")),
            "explainers": records(report.comparison.reset_index()),
            "terms": _term_records(report.terms, test, training),
        }
        self.delivery.send("report", result, report.to_html())

    def diff(self, old: str, new: str, budget: Any) -> None:
        """Compare two models."""
        models = [load_text_model(name, self._loading) for name in (old, new)]
        test, training = self._read(models[1], needs_labels=False)
        with progress_bar("diff", 2) as progress:
            progress.step("editing texts")
            changes = find_changes(*models, *self._arguments(test, training, budget))
            progress.step("drawing heatmaps")
            comparison = build_comparison(changes, test.sources, [old, new])
        say(f"\n{comparison.summary}\n")
        print_terms(comparison.terms)
        predictions = comparison.predictions.assign(
            source=[test.sources[row] for row in changes.rows]
        )
        counts = {
            f"n_{outcome}": changes.outcomes.count(outcome) for outcome in ("better", "worse")
        }
        n_suspects = len(changes.audit.suspects)
        result = {
            "model": new,
            "baseline": old,
            "summary": comparison.summary,
            "n_documents": len(test.sources),
            "figures": {"n_changed": len(predictions), **counts, "n_shortcuts": n_suspects},
            "predictions": records(predictions),
            "terms": _term_records(comparison.terms, test, training),
        }
        self.delivery.send("diff", result, comparison.to_html())

    def check(self, name: str, baseline: str | None, budget: Any, **settings: Any) -> ModelCheck:
        """Run the tests of a release."""
        model = load_text_model(name, self._loading)
        old = None if baseline is None else load_text_model(baseline, self._loading)
        test, training = self._read(model, needs_labels=False)
        if training is not None:
            settings |= {"X_train": training.X, "y_train": training.y}
        settings |= {"accept": self.accept, "random_state": self.seed, "n_jobs": self.n_jobs}
        found = check_model(model, test.X, test.y, baseline=old, budget=budget, **settings)
        beside = "" if baseline is None else f", beside {Path(baseline).name}"
        found = with_page(found, f"{Path(name).name} on {test.origin}{beside}")
        print_tests(found.tests)
        say()
        print_terms(found.terms)
        tests = records(found.tests)
        figures = {_figure_name(one["test"], found): one["figure"] for one in tests}
        result = {
            "model": name,
            "baseline": baseline,
            "passed": found.passed,
            "summary": found.summary,
            "n_documents": len(test.sources),
            "figures": {**figures, "n_shortcuts": int(found.terms["suspect"].sum())},
            "tests": tests,
            "quality": records(found.quality),
            "edits": records(found.edits),
            "terms": _term_records(found.terms, test, training),
        }
        self.delivery.send("check", result, found.to_html())
        return found

    def drift(self, name: str, old: Path, budget: Any) -> None:
        """Compare the texts of the file with older ones."""
        model = load_text_model(name, self._loading)
        reader = Reader(inspect_model(model), self.reading)
        X_old, X_new = reader.read_texts(old), reader.read_texts(self.file)
        found = find_drift(
            model, X_old.X, X_new.X, random_state=self.seed, n_jobs=self.n_jobs, budget=budget
        )
        print_drift(found)
        counts = {"n_drifted": found["suspect"].sum(), "n_relied_on": found["relied_on"].sum()}
        result = {
            "model": name,
            "old_file": str(old),
            "drifted": bool(found["suspect"].any()),
            "summary": found.attrs["summary"],
            "n_documents": len(X_new.sources),
            "figures": {key: int(count) for key, count in counts.items()},
            "differences": records(found),
        }
        subject = f"{Path(name).name} on {self.file.name}, beside {old.name}"
        self.delivery.send("drift", result, render("drift.html", found=found, subject=subject))

    def _read(self, model: Any, *, needs_labels: bool) -> tuple[Documents, Documents | None]:
        return Reader(inspect_model(model), self.reading).read(
            self.file, self.train, needs_labels=needs_labels
        )

    def _arguments(self, test: Documents, training: Documents | None, budget: Any) -> Any:
        X_train = None if training is None else training.X
        settings = self.accept, budget, self.seed, self.n_jobs
        return test.X, test.y, X_train, *settings

    def _explainer(self, method: str, adapter: Adapter, test: Documents) -> Any:
        settings = settings_for(method, adapter, test.y, self.seed)
        if method == "lrp":
            settings["contrastive"] = needs_contrast(adapter)
        return make_explainer(method, adapter.model, prefit=True, **settings)


def _quick_methods(adapter: Adapter) -> list[str]:
    cost = adapter.pass_cost()
    if cost is PassCost.TRANSFORMER:
        return ["lrp"] if has_relevance(adapter) else ["auto"]
    return ["auto", "ei"] if cost is PassCost.NEGLIGIBLE else ["auto"]


def _figure_name(test: str, check: ModelCheck) -> str:
    """Name a test's figure as the other commands do."""
    is_error = (check.quality["figure"] == "mean error").any()
    names = {"quality": "mae" if is_error else "accuracy", "shortcuts": "n_shortcuts"}
    return names.get(test, "overlap" if test == "overlap" else f"changed_by_{test}")


def _term_records(terms: Any, test: Documents, training: Documents | None) -> list[dict[str, Any]]:
    """Name each term's examples by their places in the files."""
    found = records(terms)
    for record in found:
        documents = test if training is None or record["source"] == "X" else training
        record["places"] = [documents.sources[row] for row in record.pop("rows")]
    return found
