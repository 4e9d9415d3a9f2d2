"""Logging settings, explanations, metrics and reports."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

import mlflow
from matplotlib.figure import Figure

from skxai._citations import CitedAnswer
from skxai._explanation import Explanation, Explanations
from skxai._report import Report
from skxai._utils import batches
from skxai.audit import DataInspection, ModelCheck, ModelComparison
from skxai.display import plot_deletion_curves, plot_epi_curves
from skxai.metrics import DeletionCurve, EPIResult
from skxai.tracking._overview import RANK_TAG, rank_names, show_in_table
from skxai.tracking._runs import (
    active_run,
    free_names,
    safe_key,
    write,
    write_child,
)

if TYPE_CHECKING:
    import pandas as pd

# A page of this many words takes about 5 MB; MLflow's UI shows no page above 50 MB.
_WORDS_PER_PAGE = 50_000


def log_params(estimator: Any) -> None:
    """Log the parameters of a model or an explainer to the active run.

    Long values, such as a vocabulary, are logged as their type and size.

    Parameters
    ----------
    estimator : estimator
        Anything with ``get_params``. Nested parameters keep scikit-learn's names.

    Examples
    --------
    >>> import mlflow
    >>> from skxai import tracking
    >>> from skxai.models import make_svm
    >>> _ = tracking.use_store("mlruns")
    >>> with mlflow.start_run() as run:
    ...     tracking.log_params(make_svm(C=2.0))
    >>> mlflow.get_run(run.info.run_id).data.params["svm__C"]
    '2.0'
    """
    logged = mlflow.get_run(active_run().run_id).data
    # MLflow's autolog writes the same names in a form of its own, and a value cannot be changed.
    taken = logged.params if "estimator_class" in logged.tags else {}
    params = {}
    for name, value in estimator.get_params().items():
        # Steps and callbacks are listed once more under their own names.
        if "callbacks" not in name and not name.endswith("steps") and name not in taken:
            params[name] = value
    write(params=params)


def log_explanations(explanations: Iterable[Explanation], *, name: str = "heatmaps") -> None:
    """Log heatmaps to the active run as HTML, which the MLflow UI shows under Artifacts.

    Parameters
    ----------
    explanations : iterable of Explanation
        What an explainer's ``explain`` returned.
    name : str, default="heatmaps"
        The file is ``heatmaps.html``. If the run has that one already, or after 50,000 words,
        ``heatmaps-2.html`` follows, and so on.

    Examples
    --------
    >>> import mlflow
    >>> from skxai import LRPExplainer, tracking
    >>> from skxai.models import make_svm
    >>> lrp = LRPExplainer(make_svm()).fit(["good film", "bad film"], ["pos", "neg"])
    >>> _ = tracking.use_store("mlruns")
    >>> with mlflow.start_run() as run:
    ...     tracking.log_explanations(lrp.explain(["A good film."]))
    >>> [file.path for file in mlflow.MlflowClient().list_artifacts(run.info.run_id)]
    ['heatmaps.html']
    """
    items = [explanations] if isinstance(explanations, Explanation) else Explanations(explanations)
    free = free_names(name, "html")
    for page in list(batches(items, lambda why: len(why.scores) + 10, _WORDS_PER_PAGE)) or [[]]:
        mlflow.log_text(Explanations(page).to_html(), next(free))


def log_epi(result: EPIResult, *, name: str = "epi") -> None:
    """Log an explanatory power index to the active run.

    Parameters
    ----------
    result : EPIResult
        What :func:`~skxai.metrics.explanatory_power_index` returned.
    name : str, default="epi"
        Names the metrics ``epi``, ``epi_std`` and ``epi_k``, and the plot ``epi.png``.

    Examples
    --------
    >>> import mlflow
    >>> from skxai import tracking
    >>> from skxai.metrics import explanatory_power_index
    >>> _ = tracking.use_store("mlruns")
    >>> with mlflow.start_run() as run:
    ...     tracking.log_epi(explanatory_power_index([[1, 0], [0, 1]] * 20, [0, 1] * 20))
    >>> mlflow.get_run(run.info.run_id).data.metrics["epi"]
    1.0
    """
    write(metrics={name: result.score, f"{name}_std": result.std, f"{name}_k": result.k})
    log_plot(plot_epi_curves, {name: result}, name)


def log_deletion_curve(curve: DeletionCurve, *, name: str = "deletion") -> None:
    """Log a deletion curve to the active run.

    Parameters
    ----------
    curve : DeletionCurve
        What :func:`~skxai.metrics.deletion_curve` returned.
    name : str, default="deletion"
        Names the metric ``deletion`` (the curve's score), the series ``deletion_accuracy`` and
        ``deletion_change``, whose step is the number of words, and the plot ``deletion.png``.

    Examples
    --------
    >>> import mlflow
    >>> from skxai import EIExplainer, FunctionTextModel, tracking
    >>> from skxai.metrics import deletion_curve
    >>> model = FunctionTextModel(lambda texts: [text.count("good") for text in texts])
    >>> explanations = EIExplainer(model).fit([""]).explain(["a good, good film"])
    >>> _ = tracking.use_store("mlruns")
    >>> with mlflow.start_run() as run:
    ...     tracking.log_deletion_curve(deletion_curve(model, explanations, max_words=2))
    >>> mlflow.get_run(run.info.run_id).data.metrics["deletion"]
    1.5
    """
    curves = {f"{name}_change": enumerate(curve.change)}
    if curve.accuracy is not None:
        curves[f"{name}_accuracy"] = enumerate(curve.accuracy)
    write(metrics={name: curve.score}, curves=curves)
    log_plot(plot_deletion_curves, {name: curve}, name)


def log_comparison(table: "pd.DataFrame") -> None:
    """Log a comparison to the active run as ``comparison.json``, with a child run for each row.

    Parameters
    ----------
    table : DataFrame of shape (n_explainers, n_figures)
        What :func:`~skxai.metrics.compare_explainers` returned. Its numbers become metrics under
        the names of their columns, and the other columns parameters. The tag ``rank`` orders them
        by ``deletion``.

    Examples
    --------
    >>> import mlflow
    >>> from skxai import LRPExplainer, tracking
    >>> from skxai.metrics import compare_explainers
    >>> from skxai.models import make_svm
    >>> svm = make_svm().fit(["good film", "bad film"], ["pos", "neg"])
    >>> table = compare_explainers({"lrp": LRPExplainer(svm)}, ["good", "bad"], ["pos", "neg"])
    >>> _ = tracking.use_store("mlruns")
    >>> with mlflow.start_run() as run:
    ...     tracking.log_comparison(table)
    >>> len(mlflow.search_runs(filter_string=f"tags.mlflow.parentRunId = '{run.info.run_id}'"))
    2
    """
    file = next(free_names("comparison", "json"))
    numbers = table.select_dtypes("number")
    others = table.drop(columns=numbers.columns)
    ranks = (
        rank_names(numbers["deletion"].tolist(), active_run().run_name)
        if "deletion" in numbers
        else None
    )
    for place, name in enumerate(table.index):
        tags = {RANK_TAG: ranks[place]} if ranks else {}
        write_child(
            str(name), others.iloc[place].to_dict(), numbers.iloc[place].to_dict(), tags=tags
        )
    show_in_table(numbers.columns, unfold=True)
    mlflow.log_text(table.reset_index().to_json(orient="records", indent=2), file)


def log_report(
    report: Report | ModelComparison | ModelCheck | DataInspection | CitedAnswer,
    *,
    name: str = "report",
) -> None:
    """Log a report to the active run, where the MLflow UI shows it under Artifacts.

    Parameters
    ----------
    report : Report, ModelComparison, ModelCheck, DataInspection or CitedAnswer
        What :func:`~skxai.make_report`, :func:`~skxai.cite` or a function of :mod:`skxai.audit`
        returned.
    name : str, default="report"
        The file is ``report.html`` or, if the run has that one already, ``report-2.html``.

    Examples
    --------
    >>> import mlflow
    >>> from skxai import LRPExplainer, make_report, tracking
    >>> from skxai.models import make_svm
    >>> svm = make_svm().fit(["good film", "bad film"], ["pos", "neg"])
    >>> report = make_report({"lrp": LRPExplainer(svm)}, ["good", "bad"], ["pos", "neg"])
    >>> _ = tracking.use_store("mlruns")
    >>> with mlflow.start_run() as run:
    ...     tracking.log_report(report)
    >>> [file.path for file in mlflow.MlflowClient().list_artifacts(run.info.run_id)]
    ['report.html']
    """
    file = next(free_names(name, "html"))
    mlflow.log_text(report.to_html(), file)


def log_plot(plot: Callable[..., Any], data: Any, name: str) -> None:
    """Log what `plot` draws. The figure stays out of pyplot, and so out of the user's notebook."""
    figure = Figure(figsize=(5.5, 3.8), layout="constrained")
    plot(data, ax=figure.subplots())
    mlflow.log_figure(figure, f"{safe_key(name)}.png", save_kwargs={"dpi": 130})
