"""Time and memory on long documents and many. Each job gets a fresh process; memory needs Linux."""

import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks import subjects
from benchmarks.ratios import seconds, show
from skxai import EIExplainer, LRPExplainer

# What "about ten times" and "only by the result" allow for.
GROWTH, SLACK_MB = 12, 100


def _megabytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def _measure(name, make, method, settings, texts):
    """Return seconds, peak megabytes above the loaded model, and the result's megabytes."""
    work = getattr(make(getattr(subjects, name)(), **settings).fit(["a text"]), method)
    work(["a first text"])
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = _megabytes("VmRSS"), time.perf_counter()
    result = work(texts)
    duration, peak = time.perf_counter() - start, _megabytes("VmHWM") - before
    if duration < 5:  # one short call is mostly noise
        duration, _ = seconds(work, texts)
    parts = [result.data, result.indices] if hasattr(result, "indices") else [result]
    return (
        duration,
        peak,
        sum(getattr(p, "nbytes", 0) for p in parts) / 2**20,
    )


def measure(name, *job):
    getattr(subjects, name)()  # trains it here, if need be
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, name, *job).result()


def _pieces(texts, n_pieces, n_words):
    """Cut consecutive documents of one length from the texts."""
    rest, pieces = "\n".join(texts), []
    for _ in range(n_pieces):
        pieces.append(subjects.first_words(subjects.cnn(), rest, n_words))
        rest = rest[len(pieces[-1]) :]
    return pieces


def long_documents(name):
    texts = (subjects.essays if name == "lstm" else subjects.posts)("test")[0][:400]
    pieces = _pieces(texts, 10, 5000)
    if name == "plain_svm":  # one such letter changes how the offsets are found
        pieces = [f"{piece} café" for piece in pieces]
    job = name, EIExplainer, "explain", {"max_phrase_length": 10}
    time_1, memory_1, _ = measure(*job, pieces[:1])
    if name != "lstm":  # these are quick enough to average over the same 50,000 words
        time_1 = measure(*job, pieces)[0] / 10
    time_10, memory_10, _ = measure(*job, ["".join(pieces)])
    work = f"EI, {name.upper().replace('PLAIN_', 'scikit-learn ')}, phrases up to 10 words"
    target = "1 GB" if name == "lstm" else "1 s, 1 GB"
    is_met = memory_1 < 1024 and (time_1 < 1 or name == "lstm")
    yield f"{work}, 5,000 words", f"{show(time_1)}, {memory_1:.0f} MB", "", "", target, is_met
    growth = time_10 / time_1, memory_10 / memory_1
    figure = "{:.1f}x the time, {:.1f}x the memory".format(*growth)
    ours = f"{show(time_10)}, {memory_10:.0f} MB"
    yield (
        f"{work}, 50,000 words",
        ours,
        "5,000 words",
        figure,
        "12x, 700 MB",
        growth[0] <= GROWTH and memory_10 < 700,
    )


def large_corpus():
    texts = subjects.posts("test")[0]
    for name in ("svm", "cnn"):
        once, tenfold = (measure(name, LRPExplainer, "transform", {}, texts * n) for n in (1, 10))
        growth, (memory, result) = tenfold[0] / once[0], (tenfold[i] - once[i] for i in (1, 2))
        yield (
            f"LRP `transform`, {name.upper()}, 75,320 posts",
            f"{show(tenfold[0])}, {tenfold[1]:.0f} MB",
            f"7,532 posts {show(once[0])}, {once[1]:.0f} MB",
            f"{growth:.1f}x the time, {memory:+.0f} MB",
            f"about 10x, the result's {result:+.0f} MB",
            growth <= GROWTH and memory <= result + SLACK_MB,
        )
