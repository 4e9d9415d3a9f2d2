import numpy as np
import pytest

from skxai import FunctionTextModel
from skxai.audit import find_drift
from tests.audit.planted import reviews, trained
from tests.audit.test_repeats import sentences

X = reviews(5)[0]
OLD, NEW = X[:400], X[400:800]
# It knows one word, so that what it relies on is known.
SPOTTER = FunctionTextModel(
    lambda texts: [[0.1, 0.9] if "refund" in text else [0.9, 0.1] for text in texts],
    classes=["other", "claim"],
)


def with_ending(texts, ending, rows):
    return [f"{text} {ending}" if row in rows else text for row, text in enumerate(texts)]


def test_what_the_model_relies_on_comes_before_a_larger_difference():
    new = with_ending(
        with_ending(NEW, "Sent by app.", range(0, 400, 2)), "refund", range(0, 400, 5)
    )
    found = find_drift(SPOTTER, OLD, new)
    columns = ["text", "share_old", "share_new", "suspect", "relied_on", "n_changed", "moved"]
    assert found[columns][:2].to_numpy().tolist() == [
        ["refund", 0, 0.2, True, True, 80, 0.2],
        ["Sent by app", 0, 0.5, True, False, 0, 0],
    ]
    predictions = found[found["kind"] == "prediction"].set_index("text")
    assert predictions["share_new"].to_dict() == {"claim": 0.2, "other": 0.8}
    assert "80 of 80 predictions change" in found.attrs["summary"]


def test_the_common_words_of_a_footer_are_no_findings_of_their_own():
    footer = "Write to us and ask for more"
    old = with_ending(with_ending(sentences(1000, 9), "and", range(300)), "for", range(200, 500))
    new = with_ending(old, f"- {footer}", range(0, 1000, 2))
    assert find_drift(SPOTTER, old, new).query("kind in ('word', 'phrase')")["text"].tolist() == [
        footer
    ]


def test_two_changes_in_the_same_texts_are_tested_singly():
    old = with_ending(OLD, "A refund!", range(100))
    new = [f"{text.upper()} Sent by app." for text in with_ending(NEW, "A refund!", range(100))]
    found = find_drift(SPOTTER, old, new).set_index("text")
    assert found["relied_on"][["<capitals>", "Sent by app"]].tolist() == [True, False]


def test_what_has_gone():
    found = find_drift(SPOTTER, with_ending(OLD, "refund", range(100)), NEW)
    expected = ["refund", 0.25, 0, True]
    assert found.loc[0, ["text", "share_old", "share_new", "relied_on"]].tolist() == expected


@pytest.mark.parametrize("name", ["svm", "regressor"])
def test_texts_that_are_cut_short(name):
    found = find_drift(trained(name)[0], OLD, [" ".join(text.split()[:4]) for text in NEW])
    assert found.set_index("text")["relied_on"]["<length>"]


def test_a_change_that_no_single_word_shows():
    old, new = sentences(1000, 20), sentences(1000, 20, 1)
    new = [text.replace("ba", "ca") for text in new]
    assert "<wording>" in find_drift(SPOTTER, old, new)["text"].tolist()


@pytest.mark.slow
def test_random_halves_do_not_differ():
    for seed in range(8):
        texts = np.random.default_rng(seed).permutation(X)
        found = find_drift(trained("svm")[0], texts[:300], texts[300:800])
        assert found.empty
    assert found.attrs["summary"].startswith("No drift was found")


def test_the_budget_and_the_seed():
    counts = []
    model = FunctionTextModel(
        lambda texts: counts.append(len(texts)) or SPOTTER.predict_proba(texts), classes=["a", "b"]
    )
    new = with_ending(NEW, "refund", range(200))
    first = find_drift(model, OLD, new, budget=50)
    assert 0 < first["n_tested"].sum() <= 50
    assert sum(counts) <= 800 + 50 + 40  # some calls check the model
    assert first.equals(find_drift(model, iter(OLD), iter(new), budget=50))


def test_too_few_texts_are_refused():
    with pytest.raises(ValueError, match="400 old and 5 new"):
        find_drift(SPOTTER, OLD, NEW[:5])
