"""Long jobs keep what they finished, and say what stopped them."""

import errno
import json
import nturl2path
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path, PureWindowsPath

import click
import joblib
import pandas as pd
import pytest
from sklearn.utils import Bunch

from skxai import FunctionTextModel
from skxai._cli import main, output
from skxai.tracking import _runs
from tests import zoo
from tests.cli.test_commands import runs, skxai

pytestmark = pytest.mark.usefixtures("workspace")


def fussy(texts):
    if any("crash" in text for text in texts):
        raise RuntimeError("the service is down")
    return [float("nan") if "void" in text else len(text) for text in texts]


def sources(path):
    return [json.loads(line)["source"] for line in Path(path).read_text().splitlines()]


@pytest.mark.parametrize("has_old_file", [False, True])
def test_bad_rows_are_named_and_skipped(has_old_file, monkeypatch):
    monkeypatch.setattr("skxai._cli.explaining.texts._BATCH_DOCUMENTS", 4)
    joblib.dump(FunctionTextModel(fussy), "model.joblib")
    lines = ["crash first", "fine", "a " * 200_001, "fine", "a void", "fine", "fine"]
    Path("in.txt").write_text("\n".join(lines))
    if has_old_file:
        Path("out.jsonl").write_text("old")
    result = skxai("explain model.joblib in.txt -o out.jsonl")
    assert result.exit_code == 1
    for message in (
        "in.txt:1: the service is down",
        "in.txt:3 has 200,001 words",
        "in.txt:5: The function returned NaN",
    ):
        assert f"Skipped {message}" in result.stderr
    written = "out.partial.jsonl" if has_old_file else "out.jsonl"
    assert written in result.stdout
    assert sources(written) == [f"in.txt:{line}" for line in (2, 4, 6, 7)]
    assert not has_old_file or Path("out.jsonl").read_text() == "old"


def test_a_model_that_fails_on_every_row_ends_the_job():
    joblib.dump(FunctionTextModel(fussy), "model.joblib")
    Path("in.txt").write_text("fine\n" + "crash\n" * 500)
    result = skxai("explain model.joblib in.txt -o out.jsonl")
    assert "20 texts in a row failed. The last was in.txt:21" in result.stderr
    assert sources("out.partial.jsonl") == ["in.txt:1"]


def test_what_comes_before_a_broken_line_is_kept():
    joblib.dump(zoo.model("svm"), "model.joblib")
    Path("in.jsonl").write_text('{"text": "good"}\n' * 1100 + "{broken\n")
    assert "Line 1101" in skxai("explain model.joblib in.jsonl -o out.jsonl").stderr
    assert len(sources("out.partial.jsonl")) == 1100


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows lacks these signals.")
@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP"])
def test_a_stopped_process_leaves_whole_rows_and_no_hidden_file(name, workspace):
    joblib.dump(zoo.model("svm"), "model.joblib")
    Path("in.txt").write_text("the cast was good\n" * 500_000)
    partial, before = Path("out.partial.jsonl"), set(workspace.iterdir())
    command = [
        sys.executable,
        "-m",
        "skxai",
        "explain",
        "model.joblib",
        "in.txt",
        "-o",
        "out.jsonl",
    ]

    def heed_signals():  # a shell's background job inherits them as ignored
        signal.signal(getattr(signal, name), signal.SIG_DFL)

    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, preexec_fn=heed_signals
    ) as process:
        while process.poll() is None and not (partial.exists() and partial.stat().st_size):
            time.sleep(0.05)
        process.send_signal(getattr(signal, name))
        printed = process.communicate()[0]
    assert process.returncode == 1
    assert f"Kept the explanations of {len(sources(partial)):,} texts in {partial}." in printed
    assert set(workspace.iterdir()) - before == {workspace / partial}


@pytest.mark.slow
def test_an_over_long_text_is_refused_by_its_line_before_training():
    texts = [*zoo.X[:-1], "a " * 200_001]
    table = pd.DataFrame(
        {"text": texts, "label": zoo.LABELS, "split": ["train"] * 90 + ["test"] * 30}
    )
    table.to_csv("long.csv", index=False)
    result = skxai("run long.csv")
    assert "long.csv:121 has 200,001 words" in result.stderr
    assert "training" not in result.stdout
    assert skxai("run long.csv --max-tokens 50 --explainer lrp").exit_code == 0
    assert runs()["svm-lrp"].info.status == "FINISHED"


@pytest.mark.parametrize(
    "cause",
    [sqlite3.OperationalError("database or disk is full"), OSError(errno.ENOSPC, "Kein Platz")],
)
def test_a_full_disk_is_one_line(cause, monkeypatch):
    def fail(*args, **kwargs):
        raise RuntimeError("MLflow's own error") from cause

    pd.DataFrame({"text": zoo.X, "label": zoo.LABELS}).to_csv("r.csv", index=False)
    monkeypatch.setattr("mlflow.MlflowClient.log_batch", fail)
    assert skxai("run r.csv").stderr == "Error: The disk is full. Free some space, and try again.\n"


def test_paths_and_commands_on_windows(monkeypatch):
    def on_another_drive(path):
        raise ValueError("path is on mount 'D:', start on mount 'C:'")

    with monkeypatch.context() as windows:
        windows.setattr(_runs, "url2pathname", nturl2path.url2pathname)
        windows.setattr(_runs, "Path", PureWindowsPath)
        windows.setattr(_runs, "active_run", lambda: Bunch(artifact_uri="file:///C:/my%20runs/1"))
        windows.setattr(output, "Path", PureWindowsPath)
        windows.setattr("os.path.relpath", on_another_drive)
        windows.setattr("shutil.which", lambda name: None)
        windows.setattr("sys.platform", "win32")
        windows.setattr("sys.argv", [r"D:\my env\Scripts\skxai.exe"])
        place = _runs.artifact_place("report.html")
        command = output.command("ui", "--store", r"C:\my runs")
    assert place == r"C:\my runs\1\report.html"
    assert command == r'"D:\my env\Scripts\skxai.exe" ui --store "C:\my runs"'
    monkeypatch.setattr(click.Group, "main", lambda self, **settings: settings)
    assert main() == {"windows_expand_args": False}


def with_little_space(line, n_bytes):
    """Run a command in a process whose files may not grow past a size."""
    resource = pytest.importorskip("resource")
    return subprocess.run(
        [sys.executable, "-m", "skxai", *line.split()],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, n_bytes)),
    )


@pytest.mark.slow
def test_a_parquet_file_that_runs_out_of_space_is_readable():
    joblib.dump(zoo.model("svm"), "model.joblib")
    Path("in.txt").write_text("\n".join(list(zoo.X) * 6))
    result = with_little_space("explain model.joblib in.txt -o out.parquet", 60_000)
    assert (result.returncode, "Traceback" in result.stderr) == (1, False)
    kept = pd.read_parquet("out.partial.parquet")
    skxai("explain model.joblib in.txt -o whole.parquet")
    assert len(kept) >= 1000
    assert kept.equals(pd.read_parquet("whole.parquet")[: len(kept)])


@pytest.mark.slow
def test_a_new_store_that_runs_out_of_space_is_one_line():
    pd.DataFrame({"text": zoo.X, "label": zoo.LABELS}).to_csv("r.csv", index=False)
    result = with_little_space("run r.csv --store new", 100_000)
    [line] = result.stderr.splitlines()
    assert line.endswith("The disk may be full.")
