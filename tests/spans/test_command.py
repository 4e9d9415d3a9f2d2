"""`skxai cite`, and `skxai explain` on models that give spans."""

import json
from pathlib import Path

import mlflow
import pandas as pd
import pytest
from click.testing import CliRunner

import skxai
from skxai._cli import main
from tests.spans import models

TEXTS = {"a.txt": "The café was good.\nA dull plot.", "b.txt": "[red]So[/red] it went \x1b[2J."}


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


@pytest.fixture(autouse=True)
def files(workspace):
    for name, parts in [("writer", models.tiny_writer()), ("tagger", models.tiny_tagger())]:
        for part in parts:
            part.save_pretrained(name)
    Path("notes").mkdir()
    for name, text in TEXTS.items():
        Path("notes", name).write_text(text, "utf-8")


def cite(*arguments):
    return run("cite", "writer", "Was it?", *arguments)


def test_it_prints_and_writes_what_the_function_gives():
    sources = {f"notes/{name}": text for name, text in TEXTS.items()}
    answer = "It was [bold]good. So it went \x1b[2J."
    expected = skxai.cite(skxai.GenerativeTextModel("writer"), "Was it?", sources, answer=answer)
    result = cite("notes", "--answer", answer, "-o", "page.html")
    assert result.stdout.startswith(repr(expected))
    assert "[bold]good" in result.output
    assert "\x1b[2J" not in result.output
    assert Path("page.html").read_text("utf-8") == expected.to_html()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_that_was_saved_otherwise_gives_the_same_result(encoding):
    cite("notes/a.txt", "--max-new-tokens", "4", "-o", "clean.json")
    Path("notes/a.txt").write_text(TEXTS["a.txt"] + "\n\n", encoding, newline="\r\n")
    cite("notes/a.txt", "--max-new-tokens", "4", "-o", "other.json")
    assert Path("other.json").read_text() == Path("clean.json").read_text()


def test_an_empty_file_is_named():
    Path("empty.txt").touch()
    assert "empty.txt: The file is empty." in cite("empty.txt", "--answer", "So.").output


@pytest.mark.slow
def test_it_logs_a_run():
    assert "Logged to" in cite("notes", "--answer", "So.", "--store", "mlruns").output
    [logged] = mlflow.search_runs(experiment_names=["citations"], output_format="list")
    assert logged.data.metrics["n_claims"] == 1
    assert "Was it?" in mlflow.artifacts.load_text(f"{logged.info.artifact_uri}/cite.html")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["writer", "Why?", "missing.txt"], "does not exist"),
        (["writer", "Why?", "writer/model.safetensors"], "model.safetensors: "),
        (["writer", "Why?", "notes", "-o", "page.csv"], "must end in .html or .json"),
        (["writer", "Why?", "writer/config.json", "-o", "writer/config.json"], "would replace"),
        (["writer", "Why?", "notes", "--template", "{text}"], "no place for sources"),
        (["tagger", "Why?", "notes"], "does not generate text"),
    ],
)
def test_refusals(arguments, message):
    result = run("cite", *arguments)
    assert result.exit_code
    assert message in result.output


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl"])
def test_entities_are_exported_as_json(suffix):
    texts = ["!", "", "the cast was good"]
    pd.DataFrame({"id": range(3), "text": texts}).to_csv("texts.csv", index=False)
    assert run("explain", "tagger", "texts.csv", "-o", f"out.{suffix}").exit_code == 0
    if suffix == "jsonl":
        target = json.loads(Path("out.jsonl").read_text().splitlines()[-1])["target"]
    else:
        target = json.loads(getattr(pd, f"read_{suffix}")(f"out.{suffix}")["target"].iloc[-1])
    assert skxai.Span(**target) == skxai.explain(models.model("tagger"), texts[-1]).target


def test_explain_takes_a_language_model_and_the_audit_refuses():
    assert "What speaks for “yes”?" in run("explain", "writer", "Was it?", "--target", "yes").output
    pd.DataFrame({"text": ["a", "b"], "label": ["x", "y"]}).to_csv("test.csv", index=False)
    for command in ("report", "check"):
        result = run(command, "tagger", "test.csv")
        assert result.exit_code == 1
        assert "finds entities, so this command does not apply" in result.output
