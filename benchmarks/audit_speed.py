"""The time that the audit and the report take, with their default budgets."""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from benchmarks import subjects
from benchmarks.large_jobs import run_and_watch
from benchmarks.ratios import seconds, show
from skxai._cli import main
from skxai.audit import find_shortcuts

RELEASE = "a65bbee"


def _spliced_reviews(n_reviews):
    """Join the halves of two reviews of one label, since the corpus has too few whole ones."""
    X, y = subjects.labelled_reviews("train")
    random = np.random.default_rng(0)
    firsts = random.integers(len(X), size=n_reviews)
    spliced = []
    for first in firsts:
        start, end = X[first].split(), X[random.choice(np.flatnonzero(y == y[first]))].split()
        spliced.append(" ".join(start[: len(start) // 2] + end[len(end) // 2 :]))
    return spliced, y[firsts]


def shortcuts():
    model, (X, y) = subjects.review_model(), _spliced_reviews(20_000)
    few, many = (seconds(find_shortcuts, model, X[:n], y[:n])[0] for n in (2000, 20_000))
    work, growth = "`find_shortcuts`, TF-IDF", f"{many / few:.1f}x the time"
    yield f"{work}, 2,000 reviews", show(few), "", "", "10 s", few < 10
    yield f"{work}, 20,000 reviews", show(many), "2,000 reviews", growth, "12x", many <= 12 * few


def transformer_report():
    X, y = subjects.labelled_reviews("test")
    with tempfile.TemporaryDirectory() as folder:
        file, page = Path(folder, "reviews.csv"), subjects.CACHE / "distilbert.html"
        pd.DataFrame({"text": X[:200], "label": np.char.upper(y[:200])}).to_csv(file, index=False)
        page.parent.mkdir(exist_ok=True)
        start = time.perf_counter()
        main(["report", subjects.DISTILBERT, str(file), "-o", str(page)], standalone_mode=False)
        duration = time.perf_counter() - start
    work = "`skxai report`, DistilBERT, 200 reviews"
    yield work, show(duration), "", "", "900 s", duration < 900


def _seconds_of_check(model, X, y):
    """Time the whole command, from the start of Python on."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "texts.csv")
        pd.DataFrame({"text": X, "label": y}).to_csv(file, index=False)
        if not isinstance(model, str):
            [model] = joblib.dump(model, Path(folder, "model.joblib"))
        start = time.perf_counter()
        done = subprocess.run([sys.executable, "-m", "skxai", "check", model, file], check=False)
        assert done.returncode in (0, 3)
        return time.perf_counter() - start


def check():
    duration = _seconds_of_check(subjects.review_model(), *_spliced_reviews(2000))
    yield "`skxai check`, TF-IDF, 2,000 reviews", show(duration), "", "", "20 s", duration < 20
    X, y = subjects.sentences("test")
    duration = _seconds_of_check(subjects.DISTILBERT, X[:500], y[:500])
    work = "`skxai check`, DistilBERT, 500 sentences"
    yield work, show(duration), "", "", "600 s", duration < 600


def _beside_release(work, make_arguments):
    """Run one command with the code of RELEASE, and then with today's."""
    with tempfile.TemporaryDirectory() as name:
        folder, root = Path(name), Path(__file__).parents[1]
        archive = subprocess.check_output(["git", "archive", RELEASE, "skxai"], cwd=root)
        subprocess.run(["tar", "-x", "-C", name], input=archive, check=True)
        command = [sys.executable, "-m", "skxai", *map(str, make_arguments(folder))]
        old, old_size, _ = run_and_watch(command, cwd=folder)
        shutil.rmtree(folder / "store", ignore_errors=True)
        new, size, _ = run_and_watch(command, cwd=root)
    cells = f"{show(new)}, {size:.0f} MB", f"{RELEASE} {show(old)}, {old_size:.0f} MB"
    yield work, *cells, f"{new / old:.2f}x its time", "0.5x", new <= old / 2


def report_beside_release():
    def make_arguments(folder):
        model = make_pipeline(TfidfVectorizer(), LogisticRegression(C=10))
        joblib.dump(model.fit(*subjects.labelled_reviews("train")), folder / "model.joblib")
        X, y = subjects.labelled_reviews("test")
        pd.DataFrame({"text": X, "label": y}).to_csv(folder / "reviews.csv", index=False)
        return "report", folder / "model.joblib", folder / "reviews.csv", "-o", folder / "page.html"

    return _beside_release("`skxai report`, TF-IDF, 488 reviews", make_arguments)


def run_beside_release():
    def make_arguments(folder):
        return (
            "run",
            subjects.data_file("20newsgroups.jsonl.gz").resolve(),
            "--store",
            folder / "store",
        )

    return _beside_release("`skxai run`, SVM, 20 Newsgroups", make_arguments)
