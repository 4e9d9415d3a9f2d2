"""EI's default phrases, and how their words share the effect."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from skxai import EIExplainer, FunctionTextModel
from tests import zoo
from tests.explainers.test_ei import arbitrary, effects_of, explain_arbitrary, summing
from tests.explainers.test_shapley import by_definition, counting

SEARCHES = ["exhaustive", "early_stopping", "guided"]


def either(texts):
    return [0.98 if "boring" in text or "predictable" in text else 0.3 for text in texts]


def explain(model, text, **settings):
    return EIExplainer(model, **settings).fit([text]).explain([text])[0]


@pytest.mark.parametrize("search", ["exhaustive", "guided"])
@pytest.mark.parametrize("words", ["boring and predictable", "predictable and very boring"])
def test_two_words_of_which_either_is_enough_share_alike(words, search):
    model = FunctionTextModel(either, classes=["positive", "negative"])
    why = explain(model, f"The film is {words}", scale="difference", search=search)
    assert [phrase.text for phrase in why.phrases] == [words]
    expected = [0.34 * (token in ("boring", "predictable")) for token in why.tokens]
    assert_allclose(why.scores, expected, atol=1e-12)


@pytest.mark.parametrize("search", ["exhaustive", "early_stopping"])
@pytest.mark.parametrize("boundaries", ["sentence", None])
@pytest.mark.parametrize("n_words", [6, 14, 23, 40])
def test_words_get_their_phrases_shapley_values_or_its_lines(n_words, boundaries, search):
    text, effect = effects_of(n_words, n_words)
    why, words = explain_arbitrary(text, search=search, boundaries=boundaries), text.split()
    long = [phrase for phrase in why.phrases if phrase.stop - phrase.start > 2]
    refined = sorted(long, key=lambda phrase: -abs(phrase.score))[:3]
    for phrase in why.phrases:
        start, stop = phrase[:2]

        def output(kept, start=start, stop=stop):
            return arbitrary(
                " ".join(words[:start] + [words[start + i] for i in kept] + words[stop:])
            )

        def along_the_line(removed, start=start):
            runs = np.flatnonzero(np.diff(np.isin(range(-1, 7), removed))).reshape(-1, 2) + start
            return sum(effect[tuple(run)] for run in runs.tolist())

        game = output if phrase in refined else along_the_line
        assert_allclose(why.scores[start:stop], by_definition(stop - start, game), atol=1e-12)


def test_a_long_phrase_is_sampled_and_still_adds_up():
    text = "boring " + "very " * 7 + "predictable"
    model = FunctionTextModel(either, classes=["positive", "negative"])
    why = explain(model, text, scale="difference", max_phrase_length=None)
    assert_allclose(why.scores, [0.34, *[0] * 7, 0.34], atol=1e-7)


@pytest.mark.parametrize("n_words", [5, 12, 31])
def test_phrases_are_the_strongest_spans_that_no_cut_explains(n_words):
    text, effect = effects_of(n_words, 5)

    def is_candidate(i, j):
        shorter = [] if j - i == 1 else [effect[i + 1, j], effect[i, j - 1]]
        halves = [(effect[i, cut] + effect[cut, j]) / effect[i, j] for cut in range(i + 1, j)]
        grows = all(part / effect[i, j] <= 0.9 for part in shorter)
        return grows and all(abs(share - 1) >= 0.25 for share in halves)

    taken = []
    for i, j in sorted(effect, key=lambda span: -abs(effect[span])):
        if is_candidate(i, j) and all(j <= start or stop <= i for start, stop in taken):
            taken.append((i, j))
    assert [phrase[:2] for phrase in explain_arbitrary(text).phrases] == sorted(taken)


@pytest.mark.parametrize("search", SEARCHES[:2])
@pytest.mark.parametrize("as_probability", [False, True])
def test_a_word_does_not_join_by_standing_beside_a_strong_one(search, as_probability):
    effects = {"typical": 1.0, "heavy": 2.0, "awful": 4.0, "film": 0.8}
    model = summing(effects)
    if as_probability:
        sums = model.predict
        model = FunctionTextModel(lambda X: expit(sums(X)), classes=["good", "bad"])
    why = explain(model, " ".join(effects), search=search)
    assert [phrase.text for phrase in why.phrases] == [*effects]
    assert len(explain(model, " ".join(effects), search=search, boundaries=None).phrases) == 1


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(
    ("gap", "is_joined"),
    [
        *[(gap, False) for gap in [". ", "! ", ".", "\n\n", "\n", "<br /><br />", " </p> ", "。"]],
        *[(gap, True) for gap in [" ", ", ", "\nand ", " Mr. ", " < "]],
    ],
)
def test_a_phrase_ends_with_its_sentence(gap, is_joined, search):
    def output(text):
        return [0, 4, 4.2][("boring" in text) + ("Dull" in text)] + 0.7 * (
            "and" in text or "Mr" in text
        )

    text = f"It is all so very boring{gap}Dull it is to me as well"
    why = explain(counting(output)[0], text, search=search, budget=30)
    joins = [{"boring", "Dull"} <= {*why.tokens[start:stop]} for start, stop, *_ in why.phrases]
    assert any(joins) == is_joined or (is_joined and search == "early_stopping")


@pytest.mark.parametrize("search", SEARCHES[:2])
@pytest.mark.parametrize("name", ["cnn", "lstm", "bigrams", "bert"])
def test_the_spans_are_those_of_the_released_rules(name, search):
    model, settings = zoo.model(name), {"word_scores": "left_to_right", "boundaries": None}
    why = explain(model, zoo.X[0], search=search)
    released = explain(model, zoo.X[0], search=search, **settings)
    assert_array_equal(why.spans, released.spans)
    assert_array_equal(why.span_scores, released.span_scores)
    for start, stop, score, _ in why.phrases:
        assert why.scores[start:stop].sum() == pytest.approx(score, abs=1e-4)
