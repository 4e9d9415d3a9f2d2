import dataclasses
import pickle

import pytest

from skxai import Explanation, Explanations


def explanation(text, scores, target):
    offsets = [[2 * i, 2 * i + 1] for i in range(len(scores))]
    fields = {"prediction": target or 1.0, "value": 1.0, "method": "LRP", "unit": "u"}
    return Explanation(text=text, offsets=offsets, scores=scores, target=target, **fields)


def test_it_is_immutable_also_after_pickling():
    first = explanation("a b", [1, 2], "x")
    for why in (first, pickle.loads(pickle.dumps(first))):
        assert why == first != dataclasses.replace(first, scores=[1, 3])
        with pytest.raises(dataclasses.FrozenInstanceError):
            why.value = 2
        with pytest.raises(ValueError, match="read-only"):
            why.scores[0] = 5


def test_top_words_sum_over_documents_and_letter_case():
    items = [("a B c", [1, 2, -9], "x"), ("b a", [2, 1], "x"), ("a", [7], "y"), ("", [], "y")]
    explanations = Explanations(explanation(*item) for item in items)
    assert explanations.to_frame()["document"].tolist() == [0, 0, 0, 1, 1, 2]
    expected = [["x", "b", 4, 2], ["x", "a", 2, 2], ["y", "a", 7, 1]]
    assert explanations.top_words(2).to_numpy().tolist() == expected
    assert explanations[3:].top_words().empty


@pytest.mark.parametrize(
    ("by", "target", "word", "score"),
    [
        ("sum", "x", "a", 6),
        ("mean", "x", "b", 4),
        ("max", "x", "c", 5),
        ("sum", None, "d", -12),
        ("mean", None, "d", -6),
        ("max", None, "e", -9),
    ],
)
def test_top_words_by_each_measure_and_both_ways_for_a_regressor(by, target, word, score):
    why = explanation("a a a b c c d d e e", [2, 2, 2, 4, 5, 0, -6, -6, -9, 1], target)
    top = Explanations([explanation("", [], "empty"), why]).top_words(1, by=by)
    assert top[["word", "score"]].to_numpy().tolist() == [[word, score]]
