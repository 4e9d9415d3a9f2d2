"""What a release saved opens in every later one, with the same results."""

import hashlib
import inspect
import json
import pickle
from pathlib import Path

import joblib
import pytest
from numpy.testing import assert_allclose

import skxai
from skxai import _saved, audit, metrics, models, tracking
from tests import zoo
from tests.saved.record import PAIRS, TEXTS, results_of

FOLDER = Path(__file__).parent
FILES = sorted(FOLDER.glob("*/*.joblib"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_saved_object(path):
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem]
    found = results_of(path.stem, joblib.load(path))
    assert found["labels"] == expected["labels"]
    assert_allclose(found["numbers"], expected["numbers"], atol=1e-5)


@pytest.mark.parametrize("listing", sorted(FOLDER.glob("*.sha256")), ids=lambda path: path.stem)
def test_a_released_format_is_never_recorded_again(listing):
    expected = dict(line.split()[::-1] for line in listing.read_text().splitlines())
    files = (FOLDER / listing.stem).iterdir()
    assert {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files} == expected


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_estimator_has_every_setting_of_today(path):
    """A new argument without a migration fails here."""
    thing = joblib.load(path)
    thing = thing.estimator if isinstance(thing, tracking.ServedModel) else thing
    for part in [thing, *getattr(thing, "get_params", dict)().values()]:
        if isinstance(part, _saved.Versioned) and hasattr(part, "get_params"):
            # `get_params` would find a default on the class, which may not behave as before.
            arguments = inspect.signature(type(part).__init__).parameters.values()
            names = {it.name for it in arguments if it.kind is not it.VAR_KEYWORD} - {"self"}
            assert names - vars(part).keys() == set()
    again = pickle.loads(pickle.dumps(thing))
    assert results_of(path.stem, again) == results_of(path.stem, thing)


def test_every_public_class_with_a_state_is_versioned():
    everything = [
        getattr(m, name) for m in (skxai, audit, metrics, models, tracking) for name in m.__all__
    ]
    classes = filter(inspect.isclass, everything)
    tuples = [skxai.Deletion, skxai.Phrase]
    assert [cls for cls in classes if not issubclass(cls, _saved.Versioned)] == tuples


def test_a_new_argument_gets_the_value_that_behaves_as_before(monkeypatch):
    explainer = skxai.EIExplainer(zoo.model("svm")).fit(TEXTS)
    del explainer.smooth  # as if the next format brought it
    stored = pickle.dumps(explainer)
    following = _saved.FORMAT_VERSION + 1
    monkeypatch.setattr(_saved, "FORMAT_VERSION", following)
    monkeypatch.setitem(_saved.MIGRATIONS, following, [("EIExplainer", _saved._add(smooth=False))])
    assert pickle.loads(stored).get_params()["smooth"] is False
    newer = pickle.dumps(explainer)
    monkeypatch.undo()
    with pytest.raises(ValueError, match=f"saved in format {following}.* Upgrade skxai"):
        pickle.loads(newer)


def loaded_from_format_1(thing, *new_names):
    old = object.__new__(type(thing))
    old.__setstate__({name: value for name, value in vars(thing).items() if name not in new_names})
    return old


def test_what_the_files_of_format_1_lack_is_migrated_too():
    [why] = skxai.CounterfactualExplainer(zoo.model("svm")).fit(TEXTS).explain([""])
    assert (
        loaded_from_format_1(why, "is_counterfactual", "segments", "unread", "note", "conserved")
        == why
    )
    hub = loaded_from_format_1(
        skxai.TransformersTextModel("name"), "task", "dtype", "device", "batch_size"
    )
    assert (hub.task, hub.dtype) == ("auto", "auto")  # it loaded in the checkpoint's precision
    assert joblib.load(FOLDER / "1" / "counterfactual.joblib").search == "exhaustive"
    baseline = joblib.load(FOLDER / "1" / "baseline.joblib")
    with pytest.raises(ValueError, match="reads single texts"):  # the adapter's check
        baseline.explain(PAIRS)
    baseline.explain(TEXTS)
    with pytest.raises(ValueError, match="fitted on single texts"):
        baseline.explain(PAIRS)
