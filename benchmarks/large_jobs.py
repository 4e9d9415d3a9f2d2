"""Two workers beside one, their memory, and what a document costs. Memory needs Linux."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import psutil
import torch
from numpy.testing import assert_allclose
from threadpoolctl import threadpool_limits

from benchmarks import subjects
from benchmarks.ratios import faster, show
from skxai import AutoExplainer, EIExplainer, LRPExplainer, explain_partitions

N_PARTS, FEW_PARTS, PART_SIZE = 40, 8, 5000
SLACK_MB = 50
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


@contextmanager
def _inputs():
    """Give a folder with a model, and with folders of many and of few parts of SST's sentences."""
    texts = np.resize(np.array(subjects.sentences("test")[0], object), N_PARTS * PART_SIZE)
    table = pd.DataFrame({"text": texts}, pd.Index(np.arange(len(texts)), name="id"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        joblib.dump(subjects.sentence_svm(), folder / "model.joblib")
        for n_parts in (FEW_PARTS, N_PARTS):
            (folder / str(n_parts)).mkdir()
            for part in range(n_parts):
                rows = table[part * PART_SIZE : (part + 1) * PART_SIZE]
                rows.to_parquet(folder / str(n_parts) / f"part.{part}.parquet")
        yield folder


def run_and_watch(command, **settings):
    """Return the seconds of a command, and the peak megabytes of it and of its largest child."""
    start, peaks = time.perf_counter(), {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **settings) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                main = psutil.Process(process.pid)
                for one in (main, *main.children(recursive=True)):
                    peaks[one.pid] = max(peaks.get(one.pid, 0), one.memory_info().rss / 2**20)
            time.sleep(0.2)
    assert process.returncode == 0
    return time.perf_counter() - start, peaks.pop(process.pid), max(peaks.values(), default=0)


def _rows(work, kind, make_command):
    with _inputs() as folder:
        runs = {}
        for n_parts, n_workers in [(N_PARTS, 1), (N_PARTS, 2), (FEW_PARTS, 2)]:
            paths = "model.joblib", str(n_parts), f"out-{n_parts}-{n_workers}"
            command = make_command(*(str(folder / path) for path in paths), str(n_workers))
            runs[n_parts, n_workers] = run_and_watch(command, env=os.environ | ONE_THREAD)
        words = pd.read_parquet(folder / f"out-{N_PARTS}-2").sort_values(["document", "start"])
    texts = subjects.sentences("test")[0]
    local = kind(subjects.sentence_svm()).fit(texts).explain(texts).to_frame()["score"]
    assert words["document"].nunique() == N_PARTS * PART_SIZE
    assert_allclose(words["score"], np.resize(local, len(words)), atol=1e-9)

    one, two, few = runs.values()
    yield faster(f"{work}, 200,000 sentences, two workers", two[0], "one", one[0], 1.5)
    for name, place in [("main process", 1), ("a worker", 2)]:
        sizes = f"{two[place]:.0f} MB", f"{FEW_PARTS} parts {few[place]:.0f} MB"
        growth = two[place] - few[place]
        verdict = f"{growth:+.0f} MB", f"{SLACK_MB} MB", growth <= SLACK_MB
        yield f"{work}, {N_PARTS} parts, {name}", *sizes, *verdict


def command():
    def make_command(model, texts, output, n_workers):
        arguments = model, texts, "-o", output, "--explainer", "lrp", "--jobs", n_workers
        return [sys.executable, "-m", "skxai", "explain", *arguments]

    return _rows("`skxai explain`, LRP, SVM", LRPExplainer, make_command)


def dask():
    def make_command(*arguments):
        return [sys.executable, "-m", "benchmarks.large_jobs", *arguments]

    return _rows("`explain_partitions`, LRP, SVM", LRPExplainer, make_command)


def costs():
    """Time each family on one thread, from texts to a table of words."""
    short, long = subjects.sentences("test")[0], subjects.passages("test", 200)
    families = [
        ("TF-IDF with an SVM", subjects.svm, (1000, 200)),
        ("CNN", subjects.cnn, (60, 20)),
        ("LSTM, three layers", subjects.lstm, (20, 4)),
        ("DistilBERT", subjects.distilbert, (6, 2)),
    ]
    torch.set_num_threads(1)
    for name, load, counts in families:
        # EI of all phrases would take a transformer minutes for one long text.
        kinds = [LRPExplainer, AutoExplainer] + [EIExplainer] * (name != "DistilBERT")
        for kind in kinds:
            explainer = kind(load()).fit(short[-2:])
            explainer.explain(short[-1:])
            for texts, count, size in zip((short, long), counts, (19, 200), strict=True):
                with threadpool_limits(1):
                    start = time.perf_counter()
                    explainer.explain(texts[:count]).to_frame()
                    each = (time.perf_counter() - start) / len(texts[:count])
                hours = f"{each * 1e7 / 3600:,.1f} core hours for ten million"
                yield f"{kind.__name__}, {name}, {size} words", show(each), "", hours, "", True


def _on_local_cluster(model, texts, output, n_workers):
    import dask.dataframe as dd
    from distributed import Client

    explainer = LRPExplainer(joblib.load(model)).fit(["a text"])
    settings = {"host": "127.0.0.1", "threads_per_worker": 1, "dashboard_address": None}
    with Client(n_workers=int(n_workers), **settings):
        words = explain_partitions(explainer, dd.read_parquet(texts)["text"])
        words.to_parquet(output, write_index=False)


if __name__ == "__main__":
    _on_local_cluster(*sys.argv[1:])
