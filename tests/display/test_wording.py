"""What a heatmap says in words, and the numbers that it shows."""

import dataclasses
import io

import numpy as np
import pytest

import skxai
from skxai import CounterfactualExplainer, EIExplainer, Explanations, LRPExplainer, Phrase
from skxai.display import print_heatmap
from tests import zoo
from tests.display.test_heatmaps import WHY, Page
from tests.explainers.test_ei import summing
from tests.explainers.test_shapley import counting
from tests.test_explanation import explanation

TEXT = "The cast was good, the music not"


def printed(why):
    print_heatmap(why, file=(out := io.StringIO()))
    return out.getvalue()


@pytest.mark.parametrize(
    "name",
    """cnn bigrams bayes calibrated function torch-gru bert sentence prompt forest tags-cnn
    tags-one-vs-rest tags-function""".split(),
)
def test_the_likeliest_classes_have_the_models_own_probabilities(name):
    model = zoo.model(name)
    probabilities = dict(zip(model.classes_.tolist(), model.predict_proba([TEXT])[0], strict=True))
    by_score = EIExplainer(model, response="score", max_phrase_length=1).fit([TEXT])
    for why in (skxai.explain(model, TEXT), by_score.explain([TEXT])[0]):
        assert why.likeliest_unit == "probability"
        given = why.prediction if name.startswith("tags") else (why.prediction,)
        others = sorted(probabilities.keys() - given, key=probabilities.get, reverse=True)
        assert [label for label, _ in why.likeliest] == [*given, *others[:1]]
        for label, probability in why.likeliest:
            assert probability == pytest.approx(probabilities[label], abs=1e-5)


@pytest.mark.parametrize(
    ("prediction", "likeliest", "unit", "sentences"),
    [
        (
            "neg",
            [("neg", 0.62), ("mixed", 0.3), ("pos", 0.012)],
            "probability",
            "The model predicts neg, with a probability of 62%. The runner-up is mixed, with 30%. "
            "It gives pos 1.2%.",
        ),
        (
            "pos",
            [("pos", 0.99996), ("neg", 0.00004)],
            "probability",
            "The model predicts pos, with a probability of over 99.9%. The runner-up is neg, with "
            "under 0.1%.",
        ),
        (
            "pos",
            [("pos", 0.5), ("neg", -0.5)],
            "margin",
            "The model predicts pos, with a top score of +0.5. The runner-up is neg, with -0.5.",
        ),
        (
            (0, 2),
            [(0, 0.9), (2, 0.6)],
            "probability",
            "The model predicts label 0 and label 2, with probabilities of 90% and 60%.",
        ),
        (
            (),
            [("pos", 0.4)],
            "probability",
            "The model predicts no label. The nearest is pos, with a probability of 40%.",
        ),
    ],
)
def test_a_plain_sentence_says_what_was_predicted(prediction, likeliest, unit, sentences):
    why = dataclasses.replace(WHY, prediction=prediction, likeliest=likeliest, likeliest_unit=unit)
    assert Page(why.to_html()).texts("verdict") == [sentences]
    assert printed(why).splitlines()[1] == sentences


def test_only_the_three_strongest_phrases_are_outlined():
    scores = [5, 1, -7, 2, 6, 3]
    phrases = [Phrase(i, i + 1, score, "abcdef"[i]) for i, score in enumerate(scores)]
    why = dataclasses.replace(explanation("a b c d e f", scores, "x"), phrases=phrases)
    assert printed(why).splitlines()[1] == "| [a] b [c] d [e] f"


def test_a_percentage_of_a_score_or_of_a_tiny_probability_is_shown_as_a_difference():
    [ranked] = EIExplainer(summing({"up": 3.2, "down": -3.1})).fit([""]).explain(["up down"])
    tiny = counting(lambda text: 0.007 if "not" in text else 0.019, classes=["no", "yes"])[0]
    [unlikely] = EIExplainer(tiny).fit([""]).explain(["not this"], target="yes")
    assert (round(ranked.scores[0]), round(unlikely.scores[0])) == (3200, -171)
    assert "up +3.2, down -3.1" in printed(ranked)
    assert "'not' -0.012" in repr(unlikely)
    assert "% of" not in ranked.to_html() + unlikely.to_html()


def test_a_large_unexplained_share_is_said_and_a_small_one_is_not():
    [why] = LRPExplainer(zoo.model("svm")).fit([TEXT]).explain([TEXT])
    large = dataclasses.replace(why, scores=np.full(7, 0.1), value=2.7, residual=2.0)
    assert "The words add up to +0.7. The other +2 of the output" in printed(large)
    assert "no word" not in printed(why) + printed(dataclasses.replace(large, conserved=False))


def test_a_counterfactuals_words_are_marked_in_the_text():
    [why] = CounterfactualExplainer(zoo.model("function")).fit([TEXT]).explain([TEXT])
    assert Page(why.to_html()).texts("removed") == ["good", "without these, the prediction changes"]


def test_top_words_pass_over_words_that_are_common_and_weak():
    items = [("i i i i h", [1, 1, 1, 1, 5], "x"), ("i i i i a", [1, 1, 1, 1, 4], "x")]
    explanations = Explanations(explanation(*item) for item in items)
    assert explanations.top_words(2)["word"].tolist() == ["h", "a"]
    assert explanations.top_words(1, by="sum")["word"].tolist() == ["i"]
