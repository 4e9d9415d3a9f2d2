"""The tables and figures of Arras et al., from the measurements of `newsgroups`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from pipelines import common, data
from skxai import LRPExplainer, display, tracking
from skxai.metrics import DeletionCurve, EPIResult

SHOWN = ["CNN2", "SVM"]  # the models of the paper's pictures
POST = r"(?m)^Yes, weightlessness does feel"  # enough of sci.space/61393 to find it
TOPICS = ["sci.space", "sci.med"]

PAPER_ACCURACY = {"SVM": 0.8010, "CNN1": 0.7979, "CNN2": 0.8019, "CNN3": 0.7975}
PAPER_EPI = {  # index, standard deviation, K
    ("CNN1", "LRP (ew)"): (0.8045, 0.0044, 10),
    ("CNN1", "SA (ew)"): (0.7924, 0.0052, 9),
    ("CNN1", "LRP"): (0.7792, 0.0047, 8),
    ("CNN1", "SA"): (0.7773, 0.0041, 6),
    ("CNN2", "LRP (ew)"): (0.8076, 0.0041, 10),
    ("CNN2", "SA (ew)"): (0.7993, 0.0045, 9),
    ("CNN2", "LRP"): (0.7847, 0.0043, 8),
    ("CNN2", "SA"): (0.7767, 0.0053, 8),
    ("CNN2", "TF-IDF"): (0.6816, 0.0044, 1),
    ("CNN2", "uniform"): (0.6208, 0.0052, 1),
    ("CNN3", "LRP (ew)"): (0.8034, 0.0039, 13),
    ("CNN3", "SA (ew)"): (0.7931, 0.0048, 10),
    ("CNN3", "LRP"): (0.7793, 0.0037, 7),
    ("CNN3", "SA"): (0.7739, 0.0054, 6),
    ("SVM", "LRP"): (0.7978, 0.0048, 14),
    ("SVM", "SA"): (0.7837, 0.0047, 17),
    ("SVM", "TF-IDF"): (0.7592, 0.0039, 1),
    ("SVM", "uniform"): (0.6669, 0.0061, 1),
}
EXPERIMENTS = [
    "1. Correct: most relevant first",
    "2. Wrong: least relevant to the true class first",
    "3. Wrong: most relevant to the predicted class first",
]
RANKINGS = ["LRP", "SA", "EI", "random", "random, known words"]

Results = Mapping[tuple[str, str], EPIResult]


def log_tables(accuracy: Mapping[str, float], epi: Results, n_terms: int) -> None:
    """Log Tables 1 and 2, beside the paper's figures."""
    common.log_table(
        "table-1-accuracy",
        [
            {
                "model": f"SVM ({n_terms:,} words)" if name == "SVM" else name,
                "accuracy": value,
                "paper": PAPER_ACCURACY.get(name),
            }
            for name, value in accuracy.items()
        ],
    )
    common.log_table(
        "table-2-epi",
        [
            {
                "model": name,
                "summary": method,
                "epi": result.score,
                "std": result.std,
                "k": result.k,
                "paper": "{:.4f} ± {:.4f}, K = {}".format(*PAPER_EPI[name, method])
                if (name, method) in PAPER_EPI
                else "",
            }
            for (name, method), result in epi.items()
        ],
    )


def log_deletions(deletions: Mapping[str, Mapping[str, list[DeletionCurve]]]) -> None:
    """Log the deletion experiments: one row of plots each, and one column a model."""
    rows = []
    with common.panels(
        "deletion", 3, len(deletions), (4.7, 3.1), sharex=True, sharey="row"
    ) as grid:
        for number, (title, axes) in enumerate(zip(EXPERIMENTS, grid, strict=True)):
            for (name, by_ranking), ax in zip(deletions.items(), axes, strict=True):
                curves = {ranking: by_ranking[ranking][number] for ranking in RANKINGS}
                display.plot_deletion_curves(curves, ax=ax)
                ax.set_title(f"{name}\n{title}", size="medium")
                _legend_beside(ax, keep=ax is grid[1, -1])
                ax.label_outer()
                for ranking, curve in curves.items():
                    assert curve.accuracy is not None
                    steps = [n for n in (5, 10, 20, 50) if n < len(curve.accuracy)]
                    after = {f"after {n}": curve.accuracy[n] for n in steps}
                    place = {"experiment": number + 1, "model": name, "ranking": ranking}
                    rows.append({**place, **after, "mean": curve.accuracy[1:].mean()})
    common.log_table("deletion", rows)


def log_vectors(vectors: Mapping[tuple[str, str], Any], epi: Results, y: np.ndarray) -> None:
    """Log the maps of the summary vectors, and the neighbours' accuracy against K."""
    groups = [str(label).partition(".")[0] for label in y]  # comp, rec, sci and so on
    keys = [key for name in SHOWN for key in vectors if key[0] == name]
    with common.panels("summary-vectors", 3, 4, (3.2, 2.9)) as grid:
        for key, ax in zip(keys, grid.flat, strict=True):
            display.plot_summary_vectors(vectors[key], groups, ax=ax)
            ax.set_title(", ".join(key))
            _legend_beside(ax, keep=ax is grid[1, -1])
    with common.panels("knn-accuracy", 1, len(SHOWN), (6.4, 4.2), sharey=True) as [axes]:
        for name, ax in zip(SHOWN, axes, strict=True):
            results = {method: epi[model, method] for model, method in keys if model == name}
            display.plot_epi_curves(results, ax=ax).set_title(name)
            _legend_beside(ax, keep=True)


def log_words(models: Mapping[str, Pipeline], train: data.Part, test: data.Part) -> None:
    """Log the heatmaps of the paper's post, and the most relevant words of each class."""
    [post] = test.find(POST).X or test.X[:1]
    classes = models["SVM"].classes_.tolist()
    topics = TOPICS if set(TOPICS) <= set(classes) else classes[:2]
    seen = models["SVM"][0].vocabulary_  # both models read the same training words
    for name in SHOWN:
        lrp = LRPExplainer(models[name]).fit(train.X)
        heatmaps = lrp.explain([post] * len(topics), target=topics)
        tracking.log_explanations(heatmaps, name=f"heatmaps-{name}")

        words = lrp.explain_classes(test.X).top_words(30, by="max")
        words["unseen"] = [word not in seen for word in words["word"]]
        common.log_table(f"top-words-{name}", words, show=False)
        print(f"{name}: training lacks {words['unseen'].sum()} of the {len(words)} top words")
        n_columns = min(len(classes), 5)
        n_rows = -(-len(classes) // n_columns)
        with common.panels(f"top-words-{name}", n_rows, n_columns, (3.8, 6)) as grid:
            for (_, rows), ax in zip(words.groupby("target"), grid.flat, strict=False):
                display.plot_top_words(rows, seen=seen, ax=ax)


def _legend_beside(ax: Any, *, keep: bool) -> None:
    ax.get_legend().set(loc="center left", bbox_to_anchor=(1, 0.5), visible=keep)
