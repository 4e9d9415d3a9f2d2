"""What a release saved opens in every later one, with the same results."""

import json
from pathlib import Path

import joblib
import pytest
from numpy.testing import assert_allclose

from tests.saved.record import results

FILES = sorted(Path(__file__).parent.glob("*/*.joblib"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_saved_object(path):
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem]
    found = results(joblib.load(path))
    assert found["labels"] == expected["labels"]
    assert_allclose(found["numbers"], expected["numbers"], atol=1e-5)
