"""The README and the examples run as written. `make docs` runs the code of the manual."""

import re
import runpy
from pathlib import Path

import mlflow
import numpy as np
import pytest

from skxai import TransformersTextModel
from skxai.models import NetClassifier
from tests import zoo

ROOT = Path(__file__).parents[1]
PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("docs/tutorials/*.md")),
]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def code_of(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


@pytest.mark.slow
def test_the_readme(workspace):
    names = {}
    try:
        for block in code_of(ROOT / "README.md"):
            exec(block, names)
    except OSError as error:
        if "huggingface" not in str(error):
            raise
        pytest.skip("its model cannot be downloaded")
    assert names["why"].prediction == "negative"
    assert names["cited"].claims[0].citations[0].source == "guide"


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.slow
@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_example(script, tmp_path, monkeypatch, capsys):
    for part in zoo.tiny_bert():  # stands in for the download
        part.save_pretrained(tmp_path)
    monkeypatch.setattr("skxai.TransformersTextModel", lambda _: TransformersTextModel(tmp_path))
    why = runpy.run_path(str(script))["why"]
    assert "Strongest:" in capsys.readouterr().out
    if script.name.startswith("own"):
        assert (why.prediction, why.tokens[why.scores.argmax()]) == ("negative", "awful")


@pytest.mark.slow
def test_the_tour_trains_its_model_once(workspace, monkeypatch):
    fits, fit = [], NetClassifier.fit
    monkeypatch.setattr(NetClassifier, "fit", lambda *args: fits.append(1) or fit(*args))
    names = {}
    for block in code_of(ROOT / "docs" / "tuning.md"):
        exec(block, names)
    assert fits == [1]
    assert np.isfinite(names["search"].cv_results_["mean_test_score"]).all()
    assert mlflow.active_run() is None
