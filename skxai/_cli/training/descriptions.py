"""What the MLflow UI says of the runs of a job."""

from typing import Any

from skxai import Report
from skxai._explainers import protocol
from skxai.metrics._internal import Trial
from skxai.tracking._internal import as_markdown

_COLUMNS = {"deletion": "Deletion", "deletion_area": "Deletion area", "epi": "EPI"}
_MEANINGS = (
    "Deletion is how much deleting the top words changes the predictions, and the deletion area "
    "judges the whole ranking. EPI, the explanatory power index, is how well similar explanations "
    "predict the true label. Higher is better."
)


def describe_model(name: str, report: Report, run: Any) -> str:
    """Give the report's answers, and a table of the explainers with the best first."""
    table = report.comparison.sort_values("deletion", ascending=False)
    columns = [column for column in _COLUMNS if column in table]
    lines = [["Run", *map(_COLUMNS.__getitem__, columns)], ["---"] * (len(columns) + 1)]
    for method, figures in table.iterrows():
        row = "a random order" if method == "random" else f"{name}-{method}"
        lines.append([row, *(f"{figures[column]:z.3f}" for column in columns)])
    rows = "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
    place = f"**[Open the report]({_page(run, 'report.html')})**"
    return "\n\n".join([place, rows, _MEANINGS, as_markdown(report.summary)])


def describe_explainer(trial: Trial, run: Any, model_run: Any) -> str:
    """Link to the pages, in so few lines that the UI does not fold them, which disables links."""
    return (
        f"[Open the heatmaps]({_page(run, 'heatmaps.html')}) or [the model's report]"
        f"({_page(model_run, 'report.html')}). {protocol.description_of(trial.explainer)}"
    )


def _page(run: Any, file: str) -> str:
    return f"#/experiments/{run.experiment_id}/runs/{run.run_id}/artifacts/{file}"
